//! A Bevy game pays each kill once, and pays what is stored.

use std::time::Duration;

use bevy::{prelude::*, time::TimeUpdateStrategy};
use bevy_loot::{Stack, prelude::*, state::OwnedItems, store::StoreError};

use crate::{
    game::Game,
    support::{Database, request, table},
};

on_both_databases!(
    a_game_that_never_acknowledges_pays_once,
    a_reader_in_fixed_update_has_each_drop_that_is_acknowledged,
    a_buff_is_stored_and_applied_once,
    a_result_that_no_observer_has_seen_is_edited_at_the_next_start,
    what_an_observer_swaps_is_what_the_player_owns,
    a_paid_pull_is_retried_after_its_facts_have_changed,
    a_paid_pull_is_retried_after_its_chest_is_gone,
    a_change_while_the_app_closes_is_stored,
    results_that_a_closing_server_left_are_paid_without_a_restart,
    a_second_server_waits_for_the_name,
    a_server_that_has_lost_its_name_pays_nothing,
    a_server_that_closes_without_its_name_loses_no_death,
    the_readmes_hero_has_pity_without_an_id,
);

const GOLD: &str = r#"(drops: [(item: "gold", amount: 10)])"#;
const NOTHING: [[u64; 0]; 2] = [[], []];

fn by_hand(database: &Database, server: &str) -> Game {
    let config = database.config(server).with_manual_acknowledgement();
    Game::new(database, Some(config), GOLD)
}

fn multiply(game: &mut Game, factor: u64) {
    game.add_observer(move |mut before: On<BeforeDrops>| before.stacks[0].amount *= factor);
}

/// The amounts that the game was shown, and those that it was told to grant.
fn amounts(game: &mut Game) -> [Vec<u64>; 2] {
    let shown = game.take::<DropEvent>().into_iter().map(|drop| drop.amount);
    let committed = game.take::<RollCommitted>().into_iter();
    let pending = committed.filter(|one| one.roll.is_pending);
    let granted = pending.flat_map(|one| one.roll.stacks);
    [shown.collect(), granted.map(|one| one.amount).collect()]
}

fn waits_for_name(game: &mut Game) -> bool {
    let status = game.store().status();
    matches!(
        status,
        StoreStatus::Unavailable(StoreError::NameInUse { .. })
    )
}

fn a_game_that_never_acknowledges_pays_once(database: &Database) {
    let mut game = Game::start(database, "a", GOLD);
    assert_eq!(game.farm("ann"), "gold x10");
    let request = game.take::<RollCommitted>().remove(0).roll.request;
    assert_eq!(game.take::<LootRolled>()[0].request, Some(request));
    game.exit();

    database.sql("UPDATE loot_rolls SET time = 0");
    let mut game = Game::start(database, "a", GOLD);
    game.log_in("ann");
    assert_eq!(amounts(&mut game), NOTHING);
    game.until(|_| database.count("loot_rolls") == 0);
}

fn a_reader_in_fixed_update_has_each_drop_that_is_acknowledged(database: &Database) {
    #[derive(Resource, Default)]
    struct Gold(u64);
    let plugin = LootPlugin::new(FixedUpdate).with_store(database.config("a"));
    let mut game = Game::with_plugin(database, plugin, GOLD);
    let pay = |mut drops: MessageReader<DropEvent>, mut gold: ResMut<Gold>| {
        gold.0 += drops.read().map(|drop| drop.amount).sum::<u64>();
    };
    // Most frames have no fixed step.
    game.init_resource::<Gold>()
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(3)))
        .add_systems(FixedUpdate, pay.before(LootSystems::Roll));
    let ann = game.join("ann");
    game.kill(Slain::by(ann));
    game.until(|game| !game.take::<DropEvent>().is_empty());
    assert_eq!(game.world().resource::<Gold>().0, 10);
}

fn a_buff_is_stored_and_applied_once(database: &Database) {
    let mut game = by_hand(database, "a");
    multiply(&mut game, 2);
    let ann = game.join("ann");
    game.kill(Slain::by(ann));
    game.drain();
    assert_eq!(amounts(&mut game), [[20], [20]]);
    // This one is still under way when the app closes.
    game.kill(Slain::by(ann));
    game.exit();

    let mut game = by_hand(database, "a");
    multiply(&mut game, 3);
    game.log_in("ann");
    assert_eq!(amounts(&mut game), [[20, 20], [20, 20]]);
    let history = database.open("b").history(&"ann".into(), 9).unwrap();
    assert!(history.iter().all(|roll| roll.stacks[0].amount == 20));
}

