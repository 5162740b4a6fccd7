//! Allocations, counted on this thread. It is a binary of its own, since it replaces the allocator.

use allocation_counter::measure;
use bevy_loot::{
    Actor, Encounter, Generator, Library, LootFacts, LootId, LootState, Pity, PlayerLoot, Roller,
    Table, TableStatus,
    roll::Props,
    state::{Occasion, OwnedItems},
};

fn shipped(library: &mut Library, path: &str) -> Table {
    let read = |path: &str| std::fs::read(format!("{}/assets/{path}", env!("CARGO_MANIFEST_DIR")));
    library.load(format!("loot/{path}"), read).unwrap()
}

#[test]
fn steady_rolls_allocate_nothing() {
    let tables = [
        "elite_camp.loot.json",
        "boss.loot.ron",
        "mmo_monster.loot.ron",
        "banner.loot.ron",
        "festival.loot.ron",
        "balatro_shop.loot.ron",
    ];
    for (path, &generator) in tables.iter().flat_map(|path| {
        Generator::ALL
            .iter()
            .map(move |generator| (path, generator))
    }) {
        let table = shipped(&mut Library::default(), path);
        let mut roller = Roller::from(LootState::new(1, generator));
        let mut encounter = Encounter::by(Actor::player().with_id("ann").with_fact("expert", true));
        let mut play = |kills| {
            (0..kills)
                .map(|_| roller.roll(&table, &mut encounter).stacks.len())
                .sum::<usize>()
        };
        assert!(play(5000) > 0);
        assert_eq!(
            measure(|| {
                play(1000);
            })
            .count_total,
            0,
            "{path} on {generator}"
        );
    }
}

