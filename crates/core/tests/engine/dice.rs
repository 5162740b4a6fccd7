//! Dice, random rounding, and the functions that round.

use bevy_loot_core::{Encounter, Roller};

use crate::support::{assert_near, assert_odds, rules, stacks};

#[test]
fn dice_have_the_mean_and_range_of_their_sums() {
    for (dice, chance, mean, range) in [
        ("2d6+1", 1.0, 8.0, 3..=13),
        ("d4", 1.0, 2.5, 1..=4),
        ("3D6 x 10", 1.0, 105.0, 30..=180),
        ("1d4-2", 0.5, 0.75, 1..=2),
    ] {
        let table = rules("", &format!(r#"(item: "a", amount: "{dice}")"#));
        assert_odds(&table, &Encounter::solo(), &[("a", chance, mean)]);
        assert_eq!(
            table.odds(&Encounter::solo()).item("a").unwrap().amount,
            range
        );
    }
}

#[test]
fn two_dice_are_not_a_uniform_range() {
    let table = rules("", r#"(item: "a", amount: "2d6")"#);
    let mut roller = Roller::new(1);
    let sevens =
        (0..6000).filter(|_| roller.roll(&table, &mut Encounter::solo()).stacks[0].amount == 7);
    assert_near(sevens.count() as f64, 1000.0, 100.0);

    // 2, 3 or 4 rolls, with the chances 1/4, 1/2 and 1/4.
    let table = rules("", r#"(rolls: "2d2", all: [(item: "a", chance: "1/2")])"#);
    let none = 0.25 / 4.0 + 0.5 / 8.0 + 0.25 / 16.0;
    assert_odds(&table, &Encounter::solo(), &[("a", 1.0 - none, 1.5)]);
}

#[test]
fn random_rounding_keeps_the_mean() {
    let table = rules(
        r#"facts: {"bonus": 1.15},"#,
        r#"(item: "a", scale: 1.5, round: "random"), (item: "b", scale: 0.25, round: "random"),
           (item: "c", amount: 100, scale: "bonus", round: "random"),
           (scale: 0.5, round: "random", all: [(item: "d", amount: "1-2"), (item: "e", scale: 3, round: "down")])"#,
    );
    let expected = [
        ("a", 1.0, 1.5),
        ("b", 0.25, 0.25),
        ("c", 1.0, 115.0),
        ("d", 0.75, 0.75),
        ("e", 1.0, 1.0),
    ];
    assert_odds(&table, &Encounter::solo(), &expected);
    assert_eq!(
        table.odds(&Encounter::solo()).item("c").unwrap().amount,
        115..=115
    );
}

#[test]
fn the_new_functions_give_their_values() {
    for (formula, expected) in [
        ("mod(7, 3)", 1.0),
        ("mod(-1, 4)", 3.0),
        ("mod(5.5, 2)", 1.5),
        ("mod(1, 0)", 0.0),
        ("round(2.5)", 3.0),
        ("round(-2.5)", -2.0),
        ("round(2.49)", 2.0),
        ("ceil(2.01)", 3.0),
        ("ceil(100 * 1.1)", 110.0),
        ("abs(-3)", 3.0),
        ("clamp(7, 1, 5)", 5.0),
        ("clamp(-7, 1, 5)", 1.0),
        ("clamp(2, 1, 5)", 2.0),
    ] {
        let table = rules(
            "",
            &format!(r#"(item: "a", props: {{"p": (formula: "{formula}")}})"#),
        );
        assert_eq!(
            stacks(&table, &Encounter::solo())[0].props.number("p"),
            Some(expected),
            "{formula}"
        );
    }
}

#[test]
fn a_wait_follows_mod_of_kills() {
    let table = rules(
        "",
        r#"(item: "a", chance: "1/10", when: "mod(kills, 50) == 49")"#,
    );
    let wait = table.odds(&Encounter::solo()).wait("a");
    assert!(wait.exact);
    assert_near(wait.mean, 500.0, 1e-6);
}
