//! Warns about loads that take too long, and ends them at the game's time limit.

use std::time::Duration;

use bevy::prelude::*;
use bevy_loot_core::internal::HashMap;

use super::asset::DropTable;
use crate::{
    Diagnostic,
    format::{FilePath, Severity},
};

const WARN_AFTER: Duration = Duration::from_secs(5);

/// Something that rolls may be waiting for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Load {
    File(FilePath),
    /// A table from `AssetServer::add_async`. Its path is not known until it arrives.
    Task(AssetId<DropTable>),
}

impl Load {
    pub(super) fn diagnostic(self, severity: Severity, problem: &str) -> Diagnostic {
        match self {
            Self::File(file) => Diagnostic::new(severity, file, format!("this file {problem}")),
            Self::Task(id) => {
                Diagnostic::new(severity, "(no table)", format!("the table {id} {problem}"))
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Timer {
    started: Duration,
    has_warned: bool,
}

#[derive(Resource)]
pub(super) struct LoadTimers {
    limit: Option<Duration>,
    timers: HashMap<Load, Timer>,
}

#[derive(Default)]
pub(super) struct SlowLoads {
    pub(super) warnings: Vec<Diagnostic>,
    /// Each load that has reached the limit, with that limit.
    pub(super) timed_out: Vec<(Load, Duration)>,
}

impl LoadTimers {
    pub(super) fn new(limit: Option<Duration>) -> Self {
        Self {
            limit,
            timers: default(),
        }
    }

    /// `loads` are all those that have not finished.
    pub(super) fn update(&mut self, now: Duration, loads: Vec<Load>) -> SlowLoads {
        let previous = std::mem::take(&mut self.timers);
        let mut slow = SlowLoads::default();
        for load in loads {
            let mut timer = previous.get(&load).copied().unwrap_or(Timer {
                started: now,
                has_warned: false,
            });
            let waited = now.saturating_sub(timer.started);
            if let Some(limit) = self.limit
                && waited > limit
            {
                slow.timed_out.push((load, limit));
                continue;
            }
            if waited >= WARN_AFTER && !timer.has_warned {
                timer.has_warned = true;
                let problem = format!(
                    "is still loading after {WARN_AFTER:?}; a death that needs it delays all later \
                     drops (`LootPlugin::with_load_timeout` limits the wait)"
                );
                slow.warnings
                    .push(load.diagnostic(Severity::Warning, &problem));
            }
            self.timers.insert(load, timer);
        }
        slow
    }
}
