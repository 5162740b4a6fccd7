//! Checks a table's goals against its odds.

use std::fmt;

use serde::{Serialize, Serializer, ser::SerializeStruct};

use super::{figure::Figure, table_odds::Odds, wait::Wait};
use crate::{
    Encounter, Limit, LootFacts, Table,
    chance::ROUNDING,
    collections::HashMap,
    diagnostic::{Diagnostic, Problem, Severity, Site, printable},
    format::percent,
    state::Occasion,
    table::goal::{GoalBound, GoalSubject},
    text,
};

/// Whether a table meets a goal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum GoalStatus {
    /// The figure meets it. For an estimate, the whole interval does.
    Met,
    /// The figure misses it. For an estimate, the whole interval does.
    Missed,
    /// The figure is an estimate, and the goal lies inside its interval.
    Undecided,
}

impl fmt::Display for GoalStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Met => "met",
            Self::Missed => "missed",
            Self::Undecided => "undecided",
        })
    }
}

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
    /// The chance, or the number of kills or draws. `None` for a wait that never ends, or that
    /// is longer than the estimate followed.
    pub measured: Option<f64>,
    /// `measured`, with its interval.
    pub figure: Figure,
    /// Whether the goal is met, missed or undecided.
    pub status: GoalStatus,
    /// Whether `status` is [`GoalStatus::Met`].
    pub is_met: bool,
    /// Whether `measured` is exact, and not an estimate.
    pub exact: bool,
    /// The chance was measured for a first kill, and later kills may differ.
    is_for_first_kill: bool,
    /// The share of the counter's hits that drop nothing.
    empty_share: f64,
    cut_short: Option<Limit>,
    site: Site,
}

impl Table {
    /// Checks each bound of the table's `goals`, for one player with fresh pity.
    ///
    /// It measures a death. For a table that may be a bag, use [`goals_as`](Self::goals_as).
    pub fn goals(&self) -> Vec<GoalResult> {
        self.goals_as(Occasion::Death)
    }

