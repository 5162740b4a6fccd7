//! How long until a player has these amounts?

use serde::{Serialize, Serializer, ser::SerializeStruct};

use super::assumptions::{Assumption, default_facts};
use crate::{
    FactValue, ItemId, LootFacts, Symbol,
    formula::BuiltIn,
    odds::{
        Figure, Interval, Need, StackFilter, Wait,
        waiting::need::{Impossible, NeedOptions},
    },
    plan::{Farm, FarmError, Pace, Plan},
    support::{collections::IndexSet, text::grouped},
};

/// What the figures of a [`NeedReport`] count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum NeedUnit {
    /// Kills of the only source, which has no rate.
    Kills,
    /// Hours, at the sources' rates.
    Hours,
}

/// The result of [`need()`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NeedReport {
    /// What `mean`, `worst` and the methods count.
    pub unit: NeedUnit,
    /// The mean wait. It is infinite if some players never finish.
    pub mean: Figure,
    /// The wait that nobody exceeds. `None` if there is no guarantee, or none is known.
    pub worst: Option<f64>,
    /// True if computed, and false if estimated.
    pub exact: bool,
    /// The share of players who ever finish.
    pub finish: Figure,
    /// The same wait in kills of all sources together. Multiply it by a price to get the cost.
    ///
    /// For a plan with rates it counts equal steps of time instead, since players differ in their kills.
    pub kills: Wait,
    /// What the figures assume.
    pub assumes: Vec<Assumption>,
    pace: Pace,
}

/// Why [`need()`] has no figures. It displays as a sentence.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum NeedError {
    /// The sources are wrong.
    #[error(transparent)]
    Farm(#[from] FarmError),
    /// There is no need, or every amount is 0.
    #[error("nothing is needed")]
    NothingNeeded,
    /// No rule of any source drops this.
    #[error("no source drops `{0}`")]
    NoSource(StackFilter),
    /// Not even the luckiest player gets enough.
    #[error("{}", describe_cap(need, *most, causes))]
    Capped {
        /// The need that cannot be met.
        need: Need,
        /// The most that a player can get.
        most: u64,
        /// What may set that limit, each as a phrase.
        causes: Vec<String>,
    },
    /// Each amount can drop, but not all of them for one player.
    #[error("each of these can drop, but no player, or almost none, gets them together")]
    NotTogether,
    /// Enough can drop before a cap or a deadline, but the chance is below 10⁻¹⁵.
    #[error("almost no player gets this much before it stops dropping")]
    Unlikely,
    /// A bag gives more bags than it takes.
    #[error("opening `{0}` gives more bags without end")]
    EndlessBags(ItemId),
    /// The wait is too long to compute or to simulate.
    #[error(
        "this need is too large to compute or to simulate: it takes most players over {}; ask for smaller amounts",
        .unit.counted(*.kills)
    )]
    TooLarge {
        /// The kills that were followed.
        kills: u64,
        /// What a kill is called.
        unit: crate::table::Unit,
    },
}

fn describe_cap(need: &Need, most: u64, causes: &[String]) -> String {
    let Need { filter, amount } = need;
    let mut sentence = if most == 0 {
        format!("`{filter}` cannot drop for this player with these facts")
    } else {
        format!(
            "at most {} of `{filter}` can drop, and {} are needed",
            grouped(most),
            grouped(amount)
        )
    };
    if !causes.is_empty() {
        sentence += &format!(": {}", causes.join("; "));
    }
    sentence
}

