//! The text of each file, also of one that does not parse.

use std::{
    collections::BTreeMap,
    sync::{Arc, OnceLock},
};

use bevy_loot_core::{
    Library,
    format::{FilePath, Syntax, TableFile},
    internal::{FilePathExt, Source, SyntaxExt, SyntaxTree, TableFileExt, decode_lossy},
};

use crate::names::{
    self, Mention,
    entries::{self, Entry},
};

/// One version of a file.
pub(crate) struct File {
    /// The text alone, if it does not parse or is a plan.
    content: Result<TableFile, Arc<Source>>,
    /// If it does not parse, the last version that did. An open bracket may hide names.
    last_parsed: Option<Arc<File>>,
    /// For a mapped sheet, the file that its tables belong to.
    pub(crate) mapping: Option<FilePath>,
    mentions: OnceLock<Vec<Mention>>,
}

impl File {
    pub(crate) fn path(&self) -> FilePath {
        self.source().path
    }

    pub(crate) fn parsed(&self) -> Option<&TableFile> {
        self.content.as_ref().ok()
    }

    pub(crate) fn source(&self) -> &Source {
        match &self.content {
            Ok(file) => file.root().source(),
            Err(source) => source,
        }
    }

    /// Its format, if that is RON, JSON or TOML.
    pub(crate) fn text_syntax(&self) -> Option<Syntax> {
        Syntax::of(self.path()).filter(|syntax| !syntax.is_sheet())
    }

    pub(crate) fn entries(&self) -> Vec<Entry> {
        let text = &self.source().text;
        match (self.text_syntax(), self.parsed()) {
            (Some(syntax), None) if !self.path().is_plan() => {
                entries::of_tree(&SyntaxTree::half_typed(text, syntax))
            }
            (Some(syntax), _) => entries::of_tree(&SyntaxTree::new(text, syntax)),
            (None, Some(sheet)) => entries::of_sheet(sheet),
            (None, None) => Vec::new(),
        }
    }

    pub(crate) fn mentions(&self) -> &[Mention] {
        self.mentions
            .get_or_init(|| names::find(self.mapping.unwrap_or(self.path()), &self.entries()))
    }

    /// With those of the last version that parsed, whose places are no longer right.
    pub(crate) fn recent_mentions(&self) -> impl Iterator<Item = &Mention> {
        let earlier = self.last_parsed.iter().flat_map(|file| file.mentions());
        self.mentions().iter().chain(earlier)
    }
}

/// Every file that exists. A clone shares their contents.
#[derive(Clone, Default)]
pub(crate) struct Texts {
    files: BTreeMap<FilePath, Arc<File>>,
    /// The sheet of each mapping file, as that reads it.
    sheets: BTreeMap<FilePath, Arc<File>>,
    /// They are read only for a rename, and are not kept up to date.
    plans: BTreeMap<FilePath, Arc<File>>,
}

impl Texts {
    pub(crate) fn insert(&mut self, path: FilePath, content: Result<TableFile, Arc<Source>>) {
        let last_parsed = match self.files.remove(&path) {
            Some(old) if content.is_err() && old.parsed().is_some() => Some(old),
            Some(old) if content.is_err() => old.last_parsed.clone(),
            _ => None,
        };
        let file = File {
            content,
            last_parsed,
            mapping: None,
            mentions: OnceLock::new(),
        };
        self.files.insert(path, Arc::new(file));
    }

    pub(crate) fn remove(&mut self, path: FilePath) {
        self.files.remove(&path);
    }

    pub(crate) fn get(&self, path: FilePath) -> Option<&File> {
        self.files
            .get(&path)
            .or(self.plans.get(&path))
            .map(Arc::as_ref)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &File> {
        self.files.values().map(Arc::as_ref).chain(self.sheets())
    }

    pub(crate) fn sheets(&self) -> impl Iterator<Item = &File> {
        self.sheets.values().map(Arc::as_ref)
    }

    pub(crate) fn plans(&self) -> impl Iterator<Item = &File> {
        self.plans.values().map(Arc::as_ref)
    }

    pub(crate) fn set_plans(&mut self, plans: impl Iterator<Item = (FilePath, Vec<u8>)>) {
        let file = |(path, bytes): (FilePath, Vec<u8>)| {
            let file = File {
                content: Err(Source::new(path, decode_lossy(&bytes).0).into()),
                last_parsed: None,
                mapping: None,
                mentions: OnceLock::new(),
            };
            (path, file.into())
        };
        self.plans = plans.map(file).collect();
    }

    /// Takes the sheets that `library` has read.
    pub(crate) fn follow_sheets(&mut self, library: &Library) {
        let old = std::mem::take(&mut self.sheets);
        for (&path, file) in &self.files {
            let is_mapping = file
                .parsed()
                .is_some_and(|file| file.needed_sheet().is_some());
            let Some(sheet) = is_mapping.then(|| library.file(path)?.sheet()).flatten() else {
                continue;
            };
            let is_same = |old: &&Arc<File>| old.parsed().is_some_and(|old| old.is_same_as(sheet));
            let new = || File {
                content: Ok(sheet.clone()),
                last_parsed: None,
                mapping: Some(path),
                mentions: OnceLock::new(),
            };
            let kept = old.get(&path).filter(is_same).cloned();
            self.sheets
                .insert(path, kept.unwrap_or_else(|| new().into()));
        }
    }
}
