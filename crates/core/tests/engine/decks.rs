//! Decks in rolls.

use bevy_loot_core::{Encounter, Roller, Table};

use crate::support::{kills, rules};

const CARDS: &str = r#"(item: "a"), (item: "b", weight: 2), (item: "c", weight: 3)"#;

fn deck(definition: &str, entries: &str) -> Table {
    rules(
        &format!(r#"facts: {{"open": false}}, decks: {{"d": ({definition})}},"#),
        &format!(r#"(deck: "d", pick: [{entries}], on_failed_condition: [(item: "empty")])"#),
    )
}

fn draws(roller: &mut Roller, table: &Table, encounter: &mut Encounter, count: usize) -> String {
    let mut drawn = kills(roller, table, encounter, count).concat();
    drawn.sort_unstable();
    drawn.join(" ")
}

#[test]
fn each_round_of_a_deck_has_every_copy_once() {
    let table = deck("", CARDS);
    let mut roller = Roller::new(1);
    let mut encounter = Encounter::solo();
    for _ in 0..20 {
        assert_eq!(draws(&mut roller, &table, &mut encounter, 6), "a b b c c c");
    }
}

#[test]
fn a_deck_that_does_not_refill_fails_its_condition_until_the_game_refills_it() {
    let table = deck("refill: false", CARDS);
    let mut roller = Roller::new(1);
    let mut encounter = Encounter::solo();
    assert_eq!(
        draws(&mut roller, &table, &mut encounter, 8),
        "a b b c c c empty empty"
    );
    let level = roller
        .state()
        .deck(&table, "d", &encounter.players[0].memory)
        .unwrap();
    assert_eq!((level.left(), level.copies()), (0, 6));
    encounter.players[0].memory.refill_deck("d");
    assert_eq!(draws(&mut roller, &table, &mut encounter, 6), "a b b c c c");
}

#[test]
fn a_prize_refills_the_deck() {
    let table = deck(r#"refill_on: ["a"]"#, CARDS);
    let mut roller = Roller::new(1);
    let mut encounter = Encounter::solo();
    for _ in 0..100 {
        let is_prize = roller.roll(&table, &mut encounter).stacks[0].item == "a";
        assert_eq!(encounter.players[0].memory.is_empty(), is_prize);
    }
}

#[test]
fn an_entry_whose_condition_fails_stays_in_the_deck() {
    let table = deck("refill: false", r#"(item: "a", when: "open"), (item: "b")"#);
    let mut roller = Roller::new(1);
    let mut encounter = Encounter::solo();
    assert_eq!(draws(&mut roller, &table, &mut encounter, 2), "b empty");
    encounter.world.set("open", true);
    assert_eq!(draws(&mut roller, &table, &mut encounter, 2), "a empty");
}

#[test]
fn an_edit_applies_to_a_half_drawn_deck() {
    let mut roller = Roller::new(1);
    let mut encounter = Encounter::solo();
    draws(
        &mut roller,
        &deck("refill: false", CARDS),
        &mut encounter,
        6,
    );
    let edited = deck(
        "refill: false",
        r#"(item: "new"), (item: "c", weight: 1), (id: "b", item: "renamed", weight: 4)"#,
    );
    assert_eq!(
        draws(&mut roller, &edited, &mut encounter, 4),
        "empty new renamed renamed"
    );
}

#[test]
fn players_share_a_deck_of_the_world_and_the_clock_refills_it() {
    let table = deck(
        r#"refill: false, per: "world", reset_seconds: 60"#,
        r#"(item: "a")"#,
    );
    let mut roller = Roller::new(1);
    let drawn = [0.0, 59.0, 60.0].map(|clock| {
        roller.state_mut().set_clock(clock);
        draws(&mut roller, &table, &mut Encounter::solo(), 1)
    });
    assert_eq!(drawn, ["a", "empty", "a"]);
    let level = roller
        .state()
        .deck(&table, "d", &Default::default())
        .unwrap();
    assert_eq!((level.left(), level.next_reset), (0, Some(120.0)));
}

#[test]
fn pity_waits_while_the_deck_behind_it_is_empty() {
    let table = rules(
        r#"pity: {"p": (hard: 2)}, decks: {"d": (refill: false)},"#,
        r#"(chance: 0, pity: "p", all: [(deck: "d", pick: [(item: "a")])])"#,
    );
    let mut encounter = Encounter::solo();
    assert_eq!(draws(&mut Roller::new(1), &table, &mut encounter, 9), "a");
    assert_eq!(encounter.pity(0).unwrap().misses("p"), 0);
}
