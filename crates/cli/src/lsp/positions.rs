//! Converts between the library's positions and the protocol's, which count UTF-16 units from 0.

use bevy_loot_core::format::{TextPosition, TextRange};
use gen_lsp_types::{Position, Range};

/// The conversions for one text.
pub struct Positions {
    /// The characters that take two units, such as emoji, in order.
    wide: Vec<TextPosition>,
    /// Whether the editor's text starts with a byte-order mark, which the library does not count.
    has_mark: bool,
}

impl Positions {
    pub fn new(text: &str, has_mark: bool) -> Self {
        let mut wide = Vec::new();
        for (line, text) in (1..)
            .zip(text.split('\n'))
            .filter(|(_, text)| !text.is_ascii())
        {
            for (column, character) in (1..).zip(text.chars()) {
                if character.len_utf16() == 2 {
                    wide.push(TextPosition { line, column });
                }
            }
        }
        Self { wide, has_mark }
    }

    fn wide_in(&self, line: u32) -> &[TextPosition] {
        let start = self.wide.partition_point(|wide| wide.line < line);
        let end = self.wide.partition_point(|wide| wide.line <= line);
        &self.wide[start..end]
    }

    fn mark_in(&self, line: u32) -> u32 {
        u32::from(self.has_mark && line == 1)
    }

    pub fn position(&self, position: TextPosition) -> Position {
        let TextPosition { line, column } = position;
        let wide_before = self
            .wide_in(line)
            .partition_point(|wide| wide.column < column);
        Position::new(
            line - 1,
            column - 1 + wide_before as u32 + self.mark_in(line),
        )
    }

    pub fn range(&self, range: TextRange) -> Range {
        Range::new(self.position(range.start), self.position(range.end))
    }

    /// A position inside a character becomes the one before it.
    pub fn read(&self, position: Position) -> TextPosition {
        let line = position.line.saturating_add(1);
        let mut column = position
            .character
            .saturating_sub(self.mark_in(line))
            .saturating_add(1);
        for wide in self.wide_in(line) {
            if wide.column < column {
                column -= 1;
            }
        }
        TextPosition { line, column }
    }
}
