//! What one or two connections see.

use std::{collections::HashMap, time::Duration};

use bevy_loot::{
    Actor, Encounter, Generator, LootId, LootMemory, LootState, PlayerLoot, Roller,
    state::{Assignment, ForcedDrop, OwnedItems, PlayerState},
    store::{Request, Store, StoreError, StoredRoll},
};
use rand::RngExt;

use crate::support::{BANNER, Database, SEED, party, request, table};

on_both_databases!(
    a_store_gives_the_drops_of_a_roller,
    a_repeat_returns_the_first_result_after_an_edit,
    another_request_with_the_same_id_is_a_conflict,
    a_batch_rolls_a_repeated_id_once,
    a_result_is_pending_until_it_is_acknowledged,
    only_old_acknowledged_results_are_pruned,
    stock_follows_the_databases_clock,
    a_pool_without_a_start_opens_at_its_first_drop,
    the_worlds_variables_and_decks_are_shared,
    an_edit_happens_once,
    a_player_moves_in_and_restarts,
    offers_own_nothing_and_keep_forced_drops,
    erasing_a_player_keeps_the_partys_drops,
    ids_are_only_text,
    servers_use_the_seed_of_the_database,
);

/// Uses every kind of state. `tolls` is read only by a prop.
const EVERYTHING: &str = r##"(
    pity: {"gem": (hard: 9)},
    stock: {"crowns": (total: 40, slices: 4, slice_seconds: 50, repeat_seconds: 250)},
    variables: {
        "pelts": (max: 5, reset_seconds: 70),
        "raids": (max: 1000, per: "world", reset_seconds: 90),
        "tolls": (max: 1000, per: "world"),
    },
    decks: {"own": (), "shared": (per: "world")},
    drops: [
        (item: "gem", chance: "10%", pity: "gem"),
        (item: "crown", chance: "40%", amount: "1-3", stock: "crowns"),
        (item: "pelt", chance: "50%", when: "pelts < 5", update: {"pelts": "pelts + 1"}),
        (item: "flag", chance: "30%", amount: "=raids + 1", update: {"raids": "raids + 1"}),
        (item: "ticket", props: {"toll": (formula: "tolls")}),
        (item: "trophy", when: "kills == 5"),
        (deck: "own", pick: [(item: "a"), (weight: 3, item: "b")]),
        (deck: "shared", pick: [(item: "c"), (weight: 4, item: "d")]),
        (each_player: "roll", skip_owned: true, chance: "20%", pick: [(item: "x"), (item: "y"), (item: "z")]),
    ],
)"##;

