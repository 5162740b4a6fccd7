//! Diagnostics: messages about a place in a file, and how they are displayed.

use std::{fmt, ops::Range};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use serde::Serialize;

use super::{
    cell_map::CellAddress,
    fix::{Fix, TextRange},
    path::FilePath,
    problem::Problem,
    text::{printable, shortened},
};
use crate::{Symbol, support::sort::ColdSort};

/// How serious a [`Diagnostic`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// The file cannot be used.
    Error,
    /// The file can be used, but probably has a mistake.
    Warning,
    /// Information that needs no action.
    Note,
}

/// A message about one place in a file. It displays as `path:line:column: message`, or for a
/// workbook as `path:Wolf!C7: message`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Diagnostic {
    /// The file.
    pub file: FilePath,
    /// In a workbook, the tab.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tab: Option<Symbol>,
    /// The line, starting at 1. In a workbook, the row.
    pub line: u32,
    /// The column, in characters, starting at 1. In a workbook, the number of the cell's column.
    pub column: u32,
    /// How serious it is.
    pub severity: Severity,
    /// What is wrong. Safe to print: control characters are escaped.
    pub message: String,
    /// How to fix it.
    pub help: Option<String>,
    #[serde(flatten)]
    #[cfg_attr(feature = "cli", schemars(skip))]
    pub(crate) marked: Option<Box<Marked>>,
}

/// What is known of a diagnostic that points into a text. It is boxed to keep errors small.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub(crate) struct Marked {
    #[serde(skip)]
    pub(super) excerpt: Excerpt,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) range: Option<TextRange>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) fixes: Vec<Fix>,
}

/// The line that a diagnostic is about, and the bytes of it to underline.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Excerpt {
    line: String,
    start: usize,
    end: usize,
}

impl Excerpt {
    /// The number of characters to keep on each side. A minified file is one long line.
    const MARGIN: usize = 80;

    pub(crate) fn new(line: &str, marked: Range<usize>) -> Self {
        let head = |text: &str| {
            printable(&text.chars().take(Self::MARGIN).collect::<String>()).into_owned()
        };
        let before = &line[..marked.start];
        let cut = before
            .char_indices()
            .nth_back(Self::MARGIN)
            .map_or(0, |(at, _)| at);
        let before = printable(&before[cut..].replace('\t', " ")).into_owned();
        let middle = head(&line[marked.clone()]);
        let after = if line[marked.clone()].chars().nth(Self::MARGIN).is_some() {
            ""
        } else {
            &line[marked.end..]
        };
        Self {
            start: before.len(),
            end: before.len() + middle.len(),
            line: before + &middle + &head(after),
        }
    }
}

impl Diagnostic {
    /// Creates a message about a whole file. It points at the first line.
    pub fn new(severity: Severity, file: impl Into<FilePath>, message: impl AsRef<str>) -> Self {
        let message = shortened(message.as_ref());
        Self {
            file: file.into(),
            tab: None,
            line: 1,
            column: 1,
            severity,
            message,
            help: None,
            marked: None,
        }
    }

    /// Places a problem at the first line of a file.
    pub(crate) fn from_problem(severity: Severity, file: FilePath, problem: Problem) -> Self {
        Self {
            help: problem.help.as_deref().map(shortened),
            ..Self::new(severity, file, problem.message)
        }
    }

    /// Adds advice on how to fix it.
    #[must_use]
    pub fn with_help(mut self, help: impl AsRef<str>) -> Self {
        self.help = Some(shortened(help.as_ref()));
        self
    }

    /// Returns `true` if it prevents the file from being used.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Returns the text that it is about. `None` in a workbook, in a file that has no text, and for a
    /// message about a whole file.
    pub fn range(&self) -> Option<TextRange> {
        self.marked.as_ref()?.range
    }

    /// Returns the edits that may fix it, the most likely first. Apply only one of them.
    pub fn fixes(&self) -> &[Fix] {
        self.marked.as_ref().map_or(&[], |marked| &marked.fixes)
    }

    /// Returns the place in the file: `line:column`, or a workbook's cell such as `Wolf!C7`.
    pub fn position(&self) -> String {
        let Some(tab) = self.tab else {
            return format!("{}:{}", self.line, self.column);
        };
        let cell = CellAddress {
            tab,
            row: self.line.saturating_sub(1),
            column: self.column.saturating_sub(1),
        };
        cell.to_string()
    }

    /// Formats the message with its line of source, as a compiler does.
    pub fn render(&self, colour: bool) -> String {
        self.render_at(self.file.as_str(), colour)
    }

    /// Like [`render`](Self::render), but shows `path` instead of the path from the asset root.
    pub fn render_at(&self, path: &str, colour: bool) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let path = printable(path);
        let line = self.line as usize;
        let column = self.column as usize;
        let mut group = Group::with_title(level.primary_title(&self.message));
        group = match self.marked.as_ref().map(|marked| &marked.excerpt) {
            Some(excerpt) => {
                let snippet = Snippet::source(&excerpt.line)
                    .path(path.as_ref())
                    .line_start(line);
                group.element(
                    snippet.annotation(AnnotationKind::Primary.span(excerpt.start..excerpt.end)),
                )
            }
            None => group.element(Origin::path(path.as_ref()).line(line).char_column(column)),
        };
        if let Some(help) = &self.help {
            group = group.element(Level::HELP.message(help));
        }
        let renderer = if colour {
            Renderer::styled()
        } else {
            Renderer::plain()
        };
        // The renderer counts the column in the excerpt, which may be cut from a longer line.
        let mut lines: Vec<_> = renderer
            .render(&[group])
            .lines()
            .map(str::to_owned)
            .collect();
        if let Some(place) = lines.iter_mut().skip(1).find(|text| text.contains("--> "))
            && let Some(file) = place.rsplitn(3, ':').nth(2)
        {
            *place = format!("{file}:{}", self.position());
        }
        lines.join("\n")
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}:{}: {}",
            printable(self.file.as_str()),
            self.position(),
            self.message
        )?;
        if let Some(help) = &self.help {
            write!(f, " ({help})")?;
        }
        Ok(())
    }
}

impl std::error::Error for Diagnostic {}

/// A list of diagnostics, such as the errors of a file. It displays one on each line.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Diagnostics(Vec<Diagnostic>);

impl std::ops::Deref for Diagnostics {
    type Target = [Diagnostic];

    fn deref(&self) -> &[Diagnostic] {
        &self.0
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl FromIterator<Diagnostic> for Diagnostics {
    /// Sorts by place, and removes duplicates.
    fn from_iter<I: IntoIterator<Item = Diagnostic>>(diagnostics: I) -> Self {
        let mut all: Vec<_> = diagnostics.into_iter().collect();
        all.cold_sort();
        all.dedup();
        Self(all)
    }
}

impl IntoIterator for Diagnostics {
    type Item = Diagnostic;
    type IntoIter = std::vec::IntoIter<Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<_> = self.iter().map(Diagnostic::to_string).collect();
        f.write_str(&lines.join("\n"))
    }
}

/// The same as `Display`, because `unwrap` and a failed `main` print this.
impl fmt::Debug for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Diagnostics {}
