//! `loot income`.

use bevy_loot_core::{
    analysis::{self, Hourly, Income},
    internal::text::number,
    odds::Figure,
};
use serde_json::json;

use crate::{
    failure::{CommandResult, ExitStatus, Failure},
    flags::farm::{FarmFlags, LoadedFarm},
    render::{
        figures::{marked, or_blank},
        output,
        page::{Grid, Page, figure, words},
        view,
    },
};

/// What does an hour pay?
///
/// Gives each item and the total `value` an hour in the long run, by source, with the unlucky and
/// the lucky tenth of all hours.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  loot income --from wolf.loot.ron@60/h
  loot income --from guard.loot.ron@2/min --from ogre.loot.ron@3/h --set expert=true")]
pub struct IncomeCommand {
    #[command(flatten)]
    farm: FarmFlags,
    /// Prints one JSON document
    #[arg(long, display_order = 70)]
    json: bool,
}

impl IncomeCommand {
    pub fn run(self) -> CommandResult {
        let loaded = self.farm.load(true)?;
        let income = analysis::income(&loaded.farm);
        let income = income.map_err(|error| Failure::usage(error.to_string()))?;
        if self.json {
            let mut document = json!(income);
            document["sources"] = loaded.json();
            for (index, value) in income.value.by_source.iter().enumerate() {
                document["sources"][index]["value"] = value.value.into();
            }
            output::json(&document)?;
        } else {
            self.page(&income, &loaded).print()?;
        }
        Ok(ExitStatus::Success)
    }

    fn page(&self, income: &Income, loaded: &LoadedFarm) -> Page {
        let mut page = Page::default();
        if income.is_first_hour {
            page.title("The first hour");
            page.aside("A formula of `kills` never stops changing, so there is no long run.");
        } else {
            page.title("An hour, in the long run");
        }
        page.aside(format!("From {}.", loaded.describe()));
        self.farm.start.add_to(&mut page, loaded.tables());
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
                "An hour is worth {mean} on average: {unlucky} if unlucky, and {lucky} if lucky."
            ));
        }
        if !income.items.is_empty() {
            page.aside("The unlucky tenth of all hours gives that figure or less, and the lucky tenth that or more.");
        }
        add_bags(&mut page, income, loaded);
        page.section(
            "Items that run out: the first hour only, and not in the total",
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

/// Says how to count what is in the bags that drop, unless a source already does.
fn add_bags(page: &mut Page, income: &Income, loaded: &LoadedFarm) {
    for row in income.items.iter().filter(|row| !row.runs_out) {
        let mut projects = loaded.projects.iter();
        let bag = projects.find_map(|own| Some((own, own.library().item(row.item)?.opens?)));
        if let Some((project, bag)) = bag
            && loaded.tables().all(|table| table.path() != bag)
        {
            page.aside(format!(
                "To count what is in `{}` too, add --from {}@{}/h.",
                row.item,
                project.display_path(bag),
                number(row.amount.mean.value).replace(',', "")
            ));
        }
    }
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
