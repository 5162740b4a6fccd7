//! A death or an opening between the moment that it happens and its roll.

use bevy::{ecs::entity::MapEntities, prelude::*};
use bevy_loot_core::internal::ActorExt;
use serde::{Deserialize, Serialize, Serializer};
use smallvec::SmallVec;

use crate::{
    Actor, LootFacts, LootId,
    state::{Assignment, Occasion, PlayerState},
    tables::TableRequest,
};

/// Everything about a death or an opening that could change before it is rolled.
///
/// It has no copy of anyone's state: each roll reads the state that the previous roll left.
#[derive(Clone, Serialize, Deserialize, MapEntities)]
pub(crate) struct PendingRoll {
    pub(crate) table: TableRequest,
    pub(crate) occasion: Occasion,
    pub(crate) assignment: Assignment,
    pub(crate) world_facts: LootFacts,
    pub(crate) clock: f64,
    #[serde(serialize_with = "serialize_finite")]
    pub(crate) position: Vec3,
    /// Whether `add_loot_death` found it, and it has not been sorted among such deaths yet.
    pub(crate) is_unordered: bool,
    #[entities]
    pub(crate) source: Participant,
    /// The killer comes first.
    #[entities]
    #[serde(with = "super::as_list")]
    pub(crate) players: SmallVec<[Participant; 1]>,
}

impl PendingRoll {
    #[inline]
    pub(crate) fn killer(&self) -> Option<Entity> {
        self.players.first()?.entity
    }

    #[inline]
    pub(crate) fn killer_id(&self) -> Option<LootId> {
        self.players.first()?.id().cloned()
    }

    pub(crate) fn player_index(&self, id: &LootId) -> Option<usize> {
        self.players
            .iter()
            .position(|player| player.id() == Some(id))
    }

    /// The position for a save.
    pub(crate) fn finite_position(&self) -> [f32; 3] {
        finite(self.position).into()
    }

    /// The target of its events.
    #[inline]
    pub(crate) fn target(&self) -> Entity {
        event_target(self.source.entity, self.killer(), self.occasion)
    }
}

/// The target of a roll's events: its source, or else the player who opened it, or else a placeholder.
#[inline]
pub(crate) fn event_target(
    source: Option<Entity>,
    killer: Option<Entity>,
    occasion: Occasion,
) -> Entity {
    let opener = killer.filter(|_| occasion != Occasion::Death);
    source.or(opener).unwrap_or(Entity::PLACEHOLDER)
}

/// JSON has no infinity or NaN.
fn finite(position: Vec3) -> Vec3 {
    position.map(|axis| if axis.is_finite() { axis } else { 0.0 })
}

fn serialize_finite<S: Serializer>(position: &Vec3, serializer: S) -> Result<S::Ok, S::Error> {
    finite(*position).serialize(serializer)
}

/// What happens to a player's drops.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Delivery {
    #[default]
    Send,
    /// The player has no entity or is leaving, so the drops wait in the mailbox.
    Keep,
    /// The player's share of this roll is rolled in another world.
    Discard,
}

/// A player or a source, as it was at the death.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, MapEntities)]
pub(crate) struct Participant {
    /// `None` in a roll from a save, until an entity with its key is found.
    #[entities]
    pub(crate) entity: Option<Entity>,
    /// Finds its state, even after the entity is despawned. `None` if it has no state.
    #[entities]
    pub(crate) key: Option<StateKey>,
    pub(crate) facts: LootFacts,
    /// Whether the roll uses its counters, even if it has none yet.
    pub(crate) has_pity: bool,
    pub(crate) refuses_pity: bool,
    /// Whether it had this component. Empty state is not kept, so the state cannot say.
    pub(crate) has_owned_items: bool,
    pub(crate) has_memory: bool,
    pub(crate) delivery: Delivery,
}

impl Participant {
    /// An entity without any loot component.
    #[inline]
    pub(crate) fn plain(entity: Entity) -> Self {
        Self {
            entity: Some(entity),
            key: Some(StateKey::Entity(entity)),
            ..default()
        }
    }

    #[inline]
    pub(crate) fn id(&self) -> Option<&LootId> {
        self.key.as_ref()?.id()
    }

    /// Keeps only what the other players' drops can depend on.
    pub(crate) fn make_absent(&mut self) {
        self.entity = None;
        self.key = None;
        self.delivery = Delivery::Discard;
    }

    /// Combines the captured id and facts with the state that a roll would use.
    pub(crate) fn to_actor(&self, mut state: PlayerState) -> Actor {
        state.pity = self.has_pity.then(|| state.pity.unwrap_or_default());
        if self.has_owned_items {
            state.owned.get_or_insert_default();
        }
        Actor::new(self.id().cloned(), self.facts.clone()).with_state(state)
    }
}

/// Whose state it is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum StateKey {
    /// A saved player without an id, by its place among such players.
    Unnamed(usize),
    /// All kills without a killer.
    Nobody,
    /// An entity without an id.
    Entity(Entity),
    /// A source without an id, in a pending roll from a save.
    Saved(usize),
    Id(LootId),
}

impl StateKey {
    /// A `LootSave` knows players only by id, so it has these ids for the other keys.
    const NOBODY: &str = "bevy_loot:nobody";
    const UNNAMED: &str = "bevy_loot:player-";

    /// The id if there is one, or else the entity.
    #[inline]
    pub(crate) fn of(entity: Entity, id: Option<&LootId>) -> Self {
        id.cloned().map_or(Self::Entity(entity), Self::Id)
    }

    #[inline]
    pub(crate) fn id(&self) -> Option<&LootId> {
        match self {
            Self::Id(id) => Some(id),
            _ => None,
        }
    }

    pub(crate) fn to_saved(&self) -> Option<LootId> {
        match self {
            Self::Id(id) => Some(id.clone()),
            Self::Nobody => Some(Self::NOBODY.into()),
            Self::Unnamed(0) | Self::Entity(_) | Self::Saved(_) => None,
            Self::Unnamed(place) => Some(format!("{}{place}", Self::UNNAMED).into()),
        }
    }

    pub(crate) fn from_saved(id: Option<LootId>) -> Self {
        let Some(id) = id else {
            return Self::Unnamed(0);
        };
        match id.as_str().strip_prefix(Self::UNNAMED).map(str::parse) {
            Some(Ok(place)) => Self::Unnamed(place),
            _ if id.as_str() == Self::NOBODY => Self::Nobody,
            _ => Self::Id(id),
        }
    }
}

impl MapEntities for StateKey {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        if let Self::Entity(entity) = self {
            entity.map_entities(mapper);
        }
    }
}
