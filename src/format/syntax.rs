//! The text formats, and their parsers' errors as diagnostics.

use super::{Diagnostic, FilePath, Problem, Severity, Source, tree::Tree};

/// A format that table files are written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Syntax {
    /// `*.loot.ron`
    Ron,
    /// `*.loot.json`
    Json,
    /// `*.loot.toml`
    Toml,
    /// `*.loot.csv`: a spreadsheet.
    Csv,
    /// `*.loot.tsv`: a spreadsheet, most often with tabs.
    Tsv,
}

impl Syntax {
    /// Every format.
    pub const ALL: &[Self] = &[Self::Ron, Self::Json, Self::Toml, Self::Csv, Self::Tsv];

    /// How the name of a table file ends, without the first dot: `loot.ron`.
    pub const fn extension(self) -> &'static str {
        match self {
            Self::Ron => "loot.ron",
            Self::Json => "loot.json",
            Self::Toml => "loot.toml",
            Self::Csv => "loot.csv",
            Self::Tsv => "loot.tsv",
        }
    }

    /// The format that a file's last extension names, in any letter case.
    pub fn of(path: FilePath) -> Option<Self> {
        let (_, ending) = path.as_str().rsplit_once('.')?;
        Self::ALL.iter().copied().find(|syntax| syntax.extension()["loot.".len()..].eq_ignore_ascii_case(ending))
    }

    /// `None` for a sheet, which has rows in place of a tree.
    pub(super) fn parse(self, source: &Source) -> Option<Result<Tree, Diagnostic>> {
        Some(match self {
            Self::Ron => ron_options().from_str(&source.text).map_err(|error| ron_error(source, &error)),
            Self::Json => serde_json::from_str(&source.text).map_err(|error| json_error(source, &error)),
            Self::Toml => toml::from_str(&source.text).map_err(|error| toml_error(source, &error)),
            Self::Csv | Self::Tsv => return None,
        })
    }
}

pub(crate) fn ron_options() -> ron::Options {
    // RON counts several steps for each bracket. `Tree` stops first, and names the limit.
    ron::Options::default()
        .with_default_extension(ron::extensions::Extensions::IMPLICIT_SOME)
        .with_recursion_limit(8 * Tree::MAX_DEPTH)
}

pub(crate) fn ron_error(source: &Source, error: &ron::error::SpannedError) -> Diagnostic {
    let position = error.span.end;
    let line = line_start(source, position.line);
    let column = source.text[line..].char_indices().nth(position.col.saturating_sub(1));
    syntax_error(source, column.map_or(source.text.len(), |(at, _)| line + at), &error.code.to_string())
}

pub(crate) fn json_error(source: &Source, error: &serde_json::Error) -> Diagnostic {
    let message = error.to_string();
    let message = message.rsplit_once(" at line ").map_or(message.as_str(), |(message, _)| message);
    syntax_error(source, line_start(source, error.line()) + error.column().saturating_sub(1), message)
}

pub(crate) fn toml_error(source: &Source, error: &toml::de::Error) -> Diagnostic {
    syntax_error(source, error.span().map_or(0, |span| span.start), error.message())
}

fn line_start(source: &Source, line: usize) -> usize {
    source.line_starts().get(line.saturating_sub(1)).copied().unwrap_or(source.text.len())
}

fn syntax_error(source: &Source, byte: usize, message: &str) -> Diagnostic {
    source.diagnostic(Severity::Error, byte..byte + 1, Problem::new(message))
}
