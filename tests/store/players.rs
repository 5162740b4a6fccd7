//! A Bevy game changes its players, and they log in and out.

use bevy::prelude::*;
use bevy_loot::{
    LootMemory, Roller, Stack,
    prelude::*,
    state::{OwnedItems, UndeliveredDrops},
};
use bevy_loot_core::internal::UndeliveredDropsExt;

use crate::{
    game::Game,
    support::{BANNER, Database, SEED, party, request, table},
};

on_both_databases!(
    a_change_of_a_component_reaches_the_database,
    a_change_keeps_what_another_server_has_rolled,
    a_change_just_before_a_logout_is_kept,
    a_change_in_every_frame_fills_no_queue,
    counts_are_added_up,
    a_seed_is_given_and_removed,
    kills_by_nobody_drop_the_same_as_without_a_database,
    a_killer_gets_pity_at_first_need,
    no_login_takes_a_player_back,
    a_reconnect_is_a_login,
    a_change_soon_after_a_reconnect_is_kept,
    removing_pity_keeps_the_counters,
    an_import_brings_its_state_and_its_drops_once,
    a_new_run_is_refused,
    an_edit_that_panics_fails_alone,
    chests_and_streams_are_forgotten,
);

const SWORD: &str = r#"(drops: [(item: "sword", skip_owned: true)])"#;

fn stored(database: &Database, id: &str) -> PlayerLoot {
    database.open("check").player(&id.into()).unwrap()
}

fn stored_misses(database: &Database, id: &str) -> u64 {
    let pity = stored(database, id).state.pity;
    pity.unwrap_or_default().misses("star")
}

fn a_change_of_a_component_reaches_the_database(database: &Database) {
    let mut game = Game::start(database, "a", SWORD);
    assert_eq!([game.farm("ann"), game.farm("ann")], ["sword x1", ""]);
    let ann = game.log_in("ann");
    let mut player = game.world_mut().entity_mut(ann);
    assert!(player.get_mut::<OwnedItems>().unwrap().remove("sword"));
    player.get_mut::<Pity>().unwrap().set_misses("star", 5);
    player.insert(ForcedDrops::from(ForcedDrop::new("gift")));
    assert_eq!(game.farm("ann"), "gift x1, sword x1");
    assert_eq!(game.farm("ann"), "");
    assert_eq!((game.misses(ann), stored_misses(database, "ann")), (5, 5));

    let mut player = game.world_mut().entity_mut(ann);
    player.insert(ForcedDrops::from(ForcedDrop::new("gift")));
    game.drain();
    assert!(!stored(database, "ann").state.forced.is_empty());
    game.world_mut().entity_mut(ann).remove::<ForcedDrops>();
    assert_eq!(game.farm("ann"), "");
}

fn a_change_keeps_what_another_server_has_rolled(database: &Database) {
    let mut game = Game::start(database, "a", SWORD);
    game.farm("ann");
    let ann = game.log_in("ann");
    let mut other = database.open("b");
    other
        .edit_player("elsewhere", &"ann".into(), |state| {
            state.owned.get_or_insert_default().insert("axe");
            state.pity.get_or_insert_default().set_misses("star", 3);
            state.forced.push(ForcedDrop::new("first"));
            state.memory.set_variable("rank", 2);
        })
        .unwrap();

    let mut memory = LootMemory::default();
    memory.set_variable("luck", 9);
    let mut player = game.world_mut().entity_mut(ann);
    player.get_mut::<OwnedItems>().unwrap().remove("sword");
    player.get_mut::<Pity>().unwrap().set_misses("moon", 8);
    player.insert((ForcedDrops::from(ForcedDrop::new("second")), memory));
    game.drain();

    let state = stored(database, "ann").state;
    assert_eq!(game.world().player_loot(&"ann".into()).state, state);
    assert_eq!(state.owned, Some(["axe"].into_iter().collect()));
    let pity = state.pity.unwrap();
    assert_eq!([pity.misses("star"), pity.misses("moon")], [3, 8]);
    let forced: Vec<_> = state.forced.iter().map(|drop| drop.item).collect();
    assert_eq!(forced, ["first", "second"]);
    let variables = ["rank", "luck"].map(|name| state.memory.variable(name));
    assert_eq!(variables, [Some(2), Some(9)]);
}

