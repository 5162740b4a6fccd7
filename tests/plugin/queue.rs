//! The contract of the queue.

use bevy::prelude::*;
use bevy_loot::prelude::*;

use crate::support::{COIN, Files, Game, seeded};

#[test]
fn deaths_wait_for_a_table_in_order_and_keep_what_was_true_then() {
    let slow = r#"(facts: {"level": 1}, drops: [(item: "gem", amount: "=level"), (table: "nested.loot.ron")])"#;
    let files = Files::new(&[
        ("fast.loot.ron", COIN),
        ("slow.loot.ron", slow),
        ("nested.loot.ron", "(drops: [])"),
    ]);
    files.hold_back("nested.loot.ron");
    let mut game = Game::with_files(&files, seeded());
    let (fast, slow) = (game.ready("fast.loot.ron"), game.load("slow.loot.ron"));
    let hero = game.spawn(LootFacts::default().with("level", 5)).id();
    let monster = game
        .spawn((slow, Transform::from_xyz(1.0, 0.0, 0.0), Slain::by(hero)))
        .id();
    game.kill(&fast, Slain::default());

    game.get_mut::<LootFacts>(hero).unwrap().set("level", 9);
    game.get_mut::<Transform>(monster).unwrap().translation.x = 50.0;
    for _ in 0..20 {
        game.update();
    }
    // The last handle of the table goes with it.
    game.despawn(monster);
    for _ in 0..20 {
        game.update();
    }
    assert!(game.take::<LootRolled>().is_empty());
    assert_eq!(
        game.loot(|loot| (loot.waiting(), loot.is_settled())),
        (2, false)
    );

    files.release("nested.loot.ron");
    let drops: Vec<_> = game
        .drops()
        .iter()
        .map(|drop| (drop.item.as_str(), drop.amount, drop.position.x))
        .collect();
    assert_eq!(drops, [("gem", 5, 1.0), ("coin", 1, 0.0)]);
}

