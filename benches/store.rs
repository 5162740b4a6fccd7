//! Rolls a second through one database, with 1, 2 and 8 server processes.
//!
//! `.ci/postgres cargo bench --bench store --no-default-features --features sqlite,postgres`.
//! Without `.ci/postgres` it measures only SQLite.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use bevy_loot::{
    Actor, Encounter, Seed, Table,
    store::{Request, Store, StoreConfig},
};
use bevy_loot_core::internal::drivers::{futures_util, rusqlite, tokio, tokio_postgres};
use futures_util::future::try_join3;
use rusqlite::{OptionalExtension, params};
use tokio_postgres::{Client, NoTls};

const ELITE_CAMP: &str = include_str!("../assets/loot/elite_camp.loot.json");
/// Every roll changes the row that all servers share.
const ONE_POOL: &str =
    r#"(stock: {"all": (total: 1000000000)}, drops: [(item: "coin", stock: "all")])"#;

const METHODS: [&str; 5] = [
    "by hand",
    "single",
    "batches",
    "pool single",
    "pool batches",
];
const PLAYERS_ON_A_SERVER: usize = 512;
const BATCH_SIZE: usize = 256;
const ROUNDS: usize = 5;
const ROUND: Duration = Duration::from_millis(600);

fn main() {
    if let [_, flag, url, name] = &std::env::args().collect::<Vec<_>>()[..]
        && flag == "--server"
    {
        return serve(url, name);
    }
    println!("Rolls a second, as the median of {ROUNDS} rounds of {ROUND:?}.");
    println!(
        "database   servers{}",
        METHODS.map(|name| format!("{name:>14}")).concat()
    );
    for servers in [1, 2, 8] {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("loot.db");
        measure("SQLite", &format!("sqlite:{}", file.display()), servers);
    }
    if let Ok(url) = std::env::var("LOOT_TEST_POSTGRES") {
        let (runtime, client) = connect(&format!("{url}/postgres"));
        for servers in [1, 2, 8] {
            let name = format!("bench_{}", Seed::random()).to_lowercase();
            let create = format!("CREATE DATABASE {name}");
            runtime.block_on(client.batch_execute(&create)).unwrap();
            measure("PostgreSQL", &format!("{url}/{name}"), servers);
        }
    }
}

fn measure(database: &str, url: &str, count: usize) {
    let start = |index: usize| {
        let mut process = Command::new(std::env::current_exe().unwrap())
            .args(["--server", url, &index.to_string()])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut output = BufReader::new(process.stdout.take().unwrap()).lines();
        assert_eq!(output.next().unwrap().unwrap(), "ready");
        (process, output)
    };
    let mut servers: Vec<_> = (0..count).map(start).collect();
    let mut rates = METHODS.map(|_| Vec::new());
    // The methods take turns, so that all meet the same load and the same size of database.
    for _ in 0..ROUNDS {
        for (method, rates) in METHODS.iter().zip(&mut rates) {
            let start = Instant::now();
            for (process, _) in &mut servers {
                writeln!(process.stdin.as_ref().unwrap(), "{method}").unwrap();
            }
            let mut rolls = 0.0;
            for (_, output) in &mut servers {
                rolls += output.next().unwrap().unwrap().parse::<f64>().unwrap();
            }
            rates.push(rolls / start.elapsed().as_secs_f64());
        }
    }
    for (mut process, _) in servers {
        assert!(process.wait().unwrap().success());
    }
    let medians = rates.map(|mut rates| {
        rates.sort_by(f64::total_cmp);
        rates[ROUNDS / 2]
    });
    let [by_hand, single, batches, ..] = medians;
    println!(
        "{database:<10} {count:>7}{}   single {:.0}%, batches {:.1}x",
        medians.map(|rate| format!("{rate:>14.0}")).concat(),
        100.0 * single / by_hand,
        batches / by_hand,
    );
}

/// Runs each method that it reads for one round, and prints the number of rolls.
fn serve(url: &str, name: &str) {
    let camp = Table::parse("camp.loot.json", ELITE_CAMP).unwrap();
    let pool = Table::parse("pool.loot.ron", ONE_POOL).unwrap();
    let mut store = Store::open(StoreConfig::new(url, name).with_timeout(ROUND * 100)).unwrap();
    let mut count = 0;
    let mut next = || {
        count += 1;
        (
            format!("{name}-{count}"),
            format!("{name}-{}", count % PLAYERS_ON_A_SERVER),
        )
    };
    let request = |table: &Table, (id, player): (String, String)| {
        Request::new(id, table, Encounter::by(Actor::player().with_id(player)))
    };
    let first: Vec<_> = (0..PLAYERS_ON_A_SERVER)
        .map(|_| request(&camp, next()))
        .collect();
    store.roll_batch(&first).unwrap();
    let mut by_hand = match url.strip_prefix("sqlite:") {
        Some(file) => sqlite_by_hand(file),
        None => postgres_by_hand(url),
    };
    println!("ready");

    for method in std::io::stdin().lines().map(Result::unwrap) {
        let table = if method.starts_with("pool") {
            &pool
        } else {
            &camp
        };
        let size = if method.ends_with("batches") {
            BATCH_SIZE
        } else {
            1
        };
        let start = Instant::now();
        let mut rolls = 0;
        while start.elapsed() < ROUND {
            if method == "by hand" {
                let (id, player) = next();
                by_hand(&id, &player);
            } else {
                let requests: Vec<_> = (0..size).map(|_| request(table, next())).collect();
                let results = store.roll_batch(&requests).unwrap();
                assert!(results.into_iter().all(|roll| !roll.unwrap().is_repeat));
            }
            rolls += size;
        }
        println!("{rolls}");
    }
}

