//! `at_least`.

use bevy_loot_core::{Encounter, Roller};

use crate::support::{assert_near, assert_odds, kills, rules};

#[test]
fn only_the_last_rolls_are_forced() {
    let table = rules(
        "",
        r#"(rolls: 5, at_least: (count: 2, items: ["a"]), pick: [(item: "a"), (item: "b", weight: 1e12)])"#,
    );
    assert_eq!(
        kills(&mut Roller::new(1), &table, &mut Encounter::solo(), 2),
        [["b", "b", "b", "a", "a"]; 2]
    );
}

#[test]
fn two_of_three_has_the_odds_of_its_four_ways() {
    let table = rules(
        "",
        r#"(rolls: 3, at_least: (count: 2, items: ["a"]), pick: [(item: "a"), (item: "b")])"#,
    );
    // Only `a a a` has no `b`.
    assert_odds(
        &table,
        &Encounter::solo(),
        &[("a", 1.0, 2.125), ("b", 0.875, 0.875)],
    );
    assert_eq!(table.odds(&Encounter::solo()).wait("a").worst, Some(1));
}

#[test]
fn a_guarantee_without_an_available_target_rolls_as_usual() {
    let table = rules(
        r#"facts: {"open": false},"#,
        r#"(rolls: 2, at_least: (items: ["a"]), pick: [(item: "a", when: "open"), (item: "b")])"#,
    );
    assert_odds(&table, &Encounter::solo(), &[("b", 1.0, 2.0)]);
}

#[test]
fn a_forced_roll_keeps_the_chance_of_a_pity_counter() {
    let table = rules(
        r#"rarities: ["common", "rare", "epic"], pity: {"top": (rarity: "epic", base: "1%", hard: 1000)},"#,
        r#"(rolls: 2, pity: "top", at_least: (rarity: "rare"), pick: [
            (item: "c", rarity: "common", weight: 90), (item: "r", rarity: "rare", weight: 9), (item: "e", rarity: "epic"),
        ])"#,
    );
    let odds = table.odds_with(
        &Encounter::solo(),
        bevy_loot_core::odds::OddsOptions::default().next_kill(),
    );
    assert_near(odds.chance("e"), 1.0 - 0.99 * 0.99, 1e-12);
    assert_near(odds.item("c").unwrap().mean, 0.9 + 0.1 * 0.9, 1e-12);
}
