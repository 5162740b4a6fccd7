//! Converts one row to a rule.

use super::{
    cells::SheetRow,
    checks,
    columns::ColumnUnit,
    columns::SheetColumn::{
        self, Amount, Chance, Item, Max, Min, Note, Rarity, Rolls, Table, Weight, When,
    },
    header::SheetHeader,
    layout::SheetLayout,
    numbers::{SheetLocale, unescape},
    report::SheetReport,
};
use crate::{
    diagnostic::{Problem, SpanTree, characters::normalize_name},
    format::{
        rule::Rule,
        value::{Count, Value},
    },
};

pub(super) struct RowReader<'l> {
    header: &'l SheetHeader<'l>,
    locale: SheetLocale,
}

impl<'l> RowReader<'l> {
    pub(super) fn new(layout: &'l SheetLayout<'l>) -> Self {
        let header = &layout.header;
        let rows = layout
            .tables
            .values()
            .flatten()
            .flat_map(|group| group.rows());
        let cells = rows
            .flat_map(|row| [Weight, Chance].map(|column| header.cell(row, column)))
            .flatten();
        Self {
            header,
            locale: SheetLocale::detect(header.separator, cells.map(|cell| cell.text.as_ref())),
        }
    }

    /// A cell with an error is reported and left out.
    pub(super) fn rule(&self, row: &SheetRow<'_>, report: &mut SheetReport<'_>) -> Rule {
        for (heading, index) in self.header.columns() {
            let Some(cell) = row.at(index) else { continue };
            if let Err(problem) = checks::check_text(&cell.text, heading.column) {
                report.error(&cell.bytes, problem);
                return Rule::nothing();
            }
            if heading.column == Note && checks::is_error_value(&cell.text) {
                report.warn(&cell.bytes, checks::error_value(&cell.text));
            }
        }
        let text = |column| self.header.cell(row, column).map(|cell| cell.text.as_ref());
        let name = |column| text(column).map(|text| normalize_name(text).into_owned());
        let mut rule = Rule {
            item: name(Item),
            table: text(Table).map(|path| {
                if path.starts_with('#') {
                    normalize_name(path).into()
                } else {
                    path.into()
                }
            }),
            rarity: name(Rarity),
            note: text(Note).map(str::to_owned),
            when: text(When).map(condition),
            weight: self.number(row, Weight, report),
            chance: self.number(row, Chance, report),
            rolls: self.number(row, Rolls, report).map(Count::Single),
            amount: self.amount(row, report),
            ..Rule::default()
        };
        self.check_body(row, report);
        if rule
            .item
            .take_if(|item| item.eq_ignore_ascii_case("nothing"))
            .is_some()
        {
            rule.nothing = Some(true);
            rule.amount = None;
        }
        // A column of amounts is often filled with 1 all the way down.
        if rule.table.is_some() {
            rule.amount.take_if(|amount| *amount == Count::from(1));
        }
        rule
    }

    fn check_body(&self, row: &SheetRow<'_>, report: &mut SheetReport<'_>) {
        let has_odds = [Weight, Chance]
            .iter()
            .any(|column| self.header.heading(*column).is_some());
        let rule_columns = [Weight, Chance, Amount, Min, Rolls, When, SheetColumn::Group];
        let has_only_item = || {
            rule_columns
                .iter()
                .all(|column| self.header.cell(row, *column).is_none())
        };
        match (self.header.cell(row, Item), self.header.cell(row, Table)) {
            (None, None) => {
                let problem = Problem::new("this row has no `item` or `table`");
                report.error(
                    &row.bytes,
                    problem.help("for no drop, write `nothing`; a comment starts with `#`"),
                );
            }
            (Some(item), Some(table)) => {
                let problem = Problem::new(format!(
                    "this row has both the item `{}` and a `table`",
                    item.text
                ));
                report.error(
                    &table.bytes,
                    problem.help(
                        "to say which table a row belongs to, rename the column to `in_table`",
                    ),
                );
            }
            (Some(item), None)
                if row.cells.len() == 1
                    && has_odds
                    && item.text.contains([' ', ':', ',', ';', '\t']) =>
            {
                let problem = Problem::new(format!(
                    "`{}` is read as an item that always drops",
                    item.text
                ));
                report.warn(
                    &item.bytes,
                    problem
                        .help("if it is a heading, start it with `#`; if not, give it an amount"),
                );
            }
            (Some(item), None) if self.header.heading(Weight).is_some() && has_only_item() => {
                let problem =
                    Problem::new(format!("`{}` has no weight, so it always drops", item.text));
                report.warn(
                    &item.bytes,
                    problem
                        .help("give it a weight, or 0 for never; if it should always drop, give it an amount"),
                );
            }
            _ => {}
        }
    }

