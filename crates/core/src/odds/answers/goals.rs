//! Checks a table's goals against its odds.

use std::fmt;

use serde::{Serialize, Serializer, ser::SerializeStruct};

use super::{figure::Figure, table_odds::Odds};
use crate::{
    Encounter, Limit, LootFacts, Table,
    chance::ROUNDING,
    diagnostic::{Diagnostic, Problem, Severity, Site, printable},
    format::percent,
    odds::{
        asking::{filter::StackFilter, options::OddsOptions, wanted::Need},
        waiting::{need::NeedOptions, wait::Wait},
    },
    state::Occasion,
    support::{collections::HashMap, text},
    table::{
        Unit,
        goal::{GoalBound, GoalSubject},
    },
};

/// Whether a table meets a goal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum GoalStatus {
    /// The figure meets it. For an estimate, the whole interval does.
    Met,
    /// The figure misses it. For an estimate, the whole interval does.
    Missed,
    /// The figure is an estimate, and the goal lies inside its interval.
    Undecided,
}

impl GoalStatus {
    /// `meets` says whether each end of the figure's interval meets the goal.
    pub(crate) fn of_ends(meets: [bool; 2]) -> Self {
        match meets {
            [true, true] => Self::Met,
            [false, false] => Self::Missed,
            _ => Self::Undecided,
        }
    }

    /// Writes a goal of a table or a plan, which has this status.
    pub(crate) fn serialize_goal<S: Serializer>(
        self,
        sentence: &dyn fmt::Display,
        figure: Figure,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("GoalResult", 7)?;
        fields.serialize_field("goal", &sentence.to_string())?;
        fields.serialize_field("met", &(self == Self::Met))?;
        fields.serialize_field(
            "measured",
            &figure.value.is_finite().then_some(figure.value),
        )?;
        fields.serialize_field("status", &self)?;
        fields.serialize_field("exact", &figure.exact)?;
        fields.serialize_field("low", &figure.interval.low)?;
        fields.serialize_field("high", &figure.interval.high)?;
        fields.end()
    }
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
    /// What the goal is about.
    pub subject: GoalSubject,
    /// What the goal requires.
    pub bound: GoalBound,
    /// The facts that it was measured with.
    pub facts: LootFacts,
    /// The chance, the mean, or the number of kills or draws. `None` for a wait that never ends, or that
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
    /// The subject stops dropping for good, so the figure is that of the next kill.
    is_for_next_kill: bool,
    /// The share of the counter's hits that drop nothing.
    empty_share: f64,
    cut_short: Option<Limit>,
    unit: Unit,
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
        self.goals_with(occasion, OddsOptions::default())
    }

    pub(crate) fn goals_with(&self, occasion: Occasion, options: OddsOptions) -> Vec<GoalResult> {
        let mut odds_by_facts: HashMap<&LootFacts, Odds> = HashMap::default();
        let mut results = Vec::new();
        for goal in &self.0.goals {
            let odds = odds_by_facts.entry(&goal.facts).or_insert_with(|| {
                self.odds_with(&self.goal_encounter(&goal.facts, occasion), options)
            });
            let sets_kills =
                goal.facts.get("kills").is_some() || goal.facts.get("first_kill").is_some();
            for (bound, site) in &goal.bounds {
                let (figure, share) = odds.goal_figures(goal.subject, *bound, u64::MAX);
                let status = odds.goal_status(goal.subject, *bound, share);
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
                    unit: goal.subject.unit_in(self),
                    is_for_first_kill: self.dependencies().kills && !sets_kills,
                    is_for_next_kill: odds.stops(goal.subject),
                    site: site.clone(),
                });
            }
        }
        results
    }

    /// The encounter that a goal is measured with. A variable in its `with` gives the start.
    pub(crate) fn goal_encounter(&self, with: &LootFacts, occasion: Occasion) -> Encounter {
        let mut encounter = Encounter::solo();
        encounter.occasion = occasion;
        for (name, value) in with.iter() {
            match (self.variable(name), value.as_number()) {
                (Some(_), Some(start)) => encounter.set_variable(name, start as i64),
                _ => encounter.set_for_odds(name, value.clone()),
            }
        }
        encounter
    }
}

