//! A plan's figures with the drafts, beside those with the saved tables.

use std::collections::BTreeSet;

use bevy_loot_core::{
    Library,
    analysis::{self, Plan, PlanFile, PlanReport, Scenario},
    format::{FilePath, TablePath},
    internal::{ScenarioExt, TableExt},
    odds::{Figure, GoalStatus},
};
use indexmap::IndexSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    api_error::{ApiError, ApiResult},
    file_view::Problem,
    job::Job,
    plan_cache::PlanCache,
};
use crate::{
    editing::to_text,
    project::{
        Disk,
        files::{has_plan_name, is_plan_text},
    },
    render::{
        page::Page,
        plot::{Chart, ChartLine, line_name},
        view,
        wait::{Questions, WaitUnits, WaitView, rate_hint},
    },
};

#[derive(Default, Deserialize, JsonSchema)]
pub struct PlansRequest {
    /// Only the plans that use one of these files. The default is all of them.
    using: Option<BTreeSet<FilePath>>,
}

#[derive(Serialize, JsonSchema)]
pub struct NamedPlan {
    file: FilePath,
    name: String,
}

/// The plans under the asset root.
pub fn plans(job: &Job, request: PlansRequest) -> ApiResult<Vec<NamedPlan>> {
    let (disk, libraries) = {
        let session = job.session();
        (
            session.project.disk.clone(),
            [session.edited(), session.saved()],
        )
    };
    let mut plans = Vec::new();
    for file in disk.search_for(has_plan_name)? {
        let Some(bytes) = disk
            .read_plan(file)
            .ok()
            .filter(|bytes| is_plan_text(bytes))
        else {
            continue;
        };
        let parsed = PlanFile::parse(file, bytes).ok();
        let is_wanted = request.using.as_ref().is_none_or(|files| {
            let is_used = |library: &_| {
                parsed
                    .as_ref()
                    .is_some_and(|plan| uses(plan, library, files))
            };
            libraries.iter().any(|library| is_used(library))
        });
        if is_wanted {
            let name = parsed
                .as_ref()
                .map_or(file.as_str(), PlanFile::name)
                .to_owned();
            plans.push(NamedPlan { file, name });
        }
    }
    Ok(plans)
}

fn uses(file: &PlanFile, library: &Library, files: &BTreeSet<FilePath>) -> bool {
    let plan = Scenario::default().plan(file, library).ok();
    let tables = plan.iter().flat_map(Plan::tables);
    let mut sources = tables.flat_map(TableExt::sources);
    sources.any(|source| files.contains(&source.path()))
}

#[derive(Deserialize, JsonSchema)]
pub struct PlanRequest {
    file: FilePath,
    /// The drafts to count. The default is all of them.
    drafts: Option<BTreeSet<FilePath>>,
}

#[derive(Serialize, JsonSchema)]
pub struct PlanText {
    name: String,
    text: String,
    /// The tables of its sources.
    tables: Vec<TablePath>,
}

/// It is cheap, so that the page can follow the file with it.
pub fn plan_text(job: &Job, request: PlanRequest) -> ApiResult<PlanText> {
    let PlanRequest { file, .. } = request;
    let disk = job.session().project.disk.clone();
    let bytes = read(&disk, file)?;
    let parsed = PlanFile::parse(file, &bytes).ok();
    let sources = parsed.iter().flat_map(PlanFile::sources);
    Ok(PlanText {
        name: parsed
            .as_ref()
            .map_or(file.as_str(), PlanFile::name)
            .to_owned(),
        text: to_text(file, &bytes).unwrap_or_default(),
        tables: BTreeSet::from_iter(sources.map(|(table, _)| *table))
            .into_iter()
            .collect(),
    })
}

fn read(disk: &Disk, file: FilePath) -> ApiResult<Vec<u8>> {
    let bytes = disk.read_plan(file);
    bytes.map_err(|error| ApiError::invalid(format!("cannot read `{file}`: {error}")))
}

