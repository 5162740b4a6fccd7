//! Finds the position of each key and value in text that has already been parsed.

use std::{iter::Peekable, ops::Range};

use toml::de::{DeTable, DeValue};

use super::{
    syntax::Syntax,
    tokenizer::{SyntaxKind, SyntaxToken, Tokenizer},
};
use crate::diagnostic::{SpanTree, characters::is_blank};

pub(super) fn of_toml(text: &str) -> Option<SpanTree> {
    let table = DeTable::parse(text).ok()?;
    Some(toml_value(
        table.span(),
        &DeValue::Table(table.into_inner()),
    ))
}

fn toml_value(bytes: Range<usize>, content: &DeValue<'_>) -> SpanTree {
    let mut spans = SpanTree::new(bytes);
    match content {
        DeValue::Table(table) => {
            for (key, value) in table {
                let mut field = toml_value(value.span(), value.get_ref());
                field.key = Some(key.span());
                spans.fields.insert(key.get_ref().to_string(), field);
            }
        }
        DeValue::Array(entries) => {
            for entry in entries {
                spans
                    .entries
                    .push(toml_value(entry.span(), entry.get_ref()));
            }
        }
        _ => {}
    }
    spans
}

/// Also reads JSON, whose tokens are a subset of RON's. Neither parser records positions.
pub(super) fn of_ron(text: &str) -> Option<SpanTree> {
    ron_value(&mut ron_tokens(text))
}

/// The values in RON that are words without quotes, such as `gold` in `item: gold`.
pub(super) fn unquoted_words(text: &str) -> impl Iterator<Item = SyntaxToken<'_>> {
    let next_texts = ron_tokens(text).skip(1).map(|token| token.text).chain([""]);
    ron_tokens(text)
        .zip(next_texts)
        .filter_map(|(token, next)| {
            let is_word = token.kind == SyntaxKind::Word
                && token
                    .text
                    .starts_with(|c: char| c.is_alphabetic() || c == '_')
                && !matches!(token.text, "true" | "false" | "None" | "inf" | "NaN");
            (is_word && !matches!(next, ":" | "(")).then_some(token)
        })
}

/// The tokens that give RON its structure.
fn ron_tokens(text: &str) -> Peekable<impl Iterator<Item = SyntaxToken<'_>>> {
    Tokenizer::new(text, Syntax::Ron)
        .filter(|token| match token.kind {
            SyntaxKind::Comment | SyntaxKind::Attribute => false,
            SyntaxKind::Punctuation(c) => !is_blank(c),
            _ => true,
        })
        .peekable()
}

fn ron_value<'a>(tokens: &mut Peekable<impl Iterator<Item = SyntaxToken<'a>>>) -> Option<SpanTree> {
    let first = tokens.next()?;
    // The name before a bracket, as in `Rule(..)` or `Some(..)`, is not part of the value.
    if first.kind == SyntaxKind::Word && tokens.peek().is_some_and(|next| next.text == "(") {
        let mut group = ron_value(tokens)?;
        return if first.text == "Some" {
            group.entries.pop()
        } else {
            Some(group)
        };
    }
    let mut spans = SpanTree::new(first.bytes());
    if !matches!(first.text, "(" | "[" | "{") {
        return Some(spans);
    }
    loop {
        let next = *tokens.peek()?;
        if matches!(next.text, ")" | "]" | "}") {
            spans.value.end = tokens.next()?.bytes().end;
            return Some(spans);
        }
        let entry = ron_value(tokens)?;
        if tokens.next_if(|token| token.text == ":").is_some() {
            let key = serde_json::from_str(next.text)
                .unwrap_or_else(|_| next.text.trim_matches('"').to_owned());
            let mut field = ron_value(tokens)?;
            field.key = Some(entry.value);
            spans.fields.insert(key, field);
        } else {
            spans.entries.push(entry);
        }
        tokens.next_if(|token| token.text == ",");
    }
}
