//! A link that compiles a copy of the files, so that it can run on another thread.
//!
//! The number of rules decides whether a link is such a job, so the same edit always takes the same
//! way. The result is dropped if one of its files has changed in the meantime.

#![allow(missing_docs, reason = "only `internal` exports these")]

use super::{
    Library, LinkReport,
    entry::LiveTables,
    link::{Compiled, compile},
};
use crate::{
    Table,
    compile::{
        files::{CompileOptions, Content, FileSet},
        references,
    },
    diagnostic::{FilePath, TablePath},
    support::collections::{HashSet, IndexMap, IndexSet},
};

/// The most rules and declarations that a reload compiles at once. They take about a millisecond.
const MAX_QUICK_SIZE: usize = 400;

/// The fixed cost of linking a file, in rules.
const FILE_SIZE: usize = 4;

pub enum LinkStart {
    Done(LinkReport),
    /// Run it, and give its result to `Library::finish_link` before the next link.
    Job(LinkJob),
}

pub struct LinkJob {
    /// Each file, with its tables if they are those of its latest text.
    files: IndexMap<FilePath, (Content, Option<LiveTables>)>,
    stale: HashSet<FilePath>,
    overlays: Vec<FilePath>,
    options: CompileOptions,
}

impl LinkJob {
    pub fn run(&self) -> Compiled {
        compile(self, &self.stale)
    }
}

impl Library {
    /// Like [`link`](Self::link), but a reload that may be slow becomes a job.
    pub(crate) fn start_link(&mut self) -> LinkStart {
        let stale = self.take_stale();
        let is_reload = stale.iter().any(|file| self.has_gone_live(*file));
        if !is_reload || self.is_quick(&stale) {
            let compiled = compile(self, &stale);
            return LinkStart::Done(self.apply(&stale, compiled));
        }
        self.linking.clone_from(&stale);
        let files = self.entries.iter().map(|(path, entry)| {
            let tables = entry.is_good.then(|| entry.live.clone());
            (*path, (entry.content.clone(), tables))
        });
        LinkStart::Job(LinkJob {
            files: files.collect(),
            stale,
            overlays: self.overlays.clone(),
            options: self.options.clone(),
        })
    }

    /// Publishes the result of the job. If its files have changed since it started, they are left
    /// for the next link instead.
    pub(crate) fn finish_link(&mut self, compiled: Compiled) -> LinkReport {
        let stale = std::mem::take(&mut self.linking);
        let changed = self.with_dependents(self.changed.iter().copied());
        if !changed.is_disjoint(&stale) {
            self.changed.extend(stale);
            return LinkReport::default();
        }
        self.apply(&stale, compiled)
    }

    /// Whether only a link keeps the file from being ready or failed.
    pub(crate) fn needs_only_link(&self, file: FilePath) -> bool {
        self.is_unlinked(file)
            && !self
                .with_dependents(self.awaited.iter().copied())
                .contains(&file)
    }

    /// This counts and does not time, so the same edit always goes the same way.
    fn is_quick(&self, stale: &HashSet<FilePath>) -> bool {
        let mut size = 0;
        for &file in stale {
            let mut used: IndexSet<_> = [file].iter().chain(&self.overlays).copied().collect();
            let mut next = 0;
            while let Some(&path) = used.get_index(next) {
                next += 1;
                used.extend(&self.entries[&path].needs);
                let Some(document) = self.file(path).map(|file| file.document()) else {
                    continue;
                };
                size += 1 + document.facts.len() + document.pity.len();
                size += document.items.as_ref().map_or(0, |items| items.len());
                if path == file || self.overlays.contains(&path) {
                    size += FILE_SIZE + references::all_rules(document).len();
                }
                // Solving one rare rate takes many milliseconds.
                let mut counters = document.pity.values();
                if size > MAX_QUICK_SIZE || counters.any(|counter| counter.keep_rate == Some(true))
                {
                    return false;
                }
            }
        }
        true
    }
}

impl FileSet for LinkJob {
    fn paths(&self) -> Vec<FilePath> {
        self.files.keys().copied().collect()
    }

    fn content(&self, file: FilePath) -> Option<&Content> {
        Some(&self.files.get(&file)?.0)
    }

    fn current(&self, path: TablePath) -> Option<&Table> {
        self.files.get(&path.file)?.1.as_ref()?.get(&path.name)
    }

    fn overlays(&self) -> &[FilePath] {
        &self.overlays
    }

    fn options(&self) -> &CompileOptions {
        &self.options
    }
}
