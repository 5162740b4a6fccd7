//! What a game puts on its entities.

use bevy::{
    asset::AsAssetId,
    ecs::{lifecycle::HookContext, world::DeferredWorld},
    prelude::*,
};

use super::{DropTable, capture, link::Sources, queue::Queue};
use crate::{FactValue, LootFacts, Symbol};

/// The table that an entity drops from when it is [`Slain`].
#[derive(Component, FromTemplate, Reflect, Clone, Debug, Default, PartialEq, Eq)]
#[component(on_insert = table_inserted)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
pub struct LootTable(pub Handle<DropTable>);

impl AsAssetId for LootTable {
    type Asset = DropTable;

    fn as_asset_id(&self) -> AssetId<DropTable> {
        self.0.id()
    }
}

/// Inserting this is a death. The entity drops from its [`LootTable`] exactly once, and may be despawned straight away.
///
/// A second insert changes nothing, so the first killer keeps the kill. A clone of a corpse, or one loaded from a scene,
/// does not drop again. Removing it revives the entity. A despawn alone is no death.
#[doc(alias = "Dead", alias = "Killed", alias = "OnKill")]
#[derive(Component, Reflect, Clone, Debug, Default, PartialEq, Eq)]
#[component(on_insert = slain_inserted, on_discard = slain_discarded, on_remove = slain_removed)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
pub struct Slain {
    #[entities]
    killer: Option<Entity>,
    #[entities]
    party: Vec<Entity>,
    /// In the component itself, so that every copy of a corpse carries it.
    is_looted: bool,
    /// Whether it came from `add_loot_death`, and so ends when the game's own components say that the entity lives.
    is_adapted: bool,
}

impl Slain {
    /// A kill by a player, or by an arrow or a pet that has a [`LootOwner`].
    pub fn by(killer: Entity) -> Self {
        Self {
            killer: Some(killer),
            ..default()
        }
    }

    /// Adds the participants that `each_player` rules serve. The killer always is one; without a killer, the first is.
    #[must_use]
    pub fn with_party(mut self, party: impl IntoIterator<Item = Entity>) -> Self {
        self.party.extend(party);
        self
    }

    /// The killer, as given.
    pub fn killer(&self) -> Option<Entity> {
        self.killer
    }

    /// The party, as given.
    pub fn party(&self) -> &[Entity] {
        &self.party
    }

    pub(super) fn adapted(self) -> Self {
        Self {
            is_adapted: true,
            ..self
        }
    }

    pub(super) fn is_adapted(&self) -> bool {
        self.is_adapted
    }

    pub(super) fn participants(&self) -> impl Iterator<Item = Entity> {
        self.killer.into_iter().chain(self.party.iter().copied())
    }
}

/// The player behind an arrow, a pet or a trap. Its kills, facts and pity are that player's. Owners may have owners.
#[derive(Component, Reflect, Clone, Copy, Debug, PartialEq, Eq)]
#[reflect(Component, Clone, Debug, PartialEq)]
pub struct LootOwner(#[entities] pub Entity);

/// The world's facts. A bare name in a formula looks at the recipient and the source first.
#[derive(Resource, Reflect, Clone, Debug, Default, PartialEq, Eq, Deref, DerefMut)]
#[reflect(Resource, Clone, Debug, Default, PartialEq)]
pub struct WorldFacts(pub LootFacts);

impl WorldFacts {
    /// Sets a fact.
    // Through `Deref` alone, `Reflect::set` would be found first.
    pub fn set(&mut self, name: impl Into<Symbol>, value: impl Into<FactValue>) {
        self.0.set(name, value);
    }
}

fn table_inserted(mut world: DeferredWorld, context: HookContext) {
    let handle = world
        .get::<LootTable>(context.entity)
        .map(|table| table.0.clone());
    if let Some((mut sources, handle)) = world.get_resource_mut::<Sources>().zip(handle) {
        sources.notice(handle);
    }
    slain_inserted(world, context);
}

fn slain_inserted(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let Some(mut queue) = world.get_resource_mut::<Queue>() else {
        return;
    };
    let earlier = if queue.discarded.is_empty() {
        None
    } else {
        queue.discarded.remove(&entity)
    };
    let table = capture::table_of(&world, entity);
    let Some(mut slain) = world.get_mut::<Slain>(entity) else {
        return;
    };
    if let Some(earlier) = earlier {
        *slain = Slain {
            is_adapted: earlier.is_adapted && slain.is_adapted,
            ..earlier
        };
    }
    if let Some(table) = table
        && !std::mem::replace(&mut slain.is_looted, true)
    {
        let slain = slain.clone();
        capture::death(&mut world, entity, table, &slain);
    }
}

/// Keeps the first `Slain`, for the insert that is about to overwrite it.
fn slain_discarded(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let slain = world.get::<Slain>(entity).cloned();
    if let Some((mut queue, slain)) = world.get_resource_mut::<Queue>().zip(slain) {
        queue.discarded.insert(entity, slain);
    }
}

fn slain_removed(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    if let Some(mut queue) = world.get_resource_mut::<Queue>() {
        queue.discarded.remove(&entity);
    }
}