/// One transaction with the store's writes, in its tables, for a request id and a player.
///
/// It is the least that a game could do. It rolls nothing and parses nothing: it writes a copy of a
/// real result, and the player's row with one byte added or removed.
type ByHand = Box<dyn FnMut(&str, &str)>;

fn changed(state: String) -> String {
    match state.strip_suffix(' ') {
        Some(shorter) => shorter.to_owned(),
        None => state + " ",
    }
}

fn now() -> f64 {
    std::time::UNIX_EPOCH.elapsed().unwrap().as_secs_f64()
}

const SAMPLE_RESULT: &str = "SELECT data FROM loot_rolls ORDER BY number LIMIT 1";
const FIND_RESULT: &str = "SELECT data FROM loot_rolls WHERE request = $1";
const WRITE_PLAYER: &str = "UPDATE loot_state SET data = $1 WHERE key = $2";
const WRITE_RESULT: &str = "INSERT INTO loot_rolls (request, server, time, pending, data) VALUES ($1, 'hand', $2, true, $3)";

fn sqlite_by_hand(file: &str) -> ByHand {
    let mut connection = rusqlite::Connection::open(file).unwrap();
    connection
        .execute_batch("PRAGMA synchronous = FULL")
        .unwrap();
    let wait = |_| {
        std::thread::sleep(Duration::from_millis(1));
        true
    };
    connection.busy_handler(Some(wait)).unwrap();
    let result: String = connection
        .query_one(SAMPLE_RESULT, [], |row| row.get(0))
        .unwrap();
    Box::new(move |id, player| {
        let statement = |sql| connection.prepare_cached(sql).unwrap();
        let read = |sql, key: &str| -> Option<String> {
            statement(sql)
                .query_one([key], |row| row.get(0))
                .optional()
                .unwrap()
        };
        let key = format!("player/{player}");
        statement("BEGIN IMMEDIATE").execute([]).unwrap();
        assert!(read(FIND_RESULT, id).is_none());
        let state = read("SELECT data FROM loot_state WHERE key = ?", &key).unwrap();
        statement(WRITE_PLAYER)
            .execute([changed(state), key])
            .unwrap();
        statement(WRITE_RESULT)
            .execute(params![id, now(), result])
            .unwrap();
        statement("INSERT INTO loot_history VALUES (last_insert_rowid(), ?)")
            .execute([player])
            .unwrap();
        statement("COMMIT").execute([]).unwrap();
    })
}

/// Like the store, it sends its statements in two round trips.
fn postgres_by_hand(url: &str) -> ByHand {
    let (runtime, client) = connect(url);
    let session = "SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off";
    runtime.block_on(client.batch_execute(session)).unwrap();
    let result: String = runtime
        .block_on(client.query_one(SAMPLE_RESULT, &[]))
        .unwrap()
        .get(0);
    let [begin, lock, find, write_player, write_result, commit] = [
        "BEGIN",
        "SELECT data FROM loot_state WHERE key = $1 FOR UPDATE",
        FIND_RESULT,
        WRITE_PLAYER,
        &format!(
            "WITH roll AS ({WRITE_RESULT} RETURNING number)
             INSERT INTO loot_history SELECT number, $4 FROM roll"
        ),
        "COMMIT",
    ]
    .map(|sql| runtime.block_on(client.prepare(sql)).unwrap());
    Box::new(move |id, player| {
        let key = format!("player/{player}");
        let (_, state, earlier) = runtime
            .block_on(try_join3(
                client.execute(&begin, &[]),
                client.query_one(&lock, &[&key]),
                client.query_opt(&find, &[&id]),
            ))
            .unwrap();
        assert!(earlier.is_none());
        runtime
            .block_on(try_join3(
                client.execute(&write_player, &[&changed(state.get(0)), &key]),
                client.execute(&write_result, &[&id, &now(), &result, &player]),
                client.execute(&commit, &[]),
            ))
            .unwrap();
    })
}

fn connect(url: &str) -> (tokio::runtime::Runtime, Client) {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap();
    let (client, connection) = runtime
        .block_on(tokio_postgres::connect(url, NoTls))
        .unwrap();
    runtime.spawn(connection);
    (runtime, client)
}
