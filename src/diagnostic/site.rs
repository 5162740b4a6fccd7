//! Places in a file. The model carries a path of keys, which is found in the kept text only when someone asks.

use std::{
    borrow::Cow,
    fmt,
    ops::Range,
    sync::{Arc, OnceLock},
};

use super::{Diagnostic, Excerpt, FilePath, Problem, Severity};
use crate::format::{
    SheetColumns, Syntax, flat,
    spans::{self, Spans},
};

/// A file's text, kept for errors.
#[derive(Debug)]
pub(crate) struct Source {
    pub(crate) path: FilePath,
    pub(crate) text: String,
    /// `None` where keys cannot be found in the text: a table built in code, or a format that the game added.
    pub(crate) syntax: Option<Syntax>,
    pub(crate) is_flat: bool,
    /// The headers that a sheet was read with.
    pub(crate) columns: SheetColumns,
    spans: OnceLock<Option<Spans>>,
    line_starts: OnceLock<Vec<usize>>,
    /// The characters before each block of bytes, since a minified file has all its errors on one line.
    block_starts: OnceLock<Vec<usize>>,
}

impl Source {
    pub(crate) fn new(path: FilePath, text: String, syntax: Option<Syntax>) -> Self {
        let (columns, spans, line_starts, block_starts) = Default::default();
        Self {
            path,
            text,
            syntax,
            is_flat: false,
            columns,
            spans,
            line_starts,
            block_starts,
        }
    }

    fn spans(&self) -> Option<&Spans> {
        self.spans.get_or_init(|| spans::index(self)).as_ref()
    }

    /// The byte at which each line starts.
    pub(crate) fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            std::iter::once(0)
                .chain(self.text.match_indices('\n').map(|(at, _)| at + 1))
                .collect()
        })
    }

    fn line_index(&self, byte: usize) -> usize {
        self.line_starts().partition_point(|&start| start <= byte) - 1
    }

    fn characters_before(&self, byte: usize) -> usize {
        const BLOCK: usize = 1024;
        let count = |bytes: &[u8]| bytes.iter().filter(|byte| **byte & 0xC0 != 0x80).count();
        let starts = self.block_starts.get_or_init(|| {
            let running = self.text.as_bytes().chunks(BLOCK).scan(0, |sum, block| {
                *sum += count(block);
                Some(*sum)
            });
            std::iter::once(0).chain(running).collect()
        });
        starts[byte / BLOCK] + count(&self.text.as_bytes()[byte - byte % BLOCK..byte])
    }

    /// A diagnostic about these bytes of the text.
    pub(crate) fn diagnostic(
        &self,
        severity: Severity,
        bytes: Range<usize>,
        problem: Problem,
    ) -> Diagnostic {
        let start = self.text.floor_char_boundary(bytes.start);
        let index = self.line_index(start);
        let line_start = self.line_starts()[index];
        let line_end = self
            .line_starts()
            .get(index + 1)
            .map_or(self.text.len(), |next| next - 1);
        let line = &self.text[line_start..line_end];
        let marked =
            start - line_start..line.floor_char_boundary(bytes.end.max(start) - line_start);
        Diagnostic {
            line: index as u32 + 1,
            column: (self.characters_before(start) - self.characters_before(line_start)) as u32 + 1,
            excerpt: Some(Excerpt::new(line, marked)),
            ..problem.in_file(severity, self.path)
        }
    }
}

/// One move down a document.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    Key(Cow<'static, str>),
    Index(usize),
}

#[derive(Debug)]
struct Link {
    step: Step,
    parent: Option<Arc<Link>>,
}

/// A value in a file, by its path of keys. Sites share their common beginnings.
#[derive(Clone, Debug)]
pub(crate) struct Site {
    pub(crate) source: Arc<Source>,
    last: Option<Arc<Link>>,
}

impl Site {
    pub(crate) fn root(source: Arc<Source>) -> Self {
        Self { source, last: None }
    }

    pub(crate) fn step(&self, step: Step) -> Self {
        Self {
            source: self.source.clone(),
            last: Some(Arc::new(Link {
                step,
                parent: self.last.clone(),
            })),
        }
    }

