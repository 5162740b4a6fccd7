//! A workspace at one moment, for the questions that take long.

use std::{collections::BTreeSet, sync::Arc};

use bevy_loot_core::{Library, format::FilePath, internal::cancel};

use super::{checks::Checks, texts::Texts};

/// A [`Workspace`](super::Workspace) at one moment. Cloning is cheap.
///
/// Its answers need odds, which can take seconds. Ask for them on another thread, inside
/// [`Cancellation::run`](crate::ide::Cancellation::run). They leave every fact at its default.
#[derive(Clone)]
pub struct Snapshot {
    pub(crate) library: Arc<Library>,
    pub(crate) texts: Arc<Texts>,
    pub(super) checks: Checks,
    pub(super) revision: u64,
    /// The files that changed last.
    pub(super) edited: Arc<BTreeSet<FilePath>>,
}

impl Snapshot {
    /// Measures goals, and looks for what is unused and for patches that fail.
    ///
    /// The results join the workspace's [`diagnostics`](super::Workspace::diagnostics) as they are
    /// found, unless it has changed since. `on_change` is called each time. A table is measured
    /// again only after it has changed.
    pub fn check(&self, on_change: impl Fn()) {
        self.checks
            .run(&self.library, self.revision, &self.edited, on_change);
        // Index the names now, so that the first search for one is quick.
        for file in self.texts.iter() {
            cancel::check();
            file.mentions();
        }
    }
}
