//! Paths of files and of the tables in them.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{characters, problem::Problem};
use crate::{Lookup, Symbol};

/// Starts a reference from the game's asset root, also in a file of another asset source.
const ASSET_ROOT: &str = "assets://";

/// A file's path from the asset root, with `/` between folders. It may start with an asset source, as in `mods://`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(
    feature = "bevy",
    derive(bevy_reflect::Reflect),
    type_path = "bevy_loot::format::path"
)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(transparent)]
pub struct FilePath(Symbol);

impl FilePath {
    /// Normalizes `path`, so that two spellings of one file are equal.
    pub fn new(path: &str) -> Self {
        Self(Self::normalized(path).into())
    }

    fn normalized(path: &str) -> String {
        let (source, path) = split_source(path);
        let mut folders: Vec<&str> = Vec::new();
        for part in path.split(['/', '\\']) {
            match part {
                "" | "." => {}
                ".." if folders.last().is_some_and(|last| *last != "..") => {
                    folders.pop();
                }
                _ => folders.push(part),
            }
        }
        format!("{source}{}", folders.join("/"))
    }

    /// Returns the path as text.
    pub fn as_str(self) -> &'static str {
        self.0.as_str()
    }

    /// Returns `true` for a file that Excel or LibreOffice keeps beside an open workbook, such as
    /// `~$drops.loot.xlsx`.
    pub(crate) fn is_lock_file(self) -> bool {
        let name = self.as_str().rsplit('/').next().unwrap_or_default();
        name.starts_with("~$") || name.starts_with(".~lock.")
    }

    /// Returns the table that a `table` key in this file names, unless the text is not a path.
    pub fn referenced_table(self, reference: &str) -> Option<TablePath> {
        self.resolve(reference).ok()
    }

    /// Resolves a reference to a table that is written in this file.
    pub(crate) fn resolve(self, reference: &str) -> Result<TablePath, Problem> {
        let (file, name) = split_name(characters::trim(reference));
        if file.contains(char::is_control) {
            return Err(Problem::new(
                "a backslash in this path was read as an escape, as `\\t` is a tab",
            )
            .help(format!("write \"{}\"", with_slashes(reference))));
        }
        if name == Some("") || (file.is_empty() && name.is_none()) {
            return Err(Problem::new(format!("`{reference}` names no table"))
                .help("write \"file.loot.ron\", \"file.loot.ron#name\" or \"#name\""));
        }
        let name = name.map(Symbol::new);
        if file.is_empty() {
            return Ok(TablePath { file: self, name });
        }
        let from_root = file.strip_prefix(ASSET_ROOT);
        let file = from_root.unwrap_or(file);
        if file.contains(':') {
            return Err(Problem::new(format!(
                "`{reference}` is not a path inside the asset folder"
            ))
            .help("write it from this file's folder, or start with `/` for the asset root"));
        }
        let (source, own_path) = match from_root {
            Some(_) => ("", ""),
            None => split_source(self.as_str()),
        };
        let folder = match own_path.rsplit_once('/') {
            Some((folder, _)) if !file.starts_with(['/', '\\']) => folder,
            _ => "",
        };
        let file = Self::new(&format!("{source}{folder}/{file}"));
        let inside = split_source(file.as_str()).1;
        let top = if folder.is_empty() {
            ""
        } else {
            outside_folder(own_path)
        };
        let below_top = inside.strip_prefix(top).unwrap_or(inside);
        if below_top.is_empty() || below_top.split('/').next() == Some("..") {
            return Err(
                Problem::new(format!("`{reference}` leaves the asset folder"))
                    .help("move the file under the asset root; a leading `/` starts there"),
            );
        }
        Ok(TablePath { file, name })
    }

    /// The extensions of plan files, without the first dot.
    pub(crate) const PLAN_EXTENSIONS: [&'static str; 3] = ["plan.ron", "plan.json", "plan.toml"];

    /// Whether it has one of the [`PLAN_EXTENSIONS`](Self::PLAN_EXTENSIONS), in any letter case.
    pub(crate) fn is_plan(self) -> bool {
        let name = self.as_str().to_lowercase();
        let mut stems = Self::PLAN_EXTENSIONS
            .iter()
            .filter_map(|ending| name.strip_suffix(ending));
        stems.any(|stem| stem.ends_with('.'))
    }

    /// The same path in the game's own assets, if this one is in another asset source.
    pub(crate) fn without_source(self) -> Option<&'static str> {
        let (source, path) = split_source(self.as_str());
        (!source.is_empty()).then_some(path)
    }
}

