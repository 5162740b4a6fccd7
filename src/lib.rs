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
#[cfg(feature = "bevy")]
pub mod plugin;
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

/// What most games need.
pub mod prelude {
    #[cfg(feature = "bevy")]
    pub use crate::plugin::{
        BeforeDrops, DropEvent, DropTable, Loot, LootAppExt, LootClock, LootCommandsExt, LootLog, LootOwner,
        LootPlugin, LootRolled, LootSettings, LootSystems, LootTable, LootWorldExt, Opening, Slain, TableDiagnostic,
        TableLoaded, TableReport, WorldFacts, loot_is_settled, table_is_ready,
    };
    pub use crate::{
        Generator, ItemId, LootFacts, LootId, LootSave, Pity, Rarity, Seed, TableStatus,
        state::{ForcedDrop, ForcedDrops, OwnedItems},
    };
}
