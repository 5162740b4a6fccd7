//! Groups the rows of a tab into tables and choices.

#![allow(missing_docs, reason = "only `internal` exports these")]

use std::ops::Range;

use super::{
    cells::{SheetCell, SheetRow},
    checks,
    columns::SheetColumn,
    header::{RuleRow, SheetHeader},
    report::SheetReport,
    rows, slips,
    sources::{self, TableName},
    totals::Totals,
};
use crate::{
    Limit, Symbol,
    diagnostic::{
        Problem,
        characters::{loose_name, normalize_name},
    },
    support::collections::{HashMap, IndexMap},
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
        tab: Option<Symbol>,
        header: SheetHeader<'a>,
        rows: &[RuleRow<'a>],
        report: &mut SheetReport<'_>,
    ) -> Option<Self> {
        let mut totals = Totals::new(&header, rows);
        let mut layout = Self {
            tab,
            header,
            tables: IndexMap::default(),
            only_source: None,
            choices: HashMap::default(),
        };
        let assigned = sources::assign(&layout.header, rows, report);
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
                if !layout.is_unused_slot(rule, report)
                    && !totals.is_total(&layout.header, table, rule, report)
                {
                    layout.add_rule(table, rule, report)?;
                    rules.push(rule);
                }
            }
        }
        if layout.tables.is_empty() && report.error_count == 0 {
            let problem = Problem::new("the sheet has no rows below its headers");
            report.error(
                &layout.header.row.bytes,
                problem.help("for a table that drops nothing, add the item `nothing`"),
            );
        }
        layout.warn_about_merged_groups(report);
        totals.finish(report);
        slips::check(&layout.header, &rules, report);
        Some(layout)
    }

    /// In a CSV file, a merged cell is saved only in its first row. That row is then alone in its
    /// group, and always drops. So does a row whose group was left out.
    fn warn_about_merged_groups(&self, report: &mut SheetReport<'_>) {
        for table in self.tables.values() {
            let picks = || (table.groups.iter()).filter(|group| group.kind == GroupKind::Pick);
            if picks().all(|group| !group.name.is_empty()) || picks().count() == 1 {
                continue;
            }
            for group in picks().filter(|group| group.rows.len() == 1) {
                let rule = group.rows[0];
                let (bytes, place) = match self.header.cell(rule, SheetColumn::Group) {
                    Some(cell) => (&cell.bytes, format!("in the group `{}`", cell.text)),
                    None => (&rule.row.bytes, "without a group".to_owned()),
                };
                let problem =
                    Problem::new(format!("this row is alone {place}, so it is always chosen"));
                let help =
                    "write the group on each of its rows; a CSV file does not keep a merged cell";
                report.warn(bytes, problem.help(help));
            }
        }
    }

    pub fn is_comment(&self, row: &SheetRow<'_>) -> bool {
        rows::is_comment(&self.header, row)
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
