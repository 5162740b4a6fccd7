//! Counts what each player got from each table, and under which odds.

use std::sync::{Arc, OnceLock};

use bevy::prelude::*;

use crate::{
    Actor, Encounter, ItemId, LootFacts, Odds, Pity, Seed, Table,
    collections::HashMap,
    diagnostic::TablePath,
    odds::OddsOptions,
    plugin::{DropEvent, Loot, LootRolled},
    roll::Receipt,
};

#[derive(Resource, Default)]
pub(super) struct Seen {
    pub(super) tallies: HashMap<(TablePath, Option<Entity>), Tally>,
    pub(super) last_rolls: HashMap<TablePath, LootRolled>,
    /// The latest roll of each table that has a receipt, by its number.
    pub(super) receipts: HashMap<TablePath, (u64, Arc<Receipt>)>,
    seed: Option<Seed>,
    rolls: u64,
}

/// One player's own kills of one table.
#[derive(Clone, Default)]
pub(super) struct Tally {
    pub(super) kills: u64,
    pub(super) items: HashMap<ItemId, Sighting>,
    /// Why the odds do not say what these kills should have given, if they do not.
    pub(super) caveat: Option<&'static str>,
    spells: Vec<Spell>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Sighting {
    /// The kills that dropped it.
    pub(super) kills: u64,
    /// The latest of them, counted from 1.
    pub(super) latest: u64,
}

/// The kills that had one set of odds. A save, luck or a stronger monster starts another.
#[derive(Clone)]
struct Spell {
    table: Table,
    encounter: Encounter,
    options: OddsOptions,
    kills: u64,
    /// Worked out with the page, off the main thread.
    odds: Arc<OnceLock<Odds>>,
}

impl Tally {
    /// An item's chance, as a mean over the kills so far.
    pub(super) fn mean_chance(&self, item: ItemId) -> f64 {
        let expected = |spell: &Spell| {
            let odds = spell
                .odds
                .get_or_init(|| spell.table.odds_with(&spell.encounter, spell.options));
            odds.chance(item) * spell.kills as f64
        };
        self.spells.iter().map(expected).sum::<f64>() / self.kills.max(1) as f64
    }

    fn add_kill(
        &mut self,
        table: &Table,
        encounter: Encounter,
        options: OddsOptions,
        items: &[ItemId],
    ) {
        const MAX_SPELLS: usize = 256;
        self.kills += 1;
        for item in items {
            let sighting = self.items.entry(*item).or_default();
            sighting.kills += u64::from(sighting.latest != self.kills);
            sighting.latest = self.kills;
        }
        let is_same = |spell: &Spell| {
            spell.table.is_same(table) && spell.options == options && spell.encounter == encounter
        };
        match self.spells.iter().rposition(is_same) {
            Some(known) => self.spells[known].kills += 1,
            None if self.spells.len() == MAX_SPELLS => {
                self.caveat = Some("the facts changed too often")
            }
            None => self.spells.push(Spell {
                table: table.clone(),
                encounter,
                options,
                kills: 1,
                odds: default(),
            }),
        }
    }
}

/// A kill by `player` that is otherwise like the roll `like`.
pub(super) fn encounter(
    loot: &Loot,
    player: Option<Entity>,
    like: Option<&LootRolled>,
) -> Encounter {
    let mut encounter = loot.encounter(player);
    if let Some(like) = like {
        (encounter.occasion, encounter.source.facts) = (like.occasion, like.source_facts.clone());
        let others = like
            .killer
            .iter()
            .chain(&like.party)
            .filter(|other| Some(**other) != player);
        let others = others
            .take(like.party.len())
            .flat_map(|other| loot.encounter(*other).players);
        encounter.players.extend(others);
    }
    encounter
}

/// The options for a kill that comes `ago` kills before the player's next.
pub(super) fn options(loot: &Loot, table: &Table, encounter: &Encounter, ago: u64) -> OddsOptions {
    let kills = loot.state().kills(
        table.id(),
        encounter
            .players
            .first()
            .and_then(|killer| killer.id.as_ref()),
    );
    OddsOptions::bestiary().after_kills(
        kills
            .saturating_sub(ago)
            .min(table.0.analysis.kills_horizon),
    )
}

/// Leaves only what the long-run odds of `table` depend on.
fn long_run(mut encounter: Encounter, table: &Table) -> Encounter {
    let declared = table.facts();
    let read = |facts: &LootFacts| {
        declared
            .iter()
            .filter_map(|(name, _)| Some((*name, facts.get(*name)?.clone())))
            .collect::<LootFacts>()
    };
    encounter.world = read(&encounter.world);
    for actor in encounter.players.iter_mut().chain([&mut encounter.source]) {
        *actor = Actor {
            facts: read(&actor.facts),
            pity: actor.pity.as_ref().map(|_| Pity::default()),
            ..default()
        };
    }
    encounter
}

pub(super) fn count(
    mut drops: MessageReader<DropEvent>,
    mut rolls: MessageReader<LootRolled>,
    loot: Loot,
    mut seen: ResMut<Seen>,
) {
    let state = loot.state();
    // A restart, or a save from earlier on.
    if state.rolls() < seen.rolls || seen.seed.as_ref() != Some(state.seed()) {
        *seen = Seen {
            seed: Some(state.seed().clone()),
            ..default()
        };
    }
    seen.rolls = state.rolls();

    let mut items: HashMap<u64, Vec<ItemId>> = HashMap::default();
    for drop in drops
        .read()
        .filter(|drop| drop.recipient == drop.killer && !drop.hidden && !drop.global)
    {
        items.entry(drop.roll).or_default().push(drop.item);
    }
    let rolls: Vec<_> = rolls
        .read()
        .filter_map(|rolled| Some((rolled, rolled.roll?, loot.table(rolled.table?)?)))
        .collect();
    let mut uncounted: HashMap<_, u64> = HashMap::default();
    rolls.iter().for_each(|(rolled, _, table)| {
        *uncounted.entry((table.path(), rolled.killer)).or_default() += 1
    });

    for (rolled, roll, table) in rolls {
        let key = (table.path(), rolled.killer);
        let (encounter, ago) = (
            encounter(&loot, rolled.killer, Some(rolled)),
            uncounted.entry(key).or_default(),
        );
        let options = options(&loot, table, &encounter, *ago);
        *ago -= 1;

        let tally = seen.tallies.entry(key).or_default();
        tally.add_kill(
            table,
            long_run(encounter, table),
            options,
            items.get(&roll).map_or(&[], Vec::as_slice),
        );
        let uses = table.0.analysis.uses;
        let is_sold_out = |pool| {
            state
                .stock(table, pool)
                .is_some_and(|stock| stock.left == 0)
        };
        if uses.skip_owned {
            tally.caveat = Some("the odds move with what is owned");
        } else if uses.stock && table.pools().into_iter().any(is_sold_out) {
            tally.caveat = Some("stock ran out, and the odds assume that it lasts");
        }
        if let Some(receipt) = &rolled.receipt {
            seen.receipts.insert(table.path(), (roll, receipt.clone()));
        }
        seen.last_rolls.insert(table.path(), rolled.clone());
    }
}
