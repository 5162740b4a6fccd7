//! Turns answers into text, tables and plots, and prints them.

pub(crate) mod audit;
pub(crate) mod changes;
pub(crate) mod charts;
pub(crate) mod figures;
pub(crate) mod item_sweep;
pub(crate) mod need;
pub(crate) mod output;
pub(crate) mod page;
pub(crate) mod plot;
pub(crate) mod progress;
pub(crate) mod solve;
pub(crate) mod stacks;
pub(crate) mod sweep;
pub(crate) mod view;
pub(crate) mod wait;
