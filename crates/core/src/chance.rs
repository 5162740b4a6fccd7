//! The arithmetic that rolling and odds share: weights, luck, pity curves and stock windows.

mod curve;
mod draw;
mod luck;
mod rounding;
mod running;
mod scan;
mod schedule;
mod sums;

pub(crate) use self::{
    curve::{Curve, Ramp},
    draw::{CounterRules, Draw, FeaturedSplit, Hit, Tier},
    luck::LuckCurve,
    rounding::{ROUNDING, capped},
    running::RunningWeights,
    scan::choose_by_scan,
    schedule::{Moment, Schedule, Slicing, UNIX_CLOCK},
    sums::WeightSums,
};
