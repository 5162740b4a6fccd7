//! Adds and removes the entries between a pair of brackets, with their commas and comments.
//!
//! An entry owns the comments directly above it, and those after it on its line. A comment with an
//! empty line below it is a heading, and stays where it is.

use std::ops::Range;

use bevy_loot_core::{
    format::Syntax,
    internal::{SyntaxTree, TokenKind},
};

pub(super) fn line_start(text: &str, at: usize) -> usize {
    text[..at].rfind('\n').map_or(0, |end| end + 1)
}

/// The byte of the line's `\n`, or the end of the text.
pub(super) fn line_end(text: &str, at: usize) -> usize {
    text[at..].find('\n').map_or(text.len(), |end| at + end)
}

pub(super) fn starts_line(text: &str, at: usize) -> bool {
    let before = text[..at].trim_end_matches([' ', '\t']);
    before.is_empty() || before.ends_with('\n')
}

fn ends_line(text: &str, at: usize) -> bool {
    let after = text[at..].trim_start_matches([' ', '\t']);
    after.is_empty() || after.starts_with('\n')
}

/// The indentation of the line that `at` is on.
pub(super) fn indent(text: &str, at: usize) -> &str {
    let line = &text[line_start(text, at)..];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// The indentation of one level.
pub(super) fn indent_step(text: &str) -> &str {
    let mut indents = text.lines().map(|line| indent(line, 0));
    indents.find(|step| !step.is_empty()).unwrap_or("    ")
}

pub(super) fn replaced(text: &str, bytes: Range<usize>, new: &str) -> String {
    [&text[..bytes.start], new, &text[bytes.end..]].concat()
}

/// The comments within `bytes`, without their line breaks.
pub(super) fn comments(tree: &SyntaxTree, bytes: Range<usize>) -> Vec<Range<usize>> {
    let tokens = tree.tokens_in(bytes).iter();
    tokens
        .filter(|token| token.kind == TokenKind::Comment)
        .map(|comment| comment.start..comment.start + comment.text.trim_end().len())
        .collect()
}

/// The start of the comments that belong to the entry at `start`. `comments` are those before it.
pub(super) fn own_comments(text: &str, comments: &[Range<usize>], start: usize) -> usize {
    let mut lead = start;
    let mut next = start;
    let mut is_on_its_line = true;
    for comment in comments.iter().rev() {
        let line_breaks = text[comment.end..next].matches('\n').count();
        if line_breaks > 1 {
            break;
        }
        is_on_its_line &= line_breaks == 0;
        next = comment.start;
        if is_on_its_line || starts_line(text, next) {
            lead = next;
        }
    }
    lead
}

/// A value of a list, or a key with its value.
#[derive(Clone)]
pub(super) struct Entry {
    /// Without comments.
    pub(super) bytes: Range<usize>,
    /// With its comments before it, and those between it and a comma or bracket on its line.
    head: Range<usize>,
    comma: Option<usize>,
    /// Its comments at the end of its line. They start after the comma, if that is on this line.
    trail: Range<usize>,
}

/// An entry outside any list.
pub(super) struct LooseEntry {
    pub(super) head: String,
    pub(super) trail: String,
}

pub(super) struct Brackets<'a> {
    text: &'a str,
    syntax: Syntax,
    pub(super) open: usize,
    pub(super) close: usize,
    pub(super) entries: Vec<Entry>,
}

impl<'a> Brackets<'a> {
    /// Reads the brackets that open at the byte `open`.
    pub(super) fn at(tree: &SyntaxTree<'a>, open: usize) -> Option<Self> {
        let text = tree.text;
        let mut values = tree.nodes.iter().map(|node| node.value);
        let node = values.position(|value| {
            value.is_some_and(|value| value.start == open && matches!(value.text, "(" | "[" | "{"))
        })?;
        let close = text[..tree.nodes[node].bytes.end]
            .strip_suffix([')', ']', '}'])?
            .len();
        let mut entries: Vec<Entry> = Vec::new();
        let mut gap = open..open;
        for child in tree.children(node) {
            let bytes = tree.nodes[child].bytes.clone();
            gap.end = bytes.start;
            let free = finish_last(tree, &mut entries, gap);
            gap = bytes.end..close;
            entries.push(Entry {
                head: own_comments(text, &free, bytes.start)..bytes.end,
                comma: None,
                trail: bytes.end..bytes.end,
                bytes,
            });
        }
        finish_last(tree, &mut entries, gap);
        Some(Self {
            text,
            syntax: tree.syntax,
            open,
            close,
            entries,
        })
    }

