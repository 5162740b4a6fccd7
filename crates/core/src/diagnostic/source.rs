//! The text of a file, and the conversion from byte offsets to lines and columns.

#![allow(missing_docs, reason = "only `internal` exports these")]

use std::{ops::Range, sync::OnceLock};

use super::{
    cell_map::CellMap,
    fix::{Fix, TextPosition, TextRange},
    message::{Diagnostic, Excerpt, Marked, Severity},
    path::FilePath,
    problem::Problem,
};

/// The text of a file, which is kept so that errors can quote it.
#[derive(Debug)]
pub struct Source {
    pub path: FilePath,
    pub text: String,
    pub cells: CellMap,
    line_starts: OnceLock<Vec<usize>>,
    /// The number of characters before each block of bytes. It makes columns fast to count in a
    /// minified file, where all errors are on one long line.
    block_starts: OnceLock<Vec<usize>>,
}

impl Source {
    pub fn new(path: FilePath, text: String) -> Self {
        Self {
            path,
            text,
            cells: CellMap::default(),
            line_starts: OnceLock::new(),
            block_starts: OnceLock::new(),
        }
    }

    /// The byte at which each line starts.
    pub(crate) fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            std::iter::once(0)
                .chain(self.text.match_indices('\n').map(|(at, _)| at + 1))
                .collect()
        })
    }

    pub(super) fn line_index(&self, byte: usize) -> usize {
        self.line_starts().partition_point(|&start| start <= byte) - 1
    }

    fn characters_before(&self, byte: usize) -> usize {
        const BLOCK: usize = 1024;
        // In UTF-8, every byte but those of the form 10xxxxxx starts a character.
        let count = |bytes: &[u8]| bytes.iter().filter(|byte| **byte & 0xC0 != 0x80).count();
        let starts = self.block_starts.get_or_init(|| {
            let mut starts = vec![0];
            for block in self.text.as_bytes().chunks(BLOCK) {
                starts.push(starts[starts.len() - 1] + count(block));
            }
            starts
        });
        starts[byte / BLOCK] + count(&self.text.as_bytes()[byte - byte % BLOCK..byte])
    }

    /// The line and the column of a byte.
    pub fn position(&self, byte: usize) -> TextPosition {
        let byte = self.text.floor_char_boundary(byte);
        let index = self.line_index(byte);
        let line_start = self.line_starts()[index];
        TextPosition {
            line: index as u32 + 1,
            column: (self.characters_before(byte) - self.characters_before(line_start)) as u32 + 1,
        }
    }

    /// The byte at a position, or at the end of its line or of the text if it is past those.
    pub fn byte(&self, position: TextPosition) -> usize {
        let index = position.line.saturating_sub(1) as usize;
        let Some(&start) = self.line_starts().get(index) else {
            return self.text.len();
        };
        let line = self.text[start..].split('\n').next().unwrap_or_default();
        let column = line
            .char_indices()
            .nth(position.column.saturating_sub(1) as usize);
        start + column.map_or(line.len(), |(at, _)| at)
    }

    pub fn range(&self, bytes: Range<usize>) -> TextRange {
        TextRange {
            start: self.position(bytes.start),
            end: self.position(bytes.end),
        }
    }

    fn fixes(&self, bytes: Range<usize>, problem: &Problem) -> Vec<Fix> {
        let marked = &self.text[bytes.clone()];
        let replacements = problem.replacements.iter();
        replacements
            .filter_map(|replacement| replacement.find(marked, problem.offset.is_some()))
            .map(|(inside, text)| Fix {
                range: self.range(bytes.start + inside.start..bytes.start + inside.end),
                text: text.to_owned(),
            })
            .collect()
    }

    /// Creates a diagnostic about these bytes of the text.
    pub(crate) fn diagnostic(
        &self,
        severity: Severity,
        bytes: Range<usize>,
        problem: Problem,
    ) -> Diagnostic {
        let start = self.text.floor_char_boundary(bytes.start);
        let index = self.line_index(start);
        let line_start = self.line_starts()[index];
        let line_end = self
            .line_starts()
            .get(index + 1)
            .map_or(self.text.len(), |next| next - 1);
        let line = &self.text[line_start..line_end];
        let marked =
            start - line_start..line.floor_char_boundary(bytes.end.max(start) - line_start);
        let excerpt = Excerpt::new(line, marked);
        if let Some(cell) = self.cells.address(start) {
            return Diagnostic {
                tab: Some(cell.tab),
                line: cell.row + 1,
                column: cell.column + 1,
                marked: Some(Box::new(Marked {
                    excerpt,
                    range: None,
                    fixes: Vec::new(),
                })),
                ..Diagnostic::from_problem(severity, self.path, problem)
            };
        }
        let bytes = start..self.text.ceil_char_boundary(bytes.end.max(start));
        let range = self.range(bytes.clone());
        Diagnostic {
            line: range.start.line,
            column: range.start.column,
            marked: Some(Box::new(Marked {
                excerpt,
                range: Some(range),
                fixes: self.fixes(bytes, &problem),
            })),
            ..Diagnostic::from_problem(severity, self.path, problem)
        }
    }
}
