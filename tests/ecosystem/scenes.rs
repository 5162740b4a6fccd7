//! Saves through reflection: Bevy's own scenes and `moonshine-save`.

use std::{path::PathBuf, time::Duration};

use bevy::{
    ecs::entity::MapEntities,
    prelude::*,
    time::TimeUpdateStrategy,
    world_serialization::{DynamicWorldBuilder, serde::WorldDeserializer},
};
use bevy_loot::prelude::*;
use moonshine_save::prelude::*;
use serde::de::DeserializeSeed;

use crate::{
    CAMP,
    support::{Files, Game},
};

const LAST_FRAME: u32 = 12;

#[derive(Resource, Reflect, Default)]
#[reflect(Resource)]
struct Fight {
    frame: u32,
    drops: Vec<String>,
}

#[derive(Component, Reflect)]
#[reflect(Component)]
#[require(Save)]
struct Seat(u32);

#[derive(Component, Reflect, MapEntities)]
#[reflect(Component)]
#[require(Save)]
struct KilledBy(#[entities] Entity);

fn fight(
    mut commands: Commands,
    mut fight: ResMut<Fight>,
    players: Query<(Entity, &Seat)>,
    assets: Res<AssetServer>,
) {
    fight.frame += 1;
    let frame = fight.frame;
    if frame == 1 {
        commands.spawn((Seat(0), LootId::new("ann"), Pity::default()));
        commands.spawn((Seat(1), LootId::new("bo"), LootSeed::new("monday")));
        commands.spawn((Seat(2), LootFacts::default().with("level", 2)));
    }
    if !(2..=LAST_FRAME).contains(&frame) {
        return;
    }
    for way in 0..4 {
        let (player, _) = players
            .iter()
            .find(|(_, seat)| seat.0 == (frame + way) % 3)
            .unwrap();
        let arrow = commands.spawn((Save, LootOwner(player))).id();
        let place = Transform::from_xyz(frame as f32, way as f32, 0.0);
        let mut monster = commands.spawn((Save, place, LootTable(assets.load("t.loot.ron"))));
        match way {
            0 => _ = monster.insert(Slain::by(player)),
            1 => monster.insert(Slain::default()).despawn(),
            _ => _ = monster.insert(KilledBy(arrow)),
        }
        commands.entity(arrow).despawn();
    }
}

fn collect(drop: On<DropEvent>, seats: Query<&Seat>, mut fight: ResMut<Fight>) {
    let seat = drop.recipient.map(|player| seats.get(player).unwrap().0);
    let line = format!(
        "{} x{} for {seat:?} at {}",
        drop.item, drop.amount, drop.position
    );
    fight.drops.push(line);
}

#[derive(Clone, Copy, Debug)]
enum Tool {
    Bevy,
    Moonshine,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Point {
    BeforeDeaths,
    AfterDeaths,
    AfterDetect,
    /// In a command of an observer, between two rolls of the frame.
    BetweenRolls,
    AfterRolls,
}

/// What to do when the frame next comes to that point.
#[derive(Resource)]
struct Order(Point, fn(&mut World, Tool, PathBuf), Tool, PathBuf);

fn at(point: Point) -> impl Fn(&mut World) {
    move |world| {
        if world
            .get_resource::<Order>()
            .is_some_and(|order| order.0 == point)
        {
            let Order(_, action, tool, path) = world.remove_resource().unwrap();
            action(world, tool, path);
        }
    }
}

fn save(world: &mut World, tool: Tool, path: PathBuf) {
    if let Tool::Moonshine = tool {
        let save = SaveWorld::default_into_file(path);
        world.trigger_save(
            save.include_resource::<LootRun>()
                .include_resource::<Fight>(),
        );
        return world.flush();
    }
    let entities = saved_entities(world);
    let registry = world.resource::<AppTypeRegistry>().read();
    let scene = DynamicWorldBuilder::from_world(world, &registry)
        .allow_resource::<LootRun>()
        .allow_resource::<Fight>()
        .extract_resources()
        .extract_entities(entities.into_iter())
        .build();
    std::fs::write(path, scene.serialize(&registry).unwrap()).unwrap();
}

fn load(world: &mut World, tool: Tool, path: PathBuf) {
    // Reflection does not shorten a list.
    world.resource_mut::<Fight>().drops.clear();
    if let Tool::Moonshine = tool {
        world.trigger_load(LoadWorld::default_from_file(path));
        return world.flush();
    }
    let text = std::fs::read_to_string(path).unwrap();
    let registry = world.resource::<AppTypeRegistry>().clone();
    let reader = WorldDeserializer {
        type_registry: &registry.read(),
        load_from_path: &mut world.resource::<AssetServer>().clone(),
    };
    let scene = reader.deserialize(&mut ron::Deserializer::from_str(&text).unwrap());
    for entity in saved_entities(world) {
        world.despawn(entity);
    }
    scene
        .unwrap()
        .write_to_world(world, &mut default())
        .unwrap();
}

fn saved_entities(world: &mut World) -> Vec<Entity> {
    world
        .query_filtered::<Entity, With<Save>>()
        .iter(world)
        .collect()
}

/// A game that has not loaded its table.
fn new_game(seed: u64) -> Game {
    let files = Files::new(&[("t.loot.ron", CAMP)]);
    let mut game = Game::with_files(&files, LootPlugin::default().with_seed(seed));
    game.0
        .register_type::<Fight>()
        .register_type::<Seat>()
        .register_type::<KilledBy>()
        .register_type::<Transform>()
        .init_resource::<Fight>()
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(
            200,
        )))
        .add_loot_death(|killer: &KilledBy| Some(Slain::by(killer.0)))
        .add_observer(save_on_default_event)
        .add_observer(load_on_default_event)
        .add_observer(collect)
        .add_observer(|_: On<DropEvent>, mut commands: Commands| {
            commands.queue(at(Point::BetweenRolls));
        })
        .add_systems(
            PostUpdate,
            (
                at(Point::AfterDetect)
                    .after(LootSystems::Detect)
                    .before(LootSystems::Roll),
                at(Point::AfterRolls).after(LootSystems::Roll),
            ),
        );
    game
}

