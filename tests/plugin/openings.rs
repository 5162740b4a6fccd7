//! Bags, chests and offers.

use bevy::prelude::*;
use bevy_loot::{
    format::{Document, Rule},
    plugin::NotRolled,
    prelude::*,
    state::Occasion,
};

use crate::support::{COIN, Files, Game, seeded};

#[test]
fn a_bag_opens_by_its_item_and_global_rules_are_for_deaths_alone() {
    let boss = r#"(items: {"bag": (opens: "bags.loot.ron#boss")}, drops: [(item: "bag")])"#;
    let files = Files::new(&[
        ("boss.loot.ron", boss),
        ("bags.loot.ron", r#"(tables: {"boss": [(item: "crown")]})"#),
    ]);
    let overlay = Document::default().with_global(Rule::item("soul"));
    let mut game = Game::with_files(
        &files,
        seeded().with_overlay_document("mod.loot.ron", overlay),
    );
    let (boss, hero) = (
        game.load("boss.loot.ron"),
        game.spawn(Transform::from_xyz(4.0, 0.0, 0.0)).id(),
    );
    assert_eq!(game.farm(&boss, hero, 1), ["soul", "bag"]);

    game.commands().open_loot(Opening::bag("bag").by(hero));
    game.commands().open_loot(Opening::bag("soul").by(hero));
    game.flush();
    let drops: Vec<_> = game
        .drops()
        .iter()
        .map(|drop| {
            (
                drop.item.as_str(),
                drop.source,
                drop.position.x,
                drop.occasion,
            )
        })
        .collect();
    assert_eq!(drops, [("crown", hero, 4.0, Occasion::Opening)]);
    assert!(
        game.take::<LootRolled>()[2]
            .error
            .as_ref()
            .unwrap()
            .to_string()
            .contains("what `soul` opens")
    );
}

#[test]
fn a_chest_opens_with_its_facts_and_a_path_loads_on_demand() {
    let chest = r#"(facts: {"depth": 1}, drops: [(item: "ore", amount: "=depth")])"#;
    let mut game = Game::with_files(
        &Files::new(&[("chest.loot.ron", chest), ("well.loot.ron", COIN)]),
        seeded(),
    );
    let table = game.load("chest.loot.ron");
    let chest = game
        .spawn((table, LootFacts::default().with("depth", 3)))
        .id();
    game.open_loot(Opening::entity(chest));
    game.open_loot(Opening::entity(chest).with_fact("depth", 9));
    game.open_loot(Opening::table("well.loot.ron"));
    game.open_loot(Opening::table("../outside.loot.ron"));
    game.open_loot(Opening::table(""));
    game.open_loot(Opening::table("nowhere://a.loot.ron"));
    assert_eq!(
        game.drops()
            .iter()
            .map(|drop| drop.amount)
            .collect::<Vec<_>>(),
        [3, 9, 1]
    );
    let failed: Vec<_> = game
        .take::<LootRolled>()
        .iter()
        .map(|rolled| rolled.error.is_some())
        .collect();
    assert_eq!(failed, [false, false, false, true, true, true]);
}

#[test]
fn a_bag_that_holds_itself_opens_once_a_frame() {
    let (mut game, table) = Game::with_table(
        r#"(items: {"bag": (opens: "t.loot.ron")}, drops: [(item: "bag")])"#,
        seeded(),
    );
    game.add_observer(|drop: On<DropEvent>, mut commands: Commands| {
        commands.open_loot(Opening::bag(drop.item))
    });
    game.kill(&table, Slain::default());
    for _ in 0..3 {
        game.update();
    }
    assert_eq!(game.take::<DropEvent>().len(), 3);
}

#[test]
fn offers_come_at_once_and_send_no_event() {
    let ron = r#"(drops: [(rolls: 3, unique: true, skip_owned: true, pick: [(item: "a"), (item: "b"), (item: "c"), (item: "d")])])"#;
    let files = Files::new(&[("t.loot.ron", ron)]);
    files.hold_back("t.loot.ron");
    let mut game = Game::with_files(&files, seeded());
    let hero = game.spawn(OwnedItems::from_iter(["b"])).id();
    let offer = Opening::table("t.loot.ron").by(hero);
    assert_eq!(game.roll_offers(offer.clone()), Err(NotRolled::Loading));
    files.release("t.loot.ron");
    game.ready("t.loot.ron");

    let mut offered: Vec<_> = game
        .roll_offers(offer)
        .unwrap()
        .iter()
        .map(|stack| stack.item.as_str())
        .collect();
    offered.sort();
    assert_eq!(offered, ["a", "c", "d"]);
    assert!(game.items().is_empty() && game.take::<LootRolled>().is_empty());
    assert_eq!(game.get::<OwnedItems>(hero).unwrap().iter().count(), 1);
}
