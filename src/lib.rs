//! Drop tables for Bevy that also give their exact odds, pity included.
//!
//! - A **table** is a RON, JSON or TOML file of rules, or a spreadsheet. It is loaded as an asset and reloaded when it is saved.
//! - A monster carries a [`LootTable`](plugin::LootTable). Inserting [`Slain`](plugin::Slain) is its death.
//! - Each stack comes as a [`DropEvent`](plugin::DropEvent). What an item *is* stays your game's business.
//! - A killer gets [`Pity`]: counters that make a long dry streak less likely, or end it.
//! - [`Loot`](plugin::Loot) gives the [`Odds`] of any table for any player, from the same compiled table that rolls.
//!
//! # A whole game
//!
//! `assets/loot/bandit.loot.ron`:
//!
//! ```ron
//! (
//!     pity: {"shard": (hard: 50)},
//!     drops: [
//!         (item: "gold", amount: "10-20"),
//!         (item: "hero_shard", chance: "2%", pity: "shard"),
//!     ],
//! )
//! ```
//!
//! ```no_run
//! # #[cfg(feature = "bevy")] mod game {
//! use bevy::prelude::*;
//! use bevy_loot::prelude::*;
//!
//! fn main() {
//!     App::new()
//!         .add_plugins((DefaultPlugins, LootPlugin::default()))
//!         .add_systems(Startup, fight)
//!         .add_observer(collect)
//!         .run();
//! }
//!
//! fn fight(mut commands: Commands, assets: Res<AssetServer>) {
//!     let hero = commands.spawn(Pity::default()).id();
//!     let bandit = commands.spawn(LootTable(assets.load("loot/bandit.loot.ron"))).id();
//!     // The table need not have loaded, and the bandit may be despawned at once.
//!     commands.entity(bandit).try_insert(Slain::by(hero));
//! }
//!
//! fn collect(drop: On<DropEvent>) {
//!     info!("{} x{} for {:?} at {}", drop.item, drop.amount, drop.recipient, drop.position);
//! }
//! # }
//! ```
//!
//! With the feature `hot_reload`, saving the file changes the next kill. A bad save is reported as `path:line:column`, and
//! the last good table goes on serving.
//!
//! # Reacting
//!
//! | To | Use |
//! |---|---|
//! | collect a drop, from all sources or from one | an observer of [`DropEvent`](plugin::DropEvent) |
//! | handle thousands of drops in a frame | a `MessageReader<DropEvent>` in `PostUpdate`, after [`LootSystems::Roll`](plugin::LootSystems::Roll) |
//! | know that a kill is done, even if it dropped nothing | [`LootRolled`](plugin::LootRolled) |
//! | change the drops first | an observer of [`BeforeDrops`](plugin::BeforeDrops) |
//! | show what a save changed, or broke | [`TableReport`](plugin::TableReport), [`TableDiagnostic`](plugin::TableDiagnostic) |
//!
//! # Fitting it to a game
//!
//! | To | Use |
//! |---|---|
//! | treat your own `Health` or marker as a death | [`add_loot_death`](plugin::LootAppExt::add_loot_death) |
//! | get drops in your own enum, and have tables that cannot fill it refused | [`with_item_enum`](plugin::LootPlugin::with_item_enum), [`Dropped`](plugin::Dropped) |
//! | put drops on the ground, with a magnet and a lifetime | `LootPlugin::with_pickups`, with the feature `pickups` |
//! | offer upgrades, stock a shop, or pick a wave of enemies | [`LootRoller`](plugin::LootRoller) |
//! | let tables read a level, a biome or a mode | [`LootFacts`], [`WorldFacts`](plugin::WorldFacts), [`add_loot_fact`](plugin::LootAppExt::add_loot_fact) |
//! | share a kill, or credit an arrow to its archer | [`Slain::with_party`](plugin::Slain::with_party), [`LootOwner`](plugin::LootOwner) |
//! | open a bag or a chest | [`Opening`](plugin::Opening) |
//! | promise a drop; prevent duplicates | [`ForcedDrops`](state::ForcedDrops), [`OwnedItems`](state::OwnedItems) |
//! | read a quest's progress, or what is left in a box | [`Loot::variable`](plugin::Loot::variable), [`Loot::deck`](plugin::Loot::deck), [`LootMemory`] |
//! | read an item's affixes into your own struct | [`Props::to_struct`](roll::Props::to_struct) |
//! | give a player or a chest luck of its own | [`LootId`] |
//! | save, load, or start a new run | [`LootWorldExt`](plugin::LootWorldExt) |
//! | save through reflection, or roll back | [`LootRun`](plugin::LootRun) |
//! | turn pity off | [`NoPity`](plugin::NoPity) |
//! | move a player between servers, or forget one | [`take_player_loot`](plugin::LootWorldExt::take_player_loot), [`put_player_loot`](plugin::LootWorldExt::put_player_loot), [`forget_loot`](plugin::LootWorldExt::forget_loot) |
//! | give all players of a daily run the same drops | [`LootSeed`](plugin::LootSeed) |
//! | add a zone's or an elite's table to a monster's | [`ExtraLootTables`](plugin::ExtraLootTables) |
//! | share drops in turn, or leave them unclaimed | [`Slain::with_assignment`](plugin::Slain::with_assignment) |
//! | show a pity bar, or odds without delaying a frame | [`Loot::meter`](plugin::Loot::meter), [`Loot::odds_if_ready`](plugin::Loot::odds_if_ready) |
//! | share players and stock between servers, through a database | `LootPlugin::with_store`, with the feature `sqlite` or `postgres` |
//! | take mods | [`with_overlay`](plugin::LootPlugin::with_overlay) |
//! | get a designer's saves while the game runs, also in a browser | `live::LootLivePlugin`, with the feature `live` |
//! | replace a table from a string, as on the web | [`LootLibrary`](plugin::LootLibrary) |
//! | write a rule in Rust, or a whole table | [`CustomRule`](table::CustomRule), [`Document`](format::Document) |
//! | explain a roll, or record a playtest | [`LootSettings`](plugin::LootSettings), [`LootLog`](plugin::LootLog) |
//!
//! The repository's `examples` are short and need no window: `minimal`, `own_types`, `survivors`, `party`,
//! `gacha`, `save_and_load`, `mod_overlay`, `custom_rule`, `replicon`, `rollback`, `database`,
//! `database_server` and `server`. Its
//! `docs` folder has the table format, and a guide to hand to a designer.
//!
//! # Without Bevy
//!
//! With default features off, a server or a tool uses the same engine: a [`Library`] links files into [`Table`]s, a
//! [`Roller`] rolls them for an [`Encounter`], and [`Table::odds`] works them out.
//!
//! # Troubleshooting
//!
//! **Nothing drops.** A despawn is no death: insert `Slain` first. If you do, look at
//! [`LootRolled::error`](plugin::LootRolled::error) and the log, since a table that has never been good drops nothing.
//! [`LootSettings::receipts`](plugin::LootSettings::receipts) shows which condition or chance said no.
//!
//! **Drops come late.** Deaths are rolled in order, so all wait while the first one's table loads. Name tables early with
//! [`with_table`](plugin::LootPlugin::with_table), and wait for [`loot_is_settled`](plugin::loot_is_settled).
//!
//! **A respawned monster never drops again.** Remove `Slain` to revive it.
//!
//! **Saving a file does nothing.** Turn on the feature `hot_reload`. The file's name must match in letter case. Bevy also
//! misses an older file that is moved over the table: save it again.
//!
//! **A seed does not repeat.** Entities without a [`LootId`] share each table's stream, so the order of their kills matters.
//!
//! **`Loot` shows a player's old facts.** It borrows no component, and sees changes from the next frame or roll.

