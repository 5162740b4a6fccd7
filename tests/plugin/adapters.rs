//! A game's own health, death markers and facts.

use bevy::prelude::*;
use bevy_loot::prelude::*;

use crate::support::{COIN, Files, Game, seeded};

#[derive(Component, Clone)]
struct Health(i32);

#[derive(Component)]
struct KilledBy(Entity);

fn with_health() -> (Game, LootTable) {
    let (mut game, table) = Game::with_table(COIN, seeded());
    game.0
        .add_loot_death(|health: &Health| (health.0 <= 0).then(Slain::default));
    (game, table)
}

#[test]
fn health_drops_once_for_each_fall_to_zero() {
    let (mut game, table) = with_health();
    let monster = game.spawn((table, Health(10))).id();
    let drops_at = [5, 0, -3, 10, 0].map(|health| {
        game.get_mut::<Health>(monster).unwrap().0 = health;
        game.items().len()
    });
    assert_eq!(drops_at, [0, 1, 0, 0, 1]);
    let clone = game.entity_mut(monster).clone_and_spawn();
    game.despawn(monster);
    assert!(game.items().is_empty());
    game.get_mut::<Health>(clone).unwrap().0 = 1;
    game.update();
    assert!(!game.entity(clone).contains::<Slain>());
}

#[test]
fn health_that_falls_in_the_frame_of_the_despawn_is_a_death_and_teardown_is_not() {
    let (mut game, table) = with_health();
    let [dying, healthy] = [(); 2].map(|()| game.spawn((table.clone(), Health(10))).id());
    game.update();
    game.get_mut::<Health>(dying).unwrap().0 = 0;
    game.despawn(dying);
    game.despawn(healthy);
    assert_eq!(
        game.drops()
            .iter()
            .map(|drop| drop.source)
            .collect::<Vec<_>>(),
        [dying]
    );
}

#[test]
fn a_marker_names_the_killer_and_may_be_adapted_before_the_plugin_is_added() {
    let mut app = App::new();
    app.add_loot_death(|marker: &KilledBy| Some(Slain::by(marker.0)));
    app.add_loot_death(|health: &Health| (health.0 <= 0).then(Slain::default));
    let mut game = Game::of(
        app,
        AssetPlugin {
            watch_for_changes_override: Some(false),
            ..default()
        },
        seeded(),
    );
    let table = LootTable(
        game.resource_mut::<Assets<DropTable>>()
            .add(DropTable::from_text("t.loot.ron", COIN)),
    );
    let hero = game.spawn_empty().id();
    let monster = game
        .spawn((table.clone(), Health(1)))
        .insert(KilledBy(hero))
        .remove::<KilledBy>()
        .insert(KilledBy(hero))
        .id();
    game.despawn(monster);
    let polled = game.spawn((table, Health(1))).id();
    game.get_mut::<Health>(polled).unwrap().0 = 0;
    assert_eq!(
        game.drops()
            .iter()
            .map(|drop| drop.killer)
            .collect::<Vec<_>>(),
        [None, Some(hero), Some(hero)]
    );
}

#[derive(Component)]
struct Level(u32);

#[derive(Resource)]
struct Night(bool);

#[test]
fn facts_come_from_the_recipient_then_the_source_then_the_world() {
    let ron = r#"(facts: {"level": 1, "night": false}, drops: [
        (item: "nearest", amount: "=level"), (item: "source", amount: "=source.level"), (item: "moth", when: "night"),
    ])"#;
    let mut game = Game::with_files(&Files::new(&[("t.loot.ron", ron)]), seeded());
    game.0
        .add_loot_fact("level", |level: &Level| level.0)
        .add_world_fact("night", |night: &Night| night.0);
    let table = game.ready("t.loot.ron");
    let amounts = |game: &mut Game| {
        game.drops()
            .iter()
            .map(|drop| drop.amount)
            .collect::<Vec<_>>()
    };

    game.kill(&table, Slain::default());
    game.resource_mut::<WorldFacts>().set("level", 2);
    game.kill(&table, Slain::default());
    game.spawn((table.clone(), Level(3), Slain::default()));
    assert_eq!(amounts(&mut game), [1, 1, 2, 1, 3, 3]);

    game.insert_resource(Night(true));
    let hero = game.spawn(Level(4)).id();
    game.spawn((
        table.clone(),
        Level(3),
        LootFacts::default().with("level", 5),
        Slain::by(hero),
    ));
    assert_eq!(amounts(&mut game), [4, 5, 1]);
}

