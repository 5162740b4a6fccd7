//! The live link. The game has its own copy of the files, and no watcher, as in a browser.

use std::{fs, net::TcpListener};

use bevy_loot::{
    live::LiveLink,
    playtest::{Replay, ReplayEvent},
    prelude::*,
};
use serde_json::json;

use crate::support::{Editor, Folder, Game, OGRE};

const TABLE: &str = "ogre.loot.ron";

/// The designer's folder, the editor on it, the game's folder, and the game once it has connected.
fn linked(files: &[(&str, &str)]) -> (Folder, Editor, Folder, Game) {
    let (folder, shipped) = (Folder::with(files), Folder::with(files));
    let editor = Editor::start(&folder);
    let mut game = Game::new(&shipped.assets(), Some(&editor.live));
    game.run_until(Game::is_connected);
    (folder, editor, shipped, game)
}

fn gold(amount: u64) -> String {
    format!(r#"(drops: [(item: "gold", amount: {amount})])"#)
}

#[test]
fn a_save_reaches_the_game_and_a_broken_one_leaves_the_last_good_table() {
    let (folder, _editor, _shipped, mut game) = linked(&[(TABLE, &gold(1))]);
    assert_eq!(game.kill(TABLE), [("gold", 1)]);
    for amount in [2, 3, 2] {
        folder.write(TABLE, gold(amount));
        game.run_until(|game| game.kill(TABLE) == [("gold", amount)]);
    }
    folder.write(TABLE, "(drops: [\n(item: \"gold\", amout: 9)])");
    game.run_until(|game| {
        game.errors()
            .iter()
            .any(|own| own.contains("ogre.loot.ron:2:"))
    });
    assert_eq!(game.kill(TABLE), [("gold", 2)]);
}

#[test]
fn the_editor_shows_an_error_that_only_the_game_can_see() {
    let (folder, editor, _shipped, mut game) = linked(&[(TABLE, &gold(1))]);
    assert_eq!(game.kill(TABLE), [("gold", 1)]);
    let notices = || editor.ask("status", json!({}))["notices"].to_string();
    // The editor cannot know which custom rules a game has.
    folder.write(TABLE, r#"(drops: [(custom: "no_such_rule")])"#);
    game.run_until(|_| notices().contains("no_such_rule"));
    assert!(notices().contains("does not use this version"));
    folder.write(TABLE, gold(2));
    game.run_until(|_| notices() == "[]");
}

#[test]
fn a_table_that_loads_later_has_the_editors_version_from_its_first_kill() {
    let folder = Folder::with(&[(TABLE, &gold(2)), ("unused.loot.ron", "(broken")]);
    let shipped = Folder::with(&[(TABLE, &gold(1))]);
    let editor = Editor::start(&folder);
    let mut game = Game::new(&shipped.assets(), Some(&editor.live));
    game.run_until(Game::is_connected);
    assert_eq!(game.kill(TABLE), [("gold", 2)]);
    assert_eq!(game.errors(), [""; 0]);
}

#[test]
fn a_table_that_loads_in_one_frame_has_the_editors_version_too() {
    let (folder, shipped) = (
        Folder::with(&[(TABLE, &gold(2))]),
        Folder::with(&[(TABLE, &gold(1))]),
    );
    let editor = Editor::start(&folder);
    let mut game = Game::new(&shipped.assets(), Some(&editor.live));
    game.run_until(Game::is_connected);
    let server = game.app.world().resource::<bevy::asset::AssetServer>();
    let _handle = server.load::<DropTable>(TABLE);
    // The plugin first hears of the file when it has been read.
    std::thread::sleep(std::time::Duration::from_millis(300));
    assert_eq!(game.kill(TABLE), [("gold", 2)]);
}

#[test]
fn a_save_can_use_files_that_the_game_never_had() {
    let (folder, _editor, _shipped, mut game) = linked(&[(TABLE, &gold(1))]);
    game.kill(TABLE);
    folder.write("gems.loot.ron", r#"(drops: [(table: "rubies.loot.ron")])"#);
    folder.write("rubies.loot.ron", r#"(drops: [(item: "ruby")])"#);
    folder.write(TABLE, r#"(drops: [(table: "gems.loot.ron")])"#);
    game.run_until(|game| game.kill(TABLE) == [("ruby", 1)]);
    assert_eq!(game.errors(), [""; 0]);
}

#[test]
fn a_save_of_a_mapped_sheet_reaches_the_game_in_any_encoding() {
    let mapping =
        r#"(sheet: (path: "drops.csv", columns: {"Id": "item", "N": "amount", "P": "chance"}))"#;
    let sheet = |amount: u64| format!("Id,N,P\ngold,{amount},100%\n");
    let (folder, _editor, _shipped, mut game) =
        linked(&[(TABLE, mapping), ("drops.csv", &sheet(1))]);
    assert_eq!(game.kill(TABLE), [("gold", 1)]);
    folder.write("drops.csv", sheet(2));
    game.run_until(|game| game.kill(TABLE) == [("gold", 2)]);
    let text = format!("\u{FEFF}{}", sheet(3));
    let utf16 = text.encode_utf16().flat_map(u16::to_le_bytes);
    folder.write("drops.csv", Vec::from_iter(utf16));
    game.run_until(|game| game.kill(TABLE) == [("gold", 3)]);
}

#[test]
fn a_save_of_a_workbook_reaches_the_game() {
    let [folder, shipped] = [(); 2].map(|()| Folder::with(&[]));
    let workbook = |name| {
        let path = format!(
            "{}/tests/fixtures/workbooks/{name}",
            env!("CARGO_MANIFEST_DIR")
        );
        fs::read(path).unwrap()
    };
    let is_edited = |game: &mut Game| {
        let edited =
            bevy_loot::format::TableFile::parse("a.loot.xlsx", workbook("values_edited.loot.xlsx"));
        let own = game
            .app
            .world()
            .resource::<LootLibrary>()
            .file("a.loot.xlsx");
        own.unwrap().document() == edited.unwrap().document()
    };
    for own in [&folder, &shipped] {
        own.write("a.loot.xlsx", workbook("values.loot.xlsx"));
    }
    let editor = Editor::start(&folder);
    let mut game = Game::new(&shipped.assets(), Some(&editor.live));
    game.kill("a.loot.xlsx");
    assert!(!is_edited(&mut game));
    folder.write("a.loot.xlsx", workbook("values_edited.loot.xlsx"));
    game.run_until(is_edited);
}

#[test]
fn the_editor_counts_each_kill_once_and_the_games_own_log_stays_whole() {
    let coin = r#"(drops: [(item: "coin", chance: "25%")])"#;
    let (_folder, editor, _shipped, mut game) = linked(&[(TABLE, coin)]);
    game.app.init_resource::<LootLog>();
    let (mut coins, mut log) = (0, String::new());
    // Several megabytes, so the log goes in many parts.
    for _ in 0..20 {
        coins += game.kill_many(TABLE, 400).len();
        log += &game.app.world_mut().resource_mut::<LootLog>().take_text();
    }
    game.run_until(|_| editor.playtest().contains("8,000 kills"));
    let page = editor.playtest();
    let row = format!(r#"["coin","{},{:03}","2,000""#, coins / 1000, coins % 1000);
    assert!(page.contains(&row), "{row} is not in {page}");
    assert!(page.contains("Nothing here is too unlikely to be luck."));
    let is_roll = |event: &_| matches!(event, Ok(ReplayEvent::Roll(roll)) if roll.matches());
    assert_eq!(Replay::new(&log).filter(is_roll).count(), 8000);

    let id = editor.ask("playtest", json!({}))["game"].clone();
    editor.ask("recount", json!({"game": id}));
    game.kill_many(TABLE, 8);
    game.run_until(|_| editor.playtest().contains("ogre.loot.ron, 8 kills"));
}

#[test]
fn either_side_may_start_first_and_the_editor_may_restart() {
    let [folder, shipped] = [(); 2].map(|()| Folder::with(&[(TABLE, &gold(1))]));
    let address = Editor::start(&folder).live.clone();
    let mut game = Game::new(&shipped.assets(), Some(&address));
    game.kill_many(TABLE, 5);
    assert!(!game.is_connected());

    let editor = Editor::start(&folder);
    game.run_until(|_| editor.playtest().contains("5 kills"));
    drop(editor);
    game.run_until(|game| !game.is_connected());
    assert_eq!(game.kill(TABLE), [("gold", 1)]);

    folder.write(TABLE, gold(2));
    let editor = Editor::start(&folder);
    game.run_until(Game::is_connected);
    assert_eq!(game.kill_many(TABLE, 3), [("gold", 2); 3]);
    game.run_until(|_| editor.playtest().contains("3 kills"));
    assert!(editor.playtest().contains("Nothing here is too unlikely"));
}

#[test]
fn kills_drop_while_a_request_has_no_answer() {
    let shipped = Folder::with(&[(TABLE, OGRE)]);
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}/live/abc", silent.local_addr().unwrap());
    let mut game = Game::new(&shipped.assets(), Some(&address));
    game.app.update();
    let _open = silent.accept().unwrap();
    assert_eq!(game.kill(TABLE), [("gold", 10), ("club", 1)]);
    assert!(!game.is_connected());
    // If a frame had waited for the time limit, the next request would be here.
    silent.set_nonblocking(true).unwrap();
    assert!(silent.accept().is_err());
}

#[test]
fn any_other_address_leaves_the_link_off() {
    let shipped = Folder::with(&[]);
    for address in [
        "",
        "http://127.0.0.1:7878/",
        "http://127.0.0.1:7878/0123abcd/",
        "http://127.0.0.1:7878/live/",
        "http://game.invalid:7878/live/abc",
        "http://127.0.0.1:1@game.invalid/live/abc",
    ] {
        let game = Game::new(&shipped.assets(), Some(address));
        assert!(
            !game.app.world().contains_resource::<LiveLink>(),
            "{address}"
        );
    }
}
