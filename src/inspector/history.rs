//! Counts what each player got from each table, and which odds applied.

use std::{
    borrow::Cow,
    sync::{Arc, OnceLock},
};

use bevy::prelude::*;
use bevy_loot_core::internal::{EncounterExt, HashMap, OddsExt};

use crate::{
    Encounter, ItemId, Odds, Seed, Table,
    analysis::consistency::SequentialTest,
    format::TablePath,
    odds::OddsOptions,
    plugin::{DropEvent, Loot, LootRolled, TableRef},
    roll::Receipt,
    state::{Assignment, Occasion},
};

const MAX_PERIODS: usize = 256;

#[derive(Resource, Default)]
pub(super) struct RollHistory {
    pub(super) kills: HashMap<(TablePath, Option<Entity>), KillHistory>,
    pub(super) last_rolls: HashMap<TablePath, LootRolled>,
    /// The latest receipt of each table, with the number of its roll.
    pub(super) receipts: HashMap<TablePath, (u64, Arc<Receipt>)>,
    seed: Option<Seed>,
    rolls: u64,
}

/// One player's own kills of one table.
#[derive(Clone, Default)]
pub(super) struct KillHistory {
    pub(super) kills: u64,
    pub(super) items: HashMap<ItemId, ItemHistory>,
    /// Why these kills cannot be compared with the odds, if they cannot.
    pub(super) caveat: Option<&'static str>,
    periods: Vec<OddsPeriod>,
    /// The period of the latest kill, and how many kills in a row were in it.
    latest_period: Option<usize>,
    kills_in_a_row: u64,
}

#[derive(Clone, Copy, Default)]
pub(super) struct ItemHistory {
    /// The number of kills that dropped it.
    pub(super) kills: u64,
    /// The latest of those kills, counted from 1.
    pub(super) latest: u64,
}

/// The kills that had the same odds. A reload or a changed fact starts a new period.
#[derive(Clone)]
struct OddsPeriod {
    table: Table,
    encounter: Encounter,
    options: OddsOptions,
    kills: u64,
    /// The number of kills that dropped each item.
    hits: HashMap<ItemId, u64>,
    /// Computed with the page, in a background task.
    odds: Arc<OnceLock<Odds>>,
}

impl OddsPeriod {
    fn odds(&self) -> &Odds {
        let compute = || self.table.odds_with(&self.encounter, self.options);
        self.odds.get_or_init(compute)
    }
}

impl KillHistory {
    /// The chance that the latest `kills` kills all lack `item`. Returns `None` if their odds were
    /// not the same, or if they had pity, which makes them depend on each other.
    pub(super) fn streak_chance(&self, item: ItemId, kills: u64) -> Option<f64> {
        let odds = self.periods[self.latest_period?].odds();
        if kills > self.kills_in_a_row || !odds.pity.is_empty() {
            return None;
        }
        Some((1.0 - odds.chance(item)).powf(kills as f64))
    }

    /// Compares an item's drops with the long-run odds that each kill had. Returns `None` if any of
    /// those odds is an estimate, or if variables or decks change them from kill to kill.
    pub(super) fn test(&self, item: ItemId) -> Option<SequentialTest> {
        let mut test = SequentialTest::default();
        for period in &self.periods {
            let odds = period.odds();
            if odds.item(item).is_some_and(|odds| !odds.exact) || odds.round_trip(item).is_some() {
                return None;
            }
            let chance = odds.chance(item);
            let hits = period.hits.get(&item).copied().unwrap_or(0);
            for kill in 0..period.kills {
                test.record(chance, kill < hits);
            }
        }
        Some(test)
    }

    fn add_kill(&mut self, table: &Table, encounter: Encounter, kills: u64, items: &[ItemId]) {
        self.kills += 1;
        let options = OddsOptions::bestiary().after_kills(kills);
        let mut index = self.periods.iter().rposition(|period| {
            period.table.is_same(table)
                && period.options == options
                && period.encounter == encounter
        });
        if index.is_none() && self.periods.len() < MAX_PERIODS {
            index = Some(self.periods.len());
            self.periods.push(OddsPeriod {
                table: table.clone(),
                encounter,
                options,
                kills: 0,
                hits: default(),
                odds: default(),
            });
        }
        if index != self.latest_period {
            self.latest_period = index;
            self.kills_in_a_row = 0;
        }
        self.kills_in_a_row += 1;
        match index {
            Some(index) => self.periods[index].kills += 1,
            None => self.caveat = Some("the facts changed too often"),
        }
        for &item in items {
            let history = self.items.entry(item).or_default();
            if history.latest == self.kills {
                continue;
            }
            history.kills += 1;
            history.latest = self.kills;
            if let Some(index) = index {
                *self.periods[index].hits.entry(item).or_default() += 1;
            }
        }
    }
}

