//! Renders `--kills` and `--collect`.

use bevy_loot::{
    analysis::{Collection, Totals},
    odds::{Figure, Interval},
    text::{counted, grouped, number},
};

use crate::{
    page::{Grid, Page, figure, words},
    view,
};

pub fn add_totals(page: &mut Page, totals: &Totals) {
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
    let heading = format!("A new player's first {}", counted(totals.kills, "kill"));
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

pub fn add_collection(page: &mut Page, collection: &Collection) {
    page.heading(format!(
        "Kills to collect {}",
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
    if collection.slowest_mean.is_infinite() && collection.slowest_exact {
        page.text(format!(
            "Some players never finish: `{slowest}` may never drop."
        ));
    } else if collection.mean.is_some() || collection.players > 0 {
        page.text(format!("{} on average.", mean.number()));
    } else if collection.slowest_exact {
        page.text(format!(
            "Too many to simulate: `{slowest}` alone takes {} on average.",
            number(collection.slowest_mean)
        ));
    } else {
        page.text(format!(
            "Too many to simulate: {} on average, because of `{slowest}`.",
            mean.number()
        ));
    }
    if let Some(wait) = &collection.simulated {
        let [p50, p90, p99] = [0.5, 0.9, 0.99].map(|share| wait.quantile_figure(share).number());
        page.text(format!(
            "Half of all players need {p50}, 90% need {p90} and 99% need {p99}, from {} simulated players.",
            grouped(collection.players)
        ));
    }
}
