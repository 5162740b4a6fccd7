//! What an edit did to the odds.

use std::fmt;

use super::{Odds, PityOdds};
use crate::{ItemId, Symbol, collections::IndexSet, diagnostic::printable, format::percent};

/// One figure that moved. It displays as `blueprint 12.9% -> 24.1% a kill`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Change {
    /// Which figure.
    pub kind: ChangeKind,
    /// What it was. A chance or an amount is 0 where the item could not drop; draws are infinite where nothing hit.
    pub before: f64,
    /// What it is.
    pub after: f64,
    /// False if either side is simulated, so that a small change may be noise.
    pub exact: bool,
}

/// The figure that a [`Change`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ChangeKind {
    /// An item's chance in a kill.
    Chance(ItemId),
    /// An item's mean amount in a kill, where its chance stayed the same.
    Amount(ItemId),
    /// A counter's mean draws to a hit.
    Draws(Symbol),
    /// A counter's most draws to a hit, where its mean stayed the same.
    WorstDraws(Symbol),
}

impl Odds {
    /// The figures that differ from those of `before`, items first.
    pub fn changes_from(&self, before: &Self) -> Vec<Change> {
        let items: IndexSet<_> = self
            .items
            .iter()
            .chain(&before.items)
            .map(|odds| odds.item)
            .collect();
        let counters: IndexSet<_> = self
            .pity
            .iter()
            .chain(&before.pity)
            .map(|odds| odds.name)
            .collect();
        let item_changes = items.into_iter().filter_map(|item| {
            let sides = [before.item(item), self.item(item)];
            let exact = sides.iter().flatten().all(|odds| odds.exact);
            let chance = sides.map(|odds| odds.map_or(0.0, |odds| odds.chance));
            let mean = sides.map(|odds| odds.map_or(0.0, |odds| odds.mean));
            change(ChangeKind::Chance(item), chance, exact)
                .or_else(|| change(ChangeKind::Amount(item), mean, exact))
        });
        let counter_changes = counters.into_iter().filter_map(|name| {
            let sides = [before.counter(name), self.counter(name)];
            let exact = sides.iter().flatten().all(|odds| odds.exact);
            let figure = |of: fn(&PityOdds) -> Option<f64>| {
                sides.map(|odds| odds.and_then(of).unwrap_or(f64::INFINITY))
            };
            let worst = figure(|odds| odds.fresh.worst.map(|worst| worst as f64));
            change(
                ChangeKind::Draws(name),
                figure(|odds| Some(odds.fresh.mean)),
                exact,
            )
            .or_else(|| change(ChangeKind::WorstDraws(name), worst, exact))
        });
        item_changes.chain(counter_changes).collect()
    }
}

fn change(kind: ChangeKind, [before, after]: [f64; 2], exact: bool) -> Option<Change> {
    let moved = before != after && (before - after).abs() > 1e-9 * before.min(after);
    moved.then_some(Change {
        kind,
        before,
        after,
        exact,
    })
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let number = |value: f64| {
            if value.is_finite() {
                percent(value / 100.0).replace('%', "")
            } else {
                "no end".to_owned()
            }
        };
        let [before, after] =
            [self.before, self.after].map(if matches!(self.kind, ChangeKind::Chance(_)) {
                percent
            } else {
                number
            });
        let text = match self.kind {
            ChangeKind::Chance(item) => format!("{item} {before} -> {after} a kill"),
            ChangeKind::Amount(item) => format!("{item} {before} -> {after} a kill on average"),
            ChangeKind::Draws(counter) => format!("{counter} {before} -> {after} draws on average"),
            ChangeKind::WorstDraws(counter) => {
                format!("{counter} {before} -> {after} draws at worst")
            }
        };
        write!(
            f,
            "{}{}",
            printable(&text),
            if self.exact { "" } else { " (simulated)" }
        )
    }
}
