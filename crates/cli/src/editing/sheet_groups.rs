//! Gives the rows of a CSV file a group or a table, and takes them out again.

use bevy_loot_core::{
    format::SheetColumn,
    internal::{PathSegment, Problem, group_key},
};

use super::{
    grid::{Grid, GridLine},
    key_path::{KeyPath, not_found},
    sheet::{SheetEditor, Target, needs_a_row, no_place, place},
};

impl SheetEditor<'_> {
    /// Makes a row the first of a new group: a `pick` if it gets a weight, and else a `round_table`.
    pub(super) fn start_group(
        &self,
        path: &[PathSegment],
        weight: Option<&str>,
    ) -> Result<String, Problem> {
        let Some(Target::Row(row)) = self.target(path) else {
            return Err(not_found());
        };
        let groups = || self.layout.tables.values().flat_map(|table| &table.groups);
        let mut names = (1..).map(|number| format!("group{number}"));
        let name = names.find(|name| groups().all(|group| group.name != group_key(name)));
        let mut grid = self.grid();
        let line = grid.index_of(row.row);
        self.write_column(
            &mut grid,
            line,
            SheetColumn::Group,
            &name.unwrap_or_default(),
        );
        self.write_column(&mut grid, line, SheetColumn::Weight, weight.unwrap_or(""));
        Ok(grid.into_text())
    }

    /// Moves a row to another list of its table.
    pub(super) fn move_to(
        &self,
        path: &KeyPath,
        list: &KeyPath,
        to: usize,
    ) -> Result<String, Problem> {
        let Some(Target::Row(row)) = self.target(&path.0) else {
            return Err(no_place("a group inside a group"));
        };
        let (source, _) = path.split_index().ok_or_else(not_found)?;
        if self.rows(&source.0)?.len() == 1 {
            return Err(needs_a_row());
        }
        let mut others = Vec::from_iter(self.rows(&list.0)?.into_iter().map(<[_]>::to_vec));
        for rows in &mut others {
            rows.retain(|other| other.row.bytes != row.row.bytes);
        }
        let others = Vec::from_iter(others.iter().map(Vec::as_slice));

        let mut grid = self.grid();
        let lines = Vec::from_iter(grid.lines.drain(grid.with_comments(row.row)));
        let (at, neighbour) = place(&grid, &others, to, false);
        grid.lines.splice(at..at, lines);
        let line = grid.index_of(row.row);
        let is_entry = list.is_in_rule();
        // The last two are about a whole pick.
        for column in [SheetColumn::Group, SheetColumn::Pity, SheetColumn::Deck] {
            if is_entry || source.is_pick() || column == SheetColumn::Group {
                let cell = self.header().cell(neighbour, column).filter(|_| is_entry);
                self.write_column(&mut grid, line, column, cell.map_or("", |cell| &cell.text));
            }
        }
        if !list.is_pick() || !source.is_pick() {
            let weight = match self.header().cell(row, SheetColumn::Chance) {
                _ if list.is_pick() => "1",
                // A row with no odds at all looks forgotten, and gets a warning.
                None if source.is_pick() && !is_entry => "always",
                _ => "",
            };
            self.write_column(&mut grid, line, SheetColumn::Weight, weight);
        }
        self.keep_source_first(&mut grid, &list.0, None);
        Ok(grid.into_text())
    }

    /// Adds a named table whose one row drops nothing.
    pub(super) fn add_table(&self, name: &str) -> Result<String, Problem> {
        if self.header().is_wide {
            return Err(no_place("another table"));
        }
        let mut grid = self.grid();
        let line = grid.lines.len();
        let cells = vec![String::new(); self.header().row.width];
        grid.lines.push(GridLine::new(cells));
        self.write_column(&mut grid, line, SheetColumn::Item, "nothing");
        self.write_column(&mut grid, line, SheetColumn::InTable, name);
        Ok(grid.into_text())
    }

    pub(super) fn remove_table(&self, path: &KeyPath) -> Result<String, Problem> {
        let mut grid = self.grid();
        for row in self.rows(&path.0)?.into_iter().flatten() {
            grid.lines.drain(grid.with_comments(row.row));
        }
        Ok(grid.into_text())
    }

    /// Writes a cell, and adds its column if the text needs that.
    fn write_column(&self, grid: &mut Grid, line: usize, column: SheetColumn, text: &str) {
        let index = match self.header().column(0, column) {
            Some(found) => found.cell.index,
            None if text.is_empty() => return,
            None => self.add_column(grid, column),
        };
        grid.write(line, index, text);
    }
}
