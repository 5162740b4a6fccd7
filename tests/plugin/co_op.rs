//! Several tables for one death, sharing drops, offers, pools and diagnostics.

use bevy::{diagnostic::DiagnosticsStore, prelude::*};
use bevy_loot::{plugin::TableRef, prelude::*};

use crate::support::{COIN, Files, Game, seeded};

const THREE_ITEMS: &str = r#"(drops: [(item: "a"), (item: "b"), (item: "c")])"#;

#[test]
fn several_tables_are_one_roll_with_joint_odds_and_survive_a_save() {
    let rules = |item| format!(r#"(drops: [(item: "{item}"), (item: "gem", chance: "1/2")])"#);
    let files = Files::new(&[
        ("wolf.loot.ron", &rules("pelt")),
        ("cave.loot.ron", &rules("moss")),
        ("elite.loot.ron", &rules("crest")),
    ]);
    files.hold_back("elite.loot.ron");
    let mut game = Game::with_files(&files, seeded());
    let wolf = game.ready("wolf.loot.ron");
    let extra = ["cave.loot.ron", "elite.loot.ron"].map(|path| game.load(path).0);
    let extra = ExtraLootTables(extra.into());
    game.spawn((wolf.clone(), extra.clone(), Slain::default()));
    game.update();
    let status = game.loot(|loot| loot.status((&wolf, &extra)));
    assert_eq!(status, TableStatus::Loading);
    let save = LootSave::from_json(game.save_loot().to_json()).unwrap();
    game.load_loot(save);
    files.release("elite.loot.ron");

    let mut items = game.items();
    items.retain(|item| *item != "gem");
    assert_eq!(items, ["pelt", "moss", "crest"]);
    let rolled = game.take::<LootRolled>();
    assert_eq!((rolled.len(), rolled[0].extra_tables.len()), (1, 2));

    let gem = |game: &mut Game, tables: TableRef| {
        game.loot(|loot| loot.odds(tables, None).unwrap().chance("gem"))
    };
    assert_eq!(gem(&mut game, (&wolf).into()), 0.5);
    assert_eq!(gem(&mut game, (&wolf, &extra).into()), 0.875);
    game.resource_mut::<LootLibrary>()
        .replace_text("cave.loot.ron", COIN);
    game.update();
    assert_eq!(gem(&mut game, (&wolf, &extra).into()), 0.75);
}

#[test]
fn a_broken_extra_table_fails_the_roll_and_is_named() {
    let mut game = Game::with_files(&Files::new(&[("t.loot.ron", COIN)]), seeded());
    game.open_loot(Opening::table(
        TableRef::from("t.loot.ron").join(["gone.loot.ron"]),
    ));
    assert!(game.items().is_empty());
    let error = game.take::<LootRolled>().remove(0).error.unwrap();
    assert!(error.to_string().starts_with("gone.loot.ron"), "{error}");
}

fn recipients(game: &mut Game) -> Vec<Option<Entity>> {
    game.drops().iter().map(|drop| drop.recipient).collect()
}

#[test]
fn drops_go_to_the_party_in_turn_whoever_kills() {
    let (mut game, table) = Game::with_table(THREE_ITEMS, seeded());
    let [ann, bo] = ["ann", "bo"].map(|id| game.spawn(LootId::new(id)).id());
    for killer in [ann, ann, bo] {
        let slain = Slain::by(killer).with_party([ann, bo]);
        game.kill(&table, slain.with_assignment(Assignment::InTurn));
    }
    let expected = [ann, bo, ann, bo, ann, bo, ann, bo, ann].map(Some);
    assert_eq!(recipients(&mut game), expected);
}

#[test]
fn an_unclaimed_drop_is_owned_only_when_it_is_claimed() {
    let (mut game, table) = Game::with_table(COIN, seeded());
    let [ann, bo] = [(); 2].map(|()| game.spawn(OwnedItems::default()).id());
    let owners =
        |game: &Game| [ann, bo].map(|p| game.get::<OwnedItems>(p).unwrap().contains("coin"));
    game.kill(
        &table,
        Slain::by(ann).with_assignment(Assignment::Unclaimed),
    );
    let drop = game.drops().remove(0);
    assert_eq!((drop.killer, drop.recipient), (Some(ann), None));
    assert_eq!(owners(&game), [false, false]);

    let pet = game.spawn(LootOwner(bo)).id();
    game.commands().claim_drop(&drop, pet);
    game.flush();
    assert_eq!(owners(&game), [false, true]);
}

#[test]
fn an_observer_sees_the_participants_and_can_give_a_stack_to_another() {
    let (mut game, table) = Game::with_table(THREE_ITEMS, seeded());
    let [ann, bo] = [(); 2].map(|()| game.spawn(OwnedItems::default()).id());
    game.add_observer(move |mut roll: On<BeforeDrops>| {
        assert_eq!(roll.participants, [Some(ann), Some(bo)]);
        roll.stacks[1].player = 1;
    });
    game.kill(&table, Slain::by(ann).with_party([bo]));
    assert_eq!(recipients(&mut game), [ann, bo, ann].map(Some));
    assert_eq!(
        game.get::<OwnedItems>(bo),
        Some(&OwnedItems::from_iter(["b"]))
    );
}

#[test]
fn a_reroll_leaves_pity_and_kills_alone() {
    let ron = r#"(pity: {"p": (hard: 2)}, drops: [(item: "relic", chance: 0, pity: "p"), (item: "bread")])"#;
    let (mut game, table) = Game::with_table(ron, seeded());
    let hero = game.spawn(Pity::default()).id();
    let visit = Opening::table(&table).by(hero);
    assert_eq!(game.roll_offers(visit.clone()).unwrap().len(), 1);
    for _ in 0..3 {
        assert_eq!(game.roll_offers(visit.clone().reroll()).unwrap().len(), 1);
    }
    let kills = game.loot(|loot| loot.state().kills("t.loot.ron", None));
    assert_eq!((game.misses(hero, "p"), kills), (1, 1));
    assert_eq!(game.roll_offers(visit).unwrap()[0].item, "relic");
}

#[test]
fn offers_that_are_requested_through_commands_wait_for_their_table() {
    let files = Files::new(&[("shop.loot.ron", THREE_ITEMS)]);
    files.hold_back("shop.loot.ron");
    let mut game = Game::with_files(&files, seeded());
    let hero = game.spawn(OwnedItems::default()).id();
    for path in ["shop.loot.ron", "../outside.loot.ron"] {
        game.commands()
            .request_offers(Opening::table(path).by(hero));
    }
    game.flush();
    let next_answer = |game: &mut Game| {
        let mut answers = Vec::new();
        game.until("an answer", |game| {
            answers = game.take::<OffersRolled>();
            !answers.is_empty()
        });
        assert_eq!(answers.len(), 1);
        answers.remove(0)
    };
    assert!(next_answer(&mut game).error.is_some());
    files.release("shop.loot.ron");
    let offers = next_answer(&mut game);
    assert_eq!((offers.player, offers.stacks.len()), (Some(hero), 3));
    assert!(game.items().is_empty());
    assert_eq!(game.get::<OwnedItems>(hero), Some(&OwnedItems::default()));
}

#[test]
fn a_pool_that_was_used_far_in_the_future_can_be_reset() {
    let ron = r#"(stock: {"s": (total: 1, slices: 1, slice_seconds: 60, repeat_seconds: 60)}, drops: [(item: "lantern", stock: "s")])"#;
    let (mut game, table) = Game::with_table(ron, seeded());
    let drops_at = |game: &mut Game, clock| {
        game.set_loot_clock(clock);
        game.kill(&table, Slain::default());
        game.items().len()
    };
    assert_eq!(drops_at(&mut game, 1e12), 1);
    assert_eq!(drops_at(&mut game, 100.0), 0);
    assert_eq!(drops_at(&mut game, 200.0), 0);
    game.commands().reset_loot_pool("s");
    game.flush();
    assert_eq!(drops_at(&mut game, 200.0), 1);
    assert_eq!(drops_at(&mut game, 300.0), 1);
}

#[test]
fn diagnostics_count_rolls_and_pending_deaths() {
    let files = Files::new(&[("fast.loot.ron", COIN), ("slow.loot.ron", COIN)]);
    files.hold_back("slow.loot.ron");
    let mut game = Game::with_files(&files, seeded());
    game.0.add_plugins(LootDiagnosticsPlugin::default());
    let fast = game.ready("fast.loot.ron");
    let slow = game.load("slow.loot.ron");
    for table in [&fast, &fast, &fast, &slow, &fast] {
        game.kill(table, Slain::default());
    }
    for expected in [[3.0, 2.0], [0.0, 2.0]] {
        game.update();
        let store = game.resource::<DiagnosticsStore>();
        let paths = [LootDiagnosticsPlugin::ROLLS, LootDiagnosticsPlugin::PENDING];
        let values = paths.map(|path| store.get(&path).unwrap().value().unwrap());
        assert_eq!(values, expected);
    }
    files.release("slow.loot.ron");
}
