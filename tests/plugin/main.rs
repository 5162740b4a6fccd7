//! The plugin, through a real headless `App`: a file for each behaviour, linked as one binary.

mod adapters;
mod clocks;
mod co_op;
mod deaths;
mod elite_camp;
mod hooks;
#[cfg(feature = "hot_reload")]
mod hot_reload;
mod killers;
mod loading;
mod logins;
mod loot_param;
mod memory;
mod mods;
mod network;
mod odds;
mod openings;
mod parties;
mod pinned;
mod player_state;
mod pooling;
mod queue;
mod reflection;
mod saves;
mod schedules;
mod slow_links;
mod slow_loads;
mod streams;
mod support;
mod travel;
mod warnings;
