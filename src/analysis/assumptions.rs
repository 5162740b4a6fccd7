//! What does this answer assume?

use std::fmt;

use serde::Serialize;

use crate::{Encounter, LootFacts, Odds, text};

/// A condition that the odds of a kill rely on. It displays as a phrase, such as `full stock`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Assumption {
    /// The world has these facts.
    Facts(LootFacts),
    /// The chances are averages over many kills, with pity included.
    LongRunPity,
    /// The table has pity counters, but nobody in the encounter has [`Pity`](crate::Pity).
    NoPity,
    /// The table reads `kills` or `first_kill`, and this is the first kill.
    FirstKill,
    /// No stock pool has run out.
    FullStock,
    /// The table has `skip_owned`, and the killer owns nothing.
    NothingOwned,
}

impl Assumption {
    /// Lists the assumptions behind `odds`, the result of [`Table::odds`](crate::Table::odds) for
    /// `encounter`. It leaves out those that cannot affect the table.
    pub fn list(odds: &Odds, encounter: &Encounter) -> Vec<Self> {
        let depends_on = odds.table().dependencies();
        let facts = &encounter.world;
        let mut list = Vec::new();
        if !facts.is_empty() {
            list.push(Self::Facts(facts.clone()));
        }
        if !odds.pity.is_empty() {
            list.push(Self::LongRunPity);
        }
        if depends_on.pity && encounter.pity(0).is_none() {
            list.push(Self::NoPity);
        }
        if depends_on.kills && facts.get("kills").is_none() && facts.get("first_kill").is_none() {
            list.push(Self::FirstKill);
        }
        if depends_on.stock {
            list.push(Self::FullStock);
        }
        let owned = encounter
            .players
            .first()
            .and_then(|killer| killer.owned.as_ref());
        if depends_on.owned && owned.is_none_or(|owned| *owned == Default::default()) {
            list.push(Self::NothingOwned);
        }
        list
    }
}

impl fmt::Display for Assumption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Facts(facts) => f.write_str(&text::facts(facts)),
            Self::LongRunPity => f.write_str("pity, in the long run"),
            Self::NoPity => f.write_str("no pity"),
            Self::FirstKill => f.write_str("a first kill"),
            Self::FullStock => f.write_str("full stock"),
            Self::NothingOwned => f.write_str("nothing owned"),
        }
    }
}
