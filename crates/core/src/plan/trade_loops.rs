//! Finds trades that can feed each other for ever.
//!
//! A trade stops if it uses up an item that no trade makes. So does one that uses up an item that only
//! such trades make, and so on. Each trade that is left then gets all that it takes from others
//! that are left, and following those leads to a loop. Smelting ore for a fee and selling the bars is
//! no loop, although gold leads to gold: the ore runs out.

use crate::{
    format::plan::{Amounts, TradeDefinition},
    support::collections::{HashMap, IndexMap, IndexSet},
};

/// The items of which `side` has more than `other`.
pub(super) fn net<'t>(side: &'t Amounts, other: &'t Amounts) -> impl Iterator<Item = &'t str> {
    let more = side
        .iter()
        .filter(|(item, amount)| **amount > other.get(*item).copied().unwrap_or(0));
    more.map(|(item, _)| item.as_str())
}

/// A trade of a loop, and the items of that loop in order. The last item is the first again.
pub(super) fn find(trades: &[TradeDefinition]) -> Option<(usize, Vec<&str>)> {
    let taken = |index: usize| net(&trades[index].give, &trades[index].get);
    let made = |index: usize| net(&trades[index].get, &trades[index].give);
    let mut makers: HashMap<&str, IndexSet<usize>> = HashMap::default();
    let mut takers: IndexMap<&str, Vec<usize>> = IndexMap::default();
    for index in 0..trades.len() {
        for item in made(index) {
            makers.entry(item).or_default().insert(index);
        }
        for item in taken(index) {
            takers.entry(item).or_default().push(index);
        }
    }

    let mut stops = vec![false; trades.len()];
    let mut running_out: Vec<&str> = takers.keys().copied().collect();
    running_out.retain(|item| !makers.contains_key(item));
    while let Some(item) = running_out.pop() {
        for &index in takers.get(item).into_iter().flatten() {
            stops[index] = true;
            for item in made(index) {
                let others = makers.entry(item).or_default();
                if others.swap_remove(&index) && others.is_empty() {
                    running_out.push(item);
                }
            }
        }
    }

    // This walks backwards, from a trade to one that makes what it takes.
    let mut index = stops.iter().position(|stops| !stops)?;
    let mut path: IndexMap<usize, &str> = IndexMap::default();
    while !path.contains_key(&index) {
        let item = taken(index).next()?;
        path.insert(index, item);
        index = *makers.get(item)?.first()?;
    }
    let in_loop = path[path.get_index_of(&index)?..].values().rev();
    Some((
        index,
        [path[&index]].into_iter().chain(in_loop.copied()).collect(),
    ))
}