fn a_change_just_before_a_logout_is_kept(database: &Database) {
    let mut game = Game::start(database, "a", BANNER);
    for (misses, takes) in [(4, true), (5, false), (0, false)] {
        let ann = game.log_in("ann");
        let world = game.world_mut();
        world
            .get_mut::<Pity>(ann)
            .unwrap()
            .set_misses("star", misses);
        if takes {
            world.take_player_loot(&"ann".into());
            game.drain();
        }
        game.world_mut().despawn(ann);
        game.drain();
        assert_eq!(stored_misses(database, "ann"), misses);
        let left = game.world().player_loot(&"ann".into());
        assert_eq!(left, PlayerLoot::new("ann"));
    }
}

fn a_change_in_every_frame_fills_no_queue(database: &Database) {
    let mut game = Game::start(database, "a", BANNER);
    let ann = game.log_in("ann");
    // No change is stored while the schema is too new.
    database.sql("UPDATE loot_meta SET version = 2");
    for misses in 1..=50 {
        let mut pity = game.world_mut().get_mut::<Pity>(ann).unwrap();
        pity.set_misses("star", misses);
        game.frame();
    }
    database.sql("UPDATE loot_meta SET version = 1");
    game.exit();
    assert_eq!(stored_misses(database, "ann"), 50);
    assert_eq!(database.count("loot_rolls"), 2);
}

fn counts_are_added_up(database: &Database) {
    let rules = r#"(drops: [(item: "gem", amount: 3, skip_owned: 99)])"#;
    let gems = || stored(database, "ann").state.owned.unwrap().count("gem");
    let mut game = Game::start(database, "a", rules);
    game.farm("ann");
    let ann = game.log_in("ann");
    let elsewhere = request("elsewhere", &table(rules), &["ann"]);
    database.open("b").roll(&elsewhere).unwrap();
    let mut owned = game.world_mut().get_mut::<OwnedItems>(ann).unwrap();
    assert_eq!(owned.subtract("gem", 2), 2);
    game.exit();
    assert_eq!(gems(), 4);

    // The game fills the component from its inventory, before the stored state has come.
    let mut rival = database.open("a");
    rival.hold_name().unwrap();
    let mut game = Game::start(database, "a", rules);
    let ann = game.join("ann");
    game.frame();
    let inventory = OwnedItems::from_counts([("gem", 5)]);
    game.world_mut().entity_mut(ann).insert(inventory);
    game.frame();
    rival.release_name().unwrap();
    game.drain();
    assert_eq!(gems(), 5);
}

fn kills_by_nobody_drop_the_same_as_without_a_database(database: &Database) {
    let rules = r#"(
        pity: {"star": (hard: 4)},
        variables: {"pelts": (max: 2)},
        drops: [
            (item: "star", chance: "1/1000000000", pity: "star"),
            (item: "key", skip_owned: true),
            (item: "pelt", when: "pelts < 2", update: {"pelts": "pelts + 1"}),
        ],
    )"#;
    let play = |config| {
        let mut game = Game::new(database, config, rules);
        let mut kills = Vec::new();
        for kill in 0..8 {
            let table = game.table.clone();
            let world = game.world_mut();
            if kill == 6 {
                world.set_loot_variable(None, "pelts", 1);
                world.resource_mut::<LootRun>().shared_state_mut().owned = None;
            }
            let mut monster = world.spawn(table);
            match kill {
                2 => monster.insert(OwnedItems::default()),
                3 => monster.insert((LootMemory::default(), NoPity)),
                _ => &mut monster,
            };
            monster.insert(Slain::default());
            monster.despawn();
            game.drain();
            let drops = game.take::<DropEvent>().into_iter();
            kills.push(Vec::from_iter(drops.map(|drop| drop.item.to_string())).join(" "));
        }
        kills
    };
    let expected = [
        "key pelt", "pelt", "key", "pelt", "star", "", "key pelt", "",
    ];
    assert_eq!(play(Some(database.config("a"))), expected);
    assert_eq!(play(None), expected);
}

fn a_killer_gets_pity_at_first_need(database: &Database) {
    let mut game = Game::start(database, "a", BANNER);
    let ann = game.world_mut().spawn(LootId::new("ann")).id();
    game.farm("ann");
    assert_eq!(game.misses(ann), 1);
    game.world_mut().entity_mut(ann).insert(NoPity);
    game.farm("ann");
    assert_eq!((game.misses(ann), stored_misses(database, "ann")), (1, 1));
}

