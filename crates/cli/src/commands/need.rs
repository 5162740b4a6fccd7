//! `loot need`.

use std::path::PathBuf;

use bevy_loot_core::{
    analysis::{
        self, Farm, Need, NeedError, NeedReport, NeedUnit, Scenario, StackFilter, StackNames,
    },
    format::parse_count,
    internal::text::{grouped, number, some_of},
    odds::Figure,
};
use serde_json::{Value, json};

use crate::{
    failure::{CommandResult, ExitStatus, Failure},
    flags::{
        self,
        farm::{FarmFlags, LoadedFarm},
        props::PropFlags,
    },
    project::write::Destination,
    render::{
        output,
        page::Page,
        plot::{Chart, ChartLine, XAxis, line_name},
        progress::Parallel,
        view,
    },
};

/// How long until a player has these amounts?
///
/// With one source and no rate, the answer is in kills. With rates, it is in hours. The sources
/// share the counters and variables that they name alike.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  loot need moon_empress=7 --from banner.loot.ron --cost 160
  loot need moon_empress --from banner.loot.ron --start banner_legendary=70 --by 20
  loot need hide=12 fang=3 --from wolf.loot.ron@60/h --from bear.loot.ron@20/h --plot set.svg
  loot need sword --rarity epic --has prefixes=keen,flaming --from gear.loot.ron")]
pub struct NeedCommand {
    /// An item or a rarity, and its amount, which defaults to 1
    #[arg(required = true, value_name = "ITEM[=AMOUNT]", value_parser = name_and_amount)]
    needs: Vec<(String, u64)>,
    #[command(flatten)]
    farm: FarmFlags,
    /// Also gives the chance of being done after this many kills, or hours
    #[arg(long, value_name = "N", value_parser = flags::not_negative)]
    by: Option<f64>,
    /// Also gives each figure in currency, at this price for a kill
    #[arg(long, value_name = "N", value_parser = flags::positive)]
    cost: Option<f64>,
    /// Counts only stacks of this rarity, of the items that can have it; can be repeated
    #[arg(long, value_name = "NAME", display_order = 10)]
    rarity: Vec<String>,
    #[command(flatten)]
    props: PropFlags,
    /// Writes an SVG plot of the chance of being done
    #[arg(long, value_name = "FILE", display_order = 60)]
    plot: Option<PathBuf>,
    /// Prints one JSON document
    #[arg(long, display_order = 70)]
    json: bool,
}

fn name_and_amount(text: &str) -> Result<(String, u64), String> {
    let Some((name, amount)) = text.rsplit_once('=') else {
        return Ok((text.trim().to_owned(), 1));
    };
    match parse_count(amount).map_err(|error| error.to_string())? {
        0 => Err("the amount must be at least 1".into()),
        amount => Ok((name.trim().to_owned(), amount)),
    }
}

const SHARES: [f64; 3] = [0.5, 0.9, 0.99];

impl NeedCommand {
    pub fn run(self) -> CommandResult {
        let loaded = self.farm.load(false)?;
        let needs = self.needs(&loaded)?;
        let is_in_kills = loaded.farm.sources[0].rate.is_none();
        if is_in_kills && self.by.is_some_and(|by| by.fract() != 0.0) {
            let units = loaded.farm.unit().plural();
            return Err(Failure::usage(format!(
                "without a rate, --by counts {units}, so it must be a whole number"
            )));
        }
        let [plot] = Destination::of([&self.plot], &loaded.inputs())?;
        let report = match analysis::need(&loaded.farm, &needs) {
            Ok(report) => report,
            Err(error) => return Err(self.refuse(&error, &loaded, is_in_kills)),
        };
        if let Some(file) = plot {
            file.write(chart(&report, &needs, &loaded.farm, self.by).svg().as_str())?;
        }
        if self.json {
            output::json(&self.json(&report, &needs, &loaded))?;
        } else {
            self.page(&report, &needs, &loaded).print()?;
        }
        Ok(ExitStatus::Success)
    }

