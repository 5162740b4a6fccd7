//! The chance and the share of each rule, against arithmetic.

use bevy_loot_core::{
    Encounter, Table,
    analysis::{RuleOdds, Scenario, rule_odds},
    state::Occasion,
};

use crate::support::{assert_near, library, rules};

fn find<'a>(all: &'a [RuleOdds], place: &str) -> &'a RuleOdds {
    all.iter().find(|rule| rule.place == place).expect(place)
}

/// `expected` has places, each with its chance a kill and its share.
#[track_caller]
fn assert_rules(table: &Table, expected: &[(&str, f64, f64)]) -> Vec<RuleOdds> {
    let all = rule_odds(table, &Encounter::solo());
    for &(place, chance, share) in expected {
        let rule = find(&all, place);
        println!("{rule:?}");
        assert!(rule.chance.exact && rule.share.unwrap().exact);
        assert_near(rule.chance.value, chance, 1e-9);
        assert_near(rule.share.unwrap().value, share, 1e-9);
    }
    all
}

#[test]
fn chances_multiply_down_the_tree() {
    let table = rules(
        "",
        r#"(item: "a", chance: "1/8"),
           (chance: "1/2", rolls: 2, pick: [(weight: 3, item: "a"), (nothing: true), (weight: 4, item: "b", chance: "1/2")]),
           (round_table: [(chance: "10%", item: "c"), (chance: "30%", item: "d")]),
           (first: [(chance: "1/4", item: "e"), (chance: "1/3", item: "f"), (item: "g")]),
           (item: "h", chance: "1/5", on_success: [(item: "i", chance: "1/2")], on_failed_roll: [(item: "j")])"#,
    );
    let in_two_rolls = |share: f64| 0.5 * (1.0 - (1.0 - share).powi(2));
    let all = assert_rules(
        &table,
        &[
            ("drops[0]", 0.125, 0.125),
            ("drops[1]", 0.5, 0.5),
            ("drops[1].pick[0]", in_two_rolls(0.375), 0.375),
            ("drops[1].pick[1]", in_two_rolls(0.125), 0.125),
            ("drops[1].pick[2]", in_two_rolls(0.25), 0.5),
            ("drops[2]", 1.0, 1.0),
            ("drops[2].round_table[0]", 0.1, 0.1),
            ("drops[2].round_table[1]", 0.3, 0.3),
            ("drops[3]", 1.0, 1.0),
            ("drops[3].first[0]", 0.25, 0.25),
            ("drops[3].first[1]", 0.25, 1.0 / 3.0),
            ("drops[3].first[2]", 0.5, 1.0),
            ("drops[4]", 0.2, 0.2),
            ("drops[4].on_success[0]", 0.1, 0.5),
            ("drops[4].on_failed_roll[0]", 0.8, 1.0),
        ],
    );
    assert_eq!(all.len(), 15);
    assert_near(find(&all, "drops[1].pick[0]").mean.value, 0.375, 1e-12);
}

#[test]
fn facts_decide_and_a_rule_that_is_never_reached_has_no_share() {
    let table = rules(
        r#"facts: {"level": 1},"#,
        r#"(when: "level > 2", pick: [(weight: "level", item: "a"), (item: "b")])"#,
    );
    let all = assert_rules(&table, &[("drops[0]", 0.0, 0.0)]);
    assert_eq!((all[1].chance.value, all[1].share), (0.0, None));

    let scenario = Scenario::default().with_fact("level", 3);
    let all = rule_odds(&table, &scenario.encounter(&table, Occasion::Death));
    let json = serde_json::to_value(&all[1]).unwrap();
    assert_eq!(json["file"], "test.loot.ron");
    assert_eq!(json["place"], "drops[0].pick[0]");
    assert_eq!(json["share"]["value"], 0.75);
    assert_eq!(json["chance"]["exact"], true);
}

#[test]
fn a_shared_table_has_its_total_and_its_own_file() {
    let library = library(&[
        (
            "a.loot.ron",
            r#"(drops: [(table: "b.loot.ron#gems", chance: "1/2"), (table: "b.loot.ron#gems")])"#,
        ),
        (
            "b.loot.ron",
            r#"(tables: {"gems": [(item: "gem", chance: "1/4")]})"#,
        ),
    ]);
    let expected = [("tables.gems[0]", 1.0 - 0.875 * 0.75, 0.25)];
    let all = assert_rules(library.table("a.loot.ron").unwrap(), &expected);
    assert_eq!(find(&all, "tables.gems[0]").file.as_str(), "b.loot.ron");
}

