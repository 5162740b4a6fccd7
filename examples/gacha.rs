//! Pulls ten at a time from a banner until the featured hero drops, and shows a pity meter.
//! `cargo run --example gacha` prints:
//!
//! ```text
//!  0 misses: a legendary is 62.3 pulls away on average
//! 10 misses: a legendary is 55.8 pulls away on average
//! 20 misses: a legendary is 48.9 pulls away on average
//! 30 misses: a legendary is 41.6 pulls away on average
//! 40 misses: a legendary is 33.9 pulls away on average
//! 50 misses: a legendary is 25.7 pulls away on average
//! 60 misses: a legendary is 16.9 pulls away on average
//! 70 misses: a legendary is 7.6 pulls away on average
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
    if let Some(meter) = loot
        .pity(TEN_PULL, *player)
        .iter()
        .find(|meter| meter.name == "banner_legendary")
    {
        let next = if meter.owes_featured {
            ", and it is the featured one"
        } else {
            ""
        };
        println!(
            "{:>2} misses: a legendary is {:.1} pulls away on average{next}",
            meter.misses, meter.remaining.mean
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
