//! What is wrong, where, and how to mend it.

pub(crate) mod characters;
mod path;
pub(crate) mod site;

use std::{borrow::Cow, fmt, ops::Range};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use serde::Serialize;

pub(crate) use self::{
    characters::loose_name,
    site::{Site, Source},
};
pub use self::{
    path::{FilePath, TablePath},
    site::Location,
};
use crate::Limit;

/// How much a [`Diagnostic`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// The file cannot be used.
    Error,
    /// The file works, but likely not as it was meant to.
    Warning,
    /// Worth knowing.
    Note,
}

/// A message about one place in a file. It displays as `path:line:column: message`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// The file.
    pub file: FilePath,
    /// The line, from 1.
    pub line: u32,
    /// The column, in characters, from 1.
    pub column: u32,
    /// How much it matters.
    pub severity: Severity,
    /// What is wrong. Safe to print: control characters are escaped.
    pub message: String,
    /// How to mend it.
    pub help: Option<String>,
    #[serde(skip)]
    pub(crate) excerpt: Option<Excerpt>,
}

/// The line that a diagnostic is about, and the bytes of it to underline.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Excerpt {
    line: String,
    start: usize,
    end: usize,
}

impl Excerpt {
    /// Characters kept on each side, since a minified file is one long line.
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
    /// A message about a file as a whole. It points at the first line.
    pub fn new(severity: Severity, file: impl Into<FilePath>, message: impl AsRef<str>) -> Self {
        let message = shortened(message.as_ref());
        Self {
            file: file.into(),
            line: 1,
            column: 1,
            severity,
            message,
            help: None,
            excerpt: None,
        }
    }

    /// Adds advice on how to mend it.
    #[must_use]
    pub fn with_help(mut self, help: impl AsRef<str>) -> Self {
        self.help = Some(shortened(help.as_ref()));
        self
    }

    /// Whether it keeps the file from being used.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// The message over its line of source, as a compiler would print it.
    pub fn render(&self, colour: bool) -> String {
        self.render_at(self.file.as_str(), colour)
    }

    /// The same, with `path` in place of the path from the asset root.
    #[doc(hidden)]
    pub fn render_at(&self, path: &str, colour: bool) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let path = printable(path);
        let (line, column) = (self.line as usize, self.column as usize);
        let mut group = Group::with_title(level.primary_title(&self.message));
        group = match &self.excerpt {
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
            && let Some((file_and_line, _)) = place.rsplit_once(':')
        {
            *place = format!("{file_and_line}:{column}");
        }
        lines.join("\n")
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}:{}:{}: {}",
            printable(self.file.as_str()),
            self.line,
            self.column,
            self.message
        )?;
        self.help.iter().try_for_each(|help| write!(f, " ({help})"))
    }
}

impl std::error::Error for Diagnostic {}

/// The errors that keep a file or table from being used. It displays one to a line.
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
    /// Sorts by place, and drops repeats.
    fn from_iter<I: IntoIterator<Item = Diagnostic>>(diagnostics: I) -> Self {
        let mut all: Vec<_> = diagnostics.into_iter().collect();
        all.sort();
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
        f.write_str(
            &self
                .0
                .iter()
                .map(Diagnostic::to_string)
                .collect::<Vec<_>>()
                .join("\n"),
        )
    }
}

/// The same as `Display`, since `unwrap` and a failed `main` print this.
impl fmt::Debug for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Diagnostics {}

/// A diagnostic that has no place yet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Problem {
    pub(crate) message: String,
    pub(crate) help: Option<String>,
    /// The byte in a text value at which it goes wrong.
    pub(crate) offset: Option<usize>,
}

impl Problem {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            help: None,
            offset: None,
        }
    }

    pub(crate) fn exceeds(limit: Limit) -> Self {
        Self::new(format!("this passes {limit}"))
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..self
        }
    }

    /// Puts a suggestion, where there is one, in place of the general advice.
    pub(crate) fn suggest(self, suggestion: Option<String>) -> Self {
        Self {
            help: suggestion.or(self.help),
            ..self
        }
    }

    pub(crate) fn at(self, offset: usize) -> Self {
        Self {
            offset: Some(offset),
            ..self
        }
    }

    pub(crate) fn in_file(self, severity: Severity, file: FilePath) -> Diagnostic {
        let diagnostic = Diagnostic::new(severity, file, self.message);
        Diagnostic {
            help: self.help.as_deref().map(shortened),
            ..diagnostic
        }
    }
}

/// Offers the known name nearest to a misspelt one.
pub fn did_you_mean<S: AsRef<str>>(
    written: &str,
    known: impl IntoIterator<Item = S>,
) -> Option<String> {
    const LONGEST: usize = 200;
    const MAX_NAMES: usize = 20_000;
    if written.len() > LONGEST {
        return None;
    }
    let plain = |name: &str| name.to_lowercase().replace(['_', '-', ' '], "");
    let written = plain(written);
    let allowed = written.chars().count().div_ceil(3);
    known
        .into_iter()
        .take(MAX_NAMES)
        .filter(|name| name.as_ref().len() <= LONGEST)
        .map(|name| (strsim::osa_distance(&written, &plain(name.as_ref())), name))
        .filter(|(distance, _)| *distance <= allowed)
        .min_by(|a, b| (a.0, a.1.as_ref()).cmp(&(b.0, b.1.as_ref())))
        .map(|(_, name)| format!("did you mean `{}`?", name.as_ref()))
}

/// `text` with control and direction characters escaped, so that it cannot steer a terminal or forge a log line.
pub fn printable(text: &str) -> Cow<'_, str> {
    let steers =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    if !text.contains(steers) {
        return text.into();
    }
    text.chars()
        .map(|c| {
            if steers(c) {
                c.escape_default().to_string()
            } else {
                c.to_string()
            }
        })
        .collect()
}

/// Messages quote what was written, which may be megabytes long.
fn shortened(text: &str) -> String {
    const KEPT: usize = 600;
    if text.len() <= 2 * KEPT {
        return printable(text).into_owned();
    }
    let (head, tail) = (
        text.floor_char_boundary(KEPT),
        text.ceil_char_boundary(text.len() - KEPT),
    );
    format!(
        "{} ... {}",
        printable(&text[..head]),
        printable(&text[tail..])
    )
}
