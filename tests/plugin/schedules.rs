//! When the plugin's systems run, and the clock that they keep.

use std::time::Duration;

use bevy::{
    ecs::schedule::{LogLevel, ScheduleBuildSettings, ScheduleLabel},
    prelude::*,
    time::TimeUpdateStrategy,
};
use bevy_loot::prelude::*;

use crate::support::{COIN, Game, seeded};

#[derive(Component)]
struct Health(i32);

#[test]
fn no_order_of_the_plugins_systems_is_ambiguous() {
    for schedule in [
        PostUpdate.intern(),
        Update.intern(),
        FixedUpdate.intern(),
        PreUpdate.intern(),
    ] {
        let mut app = App::new();
        app.add_plugins((MinimalPlugins, LootPlugin::new(schedule)));
        app.add_loot_death(|health: &Health| (health.0 <= 0).then(Slain::default));
        for label in [schedule, PreUpdate.intern()] {
            app.world_mut().schedule_scope(label, |world, schedule| {
                schedule.set_build_settings(ScheduleBuildSettings {
                    ambiguity_detection: LogLevel::Error,
                    ..default()
                });
                assert!(schedule.initialize(world).is_ok(), "{label:?}");
            });
        }
    }
}

#[test]
fn in_fixed_update_a_later_system_reads_the_drops_of_the_same_tick() {
    #[derive(Resource, Default)]
    struct Ticks(Vec<usize>);
    let (mut game, table) = Game::with_table(COIN, LootPlugin::new(FixedUpdate));
    let kill = move |mut commands: Commands| {
        commands.spawn((table.clone(), Slain::default()));
    };
    let read = |mut drops: MessageReader<DropEvent>, mut ticks: ResMut<Ticks>| {
        ticks.0.push(drops.read().count())
    };
    game.0
        .init_resource::<Ticks>()
        .insert_resource(TimeUpdateStrategy::FixedTimesteps(3));
    game.0.add_systems(
        FixedUpdate,
        (
            kill.before(LootSystems::Detect),
            read.after(LootSystems::Roll),
        ),
    );
    for _ in 0..3 {
        game.update();
    }
    let ticks = &game.resource::<Ticks>().0;
    assert!(
        ticks.len() >= 6 && ticks.iter().all(|drops| *drops == 1),
        "{ticks:?}"
    );
}

#[test]
fn the_clock_follows_game_time_and_pauses_with_it_or_reads_wall_time() {
    let (mut game, _) = Game::with_table(COIN, seeded().with_clock(LootClock::GameTime));
    game.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(
        125,
    )));
    game.update();
    game.set_loot_clock(0.0);
    let after_four_frames = |game: &mut Game| {
        for _ in 0..4 {
            game.update();
        }
        game.loot(|loot| loot.state().clock())
    };
    assert_eq!(after_four_frames(&mut game), 0.5);
    game.resource_mut::<Time<Virtual>>().pause();
    assert_eq!(after_four_frames(&mut game), 0.5);
    game.insert_resource(LootClock::Read(|| 1_800_000_000.0));
    assert_eq!(after_four_frames(&mut game), 1_800_000_000.0);
}

#[test]
fn a_death_right_after_a_restart_is_on_wall_time() {
    let ron = r#"(stock: {"s": (total: 5, start: 1000)}, drops: [(item: "lantern", stock: "s")])"#;
    let (mut game, table) = Game::with_table(ron, seeded().with_clock(LootClock::Read(|| 2000.0)));
    game.restart_loot(2);
    game.kill(&table, Slain::default());
    assert_eq!(game.items(), ["lantern"]);
}
