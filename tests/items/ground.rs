//! Where pickups go, and who collects them.

use bevy::prelude::*;
use bevy_loot::prelude::*;

use crate::{
    field::{Field, at},
    support::seeded,
};

const GOLD: &str = r#"(drops: [(item: "gold", amount: 10)])"#;

#[test]
fn only_the_recipient_collects_a_drop_and_only_once() {
    let mut field = Field::new(GOLD, default());
    let [ann, bo] = [("ann", 0.0), ("bo", 10.0)].map(|(id, x)| field.player(id, x));
    field.kill_at(10.0, Slain::by(ann));
    let pickup = field.pickups()[0].0;
    field.commands().collect_pickup(pickup, bo);
    field.walk(ann, 8.9);
    assert_eq!(field.taken(), []);

    // Two pets reach it in the same frame.
    for _ in 0..2 {
        field.spawn((LootOwner(ann), Collector::new(1.0), at(9.5)));
    }
    field.wait(2);
    field.commands().collect_pickup(pickup, ann);
    field.update();
    assert_eq!(field.taken(), [(ann, 10)]);
    assert_eq!(field.amounts(), [0u64; 0]);
}

#[test]
fn the_nearest_player_gets_a_drop_that_is_for_anyone() {
    let shared = PickupSettings {
        is_shared: true,
        ..default()
    };
    for case in 0..4 {
        let mut field = Field::new(GOLD, if case == 0 { shared } else { default() });
        let [ann, bo] = [("ann", 0.9), ("bo", -0.5)].map(|(id, x)| field.player(id, x));
        let bullet = field.spawn_empty().id();
        field.despawn(bullet);
        let unclaimed = Slain::by(ann).with_assignment(Assignment::Unclaimed);
        let ways = [
            Slain::by(ann),
            Slain::default(),
            unclaimed,
            Slain::by(bullet),
        ];
        field.kill_at(0.0, ways[case].clone());
        assert_eq!(field.taken(), [(bo, 10)], "{case}");
    }
}

#[test]
fn a_drop_waits_for_a_player_who_respawns() {
    let mut field = Field::new(GOLD, default());
    let ann = field.player("ann", 0.0);
    field.kill_at(10.0, Slain::by(ann));
    field.despawn(ann);
    field.player("bo", 10.0);
    field.wait(3);
    let ann = field.player("ann", 10.0);
    field.update();
    assert_eq!(field.taken(), [(ann, 10)]);
}

#[test]
fn scatter_is_seeded_and_fills_a_circle_in_the_plane() {
    let places = |seed: u64, plane| {
        let settings = PickupSettings {
            plane,
            scatter: 2.0,
            pieces: 1000,
            ..default()
        };
        let ron = r#"(drops: [(item: "gold", amount: 2500)])"#;
        let mut field = Field::with(ron, seeded().with_seed(seed).with_pickups(settings));
        field.kill_at(0.0, Slain::default());
        let amounts = field.amounts();
        assert_eq!((amounts.len(), amounts.iter().sum()), (1000, 2500u64));
        assert!(amounts.iter().all(|amount| (2..=3).contains(amount)));
        field
            .pickups()
            .into_iter()
            .map(|(.., at)| at)
            .collect::<Vec<_>>()
    };
    let flat = places(1, PickupPlane::Xy);
    assert!(flat.iter().all(|at| at.z == 0.0 && at.length() <= 2.0));
    // A quarter of the area, with a standard deviation of 14.
    let inner = flat.iter().filter(|at| at.length() < 1.0).count();
    let quadrant = flat.iter().filter(|at| at.x < 0.0 && at.y > 0.0).count();
    assert!((195..305).contains(&inner) && (195..305).contains(&quadrant));
    let turned: Vec<_> = places(1, PickupPlane::Xz)
        .iter()
        .map(|at| at.xzy())
        .collect();
    assert_eq!(turned, flat);
    assert_ne!(places(2, PickupPlane::Xy), flat);
}

