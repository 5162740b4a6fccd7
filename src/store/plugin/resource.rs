//! The game's end of the connection.

use std::{
    collections::VecDeque,
    sync::mpsc::{self, Receiver, Sender, TryRecvError},
    time::Instant,
};

use bevy::{platform::cell::SyncCell, prelude::*};
use bevy_loot_core::{
    internal::{Difference, Edit, HashMap, IndexSet, PlayerCopy, StoreConfigExt, StoreErrorExt},
    store::{StoreConfig, StoreError},
};

use super::{
    events::StoreStatus,
    protocol::{Change, Job, Order, Reply},
    worker::Worker,
};
use crate::{LootId, PlayerLoot, Seed, players::CountChange, run::PendingRoll, state::PlayerState};

/// The connection to the database, which [`with_store`](crate::plugin::LootPlugin::with_store) adds.
/// No method waits for the database.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_loot::prelude::*;
/// /// Ann need not be on this server, or on any.
/// fn send_gift(mut store: ResMut<LootStore>) {
///     store.edit_player("ann", |state| state.forced.push(ForcedDrop::new("cake")));
/// }
/// ```
#[derive(Resource)]
pub struct LootStore {
    pub(super) config: StoreConfig,
    /// `None` once the app is gone.
    orders: Option<Sender<Order>>,
    replies: SyncCell<Receiver<Reply>>,
    /// The replies that wait for their frame, oldest first.
    backlog: SyncCell<VecDeque<Reply>>,
    /// What has not gone to the worker, oldest first. The first may wait for its table.
    unsent: SyncCell<VecDeque<Unsent>>,
    /// The rolls that the worker has, oldest first.
    pub(super) sent: VecDeque<QueuedRoll>,
    /// The rolls and changes that have no answer, sent or not.
    pub(super) rolls: usize,
    pub(super) changes: usize,
    /// The changes that have had their answer.
    changes_done: usize,
    /// What did not fit in the queue, until the game is told.
    pub(super) refused: Vec<QueuedRoll>,
    /// The results whose events were sent in this frame.
    pub(super) to_acknowledge: Vec<String>,
    /// Whether `LootSystems::Roll` has run since results were last sent.
    pub(super) has_rolled: bool,

    /// Each id that an entity has.
    pub(super) tracked: HashMap<LootId, Tracked>,
    /// The game's changes that the database has not confirmed, oldest first.
    pub(super) unsaved: HashMap<LootId, VecDeque<Difference>>,
    /// The ids whose components may have changed.
    pub(super) to_compare: IndexSet<LootId>,
    /// The ids whose components need a copy of their stored state.
    pub(super) to_load: IndexSet<LootId>,
    pub(super) is_loading: bool,

    pub(super) status: StoreStatus,
    pub(super) named_until: Instant,
    closes_at: Option<Instant>,
    /// Starts each request id. It is random, so that ids differ between servers and between runs.
    id_prefix: String,
    id_count: u64,
}

#[derive(Default)]
pub(super) struct Tracked {
    /// The components at the last look. The first is at the end of the frame of the login.
    pub(super) last: Option<PlayerCopy>,
    /// Whether an entity has got the id since the last look.
    pub(super) is_arriving: bool,
    pub(super) is_loaded: bool,
    /// Changes of owned items that the components cannot show. They go after the next look.
    pub(super) counts: Vec<CountChange>,
    /// The components show those that were sent once this many changes are done.
    pub(super) counts_due: usize,
    /// Until this many changes are done, the database sends rows of a run that has ended.
    pub(super) restart_due: usize,
}

pub(super) enum Unsent {
    Roll(Box<QueuedRoll>),
    Change(Change),
}

pub(super) struct QueuedRoll {
    pub(super) request: String,
    pub(super) pending: PendingRoll,
    pub(super) is_offer: bool,
    /// Whether the game chose the request id, so that the database may have the result already.
    pub(super) is_named: bool,
    /// The state of a source without an id, which the database cannot know.
    pub(super) source_state: PlayerState,
    /// The players whose run has started again since. They get nothing from it.
    pub(super) restarted: Vec<LootId>,
}

