//! Rewrites the rows of a mapped tab as those of a plain sheet, with one drop in each.
//!
//! A new cell keeps the bytes of the cell that it came from, so errors still point there. Its index
//! is that of its role.

use std::borrow::Cow;

use super::{
    roles::{Mapping, Meaning, SKIPPED},
    slots::{Field, Input, PlacedProblem, Slot, Slots},
};
use crate::{
    Limit,
    diagnostic::Problem,
    format::sheet::{
        cells::{CellKind, SheetCell, SheetRow, SheetTab},
        checks,
        columns::SheetColumn::{
            self, Amount, Chance, Die, InTable, Item, Max, Note, PickItems, Source, Table, Weight,
            When,
        },
        report::SheetReport,
        separator::MAX_ROWS,
        values::number,
    },
    support::{collections::HashMap, sort::ColdSort},
};

/// In `values`, it gives an empty cell the value of the cell above.
const ABOVE: &str = "above";

pub(super) struct Unfolder<'a, 's> {
    tab: &'a SheetTab<'a>,
    mapping: &'a Mapping,
    slots: &'s Slots,
    /// The last cell of each column that takes the value above.
    above: HashMap<(Input, usize), SheetCell<'a>>,
    /// Each with its slot.
    rows: Vec<(usize, SheetRow<'a>)>,
    /// What the rows would take if they were written out. A cell that all drops share counts for each.
    size: u64,
}

/// The values of a field in one row. Only a list has more than one.
type Values<'a> = Vec<SheetCell<'a>>;

impl<'a, 's> Unfolder<'a, 's> {
    pub(super) fn unfold(
        tab: &'a SheetTab<'a>,
        mapping: &'a Mapping,
        slots: &'s Slots,
        rows: &[&'a SheetRow<'a>],
        report: &mut SheetReport<'_>,
    ) -> Vec<(usize, SheetRow<'a>)> {
        let mut unfolder = Self {
            tab,
            mapping,
            slots,
            above: HashMap::default(),
            rows: Vec::new(),
            size: 0,
        };
        for row in rows {
            // An empty slot takes time too.
            unfolder.size += slots.drops.len() as u64;
            if let Err((bytes, problem)) = unfolder.add_row(row, report) {
                report.error(&bytes, problem);
            }
            if let Err(problem) = unfolder.check_size() {
                report.error(&row.bytes, problem);
                return Vec::new();
            }
        }
        unfolder.rows
    }

    fn add_row(
        &mut self,
        row: &'a SheetRow<'a>,
        report: &mut SheetReport<'_>,
    ) -> Result<(), PlacedProblem> {
        let slots = self.slots;
        let count_before = self.rows.len();
        let source = self.source(row)?;
        let mut has_empty_slot = slots.has_several;
        let mut in_table = None;
        for (index, slot) in slots.drops.iter().enumerate() {
            let values = (slot.fields.iter()).map(|field| self.values(field, row));
            let values = values.collect::<Result<Vec<_>, _>>()?;
            for entry in 0..self.count_entries(slot, &values)? {
                let cell = |(field, values): (&Field, &Values<'a>)| {
                    let at = if field.is_list(self.mapping) {
                        entry
                    } else {
                        0
                    };
                    values.get(at).cloned()
                };
                let cells: Vec<_> = slot.fields.iter().zip(&values).map(cell).collect();
                let mut drop = Drop { slot, cells };
                in_table = in_table.or_else(|| drop.cell(InTable).cloned());
                if drop.is_empty(slots.has_several) {
                    has_empty_slot |= drop.body().is_some();
                    continue;
                }
                self.fill_defaults(&mut drop, row);
                if drop.remove_skipped() {
                    has_empty_slot = true;
                    continue;
                }
                self.check_zero(&drop, report);
                let new_row = drop.into_row(row, source.as_ref(), slots.has_several)?;
                self.push(index, new_row, source.is_some())?;
            }
        }
        // Its table exists, even if it drops nothing.
        if has_empty_slot && self.rows.len() == count_before && source.is_some() {
            let nothing = SheetCell::new("nothing", row.bytes.clone(), Item as usize);
            let cells = [Some(nothing), in_table, source]
                .into_iter()
                .flatten()
                .collect();
            self.push(0, with_cells(row, cells), true)?;
        }
        Ok(())
    }

    fn push(
        &mut self,
        slot: usize,
        row: SheetRow<'a>,
        has_source: bool,
    ) -> Result<(), PlacedProblem> {
        if !has_source && !self.slots.source.is_empty() && row.at(InTable as usize).is_none() {
            return Err((row.bytes, no_source()));
        }
        let sizes = row.cells.iter().map(|cell| cell.text.len() as u64 + 1);
        self.size += sizes.sum::<u64>();
        self.check_size()
            .map_err(|problem| (row.bytes.clone(), problem))?;
        self.rows.push((slot, row));
        Ok(())
    }

