//! How long until a first drop, or until a player has all that they need.

pub(crate) mod draw_waits;
pub(crate) mod kill_waits;
pub(crate) mod misses;
pub(crate) mod need;
pub(crate) mod sampled_waits;
pub(crate) mod wait;
pub(crate) mod waits;