    fn needs(&self, loaded: &LoadedFarm) -> Result<Vec<Need>, Failure> {
        let names = StackNames::new(loaded.tables());
        let items = names.items();
        let rarities = names.rarities(&StackFilter::default());
        let mut filters = Vec::new();
        for (index, (name, _)) in self.needs.iter().enumerate() {
            if self.needs[..index].iter().any(|(other, _)| other == name) {
                return Err(Failure::usage(format!(
                    "`{name}` is named twice; give it one amount"
                )));
            }
            let is_item = items.iter().any(|item| item == name.as_str());
            let mut libraries = loaded.projects.iter().map(|project| project.library());
            let is_elsewhere = |library: &bevy_loot_core::Library| {
                let mut items = library.tables().flat_map(|table| table.items());
                library.item(name).is_some() || items.any(|item| item == name.as_str())
            };
            if !is_item && rarities.iter().any(|rarity| rarity == name.as_str()) {
                filters.push(StackFilter::rarity(name));
            } else if is_item || libraries.any(is_elsewhere) {
                filters.push(StackFilter::item(name));
            } else {
                let known = items.iter().map(|item| item.as_str());
                let known = known.chain(rarities.iter().map(|rarity| rarity.as_str()));
                return Err(Failure::unknown("source of", name, known));
            }
        }
        for rarity in &self.rarity {
            let mut is_used = false;
            for filter in &mut filters {
                if names
                    .rarities(filter)
                    .iter()
                    .any(|own| own == rarity.as_str())
                {
                    *filter = filter.clone().with_rarity(rarity);
                    is_used = true;
                }
            }
            if !is_used {
                let known = filters.iter().flat_map(|filter| names.rarities(filter));
                let known: indexmap::IndexSet<_> = known.collect();
                return Err(Failure::unknown("rarity", rarity, known));
            }
        }
        self.props.apply(&mut filters, &names)?;
        let needs = filters.into_iter().zip(&self.needs);
        Ok(needs
            .map(|(filter, (_, amount))| Need::new(filter, *amount))
            .collect())
    }

    /// With `--json`, the reason is also printed as a document.
    fn refuse(&self, error: &NeedError, loaded: &LoadedFarm, is_in_kills: bool) -> Failure {
        let mut message = error.to_string();
        if let NeedError::NoSource(filter) = error {
            message += &where_else(&filter.to_string(), loaded).unwrap_or_default();
        }
        if self.json {
            let unit = if is_in_kills {
                NeedUnit::Kills
            } else {
                NeedUnit::Hours
            };
            let is_impossible = !matches!(error, NeedError::TooLarge { .. });
            let document =
                json!({"unit": unit, "mean": null, "impossible": is_impossible, "error": message});
            // The exit status must say that it failed, even if nobody reads the output.
            output::json(&document).ok();
        }
        Failure::Input(message)
    }

    fn json(&self, report: &NeedReport, needs: &[Need], loaded: &LoadedFarm) -> Value {
        let mut document = json!(report);
        let need = |need: &Need| json!({"item": need.filter.to_string(), "amount": need.amount});
        document["needs"] = needs.iter().map(need).collect();
        document["sources"] = loaded.json();
        document["kill"] = loaded.farm.unit().to_string().into();
        document["by"] = json!(self.by.map(|at| {
            let chance = report.chance_by(at);
            json!({
                "at": if report.unit == NeedUnit::Kills { json!(at as u64) } else { json!(at) },
                "chance": chance.value,
                "exact": chance.exact,
                "low": chance.interval.low,
                "high": chance.interval.high,
            })
        }));
        document["cost"] = json!(self.cost.map(|price| {
            let kills = &report.kills;
            let cost = |kills: Option<u64>| kills.map(|kills| kills as f64 * price);
            json!({
                "mean": kills.mean * price,
                "p50": cost(kills.p50),
                "p90": cost(kills.p90),
                "p99": cost(kills.p99),
                "worst": cost(kills.worst),
            })
        }));
        document
    }

    fn page(&self, report: &NeedReport, needs: &[Need], loaded: &LoadedFarm) -> Page {
        let unit = loaded.farm.unit();
        let kills = &report.kills;
        let mut page = Page::default();
        page.title(format!("The wait for {}", describe(needs)));
        page.aside(format!("From {}.", loaded.describe()));
        self.farm.start.add_to(&mut page, loaded.tables());
        view::add_assumptions(&mut page, &report.assumes);

        let mut rows = Vec::new();
        if report.unit == NeedUnit::Hours {
            let quantiles = SHARES.map(|share| report.quantile(share));
            rows.push((
                "hours".to_owned(),
                cells(report.mean, quantiles, report.worst),
            ));
        }
        rows.push((unit.plural(), view::wait_cells(kills)));
        if let Some(price) = self.cost {
            let quantiles = SHARES.map(|share| kills.quantile_figure(share).times(price));
            let worst = kills.worst.map(|worst| worst as f64 * price);
            let cells = cells(kills.mean_figure().times(price), quantiles, worst);
            rows.push((format!("cost at {}", number(price)), cells));
        }
        page.grid(view::wait_grid("", rows));

        if let Some(at) = self.by {
            let time = match report.unit {
                NeedUnit::Kills => unit.counted(at as u64),
                NeedUnit::Hours if at == 1.0 => "1 hour".to_owned(),
                NeedUnit::Hours => format!("{} hours", number(at)),
            };
            let chance = report.chance_by(at).percent();
            page.text(format!("After {time}, {chance} of players are done."));
        }
        add_caveats(&mut page, report);
        page
    }
}

