//! Each logged roll, against the odds that it had.
//!
//! Pity makes a kill's odds depend on the kills before, and a tester stops when they are fed up. So the test is a set
//! of bets, each fair at every roll's own odds. Together they multiply their stake by 1/p with a chance of at most p,
//! however the odds came about and whenever the log ends.

use std::collections::{BTreeSet, HashMap};

use bevy_loot::{
    Encounter, ItemId, LootId, Odds, Symbol, format::TablePath, odds::OddsOptions,
    playtest::ReplayedRoll,
};
use indexmap::IndexMap;
use serde::Serialize;
use statrs::function::beta::beta_reg;

/// Each bet is that the odds ratio is e^tilt times what the table says.
const TILTS: [f64; 16] = [
    -8.0, -2.0, -1.0, -0.5, -0.25, -0.12, -0.06, -0.02, 0.02, 0.06, 0.15, 0.35, 0.8, 1.6, 3.5, 8.0,
];

#[derive(Default)]
pub struct Ledger {
    pub rolls: u64,
    /// The rolls that the odds do not describe.
    pub left_out: u64,
    pub differing_lines: Vec<usize>,
    pub missing_rules: BTreeSet<Symbol>,
    tables: IndexMap<TablePath, TableRecord>,
}

#[derive(Default)]
struct TableRecord {
    kills: u64,
    items: IndexMap<ItemId, ItemRecord>,
    /// By encounter and earlier kills, for the table's present version.
    known: HashMap<(Encounter, u64), Odds>,
}

#[derive(Default)]
struct ItemRecord {
    seen: u64,
    /// The kills at each chance, by its bits.
    chances: IndexMap<u64, u64>,
    is_estimated: bool,
    did_the_impossible: bool,
    streaks: HashMap<Option<LootId>, Streak>,
    driest: Streak,
}

/// One player's kills in a row without an item, among those that could have dropped it.
#[derive(Clone, Copy, Default)]
struct Streak {
    kills: u64,
    ln_chance: f64,
}

#[derive(Serialize)]
pub struct Finding {
    pub table: TablePath,
    pub item: ItemId,
    pub kills: u64,
    /// The kills that dropped it.
    pub seen: u64,
    pub expected: f64,
    /// About what share of such playtests would see fewer. `None` where luck has no say.
    pub luckier_than: Option<f64>,
    pub longest_dry: u64,
    /// The chance of that streak, from its first kill.
    pub dry_chance: f64,
    /// It allows for the number of items. `None` where the odds were simulated.
    pub p_value: Option<f64>,
}

impl Ledger {
    pub fn record(&mut self, roll: &ReplayedRoll) {
        self.rolls += 1;
        let encounter = &roll.encounter;
        let is_forced = encounter
            .players
            .iter()
            .chain([&encounter.source])
            .any(|actor| !actor.forced.is_empty());
        let record = self.tables.entry(roll.table.path()).or_default();
        let odds = record.odds(roll);
        self.missing_rules.extend(&odds.skipped_rules);
        // A custom rule took random numbers that the replay cannot, which may shift every later roll.
        if !roll.matches() && self.missing_rules.is_empty() {
            self.differing_lines.push(roll.line);
        }
        if is_forced || !roll.had_full_stock || !odds.skipped_rules.is_empty() {
            self.left_out += 1;
            return;
        }
        record.kills += 1;
        let dropped: BTreeSet<_> = roll
            .logged
            .iter()
            .filter(|stack| stack.player == 0)
            .map(|stack| stack.item)
            .collect();
        let unexpected = dropped
            .iter()
            .filter(|item| odds.item(**item).is_none())
            .map(|item| (*item, 0.0, true));
        let killer = encounter
            .players
            .first()
            .and_then(|killer| killer.id.clone());
        for (item, chance, exact) in odds
            .items
            .iter()
            .map(|odds| (odds.item, odds.chance, odds.exact))
            .chain(unexpected)
        {
            record.items.entry(item).or_default().record(
                killer.clone(),
                chance,
                exact,
                dropped.contains(&item),
            );
        }
    }

