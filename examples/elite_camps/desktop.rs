//! The demo as a program: its flags and its files.

use std::{fs, path::PathBuf};

use bevy::prelude::*;
use clap::Parser;

use crate::{headless, playtest::FileResult, windowed_app};

const SAVE_FILE: &str = "save.json";
const LOG_FILE: &str = "log.jsonl";

/// Walk, fight and loot, and see the exact odds beside what drops.
#[derive(Parser, Resource, Clone)]
#[command(name = "elite_camps")]
pub struct Options {
    /// Repeat a run: a number, or the code on screen
    #[arg(long)]
    pub seed: Option<String>,
    /// Link the game to the editor, at the address that `loot edit --live` prints for games
    #[arg(long, value_name = "ADDRESS", conflicts_with = "headless")]
    pub live: Option<String>,
    /// Let a bot play with no window, and print its drops beside the exact odds
    #[arg(long)]
    pub headless: bool,
    /// The number of camps that the bot clears with --headless
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u64).range(1..))]
    pub kills: u64,
    /// The folder of assets to play and watch
    #[arg(long, value_name = "DIR", default_value_os_t = default_assets(), value_parser = existing_folder)]
    pub assets: PathBuf,
    /// The folder for the saved game and the playtest log
    #[arg(long, value_name = "DIR", default_value = "playtest")]
    pub out: PathBuf,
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
    fs::read_dir(path)?;
    fs::canonicalize(path)
}

impl Options {
    pub fn asset_plugin(&self) -> AssetPlugin {
        AssetPlugin {
            file_path: self.assets.to_string_lossy().into(),
            ..default()
        }
    }

    pub fn write_save(&self, text: &str) -> FileResult {
        self.write(SAVE_FILE, text)
    }

    pub fn read_save(&self) -> Result<String, String> {
        let path = self.out.join(SAVE_FILE);
        fs::read_to_string(&path).map_err(|error| format!("{}: {error}", path.display()))
    }

    pub fn write_log(&self, text: &str) -> FileResult {
        self.write(LOG_FILE, text)
    }

    /// Writes to a temporary file first, so that a failed write does not damage the old file.
    fn write(&self, name: &str, text: &str) -> FileResult {
        let path = self.out.join(name);
        let temporary = self.out.join(format!("{name}.part"));
        let written = fs::create_dir_all(&self.out)
            .and_then(|()| fs::write(&temporary, text))
            .and_then(|()| fs::rename(&temporary, &path));
        written
            .map(|()| format!("Wrote {}", path.display()))
            .map_err(|error| format!("Cannot write {}: {error}", path.display()))
    }
}

pub fn run() -> AppExit {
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
        resolution: (1280, 720).into(),
        ..default()
    };
    windowed_app(options, window).run()
}
