//! Groups the rows of a tab into tables and choices, and skips rows that are not rules.

#![allow(missing_docs, reason = "only `internal` exports these")]

use std::ops::Range;

use super::{
    cells::{CellKind, SheetCell, SheetRow, SheetTab},
    chances, checks,
    columns::{ColumnHeading, SheetColumn},
    directive::Directive,
    guess::starts_with_digit,
    header::{RuleRow, SheetHeader},
    report::SheetReport,
    sources::{self, TableName},
};
use crate::{
    Limit, Symbol,
    diagnostic::{
        Problem,
        characters::{loose_name, normalize_name},
    },
    support::collections::{HashMap, HashSet, IndexMap},
};

pub struct SheetLayout<'a> {
    pub(super) tab: Option<Symbol>,
    pub header: SheetHeader<'a>,
    /// By name, in the order that they start. `None` is the tab's own.
    pub tables: IndexMap<Option<String>, SheetTable<'a>>,
    /// The one value of the `source` column, which also names the tab's own table.
    pub(super) only_source: Option<TableName>,
    /// The index of each choice in its table.
    choices: HashMap<ChoiceKey, usize>,
}

pub struct SheetTable<'a> {
    /// The cell that first names it, or the headers.
    pub(super) bytes: Range<usize>,
    pub groups: Vec<RowGroup<'a>>,
}

