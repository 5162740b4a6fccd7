//! A database or a request that is wrong gives a clear error, and nothing changes.

use std::{net::TcpListener, time::Duration};

use bevy_loot::{
    Encounter, PlayerLoot,
    store::{Request, Store, StoreConfig, StoreError},
};
use bevy_loot_core::internal::drivers::rusqlite;

use crate::support::{BANNER, Database, Proxy, assert_says, request, table};

on_both_databases!(
    a_newer_schema_is_refused,
    a_damaged_row_fails_only_its_requests,
    a_damaged_result_is_not_rolled_again,
    a_request_that_cannot_be_stored_fails_alone,
    a_failed_write_leaves_nothing_half_done,
    an_empty_database_is_not_set_up_for_reading,
);

const FAIR: &str = r#"(
    stock: {"crowns": (total: 9)},
    variables: {"sold": (max: 99, per: "world")},
    drops: [(item: "crown", stock: "crowns", update: {"sold": "sold + 1"})],
)"#;

fn a_newer_schema_is_refused(database: &Database) {
    let banner = table(BANNER);
    let mut running = database.open("a");
    running.roll(&request("1", &banner, &["ann"])).unwrap();
    database.sql("UPDATE loot_meta SET version = 2");
    let stored = database.dump();
    let message = "has schema version 2, and this build reads up to version 1";
    assert_says(Store::open(database.config("a")), message);
    assert_says(running.roll(&request("2", &banner, &["bob"])), message);
    assert_says(running.acknowledge(&["1"]), message);
    assert_says(running.erase_player(&"ann".into()), message);
    assert_eq!(database.dump(), stored);

    database.sql("DELETE FROM loot_meta");
    assert_says(Store::open(database.config("a")), "the row of `loot_meta`");
    assert_eq!(database.count("loot_meta"), 0);
}

fn a_damaged_row_fails_only_its_requests(database: &Database) {
    let (fair, banner) = (table(FAIR), table(BANNER));
    let mut store = database.open("a");
    store.roll(&request("first", &fair, &["ann"])).unwrap();
    let newer = PlayerLoot::new("ann")
        .to_json()
        .replace("\"version\":2", "\"version\":99");
    let other_name = r#"{"variables":{"x":{"value":1,"since":null}},"decks":{}}"#;
    let cases = [
        ("player/ann", "{\"version\":2,\"id", "the player \"ann\""),
        (
            "player/ann",
            &PlayerLoot::new("bob").to_json(),
            "it has the id \"bob\"",
        ),
        ("player/ann", &newer, "version 99"),
        ("world/pool/crowns", "", "the pool \"crowns\""),
        (
            "world/pool/crowns",
            r#"{"latest":0,"in_slice":2,"in_window":1}"#,
            "impossible",
        ),
        ("world/variable/sold", other_name, "the variable \"sold\""),
    ];
    for (index, (key, data, message)) in cases.into_iter().enumerate() {
        let row = format!("SELECT data FROM loot_state WHERE key = '{key}'");
        let set = |data: &str| {
            database.sql(&format!(
                "UPDATE loot_state SET data = '{data}' WHERE key = '{key}'"
            ))
        };
        let good = database.sql(&row).remove(0);
        set(data);
        let stored = database.dump();
        assert_says(store.roll(&request("next", &fair, &["ann"])), message);
        assert_eq!(database.dump(), stored);

        let batch = [
            request("next", &fair, &["ann"]),
            request(index.to_string(), &banner, &["bob"]),
        ];
        let results = store.roll_batch(&batch).unwrap();
        assert!(matches!(
            results[..],
            [Err(StoreError::Damaged { .. }), Ok(_)]
        ));
        assert_eq!(database.sql(&row), [data]);
        set(&good);
    }

    database.sql("UPDATE loot_state SET data = '?'");
    assert_says(store.world(), "the pool \"crowns\"");
    assert_says(
        store.edit_player("edit", &"ann".into(), |_| {}),
        "the player \"ann\"",
    );
    store.put_player(&PlayerLoot::new("ann")).unwrap();
    store.reset_pool("crowns").unwrap();
    store.set_variable("sold", 0).unwrap();
    assert_eq!(
        store
            .roll(&request("next", &fair, &["ann"]))
            .unwrap()
            .stacks
            .len(),
        1
    );
}

