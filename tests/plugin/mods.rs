//! Mods in real folders, wherever a game keeps them.

use std::{fs, path::PathBuf};

use bevy::{
    asset::{UnapprovedPathMode, io::AssetSourceBuilder},
    prelude::*,
};
use bevy_loot::prelude::*;
use tempfile::TempDir;

use crate::support::{COIN, Game, seeded};

const BAT: &str = "loot/bat.loot.ron";
const PATCHED: [&str; 3] = ["wing", "coin", "candy"];

struct Install {
    root: PathBuf,
    _folder: TempDir,
}

impl Install {
    /// A base game, and a mod in `folder` that starts its paths to the game with `to_game`.
    fn new(folder: &str, to_game: &str) -> Self {
        let temporary = TempDir::new().unwrap();
        let install = Self {
            root: temporary.path().canonicalize().unwrap(),
            _folder: temporary,
        };
        let overlay = format!(
            r#"(
                include: ["{to_game}loot/facts.loot.ron"],
                patches: [(table: "{to_game}loot/b*.loot.ron", add: [
                    (table: "{to_game}loot/coin.loot.ron", when: "level > 2"),
                    (table: "candy.loot.ron"),
                ])],
            )"#
        );
        install.write(&format!("assets/{BAT}"), &dropping("wing"));
        install.write("assets/loot/coin.loot.ron", COIN);
        install.write("assets/loot/facts.loot.ron", r#"(facts: {"level": 3})"#);
        install.write(&format!("{folder}/mod.loot.ron"), &overlay);
        install.write(&format!("{folder}/candy.loot.ron"), &dropping("candy"));
        install
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn path(&self, path: &str) -> String {
        self.root.join(path).to_str().unwrap().to_owned()
    }

    fn game(&self, mode: UnapprovedPathMode, plugin: LootPlugin) -> Game {
        let mut app = App::new();
        let mods = AssetSourceBuilder::platform_default(&self.path("mods"), None);
        app.register_asset_source("mods", mods);
        let assets = AssetPlugin {
            file_path: self.path("assets"),
            watch_for_changes_override: Some(false),
            unapproved_path_mode: mode,
            ..default()
        };
        Game::of(app, assets, plugin)
    }

    fn with_overlay(&self, mode: UnapprovedPathMode, overlay: &str) -> Game {
        self.game(mode, seeded().with_overlay(overlay))
    }
}

fn dropping(item: &str) -> String {
    format!(r#"(drops: [(item: "{item}")])"#)
}

#[track_caller]
fn kill(game: &mut Game, path: &str) -> Vec<&'static str> {
    let table = game.ready(path);
    game.kill(&table, Slain::default());
    game.items()
}

#[track_caller]
fn first_error(game: &mut Game) -> bevy_loot::Diagnostic {
    let table = game.load(BAT);
    match game.settled(&table) {
        TableStatus::Failed(errors) => errors[0].clone(),
        status => panic!("the table is {status:?}"),
    }
}

#[test]
fn a_mod_in_its_own_source_patches_and_includes_the_game() {
    let install = Install::new("mods/[HD] pack", "assets://");
    let mut game = install.with_overlay(default(), "mods://[HD] pack/mod.loot.ron");
    assert_eq!(kill(&mut game, BAT), PATCHED);
}

#[test]
fn in_a_source_a_slash_reads_the_mods_files_and_patches_the_game_too() {
    let install = Install::new("mods", "/");
    let overlay = "mods://mod.loot.ron";
    let error = first_error(&mut install.with_overlay(default(), overlay));
    assert!(
        format!("{error:?}").contains("assets://loot/facts.loot.ron"),
        "{error:?}"
    );

    install.write("mods/loot/bee.loot.ron", &dropping("honey"));
    install.write(
        "mods/mod.loot.ron",
        r#"(patches: [(table: "/loot/b*.loot.ron", add: [(table: "/candy.loot.ron")])])"#,
    );
    let mut game = install.with_overlay(default(), overlay);
    assert_eq!(kill(&mut game, BAT), ["wing", "candy"]);
    assert_eq!(
        kill(&mut game, "mods://loot/bee.loot.ron"),
        ["honey", "candy"]
    );
}

#[test]
fn a_mod_beside_the_asset_folder_loads_only_if_the_game_allows_it() {
    let install = Install::new("mods", "/");
    let overlay = "../mods/mod.loot.ron";
    let mut game = install.with_overlay(UnapprovedPathMode::Allow, overlay);
    assert_eq!(kill(&mut game, BAT), PATCHED);

    for mode in [UnapprovedPathMode::Deny, UnapprovedPathMode::Forbid] {
        let error = first_error(&mut install.with_overlay(mode, overlay));
        assert!(
            error.message.contains("UnapprovedPathMode::Allow"),
            "{error}"
        );
    }

    install.write("other.loot.ron", COIN);
    install.write("mods/mod.loot.ron", r#"(include: ["../other.loot.ron"])"#);
    let error = first_error(&mut install.with_overlay(UnapprovedPathMode::Allow, overlay));
    assert!(error.message.contains("leaves the asset folder"), "{error}");
}

#[test]
fn a_mod_at_an_absolute_path_loads_only_if_the_game_allows_it() {
    let install = Install::new("mods", "/");
    let overlay = install.path("mods/mod.loot.ron");
    let mut game = install.with_overlay(UnapprovedPathMode::Allow, &overlay);
    assert_eq!(kill(&mut game, BAT), PATCHED);
    install.write("mods/elf.loot.ron", r#"(drops: [(table: "bow.loot.ron")])"#);
    install.write("mods/bow.loot.ron", &dropping("bow"));
    assert_eq!(kill(&mut game, &install.path("mods/elf.loot.ron")), ["bow"]);
    let missing = game.load(&install.path("mods/missing.loot.ron"));
    assert!(matches!(game.settled(&missing), TableStatus::Failed(_)));

    let error = first_error(&mut install.with_overlay(UnapprovedPathMode::Forbid, &overlay));
    assert!(error.message.contains("cannot read"), "{error}");
}

#[test]
fn the_name_of_a_mods_folder_is_not_a_glob() {
    for folder in ["[HD] pack", "pack [2", "[]"] {
        let install = Install::new(&format!("assets/{folder}"), "../");
        let overlay = format!("{folder}/mod.loot.ron");
        assert_eq!(
            kill(&mut install.with_overlay(default(), &overlay), BAT),
            PATCHED
        );

        install.write(
            &format!("assets/{overlay}"),
            r#"(patches: [(table: "*.loot.ron", add: [(item: "gem")])])"#,
        );
        install.write("assets/H pack/candy.loot.ron", COIN);
        let mut game = install.with_overlay(default(), &overlay);
        assert_eq!(
            kill(&mut game, &format!("{folder}/candy.loot.ron")),
            ["candy", "gem"]
        );
        assert_eq!(kill(&mut game, "H pack/candy.loot.ron"), ["coin"]);
    }
}

#[test]
fn brackets_in_a_glob_match_a_name_or_a_set_of_letters() {
    let install = Install::new("assets/[HD] pack", "/");
    install.write(
        "assets/all.loot.ron",
        r#"(patches: [
            (table: "[HD] pack/c*.loot.ron", add: [(item: "gem")]),
            (table: "loot/[bc]at.loot.ron", add: [(item: "fang")]),
        ])"#,
    );
    let mut game = install.with_overlay(default(), "all.loot.ron");
    assert_eq!(
        kill(&mut game, "[HD] pack/candy.loot.ron"),
        ["candy", "gem"]
    );
    assert_eq!(kill(&mut game, BAT), ["wing", "fang"]);
}

#[cfg(feature = "cli")]
#[test]
fn the_command_applies_a_mod_as_the_game_does() {
    for (folder, to_game) in [
        ("mods/[HD] pack", "assets://"),
        ("mods", "/"),
        ("assets/[HD] pack", "../"),
    ] {
        let install = Install::new(folder, to_game);
        let run = |arguments: &[&str]| {
            let output = std::process::Command::new(env!("CARGO_BIN_EXE_loot"))
                .current_dir(&install.root)
                .args(arguments)
                .args(["--overlay", &format!("{folder}/mod.loot.ron")])
                .output()
                .unwrap();
            assert!(output.status.success(), "{output:?}");
            output.stdout
        };
        run(&["check", "assets", "--deny-warnings"]);
        let odds = run(&["odds", "assets/loot/bat.loot.ron", "--json"]);
        let odds: serde_json::Value = serde_json::from_slice(&odds).unwrap();
        let items = odds["items"].as_array().unwrap();
        assert_eq!(items.len(), PATCHED.len());
        for item in PATCHED {
            assert!(
                items
                    .iter()
                    .any(|odds| odds["item"] == item && odds["chance"] == 1.0),
                "{odds}"
            );
        }
    }
}
