//! One parsed plan file, and the checks that need no table.

use std::{fmt, sync::Arc};

use super::trade_loops;
use crate::{
    Encounter, Limit,
    diagnostic::{Diagnostic, Diagnostics, FilePath, Location, Problem, Site, TablePath},
    format::{
        NumberError, Rate, TimeSpan, TimeUnit, Value, parse_number,
        plan::{Amounts, PlanDocument, PlanGoalDefinition, SourceDefinition},
    },
    support::text::{grouped, number},
};

/// A `*.plan.ron`, `*.plan.json` or `*.plan.toml` file. Cloning is cheap.
///
/// [`Plan::from_file`](super::Plan::from_file) joins it with the tables that it names.
#[derive(Clone, Debug)]
pub struct PlanFile(pub(super) Arc<ParsedPlan>);

#[derive(Debug)]
pub(super) struct ParsedPlan {
    pub(super) document: PlanDocument,
    pub(super) root: Site,
    /// The sources of all stages, in order.
    pub(super) sources: Vec<(TablePath, Option<Rate>)>,
    pub(super) clock: Option<f64>,
    goals: Vec<PlanGoal>,
    warnings: Diagnostics,
}

/// One bound of a plan's `goals`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PlanGoal {
    /// The share of players who must be done in time, from 0 to 1. `None` bounds the mean.
    pub share: Option<f64>,
    /// The longest wait that meets it.
    pub most: PlayTime,
    /// Where it is written.
    pub location: Location,
}

/// How long somebody plays.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PlayTime {
    /// A number of kills, where the sources have no rates.
    Kills(f64),
    /// A time, where they have.
    Time(TimeSpan),
}

impl PlayTime {
    /// The kills or the hours, as a report counts them.
    pub fn value(self) -> f64 {
        match self {
            Self::Kills(kills) => kills,
            Self::Time(span) => span.hours(),
        }
    }
}

/// Kills are shown as a bare number, since each table has its own word for them.
impl fmt::Display for PlayTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Kills(kills) => f.write_str(&number(*kills)),
            Self::Time(span) => span.fmt(f),
        }
    }
}

impl PlanFile {
    /// Parses the bytes of a file, in the format of its extension. It reads no table.
    ///
    /// `path` starts from the asset root, and the plan's tables are relative to it.
    pub fn parse(path: impl Into<FilePath>, bytes: impl AsRef<[u8]>) -> Result<Self, Diagnostics> {
        let (document, root, warnings) = PlanDocument::read(path.into(), bytes.as_ref())?;
        let mut check = Checker {
            document: &document,
            root: &root,
            has_rates: sources(&document, &root).any(|(own, _)| own.rate.is_some()),
            errors: Vec::new(),
        };
        check.stages();
        check.trades();
        check.start();
        let (sources, clock, goals) = (check.sources(), check.clock(), check.goals());
        if !check.errors.is_empty() {
            return Err(check.errors.into_iter().collect());
        }
        Ok(Self(Arc::new(ParsedPlan {
            document,
            root,
            sources,
            clock,
            goals,
            warnings,
        })))
    }

    /// The path of the file.
    pub fn path(&self) -> FilePath {
        self.0.root.file()
    }

    /// Its `name`, or else its path.
    pub fn name(&self) -> &str {
        let name = self.0.document.name.as_deref();
        name.unwrap_or(self.path().as_str())
    }

    /// The table and the rate of each source, in order. A library must have these tables.
    pub fn sources(&self) -> &[(TablePath, Option<Rate>)] {
        &self.0.sources
    }

    /// The unit to show its times in. `None` if it has no rates, and counts kills.
    pub fn time_unit(&self) -> Option<TimeUnit> {
        Rate::common_unit(self.0.sources.iter().filter_map(|(_, rate)| *rate))
    }

    /// Each bound of its `goals`.
    pub fn goals(&self) -> &[PlanGoal] {
        &self.0.goals
    }

    /// The warnings from parsing.
    pub fn warnings(&self) -> &Diagnostics {
        &self.0.warnings
    }

    /// What it says, and its place.
    pub(crate) fn written(&self) -> (&PlanDocument, &Site) {
        (&self.0.document, &self.0.root)
    }

