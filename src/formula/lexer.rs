//! Splits a formula into tokens.

use crate::{
    diagnostic::{
        Problem,
        characters::{fold, is_blank, plain},
    },
    fraction::Fraction,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token<'a> {
    Number(f64),
    Text(&'a str),
    Name(&'a str),
    Sign(&'static str),
    End,
}

/// A token and the bytes that it covers.
#[derive(Clone, Copy)]
pub(super) struct Lexeme<'a> {
    pub(super) token: Token<'a>,
    pub(super) start: usize,
    pub(super) end: usize,
}

const SIGNS: [&str; 16] = [
    "&&", "||", "==", "!=", "<=", ">=", "<", ">", "!", "+", "-", "*", "/", "(", ")", ",",
];

pub(super) fn starts_name(c: char) -> bool {
    c.is_alphabetic() || c == '_'
}

pub(super) fn continues_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The first token of `text` at or after the byte `from`.
pub(super) fn next(text: &str, from: usize) -> Result<Lexeme<'_>, Problem> {
    let rest = text[from..].trim_start_matches(is_blank);
    let start = text.len() - rest.len();
    let (token, length) = token(rest).map_err(|problem| problem.at(start))?;
    Ok(Lexeme {
        token,
        start,
        end: start + length,
    })
}

fn token(rest: &str) -> Result<(Token<'_>, usize), Problem> {
    let run = |keeps: fn(char) -> bool| &rest[..rest.find(|c| !keeps(c)).unwrap_or(rest.len())];
    let Some(first) = rest.chars().next() else {
        return Ok((Token::End, 0));
    };
    if let Some((sign, length)) = sign(rest) {
        return Ok((Token::Sign(sign), length));
    }
    match fold(first) {
        '0'..='9' | '.' => number(run(|c| matches!(fold(c), '0'..='9' | '.')), rest),
        '\'' | '"' => text(first, rest),
        _ if starts_name(first) => {
            let name = run(|c| continues_name(c) || c == '.');
            Ok((Token::Name(name), name.len()))
        }
        _ => {
            let problem = Problem::new(format!("`{first}` has no meaning in a formula"));
            Err(match fold(first) {
                half @ ('=' | '&' | '|') => problem.help(format!("did you mean `{half}{half}`?")),
                '^' => problem.help("write pow(base, exponent)"),
                '%' => problem.help("`%` follows a number, as in 25%"),
                _ => problem,
            })
        }
    }
}

/// The sign that `rest` starts with, in any width, and its length in bytes.
fn sign(rest: &str) -> Option<(&'static str, usize)> {
    let joined = [('≤', "<="), ('≥', ">="), ('≠', "!=")]
        .into_iter()
        .find(|(written, _)| rest.starts_with(*written));
    joined
        .map(|(written, sign)| (sign, written.len_utf8()))
        .or_else(|| {
            let written = |sign: &str| rest.chars().take(sign.len());
            let sign = SIGNS
                .into_iter()
                .find(|sign| written(sign).map(fold).eq(sign.chars()))?;
            Some((sign, written(sign).map(char::len_utf8).sum()))
        })
}

/// Between straight quotes, a curly one is part of the text.
fn text(opening: char, rest: &str) -> Result<(Token<'_>, usize), Problem> {
    let inside = &rest[opening.len_utf8()..];
    let closes = |c: char| {
        if opening.is_ascii() {
            c == opening
        } else {
            fold(c) == fold(opening)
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

fn number<'a>(digits: &str, rest: &'a str) -> Result<(Token<'a>, usize), Problem> {
    let after = rest[digits.len()..].trim_start();
    let (whole, length) = match after.chars().next() {
        Some(sign) if matches!(fold(sign), '%' | '‰') => (
            if fold(sign) == '%' { 100 } else { 1000 },
            rest.len() - after.len() + sign.len_utf8(),
        ),
        _ => (1, digits.len()),
    };
    let value =
        Fraction::from_decimal(&plain(digits)).and_then(|value| value.over(Fraction::whole(whole)));
    let value = value.ok_or_else(|| Problem::new(format!("`{digits}` is not a number")))?;
    Ok((Token::Number(value.to_f64()), length))
}