fn a_store_gives_the_drops_of_a_roller(database: &Database) {
    let tables = [
        table(EVERYTHING),
        bevy_loot::Table::parse(
            "rat.loot.ron",
            r#"(drops: [(item: "tail", amount: "1-99")])"#,
        )
        .unwrap(),
    ];
    for &generator in Generator::ALL {
        let mut store = Store::open(database.config("a").with_generator(generator)).unwrap();
        let mut roller = Roller::from(LootState::new(SEED, generator));
        store.set_variable("tolls", 12).unwrap();
        roller.state_mut().memory_mut().set_variable("tolls", 12);
        roller
            .state_mut()
            .set_player_seed(&"cy".into(), Some("daily".into()));
        let mut states: HashMap<LootId, PlayerState> = HashMap::new();
        let mut rng = bevy_loot::rng::Keyed::new(1, "test", 0);
        let mut clock = 0.0;
        for batch in 0..40 {
            let (mut requests, mut expected) = (Vec::new(), Vec::new());
            for index in 0..rng.random_range(1..8) {
                clock += 3.0;
                let table = &tables[usize::from(rng.random_range(0..4) == 0)];
                let parties: [&[&str]; 5] = [
                    &["ann"],
                    &["bob"],
                    &["cy", "ann"],
                    &["bob", "ann", "cy"],
                    &[],
                ];
                let players = parties[rng.random_range(0..5)];
                let mut encounter = party(players);
                if rng.random_range(0..4) == 0 || players.is_empty() && rng.random() {
                    encounter.source = Actor::player().with_id("chest");
                }
                if rng.random_range(0..8) == 0 {
                    encounter = encounter.reroll();
                }
                let assignments = [
                    Assignment::Killer,
                    Assignment::InTurn,
                    Assignment::Unclaimed,
                ];
                let assignment = assignments[rng.random_range(0..3)];
                let mut request =
                    Request::new(format!("{batch}-{index}"), table, encounter.clone())
                        .with_clock(clock)
                        .with_assignment(assignment);
                if players.contains(&"cy") {
                    request = request.with_player_seed("cy", "daily");
                }
                requests.push(request);

                for actor in encounter.players.iter_mut().chain([&mut encounter.source]) {
                    if let Some(state) = actor.id.as_ref().and_then(|id| states.get(id)) {
                        actor.set_state(state.clone());
                    }
                }
                if table.dependencies().owned {
                    for player in &mut encounter.players {
                        player.owned.get_or_insert_default();
                    }
                }
                roller.state_mut().set_clock(clock);
                roller.roll(table, &mut encounter);
                let rolled = roller.assign(&encounter, assignment);
                expected.push((rolled.stacks.clone(), rolled.draws.clone()));
                encounter.collect(&rolled.stacks);
                for actor in encounter.players.iter().chain([&encounter.source]) {
                    states.extend(actor.id.clone().map(|id| (id, actor.state())));
                }
            }
            let results = store
                .roll_batch(&requests)
                .unwrap()
                .into_iter()
                .map(Result::unwrap);
            let results: Vec<_> = results.map(|roll| (roll.stacks, roll.draws)).collect();
            assert_eq!(results, expected, "{generator}, batch {batch}");
        }
        assert_eq!(states.len(), 4);
        for (id, state) in states {
            assert_eq!(
                store.player(&id).unwrap(),
                roller.state().copy_player(&id, state)
            );
        }
        for table in ["loot_meta", "loot_state", "loot_rolls", "loot_history"] {
            database.sql(&format!("DROP TABLE {table}"));
        }
    }
}

fn items(roll: &StoredRoll) -> Vec<&str> {
    roll.stacks
        .iter()
        .map(|stack| stack.item.as_str())
        .collect()
}

fn ids(rolls: Result<Vec<StoredRoll>, StoreError>) -> Vec<String> {
    rolls
        .unwrap()
        .into_iter()
        .map(|roll| roll.request)
        .collect()
}

fn misses(store: &mut Store, player: &str) -> u64 {
    let loot = store.player(&player.into()).unwrap();
    loot.state.pity.unwrap_or_default().misses("star")
}

