//! Runs a slow link on its own thread. The last good tables roll until it ends.
//!
//! It does not use Bevy's task pool, where it could wait behind the odds of an earlier reload.

use std::{
    panic,
    sync::{Arc, Condvar, Mutex},
    thread::{self, JoinHandle},
    time::Duration,
};

use bevy::prelude::*;
use bevy_loot_core::internal::{Compiled, LibraryExt, LinkStart, lock};

use crate::{Library, table::LinkReport};

/// How long a frame waits for a job that it has started. Many jobs turn out to be quick.
const WAIT: Duration = Duration::from_millis(1);

#[derive(Resource, Default)]
pub(super) struct BackgroundLink(Option<JoinHandle<Compiled>>);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Urgency {
    /// The result may come in a later frame.
    Reload,
    /// A roll needs a table that has no version yet.
    Now,
}

impl BackgroundLink {
    pub(super) fn link(&mut self, library: &mut Library, urgency: Urgency) -> LinkReport {
        if urgency == Urgency::Now {
            let mut report = self.finish(library);
            let later = library.link();
            report.published.extend(later.published);
            report.diagnostics = report
                .diagnostics
                .into_iter()
                .chain(later.diagnostics)
                .collect();
            return report;
        }
        match &self.0 {
            Some(thread) if thread.is_finished() => self.finish(library),
            Some(_) => LinkReport::default(),
            None => self.start(library),
        }
    }

    fn start(&mut self, library: &mut Library) -> LinkReport {
        let job = match library.start_link() {
            LinkStart::Done(report) => return report,
            LinkStart::Job(job) => Arc::new(job),
        };
        // A channel would add 30 KB to a game.
        let ended = Arc::new((Mutex::new(false), Condvar::new()));
        let (shared, signal) = (job.clone(), ended.clone());
        let run = move || {
            let compiled = shared.run();
            *lock(&signal.0) = true;
            signal.1.notify_one();
            compiled
        };
        match thread::Builder::new()
            .name("bevy_loot link".into())
            .spawn(run)
        {
            Ok(thread) => self.0 = Some(thread),
            // The web has no threads.
            Err(_) => return library.finish_link(job.run()),
        }
        let has_ended = lock(&ended.0);
        let wait = (ended.1).wait_timeout_while(has_ended, WAIT, |has_ended| !*has_ended);
        if wait.is_ok_and(|(has_ended, _)| *has_ended) {
            return self.finish(library);
        }
        LinkReport::default()
    }

    fn finish(&mut self, library: &mut Library) -> LinkReport {
        match self.0.take().map(JoinHandle::join) {
            None => LinkReport::default(),
            Some(Ok(compiled)) => library.finish_link(compiled),
            // Only the game's own item check or custom rule can panic here.
            Some(Err(payload)) => panic::resume_unwind(payload),
        }
    }
}
