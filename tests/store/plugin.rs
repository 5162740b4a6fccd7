//! A headless Bevy game on a database.

use std::{process::Command, sync::atomic::Ordering, time::Duration};

use bevy::prelude::*;
use bevy_loot::{
    Roller,
    plugin::NotRolled,
    prelude::*,
    store::{StoreError, StoredRoll},
};
use bevy_loot_core::internal::drivers::rusqlite;

use crate::{
    game::Game,
    support::{BANNER, Database, Proxy, SEED, party, request, table},
};

on_both_databases!(
    a_game_drops_the_same_with_and_without_a_database,
    a_result_is_offered_again_until_it_is_acknowledged,
    a_named_opening_drops_once_on_any_server,
    the_games_changes_reach_the_database,
    offers_are_rolled_in_the_database,
    a_damaged_player_stops_no_other_death,
    a_rule_that_panics_fails_only_its_request,
    a_request_that_the_database_refuses_fails_alone,
    a_full_queue_tells_the_game,
    a_death_at_the_end_of_the_last_frame_is_committed,
);

fn a_game_drops_the_same_with_and_without_a_database(database: &Database) {
    let play = |config| {
        let mut game = Game::new(database, config, BANNER);
        let (ann, bob) = (game.join("ann"), game.join("bob"));
        game.world_mut()
            .entity_mut(bob)
            .insert(LootSeed::new("daily"));
        game.add_observer(|mut before: On<BeforeDrops>| before.stacks[0].amount += 1);
        // They die before the table has loaded, and before the database is open.
        for kill in 0..300 {
            game.kill(match kill % 3 {
                0 => Slain::by(ann),
                1 => Slain::by(bob).with_party([ann]),
                _ => Slain::default(),
            });
        }
        game.drain();
        let mut drops = game.take::<DropEvent>();
        for drop in &mut drops {
            assert_eq!(
                drop.recipient.map(|entity| entity == ann),
                drop.recipient_id.as_ref().map(|id| id.as_str() == "ann")
            );
            drop.request = None;
            // The database numbers its rolls itself, and its plugin has entities of its own.
            (drop.roll, drop.source, drop.killer, drop.recipient) =
                (0, Entity::PLACEHOLDER, None, None);
        }
        let kills = game.loot(|loot| loot.state().kills("t.loot.ron", Some(&"ann".into())));
        (drops, [game.misses(ann), game.misses(bob), kills])
    };
    let stored = play(Some(StoreConfig::new(&database.url, "a")));
    assert_eq!(stored.1, [200 % 7, 100 % 7, 200]);
    assert_eq!(stored, play(None));
    // One more row is for the change of Bob's seed.
    assert_eq!(database.count("loot_rolls"), 301);
}

fn a_result_is_offered_again_until_it_is_acknowledged(database: &Database) {
    let config = database.config("a").with_manual_acknowledgement();
    let mut game = Game::new(database, Some(config.clone()), BANNER);
    let ann = game.join("ann");
    game.kill(Slain::by(ann));
    game.kill(Slain::by(ann));
    game.drain();
    let (committed, drops) = (game.take::<RollCommitted>(), game.take::<DropEvent>());
    game.store().acknowledge(&committed[0].roll.request);
    drop(game);

    let mut other = Game::start(database, "b", BANNER);
    other.log_in("ann");
    assert!(other.take::<RollCommitted>().is_empty());

    let mut game = Game::new(database, Some(config.clone()), BANNER);
    let ann = game.log_in("ann");
    assert_eq!(game.misses(ann), 2);
    let ([again], [dropped]) = (
        &game.take::<RollCommitted>()[..],
        &game.take::<DropEvent>()[..],
    ) else {
        panic!("one result is offered again");
    };
    assert!(again.is_recovered && again.roll.request == committed[1].roll.request);
    assert_eq!(
        (dropped.roll, dropped.amount),
        (drops[1].roll, drops[1].amount)
    );
    assert_eq!(
        (dropped.recipient, dropped.position),
        (Some(ann), Vec3::new(1.0, 2.0, 3.0))
    );
    game.store().acknowledge(&again.roll.request);
    drop(game);
    assert_eq!(database.count("loot_rolls WHERE pending"), 0);
}

fn a_death_at_the_end_of_the_last_frame_is_committed(database: &Database) {
    let mut game = Game::start(database, "a", BANNER);
    let ann = game.join("ann");
    game.kill(Slain::by(ann));
    game.drain();
    let table = game.table.clone();
    game.add_systems(Last, move |mut commands: Commands| {
        commands.spawn((table.clone(), Slain::by(ann)));
        commands.write_message(AppExit::Success);
    });
    game.frame();
    drop(game);
    let pending = database.sql("SELECT count(*) FROM loot_rolls GROUP BY pending");
    assert_eq!(pending, ["1", "1"]);
}

