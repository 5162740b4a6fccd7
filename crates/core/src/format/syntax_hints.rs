//! Explains common syntax mistakes, where a parser only says what it expected.
//!
//! This runs after a parser has rejected the text, so it never decides what is valid.

use std::ops::Range;

use super::{
    syntax::Syntax,
    syntax_tree::SyntaxTree,
    tokenizer::{Token, TokenKind},
};
use crate::diagnostic::{
    Problem,
    characters::{is_invisible, to_ascii},
};

const CUT_OFF_HELP: &str = "close it; if the file was cut off while saving, save it again";

/// A mistake, and the bytes that it is in.
pub(super) struct SyntaxHint {
    pub(super) bytes: Range<usize>,
    pub(super) problem: Problem,
}

/// Finds the mistake that made the parser stop at the byte `error_at`, if it is a common one.
pub(super) fn find(text: &str, syntax: Syntax, error_at: usize) -> Option<SyntaxHint> {
    let error_at = text.floor_char_boundary(error_at);
    let next_token = text.len() - text[error_at..].trim_ascii_start().len();
    let line_start = text[..error_at]
        .trim_end()
        .rfind('\n')
        .map_or(0, |at| at + 1);
    let tree = SyntaxTree::up_to(text, syntax, next_token);
    let mut checker = SyntaxChecker {
        text,
        syntax,
        error_at,
        position: 0,
    };
    for &token in &tree.tokens {
        // The parser accepted the earlier lines, so a hint about them would be wrong.
        if token.start >= checker.position
            && let Err(problem) = checker.check(token)
            && checker.position >= line_start
        {
            let bytes = match problem.offset {
                Some(offset) => {
                    token.start + offset..text.ceil_char_boundary(token.start + offset + 1)
                }
                None => token.start..checker.position,
            };
            return Some(SyntaxHint { bytes, problem });
        }
    }
    if next_token.max(checker.position) < text.len() {
        return None;
    }
    let bracket = checker.describe(tree.unclosed?);
    let end = text.trim_end().len();
    Some(SyntaxHint {
        bytes: text.floor_char_boundary(end - 1)..end,
        problem: Problem::new(format!("the file ends before {bracket} is closed"))
            .help(CUT_OFF_HELP),
    })
}

/// The values in RON that are words without quotes, such as `gold` in `item: gold`.
pub(super) fn unquoted_words(text: &str) -> impl Iterator<Item = SyntaxHint> {
    let nodes = SyntaxTree::new(text, Syntax::Ron).nodes.into_iter();
    let words = nodes.filter_map(|node| node.value).filter(|value| {
        value.kind == TokenKind::Word
            && value
                .text
                .starts_with(|c: char| c.is_alphabetic() || c == '_')
            && !matches!(value.text, "true" | "false" | "None" | "inf" | "NaN")
    });
    words.map(|word| SyntaxHint {
        bytes: word.bytes(),
        problem: unquoted(word.text),
    })
}

/// Explains what to write instead of a value that has no quotes.
fn unquoted(value: &str) -> Problem {
    let lower = value.to_ascii_lowercase();
    let quoted = format!("\"{}\"", value.replace('\\', "/"));
    let problem = Problem::new(format!("`{value}` needs quotes"));
    match lower.as_str() {
        "true" | "false" => Problem::new(format!("`{value}` has capital letters"))
            .help(format!("write {lower}"))
            .fix(&lower),
        "nan" | "inf" | "infinity" | "-infinity" => {
            Problem::new(format!("`{value}` is not a finite number"))
        }
        "yes" | "no" => {
            let truth = lower == "yes";
            problem
                .help(format!("write {truth}, or {quoted} for text"))
                .fix(truth.to_string())
                .fix(quoted)
        }
        "null" | "none" | "nil" => problem
            .help(format!("leave the key out, or write {quoted} for text"))
            .fix(quoted),
        _ if value.replacen(',', ".", 1).parse::<f64>().is_ok() => {
            let decimal = value.replace(',', ".");
            let whole = value.replace(',', "");
            Problem::new(format!("the number `{value}` has a comma in it"))
                .help(format!("write {decimal} or {whole}"))
                .fix(decimal)
                .fix(whole)
        }
        _ => problem.help(format!("write {quoted}")).fix(quoted),
    }
}

/// Checks tokens in order. A problem with an offset is about that one character of the token.
struct SyntaxChecker<'a> {
    text: &'a str,
    syntax: Syntax,
    error_at: usize,
    /// The byte after what has been checked.
    position: usize,
}

