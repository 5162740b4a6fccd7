//! The state of the run that no entity holds.

mod clock;
mod mailbox;
mod pending;
mod waiting;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use bevy::{
    ecs::entity::{EntityHashMap, EntityHashSet, MapEntities},
    prelude::*,
    reflect::serde::{ReflectDeserializeWithRegistry, ReflectSerializeWithRegistry},
};
use bevy_loot_core::internal::{has_progress, is_filled};
use serde::{Deserialize, Serialize};

pub use self::clock::LootClock;
pub(crate) use self::{
    clock::{advance_clock, now},
    mailbox::Mailbox,
    pending::{Delivery, Participant, PendingRoll, StateKey, event_target},
    waiting::{OFFER, import_rolls, load_roll},
};
use crate::{LootId, LootState, Roller, state::PlayerState, support::reflection::reflect_as_json};

/// Everything that decides the next drop and is not in a component: the seed, streams, stock, kill
/// counts and clock, the world's variables and decks, the pending rolls, and the state of ids that
/// no entity has.
///
/// To restore this resource and the loot components is to load a game. So a scene, a save through
/// reflection and a rollback need no call of their own:
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_loot::prelude::*;
/// # let mut app = App::new();
/// # app.add_plugins((MinimalPlugins, LootPlugin::default()));
/// # let world = app.world_mut();
/// let snapshot = world.resource::<LootRun>().clone();
/// // Later:
/// world.insert_resource(snapshot);
/// ```
///
/// It contains the seed, so do not send it to a client that must not foresee its drops.
#[doc(alias = "rollback", alias = "snapshot")]
#[derive(Resource, Reflect, Clone, Serialize, Deserialize)]
#[component(map_entities)]
#[reflect(
    opaque,
    Resource,
    Clone,
    SerializeWithRegistry,
    DeserializeWithRegistry
)]
#[type_path = "bevy_loot::plugin"]
#[serde(deny_unknown_fields)]
pub struct LootRun {
    version: Version,
    #[serde(rename = "state")]
    pub(crate) roller: RunRoller,
    /// The deaths and openings that have not been rolled, oldest first.
    pub(crate) pending: VecDeque<PendingRoll>,
    /// The requests for offers that have not been answered, oldest first.
    pub(crate) offers: VecDeque<PendingRoll>,
    pub(crate) mailbox: Mailbox,
    /// The state that no component holds. A living player can have an entry too, for a component
    /// that it does not have yet.
    #[serde(with = "as_list")]
    pub(crate) kept: BTreeMap<StateKey, PlayerState>,
    /// The ids whose kept state came from another world. It overrides the components that the next
    /// entity with that id is spawned with.
    pub(crate) imported: BTreeSet<LootId>,
    /// For each id, the fingerprint of the last row that brought pending drops.
    pub(crate) paid_rows: BTreeMap<LootId, String>,
    /// The entities that share their id with one that holds its state now, each with its state when
    /// it stopped being the holder. If its components differ from that, the game has edited them.
    #[serde(with = "as_list")]
    pub(crate) outdated: EntityHashMap<PlayerState>,
    #[serde(with = "as_list")]
    pub(crate) despawned: EntityHashMap<Despawned>,
}

/// An entity that was despawned a moment ago, and that a death can still name as its killer.
#[derive(Clone, Default, Serialize, Deserialize, MapEntities)]
pub(crate) struct Despawned {
    #[entities]
    pub(crate) owner: Option<Entity>,
    #[entities]
    pub(crate) participant: Participant,
    /// A hit is often applied in the frame after the collision, so an entry lasts for two frames.
    pub(crate) is_old: bool,
}

impl LootRun {
    pub(crate) fn new(state: LootState) -> Self {
        Self {
            version: Version,
            roller: state.into(),
            pending: default(),
            offers: default(),
            mailbox: default(),
            kept: default(),
            imported: default(),
            paid_rows: default(),
            outdated: default(),
            despawned: default(),
        }
    }

    /// The seed, clock, stock and kill counts.
    #[inline]
    pub fn state(&self) -> &LootState {
        self.roller.state()
    }

    #[inline]
    pub(crate) fn state_mut(&mut self) -> &mut LootState {
        self.roller.state_mut()
    }

    /// The pity, owned items, variables and decks that all kills without a killer share.
    pub fn shared_state_mut(&mut self) -> &mut PlayerState {
        self.kept.entry(StateKey::Nobody).or_default()
    }

    /// Adds a roll to the pending deaths and openings, or to the requests for offers.
    #[inline]
    pub(crate) fn push(&mut self, roll: PendingRoll, is_offer: bool) {
        let queue = if is_offer {
            &mut self.offers
        } else {
            &mut self.pending
        };
        queue.push_back(roll);
    }

