//! Reads what a roll needs through queries, because a system parameter cannot have the whole world.

use bevy::{
    ecs::{
        archetype::Archetype, entity_disabling::Disabled, query::QueryData, system::SystemParam,
    },
    prelude::*,
};

use crate::{
    FactValue, LootFacts, LootId, LootMemory, Pity, Symbol, Table,
    players::{FactReader, LootOwner, MAX_OWNERS, NoPity, PlayerCache, WorldFacts},
    rolling::Opening,
    run::{LootClock, LootRun, Participant, PendingRoll, StateKey},
    state::OwnedItems,
    support::warnings::Warnings,
    tables::{ExtraLootTables, LootTable, TableRef, TableRequest},
};

#[derive(QueryData)]
struct Parts {
    archetype: &'static Archetype,
    id: Option<&'static LootId>,
    facts: Option<&'static LootFacts>,
    owner: Option<&'static LootOwner>,
    table: Option<&'static LootTable>,
    extra_tables: Option<&'static ExtraLootTables>,
    refuses_pity: Has<NoPity>,
    has_pity: Has<Pity>,
    has_owned_items: Has<OwnedItems>,
    has_memory: Has<LootMemory>,
}

#[derive(SystemParam)]
pub(super) struct Capture<'w, 's> {
    entities: Query<'w, 's, Parts, Allow<Disabled>>,
    world_facts: Option<Res<'w, WorldFacts>>,
    reader: Res<'w, FactReader>,
    cache: Res<'w, PlayerCache>,
    run: Res<'w, LootRun>,
    clock: Option<Res<'w, LootClock>>,
}

/// The facts of the game's own types that a roll took from the cache. `None` is the world.
#[derive(Default)]
pub(super) struct CopiedFacts(Vec<(Option<Entity>, Symbol, Option<FactValue>)>);

impl Capture<'_, '_> {
    pub(super) fn find_owner(&self, entity: Entity) -> Entity {
        let owner = |entity: &Entity| Some(self.entities.get(*entity).ok()?.owner?.0);
        let owners = std::iter::successors(Some(entity), owner);
        owners.take(MAX_OWNERS).last().unwrap_or(entity)
    }

    pub(super) fn request(&self, opening: &Opening) -> TableRequest {
        opening.request(|source| {
            let parts = self.entities.get(source).ok()?;
            let extra = parts.extra_tables.into_iter().flat_map(|tables| &tables.0);
            Some(TableRef::from(parts.table?).join(extra))
        })
    }

    /// The error says what it cannot do.
    pub(super) fn capture(
        &self,
        opening: &Opening,
        request: TableRequest,
        table: &Table,
    ) -> Result<(PendingRoll, CopiedFacts), String> {
        let reader = &*self.reader;
        let mut copied = CopiedFacts::default();
        let has_providers = !reader.from_components.is_empty() || !reader.from_resources.is_empty();
        let declared = if has_providers {
            table.facts()
        } else {
            Vec::new()
        };
        let is_missing = |name: Symbol, given: [&LootFacts; 2]| {
            declared.iter().any(|(own, _)| *own == name)
                && given.iter().all(|facts| facts.get(name).is_none())
        };

        let mut world_facts = self
            .world_facts
            .as_ref()
            .map(|own| own.0.clone())
            .unwrap_or_default();
        for (name, _) in &reader.from_resources {
            if is_missing(*name, [&world_facts, &opening.facts]) {
                let value = self.cache.world_facts.get(*name).cloned();
                if let Some(value) = &value {
                    world_facts.set(*name, value.clone());
                }
                copied.0.push((None, *name, value));
            }
        }
        let mut participant = |entity: Entity, given: &LootFacts, method: &str| {
            let Ok(parts) = self.entities.get(entity) else {
                return Err(format!(
                    "cannot find {entity}, which is despawned or disabled"
                ));
            };
            let mut facts = parts.facts.cloned().unwrap_or_default();
            for (name, component, _) in &reader.from_components {
                if parts.archetype.contains(*component) && is_missing(*name, [&facts, given]) {
                    let actor = self.cache.actor(entity);
                    let Some(value) = actor.and_then(|actor| actor.facts.get(*name)) else {
                        return Err(format!(
                            "has no copy of the fact `{name}` of {entity} yet: give it with `Opening::{method}`"
                        ));
                    };
                    facts.set(*name, value.clone());
                    copied.0.push((Some(entity), *name, Some(value.clone())));
                }
            }
            Ok(Participant {
                key: Some(StateKey::of(entity, parts.id)),
                facts,
                has_pity: parts.has_pity && !parts.refuses_pity,
                refuses_pity: parts.refuses_pity,
                has_owned_items: parts.has_owned_items,
                has_memory: parts.has_memory,
                ..Participant::plain(entity)
            })
        };

        let clock = LootClock::now(self.clock.as_deref(), &self.run);
        let mut roll = PendingRoll::new(request, opening.occasion, world_facts, clock);
        if let Some(source) = opening.source {
            roll.source = participant(source, &opening.facts, "with_fact")?;
        }
        let none = LootFacts::default();
        for (index, player) in opening.players.iter().enumerate() {
            let given = if index == 0 {
                &opening.opener_facts
            } else {
                &none
            };
            roll.add_player(participant(
                self.find_owner(*player),
                given,
                "with_opener_fact",
            )?);
        }
        opening.apply_to(&mut roll);
        Ok((roll, copied))
    }
}

impl CopiedFacts {
    pub(super) fn warn_if_outdated(self, world: &World) {
        let reader = world.resource::<FactReader>();
        for (entity, name, copy) in self.0 {
            let facts = match entity.map(|entity| world.get_entity(entity)) {
                None => reader.world_facts(world),
                Some(Ok(entity)) => reader.entity_facts(entity),
                Some(Err(_)) => continue,
            };
            if facts.get(name) != copy.as_ref() {
                world.resource::<Warnings>().once(("outdated", name), || {
                    format!(
                        "the fact `{name}` changed in the frame in which `LootRoller` read it, so the \
                         roll used its earlier value: give it with `Opening::with_fact`, or \
                         `with_opener_fact` for a player"
                    )
                });
            }
        }
    }
}
