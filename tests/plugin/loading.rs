//! From files and code to tables.

use bevy::prelude::*;
use bevy_loot::{
    Table,
    format::{Document, Rule},
    plugin::RawTable,
    prelude::*,
};

use crate::support::{COIN, Files, Game, ReceivedMessages, seeded};

#[test]
fn the_plugin_reads_every_file_as_the_command_does() {
    let utf16: Vec<u8> = "\u{FEFF}(drops: [(item: \"金币\")])"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let nested = format!(
        "(drops: [{}(item: \"deep\"){}])",
        "(all: [".repeat(31),
        "])".repeat(31)
    );
    let brackets = "[".repeat(100_000);
    let samples: &[(&str, &[u8])] = &[
        (
            "a.loot.ron",
            br#"(drops: [(item: "a", chance: 0.1, amount: (min: 1, max: 3))])"#,
        ),
        (
            "b.loot.json",
            "\u{FEFF}{\"drops\": [{\"item\": \"a\"}]}\r\n".as_bytes(),
        ),
        (
            "c.loot.toml",
            b"[[drops]]\nitem = \"a\"\nchance = \"1/3\"\n",
        ),
        (
            "d.loot.json",
            include_bytes!("../../assets/loot/elite_camp.loot.json"),
        ),
        ("e.LOOT.RON", &utf16),
        ("f.loot.ron", nested.as_bytes()),
        ("g.loot.csv", b"item;weight\nwood;5\niron;2,5\n"),
        ("bad1.loot.ron", b"(drops: [\n(item: \"a\", chance: 1/50)])"),
        (
            "bad2.loot.json",
            "{\"name\": \"金币\", \"drops\": [,]}".as_bytes(),
        ),
        ("bad3.loot.toml", b"[[drops]]\nitem = a\n"),
        (
            "bad4.loot.json",
            br#"{"drops": [{"item": "a", "item": "b", "Chance": 1}]}"#,
        ),
        ("bad5.loot.ron", b""),
        ("bad6.loot.ron", brackets.as_bytes()),
        ("bad7.loot.ron", b"(drops: [(item: \"\xFF\xFE\x81\")"),
        ("bad8.loot.ron", b"(drops: [(item: \"a\", when: expert)])"),
    ];
    let files = Files::default();
    for (path, bytes) in samples.iter() {
        files.write(path, bytes);
    }
    let mut game = Game::with_files(&files, seeded());
    for (path, bytes) in samples {
        let (handle, alone) = (game.load(path), Table::parse(path, bytes));
        assert_eq!(alone.is_err(), path.starts_with("bad"), "{path}: {alone:?}");
        match (game.settled(&handle), alone) {
            (TableStatus::Ready, Ok(alone)) => {
                assert_eq!(
                    game.loot(|loot| loot.table(&handle).unwrap().file().document().clone()),
                    *alone.file().document()
                );
            }
            (status, alone) => assert_eq!(status, TableStatus::Failed(alone.unwrap_err())),
        }
    }
}

