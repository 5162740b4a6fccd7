//! Finds the row of headers, and the column that each header stands for.

#![allow(missing_docs, reason = "only `internal` exports these")]

use std::cmp::Reverse;

use super::{
    cells::{SheetCell, SheetRow, SheetTab},
    checks,
    columns::{
        ColumnHeading, ColumnUnit, HeaderMatch, HeaderMeaning, SheetColumn, SheetColumns,
        header_key,
    },
    dice::DieRange,
    directive::{Directive, DirectiveKind},
    report::SheetReport,
    unread::{Advice, UnreadColumns},
    values::{ColumnValues, starts_with_digit},
};
use crate::{
    diagnostic::Problem,
    support::{collections::HashMap, sort::ColdSort},
};

/// The number of title rows allowed above the headers. Comments and empty rows do not count.
pub(super) const MAX_TITLES: usize = 100;
/// As in Excel.
const MAX_COLUMNS: usize = 16_384;

pub struct SheetHeader<'a> {
    pub row: &'a SheetRow<'a>,
    pub(super) separator: Option<char>,
    /// The columns of each rule in a row. `item1,chance1,item2,chance2` has two slots, and most
    /// sheets have one.
    slots: Vec<Vec<HeaderColumn<'a>>>,
    /// Whether it has numbered items.
    pub is_wide: bool,
    /// Whether `rolls` is for a whole `pick`, and not for one of its entries.
    pub(super) shares_rolls: bool,
    /// It is `false` if a row has several drops, or a mapping file says where the drops end.
    pub(super) may_have_totals: bool,
    /// The slots whose role is `item or table`.
    pub(super) mixed_slots: Vec<usize>,
    pub(super) advice: Advice,
    by_index: HashMap<usize, SheetColumn>,
}

#[derive(Clone, Copy)]
pub struct HeaderColumn<'a> {
    pub heading: ColumnHeading,
    pub cell: &'a SheetCell<'a>,
}

/// The cells of one rule: a row, read with the columns of one slot.
#[derive(Clone, Copy)]
pub struct RuleRow<'a> {
    pub row: &'a SheetRow<'a>,
    pub slot: usize,
}

impl<'a> SheetHeader<'a> {
    /// The headers that a mapping file gives. Each of its rows has one rule, in any slot.
    pub(super) fn mapped(
        row: &'a SheetRow<'a>,
        separator: Option<char>,
        slots: Vec<Vec<HeaderColumn<'a>>>,
    ) -> Self {
        let columns = slots.iter().flatten();
        Self {
            row,
            separator,
            is_wide: false,
            shares_rolls: false,
            may_have_totals: true,
            mixed_slots: Vec::new(),
            advice: Advice::MappingFile,
            by_index: columns
                .map(|read| (read.cell.index, read.heading.column))
                .collect(),
            slots,
        }
    }

    /// The row that [`find`](Self::find) takes for the headers.
    pub(super) fn row_of(tab: &'a SheetTab<'a>, custom: &SheetColumns) -> Option<&'a SheetRow<'a>> {
        best_row(&tab.rows, custom).map(|(_, index)| &tab.rows[index])
    }

