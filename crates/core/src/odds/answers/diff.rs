//! Compares the odds before and after an edit.

use std::fmt;

use serde::{Serialize, Serializer, ser::SerializeStruct};

use super::{figure::Figure, pity::PityOdds, table_odds::Odds};
use crate::{
    ItemId, Rarity, Symbol,
    diagnostic::printable,
    odds::{kill::figures::ItemOdds, math::interval::Interval, waiting::wait::Wait},
    support::collections::IndexSet,
};

/// One figure that changed. It displays as `blueprint 12.9% -> 24.1% a kill`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Change {
    /// Which figure changed.
    pub kind: ChangeKind,
    /// The old value. A chance or amount is 0 if the item could not drop, and a wait is infinite
    /// if it might never end.
    pub before: f64,
    /// The new value.
    pub after: f64,
    /// False if either value is an estimate.
    pub exact: bool,
    figures: [Figure; 2],
}

/// The figure that a [`Change`] is about.
///
/// A figure that follows from another is reported only if that one did not change. For an item
/// the order is chance, amount, mean wait and worst wait. For a counter it is the order below.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ChangeKind {
    /// An item's chance in a kill.
    Chance(ItemId),
    /// An item's mean amount in a kill.
    Amount(ItemId),
    /// A counter's mean number of draws for a hit.
    Draws(Symbol),
    /// A counter's guaranteed number of draws.
    WorstDraws(Symbol),
    /// A counter's mean number of draws for a featured hit.
    FeaturedDraws(Symbol),
    /// An item's chance at one rarity, if it has several, or if its rarity changed.
    ChanceAtRarity(ItemId, Rarity),
    /// An item's `value`.
    Value(ItemId),
    /// The mean kills until a new player has an item.
    Wait(ItemId),
    /// The guaranteed number of those kills.
    WorstWait(ItemId),
}

impl Odds {
    /// The figures that differ from those of `before`, items first.
    ///
    /// Two estimates count as different only if their intervals do not overlap.
    pub fn changes_from(&self, before: &Self) -> Vec<Change> {
        let sides = [before, self];
        let mut items = IndexSet::default();
        let mut counters = IndexSet::default();
        for odds in [self, before] {
            items.extend(odds.items.iter().map(|row| row.item));
            items.extend(odds.unavailable.iter().copied());
            counters.extend(odds.pity.iter().map(|counter| counter.name));
        }
        let mut changes = Vec::new();
        for item in items {
            add_item_changes(&mut changes, sides, item);
        }
        for name in counters {
            changes.extend(counter_change(name, sides.map(|odds| odds.counter(name))));
        }
        changes
    }
}

fn add_item_changes(changes: &mut Vec<Change>, sides: [&Odds; 2], item: ItemId) {
    let rows = sides.map(|odds| odds.item(item));
    let figures = |rows: [Option<&ItemOdds>; 2], figure: fn(&ItemOdds) -> Figure| {
        rows.map(|row| row.map_or(Figure::exactly(0.0), figure))
    };
    let chances = figures(rows, ItemOdds::chance_figure);
    let main = if rows[0].is_some() == rows[1].is_some() {
        Change::between(ChangeKind::Chance(item), chances)
            .or_else(|| {
                Change::between(
                    ChangeKind::Amount(item),
                    figures(rows, ItemOdds::mean_figure),
                )
            })
            .or_else(|| wait_change(sides, item))
    } else {
        Some(Change::new(ChangeKind::Chance(item), chances))
    };
    changes.extend(main);

    let [Some(old), Some(new)] = rows else { return };
    let by_rarity = [old, new].map(|row| {
        if row.by_rarity.is_empty() {
            std::slice::from_ref(row)
        } else {
            &row.by_rarity
        }
    });
    if old.rarity != new.rarity || by_rarity.iter().any(|rows| rows.len() > 1) {
        let all = by_rarity[1].iter().chain(by_rarity[0]);
        for rarity in all.filter_map(|row| row.rarity).collect::<IndexSet<_>>() {
            let rows = by_rarity.map(|rows| rows.iter().find(|row| row.rarity == Some(rarity)));
            let kind = ChangeKind::ChanceAtRarity(item, rarity);
            changes.extend(Change::between(
                kind,
                figures(rows, ItemOdds::chance_figure),
            ));
        }
    }
    let values = [old, new].map(|row| row.info.as_ref().and_then(|info| info.value));
    let values = values.map(|value| Figure::exactly(value.unwrap_or(0.0)));
    changes.extend(Change::between(ChangeKind::Value(item), values));
}

fn wait_change(sides: [&Odds; 2], item: ItemId) -> Option<Change> {
    // If no kill affects the next, the wait follows from the chance.
    if sides.iter().all(|odds| odds.are_kills_alike()) {
        return None;
    }
    let waits = sides.map(|odds| odds.wait(item));
    Change::between(
        ChangeKind::Wait(item),
        waits.each_ref().map(Wait::mean_figure),
    )
    .or_else(|| Change::between(ChangeKind::WorstWait(item), waits.each_ref().map(worst)))
}

fn counter_change(name: Symbol, sides: [Option<&PityOdds>; 2]) -> Option<Change> {
    let never = Figure::exactly(f64::INFINITY);
    let hits = sides.map(|odds| Some(&odds?.fresh));
    let featured = sides.map(|odds| odds?.fresh_featured.as_ref());
    let means = |waits: [Option<&Wait>; 2]| waits.map(|wait| wait.map_or(never, Wait::mean_figure));
    let worst_cases = hits.map(|wait| wait.map_or(never, worst));
    Change::between(ChangeKind::Draws(name), means(hits))
        .or_else(|| Change::between(ChangeKind::WorstDraws(name), worst_cases))
        .or_else(|| Change::between(ChangeKind::FeaturedDraws(name), means(featured)))
}