/// The rows of one rule of a table.
pub struct RowGroup<'a> {
    pub kind: GroupKind,
    /// From [`group_key`]. It is empty if the rows have no `group`.
    pub name: String,
    pub rows: Vec<RuleRow<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum GroupKind {
    Alone,
    Pick,
    /// A `pick` whose weights come from the ranges of a die.
    Die,
    RoundTable,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct ChoiceKey {
    table: usize,
    group: String,
    kind: GroupKind,
}

/// Letter case is ignored in the name of a group.
pub fn group_key(name: &str) -> String {
    loose_name(&normalize_name(name)).into_owned()
}

impl<'a> SheetLayout<'a> {
    pub(super) fn read(
        tab: &'a SheetTab<'a>,
        header: SheetHeader<'a>,
        report: &mut SheetReport<'_>,
    ) -> Option<Self> {
        let errors_before = report.error_count;
        let mut layout = Self {
            tab: tab.name,
            header,
            tables: IndexMap::default(),
            only_source: None,
            choices: HashMap::default(),
        };
        let rows = layout.rows_with_rules(tab, report);
        let assigned = sources::assign(&layout.header, &rows, report);
        layout.only_source = assigned.only_source;
        let mut rules = Vec::new();
        for (row, name) in assigned.rows {
            let bytes = name
                .as_ref()
                .map_or(&layout.header.row.bytes, |name| &name.bytes)
                .clone();
            let entry = layout.tables.entry(name.map(|name| name.text));
            let table = entry.index();
            entry.or_insert(SheetTable {
                bytes,
                groups: Vec::new(),
            });
            for rule in layout.header.rule_rows(row) {
                if !layout.is_unused_slot(rule, report) {
                    layout.add_rule(table, rule, report)?;
                    rules.push(rule);
                }
            }
        }
        if layout.tables.is_empty() && report.error_count == errors_before {
            let problem = Problem::new("the sheet has no rows below its headers");
            report.error(
                &layout.header.row.bytes,
                problem.help("for a table that drops nothing, add the item `nothing`"),
            );
        }
        layout.warn_about_merged_groups(report);
        chances::check(&layout.header, &rules, report);
        Some(layout)
    }

    fn rows_with_rules(
        &self,
        tab: &'a SheetTab<'a>,
        report: &mut SheetReport<'_>,
    ) -> Vec<&'a SheetRow<'a>> {
        let headers = self.header.row;
        // A header that starts with `#` is ignored, so a broken one would hide its column.
        for cell in &headers.cells {
            if cell.kind == CellKind::Error || checks::is_error_value(&cell.text) {
                report.warn(&cell.bytes, checks::error_value(&cell.text));
            }
        }
        let mut rows = Vec::new();
        let mut has_short_rows = false;
        let mut without_header = HashSet::default();
        for row in tab
            .rows
            .iter()
            .filter(|row| Directive::parse(row).is_none())
        {
            if row.bytes.start <= headers.bytes.start {
                self.check_title(row, report);
                continue;
            }
            let is_label =
                rows.is_empty() && (checks::is_row_of_types(row) || self.is_translation(row));
            if is_label || self.is_comment(row) || !self.is_rule(row, report) {
                continue;
            }
            let is_short = row.width < headers.width;
            if is_short && !has_short_rows && row.bytes.end == tab.end {
                let problem =
                    Problem::new("the file ends in the middle of this row, as if it were cut off");
                report.error(
                    &row.bytes,
                    problem.help("if the row is complete, end it with a line break"),
                );
            }
            has_short_rows |= is_short;
            let errors_before = report.error_count;
            self.check_alignment(row, &mut without_header, report);
            // Cells under the wrong headers would only cause misleading errors.
            if report.error_count == errors_before {
                rows.push(row);
            }
        }
        rows
    }

    /// Returns `true` for a second row of headers, such as the same ones in another language.
    fn is_translation(&self, row: &SheetRow<'_>) -> bool {
        let names_its_column = |cell: &&SheetCell<'_>| {
            let column = self.header.column_at(cell.index);
            column.is_some()
                && ColumnHeading::of(&cell.text).map(|heading| heading.column) == column
        };
        !row.cells.iter().any(|cell| starts_with_digit(&cell.text))
            && row.cells.iter().filter(names_its_column).count() > 1
    }

    /// In a CSV file, a merged cell is saved only in its first row. That row is then alone in its
    /// group, and always drops.
    fn warn_about_merged_groups(&self, report: &mut SheetReport<'_>) {
        for table in self.tables.values() {
            let picks = || {
                table
                    .groups
                    .iter()
                    .filter(|group| group.kind == GroupKind::Pick)
            };
            if picks().all(|group| !group.name.is_empty()) {
                continue;
            }
            for cell in picks()
                .filter(|group| group.rows.len() == 1)
                .filter_map(|group| self.header.cell(group.rows[0], SheetColumn::Group))
            {
                let problem = Problem::new(format!(
                    "this row is alone in the group `{}`, so it is always chosen",
                    cell.text
                ));
                report.warn(
                    &cell.bytes,
                    problem.help("write the group on each of its rows; a CSV file does not keep a merged cell"),
                );
            }
        }
    }

    fn check_title(&self, row: &'a SheetRow<'a>, report: &mut SheetReport<'_>) {
        let cell = |column| self.header.cell(RuleRow { row, slot: 0 }, column);
        let has_number = |column| cell(column).is_some_and(|cell| starts_with_digit(&cell.text));
        let is_like_rule = row.width == self.header.row.width
            && cell(SheetColumn::Item).is_some_and(|item| !item.text.ends_with(':'))
            && (has_number(SheetColumn::Weight) || has_number(SheetColumn::Chance));
        if is_like_rule && row.comment().is_none() {
            let problem = Problem::new("this row is above the headers, so it is not read");
            report.warn(
                &row.bytes,
                problem.help("move it below them, or start it with `#`"),
            );
        }
    }

    /// `#gems` under `table` is a reference, `#N/A` is a spreadsheet's error, so neither is a comment.
    pub fn is_comment(&self, row: &SheetRow<'_>) -> bool {
        let Some(comment) = row.comment() else {
            return false;
        };
        let is_name = row.cells[0].text.starts_with('#')
            && comment.starts_with(|c: char| c.is_alphanumeric() || c == '_');
        let is_reference = is_name && self.header.column_at(0) == Some(SheetColumn::Table);
        // Alone in a row of a wider sheet, text such as `#TODO!` is a comment.
        let is_error = if row.cells.len() == 1 && self.header.row.cells.len() > 1 {
            checks::is_known_error_value(&row.cells[0].text)
        } else {
            checks::is_error_value(&row.cells[0].text)
        };
        !is_reference && !is_error
    }

    /// Returns `false` for a row with only a note, repeated headers, a line of dashes, or totals.
    fn is_rule(&self, row: &'a SheetRow<'a>, report: &mut SheetReport<'_>) -> bool {
        let header = &self.header;
        let adds_nothing = |cell: &SheetCell<'_>| match header.column_at(cell.index) {
            Some(column) => column == SheetColumn::Note || cell.is_merged,
            None => cell.index < header.row.width,
        };
        if row.cells.iter().all(adds_nothing)
            || checks::repeats_headers(row, header.row)
            || checks::is_line(row)
        {
            return false;
        }
        let item = header.cell(RuleRow { row, slot: 0 }, SheetColumn::Item);
        let label = item.unwrap_or(&row.cells[0]);
        if checks::is_total(&label.text) {
            let problem = Problem::new(format!(
                "`{}` looks like a row of totals, so it is not read",
                label.text
            ));
            report.warn(&label.bytes, problem.help("start the row with `#`"));
            return false;
        }
        true
    }

    /// Rejects a row whose cells are not under the right headers. `without_header` has the columns
    /// that were warned about already.
    fn check_alignment(
        &self,
        row: &SheetRow<'_>,
        without_header: &mut HashSet<usize>,
        report: &mut SheetReport<'_>,
    ) {
        let header = &self.header;
        let help = || {
            let separator = header.separator.unwrap_or_default();
            format!("a value with `{separator}` in it needs double quotes around it")
        };
        let is_split = |pair: &&[SheetCell<'_>]| {
            let [left, right] = pair else { return false };
            let is_three_digits =
                right.text.len() == 3 && right.text.bytes().all(|byte| byte.is_ascii_digit());
            let is_misplaced = row.width > header.row.width
                || right.text.starts_with('0')
                || header.column_at(right.index) == Some(SheetColumn::Note);
            header.separator == Some(',')
                && left.bytes.end + 1 == right.bytes.start
                && is_three_digits
                && is_misplaced
                && header
                    .column_at(left.index)
                    .is_some_and(SheetColumn::holds_numbers)
        };
        if let Some([left, right]) = row.cells.windows(2).find(is_split) {
            let message = format!(
                "`{},{}` looks like one value that its comma has split in two",
                left.text, right.text
            );
            report.error(
                &(left.bytes.start..right.bytes.end),
                Problem::new(message).help(help()),
            );
        } else if let Some(cell) = row
            .cells
            .iter()
            .find(|cell| header.row.at(cell.index).is_none())
        {
            let problem = Problem::new(format!("`{}` has no header above it", cell.text));
            if cell.index >= header.row.width {
                report.error(&cell.bytes, problem.help(help()));
            } else if cell.index > header.row.cells[0].index && without_header.insert(cell.index) {
                report.warn(
                    &cell.bytes,
                    problem.help("it is not read; give its column the header `note` or `#`"),
                );
            }
        }
    }

    /// A row of a wide sheet has room for more drops than most monsters have.
    fn is_unused_slot(&self, rule: RuleRow<'a>, report: &mut SheetReport<'_>) -> bool {
        if !self.header.is_wide {
            return false;
        }
        let filled = |column| {
            let cell = self.header.cell(rule, column);
            cell.filter(|cell| !checks::is_placeholder(&cell.text))
        };
        let odds = |column| {
            let is_own = self
                .header
                .column(rule.slot, column)?
                .heading
                .number
                .is_some();
            let is_zero = |cell: &&SheetCell<'_>| cell.text.chars().all(|c| "0.,% ".contains(c));
            filled(column).filter(|cell| is_own && !is_zero(cell))
        };
        let chance = odds(SheetColumn::Chance);
        // Tools that number their items write 0 for none.
        let item = filled(SheetColumn::Item).filter(|cell| cell.text != "0" || chance.is_some());
        // With a weight, `none` is a share of the pick that drops nothing.
        if item
            .or(filled(SheetColumn::Table))
            .or(filled(SheetColumn::PickItems))
            .or(odds(SheetColumn::Weight))
            .is_some()
        {
            return false;
        }
        let item_column = self.header.column(rule.slot, SheetColumn::Item);
        if let Some(chance) = chance
            && item_column.is_none_or(|column| rule.row.at(column.cell.index).is_none())
        {
            let problem = Problem::new(format!("`{}` has no item, so it is not read", chance.text));
            report.warn(
                &chance.bytes,
                problem.help("add the item, or clear this cell"),
            );
        }
        true
    }

    /// Adds a rule to its table and group. Returns `None` if a list exceeds its limit.
    fn add_rule(
        &mut self,
        table: usize,
        rule: RuleRow<'a>,
        report: &mut SheetReport<'_>,
    ) -> Option<()> {
        let cell = |column| self.header.cell(rule, column);
        let group = cell(SheetColumn::Group);
        let kind = if cell(SheetColumn::Die).is_some() {
            GroupKind::Die
        } else if cell(SheetColumn::Weight).is_some() {
            GroupKind::Pick
        } else if group.is_some() {
            GroupKind::RoundTable
        } else {
            GroupKind::Alone
        };
        let name = group.map(|cell| group_key(&cell.text)).unwrap_or_default();
        let key = ChoiceKey {
            table,
            group: name.clone(),
            kind,
        };
        let groups = &mut self.tables[table].groups;
        let mut longest = 0;
        if let Some(&index) = self.choices.get(&key) {
            groups[index].rows.push(rule);
            longest = groups[index].rows.len();
        } else {
            let is_taken = |kind| {
                self.choices.contains_key(&ChoiceKey {
                    kind,
                    ..key.clone()
                })
            };
            if group.is_some()
                && [GroupKind::Pick, GroupKind::Die, GroupKind::RoundTable]
                    .into_iter()
                    .any(is_taken)
            {
                let message = format!(
                    "the group `{name}` has rows with a `weight` and without, which are rolled separately"
                );
                report.warn(
                    &rule.row.bytes,
                    Problem::new(message).help("give every row a weight, or use two groups"),
                );
            }
            if kind != GroupKind::Alone {
                self.choices.insert(key, groups.len());
            }
            groups.push(RowGroup {
                kind,
                name,
                rows: vec![rule],
            });
        }
        if longest.max(groups.len()).max(self.tables.len()) as u64 > Limit::ListLength.max() {
            report.error(&rule.row.bytes, Problem::exceeds(Limit::ListLength));
            return None;
        }
        Some(())
    }
}