impl Odds {
    /// The figure that a bound is about, and the one that decides it. They differ for a wait: the
    /// first is a number of tries, and the second is the share of players who succeed in time.
    ///
    /// A wait may be followed for only `until` tries.
    pub(crate) fn goal_figures(
        &self,
        subject: GoalSubject,
        bound: GoalBound,
        until: u64,
    ) -> (Figure, Figure) {
        if let Some((amount, share, most)) = bound.as_wait() {
            let wait = self
                .wait_of(subject, amount, until)
                .unwrap_or_else(Wait::never);
            return (wait.quantile_figure(share), wait.chance_by_figure(most));
        }
        let is_mean = matches!(bound, GoalBound::MeanAtLeast(_) | GoalBound::MeanAtMost(_));
        let figure = match subject {
            GoalSubject::Item(item) if is_mean => self.item(item).map(|odds| odds.mean_figure()),
            GoalSubject::Item(item) => self.item(item).map(|odds| odds.chance_figure()),
            GoalSubject::Rarity(rarity) if is_mean => self
                .rarity(rarity)
                .map(|odds| Figure::new(odds.mean, odds.mean_interval, odds.exact)),
            GoalSubject::Rarity(rarity) => self.rarity(rarity).map(|odds| odds.chance_figure()),
            GoalSubject::Counter(name) => self.counter(name).map(|odds| odds.rate_figure()),
            GoalSubject::Nothing => Some(self.chance_of_nothing()),
            GoalSubject::Value => {
                let range = self.mean_value_interval;
                Some(Figure::new(self.mean_value, range, range.low == range.high))
            }
        };
        let figure = figure.unwrap_or(Figure::exactly(0.0));
        (figure, figure)
    }

    /// `figure` is the second of [`goal_figures`](Self::goal_figures).
    pub(crate) fn goal_status(
        &self,
        subject: GoalSubject,
        bound: GoalBound,
        figure: Figure,
    ) -> GoalStatus {
        if !bound.is_maximum() && self.empty_share(subject) >= 1.0 - ROUNDING {
            return GoalStatus::Missed;
        }
        let ends = [figure.interval.low, figure.interval.high];
        let meets = ends.map(|end| match bound.as_wait() {
            // Only a guarantee gives it to every player.
            Some((_, 1.0.., _)) if figure.exact => figure.value == 1.0,
            Some((_, share, _)) => end >= share - ROUNDING,
            None => bound.allows(end),
        });
        GoalStatus::of_ends(meets)
    }

    fn stops(&self, subject: GoalSubject) -> bool {
        match subject {
            GoalSubject::Item(item) => self.item(item).is_some_and(|odds| odds.next_kill),
            GoalSubject::Rarity(name) => self.rarity(name).is_some_and(|odds| odds.next_kill),
            GoalSubject::Counter(_) | GoalSubject::Value | GoalSubject::Nothing => false,
        }
    }

    fn empty_share(&self, subject: GoalSubject) -> f64 {
        match subject {
            GoalSubject::Counter(name) => self.counter(name).and_then(|odds| odds.empty_share),
            _ => None,
        }
        .unwrap_or(0.0)
    }

    /// The wait for an amount of a goal's subject. `None` if it never ends for anyone.
    fn wait_of(&self, subject: GoalSubject, amount: u64, until: u64) -> Option<Wait> {
        let filter = match subject {
            GoalSubject::Item(item) if amount <= 1 => return Some(self.wait(item)),
            GoalSubject::Rarity(rarity) if amount <= 1 => {
                return Some(self.wait_for_rarity(rarity));
            }
            GoalSubject::Item(item) => StackFilter::item(item),
            GoalSubject::Rarity(rarity) => StackFilter::rarity(rarity),
            GoalSubject::Counter(name) => return Some(self.counter(name)?.remaining.clone()),
            GoalSubject::Value | GoalSubject::Nothing => return None,
        };
        let options = NeedOptions { until, divisor: 2 };
        self.plan().wait(&[Need::new(filter, amount)], options).ok()
    }
}

