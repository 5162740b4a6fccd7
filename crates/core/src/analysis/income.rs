//! What does an hour pay?

mod sample;

use std::cell::LazyCell;

use serde::{Serialize, Serializer, ser::SerializeStruct};

use self::sample::{SpanSample, Spans};
use super::{assumptions::Assumption, need::assumptions};
use crate::{
    ItemId, Odds, Stack,
    chance::ROUNDING,
    model::fraction::round_down,
    odds::{
        Figure, Interval, MatchOdds, Need, OddsOptions, StackFilter,
        waiting::{
            need::Impossible,
            totals::{Horizon, ItemSpan},
        },
    },
    plan::{Farm, FarmError, FarmSource, Plan, common_period},
    support::collections::{HashMap, HashSet},
};

/// The result of [`income()`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Income {
    /// Each item that can drop, in the order of the sources and their files.
    pub items: Vec<ItemIncome>,
    /// The total `value`, without the items that run out. An item that has none counts as 0, and
    /// so does a bag that is opened, since its contents count.
    pub value: Hourly,
    /// Whether the figures are for the first hour. They are if the odds never stop changing with
    /// `kills` or `clock`, or change with what is owned for longer than play can be followed.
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
    income_per(farm, 1.0)
}

/// The [`income`] of a span of this many hours, such as 168 for a week. Every figure that is said to
/// be for an hour is then for that span.
pub fn income_per(farm: &Farm, hours: f64) -> Result<Income, FarmError> {
    farm.check(true)?;
    let plan = &farm.plan();
    if let Some(bag) = plan.endless_bag() {
        return Err(FarmError::EndlessBags(bag));
    }
    Ok(income_after(plan, hours, plan.horizon()))
}

