//! A death or an opening between the moment that it happens and its roll.

use bevy::prelude::*;
use smallvec::SmallVec;

use bevy_loot_core::internal::ActorExt;

use super::{clock, position::world_position};
use crate::{
    Actor, LootFacts, LootId, Pity,
    players::{FactReader, StateKey, StateLocation},
    state::{Assignment, Occasion, OwnedItems},
    tables::TableRequest,
};

/// Stops the search if the game has a cycle of owners.
const MAX_OWNERS: usize = 256;

/// The player who owns an arrow, a pet or a trap. Its kills use that player's facts and pity, and
/// that player gets the drops. An owner can have an owner too.
#[derive(Component, Reflect, Clone, Copy, Debug, PartialEq, Eq)]
#[reflect(Component, Clone, Debug, PartialEq)]
#[type_path = "bevy_loot::plugin::components"]
pub struct LootOwner(#[entities] pub Entity);

/// Everything about a death or an opening that could change before it is rolled.
///
/// It has no copy of anyone's state: each roll reads the state that the previous roll left.
pub(crate) struct PendingRoll {
    pub(crate) table: TableRequest,
    pub(crate) occasion: Occasion,
    pub(crate) assignment: Assignment,
    pub(crate) world_facts: LootFacts,
    pub(crate) clock: f64,
    pub(crate) position: Vec3,
    pub(crate) source: Participant,
    /// The killer comes first.
    pub(crate) players: SmallVec<[Participant; 1]>,
}

impl PendingRoll {
    #[inline]
    pub(crate) fn capture(
        world: &World,
        table: TableRequest,
        occasion: Occasion,
        source: Option<Entity>,
        participants: impl Iterator<Item = Entity>,
    ) -> Self {
        let reader = world.resource::<FactReader>();
        let mut players: SmallVec<[Participant; 1]> = SmallVec::new();
        for participant in participants {
            let entity = find_owner(world, participant);
            if players.iter().all(|player| player.entity != Some(entity)) {
                players.push(Participant::capture(world, reader, entity));
            }
        }
        let located = source.or_else(|| players.first()?.entity);
        let located = located.and_then(|entity| world.get_entity(entity).ok());
        Self {
            table,
            occasion,
            assignment: default(),
            world_facts: reader.world_facts(world),
            clock: clock::now(world),
            position: located.map_or(Vec3::ZERO, |entity| world_position(world, entity)),
            source: source
                .map(|source| Participant::capture(world, reader, source))
                .unwrap_or_default(),
            players,
        }
    }

    #[inline]
    pub(super) fn killer(&self) -> Option<Entity> {
        self.players.first()?.entity
    }

    #[inline]
    pub(super) fn killer_id(&self) -> Option<LootId> {
        self.players.first()?.id().cloned()
    }

    pub(crate) fn player_index(&self, id: &LootId) -> Option<usize> {
        self.players
            .iter()
            .position(|player| player.id() == Some(id))
    }

    /// The position for a save. JSON has no infinity or NaN.
    pub(crate) fn finite_position(&self) -> [f32; 3] {
        let position = self.position.to_array();
        position.map(|axis| if axis.is_finite() { axis } else { 0.0 })
    }

    /// The target of its events.
    #[inline]
    pub(super) fn target(&self) -> Entity {
        let target = match self.source.entity {
            None if self.occasion != Occasion::Death => self.killer(),
            source => source,
        };
        target.unwrap_or(Entity::PLACEHOLDER)
    }
}

/// What happens to a player's drops.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Delivery {
    #[default]
    Send,
    /// The player has no entity or is leaving, so the drops wait in the `DropMailbox`.
    Keep,
    /// The player's share of this roll is rolled in another world.
    Discard,
}

/// A player or a source, as it was at the death.
#[derive(Default)]
pub(crate) struct Participant {
    /// `None` in a roll from a save, until an entity with its key is found.
    pub(crate) entity: Option<Entity>,
    /// Finds its state, even after the entity is despawned. `None` if it has no state.
    pub(crate) key: Option<StateKey>,
    pub(crate) facts: LootFacts,
    /// Whether it had a `Pity` component. The store does not keep empty state, so it cannot say.
    pub(crate) has_pity: bool,
    /// The same for `OwnedItems`.
    pub(crate) has_owned_items: bool,
    pub(crate) delivery: Delivery,
}

impl Participant {
    #[inline]
    fn capture(world: &World, reader: &FactReader, entity: Entity) -> Self {
        let mut participant = Self {
            entity: Some(entity),
            key: Some(StateKey::Entity(entity)),
            ..default()
        };
        if let Ok(entity) = world.get_entity(entity)
            && reader.has_loot_components(entity)
        {
            if let Some(id) = entity.get::<LootId>() {
                participant.key = Some(StateKey::Id(id.clone()));
            }
            participant.facts = reader.entity_facts(entity);
            participant.has_pity = entity.contains::<Pity>();
            participant.has_owned_items = entity.contains::<OwnedItems>();
        }
        participant
    }

    #[inline]
    pub(crate) fn id(&self) -> Option<&LootId> {
        self.key.as_ref()?.id()
    }

    #[inline]
    pub(crate) fn locate(&self, world: &World) -> Option<StateLocation> {
        Some(StateLocation::find(world, self.entity, self.key.as_ref()?))
    }

    /// Keeps only what the other players' drops can depend on.
    pub(crate) fn make_absent(&mut self) {
        self.entity = None;
        self.key = None;
        self.delivery = Delivery::Discard;
    }

    /// Combines the captured id and facts with the current state.
    #[inline]
    pub(crate) fn to_actor(&self, world: &World, location: Option<&StateLocation>) -> Actor {
        let mut state = location
            .map(|location| location.load_state(world))
            .unwrap_or_default();
        if !matches!(location, Some(StateLocation::Entity(_))) {
            state.pity = self.has_pity.then(|| state.pity.unwrap_or_default());
            if self.has_owned_items {
                state.owned.get_or_insert_default();
            }
        }
        let actor = Actor::new(self.id().cloned(), self.facts.clone());
        actor.with_state(state)
    }
}

#[inline]
pub(crate) fn find_owner(world: &World, mut entity: Entity) -> Entity {
    for _ in 0..MAX_OWNERS {
        match world.get::<LootOwner>(entity) {
            Some(owner) => entity = owner.0,
            None => break,
        }
    }
    entity
}