    /// The brackets around the key at the byte `key`, and its index in them. A key on a line of
    /// TOML has none.
    pub(super) fn around(tree: &SyntaxTree<'a>, key: usize) -> Option<(Self, usize)> {
        let token = tree.tokens_in(0..key + 1).last()?;
        let brackets = Self::at(tree, token.bracket?)?;
        let holds = |entry: &Entry| entry.bytes.contains(&key);
        let index = brackets.entries.iter().position(holds)?;
        Some((brackets, index))
    }

    /// What follows a comma within a line: a space, or nothing in a minified file.
    pub(super) fn gap(&self) -> &'static str {
        let inside = &self.text[self.open..self.close];
        let is_tight = |entry: &Entry| {
            let next = entry.comma.map(|comma| &self.text[comma + 1..self.close]);
            next.is_some_and(|next| next.starts_with(|c: char| !c.is_whitespace()))
        };
        let is_minified = inside.contains(':') && !inside.contains([' ', '\n']);
        if is_minified || self.entries.iter().any(is_tight) {
            ""
        } else {
            " "
        }
    }

    /// Returns the text without an entry, and that entry.
    pub(super) fn remove(&self, index: usize) -> (String, LooseEntry) {
        let text = self.text;
        let entry = &self.entries[index];
        let before = index.checked_sub(1).map(|before| &self.entries[before]);
        let mut bytes = entry.head.start..entry.trail.end;
        let is_first_on_line = starts_line(text, bytes.start);
        let has_nothing_after = ends_line(text, bytes.end) || index + 1 == self.entries.len();
        if is_first_on_line && ends_line(text, bytes.end) {
            bytes = line_start(text, bytes.start)..line_end(text, bytes.end) + 1;
        } else if !is_first_on_line && before.is_some() && has_nothing_after {
            bytes.start = text[..bytes.start].trim_end_matches([' ', '\t']).len();
        } else {
            bytes.end = text.len() - text[bytes.end..].trim_start_matches([' ', '\t']).len();
        }
        // A list with no comma at its end keeps that style.
        let comma = entry.comma.or_else(|| before?.comma);
        let rest = match comma.filter(|comma| !bytes.contains(comma)) {
            Some(comma) if comma < bytes.start => {
                replaced(&replaced(text, bytes, ""), comma..comma + 1, "")
            }
            Some(comma) => replaced(&replaced(text, comma..comma + 1, ""), bytes, ""),
            None => replaced(text, bytes, ""),
        };
        let loose = LooseEntry {
            head: text[entry.head.clone()].to_owned(),
            trail: text[entry.trail.clone()].to_owned(),
        };
        (rest, loose)
    }

    pub(super) fn insert_before(&self, index: usize, new: &LooseEntry) -> String {
        let LooseEntry { head, trail } = new;
        let at = self.entries[index].head.start;
        let line = format!("\n{}", indent(self.text, at));
        let is_first_on_line = starts_line(self.text, at);
        let has_own_line = is_first_on_line && self.is_last_on_line(index);
        let written = if has_own_line || (is_first_on_line && new.needs_own_line()) {
            format!("{head},{trail}{line}")
        } else if new.needs_own_line() {
            format!("{line}{head},{trail}{line}")
        } else {
            format!("{head},{}", self.gap())
        };
        replaced(self.text, at..at, &written)
    }

    pub(super) fn insert_after(&self, index: usize, new: &LooseEntry) -> String {
        let LooseEntry { head, trail } = new;
        let text = self.text;
        let entry = &self.entries[index];
        let has_own_line = starts_line(text, entry.head.start) && self.is_last_on_line(index);
        if !has_own_line && !new.needs_own_line() && entry.trail.is_empty() {
            let at = entry.head.end;
            return replaced(text, at..at, &format!(",{}{head}", self.gap()));
        }
        let line = format!("\n{}", indent(text, entry.head.start));
        let mut at = entry.trail.end;
        let mut written = match entry.comma {
            // The comma is on a later line, so this list has them before its entries.
            Some(comma) if comma >= at => format!("\n{}, {head}{trail}", indent(text, comma)),
            Some(_) => format!("{line}{head},{trail}"),
            None => format!("{line}{head}{trail}"),
        };
        if ends_line(text, at) {
            at = line_end(text, at);
        } else if !trail.is_empty() {
            written += &line;
        }
        let text = replaced(text, at..at, &written);
        match entry.comma {
            Some(_) => text,
            None => replaced(&text, entry.head.end..entry.head.end, ","),
        }
    }

    /// Adds an entry that then has this index. With `expand`, an only entry gets a line of its own.
    pub(super) fn insert(&self, index: usize, new: &LooseEntry, expand: bool) -> String {
        match index {
            _ if self.entries.is_empty() => self.insert_only(new, expand),
            0 => self.insert_before(0, new),
            _ => self.insert_after(index.min(self.entries.len()) - 1, new),
        }
    }

    fn insert_only(&self, new: &LooseEntry, expand: bool) -> String {
        let LooseEntry { head, trail } = new;
        let text = self.text;
        let comma = if self.syntax == Syntax::Json { "" } else { "," };
        let outer = indent(text, self.open);
        let step = indent_step(text);
        let line = format!("{outer}{step}{head}{comma}{trail}\n");
        if starts_line(text, self.close) {
            let at = line_start(text, self.close);
            replaced(text, at..at, &line)
        } else if expand || new.needs_own_line() {
            replaced(text, self.close..self.close, &format!("\n{line}{outer}"))
        } else {
            replaced(text, self.close..self.close, head)
        }
    }

    fn is_last_on_line(&self, index: usize) -> bool {
        let end = self.entries[index].trail.end;
        let next = self.entries.get(index + 1);
        let has_line_above = index > 0 && starts_line(self.text, self.entries[index].head.start);
        match next {
            Some(next) => self.text[end..next.head.start].contains('\n'),
            None => has_line_above || self.text[end..self.close].contains('\n'),
        }
    }
}

