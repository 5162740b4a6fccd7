//! Offers and pickups on a server with a database.

use bevy::prelude::*;
use bevy_loot::prelude::*;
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
    field.write_message(AppExit::Success);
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
