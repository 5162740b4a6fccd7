//! Variables and decks: how they are defined, and the values that last between kills.

mod definitions;
mod values;

pub(crate) use self::definitions::{Deck, MemoryKey, Reset, Variable};
pub use self::{definitions::Per, values::LootMemory};
