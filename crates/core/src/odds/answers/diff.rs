//! Compares the odds before and after an edit.

use std::{cell::LazyCell, fmt};

use serde::{Serialize, Serializer, ser::SerializeStruct};

use super::{figure::Figure, pity::PityOdds, table_odds::Odds};
use crate::{
    ItemId, Rarity, Symbol,
    diagnostic::printable,
    odds::{kill::figures::ItemOdds, math::interval::Interval, waiting::wait::Wait},
    support::collections::{HashMap, IndexSet},
    table::Unit,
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
/// A figure is left out if another one tells the same. For example, a mean amount that moves in
/// step with the chance is not reported.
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
    /// An item's smallest stack.
    SmallestStack(ItemId),
    /// An item's largest stack.
    LargestStack(ItemId),
    /// The chance of anything of a rarity in a kill.
    RarityChance(Rarity),
    /// The mean amount of an item that a new player gets before it stops dropping.
    Total(ItemId),
    /// The share of players who ever finish a plan.
    PlanFinish,
    /// The mean kills or hours that a plan takes.
    PlanMean,
    /// The kills or hours after which 50, 90 or 99 percent of players have finished a plan.
    PlanShare(u8),
    /// The kills or hours that a plan takes at worst.
    PlanWorst,
    /// The mean kills or hours in the stage of a plan that has this name.
    StageTime(Symbol),
    /// The mean amount of an item that is bought in a plan.
    Bought(ItemId),
}

impl Odds {
    /// The figures that differ from those of `before`, items first.
    ///
    /// Two estimates count as different only if their intervals do not overlap.
    pub fn changes_from(&self, before: &Self) -> Vec<Change> {
        self.changes_since(before, true)
    }

    /// The waits for items take most of the time, and can be left out.
    pub(crate) fn changes_since(&self, before: &Self, with_waits: bool) -> Vec<Change> {
        let sides = [before, self];
        let mut items = IndexSet::default();
        let mut rarities = IndexSet::default();
        let mut counters = IndexSet::default();
        for odds in [self, before] {
            items.extend(odds.items.iter().map(|row| row.item));
            items.extend(odds.unavailable.iter().copied());
            rarities.extend(odds.rarities.iter().map(|row| row.rarity));
            counters.extend(odds.pity.iter().map(|counter| counter.name));
        }
        // If no kill affects the next, a wait follows from the chance.
        let with_waits = with_waits && !sides.iter().all(|odds| odds.are_kills_alike());
        let totals = sides.map(|odds| with_waits.then(|| odds.totals_before_stop()));
        let next_kills = sides.map(|odds| LazyCell::new(move || odds.of_next_kill()));
        let mut changes = Vec::new();
        for item in items {
            let rows = sides.map(|odds| odds.item(item));
            // A version in which it stops has the figures of the next kill, so the other needs those too.
            let alike = match rows {
                [Some(old), Some(new)] if old.next_kill != new.next_kill => {
                    next_kills.each_ref().map(|odds| odds.item(item))
                }
                _ => rows,
            };
            add_item_changes(&mut changes, alike, item);
            if let [Some(old), Some(new)] = &totals {
                changes.extend(total_change(rows, [old, new]));
                changes.extend(wait_changes(sides, item).into_iter().flatten());
            }
        }
        for rarity in rarities {
            changes.extend(rarity_change(sides, rarity, &changes));
        }
        for name in counters {
            let counter = sides.map(|odds| odds.counter(name));
            changes.extend(counter_changes(name, counter).into_iter().flatten());
        }
        changes
    }
}

/// An item that cannot drop has 0 for each figure.
fn figures(rows: [Option<&ItemOdds>; 2], figure: fn(&ItemOdds) -> Figure) -> [Figure; 2] {
    rows.map(|row| row.map_or(Figure::exactly(0.0), figure))
}

