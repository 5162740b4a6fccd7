//! The state that lasts between kills: pity, variables, decks, stock, stream positions, and saves.

mod actor;
mod actor_format;
mod encounter;
pub(crate) mod excluded;
mod forced;
mod id_map;
mod loot_state;
mod memory;
mod parked;
mod pending;
mod pity;
mod player_loot;
pub(crate) mod player_state;
#[cfg(feature = "bevy")]
mod reflection;
mod save;
mod stock;
pub(crate) mod streams;
mod turns;
mod version;

pub(crate) use self::stock::StockLedger;
pub use self::{
    actor::{Actor, LootId, PlayerState},
    encounter::Encounter,
    forced::{ForcedDrop, ForcedDrops},
    loot_state::LootState,
    memory::{DeckEntry, DeckLevel},
    pending::{UndeliveredDrops, WaitingRoll},
    pity::Pity,
    player_loot::PlayerLoot,
    save::LootSave,
    stock::StockLevel,
    turns::Assignment,
    version::{SAVE_VERSION, SaveError},
};
pub use crate::{memory::LootMemory, model::owned::OwnedItems, table::occasion::Occasion};
