//! Logins and logouts that meet a death, a retry or a change of seed.

use bevy::prelude::*;
use bevy_loot::prelude::*;

use crate::support::{COIN, Files, Game, seeded};

const GOLD: &str =
    r#"(drops: [(item: "gold", amount: "1-1000000000"), (item: "gem", chance: "1/2")])"#;
const BOSS: &str = r#"(drops: [(item: "coin"), (item: "trophy", when: "first_kill")])"#;

fn through_json(row: PlayerLoot) -> PlayerLoot {
    PlayerLoot::from_json(row.to_json()).unwrap()
}

/// A game whose table has not loaded, until the file is released.
fn loading_game(ron: &str) -> (Game, LootTable, Files) {
    let files = Files::new(&[("t.loot.ron", ron)]);
    files.hold_back("t.loot.ron");
    let game = Game::with_files(&files, seeded());
    let table = game.load("t.loot.ron");
    (game, table, files)
}

/// The row of a player who left with one kill: unrolled, or else rolled and undelivered.
fn row_with_a_kill(is_unrolled: bool) -> PlayerLoot {
    let (mut game, table, files) = loading_game(BOSS);
    if !is_unrolled {
        files.release("t.loot.ron");
        game.ready("t.loot.ron");
    }
    let hero = game.spawn(LootId::new("ann")).id();
    game.spawn((table, Transform::from_xyz(5.0, 0.0, 0.0), Slain::by(hero)));
    let row = game.take_player_loot(&"ann".into());
    files.release("t.loot.ron");
    assert_eq!(row.waiting.len(), usize::from(is_unrolled));
    through_json(row)
}

#[test]
fn a_row_that_is_put_twice_pays_once() {
    for is_unrolled in [false, true] {
        let row = row_with_a_kill(is_unrolled);
        let (mut game, table) = Game::with_table(BOSS, seeded());
        let hero = game.spawn(row.id.clone()).id();
        game.put_player_loot(row.clone());
        game.put_player_loot(row.clone());
        assert_eq!(game.items(), ["coin", "trophy"]);

        let save = LootSave::from_json(game.save_loot().to_json()).unwrap();
        game.load_loot(save);
        game.put_player_loot(row);
        assert_eq!(game.items(), [""; 0]);
        assert_eq!(game.farm(&table, hero, 1), ["coin"]);
    }
}

#[test]
fn a_row_that_leaves_unpaid_is_paid_when_it_returns() {
    let row = row_with_a_kill(false);
    let (mut game, _) = Game::with_table(BOSS, seeded());
    game.put_player_loot(row.clone());
    game.update();
    let again = game.take_player_loot(&row.id);
    game.put_player_loot(again);
    game.spawn(row.id);
    assert_eq!(game.items(), ["coin", "trophy"]);
}

#[test]
fn a_row_discards_no_drop_that_is_pending_here() {
    for is_unrolled in [false, true] {
        let (mut game, table) = Game::with_table(BOSS, seeded());
        let hero = game.spawn(LootId::new("ann")).id();
        game.kill(&table, Slain::by(hero));
        game.put_player_loot(row_with_a_kill(is_unrolled));
        let mut items = game.items();
        items.sort();
        assert_eq!(items, ["coin", "coin", "trophy"]);
    }
}

#[test]
fn a_logout_before_the_death_is_detected_takes_the_drop_along() {
    #[derive(Component)]
    struct KilledBy(Entity);
    for is_despawned_first in [false, true] {
        let (mut game, table) = Game::with_table(COIN, seeded());
        game.0
            .add_loot_death(|killer: &KilledBy| Some(Slain::by(killer.0)));
        let ann = LootId::new("ann");
        let hero = game.spawn(ann.clone()).id();
        game.spawn((table, KilledBy(hero)));
        if is_despawned_first {
            game.despawn(hero);
        }
        let row = game.take_player_loot(&ann);
        assert_eq!(row.undelivered.len(), 1);
        assert_eq!(game.items(), [""; 0]);
        assert!(!game.save_loot().to_json().contains("ann"));
    }
}

#[test]
fn dice_go_on_from_where_they_were_when_their_seed_comes_back() {
    let ann = LootId::new("ann");
    let play = |game: &mut Game, table: &LootTable, hero: Entity, seed: Option<&str>, kills| {
        match seed {
            Some(seed) => game.entity_mut(hero).insert(LootSeed::new(seed)),
            None => game.entity_mut(hero).remove::<LootSeed>(),
        };
        for _ in 0..kills {
            game.kill(table, Slain::by(hero));
        }
        let drops = game.drops().into_iter();
        drops.map(|drop| drop.amount).collect::<Vec<_>>()
    };
    let seeds = [None, Some("monday"), Some("tuesday")];
    for &generator in Generator::ALL {
        let start = || {
            let (mut game, table) = Game::with_table(GOLD, seeded().with_generator(generator));
            let hero = game.spawn(ann.clone()).id();
            (game, table, hero)
        };
        let unbroken = seeds.map(|seed| {
            let (mut game, table, hero) = start();
            play(&mut game, &table, hero, seed, 6)
        });

        let (mut game, table, hero) = start();
        let mut found = [(); 3].map(|()| Vec::new());
        for _ in 0..3 {
            for (seed, found) in seeds.iter().zip(&mut found) {
                found.extend(play(&mut game, &table, hero, *seed, 2));
            }
            let row = through_json(game.take_player_loot(&ann));
            game.put_player_loot(row);
            let save = LootSave::from_json(game.save_loot().to_json()).unwrap();
            game.load_loot(save);
        }
        assert_eq!(found, unbroken, "{generator}");
    }
}