fn a_named_opening_drops_once_on_any_server(database: &Database) {
    let mut games = ["a", "b"].map(|server| Game::start(database, server, BANNER));
    let mut rolls: Vec<StoredRoll> = Vec::new();
    for (server, drops) in [(0, 1), (0, 0), (1, 0)] {
        let game = &mut games[server];
        let pull = Opening::table("t.loot.ron").by(game.join("ann"));
        game.world_mut().commands().open_loot_once("order-17", pull);
        game.world_mut().flush();
        game.drain();
        assert_eq!(game.take::<DropEvent>().len(), drops);
        rolls.extend(game.take::<RollCommitted>().into_iter().map(|one| one.roll));
    }
    assert!(rolls.len() == 3 && rolls.iter().all(|roll| roll.stacks == rolls[0].stacks));

    let game = &mut games[1];
    let pull = Opening::table("t.loot.ron").by(game.join("bob"));
    game.world_mut().open_loot_once("order-17", pull);
    game.drain();
    let failed = game.take::<StoreFailed>().remove(0);
    assert!(matches!(failed.error, StoreError::Conflict { .. }));
    assert_eq!(failed.request.as_deref(), Some("order-17"));
    assert!(game.take::<LootRolled>()[0].error.is_some());
}

fn the_games_changes_reach_the_database(database: &Database) {
    let rules = r#"(
        stock: {"crowns": (total: 1)},
        variables: {"rank": (max: 9), "season": (max: 9, per: "world")},
        drops: [(item: "crown", stock: "crowns"), (item: "medal", amount: "=1 + rank + 10 * season")],
    )"#;
    let [mut first, mut second] = ["a", "b"].map(|server| Game::start(database, server, rules));
    let (ann, ann_again) = (first.join("ann"), second.join("ann"));
    assert_eq!(first.farm("ann"), "crown x1, medal x1");
    second.until(|game| {
        game.loot(|loot| {
            loot.stock("t.loot.ron", "crowns")
                .is_some_and(|level| level.left == 0)
        })
    });

    let world = second.world_mut();
    world.set_loot_variable(ann_again, "rank", 2);
    world.set_loot_variable(None, "season", 3);
    world.reset_loot_pool("crowns");
    let mut store = world.resource_mut::<LootStore>();
    store.edit_player("ann", |state| state.forced.push(ForcedDrop::new("gift")));
    second.until(|game| {
        game.world()
            .get::<ForcedDrops>(ann_again)
            .is_some_and(|forced| !forced.is_empty())
    });
    second.drain();
    assert_eq!(first.farm("ann"), "crown x1, gift x1, medal x33");

    // A logout frees this world's copy, and the last death still reaches the database.
    first.kill(Slain::by(ann));
    first.world_mut().despawn(ann);
    let _ = first.world_mut().take_player_loot(&"ann".into());
    first.drain();
    assert_eq!(
        first.take::<DropEvent>()[0].recipient_id,
        Some("ann".into())
    );
    assert_eq!(
        first.world().player_loot(&"ann".into()),
        PlayerLoot::new("ann")
    );
    assert_eq!(database.count("loot_history WHERE player = 'ann'"), 3);

    second.world_mut().restart_player_loot(&"ann".into());
    assert_eq!(second.farm("ann"), "medal x31");
    let mut row = PlayerLoot::new("ann");
    row.state.memory.set_variable("rank", 5);
    let mut store = second.world_mut().resource_mut::<LootStore>();
    store.replace_player(row);
    assert_eq!(second.farm("ann"), "medal x36");
    second.world_mut().forget_loot(&"ann".into());
    drop(second);
    assert!(!database.dump().concat().contains("ann"));
}

fn offers_are_rolled_in_the_database(database: &Database) {
    let mut game = Game::start(database, "a", BANNER);
    let ann = game.join("ann");
    let shop = Opening::table("t.loot.ron").by(ann);
    game.world_mut().request_offers(shop.clone());
    game.drain();
    let offers = game.take::<OffersRolled>().remove(0);
    assert_eq!(
        offers.stacks,
        Roller::new(SEED)
            .roll(&table(BANNER), &mut party(&["ann"]))
            .stacks
    );
    assert_eq!((offers.player, game.misses(ann)), (Some(ann), 1));
    assert_eq!(
        (
            database.count("loot_rolls WHERE NOT pending"),
            game.take::<DropEvent>().len()
        ),
        (1, 0)
    );

    let Err(NotRolled::Failed(error)) = game.world_mut().roll_offers(shop) else {
        panic!("a frame cannot wait for the database");
    };
    assert!(error.to_string().contains("request_offers"));
}

