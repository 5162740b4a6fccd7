//! The place of a value in a file, as a path of keys.
//!
//! Loading records only the path. The text is searched for it when a diagnostic needs a line.

use std::{
    fmt,
    panic::RefUnwindSafe,
    sync::{Arc, OnceLock},
};

use super::{
    message::{Diagnostic, Severity},
    path::FilePath,
    problem::Problem,
    source::Source,
    span_tree::{PathSegment, SpanTree},
};
use crate::support::collections::HashSet;

/// Knows the format of a file, and so where its keys and values are.
pub(crate) trait Locator: fmt::Debug + Send + Sync + RefUnwindSafe {
    /// Returns `None` for a format that the game added.
    fn spans(&self, source: &Source) -> Option<SpanTree>;

    /// Converts a path in the document to the keys that the file uses for it.
    fn written_path(&self, path: Vec<PathSegment>) -> Vec<PathSegment> {
        path
    }
}

/// What all the sites of one file share.
#[derive(Debug)]
struct FileIndex {
    source: Source,
    /// `None` for a table built in code.
    locator: Option<Arc<dyn Locator>>,
    spans: OnceLock<Option<SpanTree>>,
    sheet: Option<SheetTables>,
}

/// The tables of a mapping file that are written in its sheet.
#[derive(Debug)]
struct SheetTables {
    file: Arc<FileIndex>,
    has_drops: bool,
    names: HashSet<String>,
}

/// A path as a linked list, so that sites can share the start of their paths.
#[derive(Debug)]
struct PathNode {
    segment: PathSegment,
    parent: Option<Arc<PathNode>>,
}

/// The place of a value in a file. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Site {
    file: Arc<FileIndex>,
    last: Option<Arc<PathNode>>,
}

#[allow(missing_docs, reason = "only `internal` exports it")]
impl Site {
    pub(crate) fn root(source: Source, locator: impl Locator + 'static) -> Self {
        Self::new(source, Some(Arc::new(locator)), None)
    }

    pub(crate) fn without_text(path: FilePath) -> Self {
        Self::new(Source::new(path, String::new()), None, None)
    }

    /// The root of the same file, where the tables with these `names` are found in `sheet`.
    pub(crate) fn with_sheet<'n>(
        &self,
        sheet: &Self,
        has_drops: bool,
        names: impl Iterator<Item = &'n String>,
    ) -> Self {
        let sheet = SheetTables {
            file: sheet.file.clone(),
            has_drops,
            names: names.cloned().collect(),
        };
        let source = Source::new(self.file(), self.file.source.text.clone());
        Self::new(source, self.file.locator.clone(), Some(sheet))
    }

    fn new(source: Source, locator: Option<Arc<dyn Locator>>, sheet: Option<SheetTables>) -> Self {
        let file = Arc::new(FileIndex {
            source,
            locator,
            spans: OnceLock::new(),
            sheet,
        });
        Self { file, last: None }
    }

    #[inline(never)]
    pub fn child(&self, segment: PathSegment) -> Self {
        let parent = self.last.clone();
        Self {
            file: self.file.clone(),
            last: Some(Arc::new(PathNode { segment, parent })),
        }
    }

    /// The value under a key of the format, such as `chance`.
    pub(crate) fn key(&self, key: &'static str) -> Self {
        self.child(PathSegment::Key(key.into()))
    }

    /// The value under a key that the designer chose, such as the name of a counter.
    #[inline(never)]
    pub fn name(&self, name: &str) -> Self {
        self.child(PathSegment::Key(name.to_owned().into()))
    }

    pub fn index(&self, index: usize) -> Self {
        self.child(PathSegment::Index(index))
    }

    /// The file that it is written in, which may be the sheet of its own [`file`](Self::file).
    fn written_in(&self) -> &FileIndex {
        let holds = |sheet: &&SheetTables| match &self.document_path()[..] {
            [PathSegment::Key(key), ..] if key == "drops" => sheet.has_drops,
            [PathSegment::Key(key), PathSegment::Key(name), ..] => {
                key == "tables" && sheet.names.contains(&**name)
            }
            _ => false,
        };
        let sheet = self.file.sheet.as_ref().filter(holds);
        sheet.map_or(&self.file, |sheet| &sheet.file)
    }

    pub(crate) fn is_in_mapped_sheet(&self) -> bool {
        self.source().path != self.file()
    }

    /// The text that it is written in.
    pub fn source(&self) -> &Source {
        &self.written_in().source
    }

    /// The table file that it belongs to.
    pub fn file(&self) -> FilePath {
        self.file.source.path
    }

    /// The path with the keys that the file uses.
    fn path(&self) -> Vec<PathSegment> {
        match &self.file.locator {
            Some(locator) => locator.written_path(self.document_path()),
            None => self.document_path(),
        }
    }

    pub(crate) fn document_path(&self) -> Vec<PathSegment> {
        let nodes = std::iter::successors(self.last.as_deref(), |node| node.parent.as_deref());
        let mut path: Vec<_> = nodes.map(|node| node.segment.clone()).collect();
        path.reverse();
        path
    }

    /// The path as text, such as `drops[2].chance`.
    fn keys(&self) -> String {
        let mut text = String::new();
        for segment in self.path() {
            text += &match segment {
                PathSegment::Key(key) => format!(".{key}"),
                PathSegment::Index(index) => format!("[{index}]"),
            };
        }
        text.trim_start_matches('.').to_owned()
    }

    pub fn spans(&self) -> Option<&SpanTree> {
        let file = self.written_in();
        let all = (file.spans).get_or_init(|| file.locator.as_ref()?.spans(&file.source));
        Some(all.as_ref()?.find(&self.path()))
    }

    /// The bytes of its value, and of its key if it has one.
    pub fn bytes(&self) -> Option<(std::ops::Range<usize>, Option<std::ops::Range<usize>>)> {
        let spans = self.spans()?;
        Some((spans.value.clone(), spans.key.clone()))
    }

    pub(crate) fn error(&self, problem: Problem) -> Diagnostic {
        self.diagnostic(Severity::Error, problem)
    }

    pub(crate) fn warning(&self, problem: Problem) -> Diagnostic {
        self.diagnostic(Severity::Warning, problem)
    }

    /// Points at the value, or inside it if the problem has an offset.
    pub(crate) fn diagnostic(&self, severity: Severity, problem: Problem) -> Diagnostic {
        let Some(spans) = self.spans() else {
            return self.by_keys(severity, problem);
        };
        let mut bytes = spans.value.clone();
        let written = self.source().text.get(bytes.clone()).unwrap_or_default();
        if let Some(offset) = problem.offset
            && written.starts_with(['"', '\''])
            && !written.contains('\\')
            && offset < written.len()
        {
            bytes = bytes.start + 1 + offset..bytes.end - 1;
        }
        self.source().diagnostic(severity, bytes, problem)
    }

    /// Points at the key instead of its value.
    pub(crate) fn key_diagnostic(&self, severity: Severity, problem: Problem) -> Diagnostic {
        match self.spans().and_then(|spans| spans.key.clone()) {
            Some(bytes) => self.source().diagnostic(severity, bytes, problem),
            None => self.diagnostic(severity, problem),
        }
    }

    pub(crate) fn key_error(&self, problem: Problem) -> Diagnostic {
        self.key_diagnostic(Severity::Error, problem)
    }

    fn by_keys(&self, severity: Severity, mut problem: Problem) -> Diagnostic {
        if self.last.is_some() {
            problem.message = format!("at `{}`: {}", self.keys(), problem.message);
        }
        Diagnostic::from_problem(severity, self.file(), problem)
    }
}

