//! One kill, and its drops. `cargo run --example minimal` prints:
//!
//! ```text
//! iron x159
//! wood x244
//! wood x373
//! ```

use bevy::prelude::*;
use bevy_loot::prelude::*;

fn main() -> AppExit {
    App::new()
        // A game with a window uses `DefaultPlugins` instead of the first two.
        .add_plugins((
            MinimalPlugins,
            AssetPlugin::default(),
            LootPlugin::default().with_seed(7),
        ))
        .add_systems(Startup, fight)
        .add_observer(|drop: On<DropEvent>| println!("{} x{}", drop.item, drop.amount))
        .add_observer(|_: On<LootRolled>, mut exit: MessageWriter<AppExit>| {
            exit.write(AppExit::Success);
        })
        .run()
}

fn fight(mut commands: Commands, assets: Res<AssetServer>) {
    let hero = commands.spawn(Pity::default()).id();
    let camp = commands
        .spawn(LootTable(assets.load("loot/elite_camp.loot.json")))
        .id();
    // The death waits for its table to load.
    commands.entity(camp).try_insert(Slain::by(hero));
}
