//! Ranges of text, and the edits that fix a diagnostic.

use std::ops::Range;

use serde::Serialize;

/// A place between two characters of a file.
///
/// A byte-order mark is not counted, and `\r\n` is one line break.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct TextPosition {
    /// The line, starting at 1.
    pub line: u32,
    /// The column, in characters, starting at 1.
    pub column: u32,
}

/// A part of a file's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct TextRange {
    /// The place before its first character.
    pub start: TextPosition,
    /// The place after its last character.
    pub end: TextPosition,
}

/// An edit that may fix a [`Diagnostic`](super::Diagnostic): new text for a range of its file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[non_exhaustive]
pub struct Fix {
    /// The text to replace.
    pub range: TextRange,
    /// The text to write there.
    pub text: String,
}

/// A fix whose place is not known yet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Replacement {
    /// New text for all that the diagnostic marks.
    Whole(String),
    /// Another name for one in the marked text.
    Name { old: String, new: String },
}

impl Replacement {
    /// The bytes of `marked` to replace, and their new text. `is_in_formula` says that the marked
    /// text starts at the mistake, and goes on to the end of a formula.
    ///
    /// Returns `None` if the old name is written with escapes, or the new one would need them.
    pub(super) fn find(&self, marked: &str, is_in_formula: bool) -> Option<(Range<usize>, &str)> {
        let (old, new) = match self {
            Self::Whole(new) => return Some((0..marked.len(), new)),
            Self::Name { old, new } => (old, new),
        };
        let is_plain = |c: char| {
            let ends_text = matches!(c, '\'' | ',' | ';') && !marked.starts_with('"');
            !(c.is_control() || matches!(c, '"' | '\\') || ends_text)
        };
        if old.is_empty() || !new.chars().all(is_plain) {
            return None;
        }
        let in_word = |c: char| c.is_alphanumeric() || c == '_';
        let mut found = marked
            .match_indices(old.as_str())
            .map(|(at, _)| at..at + old.len())
            .filter(|bytes| {
                let is_inside = marked[..bytes.start].ends_with(in_word)
                    || marked[bytes.end..].starts_with(in_word);
                !(is_inside && old.contains(in_word))
            });
        // The name of a table comes last in its path, as in `gem.loot.ron#gem`.
        let bytes = if is_in_formula {
            found.next()
        } else {
            found.last()
        };
        Some((bytes?, new))
    }
}
