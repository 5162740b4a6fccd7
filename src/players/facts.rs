//! Reads the facts of the world and of entities.

use bevy::{ecs::component::ComponentId, prelude::*};

use crate::{FactValue, LootFacts, Symbol};

/// The facts of the world. A formula looks for a name on the recipient and the source first.
#[derive(Resource, Reflect, Clone, Debug, Default, PartialEq, Eq, Deref, DerefMut)]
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
#[derive(Resource, Default)]
pub(crate) struct FactReader {
    pub(crate) from_components: Vec<(Symbol, EntityFactFn)>,
    pub(crate) from_resources: Vec<(Symbol, WorldFactFn)>,
    /// Every component that gives an entity an id, a fact or state.
    pub(super) component_ids: Vec<ComponentId>,
}

impl FactReader {
    /// Whether an entity has an id, a fact or state. Most monsters have none, and this is faster
    /// than looking up each component by its type.
    #[inline]
    pub(crate) fn has_loot_components(&self, entity: EntityRef<'_>) -> bool {
        self.component_ids.iter().any(|id| entity.contains_id(*id))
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
            provided.map(|(name, read)| (*name, read(entity))),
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