#[test]
fn pity_is_in_the_figures() {
    // Sure on the third draw: one hit in 1 + 1/2 + 1/4 draws.
    let table = rules(
        r#"pity: {"p": (hard: 3), "q": (items: ["a"], hard: 3)},"#,
        r#"(all: [(item: "pet", chance: "1/2", pity: "p")]), (pity: "q", pick: [(item: "a"), (item: "b")])"#,
    );
    assert_rules(
        &table,
        &[
            ("drops[0]", 1.0, 1.0),
            ("drops[0].all[0]", 4.0 / 7.0, 4.0 / 7.0),
            ("drops[1]", 1.0, 1.0),
            ("drops[1].pick[0]", 4.0 / 7.0, 4.0 / 7.0),
            ("drops[1].pick[1]", 3.0 / 7.0, 3.0 / 7.0),
        ],
    );
}

#[test]
fn entries_of_alike_items_each_get_their_own_part() {
    let entries: String = (0..30).map(|n| format!(r#"(item: "i{n}"),"#)).collect();
    for key in ["unique", "unique_items"] {
        let table = rules("", &format!("(rolls: 3, {key}: true, pick: [{entries}])"));
        let places = ["drops[0].pick[0]", "drops[0].pick[1]", "drops[0].pick[29]"];
        assert_rules(&table, &places.map(|place| (place, 0.1, 1.0 / 30.0)));
    }
}

#[test]
fn a_large_deck_is_exact() {
    // Entry n has n copies, of 78. Two entries drop the same item, and two drop nothing.
    let entries: String = (1..=12)
        .map(|n| match n {
            1 | 2 => format!(r#"(id: "e{n}", weight: {n}, nothing: true),"#),
            _ => format!(r#"(id: "e{n}", weight: {n}, item: "i{}"),"#, n.max(4)),
        })
        .collect();
    let pick = format!(r#"(deck: "box", pick: [{entries}])"#);
    let table = rules(r#"decks: {"box": (refill: true)},"#, &pick);
    let all = assert_rules(&table, &[("drops[0]", 1.0, 1.0)]);
    for (copies, rule) in all.iter().enumerate().skip(1) {
        assert!(rule.chance.exact);
        assert_near(rule.chance.value, copies as f64 / 78.0, 1e-9);
        assert_near(rule.share.unwrap().value, copies as f64 / 78.0, 1e-9);
    }
}

#[test]
fn a_rule_that_stops_for_good_has_the_next_kills_figures() {
    let table = rules(
        r#"variables: {"pelts": (max: 5)},"#,
        r#"(pick: [(item: "pelt", when: "pelts < 5", update: {"pelts": "pelts + 1"}), (weight: 3, item: "bone")])"#,
    );
    let expected = [
        ("drops[0].pick[0]", 0.25, 0.25),
        ("drops[0].pick[1]", 1.0, 1.0),
    ];
    let all = assert_rules(&table, &expected);
    assert!(all[1].next_kill && !all[2].next_kill);
}

#[test]
fn what_is_too_large_is_marked_as_an_estimate() {
    // Two picks of 40 weights without repeats between them. The round table inside has known shares.
    let entries: String = (1..=40)
        .map(|n| format!(r#"(weight: {n}, item: "i{n}"),"#))
        .collect();
    let table = rules(
        "",
        &format!(
            r#"(item: "sure", chance: "1/4"),
               (chance: "1/2", all: [(unique_items: true, rolls: 2, all: [(rolls: 6, pick: [{entries}])]), (round_table: [(chance: "30%", item: "x")])])"#
        ),
    );
    let all = assert_rules(&table, &[("drops[0]", 0.25, 0.25)]);
    let rule = find(&all, "drops[1].all[1].round_table[0]");
    let share = rule.share.unwrap();
    assert!(!rule.chance.exact && rule.chance.interval.contains(0.15));
    assert!(!share.exact && share.interval.contains(0.3));
    assert!(share.interval.high - share.interval.low < 0.05);
}
