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
//! | `Loot`: odds, pity, stock and decks | `view/hud.rs`, `view/signs.rs`, `headless.rs` |
//!
//! Everything except `view` runs without a window.

// Bevy systems often have many parameters with complex types.
#![allow(clippy::too_many_arguments, clippy::type_complexity)]

mod combat;
mod controls;
mod drops;
mod game;
mod headless;
mod monsters;
mod party;
mod playtest;
#[cfg(test)]
mod tests;
mod view;
mod village;

use std::path::PathBuf;

use bevy::prelude::*;
use clap::Parser;

/// Walk, fight and loot, and see the exact odds beside what drops.
#[derive(Parser, Resource, Clone)]
#[command(name = "elite_camps")]
struct Options {
    /// Repeat a run: a number, or the code on screen
    #[arg(long)]
    seed: Option<String>,
    /// Let a bot play with no window, and print its drops beside the exact odds
    #[arg(long)]
    headless: bool,
    /// The number of camps that the bot clears with --headless
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u64).range(1..))]
    kills: u64,
    /// The folder of assets to play and watch
    #[arg(long, value_name = "DIR", default_value_os_t = default_assets(), value_parser = existing_folder)]
    assets: PathBuf,
    /// The folder for the saved game and the playtest log
    #[arg(long, value_name = "DIR", default_value = "playtest")]
    out: PathBuf,
}

/// A bundle has its assets beside the program. Otherwise they are the repository's.
fn default_assets() -> PathBuf {
    match std::env::current_exe().map(|program| program.with_file_name("assets")) {
        Ok(beside) if beside.is_dir() => beside,
        _ => concat!(env!("CARGO_MANIFEST_DIR"), "/assets").into(),
    }
}

/// Bevy's file watcher needs the canonical path.
fn existing_folder(path: &str) -> std::io::Result<PathBuf> {
    std::fs::read_dir(path)?;
    std::fs::canonicalize(path)
}

impl Options {
    fn asset_plugin(&self) -> AssetPlugin {
        AssetPlugin {
            file_path: self.assets.to_string_lossy().into(),
            ..default()
        }
    }
}

fn main() -> AppExit {
    let options = Options::parse();
    if options.headless {
        return headless::run(&options);
    }
    // The demo is built for X11, which Wayland desktops also support.
    if cfg!(all(unix, not(target_os = "macos")))
        && std::env::var_os("DISPLAY").is_none_or(|name| name.is_empty())
    {
        eprintln!("There is no display, so a bot plays, as with --headless.");
        return headless::run(&options);
    }
    let window = Window {
        title: "Elite camps".into(),
        resolution: (1280, 720).into(),
        ..default()
    };
    App::new()
        .add_plugins(
            DefaultPlugins
                .set(options.asset_plugin())
                .set(WindowPlugin {
                    primary_window: Some(window),
                    ..default()
                }),
        )
        .insert_resource(options)
        .add_plugins((game::plugin, view::plugin))
        .run()
}
