//! Converts rows to rules.

#![allow(missing_docs, reason = "only `internal` exports these")]

use std::{collections::BTreeMap, ops::Range};

use super::{
    cells::{CellKind, SheetCell},
    checks,
    columns::{
        ColumnUnit,
        SheetColumn::{
            self, Amount, Chance, Deck, Die, Exclusive, Featured, Item, Max, Min, Note, Pity,
            Rarity, Rolls, Round, Scale, Source, Stock, Table, Update, Weight, When, With,
        },
    },
    dice,
    directive::split_assignment,
    header::{RuleRow, SheetHeader},
    layout::{GroupKind, RowGroup, SheetLayout},
    numbers::{SheetLocale, unescape},
    report::SheetReport,
    unread::Advice,
};
use crate::{
    FactValue, Symbol,
    diagnostic::{
        Problem, SpanTree,
        characters::{normalize_name, normalize_symbols, trim},
    },
    format::{
        pick_items::PickItems,
        rule::{Rounding, Rule},
        value::{Count, CounterNames, SkipOwned, Value},
    },
    support::collections::{HashMap, HashSet},
};

pub struct RowReader<'l> {
    header: &'l SheetHeader<'l>,
    /// The names of the file's tables.
    tables: &'l HashSet<&'l str>,
    tab: Option<Symbol>,
    pub locale: SheetLocale,
}

impl<'l> RowReader<'l> {
    pub fn new(layout: &'l SheetLayout<'l>, tables: &'l HashSet<&'l str>) -> Self {
        let header = &layout.header;
        let groups = layout.tables.values().flat_map(|table| &table.groups);
        let cells = groups
            .flat_map(|group| &group.rows)
            .flat_map(|row| [Weight, Chance].map(|column| header.cell(*row, column)))
            .flatten()
            .filter(|cell| cell.kind == CellKind::Text);
        Self {
            header,
            tables,
            tab: layout.tab,
            locale: SheetLocale::detect(header.separator, cells.map(|cell| cell.text.as_ref())),
        }
    }

    /// `choice` has the keys that a `# group:` directive gives to a `pick` or `round_table`.
    pub(super) fn group(
        &self,
        group: &RowGroup<'l>,
        mut choice: Rule,
        report: &mut SheetReport<'_>,
    ) -> Rule {
        if group.kind == GroupKind::Alone {
            return self.rule(group.rows[0], report);
        }
        let mut entries: Vec<_> = group
            .rows
            .iter()
            .map(|row| self.rule(*row, report))
            .collect();
        if group.kind == GroupKind::RoundTable {
            choice.round_table = Some(entries);
            return choice;
        }
        if group.kind == GroupKind::Die {
            self.set_die_weights(&group.rows, &mut entries, report);
        }
        for column in self.columns_of_pick(group) {
            self.check_same(&group.rows, column, report);
        }
        let shares_rolls = self.columns_of_pick(group).any(|column| column == Rolls);
        for entry in &mut entries {
            choice.pity = entry.pity.take().or(choice.pity);
            choice.deck = entry.deck.take().or(choice.deck);
            if shares_rolls {
                choice.rolls = entry.rolls.take().or(choice.rolls);
            }
        }
        if choice.deck.is_some() {
            name_deck_entries(&mut entries);
        }
        choice.pick = Some(entries);
        choice
    }

    /// The columns that are about a whole `pick`, and not about one entry. In a wide sheet, a
    /// monster's only `rolls` is one of them.
    pub fn columns_of_pick(&self, group: &RowGroup<'l>) -> impl Iterator<Item = SheetColumn> {
        let shares_rolls = self.header.shares_rolls && group.kind != GroupKind::Alone;
        [Pity, Deck]
            .into_iter()
            .chain(shares_rolls.then_some(Rolls))
    }

