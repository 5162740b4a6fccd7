//! Says what a designer slipped on, where a parser says only what it expected.
//!
//! It runs after a parser has refused the text, so it never decides what is valid.

use std::ops::Range;

use super::Syntax;
use crate::diagnostic::{
    Problem,
    characters::{fold, is_invisible},
};

pub(super) struct Slip {
    pub(super) bytes: Range<usize>,
    pub(super) problem: Problem,
}

/// The slip that made the parser stop at the byte `stop`, if it is a known one.
pub(super) fn find(text: &str, syntax: Syntax, stop: usize) -> Option<Slip> {
    let stop = text.floor_char_boundary(stop);
    let next_token = text.len() - text[stop..].trim_ascii_start().len();
    let line_start = text[..stop].trim_end().rfind('\n').map_or(0, |at| at + 1);
    let mut walker = Walker {
        text,
        syntax,
        stop,
        at: 0,
        open: Vec::new(),
        wants_value: false,
    };
    while walker.at <= next_token && walker.at < text.len() {
        if let Err(slip) = walker.step()
            && walker.at >= line_start
        {
            return Some(slip);
        }
    }
    walker
        .open
        .last()
        .filter(|_| walker.at == text.len())
        .map(|bracket| {
            let end = text.trim_end().len();
            let message = format!("the file ends before {} is closed", walker.name(bracket));
            Slip {
                bytes: text.floor_char_boundary(end - 1)..end,
                problem: Problem::new(message).help(CUT_OFF),
            }
        })
}

const CUT_OFF: &str = "close it; if the file was cut off while saving, save it again";

/// What to write in place of a value that has no quotes.
pub(super) fn unquoted(value: &str) -> Problem {
    let lower = value.to_ascii_lowercase();
    let help = match lower.as_str() {
        "true" | "false" => {
            return Problem::new(format!("`{value}` has capitals")).help(format!("write {lower}"));
        }
        "nan" | "inf" | "infinity" | "-infinity" => {
            return Problem::new(format!("`{value}` is not a finite number"));
        }
        "yes" | "no" => format!("write {}, or \"{value}\" for text", lower == "yes"),
        "null" | "none" | "nil" => format!("leave the key out, or write \"{value}\" for text"),
        _ if value.replacen(',', ".", 1).parse::<f64>().is_ok() => {
            let help = format!(
                "write {} or {}",
                value.replace(',', "."),
                value.replace(',', "")
            );
            return Problem::new(format!("the number `{value}` has a comma in it")).help(help);
        }
        _ => format!("write \"{}\"", value.replace('\\', "/")),
    };
    Problem::new(format!("`{value}` needs quotes")).help(help)
}

struct Bracket {
    sign: char,
    at: usize,
    holds_values: bool,
}

struct Walker<'a> {
    text: &'a str,
    syntax: Syntax,
    stop: usize,
    at: usize,
    open: Vec<Bracket>,
    wants_value: bool,
}

