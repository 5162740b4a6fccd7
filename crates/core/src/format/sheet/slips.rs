//! Warns about a row that is valid, but is more likely to be a slip. Each warning says what to write
//! to confirm it.

use super::{
    cells::SheetCell,
    columns::{
        ColumnUnit,
        SheetColumn::{self, Amount, Chance, Die, Group, Item, Max, Min, Rolls, Table, Weight},
    },
    header::{RuleRow, SheetHeader},
    report::SheetReport,
    unread::Advice,
    values::number,
};
use crate::diagnostic::Problem;

pub(super) fn check<'a>(
    header: &SheetHeader<'a>,
    rules: &[RuleRow<'a>],
    report: &mut SheetReport<'_>,
) {
    check_percent_signs(header, rules, Chance, report);
    check_percent_signs(header, rules, Weight, report);
    warn_about_two_odds(header, rules, report);
    let mut others = Vec::new();
    for &rule in rules {
        if !check_empty_odds(header, rule, report) {
            others.push(rule);
        }
    }
    for column in [Amount, Min, Max, Rolls] {
        warn_about_gaps(header, &others, column, report);
    }
}

/// Among percentages, `0.5` is more likely to lack its `%` than to mean a half.
fn check_percent_signs<'a>(
    header: &SheetHeader<'a>,
    rules: &[RuleRow<'a>],
    column: SheetColumn,
    report: &mut SheetReport<'_>,
) {
    let mut percentages = Vec::new();
    let mut bare = Vec::new();
    for &rule in rules {
        let (Some(read), Some(cell)) =
            (header.column(rule.slot, column), header.cell(rule, column))
        else {
            continue;
        };
        let is_doubtful = |n| n > 0.0 && (n <= 1.0 || column == Weight);
        if cell.text.ends_with(['%', '％']) {
            if column == Chance || header.is_mapped(rule.slot, Weight) {
                percentages.push(cell);
            }
        } else if read.heading.unit == ColumnUnit::Plain
            && number(&cell.text).is_some_and(is_doubtful)
        {
            bare.push(cell);
        }
    }
    if column == Weight && percentages.len() < bare.len() {
        for cell in percentages {
            let message = format!("other weights are not percentages, and `{}` is", cell.text);
            let help = "weights are relative, so write the weight that gives it that share";
            report.error(&cell.bytes, Problem::new(message).help(help));
        }
        return;
    }
    let help = "write it as a percentage too";
    for cell in &bare {
        let text = &cell.text;
        if column == Weight && !percentages.is_empty() {
            let problem = Problem::new(format!(
                "other weights are percentages, and `{text}` is not"
            ));
            report.error(&cell.bytes, problem.help(help));
        } else if percentages.len() > bare.len() {
            let problem = Problem::new(format!(
                "most chances here are percentages, but `{text}` is read as 100 times `{text}%`"
            ));
            report.warn(&cell.bytes, problem.help(help));
        }
    }
}

/// Games that have both columns often read only one of them.
fn warn_about_two_odds<'a>(
    header: &SheetHeader<'a>,
    rules: &[RuleRow<'a>],
    report: &mut SheetReport<'_>,
) {
    let both = |rule: &RuleRow<'a>| {
        let chance = header.cell(*rule, Chance)?;
        let is_sure = ["always", "100%"].contains(&chance.text.to_lowercase().as_str());
        let headers = [Weight, Chance].map(|column| header.column(rule.slot, column));
        header.cell(*rule, Weight)?;
        (!is_sure && !header.is_mapped(rule.slot, Chance)).then_some((chance, headers))
    };
    if let Some((cell, [Some(weight), Some(chance)])) = rules.iter().find_map(both) {
        let (weight, chance) = (&weight.cell.text, &chance.cell.text);
        let problem = Problem::new(format!(
            "this row has both `{weight}` and `{chance}`, so its odds are its share of the weight times its chance"
        ));
        let help = format!(
            "if only one of them counts, start the other's header with `#`; to confirm, {}",
            header.advice.to_map(chance, "chance")
        );
        report.warn(&cell.bytes, problem.help(help));
    }
}

