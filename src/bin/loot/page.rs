//! What a command has to say, apart from how it is written out. Escaping happens here and nowhere else.

use bevy_loot::format::printable;
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use crate::{
    failure::Failure,
    output::{self, BAD, BOLD, DIM, GOOD},
    plot::Svg,
};

#[derive(Default, Serialize)]
pub struct Page(Vec<Block>);

#[derive(Serialize)]
#[serde(tag = "kind", content = "content", rename_all = "lowercase")]
enum Block {
    Title(String),
    Heading(String),
    Text(String),
    Aside(String),
    Good(String),
    Bad(String),
    Grid(Grid),
    Plot(Svg),
}

macro_rules! text_blocks {
    ($($method:ident: $block:ident),*) => {$(
        pub fn $method(&mut self, text: impl AsRef<str>) {
            self.0.push(Block::$block(printable(text.as_ref()).into_owned()));
        }
    )*};
}

impl Page {
    text_blocks!(title: Title, heading: Heading, text: Text, aside: Aside, good: Good, bad: Bad);

    pub fn verdict(&mut self, is_good: bool, text: impl AsRef<str>) {
        if is_good {
            self.good(text)
        } else {
            self.bad(text)
        }
    }

    /// Leaves out a grid without rows, and columns without content.
    pub fn grid(&mut self, grid: Grid) {
        if !grid.rows.is_empty() {
            self.0.push(Block::Grid(grid.without_empty_columns()));
        }
    }

    /// A grid under a heading, or neither.
    pub fn section(&mut self, heading: impl AsRef<str>, grid: Grid) {
        if !grid.rows.is_empty() {
            self.heading(heading);
            self.grid(grid);
        }
    }

    /// Only HTML shows it.
    pub fn plot(&mut self, plot: Svg) {
        self.0.push(Block::Plot(plot));
    }

    pub fn print(&self) -> Result<(), Failure> {
        let mut text = String::new();
        let mut before: Option<&Block> = None;
        for block in &self.0 {
            let is_set_apart = match (before, block) {
                (None | Some(Block::Heading(_)), _) => false,
                (Some(Block::Grid(_)), _)
                | (_, Block::Title(_) | Block::Heading(_) | Block::Grid(_)) => true,
                _ => false,
            };
            text += if is_set_apart { "\n" } else { "" };
            text += &match block {
                Block::Title(line) | Block::Heading(line) => format!("{BOLD}{line}{BOLD:#}\n"),
                Block::Text(line) => format!("{line}\n"),
                Block::Aside(line) => format!("{DIM}{line}{DIM:#}\n"),
                Block::Good(line) => format!("{GOOD}{line}{GOOD:#}\n"),
                Block::Bad(line) => format!("{BAD}{line}{BAD:#}\n"),
                Block::Grid(grid) => grid.aligned(),
                Block::Plot(_) => continue,
            };
            before = Some(block);
        }
        output::styled(&text)
    }

    pub fn markdown(&self) -> String {
        let blocks = self.0.iter().filter_map(|block| match block {
            Block::Title(line) => Some(format!("## {}\n", markdown(line))),
            Block::Heading(line) => Some(format!("### {}\n", markdown(line))),
            Block::Text(line) | Block::Aside(line) | Block::Good(line) | Block::Bad(line) => {
                Some(markdown(line) + "\n")
            }
            Block::Grid(grid) => Some(grid.markdown()),
            Block::Plot(_) => None,
        });
        blocks.collect::<Vec<_>>().join("\n")
    }
}

#[derive(Clone, Copy, Serialize)]
pub struct Column {
    name: &'static str,
    is_figure: bool,
}

pub const fn words(name: &'static str) -> Column {
    Column {
        name,
        is_figure: false,
    }
}

pub const fn figure(name: &'static str) -> Column {
    Column {
        name,
        is_figure: true,
    }
}

#[derive(Serialize)]
pub struct Grid {
    columns: Vec<Column>,
    rows: Vec<Vec<String>>,
}

impl Grid {
    pub fn new<const N: usize>(
        columns: [Column; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> Self {
        let clean = |row: [String; N]| {
            row.iter()
                .map(|cell| printable(cell).into_owned())
                .collect()
        };
        Self {
            columns: columns.into(),
            rows: rows.into_iter().map(clean).collect(),
        }
    }

    fn without_empty_columns(mut self) -> Self {
        for index in (0..self.columns.len()).rev() {
            if self.rows.iter().all(|row| row[index].is_empty()) {
                self.columns.remove(index);
                self.rows.iter_mut().for_each(|row| drop(row.remove(index)));
            }
        }
        self
    }

    fn header(&self) -> Vec<String> {
        self.columns
            .iter()
            .map(|column| column.name.to_owned())
            .collect()
    }

    fn aligned(&self) -> String {
        // One very long name should not push every other row off the screen.
        const WIDEST: usize = 60;
        let width_of = |(index, column): (usize, &Column)| {
            self.rows
                .iter()
                .map(|row| row[index].width().min(WIDEST))
                .fold(column.name.width(), usize::max)
        };
        let widths: Vec<_> = self.columns.iter().enumerate().map(width_of).collect();
        let line = |row: &[String]| {
            let cells =
                row.iter()
                    .zip(&self.columns)
                    .zip(&widths)
                    .map(|((cell, column), width)| {
                        let padding = " ".repeat(width.saturating_sub(cell.width()));
                        if column.is_figure {
                            padding + cell
                        } else {
                            format!("{cell}{padding}")
                        }
                    });
            cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
        };
        let header = format!("{DIM}{}{DIM:#}\n", line(&self.header()));
        self.rows
            .iter()
            .fold(header, |text, row| text + &line(row) + "\n")
    }

    fn markdown(&self) -> String {
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let rule = self
            .columns
            .iter()
            .map(|column| if column.is_figure { "--:" } else { "---" }.to_owned());
        let head = line(self.header()) + &line(rule.collect());
        self.rows.iter().fold(head, |text, row| {
            text + &line(row.iter().map(|cell| markdown(cell)).collect())
        })
    }

    pub fn csv(&self) -> String {
        let mut writer = csv::Writer::from_writer(Vec::new());
        for row in std::iter::once(&self.header()).chain(&self.rows) {
            writer
                .write_record(row.iter().map(|cell| inert(cell)))
                .expect("memory can be written to");
        }
        String::from_utf8_lossy(&writer.into_inner().expect("memory can be written to"))
            .into_owned()
    }
}

/// Keeps a spreadsheet from running a cell as a formula.
fn inert(cell: &str) -> String {
    let is_live = cell
        .trim_start()
        .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if is_live {
        format!("'{cell}")
    } else {
        cell.to_owned()
    }
}

/// Escapes what could become markup, a link or a mention.
fn markdown(text: &str) -> String {
    let text = text.trim_start();
    let after_digits = text.len() - text.trim_start_matches(|c: char| c.is_ascii_digit()).len();
    let mut escaped = String::new();
    for (at, c) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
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
        escaped.extend(is_markup.then_some('\\').into_iter().chain([c]));
    }
    escaped
}