pub fn add_caveats(page: &mut Page, report: &NeedReport) {
    if report.exact && report.mean.value.is_infinite() {
        let share = report.kills.chance_by_figure(u64::MAX).percent();
        page.warning(format!("Only {share} of players ever finish."));
    }
    if !report.exact {
        page.aside(view::ESTIMATE_NOTE);
    }
}

/// Names a table that has the item, if the sources' files do.
fn where_else(item: &str, loaded: &LoadedFarm) -> Option<String> {
    for (project, table) in loaded.projects.iter().zip(loaded.tables()) {
        let library = project.library();
        let sources = analysis::sources(library, item, &Scenario::default(), &Parallel);
        let own = sources.iter().find(|source| source.table == table.path());
        let Some(source) = own.or(sources.first()) else {
            continue;
        };
        let bag = source
            .via
            .last()
            .and_then(|bag| Some((bag, library.item(*bag)?.opens?)));
        return Some(match (bag, source.prop, source.on.first()) {
            (Some((bag, opens)), ..) => format!(
                "; it comes in `{bag}`, so count those with --from {}",
                project.display_path(opens)
            ),
            (None, Some(prop), Some(on)) => {
                format!("; it is a prop's value, so ask for `{on} --has {prop}={item}`")
            }
            _ => format!("; {} does", project.display_path(source.table)),
        });
    }
    None
}

fn describe(needs: &[Need]) -> String {
    let phrases = needs.iter().map(|need| match need.amount {
        1 => need.filter.to_string(),
        amount => format!("{} × {}", grouped(amount), need.filter),
    });
    some_of(&Vec::from_iter(phrases), 6)
}

/// Like [`view::wait_cells`], for figures that are not counts.
fn cells(mean: Figure, quantiles: [Figure; 3], worst: Option<f64>) -> [String; 5] {
    let [p50, p90, p99] = quantiles.map(|figure| {
        if figure.exact && figure.value.is_infinite() {
            "-".to_owned()
        } else {
            figure.number()
        }
    });
    let unknown = if mean.exact { "-" } else { "?" };
    [
        mean.number(),
        p50,
        p90,
        p99,
        worst.map_or(unknown.to_owned(), number),
    ]
}

pub fn chart(report: &NeedReport, needs: &[Need], farm: &Farm, by: Option<f64>) -> Chart {
    const POINTS: u32 = 600;
    // The plot ends when almost all who ever finish have done so.
    let finishing = report.kills.chance_by(u64::MAX);
    let mut last = report
        .quantile(finishing * 0.999)
        .value
        .max(by.unwrap_or(0.0));
    last = (last * 1.05).min(report.known_until().unwrap_or(f64::MAX));
    let is_in_kills = report.unit == NeedUnit::Kills;
    let mut points: Vec<(f64, f64)> = Vec::new();
    for point in 0..=POINTS {
        let mut time = last * f64::from(point) / f64::from(POINTS);
        if is_in_kills {
            time = time.round();
        }
        // The chance rises in steps, one at each kill.
        if let Some(&(_, before)) = points.last() {
            points.push((time, before));
        }
        points.push((time, report.chance_by(time).value));
    }
    points.dedup();
    let names: Vec<_> = farm.sources.iter().map(|own| own.table.name()).collect();
    Chart {
        title: format!("The wait for {}", describe(needs)),
        x_label: if is_in_kills {
            farm.unit().plural()
        } else {
            "hours".into()
        },
        y_label: "players who are done".into(),
        x_axis: if is_in_kills {
            XAxis::Counts
        } else {
            XAxis::Numbers
        },
        lines: vec![ChartLine {
            name: line_name(&names.join(", "), &report.kills),
            points,
            expected: Vec::new(),
        }],
        ..Chart::default()
    }
}
