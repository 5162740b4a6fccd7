//! The game's end of the connection.

use std::{
    collections::VecDeque,
    sync::{
        Mutex, PoisonError,
        mpsc::{self, Receiver, Sender, TryRecvError},
    },
    time::{Duration, Instant},
};

use bevy::prelude::*;
use bevy_loot_core::{
    internal::{Edit, IndexSet, StoreConfigExt, StoreErrorExt},
    store::{StoreConfig, StoreError},
};

use super::{
    events::StoreStatus,
    worker::{Change, Job, Reply, Worker},
};
use crate::{LootId, Seed, run::PendingRoll, state::PlayerState};

/// The connection to the database, which [`with_store`](crate::plugin::LootPlugin::with_store) adds.
/// No method waits for the database.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_loot::prelude::*;
/// fn grant(mut committed: MessageReader<RollCommitted>, store: Res<LootStore>) {
///     for RollCommitted { roll, .. } in committed.read().filter(|one| one.roll.is_pending) {
///         // Add `roll.stacks` to the saved inventories here, unless they have `roll.request` already.
///         store.acknowledge(&roll.request);
///     }
/// }
/// ```
#[derive(Resource)]
pub struct LootStore {
    /// `None` once the app is closing.
    jobs: Option<Sender<Job>>,
    /// The mutexes only make the resource `Sync`.
    replies: Mutex<Receiver<Reply>>,
    /// What has not gone to the worker, oldest first. The first may wait for its table.
    unsent: Mutex<VecDeque<Unsent>>,
    /// The rolls that the worker has, oldest first.
    pub(super) sent: VecDeque<QueuedRoll>,
    /// The rolls and changes that have no answer, sent or not.
    pub(super) rolls: usize,
    pub(super) changes: usize,
    /// What did not fit in the queue, until the game is told.
    pub(super) refused: Vec<Option<QueuedRoll>>,
    /// The ids whose components need a copy of their stored state.
    pub(super) to_load: IndexSet<LootId>,
    pub(super) is_loading: bool,
    pub(super) status: StoreStatus,
    pub(super) limit: usize,
    timeout: Duration,
    /// Starts each request id. It is random, so that ids differ between servers and between runs.
    id_prefix: String,
    id_count: u64,
}

pub(super) enum Unsent {
    Roll(Box<QueuedRoll>),
    Change(Change),
}

pub(super) struct QueuedRoll {
    pub(super) request: String,
    pub(super) pending: PendingRoll,
    pub(super) is_offer: bool,
}

impl LootStore {
    pub(super) fn start(config: StoreConfig) -> Self {
        let (jobs, inbox) = mpsc::channel();
        let (outbox, replies) = mpsc::channel();
        let store = Self {
            jobs: Some(jobs),
            replies: Mutex::new(replies),
            unsent: default(),
            sent: default(),
            rolls: 0,
            changes: 0,
            refused: Vec::new(),
            to_load: default(),
            is_loading: false,
            status: StoreStatus::Connecting,
            limit: config.queue_limit(),
            timeout: config.timeout(),
            id_prefix: format!("{}{}", Seed::random(), Seed::random()),
            id_count: 0,
        };
        let thread = std::thread::Builder::new().name("loot database".to_owned());
        if let Err(error) = thread.spawn(move || Worker::new(config, inbox, outbox).run()) {
            error!("cannot start the thread for the loot database: {error}");
        }
        store
    }

    /// The state of the connection. A [`StoreStatus`] message is sent when it changes.
    pub fn status(&self) -> &StoreStatus {
        &self.status
    }

    /// Records that the game has granted the drops of a [`RollCommitted`](super::RollCommitted), so
    /// that they are not offered again.
    pub fn acknowledge(&self, request: impl Into<String>) {
        self.send(Job::Acknowledge(request.into()));
    }

    /// Changes a player's pity, owned items, forced drops, variables or decks in the database, and
    /// then in the player's components. A direct change of those components is not stored.
    ///
    /// `edit` runs on another thread. It may run more than once, each time on a fresh copy.
    pub fn edit_player(
        &mut self,
        id: impl Into<LootId>,
        mut edit: impl FnMut(&mut PlayerState) + Send + 'static,
    ) {
        let edit = Edit::Player(id.into(), Box::new(move |state, _| edit(state)));
        self.push_edit(edit, None);
    }

    pub(super) fn push_edit(&mut self, edit: Edit<'static>, clock: Option<f64>) {
        let request = self.new_request_id();
        self.push_change(Change::Edit {
            request,
            edit,
            clock,
        });
    }

    pub(super) fn push_change(&mut self, change: Change) {
        if self.is_full() {
            self.refused.push(None);
        } else {
            self.changes += 1;
            self.unsent().push_back(Unsent::Change(change));
        }
    }

    pub(super) fn push_roll(
        &mut self,
        request: Option<String>,
        pending: PendingRoll,
        is_offer: bool,
    ) {
        let roll = QueuedRoll {
            request: request.unwrap_or_else(|| self.new_request_id()),
            pending,
            is_offer,
        };
        if self.is_full() {
            self.refused.push(Some(roll));
        } else {
            self.rolls += 1;
            self.unsent().push_back(Unsent::Roll(Box::new(roll)));
        }
    }

    fn is_full(&self) -> bool {
        self.rolls + self.changes >= self.limit
    }

    fn new_request_id(&mut self) -> String {
        self.id_count += 1;
        format!("{}-{}", self.id_prefix, self.id_count)
    }

    pub(super) fn unsent(&mut self) -> &mut VecDeque<Unsent> {
        self.unsent
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn send(&self, job: Job) {
        if let Some(jobs) = &self.jobs {
            // If the thread has stopped, `next_reply` says so.
            jobs.send(job).ok();
        }
    }

    pub(super) fn next_reply(&mut self) -> Option<Reply> {
        match self.replies().try_recv() {
            Ok(reply) => Some(reply),
            Err(TryRecvError::Empty) => None,
            Err(TryRecvError::Disconnected) => {
                let reason =
                    "its thread has stopped, perhaps because a custom rule or an edit panicked";
                let status = StoreStatus::Unavailable(StoreError::unavailable(reason));
                (self.status != status).then_some(Reply::Status(status))
            }
        }
    }

    fn replies(&mut self) -> &mut Receiver<Reply> {
        self.replies
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

/// Gives the worker time to commit what it has. Those results are offered at the next start.
impl Drop for LootStore {
    fn drop(&mut self) {
        for unsent in std::mem::take(self.unsent()) {
            if let Unsent::Change(change) = unsent {
                self.send(Job::Change(change));
            }
        }
        self.jobs = None;
        let until = Instant::now() + self.timeout;
        let left = || until.saturating_duration_since(Instant::now());
        while let Ok(reply) = self.replies().recv_timeout(left()) {
            if let Reply::Rolled { .. } = reply {
                self.rolls -= 1;
            }
        }
        if self.rolls > 0 {
            let count = self.rolls;
            error!("the app closed before {count} deaths or openings reached the loot database");
        }
    }
}
