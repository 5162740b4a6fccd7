//! `bevy_ggrs`. Its sync test goes back in every frame, plays those frames again, and compares them.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    time::Duration,
};

use bevy::{prelude::*, time::TimeUpdateStrategy};
use bevy_ggrs::{LocalInputs, prelude::*};
use bevy_loot::prelude::*;

use crate::{CAMP, support::Game};

type Config = GgrsConfig<u8, usize>;

const MONSTERS_IN_A_FRAME: u32 = 4;

#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Hash)]
struct Score {
    frame: u32,
    kills: u32,
    gold_stacks: u32,
    pelts: u32,
    keys: u32,
    hash_of_drops: u64,
}

#[derive(Component, Clone, Copy, Hash)]
struct Seat(u32);

#[derive(Component, Clone, Copy)]
struct Monster {
    number: u32,
    age: u32,
}

#[derive(Component, Clone, Copy)]
struct KilledBy(Entity);

/// Monsters die in every way: by `Slain` or a marker, of a player, an arrow or nobody. Some corpses
/// stay for a while, and some of those rise and die again.
fn fight(
    mut commands: Commands,
    mut score: ResMut<Score>,
    mut monsters: Query<(Entity, &mut Monster)>,
    players: Query<(Entity, &Seat)>,
    assets: Res<AssetServer>,
) {
    score.frame += 1;
    for index in 0..MONSTERS_IN_A_FRAME {
        let number = score.frame * MONSTERS_IN_A_FRAME + index;
        let place = Transform::from_xyz(number as f32, 0.0, 0.0);
        let table = LootTable(assets.load("t.loot.ron"));
        commands.spawn((Rollback, Monster { number, age: 0 }, place, table));
    }
    // The game's own logic must not depend on the order of a query.
    let in_order = monsters
        .iter_mut()
        .sort_by_key::<&Monster, _>(|monster| monster.number);
    for (entity, mut monster) in in_order {
        monster.age += 1;
        let (player, _) = players
            .iter()
            .find(|(_, seat)| seat.0 == monster.number % 3)
            .unwrap();
        let way = monster.number % 7;
        match (monster.age, way) {
            (3, 0) => _ = commands.entity(entity).insert(Slain::by(player)),
            (3, 1) => _ = commands.entity(entity).insert(Slain::default()),
            (3, 2) => {
                let arrow = commands.spawn((Rollback, LootOwner(player))).id();
                commands.entity(entity).insert(KilledBy(arrow));
                commands.entity(arrow).despawn();
            }
            (3, 3) => commands.entity(entity).insert(KilledBy(player)).despawn(),
            (3, _) | (6, 4) => _ = commands.entity(entity).insert(KilledBy(player)),
            (7, _) => commands.entity(entity).despawn(),
            _ => {}
        }
        score.kills += u32::from(monster.age == 3 || (monster.age, way) == (6, 4));
    }
}

fn revive(mut commands: Commands, monsters: Query<(Entity, &Monster)>) {
    for (entity, monster) in &monsters {
        if (monster.age, monster.number % 7) == (4, 4) {
            commands.entity(entity).remove::<KilledBy>();
        }
    }
}

fn collect(mut drops: MessageReader<DropEvent>, seats: Query<&Seat>, mut score: ResMut<Score>) {
    for drop in drops.read() {
        let seat = drop.recipient.map(|player| seats.get(player).unwrap());
        let mut hasher = DefaultHasher::new();
        (score.hash_of_drops, drop.item.as_str(), drop.amount).hash(&mut hasher);
        (seat, drop.position.x.to_bits()).hash(&mut hasher);
        score.hash_of_drops = hasher.finish();
        score.gold_stacks += u32::from(drop.item == "gold");
        score.pelts += u32::from(drop.item == "pelt");
        score.keys += u32::from(drop.item == "key");
    }
}

fn play(frames: u32, frames_back: usize) -> Score {
    let (mut game, _table) = Game::with_table(CAMP, LootPlugin::new(GgrsSchedule).with_seed(1));
    let session = SessionBuilder::<Config>::new()
        .with_num_players(1)
        .unwrap()
        .with_check_distance(frames_back)
        .start_synctest_session();
    game.0
        .add_plugins(GgrsPlugin::<Config>::default())
        .rollback_resource_with_clone::<LootRun>()
        .update_resource_with_map_entities::<LootRun>()
        .rollback_component_with_clone::<Pity>()
        .rollback_component_with_clone::<LootMemory>()
        .rollback_component_with_clone::<OwnedItems>()
        .rollback_component_with_clone::<LootTable>()
        .rollback_component_with_clone::<Slain>()
        .update_component_with_map_entities::<Slain>()
        .rollback_immutable_component_with_clone::<LootId>()
        .rollback_immutable_component_with_clone::<LootSeed>()
        .rollback_component_with_copy::<Transform>()
        .rollback_component_with_copy::<Monster>()
        .rollback_component_with_copy::<KilledBy>()
        .rollback_resource_with_copy::<Score>()
        .checksum_resource_with_hash::<Score>()
        .checksum_component_with_hash::<Pity>()
        .init_resource::<Score>()
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_nanos(
            16_666_666,
        )))
        .insert_resource(Session::SyncTest(session.unwrap()))
        .add_loot_death(|killer: &KilledBy| Some(Slain::by(killer.0)))
        .add_observer(|mismatch: On<SyncTestMismatch>| -> () { panic!("{:?}", *mismatch) })
        .add_systems(ReadInputs, |mut commands: Commands| {
            commands.insert_resource(LocalInputs::<Config>([(0, 0)].into()));
        })
        .add_systems(
            GgrsSchedule,
            (
                fight.before(LootSystems::Detect),
                (collect, revive).after(LootSystems::Roll),
            ),
        );
    game.spawn((Rollback, Seat(0), LootId::new("ann"), Pity::default()));
    game.spawn((
        Rollback,
        Seat(1),
        LootId::new("bo"),
        LootSeed::new("monday"),
    ));
    game.spawn((Rollback, Seat(2)));
    while game.resource::<Score>().frame < frames {
        game.update();
    }
    *game.resource()
}

#[test]
fn a_sync_test_has_no_mismatch_and_the_drops_of_a_game_without_rollback() {
    let score = play(1000, 5);
    assert_eq!(score, play(1000, 0));
    assert!(score.kills > 4000);
    assert_eq!(score.gold_stacks, score.kills);
    // Three players, and the kills without a killer.
    assert_eq!((score.pelts, score.keys), (4 * 30, 4));
}
