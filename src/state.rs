//! The state that lasts between kills: pity counters, stock, stream positions, and the save format.

mod actor;
mod encounter;
mod forced;
mod loot_state;
mod pity;
mod save;
mod stock;
pub(crate) mod streams;

pub(crate) use self::stock::StockLedger;
pub use self::{
    actor::{Actor, LootId, OwnedItems, PlayerState},
    encounter::Encounter,
    forced::{ForcedDrop, ForcedDrops},
    loot_state::LootState,
    pity::Pity,
    save::{LootSave, SAVE_VERSION, SaveError, WaitingRoll},
    stock::StockLevel,
};
pub use crate::table::occasion::Occasion;