fn add_item_changes(changes: &mut Vec<Change>, rows: [Option<&ItemOdds>; 2], item: ItemId) {
    let chances = figures(rows, ItemOdds::chance_figure);
    let means = figures(rows, ItemOdds::mean_figure);
    let amount = Change::between(ChangeKind::Amount(item), means);
    if rows[0].is_some() == rows[1].is_some() {
        changes.extend(Change::between(ChangeKind::Chance(item), chances));
        changes.extend(amount.filter(|amount| !amount.follows(chances)));
    } else {
        changes.push(Change::new(ChangeKind::Chance(item), chances));
        changes.extend(amount.filter(|_| !has_same_values(means, chances)));
    }

    let [Some(old), Some(new)] = rows else { return };
    changes.extend(stack_changes([old, new]));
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

/// `totals` have the items that stop, if their amounts are known.
fn total_change(
    rows: [Option<&ItemOdds>; 2],
    totals: [&HashMap<ItemId, f64>; 2],
) -> Option<Change> {
    let total = |side: usize| match rows[side]? {
        row if row.next_kill => totals[side].get(&row.item).copied(),
        _ => Some(f64::INFINITY),
    };
    let both = [total(0)?, total(1)?].map(Figure::exactly);
    let change = Change::between(ChangeKind::Total(rows[0]?.item), both)?;
    let stacks = figures(rows, |row| Figure::exactly(row.mean / row.stacks));
    (!change.follows(stacks)).then_some(change)
}

/// The ends of the range, where they move far more than the mean stack does.
fn stack_changes(rows: [&ItemOdds; 2]) -> impl Iterator<Item = Change> {
    let item = rows[0].item;
    let [old_mean, new_mean] = rows.map(|row| row.mean / row.stacks);
    let usual = libm::log(new_mean / old_mean).abs();
    let is_exact = rows.iter().all(|row| row.exact);
    let ends = [
        (
            ChangeKind::SmallestStack(item),
            rows.map(|row| *row.amount.start()),
        ),
        (
            ChangeKind::LargestStack(item),
            rows.map(|row| *row.amount.end()),
        ),
    ];
    ends.into_iter()
        .filter_map(|(kind, ends)| {
            Change::between(kind, ends.map(|end| Figure::exactly(end as f64)))
        })
        .filter(move |change| is_exact && change.size() > 3.0 * usual)
}

/// Items can keep their chances while they come together more or less often.
fn rarity_change(sides: [&Odds; 2], rarity: Rarity, known: &[Change]) -> Option<Change> {
    let [old, new] = sides.map(|odds| odds.rarity(rarity));
    let rows = [old?, new?];
    let chances = rows.map(|row| row.chance_figure());
    let change = Change::between(ChangeKind::RarityChance(rarity), chances)?;
    let is_known =
        |other: &Change| other.kind.is_chance() && has_same_values(other.figures, chances);
    let follows_items = change.exact && change.follows(rows.map(|row| Figure::exactly(row.stacks)));
    (!follows_items && !known.iter().any(is_known)).then_some(change)
}

fn wait_changes(sides: [&Odds; 2], item: ItemId) -> [Option<Change>; 2] {
    let rows = sides.map(|odds| odds.item(item));
    if rows[0].is_some() != rows[1].is_some() {
        return [None; 2];
    }
    let [old_chance, new_chance] = figures(rows, ItemOdds::chance_figure);
    let waits = sides.map(|odds| match odds.quick_mean_wait(item) {
        Some(mean) => [mean, f64::INFINITY].map(Figure::exactly),
        None => {
            let wait = odds.wait(item);
            [wait.mean_figure(), worst(&wait)]
        }
    });
    let means = waits.map(|[mean, _]| mean);
    [
        Change::between(ChangeKind::Wait(item), means)
            .filter(|wait| !wait.follows([new_chance, old_chance])),
        Change::between(ChangeKind::WorstWait(item), waits.map(|[_, worst]| worst))
            .filter(|worst| !has_same_values(worst.figures, means)),
    ]
}

fn counter_changes(name: Symbol, sides: [Option<&PityOdds>; 2]) -> [Option<Change>; 3] {
    let never = Figure::exactly(f64::INFINITY);
    let hits = sides.map(|odds| Some(&odds?.fresh));
    let featured = sides.map(|odds| odds?.fresh_featured.as_ref());
    let means = |waits: [Option<&Wait>; 2]| waits.map(|wait| wait.map_or(never, Wait::mean_figure));
    let worst_cases = hits.map(|wait| wait.map_or(never, worst));
    [
        Change::between(ChangeKind::Draws(name), means(hits)),
        Change::between(ChangeKind::WorstDraws(name), worst_cases)
            .filter(|worst| !has_same_values(worst.figures, means(hits))),
        Change::between(ChangeKind::FeaturedDraws(name), means(featured))
            .filter(|featured| !featured.follows(means(hits))),
    ]
}

fn worst(wait: &Wait) -> Figure {
    match wait.worst {
        Some(worst) => Figure::exactly(worst as f64),
        None if wait.exact => Figure::exactly(f64::INFINITY),
        None => Figure::new(f64::INFINITY, Interval::ANY_COUNT, false),
    }
}

/// Whether two figures differ by no more than rounding error.
fn is_close(a: f64, b: f64) -> bool {
    a == b || (a - b).abs() <= 1e-9 * a.abs().min(b.abs())
}

fn has_same_values(a: [Figure; 2], b: [Figure; 2]) -> bool {
    is_close(a[0].value, b[0].value) && is_close(a[1].value, b[1].value)
}

/// The logarithm of the factor from the old figure to the new one.
fn growth([old, new]: [Figure; 2]) -> Interval {
    Interval {
        low: libm::log(new.interval.low / old.interval.high),
        high: libm::log(new.interval.high / old.interval.low),
    }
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

    pub(crate) fn between(kind: ChangeKind, figures: [Figure; 2]) -> Option<Self> {
        let [old, new] = figures.map(|figure| figure.interval);
        let is_apart = old.high < new.low || new.high < old.low;
        let change = Self::new(kind, figures);
        (is_apart && !is_close(change.before, change.after)).then_some(change)
    }

    /// The old and the new value, with their intervals.
    pub fn figures(&self) -> [Figure; 2] {
        self.figures
    }

    /// Whether `lead` has changed by about the same factor, so that this change adds nothing.
    pub(crate) fn follows(&self, lead: [Figure; 2]) -> bool {
        if Self::between(self.kind, lead).is_none() {
            return false;
        }
        let (own, lead) = (growth(self.figures), growth(lead));
        let least = lead.low.abs().min(lead.high.abs());
        let slack = if least.is_finite() {
            0.01 + 0.1 * least
        } else {
            0.0
        };
        own.low <= lead.high + slack && lead.low <= own.high + slack
    }

    /// How large it is, for ranking. Doubling and halving have the same size. A change that has no
    /// factor ranks as a tenfold one, but a new drop that is rare only as a doubling.
    pub(crate) fn size(&self) -> f64 {
        let factor = match self.after / self.before {
            factor if factor > 0.0 && factor.is_finite() => factor,
            _ if self.direction() == "new" => 2.0 + 8.0 * self.after.min(1.0),
            _ => 10.0,
        };
        libm::log(factor).abs()
    }

    /// The change relative to the old value: `up 36%`, `down 5%`, `new` or `gone`.
    pub fn summary(&self) -> String {
        match self.percent() {
            Some(percent) => format!("{} {percent}", self.direction()),
            None => self.direction().to_owned(),
        }
    }

    /// The first word of the [summary](Self::summary).
    pub(crate) fn direction(&self) -> &'static str {
        let is_none = |figure: Figure| {
            figure.exact && figure.value == 0.0 && !matches!(self.kind, ChangeKind::Value(_))
        };
        match self.figures {
            [old, _] if is_none(old) => "new",
            [_, new] if is_none(new) => "gone",
            _ if self.after > self.before => "up",
            _ => "down",
        }
    }

    /// The rest of it, if the change has a factor.
    pub(crate) fn percent(&self) -> Option<String> {
        let [old, new] = self.figures;
        let ratio = self.after / self.before;
        // In percent, since it may exceed 100.
        let interval = Interval {
            low: 100.0 * new.interval.low / old.interval.high,
            high: 100.0 * new.interval.high / old.interval.low,
        };
        let size = Figure::new(100.0 * (ratio - 1.0).abs(), interval, self.exact);
        (ratio > 0.0 && ratio.is_finite() && interval.high.is_finite())
            .then(|| format!("{}%", size.number()))
    }
}

