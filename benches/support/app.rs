//! Headless apps.

use bevy::prelude::*;
use bevy_loot::prelude::*;

const ELITE_CAMP: &str = include_str!("../../assets/loot/elite_camp.loot.json");

pub fn headless() -> App {
    let mut app = App::new();
    app.add_plugins((
        MinimalPlugins,
        AssetPlugin {
            watch_for_changes_override: Some(false),
            ..default()
        },
    ));
    app
}

pub fn with_monsters(count: usize) -> (App, Vec<Entity>) {
    with_monsters_of(DropTable::from_text("camp.loot.json", ELITE_CAMP), count)
}

pub fn with_monsters_of(table: DropTable, count: usize) -> (App, Vec<Entity>) {
    let mut app = headless();
    app.add_plugins(LootPlugin::default().with_seed(1));
    let table = app
        .world_mut()
        .resource_mut::<Assets<DropTable>>()
        .add(table);
    let monsters = app
        .world_mut()
        .spawn_batch(vec![(LootTable(table), Transform::IDENTITY); count])
        .collect();
    app.update();
    (app, monsters)
}
