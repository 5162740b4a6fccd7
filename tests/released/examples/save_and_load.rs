//! A save includes pity and the random streams, so loading it cannot reroll a drop.
//! `cargo run --example save_and_load` prints:
//!
//! ```text
//! first kill:       speedup x2, wood x287, iron x153, pity at 3
//! after saving:     wood x371, wood x279, wood x345, pity at 6
//! after loading it: wood x371, wood x279, wood x345, pity at 6
//! ```

use bevy::prelude::*;
use bevy_loot::prelude::*;

fn main() -> Result {
    let (mut app, hero) = start(LootPlugin::default().with_seed(7));
    println!("first kill:       {}", kill(&mut app, hero));
    // `LootSave` also implements serde's traits, so it can be part of the game's own save.
    let json = app.world_mut().save_loot().to_json();
    println!("after saving:     {}", kill(&mut app, hero));

    // The new app has a random seed and a fresh hero, until the save replaces both.
    let (mut app, hero) = start(LootPlugin::default());
    app.world_mut().load_loot(LootSave::from_json(json)?);
    println!("after loading it: {}", kill(&mut app, hero));
    Ok(())
}

fn start(loot: LootPlugin) -> (App, Entity) {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, AssetPlugin::default(), loot));
    // A save identifies a player by id, because an `Entity` differs between runs.
    let hero = app
        .world_mut()
        .spawn((LootId::new("hero"), Pity::default()))
        .id();
    (app, hero)
}

fn kill(app: &mut App, hero: Entity) -> String {
    let table = app
        .world()
        .resource::<AssetServer>()
        .load("loot/elite_camp.loot.json");
    app.world_mut().spawn((LootTable(table), Slain::by(hero)));
    app.world_mut()
        .resource_mut::<Messages<LootRolled>>()
        .clear();
    while app.world().resource::<Messages<LootRolled>>().is_empty() {
        app.update();
    }
    let misses = app
        .world()
        .get::<Pity>(hero)
        .map_or(0, |pity| pity.misses("elite-camp.legendary"));
    let mut drops = app.world_mut().resource_mut::<Messages<DropEvent>>();
    let stacks: String = drops
        .drain()
        .map(|drop| format!("{} x{}, ", drop.item, drop.amount))
        .collect();
    format!("{stacks}pity at {misses}")
}
