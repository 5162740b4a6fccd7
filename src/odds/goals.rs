//! Holds a table's goals against its odds.

use std::fmt;

use super::{GoalBound, GoalSubject, Odds};
use crate::{
    Encounter, LootFacts, Table,
    chance::ROUNDING,
    collections::HashMap,
    diagnostic::{Diagnostic, Problem, Severity, Site, printable},
    format::percent,
};

/// One bound of one goal, measured. It displays as a sentence.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GoalResult {
    /// What it is about.
    pub subject: GoalSubject,
    /// What it asks.
    pub bound: GoalBound,
    /// The facts that it was measured with.
    pub facts: LootFacts,
    /// The chance, or the kills or draws. `None` for a wait that never ends.
    pub measured: Option<f64>,
    /// Whether the table meets it.
    pub is_met: bool,
    /// True if worked out, and false if simulated.
    pub exact: bool,
    /// Whether later kills could have another chance than the one measured.
    is_of_first_kill: bool,
    site: Site,
}

impl Table {
    /// Measures each bound of the table's `goals`, for one player with fresh pity.
    pub fn goals(&self) -> Vec<GoalResult> {
        let mut by_facts: HashMap<&LootFacts, Odds> = HashMap::default();
        let mut results = Vec::new();
        for goal in &self.0.goals {
            let odds = by_facts.entry(&goal.facts).or_insert_with(|| {
                let mut encounter = Encounter::solo();
                goal.facts
                    .iter()
                    .for_each(|(name, value)| encounter.set_everywhere(name, value.clone()));
                self.odds(&encounter)
            });
            let sets_kills = ["kills", "first_kill"]
                .into_iter()
                .any(|name| goal.facts.get(name).is_some());
            let is_of_first_kill = self.carried().kills && !sets_kills;
            results.extend(goal.bounds.iter().map(|(bound, site)| {
                let Measured {
                    value: measured,
                    exact,
                } = odds.measure(goal.subject, *bound);
                let (subject, facts) = (goal.subject, goal.facts.clone());
                GoalResult {
                    subject,
                    bound: *bound,
                    facts,
                    measured,
                    is_met: bound.allows(measured),
                    exact,
                    is_of_first_kill,
                    site: site.clone(),
                }
            }));
        }
        results
    }
}

/// The figure that a bound is about.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Measured {
    /// The chance, or the kills or draws. `None` for a wait that never ends.
    pub value: Option<f64>,
    /// True if worked out, and false if simulated.
    pub exact: bool,
}

impl Odds {
    /// Works out the figure that a bound is about.
    #[doc(hidden)]
    pub fn measure(&self, subject: GoalSubject, bound: GoalBound) -> Measured {
        let GoalBound::WaitAtMost { share, .. } = bound else {
            let found = match subject {
                GoalSubject::Item(item) => self.item(item).map(|odds| (odds.chance, odds.exact)),
                GoalSubject::Counter(name) => {
                    self.counter(name).map(|odds| (odds.rate, odds.exact))
                }
            };
            let (chance, exact) = found.unwrap_or((0.0, true));
            return Measured {
                value: Some(chance),
                exact,
            };
        };
        let wait = match subject {
            GoalSubject::Item(item) => Some(self.wait(item)),
            GoalSubject::Counter(name) => self.counter(name).map(|odds| odds.fresh.clone()),
        };
        let value = wait
            .as_ref()
            .and_then(|wait| wait.quantile(share))
            .map(|count| count as f64);
        Measured {
            value,
            exact: wait.is_none_or(|wait| wait.exact),
        }
    }
}

impl GoalBound {
    /// Whether a figure from [`Odds::measure`] meets the bound.
    #[doc(hidden)]
    pub fn allows(self, measured: Option<f64>) -> bool {
        measured.is_some_and(|measured| match self {
            Self::ChanceAtLeast(least) => measured >= least - ROUNDING,
            Self::ChanceAtMost(most) => measured <= most + ROUNDING,
            Self::WaitAtMost { most, .. } => measured <= most as f64,
        })
    }
}

impl GoalResult {
    /// The result as a message at the goal's line.
    pub fn diagnostic(&self, severity: Severity) -> Diagnostic {
        let verdict = if self.is_met {
            "goal met"
        } else {
            "goal missed"
        };
        self.site
            .diagnostic(severity, Problem::new(format!("{verdict}: {self}")))
    }
}

impl fmt::Display for GoalResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, unit) = match self.subject {
            GoalSubject::Item(item) => (item.as_str(), "kill"),
            GoalSubject::Counter(counter) => (counter.as_str(), "draw"),
        };
        let chance = percent(self.measured.unwrap_or(0.0));
        let mut text = match (self.bound, self.measured) {
            (GoalBound::ChanceAtLeast(least), _) => {
                format!(
                    "`{name}` comes at {chance} a {unit}, and the goal is at least {}",
                    percent(least)
                )
            }
            (GoalBound::ChanceAtMost(most), _) => {
                format!(
                    "`{name}` comes at {chance} a {unit}, and the goal is at most {}",
                    percent(most)
                )
            }
            (GoalBound::WaitAtMost { share, most }, Some(count)) => {
                format!(
                    "{} of players have `{name}` by {unit} {count}, and the goal is {most}",
                    percent(share)
                )
            }
            (GoalBound::WaitAtMost { share, most }, None) => {
                format!(
                    "fewer than {} of players ever get `{name}`, and the goal is {unit} {most}",
                    percent(share)
                )
            }
        };
        let facts: Vec<_> = self
            .facts
            .iter()
            .map(|(name, value)| format!("{name} = {value}"))
            .collect();
        if self.is_of_first_kill && !matches!(self.bound, GoalBound::WaitAtMost { .. }) {
            text += ", on a first kill (for later ones, set `kills` in the goal's `with`)";
        }
        if !facts.is_empty() {
            text += &format!(", with {}", facts.join(", "));
        }
        write!(
            f,
            "{}{}",
            printable(&text),
            if self.exact { "" } else { " (simulated)" }
        )
    }
}
