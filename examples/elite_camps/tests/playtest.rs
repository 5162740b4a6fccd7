use std::fs;

use bevy::prelude::*;
use bevy_loot::prelude::*;

use super::Game;
use crate::{
    combat::FighterKind,
    game::{CAMP_TABLE, GUARD_TABLE},
    monsters::CAMPS,
};

fn chance(game: &mut Game, table: &'static str, item: &'static str) -> f64 {
    let hero = game.hero;
    game.wait(1);
    game.ask(move |loot| loot.odds(table, hero).unwrap().chance(item))
}

#[test]
fn bulk_kills_are_spread_over_frames() {
    let mut game = Game::new();
    assert_eq!(game.hundred_camps().len(), 300);
    game.tap(KeyCode::Digit2);
    assert_eq!(game.camps(), 600);
    game.wait(50);
    assert_eq!(game.camps(), 10_100);
    // 30,300 draws at 4.079% are 1,236 hits, with a standard deviation of 22.
    assert!((1150..=1320).contains(&game.inventory().count("heroShard")));
}

#[test]
fn pity_turns_off_and_on() {
    let mut game = Game::new();
    game.tap(KeyCode::KeyP);
    assert!((chance(&mut game, CAMP_TABLE, "heroShard") - (1.0 - 0.995_f64.powi(3))).abs() < 1e-12);
    game.tap(KeyCode::KeyP);
    assert!(chance(&mut game, CAMP_TABLE, "heroShard") > 0.11);
}

#[test]
fn luck_and_expert_mode_reach_the_tables() {
    let mut game = Game::new();
    for expected in [0.06, 0.12, 0.02, 0.04] {
        game.tap(KeyCode::KeyL);
        assert!((chance(&mut game, GUARD_TABLE, "lucky_charm") - expected).abs() < 1e-12);
    }
    assert_eq!(chance(&mut game, GUARD_TABLE, "war_banner"), 0.0);
    game.tap(KeyCode::KeyX);
    assert!((chance(&mut game, GUARD_TABLE, "war_banner") - 1.0 / 30.0).abs() < 1e-12);
}

#[test]
fn the_companion_joins_and_leaves() {
    let mut game = Game::new();
    for members in [2, 1] {
        game.tap(KeyCode::KeyC);
        assert_eq!(
            (
                game.count(FighterKind::Hero),
                game.ask(|loot| loot.players().count())
            ),
            (members, members)
        );
    }
}

#[test]
fn a_restart_repeats_the_drops_and_a_new_seed_does_not() {
    let mut game = Game::new();
    let (purse, first) = (game.inventory(), game.hundred_camps());
    game.tap(KeyCode::KeyR);
    assert_eq!(game.inventory(), purse);
    assert_eq!(game.hundred_camps(), first);
    game.tap(KeyCode::KeyN);
    assert_ne!(
        game.ask(|loot| loot.state().seed().clone()),
        Seed::from("TEST")
    );
    assert_ne!(game.hundred_camps(), first);
}

#[test]
fn a_load_goes_on_as_the_saved_game_did() {
    let mut game = Game::new();
    game.tap(KeyCode::KeyC);
    game.hundred_camps();
    game.fight(CAMPS[0], CAMP_TABLE);
    // The camp's loot is still on the ground.
    game.tap(KeyCode::F5);
    game.wait(60);
    let (inventory, next) = (game.inventory(), game.hundred_camps());

    for key in [KeyCode::KeyN, KeyCode::KeyC, KeyCode::KeyP, KeyCode::F9] {
        game.tap(key);
    }
    assert_ne!(game.inventory(), inventory);
    game.wait(60);
    assert_eq!(
        (game.inventory(), game.count(FighterKind::Hero)),
        (inventory, 2)
    );
    assert_eq!(game.hundred_camps(), next);
}

#[test]
fn a_missing_or_damaged_save_leaves_the_run_alone() {
    let mut game = Game::new();
    game.hundred_camps();
    let inventory = game.inventory();
    game.tap(KeyCode::F9);
    game.tap(KeyCode::F5);
    fs::write(game.folder.join("out/save.json"), "{\"loot\":").unwrap();
    game.tap(KeyCode::F9);
    assert_eq!(game.inventory(), inventory);
}

#[test]
fn the_exported_log_has_every_roll() {
    let mut game = Game::new();
    game.hundred_camps();
    game.tap(KeyCode::F6);
    let log = fs::read_to_string(game.folder.join("out/log.jsonl")).unwrap();
    assert!(
        log.lines()
            .all(|line| serde_json::from_str::<serde_json::Value>(line).is_ok())
    );
    assert_eq!(
        log.lines()
            .filter(|line| line.contains("\"stacks\"") && line.contains(CAMP_TABLE))
            .count(),
        100
    );
}

#[test]
fn a_key_that_goes_down_and_up_in_one_frame_counts_once() {
    use leafwing_input_manager::prelude::Buttonlike;

    let mut game = Game::new();
    for taps in 1..=2 {
        KeyCode::Digit1.press(game.app.world_mut());
        KeyCode::Digit1.release(game.app.world_mut());
        game.wait(3);
        assert_eq!(game.camps(), 100 * taps);
    }
}
