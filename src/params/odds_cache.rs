//! Caches odds, and computes them in background tasks.

use std::sync::{Arc, Mutex, OnceLock};

use bevy::{
    prelude::*,
    tasks::{AsyncComputeTaskPool, Task, TaskPool},
};

use bevy_loot_core::internal::{HashSet, OddsExt, lock};

use super::usage_cache::UsageCache;
use crate::{Encounter, Odds, Pity, Table, format::TablePath, odds::OddsOptions};

/// Limits the background work if a game asks for new odds faster than they can be computed.
const MAX_RUNNING_TASKS: usize = 4;

type SharedOdds = Arc<OnceLock<Arc<Odds>>>;

#[derive(Resource, Default)]
pub(super) struct OddsCache {
    /// The slow part. The killer's counters are reset in its key, so players can share it.
    long_run: UsageCache<(Encounter, OddsOptions), SharedOdds>,
    /// The long run, combined with the killer's current counters.
    with_counters: UsageCache<(Encounter, OddsOptions, Pity), SharedOdds>,
    running: Mutex<Vec<(SharedOdds, Task<()>)>>,
}

impl OddsCache {
    /// Finds the cache entry for the long run of an encounter. It computes nothing.
    pub(super) fn request(
        &self,
        table: &Table,
        encounter: &Encounter,
        options: OddsOptions,
        kills: u64,
    ) -> OddsRequest {
        let (mut encounter, kills) = encounter.reduced(table, kills);
        let counters = encounter.pity_mut(0).map(std::mem::take);
        let options = options.after_kills(kills);
        let key = (encounter.clone(), options);
        let long_run = self.long_run.with(table, key, |odds| odds.clone());
        let counters = counters.filter(|pity| *pity != Pity::default());
        let counters = counters.map(|pity| {
            let key = (encounter.clone(), options, pity.clone());
            (
                pity,
                self.with_counters.with(table, key, |odds| odds.clone()),
            )
        });
        OddsRequest {
            table: table.clone(),
            encounter,
            options,
            long_run,
            counters,
        }
    }

    /// Returns the odds if their long run is known. Otherwise it starts computing that.
    pub(super) fn poll(&self, request: OddsRequest) -> Option<Arc<Odds>> {
        let Some(missing) = request.missing_entry().cloned() else {
            return Some(request.odds());
        };
        let mut running = lock(&self.running);
        running.retain(|(_, task)| !task.is_finished());
        let mut entries = running.iter().map(|(entry, _)| entry);
        let is_running = entries.any(|entry| Arc::ptr_eq(entry, &missing));
        if !is_running && running.len() < MAX_RUNNING_TASKS {
            running.push((missing, request.spawn(drop)));
        }
        None
    }

    pub(super) fn trim(&self, reloaded: &HashSet<TablePath>) {
        self.long_run.trim(reloaded);
        self.with_counters.trim(reloaded);
    }
}

/// Everything that is needed to compute some odds and to store them in the cache, on any thread.
pub(super) struct OddsRequest {
    table: Table,
    encounter: Encounter,
    options: OddsOptions,
    long_run: SharedOdds,
    /// `None` if the killer has no counters, or only fresh ones.
    counters: Option<(Pity, SharedOdds)>,
}

impl OddsRequest {
    /// The entry that is slow to compute and not known yet, if there is one.
    fn missing_entry(&self) -> Option<&SharedOdds> {
        let Some(long_run) = self.long_run.get() else {
            return Some(&self.long_run);
        };
        let (_, odds) = self.counters.as_ref()?;
        (long_run.depends_on_pity() && odds.get().is_none()).then_some(odds)
    }

    pub(super) fn long_run(&self) -> &Arc<Odds> {
        self.long_run.get_or_init(|| {
            debug!("computing the odds of {:?}", self.table.id());
            Arc::new(self.table.odds_with(&self.encounter, self.options))
        })
    }

    pub(super) fn odds(&self) -> Arc<Odds> {
        let long_run = self.long_run();
        match &self.counters {
            Some((pity, odds)) => odds.get_or_init(|| Arc::new(long_run.with_pity(pity))),
            None => long_run,
        }
        .clone()
    }

    pub(super) fn spawn<T: Send + 'static>(
        self,
        then: impl FnOnce(Arc<Odds>) -> T + Send + 'static,
    ) -> Task<T> {
        let pool = AsyncComputeTaskPool::get_or_init(TaskPool::default);
        pool.spawn(async move { then(self.odds()) })
    }
}
