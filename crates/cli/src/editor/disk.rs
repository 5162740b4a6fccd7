//! The only way from the editor to the files. It refuses all but the table files under the root.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs, io,
    path::{Component, Path, PathBuf},
    time::{Duration, SystemTime},
};

use bevy_loot_core::{
    Limit,
    format::{FilePath, Syntax},
};

use crate::{
    failure::Failure,
    project::{
        LoadFlags,
        files::{
            absolute_path, asset_path, is_assets, is_hidden, is_table_file, read_table,
            table_files_with_links,
        },
    },
};

const NOT_A_TABLE: &str = "its name does not end like a table's, such as `boss.loot.ron`";

pub struct Disk {
    /// The asset root. All its tables are read, since an edit may reach any of them.
    root: PathBuf,
    /// The folder that the command was given. Only its tables are listed and written.
    pub folder: PathBuf,
    /// Both, with links resolved.
    real_root: PathBuf,
    real_folder: PathBuf,
    depth: usize,
    /// The file that the command was given, if it was not a folder.
    pub first_file: Option<FilePath>,
    pub overlays: Vec<FilePath>,
}

/// Tells, without reading a file, that it has not changed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    length: u64,
    modified: SystemTime,
    is_read_only: bool,
}

/// Each file's stamp, or `None` if only reading it can tell.
pub type Stamps = BTreeMap<FilePath, Option<Stamp>>;

impl Disk {
    pub fn open(path: &Path, flags: &LoadFlags) -> Result<Self, Failure> {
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
        let mut root = match &flags.root {
            Some(root) => Some(absolute_path(root)?),
            None => folder
                .ancestors()
                .find(|above| is_assets(above))
                .map(Path::to_owned),
        };
        if root.is_none() && !is_file {
            root = only_assets_below(&folder)?;
        }
        // The folder of a lone file could be as large as a home folder.
        let depth = if root.is_none() && is_file {
            1
        } else {
            usize::MAX
        };
        let root = root.unwrap_or_else(|| folder.clone());
        if root.starts_with(&folder) {
            folder.clone_from(&root);
        }

        let outside = |path: &Path| {
            Failure::path(
                "use",
                path,
                "it is outside the asset root; give a --root that contains it",
            )
        };
        if !folder.starts_with(&root) {
            return Err(outside(path));
        }
        let mut overlays = Vec::new();
        for overlay in &flags.overlay {
            overlays
                .push(asset_path(&root, &absolute_path(overlay)?).ok_or_else(|| outside(overlay))?);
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
            overlays,
        })
    }

    /// The asset root, with links resolved.
    pub fn real_root(&self) -> &Path {
        &self.real_root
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

    /// Finds the table files. `others` are looked for too, wherever the search stops.
    pub fn scan(&self, others: &[FilePath]) -> Result<Stamps, Failure> {
        let may_follow =
            |link: &Path| fs::canonicalize(link).is_ok_and(|real| self.contains(&real));
        let mut stamps = Stamps::new();
        for path in table_files_with_links(&self.root, self.depth, may_follow)? {
            if let Some(file) = asset_path(&self.root, &path) {
                stamps.insert(file, stamp(&path));
            }
        }
        for &file in others {
            stamps
                .entry(file)
                .or_insert_with(|| stamp(&self.locate(file).ok()?));
        }
        Ok(stamps)
    }

    fn path(&self, file: FilePath) -> io::Result<PathBuf> {
        let name = Path::new(file.as_str());
        let is_plain = name
            .components()
            .all(|part| matches!(part, Component::Normal(_)));
        if !is_plain || file.as_str().contains(':') {
            return Err(io::Error::other("it is outside the editor's folder"));
        }
        if !is_table_file(name) {
            return Err(io::Error::other(NOT_A_TABLE));
        }
        Ok(self.root.join(name))
    }

    /// Whether something has this name, even a broken link.
    pub fn has_entry(&self, file: FilePath) -> bool {
        self.path(file).and_then(fs::symlink_metadata).is_ok()
    }

    /// Where the file really is, or would be if it were made.
    fn locate(&self, file: FilePath) -> io::Result<PathBuf> {
        let path = self.path(file)?;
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
        if !is_table_file(&real) {
            return Err(io::Error::other(
                "it is a link to a file that is not a table",
            ));
        }
        Ok(real)
    }

    /// `None` if there is no such file.
    pub fn read(&self, file: FilePath) -> io::Result<Option<Vec<u8>>> {
        match read_table(&self.locate(file)?) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            // Only its start was read, and saving that would lose the rest.
            Ok(bytes) if bytes.len() as u64 > Limit::FileSize.max() => {
                Err(io::Error::other(format!("it exceeds {}", Limit::FileSize)))
            }
            result => result.map(Some),
        }
    }

    /// Fails with the reason if the editor may not write the file.
    pub fn writable(&self, file: FilePath) -> io::Result<PathBuf> {
        let real = self.locate(file)?;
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

/// A file that was just written has none, since a second write may get the same time.
fn stamp(path: &Path) -> Option<Stamp> {
    /// FAT keeps times to two seconds.
    const PRECISION: Duration = Duration::from_secs(2);
    let metadata = fs::metadata(path).ok()?;
    let modified = metadata.modified().ok()?;
    let is_recent = modified.elapsed().is_ok_and(|age| age < PRECISION);
    (!is_recent).then_some(Stamp {
        length: metadata.len(),
        modified,
        is_read_only: metadata.permissions().readonly(),
    })
}

/// The `assets` folder that has the tables below `folder`, as in a game's repository.
fn only_assets_below(folder: &Path) -> Result<Option<PathBuf>, Failure> {
    let files = table_files_with_links(folder, usize::MAX, |_| false)?;
    let roots = files
        .iter()
        .map(|file| file.ancestors().find(|above| is_assets(above)));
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
