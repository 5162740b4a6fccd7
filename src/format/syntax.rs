//! The text formats, and their parsers' errors as diagnostics.

use std::ops::Range;

use super::{encoding, spans, syntax_hints, tree::Tree};
use crate::{
    Limit,
    diagnostic::{Diagnostic, Diagnostics, FilePath, Problem, Severity, Source},
};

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
        Self::ALL
            .iter()
            .copied()
            .find(|syntax| syntax.extension()["loot.".len()..].eq_ignore_ascii_case(ending))
    }

    /// `None` for a sheet, which has rows in place of a tree.
    pub(super) fn parse(self, source: &Source) -> Option<Result<Tree, Diagnostic>> {
        Some(match self {
            Self::Ron => ron_options()
                .from_str(&source.text)
                .map_err(|error| ron_error(source, &error)),
            Self::Json => {
                serde_json::from_str(&source.text).map_err(|error| json_error(source, &error))
            }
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
    let column = source.text[line..]
        .char_indices()
        .nth(position.col.saturating_sub(1));
    let at = column.map_or(source.text.len(), |(at, _)| line + at);
    syntax_error(source, at..at + 1, &error.code.to_string())
}

pub(crate) fn json_error(source: &Source, error: &serde_json::Error) -> Diagnostic {
    let message = error.to_string();
    let message = message
        .rsplit_once(" at line ")
        .map_or(message.as_str(), |(message, _)| message);
    let at = if error.is_eof() {
        source.text.len()
    } else {
        line_start(source, error.line()) + error.column().saturating_sub(1)
    };
    syntax_error(source, at..at + 1, message)
}

pub(crate) fn toml_error(source: &Source, error: &toml::de::Error) -> Diagnostic {
    syntax_error(source, error.span().unwrap_or(0..1), error.message())
}

fn line_start(source: &Source, line: usize) -> usize {
    source
        .line_starts()
        .get(line.saturating_sub(1))
        .copied()
        .unwrap_or(source.text.len())
}

fn syntax_error(source: &Source, bytes: Range<usize>, message: &str) -> Diagnostic {
    let is_about_nesting =
        message.contains("recurs") || message.contains(&Limit::RuleNesting.to_string());
    let is_about_length = message.contains(&Limit::ListLength.to_string());
    let slip = source
        .syntax
        .filter(|_| !is_about_nesting && !is_about_length);
    if let Some(slip) =
        slip.and_then(|syntax| syntax_hints::find(&source.text, syntax, bytes.start))
    {
        return source.diagnostic(Severity::Error, slip.bytes, slip.problem);
    }
    let written = source.text.get(bytes.clone()).unwrap_or_default();
    let says = |start: &str| message.starts_with(start);
    let problem = match () {
        () if is_about_nesting => {
            Problem::exceeds(Limit::RuleNesting).help("move the inner rules to a named table")
        }
        () if says("duplicate key") => Problem::new(format!("`{written}` is given twice")).help(
            "keep one of them; each entry of a list starts with double brackets, as in [[drops]]",
        ),
        () if says("trailing comma") => {
            Problem::new("JSON takes no comma after the last entry").help("remove it")
        }
        () if says("key must be a string") => Problem::new("a key in JSON needs double quotes"),
        () if says("Expected comma") || says("expected `,` or") => {
            Problem::new("a comma is missing before this")
        }
        () if says("Non-whitespace trailing") || says("trailing characters") => Problem::new(
            "there is more text after the table has ended",
        )
        .help(
            "one pair of brackets goes around the whole file; look for one that closes too early",
        ),
        () => Problem::new(message),
    };
    source.diagnostic(Severity::Error, bytes, problem)
}

/// Refuses what a parser would take too long over. RON's looks for the closing quote anew after every escape.
pub(super) fn check_before_parsing(source: &Source) -> Result<(), Diagnostic> {
    const MAX_BYTES_SEARCHED: u64 = 1 << 31;
    if source.syntax != Some(Syntax::Ron) {
        return Ok(());
    }
    let (mut start, mut searched) = (0, 0);
    for stretch in source.text.split('"') {
        searched += stretch.matches('\\').count() as u64 * stretch.len() as u64;
        if searched > MAX_BYTES_SEARCHED {
            let problem = Problem::new("this text is too long for the number of backslashes in it");
            return Err(source.diagnostic(
                Severity::Error,
                start..start + 1,
                problem.help("split it into shorter ones"),
            ));
        }
        start += stretch.len() + 1;
    }
    Ok(())
}

/// Refuses what parses, but holds less than it seems to.
pub(super) fn check_after_parsing(source: &Source, tree: &Tree) -> Result<(), Diagnostics> {
    const MAX_WORDS: usize = 100;
    let is_void = match (source.syntax, tree) {
        (Some(Syntax::Toml), Tree::Map(fields)) => fields.is_empty(),
        (Some(Syntax::Json), _) => tree.is_hollow(),
        _ => false,
    };
    if is_void {
        return Err(encoding::empty(source.syntax)
            .in_file(Severity::Error, source.path)
            .into());
    }
    if source.syntax != Some(Syntax::Ron) || !tree.has_blank() {
        return Ok(());
    }
    // RON's parser reads an unquoted word as `()`, and does not pass it on.
    let errors = spans::unquoted_words(&source.text)
        .into_iter()
        .take(MAX_WORDS)
        .map(|bytes| {
            source.diagnostic(
                Severity::Error,
                bytes.clone(),
                syntax_hints::unquoted(&source.text[bytes]),
            )
        });
    let errors: Diagnostics = errors.collect();
    if errors.is_empty() {
        Ok(())
    } else {
        Err(errors)
    }
}
