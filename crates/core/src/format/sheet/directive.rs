//! Comments that set something, such as `# pity: camp, hard=60`.
//!
//! A directive may be in one cell or spread over several, since a comma in a CSV file ends a cell.
//! Without a `=`, such a row is an ordinary comment: `# goal: more gold`.

#![allow(missing_docs, reason = "only `internal` exports these")]

use std::ops::Range;

use super::{
    cells::SheetRow,
    columns::{ColumnHeading, HeaderMapping, SheetColumns, UnknownSheetColumn},
};
use crate::diagnostic::{Problem, characters::trim};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DirectiveKind {
    Include,
    Columns,
    File,
    Facts,
    Pity,
    Stock,
    Variable,
    Deck,
    Goal,
    Group,
}

/// The word before the colon. An `s` at its end is ignored.
const WORDS: [(&str, DirectiveKind); 9] = [
    ("columns", DirectiveKind::Columns),
    ("file", DirectiveKind::File),
    ("facts", DirectiveKind::Facts),
    ("pity", DirectiveKind::Pity),
    ("stock", DirectiveKind::Stock),
    ("variable", DirectiveKind::Variable),
    ("deck", DirectiveKind::Deck),
    ("goal", DirectiveKind::Goal),
    ("group", DirectiveKind::Group),
];

/// A mapping is compared with every header, so their number is limited.
pub(super) const MAX_MAPPINGS: usize = 200;

#[derive(Debug)]
pub struct Directive {
    pub kind: DirectiveKind,
    /// Its first cell.
    pub(super) bytes: Range<usize>,
    /// The text before the first key. It is empty if there is none.
    pub name: String,
    pub(super) entries: Vec<DirectiveEntry>,
}

/// A `key=value`. A path after `include` is a value without a key.
#[derive(Debug)]
pub(super) struct DirectiveEntry {
    pub(super) key: String,
    pub(super) value: String,
    pub(super) bytes: Range<usize>,
}

impl Directive {
    pub fn parse(row: &SheetRow<'_>) -> Option<Self> {
        let comment = comment(row)?;
        let mut directive = Self {
            kind: DirectiveKind::Include,
            bytes: row.cells[0].bytes.clone(),
            name: String::new(),
            entries: Vec::new(),
        };
        if let Some(path) = include_path(comment) {
            directive.read_paths(path, row);
            return Some(directive);
        }
        let (word, rest) = comment.split_once([':', '：'])?;
        directive.kind = kind_of(word)?;
        if directive.kind == DirectiveKind::Columns {
            directive.read_mappings(parts(rest, row));
        } else {
            directive.read_keys(parts(rest, row));
        }
        // A deck needs no key.
        let is_plain_deck = directive.kind == DirectiveKind::Deck
            && !directive.name.is_empty()
            && !directive.name.contains([' ', ',']);
        (!directive.entries.is_empty() || is_plain_deck).then_some(directive)
    }

    fn push(&mut self, key: &str, value: &str, bytes: &Range<usize>) {
        self.entries.push(DirectiveEntry {
            key: trim(key).to_owned(),
            value: trim(value).to_owned(),
            bytes: bytes.clone(),
        });
    }

    fn read_paths(&mut self, first: &str, row: &SheetRow<'_>) {
        if !first.is_empty() {
            self.push("", first, &row.cells[0].bytes);
        }
        for cell in &row.cells[1..] {
            if cell.text.contains(".loot.") {
                self.push("", &cell.text, &cell.bytes);
            }
        }
    }

    /// A part without `=` is the start of a header that has a comma in it.
    fn read_mappings<'r>(&mut self, parts: impl Iterator<Item = (&'r str, &'r Range<usize>)>) {
        let mut header = String::new();
        let mut last_bytes = self.bytes.clone();
        for (part, bytes) in parts {
            last_bytes = bytes.clone();
            if let Some((end, column)) = part.rsplit_once(['=', '＝']) {
                let header = std::mem::take(&mut header) + end;
                self.push(&header, column, bytes);
            } else {
                header.extend([part, ","]);
            }
        }
        if !header.is_empty() && !self.entries.is_empty() {
            self.push(header.trim_end_matches(','), "", &last_bytes);
        }
    }

    /// A part without a key continues the value before it, as in `items=sword, shield`.
    fn read_keys<'r>(&mut self, parts: impl Iterator<Item = (&'r str, &'r Range<usize>)>) {
        for (part, bytes) in parts {
            if let Some((key, value)) = split_assignment(part) {
                self.push(key, value, bytes);
                continue;
            }
            let text = match self.entries.last_mut() {
                Some(entry) => &mut entry.value,
                None => &mut self.name,
            };
            if text.is_empty() {
                text.push_str(trim(part));
            } else {
                text.extend([",", part.trim_end()]);
            }
        }
    }

    /// The entries of a `columns` directive, and none for any other.
    pub(super) fn mappings(&self) -> &[DirectiveEntry] {
        match self.kind {
            DirectiveKind::Columns => &self.entries,
            _ => &[],
        }
    }
}

