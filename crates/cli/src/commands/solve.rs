//! `loot solve`.

use std::path::PathBuf;

use bevy_loot_core::{
    Symbol, Table,
    analysis::{
        self, Parameter, ParameterError, ParameterKey, Solution, SolveGoal, SolveReport,
        StackFilter, StackNames,
    },
    format::Syntax,
    internal::{ParameterExt, SyntaxExt},
    odds::{GoalBound, GoalStatus, GoalSubject},
    table::Unit,
};
use clap::{
    ArgGroup,
    builder::{PossibleValue, PossibleValuesParser, TypedValueParser},
};
use serde_json::{Value, json};

use crate::{
    failure::{CommandResult, ExitStatus, Failure},
    flags::{self, ScenarioFlags},
    project::{LoadFlags, Project},
    render::{
        output,
        page::Page,
        solve::{advice_without_cell, describe_goal, describe_trial},
        view,
    },
};

/// Which weight, chance or pity number meets this goal?
///
/// Finds the value that only just meets it, in the file's own spelling. It changes no file.
#[derive(clap::Args)]
#[command(
    group(ArgGroup::new("subject")),
    group(ArgGroup::new("goal").required(true)),
    after_help = "Examples:
  loot solve boss.loot.ron --item wand --share 90% --by 60
  loot solve boss.loot.ron --item wand --chance-min 5% --rule wands --vary weight
  loot solve banner.loot.ron --pity five_star --share 99% --by 80 --vary soft_start
  loot solve banner.loot.ron --item moon_empress --amount 7 --by 700 --counter banner_legendary --vary soft_start
  loot solve wolf.loot.ron --value-max 40 --rule fang"
)]
pub struct SolveCommand {
    /// A table file, or file#name
    table: PathBuf,
    /// The item that the goal is about, counted in kills
    #[arg(long, value_name = "ID", group = "subject")]
    item: Option<String>,
    /// The rarity that the goal is about; all its items count together
    #[arg(long, value_name = "NAME", group = "subject")]
    rarity: Option<String>,
    /// The pity counter that the goal is about, counted in draws
    #[arg(
        long,
        value_name = "NAME",
        group = "subject",
        conflicts_with = "no_pity"
    )]
    pity: Option<String>,
    /// The goal: players have it by this kill or draw
    #[arg(long, value_name = "N", group = "goal", value_parser = flags::kills())]
    by: Option<u64>,
    /// The share of players that --by is for
    #[arg(long, default_value = "90%", value_parser = flags::chance, conflicts_with_all = NOT_WAITS)]
    share: f64,
    /// The amount that --by is for
    #[arg(long, value_name = "N", default_value = "1", value_parser = flags::kills(), conflicts_with_all = NOT_WAITS, conflicts_with = "pity")]
    amount: u64,
    /// The goal: the chance is at least this
    #[arg(long, value_name = "CHANCE", group = "goal", value_parser = flags::chance)]
    chance_min: Option<f64>,
    /// The goal: the chance is at most this
    #[arg(long, value_name = "CHANCE", group = "goal", value_parser = flags::chance)]
    chance_max: Option<f64>,
    /// The goal: the mean amount of a kill is at least this
    #[arg(long, value_name = "N", group = "goal", value_parser = flags::not_negative, conflicts_with = "pity")]
    mean_min: Option<f64>,
    /// The goal: the mean amount of a kill is at most this
    #[arg(long, value_name = "N", group = "goal", value_parser = flags::not_negative, conflicts_with = "pity")]
    mean_max: Option<f64>,
    /// The goal: the mean value of a whole kill is at least this
    #[arg(long, value_name = "N", group = "goal", value_parser = flags::not_negative, conflicts_with = "subject")]
    value_min: Option<f64>,
    /// The goal: the mean value of a whole kill is at most this
    #[arg(long, value_name = "N", group = "goal", value_parser = flags::not_negative, conflicts_with = "subject")]
    value_max: Option<f64>,
    /// The key to change [default: the rule's weight in a pick, else its chance; for a counter,
    /// hard]
    #[arg(long, value_name = "KEY", value_parser = key_parser())]
    vary: Option<ParameterKey>,
    /// The rule to change: its id, its item, or its place, as in drops[0].pick[2]
    /// [default: the rule of --item]
    #[arg(long, value_name = "RULE", conflicts_with = "counter")]
    rule: Option<String>,
    /// The counter to change [default: that of --pity, else the table's only one]
    #[arg(long, value_name = "NAME")]
    counter: Option<String>,
    #[command(flatten)]
    scenario: ScenarioFlags,
    #[command(flatten)]
    load: LoadFlags,
    /// Prints one JSON document
    #[arg(long, display_order = 70)]
    json: bool,
}

