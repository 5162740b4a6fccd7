//! Finds the values that meet a goal, each with the edits that apply it.

use std::collections::BTreeMap;

use bevy_loot_core::{
    ItemId, Rarity, Symbol,
    analysis::{self, Parameter, Runner, Solution, SolveGoal, SolveReport},
    format::{FilePath, parse_chance},
    internal::ParameterExt,
    odds::{GoalBound, GoalStatus, GoalSubject},
    table::Unit,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    api_error::{ApiError, ApiResult},
    editing,
    job::Job,
    questions::count,
    subject::{Subject, SubjectRequest},
};
use crate::editing::{Edit, KeyPath};
use crate::{
    flags,
    render::solve::{advice_without_cell, describe_goal, describe_trial},
};

const MAX_PARAMETERS: usize = 12;

#[derive(Deserialize, JsonSchema)]
pub struct SolveRequest {
    table: SubjectRequest,
    goal: GoalRequest,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum GoalRequest {
    /// The index of one of the table's own goals.
    Own(usize),
    Asked {
        about: About,
        bound: Bound,
    },
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum About {
    Item(ItemId),
    Rarity(Rarity),
    Counter(Symbol),
}

/// Its numbers are as the designer typed them.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Bound {
    Wait {
        share: String,
        amount: String,
        by: String,
    },
    ChanceMin(String),
    ChanceMax(String),
    MeanMin(String),
    MeanMax(String),
}

impl GoalRequest {
    fn goal(&self, subject: &Subject) -> ApiResult<SolveGoal> {
        let occasion = subject.encounter.occasion;
        let (about, bound) = match self {
            Self::Asked { about, bound } => (about, bound.parse()?),
            Self::Own(index) => {
                let goals = subject.table.goals_as(occasion);
                let goal = goals
                    .get(*index)
                    .ok_or_else(|| ApiError::invalid("the table no longer has this goal"))?;
                return Ok(SolveGoal::from_result(goal, occasion));
            }
        };
        let about = match (about, bound) {
            (About::Item(item), _) => GoalSubject::Item(*item),
            (About::Rarity(rarity), _) => GoalSubject::Rarity(*rarity),
            (
                _,
                GoalBound::AmountBy { .. } | GoalBound::MeanAtLeast(_) | GoalBound::MeanAtMost(_),
            ) => {
                return Err(ApiError::invalid(
                    "a pity counter has no amount; ask about one of its items",
                ));
            }
            (About::Counter(name), _) => GoalSubject::Counter(*name),
        };
        Ok(SolveGoal::new(about, bound, subject.encounter.clone()))
    }
}

impl Bound {
    fn parse(&self) -> ApiResult<GoalBound> {
        let chance = |text: &str| parse_chance(text).map_err(ApiError::invalid);
        let mean = |text: &str| flags::not_negative(text).map_err(ApiError::invalid);
        Ok(match self {
            Self::Wait { share, amount, by } => {
                let share = flags::chance(share).map_err(ApiError::invalid)?;
                GoalBound::wait(count(amount)?, share, count(by)?)
            }
            Self::ChanceMin(text) => GoalBound::ChanceAtLeast(chance(text)?),
            Self::ChanceMax(text) => GoalBound::ChanceAtMost(chance(text)?),
            Self::MeanMin(text) => GoalBound::MeanAtLeast(mean(text)?),
            Self::MeanMax(text) => GoalBound::MeanAtMost(mean(text)?),
        })
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Solutions {
    revision: u64,
    goal: String,
    now: String,
    is_met: bool,
    /// What the answers assume, as phrases.
    assumes: Vec<String>,
    answers: Vec<SolvedNumber>,
    /// How many numbers were not tried.
    left_out: usize,
}

#[derive(Serialize, JsonSchema)]
struct SolvedNumber {
    /// The rule or the counter that has it.
    name: String,
    key: &'static str,
    file: FilePath,
    /// Its cell or its line, if it has one.
    place: Option<String>,
    written: Option<String>,
    /// The value that meets the goal, if there is one.
    value: Option<String>,
    /// The edits that set that value.
    edits: Option<BTreeMap<FilePath, Edit>>,
    /// Why those edits cannot be made.
    obstacle: Option<String>,
    result: String,
}

pub fn solve(job: &Job, request: SolveRequest) -> ApiResult<Solutions> {
    // An answer is applied only to the text that it was found for.
    let revision = job.session().revision;
    let subject = request.table.find(job)?;
    let table = &subject.table;
    if !subject.library.errors(table.path()).is_empty() {
        return Err(ApiError::invalid("Fix the table's errors first."));
    }
    let goal = request.goal.goal(&subject)?;
    let mut parameters = analysis::parameters_for(&subject.library, table, goal.subject);
    let left_out = parameters.len().saturating_sub(MAX_PARAMETERS);
    parameters.truncate(MAX_PARAMETERS);
    let reports = job.map(&parameters, "numbers", |parameter| {
        analysis::solve(&subject.library, table, parameter, &goal)
    });
    let now = reports.first().map(|report| report.now);
    let now =
        now.ok_or_else(|| ApiError::invalid("No weight, chance or pity number decides this."))?;
    let unit = goal.subject.unit_in(table);
    let answers = parameters.iter().zip(&reports);
    let answers = answers.map(|(parameter, report)| answer(job, parameter, report, &goal, &unit));
    Ok(Solutions {
        revision,
        goal: describe_goal(&goal, &unit),
        now: describe_trial(&goal, now, &unit),
        is_met: now.status == GoalStatus::Met,
        assumes: Vec::from_iter(reports[0].assumes.iter().map(ToString::to_string)),
        answers: answers.collect(),
        left_out,
    })
}

fn answer(
    job: &Job,
    parameter: &Parameter,
    report: &SolveReport,
    goal: &SolveGoal,
    unit: &Unit,
) -> SolvedNumber {
    let (mut value, mut edits, mut advice) = (None, None, None);
    let result = match report.solution {
        Solution::Value(number, trial) => {
            value = Some(parameter.value(number).to_string());
            advice = advice_without_cell(parameter, number);
            let (files, path) = parameter.places();
            let edit = Edit::SetNumber {
                path: KeyPath(path),
                key: parameter.key.name().to_owned(),
                number,
            };
            // A number in a mapped sheet is in none of them, and is changed by hand.
            edits = (files.contains(&parameter.location.file()))
                .then(|| files.into_iter().map(|file| (file, edit.clone())).collect());
            format!("Then {}.", describe_trial(goal, trial, unit))
        }
        Solution::Any => "Any value meets the goal.".into(),
        Solution::Impossible(Some((_, trial))) if trial.status == GoalStatus::Undecided => {
            "The estimates are not precise enough to find a value.".into()
        }
        Solution::Impossible(_) => "No value meets the goal.".into(),
    };
    let tried = edits
        .as_ref()
        .map(|edits| editing::edited(&job.session(), edits));
    let location = &parameter.location;
    let line = || Some(format!("line {}", location.line()?));
    let (file, place) = match parameter.table_without_cell() {
        Some(table) => (table.file, table.name.map(|name| format!("#{name}"))),
        None => (
            location.file(),
            location.key(parameter.key.name()).cell().or_else(line),
        ),
    };
    SolvedNumber {
        obstacle: advice.or(tried.and_then(Result::err).map(|error| error.message)),
        name: parameter.name.to_string(),
        key: parameter.key.name(),
        file,
        place,
        written: parameter.written.as_ref().map(ToString::to_string),
        value,
        edits,
        result,
    }
}