/// How long until the player of `farm` has gained at least these amounts?
///
/// A stack counts for every need that selects it. The answer is exact unless that takes more than a
/// few seconds, and is then simulated. In a game, call it from a background task.
///
/// ```
/// # use bevy_loot_core as bevy_loot;
/// use bevy_loot::{Encounter, Table, analysis::{self, Farm, FarmSource, Need}};
///
/// let wolf = Table::parse("wolf.loot.ron", r#"(drops: [(item: "hide", chance: "10%")])"#)?;
/// let farm = Farm::new(Encounter::solo()).with_source(FarmSource::new(&wolf).per_hour(40.0));
/// let report = analysis::need(&farm, &[Need::new("hide", 12)])?;
/// assert_eq!(format!("about {} hours to your set", report.mean.number()), "about 3 hours to your set");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn need(farm: &Farm, needs: &[Need]) -> Result<NeedReport, NeedError> {
    farm.check(false)?;
    let needs: Vec<Need> = needs.iter().filter(|own| own.amount > 0).cloned().collect();
    if needs.is_empty() {
        return Err(NeedError::NothingNeeded);
    }
    let plan = farm.plan();
    if let Some(bag) = plan.endless_bag() {
        return Err(NeedError::EndlessBags(bag));
    }
    let kills = plan.wait(&needs, NeedOptions::default());
    let kills = kills.map_err(|reason| explain(&plan, &needs, reason))?;
    // If a few players have finished, the others may never do so, and that is worth showing.
    if let Some(known) = kills.known_until
        && kills.chance_by(known) < 0.01
    {
        return Err(NeedError::TooLarge {
            kills: known,
            unit: farm.unit(),
        });
    }
    let mut report = NeedReport::new(&plan, kills);
    if needs.iter().any(|need| !need.filter.tests.is_empty()) {
        for source in plan.sources() {
            let encounter = plan.encounter_with(source);
            report
                .assumes
                .extend(Assumption::of_props(&source.table, &encounter));
        }
    }
    Ok(report)
}

fn explain(plan: &Plan, needs: &[Need], reason: Impossible) -> NeedError {
    let capped = |target: usize, most, causes| NeedError::Capped {
        need: needs[target].clone(),
        most,
        causes,
    };
    match reason {
        Impossible::NoRule(target) => NeedError::NoSource(needs[target].filter.clone()),
        Impossible::NotTogether => NeedError::NotTogether,
        Impossible::Unlikely => NeedError::Unlikely,
        Impossible::Stock(target, most, pools) => {
            let cause = |pool: &Symbol| format!("the stock pool `{pool}` never refills");
            capped(target, most, pools.iter().map(cause).collect())
        }
        Impossible::Capped(target, most) => capped(target, most, plan.limits_on(&needs[target])),
    }
}

/// What the sources' figures assume.
pub(super) fn assumptions(plan: &Plan) -> Vec<Assumption> {
    let mut list = IndexSet::default();
    if !plan.encounter.world.is_empty() {
        list.insert(Assumption::Facts(plan.encounter.world.clone()));
    }
    let sources = plan.sources();
    let sources = sources.map(|own| (&own.table, plan.encounter_with(own), own.earlier_kills));
    let bags = plan.bags.values().map(|table| (table, plan.opening(), 0));
    for (table, encounter, earlier_kills) in sources.chain(bags) {
        let depends_on = table.dependencies();
        let mut defaults = default_facts(table, &encounter);
        for (name, _) in &plan.facts {
            defaults.remove(*name);
        }
        if plan.has_rates() && table.0.analysis.uses.clock {
            defaults.remove(BuiltIn::Clock.name());
        }
        if !defaults.is_empty() {
            list.insert(Assumption::Defaults(defaults));
        }
        if depends_on.pity && encounter.pity(0).is_none() {
            list.insert(Assumption::NoPity);
        }
        if depends_on.kills && earlier_kills > 0 {
            list.insert(Assumption::EarlierKills(earlier_kills));
        }
        let memory = encounter.used_memory_of_killer(table);
        let variables = depends_on.variables.iter();
        let variables: LootFacts = variables
            .filter_map(|name| Some((*name, FactValue::from(memory.variable(*name)?))))
            .collect();
        if !variables.is_empty() {
            list.insert(Assumption::Variables(variables));
        }
        if !plan.has_rates() && table.longest_timer().is_some() {
            list.insert(Assumption::NoResets);
        }
    }
    list.into_iter().collect()
}

