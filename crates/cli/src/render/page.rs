//! A command's output as blocks, which render as terminal text, Markdown or HTML.
//!
//! All escaping of text for those formats is done here, or by the HTML template.

use bevy_loot_core::format::printable;
use bevy_loot_core::internal::kept_output;
use schemars::JsonSchema;
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use super::{
    output::{self, BAD, BOLD, DIM, GOOD, WARNING},
    plot::Svg,
};
use crate::failure::Failure;

#[derive(Default, Serialize, JsonSchema)]
pub struct Page(Vec<PageBlock>);

#[derive(Serialize, JsonSchema)]
#[serde(tag = "kind", content = "content", rename_all = "lowercase")]
enum PageBlock {
    Title(String),
    Heading(String),
    Text(String),
    Aside(String),
    Good(String),
    Bad(String),
    Warning(String),
    Grid(Grid),
    Plot(Svg),
}

macro_rules! text_blocks {
    ($($method:ident: $block:ident),*) => {$(
        pub fn $method(&mut self, text: impl AsRef<str>) {
            self.0.push(PageBlock::$block(printable(text.as_ref()).into_owned()));
        }
    )*};
}

impl Page {
    text_blocks!(title: Title, heading: Heading, text: Text, aside: Aside, good: Good, bad: Bad, warning: Warning);

    pub fn verdict(&mut self, is_good: bool, text: impl AsRef<str>) {
        if is_good {
            self.good(text)
        } else {
            self.bad(text)
        }
    }

    /// Adds a grid, unless it has no rows. Empty columns are left out.
    pub fn grid(&mut self, grid: Grid) {
        if !grid.rows.is_empty() {
            self.0.push(PageBlock::Grid(grid.without_empty_columns()));
        }
    }

    /// Adds a heading and a grid, unless the grid has no rows.
    pub fn section(&mut self, heading: impl AsRef<str>, grid: Grid) {
        if !grid.rows.is_empty() {
            self.heading(heading);
            self.grid(grid);
        }
    }

    /// Adds a plot, which only HTML shows.
    pub fn plot(&mut self, plot: Svg) {
        self.0.push(PageBlock::Plot(plot));
    }

    pub fn print(&self) -> Result<(), Failure> {
        let mut text = String::new();
        let mut before: Option<&PageBlock> = None;
        for block in &self.0 {
            let needs_blank_line = match (before, block) {
                (None | Some(PageBlock::Heading(_)), _) => false,
                (Some(PageBlock::Grid(_)), _)
                | (_, PageBlock::Title(_) | PageBlock::Heading(_) | PageBlock::Grid(_)) => true,
                _ => false,
            };
            if needs_blank_line {
                text.push('\n');
            }
            text += &match block {
                PageBlock::Title(line) | PageBlock::Heading(line) => {
                    format!("{BOLD}{line}{BOLD:#}\n")
                }
                PageBlock::Text(line) => format!("{line}\n"),
                PageBlock::Aside(line) => format!("{DIM}{line}{DIM:#}\n"),
                PageBlock::Good(line) => format!("{GOOD}{line}{GOOD:#}\n"),
                PageBlock::Bad(line) => format!("{BAD}{line}{BAD:#}\n"),
                PageBlock::Warning(line) => format!("{WARNING}{line}{WARNING:#}\n"),
                PageBlock::Grid(grid) => grid.aligned(),
                PageBlock::Plot(_) => continue,
            };
            before = Some(block);
        }
        output::styled(&text)
    }

