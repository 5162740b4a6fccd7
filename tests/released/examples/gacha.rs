//! Pulls ten at a time from a banner until the featured hero drops, and shows a pity meter.
//! `cargo run --example gacha` prints:
//!
//! ```text
//!  0 misses: the next pull is legendary at 0.6%, and one is sure within 90 pulls
//! 10 misses: the next pull is legendary at 0.6%, and one is sure within 80 pulls
//! 20 misses: the next pull is legendary at 0.6%, and one is sure within 70 pulls
//! 30 misses: the next pull is legendary at 0.6%, and one is sure within 60 pulls
//! 40 misses: the next pull is legendary at 0.6%, and one is sure within 50 pulls
//! 50 misses: the next pull is legendary at 0.6%, and one is sure within 40 pulls
//! 60 misses: the next pull is legendary at 0.6%, and one is sure within 30 pulls
//! 70 misses: the next pull is legendary at 0.6%, and one is sure within 20 pulls
//! moon_empress on pull 80
//! ```

use bevy::prelude::*;
use bevy_loot::prelude::*;

const TEN_PULL: &str = "loot/banner.loot.ron#ten_pull";

fn main() -> AppExit {
    App::new()
        .add_plugins((
            MinimalPlugins,
            AssetPlugin::default(),
            LootPlugin::default().with_seed(7),
        ))
        .add_systems(Startup, |mut commands: Commands| {
            commands.spawn(Pity::default());
        })
        .add_systems(Update, pull.run_if(table_is_ready(TEN_PULL)))
        .add_observer(reveal)
        .run()
}

fn pull(player: Single<Entity, With<Pity>>, loot: Loot, mut commands: Commands) {
    // A meter is cheap, so a game can read it in every frame.
    if let Some(meter) = loot.meter(TEN_PULL, *player, "banner_legendary")
        && let Some(pulls) = meter.draws_left()
    {
        println!(
            "{:>2} misses: the next pull is legendary at {:.1}%, and one is sure within {pulls} pulls",
            meter.misses,
            meter.next_chance * 100.0
        );
    }
    commands.open_loot(Opening::table(TEN_PULL).by(*player));
}

fn reveal(drop: On<DropEvent>, mut exit: MessageWriter<AppExit>) {
    let Some(hit) = drop.pity.filter(|hit| hit.counter == "banner_legendary") else {
        return;
    };
    println!("{} on pull {}", drop.item, hit.draw);
    if hit.featured {
        exit.write(AppExit::Success);
    }
}