    /// `defined` is the kinds of directive that the file has.
    pub(super) fn find(
        tab: &'a SheetTab<'a>,
        custom: &SheetColumns,
        defined: &[DirectiveKind],
        report: &mut SheetReport<'_>,
    ) -> Option<Self> {
        let Some((_, index)) = best_row(&tab.rows, custom) else {
            let bytes = tab.rows.first().map_or(0..0, |row| row.bytes.clone());
            report.error(&bytes, no_header(tab, None));
            return None;
        };
        let row = &tab.rows[index];
        let errors_before = report.error_count;
        let mut assigner = ColumnAssigner {
            values: ColumnValues::new(row, &tab.rows[index + 1..]),
            columns: Vec::new(),
            unknown: Vec::new(),
            unread: Vec::new(),
        };
        for cell in &row.cells {
            match custom.meaning(&cell.text) {
                HeaderMeaning::Known(heading) => {
                    assigner.columns.push(HeaderColumn { heading, cell })
                }
                HeaderMeaning::Unknown => assigner.unknown.push(cell),
                HeaderMeaning::Ignored => {}
            }
        }
        assigner.find_slots();
        assigner.remove_misfits(defined);
        assigner.find_source_and_item();
        assigner.remove_duplicates(report);
        assigner.add_headerless(row);
        let read = assigner.columns.iter();
        let read: Vec<_> = read.map(|read| (read.heading, read.cell)).collect();
        let unread = UnreadColumns {
            values: &assigner.values,
            headers: row,
            read: &read,
            advice: Advice::ColumnsRow,
        };
        if !assigner.columns.iter().any(HeaderColumn::is_body) {
            let is_data = (row.cells.iter()).any(|cell| cell.text.parse::<f64>().is_ok());
            let list =
                (!is_data && !assigner.unknown.is_empty()).then(|| unread.list(&assigner.unknown));
            report.error(&row.bytes, no_header(tab, list));
            return None;
        }
        assigner.check_wide_rows(row, report);
        unread.report(&assigner.unknown, &assigner.unread, report);
        let columns = &assigner.columns;
        let is_shared_rolls = |read: &HeaderColumn<'_>| {
            read.heading.column == SheetColumn::Rolls && read.heading.number.is_none()
        };
        let slots = slots(columns);
        let is_wide = assigner.is_wide();
        (report.error_count == errors_before).then(|| Self {
            is_wide,
            may_have_totals: !is_wide,
            shares_rolls: is_wide && slots.iter().all(|slot| slot.iter().any(is_shared_rolls)),
            advice: Advice::ColumnsRow,
            ..Self::mapped(row, tab.separator, slots)
        })
    }

    /// The rules that the row of `first` has room for.
    pub(super) fn rule_rows(
        &self,
        first: RuleRow<'a>,
    ) -> impl Iterator<Item = RuleRow<'a>> + use<'a> {
        let count = if self.is_wide { self.slots.len() } else { 1 };
        (first.slot..first.slot + count).map(move |slot| RuleRow { slot, ..first })
    }

    pub(super) fn columns(&self, slot: usize) -> &[HeaderColumn<'a>] {
        &self.slots[slot]
    }

    pub fn column(&self, slot: usize, column: SheetColumn) -> Option<HeaderColumn<'a>> {
        self.slots[slot]
            .iter()
            .copied()
            .find(|read| read.heading.column == column)
    }

    /// What the cells at `index` are read as.
    pub(super) fn column_at(&self, index: usize) -> Option<SheetColumn> {
        self.by_index.get(&index).copied()
    }

    /// Returns the cell of a rule in `column`. A dash counts as empty, except in a column of
    /// numbers, where it may mean 0. So do the words that confirm an empty weight or chance.
    pub fn cell(&self, rule: RuleRow<'a>, column: SheetColumn) -> Option<&'a SheetCell<'a>> {
        let cell = self.written(rule, column)?;
        let is_empty = match column {
            SheetColumn::Weight => cell.text.eq_ignore_ascii_case("always"),
            SheetColumn::Chance => {
                cell.text.eq_ignore_ascii_case("rest")
                    && self.cell(rule, SheetColumn::Group).is_some()
            }
            _ => !column.holds_numbers() && matches!(cell.text.as_ref(), "-" | "–" | "—"),
        };
        (!is_empty).then_some(cell)
    }

    /// Returns the cell of a rule in `column`, whatever it says.
    pub(super) fn written(
        &self,
        rule: RuleRow<'a>,
        column: SheetColumn,
    ) -> Option<&'a SheetCell<'a>> {
        rule.row.at(self.column(rule.slot, column)?.cell.index)
    }

    /// Whether the designer has said what this column is.
    pub(super) fn is_mapped(&self, slot: usize, column: SheetColumn) -> bool {
        self.column(slot, column)
            .is_some_and(|read| read.heading.quality == HeaderMatch::Mapped)
    }
}

impl HeaderColumn<'_> {
    fn is_body(&self) -> bool {
        self.heading.column.is_body()
    }

    /// Whether it names something, which may be an item or a monster.
    fn is_id_or_name(&self) -> bool {
        self.heading.quality == HeaderMatch::Loose
            && matches!(header_key(&self.cell.text).as_str(), "id" | "name" | "名称")
    }
}

