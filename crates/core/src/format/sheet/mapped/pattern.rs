//! Splits one cell into several values, by a pattern such as `<item>:<weight>;...`.

use crate::{
    Limit,
    diagnostic::{
        Problem,
        characters::{to_ascii, trim},
    },
};

#[derive(Debug)]
pub(super) struct Pattern {
    /// The text before the first value, and the text after each.
    signs: Vec<String>,
    /// The character between the entries of a list.
    separator: Option<char>,
    /// The pair of characters around a whole list.
    brackets: Option<(char, char)>,
    /// Whether the last value is a `max`, which may be left out with its sign.
    ends_in_max: bool,
    written: String,
}

impl Pattern {
    /// Also returns the role of each value.
    pub(super) fn parse(written: &str) -> Result<(Self, Vec<&str>), Problem> {
        let invalid = |why: &str| {
            Problem::new(format!("this pattern {why}")).help(
                "write each role between `<` and `>`, as in \"<item>:<weight>\"; for a list, add \
                 its separator and three dots: \"<item>:<weight>;...\"",
            )
        };
        let mut entry = written;
        let (mut separator, mut brackets) = (None, None);
        if let Some((before, after)) = written.rsplit_once("...") {
            let mut inside = before.chars();
            if let Some(close) = after.chars().next() {
                let open = inside
                    .next()
                    .filter(|open| *open != '<' && after.len() == 1);
                brackets = Some((
                    open.ok_or_else(|| invalid("has text after its dots"))?,
                    close,
                ));
            }
            let inside = inside.as_str();
            let spaced = inside.trim_end_matches(' ');
            let mut inside = if spaced.ends_with('>') {
                inside
            } else {
                spaced
            }
            .chars();
            let last = inside.next_back().filter(|last| *last != '>');
            separator =
                Some(to_ascii(last.ok_or_else(|| {
                    invalid("has no separator before its dots")
                })?));
            entry = inside.as_str();
        }
        let mut pieces = entry.split('<');
        let mut signs = vec![pieces.next().unwrap_or_default()];
        let mut roles = Vec::new();
        for piece in pieces {
            let (role, sign) = piece
                .split_once('>')
                .ok_or_else(|| invalid("lacks a `>`"))?;
            roles.push(role);
            signs.push(sign);
        }
        if roles.is_empty() || signs[1..roles.len()].contains(&"") {
            return Err(invalid("has nothing between two roles"));
        }
        // A space is a sign only if it is alone between two values.
        let sign = |(at, sign): (usize, &&str)| match trim(sign) {
            "" if at > 0 && at < roles.len() => " ".to_owned(),
            sign => sign.chars().map(to_ascii).collect(),
        };
        let pattern = Self {
            signs: signs.iter().enumerate().map(sign).collect(),
            separator,
            brackets,
            ends_in_max: roles.len() > 1 && roles.last() == Some(&"max"),
            written: written.to_owned(),
        };
        Ok((pattern, roles))
    }

    pub(super) fn is_list(&self) -> bool {
        self.separator.is_some()
    }

    /// The values of each entry.
    pub(super) fn split<'t>(&self, text: &'t str) -> Result<Vec<Vec<&'t str>>, Problem> {
        self.entries(text).ok_or_else(|| {
            Problem::new(format!(
                "`{text}` does not fit the pattern `{}`",
                self.written
            ))
            .help("correct the cell, or the pattern in the mapping file")
        })
    }

    fn entries<'t>(&self, text: &'t str) -> Option<Vec<Vec<&'t str>>> {
        let mut rest = match self.brackets {
            Some((open, close)) => trim(text.strip_prefix(open)?.strip_suffix(close)?),
            None => text,
        };
        let mut entries = Vec::new();
        while !rest.is_empty() {
            rest = after(rest, &self.signs[0])?;
            let mut values = Vec::new();
            for sign in &self.signs[1..] {
                let end = rest
                    .find(|c| self.ends_value(c, sign))
                    .unwrap_or(rest.len());
                values.push(trim(&rest[..end]));
                let may_end = self.ends_in_max && values.len() + 2 == self.signs.len();
                let left_out = may_end.then_some(&rest[end..]);
                rest = after(&rest[end..], sign).or(left_out)?;
            }
            entries.push(values);
            (entries.len() as u64 <= Limit::ListLength.max()).then_some(())?;
            if let Some(next) = rest.chars().next() {
                let is_separator = next == '\n' || Some(to_ascii(next)) == self.separator;
                (is_separator && self.is_list()).then_some(())?;
                rest = trim(&rest[next.len_utf8()..]);
            }
        }
        Some(entries)
    }

    /// A value has none of the pattern's punctuation in it, so a value too many is an error.
    fn ends_value(&self, c: char, next_sign: &str) -> bool {
        let c = to_ascii(c);
        let is_sign = |sign: &String| sign.starts_with(c) && c.is_ascii_punctuation();
        next_sign.starts_with(c)
            || Some(c) == self.separator
            || c == '\n'
            || self.signs.iter().any(is_sign)
    }
}

/// The rest of `text`, if it starts with `sign`. Spaces around a sign do not count.
fn after<'t>(text: &'t str, sign: &str) -> Option<&'t str> {
    let mut rest = text;
    for wanted in sign.chars() {
        if wanted == ' ' {
            continue;
        }
        let mut characters = rest.trim_start_matches(' ').chars();
        (characters.next().map(to_ascii) == Some(wanted)).then_some(())?;
        rest = characters.as_str();
    }
    Some(if sign.is_empty() {
        rest
    } else {
        rest.trim_start_matches(' ')
    })
}