fn a_damaged_result_is_not_rolled_again(database: &Database) {
    let order = request("order", &table(BANNER), &["ann"]);
    let mut store = database.open("a");
    store.roll(&order).unwrap();
    database.sql("UPDATE loot_rolls SET data = substr(data, 1, 40)");
    let stored = database.dump();
    assert_says(store.roll(&order), "cannot read the request \"order\"");
    assert_says(store.pending("a"), "cannot read the request \"order\"");
    assert_eq!(database.dump(), stored);
}

fn a_request_that_cannot_be_stored_fails_alone(database: &Database) {
    let banner = table(BANNER);
    let mut store = database.open("a");
    let wrong = [
        (request("", &banner, &["ann"]), "1 to 500 bytes"),
        (
            request("x".repeat(501), &banner, &["ann"]),
            "this one has 501",
        ),
        (request("a\0", &banner, &["ann"]), "NUL"),
        (request("1", &banner, &["a\0"]), "NUL"),
        (request("1", &banner, &["ann", "ann"]), "in the party twice"),
        (
            request("1", &banner, &["ann"]).with_player_seed("bob", 1),
            "not one of its players",
        ),
        (Request::new("1", &banner, Encounter::solo()), "no `LootId`"),
    ];
    for (index, (wrong, message)) in wrong.into_iter().enumerate() {
        let good = request(format!("good-{index}"), &banner, &["cy"]);
        let mut results = store.roll_batch(&[wrong, good]).unwrap();
        assert!(results.pop().unwrap().is_ok());
        assert_says(results.pop().unwrap(), message);
    }
    assert_eq!(database.sql("SELECT key FROM loot_state"), ["player/cy"]);
}

fn a_failed_write_leaves_nothing_half_done(database: &Database) {
    let fair = table(FAIR);
    let mut store = database.open("a");
    store.roll(&request("1", &fair, &["ann"])).unwrap();
    let stored = database.dump();
    // The databases write the tables in different orders, so each table takes a turn.
    for table in ["loot_state", "loot_rolls", "loot_history"] {
        if database.file().is_some() {
            database.sql(&format!(
                "CREATE TRIGGER broken BEFORE INSERT ON {table} BEGIN SELECT RAISE(ABORT, 'broken'); END"
            ));
        } else {
            let check = if table == "loot_state" {
                "data IS NULL"
            } else {
                "false"
            };
            database.sql(&format!(
                "ALTER TABLE {table} ADD CONSTRAINT broken CHECK ({check}) NOT VALID"
            ));
        }
        assert_says(store.roll(&request("2", &fair, &["ann", "bob"])), "broken");
        assert_eq!(database.dump(), stored);
        match database.file() {
            Some(_) => database.sql("DROP TRIGGER broken"),
            None => database.sql(&format!("ALTER TABLE {table} DROP CONSTRAINT broken")),
        };
    }
    assert!(
        !store
            .roll(&request("2", &fair, &["ann", "bob"]))
            .unwrap()
            .is_repeat
    );
}