    pub(crate) fn key(&self, key: &'static str) -> Self {
        self.step(Step::Key(key.into()))
    }

    /// A key that the designer chose.
    pub(crate) fn name(&self, name: &str) -> Self {
        self.step(Step::Key(name.to_owned().into()))
    }

    pub(crate) fn index(&self, index: usize) -> Self {
        self.step(Step::Index(index))
    }

    pub(crate) fn file(&self) -> FilePath {
        self.source.path
    }

    fn steps(&self) -> Vec<Step> {
        let links = std::iter::successors(self.last.as_deref(), |link| link.parent.as_deref());
        let mut steps: Vec<_> = links.map(|link| link.step.clone()).collect();
        steps.reverse();
        if self.source.is_flat {
            flat::written_path(&steps)
        } else {
            steps
        }
    }

    /// The path as text, such as `drops[2].chance`.
    fn keys(&self) -> String {
        let step = |step: &Step| match step {
            Step::Key(key) => format!(".{key}"),
            Step::Index(index) => format!("[{index}]"),
        };
        self.steps()
            .iter()
            .map(step)
            .collect::<String>()
            .trim_start_matches('.')
            .to_owned()
    }

    fn spans(&self) -> Option<&Spans> {
        Some(self.source.spans()?.find(&self.steps()))
    }

    pub(crate) fn error(&self, problem: Problem) -> Diagnostic {
        self.diagnostic(Severity::Error, problem)
    }

    pub(crate) fn warning(&self, problem: Problem) -> Diagnostic {
        self.diagnostic(Severity::Warning, problem)
    }

    /// Points at the value, or into it where the problem has an offset.
    pub(crate) fn diagnostic(&self, severity: Severity, problem: Problem) -> Diagnostic {
        let Some(spans) = self.spans() else {
            return self.without_text(severity, problem);
        };
        let mut bytes = spans.value.clone();
        let written = self.source.text.get(bytes.clone()).unwrap_or_default();
        if let Some(offset) = problem.offset
            && written.starts_with(['"', '\''])
            && !written.contains('\\')
            && offset < written.len()
        {
            bytes = bytes.start + 1 + offset..bytes.end - 1;
        }
        self.source.diagnostic(severity, bytes, problem)
    }

    /// Points at the key rather than at its value.
    pub(crate) fn key_diagnostic(&self, severity: Severity, problem: Problem) -> Diagnostic {
        match self.spans().and_then(|spans| spans.key.clone()) {
            Some(bytes) => self.source.diagnostic(severity, bytes, problem),
            None => self.diagnostic(severity, problem),
        }
    }

    pub(crate) fn key_error(&self, problem: Problem) -> Diagnostic {
        self.key_diagnostic(Severity::Error, problem)
    }

    fn without_text(&self, severity: Severity, mut problem: Problem) -> Diagnostic {
        if self.last.is_some() {
            problem.message = format!("at `{}`: {}", self.keys(), problem.message);
        }
        problem.in_file(severity, self.file())
    }
}

/// Where a rule was written. It displays as `path:line`, or with the path of keys if the file has no text.
#[derive(Clone)]
pub struct Location(pub(crate) Site);

impl Location {
    /// The file.
    pub fn file(&self) -> FilePath {
        self.0.file()
    }

    /// The line, from 1.
    pub fn line(&self) -> Option<u32> {
        Some(self.0.source.line_index(self.0.spans()?.value.start) as u32 + 1)
    }

    /// The place under a key of the [`Document`](super::Document).
    #[doc(hidden)]
    pub fn key(&self, key: &str) -> Self {
        Self(self.0.name(key))
    }

    /// The place of an entry of a list.
    #[doc(hidden)]
    pub fn index(&self, index: usize) -> Self {
        Self(self.0.index(index))
    }

    /// The path of keys, such as `drops[2].pick[0]`.
    pub fn keys(&self) -> String {
        self.0.keys()
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = self
            .line()
            .map_or_else(|| self.keys(), |line| line.to_string());
        f.pad(&format!("{}:{place}", self.file()))
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