impl<'a> SyntaxChecker<'a> {
    /// The text after the current token.
    fn rest(&self) -> &'a str {
        &self.text[self.position..]
    }

    fn is_in(&self, bracket: char, token: Token) -> bool {
        token
            .bracket
            .is_some_and(|at| self.text[at..].starts_with(bracket))
    }

    fn describe(&self, bracket: usize) -> String {
        let line = self.text[..bracket].matches('\n').count() + 1;
        format!("the `{}` of line {line}", &self.text[bracket..=bracket])
    }

    fn check(&mut self, token: Token) -> Result<(), Problem> {
        self.position = token.end();
        let from_token = &self.text[token.start..];
        if let Some("<<<<<<<" | "=======" | ">>>>>>>") = from_token.get(..7) {
            self.position = token.start + 7;
            return Err(
                Problem::new("a merge conflict is still in the file").help("keep one side of it")
            );
        }
        if from_token.starts_with("```") {
            return Err(
                Problem::new("a Markdown fence was pasted with the table").help("delete this line")
            );
        }
        match token.kind {
            TokenKind::Comment => self.check_comment(token.text),
            TokenKind::Attribute | TokenKind::LongQuoted => Ok(()),
            TokenKind::Quoted { is_closed } => self.check_quoted(token, is_closed),
            _ if token.expects_value
                && let Some(value) = self.bare_value(token) =>
            {
                self.position = token.start + value.len();
                let is_cut_off = self.rest().is_empty() && token.bracket.is_some();
                if is_cut_off || self.is_valid_without_quotes(value) {
                    Ok(())
                } else {
                    Err(unquoted(value))
                }
            }
            TokenKind::Punctuation(symbol) if symbol.is_ascii() => {
                self.check_punctuation(symbol, token)
            }
            TokenKind::Punctuation(_) | TokenKind::Word => {
                let is_look_alike = |c: char| to_ascii(c) != c || is_invisible(c);
                match token.text.char_indices().find(|(_, c)| is_look_alike(*c)) {
                    Some((at, c)) => Err(look_alike(c).at(at)),
                    None => Ok(()),
                }
            }
        }
    }

    fn check_comment(&self, comment: &str) -> Result<(), Problem> {
        match (self.syntax, comment.starts_with('#')) {
            (Syntax::Json, _) => Err(Problem::new("JSON has no comments")
                .help("use a \"note\" key, which is allowed anywhere")),
            (Syntax::Ron, true) => {
                Err(Problem::new("`#` does not start a comment in RON").help("write `//`"))
            }
            (Syntax::Toml, false) => {
                Err(Problem::new("this does not start a comment in TOML").help("write `#`"))
            }
            _ => Ok(()),
        }
    }

    fn check_punctuation(&self, symbol: char, token: Token) -> Result<(), Problem> {
        let assignment = if self.syntax == Syntax::Toml {
            '='
        } else {
            ':'
        };
        let opener = match symbol {
            ')' => '(',
            ']' => '[',
            '}' => '{',
            ':' | '=' if symbol != assignment => {
                let message = format!("`{symbol}` does not give a key its value here");
                return Err(Problem::new(message)
                    .help(format!("write `{assignment}`"))
                    .fix(assignment));
            }
            _ => return Ok(()),
        };
        match token.bracket {
            None => Err(Problem::new(format!("this `{symbol}` closes nothing"))),
            Some(_) if self.is_in(opener, token) => Ok(()),
            Some(open) => {
                let message = format!("this `{symbol}` does not match {}", self.describe(open));
                Err(Problem::new(message).help("close that one first"))
            }
        }
    }

    /// The value that starts with `token`, if it has no quotes or brackets around it. It may be
    /// several tokens long, such as `1 in 50`.
    fn bare_value(&self, token: Token) -> Option<&'a str> {
        let text = &self.text[token.start..];
        let word = text
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .next()?;
        let is_struct_name =
            self.syntax == Syntax::Ron && text[word.len()..].trim_ascii_start().starts_with('(');
        if is_struct_name {
            return (!word.is_empty()).then_some(word);
        }
        let (value, after) = text.split_at(self.bare_value_length(text, self.is_in('[', token)));
        // If the next key or a bracket follows, the mistake is a missing comma after the first word.
        let lacks_comma = after.starts_with([':', '"', '[', '{']) && !value.contains('-');
        let value = if lacks_comma { word } else { value.trim_end() };
        (!value.is_empty()).then_some(value)
    }

    fn bare_value_length(&self, text: &str, is_in_list: bool) -> usize {
        let mut depth = 0;
        for (at, c) in text.char_indices() {
            let after = &text[at + c.len_utf8()..];
            let is_end = match to_ascii(c) {
                '(' | '\'' | ' ' if at == 0 => true,
                '(' => {
                    depth += 1;
                    false
                }
                ')' if depth > 0 => {
                    depth -= 1;
                    false
                }
                ')' | ']' | '}' | '[' | '{' | '"' | '\n' | ':' => true,
                // Outside a list, a comma before a digit is part of a number, as in `1/32,768`.
                ',' => {
                    depth == 0 && (is_in_list || !after.starts_with(|c: char| c.is_ascii_digit()))
                }
                '#' => self.syntax == Syntax::Toml && text[..at].ends_with([' ', '\t']),
                '/' => after.starts_with(['/', '*']),
                _ => is_invisible(c),
            };
            if is_end {
                return at;
            }
        }
        text.len()
    }

    fn is_valid_without_quotes(&self, value: &str) -> bool {
        if matches!(value, "true" | "false") {
            return true;
        }
        if let Ok(number) = value.replace('_', "").parse::<f64>() {
            return number.is_finite() || self.syntax != Syntax::Json;
        }
        let is_word = value.starts_with(char::is_alphabetic)
            && value.chars().all(|c| c.is_alphanumeric() || c == '_');
        let is_date = value.len() >= 10 && value.split('-').take(2).map(str::len).eq([4, 2]);
        match self.syntax {
            Syntax::Json => value == "null",
            Syntax::Toml => is_date || value.starts_with("0x"),
            // The RON parser accepts a word. It is reported after the file has been parsed.
            _ => is_word || value.starts_with("0x"),
        }
    }

    fn check_quoted(&self, token: Token, is_closed: bool) -> Result<(), Problem> {
        let quote = char::from(token.text.as_bytes()[0]);
        let inside = &self.text[token.inside()];
        // A quote directly before a word is the opening quote of the next text.
        let word_follows = self
            .rest()
            .starts_with(|c: char| c.is_alphanumeric() || "!~".contains(c));
        let is_struct_key =
            self.rest().trim_ascii_start().starts_with(':') && self.is_in('(', token);
        if !is_closed || word_follows {
            let first_line = inside.lines().next().unwrap_or_default();
            let curly_quote = first_line
                .char_indices()
                .rfind(|(_, c)| *c != quote && to_ascii(*c) == quote);
            Err(match curly_quote {
                Some((at, c)) => look_alike(c).at(1 + at),
                None => Problem::new("this text has no closing quote").help(CUT_OFF_HELP),
            })
        } else if quote == '\'' && self.syntax != Syntax::Toml {
            let quoted = format!("\"{inside}\"");
            let problem = Problem::new("text needs double quotes").help(format!("write {quoted}"));
            Err(if inside.contains('"') {
                problem
            } else {
                problem.fix(quoted)
            })
        } else if quote == '"'
            && inside.contains('\\')
            && (token.start + 1..self.position).contains(&self.error_at)
        {
            let path = inside.replace('\\', "/");
            let help = format!("in a path, write \"{path}\"; elsewhere, double the backslash");
            Err(
                Problem::new("a backslash in quotes starts an escape, and this is not one")
                    .help(help),
            )
        } else if is_struct_key {
            Err(
                Problem::new("a key between `(` and `)` must not have quotes")
                    .help(format!("write {inside}:"))
                    .fix(inside),
            )
        } else {
            Ok(())
        }
    }
}

fn look_alike(symbol: char) -> Problem {
    let code = format!("U+{:04X}", symbol as u32);
    match to_ascii(symbol) {
        '"' | '\'' => Problem::new(format!("`{symbol}` is a curly quote"))
            .help("write the straight \"; a word processor or input method may be changing it")
            .fix('"'),
        ' ' => Problem::new(format!("this is a special space ({code})"))
            .help("type an ordinary space in its place")
            .fix(' '),
        _ if is_invisible(symbol) => {
            Problem::new(format!("there is an invisible character here ({code})"))
                .help("delete it")
                .fix("")
        }
        _ => Problem::new(format!(
            "`{symbol}` is a full-width or typographic symbol ({code})"
        ))
        .help(format!("write `{}`", to_ascii(symbol)))
        .fix(to_ascii(symbol)),
    }
}
