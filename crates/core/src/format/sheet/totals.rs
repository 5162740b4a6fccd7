//! Finds a row of totals, which would otherwise be an item with half of all the weight.
//!
//! A weight that is the sum of those above it may also be meant, as in 25, 25 and 50. So the row's
//! label decides: a word for a total is skipped, a label that is unlike the ids above it is an
//! error, and any other gets a warning if no row follows.

use super::{
    cells::SheetCell,
    columns::{ColumnHeading, SheetColumn},
    header::{RuleRow, SheetHeader},
    report::SheetReport,
    values::{number, starts_with_digit},
};
use crate::{
    diagnostic::Problem,
    support::collections::{HashMap, IndexMap},
};

/// Whether a label can only mean a total.
pub(super) fn is_label(label: &str) -> bool {
    const LABELS: &str = "total,totals,subtotal,grand total,sum,summe,gesamt,合计,总计,小计";
    let label = label.trim_end_matches([':', '：']);
    LABELS
        .split(',')
        .any(|word| word.eq_ignore_ascii_case(label))
}

/// Whether a label has a word that spreadsheets or people put beside a sum.
fn has_total_word(label: &str) -> bool {
    const WORDS: &str = "ergebnis gesamtergebnis gesamtsumme zwischensumme insgesamt result totale \
        totaal totalt totaux somme somma suma summa soma razem celkem összesen yhteensä toplam \
        итого итог всего сумма разом 合計 総計 小計 總計 总和 计 計 합계 총합 총계 소계 tổng รวม jumlah σ ∑";
    let label = label.to_lowercase();
    let mut words = label.split([' ', '-', ':', '：', '(']);
    words.any(|word| is_label(word) || WORDS.split(' ').any(|known| known == word))
}

/// Whether a label is such as `Total weight`.
fn names_a_sum(label: &str) -> bool {
    let is_odds = |word| ColumnHeading::of(word).is_some_and(|heading| heading.column.is_odds());
    label.split_once(' ').is_some_and(|(first, last)| {
        (is_label(first) && is_odds(last)) || (is_odds(first) && is_label(last))
    })
}

pub(super) fn skipped(label: &str) -> Problem {
    Problem::new(format!(
        "`{label}` looks like a row of totals, so it is not read"
    ))
    .help("start the row with `#`, or give a mapping file its `last_row`")
}

fn is_plain_id(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_lowercase() || c.is_ascii_digit()) && !text.contains(' ')
}

/// The rows that a total may be for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Scope<'a> {
    Tab,
    Table(usize),
    Group(usize, Option<&'a str>),
}

#[derive(Default)]
struct Sum<'a> {
    value: f64,
    count: usize,
    has_other_ids: bool,
    /// The label and the number of the last row, if that is the sum of the others.
    suspect: Option<[&'a SheetCell<'a>; 2]>,
}

pub(super) struct Totals<'a> {
    sums: IndexMap<(Scope<'a>, SheetColumn), Sum<'a>>,
    /// How many rows have each item.
    uses: HashMap<&'a str, usize>,
}

impl<'a> Totals<'a> {
    pub(super) fn new(header: &SheetHeader<'a>, rows: &[RuleRow<'a>]) -> Self {
        let mut uses = HashMap::default();
        for item in (rows.iter()).filter_map(|row| header.cell(*row, SheetColumn::Item)) {
            *uses.entry(&*item.text).or_default() += 1;
        }
        Self {
            sums: IndexMap::default(),
            uses,
        }
    }

    /// Call it for each rule in order. If the rule is a total, it is reported.
    pub(super) fn is_total(
        &mut self,
        header: &SheetHeader<'a>,
        table: usize,
        rule: RuleRow<'a>,
        report: &mut SheetReport<'_>,
    ) -> bool {
        let cell = |column| header.cell(rule, column);
        let odds = |column| Some((column, cell(column)?, number(&cell(column)?.text)?));
        let (weight, chance) = (odds(SheetColumn::Weight), odds(SheetColumn::Chance));
        let Some((column, written, value)) = weight.or(chance) else {
            return false;
        };
        let is_confirmed = cell(SheetColumn::Chance)
            .is_some_and(|chance| chance.text.eq_ignore_ascii_case("always"));
        let label = cell(SheetColumn::Item).filter(|label| {
            let is_nothing = label.text.eq_ignore_ascii_case("nothing");
            header.may_have_totals
                && !is_confirmed
                && !is_nothing
                && !starts_with_digit(&label.text)
        });
        let group = cell(SheetColumn::Group).map(|group| &*group.text);
        let keys = [Scope::Group(table, group), Scope::Table(table), Scope::Tab]
            .map(|scope| (scope, column));
        let is_sum = |sum: &Sum<'_>| sum.value > 0.0 && (sum.value - value).abs() <= 1e-6 * value;
        if let Some(label) = label {
            let mut matching =
                (keys.iter().filter_map(|key| self.sums.get(key))).filter(|sum| is_sum(sum));
            let is_word = matching.clone().next().is_some() && has_total_word(&label.text);
            let is_odd_one = matching.any(|sum| sum.count > 1 && !sum.has_other_ids)
                && !is_plain_id(&label.text);
            if is_word || names_a_sum(&label.text) {
                report.warn(&label.bytes, skipped(&label.text));
            } else if is_odd_one {
                report.error(&label.bytes, may_be_total([label, written], column));
            }
            if is_word || is_odd_one || names_a_sum(&label.text) {
                for key in &keys[..2] {
                    self.sums.insert(*key, Sum::default());
                }
                return true;
            }
        }
        let label = label.filter(|label| self.uses.get(&*label.text) == Some(&1));
        for key in keys {
            let sum = self.sums.entry(key).or_default();
            let label = label.filter(|_| sum.count > 1 && is_sum(sum));
            sum.suspect = label.map(|label| [label, written]);
            sum.value += value;
            sum.count += 1;
            sum.has_other_ids |= cell(SheetColumn::Item).is_some_and(|id| !is_plain_id(&id.text));
        }
        false
    }

    /// Warns about each last row that is the sum of the others.
    pub(super) fn finish(self, report: &mut SheetReport<'_>) {
        let mut suspects = IndexMap::default();
        for ((_, column), sum) in self.sums {
            suspects.extend(
                sum.suspect
                    .map(|cells| (cells[0].bytes.start, (cells, column))),
            );
        }
        for (cells, column) in suspects.into_values() {
            report.warn(&cells[0].bytes, may_be_total(cells, column));
        }
    }
}

fn may_be_total([label, number]: [&SheetCell<'_>; 2], column: SheetColumn) -> Problem {
    let confirm = match column {
        SheetColumn::Weight => "write `always` under `chance` on its row",
        _ => "write its chance as a fraction, or as `always`",
    };
    Problem::new(format!(
        "`{}` may be a row of totals: its {column} `{}` is the sum of those above it",
        label.text, number.text
    ))
    .help(format!(
        "if it is, start the row with `#`; if it is an item, {confirm}, or give a mapping file its `last_row`"
    ))
}
