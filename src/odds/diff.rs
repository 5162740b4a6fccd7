//! Compares the odds before and after an edit.

use std::fmt;

use serde::{Serialize, Serializer, ser::SerializeStruct};

use super::{Odds, PityOdds};
use crate::{
    ItemId, Symbol, collections::IndexSet, diagnostic::printable, format::percent, text::number,
};

/// One figure that changed. It displays as `blueprint 12.9% -> 24.1% a kill`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Change {
    /// Which figure changed.
    pub kind: ChangeKind,
    /// The old value. A chance or amount is 0 if the item could not drop, and a number of draws
    /// is infinite if the counter could not hit.
    pub before: f64,
    /// The new value.
    pub after: f64,
    /// False if either value is an estimate, so that a small change may be noise.
    pub exact: bool,
}

/// The figure that a [`Change`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ChangeKind {
    /// An item's chance in a kill.
    Chance(ItemId),
    /// An item's mean amount in a kill. It is reported only if the chance did not change.
    Amount(ItemId),
    /// A counter's mean number of draws for a hit.
    Draws(Symbol),
    /// A counter's guaranteed number of draws. It is reported only if the mean did not change.
    WorstDraws(Symbol),
}

impl Odds {
    /// The figures that differ from those of `before`, items first.
    pub fn changes_from(&self, before: &Self) -> Vec<Change> {
        let mut changes = Vec::new();
        let items = self.items.iter().chain(&before.items);
        for item in items.map(|odds| odds.item).collect::<IndexSet<_>>() {
            let sides = [before.item(item), self.item(item)];
            let exact = sides.iter().flatten().all(|odds| odds.exact);
            let chance = sides.map(|odds| odds.map_or(0.0, |odds| odds.chance));
            let mean = sides.map(|odds| odds.map_or(0.0, |odds| odds.mean));
            let chance = Change::between(ChangeKind::Chance(item), chance, exact);
            changes.extend(chance.or(Change::between(ChangeKind::Amount(item), mean, exact)));
        }
        let counters = self.pity.iter().chain(&before.pity);
        for name in counters.map(|odds| odds.name).collect::<IndexSet<_>>() {
            let sides = [before.counter(name), self.counter(name)];
            let exact = sides.iter().flatten().all(|odds| odds.exact);
            let draws = |figure: fn(&PityOdds) -> Option<f64>| {
                sides.map(|odds| odds.and_then(figure).unwrap_or(f64::INFINITY))
            };
            let mean = draws(|odds| Some(odds.fresh.mean));
            let worst = draws(|odds| Some(odds.fresh.worst? as f64));
            let mean = Change::between(ChangeKind::Draws(name), mean, exact);
            changes.extend(mean.or(Change::between(ChangeKind::WorstDraws(name), worst, exact)));
        }
        changes
    }
}

/// Whether two figures differ by no more than rounding error.
fn is_close(a: f64, b: f64) -> bool {
    a == b || (a - b).abs() <= 1e-9 * a.min(b)
}

impl Change {
    fn between(kind: ChangeKind, [before, after]: [f64; 2], exact: bool) -> Option<Self> {
        (!is_close(before, after)).then_some(Self {
            kind,
            before,
            after,
            exact,
        })
    }

    /// Whether both are the same change, apart from rounding error.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        self.kind == other.kind
            && is_close(self.before, other.before)
            && is_close(self.after, other.after)
    }
}

impl ChangeKind {
    /// The item's id, or the counter's name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Chance(item) | Self::Amount(item) => item.as_str(),
            Self::Draws(counter) | Self::WorstDraws(counter) => counter.as_str(),
        }
    }

    /// What the figure is called, such as `mean amount`.
    pub fn label(self) -> &'static str {
        match self {
            Self::Chance(_) => "chance a kill",
            Self::Amount(_) => "mean amount",
            Self::Draws(_) => "mean draws",
            Self::WorstDraws(_) => "worst draws",
        }
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (format, unit): (fn(f64) -> String, _) = match self.kind {
            ChangeKind::Chance(_) => (percent, "a kill"),
            ChangeKind::Amount(_) => (number, "a kill on average"),
            ChangeKind::Draws(_) => (number, "draws on average"),
            ChangeKind::WorstDraws(_) => (number, "draws at worst"),
        };
        let name = printable(self.kind.name());
        let note = if self.exact { "" } else { " (simulated)" };
        write!(
            f,
            "{name} {} -> {} {unit}{note}",
            format(self.before),
            format(self.after)
        )
    }
}

impl Serialize for Change {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let figure = match self.kind {
            ChangeKind::Chance(_) => "chance",
            ChangeKind::Amount(_) => "mean",
            ChangeKind::Draws(_) => "draws",
            ChangeKind::WorstDraws(_) => "worst",
        };
        let mut fields = serializer.serialize_struct("Change", 5)?;
        fields.serialize_field("name", self.kind.name())?;
        fields.serialize_field("figure", figure)?;
        fields.serialize_field("before", &self.before)?;
        fields.serialize_field("after", &self.after)?;
        fields.serialize_field("exact", &self.exact)?;
        fields.end()
    }
}
