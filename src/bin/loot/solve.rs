//! `loot solve`.

mod knob;

use std::path::PathBuf;

use bevy_loot::{
    Encounter, Symbol, Table,
    format::Syntax,
    odds::{GoalBound, GoalSubject},
};
use clap::ArgGroup;
use serde_json::json;

use self::knob::{Key, Knob};
use crate::{
    args::{self, Loading, Setting},
    failure::{Failure, Outcome, Status},
    figures::{grouped, percent},
    output,
    page::Page,
    project::{Project, warn_of_custom_rules},
};

/// Which weight, chance or pity number meets this goal?
///
/// Finds the value that only just meets it, to four significant figures. It changes no file.
#[derive(clap::Args)]
#[command(
    group(ArgGroup::new("subject").required(true)),
    group(ArgGroup::new("goal").required(true)),
    after_help = "Examples:
  loot solve boss.loot.ron --item wand --share 90% --by 60
  loot solve boss.loot.ron --item wand --chance-min 5% --rule wands --vary weight
  loot solve banner.loot.ron --pity five_star --share 99% --by 80 --vary soft_start"
)]
pub struct Solve {
    /// A table file, or file#name
    table: PathBuf,
    /// The item that the goal is about, counted in kills
    #[arg(long, value_name = "ID", group = "subject")]
    item: Option<String>,
    /// The pity counter that the goal is about, counted in draws
    #[arg(
        long,
        value_name = "NAME",
        group = "subject",
        conflicts_with = "no_pity"
    )]
    pity: Option<String>,
    /// The goal: players have it by this kill or draw
    #[arg(long, value_name = "N", group = "goal", value_parser = args::kills())]
    by: Option<u64>,
    /// The share of players that --by is for
    #[arg(long, default_value = "90%", value_parser = args::chance, conflicts_with_all = ["chance_min", "chance_max"])]
    share: f64,
    /// The goal: it comes at least this often
    #[arg(long, value_name = "CHANCE", group = "goal", value_parser = args::chance)]
    chance_min: Option<f64>,
    /// The goal: it comes at most this often
    #[arg(long, value_name = "CHANCE", group = "goal", value_parser = args::chance)]
    chance_max: Option<f64>,
    /// The key to change [default: the rule's weight in a pick, else its chance; for a counter, hard]
    #[arg(long, value_name = "KEY")]
    vary: Option<Key>,
    /// The rule to change: its id, its item, or its place, as in drops[0].pick[2] [default: the rule of --item]
    #[arg(long, value_name = "RULE", conflicts_with = "counter")]
    rule: Option<String>,
    /// The counter to change [default: that of --pity, else the table's only one]
    #[arg(long, value_name = "NAME")]
    counter: Option<String>,
    #[command(flatten)]
    setting: Setting,
    #[command(flatten)]
    loading: Loading,
    /// Prints one JSON document
    #[arg(long, display_order = 70)]
    json: bool,
}

struct Goal {
    subject: GoalSubject,
    bound: GoalBound,
    encounter: Encounter,
}

/// How a table does against the goal.
#[derive(Clone, Copy)]
struct Measure {
    /// The chance, or the share of players who have it in time.
    share: f64,
    is_met: bool,
    exact: bool,
}

impl Goal {
    fn measure(&self, table: &Table) -> Measure {
        let odds = table.odds(&self.encounter);
        let bevy_loot::odds::Measured {
            value: measured,
            exact,
        } = odds.measure(self.subject, self.bound);
        let share = match (self.bound, self.subject) {
            (GoalBound::WaitAtMost { most, .. }, GoalSubject::Item(item)) => {
                Some(odds.wait(item).chance_by(most))
            }
            (GoalBound::WaitAtMost { most, .. }, GoalSubject::Counter(name)) => odds
                .counter(name)
                .map(|counter| counter.fresh.chance_by(most)),
            _ => measured,
        };
        Measure {
            share: share.unwrap_or(0.0),
            is_met: self.bound.allows(measured),
            exact,
        }
    }

