//! The odds of one kill: its parts, their states, and the chains between them.

pub(crate) mod amount;
pub(crate) mod by_key;
pub(crate) mod chain;
mod counters;
mod counting;
pub(crate) mod distribution;
pub(crate) mod estimate;
pub(crate) mod evaluator;
pub(crate) mod figures;
pub(crate) mod long_run;
mod one_draw;
pub(crate) mod one_kill;
pub(crate) mod parts;
mod props;
pub(crate) mod race;
pub(crate) mod sampler;
mod settling;
pub(crate) mod state;
pub(crate) mod sums;
pub(crate) mod supply;
pub(crate) mod targets;
pub(crate) mod unique;
