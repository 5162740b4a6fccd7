//! What does an hour pay?

mod sample;

use std::cell::LazyCell;

use serde::{Serialize, Serializer, ser::SerializeStruct};

use self::sample::HourSample;
use super::{assumptions::Assumption, need::assumptions};
use crate::{
    ItemId, Odds,
    model::fraction::round_down,
    odds::{
        Farm, FarmError, Figure, Interval, OddsOptions,
        waiting::need::{ItemHour, hourly_amounts},
    },
    support::collections::{HashMap, HashSet},
};

/// The result of [`income()`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Income {
    /// Each item that can drop, in the order of the sources and their files.
    pub items: Vec<ItemIncome>,
    /// The total `value`, without the items that run out. An item that has none counts as 0.
    pub value: Hourly,
    /// Whether the figures are for the first hour. They are if a formula of `kills` never stops
    /// changing, so that there is no long run.
    pub is_first_hour: bool,
    /// What the figures assume.
    pub assumes: Vec<Assumption>,
}

/// What an hour gives of one item.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ItemIncome {
    /// The item.
    pub item: ItemId,
    /// Its amount.
    #[serde(flatten)]
    pub amount: Hourly,
    /// The `value` of the mean amount, if the item has one.
    pub value: Option<f64>,
    /// Whether it stops dropping for good. The amount is then that of the first hour.
    pub runs_out: bool,
}

/// An amount or a value for one hour.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Hourly {
    /// The mean.
    pub mean: Figure,
    /// The mean from each source.
    pub by_source: Vec<Figure>,
    /// The unlucky and the lucky tenth: what 10% and 90% of hours do not exceed. `None` if an hour
    /// has too many kills to compute or to simulate.
    pub tenths: Option<[Figure; 2]>,
}

/// What does an hour on `farm` give, in the long run? Every source needs a rate.
///
/// ```
/// # use bevy_loot_core as bevy_loot;
/// use bevy_loot::{Encounter, Table, analysis::{self, Farm, FarmSource}};
///
/// let text = r#"(items: {"gem": (value: 50)}, drops: [(item: "gem", chance: "1/4")])"#;
/// let bat = Table::parse("bat.loot.ron", text)?;
/// let farm = Farm::new(Encounter::solo()).with_source(FarmSource::new(&bat).per_hour(40.0));
/// assert_eq!(analysis::income(&farm)?.value.mean.number(), "500");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn income(farm: &Farm) -> Result<Income, FarmError> {
    farm.check(true)?;
    let rules = farm.all_rules();
    let horizon = rules.dependencies().kills_horizon;
    let is_first_hour = horizon == u64::MAX;
    let mut late = farm.clone();
    for source in late.sources.iter_mut().filter(|_| !is_first_hour) {
        source.earlier_kills = source.earlier_kills.max(horizon);
    }

    let mut ids = rules.items();
    let mut exact = hourly_amounts(farm, &ids, is_first_hour);
    let mut odds = Vec::new();
    if exact.iter().any(Option::is_none) || rules.dependencies().custom_code {
        odds = odds_of_sources(&late);
        let mut listed: HashSet<ItemId> = ids.iter().copied().collect();
        let dropped = odds.iter().flat_map(|odds| &odds.items).map(|row| row.item);
        ids.extend(dropped.filter(|item| listed.insert(*item)));
        exact.resize(ids.len(), None);
    }

    let mut values: HashMap<ItemId, f64> = HashMap::default();
    for drop in rules.nodes().into_iter().filter_map(|node| node.item()) {
        if let Some(value) = drop.info.as_ref().and_then(|info| info.value) {
            values.entry(drop.item).or_insert(value);
        }
    }
    let mut running_out = HashSet::default();
    for (item, hour) in ids.iter().zip(&exact) {
        let mut rows = odds.iter().filter_map(|own| own.item(*item)).peekable();
        let runs_out = match hour {
            Some(hour) => hour.runs_out,
            None => !is_first_hour && rows.peek().is_some() && rows.all(|row| row.next_kill),
        };
        if runs_out {
            running_out.insert(*item);
        }
    }
    let mut lasting_values = values.clone();
    lasting_values.retain(|item, _| !running_out.contains(item));

    let first_hours = LazyCell::new(|| HourSample::new(farm, &lasting_values, true));
    let sample = LazyCell::new(|| HourSample::new(&late, &lasting_values, is_first_hour));
    let mut items = Vec::new();
    for (item, hour) in ids.into_iter().zip(exact) {
        let runs_out = running_out.contains(&item);
        let mut amount = match hour {
            Some(hour) => Hourly::exact(&hour),
            None if runs_out => Hourly::of(first_hours.means(item)),
            None => Hourly::of(
                means_from_odds(farm, &odds, item, is_first_hour)
                    .unwrap_or_else(|| sample.means(item)),
            ),
        };
        if amount.mean == Figure::exactly(0.0) {
            continue;
        }
        if amount.tenths.is_none() {
            let hours: &HourSample = if runs_out { &first_hours } else { &sample };
            amount.tenths = hours.tenths(item);
        }
        items.push(ItemIncome {
            item,
            value: values.get(&item).map(|value| value * amount.mean.value),
            amount,
            runs_out,
        });
    }

    let valued: Vec<(&Hourly, f64)> = items
        .iter()
        .filter_map(|row| Some((&row.amount, *lasting_values.get(&row.item)?)))
        .filter(|(_, value)| *value != 0.0)
        .collect();
    let by_source = (0..farm.sources.len()).map(|source| {
        let parts = valued.iter();
        sum(parts.map(|(amount, value)| amount.by_source[source].times(*value)))
    });
    let mut value = Hourly::of(by_source.collect());
    value.tenths = match valued[..] {
        [] => Some([Figure::exactly(0.0); 2]),
        [(only, value)] if value > 0.0 => only.tenths.map(|both| both.map(|own| own.times(value))),
        _ => sample.value_tenths(),
    };
    Ok(Income {
        items,
        value,
        is_first_hour,
        assumes: assumptions(farm),
    })
}

