//! A new database for each test, and plain SQL to look at it or damage it.

use std::{
    io::{Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU32, Ordering},
    },
};

use bevy_loot::{
    Actor, Encounter, Seed, Table,
    store::{
        Request, Store, StoreConfig, StoreError,
        tokio_postgres::{self, NoTls, SimpleQueryMessage},
    },
};
use bevy_loot_core::internal::drivers::{rusqlite, tokio};
use tempfile::TempDir;

pub const SEED: u32 = 7;

/// Its counter hits on the 7th draw and practically never before, so the `draw` of each result
/// shows every step of pity.
pub const BANNER: &str = r#"(
    pity: {"star": (hard: 7)},
    drops: [(each_player: "roll", all: [
        (item: "star", chance: "1/1000000000", pity: "star"),
        (item: "dust", amount: "1-1000000"),
    ])],
)"#;

pub fn table(ron: &str) -> Table {
    Table::parse("t.loot.ron", ron).unwrap()
}

pub fn party(players: &[&str]) -> Encounter {
    let mut encounter = Encounter::default();
    for player in players {
        encounter.players.push(Actor::player().with_id(*player));
    }
    encounter
}

pub fn request(id: impl Into<String>, table: &Table, players: &[&str]) -> Request {
    Request::new(id, table, party(players))
}

#[track_caller]
pub fn assert_says<T: std::fmt::Debug>(result: Result<T, StoreError>, part: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(part), "{message}");
}

pub struct Database {
    pub url: String,
    pub folder: TempDir,
}

impl Database {
    pub fn sqlite() -> Self {
        let folder = TempDir::new().unwrap();
        let url = format!("sqlite:{}", folder.path().join("loot.db").display());
        Self { url, folder }
    }

    pub fn postgres() -> Self {
        let server = std::env::var("LOOT_TEST_POSTGRES").expect("run this through .ci/postgres");
        let name = format!("test_{}", Seed::random()).to_lowercase();
        postgres_sql(
            &format!("{server}/postgres"),
            &format!("CREATE DATABASE {name}"),
        );
        Self {
            url: format!("{server}/{name}"),
            folder: TempDir::new().unwrap(),
        }
    }

    pub fn file(&self) -> Option<PathBuf> {
        self.url.strip_prefix("sqlite:").map(PathBuf::from)
    }

    pub fn config(&self, server: &str) -> StoreConfig {
        StoreConfig::new(&self.url, server).with_seed(SEED)
    }

    pub fn open(&self, server: &str) -> Store {
        Store::open(self.config(server)).unwrap()
    }

    /// Runs one statement, and returns each row as its columns joined by `|`.
    pub fn sql(&self, sql: &str) -> Vec<String> {
        let Some(file) = self.file() else {
            return postgres_sql(&self.url, sql);
        };
        let connection = rusqlite::Connection::open(file).unwrap();
        let mut statement = connection.prepare(sql).unwrap();
        let columns = statement.column_count();
        let rows = statement.query_map([], |row| {
            let cell = |index| match row.get_unwrap(index) {
                rusqlite::types::Value::Text(text) => text,
                rusqlite::types::Value::Integer(number) => number.to_string(),
                other => format!("{other:?}"),
            };
            Ok((0..columns).map(cell).collect::<Vec<_>>().join("|"))
        });
        rows.unwrap().map(Result::unwrap).collect()
    }

    pub fn count(&self, rows: &str) -> usize {
        self.sql(&format!("SELECT count(*) FROM {rows}"))[0]
            .parse()
            .unwrap()
    }

    /// Every row of every table.
    pub fn dump(&self) -> Vec<String> {
        let tables = ["loot_meta", "loot_state", "loot_rolls", "loot_history"];
        let rows = tables.map(|table| self.sql(&format!("SELECT * FROM {table} ORDER BY 1, 2")));
        rows.concat()
    }
}

fn postgres_sql(url: &str, sql: &str) -> Vec<String> {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.enable_all().build().unwrap().block_on(async {
        let (client, connection) = tokio_postgres::connect(url, NoTls).await.unwrap();
        tokio::spawn(connection);
        let mut rows = Vec::new();
        for message in client.simple_query(sql).await.unwrap() {
            if let SimpleQueryMessage::Row(row) = message {
                let cells = (0..row.len()).map(|index| row.get(index).unwrap_or("NULL"));
                rows.push(cells.collect::<Vec<_>>().join("|"));
            }
        }
        rows
    })
}

/// Stands between a store and the test's PostgreSQL, and can lose the answer to a commit.
pub struct Proxy {
    pub url: String,
    /// While it is set, new connections are closed at once.
    pub refuses: Arc<AtomicBool>,
    to_lose: Arc<AtomicU32>,
}

impl Proxy {
    pub fn start(database: &Database) -> Self {
        let (_, after_user) = database.url.split_once('@').unwrap();
        let address = after_user.split_once('/').unwrap().0.to_owned();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let own_address = listener.local_addr().unwrap().to_string();
        let proxy = Self {
            url: database.url.replace(&address, &own_address),
            refuses: Arc::default(),
            to_lose: Arc::default(),
        };
        let (to_lose, refuses) = (proxy.to_lose.clone(), proxy.refuses.clone());
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                if refuses.load(Ordering::SeqCst) {
                    continue;
                }
                let server = TcpStream::connect(&address).unwrap();
                let (from, to) = (client.try_clone().unwrap(), server.try_clone().unwrap());
                std::thread::spawn(move || forward(from, to, &AtomicU32::new(0)));
                let to_lose = to_lose.clone();
                std::thread::spawn(move || forward(server, client, &to_lose));
            }
        });
        proxy
    }

    /// The next commit succeeds, and its connection is cut before the answer arrives.
    pub fn lose_next_commit(&self) {
        self.to_lose.fetch_add(1, Ordering::SeqCst);
    }

    pub fn has_lost_all(&self) -> bool {
        self.to_lose.load(Ordering::SeqCst) == 0
    }
}

fn forward(mut from: TcpStream, mut to: TcpStream, to_lose: &AtomicU32) {
    to.set_nodelay(true).unwrap();
    let mut buffer = vec![0; 1 << 16];
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        let bytes = &buffer[..length];
        let is_commit = bytes.windows(7).any(|part| part == b"COMMIT\0");
        if is_commit && to_lose.load(Ordering::SeqCst) > 0 {
            to_lose.fetch_sub(1, Ordering::SeqCst);
            break;
        }
        if to.write_all(bytes).is_err() {
            break;
        }
    }
    to.shutdown(Shutdown::Both).ok();
}