#[test]
fn height_counts_only_in_3d_and_a_collector_can_have_a_parent() {
    for (plane, up, expected) in [(PickupPlane::Xy, Vec3::Z, 1), (PickupPlane::Xz, Vec3::Y, 0)] {
        let mut field = Field::new(GOLD, PickupSettings { plane, ..default() });
        let cart = field.spawn(at(10.0)).id();
        field.spawn((
            Collector::new(1.0),
            Transform::from_translation(up * 5.0),
            ChildOf(cart),
        ));
        field.kill_at(10.0, Slain::default());
        assert_eq!(field.taken().len(), expected);
    }
}

#[test]
fn a_pickup_flies_and_waits_before_it_is_collected() {
    let settings = PickupSettings {
        scatter: 0.5,
        flight: 0.4,
        delay: 0.25,
        ..default()
    };
    let mut field = Field::new(GOLD, settings);
    let ann = field.player("ann", 0.0);
    field.kill_at(0.0, Slain::by(ann));
    field.update();
    let (_, pickup, place) = field.pickups().remove(0);
    assert!(place.abs_diff_eq(pickup.landing() / 2.0, 1e-6) && place != Vec3::ZERO);
    field.wait(4);
    assert_eq!(field.pickups()[0].2, pickup.landing());
    field.update();
    assert_eq!(field.taken(), [(ann, 10)]);
}

#[test]
fn a_magnet_keeps_what_it_has_caught_and_a_pull_reaches_everything() {
    let mut field = Field::new(
        GOLD,
        PickupSettings {
            lifetime: Some(0.55),
            ..default()
        },
    );
    let ann = field.spawn(Collector::new(0.0).with_magnet(5.0, 10.0)).id();
    for x in [4.0, 50.0, 60.0] {
        field.kill_at(x, Slain::by(ann));
    }
    let pickups = field.pickups();
    assert!(pickups[0].2.abs_diff_eq(Vec3::X, 1e-5));
    field.get_mut::<Pickup>(pickups[2].0).unwrap().pull_to(ann);
    field.walk(ann, -20.0);
    field.wait(21);
    assert_eq!((field.taken().len(), field.amounts().len()), (1, 1));
    field.wait(60);
    assert_eq!((field.taken().len(), field.amounts().len()), (1, 0));
}

#[test]
fn equal_drops_in_a_square_merge_and_none_expires_early() {
    let ron = r#"(facts: {"level": 1}, drops: [(item: "gem", amount: 3, props: {"level": (formula: "level")})])"#;
    let mut field = Field::new(
        ron,
        PickupSettings {
            merge: 10.0,
            lifetime: Some(1.05),
            ..default()
        },
    );
    let [ann, bo] = ["ann", "bo"].map(|id| field.player(id, -50.0));
    for (x, killer) in [(1.0, ann), (2.0, bo), (9.0, ann), (11.0, ann)] {
        field.kill_at(x, Slain::by(killer));
    }
    field.resource_mut::<WorldFacts>().set("level", 2);
    field.kill_at(3.0, Slain::by(ann));
    assert_eq!(field.amounts(), [6, 3, 3, 3]);
    field.wait(7);
    assert_eq!(field.amounts(), [6, 3, 3]);
    field.update();
    assert_eq!(field.amounts(), [3, 3]);
}

#[derive(Component)]
struct Room(u64);

#[test]
fn what_does_not_fit_in_a_bag_stays_for_the_next_player() {
    for is_direct in [false, true] {
        let mut field = Field::new(
            GOLD,
            PickupSettings {
                is_shared: true,
                is_direct,
                ..default()
            },
        );
        field.add_observer(|mut ask: On<BeforeCollect>, rooms: Query<&Room>| {
            ask.amount = rooms.get(ask.player).unwrap().0;
        });
        field.add_observer(|got: On<CollectEvent>, mut rooms: Query<&mut Room>| {
            rooms.get_mut(got.player).unwrap().0 -= got.amount;
        });
        let [ann, bo] = [("ann", 0.0), ("bo", 0.5)].map(|(id, x)| field.player(id, x));
        field
            .entity_mut(ann)
            .insert((Room(4), OwnedItems::default()));
        field
            .entity_mut(bo)
            .insert((Room(5), OwnedItems::default()));
        field.kill_at(0.0, Slain::by(ann));
        field.wait(2);
        assert_eq!(field.taken(), [(ann, 4), (bo, 5)]);
        assert_eq!(field.amounts(), [1]);
        assert_eq!([ann, bo].map(|one| field.owned(one, "gold")), [4 + 1, 5]);
    }
}

