//! Finds the rows and the columns of a tab that a mapping names.

use std::{collections::BTreeMap, ops::RangeInclusive};

use super::roles::{ColumnRoles, Mapping, TAB};
use crate::{
    diagnostic::{Problem, characters::normalize_name, column_letters},
    format::sheet::{
        cells::{SheetCell, SheetRow, SheetTab},
        columns::header_key,
        header::{MAX_TITLES, is_candidate},
        report::SheetReport,
        values::number,
    },
    support::sort::ColdSort,
};

pub(super) struct PlacedTab<'a> {
    pub(super) tab: &'a SheetTab<'a>,
    /// Its number is 0 if the tab has none. A column without a header has its letter here.
    pub(super) headers: SheetRow<'a>,
    /// Those from the first row to the last.
    pub(super) rows: &'a [SheetRow<'a>],
    /// For each column that the mapping names, the index of its entry.
    pub(super) entries: BTreeMap<usize, usize>,
}

impl<'a> PlacedTab<'a> {
    /// Returns `None` if the tab has none of the mapping's headers.
    pub(super) fn new(
        tab: &'a SheetTab<'a>,
        mapping: &Mapping,
        report: &mut SheetReport<'_>,
    ) -> Option<Self> {
        let width = tab.rows.iter().map(|row| row.width).max()?;
        let finder = ColumnFinder { tab, width };
        let written = &mapping.written;
        let headers = match written.header_row {
            Some(0) => None,
            Some(number) => Some(tab.rows.iter().find(|row| row.number == number)?),
            None => Some(finder.header_row(mapping)?),
        };
        let first = written.first_row.unwrap_or(0);
        let is_above = |row: &SheetRow<'_>| {
            row.number < first || headers.is_some_and(|headers| row.number <= headers.number)
        };
        let rows = &tab.rows[tab.rows.partition_point(is_above)..];
        let last = written.last_row.unwrap_or(u32::MAX);
        let rows = &rows[..rows.partition_point(|row| row.number <= last)];

        let cells = headers.map_or(&[][..], |row| &row.cells);
        let mut entries = BTreeMap::new();
        let mut missing = Vec::new();
        // A name for one column comes before a range or a `*`.
        for takes_many in [false, true] {
            for (entry, column) in mapping.columns.iter().enumerate() {
                let (found, is_many) = finder.columns(&column.name, cells);
                if is_many != takes_many || column.name == TAB {
                    continue;
                }
                if found.is_empty() && !column.roles.is_empty() {
                    missing.push(column);
                }
                let is_wide = |other: &&ColumnRoles| finder.columns(&other.name, cells).1;
                let taker = |index| entries.get(index).map(|at: &usize| &mapping.columns[*at]);
                let takers = found.iter().map(taker).collect::<Option<Vec<_>>>();
                if is_many
                    && column.name != "*"
                    && let Some(other) = takers.into_iter().flatten().find(is_wide)
                {
                    let message = format!("this has no columns, since `{}` takes them", other.name);
                    let problem = Problem::new(message).help("the first wins, so move this one up");
                    report.add(column.site.key_error(problem).into());
                }
                for index in found {
                    let first = *entries.entry(index).or_insert(entry);
                    if first != entry && !is_many {
                        let other = &mapping.columns[first].name;
                        let problem = Problem::new(format!("`{other}` is this column too"))
                            .help("for two roles, join them with `&`: \"source & group\"");
                        report.add(column.site.key_error(problem).into());
                    }
                }
            }
        }
        if entries.is_empty()
            && !missing.is_empty()
            && mapping.tabs.is_empty()
            && tab.name.is_some()
        {
            return None;
        }
        for column in missing {
            report.add(
                column
                    .site
                    .key_error(no_column(tab, column, headers))
                    .into(),
            );
        }

        let mut placed = Self {
            tab,
            headers: headers.cloned().unwrap_or(SheetRow {
                cells: Vec::new(),
                blanks: Vec::new(),
                number: 0,
                width: rows.first().map_or(width, |row| row.width),
                bytes: tab.rows[0].bytes.clone(),
            }),
            rows,
            entries,
        };
        if written.header_row.is_none() {
            placed.check_headers(mapping, report);
        }
        placed.add_letters();
        Some(placed)
    }

    /// With only letters to go by, the first drop could be taken for the headers.
    fn check_headers(&self, mapping: &Mapping, report: &mut SheetReport<'_>) {
        let is_value = |cell: &&SheetCell<'_>| {
            let entry = self
                .entries
                .get(&cell.index)
                .map(|entry| &mapping.columns[*entry]);
            entry.is_some_and(|entry| {
                let is_plain = entry.roles.iter().any(|role| role.of.is_none());
                is_plain && entry.name != cell.text && number(&cell.text).is_some()
            })
        };
        if let Some(cell) = self.headers.cells.iter().find(is_value) {
            let problem = Problem::new(format!("`{}` is read as a header", cell.text))
                .help("give the mapping its `header_row`, which is 0 if there are no headers");
            report.error(&cell.bytes, problem);
        }
    }

    /// Gives each column that has values and no header its letter. In a CSV file, a cell beyond the
    /// last header stays a mistake, unless the mapping names its column.
    fn add_letters(&mut self) {
        let mut added = BTreeMap::new();
        let rows = self.rows.iter().filter(|row| row.comment().is_none());
        for cell in rows.flat_map(|row| &row.cells) {
            let is_inside =
                cell.index < self.headers.width || self.entries.contains_key(&cell.index);
            if is_inside && self.headers.at(cell.index).is_none() {
                added.entry(cell.index).or_insert(&cell.bytes);
            }
        }
        for (index, bytes) in added {
            let letters = column_letters((index + self.tab.margin) as u32);
            self.headers.width = self.headers.width.max(index + 1);
            self.headers
                .cells
                .push(SheetCell::new(letters, bytes.clone(), index));
        }
        self.headers.cells.cold_sort_by_key(|cell| cell.index);
    }
}

