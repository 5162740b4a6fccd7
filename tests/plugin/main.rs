//! The plugin, through a real headless `App`: a file for each behaviour, linked as one binary.

mod adapters;
mod deaths;
mod elite_camp;
mod holders;
mod hooks;
#[cfg(feature = "hot_reload")]
mod hot_reload;
mod loading;
mod openings;
mod parties;
mod queue;
mod reading;
mod reflection;
mod saves;
mod schedules;
mod streams;
mod support;