// Each module uses only the modules in the groups above it.
#[cfg(feature = "bevy")]
mod support;

#[cfg(feature = "bevy")]
mod tables;

#[cfg(feature = "bevy")]
mod run;

#[cfg(feature = "bevy")]
mod players;

#[cfg(feature = "bevy")]
mod rolling;

#[cfg(feature = "bevy")]
mod deaths;

#[cfg(any(feature = "sqlite", feature = "postgres"))]
pub mod store;

#[cfg(feature = "bevy")]
mod owned;

#[cfg(feature = "bevy")]
mod params;
#[cfg(feature = "pickups")]
mod pickups;

#[cfg(feature = "bevy")]
mod items;
#[cfg(feature = "bevy")]
mod save;

#[cfg(feature = "bevy")]
pub mod plugin;

#[cfg(feature = "inspector")]
pub mod inspector;
#[cfg(feature = "live")]
pub mod live;

#[cfg(feature = "cli")]
#[doc(inline)]
pub use bevy_loot_cli::ide;
#[cfg(feature = "analysis")]
#[doc(inline)]
pub use bevy_loot_core::analysis;
#[doc(inline)]
pub use bevy_loot_core::{
    Actor, Diagnostic, Diagnostics, Encounter, FactKind, FactValue, Generator, ItemError, ItemId,
    ItemTypes, Library, Limit, Lookup, LootFacts, LootId, LootMemory, LootSave, LootState, Odds,
    Pity, PlayerLoot, Rarity, Roller, Seed, Stack, Symbol, Table, TableId, TableStatus, format,
    odds, playtest, rng, roll, sim, state, table,
};
#[doc(no_inline)]
pub use bevy_loot_core::{indexmap, rand_core, serde_json};

