//! The time of `loot odds` and `loot need`, from the start of the process to its end, on tables with much state.
//! Also that of the overview of many tables.

use std::{collections::BTreeSet, process::Command};

use bevy_loot_core::{
    Library,
    analysis::{self, Effort, Runner, Scenario},
    format::{FilePath, TableFile},
};
use divan::Bencher;
use rayon::prelude::*;

fn main() {
    divan::main();
}

fn entries(prefix: &str, count: u32) -> String {
    (0..count)
        .map(|index| format!(r#"(item: "{prefix}{index}"),"#))
        .collect()
}

fn bench_odds(bencher: Bencher<'_, '_>, table: &str) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("table.loot.ron");
    std::fs::write(&path, table).unwrap();
    bencher.bench(|| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_bevy_loot_cli"));
        let output = command.arg("odds").arg(&path).output().unwrap();
        assert!(output.status.success());
    });
}

/// A set without duplicates.
#[divan::bench(args = [12, 300], sample_count = 15)]
fn set(bencher: Bencher<'_, '_>, size: u32) {
    let pieces = entries("piece", size);
    let table = format!(r#"(drops: [(chance: "1/56", skip_owned: true, pick: [{pieces}])])"#);
    bench_odds(bencher, &table);
}

/// Three different cards of 72, with a rare chance that rises.
#[divan::bench(sample_count = 15)]
fn cards(bencher: Bencher<'_, '_>) {
    let mut pools = String::new();
    for (rarity, weight, count) in [("common", 60, 20), ("uncommon", 37, 36), ("rare", 3, 16)] {
        let cards = entries(rarity, count);
        pools += &format!(r#"(weight: {weight}, rarity: "{rarity}", pick: [{cards}]),"#);
    }
    let table = format!(
        r#"(pity: {{"rare": (rarity: "rare", base: 0, soft_start: 4, step: "1%")}},
            drops: [(rolls: 3, unique_items: true, pity: "rare", pick: [{pools}])])"#
    );
    bench_odds(bencher, &table);
}

/// Two tiers, both with featured items: 3,600 states.
#[divan::bench(sample_count = 15)]
fn banner(bencher: Bencher<'_, '_>) {
    let [fives, featured, fours] =
        [("five", 7), ("featured", 3), ("four", 2)].map(|(prefix, count)| entries(prefix, count));
    let table = format!(
        r#"(pity: {{
                "five": (rarity: "5", soft_start: 74, step: "6%", hard: 90, featured: "50%"),
                "four": (rarity: "4", soft_start: 9, step: "51%", hard: 10, featured: "50%"),
            }},
            drops: [(pity: ["five", "four"], pick: [
                (weight: 3, rarity: "5", featured: true, item: "hero"),
                (weight: 3, rarity: "5", pick: [{fives}]),
                (weight: 25.5, rarity: "4", featured: true, pick: [{featured}]),
                (weight: 25.5, rarity: "4", pick: [{fours}]),
                (weight: 943, rarity: "3", item: "weapon"),
            ])])"#
    );
    bench_odds(bencher, &table);
}

/// Runs jobs on every core.
struct Parallel;

impl Runner for Parallel {
    fn run<T: Send>(
        &self,
        jobs: usize,
        _steps: u64,
        _unit: &str,
        job: impl Fn(usize, &dyn Fn(u64)) -> T + Sync,
    ) -> Vec<T> {
        let indexes = (0..jobs).into_par_iter();
        indexes.map(|index| job(index, &|_| {})).collect()
    }
}