fn body<'a>(header: &SheetHeader<'a>, rule: RuleRow<'a>) -> Option<&'a SheetCell<'a>> {
    let cell = |column| header.cell(rule, column);
    let body = cell(Item).or(cell(Table)).or(cell(SheetColumn::PickItems));
    body.filter(|cell| !cell.text.eq_ignore_ascii_case("nothing"))
}

/// Reports a row with no odds in a sheet that has a column for them, and returns whether it did.
fn check_empty_odds<'a>(
    header: &SheetHeader<'a>,
    rule: RuleRow<'a>,
    report: &mut SheetReport<'_>,
) -> bool {
    let has = |column| header.column(rule.slot, column).is_some();
    let is_empty = |column| header.written(rule, column).is_none();
    let Some(body) = body(header, rule) else {
        return false;
    };
    let is_in_group = header.cell(rule, Group).is_some();
    // A row without a range, and a group that has weights on only some rows, have other messages.
    let is_checked = has(Chance) || (has(Weight) && !is_in_group);
    if !is_checked || has(Die) || !is_empty(Chance) || !is_empty(Weight) {
        return false;
    }
    let is_odds = |cell: &&SheetCell<'_>| {
        let mut columns = header.columns(rule.slot).iter();
        columns.any(|read| read.cell.index == cell.index && read.heading.column.is_odds())
    };
    let column = if has(Chance) { Chance } else { Weight };
    let (effect, word) = match is_in_group {
        true => ("gets the rest of its group", "rest"),
        false => ("always drops", "always"),
    };
    if let Some(formula) = rule.row.blanks.iter().find(is_odds) {
        let problem = Problem::new(format!(
            "this formula gives empty text, which would mean that `{}` {effect}",
            body.text
        ));
        let help = format!("make it give 0 for never, or \"{word}\"");
        report.error(&formula.bytes, problem.help(help));
        return true;
    }
    let confirm = match header.advice {
        Advice::ColumnsRow => format!("write `{word}`"),
        Advice::MappingFile => format!("add `values: {{\"{column}\": {{\"\": \"{word}\"}}}}`"),
    };
    let problem = Problem::new(format!("`{}` has no {column}, so it {effect}", body.text));
    let help = format!(
        "give it a {column}, or 0 for never; to confirm, {confirm}; if it is a heading, start it with `#`"
    );
    report.warn(&body.bytes, problem.help(help));
    true
}

/// If nearly every item has a value in a column, an empty cell is more likely to be forgotten.
fn warn_about_gaps<'a>(
    header: &SheetHeader<'a>,
    rules: &[RuleRow<'a>],
    column: SheetColumn,
    report: &mut SheetReport<'_>,
) {
    let is_expected = |rule: &RuleRow<'a>| {
        let has = |column| header.cell(*rule, column).is_some();
        let is_elsewhere = match column {
            Amount => has(Min),
            Min => has(Amount) || has(Max),
            Max => !has(Min),
            _ => header.shares_rolls,
        };
        header.column(rule.slot, column).is_some() && has(Item) && !is_elsewhere
    };
    let expected = rules.iter().copied().filter(is_expected);
    let (empty, filled): (Vec<_>, Vec<_>) = (expected
        .filter_map(|rule| Some((rule, body(header, rule)?))))
    .partition(|(rule, _)| header.cell(*rule, column).is_none());
    if 3 * empty.len() > filled.len() {
        return;
    }
    let default = if column == Max { "its `min`" } else { "1" };
    for (_, item) in empty {
        let problem = Problem::new(format!(
            "`{}` has no `{column}`, unlike most rows, so that is {default}",
            item.text
        ));
        report.warn(
            &item.bytes,
            problem.help(format!("to confirm, write {default}")),
        );
    }
}