#[test]
fn a_named_table_loads_by_its_label() {
    let mut game = Game::with_files(
        &Files::new(&[("t.loot.ron", r#"(tables: {"rich": [(item: "gem")]})"#)]),
        seeded(),
    );
    let table = game.load("t.loot.ron#rich");
    game.kill(&table, Slain::default());
    assert_eq!(game.drops()[0].table_id, "t.loot.ron#rich");
}

#[test]
fn a_table_built_in_code_drops_in_its_first_frame_and_may_use_files() {
    let mut game = Game::with_files(&Files::new(&[("loot/coin.loot.ron", COIN)]), seeded());
    let mut assets = game.resource_mut::<Assets<DropTable>>();
    let alone = LootTable(assets.add(DropTable::from_document(
        "rat",
        Document::new([Rule::item("tail")]),
    )));
    let linked = LootTable(assets.add(DropTable::from_document(
        "loot/bandit",
        Document::new([Rule::table("coin.loot.ron")]),
    )));
    game.kill(&alone, Slain::default());
    game.update();
    assert_eq!(game.take::<DropEvent>().len(), 1);
    game.kill(&linked, Slain::default());
    assert_eq!(game.items(), ["coin"]);

    let later = LootTable(
        game.resource::<AssetServer>()
            .add(DropTable::from_text("later.loot.ron", COIN)),
    );
    game.kill(&later, Slain::default());
    assert_eq!(game.items(), ["coin"]);
}

#[test]
fn a_string_replaces_a_table_and_a_bad_one_does_not() {
    let (mut game, table) = Game::with_table(COIN, seeded());
    let hero = game.spawn_empty().id();
    for (text, expected) in [
        (r#"(drops: [(item: "gem")])"#, "gem"),
        ("(drops: [", "gem"),
        (COIN, "coin"),
    ] {
        game.resource_mut::<LootLibrary>()
            .replace_text("t.loot.ron", text);
        assert_eq!(game.farm(&table, hero, 1), [expected]);
    }
}

/// Loads a path, and runs frames until the plugin has seen the asset.
fn load_fully(game: &mut Game, path: &str) -> LootTable {
    let table = game.load(path);
    game.until("Bevy's load", |game| {
        game.resource::<Assets<DropTable>>().contains(&table.0)
    });
    game.update();
    game.update();
    table
}

#[test]
fn a_hotfix_outlasts_the_first_load_but_not_a_later_save() {
    const HOTFIX: &str = r#"(drops: [(item: "gem")], tables: {"bag": [(item: "gem")]})"#;
    for path in ["t.loot.ron", "t.loot.ron#bag"] {
        for frames_between in [0, 3] {
            let on_disk = r#"(drops: [(item: "coin")], tables: {"bag": [(item: "coin")]})"#;
            let files = Files::new(&[("t.loot.ron", on_disk)]);
            let mut game = Game::with_files(&files, seeded());
            let hero = game.spawn_empty().id();
            game.resource_mut::<LootLibrary>()
                .replace_text("t.loot.ron", HOTFIX);
            for _ in 0..frames_between {
                game.update();
            }
            let table = load_fully(&mut game, path);
            let _whole_file = load_fully(&mut game, "t.loot.ron");
            assert_eq!(game.farm(&table, hero, 1), ["gem"], "{path}");

            files.write("t.loot.ron", on_disk.replace("coin", "ruby"));
            game.resource::<AssetServer>().reload("t.loot.ron");
            game.until("the save", |game| game.farm(&table, hero, 1) == ["ruby"]);
        }
    }
}

#[test]
fn a_hotfix_outlasts_a_load_that_has_already_started() {
    let files = Files::new(&[("t.loot.ron", COIN)]);
    files.hold_back("t.loot.ron");
    let mut game = Game::with_files(&files, seeded().with_table("t.loot.ron"));
    game.update();
    game.resource_mut::<LootLibrary>()
        .replace_document("t.loot.ron", Document::new([Rule::item("gem")]));
    files.release("t.loot.ron");
    let table = load_fully(&mut game, "t.loot.ron");
    game.kill(&table, Slain::default());
    assert_eq!(game.items(), ["gem"]);
}

#[test]
fn a_broken_hotfix_before_the_first_load_leaves_the_file_in_use() {
    for broken in ["(drops: [", r#"(drops: [(table: "gone.loot.ron")])"#] {
        let mut game = Game::with_files(&Files::new(&[("t.loot.ron", COIN)]), seeded());
        game.resource_mut::<LootLibrary>()
            .replace_text("t.loot.ron", broken);
        let table = load_fully(&mut game, "t.loot.ron");
        game.kill(&table, Slain::default());
        assert_eq!(game.items(), ["coin"]);
        assert_eq!(game.take::<TableDiagnostic>().len(), 1);
    }
}

#[test]
#[cfg(any(feature = "demo", feature = "bevy_0_20"))]
fn one_call_adds_a_format() {
    use bevy_common_assets::json::{JsonAssetLoader, JsonAssetPlugin};

    let files = Files::new(&[
        ("good.drops", r#"{"drops": [{"item": "coin"}]}"#),
        ("bad.drops", r#"{"drops": [{"item": "a", "chance": 4}]}"#),
    ]);
    let plugin = seeded()
        .with_format::<JsonAssetLoader<RawTable>>("drops", JsonAssetPlugin::<RawTable>::new(&[]));
    let mut game = Game::with_files(&files, plugin);
    let (good, bad) = (game.ready("good.drops"), game.load("bad.drops"));
    game.kill(&good, Slain::default());
    assert_eq!(game.items(), ["coin"]);
    let TableStatus::Failed(errors) = game.settled(&bad) else {
        panic!("it loaded")
    };
    assert!(
        errors[0].message.starts_with("at `drops[0].chance`"),
        "{errors}"
    );
}

#[test]
fn the_plugin_may_come_before_the_asset_plugin_or_without_it() {
    for has_assets in [true, false] {
        let mut app = App::new();
        app.add_plugins((
            seeded().with_table("loot/elite_camp.loot.json"),
            MinimalPlugins,
        ));
        if has_assets {
            app.add_plugins(Game::shipped_assets());
        }
        app.finish();
        let mut game = Game(app);
        game.until("the table", |game| game.loot(|loot| loot.is_settled()));
        match game.loot(|loot| loot.status("loot/elite_camp.loot.json")) {
            TableStatus::Failed(errors) => {
                assert!(
                    !has_assets && errors.to_string().contains("AssetPlugin"),
                    "{errors}"
                )
            }
            status => assert!(has_assets && status == TableStatus::Ready),
        }
    }
}

#[test]
fn run_conditions_serve_a_loading_screen() {
    #[derive(Resource, Default)]
    struct Ran(Vec<&'static str>);
    let files = Files::new(&[("t.loot.ron", COIN), ("other.loot.ron", COIN)]);
    files.hold_back("t.loot.ron");
    let mut game = Game::with_files(
        &files,
        seeded()
            .with_table("t.loot.ron")
            .with_table("missing.loot.ron"),
    );
    game.0.init_resource::<Ran>().add_systems(
        Update,
        (
            (|mut ran: ResMut<Ran>| ran.0.push("settled")).run_if(loot_is_settled),
            (|mut ran: ResMut<Ran>| ran.0.push("other")).run_if(table_is_ready("other.loot.ron")),
        ),
    );
    game.until("the other table", |game| {
        game.resource::<Ran>().0.contains(&"other")
    });
    assert!(!game.resource::<Ran>().0.contains(&"settled"));
    files.release("t.loot.ron");
    game.until("every table", |game| {
        game.resource::<Ran>().0.contains(&"settled")
    });
}

#[test]
fn one_save_among_many_is_live_within_two_frames_and_relinks_only_its_users() {
    let files = Files::new(&[
        ("gems.loot.ron", COIN),
        ("boss.loot.ron", r#"(drops: [(table: "gems.loot.ron")])"#),
    ]);
    let others: Vec<_> = (0..500).map(|index| format!("{index}.loot.ron")).collect();
    for path in others.iter() {
        files.write(path, COIN);
    }
    let mut game = Game::with_files(&files, seeded());
    let tables: Vec<_> = others
        .iter()
        .map(String::as_str)
        .chain(["boss.loot.ron"])
        .map(|path| game.load(path))
        .collect();
    game.until("every table", |game| {
        game.resource::<ReceivedMessages<TableLoaded>>().len() == tables.len() + 1
    });
    game.take::<TableLoaded>();

    let gems = game.load("gems.loot.ron");
    let asset = |game: &Game| format!("{:?}", game.resource::<Assets<DropTable>>().get(&gems.0));
    let before = asset(&game);
    files.write("gems.loot.ron", r#"(drops: [(item: "ruby")])"#);
    game.resource::<AssetServer>().reload("gems.loot.ron");
    // The first of the two frames is the one in which Bevy swaps the asset.
    game.until("Bevy's reload", |game| asset(game) != before);
    game.update();

    let mut relinked: Vec<_> = game
        .take::<TableLoaded>()
        .iter()
        .map(|loaded| loaded.table.path().to_string())
        .collect();
    relinked.sort();
    assert_eq!(relinked, ["boss.loot.ron", "gems.loot.ron"]);
    game.kill(&tables[500], Slain::default());
    assert_eq!(game.items(), ["ruby"]);
}

#[test]
fn two_tables_that_are_built_with_one_name_each_roll_their_own_rules() {
    for id in [None, Some("enemy")] {
        let mut game = Game::with_files(&Files::new(&[("loot/coin.loot.ron", COIN)]), seeded());
        let build = |item| {
            let mut document = Document::new([Rule::item(item), Rule::table("coin.loot.ron")]);
            document.id = id.map(Into::into);
            DropTable::from_document("loot/enemy", document)
        };
        let mut assets = game.resource_mut::<Assets<DropTable>>();
        let [bat, boss, twin] =
            ["wing", "crown", "wing"].map(|item| LootTable(assets.add(build(item))));
        let hero = game.spawn_empty().id();
        for table in [&bat, &boss, &twin, &bat] {
            game.kill(table, Slain::by(hero));
        }
        let expected = ["wing", "crown", "wing", "wing"].map(|item| [item, "coin"]);
        assert_eq!(game.items(), expected.concat());
        let path = |game: &mut Game, table| game.loot(|loot| loot.table(table).unwrap().path());
        assert_eq!(path(&mut game, &twin), "loot/enemy".into());

        // An edit of one asset changes only that one.
        let mut assets = game.resource_mut::<Assets<DropTable>>();
        assets.insert(&twin.0, build("fang")).unwrap();
        game.update();
        game.update();
        for (table, item) in [(&bat, "wing"), (&boss, "crown"), (&twin, "fang")] {
            assert_eq!(game.farm(table, hero, 1), [item, "coin"]);
        }
    }
}

#[test]
fn a_table_that_is_built_again_replaces_one_whose_handles_are_gone() {
    let mut game = Game::with_files(&Files::default(), seeded());
    for item in ["wing", "crown"] {
        let table = DropTable::from_document("enemy", Document::new([Rule::item(item)]));
        let table = LootTable(game.resource_mut::<Assets<DropTable>>().add(table));
        game.kill(&table, Slain::default());
        let drop = game.drops().remove(0);
        assert_eq!((drop.item, drop.table), (item.into(), "enemy".into()));
        std::mem::drop(table);
        game.update();
    }
}