#[test]
fn a_thousand_reloads_leave_memory_flat() {
    let mut library = Library::default();
    library.insert_bytes("camp.loot.ron", r#"(drops: [(table: "gems.loot.ron")])"#);
    let mut reload = |saves: std::ops::Range<u32>| {
        for save in saves {
            let chance = if save % 10 == 5 {
                "broken".to_owned()
            } else {
                format!("1/{}", 1000 + save)
            };
            library.insert_bytes(
                "gems.loot.ron",
                format!(r#"(drops: [(item: "gem", chance: "{chance}")])"#),
            );
            assert_eq!(
                library.link().published.len(),
                if save % 10 == 5 { 0 } else { 2 }
            );
        }
    };
    reload(0..20);
    assert_eq!(measure(|| reload(20..1020)).bytes_current, 0);
}

#[test]
fn loading_takes_memory_in_step_with_the_tables() {
    let [small, large] = [500, 5000].map(|tables| {
        let load = || {
            let mut library = Library::default();
            for index in 0..tables {
                let text = r#"(drops: [(item: "gold", amount: "1-9"), (pick: [(item: "a"), (item: "b", weight: 3)])])"#;
                library.insert_bytes(format!("{tables}/{index}.loot.ron").as_str(), text);
            }
            assert_eq!(library.link().published.len(), tables);
        };
        measure(load).bytes_max
    });
    assert!(large <= 12 * small, "{small} and {large} bytes");
}

/// An app with one table that has pity.
#[cfg(feature = "bevy")]
fn app_with_table() -> (bevy::app::App, bevy_loot::plugin::LootTable) {
    use bevy::{ecs::schedule::SingleThreadedExecutor, prelude::*};
    use bevy_loot::prelude::*;

    let mut app = App::new();
    app.add_plugins((
        TaskPoolPlugin::default(),
        AssetPlugin {
            watch_for_changes_override: Some(false),
            ..default()
        },
    ));
    app.add_plugins(LootPlugin::default().with_seed(1));
    // Other threads are not counted.
    for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
        schedule.set_executor(SingleThreadedExecutor::new());
    }
    let text = r#"(pity: {"p": (hard: 50)}, drops: [(item: "key", chance: "1%", pity: "p")])"#;
    let table = LootTable(
        app.world_mut()
            .resource_mut::<Assets<DropTable>>()
            .add(DropTable::from_text("t.loot.ron", text)),
    );
    (app, table)
}

#[cfg(feature = "bevy")]
#[test]
fn a_million_deaths_leave_memory_flat() {
    use bevy_loot::prelude::*;

    let (mut app, table) = app_with_table();
    let hero = app.world_mut().spawn(Pity::default()).id();
    let mut play = |frames| {
        for _ in 0..frames {
            for _ in 0..1000 {
                app.world_mut()
                    .spawn((table.clone(), Slain::by(hero)))
                    .despawn();
            }
            app.update();
        }
    };
    play(20);
    let grown = measure(|| play(1000)).bytes_current;
    // A message buffer may double once more, for a frame with many drops.
    assert!(grown < 16 * 1024, "{grown} bytes");
    assert!(
        app.world()
            .resource::<LootLibrary>()
            .table("t.loot.ron")
            .is_some()
    );
    assert_eq!(app.world_mut().save_loot().state.rolls(), 1_020_000);
}

/// A leak of one byte for each login fails this test. A release build does a million.
#[cfg(feature = "bevy")]
#[test]
fn logins_and_logouts_leave_memory_flat() {
    use bevy_loot::prelude::*;

    let logins: u32 = if cfg!(debug_assertions) {
        30_000
    } else {
        1_000_000
    };
    let (mut app, table) = app_with_table();
    let mut play = |accounts: std::ops::Range<u32>| {
        for first in accounts.step_by(100) {
            let mut players = Vec::new();
            for account in first..first + 100 {
                let id = LootId::new(format!("player-{account:07}"));
                let world = app.world_mut();
                world.put_player_loot(PlayerLoot::new(id.clone()));
                let player = world.spawn((id.clone(), Pity::default())).id();
                world.spawn((table.clone(), Slain::by(player))).despawn();
                players.push((id, player));
            }
            app.update();
            for (id, player) in players {
                app.world_mut().despawn(player);
                let row = app.world_mut().take_player_loot(&id);
                assert_ne!(row, PlayerLoot::new(id));
            }
        }
    };
    play(0..5000);
    let grown = measure(|| play(5000..5000 + logins)).bytes_current;
    assert!(grown < 16 * 1024, "{grown} bytes");
}

#[test]
fn looking_up_unknown_names_leaves_memory_flat() {
    let mut library = Library::default();
    let table = shipped(&mut library, "banner.loot.ron");
    let state = LootState::new(1, Generator::default());
    let odds = table.odds(&Encounter::default());
    let pity = Pity::default();
    let mut facts = LootFacts::default().with("level", 1);
    let mut owned = OwnedItems::default();
    owned.insert("sword");
    let mut props = Props::default();
    props.set("damage", 5);
    let mut look_up = |name: &str| {
        assert!(facts.get(name).is_none() && facts.remove(name).is_none());
        assert!(!owned.contains(name) && !owned.remove(name));
        assert!(props.get(name).is_none());
        assert!(pity.misses(name) == 0 && !pity.owes_featured(name));
        assert!(state.kills(name, None) == 0 && state.stock(&table, name).is_none());
        assert!(table.item(name).is_none() && table.featured_items(name).is_empty());
        assert!(table.counter_definition(name).is_none());
        assert!(table.pool_definition(name).is_none() && table.pool_items(name).is_empty());
        assert!(library.item(name).is_none() && library.file(name).is_none());
        assert!(library.table(name).is_none() && library.errors(name).is_empty());
        assert_eq!(library.occasion(name), Occasion::Death);
        assert!(odds.item(name).is_none() && odds.rarity(name).is_none());
        assert!(odds.counter(name).is_none() && odds.conditions(name).is_none());
        assert_eq!(odds.wait(name).chance_by(10), 0.0);
        let missing_table = format!("loot/banner.loot.ron#{name}");
        let TableStatus::Failed(errors) = library.status(missing_table) else {
            panic!("`{name}` is not a table");
        };
        assert!(errors.to_string().contains(name), "{errors}");
    };
    look_up("warm_up");
    let allocations = measure(|| {
        for index in 0..100 {
            look_up(&format!("unknown_{index}"));
        }
    });
    assert_eq!(allocations.bytes_current, 0);
}

#[test]
fn players_who_left_leave_no_memory_behind() {
    let table = shipped(&mut Library::default(), "boss.loot.ron");
    let mut roller = Roller::new(1);
    let mut visit = |players: std::ops::Range<u32>| {
        for number in players {
            let id = LootId::new(format!("player-{number}"));
            let mut encounter = Encounter::by(Actor::player().with_id(id.clone()));
            roller.state_mut().put_player(&PlayerLoot::new(id.clone()));
            roller.state_mut().set_player_seed(&id, Some(number.into()));
            roller.roll(&table, &mut encounter);
            roller
                .state_mut()
                .take_player(&id, encounter.players[0].state());
        }
    };
    visit(0..5000);
    let growth = measure(|| visit(5000..25_000)).bytes_current;
    assert!(growth < 1000, "{growth} bytes for 20,000 players");
}
