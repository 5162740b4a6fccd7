//! Seeds, ids, the game's own generator, and the playtest log.

use bevy::prelude::*;
use bevy_loot::{
    playtest::{Replay, ReplayEvent},
    prelude::*,
};
use bevy_rand::prelude::{EntropyPlugin, GlobalRng, WyRand};

use crate::support::{ELITE_CAMP, Files, Game, seeded};

const GOLD: &str =
    r#"(drops: [(item: "gold", amount: "1-1000000000"), (item: "gem", chance: "1/2")])"#;

fn stacks(game: &mut Game) -> Vec<(ItemId, u64)> {
    game.drops()
        .iter()
        .map(|drop| (drop.item, drop.amount))
        .collect()
}

#[test]
fn killing_goblins_never_changes_what_the_boss_drops() {
    let boss_after = |goblins| {
        let mut game = Game::with_files(
            &Files::new(&[("goblin.loot.ron", GOLD), ("boss.loot.ron", GOLD)]),
            seeded(),
        );
        let ([goblin, boss], hero) = (
            ["goblin.loot.ron", "boss.loot.ron"].map(|path| game.ready(path)),
            game.spawn_empty().id(),
        );
        game.farm(&goblin, hero, goblins);
        game.kill(&boss, Slain::by(hero));
        stacks(&mut game)
    };
    assert_eq!(boss_after(0), boss_after(17));
}

#[test]
fn a_chest_with_an_id_holds_the_same_loot_whenever_it_is_opened() {
    let open = |order: [&str; 2]| {
        let (mut game, table) = Game::with_table(GOLD, seeded());
        order.map(|id| {
            let chest = game.spawn((table.clone(), LootId::new(id))).id();
            game.open_loot(Opening::entity(chest));
            stacks(&mut game)
        })
    };
    let ([north, south], reversed) = (open(["north", "south"]), open(["south", "north"]));
    assert_ne!(north, south);
    assert_eq!([south, north], reversed);
}

#[test]
fn a_restart_repeats_a_seed_and_a_new_seed_differs() {
    let mut game = Game::shipped(LootPlugin::default().with_seed("MOSSY-7"));
    let (camp, hero) = (game.ready(ELITE_CAMP), game.spawn(Pity::default()).id());
    let play = |game: &mut Game| {
        for _ in 0..25 {
            game.kill(&camp, Slain::by(hero));
        }
        stacks(game)
    };
    let first = play(&mut game);
    game.kill(&camp, Slain::by(hero));
    game.restart_loot("MOSSY-7");
    assert_eq!(game.get::<Pity>(hero), Some(&Pity::default()));
    assert_eq!(play(&mut game), first);
    game.restart_loot("MOSSY-8");
    assert_ne!(play(&mut game), first);
    assert_eq!(game.loot(|loot| loot.state().seed().to_string()), "MOSSY-8");
}

fn on_bevy_rand(game_seed: u64) -> (Game, LootTable) {
    let (mut game, table) = Game::with_table(
        GOLD,
        LootPlugin::default().with_rng::<WyRand, With<GlobalRng>>(),
    );
    game.0
        .add_plugins(EntropyPlugin::<WyRand>::with_seed(game_seed.to_le_bytes()));
    (game, table)
}

#[test]
fn bevy_rands_generator_alone_decides_the_drops() {
    let [first, again, other] = [42, 42, 43].map(|game_seed| {
        let (mut game, table) = on_bevy_rand(game_seed);
        assert!(game.loot(|loot| loot.look_ahead(&table, None, 1)).is_none());
        for _ in 0..20 {
            game.kill(&table, Slain::default());
        }
        stacks(&mut game)
    });
    assert_eq!(first, again);
    assert_ne!(first, other);
}

#[test]
fn a_playtest_log_replays_through_reloads_loads_and_restarts() {
    for (mut game, table) in [Game::with_table(GOLD, seeded()), on_bevy_rand(5)] {
        let hero = game.spawn(Pity::default()).id();
        game.farm(&table, hero, 3);
        game.init_resource::<LootLog>();
        let mut dropped = game.farm(&table, hero, 5);
        let (save, mut text) = (game.save_loot(), game.resource_mut::<LootLog>().take_text());
        let edited =
            r#"(pity: {"p": (hard: 3)}, drops: [(item: "key", chance: "1/4", pity: "p")])"#;
        game.resource_mut::<LootLibrary>()
            .replace_text("t.loot.ron", edited);
        dropped.extend(game.farm(&table, hero, 5));
        game.load_loot(save);
        dropped.extend(game.farm(&table, hero, 5));
        game.restart_loot(9);
        dropped.extend(game.farm(&table, hero, 5));
        text += game.resource::<LootLog>().text();

        let (mut replayed, mut reloads) = (Vec::new(), 0);
        for event in Replay::new(&text) {
            match event.unwrap() {
                ReplayEvent::Roll(roll) => {
                    assert!(roll.matches());
                    replayed.extend(roll.replayed.stacks.iter().map(|stack| stack.item.as_str()));
                }
                ReplayEvent::Reload(_) => reloads += 1,
                _ => {}
            }
        }
        assert_eq!((replayed, reloads), (dropped, 1));
    }
}

#[test]
fn without_a_seed_each_run_gets_80_random_bits() {
    let seeds = [(); 64].map(|()| {
        let mut game = Game::shipped(LootPlugin::default());
        game.loot(|loot| loot.state().seed().to_string())
    });
    // Each of 16 places has one of 32 letters. Among 64 seeds, it shows 28 of them on average.
    for place in 0..16 {
        let letters = seeds.iter().filter_map(|seed| seed.chars().nth(place));
        let letters: std::collections::HashSet<_> = letters.collect();
        assert!(letters.len() > 12, "{seeds:?}");
    }
}