impl LootStore {
    pub(super) fn start(config: StoreConfig) -> Self {
        let (orders, inbox) = mpsc::channel();
        let (outbox, replies) = mpsc::channel();
        let worker = Worker::new(config.clone(), inbox, outbox);
        let thread = std::thread::Builder::new().name("loot database".to_owned());
        if let Err(error) = thread.spawn(move || worker.run()) {
            error!("cannot start the thread for the loot database: {error}");
        }
        Self {
            config,
            orders: Some(orders),
            replies: SyncCell::new(replies),
            backlog: SyncCell::new(default()),
            unsent: SyncCell::new(default()),
            sent: default(),
            rolls: 0,
            changes: 0,
            changes_done: 0,
            refused: Vec::new(),
            to_acknowledge: Vec::new(),
            has_rolled: false,
            tracked: default(),
            unsaved: default(),
            to_compare: default(),
            to_load: default(),
            is_loading: false,
            status: StoreStatus::Connecting,
            named_until: Instant::now(),
            closes_at: None,
            id_prefix: Seed::random().to_string(),
            id_count: 0,
        }
    }

    /// The state of the connection. A [`StoreStatus`] message is sent when it changes.
    pub fn status(&self) -> &StoreStatus {
        &self.status
    }

    /// Whether the components of this id show its stored state. That takes a few frames after the
    /// spawn. Until then there is no item to remove from them, and a count that the game puts into
    /// `OwnedItems` means "at least this many".
    ///
    /// The results from before this server started have been sent by then.
    pub fn has_loaded(&self, id: &LootId) -> bool {
        let tracked = self.tracked.get(id);
        tracked.is_some_and(|one| one.is_loaded && !one.is_arriving)
    }

    /// Whether the database has answered every roll and change that the plugin has taken from the game.
    pub fn is_idle(&self) -> bool {
        self.rolls + self.changes == 0
    }

    /// Records that the game has saved the drops of a request, so that they are not sent again. It is
    /// needed only [with manual acknowledgement](StoreConfig::with_manual_acknowledgement).
    pub fn acknowledge(&self, request: impl Into<String>) {
        self.send(Order::Acknowledge(request.into()));
    }

    /// Changes the stored pity, owned items, forced drops, variables or decks of any player. For one
    /// who is on this server, changing the components does the same.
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

    /// Replaces what the database has of a player, even if that is newer, as to restore a backup.
    pub fn replace_player(&mut self, loot: PlayerLoot) {
        self.push_edit(Edit::PutPlayer(Box::new(loot)), None);
    }

    /// Forgets the streams whose name `matches`, for every player in the database. See
    /// [`Store::forget_streams`](crate::store::Store::forget_streams).
    pub fn forget_streams(&mut self, matches: impl FnMut(&str) -> bool + Send + 'static) {
        self.push_change(Change::ForgetStreams(Box::new(matches)));
    }

    pub(super) fn log_in(&mut self, id: LootId) -> &mut Tracked {
        self.to_load.insert(id.clone());
        self.to_compare.insert(id.clone());
        let tracked = self.tracked.entry(id).or_default();
        tracked.is_arriving = true;
        tracked
    }

    /// Changes the stored owned items of an id whose components do not show them.
    pub(crate) fn change_count(&mut self, id: LootId, change: CountChange) {
        match self.tracked.get_mut(&id) {
            // An edit would create the row, and the state of a new player's login would be refused.
            Some(tracked) => {
                tracked.counts.push(change);
                self.to_compare.insert(id);
            }
            None => self.push_counts(id, vec![change]),
        }
    }

    /// Whether the components of an id lack a change from [`change_count`](Self::change_count).
    pub(crate) fn awaits_counts(&self, id: &LootId) -> bool {
        let tracked = self.tracked.get(id);
        tracked.is_some_and(|one| !one.counts.is_empty() || one.counts_due > self.changes_done)
    }

    pub(super) fn push_counts(&mut self, id: LootId, changes: Vec<CountChange>) {
        self.edit_player(id.clone(), move |state| {
            for change in &changes {
                change.apply(&mut state.owned);
            }
        });
        if let Some(tracked) = self.tracked.get_mut(&id) {
            tracked.counts_due = self.changes_done + self.changes;
        }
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
        self.changes += 1;
        self.unsent().push_back(Unsent::Change(change));
    }

