//! Adds and removes the `#` rows of a CSV file.

use bevy_loot_core::internal::{
    Directive, DirectiveKind, PathSegment, Problem, SheetRow, normalize_name, split_assignment,
};

use super::{
    directive_edit,
    grid::{Grid, GridLine},
    key_path::not_found,
    sheet::{SheetEditor, Target, no_place},
};

/// The keys of `# file:`.
pub(super) const FILE_KEYS: [&str; 4] = ["id", "name", "note", "rarities"];

/// The maps of a document that have a row for each name.
pub(super) const SECTIONS: [(&str, DirectiveKind); 4] = [
    ("pity", DirectiveKind::Pity),
    ("stock", DirectiveKind::Stock),
    ("variables", DirectiveKind::Variable),
    ("decks", DirectiveKind::Deck),
];

impl<'a> SheetEditor<'a> {
    /// Sets a key of the document, or removes it if `text` is empty.
    pub(super) fn set_file_key(&self, key: &str, text: &str) -> Result<String, Problem> {
        match key {
            "include" => self.set_includes(text),
            _ if FILE_KEYS.contains(&key) => self.set_pair(DirectiveKind::File, "file", key, text),
            _ => Err(no_place(&format!("`{key}`"))),
        }
    }

    pub(super) fn set_fact(&self, name: &str, text: &str) -> Result<String, Problem> {
        self.set_pair(DirectiveKind::Facts, "facts", name, text)
    }

    /// For the rows that have only pairs. The row that has the key is changed, or else the first.
    fn set_pair(
        &self,
        kind: DirectiveKind,
        word: &str,
        key: &str,
        text: &str,
    ) -> Result<String, Problem> {
        let mut grid = self.grid();
        let has_key = |row: &&SheetRow<'_>| {
            let mut parts = self.text[row.bytes.clone()].split([':', ',', ';', '\t', '"']);
            parts.any(|part| split_assignment(part).is_some_and(|(own, _)| own == key))
        };
        let rows = || self.directives(kind).map(|(row, _)| row);
        let Some(row) = rows().find(has_key).or(rows().next()) else {
            let row = new_row(&grid, word, "", &[(key.to_owned(), text)])?;
            return Ok(self.with_row(grid, None, row));
        };
        self.set_in_directive(&mut grid, row, key, text)?;
        let index = grid.index_of(row);
        if !grid.lines[index].cells[0].contains(['=', '＝']) {
            grid.lines.remove(index);
        }
        Ok(grid.into_text())
    }

    fn set_includes(&self, text: &str) -> Result<String, Problem> {
        let mut grid = self.grid();
        for (row, _) in self.directives(DirectiveKind::Include) {
            grid.lines.remove(grid.index_of(row));
        }
        let paths = text.split(',').map(str::trim);
        for (line, path) in paths.filter(|path| !path.is_empty()).enumerate() {
            let at = self.first_line(&grid) + line;
            grid.lines.insert(at, GridLine::new(Vec::new()));
            grid.write(at, 0, &format!("# include: {path}"));
        }
        Ok(grid.into_text())
    }

    /// Where a row can stand first. A `sep=` line must stay above it.
    fn first_line(&self, grid: &Grid) -> usize {
        let first = grid.lines.first().and_then(|line| line.cells.first());
        usize::from(first.is_some_and(|cell| cell.to_lowercase().starts_with("sep=")))
    }

    pub(super) fn add_definition(
        &self,
        section: &str,
        name: &str,
        keys: &[(String, &str)],
    ) -> Result<String, Problem> {
        let grid = self.grid();
        if keys.is_empty() && section != "decks" {
            return Err(Problem::new("in a sheet, this needs at least one key"));
        }
        let row = new_row(&grid, section.trim_end_matches('s'), name, keys)?;
        Ok(self.with_row(grid, None, row))
    }

    pub(super) fn add_goal(
        &self,
        index: usize,
        keys: &[(String, &str)],
    ) -> Result<String, Problem> {
        let grid = self.grid();
        let goals = Vec::from_iter(self.directives(DirectiveKind::Goal));
        let at = match (goals.get(index), goals.last()) {
            (Some((next, _)), _) => Some(grid.with_comments(next).start),
            (None, last) => last.map(|(last, _)| grid.index_of(last) + 1),
        };
        let row = new_row(&grid, "goal", "", keys)?;
        Ok(self.with_row(grid, at, row))
    }

    /// Removes the row of a definition or a goal.
    pub(super) fn remove_setting(&self, path: &[PathSegment]) -> Result<String, Problem> {
        let Some(Target::Directive(row)) = self.target(path) else {
            return Err(not_found());
        };
        let mut grid = self.grid();
        grid.lines.remove(grid.index_of(row));
        Ok(grid.into_text())
    }

    /// The row that defines a name.
    pub(super) fn definition(&self, section: &str, name: &str) -> Option<&'a SheetRow<'a>> {
        let (_, kind) = SECTIONS.into_iter().find(|(own, _)| *own == section)?;
        let is_it = |row: &&SheetRow<'_>| {
            Directive::parse(row).is_some_and(|own| normalize_name(&own.name) == name)
        };
        self.directives(kind).map(|(row, _)| row).find(is_it)
    }

    /// By default, a new row stands directly above the headers.
    fn with_row(&self, mut grid: Grid, at: Option<usize>, row: String) -> String {
        let at = at.unwrap_or_else(|| grid.index_of(self.header().row));
        grid.lines.insert(at, GridLine::new(vec![row]));
        grid.into_text()
    }
}

fn new_row(
    grid: &Grid,
    word: &str,
    name: &str,
    keys: &[(String, &str)],
) -> Result<String, Problem> {
    let is_syntax = |c: char| c == grid.separator || c.is_control() || ",;，=＝\"".contains(c);
    if let Some(name) = keys
        .iter()
        .map(|(key, _)| &**key)
        .chain([name])
        .find(|own| own.contains(is_syntax))
    {
        return Err(Problem::new(format!(
            "a `#` row cannot hold the name `{name}`"
        )));
    }
    let mut row = format!("# {word}: {name}");
    for (key, text) in keys {
        let joint = if row.ends_with(' ') { "" } else { ", " };
        // The stand-in value is replaced, so that the real one gets the usual checks.
        row = directive_edit::set(&format!("{row}{joint}{key}=0"), grid.separator, key, text)?;
    }
    Ok(row)
}
