//! Splits RON, JSON or TOML into tokens, to find positions and to explain syntax errors.
//!
//! It accepts any text. Only the parsers decide what is valid.

use std::ops::Range;

use super::syntax::Syntax;
use crate::diagnostic::characters::{is_blank, to_ascii};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum SyntaxKind {
    /// A comment in the style of any of the formats.
    Comment,
    /// RON's `#![enable(..)]`.
    Attribute,
    /// Text in single or double quotes.
    Quoted { is_closed: bool },
    /// RON's `r#"text"#`, or TOML's `"""text"""`.
    LongQuoted,
    /// A key or a value without quotes.
    Word,
    /// A bracket, a separator, a character that looks like one, or an unusual space.
    Punctuation(char),
}

#[derive(Clone, Copy)]
pub(super) struct SyntaxToken<'a> {
    pub(super) kind: SyntaxKind,
    pub(super) text: &'a str,
    pub(super) start: usize,
}

impl SyntaxToken<'_> {
    pub(super) fn bytes(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}

pub(super) struct Tokenizer<'a> {
    text: &'a str,
    syntax: Syntax,
    /// The byte after the last token. A caller may move it to skip text.
    pub(super) position: usize,
}

impl<'a> Tokenizer<'a> {
    pub(super) fn new(text: &'a str, syntax: Syntax) -> Self {
        Self {
            text,
            syntax,
            position: 0,
        }
    }

    /// The kind and the length of the token that `rest` starts with.
    fn first_token(&self, rest: &str) -> Option<(SyntaxKind, usize)> {
        let first = rest.chars().next()?;
        let is_ron = self.syntax == Syntax::Ron;
        let is_toml = self.syntax == Syntax::Toml;
        let length_through = |skip: usize, end: &str| {
            rest[skip..]
                .find(end)
                .map_or(rest.len(), |at| skip + at + end.len())
        };
        let ends_word =
            |c: char| is_blank(c) || ",:=()[]{}/\"'".contains(to_ascii(c)) || (c == '#' && !is_ron);
        Some(match rest.as_bytes() {
            [b'#', ..] if is_ron && rest[1..].trim_start().starts_with('!') => {
                (SyntaxKind::Attribute, length_through(0, "]"))
            }
            [b'#', ..] | [b'/', b'/', ..] => (SyntaxKind::Comment, length_through(0, "\n")),
            [b'/', b'*', ..] => (SyntaxKind::Comment, block_comment_length(rest)),
            [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..] if is_toml => {
                (SyntaxKind::LongQuoted, length_through(3, &rest[..3]))
            }
            [b'r', ..] if is_ron && rest[1..].trim_start_matches('#').starts_with('"') => {
                let opening = length_through(0, "\"");
                let closing = format!("\"{}", &rest[1..opening - 1]);
                (SyntaxKind::LongQuoted, length_through(opening, &closing))
            }
            [b'"' | b'\'', ..] => self.quoted_token(rest, first),
            _ if ends_word(first) => (SyntaxKind::Punctuation(first), first.len_utf8()),
            _ => (SyntaxKind::Word, rest.find(ends_word).unwrap_or(rest.len())),
        })
    }

    fn quoted_token(&self, rest: &str, quote: char) -> (SyntaxKind, usize) {
        // In TOML, single quotes have no escapes. Only RON allows a line break between quotes.
        let has_escapes = quote == '"' || self.syntax == Syntax::Ron;
        let mut is_escaped = false;
        for (at, c) in rest.char_indices().skip(1) {
            let is_closed = c == quote && !is_escaped;
            if is_closed || (c == '\n' && self.syntax != Syntax::Ron) {
                return (SyntaxKind::Quoted { is_closed }, at + 1);
            }
            is_escaped = has_escapes && c == '\\' && !is_escaped;
        }
        (SyntaxKind::Quoted { is_closed: false }, rest.len())
    }
}

impl<'a> Iterator for Tokenizer<'a> {
    type Item = SyntaxToken<'a>;

    fn next(&mut self) -> Option<SyntaxToken<'a>> {
        let rest = self.text[self.position..].trim_ascii_start();
        let start = self.text.len() - rest.len();
        let (kind, length) = self.first_token(rest)?;
        self.position = start + length;
        let text = &rest[..length];
        Some(SyntaxToken { kind, text, start })
    }
}

/// Block comments can be nested.
fn block_comment_length(text: &str) -> usize {
    let mut depth = 1;
    let mut at = 2;
    while depth > 0 && at < text.len() {
        match text.as_bytes()[at..] {
            [b'/', b'*', ..] => depth += 1,
            [b'*', b'/', ..] => depth -= 1,
            _ => {
                at += 1;
                continue;
            }
        }
        at += 2;
    }
    at
}
