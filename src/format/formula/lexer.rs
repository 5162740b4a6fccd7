//! Splits a formula into tokens.

use crate::{format::Problem, fraction::Fraction};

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

const SIGNS: [&str; 16] = ["&&", "||", "==", "!=", "<=", ">=", "<", ">", "!", "+", "-", "*", "/", "(", ")", ","];

pub(super) fn starts_name(c: char) -> bool {
    c.is_alphabetic() || c == '_'
}

pub(super) fn continues_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The first token of `text` at or after the byte `from`.
pub(super) fn next(text: &str, from: usize) -> Result<Lexeme<'_>, Problem> {
    let rest = text[from..].trim_start();
    let start = text.len() - rest.len();
    let (token, length) = token(rest).map_err(|problem| problem.at(start))?;
    Ok(Lexeme { token, start, end: start + length })
}

fn token(rest: &str) -> Result<(Token<'_>, usize), Problem> {
    let run = |keeps: fn(char) -> bool| &rest[..rest.find(|c| !keeps(c)).unwrap_or(rest.len())];
    let Some(first) = rest.chars().next() else { return Ok((Token::End, 0)) };
    if let Some(sign) = SIGNS.into_iter().find(|sign| rest.starts_with(sign)) {
        return Ok((Token::Sign(sign), sign.len()));
    }
    match first {
        '0'..='9' | '.' => number(run(|c| c.is_ascii_digit() || c == '.'), rest),
        '\'' | '"' => match rest[1..].split_once(first) {
            Some((text, _)) => Ok((Token::Text(text), text.len() + 2)),
            None => Err(Problem::new("this text has no closing quote")),
        },
        _ if starts_name(first) => {
            let name = run(|c| continues_name(c) || c == '.');
            Ok((Token::Name(name), name.len()))
        }
        _ => {
            let problem = Problem::new(format!("`{first}` has no meaning in a formula"));
            Err(match first {
                '=' | '&' | '|' => problem.help(format!("did you mean `{first}{first}`?")),
                '^' => problem.help("write pow(base, exponent)"),
                '%' => problem.help("`%` follows a number, as in 25%"),
                _ => problem,
            })
        }
    }
}

fn number<'a>(digits: &str, rest: &'a str) -> Result<(Token<'a>, usize), Problem> {
    let after = rest[digits.len()..].trim_start();
    let (whole, length) = match after.chars().next() {
        Some(sign @ ('%' | '‰')) => {
            (if sign == '%' { 100 } else { 1000 }, rest.len() - after.len() + sign.len_utf8())
        }
        _ => (1, digits.len()),
    };
    let value = Fraction::from_decimal(digits).and_then(|value| value.over(Fraction::whole(whole)));
    let value = value.ok_or_else(|| Problem::new(format!("`{digits}` is not a number")))?;
    Ok((Token::Number(value.to_f64()), length))
}
