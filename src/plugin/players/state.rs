//! What an entity keeps between kills.

use bevy::{ecs::component::Mutable, prelude::*};

use crate::{
    Actor, LootFacts, LootId, Pity,
    state::{ForcedDrops, OwnedItems},
};

/// Matches an entity that has any component of [`PlayerState`].
pub(super) type HasState = Or<(With<Pity>, With<OwnedItems>, With<ForcedDrops>)>;

/// Everything that an entity keeps between kills. Each field is one component, or `None` if the
/// entity does not have it.
///
/// To add a kind of state, add a field here, and its component to [`HasState`] and to
/// `PlayersPlugin`. Each method lists all fields, so the compiler finds the other places.
#[derive(Clone, Debug, Default)]
pub(in crate::plugin) struct PlayerState {
    pub(in crate::plugin) pity: Option<Pity>,
    pub(in crate::plugin) owned: Option<OwnedItems>,
    forced: Option<ForcedDrops>,
}

impl PlayerState {
    /// The state of a new player. Writing it resets every component that an entity has.
    pub(super) fn initial() -> Self {
        Self {
            pity: Some(default()),
            owned: Some(default()),
            forced: Some(default()),
        }
    }

    #[inline]
    pub(super) fn read(entity: EntityRef<'_>) -> Self {
        Self {
            pity: entity.get().cloned(),
            owned: entity.get().cloned(),
            forced: entity.get().cloned(),
        }
    }

    /// Writes to the components that the entity has, and returns the fields that it has no
    /// component for.
    #[inline]
    pub(super) fn write(self, entity: &mut EntityMut<'_>) -> Self {
        Self {
            pity: write_component(entity, self.pity),
            owned: write_component(entity, self.owned),
            forced: write_component(entity, self.forced),
        }
    }

    /// Inserts an empty component for each field that holds progress.
    pub(super) fn insert_components(&self, mut entity: EntityCommands<'_>) {
        // Only the game inserts `Pity`: an entity without it plays without pity.
        let Self {
            pity: _,
            owned,
            forced,
        } = self;
        if has_progress(owned) {
            entity.try_insert_if_new(OwnedItems::default());
        }
        if has_progress(forced) {
            entity.try_insert_if_new(ForcedDrops::default());
        }
    }

    /// Fills each missing field from `other`.
    #[inline]
    pub(super) fn or(self, other: Self) -> Self {
        Self {
            pity: self.pity.or(other.pity),
            owned: self.owned.or(other.owned),
            forced: self.forced.or(other.forced),
        }
    }

    /// Leaves out each field that the game has edited, which is where `current` differs from `base`.
    pub(super) fn without_edited(self, current: &Self, base: &Self) -> Self {
        Self {
            pity: self.pity.filter(|_| !is_edited(&current.pity, &base.pity)),
            owned: self
                .owned
                .filter(|_| !is_edited(&current.owned, &base.owned)),
            forced: self
                .forced
                .filter(|_| !is_edited(&current.forced, &base.forced)),
        }
    }

    /// Whether anything differs from the state of a new player.
    #[inline]
    pub(in crate::plugin) fn has_progress(&self) -> bool {
        let Self {
            pity,
            owned,
            forced,
        } = self;
        has_progress(pity) || has_progress(owned) || has_progress(forced)
    }

    /// Moves the state out of an actor, which keeps its id and facts.
    #[inline]
    pub(in crate::plugin) fn take_from(actor: &mut Actor) -> Self {
        let Actor {
            id: _,
            facts: _,
            pity,
            owned,
            forced,
        } = actor;
        Self {
            pity: pity.take(),
            owned: owned.take(),
            forced: Some(std::mem::take(forced)),
        }
    }

    #[inline]
    pub(in crate::plugin) fn into_actor(self, id: Option<LootId>, facts: LootFacts) -> Actor {
        Actor {
            id,
            facts,
            pity: self.pity,
            owned: self.owned,
            forced: self.forced.unwrap_or_default(),
        }
    }
}

/// Returns the value if the entity has no such component. An equal value is not marked as changed.
#[inline]
fn write_component<C: Component<Mutability = Mutable> + PartialEq>(
    entity: &mut EntityMut<'_>,
    value: Option<C>,
) -> Option<C> {
    let value = value?;
    let Some(mut component) = entity.get_mut::<C>() else {
        return Some(value);
    };
    component.set_if_neq(value);
    None
}

#[inline]
fn has_progress<C: Default + PartialEq>(field: &Option<C>) -> bool {
    field.as_ref().is_some_and(|value| *value != C::default())
}

/// A default value is never an edit: it is how the game gives a component to a new entity.
fn is_edited<C: Default + PartialEq>(current: &Option<C>, base: &Option<C>) -> bool {
    has_progress(current) && current != base
}
