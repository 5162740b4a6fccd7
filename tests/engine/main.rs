//! The engine without Bevy: a file for each behaviour, linked as one binary.

mod agreement;
mod custom_rules;
mod docs;
mod estimates;
mod forced_drops;
mod large_tables;
mod long_play;
mod meters;
mod odds;
mod overlays;
mod parties;
mod pity;
mod playtest_logs;
mod props;
mod questions;
mod receipts;
mod reference;
mod refusals;
mod reloading;
mod rules;
mod saves;
mod stock;
mod streams;
mod support;
mod waits;
mod worked_tables;
