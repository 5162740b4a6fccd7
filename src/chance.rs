//! The arithmetic that rolling and odds share: weights, luck, pity curves and stock windows.

mod curve;
mod draw;
mod luck;
mod running;
mod schedule;

pub(crate) use self::{
    curve::{Curve, Ramp},
    draw::{CounterRules, Draw, FeaturedSplit, Hit, Tier},
    luck::LuckCurve,
    running::RunningWeights,
    schedule::{Moment, Schedule, Slicing},
};

/// Sums of decimals miss 1 by rounding. Within this of 1, a chance is sure.
pub(crate) const ROUNDING: f64 = 1e-12;

/// Caps a chance at 1, and makes sure what only rounding keeps from being so.
#[inline]
pub(crate) fn capped(chance: f64) -> f64 {
    if chance > 1.0 - ROUNDING { 1.0 } else { chance }
}