#[derive(Default, Serialize, JsonSchema)]
pub struct PlanView {
    problems: Vec<Problem>,
    /// Why it has no figures, if that is not one of the problems.
    failure: Option<String>,
    /// Whether a draft changes one of its tables.
    is_reached: bool,
    /// Whether the drafts make it miss a goal, or leave it without figures.
    is_broken_by_drafts: bool,
    /// What its times count, such as `hours`.
    units: String,
    /// The mean, the quantiles and the worst case.
    wait: Vec<Compared>,
    stages: Vec<ComparedRow>,
    /// What is gained, bought and spent of each.
    items: Vec<ComparedRow>,
    goals: Vec<PlanGoalView>,
    /// The curve, and what the figures assume.
    details: Page,
}

#[derive(Serialize, JsonSchema)]
struct Compared {
    now: String,
    /// With the saved tables, if it differs.
    saved: Option<String>,
}

impl Compared {
    fn new(now: String, saved: Option<String>) -> Self {
        let saved = saved.filter(|saved| *saved != now);
        Self { now, saved }
    }
}

#[derive(Serialize, JsonSchema)]
struct ComparedRow {
    name: String,
    figures: Vec<Compared>,
}

#[derive(Serialize, JsonSchema)]
struct PlanGoalView {
    goal: String,
    status: GoalStatus,
    saved_status: Option<GoalStatus>,
}

pub fn plan(job: &Job, request: PlanRequest) -> ApiResult<PlanView> {
    let (disk, cache, saved, edited) = {
        let session = job.session();
        let edited = match &request.drafts {
            Some(files) => session.saved_with(files)?.into(),
            None => session.edited(),
        };
        (
            session.project.disk.clone(),
            session.plans.clone(),
            session.saved(),
            edited,
        )
    };
    let bytes = read(&disk, request.file)?;
    let mut view = PlanView::default();
    let file = match PlanFile::parse(request.file, &bytes) {
        Ok(file) => file,
        Err(errors) => {
            view.problems = Problem::list(&edited, None, &errors);
            return Ok(view);
        }
    };
    let play = |library| Played::new(&file, &bytes, library, &cache);
    let before = play(&saved).ok();
    match play(&edited) {
        Ok(now) => {
            view.problems = Problem::list(&edited, None, file.warnings());
            let before = before.filter(|before| !now.has_tables_of(before));
            view.add_figures(&file, &edited, &now, before.as_ref());
        }
        Err(failure) => {
            view.is_reached = before.is_some();
            view.is_broken_by_drafts = before.is_some();
            match failure {
                NoFigures::Problems(problems) => view.problems = problems,
                NoFigures::Because(reason) => view.failure = Some(reason),
            }
        }
    }
    Ok(view)
}

enum NoFigures {
    Problems(Vec<Problem>),
    Because(String),
}

/// A plan with one version of its tables.
struct Played {
    plan: Plan,
    report: PlanReport,
}

impl Played {
    fn new(
        file: &PlanFile,
        bytes: &[u8],
        library: &Library,
        cache: &PlanCache,
    ) -> Result<Self, NoFigures> {
        let plan = Scenario::default().plan(file, library);
        let plan =
            plan.map_err(|errors| NoFigures::Problems(Problem::list(library, None, &errors)))?;
        let report = cache.get_or_play(bytes, &plan, library);
        let report = report.map_err(|error| NoFigures::Because(error.to_string()))?;
        Ok(Self { plan, report })
    }

    fn has_tables_of(&self, other: &Self) -> bool {
        let mut pairs = self.plan.tables().zip(other.plan.tables());
        self.plan.tables().count() == other.plan.tables().count()
            && pairs.all(|(own, other)| own.is_written_like(other))
    }

    fn wait(&self, file: &PlanFile) -> WaitView<'_> {
        WaitView {
            report: &self.report.wait,
            units: WaitUnits {
                kill: self.plan.unit(),
                time: file.time_unit(),
            },
            questions: Questions::default(),
        }
    }
}

