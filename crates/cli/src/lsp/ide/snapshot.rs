//! A workspace at one moment, for the questions that take long.

use std::{collections::BTreeSet, sync::Arc};

use bevy_loot_core::{
    Library,
    format::{FilePath, TextPosition},
    internal::cancel,
};

use super::{
    checks::Checks,
    files::Files,
    hints::{self, Hint},
    hover::{self, Hover},
};

/// A [`Workspace`](super::Workspace) at one moment. Cloning is cheap.
///
/// Its answers need odds, which can take seconds. Ask for them on another thread, inside
/// [`Cancellation::run`](super::Cancellation::run). They leave every fact at its default.
#[derive(Clone)]
pub struct Snapshot(pub(super) Arc<Contents>);

pub(super) struct Contents {
    pub(super) library: Library,
    pub(super) files: Files,
    pub(super) checks: Checks,
    pub(super) revision: u64,
    /// The files that changed last.
    pub(super) edited: BTreeSet<FilePath>,
}

impl Snapshot {
    /// The chance a kill of each rule of a RON, JSON or TOML file. There are none while the file, or
    /// one that it needs, has errors.
    pub fn hints(&self, file: FilePath) -> Vec<Hint> {
        let file = self
            .0
            .files
            .get(file)
            .filter(|file| file.text_syntax().is_some());
        match file.and_then(|file| file.parsed()) {
            Some(file) => hints::find(&self.0.library, file),
            None => Vec::new(),
        }
    }

    /// The meaning of the key at a position, or the odds, wait and other sources of the item there.
    pub fn hover(&self, file: FilePath, position: TextPosition) -> Option<Hover> {
        hover::find(&self.0.library, self.0.files.get(file)?, position)
    }

    /// Measures goals, and looks for what is unused and for patches that fail.
    ///
    /// The results join the workspace's [`diagnostics`](super::Workspace::diagnostics) as they are
    /// found, unless it has changed since. `on_change` is called each time. A table is measured
    /// again only after it has changed.
    pub fn check(&self, on_change: impl Fn()) {
        let own = &self.0;
        own.checks
            .run(&own.library, own.revision, &own.edited, on_change);
        // Index the names now, so that the first search for one is quick.
        for file in own.files.iter() {
            cancel::check();
            file.mentions();
        }
    }
}
