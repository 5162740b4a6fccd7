//! Figures that are exact although their states are too many to list. The tests list them, or use
//! smaller cases.

use std::collections::BTreeMap;

use bevy_loot_core::{
    Encounter,
    analysis::{self, StackFilter},
    odds::OddsOptions,
};

use crate::support::{assert_near, rules};

#[track_caller]
fn assert_exact(found: f64, expected: f64) {
    assert_near(found, expected, 1e-10 * expected);
}

/// Calls `visit` with each order of `rolls` entries and its chance. Only entry 0 may be `repeating`.
fn each_order(
    weights: &[f64],
    repeating: bool,
    rolls: usize,
    visit: &mut dyn FnMut(&[usize], f64),
) {
    if rolls == 0 {
        return visit(&[], 1.0);
    }
    each_order(weights, repeating, rolls - 1, &mut |before, chance| {
        let is_left = |entry: &usize| !before.contains(entry) || (repeating && *entry == 0);
        let left = (0..weights.len()).filter(is_left);
        let total: f64 = left.clone().map(|entry| weights[entry]).sum();
        for entry in left {
            visit(
                &[before, &[entry]].concat(),
                chance * weights[entry] / total,
            );
        }
    });
}

fn listed(count: usize, entry: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| entry(index) + ",").collect()
}

