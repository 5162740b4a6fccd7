//! Runs that start, pause and end through `States`.

use std::time::Duration;

use bevy::{prelude::*, state::app::StatesPlugin, time::TimeUpdateStrategy};
use bevy_loot::prelude::*;

use crate::support::{Game, seeded};

const BOSS: &str = r#"(drops: [(item: "crown", when: "first_kill"), (item: "coin")])"#;

#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
enum Screen {
    #[default]
    Menu,
    Run,
}

#[derive(SubStates, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[source(Screen = Screen::Run)]
enum Phase {
    #[default]
    Fight,
    LevelUp,
}

#[derive(Component)]
struct Hero;

#[derive(Component)]
struct Health(i32);

/// The items of each run.
#[derive(Resource, Default)]
struct Bags(Vec<Vec<&'static str>>);

fn start_run(mut commands: Commands, mut bags: ResMut<Bags>) {
    bags.0.push(Vec::new());
    commands.restart_loot(bags.0.len() as u64);
    commands.spawn((Hero, DespawnOnExit(Screen::Run)));
}

fn game() -> (Game, LootTable) {
    let (mut game, table) = Game::with_table(BOSS, seeded());
    game.0
        .add_plugins(StatesPlugin)
        .init_state::<Screen>()
        .add_sub_state::<Phase>()
        .init_resource::<Bags>()
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(
            20,
        )))
        .add_loot_death(|health: &Health| (health.0 <= 0).then(Slain::default))
        .add_systems(OnEnter(Screen::Run), start_run);
    go_to(&mut game, Screen::Run);
    (game, table)
}

fn go_to<S: bevy::state::state::FreelyMutableState>(game: &mut Game, state: S) {
    game.resource_mut::<NextState<S>>().set(state);
    game.update();
}

fn kill_boss(game: &mut Game, table: &LootTable) {
    let hero = game
        .query_filtered::<Entity, With<Hero>>()
        .single(game)
        .unwrap();
    game.spawn((table.clone(), Slain::by(hero), DespawnOnExit(Screen::Run)));
}

#[test]
fn an_observer_gets_each_drop_in_its_own_run() {
    let (mut game, table) = game();
    game.0
        .add_observer(|drop: On<DropEvent>, mut bags: ResMut<Bags>| {
            bags.0.last_mut().unwrap().push(drop.item.as_str());
        });
    for _ in 0..2 {
        // The menu opens before the kill is rolled.
        kill_boss(&mut game, &table);
        go_to(&mut game, Phase::LevelUp);
        for _ in 0..10 {
            game.update();
        }
        go_to(&mut game, Phase::Fight);

        game.spawn((table.clone(), Health(5), DespawnOnExit(Screen::Run)));
        game.spawn((table.clone(), Health(0), DespawnOnExit(Screen::Run)));
        kill_boss(&mut game, &table);
        go_to(&mut game, Screen::Menu);
        go_to(&mut game, Screen::Run);
    }
    game.drain();
    let run = vec!["crown", "coin", "coin", "coin"];
    assert_eq!(game.resource::<Bags>().0, [run.clone(), run, vec![]]);
}

#[test]
fn a_reader_in_update_gets_no_drop_of_the_last_run() {
    let (mut game, table) = game();
    let collect = |mut drops: MessageReader<DropEvent>, mut bags: ResMut<Bags>| {
        let items = drops.read().map(|drop| drop.item.as_str());
        bags.0.last_mut().unwrap().extend(items);
    };
    game.0
        .add_systems(Update, collect.run_if(in_state(Screen::Run)));
    kill_boss(&mut game, &table);
    go_to(&mut game, Screen::Menu);
    go_to(&mut game, Screen::Run);
    assert!(game.resource::<Bags>().0[1].is_empty());

    kill_boss(&mut game, &table);
    game.update();
    game.update();
    assert_eq!(game.resource::<Bags>().0[1], ["crown", "coin"]);
}
