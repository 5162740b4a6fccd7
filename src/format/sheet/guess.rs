//! What the values under a header say about its column.
//!
//! A guess decides only whether a header with two meanings is read, and what a message suggests.

use super::{
    cells::{SheetCell, SheetRow},
    checks,
    columns::SheetColumn,
    dice::DieRange,
};
use crate::collections::{HashMap, HashSet};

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

    /// The likely column of a header that is not known, given the columns that are `taken`.
    pub(super) fn guess(
        &self,
        header: &SheetCell<'_>,
        taken: &[SheetColumn],
    ) -> Option<&'static str> {
        let values = self.under(header);
        let is_free = |column| !taken.contains(&column);
        let has_odds = [SheetColumn::Weight, SheetColumn::Chance, SheetColumn::Die]
            .iter()
            .any(|column| taken.contains(column));
        if values.is_empty() {
            return None;
        }
        if !values.iter().all(|text| starts_with_digit(text)) {
            let is_source = self.has_runs(header) && is_free(SheetColumn::Source);
            return is_source.then_some("source");
        }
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
        if values.iter().any(is_range) || has_odds {
            is_free(SheetColumn::Amount).then_some("amount")
        } else if !values.iter().any(is_chance) && !header.text.contains('%') {
            Some("weight")
        } else if values.iter().any(is_above_one) {
            Some("chance (%)")
        } else {
            Some("chance")
        }
    }

    /// A `# columns:` line for the `unknown` headers.
    pub(super) fn mapping_line(&self, unknown: &[&SheetCell<'_>], known: &[SheetColumn]) -> String {
        const MAX_LISTED: usize = 12;
        let unknown = &unknown[..unknown.len().min(MAX_LISTED)];
        // The items are usually the text with the most values, or else the first numbers.
        let variety = |header: &&&SheetCell<'_>| {
            let values = self.under(header);
            let is_text = !values.iter().all(|text| starts_with_digit(text));
            (is_text, is_text && !self.has_runs(header))
        };
        let item = unknown
            .iter()
            .rev()
            .max_by_key(variety)
            .map(|header| header.index);
        let mut taken = [known, &[SheetColumn::Item]].concat();
        let mut pairs = Vec::new();
        for header in unknown {
            let column = if item == Some(header.index) {
                Some("item")
            } else {
                self.guess(header, &taken)
            };
            taken.extend(
                column.and_then(|name| name.split(' ').next()?.parse::<SheetColumn>().ok()),
            );
            pairs.push(format!("{}={}", header.text, column.unwrap_or("ignore")));
        }
        format!("# columns: {}", pairs.join(", "))
    }
}

pub(super) fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}
