//! Variables and decks in a game.

use bevy_loot::prelude::*;

use crate::support::{Game, seeded};

const QUEST: &str = r#"(
    variables: {"pelts": (max: 9, reset_seconds: 100), "crowns": (max: 9, per: "world")},
    decks: {"box": (refill: false), "shared": (refill: false, per: "world")},
    drops: [
        (item: "pelt", when: "pelts < 2", update: {"pelts": "pelts + 1"}),
        (item: "crown", when: "crowns < 1", update: {"crowns": "crowns + 1"}),
        (deck: "box", pick: [(item: "card", weight: 3)]),
        (deck: "shared", pick: [(item: "prize", weight: 4)]),
    ],
)"#;

/// The pelts, crowns, cards and prizes among `items`.
fn counts(items: &[&str]) -> [usize; 4] {
    ["pelt", "crown", "card", "prize"]
        .map(|wanted| items.iter().filter(|item| **item == wanted).count())
}

#[test]
fn deaths_in_one_frame_overshoot_no_cap_and_overdraw_no_deck() {
    let (mut game, table) = Game::with_table(QUEST, seeded());
    // Neither has a component for it, and one is gone before the deaths are rolled.
    let ada = game.spawn_empty().id();
    let bo = game.spawn_empty().id();
    for _ in 0..6 {
        game.kill(&table, Slain::by(ada));
        game.kill(&table, Slain::by(bo));
    }
    game.despawn(bo);
    assert_eq!(counts(&game.items()), [4, 1, 6, 4]);
    assert_eq!(
        game.get::<LootMemory>(ada).unwrap().variable("pelts"),
        Some(2)
    );
    assert_eq!(counts(&game.farm(&table, ada, 3)), [0; 4]);
}

#[test]
fn the_game_reads_and_sets_variables_and_decks() {
    let (mut game, table) = Game::with_table(QUEST, seeded());
    let hero = game.spawn_empty().id();
    game.commands().set_loot_variable(hero, "pelts", 1);
    game.commands().set_loot_variable(None, "crowns", 1);
    game.flush();
    assert_eq!(counts(&game.farm(&table, hero, 2)), [1, 0, 2, 2]);
    game.update();
    let read = |game: &mut Game| {
        game.loot(|loot| {
            let left = |deck| loot.deck(&table, hero, deck).unwrap().left() as i64;
            let value = |name| loot.variable(&table, hero, name).unwrap();
            [value("pelts"), value("crowns"), left("box"), left("shared")]
        })
    };
    assert_eq!(read(&mut game), [2, 1, 1, 2]);

    game.refill_loot_deck(hero, "box");
    game.refill_loot_deck(None, "shared");
    game.set_loot_clock(100.0);
    assert_eq!(read(&mut game), [0, 1, 3, 4]);
}

#[test]
fn odds_follow_the_players_and_the_worlds_memory_and_the_clock() {
    let (mut game, table) = Game::with_table(QUEST, seeded());
    let hero = game.spawn(Pity::default()).id();
    let chances = |game: &mut Game| {
        game.update();
        let odds = game.loot(|loot| loot.odds(&table, hero).unwrap());
        ["pelt", "crown"].map(|item| odds.chance(item))
    };
    assert_eq!(chances(&mut game), [1.0, 1.0]);
    game.farm(&table, hero, 2);
    assert_eq!(chances(&mut game), [0.0, 0.0]);
    game.set_loot_clock(100.0);
    assert_eq!(chances(&mut game), [1.0, 0.0]);
}

#[test]
fn memory_survives_a_respawn_a_save_and_a_move_and_not_a_restart() {
    let (mut game, table) = Game::with_table(QUEST, seeded());
    let id = LootId::new("ada");
    let first = game.spawn(id.clone()).id();
    assert_eq!(counts(&game.farm(&table, first, 1)), [1, 1, 1, 1]);
    game.despawn(first);
    let respawned = game.spawn(id.clone()).id();
    let save = LootSave::from_json(game.save_loot().to_json()).unwrap();
    for _ in 0..2 {
        assert_eq!(counts(&game.farm(&table, respawned, 9)), [1, 0, 2, 3]);
        game.load_loot(save.clone());
    }

    let (mut other, other_table) = Game::with_table(QUEST, seeded());
    other.put_player_loot(game.take_player_loot(&id));
    let arrived = other.spawn(id).id();
    assert_eq!(counts(&other.farm(&other_table, arrived, 9)), [1, 1, 2, 4]);
    other.restart_loot(2);
    assert_eq!(counts(&other.farm(&other_table, arrived, 9)), [2, 1, 3, 4]);
}

#[test]
fn a_player_without_an_id_is_saved_with_their_memory() {
    let (mut game, table) = Game::with_table(QUEST, seeded());
    let hero = game.spawn_empty().id();
    game.farm(&table, hero, 1);
    let save = game.save_loot();

    let (mut loaded, table) = Game::with_table(QUEST, seeded());
    loaded.load_loot(save);
    let hero = loaded.spawn(Pity::default()).id();
    assert_eq!(counts(&loaded.farm(&table, hero, 9)), [1, 0, 2, 3]);
}

#[test]
fn a_reload_keeps_what_was_drawn_and_applies_at_once() {
    let (mut game, table) = Game::with_table(QUEST, seeded());
    let hero = game.spawn_empty().id();
    game.farm(&table, hero, 9);
    let edited = QUEST
        .replace("weight: 3", "weight: 5")
        .replace("pelts < 2", "pelts < 3");
    game.resource_mut::<LootLibrary>()
        .replace_text("t.loot.ron", edited);
    game.update();
    assert_eq!(counts(&game.farm(&table, hero, 9)), [1, 0, 2, 0]);
}