    fn check_size(&self) -> Result<(), Problem> {
        let limit = match self.rows.len() >= MAX_ROWS {
            true => Limit::ListLength,
            false if self.size > Limit::FileSize.max() => Limit::FileSize,
            false => return Ok(()),
        };
        Err(Problem::new(format!(
            "with one drop in each row, this sheet exceeds {limit}"
        )))
    }

    /// The parts of the name, joined with `/`. It is `None` if the row's own parts are all empty.
    fn source(&mut self, row: &'a SheetRow<'a>) -> Result<Option<SheetCell<'a>>, PlacedProblem> {
        let mut parts = Vec::new();
        let mut first = None;
        let mut has_gap = false;
        for field in &self.slots.source {
            let part = self
                .values(field, row)?
                .pop()
                .or_else(|| self.default(field, row));
            let Some(part) = part else {
                has_gap = true;
                continue;
            };
            checks::check_cell(&part, Source).map_err(|problem| (part.bytes.clone(), problem))?;
            if first.is_none() && field.input != Input::Tab {
                first = Some(part.bytes.clone());
            }
            parts.push(part.text);
        }
        let cell = |text: Cow<'a, str>| {
            SheetCell::new(
                text,
                first.clone().unwrap_or(row.bytes.clone()),
                Source as usize,
            )
        };
        match &parts[..] {
            _ if has_gap && first.is_some() => Err((row.bytes.clone(), no_source())),
            _ if has_gap || parts.is_empty() => Ok(None),
            [only] => Ok(Some(cell(only.clone()))),
            _ => Ok(Some(cell(parts.join("/").into()))),
        }
    }

    /// What the row has for a field, after the mapping's `values`.
    fn values(
        &mut self,
        field: &Field,
        row: &'a SheetRow<'a>,
    ) -> Result<Values<'a>, PlacedProblem> {
        let new = |text: &'a str, cell: &SheetCell<'a>, kind| SheetCell {
            kind,
            is_indirect: !field.is_own,
            ..SheetCell::new(text, cell.bytes.clone(), field.header.index)
        };
        let (cell, entry) = match field.input {
            Input::Column { index, entry } => (row.at(index), entry),
            Input::Tab => {
                let name = self.tab.name.map(|name| name.as_str());
                let cell =
                    name.map(|name| SheetCell::new(name, row.bytes.clone(), field.header.index));
                return Ok(Vec::from_iter(cell));
            }
            Input::Default => return Ok(Vec::new()),
        };
        let Some(cell) = cell else {
            return Ok(Vec::new());
        };
        let texts = self.mapping.values_of(field.role.meaning);
        let value = |text: &'a str| match texts.and_then(|texts| replacement(texts, text)) {
            Some(other) if other.is_empty() && field.is(Item) => new("none", cell, CellKind::Text),
            Some(text) => SheetCell {
                text,
                is_indirect: true,
                // `*` must not hide what the spreadsheet did to a cell.
                kind: match cell.kind {
                    _ if texts.is_some_and(|texts| texts.contains_key(&*cell.text)) => {
                        CellKind::Text
                    }
                    CellKind::Number => CellKind::Text,
                    kind => kind,
                },
                ..new("", cell, CellKind::Text)
            },
            // Games write 1 and 0 for yes and no.
            None if field.is(When) && matches!(text, "0" | "1") => {
                new(text, cell, CellKind::Number)
            }
            None if text.len() == cell.text.len() => new(text, cell, cell.kind),
            None => new(text, cell, CellKind::Text),
        };
        let is_whole = texts.is_some_and(|texts| texts.contains_key(&*cell.text))
            || checks::is_placeholder(&cell.text);
        let mut values = match self.mapping.columns[entry].pattern.as_ref() {
            Some(_)
                if is_whole
                    && !field.is(Item)
                    && field.is_list(self.mapping)
                    && is_blank(&value(&cell.text).text) =>
            {
                Vec::new()
            }
            Some(pattern) if !is_whole => {
                let error = |problem| (cell.bytes.clone(), problem);
                checks::check_cell(cell, Amount).map_err(error)?;
                let entries = match pattern.split(&cell.text) {
                    // Such a cell is one empty slot, whatever else an entry has.
                    Err(_) if self.is_empty_slot(&cell.text) => Vec::new(),
                    entries => entries.map_err(error)?,
                };
                entries
                    .iter()
                    .map(|entry| value(entry[field.role.part]))
                    .collect()
            }
            _ => vec![value(&cell.text)],
        };
        if !field.is_list(self.mapping) {
            values.retain(|value| !value.text.is_empty());
        }
        if texts
            .and_then(|texts| texts.get(""))
            .is_some_and(|text| text == ABOVE)
        {
            self.above.extend(
                values
                    .last()
                    .map(|last| ((field.input, last.index), last.clone())),
            );
        }
        Ok(values)
    }

    fn is_empty_slot(&self, text: &str) -> bool {
        let item = self.mapping.values_of(Meaning::Column(Item));
        let item = item.and_then(|texts| texts.get(text));
        item.is_some_and(|item| is_blank(item))
    }

    /// The value of an empty cell.
    fn default(&self, field: &Field, row: &SheetRow<'_>) -> Option<SheetCell<'a>> {
        let text = self.mapping.values_of(field.role.meaning)?.get("")?;
        let cell = match text.as_str() {
            "" => return None,
            ABOVE => self.above.get(&(field.input, field.header.index))?.clone(),
            text => SheetCell::new(text, row.bytes.clone(), field.header.index),
        };
        Some(SheetCell {
            is_indirect: true,
            ..cell
        })
    }

    fn fill_defaults(&self, drop: &mut Drop<'a, '_>, row: &SheetRow<'_>) {
        for (field, cell) in drop.slot.fields.iter().zip(&mut drop.cells) {
            cell.take_if(|cell| cell.text.is_empty());
            if cell.is_none() {
                *cell = self.default(field, row);
            }
        }
    }

    /// The lists of one drop must be equally long, since their entries are read in pairs.
    fn count_entries(&self, slot: &Slot, values: &[Values<'a>]) -> Result<usize, PlacedProblem> {
        let lists = slot.fields.iter().zip(values);
        let mut lists =
            lists.filter(|(field, values)| field.is_list(self.mapping) && !values.is_empty());
        let Some((first, entries)) = lists.next() else {
            return Ok(1);
        };
        match lists.find(|(_, other)| other.len() != entries.len()) {
            None => Ok(entries.len()),
            Some((_, other)) => {
                let problem = Problem::new(format!(
                    "this list has {} entries, and the one under `{}` has {}",
                    other.len(),
                    first.header.text,
                    entries.len()
                ));
                Err((other[0].bytes.clone(), problem))
            }
        }
    }

    /// Tools that number their items write 0 for none, but some games do have an item 0.
    fn check_zero(&self, drop: &Drop<'a, '_>, report: &mut SheetReport<'_>) {
        let is_explained = self.mapping.values_of(Meaning::Column(Item)).is_some();
        if let Some(item) = drop
            .cell(Item)
            .filter(|item| item.text == "0" && !is_explained)
        {
            let problem = checks::empty_slot("0").also("if it is an item, map it to \"0\"");
            report.error(&item.bytes, problem);
        }
    }
}

/// What one role's `values` give for a text. `*` is every other text, and stands for it in its value.
fn replacement<'a>(texts: &'a HashMap<String, String>, text: &str) -> Option<Cow<'a, str>> {
    if text.is_empty() {
        return None;
    }
    if let Some(own) = texts.get(text).filter(|_| text != "*") {
        return Some(own.into());
    }
    match texts.get("*").filter(|_| !checks::is_error_value(text))? {
        other if !other.contains('*') => Some(other.into()),
        _ if checks::is_placeholder(text) => None,
        other => Some(other.replacen('*', text, 1).into()),
    }
}

