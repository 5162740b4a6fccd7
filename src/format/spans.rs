//! Finds where each key and value stands in text that has already parsed.

use std::ops::Range;

use toml::de::{DeTable, DeValue};

use super::{Syntax, sheet};
use crate::{
    collections::HashMap,
    diagnostic::{Source, site::Step},
};

/// The bytes of a value, and of all that is in it.
#[derive(Debug, Default)]
pub(crate) struct Spans {
    pub(crate) key: Option<Range<usize>>,
    pub(crate) value: Range<usize>,
    /// Of a repeated key, the last.
    pub(crate) fields: HashMap<String, Spans>,
    pub(crate) entries: Vec<Spans>,
}

impl Spans {
    pub(crate) fn of(value: Range<usize>) -> Self {
        Self {
            value,
            ..Self::default()
        }
    }

    /// The value at `path`, or the nearest one around it.
    pub(crate) fn find(&self, path: &[Step]) -> &Self {
        let Some((step, rest)) = path.split_first() else {
            return self;
        };
        let child = match step {
            Step::Key(key) => self.fields.get(key.as_ref()),
            Step::Index(index) => self.entries.get(*index),
        };
        child.map_or(self, |child| child.find(rest))
    }
}

pub(crate) fn index(source: &Source) -> Option<Spans> {
    let text = source.text.as_str();
    match source.syntax? {
        Syntax::Csv | Syntax::Tsv => sheet::spans(source),
        Syntax::Ron | Syntax::Json => Some(Scanner::new(text).value()),
        Syntax::Toml => {
            let table = DeTable::parse(text).ok()?;
            Some(toml_spans(
                table.span(),
                &DeValue::Table(table.into_inner()),
            ))
        }
    }
}

/// The values in RON that are words without quotes.
pub(crate) fn unquoted_words(text: &str) -> Vec<Range<usize>> {
    let mut scanner = Scanner::new(text);
    scanner.value();
    scanner.words
}

fn toml_spans(value: Range<usize>, content: &DeValue<'_>) -> Spans {
    let mut spans = Spans::of(value);
    match content {
        DeValue::Table(table) => {
            for (key, value) in table {
                let field = Spans {
                    key: Some(key.span()),
                    ..toml_spans(value.span(), value.get_ref())
                };
                spans.fields.insert(key.get_ref().to_string(), field);
            }
        }
        DeValue::Array(entries) => {
            spans.entries = entries
                .iter()
                .map(|entry| toml_spans(entry.span(), entry.get_ref()))
                .collect();
        }
        _ => {}
    }
    spans
}

/// Walks RON, and JSON as a subset of it. Neither parser keeps positions.
struct Scanner<'a> {
    text: &'a str,
    at: usize,
    words: Vec<Range<usize>>,
}

impl<'a> Scanner<'a> {
    fn new(text: &'a str) -> Self {
        Self {
            text,
            at: 0,
            words: Vec::new(),
        }
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn skip_past(&mut self, end: &str) {
        self.at = self
            .rest()
            .find(end)
            .map_or(self.text.len(), |found| self.at + found + end.len());
    }

    /// The next character that is not white space, a comment or an attribute.
    fn peek(&mut self) -> Option<char> {
        loop {
            let blank = |c: char| c.is_whitespace() || matches!(c, '\u{200E}' | '\u{200F}');
            self.at = self.text.len() - self.rest().trim_start_matches(blank).len();
            match self.rest().as_bytes() {
                [b'/', b'/', ..] => self.skip_past("\n"),
                [b'/', b'*', ..] => self.skip_block_comment(),
                [b'#', ..] => self.skip_past("]"),
                _ => return self.rest().chars().next(),
            }
        }
    }

    fn skip_block_comment(&mut self) {
        let mut depth = 0;
        while self.at < self.text.len() {
            match &self.text.as_bytes()[self.at..] {
                [b'/', b'*', ..] => (depth, self.at) = (depth + 1, self.at + 2),
                [b'*', b'/', ..] => (depth, self.at) = (depth - 1, self.at + 2),
                _ => self.at += 1,
            }
            if depth == 0 {
                return;
            }
        }
    }

    fn value(&mut self) -> Spans {
        let first = self.peek();
        let start = self.at;
        match first {
            None => {}
            Some('(' | '[' | '{') => return self.group(),
            Some(quote @ ('"' | '\'')) => self.skip_quoted(quote),
            Some('r') if self.rest()[1..].trim_start_matches('#').starts_with('"') => {
                self.skip_past("\"");
                self.skip_past(&format!("\"{}", &self.text[start + 1..self.at - 1]));
            }
            Some(first) => {
                let ends_word = |c: char| c.is_whitespace() || ",:()[]{}/\"".contains(c);
                self.at += self
                    .rest()
                    .find(ends_word)
                    .unwrap_or(self.rest().len())
                    .max(first.len_utf8());
                let word = start..self.at;
                if self.peek() != Some('(') {
                    let is_value = matches!(
                        &self.text[word.clone()],
                        "true" | "false" | "None" | "inf" | "NaN"
                    );
                    if (first.is_alphabetic() || first == '_')
                        && !is_value
                        && self.peek() != Some(':')
                    {
                        self.words.push(word.clone());
                    }
                    return Spans::of(word);
                }
                let mut group = self.group();
                return if &self.text[word] == "Some" {
                    group.entries.pop().unwrap_or(group)
                } else {
                    group
                };
            }
        }
        Spans::of(start..self.at)
    }

    fn skip_quoted(&mut self, quote: char) {
        let mut escaped = false;
        let end = self.rest()[1..].find(|c| {
            let closes = c == quote && !escaped;
            escaped = c == '\\' && !escaped;
            closes
        });
        self.at = end.map_or(self.text.len(), |end| self.at + end + 2);
    }

    fn group(&mut self) -> Spans {
        let mut spans = Spans::of(self.at..self.text.len());
        self.at += 1;
        while let Some(next) = self.peek() {
            match next {
                ',' => self.at += 1,
                ')' | ']' | '}' => {
                    self.at += 1;
                    spans.value.end = self.at;
                    break;
                }
                _ => {
                    let first = self.value();
                    if self.peek() == Some(':') {
                        self.at += 1;
                        let written = &self.text[first.value.clone()];
                        let key = serde_json::from_str(written)
                            .unwrap_or_else(|_| written.trim_matches('"').to_owned());
                        spans.fields.insert(
                            key,
                            Spans {
                                key: Some(first.value),
                                ..self.value()
                            },
                        );
                    } else {
                        spans.entries.push(first);
                    }
                }
            }
        }
        spans
    }
}