    pub fn findings(&self) -> Vec<Finding> {
        let tests: usize = self.tables.values().map(|table| table.items.len()).sum();
        let items = self
            .tables
            .iter()
            .flat_map(|(path, table)| table.items.iter().map(|item| (*path, table.kills, item)));
        let findings = items.map(|(table, kills, (item, record))| Finding {
            table,
            item: *item,
            kills,
            seen: record.seen,
            expected: record.sum(|chance| chance),
            luckier_than: record.luckier_than(),
            longest_dry: record.driest.kills,
            dry_chance: record.driest.ln_chance.exp(),
            p_value: (!record.is_estimated).then(|| (record.p_value() * tests as f64).min(1.0)),
        });
        findings.collect()
    }
}

impl TableRecord {
    fn odds(&mut self, roll: &ReplayedRoll) -> Odds {
        const MAX_KNOWN: usize = 20_000;
        let is_reloaded = self
            .known
            .values()
            .next()
            .is_some_and(|odds| !odds.table().is_same(&roll.table));
        if is_reloaded || self.known.len() > MAX_KNOWN {
            self.known = HashMap::new();
        }
        // What the table cannot read is dropped, so that more rolls share an answer.
        let (carried, mut encounter) = (roll.table.carried(), roll.encounter.clone());
        for actor in encounter.players.iter_mut().chain([&mut encounter.source]) {
            actor.id = None;
            actor.pity.take_if(|_| !carried.pity);
            actor.owned.take_if(|_| !carried.owned);
        }
        let key = (encounter, if carried.kills { roll.kills } else { 0 });
        let work_out = |(encounter, kills): &(Encounter, u64)| {
            roll.table.odds_with(
                encounter,
                OddsOptions::default().next_kill().after_kills(*kills),
            )
        };
        self.known.entry(key).or_insert_with_key(work_out).clone()
    }
}

impl ItemRecord {
    fn record(&mut self, killer: Option<LootId>, chance: f64, exact: bool, dropped: bool) {
        self.seen += u64::from(dropped);
        *self.chances.entry(chance.to_bits()).or_default() += 1;
        self.is_estimated |= !exact;
        self.did_the_impossible |= chance == if dropped { 0.0 } else { 1.0 };
        let streak = self.streaks.entry(killer).or_default();
        *streak = match dropped {
            true => Streak::default(),
            false => Streak {
                kills: streak.kills + 1,
                ln_chance: streak.ln_chance + (-chance).ln_1p(),
            },
        };
        if streak.kills > self.driest.kills {
            self.driest = *streak;
        }
    }

    fn sum(&self, of: impl Fn(f64) -> f64) -> f64 {
        self.chances
            .iter()
            .map(|(chance, kills)| *kills as f64 * of(f64::from_bits(*chance)))
            .sum()
    }

    fn p_value(&self) -> f64 {
        if self.did_the_impossible {
            return 0.0;
        }
        let gain = |tilt: f64| {
            (tilt * self.seen as f64 - self.sum(|chance| (chance * tilt.exp_m1()).ln_1p())).exp()
        };
        TILTS.len() as f64 / TILTS.into_iter().map(gain).sum::<f64>()
    }

    /// By the binomial with the same mean and variance, counting half of the ties.
    fn luckier_than(&self) -> Option<f64> {
        let sure = self.sum(|chance| f64::from(u8::from(chance == 1.0)));
        let (mean, squares) = (
            self.sum(|chance| chance) - sure,
            self.sum(|chance| chance * chance) - sure,
        );
        if mean <= 0.0 || squares <= 0.0 {
            return None;
        }
        let (tries, chance) = (mean * mean / squares, (squares / mean).min(1.0));
        let at_least = |hits: f64| match hits {
            ..=0.0 => 1.0,
            _ if tries - hits + 1.0 <= 0.0 => 0.0,
            _ => beta_reg(hits, tries - hits + 1.0, chance),
        };
        let seen = self.seen as f64 - sure;
        Some(1.0 - f64::midpoint(at_least(seen), at_least(seen + 1.0)))
    }
}