    fn number(
        &self,
        row: &SheetRow<'_>,
        column: SheetColumn,
        report: &mut SheetReport<'_>,
    ) -> Option<Value> {
        let (heading, _) = self.header.heading(column)?;
        let cell = self.header.cell(row, column)?;
        let value = self
            .locale
            .value(&cell.text, column, heading.unit)
            .and_then(|value| check_number(value, column, heading.unit));
        value
            .map_err(|problem| report.error(&cell.bytes, problem))
            .ok()
    }

    fn amount(&self, row: &SheetRow<'_>, report: &mut SheetReport<'_>) -> Option<Count> {
        let problem = match [Amount, Min, Max].map(|column| self.header.cell(row, column)) {
            [_, None, None] => return self.number(row, Amount, report).map(Count::Single),
            [None, Some(_), None] => return self.number(row, Min, report).map(Count::Single),
            [None, Some(_), Some(_)] => {
                let min = self.number(row, Min, report);
                let max = self.number(row, Max, report);
                return Some(between(min?, max?));
            }
            [None, None, Some(_)] => {
                Problem::new("this row has a `max` and no `min`").help("give it both")
            }
            [Some(_), ..] => Problem::new("this row has an `amount` as well as `min` or `max`")
                .help("keep one of them"),
        };
        report.error(&row.bytes, problem);
        None
    }

    pub(super) fn spans(&self, row: &SheetRow<'_>) -> SpanTree {
        let cell = |column: SheetColumn| {
            self.header
                .cell(row, column)
                .map(|cell| (column.name().to_owned(), SpanTree::new(cell.bytes.clone())))
        };
        let mut spans = SpanTree::new(row.bytes.clone());
        spans.fields.extend(
            [Item, Table, Weight, Chance, Amount, Rolls, Rarity, When]
                .into_iter()
                .filter_map(cell),
        );
        if let Some((_, mut amount)) = cell(Min) {
            amount
                .fields
                .extend([Min, Max].into_iter().filter_map(cell));
            spans.fields.insert(Amount.name().to_owned(), amount);
        }
        spans
    }
}

/// The compiler rejects these values too, but a sheet needs different advice.
fn check_number(value: Value, column: SheetColumn, unit: ColumnUnit) -> Result<Value, Problem> {
    let is_percent = |text: &str| {
        text.strip_suffix('%')
            .is_some_and(|digits| digits.trim().parse::<f64>().is_ok())
    };
    match (column, &value) {
        (Weight, Value::Text(share)) if is_percent(share) => {
            let message = format!("weights are relative, so `{share}` would not be that share");
            let help =
                "for absolute shares, rename the column to `chance` and give the rows a `group`";
            Err(Problem::new(message).help(help))
        }
        (Chance, &Value::Number(bare)) if bare > 1.0 && unit == ColumnUnit::Plain => {
            let help = format!(
                "write \"{bare}%\" or \"1/{bare}\", or put the unit in the header: `chance (%)`"
            );
            Err(Problem::new(format!("a chance of `{bare}` is more than 100%")).help(help))
        }
        _ => Ok(value),
    }
}

/// Spreadsheets write `true` and `false` in capitals.
fn condition(text: &str) -> Value {
    let text = unescape(text);
    ["true", "false"]
        .into_iter()
        .find(|word| word.eq_ignore_ascii_case(text))
        .unwrap_or(text)
        .into()
}

fn between(min: Value, max: Value) -> Count {
    match (&min, &max) {
        (Value::Number(low), Value::Number(high)) if low == high => Count::Single(min),
        (Value::Number(low), Value::Number(high))
            if low < high && low.fract() == 0.0 && high.fract() == 0.0 =>
        {
            format!("{low}-{high}").into()
        }
        _ => Count::Between { min, max },
    }
}