    /// Where the plan's end is written: its `until`, or else its stages.
    pub(crate) fn end(&self) -> Site {
        let has_until = self.0.document.until.is_some();
        self.0.root.key(if has_until { "until" } else { "stages" })
    }
}

/// The sources of all stages, each with its place.
pub(super) fn sources<'d>(
    document: &'d PlanDocument,
    root: &Site,
) -> impl Iterator<Item = (&'d SourceDefinition, Site)> {
    let stages = document.stages.iter().enumerate();
    stages.flat_map(|(index, stage)| {
        let list = root.key("stages").index(index).key("sources");
        let sources = stage.sources.iter().enumerate();
        sources.map(move |(index, source)| (source, list.index(index)))
    })
}

struct Checker<'a> {
    document: &'a PlanDocument,
    root: &'a Site,
    has_rates: bool,
    errors: Vec<Diagnostic>,
}

impl Checker<'_> {
    fn refuse(&mut self, site: &Site, message: impl Into<String>, help: impl Into<String>) {
        self.errors
            .push(site.error(Problem::new(message).help(help)));
    }

    fn report<T>(&mut self, site: &Site, result: Result<T, impl Into<Problem>>) -> Option<T> {
        let result = result.map_err(|problem| self.errors.push(site.error(problem.into())));
        result.ok()
    }

    fn stages(&mut self) {
        const SOURCE: &str = "add one with a `table`";
        const UNTIL: &str = "an `until`, such as \"owned('key') >= 3\"";
        let (stages, list) = (&self.document.stages, self.root.key("stages"));
        if stages.is_empty() {
            let help = "add one with `sources` and `until`";
            self.refuse(&list, "this plan has no stage", help);
        }
        for (index, stage) in stages.iter().enumerate() {
            let site = list.index(index);
            if stage.sources.is_empty() {
                self.refuse(&site.key("sources"), "this stage has no source", SOURCE);
            } else if stage.sources.len() > 1 && !self.has_rates {
                self.refuse(
                    &site.key("sources").index(1),
                    "without rates, a stage can have only one source",
                    "give every source a `rate`, such as \"60/h\"",
                );
            }
            if stage.until.is_none() && index + 1 < stages.len() {
                let message = "this stage never ends, so the next one is never played";
                self.refuse(&site, message, format!("give it {UNTIL}"));
            } else if stage.until.is_none() && self.document.until.is_none() {
                let help = format!("give it or the plan {UNTIL}");
                self.refuse(&site, "this stage never ends", help);
            }
        }
    }

    fn sources(&mut self) -> Vec<(TablePath, Option<Rate>)> {
        let mut all = Vec::new();
        for (source, site) in sources(self.document, self.root) {
            self.amounts(&source.cost, &site.key("cost"));
            let rate = source
                .rate
                .as_ref()
                .map(|rate| rate.to_string().parse::<Rate>());
            if rate.is_none() && self.has_rates {
                self.refuse(
                    &site,
                    "this source has no `rate`, and others have one",
                    "give every source a rate such as \"60/h\", or none",
                );
            }
            let rate = rate.and_then(|rate| self.report(&site.key("rate"), rate));
            let table = if source.table.starts_with('#') {
                let problem = Problem::new("a plan has no tables of its own");
                Err(problem.help(format!(
                    "name the file, as in `boss.loot.ron{}`",
                    source.table
                )))
            } else {
                self.root.file().resolve(&source.table)
            };
            let table = table.and_then(|table| match table.file.is_plan() {
                true => Err(Problem::new("this is a plan, and a source must be a table")
                    .help("copy that plan's stages into this one")),
                false => Ok(table),
            });
            let table = self.report(&site.key("table"), table);
            all.extend(table.map(|table| (table, rate)));
        }
        all
    }

    fn amounts(&mut self, amounts: &Amounts, site: &Site) {
        for (item, amount) in amounts {
            if *amount == 0 {
                let help = "write 1 or more, or remove it";
                self.refuse(&site.name(item), "this amount is 0", help);
            } else if *amount > Limit::Amount.max() {
                let problem = Problem::exceeds(Limit::Amount);
                self.errors.push(site.name(item).error(problem));
            }
        }
    }

    fn start(&mut self) {
        for (item, amount) in &self.document.start {
            if *amount > Limit::Amount.max() {
                let site = self.root.key("start").name(item);
                self.errors
                    .push(site.error(Problem::exceeds(Limit::Amount)));
            }
        }
        let sizes = 1..=Encounter::MAX_PARTY;
        if self
            .document
            .party
            .is_some_and(|size| !sizes.contains(&size))
        {
            let message = format!("a party has from 1 to {} players", grouped(sizes.end()));
            let help = "for a player who is alone, leave `party` out";
            self.refuse(&self.root.key("party"), message, help);
        }
    }

    fn trades(&mut self) {
        let (trades, list) = (&self.document.trades, self.root.key("trades"));
        for (index, trade) in trades.iter().enumerate() {
            let site = list.index(index);
            self.amounts(&trade.give, &site.key("give"));
            self.amounts(&trade.get, &site.key("get"));
            if trade_loops::net(&trade.give, &trade.get).next().is_none() {
                self.refuse(
                    &site,
                    "this trade takes nothing in the end, so it would never stop",
                    "`give` needs more of some item than `get` gives back",
                );
                return;
            }
        }
        if let Some((index, items)) = trade_loops::find(trades) {
            let items: Vec<_> = items.iter().map(|item| format!("`{item}`")).collect();
            self.refuse(
                &list.index(index),
                format!("the trades go in a loop: {}", items.join(" to ")),
                "every trade is made as often as it can be; keep only the way that the player wants",
            );
        }
    }

    fn clock(&mut self) -> Option<f64> {
        let seconds = match self.document.clock.as_ref()? {
            Value::Number(seconds) => Ok(*seconds),
            Value::Text(text) => text.parse().map(TimeSpan::seconds),
        };
        self.report(&self.root.key("clock"), seconds)
    }

    fn goals(&mut self) -> Vec<PlanGoal> {
        let mut goals = Vec::new();
        for (index, goal) in self.document.goals.iter().enumerate() {
            self.goal(goal, &self.root.key("goals").index(index), &mut goals);
        }
        goals
    }

    fn goal(&mut self, goal: &PlanGoalDefinition, site: &Site, goals: &mut Vec<PlanGoal>) {
        let bounds = [
            ("mean_max", None, &goal.mean_max),
            ("p50_max", Some(0.5), &goal.p50_max),
            ("p90_max", Some(0.9), &goal.p90_max),
            ("p99_max", Some(0.99), &goal.p99_max),
        ];
        if bounds.iter().all(|(.., most)| most.is_none()) {
            let help = "add `mean_max`, `p50_max`, `p90_max` or `p99_max`";
            self.refuse(site, "this goal asks for nothing", help);
        }
        for (key, share, most) in bounds {
            let most = most.as_ref().map(|most| self.play_time(most));
            if let Some(most) = most.and_then(|most| self.report(&site.key(key), most)) {
                goals.push(PlanGoal {
                    share,
                    most,
                    location: Location::of(site.key(key)),
                });
            }
        }
    }

    fn play_time(&self, value: &Value) -> Result<PlayTime, Problem> {
        let text = value.to_string();
        let kills = match value {
            Value::Number(kills) => Ok(*kills),
            Value::Text(text) => parse_number(text),
        };
        match (self.has_rates, text.parse::<TimeSpan>(), kills) {
            (true, Ok(span), _) => Ok(PlayTime::Time(span)),
            (true, _, Ok(_)) => Err(Problem::new("this plan has rates, so a goal needs a unit")
                .help(format!("write a time, such as \"{text}h\""))),
            (false, Ok(_), _) => Err(Problem::new("this plan has no rates, so it counts kills")
                .help("write a number of kills, or give every source a `rate`")),
            (false, _, Ok(kills @ 0.0..)) => Ok(PlayTime::Kills(kills)),
            (false, _, Ok(_)) => Err(Problem::new("this must be a number from 0 up")),
            (true, Err(error), _) | (false, _, Err(error)) => Err(error.into()),
        }
    }
}

impl From<NumberError> for Problem {
    fn from(error: NumberError) -> Self {
        Self::new(error.to_string())
    }
}
