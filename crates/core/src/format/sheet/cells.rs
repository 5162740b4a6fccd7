//! Splits a sheet into rows and cells.
//!
//! The `csv` crate gives no position for a cell, and after an unclosed quote it reads the rest of
//! the file as one cell.

#![allow(missing_docs, reason = "only `internal` exports these")]

use std::{borrow::Cow, ops::Range};

use crate::{
    Symbol,
    diagnostic::characters::{is_blank, trim},
};

/// A tab of a workbook, or a whole CSV file.
pub struct SheetTab<'a> {
    /// `None` in a CSV file.
    pub(super) name: Option<Symbol>,
    /// `None` in a workbook.
    pub separator: Option<char>,
    /// The rows that are not empty.
    pub rows: Vec<SheetRow<'a>>,
    /// The length of the file's text.
    pub(super) end: usize,
    /// The empty columns of a workbook that come before the cells with the index 0.
    pub(super) margin: usize,
    pub(super) is_hidden: bool,
}

#[derive(Clone, Debug)]
pub struct SheetCell<'a> {
    /// Without its quotes, and trimmed. Never empty.
    pub text: Cow<'a, str>,
    pub bytes: Range<usize>,
    /// Its column, starting at 0.
    pub index: usize,
    pub(super) kind: CellKind,
    /// Whether it is a lower part of a merged cell, and so repeats the cell above.
    pub(super) is_merged: bool,
    /// Whether it is merged with the cells on its right.
    pub(super) is_wide: bool,
    /// Whether a mapping's `values` gave its text, or several drops of its row share it.
    pub(super) is_indirect: bool,
}

impl<'a> SheetCell<'a> {
    pub(super) fn new(text: impl Into<Cow<'a, str>>, bytes: Range<usize>, index: usize) -> Self {
        Self {
            text: text.into(),
            bytes,
            index,
            kind: CellKind::Text,
            is_merged: false,
            is_wide: false,
            is_indirect: false,
        }
    }
}

/// What a cell holds. Only a workbook has kinds other than `Text`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(feature = "workbooks"), allow(dead_code))]
pub(super) enum CellKind {
    Text,
    /// Its text has a decimal point, no thousands separator, and a `%` if the cell shows one.
    Number,
    /// A date or a time.
    Date,
    /// The error of a formula.
    Error,
    /// A formula whose result was not saved.
    NoResult,
    /// A formula whose result is empty text.
    Blank,
}

#[derive(Clone, Debug)]
pub struct SheetRow<'a> {
    /// The cells that are not empty. Excel can pad a row with thousands of empty cells.
    pub(super) cells: Vec<SheetCell<'a>>,
    /// The formulas that look like empty cells.
    pub(super) blanks: Vec<SheetCell<'a>>,
    /// As a spreadsheet shows it, starting at 1.
    pub(super) number: u32,
    /// How many cells it has, empty or not.
    pub width: usize,
    pub bytes: Range<usize>,
}

impl<'a> SheetRow<'a> {
    pub fn at(&self, index: usize) -> Option<&SheetCell<'a>> {
        self.cells
            .binary_search_by_key(&index, |cell| cell.index)
            .ok()
            .map(|found| &self.cells[found])
    }

    /// If the row starts with `#` or `//`, the rest of its first cell.
    pub(super) fn comment(&self) -> Option<&str> {
        let first = self.at(0).filter(|cell| cell.kind != CellKind::Error)?;
        first
            .text
            .strip_prefix(['#', '＃'])
            .or_else(|| first.text.strip_prefix("//"))
    }
}

/// The byte of a quote that opens a cell and is never closed.
#[derive(Clone, Copy, Debug)]
pub(super) struct UnclosedQuote(pub(super) usize);

/// Iterates over the rows that are not empty. It stops after an error.
pub(super) struct SheetRows<'a> {
    pub(super) text: &'a str,
    pub(super) at: usize,
    pub(super) separator: char,
    /// The number of the last row.
    pub(super) number: u32,
}

impl<'a> Iterator for SheetRows<'a> {
    type Item = Result<SheetRow<'a>, UnclosedQuote>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.at < self.text.len() {
            match self.row() {
                Ok(row) if row.cells.is_empty() => {}
                Ok(row) => return Some(Ok(row)),
                Err(error) => {
                    self.at = self.text.len();
                    return Some(Err(error));
                }
            }
        }
        None
    }
}

impl<'a> SheetRows<'a> {
    fn row(&mut self) -> Result<SheetRow<'a>, UnclosedQuote> {
        self.number += 1;
        let mut row = SheetRow {
            cells: Vec::new(),
            blanks: Vec::new(),
            number: self.number,
            width: 0,
            bytes: self.at..self.at,
        };
        loop {
            let (text, bytes) = self.cell()?;
            if !text.is_empty() {
                row.cells.push(SheetCell::new(text, bytes, row.width));
            }
            row.width += 1;
            row.bytes.end = self.at;
            let end = self.text[self.at..].chars().next();
            self.at += end.map_or(0, char::len_utf8);
            if end != Some(self.separator) {
                row.cells.shrink_to_fit();
                return Ok(row);
            }
        }
    }

    fn ends_cell(&self, c: char) -> bool {
        c == self.separator || c == '\n'
    }

    fn after_padding(&self, from: usize) -> usize {
        self.text.len()
            - self.text[from..]
                .trim_start_matches(|c| is_blank(c) && !self.ends_cell(c))
                .len()
    }

    /// Reads up to the next separator or line end.
    fn cell(&mut self) -> Result<(Cow<'a, str>, Range<usize>), UnclosedQuote> {
        let start = self.after_padding(self.at);
        let rest = &self.text[start..];
        if let Some(quoted) = rest.strip_prefix('"') {
            let inside = &quoted[..closing_quote(quoted).ok_or(UnclosedQuote(start))?];
            let end = start + inside.len() + 2;
            self.at = self.after_padding(end);
            if self.text[self.at..]
                .chars()
                .next()
                .is_none_or(|next| self.ends_cell(next))
            {
                let text = trim(inside);
                let text = if text.contains('"') {
                    text.replace("\"\"", "\"").into()
                } else {
                    text.into()
                };
                return Ok((text, start..end));
            }
            // Text follows the closing quote. In `"Lucky" coin`, the quotes are part of the cell.
            // But if a separator is between them, the second quote belongs to another cell.
            if inside.contains(|c| self.ends_cell(c)) {
                return Err(UnclosedQuote(start));
            }
        }
        let written = &rest[..rest.find(|c| self.ends_cell(c)).unwrap_or(rest.len())];
        self.at = start + written.len();
        let text = trim(written);
        Ok((text.into(), start..start + text.len()))
    }
}

/// The first quote that is not doubled.
fn closing_quote(text: &str) -> Option<usize> {
    let mut from = 0;
    loop {
        let quote = from + text[from..].find('"')?;
        if !text[quote + 1..].starts_with('"') {
            return Some(quote);
        }
        from = quote + 2;
    }
}
