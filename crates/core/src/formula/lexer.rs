//! Splits a formula into tokens.

#![allow(missing_docs, reason = "only `internal` exports these")]

use crate::{
    diagnostic::{
        Problem,
        characters::{is_blank, normalize_symbols, to_ascii},
    },
    model::fraction::Fraction,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token<'a> {
    Number(f64),
    Text(&'a str),
    Name(&'a str),
    Symbol(&'static str),
    End,
}

/// A token and the bytes that it covers.
#[derive(Clone, Copy)]
pub(super) struct SpannedToken<'a> {
    pub(super) token: Token<'a>,
    pub(super) start: usize,
    pub(super) end: usize,
}

const SYMBOLS: [&str; 16] = [
    "&&", "||", "==", "!=", "<=", ">=", "<", ">", "!", "+", "-", "*", "/", "(", ")", ",",
];

pub(super) fn starts_name(c: char) -> bool {
    c.is_alphabetic() || c == '_'
}

pub fn continues_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Returns the first token of `text` at or after the byte `from`.
pub(super) fn next(text: &str, from: usize) -> Result<SpannedToken<'_>, Problem> {
    let rest = text[from..].trim_start_matches(is_blank);
    let start = text.len() - rest.len();
    let (token, length) = token(rest).map_err(|problem| problem.at(start))?;
    Ok(SpannedToken {
        token,
        start,
        end: start + length,
    })
}

/// The names that a formula reads, as far as it has no error. Those of functions are left out.
pub(crate) fn names(text: &str) -> Vec<&str> {
    let mut names = Vec::new();
    let mut from = start(text);
    let mut last = Token::End;
    while let Ok(SpannedToken { token, end, .. }) = next(text, from) {
        if let (Token::Name(name), false) = (last, token == Token::Symbol("(")) {
            names.push(name);
        }
        if token == Token::End {
            break;
        }
        (last, from) = (token, end);
    }
    names
}

/// The bytes of the id in each `owned('id')` of a formula, with its quotes.
pub fn owned_ids(text: &str) -> Vec<std::ops::Range<usize>> {
    let mut ids = Vec::new();
    let mut from = start(text);
    let mut last = [Token::End; 2];
    while let Ok(SpannedToken { token, start, end }) = next(text, from)
        && token != Token::End
    {
        if last == [Token::Name("owned"), Token::Symbol("(")] && matches!(token, Token::Text(_)) {
            ids.push(start..end);
        }
        (last, from) = ([last[1], token], end);
    }
    ids
}

/// The byte after the `=` that a formula may start with.
pub(super) fn start(text: &str) -> usize {
    let after_equals = text.trim_start_matches(is_blank).strip_prefix(['=', '＝']);
    text.len() - after_equals.unwrap_or(text).len()
}

/// The token that `rest` starts with, and its length in bytes.
fn token(rest: &str) -> Result<(Token<'_>, usize), Problem> {
    let take_while = |test: fn(char) -> bool| rest.split(|c| !test(c)).next().unwrap_or(rest);
    let Some(first) = rest.chars().next() else {
        return Ok((Token::End, 0));
    };
    if let Some((symbol, length)) = symbol(rest) {
        return Ok((Token::Symbol(symbol), length));
    }
    match to_ascii(first) {
        '0'..='9' | '.' => number(take_while(|c| matches!(to_ascii(c), '0'..='9' | '.')), rest),
        '\'' | '"' => text(first, rest),
        _ if starts_name(first) => {
            let name = take_while(|c| continues_name(c) || c == '.');
            Ok((Token::Name(name), name.len()))
        }
        _ => {
            let problem = Problem::new(format!("`{first}` has no meaning in a formula"));
            Err(match to_ascii(first) {
                half @ ('=' | '&' | '|') => {
                    problem.did_you_mean(&first.to_string(), &format!("{half}{half}"))
                }
                ';' => problem.help("a comma separates the arguments of a function"),
                '^' => problem.help("write pow(base, exponent)"),
                '%' => problem.help("`%` follows a number, as in 25%"),
                _ => problem,
            })
        }
    }
}

/// The operator or bracket that `rest` starts with, and its length in bytes. Full-width and
/// mathematical forms are accepted.
fn symbol(rest: &str) -> Option<(&'static str, usize)> {
    for (written, symbol) in [('≤', "<="), ('≥', ">="), ('≠', "!=")] {
        if rest.starts_with(written) {
            return Some((symbol, written.len_utf8()));
        }
    }
    let written = |symbol: &str| rest.chars().take(symbol.len());
    let is_next = |symbol: &&str| written(symbol).map(to_ascii).eq(symbol.chars());
    let symbol = SYMBOLS.into_iter().find(is_next)?;
    Some((symbol, written(symbol).map(char::len_utf8).sum()))
}

/// Reads quoted text. Between straight quotes, a curly quote is part of the text.
fn text(opening: char, rest: &str) -> Result<(Token<'_>, usize), Problem> {
    let inside = &rest[opening.len_utf8()..];
    let closes = |c: char| {
        if opening.is_ascii() {
            c == opening
        } else {
            to_ascii(c) == to_ascii(opening)
        }
    };
    let (end, closing) = inside
        .match_indices(closes)
        .next()
        .ok_or_else(|| Problem::new("this text has no closing quote"))?;
    Ok((
        Token::Text(&inside[..end]),
        opening.len_utf8() + end + closing.len(),
    ))
}

/// Reads the `digits` that `rest` starts with, and a `%` or `‰` after them.
fn number<'a>(digits: &str, rest: &'a str) -> Result<(Token<'a>, usize), Problem> {
    let after = rest[digits.len()..].trim_start();
    let after_spaces = rest.len() - after.len();
    let (divisor, length) = match after.chars().next() {
        Some(unit) if to_ascii(unit) == '%' => (100, after_spaces + unit.len_utf8()),
        Some(unit @ '‰') => (1000, after_spaces + unit.len_utf8()),
        _ => (1, digits.len()),
    };
    let value = Fraction::from_decimal(&normalize_symbols(digits))
        .and_then(|value| value.over(Fraction::whole(divisor)));
    let value = value.ok_or_else(|| Problem::new(format!("`{digits}` is not a number")))?;
    Ok((Token::Number(value.to_f64()), length))
}