fn a_damaged_player_stops_no_other_death(database: &Database) {
    database
        .open("set-up")
        .roll(&request("1", &table(BANNER), &["bob"]))
        .unwrap();
    database.sql("UPDATE loot_state SET data = '?'");
    let mut game = Game::start(database, "a", BANNER);
    for player in [game.join("bob"), game.join("ann")] {
        game.kill(Slain::by(player));
    }
    game.drain();
    let rolled = game.take::<LootRolled>();
    assert!(
        rolled[0]
            .error
            .as_ref()
            .unwrap()
            .to_string()
            .contains("the player \"bob\"")
    );
    assert_eq!((rolled[1].error.is_none(), rolled[1].stacks), (true, 1));
    assert_eq!(
        database.sql("SELECT data FROM loot_state WHERE key = 'player/bob'"),
        ["?"]
    );
}

/// Bob's kill is between Ann's, in one batch, and only his fails.
fn assert_only_bob_fails(mut game: Game, message: &str) {
    let (ann, bob) = (game.join("ann"), game.join("bob"));
    let cursed = LootFacts::default().with("cursed", true);
    game.world_mut().entity_mut(bob).insert(cursed);
    for player in [ann, bob, ann] {
        game.kill(Slain::by(player));
    }
    game.drain();
    let failed = game.take::<StoreFailed>();
    assert!(
        failed.len() == 1 && failed[0].error.to_string().contains(message),
        "{failed:?}"
    );
    // The failed roll has not taken a ticket.
    let drops = game.take::<DropEvent>().into_iter();
    let drops: Vec<_> = drops.map(|drop| (drop.recipient, drop.amount)).collect();
    assert_eq!(drops, [(Some(ann), 1), (Some(ann), 2)]);
    assert!(game.is_ready());
}

const TICKETS: &str = r#"(
    facts: {"cursed": false},
    variables: {"sold": (max: 9, per: "world")},
    drops: [(item: "ticket", amount: "=sold + 1", update: {"sold": "sold + 1"}), MORE],
)"#;