impl PlanView {
    fn add_figures(
        &mut self,
        file: &PlanFile,
        library: &Library,
        now: &Played,
        before: Option<&Played>,
    ) {
        let wait = now.wait(file);
        let (units, cells) = wait.row();
        let mut saved = before.into_iter().flat_map(|own| own.wait(file).row().1);
        self.wait = cells.map(|text| Compared::new(text, saved.next())).into();
        self.units = units;
        self.is_reached = before.is_some();

        for (index, stage) in now.report.stages.iter().enumerate() {
            let text = |mean: Figure| mean.times(wait.units.factor()).number();
            let saved = before.and_then(|before| before.report.stages.get(index));
            self.stages.push(ComparedRow {
                name: stage.name.clone(),
                figures: vec![Compared::new(
                    text(stage.mean),
                    saved.map(|own| text(own.mean)),
                )],
            });
        }
        self.add_items(library, now, before);

        let saved_goals =
            before.map(|before| analysis::plan_goals(file, &before.plan, &before.report));
        for (index, goal) in analysis::plan_goals(file, &now.plan, &now.report)
            .iter()
            .enumerate()
        {
            let saved = saved_goals.as_ref().map(|all| all[index].status);
            self.is_broken_by_drafts |=
                saved == Some(GoalStatus::Met) && goal.status != GoalStatus::Met;
            self.goals.push(PlanGoalView {
                goal: goal.to_string(),
                status: goal.status,
                saved_status: saved.filter(|saved| *saved != goal.status),
            });
        }

        let page = &mut self.details;
        wait.add_answers(page);
        if let Some(hint) = rate_hint(&now.plan) {
            page.warning(hint);
        }
        page.plot(chart(file, now, before).svg_with_values());
        view::add_assumptions(page, &now.report.wait.assumes);
        if !now.report.wait.exact {
            page.aside(view::ESTIMATE_NOTE);
        }
    }

    fn add_items(&mut self, library: &Library, now: &Played, before: Option<&Played>) {
        // A report lists no item at all if some players never finish.
        let reports = [Some(now), before]
            .map(|own| Some(&own?.report).filter(|report| !report.stages.is_empty()));
        let [Some(report), saved] = reports else {
            return;
        };
        let flows = report
            .items
            .iter()
            .chain(saved.iter().flat_map(|own| &own.items));
        for item in IndexSet::<_>::from_iter(flows.map(|flow| flow.item)) {
            let texts = |report: &PlanReport| {
                let flow = report.items.iter().find(|flow| flow.item == item);
                let figures = flow.map(|flow| [flow.gained, flow.bought, flow.spent]);
                figures
                    .unwrap_or([Figure::exactly(0.0); 3])
                    .map(Figure::number)
            };
            let mut saved = saved.map(texts).into_iter().flatten();
            let info = now.plan.tables().find_map(|table| table.item(item));
            let name = info
                .or(library.item(item))
                .and_then(|info| info.name.clone());
            self.items.push(ComparedRow {
                name: name.unwrap_or_else(|| item.to_string()),
                figures: texts(report)
                    .map(|text| Compared::new(text, saved.next()))
                    .into(),
            });
        }
    }
}

/// With a draft, both curves have their points at the times of the longer one.
fn chart(file: &PlanFile, now: &Played, before: Option<&Played>) -> Chart {
    let alone = |own: &Played| {
        own.wait(file)
            .chart(file.name().to_owned(), "players who are done")
    };
    let Some(before) = before else {
        return alone(now);
    };
    let end = |chart: &Chart| chart.lines[0].points.last().map_or(0.0, |point| point.0);
    let [first, second] = [now, before].map(alone);
    let mut chart = if end(&first) >= end(&second) {
        first
    } else {
        second
    };
    let mut times = Vec::from_iter(chart.lines[0].points.iter().map(|point| point.0));
    times.dedup();
    let factor = now.wait(file).units.factor();
    let line = |(name, own): (&str, &Played)| {
        let wait = &own.report.wait;
        let known = times
            .iter()
            .filter(|x| wait.known_until().is_none_or(|last| *x / factor <= last));
        ChartLine {
            name: line_name(name, &wait.kills),
            points: known
                .map(|x| (*x, wait.chance_by(x / factor).value))
                .collect(),
            expected: Vec::new(),
        }
    };
    chart.lines = [("with your edits", now), ("saved", before)]
        .map(line)
        .into();
    chart
}