    pub fn markdown(&self) -> String {
        let blocks = self.0.iter().filter_map(|block| match block {
            PageBlock::Title(line) => Some(format!("## {}\n", escape_markdown(line))),
            PageBlock::Heading(line) => Some(format!("### {}\n", escape_markdown(line))),
            PageBlock::Text(line)
            | PageBlock::Aside(line)
            | PageBlock::Good(line)
            | PageBlock::Bad(line)
            | PageBlock::Warning(line) => Some(escape_markdown(line) + "\n"),
            PageBlock::Grid(grid) => Some(grid.markdown()),
            PageBlock::Plot(_) => None,
        });
        blocks.collect::<Vec<_>>().join("\n")
    }
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct GridColumn {
    name: String,
    is_figure: bool,
}

/// A left-aligned column.
pub fn words(name: impl AsRef<str>) -> GridColumn {
    GridColumn {
        name: printable(name.as_ref()).into_owned(),
        is_figure: false,
    }
}

/// A right-aligned column.
pub fn figure(name: impl AsRef<str>) -> GridColumn {
    GridColumn {
        is_figure: true,
        ..words(name)
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Grid {
    columns: Vec<GridColumn>,
    rows: Vec<Vec<String>>,
}

impl Grid {
    pub fn new<const N: usize>(
        columns: [GridColumn; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> Self {
        Self::with_columns(columns.into(), rows.into_iter().map(Vec::from))
    }

    /// Each row must have a cell for each column.
    pub fn with_columns(
        columns: Vec<GridColumn>,
        rows: impl IntoIterator<Item = Vec<String>>,
    ) -> Self {
        let clean = |row: Vec<String>| {
            row.iter()
                .map(|cell| printable(cell).into_owned())
                .collect()
        };
        Self {
            columns,
            rows: rows.into_iter().map(clean).collect(),
        }
    }

    fn without_empty_columns(mut self) -> Self {
        for index in (0..self.columns.len()).rev() {
            if self.rows.iter().all(|row| row[index].is_empty()) {
                self.columns.remove(index);
                for row in &mut self.rows {
                    row.remove(index);
                }
            }
        }
        self
    }

    fn header(&self) -> Vec<String> {
        self.columns
            .iter()
            .map(|column| column.name.clone())
            .collect()
    }

    fn aligned(&self) -> String {
        // One very long name should not push every other row off the screen.
        const MAX_WIDTH: usize = 60;
        let width_of = |(index, column): (usize, &GridColumn)| {
            self.rows
                .iter()
                .map(|row| row[index].width().min(MAX_WIDTH))
                .fold(column.name.width(), usize::max)
        };
        let widths: Vec<_> = self.columns.iter().enumerate().map(width_of).collect();
        let line = |row: &[String]| {
            let mut cells = Vec::new();
            for (index, cell) in row.iter().enumerate() {
                let padding = " ".repeat(widths[index].saturating_sub(cell.width()));
                if self.columns[index].is_figure {
                    cells.push(format!("{padding}{cell}"));
                } else {
                    cells.push(format!("{cell}{padding}"));
                }
            }
            cells.join("  ").trim_end().to_owned()
        };
        let mut text = format!("{DIM}{}{DIM:#}\n", line(&self.header()));
        for row in &self.rows {
            text += &(line(row) + "\n");
        }
        text
    }

    fn markdown(&self) -> String {
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let separator = self
            .columns
            .iter()
            .map(|column| if column.is_figure { "--:" } else { "---" }.to_owned());
        let header = self
            .header()
            .iter()
            .map(|name| escape_markdown(name))
            .collect();
        let mut text = line(header) + &line(separator.collect());
        for row in &self.rows {
            text += &line(row.iter().map(|cell| escape_markdown(cell)).collect());
        }
        text
    }

    pub fn csv(&self) -> String {
        // Without a byte-order mark, Excel reads the file in a legacy code page.
        let mut writer = csv::Writer::from_writer(Vec::from("\u{FEFF}"));
        for row in std::iter::once(&self.header()).chain(&self.rows) {
            writer
                .write_record(row.iter().map(|cell| escape_formula(&kept_output(cell))))
                .expect("memory can be written to");
        }
        String::from_utf8_lossy(&writer.into_inner().expect("memory can be written to"))
            .into_owned()
    }
}

/// Keeps a spreadsheet from running a cell as a formula, also if it splits the file at semicolons
/// or tabs, as it does in many languages.
fn escape_formula(cell: &str) -> String {
    // A negative number starts with a minus too, and must stay a number.
    let is_number = cell.strip_prefix('-').is_some_and(|rest| {
        !rest.is_empty() && rest.chars().all(|c| c.is_ascii_digit() || c == '.')
    });
    if is_number {
        return cell.to_owned();
    }
    let mut escaped = String::new();
    for part in cell.split_inclusive([';', '\t', '\n', '\r']) {
        let is_formula = part
            .trim_start_matches(|c: char| c.is_whitespace() || c == '"')
            .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
        if is_formula {
            escaped.push('\'');
        }
        escaped.push_str(part);
    }
    escaped
}

/// Escapes what could become markup, a link or a mention.
fn escape_markdown(text: &str) -> String {
    let text = text.trim_start();
    let after_digits = text.len() - text.trim_start_matches(|c: char| c.is_ascii_digit()).len();
    let mut escaped = String::new();
    for (at, c) in text.char_indices() {
        let before = &text[..at];
        let after = &text[at + c.len_utf8()..];
        let is_markup = match c {
            '_' => {
                !(before.ends_with(char::is_alphanumeric)
                    && after.starts_with(char::is_alphanumeric))
            }
            '-' | '+' | '=' => at == 0,
            '.' | ')' => {
                (at == after_digits && (after.is_empty() || after.starts_with(' ')))
                    || before.ends_with("www")
            }
            ':' => after.starts_with(|c: char| !c.is_whitespace()),
            _ => "\\`*[]<>|#&~$@!".contains(c),
        };
        if is_markup {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}
