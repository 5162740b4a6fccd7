//! Caches what pity meters need from a table, so that a meter can be read in every frame.

use std::sync::Arc;

use bevy::prelude::*;
use bevy_loot_core::internal::HashSet;

use super::usage_cache::UsageCache;
use crate::{
    Actor, Encounter, LootFacts, Symbol, Table,
    format::TablePath,
    odds::{OddsOptions, PityMeters},
};

/// The counters of a table, prepared for one set of facts.
pub(super) struct TableMeters {
    pub(super) counters: Vec<Symbol>,
    pub(super) meters: PityMeters,
}

#[derive(Resource, Default)]
pub(super) struct MeterCache {
    /// By what the table reads, so that players can share an entry.
    shared: UsageCache<(Encounter, u64), Option<Arc<TableMeters>>>,
    /// The entry that each player used last. Checking it is faster than building the shared key.
    by_player: UsageCache<Entity, Option<LastMeters>>,
}

struct LastMeters {
    encounter: Encounter,
    kills: u64,
    meters: Arc<TableMeters>,
}

impl MeterCache {
    pub(super) fn get(
        &self,
        table: &Table,
        entity: Entity,
        player: &Actor,
        world_facts: &LootFacts,
        kills: u64,
    ) -> Arc<TableMeters> {
        self.by_player.with(table, entity, |last| {
            if let Some(last) = last
                && last.kills == kills
                && last.encounter.world == *world_facts
                && last.encounter.players[0] == *player
            {
                return last.meters.clone();
            }
            let mut encounter = Encounter::by(player.clone());
            encounter.world = world_facts.clone();
            let meters = self.get_shared(table, &encounter, kills);
            *last = Some(LastMeters {
                encounter,
                kills,
                meters: meters.clone(),
            });
            meters
        })
    }

    pub(super) fn get_shared(
        &self,
        table: &Table,
        encounter: &Encounter,
        kills: u64,
    ) -> Arc<TableMeters> {
        let (mut encounter, kills) = encounter.reduced(table, kills);
        if let Some(pity) = encounter.pity_mut(0) {
            *pity = default();
        }
        let prepare = || {
            let options = OddsOptions::bestiary().after_kills(kills);
            Arc::new(TableMeters {
                counters: table.counters(),
                meters: table.pity_meters(&encounter, options),
            })
        };
        self.shared
            .with(table, (encounter.clone(), kills), |meters| {
                meters.get_or_insert_with(prepare).clone()
            })
    }

    pub(super) fn trim(&self, reloaded: &HashSet<TablePath>) {
        self.shared.trim(reloaded);
        self.by_player.trim(reloaded);
    }
}
