//! The sheets that mapping files name. A sheet is not a table file: it has no entry of its own.

use std::{collections::BTreeMap, sync::Arc};

use crate::{
    diagnostic::{Diagnostics, FilePath},
    format::TableFile,
    support::collections::HashMap,
};

/// A sheet's bytes, or why they cannot be read.
pub(super) type SheetContent = Result<Arc<[u8]>, String>;

#[derive(Clone, Default)]
pub(super) struct MappedSheets {
    /// Each mapping file as it is written, without the tables of its sheet.
    pub(super) mappings: BTreeMap<FilePath, TableFile>,
    contents: HashMap<FilePath, SheetContent>,
}

impl MappedSheets {
    /// The mapping files that name `sheet`.
    pub(super) fn readers(&self, sheet: FilePath) -> impl Iterator<Item = &TableFile> {
        let mappings = self.mappings.values();
        mappings.filter(move |file| file.needed_sheet() == Some(sheet))
    }

    /// Each mapping file whose sheet has not been given, and that sheet.
    pub(super) fn waiting(&self) -> impl Iterator<Item = (FilePath, FilePath)> {
        let mappings = self.mappings.iter();
        let pairs = mappings.filter_map(|(path, file)| Some((*path, file.needed_sheet()?)));
        pairs.filter(|(_, sheet)| !self.contents.contains_key(sheet))
    }

    /// The sheets that are named now, and those whose content is kept from before.
    pub(super) fn paths(&self) -> impl Iterator<Item = FilePath> {
        let waiting = self.waiting().map(|(_, sheet)| sheet);
        self.contents.keys().copied().chain(waiting)
    }

    pub(super) fn has(&self, sheet: FilePath) -> bool {
        self.contents.contains_key(&sheet) || self.readers(sheet).next().is_some()
    }

    /// Returns `false` if it had this content already.
    pub(super) fn set(&mut self, sheet: FilePath, content: SheetContent) -> bool {
        self.contents.insert(sheet, content.clone()) != Some(content)
    }

    /// A mapping file with the tables of its sheet. `None` while that has not been given.
    pub(super) fn join(&self, file: &TableFile) -> Option<Result<TableFile, Diagnostics>> {
        let content = self.contents.get(&file.needed_sheet()?)?;
        Some(file.with_sheet(content.as_deref().map_err(String::as_str)))
    }

    /// Each key typed in a mapping's path may name a sheet that does not exist.
    pub(super) fn forget_missing(&mut self) {
        let named: Vec<_> = self
            .mappings
            .values()
            .filter_map(TableFile::needed_sheet)
            .collect();
        (self.contents).retain(|sheet, content| content.is_ok() || named.contains(sheet));
    }
}
