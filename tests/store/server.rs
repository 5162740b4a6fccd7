//! A Bevy server that is a real process, and is killed, stopped and replaced while players fight,
//! get buffs and sell what they find.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::{BufRead, BufReader, Lines},
    process::{Child, ChildStdout, Command, Stdio},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use bevy::{app::ScheduleRunnerPlugin, prelude::*};
use bevy_loot::{Roller, prelude::*, rng::Keyed, state::OwnedItems};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::support::{Database, SEED, party, table};

on_both_databases!(every_kill_is_paid_once_through_crashes_restarts_buffs_and_sales);

const CAMP: &str = r#"(
    id: "camp",
    drops: [(item: "gold", amount: "1-1000000"), (item: "sword", skip_owned: true)],
)"#;
const PLAYERS: [&str; 2] = ["ann", "bob"];
const LIVES: u64 = 40;

type Payment = Vec<(String, String, u64)>;

#[derive(Serialize, Deserialize)]
enum Report {
    Killed,
    /// A request, and the recipient, item and amount of each of its drops.
    Paid(String, Payment),
}

fn report(report: &Report) {
    println!("\nreport {}", serde_json::to_string(report).unwrap());
}

/// Each life multiplies gold by another number than the life before it.
fn buff(life: u64) -> u64 {
    1 + life % 3
}

#[test]
#[ignore = "the other test starts it as a process"]
fn run() {
    let Ok(setup) = std::env::var("LOOT_TEST_GAME") else {
        return;
    };
    let (url, life): (String, u64) = serde_json::from_str(&setup).unwrap();
    let is_stopped = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register(signal_hook::consts::SIGTERM, is_stopped.clone()).unwrap();

    let config = StoreConfig::new(url, "world").with_timeout(Duration::from_secs(60));
    let mut app = App::new();
    app.add_plugins((
        MinimalPlugins.set(ScheduleRunnerPlugin::run_loop(Duration::from_millis(2))),
        AssetPlugin {
            watch_for_changes_override: Some(false),
            ..default()
        },
        LootPlugin::default().with_seed(SEED).with_store(config),
    ));
    let mut tables = app.world_mut().resource_mut::<Assets<DropTable>>();
    let camp = LootTable(tables.add(DropTable::from_text("t.loot.ron", CAMP)));
    for id in PLAYERS {
        app.world_mut()
            .spawn((LootId::new(id), OwnedItems::default()));
    }
    app.add_observer(move |mut before: On<BeforeDrops>| before.stacks[0].amount *= buff(life));

    let mut rng = Keyed::new(1, "fights", life);
    let mut kills = 0;
    let fight = move |mut commands: Commands,
                      mut players: Query<(Entity, &LootId, &mut OwnedItems)>,
                      store: Res<LootStore>| {
        for (player, id, mut owned) in &mut players {
            if life == LIVES || !store.has_loaded(id) || rng.random_bool(0.5) {
                continue;
            }
            let has_sold = rng.random_bool(0.5) && owned.remove("sword");
            kills += 1;
            let facts = LootFacts::default()
                .with("life", life as f64)
                .with("kill", kills)
                .with("after_sale", has_sold);
            commands
                .spawn((camp.clone(), facts, Slain::by(player)))
                .despawn();
            report(&Report::Killed);
        }
    };
    // Like the README's game, it knows nothing of acknowledgements.
    let pay = |mut drops: MessageReader<DropEvent>| {
        let mut payments: BTreeMap<String, Payment> = BTreeMap::new();
        for drop in drops.read() {
            let recipient = drop.recipient_id.as_ref().unwrap().to_string();
            let payment = payments.entry(drop.request.clone().unwrap()).or_default();
            payment.push((recipient, drop.item.to_string(), drop.amount));
        }
        for (request, payment) in payments {
            report(&Report::Paid(request, payment));
        }
    };
    // The last life only pays what is left.
    let stop = move |mut exit: MessageWriter<AppExit>, store: Res<LootStore>| {
        let is_done = life == LIVES && store.has_loaded(&PLAYERS[0].into());
        if is_done || is_stopped.load(Ordering::Relaxed) {
            exit.write(AppExit::Success);
        }
    };
    let late = |store: Res<LootStore>, mut frames: Local<u32>| {
        *frames += u32::from(*store.status() == StoreStatus::Ready);
        *frames > 10
    };
    app.add_systems(Update, (fight, pay));
    if life == LIVES {
        app.add_systems(Last, stop.run_if(late));
    } else {
        app.add_systems(Last, stop);
    }
    app.run();
}

struct Server {
    process: Child,
    output: Lines<BufReader<ChildStdout>>,
}

impl Server {
    fn start(database: &Database, life: u64) -> Self {
        let setup = serde_json::to_string(&(&database.url, life)).unwrap();
        let mut process = Command::new(std::env::current_exe().unwrap())
            .args(["server::run", "--exact", "--ignored", "--nocapture"])
            .env("LOOT_TEST_GAME", setup)
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let output = BufReader::new(process.stdout.take().unwrap()).lines();
        Self { process, output }
    }

