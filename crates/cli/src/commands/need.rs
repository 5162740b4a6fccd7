//! `loot need`.

use bevy_loot_core::{
    Library,
    analysis::{self, Need, NeedError, NeedReport, Scenario, StackFilter, StackNames},
    format::parse_count,
    internal::{NeedErrorExt, depends_on_rate, text::number},
};
use serde_json::{Value, json};

use crate::{
    failure::{CommandResult, ExitStatus, Failure},
    flags::{
        self,
        farm::{FarmFlags, LoadedFarm},
        props::PropFlags,
        wait::WaitFlags,
    },
    project::write::Destination,
    render::{
        need::{chart, title},
        output,
        page::Page,
        progress::Parallel,
        view,
        wait::{self, GIVE_A_RATE, SHARES, WaitUnits, WaitView},
    },
};

/// How long until a player has these amounts?
///
/// With one source and no rate, the answer is in kills. With rates it is a time, and the loot
/// clock runs. Bags are opened. The sources share the counters and variables that they name alike.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  loot need moon_empress=7 --from banner.loot.ron --cost 160
  loot need moon_empress --from banner.loot.ron --start banner_legendary=70 --by 20
  loot need hide=12 fang=3 --from wolf.loot.ron@60/h --from bear.loot.ron@20/h --plot set.svg
  loot need mount --from boss.loot.ron@1/week --party 4 --by 10weeks --share 95%
  loot need sword --rarity epic --has prefixes=keen,flaming --from gear.loot.ron")]
pub struct NeedCommand {
    /// An item or a rarity, and its amount, which defaults to 1
    #[arg(required = true, value_name = "ITEM[=AMOUNT]", value_parser = name_and_amount)]
    needs: Vec<(String, u64)>,
    #[command(flatten)]
    farm: FarmFlags,
    #[command(flatten)]
    wait: WaitFlags,
    /// Also gives each figure in currency, at this price for a kill
    #[arg(long, value_name = "N", value_parser = flags::positive)]
    cost: Option<f64>,
    /// Counts only stacks of this rarity, of the items that can have it; can be repeated
    #[arg(long, value_name = "NAME", display_order = 10)]
    rarity: Vec<String>,
    #[command(flatten)]
    props: PropFlags,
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

impl NeedCommand {
    pub fn run(self) -> CommandResult {
        let loaded = self.farm.load(false)?;
        let needs = self.needs(&loaded)?;
        let units = WaitUnits {
            kill: loaded.farm.unit(),
            time: loaded.time_unit(),
        };
        let questions = self.wait.questions(&units)?;
        let [plot] = Destination::of([&self.wait.plot], &loaded.inputs())?;
        let report = analysis::need(&loaded.farm, &needs);
        let hint = depends_on_rate(&loaded.farm, &needs, report.as_ref())
            .then(|| format!("{GIVE_A_RATE}, as in --from {}@1/day.", loaded.path(0)));
        let report =
            report.map_err(|error| self.refuse(&error, &loaded, &units, hint.as_deref()))?;
        let wait = WaitView {
            report: &report,
            units,
            questions,
        };
        if let Some(file) = plot {
            file.write(chart(&wait, &needs, &loaded.farm).svg().as_str())?;
        }
        if self.wait.json {
            output::json(&self.json(&wait, &needs, &loaded))?;
        } else {
            self.page(&wait, &needs, &loaded, hint).print()?;
        }
        Ok(ExitStatus::Success)
    }

    fn needs(&self, loaded: &LoadedFarm) -> Result<Vec<Need>, Failure> {
        let names = StackNames::new(loaded.farm.tables());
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
            let is_elsewhere = |library: &Library| {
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

    fn refuse(
        &self,
        error: &NeedError,
        loaded: &LoadedFarm,
        units: &WaitUnits,
        hint: Option<&str>,
    ) -> Failure {
        let mut message = error.to_string();
        let is_impossible = !matches!(error, NeedError::TooLarge { .. });
        if let NeedError::NoSource(filter) = error {
            message += &where_else(&filter.to_string(), loaded).unwrap_or_default();
        } else if let Some(hint) = hint {
            // The error may have given the reason already.
            let advice = hint.split_once(". ").filter(|_| error.blames_clock());
            message += &format!(". {}", advice.map_or(hint, |(_, advice)| advice));
        }
        units.refuse(message, is_impossible, self.wait.json)
    }

    fn json(&self, wait: &WaitView<'_>, needs: &[Need], loaded: &LoadedFarm) -> Value {
        let report = wait.report;
        let mut document = json!(report);
        wait.add_to_json(&mut document);
        let need = |need: &Need| json!({"item": need.filter.to_string(), "amount": need.amount});
        document["needs"] = needs.iter().map(need).collect();
        document["sources"] = loaded.json();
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

    fn page(
        &self,
        wait: &WaitView<'_>,
        needs: &[Need],
        loaded: &LoadedFarm,
        hint: Option<String>,
    ) -> Page {
        let NeedReport { kills, assumes, .. } = wait.report;
        let mut page = Page::default();
        page.title(title(needs));
        page.aside(format!("From {}.", loaded.describe()));
        self.farm.start.add_to(&mut page, loaded.farm.tables());
        view::add_assumptions(&mut page, assumes);

        let mut rows = vec![wait.row()];
        if wait.units.time.is_some() {
            rows.push((wait.units.kill.plural(), view::wait_cells(kills)));
        }
        if let Some(price) = self.cost {
            let quantiles = SHARES.map(|share| kills.quantile_figure(share));
            let worst = kills.worst.map(|worst| worst as f64);
            let cells = wait::cells(kills.mean_figure(), quantiles, worst, price);
            rows.push((format!("cost at {}", number(price)), cells));
        }
        page.grid(view::wait_grid("", rows));
        wait.add_answers(&mut page);
        if let Some(hint) = hint {
            page.warning(hint);
        }
        if !wait.report.exact {
            page.aside(view::ESTIMATE_NOTE);
        }
        page
    }
}

/// Names a table that has the item, if the sources' files do.
fn where_else(item: &str, loaded: &LoadedFarm) -> Option<String> {
    for (project, table) in loaded.projects.iter().zip(loaded.farm.tables()) {
        let library = project.library();
        let sources = analysis::sources(library, item, &Scenario::default(), &Parallel);
        let own = sources.iter().find(|source| source.table == table.path());
        let Some(source) = own.or(sources.first()) else {
            continue;
        };
        return Some(match (source.via.last(), source.prop, source.on.first()) {
            (Some(bag), None, _) if own.is_some() => {
                format!("; it comes in `{bag}`, so leave out --closed-bags")
            }
            (_, Some(prop), Some(on)) => {
                format!("; it is a prop's value, so ask for `{on} --has {prop}={item}`")
            }
            _ => format!("; {} does", project.display_path(source.table)),
        });
    }
    None
}
