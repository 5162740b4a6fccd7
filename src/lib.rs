//! Drop tables that also give their exact odds.

mod chance;
mod collections;
mod facts;
pub mod format;
mod fraction;
mod hash;
mod limits;
mod names;
pub mod odds;
pub mod playtest;
mod recursion;
pub mod rng;
pub mod roll;
pub mod state;
pub mod table;

pub use rand_core;

pub use self::{
    facts::{FactKind, FactValue, LootFacts},
    format::{Diagnostic, Diagnostics},
    limits::Limit,
    names::{ItemId, Rarity, Symbol, TableId},
    odds::Odds,
    rng::{Generator, Seed},
    roll::{Roller, Stack},
    state::{Actor, Encounter, LootId, LootSave, LootState, Pity},
    table::{Library, Table, TableStatus},
};