fn odds_of_sources(farm: &Farm) -> Vec<Odds> {
    let sources = farm.sources.iter().map(|source| {
        let options = OddsOptions::default().after_kills(source.earlier_kills);
        source
            .table
            .odds_with(&farm.encounter_with(source), options)
    });
    sources.collect()
}

/// The mean an hour from each source, if that follows from the odds of one kill.
fn means_from_odds(
    farm: &Farm,
    odds: &[Odds],
    item: ItemId,
    is_first_hour: bool,
) -> Option<Vec<Figure>> {
    let mut means = Vec::new();
    for (index, (source, own)) in farm.sources.iter().zip(odds).enumerate() {
        if own.item(item).is_none() && !own.unavailable.contains(&item) {
            means.push(Figure::exactly(0.0));
            continue;
        }
        let depends_on = source.table.dependencies();
        let mut others = farm
            .sources
            .iter()
            .enumerate()
            .filter(|(at, _)| *at != index);
        let shares_state = others.any(|(_, other)| {
            let other = other.table.dependencies();
            !(other.counters.is_disjoint(&depends_on.counters)
                && other.variables.is_disjoint(&depends_on.variables)
                && other.decks.is_disjoint(&depends_on.decks))
        });
        let stops = depends_on.owned || own.item(item).is_some_and(|row| row.next_kill);
        if stops || shares_state || (is_first_hour && !own.are_kills_alike()) {
            return None;
        }
        let rate = source.rate?;
        let kills = if is_first_hour {
            round_down(rate)
        } else {
            rate
        };
        let mean = own.item(item).map(|row| row.mean_figure().times(kills));
        means.push(mean.unwrap_or(Figure::exactly(0.0)));
    }
    Some(means)
}

fn sum(figures: impl Iterator<Item = Figure>) -> Figure {
    figures.fold(Figure::exactly(0.0), |total, figure| {
        let interval = Interval {
            low: total.interval.low + figure.interval.low,
            high: total.interval.high + figure.interval.high,
        };
        Figure::new(
            total.value + figure.value,
            interval,
            total.exact && figure.exact,
        )
    })
}

impl Hourly {
    fn of(by_source: Vec<Figure>) -> Self {
        Self {
            mean: sum(by_source.iter().copied()),
            by_source,
            tenths: None,
        }
    }

    fn exact(hour: &ItemHour) -> Self {
        let exactly = |both: [u64; 2]| both.map(|amount| Figure::exactly(amount as f64));
        Self {
            tenths: hour.tenths.map(exactly),
            ..Self::of(
                hour.by_source
                    .iter()
                    .copied()
                    .map(Figure::exactly)
                    .collect(),
            )
        }
    }
}

impl Serialize for Hourly {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let by_source: Vec<f64> = self.by_source.iter().map(|mean| mean.value).collect();
        let mut fields = serializer.serialize_struct("Hourly", 7)?;
        fields.serialize_field("mean", &self.mean.value)?;
        fields.serialize_field("exact", &self.mean.exact)?;
        fields.serialize_field("low", &self.mean.interval.low)?;
        fields.serialize_field("high", &self.mean.interval.high)?;
        fields.serialize_field("by_source", &by_source)?;
        fields.serialize_field("p10", &self.tenths.map(|both| both[0]))?;
        fields.serialize_field("p90", &self.tenths.map(|both| both[1]))?;
        fields.end()
    }
}

impl Serialize for Income {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Income", 6)?;
        fields.serialize_field("items", &self.items)?;
        fields.serialize_field("value", &self.value.mean.value)?;
        fields.serialize_field("exact", &self.value.mean.exact)?;
        fields.serialize_field("total", &self.value)?;
        fields.serialize_field("first_hour", &self.is_first_hour)?;
        fields.serialize_field("assumes", &self.assumes)?;
        fields.end()
    }
}
