//! Finds and reads files.

use std::{
    fs,
    io::{self, Read},
    path::{Component, Path, PathBuf},
};

use bevy_loot_core::{
    Diagnostic, Limit,
    format::{FilePath, Severity, Syntax},
    internal::{FilePathExt, SyntaxExt, decode_lossy},
};
use walkdir::WalkDir;

use crate::failure::Failure;

/// How deep to search a root that is only a guess, which could be as large as a home folder.
pub const GUESSED_DEPTH: usize = 4;

pub fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    fs::read(path).map_err(|error| Failure::path("read", path, error))
}

/// Splits `file#name`, unless a file has that whole name.
pub fn split_table(table: &Path) -> (&Path, Option<&str>) {
    let split = table.to_str().and_then(|text| text.rsplit_once('#'));
    match split.filter(|_| !table.exists()) {
        Some((file, name)) => (Path::new(file), Some(name)),
        None => (table, None),
    }
}

pub fn is_assets(folder: &Path) -> bool {
    folder.file_name().is_some_and(|name| name == "assets")
}

/// The nearest `assets` folder that is `path` or has it. That is the asset root, unless one is given.
pub fn nearest_assets(path: &Path) -> Option<&Path> {
    path.ancestors().find(|above| is_assets(above))
}

fn lower_case_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().to_lowercase()
}

pub fn is_table_file(path: &Path) -> bool {
    let name = lower_case_name(path);
    Syntax::ALL.iter().any(|syntax| {
        name.strip_suffix(syntax.extension())
            .is_some_and(|stem| stem.ends_with('.'))
    })
}

/// Whether a mapping file can name it.
pub fn is_sheet_file(path: &Path) -> bool {
    Syntax::of_sheet(FilePath::new(&lower_case_name(path))).is_some() && !is_hidden(path)
}

pub fn has_plan_name(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    FilePath::new(&name.to_string_lossy()).is_plan()
}

/// Whether a search takes this file for a plan. A game may have a `house.plan.json` of its own, so
/// the text must name a table or have a plan's keys. An empty or unreadable file counts, to be reported.
pub fn is_plan_file(path: &Path) -> bool {
    has_plan_name(path)
        && read_table(path)
            .ok()
            .is_none_or(|bytes| is_plan_text(&bytes))
}

pub fn is_plan_text(bytes: &[u8]) -> bool {
    let text = decode_lossy(bytes).0;
    let has_keys = text.contains("stages") && text.contains("sources");
    has_keys || text.contains(".loot.") || text.trim().is_empty()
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

/// Whether a search skips the file although it looks like a table, as it does the
/// `witch.loot (1).csv` of a second download.
pub fn is_misnamed(path: &Path) -> bool {
    const OTHER_FORMATS: [&str; 9] = [
        "xls", "xlsm", "xlsb", "fods", "numbers", "txt", "yaml", "yml", "jsonc",
    ];
    let name = lower_case_name(path);
    let (Some((_, after)), Some((_, ending))) = (name.split_once(".loot"), name.rsplit_once('.'))
    else {
        return false;
    };
    let is_format = Syntax::of(FilePath::new(&name)).is_some() || OTHER_FORMATS.contains(&ending);
    // `game.loot.schema.json` is for editors, and `game.lootbox.json` is something else.
    let is_other_file = after.contains("schema") || after.starts_with(char::is_alphabetic);
    is_format && !is_other_file && !is_table_file(path)
}

/// It skips hidden files, lock files, and build folders, which contain a `CACHEDIR.TAG`. It enters a
/// link to a folder only if `may_follow` allows it.
pub fn find_files(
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
                // A root that is only a guess may have other people's folders.
                _ if depth < usize::MAX && error.depth() > 0 => {}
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

pub fn outside_root(path: &Path) -> Failure {
    let reason = "it is outside the asset root; give a --root that contains every file";
    Failure::path("use", path, reason)
}

pub fn not_one_table(folder: &Path) -> Failure {
    Failure::path("use", folder, "it is a folder; name one table file in it")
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
