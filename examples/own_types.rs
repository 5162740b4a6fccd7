//! A game's own health and item enum. `cargo run --example own_types` prints:
//!
//! ```text
//! hit, 18 left
//! hit, 6 left
//! hit, -6 left
//! Iron x159
//! Wood x244
//! Wood x373
//! ```

use bevy::prelude::*;
use bevy_loot::prelude::*;
use serde::Deserialize;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Item {
    Wood,
    Iron,
    Speedup,
    Blueprint,
    HeroShard,
}

#[derive(Component)]
struct Health {
    points: i32,
    last_hit_by: Option<Entity>,
}

fn main() -> AppExit {
    // An id that is not an `Item` is now an error when the table loads, so it can never drop.
    let loot = LootPlugin::default().with_seed(7).with_item_enum::<Item>();
    App::new()
        .add_plugins((MinimalPlugins, AssetPlugin::default(), loot))
        .add_loot_death(|health: &Health| {
            if health.points <= 0 {
                health.last_hit_by.map(Slain::by)
            } else {
                None
            }
        })
        .add_systems(Startup, spawn)
        .add_systems(Update, strike)
        .add_systems(PostUpdate, collect.after(LootSystems::Roll))
        .run()
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    commands.spawn(Pity::default());
    commands.spawn((
        Health {
            points: 30,
            last_hit_by: None,
        },
        LootTable(assets.load("loot/elite_camp.loot.json")),
    ));
}

fn strike(
    hero: Single<Entity, With<Pity>>,
    mut monsters: Query<(Entity, &mut Health)>,
    mut commands: Commands,
) {
    for (monster, mut health) in &mut monsters {
        health.points -= 12;
        health.last_hit_by = Some(*hero);
        println!("hit, {} left", health.points);
        if health.points <= 0 {
            commands.entity(monster).despawn();
        }
    }
}

fn collect(mut drops: MessageReader<DropEvent>, mut exit: MessageWriter<AppExit>) {
    for drop in drops.read() {
        if let Ok(item) = drop.item.to_enum::<Item>() {
            println!("{item:?} x{}", drop.amount);
        }
        exit.write(AppExit::Success);
    }
}
