//! `loot plan`.

use std::path::PathBuf;

use bevy_loot_core::{
    Encounter, Table,
    analysis::{self, Plan, PlanError, PlanFile, PlanGoalResult, PlanReport},
    internal::{PlanErrorExt, ScenarioExt},
    odds::Figure,
};
use serde_json::json;

use crate::{
    failure::{CommandResult, ExitStatus, Failure},
    flags::{self, ScenarioFlags, start::StartFlags, wait::WaitFlags},
    project::{LoadFlags, Project, write::Destination},
    render::{
        output,
        page::{Grid, Page, figure, words},
        view,
        wait::{WaitUnits, WaitView, rate_hint},
    },
};

/// How long does this way to play take, and what does it cost?
///
/// A plan file has stages of kills, with their costs, trades and choices.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  loot plan assets/loot/demo/crown.plan.ron
  loot plan route.plan.ron --by 90min --share 95% --plot route.svg
  loot plan route.plan.ron --set expert=true --party 4")]
pub struct PlanCommand {
    /// A file that ends in .plan.ron, .plan.json or .plan.toml
    file: PathBuf,
    #[command(flatten)]
    wait: WaitFlags,
    /// The loot clock at the start, in place of the file's: seconds, or a time such as 3days
    #[arg(long, value_name = "TIME", value_parser = flags::seconds, allow_negative_numbers = true, display_order = 30)]
    clock: Option<f64>,
    #[command(flatten)]
    start: StartFlags,
    #[command(flatten)]
    scenario: ScenarioFlags,
    #[command(flatten)]
    load: LoadFlags,
}

impl PlanCommand {
    pub fn run(self) -> CommandResult {
        let (project, file) = Project::open_plan(&self.file, &self.load)?;
        let plan = self.plan(&project, &file)?;
        let units = WaitUnits {
            kill: plan.unit(),
            time: file.time_unit(),
        };
        let questions = self.wait.questions(&units)?;
        let mut inputs = project.inputs();
        inputs.push(self.file.clone());
        let [plot] = Destination::of([&self.wait.plot], &inputs)?;
        output::warn_of_custom_rules(plan.tables().flat_map(Table::missing_rules));

        let report = analysis::plan(&plan).map_err(|error| {
            let hint = rate_hint(&plan)
                .filter(|_| error.is_impossible() && error != PlanError::AlreadyOver);
            let message = hint.map_or(error.to_string(), |hint| format!("{error}. {hint}"));
            units.refuse(message, error.is_impossible(), self.wait.json)
        })?;
        let mut goals = analysis::plan_goals(&file, &plan, &report);
        goals.retain(|_| !self.scenario.no_pity);
        let wait = WaitView {
            report: &report.wait,
            units,
            questions,
        };
        let path = project.display_path(file.path());
        if let Some(plot) = plot {
            plot.write(wait.chart(file.name().to_owned(), &path).svg().as_str())?;
        }
        if self.wait.json {
            let mut document = json!(report);
            wait.add_to_json(&mut document);
            document["plan"] = path.into();
            document["goals"] = json!(goals);
            output::json(&document)?;
        } else {
            let mut page = Page::default();
            if path.ends_with(file.name()) || file.name() == file.path().as_str() {
                page.title(path);
            } else {
                page.title(format!("{} ({path})", file.name()));
            }
            self.start.add_to(&mut page, plan.tables());
            add_report(&mut page, &plan, &wait, &report, &goals);
            page.print()?;
        }
        Ok(ExitStatus::Success)
    }

    fn plan(&self, project: &Project, file: &PlanFile) -> Result<Plan, Failure> {
        let library = project.library();
        let failure = |errors| project.failure(&errors);
        let written = Plan::from_file(file, library, Encounter::solo()).map_err(failure)?;
        let tables: Vec<&Table> = written.tables().collect();
        let scenario = self.scenario.with_facts(&tables, written.facts())?;
        let scenario = self.start.apply(scenario, &tables, self.scenario.no_pity)?;
        let plan = scenario.plan(file, library).map_err(failure)?;
        Ok(match self.clock {
            Some(seconds) => plan.at_clock(seconds),
            None => plan,
        })
    }
}

/// The wait, each stage, what was gained and spent, and the goals.
pub fn add_report(
    page: &mut Page,
    plan: &Plan,
    wait: &WaitView<'_>,
    report: &PlanReport,
    goals: &[PlanGoalResult],
) {
    view::add_assumptions(page, &report.wait.assumes);
    page.grid(view::wait_grid("", [wait.row()]));
    wait.add_answers(page);
    if let Some(hint) = rate_hint(plan) {
        page.warning(hint);
    }

    let stages = report.stages.iter().filter(|_| report.stages.len() > 1);
    let rows = stages.map(|stage| {
        let mean = stage.mean.times(wait.units.factor());
        [stage.name.clone(), mean.number()]
    });
    let columns = [words("stage"), figure(wait.units.shown().plural())];
    page.section("Stages, on average", Grid::new(columns, rows));

    let cell = |amount: Figure| {
        if amount == Figure::exactly(0.0) {
            String::new()
        } else {
            amount.number()
        }
    };
    let rows = report.items.iter().map(|row| {
        let [gained, bought, spent] = [row.gained, row.bought, row.spent].map(cell);
        [row.item.to_string(), gained, bought, spent]
    });
    let [gained, bought, spent] = ["gained", "bought", "spent"].map(figure);
    let columns = [words("item"), gained, bought, spent];
    page.section("Items, on average", Grid::new(columns, rows));
    view::add_verdicts(page, goals.iter().map(|goal| (goal.status, goal)));

    let amounts = report.items.iter();
    let amounts = amounts.flat_map(|row| [row.gained, row.bought, row.spent]);
    let mut figures = amounts.chain(report.stages.iter().map(|stage| stage.mean));
    if !report.wait.exact || figures.any(|figure| !figure.exact) {
        page.aside(view::ESTIMATE_NOTE);
    }
}
