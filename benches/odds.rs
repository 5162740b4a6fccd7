//! The time of `loot odds` and `loot need`, from the start of the process to its end, on tables with much state.

use std::process::Command;

use divan::Bencher;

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
        let mut command = Command::new(env!("CARGO_BIN_EXE_loot"));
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

/// The worked cases of `loot need` and `--has`, by their index in the fixture.
#[divan::bench(args = 0..7, sample_count = 15)]
fn need(bencher: Bencher<'_, '_>, index: usize) {
    let cases: Vec<serde_json::Value> =
        serde_json::from_str(include_str!("../tests/fixtures/needs.json")).unwrap();
    let folder = tempfile::tempdir().unwrap();
    for (name, file) in cases[index]["files"].as_object().unwrap() {
        std::fs::write(folder.path().join(name), file.to_string()).unwrap();
    }
    let args = cases[index]["args"].as_array().unwrap();
    bencher.bench(|| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_loot"));
        command.args(args.iter().map(|arg| arg.as_str().unwrap()));
        let output = command.current_dir(folder.path()).output().unwrap();
        assert!(output.status.success());
    });
}
