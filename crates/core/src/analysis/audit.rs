//! Was that playtest a bug or bad luck?

mod repeats;

use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use serde::Serialize;

use self::repeats::{Repeats, kills_after};
use super::consistency::{SequentialTest, is_consistent};
use crate::{
    Encounter, ItemId, LootId, Symbol, Table,
    diagnostic::TablePath,
    format::TableFile,
    odds::{
        OddsOptions,
        asking::{cut_short::CutShort, keys::Key, question::Question},
        kill::one_kill::OneKill,
    },
    playtest::ReplayedRoll,
    support::{
        collections::{HashMap, IndexMap},
        sort::ColdSort,
    },
};

/// The result of [`audit`].
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct AuditReport {
    /// The number of rolls in the log.
    pub rolls: u64,
    /// The rolls that are not counted, because the odds do not describe them: those with forced
    /// drops, custom rules without code, or stock that was not full.
    pub left_out: u64,
    /// The rolls that are not counted, because they used the random numbers of an earlier one, as
    /// after a load, a rollback or a restart with the same seed. The same luck must count once.
    pub repeated: u64,
    /// The lines of the log whose drops the seed and the tables do not give.
    pub differing_lines: Vec<usize>,
    /// The killers' items, grouped by table.
    pub items: Vec<AuditedItem>,
    /// Whether any line differs, or any item [is suspicious](AuditedItem::is_suspicious).
    pub suspicious: bool,
    /// The custom rules whose code the replay did not have.
    pub missing_rules: BTreeSet<Symbol>,
    /// The rolls that reached a pity counter, but whose player had no `Pity`. They are compared
    /// with the plain odds.
    pub without_pity: u64,
    /// For each table that changed during the log, the lines that first rolled a new version.
    pub edits: BTreeMap<TablePath, Vec<usize>>,
}

/// The drops of one item from one table, compared with its odds.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct AuditedItem {
    /// The table.
    pub table: TablePath,
    /// The item.
    pub item: ItemId,
    /// The counted kills of the table.
    pub kills: u64,
    /// The kills that dropped the item.
    pub seen: u64,
    /// The expected number of those.
    pub expected: f64,
    /// The approximate share of such playtests that see fewer. `None` if no kill was random.
    pub luckier_than: Option<f64>,
    /// The most kills in a row in which one player could have got the item, and did not.
    pub longest_dry: u64,
    /// The chance of that streak, counted from its first kill.
    pub dry_chance: f64,
    /// The p-value, corrected for the number of items. `None` if the odds are estimates.
    pub p_value: Option<f64>,
}

impl AuditedItem {
    /// Whether the count is too unlikely to be luck.
    pub fn is_suspicious(&self) -> bool {
        self.p_value.is_some_and(|p_value| !is_consistent(p_value))
    }
}

/// Compares each roll of a [`Replay`](crate::playtest::Replay) with the odds that it had then.
///
/// It uses a [`SequentialTest`], so the result is valid with pity, and wherever the log ends.
pub fn audit(rolls: impl IntoIterator<Item = ReplayedRoll>) -> AuditReport {
    let mut audit = Audit::default();
    rolls.into_iter().for_each(|roll| audit.record(&roll));
    audit.report()
}

/// An [`audit`] of a log that is still growing.
#[derive(Default)]
pub struct Audit {
    /// It has no items yet.
    report: AuditReport,
    tables: IndexMap<TablePath, TableHistory>,
    cache: ChanceCache,
}

impl Audit {
    /// Counts the next roll.
    pub fn record(&mut self, roll: &ReplayedRoll) {
        let Self {
            report,
            tables,
            cache,
        } = self;
        report.rolls += 1;
        let history = tables.entry(roll.table.path()).or_default();
        if history.is_new_version(&roll.table) {
            let lines = report.edits.entry(roll.table.path()).or_default();
            lines.push(roll.line);
        }
        report.without_pity += u64::from(roll.replayed.lacked_pity);
        let odds = cache.get(roll);
        report.missing_rules.extend(&odds.skipped_rules);
        // A missing custom rule used random numbers in the game, which can shift every later roll.
        if !roll.matches() && report.missing_rules.is_empty() {
            report.differing_lines.push(roll.line);
        }
        let mut actors = roll
            .encounter
            .players
            .iter()
            .chain([&roll.encounter.source]);
        let is_forced = actors.any(|actor| !actor.forced.is_empty());
        let is_repeat = history.repeats.is_repeat(roll);
        if is_forced || !roll.had_full_stock || !odds.skipped_rules.is_empty() {
            report.left_out += 1;
        } else if is_repeat {
            report.repeated += 1;
            history.end_other_streaks(roll);
        } else {
            history.record(roll, &odds);
        }
    }

    /// The result for the rolls so far.
    pub fn report(&self) -> AuditReport {
        let (mut report, tables) = (self.report.clone(), &self.tables);
        let tests = tables.values().map(|table| table.items.len()).sum();
        for (path, table) in tables {
            for (item, history) in &table.items {
                report.items.push(AuditedItem {
                    table: *path,
                    item: *item,
                    kills: table.kills,
                    seen: history.test.seen(),
                    expected: history.test.expected(),
                    luckier_than: history.test.luckier_than(),
                    longest_dry: history.longest_streak.kills,
                    dry_chance: history.longest_streak.ln_chance.exp(),
                    p_value: (!history.is_estimated).then(|| history.test.p_value(tests)),
                });
            }
        }
        report.suspicious = !report.differing_lines.is_empty()
            || report.items.iter().any(AuditedItem::is_suspicious);
        report
    }
}

