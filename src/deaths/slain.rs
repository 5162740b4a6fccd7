//! The component that marks a death.

use bevy::{
    ecs::{entity::EntityHashMap, lifecycle::HookContext, world::DeferredWorld},
    prelude::*,
};

use crate::{
    rolling::{PendingRoll, RollQueue},
    state::{Assignment, Occasion},
    tables::{TableRequest, tables_of},
};

/// Marks a death. The entity drops from its [`LootTable`](crate::plugin::LootTable) exactly once,
/// and may be despawned immediately.
///
/// A second insert changes nothing, so the first killer keeps the kill. A corpse that is cloned or
/// loaded from a scene does not drop again. Removing this component revives the entity. A despawn
/// without it is not a death.
#[doc(alias = "Dead", alias = "Killed", alias = "OnKill")]
#[derive(Component, Reflect, Clone, Debug, Default, PartialEq, Eq)]
#[component(on_insert = on_inserted, on_discard = on_discarded, on_remove = on_removed)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_loot::plugin::components"]
pub struct Slain {
    #[entities]
    killer: Option<Entity>,
    #[entities]
    party: Vec<Entity>,
    #[reflect(default)]
    assignment: Assignment,
    /// Stored in the component, so that every copy of a corpse has it.
    is_looted: bool,
    /// Whether `add_loot_death` inserted it. If so, it is removed when the entity is alive again.
    pub(super) is_adapted: bool,
}

impl Slain {
    /// A kill by a player, or by an arrow or a pet that has a
    /// [`LootOwner`](crate::plugin::LootOwner).
    pub fn by(killer: Entity) -> Self {
        Self {
            killer: Some(killer),
            ..default()
        }
    }

    /// Adds the participants for `each_player` rules. The killer is always a participant. Without a
    /// killer, the first participant counts as the killer.
    #[must_use]
    pub fn with_party(mut self, party: impl IntoIterator<Item = Entity>) -> Self {
        self.party.extend(party);
        self
    }

    /// Sets who gets the drops that would go to the killer: the party members in turn, or nobody
    /// until the game calls [`claim_drop`](crate::plugin::LootWorldExt::claim_drop).
    #[must_use]
    pub fn with_assignment(self, assignment: Assignment) -> Self {
        Self { assignment, ..self }
    }

    /// The killer, as it was given.
    pub fn killer(&self) -> Option<Entity> {
        self.killer
    }

    /// The party, as it was given.
    pub fn party(&self) -> &[Entity] {
        &self.party
    }

    /// Captures the death of `entity`, if it has a table and the app has the plugin.
    #[inline]
    pub(super) fn capture(&self, world: &World, entity: Entity) -> Option<PendingRoll> {
        let table = TableRequest::Table(tables_of(world, entity)?);
        world.get_resource::<RollQueue>()?;
        debug!("queueing a roll for the death of {entity}");
        let players = self.killer.into_iter().chain(self.party.iter().copied());
        let mut roll = PendingRoll::capture(world, table, Occasion::Death, Some(entity), players);
        roll.assignment = self.assignment;
        Some(roll)
    }
}

/// Each `Slain` that is being replaced or removed right now.
#[derive(Resource, Default)]
pub(super) struct DiscardedSlain(EntityHashMap<Slain>);

/// Queues the roll of a slain entity, unless it was queued before.
#[inline]
pub(super) fn queue_roll_once(world: &mut DeferredWorld, entity: Entity) {
    if let Some(slain) = world.get::<Slain>(entity)
        && !slain.is_looted
        && let Some(roll) = slain.capture(world, entity)
        && let Some(mut slain) = world.get_mut::<Slain>(entity)
    {
        slain.is_looted = true;
        world.resource_mut::<RollQueue>().push_back(roll);
    }
}

fn on_inserted(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    // A second insert is undone, so that the first killer keeps the kill.
    if let Some(mut discarded) = world.get_resource_mut::<DiscardedSlain>()
        && let Some(mut first) = discarded.0.remove(&entity)
        && let Some(mut slain) = world.get_mut::<Slain>(entity)
    {
        first.is_adapted &= slain.is_adapted;
        *slain = first;
    }
    queue_roll_once(&mut world, entity);
}

fn on_discarded(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    if let Some(slain) = world.get::<Slain>(entity).cloned()
        && let Some(mut discarded) = world.get_resource_mut::<DiscardedSlain>()
    {
        discarded.0.insert(entity, slain);
    }
}

fn on_removed(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    if let Some(mut discarded) = world.get_resource_mut::<DiscardedSlain>() {
        discarded.0.remove(&entity);
    }
}
