//! Unique items on the ground, and pickups in saves.

use bevy::prelude::*;
use bevy_loot::prelude::*;

use crate::{
    field::{Field, UNIQUE, at},
    support::seeded,
};

fn short_lived() -> Field {
    Field::new(
        UNIQUE,
        PickupSettings {
            lifetime: Some(1.0),
            ..default()
        },
    )
}

#[test]
fn a_unique_item_blocks_a_copy_until_it_expires_and_for_good_once_collected() {
    for case in 0..4 {
        let mut field = short_lived();
        // A stack from `skip_owned` is never left unclaimed.
        if case == 2 {
            let ron = r#"(drops: [(item: "crown", when: "owned('crown') == 0")])"#;
            field
                .resource_mut::<LootLibrary>()
                .replace_text("t.loot.ron", ron);
        }
        let ann = field.player("ann", 0.0);
        let unnamed = field.spawn(Collector::new(1.0)).id();
        let unclaimed = Slain::by(ann).with_assignment(Assignment::Unclaimed);
        let ways = [
            (Slain::by(ann), ann),
            (Slain::by(unnamed), unnamed),
            (unclaimed, ann),
            (Slain::default(), ann),
        ];
        let (slain, player) = ways[case].clone();
        let table = field.table.clone();
        for _ in 0..2 {
            for _ in 0..3 {
                field.spawn((table.clone(), at(10.0), slain.clone()));
            }
            field.wait(9);
            assert_eq!(field.amounts(), [1], "{case}");
            field.wait(2);
            assert_eq!(
                (field.amounts().len(), field.owned(player, "crown")),
                (0, 0),
                "{case}"
            );
        }
        field.kill_at(10.0, slain.clone());
        field.walk(player, 10.0);
        field.wait(20);
        field.kill_at(20.0, slain);
        assert_eq!(
            (field.amounts().len(), field.owned(player, "crown")),
            (0, 1),
            "{case}"
        );
    }
}

#[test]
fn an_item_that_another_player_takes_can_drop_again_for_the_killer() {
    let mut field = short_lived();
    let [ann, bo] = [("ann", 0.0), ("bo", 10.0)].map(|(id, x)| field.player(id, x));
    field.resource_mut::<PickupSettings>().is_shared = true;
    field.kill_at(10.0, Slain::by(ann));
    assert_eq!([ann, bo].map(|one| field.owned(one, "crown")), [0, 1]);
    field.kill_at(20.0, Slain::by(bo));
    field.kill_at(30.0, Slain::by(ann));
    assert_eq!(
        field
            .pickups()
            .iter()
            .map(|one| one.2.x)
            .collect::<Vec<_>>(),
        [30.0]
    );
}

#[test]
fn a_despawn_gives_an_item_back_to_a_player_who_is_away() {
    let mut field = short_lived();
    let ann = field.player("ann", 0.0);
    field.kill_at(10.0, Slain::by(ann));
    field.despawn(ann);
    let pickup = field.pickups()[0].0;
    field.despawn(pickup);
    let ann = field.player("ann", 0.0);
    field.kill_at(10.0, Slain::by(ann));
    assert_eq!(field.amounts(), [1]);
}

#[test]
fn a_pickup_that_the_game_put_away_and_spawned_again_becomes_owned() {
    let mut field = short_lived();
    let ann = field.player("ann", 0.0);
    field.kill_at(10.0, Slain::by(ann));
    let (entity, pickup, _) = field.pickups().remove(0);
    field.despawn(entity);
    field.spawn((pickup, at(0.0)));
    field.update();
    assert_eq!(
        (field.taken(), field.owned(ann, "crown")),
        (vec![(ann, 1)], 1)
    );
}

