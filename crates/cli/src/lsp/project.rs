//! The files under one asset root: their texts from the editor or the disk, and their diagnostics.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    io,
    path::{Path, PathBuf},
    sync::mpsc::Sender,
};

use bevy_loot_core::{
    Diagnostic,
    format::{FilePath, Severity, Syntax},
};
use gen_lsp_types::{self as lsp, DiagnosticSeverity, PublishDiagnosticsParams, Uri};

use super::{
    client,
    event::Event,
    ide::{Cancellation, Workspace},
    positions::Positions,
    watch::Watcher,
};
use crate::{
    project::files::{asset_path, read_table},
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

pub struct Project {
    pub root: PathBuf,
    pub workspace: Workspace,
    open: HashMap<FilePath, Document>,
    /// The files to read again, from the editor or the disk.
    stale: BTreeSet<FilePath>,
    /// The files whose diagnostics must be sent, even if they are the same.
    unsent: BTreeSet<FilePath>,
    sent: BTreeMap<FilePath, Vec<Diagnostic>>,
    link: Link,
    watcher: Watcher,
}

impl Project {
    /// All its files start as stale.
    pub fn new(root: PathBuf, depth: usize, events: Sender<Event>) -> Self {
        let watcher = Watcher::new(&root, depth);
        let files = watcher.start(events).unwrap_or_else(|failure| {
            output::failure(&failure);
            client::show_warning(format!(
                "Cannot search {}, so only the open tables and those that they need are loaded. The log says why.",
                root.display()
            ));
            Vec::new()
        });
        Self {
            stale: files
                .iter()
                .filter_map(|file| asset_path(&root, file))
                .collect(),
            root,
            workspace: Workspace::default(),
            open: HashMap::new(),
            unsent: BTreeSet::new(),
            sent: BTreeMap::new(),
            link: Link::Done,
            watcher,
        }
    }

    /// Sets the editor's text of a file. With `None`, the disk's counts again.
    pub fn set_document(&mut self, file: FilePath, document: Option<Document>) {
        match document {
            Some(document) => self.open.insert(file, document),
            None => self.open.remove(&file),
        };
        self.stale.insert(file);
        self.unsent.insert(file);
    }

    pub fn note_disk_change(&mut self, file: FilePath) {
        if !self.open.contains_key(&file) {
            self.stale.insert(file);
        }
    }

    /// Returns whether anything has changed, and so must be linked.
    pub fn read_stale(&mut self) -> bool {
        let mut has_changed = false;
        for file in std::mem::take(&mut self.stale) {
            if self.read(file) {
                has_changed = true;
                if self.sent.contains_key(&file) {
                    self.unsent.insert(file);
                }
            }
        }
        if has_changed {
            self.link = Link::Due;
            for file in &self.unsent {
                if let Some(found) = self.workspace.preview(*file) {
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
        let mut needed = Vec::new();
        let read = |file: &str| {
            let path = self.root.join(file);
            let bytes = read_table(&path);
            needed.push(path);
            bytes
        };
        if cancellation.run(|| self.workspace.link(read)).is_some() {
            self.link = Link::Done;
        }
        if !needed.is_empty() {
            let known: BTreeSet<_> = self.workspace.files().collect();
            let mut others = self.watcher.others();
            others.extend(needed);
            others.retain(|path| {
                asset_path(&self.root, path).is_some_and(|file| known.contains(&file))
            });
        }
        self.link == Link::Done
    }

    /// Returns whether the file has changed.
    fn read(&mut self, file: FilePath) -> bool {
        let path = self.path(file);
        let bytes = match self.open.get(&file) {
            Some(document) => Ok(document.text.clone().into_bytes()),
            None => read_table(&path),
        };
        match bytes {
            Ok(bytes) => self.workspace.insert(file, &with_editor_lines(file, bytes)),
            Err(error) => {
                if error.kind() != io::ErrorKind::NotFound {
                    client::show_warning(format!("Cannot read {}: {error}", path.display()));
                }
                self.workspace.remove(file);
                true
            }
        }
    }

    /// Sends the diagnostics that have changed, for the files that `is_own` accepts.
    pub fn publish(&mut self, is_own: impl Fn(&Path) -> bool) {
        let mut now: BTreeMap<FilePath, Vec<Diagnostic>> = BTreeMap::new();
        for diagnostic in self.workspace.diagnostics() {
            now.entry(diagnostic.file).or_default().push(diagnostic);
        }
        let before = std::mem::replace(&mut self.sent, now);
        let all = before.keys().chain(self.sent.keys());
        let mut files = std::mem::take(&mut self.unsent);
        files.extend(all.filter(|file| before.get(file) != self.sent.get(file)));
        let mut files: Vec<_> = files.into_iter().collect();
        files.sort_by_key(|file| !self.open.contains_key(file));
        for file in files.into_iter().filter(|file| is_own(&self.path(*file))) {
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

    fn path(&self, file: FilePath) -> PathBuf {
        self.root.join(file.as_str())
    }

    /// An open file keeps the editor's own spelling of it.
    pub fn uri(&self, file: FilePath) -> Uri {
        match self.open.get(&file) {
            Some(document) => document.uri.clone(),
            None => Uri::from_file_path(self.path(file)).expect("the root is an absolute path"),
        }
    }

    pub fn positions(&self, file: FilePath) -> Positions {
        let document = self.open.get(&file);
        let has_mark = document.is_some_and(|document| document.text.starts_with('\u{FEFF}'));
        Positions::new(self.workspace.text(file).unwrap_or_default(), has_mark)
    }
}

/// The library reads `\r\r\n` as one line break, and the protocol as two.
fn with_editor_lines(file: FilePath, bytes: Vec<u8>) -> Vec<u8> {
    let is_text = matches!(
        Syntax::of(file),
        Some(Syntax::Ron | Syntax::Json | Syntax::Toml)
    );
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
