//! Runs the RON, JSON and TOML parsers, and turns their errors into diagnostics.

use std::ops::Range;

use super::{encoding, syntax::Syntax, syntax_hints, tree::Tree};
use crate::{
    Limit,
    diagnostic::{Diagnostic, Diagnostics, Problem, Severity, Source},
};

/// Parses the text of a file that is not a sheet.
pub(super) fn tree(source: &Source, syntax: Syntax) -> Result<Tree, Diagnostic> {
    let text = &source.text;
    match syntax {
        Syntax::Ron => ron_options()
            .from_str(text)
            .map_err(|error| ron_error(source, &error)),
        Syntax::Json => serde_json::from_str(text).map_err(|error| json_error(source, &error)),
        _ => toml::from_str(text).map_err(|error| toml_error(source, &error)),
    }
}

fn ron_options() -> ron::Options {
    // RON counts several levels for each bracket. With this much, `Tree` reaches its limit first.
    ron::Options::default()
        .with_default_extension(ron::extensions::Extensions::IMPLICIT_SOME)
        .with_recursion_limit(8 * Tree::MAX_DEPTH)
}

fn ron_error(source: &Source, error: &ron::error::SpannedError) -> Diagnostic {
    let problem = match &error.code {
        ron::Error::ExceededRecursionLimit => Problem::exceeds(Limit::RuleNesting),
        ron::Error::ExpectedComma => missing_comma(),
        ron::Error::TrailingCharacters => trailing_text(),
        other => Problem::new(other.to_string()),
    };
    let position = error.span.end;
    let line = line_start(source, position.line);
    let column = source.text[line..]
        .char_indices()
        .nth(position.col.saturating_sub(1));
    let at = column.map_or(source.text.len(), |(at, _)| line + at);
    syntax_error(source, Syntax::Ron, at..at + 1, problem)
}

fn json_error(source: &Source, error: &serde_json::Error) -> Diagnostic {
    // `serde_json` keeps its error codes private. A test covers each message that is matched here.
    let position = format!(" at line {} column {}", error.line(), error.column());
    let at = if error.is_eof() {
        source.text.len()
    } else {
        line_start(source, error.line()) + error.column().saturating_sub(1)
    };
    let mut bytes = at..at + 1;
    let problem = match error.to_string().trim_end_matches(&position) {
        "trailing comma" => {
            Problem::new("JSON allows no comma after the last entry").help("remove it")
        }
        "key must be a string" => {
            let problem = Problem::new("a key in JSON needs double quotes");
            let rest = source.text.get(at..).unwrap_or_default();
            match rest
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .next()
            {
                Some(key) if !key.is_empty() => {
                    bytes.end = at + key.len();
                    problem.fix(format!("\"{key}\""))
                }
                _ => problem,
            }
        }
        "expected `,` or `]`" | "expected `,` or `}`" => missing_comma(),
        "trailing characters" => trailing_text(),
        other => Problem::new(other),
    };
    syntax_error(source, Syntax::Json, bytes, problem)
}

fn toml_error(source: &Source, error: &toml::de::Error) -> Diagnostic {
    // `toml` has no error codes. A test covers each message that is matched here.
    let bytes = error.span().unwrap_or(0..1);
    let problem = if error.message().contains("recurs") {
        Problem::exceeds(Limit::RuleNesting)
    } else if error.message().starts_with("duplicate key") {
        let key = source.text.get(bytes.clone()).unwrap_or_default();
        Problem::new(format!("`{key}` is given twice")).help(
            "keep one of them; each entry of a list starts with double brackets, as in [[drops]]",
        )
    } else {
        Problem::new(error.message())
    };
    syntax_error(source, Syntax::Toml, bytes, problem)
}

fn missing_comma() -> Problem {
    Problem::new("a comma is missing before this")
}

fn trailing_text() -> Problem {
    Problem::new("there is more text after the table has ended")
        .help("one pair of brackets goes around the whole file; look for one that closes too early")
}

fn line_start(source: &Source, line: usize) -> usize {
    source
        .line_starts()
        .get(line.saturating_sub(1))
        .copied()
        .unwrap_or(source.text.len())
}

/// Reports the parser's `problem`, or a hint instead if one explains the cause.
fn syntax_error(
    source: &Source,
    syntax: Syntax,
    mut bytes: Range<usize>,
    mut problem: Problem,
) -> Diagnostic {
    if problem == Problem::exceeds(Limit::RuleNesting) {
        problem = problem.help("move the inner rules to a named table");
    } else if problem == Problem::exceeds(Limit::Rules) {
        problem = problem.help("split it into several files");
    } else if problem != Problem::exceeds(Limit::ListLength)
        && let Some(hint) = syntax_hints::find(&source.text, syntax, bytes.start)
    {
        bytes = hint.bytes;
        problem = hint.problem;
    }
    source.diagnostic(Severity::Error, bytes, problem)
}

/// Rejects text that would take too long to parse. After each escape in a string, the RON parser
/// searches for the closing quote again.
pub(super) fn check_before_parsing(
    source: &Source,
    syntax: Option<Syntax>,
) -> Result<(), Diagnostic> {
    const MAX_BYTES_SEARCHED: u64 = 1 << 31;
    if syntax != Some(Syntax::Ron) {
        return Ok(());
    }
    let mut start = 0;
    let mut searched = 0;
    for part in source.text.split('"') {
        searched += part.matches('\\').count() as u64 * part.len() as u64;
        if searched > MAX_BYTES_SEARCHED {
            let problem = Problem::new("this text is too long for the number of backslashes in it")
                .help("split it into shorter ones");
            return Err(source.diagnostic(Severity::Error, start..start + 1, problem));
        }
        start += part.len() + 1;
    }
    Ok(())
}

/// Rejects what the parser accepts but loses: a file with no content, and unquoted words in RON.
pub(super) fn check_after_parsing(
    source: &Source,
    syntax: Option<Syntax>,
    tree: &Tree,
) -> Result<(), Diagnostics> {
    const MAX_ERRORS: usize = 100;
    let is_empty = match (syntax, tree) {
        (Some(Syntax::Toml), Tree::Map(fields)) => fields.is_empty(),
        (Some(Syntax::Json), _) => tree.may_be_empty_map(),
        _ => false,
    };
    if is_empty {
        return Err(encoding::empty_file(source.path, syntax).into());
    }
    // The RON parser reads an unquoted word as `()`.
    if syntax == Some(Syntax::Ron) && tree.contains_null() {
        let errors: Diagnostics = syntax_hints::unquoted_words(&source.text)
            .take(MAX_ERRORS)
            .map(|hint| source.diagnostic(Severity::Error, hint.bytes, hint.problem))
            .collect();
        if !errors.is_empty() {
            return Err(errors);
        }
    }
    Ok(())
}
