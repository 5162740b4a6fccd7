//! Finds, reads and writes files.

use std::{
    fs,
    io::{self, Read, Write},
    path::{Component, Path, PathBuf},
};

use bevy_loot_core::{
    Diagnostic, Limit,
    format::{FilePath, Severity, Syntax},
};
use tempfile::NamedTempFile;
use walkdir::WalkDir;

use crate::{failure::Failure, render::output};

pub fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    fs::read(path).map_err(|error| Failure::path("read", path, error))
}

pub fn is_assets(folder: &Path) -> bool {
    folder.file_name().is_some_and(|name| name == "assets")
}

pub fn is_table_file(path: &Path) -> bool {
    let name = path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    Syntax::ALL.iter().any(|syntax| {
        name.strip_suffix(syntax.extension())
            .is_some_and(|stem| stem.ends_with('.'))
    })
}

/// Reads at most one byte more than the size limit, so that the parser can report that.
pub fn read_table(path: &Path) -> io::Result<Vec<u8>> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    let mut bytes = Vec::new();
    fs::File::open(path)?
        .take(Limit::FileSize.max() + 1)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Finds table files.
pub fn table_files(folder: &Path, depth: usize) -> Result<Vec<PathBuf>, Failure> {
    find_files(folder, depth, is_table_file, |_| true)
}

/// Like [`table_files`], but enters a link to a folder only if `may_follow` allows it.
pub fn table_files_with_links(
    folder: &Path,
    depth: usize,
    may_follow: impl Fn(&Path) -> bool,
) -> Result<Vec<PathBuf>, Failure> {
    find_files(folder, depth, is_table_file, may_follow)
}

/// Finds the files that a search skips although they look like tables, such as the
/// `witch.loot (1).csv` of a second download.
pub fn misnamed_files(folder: &Path) -> Result<Vec<PathBuf>, Failure> {
    find_files(folder, usize::MAX, is_misnamed, |_| true)
}

pub fn misnamed_warning(file: FilePath) -> Diagnostic {
    let name = file.as_str().rsplit('/').next().unwrap_or_default();
    let stem = &name[..name
        .to_ascii_lowercase()
        .find(".loot")
        .unwrap_or(name.len())];
    let help = match Syntax::of(file) {
        Some(syntax) => format!(
            "rename it, as in `{stem}.{}`, or delete it",
            syntax.extension()
        ),
        None => format!(
            "save it in a format that is read, as in `{stem}.loot.ron` or `{stem}.loot.xlsx`"
        ),
    };
    let message = "this file is skipped, here and in a game: its name does not end like a table's";
    Diagnostic::new(Severity::Warning, file, message).with_help(help)
}

fn is_misnamed(path: &Path) -> bool {
    const OTHER_FORMATS: [&str; 9] = [
        "xls", "xlsm", "xlsb", "fods", "numbers", "txt", "yaml", "yml", "jsonc",
    ];
    let name = path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    let (Some((_, after)), Some((_, ending))) = (name.split_once(".loot"), name.rsplit_once('.'))
    else {
        return false;
    };
    let is_format = Syntax::of(FilePath::new(&name)).is_some() || OTHER_FORMATS.contains(&ending);
    // `game.loot.schema.json` is for editors, and `game.lootbox.json` is something else.
    let is_other_file = after.contains("schema") || after.starts_with(char::is_alphabetic);
    is_format && !is_other_file && !is_table_file(path)
}

/// It skips hidden files, lock files, and build folders, which contain a `CACHEDIR.TAG`.
fn find_files(
    folder: &Path,
    depth: usize,
    is_wanted: fn(&Path) -> bool,
    may_follow: impl Fn(&Path) -> bool,
) -> Result<Vec<PathBuf>, Failure> {
    let walk = WalkDir::new(folder)
        .max_depth(depth)
        .follow_links(true)
        .into_iter()
        .filter_entry(|entry| {
            let path = entry.path();
            let is_skipped_folder = entry.file_type().is_dir()
                && ((entry.path_is_symlink() && !may_follow(path))
                    || path.join("CACHEDIR.TAG").exists());
            entry.depth() == 0 || !(is_skipped_folder || is_hidden(path))
        });
    let mut files = Vec::new();
    for entry in walk {
        match entry {
            Ok(entry) if !entry.file_type().is_dir() && is_wanted(entry.path()) => {
                files.push(entry.into_path())
            }
            Ok(_) => {}
            Err(error) => match error.path() {
                // A broken or circular link matters only if it is named like a table file.
                Some(path) if path.is_symlink() => {
                    if is_wanted(path) && !is_hidden(path) {
                        files.push(path.to_owned());
                    }
                }
                path => return Err(Failure::path("read", path.unwrap_or(folder), &error)),
            },
        }
    }
    Ok(files)
}

pub fn is_hidden(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    name.as_encoded_bytes().starts_with(b".") || name.as_encoded_bytes().starts_with(b"~$")
}

/// Makes an existing path absolute. Links are not resolved, because a linked file belongs to the
/// folder that contains the link.
pub fn absolute_path(path: &Path) -> Result<PathBuf, Failure> {
    let read_error = |error: io::Error| match error.kind() {
        io::ErrorKind::NotFound => Failure::path("read", path, "there is no such file or folder"),
        _ => Failure::path("read", path, error),
    };
    fs::metadata(path).map_err(read_error)?;
    let mut result = PathBuf::new();
    for part in std::path::absolute(path).map_err(read_error)?.components() {
        if part == Component::ParentDir {
            if result.is_symlink() {
                result = fs::canonicalize(&result).map_err(read_error)?;
            }
            result.pop();
        } else {
            result.push(part);
        }
    }
    Ok(result)
}

