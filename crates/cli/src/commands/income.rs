//! `loot income`.

mod over;

use std::path::PathBuf;

use bevy_loot_core::{
    analysis::{Hourly, Income},
    format::{TimeSpan, TimeUnit},
    internal::{
        income_per, income_sweep,
        text::{capitalized, number},
    },
    odds::Figure,
};
use serde_json::{Value, json};

use crate::{
    failure::{CommandResult, ExitStatus, Failure},
    flags::{
        self,
        farm::{FarmFlags, LoadedFarm},
    },
    project::write::Destination,
    render::{
        figures::{marked, or_blank},
        output,
        page::{Grid, Page, figure, words},
        progress::Parallel,
        view,
    },
};

/// What does an hour pay?
///
/// Gives each item and the total `value` an hour in the long run, by source, with the unlucky and
/// the lucky tenth of all hours. Bags are opened. With rates a week, it is about a week.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  loot income --from wolf.loot.ron@60/h
  loot income --from guard.loot.ron@2/min --from ogre.loot.ron@3/h --set expert=true
  loot income --from troll.loot.ron@120/h --over level=1..60 --plot levels.svg")]
pub struct IncomeCommand {
    #[command(flatten)]
    farm: FarmFlags,
    /// Gives the means at each value of a fact: level=1..60, level=10..60:10 or players=1,2,4
    #[arg(long, value_name = "FACT=VALUES", value_parser = flags::name_and_value)]
    over: Option<(String, String)>,
    /// With --over, writes the means as CSV
    #[arg(long, value_name = "FILE", requires = "over", display_order = 60)]
    csv: Option<PathBuf>,
    /// With --over, writes an SVG plot of the value, or of the means that change
    #[arg(long, value_name = "FILE", requires = "over", display_order = 60)]
    plot: Option<PathBuf>,
    /// Prints one JSON document
    #[arg(long, display_order = 70)]
    json: bool,
}

impl IncomeCommand {
    pub fn run(self) -> CommandResult {
        let loaded = self.farm.load(true)?;
        // JSON keeps hours, whatever unit the rates have.
        let unit = loaded
            .time_unit()
            .filter(|_| !self.json)
            .unwrap_or(TimeUnit::Hour);
        if let Some((fact, values)) = &self.over {
            self.print_sweep(&loaded, unit, fact, values)?;
            return Ok(ExitStatus::Success);
        }
        let income = income_per(&loaded.farm, TimeSpan::from(unit).hours());
        let income = income.map_err(|error| Failure::usage(error.to_string()))?;
        if self.json {
            output::json(&to_json(&income, &loaded))?;
        } else {
            self.page(&income, &loaded, unit).print()?;
        }
        Ok(ExitStatus::Success)
    }

    fn print_sweep(
        &self,
        loaded: &LoadedFarm,
        unit: TimeUnit,
        fact: &str,
        values: &str,
    ) -> Result<(), Failure> {
        let farm = &loaded.farm;
        let (fact, values) = flags::over::parse(farm.tables(), &farm.encounter, fact, values)?;
        let [csv, plot] = Destination::of([&self.csv, &self.plot], &loaded.inputs())?;
        let hours = TimeSpan::from(unit).hours();
        let sweep = income_sweep(farm, hours, fact, &values, &Parallel);
        let sweep = sweep.map_err(|error| Failure::usage(error.to_string()))?;
        let shown = over::IncomeView::new(&sweep, unit);
        if let Some(file) = csv {
            file.write(&shown.csv())?;
        }
        if let Some(file) = plot {
            file.write(shown.chart().svg().as_str())?;
        }
        if self.json {
            let steps = sweep.steps.iter().map(|(value, income)| {
                let mut step = to_json(income, loaded);
                step["mean_value"] = step["value"].take();
                step["value"] = json!(value);
                step
            });
            let steps: Value = steps.collect();
            return output::json(&json!({"over": fact, "steps": steps, "assumes": sweep.assumes}));
        }
        let is_first = sweep.steps.iter().any(|(_, income)| income.is_first_hour);
        let mut page = self.heading(loaded, unit, is_first);
        view::add_assumptions(&mut page, &sweep.assumes);
        shown.add_to(&mut page);
        page.print()
    }

