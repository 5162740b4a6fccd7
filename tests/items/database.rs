//! Offers and pickups on a server with a database.

use bevy::prelude::*;
use bevy_loot::{Stack, plugin::NotRolled, prelude::*};
use bevy_loot_core::internal::drivers::rusqlite::Connection;
use tempfile::TempDir;

use crate::{
    field::{Field, UNIQUE, with_roller},
    support::seeded,
};

fn server(folder: &TempDir, ron: &str) -> Field {
    let url = format!("sqlite:{}", folder.path().join("loot.db").display());
    let plugin = seeded().with_store(StoreConfig::new(&url, "one"));
    Field::with(ron, plugin.with_pickups(default()))
}

fn log_in(field: &mut Field) -> Entity {
    let ann = field.player("ann", 0.0);
    field.until("the player", |game| {
        game.resource::<LootStore>().has_loaded(&"ann".into())
    });
    ann
}

fn stop(mut field: Field) {
    field
        .game
        .0
        .add_systems(Last, |mut exit: MessageWriter<AppExit>| {
            exit.write(AppExit::Success);
        });
    field.update();
}

#[test]
fn a_unique_item_can_drop_again_after_a_despawn_a_logout_or_a_shutdown() {
    let folder = TempDir::new().unwrap();
    let mut field = server(&folder, UNIQUE);
    let mut ann = log_in(&mut field);
    for way in ["here", "away", "nobody"] {
        for _ in 0..2 {
            let slain = if way == "nobody" {
                Slain::default()
            } else {
                Slain::by(ann)
            };
            field.kill_at(10.0, slain.clone());
            field.kill_at(10.0, slain);
            assert_eq!(field.amounts(), [1], "{way}");
            if way == "away" {
                field.despawn(ann);
                field.wait(3);
            }
            let pickup = field.pickups()[0].0;
            field.despawn(pickup);
            if way == "away" {
                ann = log_in(&mut field);
            }
        }
    }
    field.kill_at(10.0, Slain::by(ann));
    assert_eq!(field.amounts(), [1]);
    stop(field);

    for expected in [1, 0] {
        let mut field = server(&folder, UNIQUE);
        let ann = log_in(&mut field);
        field.kill_at(0.0, Slain::by(ann));
        assert_eq!(
            (field.taken().len(), field.owned(ann, "crown")),
            (expected, 1)
        );
        stop(field);
    }
}

#[test]
fn taken_offers_are_stored_and_a_table_with_stored_state_is_refused() {
    let ron = r##"(
        drops: [(item: "whip", skip_owned: 3)],
        pity: {"gem": (hard: 9)},
        tables: {"shop": [(item: "gem", chance: "1%", pity: "gem"), (item: "whip")]},
    )"##;
    let folder = TempDir::new().unwrap();
    let mut counts = Vec::new();
    for _ in 0..4 {
        let mut field = server(&folder, ron);
        let ann = log_in(&mut field);
        counts.push(with_roller(&mut field, move |roller| {
            for offer in roller.offers(Opening::table("t.loot.ron").by(ann)).unwrap() {
                roller.take(offer, ann);
            }
            roller.owned(ann, "whip")
        }));
        stop(field);
    }
    assert_eq!(counts, [1, 2, 3, 3]);

    let mut field = server(&folder, ron);
    let ann = log_in(&mut field);
    let shop = Opening::table("t.loot.ron#shop").by(ann);
    field.request_offers(shop.clone().excluding(["gem"]));
    let error = with_roller(&mut field, move |roller| roller.offers(shop.clone())).unwrap_err();
    assert!(error.to_string().contains("request_offers"), "{error}");
    field.drain();
    let offer = field.take::<OffersRolled>()[0].offers().remove(0);
    with_roller(&mut field, move |roller| roller.take(offer.clone(), ann));
    assert_eq!(
        (field.taken(), field.owned(ann, "whip")),
        (vec![(ann, 1)], 4)
    );
}

#[test]
fn an_unclaimed_unique_drops_once_and_again_after_a_despawn() {
    let folder = TempDir::new().unwrap();
    let mut field = server(&folder, UNIQUE);
    let ann = log_in(&mut field);
    let slain = Slain::by(ann).with_assignment(Assignment::Unclaimed);
    for _ in 0..2 {
        let table = field.table.clone();
        field.spawn((table, slain.clone(), crate::field::at(10.0)));
        field.kill_at(10.0, slain.clone());
        assert_eq!((field.amounts(), field.owned(ann, "crown")), (vec![1], 1));
        let pickup = field.pickups()[0].0;
        field.despawn(pickup);
    }
}

