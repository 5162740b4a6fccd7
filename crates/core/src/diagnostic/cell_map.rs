//! The cells of a workbook. A workbook has no text of its own, so its cells are written into one
//! for errors to quote, and this map leads from a byte of that text back to its cell.

use crate::Symbol;

/// Where a cell is. `row` and `column` start at 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CellAddress {
    pub(crate) tab: Symbol,
    pub(crate) row: u32,
    pub(crate) column: u32,
}

impl std::fmt::Display for CellAddress {
    /// Writes it as a spreadsheet does: `Wolf!C7`.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let letters = column_letters(self.column);
        let tab = super::text::printable(&self.tab);
        write!(f, "{tab}!{letters}{}", u64::from(self.row) + 1)
    }
}

/// The name of a column, such as `AB`. The first column is 0.
pub(crate) fn column_letters(column: u32) -> String {
    let mut letters = String::new();
    let mut rest = u64::from(column) + 1;
    while rest > 0 {
        letters.insert(0, char::from(b'A' + ((rest - 1) % 26) as u8));
        rest = (rest - 1) / 26;
    }
    letters
}

/// The byte at which each cell starts, in order. It is empty for a file of text.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct CellMap(Vec<(usize, CellAddress)>);

impl CellMap {
    #[cfg(feature = "workbooks")]
    pub(crate) fn push(&mut self, start: usize, tab: Symbol, row: u32, column: u32) {
        self.0.push((start, CellAddress { tab, row, column }));
    }

    pub fn address(&self, byte: usize) -> Option<CellAddress> {
        let after = self.0.partition_point(|(start, _)| *start <= byte);
        Some(self.0[after.checked_sub(1)?].1)
    }
}