fn is_blank(text: &str) -> bool {
    text.is_empty() || text == SKIPPED || checks::is_placeholder(text)
}

fn no_source() -> Problem {
    Problem::new("this row does not say whose drop it is").help(
        "name its source; if a name counts for the rows below it, add \
         `values: {\"source\": {\"\": \"above\"}}` to the mapping",
    )
}

fn with_cells<'a>(row: &SheetRow<'_>, mut cells: Vec<SheetCell<'a>>) -> SheetRow<'a> {
    cells.cold_sort_by_key(|cell| cell.index);
    SheetRow {
        cells,
        blanks: Vec::new(),
        number: row.number,
        width: SheetColumn::ALL.len(),
        bytes: row.bytes.clone(),
    }
}

/// One drop of a row: a cell, or none, for each field of its slot.
struct Drop<'a, 's> {
    slot: &'s Slot,
    cells: Vec<Option<SheetCell<'a>>>,
}

impl<'a> Drop<'a, '_> {
    fn filled(&self) -> impl Iterator<Item = (&Field, &SheetCell<'a>)> {
        let pairs = self.slot.fields.iter().zip(&self.cells);
        pairs.filter_map(|(field, cell)| {
            Some((field, cell.as_ref().filter(|cell| !cell.text.is_empty())?))
        })
    }

    fn cell(&self, column: SheetColumn) -> Option<&SheetCell<'a>> {
        self.filled()
            .find(|(field, _)| field.is(column))
            .map(|(_, cell)| cell)
    }

    /// The cell that says what drops. One such as `none` comes last.
    fn body(&self) -> Option<&SheetCell<'a>> {
        let bodies = [Item, Table, PickItems]
            .into_iter()
            .filter_map(|column| self.cell(column));
        bodies.min_by_key(|cell| checks::is_placeholder(&cell.text))
    }

    /// Returns `true` if the mapping says to `ignore` what drops, and no other cell names a drop.
    fn remove_skipped(&mut self) -> bool {
        let mut is_skipped = false;
        for cell in &mut self.cells {
            is_skipped |= cell.take_if(|cell| cell.text == SKIPPED).is_some();
        }
        is_skipped && self.body().is_none_or(|body| is_blank(&body.text))
    }

    fn is_empty(&self, has_several: bool) -> bool {
        let is_zero = |cell: &SheetCell<'_>| {
            checks::is_placeholder(&cell.text) || number(&cell.text) == Some(0.0)
        };
        let own = |columns: &[SheetColumn]| {
            let is_it =
                |field: &Field| field.is_own && columns.iter().any(|column| field.is(*column));
            self.filled()
                .find(|(field, _)| is_it(field))
                .map(|(_, cell)| cell)
        };
        let counts = |columns: &[SheetColumn]| own(columns).is_some_and(|cell| !is_zero(cell));
        if self.slot.body.is_some() {
            let is_never = [Weight, Chance, Amount, Max]
                .into_iter()
                .any(|column| own(&[column]).is_some_and(is_zero));
            return is_never || self.filled().all(|(field, _)| !field.is_own);
        }
        match self.body() {
            // With a weight, `none` is a share of the pick that drops nothing.
            Some(body) => {
                checks::is_placeholder(&body.text) && !counts(&[Weight]) && own(&[Die]).is_none()
            }
            None if has_several => !counts(&[Weight]) && !counts(&[Chance]),
            // A row that only names its source is a heading.
            None => self
                .filled()
                .all(|(field, _)| field.is(Note) || field.input == Input::Tab),
        }
    }

    fn into_row(
        self,
        row: &SheetRow<'a>,
        source: Option<&SheetCell<'a>>,
        has_several: bool,
    ) -> Result<SheetRow<'a>, PlacedProblem> {
        let own = self.filled().find(|(field, _)| field.is_own && has_several);
        let bytes = own.map_or(&row.bytes, |(_, cell)| &cell.bytes).clone();
        let mut cells = Vec::from_iter(source.cloned());
        cells.extend(self.slot.body.iter().map(|(_, cell)| cell.clone()));
        let mut kind = None;
        let mut blanks = Vec::new();
        for (field, cell) in self.slot.fields.iter().zip(self.cells) {
            match (cell, field.input) {
                (cell, _) if field.role.meaning == Meaning::Kind => kind = Some(cell),
                (Some(cell), _) => cells.push(cell),
                (None, Input::Column { index, .. }) => {
                    let blank = row.blanks.iter().find(|blank| blank.index == index);
                    blanks.extend(blank.map(|blank| SheetCell {
                        index: field.header.index,
                        ..blank.clone()
                    }));
                }
                _ => {}
            }
        }
        // A sheet that writes `none` for no item does so in its other columns of text too.
        let is_none = |cell: &mut SheetCell<'_>| {
            let is_text =
                !SheetColumn::ALL[cell.index].holds_numbers() && cell.index != Source as usize;
            (is_text && checks::is_placeholder(&cell.text))
                || (cell.index == Item as usize && cell.text == "nothing")
        };
        let removed: Vec<_> = cells.extract_if(.., is_none).collect();
        let is_body = |cell: &SheetCell<'_>| SheetColumn::ALL[cell.index].is_body();
        if let Some(none) = removed.iter().find(|cell| is_body(cell))
            && !cells.iter().any(is_body)
        {
            cells.push(SheetCell::new("nothing", none.bytes.clone(), Item as usize));
        } else if let Some(kind) = kind
            && let Some(item) = cells.iter_mut().find(|cell| cell.index == Item as usize)
        {
            let kind = kind.unwrap_or_else(|| SheetCell::new("", item.bytes.clone(), 0));
            match kind.text.to_lowercase().as_str() {
                "item" => {}
                "table" => item.index = Table as usize,
                "nothing" | "none" => item.text = "nothing".into(),
                _ => {
                    let problem = Problem::new(format!("the kind `{}` is not `item`, `table` or `nothing`", kind.text))
                        .help(format!("say which it is in the mapping: `values: {{\"kind\": {{{:?}: \"item\"}}}}`", kind.text));
                    return Err((kind.bytes, problem));
                }
            }
        }
        Ok(SheetRow {
            blanks,
            bytes,
            ..with_cells(row, cells)
        })
    }
}