/// How much a row looks like the headers. The fields are compared in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct HeaderRank {
    /// A title such as `Loot` is a valid header too, so two known columns are better than one.
    known: u8,
    /// How well it names an `item` or `table` column.
    body: Option<HeaderMatch>,
    /// Headers that are not known are still several words, unlike a title or a rule.
    is_words: bool,
    start: Reverse<usize>,
    cells: usize,
}

impl HeaderRank {
    const TWO_KNOWN: u8 = 3;

    fn of(row: &SheetRow<'_>, custom: &SheetColumns) -> Self {
        let mut known = Vec::new();
        for cell in &row.cells {
            if let HeaderMeaning::Known(heading) = custom.meaning(&cell.text) {
                known.push(heading);
            }
        }
        let bodies = known.iter().filter(|heading| heading.column.is_body());
        let body = bodies.map(|heading| heading.quality).max();
        let is_source = |heading: &ColumnHeading| heading.column == SheetColumn::Source;
        let score = match &known[..] {
            [] => 0,
            // `Chest` and `d20` are also titles and items.
            [only] if is_source(only) || only.column == SheetColumn::Die => 0,
            // Numbers writes `Table 1` above each table.
            [only] if only.column == SheetColumn::Table && only.number.is_some() => 0,
            [_] => 1,
            // So is `Name,Boss`.
            [a, b] if (is_source(a) || is_source(b)) && body <= Some(HeaderMatch::Loose) => {
                if body.is_some() { 2 } else { 1 }
            }
            _ => Self::TWO_KNOWN,
        };
        let has_number = row.cells.iter().any(|cell| starts_with_digit(&cell.text));
        Self {
            known: score,
            body: if score > 1 {
                body.and(Some(HeaderMatch::Mapped))
            } else {
                body
            },
            is_words: score == 0 && row.cells.len() > 1 && (!has_number || !known.is_empty()),
            start: Reverse(row.bytes.start),
            cells: row.cells.len(),
        }
    }
}

pub(super) fn is_candidate(row: &SheetRow<'_>) -> bool {
    row.comment().is_none_or(str::is_empty)
        && row.cells.len() <= MAX_COLUMNS
        && Directive::parse(row).is_none()
}

/// Whether a row of the tab names an item and one more column.
pub(super) fn has_clear_headers(tab: &SheetTab<'_>, custom: &SheetColumns) -> bool {
    best_row(&tab.rows, custom)
        .is_some_and(|(rank, _)| rank.known == HeaderRank::TWO_KNOWN && rank.body.is_some())
}

/// Whether a tab has a column of numbers beside another column. One without may be a list or prose.
pub(super) fn has_numbers(tab: &SheetTab<'_>, custom: &SheetColumns) -> bool {
    best_row(&tab.rows, custom).is_some_and(|(_, index)| {
        let values = ColumnValues::new(&tab.rows[index], &tab.rows[index + 1..]);
        let headers = &tab.rows[index].cells;
        headers.len() > 1 && headers.iter().any(|cell| values.has_numbers(cell))
    })
}

/// Whether a tab has no known header, and no numbers that could be odds.
pub(super) fn is_prose(tab: &SheetTab<'_>, custom: &SheetColumns) -> bool {
    best_row(&tab.rows, custom).is_none_or(|(rank, _)| rank.known == 0) && !has_numbers(tab, custom)
}

/// The row that is most likely to be the headers, as its rank and its index.
pub(super) fn best_row(
    rows: &[SheetRow<'_>],
    custom: &SheetColumns,
) -> Option<(HeaderRank, usize)> {
    let candidates = rows.iter().enumerate().filter(|(_, row)| is_candidate(row));
    let mut best = None;
    for (index, row) in candidates.take(MAX_TITLES + 1) {
        let rank = HeaderRank::of(row, custom);
        best = best.max(Some((rank, index)));
        // No later row can be better.
        if rank.known == HeaderRank::TWO_KNOWN && rank.body.is_some() {
            break;
        }
    }
    best
}

/// Decides which headers are read. Each step may move some from `columns` to the other lists.
struct ColumnAssigner<'a> {
    values: ColumnValues<'a>,
    columns: Vec<HeaderColumn<'a>>,
    unknown: Vec<&'a SheetCell<'a>>,
    /// Known headers that are not read, each with its warning.
    unread: Vec<(&'a SheetCell<'a>, Problem)>,
}

