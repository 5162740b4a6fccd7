//! Lists the keys and values of RON, JSON or TOML that may be half typed.
//!
//! It accepts any text, and guesses where an open quote or bracket was meant to close.

use std::ops::Range;

use super::{
    syntax::Syntax,
    tokenizer::{SyntaxKind, SyntaxToken, Tokenizer},
};
use crate::diagnostic::characters::is_blank;

/// A key, or a value that is not a list or a map.
#[derive(Clone, Debug)]
pub(crate) struct Scalar {
    /// With its quotes.
    pub(crate) bytes: Range<usize>,
    /// Without them.
    pub(crate) inside: Range<usize>,
    /// What it stands for, with escapes resolved.
    pub(crate) text: String,
}

/// A key with its value, or an element of a list. The first entry is the file itself.
///
/// Each TOML header gets new entries, so several entries may stand for one key.
#[derive(Debug, Default)]
pub(crate) struct Entry {
    /// The index of the entry that it is in, which is an earlier one.
    pub(crate) parent: usize,
    pub(crate) key: Option<Scalar>,
    pub(crate) value: Option<Scalar>,
    /// Whether its key is a part of a TOML `[header]`.
    pub(crate) is_in_header: bool,
}

pub(crate) fn entries(text: &str, syntax: Syntax) -> Vec<Entry> {
    let mut scanner = Scanner {
        text,
        syntax,
        entries: vec![Entry::default()],
        open: Vec::new(),
        section: 0,
        key: None,
        has_dot: false,
        awaits_value: false,
        is_in_header: false,
    };
    let mut tokens = Tokenizer::new(text, syntax);
    let mut last_start = 0;
    while let Some(mut token) = tokens.next() {
        if let Some(length) = unclosed_length(text, token) {
            token.text = &token.text[..length];
            token.kind = SyntaxKind::Quoted { is_closed: false };
            tokens.position = token.start + length;
        }
        if syntax == Syntax::Toml && text[last_start..token.start].contains('\n') {
            scanner.end_entry();
            scanner.is_in_header = false;
        }
        let follows_some = text[last_start..token.start].trim_end() == "Some";
        last_start = token.start;
        match token.kind {
            SyntaxKind::Comment | SyntaxKind::Attribute => {}
            // The brackets of `Some(..)` hold a value, as those of a list do.
            SyntaxKind::Punctuation('(') if follows_some => scanner.open_bracket(')', true),
            SyntaxKind::Punctuation(symbol) => scanner.punctuation(symbol),
            _ => scanner.scalar(token),
        }
    }
    scanner.entries
}

/// If the token's closing quote is missing, or is the opening quote of the next text: how much of
/// the token to keep.
fn unclosed_length(text: &str, token: SyntaxToken<'_>) -> Option<usize> {
    let SyntaxKind::Quoted { is_closed } = token.kind else {
        return None;
    };
    let after = &text[token.bytes().end..];
    let may_follow = |next: char| is_blank(next) || ",:=)]}/.#".contains(next);
    // As in `"gold, table: "#gems"`. A `#` or a `/` may also start a comment.
    let opens_path = after.starts_with(['#', '/', '.'])
        && token
            .text
            .trim_end_matches(['"', '\'', ' '])
            .ends_with([':', '=']);
    if is_closed && after.chars().next().is_none_or(may_follow) && !opens_path {
        return None;
    }
    let end = token.text.find(['\n', '\r', ',', ')', ']', '}']);
    Some(end.unwrap_or(token.text.len()))
}

struct OpenBracket {
    entry: usize,
    closer: char,
    is_list: bool,
}

struct Scanner<'a> {
    text: &'a str,
    syntax: Syntax,
    entries: Vec<Entry>,
    open: Vec<OpenBracket>,
    /// The entry of the last TOML header.
    section: usize,
    /// The entry of the last key, until it has a value.
    key: Option<usize>,
    /// Whether a `.` follows that key, as in TOML's `pity.pet.hard`.
    has_dot: bool,
    awaits_value: bool,
    is_in_header: bool,
}

