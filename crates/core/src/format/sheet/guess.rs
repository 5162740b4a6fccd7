//! What the values under a header say about its column.
//!
//! A guess decides only whether a header with two meanings is read, and what a message suggests.

use super::{
    cells::{SheetCell, SheetRow},
    checks,
    columns::SheetColumn,
    dice::DieRange,
};
use crate::support::collections::{HashMap, HashSet};

/// The cells below the headers.
pub(super) struct ColumnValues<'a> {
    by_index: HashMap<usize, Vec<&'a str>>,
    row_count: usize,
}

impl<'a> ColumnValues<'a> {
    pub(super) fn new(header: &SheetRow<'_>, below: &'a [SheetRow<'a>]) -> Self {
        let mut values = Self {
            by_index: HashMap::default(),
            row_count: 0,
        };
        for row in below {
            let is_skipped = row.comment().is_some()
                || checks::repeats_headers(row, header)
                || checks::is_line(row)
                || (values.row_count == 0 && checks::is_row_of_types(row));
            if is_skipped {
                continue;
            }
            values.row_count += 1;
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

    pub(super) fn row_count(&self) -> usize {
        self.row_count
    }

    pub(super) fn under(&self, header: &SheetCell<'_>) -> &[&'a str] {
        self.by_index.get(&header.index).map_or(&[], Vec::as_slice)
    }

    /// Whether a value is on several rows, or stands for the empty cells below it.
    pub(super) fn repeats(&self, header: &SheetCell<'_>) -> bool {
        let values = self.under(header);
        let distinct = values.iter().collect::<HashSet<_>>().len();
        distinct < values.len() || (distinct > 1 && 2 * distinct <= self.row_count)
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

    fn is_text(&self, header: &SheetCell<'_>) -> bool {
        !self
            .under(header)
            .iter()
            .all(|text| starts_with_digit(text))
    }

    /// The likely column and unit of a header that is not known, given the columns that are `taken`.
    pub(super) fn guess(
        &self,
        header: &SheetCell<'_>,
        taken: &[SheetColumn],
    ) -> Option<(SheetColumn, &'static str)> {
        use SheetColumn::{Amount, Chance, Die, Source, Weight};
        let values = self.under(header);
        let is_range = |text: &&str| {
            DieRange::parse(text).is_some() && !text.bytes().all(|byte| byte.is_ascii_digit())
        };
        let is_chance = |text: &&str| {
            text.contains(['%', '/'])
                || text.contains(" in ")
                || text.starts_with("0.")
                || text.starts_with("0,")
        };
        let is_above_one = |text: &&str| text.parse().is_ok_and(|number: f64| number > 1.0);
        let has_odds = [Weight, Chance, Die]
            .iter()
            .any(|column| taken.contains(column));
        let guess = if self.is_text(header) {
            self.has_runs(header).then_some((Source, ""))
        } else if values.iter().any(is_range) {
            Some((Amount, ""))
        } else if has_odds || values.is_empty() {
            None
        } else if !values.iter().any(is_chance) && !header.text.contains('%') {
            Some((Weight, ""))
        } else if values.iter().any(is_above_one) {
            Some((Chance, " (%)"))
        } else {
            Some((Chance, ""))
        };
        guess.filter(|(column, _)| !taken.contains(column))
    }

    /// A `# columns:` line for the `unknown` headers of a sheet that has no item.
    pub(super) fn mapping_line(&self, unknown: &[&SheetCell<'_>], known: &[SheetColumn]) -> String {
        const MAX_LISTED: usize = 12;
        let unknown = &unknown[..unknown.len().min(MAX_LISTED)];
        let items = self.likely_items(unknown);
        let is_wide = items.len() > 1;
        let mut taken = known.to_vec();
        let mut number = String::new();
        let mut pairs = Vec::new();
        for header in unknown {
            let guess = if let Some(slot) = items.iter().position(|item| *item == header.index) {
                if is_wide {
                    number = (slot + 1).to_string();
                    taken = [known, &[SheetColumn::Source]].concat();
                }
                Some((SheetColumn::Item, ""))
            } else if is_wide && number.is_empty() {
                let is_source = self.is_text(header) && !taken.contains(&SheetColumn::Source);
                is_source.then_some((SheetColumn::Source, ""))
            } else {
                self.guess(header, &taken)
            };
            taken.extend(guess.map(|(column, _)| column));
            pairs.push(match guess {
                Some((column, unit)) => format!("{}={column}{number}{unit}", header.text),
                None => format!("{}=ignore", header.text),
            });
        }
        format!("# columns: {}", pairs.join(", "))
    }

    /// The indices of the columns of items. Several have text, each with numbers on its right. One
    /// alone is the first text that is not in runs, or else the first numbers.
    fn likely_items(&self, unknown: &[&SheetCell<'_>]) -> Vec<usize> {
        let is_drop = |pair: &&[&SheetCell<'_>]| self.is_text(pair[0]) && !self.is_text(pair[1]);
        let drops: Vec<_> = unknown
            .windows(2)
            .filter(is_drop)
            .map(|pair| pair[0].index)
            .collect();
        if drops.len() > 1 {
            return drops;
        }
        let fit = |header: &&&SheetCell<'_>| {
            let is_text = self.is_text(header);
            (
                is_text && !self.has_runs(header),
                drops.contains(&header.index),
                is_text,
            )
        };
        // Of equal ones, this takes the last.
        let best = unknown.iter().rev().max_by_key(fit);
        best.map(|header| header.index).into_iter().collect()
    }
}

pub(super) fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}
