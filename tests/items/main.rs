//! From a drop to the player's hand: typed items, offers and pickups.

#[allow(dead_code, reason = "the plugin's tests use the rest")]
#[path = "../plugin/support.rs"]
mod support;

#[cfg(feature = "sqlite")]
mod database;
mod field;
mod ground;
mod ownership;
mod roller;
mod typed;
