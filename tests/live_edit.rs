//! From a key in the browser to another drop in a running game.

use std::{
    fs,
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use bevy::prelude::*;
use bevy_loot::prelude::*;

const OGRE: &str = r#"(drops: [(item: "gold", amount: 10), (pick: [(item: "club"), (item: "crown", weight: 0)])])"#;

#[derive(Resource, Default)]
struct Drops(Vec<(&'static str, u64)>);

/// `loot edit`, which stops when this is dropped.
struct Editor(Child);

impl Drop for Editor {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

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
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap().join("assets");
    fs::create_dir(&root).unwrap();
    fs::write(root.join("ogre.loot.ron"), OGRE).unwrap();
    let assets = AssetPlugin {
        file_path: root.display().to_string(),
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
    let mut command = Command::new(env!("CARGO_BIN_EXE_loot"));
    command
        .arg("edit")
        .arg(&root)
        .args(["--no-open", "--drafts"])
        .arg(folder.path().join("drafts"));
    let mut editor = Editor(command.stdout(Stdio::piped()).spawn().unwrap());
    let url = BufReader::new(editor.0.stdout.take().unwrap())
        .lines()
        .next()
        .unwrap();
    let mut node = Command::new("node");
    node.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/crates/cli/web/tests"))
        .args(["crown_the_ogre.js", &url.unwrap()]);
    let designer = thread::spawn(move || node.status().unwrap());
    let after = [("gold", 25), ("crown", 1)];
    while !designer.is_finished() {
        let drops = kill(&mut game, &table, hero);
        assert!(
            drops == before || drops == after,
            "a half-made edit went live: {drops:?}"
        );
    }
    assert!(designer.join().unwrap().success());

    let start = Instant::now();
    while kill(&mut game, &table, hero) != after {
        assert!(
            start.elapsed() < Duration::from_secs(60),
            "the game did not reload the table"
        );
    }
}
