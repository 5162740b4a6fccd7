//! Pickups and offers with rollback, scenes and states.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    time::Duration,
};

use bevy::{
    prelude::*,
    state::app::StatesPlugin,
    time::TimeUpdateStrategy,
    world_serialization::{DynamicWorldBuilder, serde::WorldDeserializer},
};
use bevy_ggrs::{LocalInputs, prelude::*};
use bevy_loot::prelude::*;
use serde::de::DeserializeSeed;

use crate::support::{Game, seeded};

type Config = GgrsConfig<u8, usize>;

const TABLE: &str = r#"(
    drops: [(item: "gold", amount: "1-99"), (item: "key", chance: "30%", skip_owned: 9)],
    tables: {"cards": [(skip_owned: 4, pick: [(item: "whip"), (item: "boots")])]},
)"#;
const UNIQUE: &str = r#"(drops: [(item: "crown", skip_owned: true)])"#;

#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Hash)]
struct Score {
    frame: u32,
    collected: u32,
    cards: u32,
    hash: u64,
}

fn fight(
    mut commands: Commands,
    mut score: ResMut<Score>,
    mut roller: LootRoller,
    players: Query<(Entity, &LootId)>,
    assets: Res<AssetServer>,
) {
    score.frame += 1;
    let name = ["ann", "bo"][score.frame as usize % 2];
    let (player, _) = players.iter().find(|(_, id)| id.as_str() == name).unwrap();
    let place = Transform::from_xyz((score.frame % 23) as f32 - 8.0, 0.0, 0.0);
    let assignment = [
        Assignment::Killer,
        Assignment::Killer,
        Assignment::Unclaimed,
    ];
    let slain = Slain::by(player).with_assignment(assignment[score.frame as usize % 3]);
    commands
        .spawn((LootTable(assets.load("t.loot.ron")), place, slain))
        .despawn();
    if score.frame.is_multiple_of(15) {
        for card in roller
            .offers(Opening::table("t.loot.ron#cards").by(player))
            .unwrap()
        {
            roller.take(card, player);
            score.cards += 1;
        }
    }
}

fn collect(got: On<CollectEvent>, mut score: ResMut<Score>) {
    let mut hasher = DefaultHasher::new();
    (
        score.hash,
        got.item.as_str(),
        got.amount,
        got.position.y.to_bits(),
    )
        .hash(&mut hasher);
    got.recipient_id
        .as_ref()
        .map(LootId::as_str)
        .hash(&mut hasher);
    score.hash = hasher.finish();
    score.collected += 1;
}

fn play(frames_back: usize) -> (Score, Vec<OwnedItems>) {
    let settings = PickupSettings {
        scatter: 2.0,
        flight: 0.05,
        lifetime: Some(0.5),
        pieces: 3,
        merge: 2.0,
        ..default()
    };
    let plugin = LootPlugin::new(GgrsSchedule)
        .with_seed(1)
        .with_pickups(settings);
    let (mut game, _table) = Game::with_table(TABLE, plugin);
    let session = SessionBuilder::<Config>::new().with_num_players(1).unwrap();
    let session = session
        .with_check_distance(frames_back)
        .start_synctest_session();
    game.0
        .add_plugins(GgrsPlugin::<Config>::default())
        .rollback_resource_with_clone::<LootRun>()
        .update_resource_with_map_entities::<LootRun>()
        .rollback_component_with_clone::<OwnedItems>()
        .register_required_components::<Pickup, Rollback>()
        .rollback_component_with_clone::<Pickup>()
        .update_component_with_map_entities::<Pickup>()
        .rollback_component_with_copy::<Transform>()
        .rollback_resource_with_copy::<Score>()
        .checksum_resource_with_hash::<Score>()
        .checksum_component_with_hash::<OwnedItems>()
        .init_resource::<Score>()
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_nanos(
            16_666_666,
        )))
        .insert_resource(Session::SyncTest(session.unwrap()))
        .add_observer(collect)
        .add_observer(|mismatch: On<SyncTestMismatch>| -> () { panic!("{:?}", *mismatch) })
        .add_systems(ReadInputs, |mut commands: Commands| {
            commands.insert_resource(LocalInputs::<Config>([(0, 0)].into()));
        })
        .add_systems(GgrsSchedule, fight.before(LootSystems::Detect));
    let players = [("ann", -1.0), ("bo", 1.0)].map(|(id, x)| {
        let collector = Collector::new(1.0).with_magnet(4.0, 20.0);
        game.spawn((
            Rollback,
            LootId::new(id),
            collector,
            Transform::from_xyz(x, 0.0, 0.0),
        ))
        .id()
    });
    while game.resource::<Score>().frame < 400 {
        game.update();
    }
    let owned = players.map(|player| game.get::<OwnedItems>(player).unwrap().clone());
    (*game.resource(), owned.into())
}

