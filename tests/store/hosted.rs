//! PostgreSQL as hosts offer it: with TLS, and behind a pooler.

use bevy_loot::store::{Store, StoreConfig, tokio_postgres::NoTls};

use crate::support::{BANNER, Database, assert_says, request, table};

fn certificate(name: &str) -> String {
    let folder = std::env::var("LOOT_TEST_CERTIFICATES").unwrap();
    format!("{folder}/{name}.crt").replace('/', "%2F")
}

/// This server refuses clear text, so each connection to it has TLS.
fn tls_url(options: &str) -> String {
    let server = std::env::var("LOOT_TEST_POSTGRES_TLS").unwrap();
    format!("{server}/postgres{options}")
}

fn open(url: String) -> Result<Store, bevy_loot::store::StoreError> {
    Store::open(StoreConfig::new(url, "a"))
}

#[test]
#[ignore = "needs the server of .ci/postgres"]
fn postgres_never_gets_clear_text_once_tls_is_asked_for() {
    let database = Database::postgres();
    let own_connector = |options: &str| {
        Store::open(StoreConfig::new(format!("{}{options}", database.url), "a").with_tls(NoTls))
    };
    assert_says(own_connector(""), "TLS");
    assert_says(own_connector("?sslmode=prefer"), "TLS");
    assert_says(own_connector("?sslmode=disable"), "`sslmode=disable`");
    let root = certificate("root");
    for options in [
        "sslmode=require".to_owned(),
        format!("sslmode=verify-full&sslrootcert={root}"),
        format!("sslrootcert={root}"),
    ] {
        let result = open(format!("{}?{options}", database.url));
        assert_says(result, "server does not support TLS");
    }
    assert_eq!(database.count("pg_tables WHERE tablename LIKE 'loot%'"), 0);
}

#[test]
#[ignore = "needs the server of .ci/postgres"]
fn postgres_is_verified_as_the_url_asks() {
    let (root, other) = (certificate("root"), certificate("other"));
    let by_address = |options: &str| tls_url(options).replace("localhost", "127.0.0.1");
    for url in [
        tls_url(&format!("?sslmode=verify-full&sslrootcert={root}")),
        tls_url("?sslmode=require&channel_binding=require"),
        tls_url(""),
        by_address(&format!("?sslmode=verify-ca&sslrootcert={root}")),
    ] {
        let roll = open(url)
            .unwrap()
            .roll(&request("1", &table(BANNER), &["ann"]));
        assert_eq!(roll.unwrap().stacks[0].item, "dust");
    }
    for (url, message) in [
        (tls_url("?sslmode=disable"), "no encryption"),
        (
            tls_url(&format!("?sslmode=verify-full&sslrootcert={other}")),
            "UnknownIssuer",
        ),
        (
            tls_url(&format!("?sslmode=require&sslrootcert={other}")),
            "UnknownIssuer",
        ),
        (
            by_address(&format!("?sslmode=verify-full&sslrootcert={root}")),
            "not valid for name",
        ),
        // The system does not trust the test's own authority.
        (tls_url("?sslmode=verify-full"), "certificate"),
        (
            tls_url("?sslmode=verify-full&sslrootcert=missing.crt"),
            "`sslrootcert`",
        ),
        (tls_url("?sslmode=verify-ca"), "`sslrootcert`"),
        (tls_url("?sslmode=yes"), "`sslmode`"),
    ] {
        assert_says(open(url), message);
    }
}

#[test]
#[ignore = "needs the server of .ci/postgres"]
fn postgres_has_tls_in_the_command() {
    let with = |name| Database {
        url: tls_url(&format!(
            "?sslmode=verify-full&sslrootcert={}",
            certificate(name)
        )),
        folder: tempfile::tempdir().unwrap(),
    };
    let line = "roll banner.loot.ron --player bob --request command";
    assert!(
        crate::command::loot(&with("root"), line, 0)
            .0
            .contains("dust")
    );
    assert!(
        crate::command::loot(&with("other"), line, 1)
            .1
            .contains("UnknownIssuer")
    );
}

#[test]
#[ignore = "needs the server of .ci/postgres"]
fn postgres_without_a_pooler_gets_prepared_statements() {
    let database = Database::postgres();
    let mut store = database.open("a");
    database.sql(
        "CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
             RAISE 'prepared: %', EXISTS (SELECT FROM pg_prepared_statements);
         END $$;
         CREATE TRIGGER tell BEFORE INSERT ON loot_rolls EXECUTE FUNCTION tell()",
    );
    let order = request("1", &table(BANNER), &["ann"]);
    assert_says(store.roll(&order), "prepared: t");
}

#[test]
#[ignore = "needs the server of .ci/postgres"]
fn postgres_behind_a_transaction_pooler_keeps_nothing_of_the_store() {
    let mut database = Database::postgres();
    let [server, pooler] =
        ["LOOT_TEST_POSTGRES", "LOOT_TEST_POOLER"].map(|name| std::env::var(name).unwrap());
    database.url = database.url.replace(&server, &pooler);
    // The pooler has one connection, so the game's queries and both stores share it.
    let session = || {
        database.sql(
            "SELECT name, setting FROM pg_settings WHERE source = 'session'
             UNION ALL SELECT name, statement FROM pg_prepared_statements ORDER BY 1",
        )
    };
    let before = session();
    let banner = table(BANNER);
    let mut stores = ["a", "b"].map(|server| database.open(server));
    assert_eq!(session(), before);
    for index in 0..6 {
        let store = &mut stores[index % 2];
        let roll = store
            .roll(&request(index.to_string(), &banner, &["ann"]))
            .unwrap();
        assert_eq!(roll.draws[0].draw, index as u64 + 1);
        store.acknowledge(&[roll.request]).unwrap();
        assert_eq!(session(), before);
    }
}