/// Gives the last entry its comma and its share of the comments in the `gap` after it. Returns the
/// other comments.
fn finish_last(
    tree: &SyntaxTree,
    entries: &mut [Entry],
    mut gap: Range<usize>,
) -> Vec<Range<usize>> {
    let text = tree.text;
    let [others @ .., last] = entries else {
        return comments(tree, gap);
    };
    if let Some(comma) = tree
        .tokens_in(gap.clone())
        .iter()
        .find(|token| token.text == ",")
    {
        last.take_comments(text, &comments(tree, gap.start..comma.start), comma.start);
        last.comma = Some(comma.start);
        gap.start = comma.end();
        if !text[last.head.end..comma.start].contains('\n') {
            last.trail = gap.start..gap.start;
        }
    }
    // After the comma, a comment on a line of several entries may be about them all.
    let is_alone =
        (others.last()).is_none_or(|before| text[before.bytes.end..last.bytes.end].contains('\n'));
    if is_alone || last.comma.is_none() {
        last.take_comments(text, &comments(tree, gap.clone()), gap.end);
    }
    comments(tree, gap.start.max(last.trail.end)..gap.end)
}

impl Entry {
    /// Takes those of `comments` that follow it on its line. `next` is the token after them. If
    /// that is on the same line, and they are past the comma, they belong to the next entry.
    fn take_comments(&mut self, text: &str, comments: &[Range<usize>], next: usize) {
        let mut end = self.trail.end;
        for comment in comments {
            if text[end..comment.start].contains('\n') {
                break;
            }
            end = comment.end;
        }
        if text[end..next].contains('\n') {
            self.trail.end = end;
        } else if self.comma.is_none() {
            self.head.end = end;
            self.trail = end..end;
        }
    }
}

impl LooseEntry {
    pub(super) fn new(head: String) -> Self {
        Self {
            head,
            trail: String::new(),
        }
    }

    /// On a line with other entries, its comments would become theirs.
    fn needs_own_line(&self) -> bool {
        !self.trail.is_empty() || (self.head.starts_with(['/', '#']) && self.head.contains('\n'))
    }
}