    fn check_same(&self, rows: &[RuleRow<'l>], column: SheetColumn, report: &mut SheetReport<'_>) {
        let mut cells = rows.iter().filter_map(|row| self.header.cell(*row, column));
        if let Some(first) = cells.next()
            && let Some(other) = cells.find(|cell| cell.text != first.text)
        {
            let problem = Problem::new(format!(
                "`{column}` is for the whole pick, and its rows have both `{}` and `{}`",
                first.text, other.text
            ));
            let help = match column {
                Pity => "for tiers, write all the counters in one cell, highest first, with commas",
                _ => "keep one of them, or give the rows two groups",
            };
            report.error(&other.bytes, problem.help(help));
        }
    }

    fn set_die_weights(
        &self,
        rows: &[RuleRow<'l>],
        entries: &mut [Rule],
        report: &mut SheetReport<'_>,
    ) {
        let Some(die) = self.header.column(rows[0].slot, Die) else {
            return;
        };
        let cells: Vec<_> = rows
            .iter()
            .filter_map(|row| self.header.cell(*row, Die))
            .collect();
        let weights = dice::weights(&cells, die.heading.unit, report).unwrap_or_default();
        for (entry, weight) in entries.iter_mut().zip(weights) {
            entry.weight = Some(weight.into());
        }
    }

    /// A cell with an error is reported and left out.
    fn rule(&self, row: RuleRow<'l>, report: &mut SheetReport<'_>) -> Rule {
        if !self.check_cells(row, report) {
            return Rule::nothing();
        }
        let text = |column| {
            self.text(row, column)
                .map(|cell| checks::unescape_name(&cell.text))
        };
        let name = |column| text(column).map(|text| normalize_name(text).into_owned());
        let mut rule = Rule {
            item: name(Item),
            table: text(Table).map(|path| self.reference(path)),
            rarity: name(Rarity),
            note: text(Note).map(str::to_owned),
            when: self.text(row, When).map(condition),
            weight: self.number(row, Weight, report),
            chance: self.number(row, Chance, report),
            rolls: self.number(row, Rolls, report).map(Count::Single),
            amount: self.amount(row, report),
            scale: self.number(row, Scale, report),
            pity: text(Pity).map(counter_names),
            featured: self
                .read(row, Featured, switch, report)
                .filter(|is_set| *is_set),
            stock: name(Stock),
            round: self.read(row, Round, rounding, report),
            update: self.read(row, Update, updates, report).unwrap_or_default(),
            exclusive: name(Exclusive),
            deck: name(Deck),
            pick_items: self.read(row, SheetColumn::PickItems, pick_items, report),
            with: self.read(row, With, parameters, report).unwrap_or_default(),
            skip_owned: self.read(row, SheetColumn::SkipOwned, skip_owned, report),
            ..Rule::default()
        };
        if self.drops_nothing(row) {
            rule.item = None;
            rule.nothing = Some(true);
            rule.amount = None;
        } else if self.text(row, SheetColumn::PickItems).is_none() {
            self.check_body(row, report);
        }
        if let Some(table) = self.item_as_table(row) {
            (rule.item, rule.table) = (None, Some(table));
        }
        self.check_die(row, report);
        // A column of amounts is often filled with 1 all the way down.
        if rule.table.is_some() || rule.pick_items.is_some() {
            rule.amount.take_if(|amount| *amount == Count::from(1));
        }
        rule
    }

    /// The table that an `item or table` cell names. Its row's own name is an item, as a slime
    /// drops slime.
    fn item_as_table(&self, row: RuleRow<'l>) -> Option<String> {
        let is_mixed = self.header.mixed_slots.contains(&row.slot) && !self.drops_nothing(row);
        let text = &self.text(row, Item).filter(|_| is_mixed)?.text;
        let table = self.reference(checks::unescape_name(text));
        let is_own = self.text(row, Source).is_some_and(|own| own.text == *text);
        let is_table = match table.strip_prefix('#') {
            Some(name) => text.starts_with('#') || (self.tables.contains(name) && !is_own),
            None => true,
        };
        is_table.then_some(table)
    }

    /// The cell in a column of text. A wide sheet fills those that it does not use with `none`.
    fn text(&self, row: RuleRow<'l>, column: SheetColumn) -> Option<&'l SheetCell<'l>> {
        let cell = self.header.cell(row, column)?;
        (!self.header.is_wide || !checks::is_placeholder(&cell.text)).then_some(cell)
    }

    fn drops_nothing(&self, row: RuleRow<'l>) -> bool {
        let item = self.header.column(row.slot, Item);
        let Some(item) = item.and_then(|item| row.row.at(item.cell.index)) else {
            return false;
        };
        let takes_placeholder = self.header.is_wide || self.header.cell(row, Die).is_some();
        let is_nothing = item.text.eq_ignore_ascii_case("nothing")
            || (takes_placeholder && checks::is_placeholder(&item.text));
        let other = self
            .text(row, Table)
            .or(self.text(row, SheetColumn::PickItems));
        is_nothing && other.is_none()
    }

    /// The `#` before a table of this file may be left out, since that cannot be a path. A name
    /// that starts with that of the row's tab comes first.
    fn reference(&self, written: &str) -> String {
        let name = normalize_name(written);
        let bare = name.trim_start_matches('#');
        let in_tab = self.tab.map(|tab| format!("{tab}/{bare}"));
        // A mapping file has tables of its own.
        let is_name = self.header.advice == Advice::MappingFile || self.tables.contains(&*name);
        if let Some(name) = in_tab.filter(|name| self.tables.contains(&**name)) {
            format!("#{name}")
        } else if written.starts_with('#') {
            name.into()
        } else if is_name && !name.contains(".loot.") {
            format!("#{name}")
        } else {
            written.into()
        }
    }

    /// Returns `false` if the spreadsheet has changed a cell.
    fn check_cells(&self, row: RuleRow<'l>, report: &mut SheetReport<'_>) -> bool {
        for read in self.header.columns(row.slot) {
            let column = read.heading.column;
            // These two are checked where they are read.
            let cell = row
                .row
                .at(read.cell.index)
                .filter(|_| !matches!(column, Source | Die));
            let Some(cell) = cell else { continue };
            if let Err(problem) = checks::check_cell(cell, column) {
                report.error(&cell.bytes, problem);
                return false;
            }
            if column == Note
                && (cell.kind == CellKind::Error || checks::is_error_value(&cell.text))
            {
                report.warn(&cell.bytes, checks::error_value(&cell.text));
            }
            if column == Item
                && self.text(row, Item).is_some()
                && !self.drops_nothing(row)
                && let Some(problem) = checks::unlikely_item(&cell.text)
            {
                report.warn(&cell.bytes, problem);
            }
            if matches!(column, Chance | Weight)
                && self.header.separator.is_some()
                && let Some(problem) = checks::rounded_to_zero(cell)
            {
                report.warn(&cell.bytes, problem);
            }
        }
        true
    }

    fn check_die(&self, row: RuleRow<'l>, report: &mut SheetReport<'_>) {
        let Some(die) = self.header.column(row.slot, Die) else {
            return;
        };
        let header = &die.cell.text;
        let odds = self
            .header
            .cell(row, Chance)
            .or(self.header.cell(row, Weight));
        match (self.header.cell(row, Die), odds) {
            (Some(_), Some(odds)) => {
                let problem = Problem::new(format!(
                    "this row has both a range of `{header}` and `{}`",
                    odds.text
                ));
                let help =
                    "if this column only shows the odds of the range, start its header with `#`";
                report.error(&odds.bytes, problem.help(help));
            }
            (None, None) => {
                let problem = Problem::new(format!("this row has no range of `{header}`"));
                let help =
                    "give it one; if it should always drop, write `always` in a `chance` column";
                report.error(&row.row.bytes, problem.help(help));
            }
            _ => {}
        }
    }

    fn check_body(&self, row: RuleRow<'l>, report: &mut SheetReport<'_>) {
        match (self.text(row, Item), self.text(row, Table)) {
            (None, None) => report.error(&self.bytes(row), self.no_body(row)),
            (Some(item), Some(table)) => {
                let problem = Problem::new(format!(
                    "this row has both the item `{}` and a `table`",
                    item.text
                ));
                let header = self
                    .header
                    .column(row.slot, Table)
                    .map_or("table", |read| &read.cell.text);
                let help = match self.header.advice {
                    Advice::ColumnsRow => format!(
                        "to say which table a row belongs to, rename the column to `in_table`, or \
                         add the row `# columns: {header}=source`"
                    ),
                    Advice::MappingFile => format!(
                        "if `{header}` says whose drop it is, give it the role `source`; if it has \
                         both items and tables, `item or table`"
                    ),
                };
                report.error(&table.bytes, problem.help(help));
            }
            _ => {}
        }
    }

    /// A weight beside an empty slot has two meanings, with different odds.
    fn no_body(&self, row: RuleRow<'l>) -> Problem {
        let is_mapped = self.header.advice == Advice::MappingFile;
        // A mapped sheet has an `item` column even if no header gives it.
        let slot = [Item, Table]
            .into_iter()
            .filter_map(|column| self.header.column(row.slot, column))
            .find(|read| !read.cell.bytes.is_empty());
        let Some(slot) = slot.filter(|_| is_mapped || self.header.is_wide) else {
            return Problem::new("this row has no `item` or `table`")
                .help("for no drop, write `nothing`; a comment starts with `#`");
        };
        let role = slot.heading.column;
        let [nothing, skip] = match is_mapped {
            true => ["none", "ignore"].map(|word| {
                format!("add `\"{role}\": {{\"\": \"{word}\"}}` to the mapping's `values`")
            }),
            false => ["write `nothing`", "empty its other cells"].map(str::to_owned),
        };
        let beside = [Weight, Chance].into_iter().find_map(|column| {
            Some(format!(
                "the {column} `{}`",
                self.header.cell(row, column)?.text
            ))
        });
        Problem::new(format!(
            "the slot `{}` is empty, but has {}",
            slot.cell.text,
            beside.as_deref().unwrap_or("other values")
        ))
        .help(format!(
            "if it is a share that drops nothing, {nothing}; if the game skips such a slot, {skip}"
        ))
    }

    fn read<T>(
        &self,
        row: RuleRow<'l>,
        column: SheetColumn,
        parse: fn(&str) -> Result<T, Problem>,
        report: &mut SheetReport<'_>,
    ) -> Option<T> {
        let cell = self.text(row, column)?;
        parse(&cell.text)
            .map_err(|problem| report.error(&cell.bytes, problem))
            .ok()
    }

    fn number(
        &self,
        row: RuleRow<'l>,
        column: SheetColumn,
        report: &mut SheetReport<'_>,
    ) -> Option<Value> {
        let unit = self.header.column(row.slot, column)?.heading.unit;
        let cell = self.header.cell(row, column)?;
        let locale = match cell.kind {
            CellKind::Number => SheetLocale::POINT,
            _ => self.locale,
        };
        // Under a header that was mapped to `weight`, percentages are weights like any other.
        let (text, unit) = if column == Weight && self.header.is_mapped(row.slot, Weight) {
            let digits = cell.text.trim_end_matches(['%', '％']).trim_end();
            (digits, ColumnUnit::Plain)
        } else {
            (&*cell.text, unit)
        };
        let value = locale
            .value(text, column, unit)
            .and_then(|value| check_number(value, text, column, unit));
        value
            .map_err(|problem| report.error(&cell.bytes, problem))
            .ok()
    }

    fn amount(&self, row: RuleRow<'l>, report: &mut SheetReport<'_>) -> Option<Count> {
        let problem = match [Amount, Min, Max].map(|column| self.header.cell(row, column)) {
            // The amount of no drop is often a dash.
            _ if self.drops_nothing(row) => return None,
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
        report.error(&self.bytes(row), problem);
        None
    }

    /// The whole row, or in a wide sheet the first cell of this rule.
    fn bytes(&self, row: RuleRow<'l>) -> Range<usize> {
        let own = self
            .header
            .columns(row.slot)
            .iter()
            .filter(|read| read.heading.number.is_some());
        let first = own
            .filter_map(|read| row.row.at(read.cell.index))
            .min_by_key(|cell| cell.index);
        first.map_or(&row.row.bytes, |cell| &cell.bytes).clone()
    }

    /// `choice` has the cells of the group's directive, if it has one.
    pub(super) fn group_spans(&self, group: &RowGroup<'l>, choice: Option<&SpanTree>) -> SpanTree {
        let first = group.rows[0];
        let key = match group.kind {
            GroupKind::Alone => return self.spans(first),
            GroupKind::Pick | GroupKind::Die => "pick",
            GroupKind::RoundTable => "round_table",
        };
        let mut spans = SpanTree::new(self.bytes(first));
        let entries = SpanTree {
            entries: group.rows.iter().map(|row| self.spans(*row)).collect(),
            ..spans.clone()
        };
        spans.fields = choice
            .map(|choice| choice.fields.clone())
            .unwrap_or_default();
        spans.fields.insert(key.to_owned(), entries);
        for column in self.columns_of_pick(group) {
            let cell = group.rows.iter().find_map(|row| self.field(*row, column));
            spans.fields.extend(cell);
        }
        spans
    }

    fn field(&self, row: RuleRow<'l>, column: SheetColumn) -> Option<(String, SpanTree)> {
        let cell = self.header.cell(row, column)?;
        let key = if column == Die { Weight } else { column };
        let spans = SpanTree {
            is_indirect: cell.is_indirect,
            ..SpanTree::new(cell.bytes.clone())
        };
        Some((key.name().to_owned(), spans))
    }

    fn spans(&self, row: RuleRow<'l>) -> SpanTree {
        let field = |column| self.field(row, column);
        let columns = self.header.columns(row.slot).iter();
        let mut spans = SpanTree::new(self.bytes(row));
        spans
            .fields
            .extend(columns.filter_map(|read| field(read.heading.column)));
        if self.item_as_table(row).is_some() {
            let cell = spans.fields.remove(Item.name());
            (spans.fields).extend(cell.map(|cell| (Table.name().to_owned(), cell)));
        }
        if let Some((_, mut amount)) = field(Min) {
            amount
                .fields
                .extend([Min, Max].into_iter().filter_map(field));
            spans.fields.insert(Amount.name().to_owned(), amount);
        }
        spans
    }
}

/// A deck knows each entry by a name of its own, and a sheet has no column for an `id`.
fn name_deck_entries(entries: &mut [Rule]) {
    let mut counts: HashMap<String, usize> = HashMap::default();
    for entry in entries {
        let own = entry.item.as_deref().or(entry.table.as_deref());
        let name = own.unwrap_or("nothing");
        let count = counts.entry(name.to_owned()).or_default();
        *count += 1;
        if *count > 1 {
            entry.id = Some(format!("{name} {count}"));
        } else if own.is_none() {
            entry.id = Some(name.to_owned());
        }
    }
}

fn switch(text: &str) -> Result<bool, Problem> {
    checks::yes_or_no(text).ok_or_else(|| Problem::new(format!("`{text}` is not `yes` or `no`")))
}

fn rounding(text: &str) -> Result<Rounding, Problem> {
    match text.to_lowercase().as_str() {
        "random" => Ok(Rounding::Random),
        "down" => Ok(Rounding::Down),
        _ => Err(Problem::new(format!("`{text}` is not `random` or `down`"))),
    }
}

fn skip_owned(text: &str) -> Result<SkipOwned, Problem> {
    let digits = normalize_symbols(text);
    // Scripts write `2.0` in a column that has empty cells.
    let digits = digits.strip_suffix(".0").unwrap_or(&digits);
    let count = digits.parse::<u32>().ok();
    // A sheet writes 0 for no.
    let count = count.filter(|count| *count > 0).map(SkipOwned::Count);
    count
        .or(checks::yes_or_no(digits).map(SkipOwned::Switch))
        .ok_or_else(|| Problem::new(format!("`{text}` is not `yes`, `no` or a whole number")))
}

/// Reads `weapon, iron, rarity=rare`.
fn pick_items(text: &str) -> Result<Box<PickItems>, Problem> {
    let mut items = PickItems::default();
    let parts = text.split([',', ';', '，', '\n']).map(trim);
    for part in parts.filter(|part| !part.is_empty()) {
        match split_assignment(part) {
            None => items.tags.push(normalize_name(part).into()),
            Some(("rarity", rarity)) if items.rarity.is_none() => {
                items.rarity = Some(normalize_name(rarity).into());
            }
            Some(_) => {
                return Err(Problem::new(format!("`{part}` is not a tag"))
                    .help("write tags and at most one rarity, as in `weapon, iron, rarity=rare`"));
            }
        }
    }
    Ok(Box::new(items))
}

/// Reads `size = uniform(1, 9); biome = 'bog'`. Each value is a formula.
fn parameters(text: &str) -> Result<BTreeMap<String, FactValue>, Problem> {
    let mut facts = BTreeMap::new();
    for (name, formula) in assignments(text, "fact", "size = uniform(1, 9)")? {
        facts.insert(name, format!("={formula}").into());
    }
    Ok(facts)
}

fn updates(text: &str) -> Result<BTreeMap<String, Value>, Problem> {
    assignments(text, "variable", "pelts = pelts + 1")
}

/// Reads `pelts = pelts + 1; looted = 1`.
fn assignments(text: &str, noun: &str, example: &str) -> Result<BTreeMap<String, Value>, Problem> {
    let mut values = BTreeMap::new();
    for part in text
        .split([';', '\n'])
        .map(trim)
        .filter(|part| !part.is_empty())
    {
        let Some((name, formula)) = split_assignment(part) else {
            let problem = Problem::new(format!("`{part}` does not give a {noun} a value"));
            return Err(problem.help(format!("write `{example}`, with `;` before the next one")));
        };
        if values.insert(name.to_owned(), formula.into()).is_some() {
            return Err(Problem::new(format!("`{name}` is given twice")).help("keep one of them"));
        }
    }
    Ok(values)
}

fn counter_names(text: &str) -> CounterNames {
    let name = |name| normalize_name(name).into_owned();
    if text.contains([',', ';']) {
        CounterNames::Tiers(text.split([',', ';']).map(name).collect())
    } else {
        CounterNames::One(name(text))
    }
}

/// The compiler rejects these values too, but a sheet needs different advice.
fn check_number(
    value: Value,
    written: &str,
    column: SheetColumn,
    unit: ColumnUnit,
) -> Result<Value, Problem> {
    let is_percent = |text: &str| {
        text.strip_suffix('%')
            .is_some_and(|digits| digits.trim().parse::<f64>().is_ok())
    };
    match (column, &value) {
        (Weight, Value::Text(share)) if is_percent(share) => {
            let message = format!("weights are relative, so `{written}` would not be that share");
            let help = "for absolute shares, rename the column to `chance` and give the rows a \
                        `group`; for weights, map its header to `weight` in a `# columns:` row";
            Err(Problem::new(message).help(help))
        }
        (Chance, &Value::Number(bare)) if bare > 1.0 && unit == ColumnUnit::Plain => {
            let help = format!(
                "write \"{bare}%\" or \"1/{bare}\", or give the column its unit: `chance (%)`, `chance (per 10000)`"
            );
            Err(Problem::new(format!("a chance of `{bare}` is more than 100%")).help(help))
        }
        _ => Ok(value),
    }
}

/// Spreadsheets write `true` and `false` in capitals, or store them as 1 and 0.
fn condition(cell: &SheetCell<'_>) -> Value {
    let text = match (cell.kind, unescape(&cell.text)) {
        (CellKind::Number, "1") => "true",
        (CellKind::Number, "0") => "false",
        (_, text) => text,
    };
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
