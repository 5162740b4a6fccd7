//! What the editor has opened of one project, and the diagnostics that it has been sent.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    path::Path,
    sync::mpsc::Sender,
    thread,
};

use bevy_loot_core::{
    Diagnostic,
    format::{FilePath, Severity, Syntax},
    internal::SyntaxExt,
};
use gen_lsp_types::{self as lsp, DiagnosticSeverity, PublishDiagnosticsParams, Uri};

use super::{client, event::Event, positions::Positions};
use crate::{
    ide::{Cancellation, Workspace},
    project::{Disk, Project},
    render::output,
};

/// A file that is open in the editor.
#[derive(Clone)]
pub struct Document {
    pub uri: Uri,
    pub version: i32,
    pub text: String,
}

#[derive(PartialEq)]
enum Link {
    Done,
    Due,
    /// Many files need the edited one, whose own errors have been sent.
    Slow,
}

pub struct Root {
    pub project: Project,
    open: HashMap<FilePath, Document>,
    /// The files whose text in the editor the project has yet to get.
    typed: BTreeSet<FilePath>,
    /// The files to read again from the disk.
    stale: BTreeSet<FilePath>,
    /// The files whose diagnostics must be sent, even if they are the same.
    unsent: BTreeSet<FilePath>,
    sent: BTreeMap<FilePath, Vec<Diagnostic>>,
    link: Link,
}

impl Root {
    /// All its files start as stale. It sends `events` each later change on disk.
    pub fn new(root: &Path, depth: usize, events: Sender<Event>) -> Self {
        let project = Project::new(Disk {
            convert: with_editor_lines,
            ..Disk::new(root, depth)
        });
        let stale = project.watcher.poll().unwrap_or_else(|failure| {
            output::failure(&failure);
            client::show_warning(format!(
                "Cannot search {}, so only the open tables and those that they need are loaded. The log says why.",
                root.display()
            ));
            BTreeSet::new()
        });
        let (root, watcher) = (root.to_owned(), project.watcher.clone());
        thread::spawn(move || {
            while events
                .send(Event::DiskChanged(root.clone(), watcher.wait()))
                .is_ok()
            {}
        });
        Self {
            project,
            stale,
            typed: BTreeSet::new(),
            open: HashMap::new(),
            unsent: BTreeSet::new(),
            sent: BTreeMap::new(),
            link: Link::Done,
        }
    }

    pub fn workspace(&self) -> &Workspace {
        self.project.workspace()
    }

    /// Sets the editor's text of a file. With `None`, the disk's counts again.
    pub fn set_document(&mut self, file: FilePath, document: Option<Document>) {
        match document {
            Some(document) => self.open.insert(file, document),
            None => self.open.remove(&file),
        };
        self.typed.insert(file);
        self.unsent.insert(file);
    }

    pub fn note_disk_changes(&mut self, files: impl IntoIterator<Item = FilePath>) {
        let closed = files
            .into_iter()
            .filter(|file| !self.open.contains_key(file));
        self.stale.extend(closed);
    }

    /// Returns whether anything has changed, and so must be linked.
    pub fn read_stale(&mut self) -> bool {
        let mut changed = self.project.reload(std::mem::take(&mut self.stale));
        for file in std::mem::take(&mut self.typed) {
            let text = self
                .open
                .get(&file)
                .map(|open| open.text.clone().into_bytes());
            if self.project.set_unsaved(file, text) {
                changed.push(file);
            }
        }
        let has_changed = !changed.is_empty();
        changed.retain(|file| self.sent.contains_key(file));
        self.unsent.extend(changed);
        if has_changed {
            self.link = Link::Due;
            for file in &self.unsent {
                if let Some(found) = self.workspace().preview(*file) {
                    self.send(*file, &found);
                    self.link = Link::Slow;
                }
            }
        }
        has_changed
    }

