//! Figures that were worked out apart from this crate.

use std::collections::BTreeMap;

use bevy_loot_core::{
    Encounter, FactValue, Generator, LootState, Roller, Table, rand_core::Rng, rng::Mulberry32,
};
use serde::Deserialize;

use crate::support::{assert_near, kills, sample, shipped};

#[derive(Deserialize)]
struct Case {
    name: String,
    file: serde_json::Value,
    runs: Vec<Run>,
}

#[derive(Deserialize)]
struct Run {
    set: BTreeMap<String, FactValue>,
    items: Option<BTreeMap<String, ItemRow>>,
    #[serde(default)]
    pity: BTreeMap<String, PityRow>,
}

#[derive(Deserialize)]
struct ItemRow {
    chance: f64,
    mean: f64,
}

#[derive(Deserialize)]
struct PityRow {
    p50: u64,
    p90: u64,
    p99: u64,
    worst: u64,
    mean: f64,
    rate: f64,
}

fn each_run(mut check: impl FnMut(&str, &Table, &Encounter, &Run)) {
    let cases: Vec<Case> =
        serde_json::from_str(include_str!("../../../../tests/fixtures/cases.json")).unwrap();
    assert_eq!(cases.len(), 22);
    for case in cases {
        let table = Table::parse("case.loot.json", case.file.to_string()).unwrap();
        for run in &case.runs {
            let encounter = run
                .set
                .iter()
                .fold(Encounter::solo(), |all, (name, value)| {
                    all.with_fact(name, value.clone())
                });
            check(&case.name, &table, &encounter, run);
        }
    }
}

#[test]
fn every_case_has_its_exact_odds() {
    each_run(|name, table, encounter, run| {
        println!("{name}");
        let odds = table.odds(encounter);
        assert!(odds.is_exact());
        if let Some(items) = &run.items {
            assert_eq!(odds.items.len(), items.len());
            for (item, expected) in items {
                assert_near(odds.chance(item), expected.chance, 1e-9);
                assert_near(odds.item(item).unwrap().mean, expected.mean, 1e-9);
            }
        }
        for (counter, expected) in &run.pity {
            let (row, wait) = (
                odds.counter(counter).unwrap(),
                &odds.counter(counter).unwrap().fresh,
            );
            assert_eq!(
                [wait.p50, wait.p90, wait.p99, wait.worst],
                [expected.p50, expected.p90, expected.p99, expected.worst].map(Some)
            );
            assert_near(wait.mean, expected.mean, 1e-9);
            assert_near(row.rate, expected.rate, 1e-9);
            // One draw a kill, so the chain of kills must give the same as the curve.
            assert_near(odds.items[0].chance, expected.rate, 1e-9);
            assert_near(odds.wait(odds.items[0].item).mean, expected.mean, 1e-9);
            assert_eq!(odds.wait(odds.items[0].item).worst, Some(expected.worst));
        }
    });
}

#[test]
fn every_case_rolls_as_its_odds_say() {
    each_run(|name, table, encounter, _| {
        assert_eq!(
            sample(table, encounter, 20_000, 1).disagreement(&table.odds(encounter)),
            None,
            "{name}"
        );
    });
}

#[test]
fn mulberry32_gives_the_known_outputs() {
    let mut rng = Mulberry32::new(20261012);
    assert_eq!(
        [(); 5].map(|()| rng.next_u32()),
        [1465115847, 76464436, 1565854490, 38558363, 2925694734]
    );
}

#[test]
fn the_elite_camp_drops_the_known_stacks_under_mulberry32() {
    let mut roller = Roller::from(LootState::new(20261012, Generator::Mulberry32));
    let drops = kills(
        &mut roller,
        &shipped("elite_camp.loot.json"),
        &mut Encounter::default(),
        20_000,
    );
    assert_eq!(
        drops[..2],
        [["wood", "wood", "wood"], ["wood", "iron", "iron"]]
    );
    let count = |item: &str, kills: usize| {
        drops[..kills]
            .iter()
            .flatten()
            .filter(|dropped| **dropped == item)
            .count()
    };
    assert_eq!(
        ["wood", "iron", "speedup", "blueprint", "heroShard"].map(|item| count(item, 20_000)),
        [29875, 18058, 9163, 2608, 296]
    );
    assert_eq!(
        [count("heroShard", 1000), count("heroShard", 10_000)],
        [12, 149]
    );
}

#[test]
fn the_elite_camp_has_the_known_pity_figures() {
    let table = shipped("elite_camp.loot.json");
    let odds = table.odds(&Encounter::solo());
    let row = odds.counter("elite-camp.legendary").unwrap();
    assert_near(row.fresh.mean, 24.513791, 1e-6);
    assert_eq!(
        [row.fresh.p50, row.fresh.p90, row.fresh.p99, row.fresh.worst],
        [23, 44, 48, 56].map(Some)
    );
    assert_near(row.rate, 0.04079336, 1e-8);
    assert_near(odds.item("heroShard").unwrap().mean, 3.0 * 0.04079336, 1e-7);
    for (draw, chance) in [(39, 0.03), (40, 0.09), (41, 0.15)] {
        assert_near(row.chance_on(draw), chance, 1e-12);
    }
    // Three draws a kill.
    let wait = odds.wait("heroShard");
    assert_eq!(
        [wait.p50, wait.p90, wait.p99, wait.worst],
        [8, 15, 16, 19].map(Some)
    );
    assert_eq!(
        table
            .goals()
            .iter()
            .map(|goal| goal.is_met)
            .collect::<Vec<_>>(),
        [true; 3]
    );
    assert_eq!(
        sample(&table, &Encounter::solo(), 40_000, 2).disagreement(&odds),
        None
    );
}

#[test]
fn a_flat_three_percent_misses_the_band() {
    let text = include_str!("../../../../assets/loot/elite_camp.loot.json");
    let flat = text
        .replace("\"softPityStepPct\": 6,", "\"softPityStepPct\": 0")
        .replace("\"hardPity\": 60", "");
    let goals = Table::parse("flat.loot.json", flat).unwrap().goals();
    let results: Vec<_> = goals
        .iter()
        .map(|goal| (goal.measured, goal.is_met))
        .collect();
    assert_eq!(
        results,
        [
            (Some(23.0), true),
            (Some(76.0), false),
            (Some(152.0), false)
        ]
    );
}
