//! Exact odds and waits with variables and decks.

use std::collections::BTreeMap;

use bevy_loot_core::{
    Actor, Encounter, Odds, Pity, Roller, Table,
    analysis::{self, Assumption, Sequential},
    odds::OddsOptions,
    sim::Simulation,
};
use serde::Deserialize;
use serde_json::Value;

use crate::support::{assert_near, kills, rules};

fn exact_odds(table: &Table) -> Odds {
    let odds = table.odds(&Encounter::solo());
    assert!(odds.is_exact());
    odds
}

#[test]
fn the_worked_cases_match_and_are_exact() {
    #[derive(Deserialize)]
    struct Case {
        name: String,
        file: Value,
        want: BTreeMap<String, BTreeMap<String, BTreeMap<String, f64>>>,
    }
    let cases: Vec<Case> =
        serde_json::from_str(include_str!("../../../../tests/fixtures/memory.json")).unwrap();
    assert_eq!(cases.len(), 8);
    for case in cases {
        println!("{}", case.name);
        let odds = exact_odds(&Table::parse("t.loot.json", case.file.to_string()).unwrap());
        for (item, want) in case.want.get("items").into_iter().flatten() {
            assert_near(odds.chance(item), want["chance"], 1e-9);
            assert_near(odds.item(item).unwrap().mean, want["mean"], 1e-9);
        }
        for (item, want) in case.want.get("waits").into_iter().flatten() {
            let wait = odds.wait(item);
            assert!(wait.exact);
            assert_near(wait.mean, want["mean"], 1e-8);
            assert_eq!(
                [wait.p50, wait.p90, wait.p99],
                ["p50", "p90", "p99"].map(|key| Some(want[key] as u64))
            );
        }
    }
}

const QUEST: &str = r#"(item: "pelt", chance: "40%", when: "n < 3", update: {"n": "n + 1"}),
    (item: "medal", when: "n == 3", update: {"n": 4}), (item: "gold", chance: "if(n < 3, 10%, 50%)")"#;