impl GoalSubject {
    /// The item's id, or the name of the rarity or the counter.
    pub fn name(self) -> &'static str {
        match self {
            Self::Item(item) => item.as_str(),
            Self::Counter(counter) => counter.as_str(),
            Self::Rarity(rarity) => rarity.as_str(),
            Self::Value => "value",
            Self::Nothing => "nothing",
        }
    }

    /// What one try is called: `"kill"` for an item, and `"draw"` for a counter.
    pub fn unit(self) -> &'static str {
        match self {
            Self::Counter(_) => "draw",
            _ => "kill",
        }
    }

    /// What one try is called in `table`, which may have a name of its own for a kill.
    pub fn unit_in(self, table: &Table) -> Unit {
        match self {
            Self::Counter(_) => Unit::new("draw"),
            _ => table.unit(),
        }
    }

    /// An amount of it in a sentence, such as ``7 of `hero` `` or ``any `epic` item``.
    pub fn describe(self, amount: u64) -> String {
        let name = self.name();
        match (self, amount) {
            (Self::Rarity(_), ..=1) => format!("any `{name}` item"),
            (Self::Rarity(_), _) => format!("{} `{name}` items", text::grouped(amount)),
            (_, ..=1) => format!("`{name}`"),
            _ => format!("{} of `{name}`", text::grouped(amount)),
        }
    }
}

impl GoalBound {
    fn allows(self, measured: f64) -> bool {
        // A fixed tolerance would be larger than the goal of a very rare drop.
        let tolerance = |goal: f64| ROUNDING.min(goal * 1e-9);
        match self {
            Self::ChanceAtLeast(min) => measured >= min - tolerance(min),
            Self::ChanceAtMost(max) => measured <= max + tolerance(max),
            Self::MeanAtLeast(min) => measured >= min - min.abs() * 1e-9,
            Self::MeanAtMost(max) => measured <= max + max.abs() * 1e-9,
            Self::WaitAtMost { most, .. } | Self::AmountBy { most, .. } => measured <= most as f64,
        }
    }
}

impl GoalResult {
    /// The result as a message that points at the goal's line.
    pub fn diagnostic(&self, severity: Severity) -> Diagnostic {
        let problem = Problem::new(format!("goal {}: {self}", self.status));
        self.site.diagnostic(severity, problem)
    }
}

impl GoalResult {
    fn describe_wait(&self, amount: u64, share: f64, most: u64) -> String {
        let name = self.subject.describe(amount);
        let unit = &self.unit;
        let share = percent(share);
        let count = self.figure.number();
        if self.exact && self.measured.is_none() {
            format!("fewer than {share} of players ever get {name}, and the goal is {unit} {most}")
        } else if self.figure.interval.high.is_infinite() {
            let units = unit.plural();
            format!(
                "it takes {count} {units} until {share} of players have {name}, and the goal is {most}"
            )
        } else {
            format!("{share} of players have {name} by {unit} {count}, and the goal is {most}")
        }
    }

    fn describe_kill(&self) -> String {
        let name = self.subject.describe(1);
        let each = self.unit.each();
        let share = self.figure.percent();
        let chance = match self.subject {
            GoalSubject::Nothing => format!("{share} of {} drop nothing", self.unit.plural()),
            _ => format!("{name} comes at {share} {each}"),
        };
        let mean = match self.subject {
            GoalSubject::Value => format!("{each} is worth {} on average", self.figure.number()),
            _ => format!("{each} gives {} of {name} on average", self.figure.number()),
        };
        match self.bound {
            GoalBound::ChanceAtLeast(min) => {
                format!("{chance}, and the goal is at least {}", percent(min))
            }
            GoalBound::ChanceAtMost(max) => {
                format!("{chance}, and the goal is at most {}", percent(max))
            }
            GoalBound::MeanAtLeast(min) => {
                format!("{mean}, and the goal is at least {}", text::number(min))
            }
            GoalBound::MeanAtMost(max) => {
                format!("{mean}, and the goal is at most {}", text::number(max))
            }
            GoalBound::WaitAtMost { .. } | GoalBound::AmountBy { .. } => chance,
        }
    }
}

impl fmt::Display for GoalResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut sentence = match self.bound.as_wait() {
            Some((amount, share, most)) => self.describe_wait(amount, share, most),
            None => self.describe_kill(),
        };
        if self.empty_share > ROUNDING {
            sentence += &format!(
                ", but {} of its hits drop nothing",
                percent(self.empty_share)
            );
        }
        if self.is_for_first_kill && self.bound.as_wait().is_none() {
            sentence += ", on a first kill (for later ones, set `kills` in the goal's `with`)";
        }
        if self.is_for_next_kill && self.bound.as_wait().is_none() {
            sentence += &format!(", on the next {} (it stops dropping later)", self.unit);
        }
        if !self.facts.is_empty() {
            sentence += &format!(", with {}", self.facts);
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
        self.status.serialize_goal(self, self.figure, serializer)
    }
}