impl DirectiveEntry {
    /// The column that a mapping names. `None` ignores its header.
    pub(super) fn heading(&self) -> Result<Option<ColumnHeading>, UnknownSheetColumn> {
        if self.value == "#" || self.value.eq_ignore_ascii_case("ignore") {
            return Ok(None);
        }
        ColumnHeading::mapped(&self.value).map(Some)
    }
}

/// Adds the valid mappings of `directives`. Those of `custom` override them.
pub(super) fn with_mappings<'d>(
    custom: &SheetColumns,
    directives: impl IntoIterator<Item = &'d Directive>,
) -> SheetColumns {
    let entries = directives.into_iter().flat_map(Directive::mappings);
    let written = entries
        .take(MAX_MAPPINGS)
        .filter_map(|entry| Some(HeaderMapping::new(entry.key.clone(), entry.heading().ok()?)));
    SheetColumns(written.chain(custom.0.iter().cloned()).collect())
}

/// Warns about a row that was probably meant as a directive.
pub(super) fn check_near_miss(row: &SheetRow<'_>) -> Option<Problem> {
    const ONLY_IN_OTHER_FORMATS: [&str; 6] =
        ["props", "patch", "patches", "global", "item", "items"];
    let Some(comment) = comment(row) else {
        return check_missing_mark(row);
    };
    let (word, rest) = comment.split_once([':', '：'])?;
    if !parts(rest, row).any(|(part, _)| part.contains('=') || is_key_with_colon(part)) {
        return None;
    }
    let word = trim(word).to_lowercase();
    let problem = Problem::new(format!("this row is a comment, so `{word}` sets nothing"));
    if ONLY_IN_OTHER_FORMATS.contains(&word.as_str()) {
        return Some(problem.help("write it in a RON, JSON or TOML file"));
    }
    let is_near = |known: &&str| word.len() < 20 && strsim::osa_distance(&word, known) <= 1;
    let known = WORDS.iter().map(|(known, _)| *known).find(is_near)?;
    Some(problem.help(format!(
        "write `# {known}:`, and put a comma before each `key=value`"
    )))
}

/// Warns about a directive that has no `#`. Above the headers, it would pass for a title.
fn check_missing_mark(row: &SheetRow<'_>) -> Option<Problem> {
    let text = &row.cells[0].text;
    let (word, rest) = text.split_once([':', '：'])?;
    let has_path = include_path(text).is_some_and(|path| path.contains(".loot."));
    let has_keys = kind_of(word).is_some() && parts(rest, row).any(|(part, _)| part.contains('='));
    if !has_path && !has_keys {
        return None;
    }
    let word = trim(word);
    let problem = Problem::new(format!("this row has no `#`, so `{word}` sets nothing"));
    Some(problem.help(format!("write `# {word}:`")))
}

/// Returns `true` for `hard: 60`, which is how RON writes a key.
fn is_key_with_colon(part: &str) -> bool {
    part.split_once([':', '：']).is_some_and(|(key, value)| {
        trim(key).starts_with(char::is_alphabetic)
            && !trim(key).contains(' ')
            && trim(value).starts_with(|c: char| c.is_ascii_digit() || c == '"')
    })
}

/// Splits `key=value`. A comparison such as `level == 3` or `level >= 3` is not one.
pub fn split_assignment(text: &str) -> Option<(&str, &str)> {
    let (key, value) = text.split_once(['=', '＝'])?;
    let key = trim(key);
    let is_key = !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "_.".contains(c));
    (is_key && !value.starts_with('=')).then_some((key, trim(value)))
}

/// Unlike another comment, a directive need not start in the first column.
fn comment<'r>(row: &'r SheetRow<'_>) -> Option<&'r str> {
    let text = &row.cells[0].text;
    text.strip_prefix(['#', '＃']).or(text.strip_prefix("//"))
}

fn kind_of(word: &str) -> Option<DirectiveKind> {
    let word = trim(word).trim_end_matches(['s', 'S']);
    let is_it = |known: &str| known.trim_end_matches('s').eq_ignore_ascii_case(word);
    WORDS
        .iter()
        .find(|(known, _)| is_it(known))
        .map(|(_, kind)| *kind)
}

/// The text between the commas of a directive, each part with its cell.
fn parts<'r>(
    first: &'r str,
    row: &'r SheetRow<'_>,
) -> impl Iterator<Item = (&'r str, &'r Range<usize>)> {
    let others = row.cells[1..].iter().map(|cell| (&*cell.text, &cell.bytes));
    std::iter::once((first, &row.cells[0].bytes))
        .chain(others)
        .flat_map(|(text, bytes)| {
            let parts = text.split([',', ';', '，', '\t', '\n']);
            parts.map(move |part| (part, bytes))
        })
        .filter(|(part, _)| !trim(part).is_empty())
}

/// The path in a comment that reads `include: path`.
fn include_path(comment: &str) -> Option<&str> {
    let (word, rest) = trim(comment).split_at_checked("include".len())?;
    let rest = trim(rest);
    let is_bare_path = rest.contains(".loot.") && !rest.contains(' ');
    let path = rest
        .strip_prefix([':', '：'])
        .or(is_bare_path.then_some(rest))?;
    word.eq_ignore_ascii_case("include")
        .then(|| trim(path).trim_matches('"'))
}
