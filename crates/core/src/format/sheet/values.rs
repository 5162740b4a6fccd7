//! The values under each header.

use super::{
    cells::{SheetCell, SheetRow},
    checks,
};
use crate::support::collections::{HashMap, HashSet};

/// The cells below the headers.
pub(super) struct ColumnValues<'a> {
    by_index: HashMap<usize, Vec<&'a str>>,
    /// Without comments, and other rows that hold no values.
    pub(super) rows: Vec<&'a SheetRow<'a>>,
}

impl<'a> ColumnValues<'a> {
    pub(super) fn new(header: &SheetRow<'_>, below: &'a [SheetRow<'a>]) -> Self {
        let mut values = Self {
            by_index: HashMap::default(),
            rows: Vec::new(),
        };
        for row in below {
            let is_skipped = row.comment().is_some()
                || checks::repeats_headers(row, header)
                || checks::is_line(row)
                || (values.rows.is_empty() && checks::is_row_of_types(row));
            if is_skipped {
                continue;
            }
            values.rows.push(row);
            for cell in row
                .cells
                .iter()
                .filter(|cell| !checks::is_placeholder(&cell.text))
            {
                values
                    .by_index
                    .entry(cell.index)
                    .or_default()
                    .push(&cell.text);
            }
        }
        values
    }

    pub(super) fn under(&self, header: &SheetCell<'_>) -> &[&'a str] {
        self.by_index.get(&header.index).map_or(&[], Vec::as_slice)
    }

    /// Whether a value is on several rows, or stands for the empty cells below it.
    pub(super) fn repeats(&self, header: &SheetCell<'_>) -> bool {
        let values = self.under(header);
        let distinct = values.iter().collect::<HashSet<_>>().len();
        distinct < values.len() || (distinct > 1 && 2 * distinct <= self.rows.len())
    }

    /// Whether it has several values, each in one run of rows, as a column of monsters has.
    pub(super) fn has_runs(&self, header: &SheetCell<'_>) -> bool {
        let values = self.under(header);
        let runs = values.chunk_by(|a, b| a == b).count();
        runs > 1 && runs == values.iter().collect::<HashSet<_>>().len() && self.repeats(header)
    }

    /// Whether two columns change on the same rows, as a monster's id and its name do.
    pub(super) fn change_together(&self, one: &SheetCell<'_>, other: &SheetCell<'_>) -> bool {
        let runs = |header| self.under(header).chunk_by(|a, b| a == b).map(<[_]>::len);
        runs(one).eq(runs(other))
    }

    /// Whether most of its values are numbers, or have a percentage in them.
    pub(super) fn has_numbers(&self, header: &SheetCell<'_>) -> bool {
        let is_number = |text: &&&str| {
            let digits = text.trim_start_matches(['.', '~', '\'']);
            (starts_with_digit(digits) && !checks::is_date(text)) || text.contains('%')
        };
        let values = self.under(header);
        !values.is_empty() && 2 * values.iter().filter(is_number).count() >= values.len()
    }

    /// Whether its values are 0, 1, 2 and so on, or start at 1.
    pub(super) fn counts_rows(&self, header: &SheetCell<'_>) -> bool {
        let numbers = || self.under(header).iter().map(|text| text.parse().ok());
        [0, 1].into_iter().any(|first| {
            let counted = (first..first + self.rows.len()).map(Some);
            numbers().eq(counted)
        })
    }

    /// The first cell of each column that has no header.
    pub(super) fn without_header(&self, header: &SheetRow<'_>) -> Vec<&'a SheetCell<'a>> {
        let mut seen = HashSet::default();
        let cells = self.rows.iter().flat_map(|row| &row.cells);
        let is_new = |cell: &&SheetCell<'_>| {
            header.at(cell.index).is_none()
                && !cell.text.starts_with('#')
                && seen.insert(cell.index)
        };
        cells.filter(is_new).collect()
    }

    /// Its first few values, for a message.
    pub(super) fn examples(&self, header: &SheetCell<'_>) -> String {
        let mut shown = Vec::new();
        for text in self.under(header).iter().take(1000) {
            let short = format!("`{text:.24}`");
            if shown.len() < 3 && !shown.contains(&short) {
                shown.push(short);
            }
        }
        if shown.is_empty() {
            return "no values".to_owned();
        }
        shown.join(", ")
    }
}

pub(super) fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

/// The value of a plain number or a percentage, without its sign.
pub(super) fn number(text: &str) -> Option<f64> {
    let digits = text.trim_end_matches(['%', '％']).trim_end();
    starts_with_digit(digits).then(|| digits.replace(',', ".").parse().ok())?
}