/// From files on disk to the JSON of a quick overview. Each table has 12 of 300 shared items. One
/// in ten has pity and a goal, and one is too large for exact odds.
#[divan::bench(args = [500, 5000], sample_count = 7)]
fn overview(bencher: Bencher<'_, '_>, tables: u32) {
    let folder = tempfile::tempdir().unwrap();
    let mut files = BTreeSet::new();
    let mut write = |name: String, text: String| {
        std::fs::write(folder.path().join(&name), text).unwrap();
        files.insert(FilePath::new(&name));
    };
    let items: String = (0..300)
        .map(|item| format!(r#""i{item}": (name: "Item {item}", value: {item}),"#))
        .collect();
    write("items.loot.ron".into(), format!("(items: {{{items}}})"));
    let entry = |item: u32| format!(r#"(item: "i{}", weight: {}),"#, item % 300, 1 + item % 90);
    let all: String = (0..60).map(entry).collect();
    let slow = format!("(drops: [(rolls: 12, unique_items: true, pick: [{all}])])");
    write("slow.loot.ron".into(), slow);
    for table in 1..tables {
        let entries: String = (1..12).map(|index| entry(table + 25 * index)).collect();
        let rare = format!(r#"item: "i{}""#, table % 300);
        let (definitions, pity) = match table % 10 {
            0 => (
                format!(r#"pity: {{"p": (hard: 50)}}, goals: [({rare}, p90_max: 50)],"#),
                r#"pity: "p""#,
            ),
            _ => (String::new(), ""),
        };
        let text = format!(
            r#"(include: ["items.loot.ron"], {definitions}
                drops: [({rare}, chance: "1/100", {pity}), (rolls: 2, pick: [{entries}])])"#
        );
        write(format!("monster{table}.loot.ron"), text);
    }
    bencher.bench(|| {
        let parse = |path: &FilePath| {
            let bytes = std::fs::read(folder.path().join(path.as_str())).unwrap();
            TableFile::parse(*path, bytes).unwrap()
        };
        let mut library = Library::default();
        for file in files.par_iter().map(parse).collect::<Vec<_>>() {
            library.insert(file);
        }
        library.link();
        let overview = analysis::overview(
            &library,
            &files,
            &Scenario::default(),
            Effort::Quick,
            &Parallel,
        );
        assert!(overview.tables.iter().all(|row| row.errors == 0));
        (serde_json::to_string(&overview).unwrap(), library)
    });
}

/// The worked cases of `loot need` and `--has`, by their index in the fixture.
#[divan::bench(args = 0..7, sample_count = 15)]
fn need(bencher: Bencher<'_, '_>, index: usize) {
    let cases: Vec<serde_json::Value> =
        serde_json::from_str(include_str!("../../../tests/fixtures/needs.json")).unwrap();
    let folder = tempfile::tempdir().unwrap();
    for (name, file) in cases[index]["files"].as_object().unwrap() {
        std::fs::write(folder.path().join(name), file.to_string()).unwrap();
    }
    let args = cases[index]["args"].as_array().unwrap();
    bencher.bench(|| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_bevy_loot_cli"));
        command.args(args.iter().map(|arg| arg.as_str().unwrap()));
        let output = command.current_dir(folder.path()).output().unwrap();
        assert!(output.status.success());
    });
}

/// Seven copies of a featured hero, under two tiers of pity and a spark.
#[divan::bench(args = ["solve", "disclosure"], sample_count = 5)]
fn spark(bencher: Bencher<'_, '_>, task: &str) {
    let table = r#"(
        pity: {
            "five": (rarity: "5", soft_start: 74, step: "6%", hard: 90, featured: "50%"),
            "four": (rarity: "4", soft_start: 9, step: "51%", hard: 10),
        },
        variables: {"pulls": (max: 200)},
        drops: [
            (pity: ["five", "four"], pick: [
                (id: "rate", weight: 3, rarity: "5", featured: true, item: "hero"),
                (weight: 3, rarity: "5", item: "other"),
                (weight: 51, rarity: "4", item: "four"),
                (weight: 943, item: "dust"),
            ]),
            (nothing: true, update: {"pulls": "pulls + 1"}),
            (item: "hero", when: "pulls == 200", update: {"pulls": "0"}),
        ],
    )"#;
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("t.loot.ron"), table).unwrap();
    let line = match task {
        "solve" => "solve t.loot.ron --item hero --rule rate --amount 7 --by 450",
        _ => "report t.loot.ron --disclosure",
    };
    bencher.bench(|| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_bevy_loot_cli"));
        let output = command.args(line.split(' ')).current_dir(&folder).output();
        assert!(output.unwrap().status.success());
    });
}
