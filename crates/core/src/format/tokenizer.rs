//! Splits RON, JSON or TOML into the tokens of its syntax tree.
//!
//! It accepts any text. Only the parsers decide what is valid.

#![allow(missing_docs, reason = "only `internal` exports these")]

use std::ops::Range;

use super::syntax::Syntax;
use crate::diagnostic::characters::{is_blank, to_ascii};

#[derive(Clone, Copy, PartialEq)]
pub enum TokenKind {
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
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    pub start: usize,
    /// The byte of the innermost bracket that is open before it. The tree fills this in.
    pub bracket: Option<usize>,
    /// Whether it is in the place of a value. The tree fills this in too.
    pub expects_value: bool,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn bytes(&self) -> Range<usize> {
        self.start..self.end()
    }

    /// Whether a parser skips it.
    pub(super) fn is_trivia(&self) -> bool {
        match self.kind {
            TokenKind::Punctuation(symbol) => is_blank(symbol),
            kind => matches!(kind, TokenKind::Comment | TokenKind::Attribute),
        }
    }

    /// Its bytes without the quotes.
    pub fn inside(&self) -> Range<usize> {
        let (opening, closing) = match self.kind {
            TokenKind::Quoted { is_closed } => (1, usize::from(is_closed)),
            TokenKind::LongQuoted if self.text.starts_with('r') => {
                let quote = self.text.find('"').unwrap_or(1);
                (quote + 1, quote)
            }
            TokenKind::LongQuoted => (3, 3),
            _ => (0, 0),
        };
        let end = self.text.len().saturating_sub(closing).max(opening);
        self.start + opening..self.start + self.text.floor_char_boundary(end)
    }

    /// The text that it stands for, with escapes resolved.
    pub fn unquoted(&self, syntax: Syntax) -> String {
        let unescaped = match syntax {
            _ if !self.text.starts_with('"') || !self.text.contains('\\') => None,
            Syntax::Json => serde_json::from_str(self.text).ok(),
            Syntax::Ron => ron::from_str(self.text).ok(),
            _ => toml::de::DeValue::parse(self.text)
                .ok()
                .and_then(|value| value.get_ref().as_str().map(str::to_owned)),
        };
        let Range { start, end } = self.inside();
        unescaped.unwrap_or_else(|| self.text[start - self.start..end - self.start].to_owned())
    }
}

/// With `guesses`, a text whose closing quote seems to be missing ends at a comma, a bracket or the
/// end of its line.
pub(super) fn tokenize(
    text: &str,
    syntax: Syntax,
    guesses: bool,
) -> impl Iterator<Item = Token<'_>> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_ascii_start();
        let start = text.len() - rest.len();
        let (mut kind, mut length) = first_token(rest, syntax)?;
        if let TokenKind::Quoted { is_closed } = kind
            && guesses
            && (!is_closed || ends_at_next_text(rest.split_at(length)))
        {
            kind = TokenKind::Quoted { is_closed: false };
            let end = rest[..length].find(['\n', '\r', ',', ')', ']', '}']);
            length = end.unwrap_or(length);
        }
        let text;
        (text, rest) = rest.split_at(length);
        Some(Token {
            kind,
            text,
            start,
            bracket: None,
            expects_value: false,
        })
    })
}

/// The kind and the length of the token that `rest` starts with.
fn first_token(rest: &str, syntax: Syntax) -> Option<(TokenKind, usize)> {
    let first = rest.chars().next()?;
    let is_ron = syntax == Syntax::Ron;
    let is_toml = syntax == Syntax::Toml;
    let length_through = |skip: usize, end: &str| {
        rest[skip..]
            .find(end)
            .map_or(rest.len(), |at| skip + at + end.len())
    };
    // As in RON's `r#name`.
    let has_hash = is_ron && !first.is_ascii_digit();
    let ends_word = |c: char| match c {
        ',' | ':' | '=' | '(' | ')' | '[' | ']' | '{' | '}' | '/' | '"' | '\'' => true,
        '#' => !has_hash,
        '!'..='~' => false,
        _ => is_blank(c) || ",:=()[]{}/\"'".contains(to_ascii(c)),
    };
    Some(match rest.as_bytes() {
        [b'#', ..] if is_ron && rest[1..].trim_start().starts_with('!') => {
            (TokenKind::Attribute, length_through(0, "]"))
        }
        [b'#', ..] | [b'/', b'/', ..] => (TokenKind::Comment, length_through(0, "\n")),
        [b'/', b'*', ..] => (TokenKind::Comment, block_comment_length(rest)),
        [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..] if is_toml => {
            (TokenKind::LongQuoted, quoted_length(rest, 3, syntax).0)
        }
        [b'r', ..] if is_ron && rest[1..].trim_start_matches('#').starts_with('"') => {
            let opening = length_through(0, "\"");
            let closing = format!("\"{}", &rest[1..opening - 1]);
            (TokenKind::LongQuoted, length_through(opening, &closing))
        }
        [b'"' | b'\'', ..] => {
            let (length, is_closed) = quoted_length(rest, 1, syntax);
            (TokenKind::Quoted { is_closed }, length)
        }
        // A time in TOML, alone or after a date.
        [b'0'..=b'2', b'0'..=b'9', b':', ..] if is_toml => time(rest, 0),
        [
            b'0'..=b'9',
            _,
            _,
            _,
            b'-',
            _,
            _,
            b'-',
            _,
            _,
            b' ' | b'T' | b't',
            b'0'..=b'2',
            ..,
        ] if is_toml => time(rest, 11),
        _ if ends_word(first) => (TokenKind::Punctuation(first), first.len_utf8()),
        _ => (TokenKind::Word, rest.find(ends_word).unwrap_or(rest.len())),
    })
}

fn time(text: &str, start: usize) -> (TokenKind, usize) {
    let after =
        text[start..].trim_start_matches(|c| matches!(c, '0'..=':' | '.' | '+' | '-' | 'Z' | 'z'));
    (TokenKind::Word, text.len() - after.len())
}

/// The length of a text that starts with this many `quotes`, and whether it is closed.
fn quoted_length(text: &str, quotes: usize, syntax: Syntax) -> (usize, bool) {
    let bytes = text.as_bytes();
    let quote = bytes[0];
    // In TOML, single quotes have no escapes. Only RON allows a line break between two quotes.
    let has_escapes = quote == b'"' || syntax == Syntax::Ron;
    let is_one_line = quotes == 1 && syntax != Syntax::Ron;
    let mut is_escaped = false;
    for (at, &byte) in bytes.iter().enumerate().skip(quotes) {
        if byte == quote && !is_escaped {
            // The last characters between triple quotes may be one or two quotes.
            let run = bytes[at..].iter().take(2 * quotes - 1);
            let run = run.take_while(|next| **next == quote).count();
            if run >= quotes {
                return (at + run, true);
            }
        } else if byte == b'\n' && is_one_line {
            return (at + 1, false);
        }
        is_escaped = has_escapes && byte == b'\\' && !is_escaped;
    }
    (text.len(), false)
}

/// Whether the last quote of `quoted` is really the opening quote of the next text.
fn ends_at_next_text((quoted, after): (&str, &str)) -> bool {
    // As in `"gold, table: "#gems"`. A `#` or a `/` may also start a comment.
    let opens_path = after.starts_with(['#', '/', '.'])
        && quoted
            .trim_end_matches(['"', '\'', ' '])
            .ends_with([':', '=']);
    opens_path || after.starts_with(|next| !is_blank(next) && !",:=)]}/.#".contains(next))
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