    /// Checks the goals for the occasion that [`Library::occasion`](crate::Library::occasion)
    /// gives. An opening gets no global rules.
    pub fn goals_as(&self, occasion: Occasion) -> Vec<GoalResult> {
        let mut odds_by_facts: HashMap<&LootFacts, Odds> = HashMap::default();
        let mut results = Vec::new();
        for goal in &self.0.goals {
            let odds = odds_by_facts.entry(&goal.facts).or_insert_with(|| {
                let mut encounter = Encounter::solo();
                encounter.occasion = occasion;
                for (name, value) in goal.facts.iter() {
                    encounter.set_everywhere(name, value.clone());
                }
                self.odds(&encounter)
            });
            let sets_kills =
                goal.facts.get("kills").is_some() || goal.facts.get("first_kill").is_some();
            for (bound, site) in &goal.bounds {
                let figure = odds.goal_figure(goal.subject, *bound);
                let status = odds.goal_status(goal.subject, *bound);
                results.push(GoalResult {
                    subject: goal.subject,
                    bound: *bound,
                    facts: goal.facts.clone(),
                    measured: figure.value.is_finite().then_some(figure.value),
                    figure,
                    status,
                    is_met: status == GoalStatus::Met,
                    exact: figure.exact,
                    empty_share: odds.empty_share(goal.subject),
                    cut_short: odds.cut_short,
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
        let figure = self.goal_figure(subject, bound);
        Measured {
            value: figure.value.is_finite().then_some(figure.value),
            exact: figure.exact,
        }
    }

    /// The chance or the number of tries that a bound is about.
    fn goal_figure(&self, subject: GoalSubject, bound: GoalBound) -> Figure {
        match bound {
            GoalBound::WaitAtMost { share, .. } => match self.wait_of(subject) {
                Some(wait) => wait.quantile_figure(share),
                None => Figure::exactly(f64::INFINITY),
            },
            _ => self.goal_share(subject, bound),
        }
    }

    /// The chance that a bound is about. For a wait, the share of players who succeed in time.
    pub(crate) fn goal_share(&self, subject: GoalSubject, bound: GoalBound) -> Figure {
        let figure = match (bound, subject) {
            (GoalBound::WaitAtMost { most, .. }, _) => self
                .wait_of(subject)
                .map(|wait| wait.chance_by_figure(most)),
            (_, GoalSubject::Item(item)) => self.item(item).map(|odds| odds.chance_figure()),
            (_, GoalSubject::Counter(name)) => self.counter(name).map(|odds| odds.rate_figure()),
        };
        figure.unwrap_or(Figure::exactly(0.0))
    }

    pub(crate) fn goal_status(&self, subject: GoalSubject, bound: GoalBound) -> GoalStatus {
        let is_maximum = matches!(bound, GoalBound::ChanceAtMost(_));
        if !is_maximum && self.empty_share(subject) >= 1.0 - ROUNDING {
            return GoalStatus::Missed;
        }
        let figure = self.goal_share(subject, bound);
        let ends = [figure.interval.low, figure.interval.high];
        let meets = ends.map(|end| match bound {
            // Only a guarantee gives it to every player.
            GoalBound::WaitAtMost { share: 1.0.., .. } if figure.exact => figure.value == 1.0,
            GoalBound::WaitAtMost { share, .. } => end >= share - ROUNDING,
            _ => bound.allows(Some(end)),
        });
        match meets {
            [true, true] => GoalStatus::Met,
            [false, false] => GoalStatus::Missed,
            _ => GoalStatus::Undecided,
        }
    }

    fn empty_share(&self, subject: GoalSubject) -> f64 {
        match subject {
            GoalSubject::Counter(name) => self.counter(name).and_then(|odds| odds.empty_share),
            GoalSubject::Item(_) => None,
        }
        .unwrap_or(0.0)
    }

    /// The wait for a goal's subject. `None` for a counter that is never drawn.
    fn wait_of(&self, subject: GoalSubject) -> Option<Wait> {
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
        // A fixed tolerance would be larger than the goal of a very rare drop.
        let tolerance = |goal: f64| ROUNDING.min(goal * 1e-9);
        measured.is_some_and(|measured| match self {
            Self::ChanceAtLeast(min) => measured >= min - tolerance(min),
            Self::ChanceAtMost(max) => measured <= max + tolerance(max),
            Self::WaitAtMost { most, .. } => measured <= most as f64,
        })
    }
}

impl GoalResult {
    /// The result as a message that points at the goal's line.
    pub fn diagnostic(&self, severity: Severity) -> Diagnostic {
        let problem = Problem::new(format!("goal {}: {self}", self.status));
        self.site.diagnostic(severity, problem)
    }
}

impl fmt::Display for GoalResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.subject.name();
        let unit = self.subject.unit();
        let chance = self.figure.percent();
        let mut sentence = match self.bound {
            GoalBound::ChanceAtLeast(min) => format!(
                "`{name}` comes at {chance} a {unit}, and the goal is at least {}",
                percent(min)
            ),
            GoalBound::ChanceAtMost(max) => format!(
                "`{name}` comes at {chance} a {unit}, and the goal is at most {}",
                percent(max)
            ),
            GoalBound::WaitAtMost { share, most } => {
                let share = percent(share);
                let count = self.figure.number();
                if self.exact && self.measured.is_none() {
                    format!(
                        "fewer than {share} of players ever get `{name}`, and the goal is {unit} {most}"
                    )
                } else if self.figure.interval.high.is_infinite() {
                    format!(
                        "it takes {count} {unit}s until {share} of players have `{name}`, and the goal is {most}"
                    )
                } else {
                    format!(
                        "{share} of players have `{name}` by {unit} {count}, and the goal is {most}"
                    )
                }
            }
        };
        if self.empty_share > ROUNDING {
            sentence += &format!(
                ", but {} of its hits drop nothing",
                percent(self.empty_share)
            );
        }
        if self.is_for_first_kill && !matches!(self.bound, GoalBound::WaitAtMost { .. }) {
            sentence += ", on a first kill (for later ones, set `kills` in the goal's `with`)";
        }
        if !self.facts.is_empty() {
            sentence += &format!(", with {}", text::facts(&self.facts));
        }
        if let Some(limit) = self.cut_short {
            sentence += &format!("; kills are cut short at {limit}");
        }
        if self.status == GoalStatus::Undecided {
            sentence += "; the estimate is not precise enough to decide";
        }
        f.write_str(&printable(&sentence))
    }
}

impl Serialize for GoalResult {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("GoalResult", 7)?;
        fields.serialize_field("goal", &self.to_string())?;
        fields.serialize_field("met", &self.is_met)?;
        fields.serialize_field("measured", &self.measured)?;
        fields.serialize_field("status", &self.status)?;
        fields.serialize_field("exact", &self.exact)?;
        fields.serialize_field("low", &self.figure.interval.low)?;
        fields.serialize_field("high", &self.figure.interval.high)?;
        fields.end()
    }
}