/// A kill by `player`, with the source and the party of the roll `similar`.
pub(super) fn similar_encounter(
    loot: &Loot,
    table: &Table,
    player: Option<Entity>,
    similar: Option<&LootRolled>,
) -> Encounter {
    let mut encounter = loot.encounter(player);
    let Some(roll) = similar else {
        encounter.occasion = loot.occasion(table);
        return encounter;
    };
    encounter.occasion = roll.occasion;
    encounter.source.facts = roll.source_facts.clone();
    let participants = roll.killer.iter().chain(&roll.party);
    let others = participants.filter(|other| Some(**other) != player);
    for other in others.take(roll.party.len()) {
        encounter.players.extend(loot.encounter(*other).players);
    }
    encounter
}

fn table_of_roll<'a>(loot: &'a Loot, roll: &LootRolled) -> Option<Cow<'a, Table>> {
    loot.whole_table(TableRef::from(roll.table?).join(roll.extra_tables.iter().copied()))
}

pub(super) fn record_rolls(
    mut drops: MessageReader<DropEvent>,
    mut rolls: MessageReader<LootRolled>,
    loot: Loot,
    mut history: ResMut<RollHistory>,
) {
    let state = loot.state();
    let has_restarted =
        state.rolls() < history.rolls || history.seed.as_ref() != Some(state.seed());
    if has_restarted {
        *history = RollHistory::default();
        history.seed = Some(state.seed().clone());
    }
    history.rolls = state.rolls();

    let mut items_by_roll: HashMap<u64, Vec<ItemId>> = HashMap::default();
    for drop in drops.read() {
        if drop.recipient == drop.killer && !drop.hidden && !drop.global {
            items_by_roll.entry(drop.roll).or_default().push(drop.item);
        }
    }
    // A reroll is not a kill, and has other odds.
    let rolls: Vec<_> = rolls
        .read()
        .filter(|rolled| rolled.occasion != Occasion::Reroll)
        .filter_map(|rolled| Some((rolled, rolled.roll?, table_of_roll(&loot, rolled)?)))
        .collect();
    // The kill counts already include all these rolls, so each roll subtracts the ones not yet seen.
    let mut unseen: HashMap<_, u64> = HashMap::default();
    for (rolled, _, table) in &rolls {
        *unseen.entry((table.path(), rolled.killer)).or_default() += 1;
    }

    for (rolled, number, table) in rolls {
        let table = &*table;
        let key = (table.path(), rolled.killer);
        let encounter = similar_encounter(&loot, table, rolled.killer, Some(rolled));
        let encounter = state.encounter_for_odds(table, &encounter);
        let unseen = unseen.entry(key).or_default();
        let kills = state.kills(table.id(), encounter.player_id(0));
        let (encounter, kills) = encounter.long_run(table, kills.saturating_sub(*unseen));
        *unseen -= 1;

        let kill_history = history.kills.entry(key).or_default();
        let items = items_by_roll.remove(&number).unwrap_or_default();
        kill_history.add_kill(table, encounter, kills, &items);
        let mut levels = table
            .pools()
            .into_iter()
            .filter_map(|pool| state.stock(table, pool));
        if rolled.assignment != Assignment::Killer {
            kill_history.caveat = Some("the killer's drops were shared");
        } else if table.dependencies().owned {
            kill_history.caveat = Some("the odds change with the owned items");
        } else if table.dependencies().stock && levels.any(|level| level.left == 0) {
            kill_history.caveat = Some("stock ran out, and the odds assume full stock");
        }
        if let Some(receipt) = &rolled.receipt {
            history
                .receipts
                .insert(table.path(), (number, receipt.clone()));
        }
        history.last_rolls.insert(table.path(), rolled.clone());
    }
}
