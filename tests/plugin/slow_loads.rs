//! Tables that take long to load, or never do.

use std::{future, io, time::Duration};

use bevy::{prelude::*, time::TimeUpdateStrategy};
use bevy_loot::{format::Severity, prelude::*};

use crate::support::{COIN, Files, Game, seeded};

/// A game in which `stuck.loot.ron` does not arrive. `boss.loot.ron` needs it.
fn stuck_game(plugin: LootPlugin) -> (Game, Files) {
    let files = Files::new(&[
        ("coin.loot.ron", COIN),
        ("boss.loot.ron", r#"(drops: [(table: "stuck.loot.ron")])"#),
        ("stuck.loot.ron", r#"(drops: [(item: "gem")])"#),
    ]);
    files.hold_back("stuck.loot.ron");
    let mut game = Game::with_files(&files, plugin);
    game.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO));
    (game, files)
}

/// Kills a boss and then another monster, and waits until only the stuck file is missing.
fn kill_both(game: &mut Game) -> LootTable {
    let (coin, boss) = (game.ready("coin.loot.ron"), game.load("boss.loot.ron"));
    game.kill(&boss, Slain::default());
    game.kill(&coin, Slain::default());
    game.until("the boss's own file", |game| {
        game.resource::<LootLibrary>()
            .file("boss.loot.ron")
            .is_some()
    });
    game.update();
    boss
}

fn pass_seconds(game: &mut Game, seconds: u64) {
    game.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1)));
    for _ in 0..seconds {
        game.update();
    }
    game.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO));
}

fn is_settled(game: &mut Game) -> bool {
    game.loot(|loot| loot.is_settled())
}

#[test]
fn a_file_that_does_not_arrive_is_named_in_one_warning() {
    let (mut game, files) = stuck_game(seeded());
    kill_both(&mut game);
    pass_seconds(&mut game, 4);
    assert!(game.take::<TableDiagnostic>().is_empty());
    pass_seconds(&mut game, 60);
    let warnings = game.take::<TableDiagnostic>();
    let named: Vec<_> = warnings
        .iter()
        .map(|found| (found.file.as_str(), found.severity))
        .collect();
    assert_eq!(named, [("stuck.loot.ron", Severity::Warning)]);

    files.release("stuck.loot.ron");
    assert_eq!(game.items(), ["gem", "coin"]);
}

#[test]
fn the_time_limit_releases_the_queue_and_a_late_file_is_still_used() {
    let (mut game, files) = stuck_game(seeded().with_load_timeout(Duration::from_secs(10)));
    let boss = kill_both(&mut game);
    pass_seconds(&mut game, 9);
    assert_eq!(game.loot(|loot| loot.waiting()), 2);
    pass_seconds(&mut game, 2);
    assert_eq!(game.items(), ["coin"]);
    assert!(is_settled(&mut game));
    let error = game.take::<LootRolled>().remove(0).error.unwrap();
    assert_eq!(
        error[0].message,
        "cannot read `stuck.loot.ron`: it did not load within 10s"
    );

    files.release("stuck.loot.ron");
    game.until("the late file", |game| {
        game.loot(|loot| loot.status(&boss)) == TableStatus::Ready
    });
    game.kill(&boss, Slain::default());
    assert_eq!(game.items(), ["gem"]);
}

#[test]
fn the_time_limit_also_ends_a_task_that_never_gives_its_table() {
    let plugin = seeded().with_load_timeout(Duration::from_secs(10));
    let (mut game, _) = stuck_game(plugin);
    let coin = game.ready("coin.loot.ron");
    let task = future::pending::<io::Result<DropTable>>();
    let never = LootTable(game.resource::<AssetServer>().add_async(task));
    game.kill(&never, Slain::default());
    game.kill(&coin, Slain::default());
    pass_seconds(&mut game, 9);
    assert_eq!(game.loot(|loot| loot.waiting()), 2);
    assert_eq!(game.take::<TableDiagnostic>().len(), 1);
    pass_seconds(&mut game, 4);
    assert_eq!(game.items(), ["coin"]);
    assert!(is_settled(&mut game));
    let error = game.take::<LootRolled>().remove(0).error.unwrap();
    assert!(error[0].message.contains("within 10s"), "{error}");
}

#[test]
fn a_loading_screen_waits_for_a_handle_that_only_the_game_has() {
    #[derive(Resource)]
    struct Tables(Handle<DropTable>);
    #[derive(Resource)]
    struct Playing;

    fn enter_loading(mut commands: Commands, assets: Res<AssetServer>) {
        commands.insert_resource(Tables(assets.load("stuck.loot.ron")));
    }

    let (mut game, files) = stuck_game(seeded());
    game.update();
    // The condition is first checked in the frame in which the load starts.
    game.0.add_systems(
        Update,
        (
            enter_loading.run_if(run_once),
            (|mut commands: Commands| commands.insert_resource(Playing)).run_if(loot_is_settled),
        )
            .chain(),
    );
    pass_seconds(&mut game, 3);
    assert!(!game.contains_resource::<Playing>());
    files.release("stuck.loot.ron");
    game.until("the game to start", |game| {
        game.contains_resource::<Playing>()
    });
    let table = game.resource::<Tables>().0.clone();
    assert_eq!(game.loot(|loot| loot.status(table)), TableStatus::Ready);
}

/// This pins how Bevy numbers its assets, which the search for new loads relies on.
#[test]
fn a_new_load_is_seen_at_once_in_a_new_or_a_reused_slot() {
    let (mut game, _) = stuck_game(seeded());
    let mut kept = Vec::new();
    for round in 0..8 {
        let mut assets = game.resource_mut::<Assets<DropTable>>();
        kept.extend((0..100).map(|_| assets.add(DropTable::from_text("code.loot.ron", COIN))));
        if round % 2 == 1 {
            kept.clear();
            game.update();
        }
        let path = format!("missing{round}.loot.ron");
        let table = game.load(&path);
        assert!(!is_settled(&mut game), "round {round}");
        game.until("the load to fail", is_settled);
        assert!(matches!(
            game.loot(|loot| loot.status(&table)),
            TableStatus::Failed(_)
        ));
    }
}
