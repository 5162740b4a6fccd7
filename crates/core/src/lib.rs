//! The engine of `bevy_loot`: files to tables, rolls, odds, analysis and the database.
//!
//! Depend on `bevy_loot`, which re-exports all of this. With its default features off, it builds no Bevy.

// The compiler makes no code for what nothing reaches, so such items need no `cfg` of their own.
#![cfg_attr(
    not(all(feature = "bevy", feature = "cli")),
    allow(
        dead_code,
        unused_imports,
        reason = "the plugin and the command reach the rest"
    )
)]

// Each module uses only the modules above it.
mod support;

mod model;

mod memory;

mod diagnostic;

mod formula;

pub mod format;

mod chance;
pub mod rng;

pub mod table;

mod compile;

mod library;

pub mod state;

pub mod roll;

mod items;

mod plan;

pub mod odds;

pub mod playtest;
pub mod sim;

#[cfg(feature = "analysis")]
pub mod analysis;
#[cfg(any(feature = "sqlite", feature = "postgres"))]
pub mod store;

#[doc(hidden)]
pub mod internal;

pub use indexmap;
pub use rand_core;
pub use serde_json;

pub use self::{
    format::{Diagnostic, Diagnostics},
    items::{ItemError, ItemTypes},
    memory::LootMemory,
    model::{
        facts::{FactKind, FactValue, LootFacts},
        limits::Limit,
        names::{ItemId, Lookup, Rarity, Symbol, TableId},
    },
    odds::Odds,
    rng::{Generator, Seed},
    roll::{Roller, Stack},
    state::{Actor, Encounter, LootId, LootSave, LootState, Pity, PlayerLoot},
    table::{Library, Table, TableStatus},
};
