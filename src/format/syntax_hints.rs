//! Explains common syntax mistakes, where a parser only says what it expected.
//!
//! This runs after a parser has rejected the text, so it never decides what is valid.

use std::ops::Range;

use super::{
    syntax::Syntax,
    tokenizer::{SyntaxKind, SyntaxToken, Tokenizer},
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
    let mut checker = SyntaxChecker {
        text,
        syntax,
        error_at,
        tokens: Tokenizer::new(text, syntax),
        open_brackets: Vec::new(),
        expects_value: false,
    };
    while let Some(token) = checker.tokens.next() {
        if token.start > next_token {
            return None;
        }
        // The parser accepted the earlier lines, so a hint about them would be wrong.
        if let Err(problem) = checker.check(token)
            && checker.tokens.position >= line_start
        {
            let bytes = match problem.offset {
                Some(offset) => {
                    token.start + offset..text.ceil_char_boundary(token.start + offset + 1)
                }
                None => token.start..checker.tokens.position,
            };
            return Some(SyntaxHint { bytes, problem });
        }
    }
    if next_token.max(checker.tokens.position) < text.len() {
        return None;
    }
    let bracket = checker.describe(checker.open_brackets.last()?);
    let end = text.trim_end().len();
    Some(SyntaxHint {
        bytes: text.floor_char_boundary(end - 1)..end,
        problem: Problem::new(format!("the file ends before {bracket} is closed"))
            .help(CUT_OFF_HELP),
    })
}

/// Explains what to write instead of a value that has no quotes.
pub(super) fn unquoted(value: &str) -> Problem {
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

struct OpenBracket {
    symbol: char,
    at: usize,
    /// Whether it holds values, and not keys.
    is_list: bool,
}

/// Checks tokens in order. A problem with an offset is about that one character of the token.
struct SyntaxChecker<'a> {
    text: &'a str,
    syntax: Syntax,
    error_at: usize,
    tokens: Tokenizer<'a>,
    open_brackets: Vec<OpenBracket>,
    expects_value: bool,
}

impl<'a> SyntaxChecker<'a> {
    /// The text after the current token.
    fn rest(&self) -> &'a str {
        &self.text[self.tokens.position..]
    }

    fn is_in_list(&self) -> bool {
        self.open_brackets
            .last()
            .is_some_and(|bracket| bracket.is_list)
    }

    fn describe(&self, bracket: &OpenBracket) -> String {
        let line = self.text[..bracket.at].matches('\n').count() + 1;
        format!("the `{}` of line {line}", bracket.symbol)
    }

    fn check(&mut self, token: SyntaxToken<'a>) -> Result<(), Problem> {
        let from_token = &self.text[token.start..];
        if let Some("<<<<<<<" | "=======" | ">>>>>>>") = from_token.get(..7) {
            self.tokens.position = token.start + 7;
            return Err(
                Problem::new("a merge conflict is still in the file").help("keep one side of it")
            );
        }
        if from_token.starts_with("```") {
            return Err(
                Problem::new("a Markdown fence was pasted with the table").help("delete this line")
            );
        }
        if token.kind == SyntaxKind::Comment {
            return self.check_comment(token.text);
        }
        let expects_value = std::mem::take(&mut self.expects_value);
        match token.kind {
            SyntaxKind::Comment | SyntaxKind::Attribute | SyntaxKind::LongQuoted => Ok(()),
            SyntaxKind::Quoted { is_closed } => self.check_quoted(token, is_closed),
            _ if expects_value && let Some(value) = self.bare_value(from_token) => {
                self.tokens.position = token.start + value.len();
                if self.is_valid_without_quotes(value) {
                    Ok(())
                } else {
                    Err(unquoted(value))
                }
            }
            SyntaxKind::Punctuation(symbol) if symbol.is_ascii() => {
                self.check_punctuation(symbol, token.start, expects_value)
            }
            SyntaxKind::Punctuation(_) | SyntaxKind::Word => {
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

    fn check_punctuation(
        &mut self,
        symbol: char,
        at: usize,
        expects_value: bool,
    ) -> Result<(), Problem> {
        let is_toml = self.syntax == Syntax::Toml;
        let assignment = if is_toml { '=' } else { ':' };
        match symbol {
            '(' | '[' | '{' => {
                // In TOML, a `[` starts a header unless a value is expected.
                let is_list = symbol == '[' && (expects_value || !is_toml);
                self.open_brackets.push(OpenBracket {
                    symbol,
                    at,
                    is_list,
                });
                self.expects_value = is_list;
            }
            ')' | ']' | '}' => {
                let Some(open) = self.open_brackets.pop() else {
                    return Err(Problem::new(format!("this `{symbol}` closes nothing")));
                };
                if !matches!((open.symbol, symbol), ('(', ')') | ('[', ']') | ('{', '}')) {
                    let message =
                        format!("this `{symbol}` does not match {}", self.describe(&open));
                    return Err(Problem::new(message).help("close that one first"));
                }
            }
            ',' => self.expects_value = self.is_in_list(),
            _ if symbol == assignment => self.expects_value = true,
            ':' | '=' => {
                let message = format!("`{symbol}` does not give a key its value here");
                return Err(Problem::new(message)
                    .help(format!("write `{assignment}`"))
                    .fix(assignment));
            }
            _ => {}
        }
        Ok(())
    }

    /// The value that `text` starts with, if it has no quotes or brackets around it. It may be
    /// several tokens long, such as `1 in 50`.
    fn bare_value(&self, text: &'a str) -> Option<&'a str> {
        let word = text
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .next()?;
        let is_struct_name =
            self.syntax == Syntax::Ron && text[word.len()..].trim_ascii_start().starts_with('(');
        if is_struct_name {
            return (!word.is_empty()).then_some(word);
        }
        let (value, after) = text.split_at(self.bare_value_length(text));
        // If the next key or a bracket follows, the mistake is a missing comma after the first word.
        let lacks_comma = after.starts_with([':', '"', '[', '{']) && !value.contains('-');
        let value = if lacks_comma { word } else { value.trim_end() };
        (!value.is_empty()).then_some(value)
    }

    fn bare_value_length(&self, text: &str) -> usize {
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
                    depth == 0
                        && (self.is_in_list() || !after.starts_with(|c: char| c.is_ascii_digit()))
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
        let is_cut_off = self.rest().is_empty() && !self.open_brackets.is_empty();
        if is_cut_off || matches!(value, "true" | "false") {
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

    fn check_quoted(&self, token: SyntaxToken<'_>, is_closed: bool) -> Result<(), Problem> {
        let quote = char::from(token.text.as_bytes()[0]);
        let inside = &token.text[1..token.text.len() - usize::from(is_closed)];
        // A quote directly before a word is the opening quote of the next text.
        let word_follows = self
            .rest()
            .starts_with(|c: char| c.is_alphanumeric() || "!~".contains(c));
        let is_struct_key = self.rest().trim_ascii_start().starts_with(':')
            && self
                .open_brackets
                .last()
                .is_some_and(|bracket| bracket.symbol == '(');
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
            && (token.start + 1..self.tokens.position).contains(&self.error_at)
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
