//! The `loot` command, run as people run it.

mod check;
mod odds;
mod roll;
mod sim;
mod support;
