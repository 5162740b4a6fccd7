//! Servers that are real processes: this test program, started again to run [`server`].

use std::{
    collections::{BTreeMap, BTreeSet},
    io::{BufRead, BufReader, Lines, Write},
    process::{Child, ChildStdout, Command, Stdio},
    time::{Duration, Instant},
};

use bevy_loot::{
    Roller, Stack,
    rng::Keyed,
    roll::PityDraw,
    store::{Store, StoreConfig, StoreError, StoredRoll},
};
use rand::{RngExt, seq::SliceRandom};
use serde::{Deserialize, Serialize};

use crate::support::{BANNER, Database, SEED, party, request, table};

on_both_databases!(
    eight_servers_hand_out_exactly_a_sliced_pool,
    one_player_on_eight_servers_loses_no_pity_step,
    parties_that_overlap_do_not_deadlock,
    one_id_on_eight_servers_is_rolled_once,
    a_server_that_is_killed_200_times_loses_and_doubles_nothing,
);

#[derive(Clone, Serialize, Deserialize)]
struct Order {
    id: String,
    players: Vec<String>,
    clock: f64,
}

impl Order {
    fn new(id: impl Into<String>, players: &[&str]) -> Self {
        Self {
            id: id.into(),
            players: players.iter().map(|name| (*name).to_owned()).collect(),
            clock: 0.0,
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
enum Answer {
    Ready,
    Rolled(Outcome),
    Conflict,
    /// A pending result, which the server offers when it starts.
    Offered(Outcome),
    /// The database said that this call was the one to acknowledge it.
    Acknowledged(String),
    BatchDone,
}

#[derive(Debug, Serialize, Deserialize)]
struct Outcome {
    id: String,
    stacks: Vec<Stack>,
    draws: Vec<PityDraw>,
    is_repeat: bool,
}

impl From<StoredRoll> for Outcome {
    fn from(roll: StoredRoll) -> Self {
        Self {
            id: roll.request,
            stacks: roll.stacks,
            draws: roll.draws,
            is_repeat: roll.is_repeat,
        }
    }
}

/// Reads a batch of orders from each line, and answers and acknowledges each result.
#[test]
#[ignore = "the other tests start it as a process"]
fn server() {
    let Ok(setup) = std::env::var("LOOT_TEST_SERVER") else {
        return;
    };
    let [url, name, rules]: [String; 3] = serde_json::from_str(&setup).unwrap();
    let table = table(&rules);
    let say = |answer: Answer| println!("\nanswer {}", serde_json::to_string(&answer).unwrap());
    let acknowledge = |store: &mut Store, ids: &[String]| {
        for id in store.acknowledge(ids).unwrap() {
            say(Answer::Acknowledged(id));
        }
    };
    let config = StoreConfig::new(url, &name).with_seed(SEED);
    let mut store = Store::open(config.with_timeout(Duration::from_secs(120))).unwrap();
    say(Answer::Ready);
    for roll in store.pending(&name).unwrap() {
        let id = roll.request.clone();
        say(Answer::Offered(roll.into()));
        acknowledge(&mut store, &[id]);
    }
    for line in std::io::stdin().lines() {
        let orders: Vec<Order> = serde_json::from_str(&line.unwrap()).unwrap();
        let to_request = |order: &Order| {
            let players: Vec<_> = order.players.iter().map(String::as_str).collect();
            request(&order.id, &table, &players).with_clock(order.clock)
        };
        let requests: Vec<_> = orders.iter().map(to_request).collect();
        let mut ids = Vec::new();
        for result in store.roll_batch(&requests).unwrap() {
            match result {
                Ok(roll) => {
                    ids.push(roll.request.clone());
                    say(Answer::Rolled(roll.into()));
                }
                Err(StoreError::Conflict { .. }) => say(Answer::Conflict),
                Err(error) => panic!("{error}"),
            }
        }
        acknowledge(&mut store, &ids);
        say(Answer::BatchDone);
    }
}

struct Server {
    process: Child,
    output: Lines<BufReader<ChildStdout>>,
}

impl Server {
    fn start(database: &Database, name: &str, rules: &str) -> Self {
        let setup = serde_json::to_string(&[&database.url, name, rules]).unwrap();
        let mut process = Command::new(std::env::current_exe().unwrap())
            .args(["processes::server", "--exact", "--ignored", "--nocapture"])
            .env("LOOT_TEST_SERVER", setup)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let output = BufReader::new(process.stdout.take().unwrap()).lines();
        Self { process, output }
    }

    fn send(&mut self, batch: &[Order]) {
        let line = serde_json::to_string(batch).unwrap() + "\n";
        let input = self.process.stdin.as_mut().unwrap();
        input.write_all(line.as_bytes()).unwrap();
    }

    /// `None` when the process has ended. A kill may cut its last line.
    fn next_answer(&mut self) -> Option<Answer> {
        let parse = |line: String| serde_json::from_str(line.strip_prefix("answer ")?).ok();
        self.output.by_ref().map_while(Result::ok).find_map(parse)
    }

    fn run_batch(&mut self, batch: &[Order]) -> Vec<Answer> {
        self.send(batch);
        let mut answers = Vec::new();
        loop {
            match self.next_answer().expect("the server has failed") {
                Answer::BatchDone => return answers,
                answer => answers.push(answer),
            }
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

/// They start at the same time, so they also race to create the tables.
fn start_eight(database: &Database, rules: &str) -> Vec<Server> {
    let start = |index| Server::start(database, &format!("server-{index}"), rules);
    let mut servers: Vec<_> = (0..8).map(start).collect();
    for server in &mut servers {
        assert!(matches!(server.next_answer(), Some(Answer::Ready)));
    }
    servers
}

/// Gives each server its batches, all at the same time, and returns the results.
fn race(servers: &mut [Server], batches_of: impl Fn(usize) -> Vec<Vec<Order>>) -> Vec<Outcome> {
    let mut outcomes = Vec::new();
    std::thread::scope(|scope| {
        let mut clients = Vec::new();
        for (index, server) in servers.iter_mut().enumerate() {
            let batches = batches_of(index);
            clients.push(scope.spawn(move || {
                let answers = batches.iter().flat_map(|batch| server.run_batch(batch));
                answers.collect::<Vec<_>>()
            }));
        }
        for answer in clients
            .into_iter()
            .flat_map(|client| client.join().unwrap())
        {
            if let Answer::Rolled(outcome) = answer {
                outcomes.push(outcome);
            }
        }
    });
    outcomes
}

fn amounts<'a>(outcomes: &'a [Outcome], item: &'a str) -> impl Iterator<Item = u64> {
    let stacks = outcomes.iter().flat_map(|outcome| &outcome.stacks);
    stacks
        .filter(move |stack| stack.item == item)
        .map(|stack| stack.amount)
}

fn eight_servers_hand_out_exactly_a_sliced_pool(database: &Database) {
    let mut servers = start_eight(
        database,
        r#"(
            stock: {"crowns": (total: 103, slices: 4, slice_seconds: 60)},
            variables: {"tickets": (max: 9999, per: "world")},
            drops: [
                (item: "crown", chance: "40%", amount: "1-2", stock: "crowns"),
                (item: "ticket", chance: "10%", amount: "=tickets + 1", update: {"tickets": "tickets + 1"}),
            ],
        )"#,
    );
    let (mut crowns, mut tickets) = (Vec::new(), Vec::new());
    for slice in 0..5 {
        let outcomes = race(&mut servers, |server| {
            let order = |index| Order {
                clock: f64::from(slice * 60 + index),
                ..Order::new(
                    format!("{slice}-{server}-{index}"),
                    &[&format!("player-{server}")],
                )
            };
            let orders: Vec<_> = (0..18).map(order).collect();
            orders.chunks(1 + server % 3).map(<[_]>::to_vec).collect()
        });
        assert_eq!(outcomes.len(), 8 * 18);
        crowns.push(amounts(&outcomes, "crown").sum::<u64>());
        tickets.extend(amounts(&outcomes, "ticket"));
    }
    // Slice i has ⌊(i + 1) · 103 / 4⌋ − ⌊i · 103 / 4⌋, and the fifth minute is after the window.
    assert_eq!(crowns, [25, 26, 26, 26, 0]);
    tickets.sort_unstable();
    assert!(tickets.len() > 30 && tickets.iter().copied().eq(1..=tickets.len() as u64));
}

/// The sorted `draw` numbers of this many draws of `BANNER`: 1 to 7, again and again.
fn pity_steps(draws: usize) -> Vec<u64> {
    let mut steps: Vec<_> = (0..draws as u64).map(|draw| draw % 7 + 1).collect();
    steps.sort_unstable();
    steps
}

fn one_player_on_eight_servers_loses_no_pity_step(database: &Database) {
    let mut servers = start_eight(database, BANNER);
    let outcomes = race(&mut servers, |server| {
        let batch = |index| vec![Order::new(format!("{server}-{index}"), &["ann"])];
        (0..40).map(batch).collect()
    });
    let mut steps: Vec<_> = outcomes
        .iter()
        .map(|outcome| outcome.draws[0].draw)
        .collect();
    steps.sort_unstable();
    assert_eq!(steps, pity_steps(320));
    assert_eq!(amounts(&outcomes, "star").count(), 320 / 7);

    // In the order of their commits, they are the drops of one server.
    let (banner, mut roller, mut encounter) = (table(BANNER), Roller::new(SEED), party(&["ann"]));
    let history = database.open("check").history(&"ann".into(), 999).unwrap();
    assert_eq!(history.len(), 320);
    for roll in history.iter().rev() {
        assert_eq!(roll.stacks, roller.roll(&banner, &mut encounter).stacks);
    }
}

fn parties_that_overlap_do_not_deadlock(database: &Database) {
    let names = ["ann", "bob", "cy", "dee", "eve", "fay"];
    let batches_of = |server: usize| -> Vec<Vec<Order>> {
        let mut rng = Keyed::new(1, "parties", server as u64);
        let order = |index| {
            let mut names = names;
            names.shuffle(&mut rng);
            Order::new(
                format!("{server}-{index}"),
                &names[..rng.random_range(2..5)],
            )
        };
        let orders: Vec<_> = (0..30).map(order).collect();
        orders.chunks(1 + server % 2).map(<[_]>::to_vec).collect()
    };
    let outcomes = race(&mut start_eight(database, BANNER), batches_of);
    let orders: Vec<_> = (0..8).flat_map(batches_of).flatten().collect();
    assert_eq!(outcomes.len(), orders.len());
    for name in names {
        let mut steps = Vec::new();
        for (order, outcome) in orders.iter().zip(&outcomes) {
            let draws = outcome
                .draws
                .iter()
                .filter(|draw| order.players[draw.player] == name);
            steps.extend(draws.map(|draw| draw.draw));
        }
        steps.sort_unstable();
        let rolls = orders
            .iter()
            .filter(|order| order.players.iter().any(|one| one == name));
        assert_eq!(steps, pity_steps(rolls.count()), "{name}");
    }
    if database.file().is_none() {
        // The store would try again after a deadlock, so ask PostgreSQL. A connection reports its
        // counts when it ends.
        while database.count("pg_stat_activity WHERE datname = current_database() AND backend_type = 'client backend'") > 1 {
            std::thread::sleep(Duration::from_millis(20));
        }
        let sql = "SELECT deadlocks FROM pg_stat_database WHERE datname = current_database()";
        assert_eq!(database.sql(sql), ["0"]);
    }
}

fn one_id_on_eight_servers_is_rolled_once(database: &Database) {
    // Each id goes to four servers for Ann, and to four for Bob.
    let outcomes = race(&mut start_eight(database, BANNER), |server| {
        let batch = |index: u32| vec![Order::new(index.to_string(), &[["ann", "bob"][server % 2]])];
        (0..30).map(batch).collect()
    });
    for id in (0..30).map(|index| index.to_string()) {
        let answers: Vec<_> = outcomes.iter().filter(|outcome| outcome.id == id).collect();
        assert_eq!(answers.len(), 4);
        assert_eq!(
            answers.iter().filter(|outcome| !outcome.is_repeat).count(),
            1
        );
        assert!(
            answers
                .iter()
                .all(|outcome| outcome.stacks == answers[0].stacks)
        );
    }
    let mut store = database.open("check");
    let mut kills = |id: &str| {
        serde_json::json!(store.player(&id.into()).unwrap())["kills"]["t.loot.ron"].as_u64()
    };
    assert_eq!(kills("ann").unwrap_or(0) + kills("bob").unwrap_or(0), 30);
}

/// A server may die between an acknowledgement and its report, so the database counts them itself.
fn count_acknowledgements(database: &Database) {
    drop(database.open("set-up"));
    database.sql("CREATE TABLE acknowledged (request text)");
    let insert = "BEGIN INSERT INTO acknowledged VALUES (new.request);";
    let trigger = "CREATE TRIGGER count AFTER UPDATE ON loot_rolls FOR EACH ROW";
    if database.file().is_some() {
        database.sql(&format!("{trigger} {insert} END"));
    } else {
        database.sql(&format!(
            "CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS '{insert} RETURN NULL; END';
             {trigger} EXECUTE FUNCTION note()"
        ));
    }
}

fn a_server_that_is_killed_200_times_loses_and_doubles_nothing(database: &Database) {
    count_acknowledgements(database);
    let order = |index: usize| [Order::new(index.to_string(), &["ann"])];
    let mut rng = Keyed::new(1, "kills", 0);
    let mut results: BTreeMap<String, Vec<Stack>> = BTreeMap::new();
    let mut acknowledged = BTreeSet::new();
    let (mut answered, mut sent, mut repeats, mut offers) = (0, 0, 0, 0);
    let mut roll_time = Duration::from_millis(5);
    for life in 0..=200 {
        let mut server = Server::start(database, "game", BANNER);
        let mut answers = vec![server.next_answer().expect("the server has failed")];
        if life == 200 {
            for index in answered..sent {
                answers.extend(server.run_batch(&order(index)));
            }
            answers.extend(server.run_batch(&[]));
        } else {
            // One life in four may be cut while the server still offers its pending results.
            let mut next = answered;
            if life % 4 != 0 {
                answers.extend(server.run_batch(&order(next)));
                let start = Instant::now();
                answers.extend(server.run_batch(&order(next + 1)));
                roll_time = start.elapsed();
                next += 2;
            }
            // The client sends again whatever has no answer.
            for index in next..next + 4 {
                server.send(&order(index));
            }
            sent = sent.max(next + 4);
            std::thread::sleep(roll_time.mul_f64(rng.random_range(0.0..2.5)));
            // On Unix, this is SIGKILL.
            server.process.kill().unwrap();
            answers.extend(std::iter::from_fn(|| server.next_answer()));
        }
        for answer in answers {
            let outcome = match answer {
                Answer::Rolled(outcome) => {
                    assert_eq!(outcome.id, answered.to_string());
                    answered += 1;
                    repeats += usize::from(outcome.is_repeat);
                    outcome
                }
                Answer::Offered(outcome) => {
                    assert!(!acknowledged.contains(&outcome.id));
                    offers += 1;
                    outcome
                }
                Answer::Acknowledged(id) => {
                    assert!(results.contains_key(&id) && acknowledged.insert(id));
                    continue;
                }
                Answer::Conflict => panic!("a retry is not a conflict"),
                Answer::Ready | Answer::BatchDone => continue,
            };
            assert_eq!(
                *results.entry(outcome.id).or_insert(outcome.stacks.clone()),
                outcome.stacks
            );
        }
    }
    println!(
        "{sent} requests, {repeats} answers lost after their commit, {offers} results offered again"
    );
    assert!(
        repeats > 0 && offers > 0,
        "no kill came at a moment that matters"
    );

    assert_eq!((answered, results.len()), (sent, sent));
    let (banner, mut roller, mut encounter) = (table(BANNER), Roller::new(SEED), party(&["ann"]));
    for index in 0..sent {
        assert_eq!(
            results[&index.to_string()],
            roller.roll(&banner, &mut encounter).stacks
        );
    }
    let expected = roller
        .state()
        .copy_player(&"ann".into(), encounter.players[0].state());
    assert_eq!(
        database.open("check").player(&"ann".into()).unwrap(),
        expected
    );
    assert_eq!(database.count("loot_rolls"), sent);
    assert_eq!(database.count("loot_rolls WHERE pending"), 0);
    let counts = database.sql("SELECT count(*), count(DISTINCT request) FROM acknowledged");
    assert_eq!(counts, [format!("{sent}|{sent}")]);
}
