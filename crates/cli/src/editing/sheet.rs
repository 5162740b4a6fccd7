//! Edits the text of a CSV file, by the paths of the document that it is read as.

use bevy_loot_core::{
    Limit,
    format::{SheetColumn, SheetColumns, Syntax},
    internal::{
        ColumnUnit, Directive, DirectiveKind, GroupKind, HashSet, PathSegment, Problem, RowGroup,
        RowReader, RuleRow, SheetBook, SheetColumnExt, SheetHeader, SheetLayout, SheetLocale,
        SheetReport, SheetRow, SheetTab, Source, Spelled, group_key, kept_cell, separator,
        spelling, unescape,
    },
};

use super::{
    directive_edit,
    grid::{Grid, GridLine},
};

/// How a bare number is written in a cell. The default is that of RON, JSON and TOML.
#[derive(Clone, Copy, Default)]
pub(super) struct NumberStyle {
    pub(super) has_decimal_comma: bool,
    /// Whether `1.125` could be read as a thousand and more.
    pub(super) may_be_ambiguous: bool,
    /// 100 under `Chance (%)`.
    pub(super) out_of: Option<f64>,
    /// Under `Chance (1 in X)`.
    pub(super) is_one_in: bool,
}

impl NumberStyle {
    pub(super) fn decimal(self, number: f64) -> String {
        let mut text = number.to_string();
        let decimals = text.split_once('.').map_or(0, |(_, digits)| digits.len());
        if self.may_be_ambiguous && decimals == 3 && number >= 1.0 {
            text.push('0');
        }
        if self.has_decimal_comma {
            text.replace('.', ",")
        } else {
            text
        }
    }
}

/// Where the value of a key comes from.
pub(super) enum WrittenCell {
    /// One cell, with this text.
    Text(String),
    /// The layout: a die's range, or a name that the reader made up.
    Derived,
    /// A directive, or more than one cell.
    Elsewhere,
}

/// What a path leads to.
pub(super) enum Target<'a> {
    Row(RuleRow<'a>),
    /// A `pick` or a `round_table`.
    Group(&'a RowGroup<'a>),
    Directive(&'a SheetRow<'a>),
}

/// Each method that edits returns the whole new text.
pub(super) struct SheetEditor<'a> {
    pub(super) text: &'a str,
    tab: &'a SheetTab<'a>,
    book: &'a SheetBook<'a>,
    pub(super) layout: &'a SheetLayout<'a>,
    locale: SheetLocale,
}

pub(super) fn no_place(what: &str) -> Problem {
    Problem::new(format!("a sheet has no place for {what} here"))
        .help("put it in a RON, JSON or TOML file, and name that under `table`")
}

pub(super) fn needs_a_row() -> Problem {
    Problem::new("in a sheet, a table or a group needs at least one row")
        .help("add another rule first, or remove the whole group")
}

/// Writes `text` so that a spreadsheet keeps it. A number with an apostrophe is safe as it is.
fn write_cell(grid: &mut Grid, line: usize, index: usize, column: SheetColumn, text: &str) {
    let old = grid.lines[line].cell(index).trim_start_matches([' ', '"']);
    if old.starts_with('\'') && column.holds_numbers() {
        grid.write(line, index, text);
    } else {
        // A name gets its own apostrophe, if it needs one.
        if old.starts_with('\'') && column != SheetColumn::When {
            grid.write(line, index, "");
        }
        grid.write(line, index, &kept_cell(text, column, grid.decimal_mark));
    }
}

