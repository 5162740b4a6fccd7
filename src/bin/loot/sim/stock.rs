//! Pools draining, slice by slice.

use bevy_loot::{Table, sim::SliceCount};
use serde_json::{Value, json};

use crate::{
    figures::{clock, counted, grouped},
    page::{Grid, Page, figure, words},
};

/// When the last of the table's timed pools first closes.
pub fn window_end(table: &Table) -> Option<f64> {
    let pools = table
        .pools()
        .into_iter()
        .filter_map(|pool| table.pool_definition(pool));
    pools
        .filter_map(|pool| Some(pool.start? + pool.slices? as f64 * pool.slice_seconds?))
        .reduce(f64::max)
}

pub fn json(slices: &[SliceCount]) -> Value {
    let entry = |count: &SliceCount| {
        let SliceCount {
            pool,
            slice,
            start,
            kills,
            stock,
            left,
            sold_out,
            ..
        } = *count;
        json!({
            "pool": pool, "slice": slice, "start": start, "kills": kills, "stock": stock, "dropped": stock - left,
            "left": left, "sold_out": sold_out,
        })
    };
    slices.iter().map(entry).collect()
}

pub fn add_to(page: &mut Page, slices: &[SliceCount], is_expected: bool) {
    const SHOWN: usize = 100;
    if slices.is_empty() && is_expected {
        page.text("No kill fell in a pool's window: see --clock and --kills-per-minute.");
    }
    for own in slices.chunk_by(|a, b| a.pool == b.pool) {
        let rows = own.iter().take(SHOWN).map(|count| {
            let [slice, kills, stock, dropped, left] = [
                count.slice + 1,
                count.kills,
                count.stock,
                count.stock - count.left,
                count.left,
            ]
            .map(grouped);
            let sold_out = count
                .sold_out
                .map(|time| format!("after {}", clock(time - count.start)));
            [
                slice,
                clock(count.start),
                kills,
                stock,
                dropped,
                left,
                sold_out.unwrap_or_default(),
            ]
        });
        let [slice, from, kills, stock, dropped, left] =
            ["slice", "from", "kills", "stock", "dropped", "left"].map(figure);
        let grid = Grid::new(
            [slice, from, kills, stock, dropped, left, words("sold out")],
            rows,
        );
        page.section(format!("Stock: {}", own[0].pool), grid);
        if own.len() > SHOWN {
            page.aside(format!("--json has all {}.", counted(own.len(), "slice")));
        }
    }
}