    /// Links what has changed. Returns `false` if that was slow, and `typing` stopped it.
    pub fn link(&mut self, typing: &Cancellation) -> bool {
        let cancellation = match self.link {
            Link::Done => return true,
            Link::Due => &Cancellation::default(),
            Link::Slow => typing,
        };
        if cancellation.run(|| self.project.link()).is_some() {
            self.link = Link::Done;
        }
        self.link == Link::Done
    }

    /// Sends the diagnostics that have changed, for the files that `is_own` accepts.
    pub fn publish(&mut self, is_own: impl Fn(&Path) -> bool) {
        let mut now: BTreeMap<FilePath, Vec<Diagnostic>> = BTreeMap::new();
        for diagnostic in self.workspace().diagnostics() {
            now.entry(diagnostic.file).or_default().push(diagnostic);
        }
        let before = std::mem::replace(&mut self.sent, now);
        let all = before.keys().chain(self.sent.keys());
        let mut files = std::mem::take(&mut self.unsent);
        files.extend(all.filter(|file| before.get(file) != self.sent.get(file)));
        let mut files: Vec<_> = files.into_iter().collect();
        files.sort_by_key(|file| !self.open.contains_key(file));
        for file in files
            .into_iter()
            .filter(|file| is_own(&self.project.disk.path(*file)))
        {
            self.send(file, self.diagnostics(file));
        }
    }

    fn send(&self, file: FilePath, diagnostics: &[Diagnostic]) {
        let positions = self.positions(file);
        let params = PublishDiagnosticsParams {
            uri: self.uri(file),
            version: self.open.get(&file).map(|document| document.version),
            diagnostics: diagnostics
                .iter()
                .map(|found| to_protocol(found, &positions))
                .collect(),
        };
        client::notify("textDocument/publishDiagnostics", params);
    }

    pub fn diagnostics(&self, file: FilePath) -> &[Diagnostic] {
        self.sent.get(&file).map_or(&[], Vec::as_slice)
    }

    /// An open file keeps the editor's own spelling of it.
    pub fn uri(&self, file: FilePath) -> Uri {
        match self.open.get(&file) {
            Some(document) => document.uri.clone(),
            None => Uri::from_file_path(self.project.disk.path(file))
                .expect("the root is an absolute path"),
        }
    }

    pub fn positions(&self, file: FilePath) -> Positions {
        let document = self.open.get(&file);
        let has_mark = document.is_some_and(|document| document.text.starts_with('\u{FEFF}'));
        Positions::new(self.workspace().text(file).unwrap_or_default(), has_mark)
    }
}

/// The library reads `\r\r\n` as one line break, and the protocol as two.
fn with_editor_lines(file: FilePath, bytes: Vec<u8>) -> Vec<u8> {
    let is_text = Syntax::of(file).is_some_and(|syntax| !syntax.is_workbook());
    match str::from_utf8(&bytes) {
        Ok(text) if is_text => text.replace("\r\r\n", "\n\n").into_bytes(),
        _ => bytes,
    }
}

pub fn to_protocol(diagnostic: &Diagnostic, positions: &Positions) -> lsp::Diagnostic {
    let mut message = diagnostic.message.clone();
    if diagnostic.tab.is_some() {
        message = format!("{}: {message}", diagnostic.position());
    }
    if let Some(help) = &diagnostic.help {
        message = format!("{message}\n{help}");
    }
    let mut range = diagnostic
        .range()
        .map(|range| positions.range(range))
        .unwrap_or_default();
    // A message about a long rule would otherwise underline everything inside it.
    if range.end.line > range.start.line {
        range.end = lsp::Position::new(range.start.line + 1, 0);
    }
    lsp::Diagnostic {
        range,
        severity: Some(match diagnostic.severity {
            Severity::Error => DiagnosticSeverity::Error,
            Severity::Warning => DiagnosticSeverity::Warning,
            _ => DiagnosticSeverity::Information,
        }),
        code: None,
        code_description: None,
        source: Some("loot".to_owned()),
        message: message.into(),
        tags: None,
        related_information: None,
        data: None,
    }
}