impl<'a> ColumnAssigner<'a> {
    fn has(&self, column: SheetColumn) -> bool {
        self.columns
            .iter()
            .any(|read| read.heading.column == column)
    }

    fn taken(&self) -> Vec<SheetColumn> {
        let all = SheetColumn::ALL.iter().copied();
        all.filter(|column| self.has(*column)).collect()
    }

    fn is_wide(&self) -> bool {
        self.columns
            .iter()
            .any(|read| read.heading.number.is_some())
    }

    /// Numbers the repeats in `Monster,Item,Chance,Item,Chance`, and drops a column such as
    /// `chance2` if there is no `item2`.
    fn find_slots(&mut self) {
        let mut counts: HashMap<&str, usize> = HashMap::default();
        for read in &self.columns {
            *counts.entry(&read.cell.text).or_default() += 1;
        }
        let repeats = |read: &HeaderColumn<'_>| counts[&*read.cell.text] > 1;
        let repeats_item = self
            .columns
            .iter()
            .any(|read| read.is_body() && repeats(read));
        if repeats_item && self.has(SheetColumn::Source) && !self.is_wide() {
            // Each repeat of the first repeated header starts a slot.
            let first = self
                .columns
                .iter()
                .find(|read| repeats(read))
                .map(|read| &read.cell.text);
            let mut number = 0u8;
            for read in &mut self.columns {
                if Some(&read.cell.text) == first {
                    number = number.saturating_add(1);
                }
                if number > 0 && read.heading.column.can_be_numbered() {
                    read.heading.number = Some(number);
                }
            }
        }
        let mut has_body = [false; 256];
        for read in self.columns.iter().filter(|read| read.is_body()) {
            if let Some(number) = read.heading.number {
                has_body[usize::from(number)] = true;
            }
        }
        let lacks_body = |read: &mut HeaderColumn<'_>| {
            read.heading
                .number
                .is_some_and(|number| !has_body[usize::from(number)])
        };
        let removed = self.columns.extract_if(.., lacks_body);
        self.unknown.extend(removed.map(|read| read.cell));
    }

    /// Headers such as `Stock`, `Round` and `Boss` have other meanings too. They are read only if
    /// the rest of the sheet agrees.
    fn remove_misfits(&mut self, defined: &[DirectiveKind]) {
        // `featured` and `scale` depend on the columns that stay.
        for is_last in [false, true] {
            let taken = self.taken();
            for read in std::mem::take(&mut self.columns) {
                let depends = matches!(
                    read.heading.column,
                    SheetColumn::Featured | SheetColumn::Scale
                );
                let is_checked = depends == is_last && read.heading.quality != HeaderMatch::Mapped;
                match is_checked
                    .then(|| self.misfit(read, &taken, defined))
                    .flatten()
                {
                    Some(help) => {
                        let message = format!("the column `{}` is not read", read.cell.text);
                        let help = format!("{help}; to ignore it, start the header with `#`");
                        self.unread
                            .push((read.cell, Problem::new(message).help(help)));
                    }
                    None => self.columns.push(read),
                }
            }
        }
    }

    /// If a column does not hold what its header would mean, says what it should hold.
    fn misfit(
        &self,
        read: HeaderColumn<'_>,
        taken: &[SheetColumn],
        defined: &[DirectiveKind],
    ) -> Option<&'static str> {
        use SheetColumn::{
            Chance, Deck, Die, Exclusive, Featured, Pity, Round, Scale, Source, Stock, Update,
            Weight, With,
        };
        let values = self.values.under(read.cell);
        let none = |fits: fn(&str) -> bool| !values.iter().any(|text| fits(text));
        let is_switches = none(|text| starts_with_digit(text) || checks::yes_or_no(text).is_none());
        let is_undefined = |kind| {
            let is_included = defined.contains(&DirectiveKind::Include)
                && !none(|text| !starts_with_digit(text) && checks::yes_or_no(text).is_none());
            !defined.contains(&kind) && !is_included
        };
        let is_named_die = read.heading.unit != ColumnUnit::Plain;
        let is_row_number = read.heading.quality == HeaderMatch::Loose
            && taken.contains(&Weight)
            && !self.is_wide()
            && values.len() > 1
            && !self.values.repeats(read.cell);
        Some(match read.heading.column {
            _ if values.is_empty() => return None,
            Source if is_switches => "it would hold the names of monsters, each with its own table",
            Source if is_row_number => "each row has its own value, so it does not name tables",
            Die if taken.contains(&Weight) => "the weights choose the row",
            Die if !is_named_die && (taken.contains(&Chance) || none(is_die_range)) => {
                "it would hold the ranges of a die, in place of chances; how many times a row runs is `rolls`"
            }
            Pity if is_undefined(DirectiveKind::Pity) => {
                "it would hold the name of a counter, defined by a row such as `# pity: camp, hard=60`"
            }
            Stock if is_undefined(DirectiveKind::Stock) => {
                "it would hold the name of a pool, defined by a row such as `# stock: relics, total=100`"
            }
            Deck if is_undefined(DirectiveKind::Deck) => {
                "it would hold the name of a deck, defined by a row such as `# deck: box`"
            }
            Update
                if none(|text| text.contains('='))
                    && !defined.contains(&DirectiveKind::Variable) =>
            {
                "it would hold new values for variables, such as `pelts = pelts + 1`"
            }
            With if none(sets_a_fact) => {
                "it would hold facts to set for the row, such as `size = uniform(1, 9)`"
            }
            Round if none(|text| ["random", "down"].contains(&text.to_lowercase().as_str())) => {
                "it would hold `random`, for how `scale` rounds"
            }
            Exclusive if is_switches => {
                "it would hold a name, and at most one row of that name drops"
            }
            Featured if !taken.contains(&Pity) && !defined.contains(&DirectiveKind::Group) => {
                "it would mark the featured hits of a `pity` counter"
            }
            Scale if read.heading.quality == HeaderMatch::Exact && !taken.contains(&Round) => {
                "if it multiplies the amounts, name it `amount_scale`"
            }
            _ => return None,
        })
    }

    /// Reads an `id` beside the item as the source, and the only other column of a die as the item.
    fn find_source_and_item(&mut self) {
        let is_wide = self.is_wide();
        let has_source = self.has(SheetColumn::Source) || self.has(SheetColumn::InTable);
        let bodies = self.columns.iter().filter(|read| read.is_body()).count();
        for read in &mut self.columns {
            // An id that never repeats is the number of its row.
            let is_table_id = !has_source
                && bodies > 1
                && header_key(&read.cell.text) == "id"
                && self.values.repeats(read.cell);
            if read.is_id_or_name() && (is_wide || is_table_id) {
                read.heading.column = SheetColumn::Source;
            }
        }
        if bodies == 0 && self.has(SheetColumn::Die) && self.unknown.len() == 1 {
            let heading =
                ColumnHeading::new(SheetColumn::Item, HeaderMatch::Loose, ColumnUnit::Plain);
            let cell = self.unknown.remove(0);
            self.columns.push(HeaderColumn { heading, cell });
        }
    }

    /// Of two headers for one column, keeps the one that matches it better.
    fn remove_duplicates(&mut self, report: &mut SheetReport<'_>) {
        let mut candidates = std::mem::take(&mut self.columns);
        candidates.cold_sort_by_key(|read| Reverse(read.heading.quality));
        let mut kept = HashMap::default();
        for read in candidates {
            let column = read.heading.column;
            let first: HeaderColumn<'_> =
                *kept.entry((column, read.heading.number)).or_insert(read);
            if first.cell.index == read.cell.index {
                self.columns.push(read);
                continue;
            }
            let is_source = column == SheetColumn::Source;
            if column == SheetColumn::Note
                || (is_source && self.values.change_together(first.cell, read.cell))
            {
                continue;
            }
            let both = format!(
                "`{}` and `{}` are both the column `{column}`",
                first.cell.text, read.cell.text
            );
            let help = format!(
                "start a header with `#` to ignore its column, or map it with a row such as `# columns: {}={}`",
                read.cell.text,
                if is_source { "group" } else { "source" }
            );
            if first.heading.quality == read.heading.quality && !is_source {
                report.error(&read.cell.bytes, Problem::new(both).help(help));
            } else if first.heading.quality != HeaderMatch::Mapped
                || read.heading.quality == HeaderMatch::Mapped
            {
                let message = format!("{both}, and only `{}` is read", first.cell.text);
                self.unread
                    .push((read.cell, Problem::new(message).help(help)));
            }
        }
    }

    /// Each row of a wide sheet is a monster, so something must name it.
    fn check_wide_rows(&self, row: &SheetRow<'_>, report: &mut SheetReport<'_>) {
        let names_rows = |read: &HeaderColumn<'_>| {
            matches!(
                read.heading.column,
                SheetColumn::Source | SheetColumn::InTable
            ) && !self.values.under(read.cell).is_empty()
        };
        if !self.is_wide() || self.values.rows.len() < 2 || self.columns.iter().any(names_rows) {
            return;
        }
        let problem = Problem::new("each row has several drops, and no column says whose they are");
        match self.unknown.first() {
            Some(first) => {
                let help = format!(
                    "add a row above the headers: `# columns: {}=source`",
                    first.text
                );
                report.error(&row.bytes, problem.help(help));
            }
            None => {
                let help = "all rows form one table; name each in a `monster` column";
                report.warn(&row.bytes, problem.help(help));
            }
        }
    }

    /// Counts a column without a header as unknown, unless it numbers the rows. A cell beyond the
    /// last header is a mistake in its row.
    fn add_headerless(&mut self, row: &SheetRow<'_>) {
        for cell in self.values.without_header(row) {
            let is_index = cell.index < row.cells[0].index && self.values.counts_rows(cell);
            if cell.index < row.width && !is_index {
                self.unknown.push(cell);
            }
        }
    }
}

