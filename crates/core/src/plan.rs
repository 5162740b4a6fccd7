//! The one model of play: who kills what, when, and what they do with the drops.
//!
//! Every question about more than one kill describes a [`Plan`]. A [`Farm`] is the plan with one
//! stage and no rules. [`PlanPlayer`] plays a plan with the game's own rolls, and `odds::waiting`
//! follows every way that it can go. Both take the times from [`Pace`], and both leave costs,
//! trades and stages to the same functions here.

mod farm;
mod file;
mod inventory;
mod link;
mod link_facts;
mod model;
mod order;
mod pace;
mod player;
mod source;
mod trade_loops;

pub use self::{
    farm::{Farm, FarmError},
    file::{PlanFile, PlanGoal, PlayTime},
    model::Plan,
    source::FarmSource,
};
pub(crate) use self::{
    inventory::Entry,
    model::Carry,
    order::{KillOrder, common_period},
    pace::{Next, Pace, Place},
    player::{PlanPlayer, Turn},
};
