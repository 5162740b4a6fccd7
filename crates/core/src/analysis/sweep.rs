//! How do the odds move with a fact?

use serde::{Serialize, Serializer, ser::SerializeStruct};

use super::{assumptions::Assumption, runner::Runner};
use crate::{
    Encounter, FactValue, ItemId, Rarity, Symbol, Table,
    odds::{Figure, ItemOdds, MatchOdds, StackFilter, matching},
    support::collections::IndexSet,
};

/// The result of [`sweep()`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Sweep {
    /// The fact.
    pub over: Symbol,
    /// One for each value, in the order that they were given.
    pub steps: Vec<SweepStep>,
    /// What the figures assume, apart from the fact's value.
    pub assumes: Vec<Assumption>,
}

/// The odds of a kill at one value of a fact.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SweepStep {
    /// The fact's value.
    pub value: FactValue,
    /// The selected items that can drop, whatever their props.
    pub items: Vec<SweepItem>,
    /// The figures of all stacks that the filter selects, if it tests a prop.
    #[serde(rename = "match")]
    pub matched: Option<MatchOdds>,
    /// The mean `value` of the whole kill.
    pub mean_value: Figure,
}

/// One item of a [`SweepStep`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SweepItem {
    /// The item.
    pub item: ItemId,
    /// Set if the filter selects by rarity. The figures are then for this rarity alone.
    pub rarity: Option<Rarity>,
    /// The chance of at least one in a kill.
    pub chance: Figure,
    /// The mean total amount.
    pub mean: Figure,
    /// Whether it stops dropping for good, so that these are the figures of the next kill.
    pub next_kill: bool,
}

/// The odds of a kill at each value of one fact, for the stacks that `filter` selects.
///
/// ```
/// # use bevy_loot_core as bevy_loot;
/// use bevy_loot::{Encounter, Table, analysis::{self, Sequential, StackFilter}};
///
/// let text = r#"(facts: {"level": 1}, drops: [(item: "gem", chance: "level / 100")])"#;
/// let table = Table::parse("bat.loot.ron", text)?;
/// let (solo, all) = (Encounter::solo(), StackFilter::default());
/// let sweep = analysis::sweep(&table, &solo, "level", &[1.into(), 50.into()], &all, &Sequential);
/// assert_eq!(sweep.steps[1].items[0].chance.percent(), "50%");
/// # Ok::<(), bevy_loot::Diagnostics>(())
/// ```
#[doc(alias = "over")]
pub fn sweep(
    table: &Table,
    encounter: &Encounter,
    fact: impl Into<Symbol>,
    values: &[FactValue],
    filter: &StackFilter,
    runner: &impl Runner,
) -> Sweep {
    let over = fact.into();
    let results = runner.map(values, "values", |value| {
        let mut encounter = encounter.clone();
        encounter.set_for_odds(over, value.clone());
        let odds = table.odds(&encounter);
        let interval = odds.mean_value_interval;
        let mut assumes = Assumption::list(&odds, &encounter);
        if !filter.tests.is_empty() {
            assumes.extend(Assumption::of_props(table, &encounter));
        }
        let step = SweepStep {
            value: value.clone(),
            items: odds
                .items
                .iter()
                .flat_map(|row| rows(row, filter))
                .collect(),
            matched: (!filter.tests.is_empty()).then(|| matching(table, &encounter, filter)),
            mean_value: Figure::new(odds.mean_value, interval, interval.low == interval.high),
        };
        (step, assumes)
    });
    let (steps, assumes): (_, Vec<_>) = results.into_iter().unzip();
    Sweep {
        over,
        steps,
        assumes: common_assumptions(encounter, over, assumes.into_iter().flatten()),
    }
}

/// The facts of `encounter`, and what the steps assume besides their value of `over`.
pub(super) fn common_assumptions(
    encounter: &Encounter,
    over: Symbol,
    of_steps: impl Iterator<Item = Assumption>,
) -> Vec<Assumption> {
    let given = (!encounter.world.is_empty()).then(|| Assumption::Facts(encounter.world.clone()));
    let others = of_steps.filter(|own| match own {
        Assumption::Facts(_) => false,
        Assumption::EarlierKills(_) => over != *"kills",
        _ => true,
    });
    let all: IndexSet<_> = given.into_iter().chain(others).collect();
    all.into_iter().collect()
}

fn rows(item: &ItemOdds, filter: &StackFilter) -> impl Iterator<Item = SweepItem> {
    let by_rarity = !filter.rarities.is_empty();
    let rows = if by_rarity && !item.by_rarity.is_empty() {
        &item.by_rarity
    } else {
        std::slice::from_ref(item)
    };
    let selected = rows
        .iter()
        .filter(|row| filter.covers(row.item, row.rarity));
    selected.map(move |row| SweepItem {
        item: row.item,
        rarity: row.rarity.filter(|_| by_rarity),
        chance: row.chance_figure(),
        mean: row.mean_figure(),
        next_kill: row.next_kill,
    })
}

impl Serialize for SweepItem {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("SweepItem", 9)?;
        fields.serialize_field("item", &self.item)?;
        fields.serialize_field("rarity", &self.rarity)?;
        fields.serialize_field("chance", &self.chance.value)?;
        fields.serialize_field("mean", &self.mean.value)?;
        fields.serialize_field("exact", &self.chance.exact)?;
        fields.serialize_field("low", &self.chance.interval.low)?;
        fields.serialize_field("high", &self.chance.interval.high)?;
        fields.serialize_field("mean_interval", &self.mean.interval)?;
        fields.serialize_field("next_kill", &self.next_kill)?;
        fields.end()
    }
}
