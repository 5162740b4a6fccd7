//! A connected game, and the thread that audits its kills.

use std::{
    io,
    sync::{
        Arc, Mutex, MutexGuard,
        mpsc::{self, Receiver, SyncSender},
    },
    thread,
    time::{Duration, Instant},
};

use bevy_loot_core::{
    analysis::AuditReport,
    format::printable,
    internal::{Audit, ReplayExt, lock},
    playtest::{Replay, ReplayEvent},
};

use crate::editor::secret::secret;

/// A game that is silent for longer has stopped, or its tab is hidden.
const SILENCE: Duration = Duration::from_secs(3);
/// The game keeps later parts of its log until there is room.
const MAX_WAITING: usize = 8;

pub struct Game {
    pub id: String,
    pub name: String,
    pub last_heard: Instant,
    /// How many parts of its log it has given.
    pub parts: u64,
    /// The first error in its tables.
    pub error: Option<String>,
    work: SyncSender<Work>,
    findings: Arc<Mutex<Findings>>,
}

#[derive(Default)]
pub struct Findings {
    pub report: AuditReport,
    /// Why the rest of the log is not read.
    pub error: Option<String>,
}

enum Work {
    Lines(String),
    Recount,
}

impl Game {
    /// The audit has a thread, because the odds of a roll can be slow, and a save must not wait for them.
    pub fn start(name: String) -> io::Result<Self> {
        let (work, receiver) = mpsc::sync_channel(MAX_WAITING);
        let findings = Arc::default();
        let shared = Arc::clone(&findings);
        thread::Builder::new().spawn(move || audit(receiver, &shared))?;
        Ok(Self {
            id: secret()?,
            name: printable(&name).into_owned(),
            last_heard: Instant::now(),
            parts: 0,
            error: None,
            work,
            findings,
        })
    }

    pub fn is_connected(&self) -> bool {
        self.last_heard.elapsed() < SILENCE
    }

    pub fn receive(&mut self, part: u64, lines: String) {
        self.last_heard = Instant::now();
        if part == self.parts && !lines.is_empty() {
            self.parts += u64::from(self.work.try_send(Work::Lines(lines)).is_ok());
        }
    }

    /// Returns `false` if the audit is too far behind.
    pub fn recount(&self) -> bool {
        self.work.try_send(Work::Recount).is_ok()
    }

    pub fn findings(&self) -> MutexGuard<'_, Findings> {
        lock(&self.findings)
    }
}

fn audit(work: Receiver<Work>, findings: &Mutex<Findings>) {
    let mut audit = Audit::default();
    let mut so_far = Replay::new("");
    for work in work {
        match work {
            Work::Recount => audit = Audit::default(),
            Work::Lines(lines) => {
                let mut replay = so_far.followed_by(&lines);
                for event in &mut replay {
                    match event {
                        Ok(ReplayEvent::Roll(roll)) => audit.record(&roll),
                        Ok(_) => {}
                        Err(error) => lock(findings).error = Some(error.message),
                    }
                }
                so_far = replay.followed_by("");
            }
        }
        let report = audit.report();
        lock(findings).report = report;
    }
}