/// What most games need.
pub mod prelude {
    #[cfg(feature = "inspector")]
    pub use crate::inspector::LootInspectorPlugin;
    #[cfg(feature = "pickups")]
    pub use crate::plugin::{
        BeforeCollect, BeforePickup, CollectEvent, Collected, Collector, Pickup, PickupCommandsExt,
        PickupPlane, PickupSettings,
    };
    #[cfg(feature = "bevy")]
    pub use crate::plugin::{
        BeforeDrops, DropEvent, DropTable, Dropped, ExtraLootTables, Loot, LootAppExt, LootClock,
        LootCommandsExt, LootDiagnosticsPlugin, LootLibrary, LootLog, LootOwner, LootPlugin,
        LootRolled, LootRoller, LootRun, LootSeed, LootSettings, LootSystems, LootTable,
        LootWorldExt, NoPity, Offer, OffersRolled, Opening, Slain, TableDiagnostic, TableLoaded,
        TableReport, WorldFacts, loot_is_settled, table_is_ready,
    };
    pub use crate::{
        Generator, ItemId, LootFacts, LootId, LootMemory, LootSave, Pity, PlayerLoot, Rarity, Seed,
        TableStatus,
        state::{Assignment, ForcedDrop, ForcedDrops, OwnedItems},
    };
    #[cfg(all(feature = "bevy", any(feature = "sqlite", feature = "postgres")))]
    pub use crate::{
        plugin::{LootStore, LootStoreExt, RollCommitted, StoreFailed, StoreStatus},
        store::StoreConfig,
    };
}

#[cfg(all(doctest, feature = "bevy"))]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(all(doctest, feature = "inspector"))]
#[doc = include_str!("../docs/inspector.md")]
struct InspectorPage;

#[cfg(all(doctest, feature = "ecosystem_tests"))]
#[doc = include_str!("../docs/plugin.md")]
struct PluginPage;

#[cfg(all(doctest, feature = "analysis", feature = "bevy"))]
#[doc = include_str!("../docs/plans.md")]
struct PlansPage;

#[cfg(all(doctest, feature = "live"))]
#[doc = include_str!("../docs/live.md")]
struct LivePage;

#[cfg(doctest)]
#[doc = include_str!("../docs/recipes.md")]
struct RecipesPage;

#[cfg(all(doctest, feature = "demo"))]
#[doc = include_str!("../docs/items.md")]
struct ItemsPage;

#[cfg(all(doctest, feature = "bevy"))]
#[doc = include_str!("../docs/multiplayer.md")]
struct MultiplayerPage;

#[cfg(all(doctest, feature = "bevy", feature = "sqlite"))]
#[doc = include_str!("../docs/database.md")]
struct DatabasePage;