    /// `None` when the process has ended. A kill may cut its last line.
    fn next_report(&mut self) -> Option<Report> {
        let parse = |line: String| serde_json::from_str(line.strip_prefix("report ")?).ok();
        self.output.by_ref().map_while(Result::ok).find_map(parse)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

fn every_kill_is_paid_once_through_crashes_restarts_buffs_and_sales(database: &Database) {
    let mut rng = Keyed::new(1, "lives", 0);
    // The game's inventories: each request, with the life that paid it last.
    let mut paid: BTreeMap<String, (u64, Payment)> = BTreeMap::new();
    let (mut crashes, mut kills) = (BTreeSet::new(), Vec::new());
    let (mut repeats, mut next) = (0, None);
    for life in 0..=LIVES {
        let mut server = next.take().unwrap_or_else(|| Server::start(database, life));
        let mut reports = Vec::new();
        if life < LIVES {
            let is_crash = life < LIVES - 1 && rng.random_bool(0.5);
            // As in a rolling deploy, the next server may start before this one stops.
            let mut overlaps = !is_crash && rng.random_bool(0.5);
            let (mut has_fought, mut left) = (false, rng.random_range(1..40));
            while left > 0 {
                let report = server.next_report().expect("the server has failed");
                has_fought |= matches!(report, Report::Killed);
                left -= u32::from(has_fought && matches!(report, Report::Paid(..)));
                reports.push(report);
                if std::mem::take(&mut overlaps) {
                    next = Some(Server::start(database, life + 1));
                }
            }
            std::thread::sleep(Duration::from_micros(rng.random_range(0..5000)));
            if is_crash {
                crashes.insert(life);
                server.process.kill().unwrap();
            } else {
                let id = server.process.id().to_string();
                let stop = Command::new("sh").args(["-c", "kill $0", &id]).status();
                assert!(stop.unwrap().success());
            }
        }
        reports.extend(std::iter::from_fn(|| server.next_report()));
        let status = server.process.wait().unwrap();
        assert_eq!(status.success(), !crashes.contains(&life));
        if crashes.contains(&life) {
            // In place of the 10 seconds after which the name is free.
            database.sql("DELETE FROM loot_state WHERE key = 'server/world'");
        }

        kills.push(0);
        for report in reports {
            match report {
                Report::Killed => kills[life as usize] += 1,
                Report::Paid(request, payment) => {
                    // Only a crash sends a result again, and the game knows it by its id.
                    if let Some((payer, first)) = paid.insert(request, (life, payment.clone())) {
                        assert!(payer < life && crashes.contains(&payer), "{payer}, {life}");
                        assert_eq!(payment, first);
                        repeats += 1;
                    }
                }
            }
        }
    }

    let mut store = database.open("check");
    assert!(store.pending("world").unwrap().is_empty());
    let mut stored = vec![Vec::new(); kills.len()];
    let (mut sales, mut late) = (0, 0);
    for id in PLAYERS {
        let (camp, mut roller, mut encounter) = (table(CAMP), Roller::new(SEED), party(&[id]));
        let mut last_life = None;
        for roll in store.history(&id.into(), usize::MAX).unwrap().iter().rev() {
            let fact = |name| roll.encounter.source.facts.get(name).unwrap();
            let life = fact("life").as_number().unwrap() as u64;
            stored[life as usize].push(fact("kill").as_number().unwrap() as u64);

            // What was shown is what is stored.
            let (payer, payment) = paid.remove(&roll.request).expect("a kill was not paid");
            let stacks = roll.stacks.iter();
            let stacks = stacks.map(|one| (id.to_owned(), one.item.to_string(), one.amount));
            assert_eq!(payment, stacks.collect::<Payment>());
            late += u32::from(payer > life);

            // It has one buff. That is a later life's only if its own crashed first.
            let gold = roller.roll(&camp, &mut encounter).stacks[0].amount;
            let last = if crashes.contains(&life) { payer } else { life };
            assert!((life..=last).any(|one| payment[0].2 == gold * buff(one)));

            // A sword drops after each sale. A crash can keep a sale, and lose the kill after it.
            let has_sword = payment.len() == 2;
            if fact("after_sale").as_bool().unwrap() || last_life.is_none() {
                assert!(has_sword);
                sales += 1;
            } else if last_life.is_none_or(|last| crashes.range(last..life).next().is_none()) {
                assert!(!has_sword);
            }
            last_life = Some(life);
        }
    }
    assert!(paid.is_empty(), "the game paid what is not stored");
    for (life, (mut stored, kills)) in stored.into_iter().zip(&kills).enumerate() {
        // A crash loses the deaths that were not committed, which are the last ones.
        stored.sort_unstable();
        let is_crash = crashes.contains(&(life as u64));
        let count = if is_crash {
            stored.len() as u64
        } else {
            *kills
        };
        assert!(stored.into_iter().eq(1..=count), "life {life}");
    }
    println!(
        "{} kills, {} crashes, {sales} sales, {late} paid by a later life, {repeats} sent again",
        kills.iter().sum::<u64>(),
        crashes.len()
    );
    assert!(
        sales > 20 && late > 0,
        "no stop came at a moment that matters"
    );
}
