//! Elite camps: a small game that uses each part of `bevy_loot`.
//!
//! | the loot call | is in |
//! |---|---|
//! | `LootPlugin`, `LootInspectorPlugin` | `game.rs` |
//! | `LootTable`, `Slain` | `monsters.rs` |
//! | `Pity`, `LootId` | `party.rs` |
//! | `Collected`, `BeforePickup`, `Opening::bag` | `drops.rs`, `drops/inventory.rs` |
//! | `Opening::entity`, `LootRoller` | `village/chest.rs`, `village/shop.rs` |
//! | `Loot::variable`, `set_loot_variable` | `village/quest.rs` |
//! | `Pickup` | `view/loot.rs` |
//! | facts, `restart_loot`, `save_loot`, `LootLog` | `playtest.rs`, `playtest/files.rs` |
//! | `LootLivePlugin` | `playtest/live.rs` |
//! | `Loot`: odds, pity, stock and decks | `view/hud.rs`, `view/signs.rs`, `headless.rs` |
//! | `LootLibrary::replace_text`, `TableReport` | `web.rs` |
//!
//! Everything except `view` runs without a window.

// Bevy systems often have many parameters with complex types.
#![allow(clippy::too_many_arguments, clippy::type_complexity)]

mod combat;
mod controls;
#[cfg(not(target_family = "wasm"))]
mod desktop;
mod drops;
mod game;
#[cfg(not(target_family = "wasm"))]
mod headless;
mod monsters;
mod party;
mod playtest;
#[cfg(test)]
mod tests;
mod view;
mod village;
#[cfg(target_family = "wasm")]
mod web;

use bevy::prelude::*;

#[cfg(not(target_family = "wasm"))]
use self::desktop as platform;
use self::platform::Options;
#[cfg(target_family = "wasm")]
use self::web as platform;

fn main() -> AppExit {
    platform::run()
}

/// The game in a window, or in a page's canvas.
fn windowed_app(options: Options, window: Window) -> App {
    let window = WindowPlugin {
        primary_window: Some(Window {
            title: "Elite camps".into(),
            ..window
        }),
        ..default()
    };
    let mut app = App::new();
    app.add_plugins(DefaultPlugins.set(options.asset_plugin()).set(window))
        .insert_resource(options)
        .add_plugins((game::plugin, view::plugin));
    app
}