/// Also `true` for `size: 3` and `size 3`, so that such a mistake is an error.
fn sets_a_fact(text: &str) -> bool {
    let name = text.split([':', ' ']).next().unwrap_or_default();
    let rest = text[name.len()..].trim_start();
    let is_name = name.chars().all(|c| c.is_ascii_lowercase() || c == '_');
    text.contains(['=', '＝']) || (is_name && (rest.starts_with(':') || starts_with_digit(rest)))
}

fn is_die_range(text: &str) -> bool {
    DieRange::parse(text).is_some() || checks::is_date(text)
}

/// The columns of each drop in a row. One without a number, such as `when`, is for all of them.
fn slots<'a>(columns: &[HeaderColumn<'a>]) -> Vec<Vec<HeaderColumn<'a>>> {
    let mut numbers: Vec<_> = columns
        .iter()
        .filter(|read| read.is_body())
        .map(|read| read.heading.number)
        .collect();
    numbers.cold_sort();
    numbers.dedup();
    let mut shared: Vec<_> = columns
        .iter()
        .copied()
        .filter(|read| read.heading.number.is_none())
        .collect();
    // In `item,chance,item2,chance2`, the first two are a drop of their own.
    if numbers[0].is_none() {
        shared.retain(|read| {
            let column = read.heading.column;
            let has_numbered = |other: &HeaderColumn<'_>| {
                other.heading.column == column && other.heading.number.is_some()
            };
            !read.is_body() && !column.holds_numbers() && !columns.iter().any(has_numbered)
        });
    }
    let slot = |number| {
        let mut own: Vec<_> = columns
            .iter()
            .copied()
            .filter(|read| read.heading.number == number)
            .collect();
        for read in &shared {
            if own
                .iter()
                .all(|own| own.heading.column != read.heading.column)
            {
                own.push(*read);
            }
        }
        own
    };
    numbers.into_iter().map(slot).collect()
}

/// `unread` lists the columns that are not read.
fn no_header(tab: &SheetTab<'_>, unread: Option<String>) -> Problem {
    let mut help = unread.unwrap_or_else(|| {
        "put a row of headers above the drops, such as `item,weight,amount`, with commas, \
         semicolons or tabs; for other headers, add a row such as `# columns: Prize=item`, or \
         write a mapping file"
            .to_owned()
    });
    if (tab.rows.first()).is_some_and(|row| row.comment().is_some() && row.cells.len() > 1) {
        help += "; the first row is a comment here, but a mapping file can read it as the headers";
    }
    if tab.name.is_some() {
        help = format!("to skip this tab, start its name with `#`; if it has drops, {help}");
    }
    Problem::new("the sheet has no `item` or `table` column").help(help)
}