/// Without a `horizon`, it is the first span.
fn income_after(plan: &Plan, hours: f64, horizon: Option<Horizon>) -> Income {
    let rules = plan.all_rules();
    let is_first_hour = horizon.is_none();
    let late = late(plan, horizon);

    let mut ids = rules.items();
    let mut exact = plan.item_spans(&ids, hours, is_first_hour);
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
        let value = drop.info.as_ref().and_then(|info| info.value);
        if let Some(value) = value.filter(|_| !plan.bags.contains_key(&drop.item)) {
            values.entry(drop.item).or_insert(value);
        }
    }
    let mut running_out = HashSet::default();
    for (item, hour) in ids.iter().zip(&exact) {
        let mut rows = odds.iter().filter_map(|own| own.item(*item)).peekable();
        let runs_out = match hour {
            Some(hour) => hour.runs_out,
            None if is_first_hour => false,
            None => {
                let stops = horizon.is_some_and(|own| own.round == 0.0) && rows.peek().is_some();
                (stops && rows.all(|row| row.next_kill)) || sells_out(plan, (*item).into())
            }
        };
        if runs_out {
            running_out.insert(*item);
        }
    }
    let mut lasting_values = values.clone();
    lasting_values.retain(|item, _| !running_out.contains(item));

    let first = Spans {
        plan,
        hours,
        round: None,
        values: &lasting_values,
        counts_as: &|stack| Some(stack.item),
    };
    let later = Spans {
        plan: &late,
        round: horizon.map(|own| own.round),
        ..first
    };
    let first_hours = LazyCell::new(|| SpanSample::new(first));
    let sample = LazyCell::new(|| SpanSample::new(later));
    let listed = LazyCell::new(|| {
        let own = plan.sources().map(|source| source.table.items());
        let inside = plan.bags.values().flat_map(|table| table.items());
        let own = own.map(|own| own.into_iter().chain(inside.clone()).collect());
        Vec::<HashSet<ItemId>>::from_iter(own)
    });
    let simulated = |sample: &SpanSample, item: ItemId| {
        let mean = |(source, listed): (usize, &HashSet<ItemId>)| {
            let unseen = if listed.contains(&item) {
                unknown()
            } else {
                Figure::exactly(0.0)
            };
            sample.mean(item, source).unwrap_or(unseen)
        };
        listed.iter().enumerate().map(mean).collect()
    };
    let mut items = Vec::new();
    for (item, hour) in ids.into_iter().zip(exact) {
        let runs_out = running_out.contains(&item);
        let mut amount = match hour {
            Some(hour) => Hourly::exact(&hour),
            None if runs_out => Hourly::of(simulated(&first_hours, item)),
            None => match means_from_odds(later, &odds, item) {
                Some(means) => Hourly::of(means),
                None if sample.is_unsettled => return income_after(plan, hours, None),
                None => Hourly::of(simulated(&sample, item)),
            },
        };
        if amount.mean == Figure::exactly(0.0) {
            continue;
        }
        if amount.tenths.is_none() {
            let hours: &SpanSample = if runs_out { &first_hours } else { &sample };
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
    let by_source = (0..plan.sources().count()).map(|source| {
        let parts = valued.iter();
        sum(parts.map(|(amount, value)| amount.by_source[source].times(*value)))
    });
    let mut value = Hourly::of(by_source.collect());
    value.tenths = match valued[..] {
        [] => Some([Figure::exactly(0.0); 2]),
        [(only, value)] if value > 0.0 => only.tenths.map(|both| both.map(|own| own.times(value))),
        _ => sample.value_tenths(),
    };
    Income {
        items,
        value,
        is_first_hour,
        assumes: assumptions(plan),
    }
}

/// The chance and the mean of the stacks that `filter` selects, in one kill of the farm's only source
/// with its bags, in the long run. `None` if no rule drops them.
///
/// With a rate the clock runs, so that resets and refills count.
pub(crate) fn per_kill(farm: &Farm, filter: &StackFilter) -> Option<MatchOdds> {
    let mut farm = farm.clone();
    farm.sources.truncate(1);
    farm.check(false).ok()?;
    let hours = 1.0 / farm.sources[0].rate.unwrap_or(1.0);
    let plan = &farm.plan();
    if let Err(Impossible::NoRule(_)) = plan.check_supply(&[Need::new(filter.clone(), 1)]) {
        return None;
    }
    Some(per_kill_after(plan, filter, hours, plan.horizon()))
}

fn per_kill_after(
    plan: &Plan,
    filter: &StackFilter,
    hours: f64,
    horizon: Option<Horizon>,
) -> MatchOdds {
    let exact = plan.filter_span(filter, hours, horizon.is_none());
    let runs_out = exact
        .as_ref()
        .map_or_else(|| sells_out(plan, filter.clone()), |own| own.runs_out);
    let horizon = horizon.filter(|_| !runs_out);
    let any = ItemId::from("");
    let sample = LazyCell::new(|| {
        SpanSample::new(Spans {
            plan: &late(plan, horizon),
            hours,
            round: horizon.map(|own| own.round),
            values: &HashMap::default(),
            counts_as: &|stack: &Stack| filter.matches(stack).then_some(any),
        })
    });
    let chance = exact
        .as_ref()
        .and_then(|own| own.amounts.as_ref())
        .map(|shares| {
            let dropping: f64 = shares.range(1..).map(|(_, share)| share).sum();
            Figure::exactly(if shares.contains_key(&0) {
                dropping.min(1.0)
            } else {
                1.0
            })
        });
    if chance.is_none() && sample.is_unsettled {
        return per_kill_after(plan, filter, hours, None);
    }
    MatchOdds {
        chance: chance.unwrap_or_else(|| sample.chance(any)),
        mean: match exact {
            Some(exact) => Figure::exactly(exact.by_source[0]),
            None => sample.mean(any, 0).unwrap_or(unknown()),
        },
        next_kill: horizon.is_none(),
    }
}

/// A mean of which a sample has seen nothing.
fn unknown() -> Figure {
    Figure::new(0.0, Interval::ANY_COUNT, false)
}

/// Whether such stacks come only from pools that never refill.
fn sells_out(plan: &Plan, filter: StackFilter) -> bool {
    let supply = plan.check_supply(&[Need::new(filter, u64::MAX)]);
    matches!(supply, Err(Impossible::Stock(..)))
}

/// The plan, begun after its odds have stopped changing.
fn late(plan: &Plan, horizon: Option<Horizon>) -> Plan {
    let mut late = plan.clone();
    let Some(horizon) = horizon else { return late };
    let rate = |source: &FarmSource| source.rate.unwrap_or(1.0);
    let to_kills =
        |own: &FarmSource| horizon.kills.saturating_sub(own.earlier_kills) as f64 / rate(own);
    let hours = plan
        .sources()
        .map(to_kills)
        .fold(horizon.seconds / 3600.0, f64::max);
    // After whole rounds of the order, each kill has its usual place on the clock.
    let intervals: Vec<f64> = plan.sources().map(|own| 1.0 / rate(own)).collect();
    let hours = common_period(&intervals).map_or(hours, |round| (hours / round).ceil() * round);
    late.clock = plan.clock_after(hours);
    for source in &mut late.stages[0].sources {
        let sharing = plan
            .sources()
            .filter(|own| own.table.id() == source.table.id());
        let kills = (hours * sharing.map(rate).sum::<f64>()).round() as u64;
        source.earlier_kills = source.earlier_kills.saturating_add(kills);
    }
    late
}

fn odds_of_sources(plan: &Plan) -> Vec<Odds> {
    let sources = plan.sources().map(|source| {
        let options = OddsOptions::default().after_kills(source.earlier_kills);
        source
            .table
            .odds_with(&plan.encounter_with(source), options)
    });
    sources.collect()
}

/// The mean a span from each source, if that follows from the odds of one kill.
fn means_from_odds(spans: Spans<'_>, odds: &[Odds], item: ItemId) -> Option<Vec<Figure>> {
    let Spans { plan, hours, .. } = spans;
    let is_first_hour = spans.round.is_none();
    if spans.round.is_some_and(|round| round > 0.0)
        || plan.bags.values().any(|bag| bag.items().contains(&item))
    {
        return None;
    }
    let mut means = Vec::new();
    for (index, (source, own)) in plan.sources().zip(odds).enumerate() {
        if own.item(item).is_none() && !own.unavailable.contains(&item) {
            means.push(Figure::exactly(0.0));
            continue;
        }
        let depends_on = source.table.dependencies();
        let mut others = plan.tables().enumerate().filter(|(at, _)| *at != index);
        let shares_state = others.any(|(_, other)| {
            let other = other.dependencies();
            !(other.counters.is_disjoint(&depends_on.counters)
                && other.variables.is_disjoint(&depends_on.variables)
                && other.decks.is_disjoint(&depends_on.decks))
        });
        let stops =
            depends_on.owned || depends_on.stock || own.item(item).is_some_and(|row| row.next_kill);
        if stops || shares_state || (is_first_hour && !own.are_kills_alike()) {
            return None;
        }
        let rate = source.rate? * hours;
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

    fn exact(hour: &ItemSpan) -> Self {
        let tenths = hour.amounts.as_ref().map(|shares| {
            [0.1, 0.9].map(|wanted| {
                let mut sum = 0.0;
                let reached = shares.iter().find(|(_, share)| {
                    sum += **share;
                    sum >= wanted - ROUNDING
                });
                Figure::exactly(reached.map_or(0.0, |(amount, _)| *amount as f64))
            })
        });
        Self {
            tenths,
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