fn no_column(tab: &SheetTab<'_>, column: &ColumnRoles, headers: Option<&SheetRow<'_>>) -> Problem {
    let owner = tab
        .name
        .map_or("the sheet".to_owned(), |name| format!("the tab `{name}`"));
    let problem = Problem::new(format!("{owner} has no column `{}`", column.name));
    let Some(row) = headers else {
        return problem.help("without headers, a column is named by its letter");
    };
    let texts = || row.cells.iter().map(|cell| &*cell.text);
    let listed: Vec<_> = texts().take(30).collect();
    problem
        .help(format!("row {} has `{}`", row.number, listed.join("`, `")))
        .suggest_name(&column.name, texts())
}

struct ColumnFinder<'a> {
    tab: &'a SheetTab<'a>,
    width: usize,
}

impl<'a> ColumnFinder<'a> {
    /// The first row that has the most of the mapping's headers. It may be a comment.
    fn header_row(&self, mapping: &Mapping) -> Option<&'a SheetRow<'a>> {
        let is_header = |column: &&ColumnRoles| {
            ![TAB, "*"].contains(&&*column.name) && self.letters(&column.name).is_none()
        };
        let named: Vec<_> = mapping.columns.iter().filter(is_header).collect();
        let first_row = mapping.written.first_row.unwrap_or(u32::MAX);
        let above = self
            .tab
            .rows
            .iter()
            .take_while(|row| row.number < first_row);
        let mut best = (0, None);
        for row in above.clone().take(MAX_TITLES + 1) {
            let is_here =
                |column: &&&ColumnRoles| !self.columns(&column.name, &row.cells).0.is_empty();
            let count = named.iter().filter(is_here).count();
            if count > best.0 {
                best = (count, Some(row));
            }
            if count == named.len() {
                break;
            }
        }
        let has_only_letters = named.iter().all(|column| column.roles.is_empty());
        let first = || above.clone().find(|row| is_candidate(row));
        // A CSV file has one tab, so a row is needed to say what is missing.
        best.1.or_else(|| {
            first()
                .filter(|_| has_only_letters || self.tab.name.is_none() || !mapping.tabs.is_empty())
        })
    }

    /// The columns that `name` stands for, and whether it is a range or has a `*`.
    fn columns(&self, name: &str, headers: &[SheetCell<'_>]) -> (Vec<usize>, bool) {
        let under = |fits: &dyn Fn(&str) -> bool| -> Vec<usize> {
            let cells = headers.iter().filter(|cell| fits(&cell.text));
            cells.map(|cell| cell.index).collect()
        };
        let exact = under(&|text| normalize_name(text) == name);
        if !exact.is_empty() {
            (exact, false)
        } else if let Some(range) = self.letters(name) {
            (range.collect(), name.contains(':'))
        } else if name == "*" {
            let cells = self.tab.rows.iter().flat_map(|row| &row.cells);
            let mut used: Vec<_> = cells.map(|cell| cell.index).collect();
            used.sort_unstable();
            used.dedup();
            (used, true)
        } else if name.contains('*') {
            (under(&|text| fits_stars(text, name)), true)
        } else {
            // `Rate` is also `rate (%)`, and `Drop ID` is `drop_id`.
            let key = header_key(name);
            let is_alike =
                |text: &str| text.len() < 200 && !key.is_empty() && header_key(text) == key;
            let alike = under(&is_alike);
            (if alike.len() == 1 { alike } else { Vec::new() }, false)
        }
    }

    /// Reads `C` or `C:H`, if the tab reaches that far. `ID` is then a header in most tabs.
    fn letters(&self, name: &str) -> Option<RangeInclusive<usize>> {
        let column = |letters: &str| {
            let is_valid = (1..=3).contains(&letters.len())
                && letters.bytes().all(|byte| byte.is_ascii_uppercase());
            let number = |sum: usize, byte: u8| 26 * sum + usize::from(byte - b'A') + 1;
            is_valid.then(|| letters.bytes().fold(0, number) - 1)
        };
        let (first, last) = name.split_once(':').unwrap_or((name, name));
        let first = column(first)?.saturating_sub(self.tab.margin);
        let last = column(last)?
            .checked_sub(self.tab.margin)?
            .min(self.width - 1);
        (first <= last).then_some(first..=last)
    }
}

/// Each `*` stands for any text. Brackets are common in headers, so this is not a glob.
fn fits_stars(text: &str, name: &str) -> bool {
    let mut pieces = name.split('*');
    let (first, last) = (
        pieces.next().unwrap_or_default(),
        pieces.next_back().unwrap_or_default(),
    );
    let middle = text
        .strip_prefix(first)
        .and_then(|rest| rest.strip_suffix(last));
    middle.is_some_and(|middle| {
        let after = |rest: &str, piece: &str| rest.find(piece).map(|at| at + piece.len());
        pieces
            .try_fold(middle, |rest, piece| Some(&rest[after(rest, piece)?..]))
            .is_some()
    })
}
