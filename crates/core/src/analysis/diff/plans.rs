//! What an edit did to a plan and its goals.

use serde::Serialize;

use super::{
    keys::{KeyChange, KeyChanges},
    pairs::DiffStatus,
};
use crate::{
    Diagnostics, Library,
    analysis::{
        need::NeedUnit,
        plan::{PlanReport, plan},
        plan_goals::{PlanGoalResult, plan_goals},
        scenario::Scenario,
    },
    format::TimeUnit,
    odds::{Change, ChangeKind, Figure, GoalStatus},
    plan::{Plan, PlanFile},
    support::collections::IndexSet,
    table::Unit,
};

/// One version of a plan file, with the tables of that version.
#[derive(Clone, Debug)]
pub struct PlanVersion {
    file: PlanFile,
    plan: Result<Plan, Diagnostics>,
}

impl PlanVersion {
    /// Joins the file with its tables. If that fails, the diff reports why.
    pub fn new(file: &PlanFile, library: &Library, scenario: &Scenario) -> Self {
        Self {
            file: file.clone(),
            plan: scenario.plan(file, library),
        }
    }

    fn play(&self) -> Result<Played, String> {
        let linked = self.plan.as_ref().map_err(|errors| {
            Vec::from_iter(errors.iter().map(|error| &*error.message)).join("; ")
        })?;
        let report = plan(linked).map_err(|error| error.to_string())?;
        let goals = plan_goals(&self.file, linked, &report);
        Ok(Played { report, goals })
    }

    fn has_tables_of(&self, other: &Self) -> bool {
        match (&self.plan, &other.plan) {
            (Ok(own), Ok(other)) => {
                let mut pairs = own.tables().zip(other.tables());
                own.tables().count() == other.tables().count()
                    && pairs.all(|(own, other)| own.is_same(other) || own.is_written_like(other))
            }
            (own, other) => own.is_err() && other.is_err(),
        }
    }
}

struct Played {
    report: PlanReport,
    goals: Vec<PlanGoalResult>,
}

/// One plan, before and after an edit.
#[derive(Clone, Debug, Default)]
pub struct PlanPair {
    /// What the report calls the plan.
    pub name: String,
    /// The version before the edit. `None` if the plan was added.
    pub old: Option<PlanVersion>,
    /// The version after the edit. `None` if the plan was removed.
    pub new: Option<PlanVersion>,
}

/// A plan whose file or tables an edit reaches.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PlanDiff {
    /// The [name](PlanPair::name) of the plan.
    pub plan: String,
    /// Whether it exists in both versions.
    pub status: DiffStatus,
    /// The figures that moved, in kills or hours. It is empty unless both versions can be played, and
    /// both count kills or both count hours.
    pub changes: Vec<Change>,
    /// The goals that are new, or that have another status than before.
    pub goals: Vec<PlanGoalChange>,
    /// Why the new version cannot be played, if it cannot.
    pub problem: Option<String>,
    /// The mean wait of the new version, if there is no old one to compare it with.
    pub new_mean: Option<Figure>,
    /// What the waits count.
    pub unit: NeedUnit,
    /// False if a wait is an estimate, in which a small change cannot be seen.
    pub exact: bool,
    /// The unit that the plan's rates are written in.
    #[serde(skip)]
    pub time_unit: Option<TimeUnit>,
    /// What the plan calls a kill.
    #[serde(skip)]
    pub kill: Unit,
}

/// A goal of a plan whose status an edit changes.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PlanGoalChange {
    /// Its status before the edit. `None` if the goal is new, or could not be measured.
    pub before: Option<GoalStatus>,
    /// Its result after the edit.
    pub after: PlanGoalResult,
}

