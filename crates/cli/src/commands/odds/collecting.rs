//! Renders `--kills` and `--collect`.

use bevy_loot_core::{
    analysis::{Collection, Totals},
    internal::text::{capitalized, counted, grouped, number},
    odds::{Figure, Interval},
    table::Unit,
};

use crate::render::{
    page::{Grid, Page, figure, words},
    view,
};

pub fn add_totals(page: &mut Page, totals: &Totals, unit: &Unit) {
    let rows = totals.items.iter().map(|total| {
        [
            total.item.to_string(),
            Figure::new(
                total.chance,
                Interval {
                    low: total.low,
                    high: total.high,
                },
                total.exact,
            )
            .percent(),
            Figure::new(total.mean, total.mean_interval, total.mean_exact).number(),
        ]
    });
    let columns = [words("item"), figure("at least one"), figure("mean total")];
    let heading = format!("A new player's first {}", unit.counted(totals.kills));
    page.section(heading, Grid::new(columns, rows));
    let is_exact = totals.items.iter().all(|total| total.exact);
    let lacking = (totals.lacking * 1e9).round() / 1e9;
    let lacking = Figure::new(lacking, totals.lacking_interval, is_exact).number();
    let items = counted(totals.items.len(), "item");
    page.text(format!("Still lacking on average: {lacking} of {items}."));
    if !totals
        .items
        .iter()
        .all(|total| total.exact && total.mean_exact)
    {
        page.aside(view::ESTIMATE_NOTE);
    }
}

pub fn add_collection(page: &mut Page, collection: &Collection, unit: &Unit) {
    page.heading(format!(
        "{} to collect {}",
        capitalized(&unit.plural()),
        counted(collection.items, "item")
    ));
    let slowest = collection.slowest_item;
    let interval = Interval {
        low: collection.low,
        high: collection.high,
    };
    let mean = Figure::new(
        collection.mean.unwrap_or(collection.low),
        interval,
        collection.exact,
    );
    let Some(wait) = &collection.wait else {
        page.text("No player gets all of them.");
        return;
    };
    let is_unknown = wait.known_until.is_some() && wait.p50.is_none();
    if collection.slowest_mean.is_infinite() && collection.slowest_exact {
        page.text(format!(
            "Some players never finish: `{slowest}` may never drop."
        ));
    } else if collection.exact && collection.mean.is_none() {
        page.text("Some players never finish.");
    } else if is_unknown && !collection.exact && collection.slowest_exact {
        let mean = number(collection.slowest_mean);
        page.text(format!(
            "Too many to simulate: `{slowest}` alone takes {mean} on average."
        ));
    } else {
        page.text(format!("{} on average.", mean.number()));
    }
    if let Some(p50) = wait.p50.map(|_| wait.quantile_figure(0.5).number()) {
        let mut sentence = format!("Half of all players need {p50}");
        for (share, joint) in [(0.9, ", 90%"), (0.99, " and 99%")] {
            if !wait.exact || wait.quantile(share).is_some() {
                sentence += &format!("{joint} need {}", wait.quantile_figure(share).number());
            }
        }
        if collection.players > 0 {
            sentence += &format!(", from {} simulated players", grouped(collection.players));
        }
        page.text(sentence + ".");
    }
    if let Some(worst) = wait.worst {
        page.text(format!("Nobody needs more than {}.", grouped(worst)));
    }
}