impl<'a> SheetEditor<'a> {
    /// Calls `work` with the editor of a CSV or TSV file, and with `None` for any other.
    pub(super) fn with<T>(source: &Source, work: impl FnOnce(Option<&SheetEditor<'_>>) -> T) -> T {
        let columns = SheetColumns::default();
        let mut report = SheetReport::new(source);
        let tab = Syntax::of(source.path)
            .filter(|syntax| matches!(syntax, Syntax::Csv | Syntax::Tsv))
            .and_then(|syntax| separator::split(&source.text, syntax, &columns, &mut report));
        let Some(tab) = &tab else { return work(None) };
        let Some(book) = &SheetBook::read(std::slice::from_ref(tab), &columns, &mut report) else {
            return work(None);
        };
        work(Some(&SheetEditor {
            text: &source.text,
            tab,
            book,
            layout: book.first_layout(),
            locale: RowReader::new(book.first_layout(), &HashSet::default()).locale,
        }))
    }

    pub(super) fn header(&self) -> &'a SheetHeader<'a> {
        &self.layout.header
    }

    pub(super) fn grid(&self) -> Grid {
        Grid::new(
            self.text,
            self.tab,
            self.layout,
            self.locale.mark_to_write(),
        )
    }

    /// The table that `path` starts with, and the rest of the path.
    fn table<'p>(
        &self,
        path: &'p [PathSegment],
    ) -> Option<(&'a [RowGroup<'a>], &'p [PathSegment])> {
        match path {
            [PathSegment::Key(first), rest @ ..] if first == "drops" => {
                Some((self.book.table(None)?, rest))
            }
            [PathSegment::Key(first), PathSegment::Key(name), rest @ ..] if first == "tables" => {
                Some((self.book.table(Some(name))?, rest))
            }
            _ => None,
        }
    }

    pub(super) fn directives(
        &self,
        kind: DirectiveKind,
    ) -> impl Iterator<Item = (&'a SheetRow<'a>, String)> {
        self.tab.rows.iter().filter_map(move |row| {
            let directive = Directive::parse(row)?;
            (directive.kind == kind).then_some((row, directive.name))
        })
    }

    pub(super) fn target(&self, path: &[PathSegment]) -> Option<Target<'a>> {
        use PathSegment::{Index, Key};
        let directive = match (path, self.table(path)) {
            (_, Some((groups, [Index(index)]))) => {
                let group = groups.get(*index)?;
                return Some(match group.kind {
                    GroupKind::Alone => Target::Row(group.rows[0]),
                    _ => Target::Group(group),
                });
            }
            (_, Some((groups, [Index(group), _, Index(entry)]))) => {
                return Some(Target::Row(*groups.get(*group)?.rows.get(*entry)?));
            }
            ([Key(section), Key(name)], _) => {
                return self.definition(section, name).map(Target::Directive);
            }
            ([Key(first), Index(index)], _) if first == "goals" => {
                self.directives(DirectiveKind::Goal).nth(*index)
            }
            _ => None,
        };
        Some(Target::Directive(directive?.0))
    }

    pub(super) fn is_row(&self, path: &[PathSegment]) -> bool {
        matches!(self.target(path), Some(Target::Row(_)))
    }

    /// Whether the path leads to a row, a group, a definition or a goal.
    pub(super) fn has_keys(&self, path: &[PathSegment]) -> bool {
        self.target(path).is_some()
    }

    pub(super) fn cell_text(&self, path: &[PathSegment], key: &str) -> &'a str {
        let Some(Target::Row(row)) = self.target(path) else {
            return "";
        };
        let cell = column_of(key).and_then(|column| self.header().cell(row, column));
        cell.map_or("", |cell| &cell.text)
    }

    pub(super) fn written(&self, path: &[PathSegment], key: &str) -> WrittenCell {
        let Some(Target::Row(row)) = self.target(path) else {
            return WrittenCell::Elsewhere;
        };
        let cell = |column| self.header().cell(row, column);
        if key == "id" || (key == "weight" && cell(SheetColumn::Die).is_some()) {
            return WrittenCell::Derived;
        }
        match column_of(key)
            .filter(|column| column.holds_numbers())
            .and_then(cell)
        {
            Some(cell) => WrittenCell::Text(unescape(&cell.text).to_owned()),
            None => WrittenCell::Elsewhere,
        }
    }

    pub(super) fn number_style(&self, path: &[PathSegment], key: &str) -> NumberStyle {
        let mark = self.locale.decimal_mark();
        let unit = match self.target(path) {
            Some(Target::Row(row)) => column_of(key)
                .and_then(|column| self.header().column(row.slot, column))
                .map(|column| column.heading.unit),
            _ => None,
        };
        NumberStyle {
            has_decimal_comma: self.locale.mark_to_write() == Some(','),
            may_be_ambiguous: mark != Some('.') || self.tab.separator != Some(','),
            out_of: match unit {
                Some(ColumnUnit::Percent) => Some(100.0),
                Some(ColumnUnit::PerMille) => Some(1000.0),
                Some(ColumnUnit::OutOf(total)) => Some(total.into()),
                _ => None,
            },
            is_one_in: unit == Some(ColumnUnit::OneIn),
        }
    }

    /// Sets a key, or removes it if `text` is empty.
    pub(super) fn set(
        &self,
        path: &[PathSegment],
        key: &str,
        text: &str,
    ) -> Result<String, Problem> {
        let target = self.target(path);
        // A new column would change every row.
        if let Some(Target::Row(row)) = target
            && column_of(key).is_some_and(|column| self.header().column(row.slot, column).is_some())
        {
            let mut grid = Grid::of_row(self.text, self.tab, row.row, self.locale.mark_to_write());
            self.set_cells(&mut grid, 0, row.slot, key, text)?;
            let mut new = self.text.to_owned();
            new.replace_range(row.row.bytes.clone(), &grid.into_text());
            return Ok(new);
        }
        let mut grid = self.grid();
        match target {
            Some(Target::Row(row)) => {
                let line = grid.index_of(row.row);
                self.set_cells(&mut grid, line, row.slot, key, text)?;
            }
            Some(Target::Group(group)) => self.set_on_group(&mut grid, group, key, text)?,
            Some(Target::Directive(row)) => self.set_in_directive(&mut grid, row, key, text)?,
            None => return Err(no_place(&format!("`{key}`"))),
        }
        Ok(grid.into_text())
    }

    fn set_cells(
        &self,
        grid: &mut Grid,
        line: usize,
        slot: usize,
        key: &str,
        text: &str,
    ) -> Result<(), Problem> {
        let index = |column| Some(self.header().column(slot, column)?.cell.index);
        let (key, text) = match (key, text) {
            ("nothing", "true") => ("item", "nothing"),
            other => other,
        };
        let column = column_of(key).ok_or_else(|| no_place(&format!("`{key}`")))?;
        if column == SheetColumn::Amount
            && let Some(min) = index(SheetColumn::Min)
            && (index(column).is_none() || !grid.lines[line].cell(min).trim().is_empty())
        {
            let ends = match spelling::count(&text.into(), Limit::Amount) {
                Ok(Spelled::Constant(range)) => [range.min, range.max].map(|end| end.to_string()),
                _ => [text.to_owned(), String::new()],
            };
            write_cell(grid, line, min, column, &ends[0]);
            match index(SheetColumn::Max) {
                Some(max) => grid.write(line, max, &ends[1]),
                None => write_cell(grid, line, min, column, text),
            }
            return Ok(());
        }
        let index = match index(column) {
            Some(index) => index,
            None if self.header().is_wide => return Err(no_place(&format!("`{key}`"))),
            None => self.add_column(grid, column),
        };
        write_cell(grid, line, index, column, text);
        Ok(())
    }

    /// Adds a last column to the headers and to the rows below them, and returns its index.
    pub(super) fn add_column(&self, grid: &mut Grid, column: SheetColumn) -> usize {
        let header = grid.index_of(self.header().row);
        let width = grid.lines[header].cells.len();
        for line in &mut grid.lines[header..] {
            if line.cells.len() == width && line.start.is_some() && !line.is_comment {
                line.cell(width);
            }
        }
        let name = match column {
            SheetColumn::Scale => "amount_scale",
            _ => column.name(),
        };
        grid.write(header, width, name);
        width
    }

    fn set_on_group(
        &self,
        grid: &mut Grid,
        group: &RowGroup<'a>,
        key: &str,
        text: &str,
    ) -> Result<(), Problem> {
        let names = HashSet::default();
        let column = RowReader::new(self.layout, &names)
            .columns_of_pick(group)
            .find(|column| column.name() == key && group.kind != GroupKind::RoundTable);
        let mut is_in_cells = false;
        for row in &group.rows {
            if let Some(column) = column
                && let Some(cell) = self.header().cell(*row, column)
            {
                let line = grid.index_of(row.row);
                write_cell(grid, line, cell.index, column, text);
                is_in_cells = true;
            }
        }
        if is_in_cells {
            return Ok(());
        }
        if let Some(row) = self.directive_of(group) {
            return self.set_in_directive(grid, row, key, text);
        }
        let name = self.header().cell(group.rows[0], SheetColumn::Group);
        let start = name.map_or(String::new(), |name| format!(" {},", name.text));
        // The stand-in value is replaced, so that the real one gets the usual checks.
        let row = format!("# group:{start} {key}=0");
        let row = directive_edit::set(&row, grid.separator, key, text)?;
        let header = grid.index_of(self.header().row);
        grid.lines.insert(header, GridLine::new(vec![row]));
        Ok(())
    }

    fn directive_of(&self, group: &RowGroup<'a>) -> Option<&'a SheetRow<'a>> {
        let mut directives = self.directives(DirectiveKind::Group);
        let (row, _) = directives.find(|(_, name)| group_key(name) == group.name)?;
        (group.kind != GroupKind::Alone).then_some(row)
    }

    pub(super) fn set_in_directive(
        &self,
        grid: &mut Grid,
        row: &SheetRow<'_>,
        key: &str,
        text: &str,
    ) -> Result<(), Problem> {
        let old = &self.text[row.bytes.clone()];
        let new = directive_edit::set(old, grid.separator, key, text)?;
        let is_group = Directive::parse(row).is_some_and(|it| it.kind == DirectiveKind::Group);
        if is_group && !new.contains(['=', '＝']) {
            grid.lines.remove(grid.index_of(row));
        } else {
            grid.line(row).cells = vec![new];
        }
        Ok(())
    }

    /// Returns the rows of each rule of a list, if rules can be added to it and taken from it.
    pub(super) fn rows(&self, list: &[PathSegment]) -> Result<Vec<&'a [RuleRow<'a>]>, Problem> {
        let fixed = |why: &str| {
            let message = format!("rules cannot be added, removed or moved here, because {why}");
            Err(Problem::new(message).help("make the change in the file's text"))
        };
        match self.table(list) {
            _ if self.header().is_wide => fixed("each row holds several"),
            Some((groups, [])) => Ok(groups.iter().map(|group| &group.rows[..]).collect()),
            Some((groups, [PathSegment::Index(index), PathSegment::Key(key)])) => {
                match (groups.get(*index).map(|group| (group.kind, group)), &**key) {
                    (Some((GroupKind::Die, _)), _) => fixed("the rows share the ranges of a die"),
                    (Some((GroupKind::Pick, group)), "pick")
                    | (Some((GroupKind::RoundTable, group)), "round_table") => {
                        Ok(group.rows.chunks(1).collect())
                    }
                    _ => Err(no_place(&format!("`{key}`"))),
                }
            }
            _ => Err(no_place("rules")),
        }
    }

    pub(super) fn check_rows(&self, list: &[PathSegment]) -> Result<(), Problem> {
        self.rows(list).map(drop)
    }

    pub(super) fn insert(
        &self,
        list: &[PathSegment],
        index: usize,
        keys: &[(&str, &str)],
    ) -> Result<String, Problem> {
        let rules = self.rows(list)?;
        let mut grid = self.grid();
        let (at, neighbour) = place(&grid, &rules, index, false);
        let is_entry = self.table(list).is_some_and(|(_, rest)| !rest.is_empty());
        let mut line = GridLine::new(vec![String::new(); self.header().row.width]);
        for column in [
            SheetColumn::Source,
            SheetColumn::InTable,
            SheetColumn::Group,
        ] {
            if let Some(cell) = self.header().cell(neighbour, column)
                && (is_entry || column != SheetColumn::Group)
                && (column != SheetColumn::Source || self.lone_source(list).is_none())
            {
                line.cell(cell.index)
                    .clone_from(grid.line(neighbour.row).cell(cell.index));
            }
        }
        grid.lines.insert(at, line);
        // A row is an entry of a `pick` because it has a weight.
        let is_in_pick = is_entry && self.header().cell(neighbour, SheetColumn::Weight).is_some();
        let weight = is_in_pick.then_some(("weight", "1"));
        for (key, text) in weight.iter().chain(keys) {
            self.set_cells(&mut grid, at, 0, key, text)?;
        }
        let width = grid.line(self.header().row).cells.len();
        grid.lines[at].cell(width - 1);
        self.keep_source_first(&mut grid, list, Some(at));
        Ok(grid.into_text())
    }

    /// Moves a rule to the index `to`, or removes it if there is none.
    pub(super) fn move_or_remove(
        &self,
        list: &[PathSegment],
        index: usize,
        to: Option<usize>,
    ) -> Result<String, Problem> {
        let mut rules = self.rows(list)?;
        if rules.len() == 1 {
            return Err(needs_a_row());
        }
        let mut grid = self.grid();
        let mut lines = Vec::new();
        for row in rules.remove(index) {
            lines.extend(grid.lines.drain(grid.with_comments(row.row)));
        }
        if let Some(to) = to {
            let (at, _) = place(&grid, &rules, to, to < index);
            grid.lines.splice(at..at, lines);
        } else if let Some((groups, [])) = self.table(list)
            && let Some(row) = self.directive_of(&groups[index])
        {
            // A `# group:` row without its group is an error.
            let all = self.layout.tables.values().flat_map(|table| &table.groups);
            let has_it = |group: &&RowGroup<'_>| {
                group.kind != GroupKind::Alone && group.name == groups[index].name
            };
            if all.filter(has_it).count() == 1 {
                grid.lines.remove(grid.index_of(row));
            }
        }
        self.keep_source_first(&mut grid, list, None);
        Ok(grid.into_text())
    }

    /// The first row of a table, if only that one names the table's monster.
    fn lone_source(&self, list: &[PathSegment]) -> Option<RuleRow<'a>> {
        let (groups, _) = self.table(list)?;
        let has_source =
            |row: &&RuleRow<'a>| self.header().cell(**row, SheetColumn::Source).is_some();
        let mut named = groups
            .iter()
            .flat_map(|group| &group.rows)
            .filter(has_source);
        let first = named.next().filter(|_| named.next().is_none())?;
        // With one row in this table, the others show how the sheet is written.
        let all = self.layout.tables.values().flat_map(|table| &table.groups);
        let mut all = all.flat_map(|group| &group.rows);
        let is_shared =
            |row: &RuleRow<'a>| self.header().cell(*row, SheetColumn::InTable).is_some();
        all.any(|row| !has_source(&row) && !is_shared(row))
            .then_some(*first)
    }

    /// Moves a monster's name that is written once to the row that is now its first.
    pub(super) fn keep_source_first(
        &self,
        grid: &mut Grid,
        list: &[PathSegment],
        new_line: Option<usize>,
    ) {
        let (Some(named), Some((groups, _))) = (self.lone_source(list), self.table(list)) else {
            return;
        };
        let Some(cell) = self.header().cell(named, SheetColumn::Source) else {
            return;
        };
        let rows = groups.iter().flat_map(|group| &group.rows);
        let starts: HashSet<_> = rows.map(|row| Some(row.row.bytes.start)).collect();
        let mut name = self.text[cell.bytes.clone()].to_owned();
        for (index, line) in grid.lines.iter_mut().enumerate() {
            let is_own = starts.contains(&line.start) || new_line == Some(index);
            let had_name = line.start == Some(named.row.bytes.start);
            if is_own && had_name && !name.is_empty() {
                return;
            } else if is_own && (had_name || !name.is_empty()) {
                *line.cell(cell.index) = std::mem::take(&mut name);
            }
        }
    }
}

/// The column of a rule's key.
pub(super) fn column_of(key: &str) -> Option<SheetColumn> {
    use SheetColumn::{Die, Group, InTable, Max, Min, Source};
    let mut all = SheetColumn::ALL.iter().copied();
    all.find(|column| {
        column.name() == key && ![Die, Group, InTable, Max, Min, Source].contains(column)
    })
}

/// The line at which a rule gets `index` among `rules`, and a row beside it.
pub(super) fn place<'a>(
    grid: &Grid,
    rules: &[&[RuleRow<'a>]],
    index: usize,
    prefers_before: bool,
) -> (usize, RuleRow<'a>) {
    let before = rules
        .get(index)
        .map(|rows| (grid.with_comments(rows[0].row).start, rows[0]));
    let Some(above) = index.checked_sub(1).map(|index| rules[index]) else {
        return (grid.with_comments(rules[0][0].row).start, rules[0][0]);
    };
    let last = above[above.len() - 1];
    let after = (grid.index_of(last.row) + 1, last);
    // The rows of two groups may be mixed, and a group's place is that of its first row.
    match before {
        Some(before) if prefers_before || before.0 < after.0 => before,
        _ => after,
    }
}
