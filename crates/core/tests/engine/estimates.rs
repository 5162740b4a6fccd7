//! Figures that cannot be exact say how far off they may be.

use bevy_loot_core::{
    Encounter, Library, Limit, Odds, Table,
    odds::OddsOptions,
    table::{CustomRoll, CustomRule},
};

use crate::{
    support::{assert_near, rules},
    waits::unlike_entries,
};

/// Runs its rule, and gives no odds.
struct Opaque;

impl CustomRule for Opaque {
    fn roll(&self, roll: &mut CustomRoll<'_>) {
        roll.run(0);
    }
}

fn opaque_table(path: &str, keys: &str, list: &str) -> Table {
    let mut library = Library::default();
    library.register_rule("opaque", Opaque);
    let text = format!(r#"({keys} drops: [(custom: "opaque", rules: [(all: [{list}])])])"#);
    library.insert_bytes(path, text);
    library.load(path, |_| unreachable!()).unwrap()
}

fn estimate(keys: &str, list: &str, kills: u64) -> Odds {
    let options = OddsOptions::default().with_simulated_kills(kills);
    opaque_table("t.loot.ron", keys, list).odds_with(&Encounter::solo(), options)
}

#[test]
fn intervals_hold_the_true_figures() {
    let chances: Vec<f64> = (0..100)
        .map(|index| 0.005 + f64::from(index) / 400.0)
        .collect();
    let list: String = (chances.iter().enumerate())
        .map(|(index, chance)| {
            format!(r#"(item: "i{index}", chance: "={chance}", amount: "1-9"),"#)
        })
        .collect();
    let odds = estimate("", &list, 10_000);
    let mut outside = 0;
    for (row, chance) in odds.items.iter().zip(chances) {
        let wait = odds.wait(row.item);
        assert!(!row.exact && !wait.exact);
        assert!(row.chance_interval.high - row.chance_interval.low < 0.05);
        let median = (0.5_f64.ln() / (1.0 - chance).ln()).ceil();
        let checks = [
            row.chance_interval.contains(chance),
            row.mean_interval.contains(5.0 * chance),
            wait.mean_interval.contains(1.0 / chance),
            wait.quantile_interval(0.5).contains(median),
            (wait.chance_by_interval(10)).contains(1.0 - (1.0 - chance).powi(10)),
        ];
        outside += checks.iter().filter(|is_inside| !**is_inside).count();
    }
    // Of 500 intervals, 5 are expected to miss at most.
    assert!(outside <= 10, "{outside}");
}

#[test]
fn what_was_not_seen_is_rare_and_not_impossible() {
    let list = r#"(item: "a"), (item: "jackpot", rarity: "top", chance: "1/1000000000")"#;
    let odds = estimate("", list, 1000);
    let jackpot = odds.item("jackpot").unwrap();
    assert_eq!(
        (jackpot.chance, jackpot.exact, odds.unavailable.len()),
        (0.0, false, 0)
    );
    // No hit in 1,000 kills has a chance of 0.5% at 1 in 189.
    assert!((1.0 / 189.0..1.0 / 150.0).contains(&jackpot.chance_interval.high));
    assert_eq!(
        odds.rarity("top").unwrap().chance_interval,
        jackpot.chance_interval
    );
    assert!(odds.item("a").unwrap().chance_interval.low < 1.0);

    let wait = odds.wait("jackpot");
    let followed = wait.known_until.unwrap();
    assert_eq!((wait.p50, wait.mean), (None, followed as f64 + 1.0));
    assert_eq!(wait.mean_interval.high, f64::INFINITY);
    assert_eq!(wait.chance_by_interval(followed + 1).high, 1.0);
}

#[test]
fn a_long_wait_is_followed_and_not_extrapolated() {
    // Nothing in the first 500 kills hints at the rest.
    let list = r#"(item: "a", chance: "=if(kills < 1500, 1/100000, 1/50)")"#;
    let wait = estimate("", list, 40_000).wait("a");
    let reaches_1500 = (1.0 - 1e-5_f64).powi(1500);
    let mean = (1.0 - reaches_1500) * 1e5 + reaches_1500 * 50.0;
    assert_eq!(wait.known_until, None);
    assert!(wait.mean_interval.contains(mean), "{wait:?}");
    assert_near(wait.mean, mean, 100.0);
}

#[test]
fn a_counter_is_followed_from_its_present_state() {
    let odds = estimate(
        r#"pity: {"p": (hard: 10)},"#,
        r#"(item: "a", chance: "10%", pity: "p")"#,
        20_000,
    );
    let mean = (1.0 - 0.9_f64.powi(10)) / 0.1;
    assert!(odds.pity[0].fresh.mean_interval.contains(mean));
    assert!(odds.pity[0].rate_interval.contains(1.0 / mean));
    let mut pity = bevy_loot_core::Pity::default();
    pity.set_misses("p", 8);
    let remaining = odds.counter_at("p", &pity).unwrap().remaining;
    assert!(remaining.mean_interval.contains(1.9) && remaining.mean_interval.high < 2.2);
}

#[test]
fn no_estimate_depends_on_the_name_of_the_file() {
    let list =
        r#"(item: "a", chance: "1/7", amount: "0-5"), (item: "b", chance: "1/9", stream: "s")"#;
    let [first, second] = ["one.loot.ron", "other/two.loot.ron"].map(|path| {
        let options = OddsOptions::default().with_simulated_kills(2000);
        opaque_table(path, "", list).odds_with(&Encounter::solo(), options)
    });
    assert!(!first.is_exact());
    assert_eq!(first.items, second.items);
    assert_eq!(first.wait("a"), second.wait("a"));
}

#[test]
fn only_a_sure_drop_has_a_chance_of_one() {
    let odds = rules(
        "",
        r#"(rolls: 100, all: [(item: "a", chance: "1/2"), (item: "b")])"#,
    )
    .odds(&Encounter::solo());
    assert!(odds.chance("a") < 1.0);
    assert_eq!((odds.chance("b"), odds.wait("a").worst), (1.0, None));
}

#[test]
fn a_kill_that_exceeds_a_limit_says_so() {
    let table = rules(
        r#"facts: {"level": 1},"#,
        r#"(rolls: "=level * 1000", pick: [(item: "coin"), (item: "gem")]),
            (rolls: "=level * 1000", item: "dust"), (item: "crown")"#,
    );
    let at = |level: u32| {
        let options = OddsOptions::default().with_simulated_kills(1000);
        table.odds_with(&Encounter::solo().with_fact("level", level), options)
    };
    let within = at(32);
    assert_eq!(
        (within.cut_short, within.is_exact(), within.chance("crown")),
        (None, true, 1.0)
    );

    let over = at(40);
    assert_eq!(over.cut_short, Some(Limit::Stacks));
    assert_eq!(over.unavailable, ["crown"]);
    assert_eq!(over.item("dust").unwrap().mean, 65_535.0 - 40_000.0);
    assert_eq!(
        (over.wait("crown").mean, over.wait("crown").exact),
        (f64::INFINITY, true)
    );
}

#[test]
fn a_hit_that_drops_nothing_is_counted() {
    let share = |amount: &str| {
        let list = format!(
            r#"(pity: "m", pick: [(item: "mount", rarity: "top", amount: "{amount}", scale: 0.5),
                (item: "coin", weight: 99)])"#
        );
        let table = rules(r#"pity: {"m": (rarity: "top", hard: 10)},"#, &list);
        table.odds(&Encounter::solo()).pity[0].empty_share.unwrap()
    };
    assert_eq!([share("1"), share("2")], [1.0, 0.0]);
    assert_near(share("1-4"), 0.25, 1e-12);
}

#[test]
#[ignore = "uses up a whole budget, which takes a minute without optimisation"]
fn a_set_with_too_many_states_is_estimated() {
    let list = format!("(skip_owned: true, pick: [{}])", unlike_entries("p", 30));
    let wait_in = |list: &str| rules("", list).odds(&Encounter::solo()).wait("p15");
    // It comes after each other piece with a chance of that piece's share of their two weights.
    let others = (100..130).filter(|weight| *weight != 115).map(f64::from);
    let mean = 1.0 + others.map(|weight| weight / (weight + 115.0)).sum::<f64>();
    let wait = wait_in(&list);
    assert!(wait.exact);
    assert_near(wait.mean, mean, 1e-9);
    // The shares are the same, but no formula applies to weights that change.
    let changing = list.replace("weight: ", r#"weight: "(1 + kills) * "#);
    let wait = wait_in(&changing.replace("),", r#""),"#));
    assert!(!wait.exact && wait.mean_interval.contains(mean), "{wait:?}");
}

#[test]
#[ignore = "uses up a whole budget, which takes a minute without optimisation"]
fn a_tail_that_never_ends_has_no_upper_bound() {
    // After n kills, 99 / (99 + n) of players lack it. The sum of those shares is infinite.
    let table = rules("", r#"(item: "a", chance: "1 / (100 + kills)")"#);
    let wait = table.odds(&Encounter::solo()).wait("a");
    assert_eq!(
        (wait.exact, wait.mean_interval.high),
        (false, f64::INFINITY)
    );
    assert_eq!([wait.p50, wait.p90, wait.p99], [99, 891, 9801].map(Some));
}

#[test]
fn play_that_has_not_settled_is_not_called_the_long_run() {
    let odds_with = |most: u32, update: &str| {
        let keys = format!(r#"variables: {{"x": (max: {most})}},"#);
        let list = format!(r#"(item: "a", chance: "0.01 + x / 1000000"), {update}"#);
        estimate(&keys, &list, 20_000)
    };
    let step = |chance, next| {
        format!(r#"(nothing: true, chance: "{chance}", update: {{"x": "{next}"}}),"#)
    };
    let rising = odds_with(500_000, &step("100%", "x + 1"));
    assert_eq!(rising.unsettled_after, Some(2 * 20_000 / 32));
    assert!(rising.items[0].chance_interval.contains(0.51));
    for slowly in [
        step("1/2000", "x + 1"),
        step("60%", "x + 1") + &step("40%", "x - 1"),
    ] {
        assert!(
            odds_with(500_000, &slowly).unsettled_after.is_some(),
            "{slowly}"
        );
    }
    for settles in [
        step("100%", "x + 1"),
        step("100%", "mod(x + 1, 30)"),
        step("50%", "x + 1") + &step("50%", "x - 2"),
    ] {
        let odds = odds_with(100, &settles);
        assert_eq!(odds.unsettled_after, None, "{settles}");
        assert!(odds.items[0].chance_interval.high < 0.02);
    }
}
