//! What the game's thread and the worker tell each other.

use std::time::Instant;

use bevy_loot_core::{
    internal::Edit,
    store::{Request, StoreError, StoredRoll},
};

use super::events::StoreStatus;
use crate::{LootId, LootState, PlayerLoot, state::WaitingRoll};

pub(super) type StreamFilter = Box<dyn FnMut(&str) -> bool + Send>;

pub(super) enum Order {
    Job(Job),
    /// This and the next two do not wait behind the jobs.
    Acknowledge(String),
    /// The answer to `Reply::Drafts`.
    Settle(Vec<StoredRoll>),
    /// The app is closing, so the jobs must be done by then.
    Close(Instant),
}

/// They are done in order.
pub(super) enum Job {
    Roll(Box<Request>),
    /// A roll without a table, which can only get an earlier result.
    Repeat {
        request: String,
        opener: Option<LootId>,
        otherwise: StoreError,
    },
    Change(Change),
    Load(Vec<LootId>),
}

pub(super) enum Change {
    Edit {
        request: String,
        edit: Edit<'static>,
        clock: Option<f64>,
    },
    Erase(LootId),
    ForgetStreams(StreamFilter),
}

pub(super) enum Reply {
    Status(StoreStatus),
    /// No other server can have this one's name before `until`.
    Name {
        until: Instant,
        /// If true, another may have had it since the last such reply, and paid the earlier results.
        is_new: bool,
    },
    /// Results for the observers of `BeforeDrops`. The worker waits for them. Each has its place among
    /// the rolls that have no answer, unless it is recovered.
    Drafts(Vec<(Option<usize>, StoredRoll)>),
    /// The answer to the oldest `Job::Roll` or `Job::Repeat`.
    Rolled {
        result: Result<StoredRoll, StoreError>,
        /// Whether its drops are this server's to send, and have not been sent.
        is_new: bool,
    },
    Recovered(StoredRoll),
    /// The oldest `Job::Change` is done, or has failed. An `Edit::Merge` names its player. The changed
    /// row comes in the same reply, so that no frame sees one without the other.
    Changed(Option<LootId>, Option<PlayerLoot>),
    /// Deaths that came with an imported player.
    Imported(Vec<WaitingRoll>),
    /// The `Job::Load` is done. These ids could be read.
    Loaded(Vec<LootId>),
    Player(PlayerLoot),
    World(Box<LootState>),
    Failed(StoreError),
}