/// The plan's changes and those of its own keys. `None` if the edit does not reach it.
pub(super) fn compare(pair: &PlanPair) -> Option<(PlanDiff, Vec<KeyChange>)> {
    let mut keys = Vec::new();
    if let (Some(old), Some(new)) = (&pair.old, &pair.new) {
        keys = KeyChanges::of_plans([&old.file, &new.file]).list;
        keys.iter_mut()
            .for_each(|key| key.file.clone_from(&pair.name));
        if keys.is_empty() && old.has_tables_of(new) {
            return None;
        }
    }
    let last = pair.new.as_ref().or(pair.old.as_ref())?;
    let time_unit = last.file.time_unit();
    let mut diff = PlanDiff {
        plan: pair.name.clone(),
        status: DiffStatus::of(pair.old.is_some(), pair.new.is_some()),
        changes: Vec::new(),
        goals: Vec::new(),
        problem: None,
        new_mean: None,
        unit: time_unit.map_or(NeedUnit::Kills, |_| NeedUnit::Hours),
        exact: true,
        time_unit,
        kill: last.plan.as_ref().map(Plan::unit).unwrap_or_default(),
    };
    match pair.new.as_ref().map(PlanVersion::play) {
        Some(Ok(new)) => diff.add_figures(pair.old.as_ref().and_then(|old| old.play().ok()), new),
        Some(Err(problem)) => diff.problem = Some(problem),
        None => {}
    }
    Some((diff, keys))
}

impl PlanDiff {
    fn add_figures(&mut self, old: Option<Played>, new: Played) {
        let old = old.filter(|old| old.report.wait.unit == new.report.wait.unit);
        self.exact = old.iter().chain([&new]).all(|own| own.report.wait.exact);
        match &old {
            Some(old) => self.changes = changes([&old.report, &new.report]),
            None => self.new_mean = Some(new.report.wait.mean),
        }
        for after in new.goals {
            let mut old_goals = old.iter().flat_map(|old| &old.goals);
            let same = old_goals.find(|old| {
                old.goal.share == after.goal.share
                    && old.goal.most.value() == after.goal.most.value()
            });
            let before = same.map(|old| old.status);
            if before != Some(after.status) {
                self.goals.push(PlanGoalChange { before, after });
            }
        }
    }
}

fn changes(reports: [&PlanReport; 2]) -> Vec<Change> {
    let waits = reports.map(|report| &report.wait);
    let means = waits.map(|wait| wait.mean);
    let by_share = |share: u8| {
        let times = waits.map(|wait| wait.quantile(f64::from(share) / 100.0));
        Change::between(ChangeKind::PlanShare(share), times)
    };
    let worst = waits.map(|wait| Figure::exactly(wait.worst.unwrap_or(f64::INFINITY)));
    let mut changes = vec![
        Change::between(ChangeKind::PlanFinish, waits.map(|wait| wait.finish)),
        Change::between(ChangeKind::PlanMean, means),
        by_share(50).filter(|change| !change.follows(means)),
        by_share(90),
        by_share(99).filter(|change| !change.follows(means)),
        Change::between(ChangeKind::PlanWorst, worst)
            .filter(|_| waits.iter().all(|wait| wait.exact)),
    ];

    // A plan that some players never finish has no stages and no items.
    let [old, new] = reports;
    for stage in new.stages.iter().filter(|_| new.stages.len() > 1) {
        if let Some(before) = old.stages.iter().find(|old| old.name == stage.name) {
            let kind = ChangeKind::StageTime(stage.name.as_str().into());
            changes.push(Change::between(kind, [before.mean, stage.mean]));
        }
    }
    if reports.iter().all(|report| !report.stages.is_empty()) {
        for item in IndexSet::from_iter(new.items.iter().chain(&old.items).map(|flow| flow.item)) {
            let bought = reports.map(|report| {
                let flow = report.items.iter().find(|flow| flow.item == item);
                flow.map_or(Figure::exactly(0.0), |flow| flow.bought)
            });
            changes.push(Change::between(ChangeKind::Bought(item), bought));
        }
    }
    changes.into_iter().flatten().collect()
}
