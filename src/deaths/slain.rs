//! The component that marks a death.

use bevy::{
    ecs::{
        archetype::ArchetypeId,
        entity::{EntityHashMap, EntityIndexMap, MapEntities},
        lifecycle::HookContext,
        world::DeferredWorld,
    },
    prelude::*,
};
use serde::{Deserialize, Serialize};

use crate::{
    rolling::enqueue,
    run::PendingRoll,
    state::{Assignment, Occasion},
    support::warnings::Warnings,
    tables::{TableRequest, tables_of},
};

/// Marks a death. The entity drops from its [`LootTable`](crate::plugin::LootTable) exactly once,
/// and may be despawned immediately.
///
/// A second insert changes nothing, so the first killer keeps the kill. A corpse that is cloned or
/// loaded from a scene does not drop again. Removing this component revives the entity. A despawn
/// without it is not a death.
///
/// `Slain::default()` has no killer. All such kills share one set of pity counters, owned items,
/// variables and decks, unless the source has that component itself.
#[doc(alias = "Dead", alias = "Killed", alias = "OnKill")]
#[derive(
    Component, Reflect, MapEntities, Serialize, Deserialize, Clone, Debug, Default, PartialEq, Eq,
)]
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
    /// The adapter whose component was removed since the last `Detect`. The entity stays dead until
    /// then, because the game may be replacing one sign of death with another.
    #[reflect(default)]
    pub(super) lost_sign: Option<usize>,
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
    #[inline(always)]
    pub(super) fn capture(&self, world: &World, entity: Entity) -> Option<PendingRoll> {
        let table = TableRequest::Table(tables_of(world, entity)?);
        debug!("queueing a roll for the death of {entity}");
        let players = self.killer.into_iter().chain(self.party.iter().copied());
        let mut roll = PendingRoll::capture(world, table, Occasion::Death, Some(entity), players);
        roll.assignment = self.assignment;
        roll.is_unordered = self.is_adapted;
        Some(roll)
    }
}

#[derive(Resource, Default)]
pub(super) struct SlainChanges {
    /// Each `Slain` that is being replaced or removed right now.
    discarded: EntityHashMap<Slain>,
    /// The entities that were slain in this frame, and have no table so far.
    without_table: EntityIndexMap<(Option<Name>, ArchetypeId)>,
}

/// Queues the roll of a slain entity, unless it was queued before. Returns false if it has no table.
#[inline]
fn queue_roll_once(world: &mut DeferredWorld, entity: Entity) -> bool {
    let Some(slain) = world.get::<Slain>(entity).filter(|slain| !slain.is_looted) else {
        return true;
    };
    let Some(roll) = slain.capture(world, entity) else {
        // `add_loot_death` also finds players and crates.
        return slain.is_adapted;
    };
    if let Some(mut slain) = world.get_mut::<Slain>(entity) {
        slain.is_looted = true;
    }
    enqueue(world, roll, false);
    true
}

pub(super) fn on_table_inserted(world: &mut DeferredWorld, entity: Entity) {
    if world.entity(entity).contains::<Slain>() {
        world
            .resource_mut::<SlainChanges>()
            .without_table
            .shift_remove(&entity);
        queue_roll_once(world, entity);
    }
}

fn on_inserted(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let Some(changes) = world.get_resource_mut::<SlainChanges>() else {
        return;
    };
    // A second insert is undone, so that the first killer keeps the kill.
    if !changes.discarded.is_empty()
        && let Some(mut first) = changes.into_inner().discarded.remove(&entity)
        && let Some(mut slain) = world.get_mut::<Slain>(entity)
    {
        first.is_adapted &= slain.is_adapted;
        *slain = first;
    }
    if !queue_roll_once(&mut world, entity) {
        let slain = world.entity(entity);
        let kind = (slain.get().cloned(), slain.archetype().id());
        world
            .resource_mut::<SlainChanges>()
            .without_table
            .insert(entity, kind);
    }
}

fn on_discarded(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    if let Some(slain) = world.get::<Slain>(entity).cloned()
        && let Some(mut changes) = world.get_resource_mut::<SlainChanges>()
    {
        changes.discarded.insert(entity, slain);
    }
}

fn on_removed(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    if let Some(mut changes) = world.get_resource_mut::<SlainChanges>() {
        changes.discarded.remove(&entity);
    }
}

/// Warns once for each name, or for each set of components among entities without a name.
pub(super) fn warn_about_missing_tables(
    mut changes: ResMut<SlainChanges>,
    warnings: Res<Warnings>,
) {
    for (entity, (name, archetype)) in changes.without_table.drain(..) {
        warnings.once(name.as_deref().ok_or(archetype), || {
            let name = name.as_ref().map_or(entity.to_string(), Name::to_string);
            format!("{name} is `Slain`, but drops nothing, because it has no `LootTable`")
        });
    }
}