fn a_rule_that_panics_fails_only_its_request(database: &Database) {
    let rules = TICKETS.replace("MORE", r#"(custom: "fragile", when: "cursed")"#);
    assert_only_bob_fails(Game::start(database, "a", &rules), "the rule broke");
}

fn a_request_that_the_database_refuses_fails_alone(database: &Database) {
    drop(database.open("set-up"));
    database.sql(match database.file() {
        Some(_) => {
            "CREATE TRIGGER ban BEFORE INSERT ON loot_history WHEN new.player = 'bob'
             BEGIN SELECT RAISE(ABORT, 'banned'); END"
        }
        None => "ALTER TABLE loot_history ADD CONSTRAINT banned CHECK (player <> 'bob')",
    });
    assert_only_bob_fails(
        Game::start(database, "a", &TICKETS.replace("MORE", "")),
        "banned",
    );
}

fn a_full_queue_tells_the_game(database: &Database) {
    drop(database.open("set-up"));
    database.sql("UPDATE loot_meta SET version = 2");
    let mut game = Game::new(
        database,
        Some(database.config("a").with_queue_limit(5)),
        BANNER,
    );
    let ann = game.join("ann");
    for _ in 0..8 {
        game.kill(Slain::by(ann));
    }
    game.until(|game| {
        matches!(
            game.store().status(),
            StoreStatus::Unavailable(StoreError::Newer { .. })
        )
    });
    let failed = game.take::<StoreFailed>();
    assert!(failed.len() == 3 && matches!(failed[0].error, StoreError::QueueFull { limit: 5, .. }));
    assert_eq!(
        game.take::<LootRolled>()
            .iter()
            .filter(|rolled| rolled.error.is_some())
            .count(),
        3
    );
    assert_eq!(
        (
            game.loot(|loot| loot.waiting()),
            database.count("loot_rolls")
        ),
        (5, 0)
    );

    database.sql("UPDATE loot_meta SET version = 1");
    game.drain();
    game.assert_dropped(5);
}

#[test]
fn no_frame_waits_for_a_locked_file() {
    let database = Database::sqlite();
    // A frame that waited would never end, because this thread holds the lock.
    let config = database.config("a").with_timeout(Duration::from_secs(3600));
    let mut game = Game::new(&database, Some(config), BANNER);
    let ann = game.join("ann");
    game.until(Game::is_ready);
    let other = rusqlite::Connection::open(database.file().unwrap()).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    for _ in 0..50 {
        game.kill(Slain::by(ann));
        game.frame();
    }
    assert_eq!(
        (
            game.loot(|loot| loot.waiting()),
            game.take::<DropEvent>().len()
        ),
        (50, 0)
    );
    drop(other);
    game.drain();
    game.assert_dropped(50);
}

#[test]
#[ignore = "needs the server of .ci/postgres"]
fn postgres_is_stopped_and_restarted_under_a_running_game() {
    let database = Database::postgres();
    let mut game = Game::start(&database, "a", BANNER);
    let ann = game.join("ann");
    game.until(|game| game.is_ready() && game.loot(|loot| loot.is_settled()));
    game.longest_frame = Duration::ZERO;
    let mut kills = 0;
    // Monsters die in every frame, also while `pg_ctl` runs. The second stop is like a crash.
    for (action, is_up) in [
        ("stop --mode fast", false),
        ("start", true),
        ("stop --mode immediate", false),
        ("start", true),
    ] {
        let mut control = Command::new(std::env::var("LOOT_TEST_PG_CTL").unwrap());
        let mut control = control.args(action.split(' ')).spawn().unwrap();
        let mut frames_after = 0;
        game.until(|game| {
            game.kill(Slain::by(ann));
            kills += 1;
            frames_after +=
                u32::from(control.try_wait().unwrap().is_some() && game.is_ready() == is_up);
            frames_after == 100
        });
        assert!(control.wait().unwrap().success());
        assert!(is_up || game.loot(|loot| loot.waiting()) >= 100);
    }
    game.drain();

    let mut told: Vec<_> = game
        .take::<StoreStatus>()
        .into_iter()
        .map(|status| status == StoreStatus::Ready)
        .collect();
    told.dedup();
    assert_eq!(told, [true, false, true, false, true]);
    game.assert_dropped(kills);
    assert_eq!(
        (database.count("loot_rolls"), game.misses(ann)),
        (kills, kills as u64 % 7)
    );
    // Frames ran all through both outages. The time is for people to read.
    println!(
        "{kills} deaths; the longest frame took {:?}",
        game.longest_frame
    );
}

#[test]
#[ignore = "needs the server of .ci/postgres"]
fn postgres_loses_the_answers_to_commits_under_a_running_game() {
    let database = Database::postgres();
    let proxy = Proxy::start(&database);
    // So that the commits whose answers are lost are not acknowledgements.
    let config = StoreConfig::new(&proxy.url, "a").with_manual_acknowledgement();
    let mut game = Game::new(&database, Some(config), BANNER);
    let ann = game.join("ann");
    game.kill(Slain::by(ann));
    game.drain();
    for _ in 0..5 {
        proxy.lose_next_commit();
        game.kill(Slain::by(ann));
        game.kill(Slain::by(ann));
        game.drain();
        assert!(proxy.has_lost_all());
    }
    game.assert_dropped(11);

    proxy.lose_next_commit();
    let mut store = game.world_mut().resource_mut::<LootStore>();
    store.edit_player("ann", |state| state.forced.push(ForcedDrop::new("gift")));
    game.until(|game| {
        game.world()
            .get::<ForcedDrops>(ann)
            .is_some_and(|forced| !forced.is_empty())
    });
    assert!(proxy.has_lost_all());
    assert_eq!(
        game.world().get::<ForcedDrops>(ann).unwrap().iter().count(),
        1
    );
}

#[test]
#[ignore = "needs the server of .ci/postgres"]
fn postgres_loses_an_answer_and_stays_away_until_results_are_recovered() {
    let database = Database::postgres();
    let proxy = Proxy::start(&database);
    let config = StoreConfig::new(&proxy.url, "a").with_timeout(Duration::from_secs(1));
    let mut game = Game::new(
        &database,
        Some(config.with_manual_acknowledgement()),
        BANNER,
    );
    let ann = game.join("ann");
    game.kill(Slain::by(ann));
    game.drain();
    proxy.refuses.store(true, Ordering::SeqCst);
    proxy.lose_next_commit();
    game.kill(Slain::by(ann));
    game.until(|game| !game.is_ready());
    // A server looks for pending results once in three leases.
    std::thread::sleep(Duration::from_secs(4));
    proxy.refuses.store(false, Ordering::SeqCst);
    game.drain();
    game.assert_dropped(2);
}