    /// The oldest change is done. `merged` is its player, if it was a [`Difference`].
    pub(super) fn count_change(&mut self, merged: Option<LootId>) {
        self.changes -= 1;
        self.changes_done += 1;
        if let Some(id) = merged
            && let Some(unsaved) = self.unsaved.get_mut(&id)
        {
            unsaved.pop_front();
            if unsaved.is_empty() {
                self.unsaved.remove(&id);
            }
        }
    }

    pub(super) fn push_roll(&mut self, roll: QueuedRoll) {
        if self.rolls >= self.config.queue_limit() {
            self.refused.push(roll);
        } else {
            self.rolls += 1;
            self.unsent().push_back(Unsent::Roll(Box::new(roll)));
        }
    }

    /// Whether a row of `id` that arrives now is from before its restart.
    pub(super) fn awaits_restart(&self, id: &LootId) -> bool {
        let tracked = self.tracked.get(id);
        tracked.is_some_and(|one| one.restart_due > self.changes_done)
    }

    /// Keeps the rolls that have no answer yet out of a player's new run. Call it after the restart is queued.
    pub(super) fn discard_run(&mut self, id: &LootId) {
        if let Some(tracked) = self.tracked.get_mut(id) {
            tracked.restart_due = self.changes_done + self.changes;
        }
        let unsent = self.unsent.get().iter_mut().filter_map(|one| match one {
            Unsent::Roll(roll) => Some(&mut **roll),
            Unsent::Change(_) => None,
        });
        for roll in unsent.chain(&mut self.sent) {
            if roll.pending.player_index(id).is_some() {
                roll.restarted.push(id.clone());
            }
        }
    }

    pub(super) fn new_request_id(&mut self) -> String {
        self.id_count += 1;
        format!("{}-{}", self.id_prefix, self.id_count)
    }

    pub(super) fn unsent(&mut self) -> &mut VecDeque<Unsent> {
        self.unsent.get()
    }

    pub(super) fn backlog(&mut self) -> &mut VecDeque<Reply> {
        self.backlog.get()
    }

    pub(super) fn send(&self, order: Order) {
        if let Some(orders) = &self.orders {
            // If the thread has stopped, `next_reply` says so.
            orders.send(order).ok();
        }
    }

    pub(super) fn next_reply(&mut self) -> Option<Reply> {
        match self.replies.get().try_recv() {
            Ok(reply) => Some(reply),
            Err(TryRecvError::Empty) => None,
            Err(TryRecvError::Disconnected) => {
                let error = StoreError::unavailable("its thread has stopped");
                let status = StoreStatus::Unavailable(error);
                (self.status != status).then_some(Reply::Status(status))
            }
        }
    }

    pub(super) fn wait_for_reply(&mut self, end: Instant) -> Option<Reply> {
        let left = end.checked_duration_since(Instant::now())?;
        self.replies.get().recv_timeout(left).ok()
    }

    /// Returns when the app stops waiting for the database.
    pub(super) fn start_closing(&mut self) -> Instant {
        let timeout = self.config.timeout();
        let end = *self.closes_at.get_or_insert(Instant::now() + timeout);
        self.send(Order::Close(end));
        end
    }
}

/// Gives the worker time to commit what it has. Those results are sent at the next start.
impl Drop for LootStore {
    fn drop(&mut self) {
        for unsent in std::mem::take(self.unsent()) {
            if let Unsent::Change(change) = unsent {
                self.send(Order::Job(Job::Change(change)));
            }
        }
        let end = self.start_closing();
        self.orders = None;
        while let Some(reply) = (self.backlog().pop_front()).or_else(|| self.wait_for_reply(end)) {
            match reply {
                Reply::Rolled { .. } => self.rolls -= 1,
                Reply::Changed(..) => self.changes -= 1,
                _ => {}
            }
        }
        if !self.is_idle() {
            error!(
                "the app closed before {} deaths or openings and {} changes reached the loot database",
                self.rolls, self.changes
            );
        }
    }
}