#[derive(serde::Deserialize, Debug, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Item {
    Gold(u8),
    Key,
}

#[test]
fn rolled_direct_and_thrown_items_all_come_as_typed_values() {
    let ron = r#"(drops: [(item: "gold", amount: 200, rolls: 2), (item: "key")])"#;
    let plugin = seeded().with_item_enum_in::<Item>("t.*");
    let mut field = Field::with(
        ron,
        plugin.with_pickups(PickupSettings {
            merge: 1.0,
            ..default()
        }),
    );
    field.add_observer(|mut new: On<BeforePickup>| {
        new.settings.is_direct = new.drop().item == "key"
    });
    let ann = field.player("ann", 0.0);
    let collected = |field: &mut Field| {
        let mut messages = field.resource_mut::<Messages<Collected<Item>>>();
        let all = messages.drain().inspect(|got| assert_eq!(got.player, ann));
        all.map(|got| (got.item, got.pickup.is_some()))
            .collect::<Vec<_>>()
    };
    field.kill_at(10.0, Slain::by(ann));
    assert_eq!(collected(&mut field), [(Item::Key, false)]);
    field.walk(ann, 10.0);
    assert_eq!(
        collected(&mut field),
        [(Item::Gold(255), true), (Item::Gold(145), true)]
    );

    field.commands().spawn_pickup(DropEvent::new(ann, "key", 1));
    field.flush();
    let (pickup, key, _) = field.pickups().remove(0);
    assert_eq!(key.to_item(), Ok(Item::Key));
    field.commands().collect_pickup(pickup, ann);
    field.flush();
    assert_eq!(collected(&mut field), [(Item::Key, true)]);
}

#[test]
fn numbers_that_are_not_finite_lose_no_drop() {
    for bad in [f32::NAN, f32::INFINITY, -1.0] {
        let settings = PickupSettings {
            offset: Vec3::NAN,
            scatter: bad,
            flight: bad,
            delay: bad,
            lifetime: Some(bad),
            pieces: 0,
            merge: bad,
            radius: bad,
            ..default()
        };
        let mut field = Field::new(GOLD, settings);
        let ann = field
            .spawn((Collector::new(bad).with_magnet(bad, bad), at(5.0)))
            .id();
        field.spawn((
            LootOwner(ann),
            Collector::new(1.0).with_magnet(f32::MAX, 1.0),
            at(f32::INFINITY),
        ));
        field.kill_at(f32::NAN, Slain::by(ann));
        field.wait(3);
        assert_eq!(field.pickups()[0].2, Vec3::ZERO);
        field.entity_mut(ann).insert(Collector::new(6.0));
        field.update();
        assert_eq!(field.taken(), [(ann, 10)]);
    }
}

#[test]
fn a_direct_drop_waits_for_a_player_who_is_away() {
    let mut settings = PickupSettings::default();
    (settings.is_direct, settings.lifetime) = (true, Some(0.2));
    let mut field = Field::new(r#"(drops: [(item: "gold", amount: 7)])"#, settings);
    let ann = field.player("ann", 0.0);
    let table = field.table.clone();
    field.spawn((table, at(50.0), Slain::by(ann)));
    field.despawn(ann);
    field.wait(10);
    assert_eq!((field.taken(), field.amounts()), (vec![], vec![7]));
    let ann = field.player("ann", 0.0);
    field.wait(1);
    assert_eq!((field.taken(), field.amounts()), (vec![(ann, 7)], vec![]));
}
