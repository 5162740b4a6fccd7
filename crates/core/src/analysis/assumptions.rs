//! What does this answer assume?

use std::fmt;

use serde::Serialize;

use super::facts::free_facts;
use crate::{Encounter, ItemId, LootFacts, Odds, Symbol, Table, formula::BuiltIn, support::text};

/// A condition that the odds of a kill rely on. It displays as a phrase, such as `full stock`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Assumption {
    /// The world has these facts.
    Facts(LootFacts),
    /// The table reads these facts, and nobody has set them.
    Defaults(LootFacts),
    /// The chances are averages over many kills, with pity included.
    LongRunPity,
    /// The table has pity counters, but nobody in the encounter has [`Pity`](crate::Pity).
    NoPity,
    /// The table reads `kills` or `first_kill`, and this is the first kill.
    FirstKill,
    /// The table reads `kills` or `first_kill`, and the killer has this many earlier kills.
    EarlierKills(u64),
    /// No stock pool has run out.
    FullStock,
    /// The table has `skip_owned`, and the killer owns nothing.
    NothingOwned,
    /// The chances are averages over many kills, in which variables and decks change.
    LongRunMemory,
    /// These variables do not have their `start` values.
    Variables(LootFacts),
    /// Copies have been drawn from these decks.
    DrawnDecks(Vec<Symbol>),
    /// These items stop dropping for good, so their chances are those of the next kill.
    NextKill(Vec<ItemId>),
    /// The loot clock stands still, so no variable or deck is reset.
    NoResets,
    /// Simulated play had not settled after this many kills, so the estimates are not of the long run.
    Unsettled(u64),
}

impl Assumption {
    /// Lists the assumptions behind `odds`, the result of [`Table::odds`] for `encounter`. It
    /// leaves out those that cannot affect the table.
    pub fn list(odds: &Odds, encounter: &Encounter) -> Vec<Self> {
        let depends_on = odds.table().dependencies();
        let options = odds.options();
        let mut list = Vec::new();
        if !encounter.world.is_empty() {
            list.push(Self::Facts(encounter.world.clone()));
        }
        let defaults = default_facts(odds.table(), encounter);
        if !defaults.is_empty() {
            list.push(Self::Defaults(defaults));
        }
        if !odds.pity.is_empty() && !options.next_kill {
            list.push(Self::LongRunPity);
        }
        if depends_on.pity && encounter.pity(0).is_none() {
            list.push(Self::NoPity);
        }
        if depends_on.kills && !is_set(encounter, "kills") && !is_set(encounter, "first_kill") {
            list.push(match options.kills {
                0 => Self::FirstKill,
                kills => Self::EarlierKills(kills),
            });
        }
        if depends_on.stock {
            list.push(Self::FullStock);
        }
        let killer = encounter.players.first();
        let owned = killer.and_then(|killer| killer.owned.as_ref());
        if depends_on.owned && owned.is_none_or(|owned| *owned == Default::default()) {
            list.push(Self::NothingOwned);
        }
        if depends_on.has_memory() {
            add_memory(odds, &mut list);
        }
        if let Some(kills) = odds.unsettled_after {
            list.retain(|own| !matches!(own, Self::LongRunPity | Self::LongRunMemory));
            list.push(Self::Unsettled(kills));
        }
        list
    }
}

fn add_memory(odds: &Odds, list: &mut Vec<Assumption>) {
    let table = odds.table();
    let start = odds.encounter().used_memory_of_killer(table);
    let mut variables = LootFacts::default();
    for name in table.variables() {
        if let Some(value) = start.variable(name) {
            variables.set(name, value);
        }
    }
    let mut decks = table.decks();
    decks.retain(|name| start.has_drawn_from(*name));
    let stopping: Vec<_> = odds
        .items
        .iter()
        .filter(|row| row.next_kill)
        .map(|row| row.item)
        .collect();

    if odds.items.iter().any(|row| !row.next_kill) && !odds.options().next_kill {
        list.push(Assumption::LongRunMemory);
    }
    if !variables.is_empty() {
        list.push(Assumption::Variables(variables));
    }
    if !decks.is_empty() {
        list.push(Assumption::DrawnDecks(decks));
    }
    if !stopping.is_empty() {
        list.push(Assumption::NextKill(stopping));
    }
    if table.used_resets().next().is_some() {
        list.push(Assumption::NoResets);
    }
}

pub(super) fn is_set(encounter: &Encounter, name: &str) -> bool {
    let mut actors = encounter.players.iter().take(1).chain([&encounter.source]);
    encounter.world.get(name).is_some() || actors.any(|actor| actor.facts.get(name).is_some())
}

/// The facts that the table reads and the encounter does not set. Kill counts are not included.
pub(super) fn default_facts(table: &Table, encounter: &Encounter) -> LootFacts {
    let mut facts = free_facts(table);
    facts.retain(|(name, _)| match name.as_str() {
        "kills" | "first_kill" => false,
        "players" if encounter.players.len() > 1 => false,
        name => !is_set(encounter, name),
    });
    for (name, default) in &mut facts {
        if *name == *BuiltIn::Clock.name() && table.definitions().fact(*name).is_none() {
            *default = encounter.clock.into();
        }
    }
    facts.into_iter().collect()
}

impl fmt::Display for Assumption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Facts(facts) => write!(f, "{facts}"),
            Self::Defaults(facts) => write!(f, "{facts} (by default)"),
            Self::LongRunPity => f.write_str("pity, in the long run"),
            Self::NoPity => f.write_str("no pity"),
            Self::FirstKill => f.write_str("a first kill"),
            Self::EarlierKills(kills) => f.write_str(&text::counted(kills, "earlier kill")),
            Self::FullStock => f.write_str("full stock"),
            Self::NothingOwned => f.write_str("nothing owned"),
            Self::LongRunMemory => f.write_str("variables and decks, in the long run"),
            Self::Variables(values) => write!(f, "a start from {values}"),
            Self::DrawnDecks(decks) => write!(f, "what is left in {}", text::some_of(decks, 4)),
            Self::NextKill(items) => write!(
                f,
                "the next kill for what stops dropping ({})",
                text::some_of(items, 4)
            ),
            Self::NoResets => f.write_str("no reset by the clock"),
            Self::Unsettled(kills) => write!(
                f,
                "only the first {} for the estimates, and not the long run, because play had not settled by then",
                text::counted(kills, "kill")
            ),
        }
    }
}
