//! Time that is paused, or that starts again.

use std::time::Duration;

use bevy::{prelude::*, time::TimeUpdateStrategy};
use bevy_loot::prelude::*;

use crate::support::{COIN, Game, seeded};

const DAY: f64 = 86_400.0;
const DAILY: &str = r#"(
    variables: {"today": (max: 1, reset_seconds: 86400), "all": (max: 1, reset_seconds: 86400, per: "world")},
    decks: {"box": (refill: false, reset_seconds: 86400)},
    stock: {"lanterns": (total: 1, repeat_seconds: 86400)},
    drops: [
        (item: "pelt", when: "today < 1", update: {"today": "1"}),
        (deck: "box", pick: [(item: "toy")]),
        (item: "flag", when: "all < 1", update: {"all": "1"}),
        (item: "lantern", stock: "lanterns"),
    ],
)"#;
const EVERYTHING: [&str; 4] = ["pelt", "toy", "flag", "lantern"];

fn kill_at(game: &mut Game, table: &LootTable, hero: Entity, clock: f64) -> Vec<&'static str> {
    game.set_loot_clock(clock);
    game.farm(table, hero, 1)
}

#[test]
fn offers_and_chests_are_answered_while_fixed_time_is_paused() {
    let pauses: [fn(&mut Time<Virtual>); 2] = [Time::pause, |time| time.set_relative_speed(0.0)];
    for pause in pauses {
        let (mut game, table) = Game::with_table(COIN, LootPlugin::new(FixedUpdate));
        let frame = Duration::from_millis(100);
        game.insert_resource(TimeUpdateStrategy::ManualDuration(frame));
        game.update();
        pause(&mut game.resource_mut());
        let clock = game.loot(|loot| loot.state().clock());

        game.request_offers(Opening::table(&table));
        game.open_loot(Opening::table(&table));
        game.update();
        assert_eq!(game.take::<OffersRolled>().len(), 1);
        assert_eq!(game.take::<DropEvent>().len(), 1);
        assert_eq!(game.loot(|loot| loot.state().clock()), clock);
    }
}

#[test]
fn a_frame_between_two_fixed_ticks_rolls_nothing() {
    let (mut game, table) = Game::with_table(COIN, LootPlugin::new(FixedUpdate));
    game.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO));
    game.kill(&table, Slain::default());
    game.update();
    assert_eq!(game.loot(|loot| loot.waiting()), 1);
}

#[test]
fn a_daily_cap_resets_within_a_day_after_the_server_restarts() {
    let ann = LootId::new("ann");
    let (mut old, table) = Game::with_table(DAILY, seeded());
    let hero = old.spawn(ann.clone()).id();
    assert_eq!(kill_at(&mut old, &table, hero, 9.5 * DAY), EVERYTHING);
    let component = old.get::<LootMemory>(hero).unwrap().clone();
    let row = old.take_player_loot(&ann);

    for way in 0..3 {
        for kills_today in [false, true] {
            let (mut game, table) = Game::with_table(DAILY, LootPlugin::default());
            game.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO));
            let hero = game.spawn(ann.clone()).id();
            if way == 1 {
                game.set_loot_variable(hero, "today", 0);
                game.update();
            }
            if way == 2 {
                game.entity_mut(hero).insert(component.clone());
            } else {
                game.put_player_loot(row.clone());
            }
            game.update();
            if kills_today {
                assert_eq!(kill_at(&mut game, &table, hero, 9.0), ["flag", "lantern"]);
            }
            assert_eq!(kill_at(&mut game, &table, hero, DAY), EVERYTHING);
        }
    }
}

#[test]
fn a_clock_that_steps_back_over_midnight_gives_nothing_twice() {
    let (mut game, table) = Game::with_table(DAILY, seeded());
    let hero = game.spawn_empty().id();
    assert_eq!(kill_at(&mut game, &table, hero, 1.1 * DAY), EVERYTHING);
    assert_eq!(kill_at(&mut game, &table, hero, 0.9 * DAY), [""; 0]);
    assert_eq!(kill_at(&mut game, &table, hero, 1.2 * DAY), [""; 0]);
}
