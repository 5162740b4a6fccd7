//! When each kill of a plan comes.
//!
//! Time is counted in whole **ticks**. On a farm, a tick is one kill of any source, since all
//! players make the same kills. In other plans players are at different stages, so a tick is the
//! longest time that divides the time between any two kills.

use super::{
    model::Plan,
    order::{KillOrder, common_period},
};
use crate::model::{fraction::round_down, owned::OwnedItems};

#[derive(Clone, Debug)]
pub(crate) enum Pace {
    Farm(KillOrder),
    Stages {
        ticks_per_hour: f64,
        /// For each stage, the ticks between two kills of each source.
        intervals: Vec<Vec<u64>>,
        /// False if the rates have no common tick, so that the intervals are rounded.
        is_exact: bool,
    },
}

/// A kill in a plan with stages.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Place {
    pub(crate) stage: usize,
    /// Its source, among those of the stage.
    pub(crate) source: usize,
    /// The ticks since the stage began, less whole rounds of its order.
    time: u64,
}

/// What follows a kill.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Next {
    /// This kill, after so many ticks.
    Kill(Place, u64),
    Done,
    /// Each stage is over as soon as it begins, and the plan's `until` does not hold.
    Idle,
}

impl Pace {
    /// Without rates, a kill counts as an hour.
    pub(crate) fn of(plan: &Plan) -> Self {
        const ROUNDED_TICKS: f64 = 1e6;
        let rates: Vec<f64> = plan.sources().map(|own| own.rate.unwrap_or(1.0)).collect();
        if plan.is_farm() {
            return Self::Farm(KillOrder::new(rates));
        }
        let fastest = rates.iter().copied().fold(0.0, f64::max);
        let exact = common_period(&rates).filter(|ticks| *ticks <= fastest * ROUNDED_TICKS);
        let ticks_per_hour = exact.unwrap_or(fastest * ROUNDED_TICKS);
        let mut rates = rates.into_iter();
        let intervals = plan.stages.iter().map(|stage| {
            let own = rates.by_ref().take(stage.sources.len());
            own.map(|rate| (ticks_per_hour / rate).round() as u64)
                .collect()
        });
        Self::Stages {
            ticks_per_hour,
            intervals: intervals.collect(),
            is_exact: exact.is_some(),
        }
    }

    pub(crate) fn ticks_per_hour(&self) -> f64 {
        match self {
            Self::Farm(order) => order.rate(),
            Self::Stages { ticks_per_hour, .. } => *ticks_per_hour,
        }
    }

    pub(crate) fn hours_at(&self, tick: u64) -> f64 {
        match self {
            Self::Farm(order) => order.at(tick).hours(),
            Self::Stages { ticks_per_hour, .. } => tick as f64 / ticks_per_hour,
        }
    }

    /// The last tick of the first `hours`.
    pub(crate) fn ticks_by(&self, hours: f64) -> u64 {
        match self {
            Self::Farm(order) => order.kills_by(hours),
            Self::Stages { ticks_per_hour, .. } => round_down(hours * ticks_per_hour) as u64,
        }
    }

    fn intervals(&self, stage: usize) -> &[u64] {
        match self {
            Self::Farm(_) => &[],
            Self::Stages { intervals, .. } => &intervals[stage],
        }
    }

    /// The kill after `place`. Kills at one time go in the order of the sources.
    fn after(&self, place: Place) -> Next {
        let intervals = self.intervals(place.stage);
        let kills = intervals.iter().enumerate().map(|(source, interval)| {
            let is_due = source > place.source && place.time.is_multiple_of(*interval);
            let later = (place.time / interval + 1).saturating_mul(*interval);
            (if is_due { place.time } else { later }, source)
        });
        let Some((time, source)) = kills.min() else {
            return Next::Idle;
        };
        let starts_round = intervals.iter().all(|own| time.is_multiple_of(*own));
        let next = Place {
            stage: place.stage,
            source,
            time: if starts_round { 0 } else { time },
        };
        Next::Kill(next, time - place.time)
    }
}

impl Plan {
    /// The loot clock after this many hours of play.
    pub(crate) fn clock_after(&self, hours: f64) -> f64 {
        if !self.has_rates() {
            return self.clock;
        }
        // Float error must not move a kill to the wrong side of a reset.
        let seconds = hours * 3600.0;
        let is_whole = (seconds - seconds.round()).abs() <= 1e-14 * seconds;
        self.clock + if is_whole { seconds.round() } else { seconds }
    }

    /// What follows the kill at `place`, or else the start, for a player who now owns this.
    pub(crate) fn next(
        &self,
        pace: &Pace,
        place: Option<Place>,
        owned: &OwnedItems,
        clock: f64,
    ) -> Next {
        if self.holds(self.until.as_ref(), owned, clock) {
            return Next::Done;
        }
        let goes_on = |stage: &usize| !self.holds(self.stages[*stage].until.as_ref(), owned, clock);
        if let Some(place) = place.filter(|place| goes_on(&place.stage)) {
            return pace.after(place);
        }
        let first = place.map_or(0, |place| place.stage + 1);
        let again = 0..if self.until.is_some() { first } else { 0 };
        match (first..self.stages.len()).chain(again).find(goes_on) {
            Some(stage) => pace.after(Place {
                stage,
                source: usize::MAX,
                time: 0,
            }),
            None if self.until.is_some() => Next::Idle,
            None => Next::Done,
        }
    }

    /// The place of a kill's source among [`sources`](Self::sources).
    pub(crate) fn source_at(&self, place: Place) -> usize {
        let earlier = self.stages[..place.stage].iter();
        earlier.map(|stage| stage.sources.len()).sum::<usize>() + place.source
    }
}