fn start(game: &mut Game) {
    let systems = (at(Point::BeforeDeaths), fight, at(Point::AfterDeaths));
    game.0.add_systems(Update, systems.chain());
}

fn play_until(game: &mut Game, frame: u32) {
    while game.resource::<Fight>().frame < frame {
        game.update();
    }
}

/// Does the order in the next frame, and returns all drops of the fight.
fn finish(game: &mut Game, order: Order) -> Vec<String> {
    game.insert_resource(order);
    game.update();
    assert!(!game.contains_resource::<Order>());
    play_until(game, LAST_FRAME);
    game.drain();
    game.resource::<Fight>().drops.clone()
}

#[test]
fn a_save_at_any_point_of_a_frame_goes_on_to_the_same_drops() {
    use Point::*;
    let folder = tempfile::tempdir().unwrap();
    for tool in [Tool::Bevy, Tool::Moonshine] {
        for point in [
            BeforeDeaths,
            AfterDeaths,
            AfterDetect,
            BetweenRolls,
            AfterRolls,
        ] {
            // In frame 2, the players get their first components from the plugin.
            for frame in [2, 7] {
                let case = format!("{tool:?} {point:?} {frame}");
                let path = folder.path().join(&case);
                let mut game = new_game(1);
                game.ready("t.loot.ron");
                game.set_loot_clock(0.0);
                start(&mut game);
                play_until(&mut game, frame - 1);
                let expected = finish(&mut game, Order(point, save, tool, path.clone()));
                let gold = expected.iter().filter(|line| line.starts_with("gold"));
                assert_eq!(gold.count() as u32, 4 * (LAST_FRAME - 1), "{case}");

                let point = if point == BetweenRolls {
                    AfterDetect
                } else {
                    point
                };
                let again = finish(&mut game, Order(point, load, tool, path.clone()));
                assert_eq!(again, expected, "over the running game: {case}");

                let mut game = new_game(2);
                game.update();
                start(&mut game);
                let fresh = finish(&mut game, Order(point, load, tool, path));
                assert_eq!(fresh, expected, "in a new app: {case}");
            }
        }
    }
}

#[test]
fn a_monster_can_be_spawned_with_bsn() {
    let mut game = new_game(1);
    game.0.add_plugins(bevy::scene::ScenePlugin);
    game.ready("t.loot.ron");
    let scene = bsn! {
        LootTable("t.loot.ron")
        Transform::from_xyz(3.0, 0.0, 0.0)
    };
    game.spawn_scene(scene).unwrap().insert(Slain::default());
    let drop = &game.drops()[0];
    assert_eq!((drop.item.as_str(), drop.position.x), ("gold", 3.0));
}
