//! From a key in the browser to another drop in a running game.

use std::{
    thread,
    time::{Duration, Instant},
};

use bevy::prelude::*;
use bevy_loot::prelude::*;

use super::{browser::node, server::Server};
use crate::support::{Folder, run};

const OGRE: &str = r#"(drops: [(item: "gold", amount: 10), (pick: [(item: "club"), (item: "crown", weight: 0)])])"#;

#[derive(Resource, Default)]
struct Drops(Vec<(&'static str, u64)>);

/// Runs frames until the kill has dropped.
fn kill(game: &mut App, table: &LootTable, hero: Entity) -> Vec<(&'static str, u64)> {
    game.world_mut().spawn((table.clone(), Slain::by(hero)));
    let start = Instant::now();
    while game.world().resource::<Drops>().0.is_empty() {
        assert!(start.elapsed() < Duration::from_secs(60), "nothing dropped");
        game.update();
        thread::sleep(Duration::from_millis(5));
    }
    std::mem::take(&mut game.world_mut().resource_mut::<Drops>().0)
}

#[test]
#[ignore = "needs Chromium, Node and `npm ci`"]
fn a_save_in_the_browser_changes_the_drops_of_a_running_game() {
    let folder = Folder::with(&[("assets/ogre.loot.ron", OGRE)]);
    let assets = AssetPlugin {
        file_path: folder
            .path("assets")
            .canonicalize()
            .unwrap()
            .display()
            .to_string(),
        ..default()
    };
    let mut game = App::new();
    game.add_plugins((MinimalPlugins, assets, LootPlugin::default()))
        .init_resource::<Drops>()
        .add_observer(|drop: On<DropEvent>, mut drops: ResMut<Drops>| {
            drops.0.push((drop.item.as_str(), drop.amount));
        });
    let table = LootTable(game.world().resource::<AssetServer>().load("ogre.loot.ron"));
    let hero = game.world_mut().spawn(Pity::default()).id();
    let before = [("gold", 10), ("club", 1)];
    assert_eq!(kill(&mut game, &table, hero), before);

    // The game goes on killing while the designer types.
    let server = Server::start(&folder);
    let url = server.url.clone();
    let designer = thread::spawn(move || run(node().args(["crown_the_ogre.js", &url])));
    let after = [("gold", 25), ("crown", 1)];
    while !designer.is_finished() {
        let drops = kill(&mut game, &table, hero);
        assert!(
            drops == before || drops == after,
            "a half-made edit went live: {drops:?}"
        );
    }
    designer.join().unwrap().exits_with(0);

    let start = Instant::now();
    while kill(&mut game, &table, hero) != after {
        assert!(
            start.elapsed() < Duration::from_secs(60),
            "the game did not reload the table"
        );
    }
}