fn a_repeat_returns_the_first_result_after_an_edit(database: &Database) {
    let order = |table, luck| Request::new("order", table, party(&["ann"]).with_fact("luck", luck));
    let (before, after) = (
        table(BANNER),
        table(r#"(id: "new", drops: [(item: "coal")])"#),
    );
    let first = database.open("a").roll(&order(&before, 0.1)).unwrap();
    let stored = database.dump();
    let again = database.open("b").roll(&order(&after, 0.2)).unwrap();
    assert_eq!((first.is_repeat, again.is_repeat), (false, true));
    assert_eq!(items(&again), ["dust"]);
    assert_eq!((again.stacks, again.draws), (first.stacks, first.draws));
    assert_eq!(
        (again.number, again.time, again.server),
        (first.number, first.time, first.server)
    );
    assert_eq!(database.dump(), stored);
}

fn another_request_with_the_same_id_is_a_conflict(database: &Database) {
    let banner = table(BANNER);
    let other = bevy_loot::Table::parse("other.loot.ron", BANNER).unwrap();
    let mut store = database.open("a");
    store.roll(&request("order", &banner, &["ann"])).unwrap();
    let stored = database.dump();
    let with = |encounter: Encounter| Request::new("order", &banner, encounter);
    for (request, difference) in [
        (request("order", &other, &["ann"]), "another table"),
        (request("order", &banner, &["bob"]), "other players"),
        (request("order", &banner, &["bob", "ann"]), "other players"),
        (with(party(&["ann"]).opening()), "another kind"),
        (with(party(&["ann"])).offers(), "another kind"),
    ] {
        let error = store.roll(&request).unwrap_err();
        assert!(matches!(error, StoreError::Conflict { .. }));
        assert!(error.to_string().contains(difference), "{error}");
    }
    assert_eq!(database.dump(), stored);
}

fn a_batch_rolls_a_repeated_id_once(database: &Database) {
    let banner = table(BANNER);
    let mut store = database.open("a");
    let requests = [("1", "ann"), ("1", "ann"), ("1", "bob"), ("2", "ann")];
    let requests = requests.map(|(id, player)| request(id, &banner, &[player]));
    let results = store.roll_batch(&requests).unwrap();
    let [
        Ok(first),
        Ok(repeat),
        Err(StoreError::Conflict { .. }),
        Ok(second),
    ] = &results[..]
    else {
        panic!("{results:?}");
    };
    assert_eq!(
        (&first.stacks, first.number),
        (&repeat.stacks, repeat.number)
    );
    assert!(repeat.is_repeat && second.number > first.number);
    assert_eq!(misses(&mut store, "ann"), 2);
    assert_eq!(database.sql("SELECT key FROM loot_state"), ["player/ann"]);
    assert!(store.roll_batch(&[]).unwrap().is_empty());
}

fn a_result_is_pending_until_it_is_acknowledged(database: &Database) {
    let banner = table(BANNER);
    let mut rolled = Vec::new();
    for (server, id) in [("a", "z"), ("b", "y"), ("a", "x")] {
        let request = request(id, &banner, &["ann"]).with_position([1.0, f32::NAN, 3.0]);
        rolled.push(database.open(server).roll(&request).unwrap());
    }
    let mut store = database.open("a");
    let pending = store.pending("a").unwrap();
    assert_eq!(
        (&pending[0].stacks, pending[0].position),
        (&rolled[0].stacks, [1.0, 0.0, 3.0])
    );
    assert_eq!(ids(Ok(pending)), ["z", "x"]);

    assert_eq!(
        store.acknowledge(&["z", "z", "unknown", "\0"]).unwrap(),
        ["z"]
    );
    assert!(database.open("b").acknowledge(&["z"]).unwrap().is_empty());
    assert_eq!(ids(store.pending("a")), ["x"]);
    assert_eq!(ids(store.pending("b")), ["y"]);
    assert!(
        !store
            .roll(&request("z", &banner, &["ann"]))
            .unwrap()
            .is_pending
    );
    assert_eq!(ids(store.history(&"ann".into(), 2)), ["x", "y"]);
}

fn only_old_acknowledged_results_are_pruned(database: &Database) {
    let banner = table(BANNER);
    let mut store = database.open("a");
    for id in ["29 days", "31 days", "pending"] {
        store.roll(&request(id, &banner, &["ann"])).unwrap();
    }
    store.acknowledge(&["29 days", "31 days"]).unwrap();
    database.sql("UPDATE loot_rolls SET time = time - 29 * 86400");
    database.sql("UPDATE loot_rolls SET time = time - 2 * 86400 WHERE request <> '29 days'");
    assert_eq!(store.prune().unwrap(), 1);
    assert_eq!(ids(store.history(&"ann".into(), 9)), ["pending", "29 days"]);
    assert_eq!(database.count("loot_history"), 2);

    let short = database
        .config("a")
        .with_retention(Duration::from_secs(3600));
    assert_eq!(Store::open(short).unwrap().prune().unwrap(), 1);
    assert!(
        !store
            .roll(&request("29 days", &banner, &["ann"]))
            .unwrap()
            .is_repeat
    );
}

fn stock_follows_the_databases_clock(database: &Database) {
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let event = |start: u64| {
        table(&format!(
            r#"(stock: {{"crowns": (total: 6, start: {start}, slices: 2, slice_seconds: 3600)}},
                drops: [(item: "crown", amount: 2, stock: "crowns")])"#
        ))
    };
    let (open, later) = (event(now - 60), event(now + 600));
    let mut store = database.open("a");
    let mut crowns = |id: &str, table| {
        let roll = store.roll(&request(id, table, &["ann"])).unwrap();
        roll.stacks.iter().map(|stack| stack.amount).sum::<u64>()
    };
    assert_eq!(crowns("early", &later), 0);
    assert_eq!(["1", "2", "3"].map(|id| crowns(id, &open)), [2, 1, 0]);
    assert_eq!(
        store.world().unwrap().stock(&open, "crowns").unwrap().left,
        0
    );
    database.open("b").reset_pool("crowns").unwrap();
    assert_eq!(
        store.world().unwrap().stock(&open, "crowns").unwrap().left,
        3
    );
}

