//! Two mods change a boss without editing its file: one is a file, and one is Rust.
//! `cargo run --example mod_overlay` prints:
//!
//! ```text
//! twin_trophy: 50.0%
//! twin_mask: 33.3%
//! scythe: 33.3%
//! ```

use bevy::prelude::*;
use bevy_loot::{
    format::{Document, Patch, Rule},
    prelude::*,
};

const BOSS: &str = "loot/boss.loot.ron";

fn main() -> AppExit {
    let more_trophies = Patch::new("boss.loot.ron")
        .on_rule("trophy")
        .set(Rule::default().with_chance("1/2"));
    let loot = LootPlugin::default()
        .with_overlay("loot/mods/harvest.loot.ron")
        .with_overlay_document(
            "loot/trophies",
            Document::default().with_patch(more_trophies),
        );
    App::new()
        .add_plugins((MinimalPlugins, AssetPlugin::default(), loot))
        .add_systems(Update, bestiary.run_if(table_is_ready(BOSS)))
        .run()
}

/// Without the mods, the trophy is 1 in 10, the mask is 1 in 7, and there is no scythe.
fn bestiary(loot: Loot, mut exit: MessageWriter<AppExit>) {
    let Some(odds) = loot.odds(BOSS, None) else {
        return;
    };
    for item in ["twin_trophy", "twin_mask", "scythe"] {
        println!("{item}: {:.1}%", odds.chance(item) * 100.0);
    }
    exit.write(AppExit::Success);
}
