//! Waits with state that lasts for thousands of kills. All of them are exact.

use bevy_loot_core::{
    Encounter, Library, Odds, Pity,
    odds::{OddsOptions, Wait},
    table::{CustomOutcome, CustomQuery, CustomRoll, CustomRule},
};

use crate::support::{assert_near, rules};

/// The entries `{prefix}0` to `{prefix}{count - 1}`, each with more `keys`.
pub fn entries(prefix: &str, count: u32, keys: &str) -> String {
    (0..count)
        .map(|index| format!(r#"(item: "{prefix}{index}", {keys}),"#))
        .collect()
}

/// Entries that all have different weights, so that no two are alike.
pub fn unlike_entries(prefix: &str, count: u32) -> String {
    (0..count)
        .map(|index| format!(r#"(item: "{prefix}{index}", weight: {}),"#, 100 + index))
        .collect()
}

fn odds(keys: &str, list: &str) -> Odds {
    rules(keys, list).odds(&Encounter::solo())
}

#[track_caller]
fn assert_wait(wait: &Wait, mean: f64, quantiles: [u64; 3]) {
    assert!(wait.exact, "{wait:?}");
    assert_near(wait.mean, mean, mean * 1e-8);
    assert_eq!([wait.p50, wait.p90, wait.p99], quantiles.map(Some));
}

/// Compares with a wait whose chance on each kill, counted from 0, is `chance`.
#[track_caller]
fn assert_follows(wait: &Wait, mut chance: impl FnMut(u64) -> f64) {
    let mut lacking = 1.0;
    let mut mean = 0.0;
    let mut quantiles = [0; 3];
    let mut kill = 0;
    while lacking > 1e-13 {
        mean += lacking;
        lacking *= 1.0 - chance(kill).min(1.0);
        kill += 1;
        for (quantile, share) in quantiles.iter_mut().zip([0.5, 0.9, 0.99]) {
            if *quantile == 0 && 1.0 - lacking >= share - 1e-12 {
                *quantile = kill;
            }
        }
    }
    assert_wait(wait, mean, quantiles);
}

#[test]
fn one_piece_of_a_set_without_duplicates() {
    let set = entries("p", 24, "");
    let odds = odds(
        "",
        &format!(r#"(chance: "1/100", skip_owned: true, pick: [{set}])"#),
    );
    for piece in ["p0", "p17"] {
        assert_wait(&odds.wait(piece), 1250.0, [1201, 2310, 3090]);
        assert_near(odds.chance(piece), 1.0 / 2400.0, 1e-15);
    }
}

#[test]
fn a_set_of_hundreds_counts_what_is_owned() {
    let set = entries("p", 300, "");
    let table = rules("", &format!("(skip_owned: true, pick: [{set}])"));
    let owned = (0..100).map(|index| format!("p{index}")).collect();
    let odds = table.odds(&Encounter::by(
        bevy_loot_core::Actor::player().with_owned(owned),
    ));
    // The piece is equally likely to be any of the 200 that are left.
    assert_wait(&odds.wait("p299"), 100.5, [100, 180, 198]);
    assert_eq!(odds.wait("p100").worst, Some(200));
    assert_eq!(odds.wait("p0").mean, f64::INFINITY);
}

#[test]
fn a_set_with_pity() {
    let set = entries("p", 40, "");
    let list = format!(r#"(chance: "1/10", pity: "p", skip_owned: true, all: [(pick: [{set}])])"#);
    let wait = odds(r#"pity: {"p": (hard: 12)},"#, &list).wait("p39");
    let kills_per_piece = (1.0 - 0.9_f64.powi(12)) / 0.1;
    assert_near(wait.mean, 20.5 * kills_per_piece, 1e-7);
    assert_eq!((wait.exact, wait.worst), (true, Some(480)));
}

#[test]
fn a_spent_set_gives_its_weight_to_the_rest() {
    let hats = entries("hat", 20, "");
    let list = format!(
        r#"(pick: [(item: "gold", weight: 8099), (item: "mount"),
            (weight: 900, skip_owned: true, pick: [{hats}])])"#
    );
    // The share of the waiting players who have each number of hats.
    let mut by_hats = [0.0; 21];
    by_hats[0] = 1.0;
    assert_follows(&odds("", &list).wait("mount"), |_| {
        let before: f64 = by_hats.iter().sum();
        by_hats[20] *= 8099.0 / 8100.0;
        for hats in (0..20).rev() {
            by_hats[hats + 1] += by_hats[hats] * 900.0 / 9000.0;
            by_hats[hats] *= 8099.0 / 9000.0;
            // Subnormal floats are slow.
            if by_hats[hats] < 1e-100 {
                by_hats[hats] = 0.0;
            }
        }
        1.0 - by_hats.iter().sum::<f64>() / before
    });
}

#[test]
fn state_that_cannot_affect_an_item_is_ignored() {
    // 2^40 states, if they were followed.
    let hats = format!("skip_owned: true, pick: [{}]", unlike_entries("hat", 40));
    let mount = r#"(item: "mount", chance: "1/9000")"#;
    for list in [
        format!("{mount}, ({hats})"),
        format!(r#"(chance: "1/3", all: [({hats}), (item: "mount", chance: "1/3000")])"#),
        format!("(first: [{mount}, ({hats})])"),
        format!(r#"(item: "mount", chance: "1/9000", on_failed_roll: [({hats})])"#),
        // With a fallback the hats never leave the pick.
        format!(
            r#"(pick: [(item: "gold", weight: 8099), (item: "mount"),
                (weight: 900, {hats}, on_failed_condition: [(item: "gold")])])"#
        ),
        r#"(pick: [(item: "gold", weight: 8999, amount: "=1 + kills"), (item: "mount")])"#.into(),
    ] {
        println!("{list}");
        assert_wait(&odds("", &list).wait("mount"), 9000.0, [6238, 20723, 41445]);
    }
}

#[test]
fn other_counters_are_ignored() {
    let hero = |kill| if kill < 899 { 0.001 } else { 1.0 };
    let keys = r#"pity: {"top": (items: ["hero"], hard: 900), "low": (items: ["gem"], hard: 3)},"#;
    let list = r#"(pity: ["top", "low"], pick: [(item: "hero"), (item: "gem"), (item: "junk", weight: 998)])"#;
    assert_follows(&odds(keys, list).wait("hero"), hero);

    // Together, these counters have 720,000 states.
    let keys = r#"pity: {"a": (hard: 900), "b": (hard: 800)},"#;
    let list = r#"(first: [(item: "hero", chance: "0.1%", pity: "a"), (item: "gem", chance: "0.1%", pity: "b")])"#;
    let odds = rules(keys, list).odds_with(&Encounter::solo(), OddsOptions::default().next_kill());
    assert_follows(&odds.wait("hero"), hero);
}

#[test]
fn formulas_of_kills_match_the_reference() {
    let pet = |keys: &str, rule: &str| odds(keys, &format!(r#"(item: "pet", {rule})"#)).wait("pet");
    let rising = pet("", r#"chance: "(1 + floor(kills/500))/2000""#);
    assert_wait(&rising, 1016.6458070495801, [943, 1901, 2784]);
    assert_eq!(rising.worst, Some(1999 * 500 + 1));
    let falling = pet("", r#"chance: "if(floor(kills/500) > 0, 1/20000, 1/2000)""#);
    assert_wait(&falling, 16017.537679632582, [9362, 41550, 87600]);
    let with_pity = pet(
        r#"pity: {"p": (hard: 1000)},"#,
        r#"chance: "1/max(4000, 5000 - kills)", pity: "p""#,
    );
    assert_wait(&with_pity, 900.1, [1000; 3]);
    assert_eq!(with_pity.worst, Some(1000));
    assert_wait(
        &pet("", r#"chance: "10%", when: "kills >= 3""#),
        13.0,
        [10, 25, 47],
    );
}

#[test]
fn any_formula_of_kills_is_followed() {
    type Chance = fn(f64) -> f64;
    let cases: [(&str, Chance); 7] = [
        (r#"(item: "a", chance: "=kills / 20000")"#, |kills| {
            kills / 20000.0
        }),
        (
            r#"(item: "a", chance: "=0.02 + pow(0.9, kills) / 2")"#,
            |kills| 0.02 + 0.9_f64.powf(kills) / 2.0,
        ),
        (
            r#"(item: "a", chance: "1/3", when: "kills - 7 * floor(kills / 7) == 6")"#,
            |kills| f64::from(kills % 7.0 == 6.0) / 3.0,
        ),
        (
            r#"(pick: [(item: "a", weight: "=min(kills, 300)"), (item: "b", weight: 9000)])"#,
            |kills| kills.min(300.0) / (kills.min(300.0) + 9000.0),
        ),
        (
            r#"(rolls: "=kills / 100", all: [(item: "a", chance: "1%")])"#,
            |kills| 1.0 - 0.99_f64.powf((kills / 100.0).floor()),
        ),
        (
            r#"(with: {"n": "=floor(kills / 250)"}, all: [(item: "a", chance: "=n / 500")])"#,
            |kills| (kills / 250.0).floor() / 500.0,
        ),
        (
            r#"(item: "a", chance: "2%", amount: "=kills / 700")"#,
            |kills| f64::from(kills >= 700.0) * 0.02,
        ),
    ];
    for (list, chance) in cases {
        println!("{list}");
        let wait = odds(r#"facts: {"n": 0},"#, list).wait("a");
        assert_follows(&wait, |kill| chance(kill as f64));
    }
}

#[test]
fn far_kills_cost_nothing() {
    let wait = |list: &str| odds("", list).wait("a");
    let trophy = wait(r#"(item: "a", when: "kills + 1 - 1000*floor((kills+1)/1000) == 0")"#);
    assert_wait(&trophy, 1000.0, [1000; 3]);
    assert_eq!((trophy.worst, trophy.chance_by(999)), (Some(1000), 0.0));

    let late = wait(r#"(item: "a", chance: "1/2", when: "kills >= 5000000000")"#);
    assert_wait(&late, 5e9 + 2.0, [1, 4, 7].map(|more| 5_000_000_000 + more));
    let guaranteed = wait(r#"(item: "a", chance: "=if(kills >= 100000, 1, 0.5)")"#);
    assert_eq!(guaranteed.worst, Some(100_001));
    let fading = wait(r#"(item: "a", chance: "=0.02 - kills / 100")"#);
    assert_eq!((fading.exact, fading.mean), (true, f64::INFINITY));
    assert_near(fading.chance_by(1 << 40), 1.0 - 0.98 * 0.99, 1e-12);
}

#[test]
fn rerolls_do_not_count_as_kills() {
    let mut encounter = Encounter::solo();
    encounter.occasion = bevy_loot_core::state::Occasion::Reroll;
    let table = rules("", r#"(item: "a", chance: "=(1 + kills) / 100")"#);
    let odds = table.odds_with(&encounter, OddsOptions::default().after_kills(4));
    assert_follows(&odds.wait("a"), |_| 0.05);
}

/// Drops an `a` with a chance of 1% for each earlier kill.
struct Veteran;

impl CustomRule for Veteran {
    fn roll(&self, roll: &mut CustomRoll<'_>) {
        let kills = roll.fact("kills").unwrap().as_number().unwrap();
        if roll.chance(kills / 100.0) {
            roll.drop("a", 1..=1);
        }
    }

    fn odds(&self, query: &CustomQuery<'_>) -> Option<Vec<CustomOutcome>> {
        let kills = query.fact("kills")?.as_number()?;
        Some(vec![
            CustomOutcome::new((kills / 100.0).min(1.0)).drop("a", 1..=1),
        ])
    }
}

#[test]
fn custom_code_that_reads_kills_is_followed() {
    let mut library = Library::default();
    library.register_rule("veteran", Veteran);
    library.insert_bytes("t.loot.ron", r#"(drops: [(custom: "veteran")])"#);
    let table = library.load("t.loot.ron", |_| unreachable!()).unwrap();
    let wait = table.odds(&Encounter::solo()).wait("a");
    assert_follows(&wait, |kill| kill as f64 / 100.0);
    assert_eq!(wait.worst, Some(101));
}

#[test]
fn a_pack_of_different_cards_with_pity() {
    let pool = |prefix: &str, weight: u32, count: u32| {
        let cards = entries(prefix, count, "");
        format!(r#"(weight: {weight}, rarity: "{prefix}", pick: [{cards}]),"#)
    };
    let pools = [pool("c", 60, 90), pool("u", 35, 70), pool("r", 5, 40)].concat();
    let list = format!(r#"(rolls: 5, unique_items: true, pity: "p", pick: [{pools}])"#);
    let odds = odds(r#"pity: {"p": (rarity: "r", hard: 20)},"#, &list);
    assert!(odds.is_exact());

    // No pool can run out, so the rarities are those of independent draws with pity.
    let rare = 0.05 / (1.0 - 0.95_f64.powi(20));
    assert_near(odds.chance("r39"), 5.0 * rare / 40.0, 1e-10);
    assert_near(
        odds.chance("c7"),
        5.0 * (1.0 - rare) * 60.0 / 95.0 / 90.0,
        1e-10,
    );

    // A pack with n rares has a given one with the chance n / 40.
    let mut by_misses = [0.0; 20];
    by_misses[0] = 1.0;
    assert_follows(&odds.wait("r39"), |_| {
        let mut pack = [[0.0; 20]; 6];
        pack[0] = by_misses;
        for _ in 0..5 {
            let mut next = [[0.0; 20]; 6];
            for rares in 0..5 {
                for misses in 0..19 {
                    next[rares + 1][0] += pack[rares][misses] * 0.05;
                    next[rares][misses + 1] += pack[rares][misses] * 0.95;
                }
                next[rares + 1][0] += pack[rares][19];
            }
            pack = next;
        }
        let before: f64 = by_misses.iter().sum();
        by_misses = std::array::from_fn(|misses| {
            let shares = (0..6).map(|rares| pack[rares][misses] * (1.0 - rares as f64 / 40.0));
            shares.sum()
        });
        1.0 - by_misses.iter().sum::<f64>() / before
    });
}

#[test]
fn a_flat_card_pool_has_exact_draws_too() {
    let cards = entries("c", 9, "") + &entries("r", 3, r#"rarity: "r""#);
    let list = format!(r#"(rolls: 2, unique_items: true, pity: "p", pick: [{cards}])"#);
    let odds = odds(r#"pity: {"p": (rarity: "r", hard: 5)},"#, &list);
    assert!(odds.is_exact());
    // The second card of a pack is drawn from one common fewer.
    let chances = [3.0 / 12.0, 3.0 / 11.0, 3.0 / 12.0, 3.0 / 11.0, 1.0];
    assert_follows(&odds.pity[0].fresh, |draw| chances[draw as usize]);
}

#[test]
fn one_jackpot_among_many_cards_is_seen() {
    let cards = entries("c", 60, "weight: 100000");
    let list = format!(r#"(rolls: 5, unique_items: true, pick: [{cards} (item: "jackpot")])"#);
    let odds = odds("", &list);
    let missing: f64 = (56..=60)
        .map(|left| f64::from(left) * 1e5 / (f64::from(left) * 1e5 + 1.0))
        .product();
    assert!(odds.is_exact());
    assert_near(odds.chance("jackpot"), 1.0 - missing, 1e-15);
}

#[test]
fn each_rarity_of_an_item_has_its_own_figures() {
    let list = r#"(pick: [(weight: 1, rarity: "epic", item: "sword"),
        (weight: 99, rarity: "common", item: "sword")]), (item: "gem", rarity: "epic", chance: "1/2")"#;
    let odds = odds("", list);
    let sword = odds.item("sword").unwrap();
    let rows: Vec<_> = (sword.by_rarity.iter())
        .map(|row| (row.rarity.unwrap().as_str(), row.chance))
        .collect();
    assert_eq!(
        (sword.chance, rows),
        (1.0, vec![("epic", 0.01), ("common", 0.99)])
    );
    assert_follows(&odds.wait_at_rarity("sword", "epic"), |_| 0.01);
    assert!(odds.item("gem").unwrap().by_rarity.is_empty());
    assert_follows(&odds.wait_at_rarity("gem", "epic"), |_| 0.5);
    assert_eq!(odds.wait_at_rarity("gem", "common").p50, None);
}

#[test]
fn other_counters_reuse_the_long_run() {
    let keys = r#"pity: {"p": (hard: 10)},"#;
    let odds = odds(keys, r#"(item: "a", chance: "10%", pity: "p")"#);
    let mut pity = Pity::default();
    pity.set_misses("p", 7);
    let later = odds.with_pity(&pity);
    assert_eq!(later.items, odds.items);
    assert_eq!(Some(&later.pity[0]), odds.counter_at("p", &pity).as_ref());
    for wait in [later.wait("a"), later.pity[0].remaining.clone()] {
        assert_follows(&wait, |kill| if kill < 2 { 0.1 } else { 1.0 });
    }
    assert_eq!(
        (later.pity[0].misses, later.pity[0].fresh.worst),
        (7, Some(10))
    );
}
