//! The state that lasts between kills: pity, variables, decks, stock, stream positions, and saves.

// To add a kind of state that each player has (a number that rules read and change needs none of
// this, since it is a variable):
//
// 1. Give the type a file here, with the derives of `forced.rs`.
// 2. Add a field to `PlayerState` and to `Actor`. The compiler then reports most other places.
// 3. Say in `Encounter::reduced` whether odds depend on it.
// 4. Raise `SAVE_VERSION`, and give each stored struct in `player_loot.rs`, `save.rs` and
//    `pending.rs` a last field with `#[serde(default)]`. `actor_format.rs` does that for `Actor`.
// 5. In the plugin, read and write the component in `players/state.rs`, add it to `HasState` in
//    `players/components.rs`, and call `add_state_component` in `players.rs`. Respawns, pending
//    rolls and `Loot` then carry it.
//
// If rules use it, also change `table/dependencies.rs`, `analysis/assumptions.rs`, the plugin's
// `inspector/history.rs`, and these:
//
// - For a formula to read it: `BuiltIn`, `table/fact_scope.rs` and `Encounter::facts`.
// - For a key such as `skip_owned`: `format/rule.rs`, `compile/extras.rs` and `table/node.rs`. The
//   condition goes in `table/eval_context.rs`, and `roll/context.rs` and `odds/kill/supply.rs` answer
//   it. `odds/asking/alike.rs` must compare the key.
// - For a roll to change it: `table/op.rs`, `table/lower.rs` and `roll/program.rs`, and `state.rs`,
//   `evaluator.rs` and `parts.rs` in `odds/kill`.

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
