//! What the worker does between its jobs, in short steps, so that no roll waits for long.

use std::{
    sync::mpsc::Sender,
    time::{Duration, Instant},
};

use bevy_loot_core::{
    internal::StoreExt,
    store::{Store, StoreError},
};

use super::protocol::{Reply, StreamFilter};

/// How often it reads what other servers have done to the stock.
const REFRESH_PERIOD: Duration = Duration::from_secs(1);
const PRUNE_PERIOD: Duration = Duration::from_secs(600);

pub(super) struct Chores {
    replies: Sender<Reply>,
    next_refresh: Instant,
    next_prune: Instant,
    /// The latest reason why the world's rows could not be read.
    world_error: Option<StoreError>,
    /// When to try again, while an erased id may be in SQLite's log.
    next_emptying: Option<Instant>,
    /// The streams that are being forgotten, and the last player who is done.
    sweep: Option<(Vec<StreamFilter>, String)>,
    /// These share the next sweep.
    filters: Vec<StreamFilter>,
}

impl Chores {
    pub(super) fn new(replies: Sender<Reply>) -> Self {
        Self {
            replies,
            next_refresh: Instant::now(),
            next_prune: Instant::now(),
            world_error: None,
            next_emptying: None,
            sweep: None,
            filters: Vec::new(),
        }
    }

    pub(super) fn refresh_soon(&mut self) {
        self.next_refresh = Instant::now();
    }

    pub(super) fn empty_log(&mut self) {
        self.next_emptying.get_or_insert_with(Instant::now);
    }

    pub(super) fn forget_streams(&mut self, filter: StreamFilter) {
        self.filters.push(filter);
    }

    /// Whether something that the game asked for is not done.
    pub(super) fn is_busy(&self) -> bool {
        self.sweep.is_some() || !self.filters.is_empty()
    }

    /// When [`run`](Self::run) is due.
    pub(super) fn next(&self) -> Instant {
        self.next_refresh.min(self.next_prune)
    }

    pub(super) fn run(&mut self, store: &mut Store) -> Result<(), StoreError> {
        let now = Instant::now();
        if now >= self.next_refresh {
            self.refresh_world(store)?;
            self.next_refresh = now + REFRESH_PERIOD;
        }
        if now >= self.next_prune && self.report(store.prune_some())?.unwrap_or(0) == 0 {
            self.next_prune = now + PRUNE_PERIOD;
        }
        if self.next_emptying.is_some_and(|time| now >= time) {
            self.next_emptying = (!store.empty_log()?).then(|| now + REFRESH_PERIOD);
        }
        if self.sweep.is_none() && !self.filters.is_empty() {
            self.sweep = Some((std::mem::take(&mut self.filters), String::new()));
        }
        if let Some((filters, after)) = &mut self.sweep {
            let mut matches = |name: &str| filters.iter_mut().any(|filter| filter(name));
            let result = store.forget_some_streams(after, &mut matches);
            let last = self.report(result)?.flatten();
            self.sweep = self.sweep.take().map(|(filters, _)| filters).zip(last);
        }
        Ok(())
    }

    /// Returns `None` after it has told the game of an error that would only come again.
    fn report<T>(&self, result: Result<T, StoreError>) -> Result<Option<T>, StoreError> {
        match result {
            Err(error) if is_about_one_job(&error) => {
                self.replies.send(Reply::Failed(error)).ok();
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    fn refresh_world(&mut self, store: &mut Store) -> Result<(), StoreError> {
        let result = store.world();
        let error = result.as_ref().err().filter(|one| is_about_one_job(one));
        let previous = std::mem::replace(&mut self.world_error, error.cloned());
        if (error.is_none() || error != previous.as_ref())
            && let Some(state) = self.report(result)?
        {
            self.replies.send(Reply::World(Box::new(state))).ok();
        }
        Ok(())
    }
}

/// Whether trying again cannot help, while other jobs can still succeed.
pub(super) fn is_about_one_job(error: &StoreError) -> bool {
    matches!(
        error,
        StoreError::Damaged { .. }
            | StoreError::Conflict { .. }
            | StoreError::Invalid { .. }
            | StoreError::Rejected { .. }
    )
}
