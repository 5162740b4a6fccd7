//! The components that a death looks for. Most entities have few of them, and asking by id is far quicker than by type.

use std::marker::PhantomData;

use bevy::{ecs::component::ComponentId, prelude::*};

use super::LootOwner;
use crate::{
    LootFacts, LootId, Pity,
    state::{ForcedDrops, OwnedItems},
};

pub(super) struct Part<C> {
    id: ComponentId,
    component: PhantomData<fn() -> C>,
}

impl<C> Clone for Part<C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C> Copy for Part<C> {}

impl<C: Component> Part<C> {
    fn new(world: &mut World) -> Self {
        Self {
            id: world.register_component::<C>(),
            component: PhantomData,
        }
    }

    #[inline]
    pub(super) fn is_on(self, entity: EntityRef<'_>) -> bool {
        entity.contains_id(self.id)
    }

    #[inline]
    pub(super) fn of(self, entity: EntityRef<'_>) -> Option<&C> {
        if self.is_on(entity) {
            entity.get()
        } else {
            None
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Parts {
    pub(super) id: Part<LootId>,
    pub(super) facts: Part<LootFacts>,
    pub(super) pity: Part<Pity>,
    pub(super) owned: Part<OwnedItems>,
    pub(super) forced: Part<ForcedDrops>,
    pub(super) owner: Part<LootOwner>,
    pub(super) parent: Part<ChildOf>,
}

impl Parts {
    pub(super) fn new(world: &mut World) -> Self {
        Self {
            id: Part::new(world),
            facts: Part::new(world),
            pity: Part::new(world),
            owned: Part::new(world),
            forced: Part::new(world),
            owner: Part::new(world),
            parent: Part::new(world),
        }
    }

    /// Those that an [`Actor`](crate::Actor) is made from.
    #[inline]
    pub(super) fn of_actors(&self) -> [ComponentId; 5] {
        [
            self.id.id,
            self.facts.id,
            self.pity.id,
            self.owned.id,
            self.forced.id,
        ]
    }
}