impl<'a> Walker<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn name(&self, bracket: &Bracket) -> String {
        format!(
            "the `{}` of line {}",
            bracket.sign,
            self.text[..bracket.at].matches('\n').count() + 1
        )
    }

    /// Moves past the next `end` after `skip` bytes, or to the end of the text.
    fn skip_past(&mut self, skip: usize, end: &str) {
        self.at = self.rest()[skip..]
            .find(end)
            .map_or(self.text.len(), |found| self.at + skip + found + end.len());
    }

    fn slip(&self, start: usize, problem: Problem) -> Result<(), Slip> {
        Err(Slip {
            bytes: start..self.at,
            problem,
        })
    }

    /// Moves past one token.
    fn step(&mut self) -> Result<(), Slip> {
        let (start, rest) = (self.at, self.rest());
        let Some(first) = rest.chars().next() else {
            return Ok(());
        };
        if first.is_ascii_whitespace() {
            self.at += 1;
            return Ok(());
        }
        if ["<<<<<<<", "=======", ">>>>>>>"]
            .iter()
            .any(|marker| rest.starts_with(marker))
        {
            self.at += 7;
            return self.slip(
                start,
                Problem::new("a merge conflict is still in the file").help("keep one side of it"),
            );
        }
        if rest.starts_with("```") {
            self.at += 3;
            return self.slip(
                start,
                Problem::new("a Markdown fence was pasted with the table").help("delete this line"),
            );
        }
        if first == '#' || rest.starts_with("//") || rest.starts_with("/*") {
            return self.comment();
        }
        let wants_value = std::mem::take(&mut self.wants_value);
        if matches!(first, '"' | '\'') {
            return self.quoted(first);
        }
        if let Some(raw) = rest
            .strip_prefix('r')
            .filter(|_| self.syntax == Syntax::Ron)
            && let hashes = &raw[..raw.len() - raw.trim_start_matches('#').len()]
            && raw[hashes.len()..].starts_with('"')
        {
            self.skip_past(hashes.len() + 2, &format!("\"{hashes}"));
            return Ok(());
        }
        if wants_value && let Some(value) = self.bare_value() {
            self.at += value.len();
            return if self.is_valid_bare(value) {
                Ok(())
            } else {
                self.slip(start, unquoted(value))
            };
        }
        self.at += first.len_utf8();
        self.sign(first, wants_value)
            .or_else(|problem| self.slip(start, problem))
    }

    fn comment(&mut self) -> Result<(), Slip> {
        let (start, rest) = (self.at, self.rest());
        let is_attribute = self.syntax == Syntax::Ron && rest.starts_with("#!");
        match rest.starts_with("/*") {
            true => self.skip_past(2, "*/"),
            false => self.skip_past(0, if is_attribute { "]" } else { "\n" }),
        }
        self.slip(
            start,
            match (self.syntax, rest.starts_with('#')) {
                (Syntax::Json, _) => Problem::new("JSON has no comments")
                    .help("use a \"note\" key, which may stand anywhere"),
                (Syntax::Ron, true) if !is_attribute => {
                    Problem::new("`#` starts no comment in RON").help("write `//`")
                }
                (Syntax::Toml, false) => {
                    Problem::new("this starts no comment in TOML").help("write `#`")
                }
                _ => return Ok(()),
            },
        )
    }

    fn sign(&mut self, sign: char, wants_value: bool) -> Result<(), Problem> {
        let assigns = if self.syntax == Syntax::Toml {
            '='
        } else {
            ':'
        };
        match sign {
            '(' | '[' | '{' => {
                // In TOML, a `[` where no value is due starts a header.
                let holds_values = sign == '[' && (wants_value || self.syntax != Syntax::Toml);
                self.open.push(Bracket {
                    sign,
                    at: self.at - 1,
                    holds_values,
                });
                self.wants_value = holds_values;
            }
            ')' | ']' | '}' => {
                let bracket = self
                    .open
                    .pop()
                    .ok_or_else(|| Problem::new(format!("this `{sign}` closes nothing")))?;
                if !matches!((bracket.sign, sign), ('(', ')') | ('[', ']') | ('{', '}')) {
                    let problem = Problem::new(format!(
                        "this `{sign}` does not match {}",
                        self.name(&bracket)
                    ));
                    return Err(problem.help("close that one first"));
                }
            }
            ',' => self.wants_value = self.open.last().is_some_and(|bracket| bracket.holds_values),
            _ if sign == assigns => self.wants_value = true,
            ':' | '=' => {
                return Err(
                    Problem::new(format!("`{sign}` does not give a key its value here"))
                        .help(format!("write `{assigns}`")),
                );
            }
            _ if !sign.is_ascii() && (fold(sign) != sign || is_invisible(sign)) => {
                return Err(look_alike(sign));
            }
            _ => {}
        }
        Ok(())
    }

    /// The value that starts here, if it has no quotes or brackets around it.
    fn bare_value(&self) -> Option<&'a str> {
        let rest = self.rest();
        let in_list = self.open.last().is_some_and(|bracket| bracket.holds_values);
        let mut depth = 0;
        let mut ends = |at: usize, c: char| match fold(c) {
            '[' | '{' | '"' | '\n' | ':' => true,
            '(' | '\'' | ' ' if at == 0 => true,
            '(' => {
                depth += 1;
                false
            }
            ')' if depth > 0 => {
                depth -= 1;
                false
            }
            ')' | ']' | '}' => true,
            ',' => {
                depth == 0
                    && (in_list
                        || !rest[at + c.len_utf8()..].starts_with(|c: char| c.is_ascii_digit()))
            }
            '#' => self.syntax == Syntax::Toml && rest[..at].ends_with([' ', '\t']),
            '/' => rest[at + c.len_utf8()..].starts_with(['/', '*']),
            _ => is_invisible(c),
        };
        let word = &rest[..rest
            .find(|c: char| !c.is_alphanumeric() && c != '_')
            .unwrap_or(rest.len())];
        if self.syntax == Syntax::Ron && rest[word.len()..].trim_ascii_start().starts_with('(') {
            return Some(word).filter(|word| !word.is_empty());
        }
        let end = rest
            .char_indices()
            .find(|(at, c)| ends(*at, *c))
            .map_or(rest.len(), |(at, _)| at);
        // The next key or a bracket follows, so it is a comma that is missing.
        let runs_on = rest[end..].starts_with([':', '"', '[', '{']) && !rest[..end].contains('-');
        Some(if runs_on {
            word
        } else {
            rest[..end].trim_end()
        })
        .filter(|value| !value.is_empty())
    }

    fn is_valid_bare(&self, value: &str) -> bool {
        let is_word = value.starts_with(char::is_alphabetic)
            && value.chars().all(|c| c.is_alphanumeric() || c == '_');
        let is_date = value.len() >= 10 && value.split('-').take(2).map(str::len).eq([4, 2]);
        let is_cut_short = self.rest().is_empty() && !self.open.is_empty();
        is_cut_short
            || value
                .replace('_', "")
                .parse::<f64>()
                .is_ok_and(|number| number.is_finite() || self.syntax != Syntax::Json)
            || matches!(value, "true" | "false")
            || match self.syntax {
                Syntax::Json => value == "null",
                Syntax::Toml => is_date || value.starts_with("0x"),
                // RON takes a word. It is refused once the file has parsed.
                _ => is_word || value.starts_with("0x"),
            }
    }

    fn quoted(&mut self, quote: char) -> Result<(), Slip> {
        let (start, rest) = (self.at, self.rest());
        let is_toml = self.syntax == Syntax::Toml;
        if let Some(triple) = ["\"\"\"", "'''"]
            .into_iter()
            .find(|triple| is_toml && rest.starts_with(triple))
        {
            self.skip_past(3, triple);
            return Ok(());
        }
        let mut escaped = false;
        let length = rest[1..].find(|c| {
            let ends = (c == quote && !escaped) || (c == '\n' && self.syntax != Syntax::Ron);
            escaped = c == '\\' && !escaped && quote == '"';
            ends
        });
        let inside = &rest[1..length.map_or(rest.len(), |length| length + 1)];
        self.at = length.map_or(self.text.len(), |length| start + length + 2);
        let is_closed = rest[1 + inside.len()..].starts_with(quote);
        // A quote with a word hard behind it opens the next text.
        let runs_on = !is_closed
            || self
                .rest()
                .starts_with(|c: char| c.is_alphanumeric() || "!~".contains(c));
        let first_line = inside.lines().next().unwrap_or_default();

        if runs_on
            && let Some((at, curly)) = first_line
                .char_indices()
                .rfind(|(_, c)| *c != quote && fold(*c) == quote)
        {
            return Err(Slip {
                bytes: start + 1 + at..start + 1 + at + curly.len_utf8(),
                problem: look_alike(curly),
            });
        }
        self.slip(
            start,
            match () {
                () if runs_on => Problem::new("this text has no closing quote").help(CUT_OFF),
                () if quote == '\'' && !is_toml => {
                    Problem::new("text takes double quotes").help(format!("write \"{inside}\""))
                }
                () if inside.contains('\\')
                    && quote == '"'
                    && (start + 1..self.at).contains(&self.stop) =>
                {
                    Problem::new("a backslash in quotes starts an escape, and this is not one")
                        .help(format!(
                            "in a path, write \"{}\"; elsewhere, double the backslash",
                            inside.replace('\\', "/")
                        ))
                }
                () if self.rest().trim_ascii_start().starts_with(':')
                    && self.open.last().is_some_and(|bracket| bracket.sign == '(') =>
                {
                    Problem::new("a key between `(` and `)` takes no quotes")
                        .help(format!("write {inside}:"))
                }
                () => return Ok(()),
            },
        )
    }
}

fn look_alike(sign: char) -> Problem {
    let code = format!("U+{:04X}", sign as u32);
    match fold(sign) {
        '"' | '\'' => Problem::new(format!("`{sign}` is a curly quote"))
            .help("write the straight \"; a word processor or input method may be changing it"),
        ' ' => Problem::new(format!("this is a special space ({code})"))
            .help("type an ordinary space in its place"),
        _ if is_invisible(sign) => {
            Problem::new(format!("there is an invisible character here ({code})")).help("delete it")
        }
        _ => Problem::new(format!(
            "`{sign}` is a full-width or typographic sign ({code})"
        ))
        .help(format!("write `{}`", fold(sign))),
    }
}