fn a_result_that_no_observer_has_seen_is_edited_at_the_next_start(database: &Database) {
    let mut game = by_hand(database, "a");
    multiply(&mut game, 2);
    let ann = game.log_in("ann");
    game.kill(Slain::by(ann));
    game.frame();
    // With no `AppExit`, the observer never runs.
    drop(game);
    for factor in [3, 5] {
        let mut game = by_hand(database, "a");
        multiply(&mut game, factor);
        game.log_in("ann");
        assert_eq!(amounts(&mut game), [[30], [30]]);
    }
}

fn what_an_observer_swaps_is_what_the_player_owns(database: &Database) {
    let rules = r#"(drops: [(item: "sword", skip_owned: true)])"#;
    let mut game = Game::start(database, "a", rules);
    let swap = |mut before: On<BeforeDrops>| before.stacks = vec![Stack::new("axe", 1)];
    let observer = game.world_mut().add_observer(swap).id();
    assert_eq!(game.farm("ann"), "axe x1");
    let ann = game.log_in("ann");
    let owned = game.world().get::<OwnedItems>(ann).unwrap();
    assert!(owned.contains("axe") && !owned.contains("sword"));
    game.world_mut().despawn(observer);
    assert_eq!(game.farm("ann"), "sword x1");
}

fn a_paid_pull_is_retried_after_its_facts_have_changed(database: &Database) {
    let rules = r#"(facts: {"level": 1}, drops: [(item: "gold", amount: "=level")])"#;
    let mut game = Game::start(database, "a", rules);
    let (ann, bob) = (game.join("ann"), game.join("bob"));
    let pull = Opening::table("t.loot.ron").by(ann);
    let world = game.world_mut();
    world.open_loot_once("order-17", pull.clone().with_fact("level", 3));
    world.open_loot_once("order-17", pull.with_fact("level", 4).with_party([bob]));
    game.drain();
    let answers = game.take::<RollCommitted>().into_iter();
    let answers = answers.map(|one| (one.roll.stacks[0].amount, one.roll.is_pending));
    assert_eq!(answers.collect::<Vec<_>>(), [(3, true), (3, false)]);
    assert_eq!(game.take::<DropEvent>().len(), 1);
    assert!(game.take::<StoreFailed>().is_empty());
}

fn a_paid_pull_is_retried_after_its_chest_is_gone(database: &Database) {
    let mut game = Game::start(database, "a", GOLD);
    let (ann, bob, table) = (game.join("ann"), game.join("bob"), game.table.clone());
    let world = game.world_mut();
    let chest = world.spawn(table).id();
    world.open_loot_once("order-17", Opening::entity(chest).by(ann));
    world.despawn(chest);
    for (request, player) in [("order-17", ann), ("order-17", bob), ("order-18", ann)] {
        world.open_loot_once(request, Opening::entity(chest).by(player));
    }
    game.drain();
    let answers = game.take::<RollCommitted>().into_iter();
    let answers = answers.map(|one| (one.roll.stacks[0].amount, one.roll.is_pending));
    assert_eq!(answers.collect::<Vec<_>>(), [(10, true), (10, false)]);
    assert_eq!(game.take::<DropEvent>().len(), 1);
    assert_eq!(game.take::<StoreFailed>().len(), 2);
}

fn a_change_while_the_app_closes_is_stored(database: &Database) {
    let mut game = Game::start(database, "a", GOLD);
    let ann = game.log_in("ann");
    game.add_observer(|_: On<BeforeDrops>, mut pity: Single<&mut Pity>| {
        pity.set_misses("star", 7);
    });
    game.kill(Slain::by(ann));
    game.world_mut().write_message(AppExit::Success);
    game.update();
    assert!(game.store().is_idle());
    let stored = database.open("b").player(&"ann".into()).unwrap();
    assert_eq!(stored.state.pity.unwrap().misses("star"), 7);
}

fn results_that_a_closing_server_left_are_paid_without_a_restart(database: &Database) {
    let config = database.config("a").with_timeout(Duration::from_secs(1));
    let mut holder = Game::new(database, Some(config), GOLD);
    holder.log_in("ann");
    let left = request("left", &table(GOLD), &["bob"]);
    database.open("a").roll(&left).unwrap();
    holder.until(|_| database.count("loot_rolls WHERE pending") == 0);
    assert_eq!(amounts(&mut holder), [[10], [10]]);
}

