//! Writes files, each whole or not at all.

use std::{
    fs,
    io::{self, Read, Seek, Write},
    path::{Path, PathBuf},
};

use serde::Serialize;
use tempfile::{NamedTempFile, SpooledTempFile};

use super::files::{is_plan_file, is_table_file};
use crate::{
    failure::Failure,
    render::{output, progress::Parallel},
};

/// An output file. It is written completely or not at all.
#[derive(PartialEq, Eq)]
pub struct Destination(PathBuf);

impl Destination {
    /// The files that some flags name. It rejects an input, an existing table, and a file that is
    /// named twice. Call it before any long work.
    pub fn of<const N: usize>(
        flags: [&Option<PathBuf>; N],
        inputs: &[PathBuf],
    ) -> Result<[Option<Self>; N], Failure> {
        let mut all = [const { None }; N];
        for (index, path) in flags.into_iter().enumerate() {
            let Some(path) = path else { continue };
            if path.is_file() && is_table_file(path) {
                return Err(Failure::path("write", path, "it is a table file"));
            }
            if path.is_file() && is_plan_file(path) {
                return Err(Failure::path("write", path, "it is a plan file"));
            }
            let own = Some(Self::replacing(path, inputs)?);
            if all.contains(&own) {
                return Err(Failure::path(
                    "write",
                    path,
                    "the outputs each need a file of their own",
                ));
            }
            all[index] = own;
        }
        Ok(all)
    }

    /// It may be a table, but not an input.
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

    pub fn write(&self, content: &(impl AsRef<[u8]> + ?Sized)) -> Result<(), Failure> {
        self.write_parts([Ok(content)])
    }

    /// Whether it is in the folder of `file`.
    pub fn is_beside(&self, file: &Path) -> bool {
        let folder = |path: &Path| {
            std::path::absolute(path)
                .ok()?
                .parent()?
                .canonicalize()
                .ok()
        };
        folder(&self.0) == folder(file)
    }

    fn write_parts(
        &self,
        parts: impl IntoIterator<Item = io::Result<impl AsRef<[u8]>>>,
    ) -> Result<(), Failure> {
        // A device or a pipe must be written to, never replaced.
        let written = if self.0.exists() && !self.0.is_file() {
            fs::File::create(&self.0).and_then(|mut file| {
                (parts.into_iter()).try_for_each(|part| file.write_all(part?.as_ref()))
            })
        } else {
            replace_file(&self.0, parts)
        };
        written.map_err(|error| Failure::path("write", &self.0, error))
    }
}

/// Writes the bytes beside `path`, with its permissions, in a file that is ready to take its place.
fn stage(
    path: &Path,
    parts: impl IntoIterator<Item = io::Result<impl AsRef<[u8]>>>,
) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let mut staged = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    if let Ok(existing) = fs::metadata(path) {
        staged.as_file().set_permissions(existing.permissions())?;
    }
    for part in parts {
        staged.write_all(part?.as_ref())?;
    }
    staged.as_file().sync_all()?;
    Ok(staged)
}

fn replace_file(
    path: &Path,
    parts: impl IntoIterator<Item = io::Result<impl AsRef<[u8]>>>,
) -> io::Result<()> {
    stage(path, parts)?.persist(path)?;
    Ok(())
}

/// Writes a whole new file, and its folder. It fails if there is such a file.
pub fn create_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    stage(path, [Ok(bytes)])?.persist_noclobber(path)?;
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
        staged.push(stage(path, [Ok(new)]).map_err(|error| unsaved(path, error))?);
    }
    for (done, (file, staged)) in files.iter().zip(staged).enumerate() {
        // Windows refuses this while a spreadsheet program has the file open.
        if let Err(refusal) = staged.persist(&file.path) {
            let mut message = unsaved(&file.path, refusal.error);
            for Replacement { path, old, .. } in &files[..done] {
                let restored = old.map_or_else(
                    || fs::remove_file(path),
                    |old| replace_file(path, [Ok(old)]),
                );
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

/// Writes `{key: [...]}`, with an entry for each of `tables`. Only a few entries are in memory at a time.
pub fn json_list<I: Sync, T: Serialize>(
    destination: Option<&Destination>,
    key: &str,
    tables: &[I],
    entry: impl Fn(&I) -> T + Sync,
) -> Result<(), Failure> {
    let text = |table: &I| output::to_json(&entry(table)).replace('\n', "\n    ");
    Parallel.in_batches(tables, text, |entries| {
        let entries = entries
            .enumerate()
            .map(|(index, text)| format!("{}\n    {text}", if index == 0 { "" } else { "," }));
        let parts = [format!("{{\n  \"{key}\": [")].into_iter();
        let parts = parts.chain(entries).chain(["\n  ]\n}\n".to_owned()]);
        match destination {
            Some(file) => file.write_parts(parts.map(Ok)),
            None => parts
                .take_while(|_| !output::is_closed())
                .try_for_each(|part| output::styled_part(&part)),
        }
    })
}

/// The middle of an output that may still be refused. If it is long, it waits in a temporary file.
pub struct HeldText {
    file: SpooledTempFile,
    lengths: Vec<usize>,
}

impl Default for HeldText {
    fn default() -> Self {
        Self {
            file: SpooledTempFile::new(4 << 20),
            lengths: Vec::new(),
        }
    }
}

impl HeldText {
    pub fn push(&mut self, part: &str) -> Result<(), Failure> {
        self.lengths.push(part.len());
        self.file.write_all(part.as_bytes()).map_err(cannot_hold)
    }

    /// Writes it between `head` and `tail`, to the file or else to standard output.
    pub fn write(
        mut self,
        destination: Option<&Destination>,
        [head, tail]: [String; 2],
    ) -> Result<(), Failure> {
        self.file.rewind().map_err(cannot_hold)?;
        let middle = self.lengths.iter().map(|length| {
            let mut bytes = vec![0; *length];
            self.file.read_exact(&mut bytes)?;
            String::from_utf8(bytes).map_err(io::Error::other)
        });
        let mut parts = [Ok(head)].into_iter().chain(middle).chain([Ok(tail)]);
        match destination {
            Some(file) => file.write_parts(parts),
            None => parts.try_for_each(|part| output::text(&part.map_err(cannot_hold)?)),
        }
    }
}

fn cannot_hold(error: io::Error) -> Failure {
    Failure::path("use the temporary folder", &std::env::temp_dir(), error)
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