    fn in_words(&self, share: &str) -> String {
        let (name, unit) = match self.subject {
            GoalSubject::Item(item) => (item.as_str(), "kill"),
            GoalSubject::Counter(counter) => (counter.as_str(), "draw"),
            _ => ("it", "try"),
        };
        match self.bound {
            GoalBound::WaitAtMost { most, .. } => {
                format!(
                    "{share} of players have `{name}` by {unit} {}",
                    grouped(most)
                )
            }
            _ => format!("`{name}` comes at {share} a {unit}"),
        }
    }

    fn result(&self, measure: Measure) -> String {
        self.in_words(&percent(measure.share)) + if measure.exact { "" } else { " (simulated)" }
    }
}

enum Answer {
    Value(f64, Measure),
    /// Every value that was tried meets the goal.
    Any,
    /// None does. This one comes nearest.
    Impossible(Option<(f64, Measure)>),
}

impl Solve {
    pub fn run(self) -> Outcome {
        let (mut project, table) = Project::open_table(&self.table, &self.loading)?;
        warn_of_custom_rules(table.missing_rules());
        let subject = match (&self.item, &self.pity) {
            (Some(item), _) => GoalSubject::Item(args::item_of(&table, item)?),
            (None, name) => GoalSubject::Counter(counter_of(&table, name.as_deref())?),
        };
        let (bound, wanted) = match (self.by, self.chance_min, self.chance_max.unwrap_or(1.0)) {
            (Some(most), ..) => (
                GoalBound::WaitAtMost {
                    share: self.share,
                    most,
                },
                percent(self.share),
            ),
            (None, Some(least), _) => (
                GoalBound::ChanceAtLeast(least),
                format!("{} or more", percent(least)),
            ),
            (None, None, most) => (
                GoalBound::ChanceAtMost(most),
                format!("{} or less", percent(most)),
            ),
        };
        let goal = Goal {
            subject,
            bound,
            encounter: self.setting.encounter(&project, &table)?,
        };
        let knob = self.knob(&project, &table)?;
        let now = goal.measure(&table);
        let answer = search(&knob, &goal, |value| {
            Some(goal.measure(&knob.turn(&mut project, table.path(), value)?))
        });
        let status = Status::fine_if(!matches!(answer, Answer::Impossible(_)));

        let (file, key) = (project.shown(knob.location.file()), knob.written_key());
        let is_sheet = matches!(
            Syntax::of(knob.location.file()),
            Some(Syntax::Csv | Syntax::Tsv)
        );
        let place = match knob.location.line().filter(|_| is_sheet) {
            Some(line) => format!("line {line} of {file}"),
            None => format!("{} in {file}", knob.location.keys()),
        };
        if self.json {
            let found = if let Answer::Value(value, measure) = answer {
                Some((value, measure))
            } else {
                None
            };
            let document = json!({
                "solvable": status == Status::Fine, "key": knob.key.name(), "file": file,
                "place": knob.place, "value": found.map(|(value, _)| value), "reached": found.map(|(_, measure)| measure.share),
                "exact": found.map_or(now.exact, |(_, measure)| measure.exact), "now": now.share, "met_now": now.is_met,
            });
            return output::json(&document).map(|()| status);
        }
        let mut page = Page::default();
        page.text(format!("Goal: {}.", goal.in_words(&wanted)));
        let written = knob
            .written
            .as_ref()
            .map_or_else(|| format!("no `{key}`"), |value| knob.assignment(value));
        page.text(format!("Now, with {written}, {}.", goal.result(now)));
        match answer {
            Answer::Value(value, measure) => {
                page.good(format!(
                    "Set {} on {place}.",
                    knob.assignment(&knob.key.value(value))
                ));
                page.text(format!("Then {}.", goal.result(measure)));
            }
            Answer::Any => page.good(format!("Any `{key}` on {place} meets the goal.")),
            Answer::Impossible(nearest) => {
                page.bad(format!("No `{key}` on {place} can meet the goal."));
                if let Some((value, measure)) =
                    nearest.filter(|(_, measure)| (measure.share - now.share).abs() > 1e-12)
                {
                    page.text(format!(
                        "With {}, {}.",
                        knob.assignment(&knob.key.value(value)),
                        goal.result(measure)
                    ));
                }
                if knob.key.is_on_rule() && table.carried().pity && !self.setting.no_pity {
                    page.aside("A pity counter may decide this instead: try --vary base, step, soft_start or hard.");
                }
            }
        }
        page.print().map(|()| status)
    }

