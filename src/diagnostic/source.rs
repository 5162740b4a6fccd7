//! The text of a file, and the conversion from byte offsets to lines and columns.

use std::{ops::Range, sync::OnceLock};

use super::{
    cell_map::CellMap,
    message::{Diagnostic, Excerpt, Severity},
    path::FilePath,
    problem::Problem,
};

/// The text of a file, which is kept so that errors can quote it.
#[derive(Debug)]
pub(crate) struct Source {
    pub(crate) path: FilePath,
    pub(crate) text: String,
    pub(crate) cells: CellMap,
    line_starts: OnceLock<Vec<usize>>,
    /// The number of characters before each block of bytes. It makes columns fast to count in a
    /// minified file, where all errors are on one long line.
    block_starts: OnceLock<Vec<usize>>,
}

impl Source {
    pub(crate) fn new(path: FilePath, text: String) -> Self {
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
        let mut diagnostic = Diagnostic {
            line: index as u32 + 1,
            column: (self.characters_before(start) - self.characters_before(line_start)) as u32 + 1,
            excerpt: Some(Excerpt::new(line, marked)),
            ..Diagnostic::from_problem(severity, self.path, problem)
        };
        if let Some(cell) = self.cells.address(start) {
            diagnostic.tab = Some(cell.tab);
            diagnostic.line = cell.row + 1;
            diagnostic.column = cell.column + 1;
        }
        diagnostic
    }
}
