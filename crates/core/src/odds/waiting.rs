//! The exact engine for everything that takes more than one kill: waits, amounts and plans.
//!
//! 1. A `model` splits the rules of a plan into **groups** that share no state and no target. A
//!    player is done when every group is, and the groups are independent.
//! 2. `play` gives each step of a group its **moves**: from a state, the next state and the joint
//!    amounts of the targets. It follows only the state that can affect a target. What is the same
//!    for every player, such as the clock, `kills` and a spark, is a schedule and not state.
//! 3. A `flow` carries the players through the moves, kill by kill. The share who are not done is
//!    the `curve` of the wait. It ends when the players who wait are spread as they were before,
//!    since all that follows is then a repeat. `bounds` finds the luckiest and the unluckiest.
//!
//! Sets and large amounts would need too many states, and have `closed` forms. What still exceeds a
//! budget is left to a `sample` of simulated players.
//!
//! `first_drop`, `draw_waits`, `need`, `totals` and `ending` are the questions that are asked of it.

mod bounds;
mod ceiling;
mod closed;
mod curve;
pub(crate) mod draw_waits;
pub(crate) mod ending;
pub(crate) mod first_drop;
mod flow;
mod holdings;
mod listed;
mod model;
mod moves;
pub(crate) mod need;
mod play;
mod sample;
pub(crate) mod totals;
pub(crate) mod wait;
