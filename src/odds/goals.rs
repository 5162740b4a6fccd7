//! Checks a table's goals against its odds.

use std::fmt;

use serde::{Serialize, Serializer, ser::SerializeStruct};

use super::{GoalBound, GoalSubject, Odds, Wait};
use crate::{
    Encounter, LootFacts, Table,
    chance::ROUNDING,
    collections::HashMap,
    diagnostic::{Diagnostic, Problem, Severity, Site, printable},
    format::percent,
    text,
};

/// The result of checking one bound of one goal. It displays as a sentence.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GoalResult {
    /// The item or pity counter that the goal is about.
    pub subject: GoalSubject,
    /// What the goal requires.
    pub bound: GoalBound,
    /// The facts that it was measured with.
    pub facts: LootFacts,
    /// The chance, or the number of kills or draws. `None` for a wait that never ends.
    pub measured: Option<f64>,
    /// Whether the table meets the goal.
    pub is_met: bool,
    /// Whether `measured` is exact, and not an estimate.
    pub exact: bool,
    /// The chance was measured for a first kill, and later kills may differ.
    is_for_first_kill: bool,
    site: Site,
}

impl Table {
    /// Checks each bound of the table's `goals`, for one player with fresh pity.
    pub fn goals(&self) -> Vec<GoalResult> {
        let mut odds_by_facts: HashMap<&LootFacts, Odds> = HashMap::default();
        let mut results = Vec::new();
        for goal in &self.0.goals {
            let odds = odds_by_facts.entry(&goal.facts).or_insert_with(|| {
                let mut encounter = Encounter::solo();
                for (name, value) in goal.facts.iter() {
                    encounter.set_everywhere(name, value.clone());
                }
                self.odds(&encounter)
            });
            let sets_kills =
                goal.facts.get("kills").is_some() || goal.facts.get("first_kill").is_some();
            for (bound, site) in &goal.bounds {
                let measured = odds.measure(goal.subject, *bound);
                results.push(GoalResult {
                    subject: goal.subject,
                    bound: *bound,
                    facts: goal.facts.clone(),
                    measured: measured.value,
                    is_met: bound.allows(measured.value),
                    exact: measured.exact,
                    is_for_first_kill: self.dependencies().kills && !sets_kills,
                    site: site.clone(),
                });
            }
        }
        results
    }
}

/// The figure that a bound is about.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Measured {
    /// The chance, or the number of kills or draws. `None` for a wait that never ends.
    pub value: Option<f64>,
    /// Whether it is exact, and not an estimate.
    pub exact: bool,
}

impl Odds {
    /// Computes the figure that a bound is about.
    #[doc(hidden)]
    pub fn measure(&self, subject: GoalSubject, bound: GoalBound) -> Measured {
        if let GoalBound::WaitAtMost { share, .. } = bound {
            let wait = self.wait_of(subject);
            let count = wait.as_ref().and_then(|wait| wait.quantile(share));
            return Measured {
                value: count.map(|count| count as f64),
                exact: wait.is_none_or(|wait| wait.exact),
            };
        }
        let found = match subject {
            GoalSubject::Item(item) => self.item(item).map(|odds| (odds.chance, odds.exact)),
            GoalSubject::Counter(name) => self.counter(name).map(|odds| (odds.rate, odds.exact)),
        };
        let (chance, exact) = found.unwrap_or((0.0, true));
        Measured {
            value: Some(chance),
            exact,
        }
    }

    /// The wait for a goal's subject. `None` for a counter that is never drawn.
    pub(crate) fn wait_of(&self, subject: GoalSubject) -> Option<Wait> {
        match subject {
            GoalSubject::Item(item) => Some(self.wait(item)),
            GoalSubject::Counter(name) => self.counter(name).map(|odds| odds.fresh.clone()),
        }
    }
}

impl GoalSubject {
    /// The item's id, or the counter's name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Item(item) => item.as_str(),
            Self::Counter(counter) => counter.as_str(),
        }
    }

    /// What one try is called: `"kill"` for an item, and `"draw"` for a counter.
    pub fn unit(self) -> &'static str {
        match self {
            Self::Item(_) => "kill",
            Self::Counter(_) => "draw",
        }
    }
}

impl GoalBound {
    /// Whether a figure from [`Odds::measure`] meets the bound.
    #[doc(hidden)]
    pub fn allows(self, measured: Option<f64>) -> bool {
        measured.is_some_and(|measured| match self {
            Self::ChanceAtLeast(min) => measured >= min - ROUNDING,
            Self::ChanceAtMost(max) => measured <= max + ROUNDING,
            Self::WaitAtMost { most, .. } => measured <= most as f64,
        })
    }
}

impl GoalResult {
    /// The result as a message that points at the goal's line.
    pub fn diagnostic(&self, severity: Severity) -> Diagnostic {
        let verdict = if self.is_met { "met" } else { "missed" };
        let problem = Problem::new(format!("goal {verdict}: {self}"));
        self.site.diagnostic(severity, problem)
    }
}

impl fmt::Display for GoalResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.subject.name();
        let unit = self.subject.unit();
        let chance = percent(self.measured.unwrap_or(0.0));
        let mut sentence = match (self.bound, self.measured) {
            (GoalBound::ChanceAtLeast(min), _) => format!(
                "`{name}` comes at {chance} a {unit}, and the goal is at least {}",
                percent(min)
            ),
            (GoalBound::ChanceAtMost(max), _) => format!(
                "`{name}` comes at {chance} a {unit}, and the goal is at most {}",
                percent(max)
            ),
            (GoalBound::WaitAtMost { share, most }, Some(count)) => format!(
                "{} of players have `{name}` by {unit} {count}, and the goal is {most}",
                percent(share)
            ),
            (GoalBound::WaitAtMost { share, most }, None) => format!(
                "fewer than {} of players ever get `{name}`, and the goal is {unit} {most}",
                percent(share)
            ),
        };
        if self.is_for_first_kill && !matches!(self.bound, GoalBound::WaitAtMost { .. }) {
            sentence += ", on a first kill (for later ones, set `kills` in the goal's `with`)";
        }
        if !self.facts.is_empty() {
            sentence += &format!(", with {}", text::facts(&self.facts));
        }
        if !self.exact {
            sentence += " (simulated)";
        }
        f.write_str(&printable(&sentence))
    }
}

impl Serialize for GoalResult {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("GoalResult", 3)?;
        fields.serialize_field("goal", &self.to_string())?;
        fields.serialize_field("met", &self.is_met)?;
        fields.serialize_field("measured", &self.measured)?;
        fields.end()
    }
}