impl ChangeKind {
    /// The item's id, or the name of the counter, the rarity or the stage. It is empty for a whole plan.
    pub fn name(self) -> &'static str {
        match self {
            Self::Draws(name)
            | Self::WorstDraws(name)
            | Self::FeaturedDraws(name)
            | Self::StageTime(name) => name.as_str(),
            Self::RarityChance(rarity) => rarity.as_str(),
            _ => self.item().map_or("", ItemId::as_str),
        }
    }

    /// The item that the figure is about, if it is about one.
    pub fn item(self) -> Option<ItemId> {
        match self {
            Self::Chance(item)
            | Self::Amount(item)
            | Self::ChanceAtRarity(item, _)
            | Self::Value(item)
            | Self::Total(item)
            | Self::Wait(item)
            | Self::WorstWait(item)
            | Self::SmallestStack(item)
            | Self::LargestStack(item)
            | Self::Bought(item) => Some(item),
            _ => None,
        }
    }

    /// The [name](Self::name), followed by the rarity if there is one: `sword (epic)`.
    pub fn subject(self) -> String {
        match self {
            Self::ChanceAtRarity(item, rarity) => format!("{item} ({rarity})"),
            Self::RarityChance(rarity) => format!("any {rarity}"),
            _ => self.name().to_owned(),
        }
    }

    /// What the figure is called, such as `mean amount`.
    pub fn label(self) -> &'static str {
        self.words()[1]
    }

    /// The [label](Self::label) for a table with this unit, such as `chance a pull`.
    pub(crate) fn label_in(self, unit: &Unit) -> String {
        match self.label().split_once("kills") {
            Some((start, end)) => format!("{start}{}{end}", unit.plural()),
            None => self.label().replace("a kill", &unit.each()),
        }
    }

    /// Whether the figure is a chance from 0 to 1.
    pub fn is_chance(self) -> bool {
        matches!(
            self,
            Self::Chance(_) | Self::ChanceAtRarity(..) | Self::RarityChance(_) | Self::PlanFinish
        )
    }

    /// The figure's name in JSON, its label, and its unit in a sentence.
    fn words(self) -> [&'static str; 3] {
        match self {
            Self::Chance(_) => ["chance", "chance a kill", "a kill"],
            Self::ChanceAtRarity(..) => ["rarity_chance", "chance a kill", "a kill"],
            Self::RarityChance(_) => ["any_of_rarity", "chance a kill", "a kill"],
            Self::SmallestStack(_) => ["min_amount", "smallest stack", "in the smallest stack"],
            Self::LargestStack(_) => ["max_amount", "largest stack", "in the largest stack"],
            Self::PlanFinish => ["finish", "share who ever finish", "of players ever finish"],
            Self::PlanMean => ["mean_wait", "mean kills", "on average"],
            Self::PlanShare(50) => ["p50", "kills until 50% are done", "for 50% of players"],
            Self::PlanShare(90) => ["p90", "kills until 90% are done", "for 90% of players"],
            Self::PlanShare(_) => ["p99", "kills until 99% are done", "for 99% of players"],
            Self::PlanWorst => ["worst_wait", "worst kills", "at worst"],
            Self::StageTime(_) => ["stage", "mean kills in the stage", "on average"],
            Self::Bought(_) => ["bought", "mean amount bought", "bought on average"],
            Self::Amount(_) => ["mean", "mean amount", "a kill on average"],
            Self::Total(_) => ["total", "amount before it stops", "before it stops"],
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
            ChangeKind::ChanceAtRarity(_, rarity) | ChangeKind::RarityChance(rarity) => {
                Some(rarity)
            }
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
