//! Where a game steps in: forced drops, changed drops, its item registry, its own rules, mods.

use bevy::prelude::*;
use bevy_loot::{
    Stack,
    format::{Document, Patch, Rule},
    prelude::*,
    table::{CustomOutcome, CustomQuery, CustomRoll, CustomRule},
};

use crate::support::{COIN, Files, Game, seeded};

#[test]
fn forced_drops_come_one_a_roll_beside_it_or_in_its_place() {
    let (mut game, table) = Game::with_table(COIN, seeded());
    let forced = [
        ForcedDrop::new("map").only_from("another"),
        ForcedDrop::new("sword").instead(),
        ForcedDrop::new("token"),
    ];
    let hero = game.spawn(ForcedDrops::from_iter(forced)).id();
    assert_eq!(
        game.farm(&table, hero, 3),
        ["sword", "token", "coin", "coin"]
    );
    assert_eq!(game.get::<ForcedDrops>(hero).unwrap().iter().count(), 1);

    let monster = game
        .spawn((
            table,
            ForcedDrops::from(ForcedDrop::new("key")),
            Slain::default(),
        ))
        .id();
    game.despawn(monster);
    assert_eq!(game.items(), ["key", "coin"]);
}

#[test]
fn an_observer_changes_the_drops_before_their_events() {
    let (mut game, table) = Game::with_table(
        r#"(drops: [(item: "coin", amount: 5), (item: "junk")])"#,
        seeded(),
    );
    game.add_observer(|mut roll: On<BeforeDrops>| {
        roll.stacks[0].amount *= 2;
        roll.stacks[1].amount = 0;
        roll.stacks.push(Stack::new("gift", 1));
    });
    let hero = game.spawn(OwnedItems::default()).id();
    game.kill(&table, Slain::by(hero));
    assert_eq!(
        game.drops()
            .iter()
            .map(|drop| (drop.item.as_str(), drop.amount))
            .collect::<Vec<_>>(),
        [("coin", 10), ("gift", 1)]
    );
    assert_eq!(game.take::<LootRolled>()[0].stacks, 2);
    assert_eq!(
        game.get::<OwnedItems>(hero),
        Some(&OwnedItems::from_counts([("coin", 10), ("gift", 1)]))
    );
}

#[test]
fn an_item_that_the_game_does_not_know_is_an_error_at_its_line() {
    let files = Files::new(&[(
        "t.loot.ron",
        "(drops: [\n  (item: \"coin\"),\n  (item: \"cion\"),\n])",
    )]);
    let registry = |item: &str| {
        if item == "coin" {
            Ok(())
        } else {
            Err("it is not in items.db".to_owned())
        }
    };
    let mut game = Game::with_files(&files, seeded().with_item_check(registry));
    let table = game.load("t.loot.ron");
    let TableStatus::Failed(errors) = game.settled(&table) else {
        panic!("it loaded")
    };
    assert_eq!(
        errors.to_string(),
        "t.loot.ron:3:10: the game does not take the item `cion`: it is not in items.db"
    );
}

/// Runs its nested rule as often as `args` says.
struct Repeat;

impl CustomRule for Repeat {
    fn roll(&self, roll: &mut CustomRoll<'_>) {
        for _ in 0..roll.args().as_u64().unwrap() {
            roll.run(0);
        }
    }

    fn odds(&self, query: &CustomQuery<'_>) -> Option<Vec<CustomOutcome>> {
        Some(vec![
            (0..query.args().as_u64()?).fold(CustomOutcome::new(1.0), |outcome, _| outcome.run(0)),
        ])
    }
}

#[test]
fn a_custom_rule_rolls_and_gives_its_odds() {
    let ron = r#"(drops: [(custom: "repeat", args: 2, rules: [(item: "coin"), (item: "never")])])"#;
    let (mut game, table) = Game::with_table(ron, seeded().with_rule("repeat", Repeat));
    game.kill(&table, Slain::default());
    assert_eq!(game.items(), ["coin", "coin"]);
    let odds = game.loot(|loot| loot.odds(&table, None)).unwrap();
    assert_eq!(
        (
            odds.item("coin").unwrap().mean,
            odds.chance("never"),
            odds.is_exact()
        ),
        (2.0, 0.0, true)
    );
}

#[test]
fn overlays_apply_in_order_from_files_and_code_and_can_be_taken_off() {
    let overlay = r#"(patches: [(table: "/*.loot.ron", item: "coin", set: (amount: 2))], global: [(item: "soul")])"#;
    let files = Files::new(&[("t.loot.ron", COIN), ("mods/rich.loot.ron", overlay)]);
    let richer = Document::default().with_patch(
        Patch::new("t.loot.ron")
            .on_item("coin")
            .set(Rule::default().with_scale(10)),
    );
    let mut game = Game::with_files(
        &files,
        seeded()
            .with_overlay("mods/rich.loot.ron")
            .with_overlay_document("code", richer),
    );
    let table = game.load("t.loot.ron");
    let kill = |game: &mut Game| {
        game.kill(&table, Slain::default());
        game.drops()
            .iter()
            .map(|drop| (drop.item.as_str(), drop.amount, drop.global))
            .collect::<Vec<_>>()
    };
    assert_eq!(kill(&mut game), [("soul", 1, true), ("coin", 20, false)]);
    game.resource_mut::<LootLibrary>()
        .remove_overlay("mods/rich.loot.ron");
    assert_eq!(kill(&mut game), [("coin", 10, false)]);
}

#[test]
fn an_id_that_is_no_variant_of_the_games_enum_is_an_error_at_its_line() {
    #[derive(serde::Deserialize, Debug, PartialEq)]
    #[serde(rename_all = "snake_case")]
    enum Item {
        Coin,
    }
    let files = Files::new(&[
        ("good.loot.ron", COIN),
        ("bad.loot.ron", r#"(drops: [(item: "cion")])"#),
    ]);
    let mut game = Game::with_files(&files, seeded().with_item_enum::<Item>());
    let (good, bad) = (game.ready("good.loot.ron"), game.load("bad.loot.ron"));
    game.kill(&good, Slain::default());
    assert_eq!(game.drops()[0].item.to_enum(), Ok(Item::Coin));
    let TableStatus::Failed(errors) = game.settled(&bad) else {
        panic!("it loaded")
    };
    assert_eq!(
        errors.to_string(),
        "bad.loot.ron:1:17: `cion` is not in the game's `Item` (did you mean `coin`?)"
    );
}