/// The mean time of the kill that ends the wait.
fn mean_time(kills: &Wait, pace: &Pace) -> Figure {
    /// After this many kills, the mean gap between kills is close enough to each real gap.
    const MAX_KILLS: u64 = 5_000_000;
    let rate = pace.ticks_per_hour();
    let mut hours = kills.mean / rate;
    if let Pace::Farm(order) = pace
        && order.done.len() > 1
        && hours.is_finite()
    {
        // The gaps between the kills of several sources differ. Add how each differs from the mean.
        let mut order = order.clone();
        let mut time = 0.0;
        for done in 0..kills.known_until.unwrap_or(MAX_KILLS).min(MAX_KILLS) {
            let waiting = kills.chance_to_lack(done);
            if waiting < 1e-15 {
                break;
            }
            order.advance();
            hours += waiting * (order.hours() - time - 1.0 / rate);
            time = order.hours();
        }
    }
    if kills.exact {
        return Figure::exactly(hours);
    }
    let shifted = |end: f64| (hours + (end - kills.mean) / rate).max(0.0);
    let interval = Interval {
        low: shifted(kills.mean_interval.low),
        high: shifted(kills.mean_interval.high),
    };
    Figure::new(hours, interval, false)
}

impl NeedReport {
    /// `kills` is in the plan's ticks.
    pub(super) fn new(plan: &Plan, kills: Wait) -> Self {
        let pace = Pace::of(plan);
        Self {
            unit: if plan.has_rates() {
                NeedUnit::Hours
            } else {
                NeedUnit::Kills
            },
            mean: mean_time(&kills, &pace),
            worst: kills.worst.map(|worst| pace.hours_at(worst)),
            exact: kills.exact,
            finish: match kills.exact && kills.mean.is_finite() {
                true => Figure::exactly(1.0),
                false => kills.chance_by_figure(u64::MAX),
            },
            assumes: assumptions(plan),
            kills,
            pace,
        }
    }

    /// The least wait by which this share of players, from 0 to 1, is done. It is infinite if they
    /// never are.
    pub fn quantile(&self, share: f64) -> Figure {
        let in_kills = self.kills.quantile_figure(share);
        let time = |kills: f64| {
            if kills.is_finite() {
                self.pace.hours_at(kills as u64)
            } else {
                kills
            }
        };
        let interval = Interval {
            low: time(in_kills.interval.low),
            high: time(in_kills.interval.high),
        };
        Figure::new(time(in_kills.value), interval, in_kills.exact)
    }

    /// The chance of being done after this many kills or hours.
    pub fn chance_by(&self, time: f64) -> Figure {
        self.kills.chance_by_figure(self.pace.ticks_by(time))
    }

    /// How far an estimate followed the players, if some were still waiting then.
    pub fn known_until(&self) -> Option<f64> {
        let kills = self.kills.known_until?;
        Some(self.pace.hours_at(kills))
    }
}

impl Serialize for NeedReport {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // Kills are whole numbers.
        let time = |kills: Option<u64>| match (kills, self.unit) {
            (None, _) => None,
            (Some(kills), NeedUnit::Kills) => Some(serde_json::Number::from(kills)),
            (Some(kills), _) => serde_json::Number::from_f64(self.pace.hours_at(kills)),
        };
        let mut fields = serializer.serialize_struct("NeedReport", 13)?;
        fields.serialize_field("unit", &self.unit)?;
        fields.serialize_field("mean", &self.mean.value)?;
        fields.serialize_field("p50", &time(self.kills.p50))?;
        fields.serialize_field("p90", &time(self.kills.p90))?;
        fields.serialize_field("p99", &time(self.kills.p99))?;
        fields.serialize_field("worst", &time(self.kills.worst))?;
        fields.serialize_field("exact", &self.exact)?;
        fields.serialize_field("low", &self.mean.interval.low)?;
        fields.serialize_field("high", &self.mean.interval.high)?;
        fields.serialize_field("known_until", &time(self.kills.known_until))?;
        fields.serialize_field("finish", &self.finish.value)?;
        let has_kills = self.unit == NeedUnit::Kills || matches!(self.pace, Pace::Farm(_));
        fields.serialize_field("kills", &has_kills.then_some(&self.kills))?;
        fields.serialize_field("assumes", &self.assumes)?;
        fields.end()
    }
}