/// Where a rule is written. It displays as `path:line`, or `path:Wolf!C7` in a workbook, or
/// `path:keys` if the file has no text.
#[derive(Clone)]
pub struct Location(pub(crate) Site);

impl Location {
    pub(crate) fn of(site: Site) -> Self {
        Self(site)
    }

    pub(crate) fn site(&self) -> &Site {
        &self.0
    }

    /// Returns the path of the file. For a rule that a mapping file reads, it is the sheet.
    pub fn file(&self) -> FilePath {
        self.0.source().path
    }

    /// Returns the line, starting at 1, or `None` if the file has no text. In a workbook, it is the
    /// row.
    pub fn line(&self) -> Option<u32> {
        let source = self.0.source();
        let byte = self.0.spans()?.value.start;
        match source.cells.address(byte) {
            Some(cell) => Some(cell.row + 1),
            None => Some(source.line_index(byte) as u32 + 1),
        }
    }

    /// Returns the cell, such as `Wolf!C7`, if the file is a workbook.
    pub fn cell(&self) -> Option<String> {
        let byte = self.0.spans()?.value.start;
        Some(self.0.source().cells.address(byte)?.to_string())
    }

    /// Returns the location of a key inside this value, such as `chance` in a rule.
    pub fn key(&self, key: &str) -> Self {
        Self(self.0.name(key))
    }

    /// Returns the location of an entry of this list.
    pub fn index(&self, index: usize) -> Self {
        Self(self.0.index(index))
    }

    /// Returns the location of the innermost value that `diagnostic` points at, if that is inside
    /// this value. It is `None` in a workbook.
    pub fn find(&self, diagnostic: &Diagnostic) -> Option<Self> {
        if diagnostic.file != self.file() || diagnostic.tab.is_some() {
            return None;
        }
        let source = self.0.source();
        let line_start = *source
            .line_starts()
            .get((diagnostic.line as usize).checked_sub(1)?)?;
        let mut characters = source.text[line_start..].char_indices();
        let (offset, _) = characters.nth((diagnostic.column as usize).checked_sub(1)?)?;
        let (_, path) = self.0.spans()?.shortest_around(line_start + offset)?;
        let mut site = self.0.clone();
        for segment in path.into_iter().rev() {
            site = site.child(segment);
        }
        Some(Self(site))
    }

    /// Returns the path of keys, such as `drops[2].pick[0]`.
    pub fn keys(&self) -> String {
        self.0.keys()
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = self
            .cell()
            .or_else(|| Some(self.line()?.to_string()))
            .unwrap_or_else(|| self.keys());
        f.pad(&format!("{}:{place}", self.file()))
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