#[test]
fn a_fact_of_the_wrong_type_falls_back_to_its_default() {
    let (mut game, table) = Game::with_table(
        r#"(facts: {"level": 7}, drops: [(item: "coin", amount: "=level")])"#,
        seeded(),
    );
    game.resource_mut::<WorldFacts>().set("level", "high");
    game.kill(&table, Slain::default());
    assert_eq!(game.drops()[0].amount, 7);
}

#[test]
fn several_signs_of_one_death_drop_once() {
    let (mut game, table) = with_health();
    game.0
        .add_loot_death(|marker: &KilledBy| Some(Slain::by(marker.0)));
    let hero = game.spawn_empty().id();
    type Death = fn(&mut EntityWorldMut, Entity);
    let deaths: [(Death, _); 4] = [
        (
            |monster, hero| _ = monster.insert(KilledBy(hero)),
            Some(hero),
        ),
        (
            |monster, hero| _ = monster.insert(KilledBy(hero)).remove::<Health>(),
            Some(hero),
        ),
        (
            |monster, hero| _ = monster.remove::<Health>().insert(KilledBy(hero)),
            None,
        ),
        (
            |monster, hero| _ = monster.remove::<Health>().insert(Slain::by(hero)),
            None,
        ),
    ];
    for ((die, killer), frames) in deaths
        .into_iter()
        .flat_map(|death| [(death, 0), (death, 2)])
    {
        let mut monster = game.spawn((table.clone(), Health(1)));
        monster.get_mut::<Health>().unwrap().0 = 0;
        die(&mut monster, hero);
        let monster = monster.id();
        for _ in 0..frames {
            game.update();
        }
        assert!(
            frames == 0
                || game
                    .entity_mut(monster)
                    .remove::<Health>()
                    .contains::<Slain>()
        );
        game.despawn(monster);
        assert_eq!(
            game.drops()
                .iter()
                .map(|drop| drop.killer)
                .collect::<Vec<_>>(),
            [killer]
        );
    }
}

#[test]
fn a_corpse_from_a_scene_drops_only_after_it_has_lived_again() {
    let (mut game, table) = with_health();
    let corpse = game.spawn((table.clone(), Health(0))).id();
    assert_eq!(game.items(), ["coin"]);
    let stored = game.get::<Slain>(corpse).unwrap().reflect_clone().unwrap();
    let loaded = game
        .spawn(Health(0))
        .insert(table)
        .insert_reflect(stored)
        .id();
    let drops_at = [0, 5, 0].map(|health| {
        game.get_mut::<Health>(loaded).unwrap().0 = health;
        game.items().len()
    });
    assert_eq!(drops_at, [0, 0, 1]);
}

#[test]
fn the_deaths_of_a_frame_are_rolled_in_the_same_order_however_they_were_spawned() {
    #[derive(Component)]
    struct Fallen;
    for places in [
        [0, 1, 2, 3, 4, 5],
        [5, 4, 3, 2, 1, 0],
        [2, 0, 1, 5, 3, 4],
        [1, 2, 3, 4, 5, 0],
    ] {
        let (mut game, table) = Game::with_table(COIN, seeded());
        game.0.add_loot_death(|_: &Fallen| Some(Slain::default()));
        for x in places {
            game.spawn((
                table.clone(),
                Transform::from_xyz(x as f32, 0.0, 0.0),
                Fallen,
            ));
        }
        let found: Vec<_> = game
            .drops()
            .iter()
            .map(|drop| drop.position.x as i32)
            .collect();
        assert_eq!(found, [0, 1, 2, 3, 4, 5]);
    }
}