impl Scanner<'_> {
    fn container(&self) -> usize {
        self.open.last().map_or(self.section, |open| open.entry)
    }

    fn is_in_list(&self) -> bool {
        self.open.last().is_some_and(|open| open.is_list)
    }

    fn add(&mut self, parent: usize, key: Option<Scalar>) -> usize {
        self.entries.push(Entry {
            parent,
            key,
            value: None,
            is_in_header: self.is_in_header,
        });
        self.entries.len() - 1
    }

    fn end_entry(&mut self) {
        self.key = None;
        self.has_dot = false;
        self.awaits_value = false;
    }

    fn punctuation(&mut self, symbol: char) {
        let is_top_of_toml = self.syntax == Syntax::Toml && self.open.is_empty();
        match symbol {
            '[' if is_top_of_toml && !self.awaits_value => {
                self.end_entry();
                self.is_in_header = true;
                self.section = 0;
            }
            '(' => self.open_bracket(')', false),
            '[' => self.open_bracket(']', true),
            '{' => self.open_bracket('}', false),
            ')' | ']' | '}' => {
                // A few inner brackets may have been left open.
                let mut nearest = self.open.iter().rev().take(3);
                if let Some(inner) = nearest.position(|open| open.closer == symbol) {
                    self.open.truncate(self.open.len() - inner - 1);
                }
                self.end_entry();
            }
            ':' | '=' => self.awaits_value = self.key.is_some(),
            ',' => self.end_entry(),
            _ => {}
        }
    }

    fn open_bracket(&mut self, closer: char, is_list: bool) {
        let entry = match self.key {
            Some(entry) => entry,
            None if self.open.is_empty() => self.section,
            None => {
                // A bracket in place of a key starts the next element of a list.
                if let [.., outer, inner] = &self.open[..]
                    && outer.is_list
                    && !inner.is_list
                {
                    self.open.pop();
                }
                self.add(self.container(), None)
            }
        };
        self.end_entry();
        self.open.push(OpenBracket {
            entry,
            closer,
            is_list,
        });
    }

    fn scalar(&mut self, token: SyntaxToken<'_>) {
        let after = self.text[token.bytes().end..].trim_start_matches([' ', '\t']);
        let is_type_name = self.syntax == Syntax::Ron
            && after.starts_with('(')
            && token.text.chars().all(|c| c.is_ascii_alphabetic());
        if is_type_name {
            return;
        }
        let is_key = after.starts_with([':', '=']);
        if is_key && self.is_in_list() {
            self.open.pop();
        }
        if !is_key && (self.awaits_value || self.is_in_list()) {
            let entry = match self.key {
                Some(entry) => entry,
                None => self.add(self.container(), None),
            };
            self.entries[entry].value = Some(scalar(token, self.syntax));
            self.end_entry();
        } else if self.syntax == Syntax::Toml && token.kind == SyntaxKind::Word {
            self.dotted_keys(token);
        } else if self.syntax == Syntax::Toml || !self.open.is_empty() {
            self.add_key(scalar(token, self.syntax));
        }
    }

    fn dotted_keys(&mut self, token: SyntaxToken<'_>) {
        let mut start = token.start;
        for part in token.text.split('.') {
            self.has_dot |= start > token.start;
            if !part.is_empty() {
                let part = SyntaxToken {
                    text: part,
                    start,
                    ..token
                };
                self.add_key(scalar(part, self.syntax));
            }
            start += part.len() + 1;
        }
    }

    fn add_key(&mut self, key: Scalar) {
        let outer_key = self.key.filter(|_| self.has_dot);
        let entry = self.add(outer_key.unwrap_or(self.container()), Some(key));
        self.end_entry();
        self.key = Some(entry);
        if self.is_in_header {
            self.section = entry;
        }
    }
}

fn scalar(token: SyntaxToken<'_>, syntax: Syntax) -> Scalar {
    let (opening, closing) = match token.kind {
        SyntaxKind::Quoted { is_closed } => (1, usize::from(is_closed)),
        SyntaxKind::LongQuoted if syntax == Syntax::Toml => (3, 3),
        SyntaxKind::LongQuoted => {
            let hashes = token.text.find('"').unwrap_or(1) - 1;
            (hashes + 2, hashes + 1)
        }
        _ => (0, 0),
    };
    let end = token.text.len().saturating_sub(closing).max(opening);
    let inside = opening..token.text.floor_char_boundary(end);
    let written = &token.text[inside.clone()];
    let unescaped = if token.text.starts_with('"') && written.contains('\\') {
        match syntax {
            Syntax::Json => serde_json::from_str(token.text).ok(),
            Syntax::Ron => ron::from_str(token.text).ok(),
            _ => token
                .text
                .parse::<toml::Value>()
                .ok()
                .and_then(|value| value.try_into().ok()),
        }
    } else {
        None
    };
    Scalar {
        bytes: token.bytes(),
        inside: token.start + inside.start..token.start + inside.end,
        text: unescaped.unwrap_or_else(|| written.to_owned()),
    }
}
