//! A tab's cells, as both formats of workbook give them.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use calamine::{Data, Dimensions, Sheet, SheetType, SheetVisible};

use crate::{
    Limit,
    diagnostic::{
        Problem,
        characters::{normalize_name, trim},
    },
    format::sheet::cells::CellKind,
};

/// A row and a column, starting at 0.
pub(super) type Position = (u32, u32);

pub(in crate::format::sheet) struct UnpackedTab {
    pub(in crate::format::sheet) name: String,
    pub(in crate::format::sheet) is_hidden: bool,
    /// The cells that are not empty.
    pub(in crate::format::sheet) cells: BTreeMap<Position, UnpackedCell>,
}

#[derive(Clone)]
pub(in crate::format::sheet) struct UnpackedCell {
    pub(in crate::format::sheet) text: String,
    pub(in crate::format::sheet) kind: CellKind,
    pub(in crate::format::sheet) is_merged: bool,
    pub(in crate::format::sheet) is_wide: bool,
}

/// The unit that a cell's format gives to its number.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum NumberUnit {
    Plain,
    /// 0.25 is shown as `25%`.
    Percent,
    /// The format only adds a sign, so 25 is shown as `25%`.
    Sign(char),
}

impl UnpackedTab {
    /// Returns `None` for a chart or a macro.
    pub(super) fn new(sheet: &Sheet) -> Option<Self> {
        (sheet.typ == SheetType::WorkSheet).then(|| Self {
            name: normalize_name(&sheet.name).into_owned(),
            is_hidden: sheet.visible != SheetVisible::Visible,
            cells: BTreeMap::new(),
        })
    }

    pub(super) fn insert(
        &mut self,
        position: Position,
        value: &Data,
        unit: NumberUnit,
        size: &mut SizeLimit,
    ) -> Result<(), Problem> {
        let (text, kind) = match value {
            Data::Empty => return Ok(()),
            Data::String(text) => {
                size.count(text.len() as u64)?;
                (trim(text).replace("\r\n", "\n"), CellKind::Text)
            }
            Data::Bool(value) => (value.to_string().to_uppercase(), CellKind::Text),
            Data::Int(number) => (number_text(*number as f64, unit), CellKind::Number),
            Data::Float(number) => (number_text(*number, unit), CellKind::Number),
            Data::DateTime(date) if date.is_duration() || !(1.0..3e6).contains(&date.as_f64()) => {
                let minutes = (date.as_f64() * 24.0 * 60.0).round() as u64;
                (
                    format!("{}:{:02}", minutes / 60, minutes % 60),
                    CellKind::Date,
                )
            }
            Data::DateTime(date) => {
                let (year, month, day, ..) = date.to_ymd_hms_milli();
                (format!("{year}-{month:02}-{day:02}"), CellKind::Date)
            }
            Data::DateTimeIso(text) | Data::DurationIso(text) => (text.clone(), CellKind::Date),
            Data::Error(error) => (error.to_string(), CellKind::Error),
        };
        if kind != CellKind::Text {
            size.count(text.len() as u64)?;
        }
        if !text.is_empty() {
            self.set(position, text, kind);
        } else if kind != CellKind::Text {
            self.set(position, "?".to_owned(), kind);
        }
        Ok(())
    }

    pub(super) fn insert_missing_result(&mut self, position: Position) {
        self.set(position, "=?".to_owned(), CellKind::NoResult);
    }

    /// Notes that a cell has a formula, which matters if the cell looks empty.
    pub(super) fn insert_formula(&mut self, position: Position) {
        if !self.cells.contains_key(&position) {
            self.set(position, "=\"\"".to_owned(), CellKind::Blank);
        }
    }

    fn set(&mut self, position: Position, text: String, kind: CellKind) {
        let cell = UnpackedCell {
            text,
            kind,
            is_merged: false,
            is_wide: false,
        };
        self.cells.insert(position, cell);
    }

    /// Repeats each merged cell on the rows that it covers, unless they are empty.
    pub(super) fn fill_merged(
        &mut self,
        merged: &[Dimensions],
        size: &mut SizeLimit,
    ) -> Result<(), Problem> {
        let rows: BTreeSet<u32> = self.cells.keys().map(|(row, _)| *row).collect();
        for area in merged {
            let (top, column) = area.start;
            let Some(cell) = self.cells.get_mut(&area.start) else {
                continue;
            };
            cell.is_wide = area.end.1 > column;
            if area.end.0 <= top {
                continue;
            }
            let copy = UnpackedCell {
                is_merged: true,
                ..cell.clone()
            };
            for &row in rows.range(top + 1..=area.end.0) {
                size.count(SizeLimit::PER_CELL + copy.text.len() as u64)?;
                self.cells.insert((row, column), copy.clone());
            }
        }
        Ok(())
    }
}

/// Writes the 15 digits that a spreadsheet keeps, so that the result of `=0.1+0.2` is 0.3.
fn number_text(number: f64, unit: NumberUnit) -> String {
    let rounded = |number: f64| format!("{number:.14e}").parse().unwrap_or(number);
    match unit {
        NumberUnit::Plain if number.fract() == 0.0 => number.to_string(),
        NumberUnit::Plain => rounded(number).to_string(),
        NumberUnit::Percent => format!("{}%", rounded(number * 100.0)),
        NumberUnit::Sign(sign) => format!("{}{sign}", rounded(number)),
    }
}

/// Counts unpacked bytes against the limit on a file's size.
#[derive(Default)]
pub(super) struct SizeLimit(u64);

impl SizeLimit {
    /// What a cell counts as where the file does not spell it out.
    pub(super) const PER_CELL: u64 = 16;

    pub(super) fn count(&mut self, bytes: u64) -> Result<(), Problem> {
        self.0 = self.0.saturating_add(bytes);
        if self.0 <= Limit::FileSize.max() {
            return Ok(());
        }
        let problem = Problem::new(format!(
            "unpacked, this workbook exceeds {}",
            Limit::FileSize
        ));
        Err(problem
            .help("remove pictures and cells far from the drops, or split it into several files"))
    }
}

pub(super) fn damaged(error: impl fmt::Display) -> Problem {
    Problem::new(format!("the workbook is cut off or damaged: {error}"))
        .help("if a save is under way, wait for it; if not, save it again as .xlsx or .ods")
}

pub(super) fn has_password() -> Problem {
    Problem::new("this workbook has a password").help("save it without one")
}
