//! Finds where a name is defined and used.

use std::ops::Range;

use bevy_loot_core::{
    format::{FilePath, TextPosition, TextRange},
    internal::{HashSet, IndexSet},
};

use crate::{
    names::{Mention, NameKind},
    project::{
        Workspace,
        texts::{File, Texts},
    },
};

/// A place where a name is written.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Occurrence {
    /// The file.
    pub file: FilePath,
    /// The name, without its quotes. In a workbook, and for a whole file, it is empty and at the start.
    pub range: TextRange,
    /// In a workbook, the cell, such as `Wolf!C7`.
    pub cell: Option<String>,
}

impl Occurrence {
    /// The line, or in a workbook the cell.
    pub(crate) fn place(&self) -> String {
        self.cell
            .clone()
            .unwrap_or(self.range.start.line.to_string())
    }

    fn start_of(file: FilePath) -> Self {
        let start = TextPosition { line: 1, column: 1 };
        Self {
            file,
            range: TextRange { start, end: start },
            cell: None,
        }
    }
}

impl File {
    pub(super) fn mention_at(&self, position: TextPosition) -> Option<&Mention> {
        self.text_syntax()?;
        let byte = self.source().byte(position);
        let mut mentions = self.mentions().iter();
        mentions.find(|mention| touches(&mention.written.bytes, byte))
    }

    pub(super) fn occurrence(&self, mention: &Mention) -> Occurrence {
        let bytes = mention.written.inside.clone();
        let start = Occurrence::start_of(self.path());
        match self.source().cells.address(bytes.start) {
            Some(cell) => Occurrence {
                cell: Some(cell.to_string()),
                ..start
            },
            None => Occurrence {
                range: self.source().range(bytes),
                ..start
            },
        }
    }
}

/// Whether a cursor at `byte` is in `bytes` or at their end.
pub(super) fn touches(bytes: &Range<usize>, byte: usize) -> bool {
    (bytes.start..=bytes.end).contains(&byte)
}

fn mentions_in<'a>(
    files: impl Iterator<Item = &'a File>,
    kind: NameKind,
    name: &'a str,
) -> impl Iterator<Item = (&'a File, &'a Mention)> {
    files.flat_map(move |file| {
        let mentions = file.mentions().iter();
        mentions
            .filter(move |mention| mention.kind == kind && mention.name == name)
            .map(move |mention| (file, mention))
    })
}

impl Texts {
    /// `file`, and the files that it includes at any depth.
    pub(super) fn scope(&self, file: FilePath) -> Vec<&File> {
        let mut paths = IndexSet::from_iter([file]);
        let mut files = Vec::new();
        let mut next = 0;
        while let Some(&path) = paths.get_index(next) {
            next += 1;
            let Some(file) = self.get(path) else { continue };
            files.push(file);
            for mention in file.recent_mentions() {
                if mention.kind == NameKind::File {
                    paths.insert(FilePath::new(&mention.name));
                }
            }
        }
        files
    }

    /// Every mention of a name, by file.
    pub(super) fn mentions_of<'a>(
        &'a self,
        kind: NameKind,
        name: &'a str,
    ) -> impl Iterator<Item = (&'a File, &'a Mention)> {
        mentions_in(self.iter(), kind, name)
    }

    /// The same with those in plans, for a rename.
    pub(super) fn every_mention<'a>(
        &'a self,
        kind: NameKind,
        name: &'a str,
    ) -> impl Iterator<Item = (&'a File, &'a Mention)> {
        mentions_in(self.iter().chain(self.plans()), kind, name)
    }

    /// The name at a position, if all its uses are known. Those in formulas are not.
    fn searchable(&self, file: FilePath, position: TextPosition) -> Option<&Mention> {
        let mention = self.get(file)?.mention_at(position)?;
        let is_in_formulas = matches!(mention.kind, NameKind::Fact | NameKind::Variable);
        (!is_in_formulas).then_some(mention)
    }
}

impl Workspace {
    /// The id of every item that a file lists or uses. One may come many times.
    pub(crate) fn items(&self) -> impl Iterator<Item = &str> {
        let mentions = self
            .texts
            .iter()
            .chain(self.texts.plans())
            .flat_map(File::mentions);
        mentions
            .filter(|mention| mention.kind == NameKind::Item)
            .map(|mention| &*mention.name)
    }

    /// Where the table, file, item, rarity, counter, deck or pool at a position is defined.
    pub fn definitions(&self, file: FilePath, position: TextPosition) -> Vec<Occurrence> {
        let Some(target) = self.texts.searchable(file, position) else {
            return Vec::new();
        };
        // TOML repeats a name in each header, and the first one stands for all.
        let mut seen = HashSet::default();
        let mut found: Vec<_> = self
            .texts
            .mentions_of(target.kind, &target.name)
            .filter(|(file, mention)| mention.is_definition && seen.insert(file.path()))
            .map(|(file, mention)| file.occurrence(mention))
            .collect();
        let scope: HashSet<_> = self.texts.scope(file).into_iter().map(File::path).collect();
        if found.iter().any(|found| scope.contains(&found.file)) {
            found.retain(|found| scope.contains(&found.file));
        }
        if found.is_empty() && matches!(target.kind, NameKind::Table | NameKind::File) {
            let whole = self
                .texts
                .iter()
                .find(|file| file.path().as_str() == target.name);
            found.extend(whole.map(|file| Occurrence::start_of(file.path())));
        }
        found
    }

    /// Where the name at a position is used, in sheets too.
    pub fn references(
        &self,
        file: FilePath,
        position: TextPosition,
        with_definitions: bool,
    ) -> Vec<Occurrence> {
        let Some(target) = self.texts.searchable(file, position) else {
            return Vec::new();
        };
        let mut found: Vec<_> = self
            .texts
            .mentions_of(target.kind, &target.name)
            .filter(|(_, mention)| with_definitions || !mention.is_definition)
            .map(|(file, mention)| file.occurrence(mention))
            .collect();
        // One cell of a sheet may both list an item and drop it.
        found.sort_by(|a, b| (a.file, a.range, &a.cell).cmp(&(b.file, b.range, &b.cell)));
        found.dedup();
        found
    }
}