#[test]
fn an_item_that_stops_has_the_figures_of_the_next_kill_and_says_so() {
    let odds = exact_odds(&rules(r#"variables: {"n": (max: 4)},"#, QUEST));
    let rows: Vec<_> = odds
        .items
        .iter()
        .map(|row| (row.item.as_str(), row.chance, row.next_kill))
        .collect();
    assert_eq!(rows, [("pelt", 0.4, true), ("gold", 0.5, false)]);
    assert!(
        Assumption::list(&odds, &Encounter::solo())
            .contains(&Assumption::NextKill(vec!["pelt".into()]))
    );
    assert_near(odds.wait("medal").mean, 3.0 / 0.4, 1e-9);
}

#[test]
fn waits_start_from_the_present_state() {
    let quest = rules(r#"variables: {"n": (max: 4)},"#, QUEST);
    let mut encounter = Encounter::solo();
    encounter.set_variable("n", 2);
    assert_near(quest.odds(&encounter).wait("medal").mean, 1.0 / 0.4, 1e-9);

    for per in ["player", "world"] {
        let table = rules(
            &format!(r#"facts: {{"open": true}}, decks: {{"d": (per: "{per}")}},"#),
            r#"(deck: "d", pick: [(item: "prize", when: "open"), (item: "coin", weight: 9)])"#,
        );
        let mut roller = Roller::new(1);
        let mut encounter = Encounter::solo().with_fact("open", false);
        kills(&mut roller, &table, &mut encounter, 6);
        let now = roller
            .state()
            .encounter_for_odds(&table, &encounter.with_fact("open", true));
        let wait = table.odds(&now).wait("prize");
        assert_eq!((wait.mean, wait.worst), (2.5, Some(4)));
    }
}

#[test]
fn a_permanent_choice_gives_the_mean_over_all_players() {
    let table = rules(
        r#"variables: {"side": (max: 2)},"#,
        r#"(when: "side == 0", chance: "1/10", pick: [(nothing: true, update: {"side": 1}), (nothing: true, weight: 3, update: {"side": 2})]),
           (item: "sun", when: "side == 1"), (item: "moon", chance: "1/2", when: "side == 2")"#,
    );
    let odds = exact_odds(&table);
    assert_near(odds.chance("sun"), 0.25, 1e-12);
    assert_near(odds.chance("moon"), 0.375, 1e-12);
    let wait = odds.wait("sun");
    assert_eq!((wait.mean, wait.p50), (f64::INFINITY, None));
    assert_near(wait.chance_by(10_000), 0.25, 1e-9);
}

#[test]
fn values_that_no_formula_tells_apart_cost_no_states() {
    let table = rules(
        r#"variables: {"total": (max: 1000000000), "pulls": (max: 1000000000)},"#,
        r#"(item: "a", chance: "if(pulls >= 50, 50%, 0)"), (nothing: true, update: {"total": "total + 7", "pulls": "pulls + 1"})"#,
    );
    let odds = exact_odds(&table);
    assert_eq!(odds.chance("a"), 0.5);
    assert_near(odds.wait("a").mean, 52.0, 1e-9);
}

/// Twelve entries with 1 to 12 copies: 78 in all, and six billion states.
fn large_box(definition: &str, rule: &str) -> Table {
    let entry = |n: u32| {
        let rarity = if n <= 3 { "rare" } else { "common" };
        format!(r#"(item: "i{n}", weight: {n}, amount: {n}, rarity: "{rarity}")"#)
    };
    let entries: Vec<_> = (1..=12).map(entry).collect();
    rules(
        &format!(r#"decks: {{"d": ({definition})}},"#),
        &format!(r#"(deck: "d", {rule} pick: [{}])"#, entries.join(",")),
    )
}

#[test]
fn a_box_of_many_entries_is_exact() {
    let odds = exact_odds(&large_box("", ""));
    for n in 1..=12 {
        let copies = f64::from(n);
        assert_near(odds.chance(format!("i{n}")), copies / 78.0, 1e-10);
        assert_near(odds.wait(format!("i{n}")).mean, 79.0 / (copies + 1.0), 1e-9);
    }
    let rare = odds.rarity("rare").unwrap();
    assert_near(rare.chance, 6.0 / 78.0, 1e-10);
    assert_near(rare.mean, (1.0 + 4.0 + 9.0) / 78.0, 1e-10);
    assert_eq!(rare.amount, 1..=3);
}

#[test]
fn several_draws_from_a_box_that_runs_out_are_hypergeometric() {
    let table = large_box(
        "refill: false",
        r#"rolls: 6, on_failed_condition: [(item: "sorry")],"#,
    );
    let odds = exact_odds(&table);
    let none: f64 = (0..6)
        .map(|drawn| f64::from(73 - drawn) / f64::from(78 - drawn))
        .product();
    assert_near(odds.chance("i5"), 1.0 - none, 1e-12);
    assert!(odds.item("i5").unwrap().next_kill);
    assert_eq!((odds.chance("sorry"), odds.wait("sorry").mean), (1.0, 14.0));
}

#[test]
fn alike_cards_are_counted() {
    let cards: Vec<_> = (0..52)
        .map(|card| format!(r#"(item: "c{card}")"#))
        .collect();
    let table = rules(
        r#"decks: {"d": ()},"#,
        &format!(r#"(deck: "d", rolls: 2, pick: [{}])"#, cards.join(",")),
    );
    let odds = exact_odds(&table);
    assert_near(odds.chance("c40"), 1.0 / 26.0, 1e-12);
    assert_near(odds.wait("c40").mean, 13.5, 1e-9);
}

#[test]
fn cycles_that_stay_in_step_are_solved_together() {
    let table = rules(
        r#"variables: {"x": (max: 1), "y": (max: 3)},"#,
        r#"(item: "a", when: "x == 0"), (item: "a", when: "y == 0"),
           (nothing: true, update: {"x": "1 - x"}), (nothing: true, update: {"y": "mod(y + 1, 4)"})"#,
    );
    assert_near(exact_odds(&table).chance("a"), 0.5, 1e-12);
}

#[test]
fn the_next_kill_of_an_item_that_stops_follows_the_players_pity() {
    let table = rules(
        r#"pity: {"p": (hard: 5)}, variables: {"got": (max: 1)},"#,
        r#"(item: "a", chance: "10%", pity: "p", when: "got == 0", update: {"got": 1})"#,
    );
    let mut pity = Pity::default();
    pity.set_misses("p", 4);
    let odds = exact_odds(&table);
    assert_eq!(
        (odds.chance("a"), odds.with_pity(&pity).chance("a")),
        (0.1, 1.0)
    );
}

#[test]
fn a_party_that_shares_a_variable_is_estimated_and_still_knows_what_stops() {
    let table = rules(
        r#"variables: {"n": (max: 9, per: "world")},"#,
        r#"(each_player: "roll", item: "a", chance: "1/2", when: "n < 9", update: {"n": "n + 1"})"#,
    );
    let party = Encounter::solo().with_player(Actor::player());
    let odds = table.odds_with(&party, OddsOptions::default().with_simulated_kills(4000));
    let row = odds.item("a").unwrap();
    assert!(
        !row.exact && row.next_kill && row.chance_interval.contains(0.5),
        "{row:?}"
    );
}

#[test]
fn a_simulation_tests_only_the_items_that_reach_their_long_run() {
    let table = rules(
        r#"variables: {"n": (max: 4)}, decks: {"d": ()},"#,
        &format!(r#"{QUEST}, (deck: "d", pick: [(item: "card"), (nothing: true, weight: 4)])"#),
    );
    let simulation = Simulation::new(table.clone(), Encounter::solo(), 1);
    let drops = analysis::compare_drops(&simulation, &exact_odds(&table), 2000, &Sequential);
    let tested = drops.items.iter().filter(|row| row.p_value.is_some());
    assert_eq!(tested.map(|row| row.item).collect::<Vec<_>>(), ["card"]);
    assert!(drops.agrees());
}

#[test]
fn a_diff_sees_a_deck_that_only_shortens_the_wait() {
    let entries = r#"pick: [(item: "a"), (nothing: true, weight: 3)]"#;
    let before = exact_odds(&rules("", &format!("({entries})")));
    let after = exact_odds(&rules(
        r#"decks: {"d": ()},"#,
        &format!(r#"(deck: "d", {entries})"#),
    ));
    let changes: Vec<_> = after
        .changes_from(&before)
        .iter()
        .map(ToString::to_string)
        .collect();
    assert_eq!(
        changes,
        [
            "a 4 -> 2.5 kills to get it on average",
            "a no end -> 4 kills to get it at worst"
        ]
    );
}
