//! Reads the facts of the world and of entities.

use bevy::{ecs::component::ComponentId, prelude::*};
use serde::{Deserialize, Serialize};

use super::components::{LootOwner, NoPity};
use crate::{
    FactValue, LootFacts, LootId, LootMemory, Pity, Symbol,
    run::{Participant, StateKey},
    state::OwnedItems,
};

/// The facts of the world. A formula looks for a name on the recipient and the source first.
#[derive(
    Resource, Reflect, Clone, Debug, Default, PartialEq, Eq, Deref, DerefMut, Serialize, Deserialize,
)]
#[reflect(Resource, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_loot::plugin::components"]
pub struct WorldFacts(pub LootFacts);

impl WorldFacts {
    /// Sets a fact.
    // Without this method, `facts.set(..)` would call `Reflect::set`.
    pub fn set(&mut self, name: impl Into<Symbol>, value: impl Into<FactValue>) {
        self.0.set(name, value);
    }
}

type EntityFactFn = Box<dyn Fn(EntityRef<'_>) -> Option<FactValue> + Send + Sync>;
type WorldFactFn = Box<dyn Fn(&World) -> Option<FactValue> + Send + Sync>;

/// Reads facts, including those that the game provides from its own components and resources.
#[derive(Resource)]
pub(crate) struct FactReader {
    pub(crate) from_components: Vec<(Symbol, ComponentId, EntityFactFn)>,
    pub(crate) from_resources: Vec<(Symbol, WorldFactFn)>,
    /// Every component that gives an entity an id, a fact or state.
    pub(super) component_ids: Vec<ComponentId>,
    known: KnownComponents,
}

/// To test for a component by its id is several times faster than by its type.
struct KnownComponents {
    id: ComponentId,
    facts: ComponentId,
    pity: ComponentId,
    no_pity: ComponentId,
    owned: ComponentId,
    memory: ComponentId,
    owner: ComponentId,
}

impl FromWorld for FactReader {
    fn from_world(world: &mut World) -> Self {
        Self {
            from_components: Vec::new(),
            from_resources: Vec::new(),
            component_ids: Vec::new(),
            known: KnownComponents {
                id: world.register_component::<LootId>(),
                facts: world.register_component::<LootFacts>(),
                pity: world.register_component::<Pity>(),
                no_pity: world.register_component::<NoPity>(),
                owned: world.register_component::<OwnedItems>(),
                memory: world.register_component::<LootMemory>(),
                owner: world.register_component::<LootOwner>(),
            },
        }
    }
}

impl FactReader {
    /// Whether an entity has an id, a fact or state.
    #[inline]
    pub(super) fn has_loot_components(&self, entity: EntityRef<'_>) -> bool {
        self.component_ids.iter().any(|id| entity.contains_id(*id))
    }

    #[inline]
    pub(crate) fn has_owner(&self, entity: EntityRef<'_>) -> bool {
        entity.contains_id(self.known.owner)
    }

    /// An entity as it is now.
    #[inline(always)]
    pub(crate) fn participant(&self, entity: EntityRef<'_>) -> Participant {
        let mut participant = Participant::plain(entity.id());
        let known = &self.known;
        if entity.contains_id(known.id) {
            participant.key = entity.get().cloned().map(StateKey::Id);
        }
        if entity.contains_id(known.facts) || !self.from_components.is_empty() {
            participant.facts = self.entity_facts(entity);
        }
        participant.refuses_pity = entity.contains_id(known.no_pity);
        participant.has_pity = entity.contains_id(known.pity) && !participant.refuses_pity;
        participant.has_owned_items = entity.contains_id(known.owned);
        participant.has_memory = entity.contains_id(known.memory);
        participant
    }

    #[inline]
    pub(crate) fn world_facts(&self, world: &World) -> LootFacts {
        let explicit = world.get_resource::<WorldFacts>().map(|facts| &facts.0);
        let provided = self.from_resources.iter();
        merge(explicit, provided.map(|(name, read)| (*name, read(world))))
    }

    #[inline]
    pub(crate) fn entity_facts(&self, entity: EntityRef<'_>) -> LootFacts {
        let provided = self.from_components.iter();
        merge(
            entity.get(),
            provided.map(|(name, _, read)| (*name, read(entity))),
        )
    }
}

/// An explicit fact overrides a provided one.
#[inline]
fn merge(
    explicit: Option<&LootFacts>,
    provided: impl Iterator<Item = (Symbol, Option<FactValue>)>,
) -> LootFacts {
    let mut facts = explicit.cloned().unwrap_or_default();
    for (name, value) in provided {
        if let Some(value) = value
            && explicit.is_none_or(|explicit| explicit.get(name).is_none())
        {
            facts.set(name, value);
        }
    }
    facts
}