#[test]
fn a_hero_without_an_id_gets_a_despawned_unique_again() {
    let folder = TempDir::new().unwrap();
    let mut field = server(&folder, UNIQUE);
    let hero = field.spawn(Collector::new(1.0)).id();
    for _ in 0..2 {
        field.kill_at(10.0, Slain::by(hero));
        field.kill_at(10.0, Slain::by(hero));
        assert_eq!(field.amounts(), [1]);
        let pickup = field.pickups()[0].0;
        field.despawn(pickup);
    }
}

#[test]
fn a_unique_that_is_recovered_for_an_absent_player_counts_once() {
    for is_collected in [true, false] {
        let folder = TempDir::new().unwrap();
        let mut field = server(&folder, UNIQUE);
        let ann = log_in(&mut field);
        let table = field.table.clone();
        field.spawn((table, Slain::by(ann), crate::field::at(10.0)));
        stop(field);

        // This server does not know the table of the drop.
        let url = format!("sqlite:{}", folder.path().join("loot.db").display());
        let plugin = seeded().with_store(StoreConfig::new(&url, "one"));
        let mut field = Field::with("(drops: [])", plugin.with_pickups(default()));
        field.until("the pickup", |game| {
            game.query::<&Pickup>().iter(game).count() == 1
        });
        let pickup = field.pickups()[0].0;
        field.player("ann", if is_collected { 10.0 } else { 0.0 });
        field.update();
        field.try_despawn(pickup).ok();
        stop(field);

        let mut field = server(&folder, UNIQUE);
        let ann = log_in(&mut field);
        assert_eq!(field.owned(ann, "crown"), u64::from(is_collected));
    }
}

#[test]
fn offers_wait_for_the_owned_items_and_a_take_does_not() {
    let ron = r#"(drops: [(item: "whip", skip_owned: 3)])"#;
    let folder = TempDir::new().unwrap();
    for count in 1..=3 {
        let mut field = server(&folder, ron);
        let ann = field.player("ann", 0.0);
        let offers = with_roller(&mut field, move |roller| {
            roller.take(Offer::new("t.loot.ron", Stack::new("whip", 1)), ann);
            roller.offers(Opening::table("t.loot.ron").by(ann))
        });
        assert!(matches!(offers, Err(NotRolled::Loading)));
        field.drain();
        field.until("the count", |game| {
            game.get::<OwnedItems>(ann)
                .is_some_and(|owned| owned.count("whip") == count)
        });
        stop(field);
    }
}

#[test]
fn a_restart_takes_a_players_pickups_away() {
    let folder = TempDir::new().unwrap();
    let mut field = server(&folder, UNIQUE);
    let ann = log_in(&mut field);
    field.kill_at(10.0, Slain::by(ann));
    field.restart_player_loot(&"ann".into());
    field.kill_at(10.0, Slain::by(ann));
    assert_eq!((field.amounts(), field.owned(ann, "crown")), (vec![1], 1));
}

#[test]
fn a_death_that_is_on_its_way_drops_nothing_into_the_new_run() {
    for frames in [0, 1] {
        let folder = TempDir::new().unwrap();
        let mut field = server(&folder, UNIQUE);
        let ann = log_in(&mut field);
        let table = field.table.clone();
        field.spawn((table, Slain::by(ann), crate::field::at(10.0)));
        field.wait(frames);
        field.restart_player_loot(&"ann".into());
        while !field.resource::<LootStore>().is_idle() {
            field.update();
            assert_eq!(field.owned(ann, "crown"), 0);
        }
        assert_eq!((field.drops(), field.amounts()), (vec![], vec![]));
    }
}

#[test]
fn a_card_that_is_taken_at_a_respawn_is_not_offered_again() {
    let folder = TempDir::new().unwrap();
    let mut field = server(&folder, UNIQUE);
    let corpse = log_in(&mut field);
    field.despawn(corpse);
    let ann = field.player("ann", 0.0);
    with_roller(&mut field, move |roller| {
        assert!(roller.store().is_some());
        roller.take(Offer::new("t.loot.ron", Stack::new("crown", 1)), ann);
    });
    let cards = move |roller: &mut LootRoller| roller.offers(Opening::table("t.loot.ron").by(ann));
    // The lock keeps the change on its way.
    let lock = Connection::open(folder.path().join("loot.db")).unwrap();
    lock.execute_batch("BEGIN IMMEDIATE").unwrap();
    field.wait(2);
    assert_eq!(with_roller(&mut field, cards), Err(NotRolled::Loading));
    drop(lock);
    field.drain();
    field.until("the offers", |game| {
        with_roller(game, cards) != Err(NotRolled::Loading)
    });
    assert_eq!(with_roller(&mut field, cards), Ok(vec![]));
}
