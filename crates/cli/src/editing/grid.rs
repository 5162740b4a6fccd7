//! A CSV file as lines of raw cells, which can be changed and joined again without loss.

use std::ops::Range;

use bevy_loot_core::internal::{Directive, SheetLayout, SheetRow, SheetTab};

pub(super) struct Grid {
    pub(super) lines: Vec<GridLine>,
    pub(super) separator: char,
    pub(super) decimal_mark: Option<char>,
    has_last_ending: bool,
}

#[derive(Clone)]
pub(super) struct GridLine {
    /// Its first byte in the old text. An empty or new line has none.
    pub(super) start: Option<usize>,
    /// With their quotes and padding.
    pub(super) cells: Vec<String>,
    /// Whether it is a comment that is not a directive.
    pub(super) is_comment: bool,
}

impl GridLine {
    pub(super) fn new(cells: Vec<String>) -> Self {
        Self {
            start: None,
            cells,
            is_comment: false,
        }
    }

    pub(super) fn cell(&mut self, index: usize) -> &mut String {
        if self.cells.len() <= index {
            self.cells.resize(index + 1, String::new());
        }
        &mut self.cells[index]
    }
}

impl Grid {
    pub(super) fn new(
        text: &str,
        tab: &SheetTab<'_>,
        layout: &SheetLayout<'_>,
        decimal_mark: Option<char>,
    ) -> Self {
        let separator = tab.separator.unwrap_or(',');
        let empty_lines = |bytes: Range<usize>| {
            let lines = text.get(bytes).unwrap_or_default().lines();
            lines.map(|line| GridLine::new(vec![line.to_owned()]))
        };
        let mut lines = Vec::new();
        let mut at = 0;
        for row in &tab.rows {
            lines.extend(empty_lines(at..row.bytes.start));
            lines.push(GridLine {
                start: Some(row.bytes.start),
                cells: raw_cells(text, row, separator),
                is_comment: layout.is_comment(row) && Directive::parse(row).is_none(),
            });
            at = row.bytes.end + 1;
        }
        lines.extend(empty_lines(at..text.len()));
        Self {
            lines,
            separator,
            decimal_mark,
            has_last_ending: text.ends_with('\n'),
        }
    }

    /// Only one row, so that a change to it need not split all the others.
    pub(super) fn of_row(
        text: &str,
        tab: &SheetTab<'_>,
        row: &SheetRow<'_>,
        decimal_mark: Option<char>,
    ) -> Self {
        let separator = tab.separator.unwrap_or(',');
        Self {
            lines: vec![GridLine::new(raw_cells(text, row, separator))],
            separator,
            decimal_mark,
            has_last_ending: false,
        }
    }

    /// The index of the line that was read as `row`.
    pub(super) fn index_of(&self, row: &SheetRow<'_>) -> usize {
        let is_it = |line: &GridLine| line.start == Some(row.bytes.start);
        self.lines.iter().position(is_it).unwrap_or_default()
    }

    pub(super) fn line(&mut self, row: &SheetRow<'_>) -> &mut GridLine {
        let index = self.index_of(row);
        &mut self.lines[index]
    }

    /// The lines of `row` and of the comments directly above it.
    pub(super) fn with_comments(&self, row: &SheetRow<'_>) -> Range<usize> {
        let index = self.index_of(row);
        let above = self.lines[..index].iter().rev();
        index - above.take_while(|line| line.is_comment).count()..index + 1
    }

    /// Replaces the text of a cell, and keeps its padding, its quotes and a leading apostrophe.
    pub(super) fn write(&mut self, line: usize, column: usize, text: &str) {
        let separator = self.separator;
        let cell = self.lines[line].cell(column);
        let old = cell.trim();
        let is_quoted = old.starts_with('"') && !text.is_empty();
        let is_escaped = old.trim_start_matches('"').starts_with('\'')
            && old.matches('\'').count() % 2 == 1
            && text.starts_with(|c: char| c == '=' || c.is_ascii_digit());
        // A spreadsheet would run these as formulas. It does not after a space, which a table ignores.
        let is_formula = text.starts_with(['=', '+', '-', '@']) && !is_escaped;
        let mut new = match (is_escaped, is_formula) {
            (true, _) => format!("'{text}"),
            (_, true) => format!(" {text}"),
            _ => text.to_owned(),
        };
        if is_quoted || is_formula || text.contains([separator, '"', '\n', '\r']) {
            new = format!("\"{}\"", new.replace('"', "\"\""));
        }
        let start = cell.len() - cell.trim_start().len();
        cell.replace_range(start..start + old.len(), &new);
    }

    pub(super) fn into_text(self) -> String {
        let separator = self.separator.to_string();
        let lines = self.lines.iter().map(|line| line.cells.join(&separator));
        let text = lines.collect::<Vec<_>>().join("\n");
        text + if self.has_last_ending { "\n" } else { "" }
    }
}

fn raw_cells(text: &str, row: &SheetRow<'_>, separator: char) -> Vec<String> {
    let mut cells = vec![String::new()];
    for (offset, c) in text[row.bytes.clone()].char_indices() {
        let filled = row.at(cells.len() - 1);
        let is_inside = filled.is_some_and(|cell| cell.bytes.contains(&(row.bytes.start + offset)));
        match cells.last_mut() {
            Some(cell) if c != separator || is_inside => cell.push(c),
            _ => cells.push(String::new()),
        }
    }
    cells
}