/// The folder that a file outside the asset root may not leave: `../mods/` for
/// `../mods/pack/a.loot.ron`. It is empty for a file inside the root.
fn outside_folder(file: &str) -> &str {
    let rest = file.trim_start_matches("../");
    if rest.len() == file.len() {
        return "";
    }
    let top_folder = rest.find('/').map_or(0, |at| at + 1);
    &file[..file.len() - rest.len() + top_folder]
}

/// Restores a path whose backslashes were read as escapes, with `/` between its folders.
fn with_slashes(path: &str) -> String {
    let escapes = [
        ('\\', "/"),
        ('\t', "/t"),
        ('\n', "/n"),
        ('\r', "/r"),
        ('\0', "/0"),
        ('\u{8}', "/b"),
        ('\u{C}', "/f"),
        ('\u{1B}', "/e"),
    ];
    let mut path = path.to_owned();
    for (escape, replacement) in escapes {
        path = path.replace(escape, replacement);
    }
    path
}

fn split_source(path: &str) -> (&str, &str) {
    path.split_at(path.find("://").map_or(0, |at| at + 3))
}

pub(crate) fn split_name(path: &str) -> (&str, Option<&str>) {
    path.rsplit_once('#')
        .map_or((path, None), |(file, name)| (file, Some(name)))
}

/// A file's own table, or one of its named `tables`: `boss.loot.ron` or `boss.loot.ron#bag`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(
    feature = "bevy",
    derive(bevy_reflect::Reflect),
    type_path = "bevy_loot::format::path"
)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(from = "String", into = "String")]
pub struct TablePath {
    /// The file.
    pub file: FilePath,
    /// The name after `#`, or `None` for the file's `drops`.
    pub name: Option<Symbol>,
}

impl TablePath {
    /// Parses `file` or `file#name`.
    pub fn new(path: &str) -> Self {
        let (file, name) = split_name(path);
        Self {
            file: FilePath::new(file),
            name: name.map(Symbol::new),
        }
    }

    fn find(path: &str) -> Option<Self> {
        let (file, name) = split_name(path);
        Some(Self {
            file: file.lookup().ok()?,
            name: name.as_ref().map(Lookup::lookup).transpose().ok()?,
        })
    }
}

impl From<&str> for FilePath {
    fn from(path: &str) -> Self {
        Self::new(path)
    }
}

impl From<&str> for TablePath {
    fn from(path: &str) -> Self {
        Self::new(path)
    }
}

impl From<String> for TablePath {
    fn from(path: String) -> Self {
        Self::new(&path)
    }
}

impl From<FilePath> for TablePath {
    fn from(file: FilePath) -> Self {
        Self { file, name: None }
    }
}

impl Lookup<FilePath> for &str {
    fn lookup(&self) -> Result<FilePath, &str> {
        FilePath::normalized(self)
            .lookup()
            .map(FilePath)
            .or(Err(*self))
    }
}

impl Lookup<TablePath> for &str {
    fn lookup(&self) -> Result<TablePath, &str> {
        TablePath::find(self).ok_or(self)
    }
}

impl Lookup<TablePath> for String {
    fn lookup(&self) -> Result<TablePath, &str> {
        TablePath::find(self).ok_or(self)
    }
}

impl Lookup<TablePath> for FilePath {
    fn lookup(&self) -> Result<TablePath, &str> {
        Ok((*self).into())
    }
}

impl From<TablePath> for String {
    fn from(path: TablePath) -> Self {
        match path.name {
            Some(name) => format!("{}#{name}", path.file),
            None => path.file.to_string(),
        }
    }
}

impl fmt::Display for FilePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl fmt::Debug for FilePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), f)
    }
}

impl fmt::Display for TablePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&String::from(*self))
    }
}

impl fmt::Debug for TablePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&String::from(*self), f)
    }
}