#[derive(Default)]
struct TableHistory {
    kills: u64,
    items: IndexMap<ItemId, ItemRecord>,
    /// The latest version, without the tables that were joined to it.
    table: Option<Table>,
    repeats: Repeats,
    /// Each killer's kills after their last counted roll.
    last_kill: HashMap<Option<LootId>, u64>,
}

impl TableHistory {
    /// Remembers `table`, and returns whether its files differ from those of the roll before.
    fn is_new_version(&mut self, table: &Table) -> bool {
        let new = &table.parts()[0];
        let Some(old) = self.table.replace(new.clone()) else {
            return false;
        };
        if old.is_same(new) {
            return false;
        }
        let (old_files, new_files) = (old.sources(), new.sources());
        let old_documents = old_files.iter().map(TableFile::document);
        old_documents.ne(new_files.iter().map(TableFile::document))
    }

    /// After an edit, the same numbers can give an item in the middle of what was a dry streak.
    fn end_other_streaks(&mut self, roll: &ReplayedRoll) {
        let killer = roll.encounter.player_id(0).cloned();
        for stack in roll.logged.iter().filter(|stack| stack.player == 0) {
            if let Some(item) = self.items.get_mut(&stack.item)
                && (item.streaks.get(&killer)).is_some_and(|own| own.since <= roll.kills)
            {
                item.streaks.remove(&killer);
            }
        }
    }

    fn record(&mut self, roll: &ReplayedRoll, odds: &Chances) {
        self.kills += 1;
        self.repeats.count(roll);
        let killer = roll.encounter.player_id(0);
        let expected = self.last_kill.insert(killer.cloned(), kills_after(roll));
        // The count goes back only in a new run, which has its own streaks.
        if expected.is_some_and(|expected| roll.kills < expected) {
            for item in self.items.values_mut() {
                item.streaks.remove(&killer.cloned());
            }
        }
        let killers_stacks = roll.logged.iter().filter(|stack| stack.player == 0);
        let mut dropped: BTreeSet<_> = killers_stacks.map(|stack| stack.item).collect();
        for &(item, chance, exact) in &odds.items {
            let history = self.items.entry(item).or_default();
            history.is_estimated |= !exact;
            history.record(roll, chance, dropped.remove(&item));
        }
        for item in dropped {
            let history = self.items.entry(item).or_default();
            history.record(roll, 0.0, true);
        }
    }
}

/// What an audit needs of one roll's odds. [`Odds`](crate::Odds) would also solve each counter's waits.
struct Chances {
    table: Table,
    /// Each item that can drop, in file order, with its chance and whether that is exact.
    items: Vec<(ItemId, f64, bool)>,
    skipped_rules: Vec<Symbol>,
}

impl Chances {
    fn new(table: &Table, encounter: &Encounter, kills: u64) -> Self {
        let options = OddsOptions::default().next_kill().after_kills(kills);
        let question = Question::new(table, encounter, options);
        let kill = OneKill::of(&question, CutShort::find(&question).as_ref());
        let mut items = Vec::new();
        for (key, figures) in &kill.figures {
            if let Key::Item(item) = key {
                items.push((*item, figures.chance, figures.exact));
            }
        }
        let listed = &question.survey.listing.items;
        items.cold_sort_by_key(|(item, ..)| listed.get_index_of(item).unwrap_or(usize::MAX));
        Self {
            table: table.clone(),
            items,
            skipped_rules: table.missing_rules(),
        }
    }
}

/// The chances of all tables, by encounter and number of earlier kills.
#[derive(Default)]
struct ChanceCache {
    known: HashMap<(TablePath, (Encounter, u64)), Rc<Chances>>,
    /// About the memory that they take, in rows of chances.
    size: usize,
}

impl ChanceCache {
    fn get(&mut self, roll: &ReplayedRoll) -> Rc<Chances> {
        const MAX_SIZE: usize = 1_000_000;
        const SIZE_OF_KEY: usize = 50;
        let table = &roll.table;
        let key = (table.path(), roll.encounter.reduced(table, roll.kills));
        if let Some(known) = self.known.get(&key).filter(|own| own.table.is_same(table)) {
            return known.clone();
        }
        let (_, (encounter, kills)) = &key;
        let chances = Rc::new(Chances::new(table, encounter, *kills));
        if self.size > MAX_SIZE {
            *self = Self::default();
        }
        self.size += SIZE_OF_KEY + chances.items.len();
        self.known.insert(key, chances.clone());
        chances
    }
}

#[derive(Default)]
struct ItemRecord {
    test: SequentialTest,
    is_estimated: bool,
    /// Each killer's current streak.
    streaks: HashMap<Option<LootId>, DryStreak>,
    longest_streak: DryStreak,
}

/// One player's kills in a row without an item, among those that could have dropped it.
#[derive(Clone, Copy, Default)]
struct DryStreak {
    /// The player's kills before it.
    since: u64,
    kills: u64,
    ln_chance: f64,
}

impl ItemRecord {
    fn record(&mut self, roll: &ReplayedRoll, chance: f64, dropped: bool) {
        let killer = roll.encounter.player_id(0);
        self.test.record(chance, dropped);
        let streak = self.streaks.entry(killer.cloned()).or_default();
        if dropped {
            *streak = DryStreak {
                since: kills_after(roll),
                ..DryStreak::default()
            };
        } else {
            streak.kills += 1;
            streak.ln_chance += (-chance).ln_1p();
        }
        if streak.kills > self.longest_streak.kills {
            self.longest_streak = *streak;
        }
    }
}