fn a_seed_is_given_and_removed(database: &Database) {
    let mut game = Game::start(database, "a", BANNER);
    let ann = game.log_in("ann");
    game.world_mut()
        .entity_mut(ann)
        .insert(LootSeed::new("daily"));
    game.drain();
    game.exit();

    // The seed follows the id.
    let mut game = Game::start(database, "a", BANNER);
    let ann = game.log_in("ann");
    assert_eq!(game.world().get(ann), Some(&LootSeed::new("daily")));
    game.world_mut().entity_mut(ann).remove::<LootSeed>();
    game.kill(Slain::by(ann));
    game.drain();
    game.assert_dropped(1);
    assert_eq!(stored(database, "ann").seed(), None);
    assert!(game.world().get::<LootSeed>(ann).is_none());
}

fn no_login_takes_a_player_back(database: &Database) {
    let mut game = Game::start(database, "a", BANNER);
    game.farm("ann");
    let ann = game.log_in("ann");
    let stale = game.world_mut().take_player_loot(&"ann".into());
    game.world_mut().despawn(ann);
    game.drain();
    let mut other = database.open("b");
    other.roll(&request("2", &table(BANNER), &["ann"])).unwrap();
    let newer = stored(database, "ann");

    game.world_mut().put_player_loot(stale.clone());
    let components = (LootId::new("ann"), stale.state.pity.clone().unwrap());
    let ann = game.world_mut().spawn(components).id();
    game.drain();
    assert_eq!((game.misses(ann), stored(database, "ann")), (2, newer));

    // A scene inserts one component at a time.
    game.world_mut().despawn(ann);
    game.drain();
    let ann = game.world_mut().spawn(LootId::new("ann")).id();
    let pity = stale.state.pity.clone().unwrap();
    game.world_mut().entity_mut(ann).insert(pity);
    game.drain();
    assert_eq!((game.misses(ann), stored_misses(database, "ann")), (2, 2));

    game.world_mut().restart_player_loot(&"ann".into());
    game.world_mut().put_player_loot(stale);
    game.drain();
    assert_eq!((game.misses(ann), stored_misses(database, "ann")), (0, 0));
}

fn a_reconnect_is_a_login(database: &Database) {
    let mut game = Game::start(database, "a", BANNER);
    let mut ann = game.log_in("ann");
    for (misses, leaves_first) in [(4, true), (5, false)] {
        let mut stale = Pity::default();
        stale.set_misses("star", 1);
        let gift = ForcedDrops::from(ForcedDrop::new("gift"));
        let (world, old) = (game.world_mut(), ann);
        world
            .get_mut::<Pity>(old)
            .unwrap()
            .set_misses("star", misses);
        if leaves_first {
            world.despawn(old);
        }
        ann = world.spawn((LootId::new("ann"), stale, gift)).id();
        game.frame();
        game.world_mut().try_despawn(old).ok();
        game.log_in("ann");
        game.drain();
        assert_eq!(
            (game.misses(ann), stored_misses(database, "ann")),
            (misses, misses)
        );
        assert!(stored(database, "ann").state.forced.is_empty());
    }
}

fn a_change_soon_after_a_reconnect_is_kept(database: &Database) {
    let mut game = Game::start(database, "a", BANNER);
    game.farm("ann");
    let old = game.log_in("ann");
    let world = game.world_mut();
    world.get_mut::<Pity>(old).unwrap().set_misses("star", 4);
    world.despawn(old);
    let ann = game.join("ann");
    game.update();
    let gift = ForcedDrops::from(ForcedDrop::new("gift"));
    game.world_mut().entity_mut(ann).insert(gift);
    game.drain();
    game.drain();
    assert!(!stored(database, "ann").state.forced.is_empty());
}

fn removing_pity_keeps_the_counters(database: &Database) {
    let mut game = Game::start(database, "a", BANNER);
    game.farm("ann");
    let ann = game.log_in("ann");
    game.world_mut().entity_mut(ann).remove::<Pity>();
    game.frame();
    game.world_mut().despawn(ann);
    game.exit();
    assert_eq!(stored_misses(database, "ann"), 1);
}