fn a_pool_without_a_start_opens_at_its_first_drop(database: &Database) {
    let fair = table(
        r#"(stock: {"crowns": (total: 5, slices: 2, slice_seconds: 3600)},
            drops: [(item: "crown", amount: 9, stock: "crowns")])"#,
    );
    let mut store = database.open("a");
    assert_eq!(
        store.world().unwrap().stock(&fair, "crowns").unwrap().left,
        2
    );
    let first = store.roll(&request("first", &fair, &["ann"])).unwrap();
    assert_eq!(first.stacks[0].amount, 2);
    let level = store.world().unwrap().stock(&fair, "crowns").unwrap();
    assert_eq!(
        (level.left, level.next_refill),
        (0, Some(first.time + 3600.0))
    );

    let crowns = |seconds: f64| {
        let later = request(seconds.to_string(), &fair, &["bob"]).with_clock(first.time + seconds);
        let roll = database.open("b").roll(&later).unwrap();
        roll.stacks.iter().map(|stack| stack.amount).sum::<u64>()
    };
    assert_eq!([3599.0, 3601.0, 3602.0, 7201.0].map(crowns), [0, 3, 0, 0]);
    store.reset_pool("crowns").unwrap();
    assert_eq!([9000.0, 12599.0, 12601.0].map(crowns), [2, 0, 3]);
}

fn the_worlds_variables_and_decks_are_shared(database: &Database) {
    let raffle = table(
        r#"(variables: {"sold": (max: 99, per: "world")}, decks: {"box": (per: "world", refill: false)},
            drops: [(deck: "box", pick: [(item: "a"), (item: "b"), (item: "c")], update: {"sold": "sold + 1"})])"#,
    );
    let mut stores = ["a", "b"].map(|server| database.open(server));
    let mut won = Vec::new();
    for (index, player) in ["ann", "bob", "cy", "dee"].into_iter().enumerate() {
        let roll = stores[index % 2]
            .roll(&request(player, &raffle, &[player]))
            .unwrap();
        won.extend(roll.stacks.iter().map(|stack| stack.item.as_str()));
    }
    won.sort_unstable();
    assert_eq!(won, ["a", "b", "c"]);
    let none = LootMemory::default();
    assert_eq!(
        stores[0].world().unwrap().variable(&raffle, "sold", &none),
        Some(3)
    );
    stores[1].refill_deck("box").unwrap();
    assert_eq!(
        stores[0]
            .world()
            .unwrap()
            .deck(&raffle, "box", &none)
            .unwrap()
            .left(),
        3
    );
}

fn an_edit_happens_once(database: &Database) {
    let nothing = table("(drops: [])");
    let mut store = database.open("a");
    let give = |state: &mut PlayerState| state.forced.push(ForcedDrop::new("gift"));
    for _ in 0..2 {
        store.edit_player("ticket-4", &"ann".into(), give).unwrap();
    }
    assert_eq!(
        items(&store.roll(&request("1", &nothing, &["ann"])).unwrap()),
        ["gift"]
    );
    assert!(
        store
            .roll(&request("2", &nothing, &["ann"]))
            .unwrap()
            .stacks
            .is_empty()
    );
    let conflicts = [
        store
            .roll(&request("ticket-4", &nothing, &["ann"]))
            .unwrap_err(),
        store.edit_player("1", &"ann".into(), give).unwrap_err(),
        store
            .edit_player("ticket-4", &"bob".into(), give)
            .unwrap_err(),
    ];
    assert!(
        conflicts
            .iter()
            .all(|error| matches!(error, StoreError::Conflict { .. }))
    );
}

fn a_player_moves_in_and_restarts(database: &Database) {
    let banner = table(BANNER);
    let ann = LootId::new("ann");
    let mut roller = Roller::new(SEED);
    let mut encounter = party(&["ann"]);
    let first = roller.roll(&banner, &mut encounter).stacks.clone();
    let mut store = database.open("a");
    store
        .put_player(
            &roller
                .state()
                .copy_player(&ann, encounter.players[0].state()),
        )
        .unwrap();
    let second = store.roll(&request("2", &banner, &["ann"])).unwrap();
    assert_eq!(second.stacks, roller.roll(&banner, &mut encounter).stacks);

    // A roll without pity leaves the counters as they are.
    let without_pity = Encounter::by(Actor::default().with_id("ann"));
    store
        .roll(&Request::new("3", &banner, without_pity))
        .unwrap();
    assert_eq!(misses(&mut store, "ann"), 2);

    store.restart_player(&ann).unwrap();
    assert_eq!(store.player(&ann).unwrap(), PlayerLoot::new("ann"));
    assert_eq!(
        store.roll(&request("4", &banner, &["ann"])).unwrap().stacks,
        first
    );
}

