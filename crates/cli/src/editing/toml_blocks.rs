//! The parts of TOML that have no brackets around them: headers, and the lines below them.

use std::ops::Range;

use bevy_loot_core::internal::{SpanTree, SyntaxTree};

use super::brackets::{comments, line_end, line_start, own_comments, replaced};

/// A header, or a key with its value.
pub(super) struct Statement {
    pub(super) bytes: Range<usize>,
    /// Its whole lines, with its own comments and its last `\n`.
    pub(super) lines: Range<usize>,
}

/// The statements of a text that ends in `\n`.
pub(super) struct Statements<'a> {
    text: &'a str,
    all: Vec<Statement>,
}

impl<'a> Statements<'a> {
    pub(super) fn new(tree: &SyntaxTree<'a>) -> Self {
        let text = tree.text;
        let mut all: Vec<Statement> = Vec::new();
        for node in &tree.nodes[1..] {
            let last_end = all.last().map_or(0, |last| last.bytes.end);
            let bytes = node.bytes.clone();
            if bytes.start >= last_end {
                let mut above = comments(tree, last_end..bytes.start);
                // `#:schema` is about the whole file.
                above.retain(|comment| !text[comment.start..].starts_with("#:"));
                let lines = line_start(text, own_comments(text, &above, bytes.start))
                    ..text.len().min(line_end(text, bytes.end) + 1);
                all.push(Statement { bytes, lines });
            }
        }
        Self { text, all }
    }

    fn index_of(&self, byte: usize) -> usize {
        let after = self.all.partition_point(|it| it.bytes.start <= byte);
        after.saturating_sub(1)
    }

    pub(super) fn at(&self, byte: usize) -> Option<&Statement> {
        self.all.get(self.index_of(byte))
    }

    /// The header that `table` starts with, such as `[[drops]]`.
    pub(super) fn header(&self, table: &SpanTree) -> Option<&Statement> {
        let is_header = |statement: &&Statement| {
            statement.bytes == table.value && self.text[table.value.clone()].starts_with('[')
        };
        self.at(table.value.start).filter(is_header)
    }

    /// The lines of a value and of all inside it. Other tables may stand between its parts.
    pub(super) fn blocks(&self, value: &SpanTree) -> Vec<Range<usize>> {
        let mut indexes = Vec::new();
        let mut open = vec![value];
        while let Some(spans) = open.pop() {
            indexes.push(self.index_of(spans.value.start));
            open.extend(spans.fields.values().chain(&spans.entries));
        }
        indexes.sort_unstable();
        indexes.dedup();
        let runs = indexes.chunk_by(|one, next| one + 1 == *next);
        runs.map(|run| self.all[run[0]].lines.start..self.all[run[run.len() - 1]].lines.end)
            .collect()
    }

    /// Returns the text without an entry of an array of tables, and the text of that entry.
    pub(super) fn remove(&self, entry: &SpanTree) -> (String, String) {
        let mut rest = self.text.to_owned();
        let mut removed = String::new();
        for mut block in self.blocks(entry).into_iter().rev() {
            removed.insert_str(0, &self.text[block.clone()]);
            // One empty line goes with it, unless that leaves a heading directly above the next entry.
            let is_last = block.end == rest.len();
            let has_gap_above = rest[..block.start].ends_with("\n\n");
            if rest[block.end..].starts_with('\n') && (has_gap_above || block.start == 0) {
                block.end += 1;
            } else if is_last && has_gap_above {
                block.start -= 1;
            }
            rest.replace_range(block, "");
        }
        (rest, removed)
    }

    /// Adds `block` before or after an entry of an array of tables.
    pub(super) fn insert(&self, neighbour: &SpanTree, is_after: bool, block: &str) -> String {
        let blocks = self.blocks(neighbour);
        let (start, end) = (blocks[0].start, blocks[blocks.len() - 1].end);
        let is_spaced = self.text[..start].ends_with("\n\n")
            || self.text[end..].starts_with('\n')
            || (start == 0 && end == self.text.len());
        let gap = if is_spaced { "\n" } else { "" };
        if is_after {
            replaced(self.text, end..end, &format!("{gap}{block}"))
        } else {
            replaced(self.text, start..start, &format!("{block}{gap}"))
        }
    }
}