#[test]
fn a_save_holds_the_ground_and_a_restart_clears_it() {
    let mut field = short_lived();
    let ann = field.player("ann", 0.0);
    let unnamed = field.spawn(Collector::new(1.0)).id();
    field.kill_at(10.0, Slain::by(ann));
    field.kill_at(20.0, Slain::by(unnamed));
    let save = field.save_loot();
    let bytes = postcard::to_allocvec(&save).unwrap();

    field.load_loot(LootSave::from_json(save.to_json()).unwrap());
    assert_eq!(field.save_loot(), save);
    assert_eq!(field.pickups()[1].1.recipient, Some(unnamed));
    assert_eq!([ann, unnamed].map(|one| field.owned(one, "crown")), [1, 1]);
    field.restart_loot(1);
    assert_eq!((field.amounts().len(), field.owned(ann, "crown")), (0, 0));

    // The players come after the load.
    let mut field = short_lived();
    field.load_loot(postcard::from_bytes(&bytes).unwrap());
    let ann = field.player("ann", 20.0);
    field.update();
    let unnamed = field
        .spawn((Collector::new(1.0), OwnedItems::default(), at(20.0)))
        .id();
    field.update();
    assert_eq!(
        (field.taken(), field.owned(unnamed, "crown")),
        (vec![(unnamed, 1)], 1)
    );
    assert_eq!((field.amounts().len(), field.owned(ann, "crown")), (1, 1));
    field.wait(7);
    assert_eq!((field.amounts().len(), field.owned(ann, "crown")), (0, 0));
    assert_eq!(field.drops(), []);
}

#[test]
fn a_player_who_leaves_or_restarts_does_not_own_what_lay_on_the_ground() {
    for leaves in [true, false] {
        let mut field = Field::new(UNIQUE, default());
        let (ann, id) = (field.player("ann", 0.0), LootId::new("ann"));
        field.kill_at(10.0, Slain::by(ann));
        if leaves {
            let row = field.take_player_loot(&id);
            field.put_player_loot(row);
        } else {
            field.restart_player_loot(&id);
        }
        assert_eq!((field.amounts().len(), field.owned(ann, "crown")), (0, 0));
        field.kill_at(10.0, Slain::by(ann));
        assert_eq!(field.amounts(), [1]);
    }
}

#[test]
fn a_player_who_gets_an_id_after_a_kill_collects_its_drop() {
    let mut field = Field::new(UNIQUE, default());
    let ann = field.spawn(Collector::new(1.0)).id();
    field.kill_at(10.0, Slain::by(ann));
    field.entity_mut(ann).insert(LootId::new("ann"));
    field.walk(ann, 10.0);
    assert_eq!(
        (field.taken(), field.owned(ann, "crown")),
        (vec![(ann, 1)], 1)
    );
}

#[test]
fn a_save_from_an_observer_of_a_typed_drop_has_its_pickup() {
    #[derive(serde::Deserialize)]
    #[serde(rename_all = "snake_case")]
    enum Item {
        Crown,
    }
    #[derive(Resource)]
    struct Autosave(LootSave);

    let mut field = Field::with(
        UNIQUE,
        seeded().with_item_enum::<Item>().with_pickups(default()),
    );
    field.add_observer(|_: On<Dropped<Item>>, mut commands: Commands| {
        commands.queue(|world: &mut World| {
            let save = world.save_loot();
            world.insert_resource(Autosave(save));
        });
    });
    let ann = field.player("ann", 0.0);
    field.kill_at(10.0, Slain::by(ann));
    let save = field.remove_resource::<Autosave>().unwrap().0;
    field.load_loot(save);
    assert_eq!(field.amounts(), [1]);
}

#[test]
fn a_copy_of_a_pickup_that_was_being_collected_disappears() {
    #[derive(Resource)]
    struct Copy(Pickup);

    let mut field = Field::new(UNIQUE, default());
    field.add_observer(
        |_: On<CollectEvent>, pickup: Single<&Pickup>, mut commands: Commands| {
            commands.insert_resource(Copy(pickup.clone()));
        },
    );
    let ann = field.player("ann", 0.0);
    field.kill_at(0.0, Slain::by(ann));
    let copy = field.remove_resource::<Copy>().unwrap().0;
    field.spawn((copy, at(0.0)));
    field.update();
    assert_eq!((field.amounts().len(), field.owned(ann, "crown")), (0, 1));
}