fn offers_own_nothing_and_keep_forced_drops(database: &Database) {
    let shop = table(r#"(id: "shop", drops: [(skip_owned: true, pick: [(item: "hat")])])"#);
    let mut store = database.open("a");
    let promise = |state: &mut PlayerState| {
        state.forced.push(ForcedDrop::new("gift"));
        state.forced.push(ForcedDrop::new("deal").only_from("shop"));
    };
    store
        .edit_player("promise", &"ann".into(), promise)
        .unwrap();
    let offers = store.roll(&request("1", &shop, &["ann"]).offers()).unwrap();
    let mut offered = items(&offers);
    offered.sort_unstable();
    assert_eq!(offered, ["deal", "hat"]);
    let state = store.player(&"ann".into()).unwrap().state;
    assert_eq!(state.owned, Some(OwnedItems::default()));
    assert_eq!(state.forced, ForcedDrop::new("gift").into());
    assert!(store.pending("a").unwrap().is_empty());
}

fn erasing_a_player_keeps_the_partys_drops(database: &Database) {
    let banner = table(BANNER);
    let mut store = database.open("a");
    let alone = Encounter::by(
        Actor::player()
            .with_id("annabel")
            .with_fact("town", "Annaberg"),
    );
    let alone = Request::new("alone", &banner, alone);
    store.roll(&alone).unwrap();
    let together = store
        .roll(&request("together", &banner, &["annabel", "bob"]))
        .unwrap();

    assert!(store.erase_player(&"annabel".into()).unwrap());
    assert!(!store.erase_player(&"annabel".into()).unwrap());
    assert!(matches!(
        store.roll(&alone),
        Err(StoreError::Conflict { .. })
    ));
    let dump = database.dump().concat();
    assert!(!dump.to_lowercase().contains("annabe"), "{dump}");
    let [pending] = &store.pending("a").unwrap()[..] else {
        panic!("only the party's roll is pending");
    };
    assert_eq!(pending.stacks, together.stacks[1..]);
    assert_eq!(pending.recipient(&pending.stacks[0]), Some(&"bob".into()));
    assert_eq!(misses(&mut store, "bob"), 1);
}

fn ids_are_only_text(database: &Database) {
    let banner = table(BANNER);
    let long = "é".repeat(250);
    let names = [
        "ann",
        "Ann",
        "ann ",
        "O'Neil\"; --",
        "{a,b}\\",
        "NULL",
        "007",
        "7",
        "%_",
        "王\n",
        &long,
    ];
    for name in names {
        let mut store = database.open(name);
        assert!(
            !store
                .roll(&request(name, &banner, &[name]))
                .unwrap()
                .is_repeat
        );
        assert_eq!(misses(&mut store, name), 1);
        assert_eq!(ids(store.history(&name.into(), 9)), [name]);
        assert_eq!(ids(store.pending(name)), [name]);
        assert_eq!(store.acknowledge(&[name]).unwrap(), [name]);
    }
}

fn servers_use_the_seed_of_the_database(database: &Database) {
    let unseeded = || bevy_loot::store::StoreConfig::new(&database.url, "a");
    let seed = || {
        Store::open(unseeded())
            .unwrap()
            .world()
            .unwrap()
            .seed()
            .to_string()
    };
    let first = seed();
    assert_eq!((first.len(), seed()), (32, first.clone()));

    let error = Store::open(unseeded().with_seed(1))
        .unwrap_err()
        .to_string();
    assert!(
        error.contains("another seed") && !error.contains(&first),
        "{error}"
    );
    let error = Store::open(unseeded().with_generator(Generator::Balatro)).unwrap_err();
    assert!(
        error.to_string().contains("its generator is keyed"),
        "{error}"
    );
}