    pub(crate) fn copy_kept(&self, key: &StateKey) -> PlayerState {
        self.kept.get(key).cloned().unwrap_or_default()
    }

    #[inline]
    pub(crate) fn take_kept(&mut self, key: &StateKey) -> PlayerState {
        self.kept.remove(key).unwrap_or_default()
    }

    /// Keeps the part of a state that differs from that of a new player.
    #[inline]
    pub(crate) fn keep(&mut self, key: StateKey, mut state: PlayerState) {
        if has_progress(&state) {
            if !is_filled(&state.pity) {
                state.pity = None;
            }
            if !is_filled(&state.owned) {
                state.owned = None;
            }
            self.kept.insert(key, state);
        }
    }

    /// Whether a saved player without an id has not been spawned yet.
    #[inline]
    pub(crate) fn awaits_unnamed_players(&self) -> bool {
        let unnamed = StateKey::Unnamed(0)..=StateKey::Unnamed(usize::MAX);
        self.kept.range(unnamed).next().is_some()
    }

    /// Forgets the despawned entities that no death can name any more.
    pub(crate) fn forget_despawned(&mut self) {
        if self.despawned.is_empty() {
            return;
        }
        let rolls = self.pending.iter().chain(&self.offers);
        let participants = rolls.flat_map(|roll| roll.players.iter().chain([&roll.source]));
        let in_use: EntityHashSet = participants.filter_map(|one| one.entity).collect();
        self.despawned.retain(|entity, despawned| {
            let stays = !std::mem::replace(&mut despawned.is_old, true) || in_use.contains(entity);
            if !stays {
                self.kept.remove(&StateKey::Entity(*entity));
            }
            stays
        });
        // A copy of a hash map takes time in proportion to its capacity.
        let capacity = 4 * self.despawned.len() + 16;
        self.despawned.shrink_to(capacity);
    }
}

impl MapEntities for LootRun {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        self.pending.map_entities(mapper);
        self.offers.map_entities(mapper);
        let of_entities: Vec<_> = self
            .kept
            .extract_if(.., |key, _| matches!(key, StateKey::Entity(_)))
            .collect();
        for (mut key, state) in of_entities {
            key.map_entities(mapper);
            self.kept.insert(key, state);
        }
        for (entity, state) in std::mem::take(&mut self.outdated) {
            self.outdated.insert(mapper.get_mapped(entity), state);
        }
        for (entity, mut despawned) in std::mem::take(&mut self.despawned) {
            despawned.map_entities(mapper);
            self.despawned.insert(mapper.get_mapped(entity), despawned);
        }
    }
}

reflect_as_json!(LootRun);

/// A roller whose copies and saves leave out its buffers.
#[derive(Deref, DerefMut, Serialize, Deserialize)]
#[serde(from = "LootState", into = "LootState")]
pub(crate) struct RunRoller(Roller);

impl Clone for RunRoller {
    fn clone(&self) -> Self {
        self.state().clone().into()
    }
}

impl From<LootState> for RunRoller {
    fn from(state: LootState) -> Self {
        Self(state.into())
    }
}

impl From<RunRoller> for LootState {
    fn from(roller: RunRoller) -> Self {
        roller.state().clone()
    }
}

/// The version of the stored form of a [`LootRun`].
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
struct Version;

impl TryFrom<u32> for Version {
    type Error = String;

    fn try_from(version: u32) -> Result<Self, String> {
        match version {
            1 => Ok(Self),
            _ => Err(format!(
                "this loot run is version {version}, and this build reads version 1: update the game"
            )),
        }
    }
}

impl From<Version> for u32 {
    fn from(_: Version) -> Self {
        1
    }
}

/// Stores a collection as a list, because JSON has only text keys.
mod as_list {
    use bevy_loot_core::internal::inserted;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub(super) fn serialize<C, S>(items: &C, serializer: S) -> Result<S::Ok, S::Error>
    where
        C: Clone + IntoIterator<Item: Serialize>,
        S: Serializer,
    {
        serializer.collect_seq(items.clone())
    }

    pub(super) fn deserialize<'de, C, D>(deserializer: D) -> Result<C, D::Error>
    where
        C: IntoIterator<Item: Deserialize<'de>> + Default + Extend<C::Item>,
        D: Deserializer<'de>,
    {
        Vec::<C::Item>::deserialize(deserializer).map(inserted)
    }
}

/// Triggered when `load_loot` or `restart_loot` has replaced the run.
#[derive(Event)]
pub(crate) struct RunReplaced;

/// While this resource exists, a database makes the rolls, and nothing is rolled in this world.
#[derive(Resource)]
pub(crate) struct RollHandoff {
    /// Empties the queues of deaths, openings and offers.
    pub(crate) take_rolls: fn(&mut World),
    /// How many of the rolls that it took have no result yet.
    pub(crate) waiting: usize,
}
