//! Keeps the editor inside its folder. A request names its files, so none is trusted.

use std::{
    collections::BTreeSet,
    fs, io,
    path::{Component, Path, PathBuf},
};

use bevy_loot_core::format::{FilePath, Syntax};

use super::files::{
    GUESSED_DEPTH, absolute_path, asset_path, find_files, is_hidden, is_table_file, nearest_assets,
    outside_root,
};
use crate::failure::Failure;

const NOT_A_TABLE: &str = "its name does not end like a table's, such as `boss.loot.ron`";

/// Whether a file is of the kind that is asked for: a table file, or a mapped sheet.
pub(super) type NameCheck = fn(&Path) -> bool;

/// It refuses all but the table files under the root, and the sheets that they map.
#[derive(Clone)]
pub struct Fence {
    /// The asset root. All its tables are read, since an edit may reach any of them.
    pub root: PathBuf,
    /// The folder that the command was given. Only its tables are listed and written.
    pub folder: PathBuf,
    /// Both, with links resolved.
    pub real_root: PathBuf,
    real_folder: PathBuf,
    /// How deep to search the root.
    pub depth: usize,
    /// The file that the command was given, if it was not a folder.
    pub first_file: Option<FilePath>,
}

impl Fence {
    pub fn around(path: &Path, given_root: Option<&Path>) -> Result<Self, Failure> {
        let given = absolute_path(path)?;
        let is_file = !given.is_dir();
        if is_file && !is_table_file(&given) {
            return Err(Failure::path("edit", path, NOT_A_TABLE));
        }
        let mut folder = given
            .parent()
            .filter(|_| is_file)
            .unwrap_or(&given)
            .to_owned();
        let mut root = match given_root {
            Some(root) => Some(absolute_path(root)?),
            None => nearest_assets(&folder).map(Path::to_owned),
        };
        if root.is_none() && !is_file {
            root = only_assets_below(&folder)?;
        }
        let depth = if root.is_none() && is_file {
            GUESSED_DEPTH
        } else {
            usize::MAX
        };
        let root = root.unwrap_or_else(|| folder.clone());
        if root.starts_with(&folder) {
            folder.clone_from(&root);
        }

        if !folder.starts_with(&root) {
            return Err(outside_root(path));
        }
        let real = |path: &Path| {
            fs::canonicalize(path).map_err(|error| Failure::path("read", path, error))
        };
        Ok(Self {
            real_root: real(&root)?,
            real_folder: real(&folder)?,
            first_file: asset_path(&root, &given).filter(|_| is_file),
            root,
            folder,
            depth,
        })
    }

    /// The path from the asset root of a file on the command line.
    pub fn asset_path(&self, path: &Path) -> Result<FilePath, Failure> {
        asset_path(&self.root, &absolute_path(path)?).ok_or_else(|| outside_root(path))
    }

    /// The path of [`folder`](Self::folder) from the asset root.
    pub fn folder_from_root(&self) -> Option<FilePath> {
        asset_path(&self.root, &self.folder)
    }

    /// Whether the file is in the folder that the command was given.
    pub fn is_listed(&self, file: FilePath) -> bool {
        self.root.join(file.as_str()).starts_with(&self.folder)
    }

    fn contains(&self, real: &Path) -> bool {
        real.starts_with(&self.real_root) || real.starts_with(&self.real_folder)
    }

    pub(super) fn may_follow(&self, link: &Path) -> bool {
        fs::canonicalize(link).is_ok_and(|real| self.contains(&real))
    }

    pub(super) fn check_name(file: FilePath, is_allowed: NameCheck) -> io::Result<()> {
        let name = Path::new(file.as_str());
        let is_plain = name
            .components()
            .all(|part| matches!(part, Component::Normal(_)));
        if !is_plain || file.as_str().contains(':') {
            return Err(io::Error::other("it is outside the editor's folder"));
        }
        if !is_allowed(name) {
            return Err(io::Error::other(NOT_A_TABLE));
        }
        Ok(())
    }

    /// Where the file really is, or would be if it were made.
    pub(super) fn locate(&self, file: FilePath, is_allowed: NameCheck) -> io::Result<PathBuf> {
        Self::check_name(file, is_allowed)?;
        let path = self.root.join(file.as_str());
        let existing = path
            .ancestors()
            .find(|above| above.symlink_metadata().is_ok());
        let existing = existing.unwrap_or(&self.root);
        let mut real = fs::canonicalize(existing)
            .map_err(|_| io::Error::other("it is behind a broken link"))?;
        real.extend(path.components().skip(existing.components().count()));
        if !self.contains(&real) {
            return Err(io::Error::other(
                "a link leads from it out of the editor's folder",
            ));
        }
        if !is_allowed(&real) {
            return Err(io::Error::other(
                "it is a link to a file that is not a table",
            ));
        }
        Ok(real)
    }

    /// Fails with the reason if the editor may not write the file.
    pub fn writable(&self, file: FilePath) -> io::Result<PathBuf> {
        let real = self.locate(file, is_table_file)?;
        let reason = if !self.is_listed(file) || !real.starts_with(&self.real_folder) {
            "it is outside the folder that `loot edit` was given"
        } else if Path::new(file.as_str()).ancestors().any(is_hidden) {
            "its name, or its folder's, marks it as hidden"
        } else if matches!(Syntax::of(file), Some(Syntax::Xlsx | Syntax::Ods)) {
            "it is a workbook; edit it in a spreadsheet program, and this page follows each save"
        } else if real
            .metadata()
            .is_ok_and(|found| found.permissions().readonly())
        {
            "it is marked as read-only; unlock it, or check it out"
        } else {
            return Ok(real);
        };
        Err(io::Error::other(reason))
    }
}

/// The `assets` folder that has the tables below `folder`, as in a game's repository.
fn only_assets_below(folder: &Path) -> Result<Option<PathBuf>, Failure> {
    let files = find_files(folder, usize::MAX, is_table_file, |_| false)?;
    let roots = files.iter().map(|file| nearest_assets(file));
    let roots: BTreeSet<_> = roots.collect();
    if roots.len() > 1 {
        let example = roots.last().copied().flatten().unwrap_or(folder).display();
        let reason = format!(
            "its tables have several asset roots; name one, such as `{example}`, or give --root"
        );
        return Err(Failure::path("edit", folder, reason));
    }
    Ok(roots.first().copied().flatten().map(Path::to_owned))
}
