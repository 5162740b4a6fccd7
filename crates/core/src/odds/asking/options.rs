//! Which kill, and which rules, the odds are for.

use std::sync::Arc;

use crate::{
    Encounter, Table, odds::math::budget::SIMULATED_KILLS, state::Occasion, table::node::Rules,
};

/// Choices for [`Table::odds_with`].
///
/// The default is the long run of every rule, for a player's first kill.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OddsOptions {
    pub(crate) next_kill: bool,
    pub(crate) hidden: bool,
    pub(crate) globals: bool,
    pub(crate) by_outcome: bool,
    /// Whether figures are kept for rules, in place of items, rarities and counters.
    pub(crate) by_rule: bool,
    pub(crate) kills: u64,
    pub(crate) simulated_kills: u64,
    /// The work that an exact figure may take, as a part of the usual budget: 4 is a quarter.
    pub(crate) divisor: u64,
}

impl Default for OddsOptions {
    fn default() -> Self {
        Self {
            next_kill: false,
            hidden: true,
            globals: true,
            by_outcome: false,
            by_rule: false,
            kills: 0,
            simulated_kills: SIMULATED_KILLS,
            divisor: 1,
        }
    }
}

impl OddsOptions {
    /// The in-game list: without `hidden` rules and the overlays' global rules.
    pub fn bestiary() -> Self {
        Self {
            hidden: false,
            globals: false,
            ..Self::default()
        }
    }

    /// The very next kill, from the encounter's present counters, in place of the long run.
    #[must_use]
    pub fn next_kill(self) -> Self {
        Self {
            next_kill: true,
            ..self
        }
    }

    /// Whether what `hidden` rules drop counts.
    #[must_use]
    pub fn with_hidden(self, hidden: bool) -> Self {
        Self { hidden, ..self }
    }

    /// Whether what the overlays' global rules drop counts.
    #[must_use]
    pub fn with_globals(self, globals: bool) -> Self {
        Self { globals, ..self }
    }

    /// Also fills [`Odds::outcomes`](crate::odds::Odds::outcomes).
    #[must_use]
    pub fn by_outcome(self) -> Self {
        Self {
            by_outcome: true,
            ..self
        }
    }

    /// The player's earlier kills of this table, which `kills` and `first_kill` read.
    #[must_use]
    pub fn after_kills(self, kills: u64) -> Self {
        Self { kills, ..self }
    }

    /// The kills that an estimate rests on, in place of [`SIMULATED_KILLS`]. Fewer are faster, and
    /// give wider intervals.
    #[must_use]
    pub fn with_simulated_kills(self, kills: u64) -> Self {
        Self {
            simulated_kills: kills.max(1),
            ..self
        }
    }

    /// A hundredth of the usual work, both for exact figures and for estimates.
    pub(crate) fn quick(self) -> Self {
        Self {
            simulated_kills: SIMULATED_KILLS / 100,
            divisor: 100,
            ..self
        }
    }

    /// The lists that a roll runs, each with whether its drops count.
    pub(crate) fn lists<'t>(
        self,
        table: &'t Table,
        encounter: &Encounter,
    ) -> impl Iterator<Item = (&'t Arc<Rules>, bool)> + use<'t> {
        let globals = if encounter.occasion == Occasion::Death {
            &table.0.globals[..]
        } else {
            &[]
        };
        globals
            .iter()
            .map(move |rules| (rules, self.globals))
            .chain(table.own_lists().map(|rules| (rules, true)))
    }
}
