//! Renders how stock pools drained.

use bevy_loot_core::{
    Table,
    internal::text::{counted, grouped},
    sim::SliceCount,
};

use crate::render::{
    figures::{clock, or_blank},
    page::{Grid, Page, figure, words},
};

/// The clock time by which every timed pool of the table has finished its first window.
pub fn window_end(table: &Table) -> Option<f64> {
    let pools = table
        .pools()
        .into_iter()
        .filter_map(|pool| table.pool_definition(pool));
    pools
        .filter_map(|pool| Some(pool.start? + pool.slices? as f64 * pool.slice_seconds?))
        .reduce(f64::max)
}

pub fn add_to(page: &mut Page, slices: &[SliceCount]) {
    const MAX_SHOWN: usize = 100;
    if slices.is_empty() {
        page.text("No kill was inside a pool's window: see --clock and --kills-per-minute.");
    }
    for of_pool in slices.chunk_by(|a, b| a.pool == b.pool) {
        let rows = of_pool.iter().take(MAX_SHOWN).map(|count| {
            let sold_out = count
                .sold_out
                .map(|time| format!("after {}", clock(time - count.start)));
            [
                grouped(count.slice + 1),
                clock(count.start),
                grouped(count.kills),
                grouped(count.stock),
                grouped(count.dropped),
                grouped(count.left),
                or_blank(sold_out),
            ]
        });
        let [slice, from, kills, stock, dropped, left] =
            ["slice", "from", "kills", "stock", "dropped", "left"].map(figure);
        let grid = Grid::new(
            [slice, from, kills, stock, dropped, left, words("sold out")],
            rows,
        );
        page.section(format!("Stock: {}", of_pool[0].pool), grid);
        if of_pool.len() > MAX_SHOWN {
            page.aside(format!(
                "--json has all {}.",
                counted(of_pool.len(), "slice")
            ));
        }
    }
}
