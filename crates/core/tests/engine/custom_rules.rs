//! Rules that a game writes in Rust.

use bevy_loot_core::{
    Diagnostics, Encounter, Library, Table,
    table::{CustomOutcome, CustomQuery, CustomRoll, CustomRule},
};

use crate::support::{assert_near, assert_odds};

/// Drops as many `a` as `args` says once the player has a kill, and runs its nested rule on a coin
/// toss.
struct Veteran {
    knows_its_odds: bool,
}

impl CustomRule for Veteran {
    fn roll(&self, roll: &mut CustomRoll<'_>) {
        if roll.fact("first_kill") == Some(false.into()) {
            roll.drop("a", 1..=roll.args().as_u64().unwrap());
        }
        if roll.chance(0.5) {
            roll.run(0);
        }
    }

    fn odds(&self, query: &CustomQuery<'_>) -> Option<Vec<CustomOutcome>> {
        let mut half = CustomOutcome::new(0.5);
        if query.fact("first_kill") == Some(false.into()) {
            half = half.drop("a", 1..=query.args().as_u64()?);
        }
        self.knows_its_odds.then(|| vec![half.clone().run(0), half])
    }

    fn check(&self, args: &serde_json::Value, _: usize) -> Result<(), String> {
        args.as_u64().map(drop).ok_or("give a count".to_owned())
    }
}

fn load(mut library: Library, args: &str) -> Result<Table, Diagnostics> {
    let text = format!(
        "(drops: [(item: \"plain\"), (custom: \"veteran\", scale: 2, rules: [(item: \"b\")],\nargs: {args})])"
    );
    library.load("t.loot.ron", |_| Ok(text.clone().into()))
}

fn game(knows_its_odds: bool) -> Library {
    let mut library = Library::default();
    library.register_rule("veteran", Veteran { knows_its_odds });
    library
}

#[test]
fn a_rule_that_knows_its_odds_is_exact_under_the_rules_around_it() {
    let veteran = Encounter::solo().with_fact("first_kill", false);
    assert_odds(
        &load(game(true), "3").unwrap(),
        &veteran,
        &[("plain", 1.0, 1.0), ("a", 1.0, 4.0), ("b", 0.5, 1.0)],
    );
}

#[test]
fn a_rule_that_does_not_is_simulated_and_says_so() {
    let odds = load(game(false), "3").unwrap().odds(&Encounter::solo());
    assert!(!odds.item("b").unwrap().exact);
    assert_near(odds.chance("b"), 0.5, 0.005);
}

#[test]
fn a_wait_follows_the_kills_that_a_rule_reads() {
    assert_eq!(
        load(game(true), "3")
            .unwrap()
            .odds(&Encounter::solo())
            .wait("a")
            .p50,
        Some(2)
    );
}

#[test]
fn a_rule_checks_its_arguments_on_load() {
    assert_eq!(
        load(game(true), "\"many\"").unwrap_err().to_string(),
        "t.loot.ron:2:7: give a count"
    );
}

#[test]
fn a_tool_without_the_code_leaves_the_rule_out() {
    let mut library = Library::default();
    library.skip_unknown_rules();
    let table = load(library, "3").unwrap();
    assert_odds(&table, &Encounter::solo(), &[("plain", 1.0, 1.0)]);
    assert_eq!(table.odds(&Encounter::solo()).skipped_rules, ["veteran"]);
}
