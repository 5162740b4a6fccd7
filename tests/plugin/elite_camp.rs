//! The main job, against figures that were worked out apart from this crate.

use bevy_loot::prelude::*;

use crate::support::{ELITE_CAMP, Game, seeded};

const COUNTER: &str = "elite-camp.legendary";

#[test]
fn twenty_thousand_deaths_drop_the_known_stacks() {
    let mut game = Game::shipped(
        LootPlugin::default()
            .with_seed(20261012)
            .with_generator(Generator::Mulberry32),
    );
    // Not waited for: the first deaths are captured while it loads.
    let camp = game.load(ELITE_CAMP);
    for kill in 0..20_000 {
        game.spawn((camp.clone(), NoPity, Slain::default()))
            .despawn();
        if kill % 1500 == 0 {
            game.update();
        }
    }
    let drops = game.drops();
    let stacks = |item: &str| drops.iter().filter(|drop| drop.item == item).count();
    assert_eq!(
        ["wood", "iron", "speedup", "blueprint", "heroShard"].map(stacks),
        [29875, 18058, 9163, 2608, 296]
    );
    assert!(
        drops
            .iter()
            .filter(|drop| drop.item == "wood")
            .all(|drop| (200..=400).contains(&drop.amount))
    );
    assert_eq!(game.take::<LootRolled>().len(), 20_000);
}

#[test]
fn with_pity_the_kills_agree_with_the_known_odds() {
    let mut game = Game::shipped(seeded());
    let (camp, hero) = (game.ready(ELITE_CAMP), game.spawn(Pity::default()).id());
    game.update();
    let meter = game.loot(|loot| loot.pity(&camp, hero)).remove(0);
    assert!((meter.fresh.mean - 24.513791).abs() < 1e-6);
    assert_eq!(
        [
            meter.fresh.p50,
            meter.fresh.p90,
            meter.fresh.p99,
            meter.fresh.worst
        ],
        [23, 44, 48, 56].map(Some)
    );

    for _ in 0..20_000 {
        game.kill(&camp, Slain::by(hero));
    }
    let shards = game
        .drops()
        .into_iter()
        .filter(|drop| drop.item == "heroShard");
    let mut draws: Vec<u64> = shards.map(|drop| drop.pity.unwrap().draw).collect();
    assert_eq!(
        draws.iter().sum::<u64>() + game.misses(hero, COUNTER),
        60_000
    );
    draws.sort();
    // About 2,450 waits with a spread of 15.5 draws: the mean's standard error is 0.32, and the median's 0.67.
    let mean = draws.iter().sum::<u64>() as f64 / draws.len() as f64;
    assert!((mean - 24.513791).abs() < 1.3, "{mean}");
    for (percent, expected, tolerance) in [(50, 23, 3), (90, 44, 1), (99, 48, 1)] {
        assert!(
            draws[draws.len() * percent / 100].abs_diff(expected) <= tolerance,
            "p{percent}"
        );
    }
    assert!(draws[draws.len() - 1] <= 56);
}

#[test]
fn two_players_counters_are_independent() {
    let mut game = Game::shipped(seeded());
    let camp = game.ready(ELITE_CAMP);
    let mut due = Pity::default();
    due.set_misses(COUNTER, 55);
    let [unlucky, busy] = [due, Pity::default()].map(|pity| game.spawn(pity).id());

    assert!(game.farm(&camp, busy, 40).contains(&"heroShard"));
    assert_eq!(game.misses(unlucky, COUNTER), 55);
    let before = game.misses(busy, COUNTER);
    assert_eq!(game.farm(&camp, unlucky, 1)[0], "heroShard");
    assert_eq!(game.misses(busy, COUNTER), before);
}
