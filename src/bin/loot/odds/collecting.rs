//! Renders `--kills` and `--collect`.

use bevy_loot::{
    analysis::{Collection, Totals},
    format::percent,
    text::{counted, grouped, number},
};

use crate::{
    figures::{marked, tries},
    page::{Grid, Page, figure, words},
};

pub fn add_totals(page: &mut Page, totals: &Totals) {
    let rows = totals.items.iter().map(|total| {
        [
            total.item.to_string(),
            marked(percent(total.chance), total.exact),
            marked(number(total.mean), total.mean_exact),
        ]
    });
    let columns = [words("item"), figure("at least one"), figure("mean total")];
    let heading = format!("A new player's first {}", counted(totals.kills, "kill"));
    page.section(heading, Grid::new(columns, rows));
    let lacking = marked(
        number((totals.lacking * 1e9).round() / 1e9),
        totals.items.iter().all(|total| total.exact),
    );
    let items = counted(totals.items.len(), "item");
    page.text(format!("Still lacking on average: {lacking} of {items}."));
    if !totals
        .items
        .iter()
        .all(|total| total.exact && total.mean_exact)
    {
        page.aside("~ marks a simulated figure.");
    }
}

pub fn add_collection(page: &mut Page, collection: &Collection) {
    page.heading(format!(
        "Kills to collect {}",
        counted(collection.items, "item")
    ));
    let slowest = collection.slowest_item;
    page.text(match collection.mean {
        Some(mean) => format!("{} on average.", marked(number(mean), collection.exact)),
        None if collection.slowest_mean.is_infinite() => {
            format!("Some players never finish: `{slowest}` may never drop.")
        }
        None => format!(
            "Too many to simulate: `{slowest}` alone takes {} on average.",
            number(collection.slowest_mean)
        ),
    });
    if collection.players > 0 {
        let [p50, p90, p99] = [collection.p50, collection.p90, collection.p99].map(tries);
        page.text(format!(
            "Of {} simulated players, half were done by {p50}, 90% by {p90} and 99% by {p99}.",
            grouped(collection.players)
        ));
    }
}