fn worst(wait: &Wait) -> Figure {
    match wait.worst {
        Some(worst) => Figure::exactly(worst as f64),
        None if wait.exact => Figure::exactly(f64::INFINITY),
        None => {
            let unknown = Interval {
                low: 0.0,
                high: f64::INFINITY,
            };
            Figure::new(f64::INFINITY, unknown, false)
        }
    }
}

/// Whether two figures differ by no more than rounding error.
fn is_close(a: f64, b: f64) -> bool {
    a == b || (a - b).abs() <= 1e-9 * a.abs().min(b.abs())
}

impl Change {
    fn new(kind: ChangeKind, figures: [Figure; 2]) -> Self {
        Self {
            kind,
            before: figures[0].value,
            after: figures[1].value,
            exact: figures[0].exact && figures[1].exact,
            figures,
        }
    }

    fn between(kind: ChangeKind, figures: [Figure; 2]) -> Option<Self> {
        let [old, new] = figures.map(|figure| figure.interval);
        let is_apart = old.high < new.low || new.high < old.low;
        let change = Self::new(kind, figures);
        (is_apart && !is_close(change.before, change.after)).then_some(change)
    }

    /// The old and the new value, with their intervals.
    pub fn figures(&self) -> [Figure; 2] {
        self.figures
    }

    /// Whether both are the same change, apart from rounding error.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        self.kind == other.kind
            && is_close(self.before, other.before)
            && is_close(self.after, other.after)
    }

    /// The change relative to the old value: `up 36%`, `down 5%`, `new` or `gone`.
    pub fn summary(&self) -> String {
        let [old, new] = self.figures;
        let direction = if self.after > self.before {
            "up"
        } else {
            "down"
        };
        let ratio = self.after / self.before;
        if matches!(self.kind, ChangeKind::Value(_)) && !(ratio > 0.0 && ratio.is_finite()) {
            return direction.to_owned();
        }
        if old.exact && old.value == 0.0 {
            return "new".to_owned();
        }
        if new.exact && new.value == 0.0 {
            return "gone".to_owned();
        }
        if ratio == 0.0 || !ratio.is_finite() {
            return direction.to_owned();
        }
        // In percent, since it may exceed 100.
        let interval = Interval {
            low: 100.0 * new.interval.low / old.interval.high,
            high: 100.0 * new.interval.high / old.interval.low,
        };
        if !interval.high.is_finite() {
            return direction.to_owned();
        }
        let size = Figure::new(100.0 * (ratio - 1.0).abs(), interval, self.exact);
        format!("{direction} {}%", size.number())
    }
}

impl ChangeKind {
    /// The item's id, or the counter's name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Chance(item)
            | Self::Amount(item)
            | Self::ChanceAtRarity(item, _)
            | Self::Value(item)
            | Self::Wait(item)
            | Self::WorstWait(item) => item.as_str(),
            Self::Draws(name) | Self::WorstDraws(name) | Self::FeaturedDraws(name) => name.as_str(),
        }
    }

    /// The [name](Self::name), followed by the rarity if there is one: `sword (epic)`.
    pub fn subject(self) -> String {
        match self {
            Self::ChanceAtRarity(item, rarity) => format!("{item} ({rarity})"),
            _ => self.name().to_owned(),
        }
    }

    /// What the figure is called, such as `mean amount`.
    pub fn label(self) -> &'static str {
        self.words()[1]
    }

    /// Whether the figure is a chance from 0 to 1.
    pub fn is_chance(self) -> bool {
        matches!(self, Self::Chance(_) | Self::ChanceAtRarity(..))
    }

    /// The figure's name in JSON, its label, and its unit in a sentence.
    fn words(self) -> [&'static str; 3] {
        match self {
            Self::Chance(_) => ["chance", "chance a kill", "a kill"],
            Self::ChanceAtRarity(..) => ["rarity_chance", "chance a kill", "a kill"],
            Self::Amount(_) => ["mean", "mean amount", "a kill on average"],
            Self::Value(_) => ["value", "value", "in value"],
            Self::Wait(_) => ["wait", "mean kills to get it", "kills to get it on average"],
            Self::WorstWait(_) => [
                "worst_wait",
                "worst kills to get it",
                "kills to get it at worst",
            ],
            Self::Draws(_) => ["draws", "mean draws", "draws on average"],
            Self::WorstDraws(_) => ["worst", "worst draws", "draws at worst"],
            Self::FeaturedDraws(_) => [
                "featured_draws",
                "mean draws, featured",
                "draws for a featured hit on average",
            ],
        }
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = if self.kind.is_chance() {
            Figure::percent
        } else {
            Figure::number
        };
        let [before, after] = self.figures.map(text);
        let [_, _, unit] = self.kind.words();
        write!(
            f,
            "{} {before} -> {after} {unit}",
            printable(&self.kind.subject())
        )
    }
}

impl Serialize for Change {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let rarity = match self.kind {
            ChangeKind::ChanceAtRarity(_, rarity) => Some(rarity),
            _ => None,
        };
        let mut fields = serializer.serialize_struct("Change", 10)?;
        fields.serialize_field("name", self.kind.name())?;
        fields.serialize_field("rarity", &rarity)?;
        fields.serialize_field("figure", self.kind.words()[0])?;
        fields.serialize_field("before", &self.before)?;
        fields.serialize_field("after", &self.after)?;
        fields.serialize_field("exact", &self.exact)?;
        fields.serialize_field("before_low", &self.figures[0].interval.low)?;
        fields.serialize_field("before_high", &self.figures[0].interval.high)?;
        fields.serialize_field("low", &self.figures[1].interval.low)?;
        fields.serialize_field("high", &self.figures[1].interval.high)?;
        fields.end()
    }
}