fn an_empty_database_is_not_set_up_for_reading(database: &Database) {
    for _ in 0..2 {
        let result = Store::open(database.config("a").existing_only());
        assert!(matches!(result, Err(StoreError::Config { .. })));
    }
    assert_eq!(database.folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn a_wrong_url_is_explained_without_its_password() {
    for (url, message) in [
        ("loot.db", "must start with `sqlite:` or `postgres://`"),
        ("mysql://game:hunter2@db.invalid/loot", "must start with"),
        ("sqlite:", "write a file after"),
        ("sqlite:loot.db?mode=rwc", "takes no options"),
        (
            "postgres://game:hunter2@db.invalid:port/loot",
            "USER:PASSWORD@HOST",
        ),
        ("postgres://game:x@hunter2@db.invalid/loot", "`%40`"),
        ("postgres://game@db.invalid/loot?hunter2=1", "known options"),
        ("postgres://game:hunter2@", "USER:PASSWORD@HOST"),
    ] {
        let config = StoreConfig::new(url, "a").with_seed("hunter2");
        let error = Store::open(config.clone()).unwrap_err();
        let shown = format!("{error} {error:?} {config:?}");
        assert!(
            shown.contains(message) && !shown.contains("hunter2"),
            "{shown}"
        );
    }
}

#[test]
fn a_file_that_is_not_a_database_is_left_alone() {
    let database = Database::sqlite();
    let file = database.file().unwrap();
    std::fs::write(&file, BANNER).unwrap();
    assert_says(Store::open(database.config("a")), "file is not a database");
    assert_eq!(std::fs::read_to_string(&file).unwrap(), BANNER);

    let in_no_folder = format!("{}-missing/loot.db", database.url);
    assert_says(
        Store::open(StoreConfig::new(in_no_folder, "a")),
        "unable to open",
    );
    assert_eq!(database.folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn a_file_that_has_gone_is_not_replaced_by_a_new_world() {
    let database = Database::sqlite();
    let config = database.config("a").with_timeout(Duration::from_millis(50));
    let mut store = Store::open(config).unwrap();
    let order = request("1", &table(BANNER), &["ann"]);
    // After this failure it connects again.
    let other = rusqlite::Connection::open(database.file().unwrap()).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert_says(store.roll(&order), "locked");
    drop(other);
    std::fs::remove_file(database.file().unwrap()).unwrap();
    assert_says(store.roll(&order), "there is no file");
}

#[test]
fn a_locked_file_times_out() {
    let database = Database::sqlite();
    let config = database.config("a").with_timeout(Duration::from_millis(50));
    let mut store = Store::open(config).unwrap();
    let order = request("1", &table(BANNER), &["ann"]);
    let other = rusqlite::Connection::open(database.file().unwrap()).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert_says(store.roll(&order), "not available: database is locked");
    drop(other);
    assert!(!store.roll(&order).unwrap().is_repeat);
}

#[test]
fn a_server_that_never_answers_times_out() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!(
        "postgres://game:hunter2@{}/loot",
        silent.local_addr().unwrap()
    );
    let config = StoreConfig::new(url, "a").with_timeout(Duration::from_millis(50));
    assert_says(Store::open(config), "not available: no answer in 50ms");
}

#[test]
#[ignore = "needs the server of .ci/postgres"]
fn postgres_names_what_is_wrong_with_a_login() {
    let database = Database::postgres();
    let open = |url: String| Store::open(StoreConfig::new(url, "a"));
    let error = open(database.url.replace("secret", "hunter2")).unwrap_err();
    let shown = format!("{error} {error:?}");
    assert!(shown.contains("password authentication failed") && !shown.contains("hunter2"));
    assert_says(open(format!("{}x", database.url)), "does not exist");
    assert_says(open(format!("{}?sslmode=require", database.url)), "TLS");
    assert_eq!(database.count("pg_tables WHERE tablename LIKE 'loot%'"), 0);
    assert!(!format!("{:?}", open(database.url.clone()).unwrap()).contains("secret"));
}

#[test]
#[ignore = "needs the server of .ci/postgres"]
fn postgres_commits_once_if_its_answer_is_lost() {
    let database = Database::postgres();
    let proxy = Proxy::start(&database);
    let mut store = Store::open(StoreConfig::new(&proxy.url, "a")).unwrap();
    let order = request("order", &table(BANNER), &["ann"]);
    proxy.lose_next_commit();
    assert!(matches!(
        store.roll(&order),
        Err(StoreError::Unavailable { .. })
    ));
    assert!(proxy.has_lost_all());
    assert!(store.roll(&order).unwrap().is_repeat);
    assert_eq!(
        store
            .player(&"ann".into())
            .unwrap()
            .state
            .pity
            .unwrap()
            .misses("star"),
        1
    );
}

#[test]
#[ignore = "needs the server of .ci/postgres"]
fn postgres_frees_the_locks_of_a_frozen_server() {
    let database = Database::postgres();
    let config = database
        .config("frozen")
        .with_timeout(Duration::from_secs(2));
    let mut frozen = Store::open(config).unwrap();
    let mut other = database.open("other");
    let order = request("order", &table(BANNER), &["ann"]);
    // The edit holds the player's lock until the other server has rolled for that player.
    let result = frozen.edit_player("edit", &"ann".into(), |state| {
        std::thread::scope(|scope| scope.spawn(|| other.roll(&order).unwrap()).join().unwrap());
        state.pity = None;
    });
    assert!(matches!(result, Err(StoreError::Unavailable { .. })));
    assert_eq!(
        other
            .player(&"ann".into())
            .unwrap()
            .state
            .pity
            .unwrap()
            .misses("star"),
        1
    );
}