/// The path of `file` from the asset root. `None` if it is outside.
pub fn asset_path(root: &Path, file: &Path) -> Option<FilePath> {
    Some(FilePath::new(
        &file.strip_prefix(root).ok()?.to_string_lossy(),
    ))
}

pub fn relative_path(from: &Path, to: &Path) -> Option<PathBuf> {
    let mut path = PathBuf::new();
    for ancestor in from.ancestors() {
        if let Ok(rest) = to.strip_prefix(ancestor) {
            return Some(path.join(rest));
        }
        path.push(Component::ParentDir);
    }
    None
}

/// An output file. It is written completely or not at all.
#[derive(PartialEq, Eq)]
pub struct Destination(PathBuf);

impl Destination {
    /// Rejects a path that is an input or an existing table. Call it before any long work.
    pub fn new(path: &Path, inputs: &[PathBuf]) -> Result<Self, Failure> {
        if path.is_file() && is_table_file(path) {
            return Err(Failure::path("write", path, "it is a table file"));
        }
        Self::replacing(path, inputs)
    }

    /// Like [`new`](Self::new), but allows replacing a table that is not an input.
    pub fn replacing(path: &Path, inputs: &[PathBuf]) -> Result<Self, Failure> {
        let real = fs::canonicalize(path).or_else(|_| std::path::absolute(path));
        let real = real.map_err(|error| Failure::path("write", path, error))?;
        if inputs
            .iter()
            .any(|input| fs::canonicalize(input).is_ok_and(|input| input == real))
        {
            return Err(Failure::path(
                "write",
                path,
                "it is an input of this command",
            ));
        }
        if real.is_dir() {
            return Err(Failure::path("write", path, "it is a folder"));
        }
        if !real.parent().is_some_and(Path::is_dir) {
            return Err(Failure::path("write", path, "its folder does not exist"));
        }
        Ok(Self(real))
    }

    pub fn write(&self, text: &str) -> Result<(), Failure> {
        // A device or a pipe must be written to, never replaced.
        let written = if self.0.exists() && !self.0.is_file() {
            fs::write(&self.0, text)
        } else {
            replace_file(&self.0, text.as_bytes())
        };
        written.map_err(|error| Failure::path("write", &self.0, error))
    }
}

/// Writes the bytes beside `path`, with its permissions, in a file that is ready to take its place.
fn stage(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let mut staged = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    staged.write_all(bytes)?;
    if let Ok(existing) = fs::metadata(path) {
        staged.as_file().set_permissions(existing.permissions())?;
    }
    staged.as_file().sync_all()?;
    Ok(staged)
}

fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    stage(path, bytes)?.persist(path)?;
    Ok(())
}

/// Writes a whole new file, and its folder. It fails if there is such a file.
pub fn create_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    stage(path, bytes)?.persist_noclobber(path)?;
    Ok(())
}

/// What one file of [`replace_files`] has now, and is to have.
pub struct Replacement<'a> {
    pub path: PathBuf,
    /// `None` for a new file.
    pub old: Option<&'a [u8]>,
    pub new: &'a [u8],
}

/// Replaces all of the files or none. Each changes in one step, so a game never reads a part of one.
pub fn replace_files(files: &[Replacement<'_>]) -> Result<(), String> {
    let unsaved = |path: &Path, error: io::Error| {
        format!(
            "nothing was saved, because `{}` cannot be written: {error}",
            path.display()
        )
    };
    // A full disk or a locked folder shows here, before any file has changed.
    let mut staged = Vec::new();
    for Replacement { path, new, .. } in files {
        staged.push(stage(path, new).map_err(|error| unsaved(path, error))?);
    }
    for (done, (file, staged)) in files.iter().zip(staged).enumerate() {
        // Windows refuses this while a spreadsheet program has the file open.
        if let Err(refusal) = staged.persist(&file.path) {
            let mut message = unsaved(&file.path, refusal.error);
            for Replacement { path, old, .. } in &files[..done] {
                let restored =
                    old.map_or_else(|| fs::remove_file(path), |old| replace_file(path, old));
                if let Err(error) = restored {
                    message += &format!(
                        "; but `{}` was, and cannot be put back: {error}",
                        path.display()
                    );
                }
            }
            return Err(message);
        }
    }
    Ok(())
}

/// Writes to the file if there is one, and otherwise to standard output.
pub fn write_or_print(destination: Option<&Destination>, content: &str) -> Result<(), Failure> {
    match destination {
        Some(file) => file.write(content),
        None => output::text(content),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_files_before_one_that_cannot_be_replaced_are_put_back() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name| folder.path().join(name);
        fs::write(path("old"), "before").unwrap();
        // No system lets a file take the place of a folder.
        fs::create_dir(path("taken")).unwrap();
        let files = [
            ("old", Some(&b"before"[..])),
            ("new", None),
            ("taken", None),
        ];
        let files = files.map(|(name, old)| Replacement {
            path: path(name),
            old,
            new: b"after",
        });

        let message = replace_files(&files).unwrap_err();
        assert!(message.contains("taken` cannot be written"), "{message}");
        assert_eq!(fs::read_to_string(path("old")).unwrap(), "before");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    }
}