    fn heading(&self, loaded: &LoadedFarm, unit: TimeUnit, is_first: bool) -> Page {
        let mut page = Page::default();
        if is_first {
            page.title(format!("The first {unit}"));
            page.aside(
                "The odds keep changing with `kills`, `clock` or what is owned, so no long run is known.",
            );
        } else {
            page.title(format!("{}, in the long run", capitalized(&unit.each())));
        }
        page.aside(format!("From {}.", loaded.describe()));
        self.farm.start.add_to(&mut page, loaded.farm.tables());
        page
    }

    fn page(&self, income: &Income, loaded: &LoadedFarm, unit: TimeUnit) -> Page {
        let each = capitalized(&unit.each());
        let mut page = self.heading(loaded, unit, income.is_first_hour);
        view::add_assumptions(&mut page, &income.assumes);
        if income.items.is_empty() {
            page.text("Nothing drops.");
        }

        let grid = |runs_out: bool| {
            let items = income.items.iter().filter(|row| row.runs_out == runs_out);
            let rows = items.map(|row| {
                let mean = row.amount.mean;
                let [unlucky, lucky] = tenths(&row.amount);
                let value = row.value.filter(|_| mean.value > 0.0);
                let value = value.map(|value| mean.times(value / mean.value).number());
                [
                    row.item.to_string(),
                    mean.number(),
                    unlucky,
                    lucky,
                    or_blank(value),
                ]
            });
            let [mean, unlucky, lucky, value] = ["mean", "unlucky", "lucky", "value"].map(figure);
            Grid::new([words("item"), mean, unlucky, lucky, value], rows)
        };
        page.grid(grid(false));
        let has_value = income
            .items
            .iter()
            .any(|row| row.value.is_some() && !row.runs_out);
        if has_value {
            let mean = income.value.mean.number();
            let [unlucky, lucky] = tenths(&income.value);
            page.text(format!(
                "{each} is worth {mean} on average: {unlucky} if unlucky, and {lucky} if lucky."
            ));
        }
        if !income.items.is_empty() {
            page.aside(format!("The unlucky tenth of all {unit}s gives that figure or less, and the lucky tenth that or more."));
        }
        page.section(
            format!("Items that run out: the first {unit} only, and not in the total"),
            grid(true),
        );
        if loaded.farm.sources.len() > 1 {
            page.section("By source", by_source(income, loaded, has_value));
        }
        let all = income
            .items
            .iter()
            .map(|row| &row.amount)
            .chain([&income.value]);
        let mut figures = all.flat_map(|own| own.tenths.into_iter().flatten().chain([own.mean]));
        if figures.any(|figure| !figure.exact) {
            page.aside(view::ESTIMATE_NOTE);
        }
        page
    }
}

fn to_json(income: &Income, loaded: &LoadedFarm) -> Value {
    let mut document = json!(income);
    document["sources"] = loaded.json();
    for (index, value) in income.value.by_source.iter().enumerate() {
        document["sources"][index]["value"] = value.value.into();
    }
    document
}

fn tenths(hourly: &Hourly) -> [String; 2] {
    let cell = |figure: Figure| {
        if figure.value == 0.0 {
            marked(number(0.0), figure.exact)
        } else {
            figure.number()
        }
    };
    hourly
        .tenths
        .map_or(["?", "?"].map(String::from), |both| both.map(cell))
}

fn by_source(income: &Income, loaded: &LoadedFarm, has_value: bool) -> Grid {
    let mut rows = Vec::new();
    for source in 0..loaded.farm.sources.len() {
        let mut path = loaded.path(source);
        let mut add = |name: String, mean: String, value: Option<Figure>| {
            let value = or_blank(value.map(Figure::number));
            rows.push([std::mem::take(&mut path), name, mean, value]);
        };
        for row in income.items.iter().filter(|row| !row.runs_out) {
            let mean = row.amount.by_source[source];
            if mean != Figure::exactly(0.0) {
                let total = row.amount.mean.value;
                let price = row.value.filter(|_| total > 0.0).map(|value| value / total);
                add(
                    row.item.to_string(),
                    mean.number(),
                    price.map(|price| mean.times(price)),
                );
            }
        }
        if has_value {
            add(
                "(all)".to_owned(),
                String::new(),
                Some(income.value.by_source[source]),
            );
        }
    }
    let columns = [
        words("source"),
        words("item"),
        figure("mean"),
        figure("value"),
    ];
    Grid::new(columns, rows)
}