#[test]
fn a_sync_test_collects_what_a_game_without_rollback_does() {
    let (score, owned) = play(5);
    assert_eq!((score, owned), play(0));
    assert!(score.collected > 300, "{score:?}");
    assert_eq!(score.cards, 2 * 2 * 4);
}

#[test]
fn a_scene_keeps_an_offer_and_a_pickup_with_its_player() {
    let start = || {
        let (mut game, table) = Game::with_table(UNIQUE, seeded().with_pickups(default()));
        game.0.register_type::<Transform>();
        (game, table)
    };
    let (mut game, table) = start();
    let hero = game
        .spawn((Collector::new(1.0), Transform::from_xyz(9.0, 0.0, 0.0)))
        .id();
    game.kill(&table, Slain::by(hero));
    game.update();
    let mut card = Offer::new(
        "shop.loot.ron#rare",
        bevy_loot::Stack::new("whip", u64::MAX),
    );
    (card.roll, card.rarity) = (7, Some("epic".into()));
    game.spawn((card.clone(), Transform::default()));
    let saved: Vec<_> = game
        .query_filtered::<Entity, With<Transform>>()
        .iter(&game)
        .collect();
    let registry = game.resource::<AppTypeRegistry>().clone();
    let registry = registry.read();
    let scene =
        DynamicWorldBuilder::from_world(&game, &registry).extract_entities(saved.into_iter());
    let text = scene.build().serialize(&registry).unwrap();

    let (mut game, _table) = start();
    let stranger = game.spawn(Collector::new(1.0)).id();
    let reader = WorldDeserializer {
        type_registry: &registry,
        load_from_path: &mut game.resource::<AssetServer>().clone(),
    };
    let scene = reader.deserialize(&mut ron::Deserializer::from_str(&text).unwrap());
    scene
        .unwrap()
        .write_to_world(&mut game, &mut default())
        .unwrap();
    game.update();
    assert_eq!(game.query::<&Pickup>().iter(&game).count(), 1);
    assert_eq!(game.query::<&Offer>().single(&game).unwrap(), &card);
    game.despawn(stranger);
    let (hero, mut collector) = game
        .query::<(Entity, &mut Collector)>()
        .single_mut(&mut game)
        .unwrap();
    collector.radius = 10.0;
    game.update();
    assert_eq!(game.query::<&Pickup>().iter(&game).count(), 0);
    assert_eq!(game.get::<OwnedItems>(hero).unwrap().count("crown"), 1);
}

#[derive(States, Clone, Debug, Default, PartialEq, Eq, Hash)]
enum Place {
    #[default]
    Dungeon,
    Town,
}

#[test]
fn a_unique_item_that_is_left_in_a_state_can_drop_again() {
    let (mut game, table) = Game::with_table(UNIQUE, seeded().with_pickups(default()));
    game.0
        .add_plugins(StatesPlugin)
        .init_state::<Place>()
        .register_required_components_with::<Pickup, _>(|| DespawnOnExit(Place::Dungeon));
    let hero = game.spawn_empty().id();
    assert_eq!(game.farm(&table, hero, 2), ["crown"]);
    game.resource_mut::<NextState<Place>>().set(Place::Town);
    game.update();
    assert_eq!(game.query::<&Pickup>().iter(&game).count(), 0);
    assert_eq!(game.farm(&table, hero, 2), ["crown"]);
}