fn an_import_brings_its_state_and_its_drops_once(database: &Database) {
    let (banner, mut roller, mut encounter) = (table(BANNER), Roller::new(SEED), party(&["ann"]));
    roller.roll(&banner, &mut encounter);
    let state = encounter.players[0].state();
    let mut row = roller.state().copy_player(&"ann".into(), state);
    let stacks = vec![Stack::new("parcel", 2)];
    let mut drops = UndeliveredDrops::of(&banner, 0, encounter.occasion, stacks);
    (drops.recipient, drops.killer) = (Some("ann".into()), Some("bob".into()));
    row.undelivered.push(drops);

    let mut game = Game::start(database, "a", BANNER);
    let ann = game.join("ann");
    game.world_mut().put_player_loot(row.clone());
    game.world_mut().put_player_loot(row);
    let dust = roller.roll(&banner, &mut encounter).stacks[0].amount;
    assert_eq!(game.farm("ann"), format!("dust x{dust}, parcel x2"));
    let parcel = game.take::<RollCommitted>().remove(0).roll;
    assert_eq!(parcel.recipient(&parcel.stacks[0]), Some(&"ann".into()));
    assert_eq!(game.misses(ann), 2);

    // A new player starts with the components of the spawn.
    let gift = ForcedDrops::from(ForcedDrop::new("gift"));
    game.world_mut().spawn((LootId::new("cy"), gift));
    assert!(game.farm("cy").contains("gift"));
}

fn a_new_run_is_refused(database: &Database) {
    let mut game = Game::start(database, "a", BANNER);
    let ann = game.log_in("ann");
    let save = game.world_mut().save_loot();
    game.kill(Slain::by(ann));
    game.drain();
    game.kill(Slain::by(ann));
    game.world_mut().restart_loot(1);
    game.world_mut().load_loot(save);
    game.drain();
    game.assert_dropped(2);
    assert_eq!(stored_misses(database, "ann"), 2);
}

fn an_edit_that_panics_fails_alone(database: &Database) {
    let mut game = Game::start(database, "a", SWORD);
    let mut store = game.world_mut().resource_mut::<LootStore>();
    store.edit_player("ann", |state| {
        state.forced.push(ForcedDrop::new("gift"));
        panic!("the edit broke");
    });
    assert_eq!(game.farm("ann"), "sword x1");
    let error = game.take::<StoreFailed>().remove(0).error;
    assert!(error.to_string().contains("the edit broke"));
}

fn chests_and_streams_are_forgotten(database: &Database) {
    let rules =
        r#"(facts: {"day": 0}, drops: [(item: "hat", amount: "1-9", stream: "shop{day}")])"#;
    let mut offline = database.open("b");
    let shop = table(rules);
    // More than one transaction takes.
    let visits = (0..600).map(|index| {
        let visit = party(&[&format!("guest-{index}")]).with_fact("day", 1 + index % 3);
        bevy_loot::store::Request::new(index.to_string(), &shop, visit)
    });
    offline.roll_batch(&visits.collect::<Vec<_>>()).unwrap();
    let rows_with = |text: &str| database.count(&format!("loot_state WHERE data LIKE '%{text}%'"));

    let mut game = Game::start(database, "a", rules);
    let ann = game.log_in("ann");
    let table = game.table.clone();
    let world = game.world_mut();
    let chest = world.spawn((LootId::new("chest-9"), table)).id();
    world.open_loot(Opening::entity(chest).by(ann));
    world.open_loot(Opening::table("t.loot.ron").by(ann).with_fact("day", 1));
    world.despawn(chest);
    world.forget_loot(&"chest-9".into());
    game.drain();
    assert_eq!(game.take::<DropEvent>().len(), 2);
    assert!(!database.dump().concat().contains("chest-9"));

    assert_eq!(["shop1", "shop2", "shop3"].map(rows_with), [201, 200, 200]);
    game.world_mut().forget_loot_streams(|name| name == "shop1");
    let mut store = game.world_mut().resource_mut::<LootStore>();
    store.forget_streams(|name| name == "shop2");
    game.exit();
    assert_eq!(["shop1", "shop2", "shop3"].map(rows_with), [0, 0, 200]);
    offline.forget_streams(|name| name == "shop3").unwrap();
    assert_eq!(rows_with("shop3"), 0);
}
