//! The table files under one asset root.

use std::{
    io,
    path::{Path, PathBuf},
};

use bevy_loot_core::{ItemTypes, Limit, format::FilePath};

use super::{
    fence::{Fence, NameCheck},
    files::{asset_path, find_files, has_plan_name, is_sheet_file, is_table_file, read_table},
};
use crate::failure::Failure;

#[derive(Clone)]
pub struct Disk {
    pub root: PathBuf,
    /// How deep a search goes. With 0, a project has only the files that it is asked for.
    pub depth: usize,
    /// If set, no file outside it is read.
    pub fence: Option<Fence>,
    /// What happens to each file's bytes as they are read.
    pub convert: fn(FilePath, Vec<u8>) -> Vec<u8>,
}

impl Disk {
    pub fn new(root: &Path, depth: usize) -> Self {
        Self {
            root: root.to_owned(),
            depth,
            fence: None,
            convert: |_, bytes| bytes,
        }
    }

    pub fn path(&self, file: FilePath) -> PathBuf {
        self.root.join(file.as_str())
    }

    /// Finds the table files.
    pub fn search(&self) -> Result<Vec<FilePath>, Failure> {
        self.search_for(is_table_file)
    }

    /// The workbooks and the CSV files that are not table files, and so need a mapping file.
    pub fn search_sheets(&self) -> Result<Vec<FilePath>, Failure> {
        self.search_for(|path| is_sheet_file(path) && !is_table_file(path))
    }

    pub fn search_for(&self, is_wanted: fn(&Path) -> bool) -> Result<Vec<FilePath>, Failure> {
        // A text editor can open a new file before its folder exists.
        if !self.root.exists() {
            return Ok(Vec::new());
        }
        let may_follow = |link: &Path| self.fence.as_ref().is_none_or(|own| own.may_follow(link));
        let found = find_files(&self.root, self.depth, is_wanted, may_follow)?;
        let files = found.iter().filter_map(|path| asset_path(&self.root, path));
        Ok(files.collect())
    }

    pub fn read(&self, file: FilePath) -> io::Result<Vec<u8>> {
        self.read_if(file, is_table_file)
    }

    /// Reads a workbook or a CSV file with any name, for a mapping file.
    pub fn read_sheet(&self, file: FilePath) -> io::Result<Vec<u8>> {
        self.read_if(file, is_sheet_file)
    }

    pub fn read_plan(&self, file: FilePath) -> io::Result<Vec<u8>> {
        self.read_if(file, has_plan_name)
    }

    fn read_if(&self, file: FilePath, is_allowed: NameCheck) -> io::Result<Vec<u8>> {
        let bytes = match &self.fence {
            Some(fence) => read_table(&fence.locate(file, is_allowed)?)?,
            None => read_table(&self.path(file))?,
        };
        // Only its start was read, and saving that would lose the rest.
        if self.fence.is_some() && bytes.len() as u64 > Limit::FileSize.max() {
            return Err(io::Error::other(format!("it exceeds {}", Limit::FileSize)));
        }
        Ok((self.convert)(file, bytes))
    }

    /// The description of the game's item types, if it has written one.
    pub(super) fn read_types(&self) -> Option<Result<Vec<u8>, String>> {
        let path = self.root.join(ItemTypes::FILE_NAME);
        path.symlink_metadata().ok()?;
        if self
            .fence
            .as_ref()
            .is_some_and(|own| !own.may_follow(&path))
        {
            return Some(Err(
                "it is a link that leads to no file in the editor's folder".to_owned(),
            ));
        }
        Some(read_table(&path).map_err(|error| error.to_string()))
    }

    /// The path of a file whose name the fence allows. It may still be a link that leads outside.
    pub(super) fn allowed_path(&self, file: FilePath, is_allowed: NameCheck) -> Option<PathBuf> {
        let is_allowed = self.fence.is_none()
            || Fence::check_name(file, is_allowed).is_ok()
            || file.as_str() == ItemTypes::FILE_NAME;
        is_allowed.then(|| self.path(file))
    }

    /// Whether something has this name, even a broken link.
    pub(super) fn has_entry(&self, file: FilePath) -> bool {
        self.allowed_path(file, is_table_file)
            .is_some_and(|path| path.symlink_metadata().is_ok())
    }
}