const NOT_WAITS: [&str; 6] = [
    "chance_min",
    "chance_max",
    "mean_min",
    "mean_max",
    "value_min",
    "value_max",
];

fn key_parser() -> impl TypedValueParser<Value = ParameterKey> {
    let keys = ParameterKey::ALL.iter().copied();
    let names = keys.clone().map(|key| match key {
        ParameterKey::SoftStart => PossibleValue::new(key.name()).alias("soft-start"),
        _ => PossibleValue::new(key.name()),
    });
    PossibleValuesParser::new(names).map(move |name| {
        let key = keys
            .clone()
            .find(|key| key.name() == name.replace('-', "_"));
        key.expect("clap has checked the name")
    })
}

impl SolveCommand {
    pub fn run(self) -> CommandResult {
        let (project, table) = Project::open_table(&self.table, &self.load)?;
        output::warn_of_custom_rules(table.missing_rules());
        let subject = self.subject(&table)?;
        let encounter = self.scenario.encounter(&project, &table)?;
        let goal = SolveGoal::new(subject, self.bound(), encounter);
        let parameter = self.parameter(&table)?;
        let report = analysis::solve(project.library(), &table, &parameter, &goal);

        let file = match parameter.table_without_cell() {
            Some(table) => project.display_path(table.file),
            None => project.display_path(parameter.location.file()),
        };
        let is_solvable = !matches!(report.solution, Solution::Impossible(_));
        if self.json {
            output::json(&json(&report, &parameter, &file, is_solvable))?;
        } else {
            let mut page = page(&report, &parameter, &file, &goal, &subject.unit_in(&table));
            view::add_assumptions(&mut page, &report.assumes);
            let has_pity = table.dependencies().pity && !self.scenario.no_pity;
            if !is_solvable && parameter.key.is_on_rule() && has_pity {
                page.aside(
                    "A pity counter may decide this instead: try --vary base, step, soft_start or hard.",
                );
            }
            page.print()?;
        }
        Ok(ExitStatus::success_if(is_solvable))
    }

    fn subject(&self, table: &Table) -> Result<GoalSubject, Failure> {
        if let Some(item) = &self.item {
            Ok(GoalSubject::Item(flags::find(
                "item",
                item,
                &table.items(),
            )?))
        } else if let Some(name) = &self.rarity {
            let known = StackNames::new([table]).rarities(&StackFilter::default());
            Ok(GoalSubject::Rarity(flags::find("rarity", name, &known)?))
        } else if self.pity.is_some() {
            Ok(GoalSubject::Counter(find_counter(
                table,
                self.pity.as_deref(),
            )?))
        } else if self.value_min.or(self.value_max).is_some() {
            Ok(GoalSubject::Value)
        } else {
            Err(Failure::usage(
                "say what the goal is about, with --item, --rarity or --pity",
            ))
        }
    }

    fn bound(&self) -> GoalBound {
        if let Some(most) = self.by {
            GoalBound::wait(self.amount, self.share, most)
        } else if let Some(min) = self.mean_min.or(self.value_min) {
            GoalBound::MeanAtLeast(min)
        } else if let Some(max) = self.mean_max.or(self.value_max) {
            GoalBound::MeanAtMost(max)
        } else if let Some(min) = self.chance_min {
            GoalBound::ChanceAtLeast(min)
        } else {
            GoalBound::ChanceAtMost(self.chance_max.expect("clap requires one goal"))
        }
    }

    fn parameter(&self, table: &Table) -> Result<Parameter, Failure> {
        let is_on_rule = match self.vary {
            Some(key) => key.is_on_rule(),
            None => self.rule.is_some() || (self.pity.is_none() && self.counter.is_none()),
        };
        if !is_on_rule {
            if self.rule.is_some() {
                return Err(Failure::usage(
                    "with --rule, --vary must be weight or chance",
                ));
            }
            let counter = find_counter(table, self.counter.as_deref().or(self.pity.as_deref()))?;
            let key = self.vary.unwrap_or(ParameterKey::Hard);
            return Parameter::on_counter(table, counter, key)
                .map_err(|error| Failure::usage(error.to_string()));
        }
        if self.counter.is_some() {
            return Err(Failure::usage(
                "with --counter, --vary must be base, step, soft_start or hard",
            ));
        }
        let rule = self.rule.as_ref().or(self.item.as_ref());
        let rule = rule.ok_or(Failure::usage("say which rule to change, with --rule"))?;
        Parameter::on_rule(table, rule, self.vary).map_err(|error| match error {
            ParameterError::UnknownRule(known) => Failure::unknown("rule", rule, known),
            ParameterError::AmbiguousRule(places) => Failure::usage(format!(
                "`{rule}` matches {} rules; give --rule one, such as {}",
                places.len(),
                places[..places.len().min(10)].join(" or ")
            )),
            error => Failure::usage(error.to_string()),
        })
    }
}