#[test]
fn five_different_of_a_hundred() {
    let entries = listed(100, |index| {
        format!(r#"(item: "i{index}", weight: {})"#, index + 1)
    });
    for keys in [
        "unique: true",
        "unique_items: true",
        "skip_owned: true",
        "unique: true, skip_owned: 5",
    ] {
        let odds =
            rules("", &format!("(rolls: 5, {keys}, pick: [{entries}])")).odds(&Encounter::solo());
        assert!(odds.is_exact(), "{keys}");
        // From an integral in Python.
        assert_exact(odds.chance("i0"), 0.001_017_055_399_887_365_2);
        assert_exact(odds.items.iter().map(|row| row.chance).sum(), 5.0);
    }
}

#[test]
fn a_unique_pick_with_very_different_weights_and_entries_that_may_fail() {
    let weights: Vec<f64> = (0..40).map(|index| 1.6_f64.powi(index)).collect();
    let entries = listed(40, |index| {
        let rarity = ["even", "odd"][index % 2];
        format!(
            r#"(item: "i{index}", rarity: "{rarity}", chance: "1/2", weight: {})"#,
            weights[index]
        )
    });
    let odds = rules(
        "",
        &format!(r#"(rolls: "0-3", unique: true, pick: [{entries}])"#),
    )
    .odds(&Encounter::solo());
    let [mut rarest, mut even] = [0.0; 2];
    for rolls in 0..=3 {
        each_order(&weights, false, rolls, &mut |order, chance| {
            let evens = order.iter().filter(|entry| *entry % 2 == 0).count();
            rarest += chance / 4.0 * f64::from(order.contains(&0)) / 2.0;
            even += chance / 4.0 * (1.0 - 0.5_f64.powi(evens as i32));
        });
    }
    assert_exact(odds.chance("i0"), rarest);
    assert_exact(odds.rarity("even").unwrap().chance, even);
    assert_exact(odds.chance_of_nothing().value, 1.875 / 4.0);
}

/// Entry 0 has no group, and each other group has a weak and a strong tier.
fn affixes(groups: usize) -> (String, Vec<f64>) {
    let entries = listed(groups, |index| match index {
        0 => r#"(item: "a0", weight: 300)"#.to_owned(),
        _ => format!(
            r#"(item: "a{index}", exclusive: "g{index}", weight: {}),
               (item: "a{index}", exclusive: "g{index}", weight: 7, amount: 9)"#,
            100 + index
        ),
    });
    let weights = (0..groups).map(|index| {
        if index == 0 {
            300.0
        } else {
            107.0 + index as f64
        }
    });
    (entries, weights.collect())
}

#[test]
fn two_of_many_exclusive_affixes() {
    let (entries, weights) = affixes(60);
    let table = rules(
        &format!(r#"tables: {{"p": [(rolls: "1-3", pick: [{entries}])]}},"#),
        r##"(item: "sword", props: {"p": (stacks: "#p")})"##,
    );
    let mut both = 0.0;
    for rolls in 1..=3 {
        each_order(&weights, true, rolls, &mut |order, chance| {
            both += chance / 3.0 * f64::from(order.contains(&0) && order.contains(&1));
        });
    }
    let filter = StackFilter::item("sword").has("p", "a0").has("p", "a1");
    let found = analysis::matching(&table, &Encounter::solo(), &filter).chance;
    assert!(found.exact);
    assert_exact(found.value, both);
}

#[test]
fn groups_stay_closed_for_a_pick_that_runs_again() {
    let (entries, weights) = affixes(5);
    let tables = format!(r#"tables: {{"p": [(rolls: 2, pick: [{entries}])]}},"#);
    let mut expected = 0.0;
    each_order(&weights, true, 4, &mut |order, chance| {
        expected += chance * f64::from(order.contains(&1));
    });
    for list in [
        r##"(table: "#p", rolls: 2)"##,
        r##"(table: "#p"), (table: "#p")"##,
    ] {
        assert_exact(
            rules(&tables, list).odds(&Encounter::solo()).chance("a1"),
            expected,
        );
    }
    let table = rules(
        &tables,
        r##"(item: "sword", props: {"x": (table: "#p"), "y": (table: "#p")})"##,
    );
    let twice = StackFilter::item("sword").has("x", "a1").has("y", "a1");
    assert_eq!(
        analysis::matching(&table, &Encounter::solo(), &twice)
            .chance
            .value,
        0.0
    );
}

/// The misses of three tiers, and whether the second owes a featured hit.
type Counters = ([u64; 3], bool);

/// One draw of [`TIERS`]: each item, with its chance and the counters after it.
fn draw((misses, owed): Counters) -> Vec<(&'static str, f64, Counters)> {
    let own = |tier: usize, hard: u64, base: f64| if misses[tier] + 1 >= hard { 1.0 } else { base };
    let top = own(0, 7, 0.05);
    let mid = own(1, 5, 0.1).min(1.0 - top);
    let low = own(2, 3, 0.2).min(1.0 - top - mid);
    let [a, b, c] = [(0, 6), (1, 4), (2, 2)].map(|(tier, most)| (misses[tier] + 1).min(most));
    let featured = if owed { 1.0 } else { 0.3 };
    vec![
        ("top", top, ([0, b, 0], owed)),
        ("hero", mid * featured, ([a, 0, c], false)),
        ("mid", mid * (1.0 - featured), ([a, 0, c], true)),
        ("low", low, ([a, b, 0], owed)),
        ("", 1.0 - top - mid - low, ([a, b, c], owed)),
    ]
}

const TIERS: &str = r#"pity: {"top": (rarity: "top", hard: 7), "mid": (rarity: "mid", hard: 5, featured: "30%"),
        "low": (rarity: "low", hard: 3, reset_by: ["top"])},
    tables: {"pull": [(chance: "3/4", all: [(pity: ["top", "mid", "low"], pick: [(item: "top", rarity: "top", weight: 5),
        (item: "hero", rarity: "mid", featured: true, weight: 4), (item: "mid", rarity: "mid", weight: 6),
        (item: "low", rarity: "low", weight: 20), (nothing: true, weight: 65)])])]},"#;

#[test]
fn several_draws_of_several_tiers_in_a_kill() {
    // Follows the players who get nothing that `ends` accepts.
    let step = |players: &BTreeMap<Counters, f64>, ends: &dyn Fn(&str) -> bool| {
        let mut next = BTreeMap::new();
        for (counters, share) in players {
            *next.entry(*counters).or_default() += share / 4.0;
            for (_, chance, after) in draw(*counters).into_iter().filter(|way| !ends(way.0)) {
                *next.entry(after).or_default() += share * 0.75 * chance;
            }
        }
        next
    };
    let start = BTreeMap::from([(([0; 3], false), 1.0)]);
    let steady = (0..1000).fold(start, |players, _| step(&players, &|_| false));
    let lacking = |ends: &dyn Fn(&str) -> bool| -> f64 {
        (0..4)
            .fold(steady.clone(), |players, _| step(&players, ends))
            .values()
            .sum()
    };
    let odds = rules(TIERS, r##"(table: "#pull", rolls: 4)"##).odds(&Encounter::solo());
    for item in ["top", "hero", "mid", "low"] {
        assert_exact(odds.chance(item), 1.0 - lacking(&|own| own == item));
    }
    assert_exact(
        odds.chance_of_nothing().value,
        lacking(&|own| !own.is_empty()),
    );
}

#[test]
fn a_guarantee_within_the_kill_makes_a_sure_drop_and_bounds_its_total() {
    let table = rules(
        r#"pity: {"p": (rarity: "top", hard: 4)},"#,
        r#"(rolls: 10, pity: "p", pick: [(item: "gem", rarity: "top"), (item: "dust", weight: 9, amount: "2-3")])"#,
    );
    let odds = table.odds(&Encounter::solo());
    let [gem, dust] = ["gem", "dust"].map(|item| odds.item(item).unwrap());
    assert_eq!((gem.chance, gem.total.clone()), (1.0, 2..=10));
    assert_eq!((dust.chance < 1.0, dust.total.clone()), (true, 2..=24));
}

#[test]
fn a_rare_counter_keeps_its_rate() {
    let table = rules(
        r#"pity: {"p": (keep_rate: true)},"#,
        r#"(item: "mount", chance: "1/1000", pity: "p")"#,
    );
    let odds = table.odds(&Encounter::solo());
    assert!(odds.is_exact());
    assert_exact(odds.chance("mount"), 0.001);
}

#[test]
fn a_top_tier_is_exact_however_many_states_the_lower_ones_have() {
    let table = rules(
        r#"pity: {"a": (rarity: "a", hard: 200), "b": (rarity: "b", hard: 5000), "c": (rarity: "c", hard: 5000)},"#,
        r#"(pity: ["a", "b", "c"], pick: [(item: "a", rarity: "a", weight: 2), (item: "b", rarity: "b", weight: 100),
            (item: "c", rarity: "c", weight: 100), (item: "dust", weight: 798)])"#,
    );
    let found =
        |item| analysis::matching(&table, &Encounter::solo(), &StackFilter::item(item)).chance;
    assert!(found("a").exact && !found("c").exact);
    assert_exact(found("a").value, 0.002 / (1.0 - 0.998_f64.powi(200)));
}

#[test]
fn a_long_count_ends_at_its_last_value() {
    let odds_with = |variable: &str, count: &str| {
        let list = format!(
            r#"(item: "a", chance: "0.01 + x / 1000000"), (item: "early", when: "x < 400000"), {count}"#
        );
        let options = OddsOptions::default().with_simulated_kills(1000);
        rules(&format!(r#"variables: {{"x": ({variable})}},"#), &list)
            .odds_with(&Encounter::solo(), options)
    };
    let rising = odds_with("max: 500000", r#"(nothing: true, update: {"x": "x + 1"})"#);
    assert!(rising.is_exact() && rising.item("early").unwrap().next_kill);
    assert_exact(rising.chance("a"), 0.51);
    let falling = odds_with(
        "start: 500000, max: 500000",
        r#"(item: "b", chance: "1/9", update: {"x": "x - 2"})"#,
    );
    assert_exact(falling.chance("a"), 0.01);
    assert_eq!(falling.chance("early"), 1.0);

    // This one stops on the way.
    let stopping = odds_with(
        "max: 500000",
        r#"(nothing: true, when: "x < 5000", update: {"x": "x + 1"})"#,
    );
    assert_exact(stopping.chance("a"), 0.015);
}