#[test]
fn a_table_that_failed_releases_its_deaths_and_holds_up_no_other() {
    let files = Files::new(&[
        (
            "good.loot.ron",
            r#"(drops: [(item: "coin")], tables: {"bag": []})"#,
        ),
        (
            "broken.loot.ron",
            "(drops: [\n  (item: \"a\", chance: 4),\n])",
        ),
        ("orphan.loot.ron", r#"(drops: [(table: "gone.loot.ron")])"#),
        ("named.loot.ron", r#"(tables: {"bag": []})"#),
    ]);
    let expected = [
        ("broken.loot.ron", "broken.loot.ron:2:23: a chance of `4`"),
        (
            "broken.loot.ron#any",
            "broken.loot.ron:1:1: `broken.loot.ron` has no table `any`",
        ),
        (
            "missing.loot.ron",
            "missing.loot.ron:1:1: cannot read this file",
        ),
        (
            "missing2.loot.ron#bag",
            "missing2.loot.ron:1:1: cannot read this file",
        ),
        (
            "orphan.loot.ron",
            "orphan.loot.ron:1:18: cannot read `gone.loot.ron`",
        ),
        (
            "good.loot.ron#bags",
            "good.loot.ron:1:1: `good.loot.ron` has no table `bags` (did you mean `bag`?)",
        ),
        (
            "named.loot.ron",
            "named.loot.ron:1:1: `named.loot.ron` has no `drops`",
        ),
    ];
    let mut game = Game::with_files(&files, seeded());
    for (path, _) in expected {
        let table = game.load(path);
        game.kill(&table, Slain::default());
    }
    game.kill(&LootTable::default(), Slain::default());
    let table = game.load("good.loot.ron");
    game.kill(&table, Slain::default());

    assert_eq!(game.items(), ["coin"]);
    let errors: Vec<_> = game
        .take::<LootRolled>()
        .iter()
        .map(|rolled| rolled.error.as_ref().map(ToString::to_string))
        .collect();
    for ((_, start), error) in expected.iter().zip(&errors) {
        assert!(error.as_ref().unwrap().starts_with(start), "{error:?}");
    }
    assert!(
        errors[7]
            .as_ref()
            .unwrap()
            .contains("belongs to no `DropTable`")
    );
    assert_eq!(errors[8..], [None]);
}

#[test]
fn the_order_in_which_files_load_changes_no_drop() {
    let list = |item: &str| {
        format!(
            r#"(drops: [(rolls: 3, pick: [(item: "{item}1"), (item: "{item}2"), (table: "shared.loot.ron")])])"#
        )
    };
    let run = |generator, order: [&str; 3]| {
        let shared = r#"(drops: [(item: "gold", amount: "1-100")])"#;
        let files = Files::new(&[
            ("a.loot.ron", &list("a")),
            ("b.loot.ron", &list("b")),
            ("shared.loot.ron", shared),
        ]);
        for path in order.iter() {
            files.hold_back(path);
        }
        let mut game = Game::with_files(&files, seeded().with_generator(generator));
        for path in ["a.loot.ron", "b.loot.ron"].repeat(10) {
            let table = game.load(path);
            game.kill(&table, Slain::default());
        }
        for path in order {
            files.release(path);
            for _ in 0..15 {
                game.update();
            }
        }
        game.drops()
            .iter()
            .map(|drop| (drop.item, drop.amount))
            .collect::<Vec<_>>()
    };
    for generator in [Generator::Keyed, Generator::Mulberry32] {
        let forwards = run(generator, ["a.loot.ron", "b.loot.ron", "shared.loot.ron"]);
        assert_eq!(forwards.len(), 60);
        assert_eq!(
            forwards,
            run(generator, ["shared.loot.ron", "b.loot.ron", "a.loot.ron"])
        );
    }
}

#[test]
fn stock_is_never_oversold_whatever_dies_in_one_frame() {
    let ron = r#"(stock: {"s": (total: 20, slices: 2, slice_seconds: 60)}, drops: [(item: "lantern", amount: 3, stock: "s")])"#;
    let (mut game, table) = Game::with_table(ron, seeded());
    for clock in [0.0, 61.0, 5.0, 121.0] {
        game.set_loot_clock(clock);
        for _ in 0..100 {
            game.kill(&table, Slain::default());
        }
    }
    assert_eq!(
        game.drops()
            .iter()
            .map(|drop| drop.amount)
            .collect::<Vec<_>>(),
        [3, 3, 3, 1, 3, 3, 3, 1]
    );
}

#[test]
fn three_deaths_in_one_frame_give_each_unowned_item_once_and_then_the_fallback() {
    let ron = r#"(drops: [(skip_owned: true, pick: [(item: "a"), (item: "b"), (item: "c")], on_failed_condition: [(item: "gold")])])"#;
    let (mut game, table) = Game::with_table(ron, seeded());
    let hero = game.spawn(OwnedItems::from_iter(["b"])).id();
    let mut items = game.farm(&table, hero, 3);
    items[..2].sort();
    assert_eq!(items, ["a", "c", "gold"]);
    game.get_mut::<OwnedItems>(hero).unwrap().remove("c");
    assert_eq!(game.farm(&table, hero, 2), ["c", "gold"]);

    let newcomer = game.spawn_empty().id();
    let mut items = game.farm(&table, newcomer, 4);
    items.sort();
    assert_eq!(items, ["a", "b", "c", "gold"]);
}

#[test]
fn a_killer_who_is_gone_before_the_roll_still_gets_the_drop() {
    let (mut game, table) = Game::with_table(
        r#"(pity: {"p": (hard: 1)}, drops: [(item: "key", chance: 0, pity: "p")])"#,
        seeded(),
    );
    let hero = game.spawn(Pity::default()).id();
    game.kill(&table, Slain::by(hero));
    game.despawn(hero);
    assert_eq!(
        game.drops()
            .iter()
            .map(|drop| drop.recipient)
            .collect::<Vec<_>>(),
        [Some(hero)]
    );
}