    fn knob(&self, project: &Project, table: &Table) -> Result<Knob, Failure> {
        let is_on_rule = self.vary.map_or(
            self.rule.is_some() || (self.item.is_some() && self.counter.is_none()),
            Key::is_on_rule,
        );
        let unused = if is_on_rule {
            self.counter.as_ref().map(|_| "--counter")
        } else {
            self.rule.as_ref().map(|_| "--rule")
        };
        if let Some(flag) = unused {
            return Err(Failure::usage(format!(
                "{flag} has no such key as --vary names"
            )));
        }
        if is_on_rule {
            let rule = self.rule.as_ref().or(self.item.as_ref());
            return Knob::on_rule(
                project,
                table,
                rule.ok_or(Failure::usage("say which rule to change, with --rule"))?,
                self.vary,
            );
        }
        let counter = counter_of(table, self.counter.as_deref().or(self.pity.as_deref()))?;
        Ok(Knob::on_counter(
            project,
            counter,
            self.vary.unwrap_or(Key::Hard),
        ))
    }
}

fn counter_of(table: &Table, written: Option<&str>) -> Result<Symbol, Failure> {
    let counters = table.counters();
    match (written, &counters[..]) {
        (None, [only]) => Ok(*only),
        (None, []) => Err(Failure::usage("this table has no pity counter")),
        (None, _) => Err(Failure::usage(
            "this table has several pity counters; say which to change, with --counter",
        )),
        (Some(name), _) => counters
            .iter()
            .copied()
            .find(|known| *known == name)
            .ok_or_else(|| Failure::unknown("pity counter", name, &counters)),
    }
}

/// Bisects the key's ladder of values, along which the odds move one way. `measure` gives `None` where the table does
/// not compile, which happens at the generous end, as with a `hard` too low for `keep_rate`.
fn search(knob: &Knob, goal: &Goal, mut measure: impl FnMut(f64) -> Option<Measure>) -> Answer {
    let mut ladder = knob.key.ladder();
    if knob.key.is_on_rule() {
        // The rule may be a rival of the goal's item, so the direction has to be measured.
        let [low, high] = [ladder[0], ladder[ladder.len() - 1]]
            .map(|value| measure(value).map(|found| found.share));
        if high > low {
            ladder.reverse();
        }
    }
    let wants_more = !matches!(goal.bound, GoalBound::ChanceAtMost(_));
    let mut is_generous =
        |index: usize| measure(ladder[index]).is_none_or(|found| found.is_met == wants_more);

    // Doubling from the generous end keeps clear of huge counters, which are slow to work out.
    let (mut low, mut high) = (0, 1);
    while high <= ladder.len() && is_generous(high - 1) {
        (low, high) = (high, high * 2);
    }
    high = (high - 1).min(ladder.len());
    while low < high {
        let middle = usize::midpoint(low, high);
        if is_generous(middle) {
            low = middle + 1
        } else {
            high = middle
        }
    }

    let generous = low;
    let index = if wants_more {
        generous.saturating_sub(1)
    } else {
        generous.min(ladder.len() - 1)
    };
    match measure(ladder[index]).map(|found| (ladder[index], found)) {
        Some((_, found))
            if found.is_met && generous == if wants_more { ladder.len() } else { 0 } =>
        {
            Answer::Any
        }
        Some((value, found)) if found.is_met => Answer::Value(value, found),
        nearest => Answer::Impossible(nearest),
    }
}