/// Finds a counter by name. Without a name, the table must have exactly one.
fn find_counter(table: &Table, name: Option<&str>) -> Result<Symbol, Failure> {
    let counters = table.counters();
    match (name, &counters[..]) {
        (None, [only]) => Ok(*only),
        (None, []) => Err(Failure::usage("this table has no pity counter")),
        (None, _) => Err(Failure::usage(
            "this table has several pity counters; say which to change, with --counter",
        )),
        (Some(name), _) => flags::find("pity counter", name, &counters),
    }
}

fn json(report: &SolveReport, parameter: &Parameter, file: &str, is_solvable: bool) -> Value {
    let (value, trial) = match report.solution {
        Solution::Value(value, trial) => (Some(value), Some(trial)),
        _ => (None, None),
    };
    json!({
        "solvable": is_solvable,
        "key": parameter.key.name(),
        "file": file,
        "place": parameter.place,
        "patch": value.and_then(|value| parameter.patch(value)),
        "value": value,
        "text": value.map(|value| parameter.value(value).to_string()),
        "reached": trial.map(|trial| trial.share.value),
        "exact": trial.unwrap_or(report.now).share.exact,
        "low": trial.map(|trial| trial.share.interval.low),
        "high": trial.map(|trial| trial.share.interval.high),
        "now": report.now.share.value,
        "met_now": report.now.status == GoalStatus::Met,
        "assumes": report.assumes,
    })
}

fn page(
    report: &SolveReport,
    parameter: &Parameter,
    file: &str,
    goal: &SolveGoal,
    unit: &Unit,
) -> Page {
    let key = parameter.written_key();
    let location = &parameter.location;
    let is_sheet = Syntax::of_sheet(location.file()).is_some();
    let cell = location.key(parameter.key.name()).cell();
    let without_cell = parameter.table_without_cell();
    let place = match (cell, location.line()) {
        _ if without_cell.is_some() => {
            let table = without_cell.and_then(|table| table.name);
            let table = table.map(|name| format!("#{name}")).unwrap_or_default();
            format!("the drop `{}` of {file}{table}", parameter.name)
        }
        (Some(cell), _) if parameter.written.is_some() => format!("{cell} of {file}"),
        (Some(cell), _) => format!("the row of {cell} in {file}"),
        (None, Some(line)) if is_sheet => format!("`{}` in line {line} of {file}", parameter.name),
        _ => format!("{} in {file}", location.keys()),
    };
    let assignment = |number| parameter.assignment(&parameter.typed(&parameter.value(number)));
    let result = |trial| describe_trial(goal, trial, unit);

    let mut page = Page::default();
    page.text(format!("Goal: {}.", describe_goal(goal, unit)));
    let written = match &parameter.written {
        Some(value) => parameter.assignment(&parameter.typed(value)),
        None => format!("no `{key}`"),
    };
    page.text(format!("Now, with {written}, {}.", result(report.now)));
    match report.solution {
        Solution::Value(value, trial) => {
            page.good(format!("Set {} on {place}.", assignment(value)));
            page.text(format!("Then {}.", result(trial)));
            if let Some(advice) = advice_without_cell(parameter, value) {
                page.text(format!("The sheet cannot take it: {advice}."));
            }
        }
        Solution::Any => page.good(format!("Any `{key}` on {place} meets the goal.")),
        Solution::Impossible(Some((value, trial))) if trial.status == GoalStatus::Undecided => {
            page.warning(format!("The estimates are not precise enough to show that any `{key}` on {place} meets the goal."));
            page.text(format!("With {}, {}.", assignment(value), result(trial)));
        }
        Solution::Impossible(closest) => {
            page.bad(format!("No `{key}` on {place} can meet the goal."));
            if let Some((value, trial)) = closest
                && (trial.share.value - report.now.share.value).abs() > 1e-12
            {
                page.text(format!("With {}, {}.", assignment(value), result(trial)));
            }
        }
    }
    page
}