#[test]
fn a_result_whose_acknowledgement_is_refused_is_not_paid_again() {
    let database = &Database::sqlite();
    let config = database.config("a").with_timeout(Duration::from_secs(1));
    let mut game = Game::new(database, Some(config), GOLD);
    game.log_in("ann");
    database
        .sql("CREATE TRIGGER no BEFORE UPDATE ON loot_rolls BEGIN SELECT RAISE(ABORT, 'no'); END");
    assert_eq!(game.farm("ann"), "gold x10");
    game.until(|game| !game.take::<StoreFailed>().is_empty());
    // Its drop shows that the server has looked for pending results again.
    let left = request("left", &table(r#"(drops: [(item: "gem")])"#), &["bob"]);
    database.open("a").roll(&left).unwrap();
    let mut paid = Vec::new();
    game.until(|game| {
        paid.extend(
            game.take::<DropEvent>()
                .iter()
                .map(|drop| drop.item.as_str()),
        );
        paid.contains(&"gem")
    });
    assert_eq!(paid, ["gem"]);
}

fn a_second_server_waits_for_the_name(database: &Database) {
    let mut old = by_hand(database, "a");
    assert_eq!(old.farm("ann"), "gold x10");
    let mut new = by_hand(database, "a");
    let bob = new.join("bob");
    new.kill(Slain::by(bob));
    new.until(waits_for_name);
    assert_eq!(amounts(&mut new), NOTHING);

    let request = old.take::<RollCommitted>().remove(0).roll.request;
    old.store().acknowledge(request);
    old.exit();
    new.drain();
    let [drop] = &new.take::<DropEvent>()[..] else {
        panic!("the new server pays only its own kill");
    };
    assert_eq!(drop.recipient, Some(bob));
}

fn a_server_that_has_lost_its_name_pays_nothing(database: &Database) {
    let config = database.config("a").with_timeout(Duration::from_secs(1));
    let mut stalled = Game::new(database, Some(config.clone()), GOLD);
    let ann = stalled.log_in("ann");
    stalled.kill(Slain::by(ann));
    stalled.frame();
    let mut other = Game::start(database, "b", GOLD);
    other.until(|_| database.count("loot_rolls WHERE pending") == 1);

    // Another takes the name, as if this server had been cut off, pays the kill, and crashes.
    let mut rival = database.open("a");
    other.until(|_| {
        database.sql("DELETE FROM loot_state WHERE key = 'server/a'");
        rival.hold_name().is_ok()
    });
    let pending = rival.pending("a").unwrap();
    rival.acknowledge(&[&pending[0].request]).unwrap();
    std::thread::sleep(Duration::from_secs(1));
    stalled.until(waits_for_name);
    assert_eq!(amounts(&mut stalled), NOTHING);

    // The rival never gives the name up, so its time must run out.
    stalled.drain();
    assert_eq!(amounts(&mut stalled), NOTHING);
    assert_eq!(stalled.farm("ann"), "gold x10");
}

fn a_server_that_closes_without_its_name_loses_no_death(database: &Database) {
    let mut old = database.open("a");
    old.hold_name().unwrap();
    let mut game = Game::start(database, "a", GOLD);
    let ann = game.join("ann");
    game.until(|game| waits_for_name(game) && game.loot(|loot| loot.is_settled()));
    game.kill(Slain::by(ann));
    game.exit();
    old.release_name().unwrap();

    let mut game = Game::start(database, "a", GOLD);
    game.log_in("ann");
    assert_eq!(amounts(&mut game), [[10], [10]]);
}

fn the_readmes_hero_has_pity_without_an_id(database: &Database) {
    let rules = r#"(
        pity: {"star": (hard: 3)},
        variables: {"keys": (max: 1)},
        drops: [
            (item: "star", chance: "1/1000000000", pity: "star"),
            (item: "key", when: "keys < 1", update: {"keys": "keys + 1"}),
        ],
    )"#;
    let mut items = Vec::new();
    for _ in 0..2 {
        let mut game = Game::start(database, "a", rules);
        let hero = game.world_mut().spawn(Pity::default()).id();
        game.kill(Slain::by(hero));
        game.kill(Slain::default());
        game.drain();
        items.extend(game.take::<DropEvent>().into_iter().map(|drop| drop.item));
        game.exit();
    }
    assert_eq!(items, ["key", "star"]);
}
