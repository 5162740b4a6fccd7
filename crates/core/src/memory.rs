//! Variables and decks: how they are defined, and the values that last between kills.

mod definitions;
mod values;

pub(crate) use self::definitions::{Deck, Reset};
pub use self::{
    definitions::{MemoryKey, Per, Variable},
    values::LootMemory,
};
