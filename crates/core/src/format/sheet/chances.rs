//! Warns about a chance that is valid alone, but is written unlike the others of its tab.

use super::{
    cells::SheetCell,
    columns::{ColumnUnit, SheetColumn},
    header::{RuleRow, SheetHeader},
    report::SheetReport,
};
use crate::diagnostic::Problem;

pub(super) fn check<'a>(
    header: &SheetHeader<'a>,
    rules: &[RuleRow<'a>],
    report: &mut SheetReport<'_>,
) {
    warn_about_bare_numbers(header, rules, report);
    warn_about_empty_cells(header, rules, report);
}

/// Among percentages, `0.5` is more likely to lack its `%` than to mean a half.
fn warn_about_bare_numbers<'a>(
    header: &SheetHeader<'a>,
    rules: &[RuleRow<'a>],
    report: &mut SheetReport<'_>,
) {
    let mut percentages = 0;
    let mut bare = Vec::new();
    for &rule in rules {
        let column = header.column(rule.slot, SheetColumn::Chance);
        let has_no_unit = column.is_some_and(|column| column.heading.unit == ColumnUnit::Plain);
        let Some(cell) = header.cell(rule, SheetColumn::Chance) else {
            continue;
        };
        if cell.text.ends_with(['%', '％']) {
            percentages += 1;
        } else if has_no_unit && number(&cell.text).is_some_and(|n| n > 0.0 && n <= 1.0) {
            bare.push(cell);
        }
    }
    if percentages <= bare.len() {
        return;
    }
    for cell in bare {
        let text = &cell.text;
        let problem = Problem::new(format!(
            "most chances here are percentages, but `{text}` is read as 100 times `{text}%`"
        ));
        let help = "write it as a percentage too";
        report.warn(&cell.bytes, problem.help(help));
    }
}

/// If the sheet writes a sure drop as `100%`, an empty chance is more likely to be forgotten.
fn warn_about_empty_cells<'a>(
    header: &SheetHeader<'a>,
    rules: &[RuleRow<'a>],
    report: &mut SheetReport<'_>,
) {
    use SheetColumn::{Chance, Die, Item, Weight, When};
    let mut chances = rules.iter().filter_map(|rule| header.cell(*rule, Chance));
    let Some(sure) = chances.find(|cell| is_sure(cell)) else {
        return;
    };
    for &rule in rules {
        let has_column = |column| header.column(rule.slot, column).is_some();
        let is_empty = |column| header.cell(rule, column).is_none();
        // With weights or a die, most rows have no chance.
        if has_column(Weight) || has_column(Die) || !has_column(Chance) {
            continue;
        }
        if is_empty(Chance)
            && is_empty(When)
            && let Some(item) = header.cell(rule, Item)
            && !item.text.eq_ignore_ascii_case("nothing")
        {
            let problem =
                Problem::new(format!("`{}` has no chance, so it always drops", item.text));
            let help = format!("give it a chance, or `{}` as on other rows", sure.text);
            report.warn(&item.bytes, problem.help(help));
        }
    }
}

fn is_sure(cell: &SheetCell<'_>) -> bool {
    let percent = cell.text.strip_suffix(['%', '％']).and_then(number);
    percent == Some(100.0) || cell.text.eq_ignore_ascii_case("always")
}

fn number(text: &str) -> Option<f64> {
    text.trim_end().replace(',', ".").parse().ok()
}
