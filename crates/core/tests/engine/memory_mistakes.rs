//! Meaningless uses of variables, decks, guarantees and dice.

use bevy_loot_core::Table;

use crate::support::{library, rules};

const KEYS: &str = r#"facts: {"f": 0}, variables: {"v": (max: 3)}, decks: {"d": ()}, pity: {"p": (hard: 3, items: ["a"])},
    tables: {"updates": [(item: "a", update: {"v": 1})]},"#;

/// `^` marks where the only message must point.
#[track_caller]
fn assert_reports(marked: &str, is_error: bool, part: &str) {
    let (before, _) = marked.split_once('^').unwrap();
    let place = format!(
        "t.loot.ron:{}:{}",
        before.lines().count(),
        before.lines().last().unwrap().len() + 1
    );
    let found = library(&[("t.loot.ron", &marked.replace('^', ""))]).diagnostics();
    let shown = found.to_string();
    assert!(
        found.len() == 1
            && found[0].is_error() == is_error
            && shown.contains(part)
            && shown.contains(&place),
        "expected `{part}` at {place} in:\n{shown}"
    );
}

#[test]
fn a_bad_definition_is_an_error_at_its_place() {
    for (keys, part) in [
        (r#"variables: {"v": ^(min: 1)}"#, "`max` is missing"),
        (
            r#"variables: {"v": (max: ^2.5)}"#,
            "expected a whole number",
        ),
        (r#"variables: {"v": (min: 5, max: ^1)}"#, "above `max`"),
        (r#"variables: {"v": (max: 3, start: ^7)}"#, "starts at 7"),
        (
            r#"variables: {"v": ^(min: 1, max: 3)}"#,
            "give it a `start` such as 1",
        ),
        (r#"variables: {"v": (max: ^9007199254740992)}"#, "limit"),
        (
            r#"variables: {"v": (max: 3, per: ^"party")}"#,
            "not one of `player`, `world`",
        ),
        (
            r#"variables: {"v": (max: 3, reset_at: ^5)}"#,
            "needs `reset_seconds`",
        ),
        (
            r#"decks: {"d": (reset_seconds: ^0)}"#,
            "more than 0 seconds",
        ),
        (r#"variables: {^"kills": (max: 3)}"#, "built in"),
        (r#"variables: {^"my pelts": (max: 3)}"#, "could not read"),
        (
            r#"facts: {"v": 0}, variables: {^"v": (max: 3)}"#,
            "both a fact and a variable",
        ),
    ] {
        assert_reports(&format!("({keys})"), true, part);
    }
}

#[test]
fn a_meaningless_rule_is_an_error_at_its_place() {
    for (rule, part) in [
        (
            r#"(item: "a", update: {^"f": 1})"#,
            "only the game changes facts",
        ),
        (
            r#"(item: "a", update: {^"w": 1})"#,
            "the variable `w` is not defined",
        ),
        (
            r#"(item: "a", update: {"v": "^v > 1"})"#,
            "where a number is needed",
        ),
        (r#"(item: "a", with: {^"v": 1})"#, "use `update`"),
        (
            r#"(item: "a", when: "^world.v > 1")"#,
            "its `per` says whose it is",
        ),
        (
            r#"(nothing: true, chance: "1/2", ^pity: "p", update: {"v": 1})"#,
            "would never run",
        ),
        (r#"(item: "a", ^deck: "d")"#, "is for a `pick`"),
        (
            r#"(deck: ^"e", pick: [(item: "a")])"#,
            "the deck `e` is not defined",
        ),
        (
            r#"(deck: "d", pick: [(item: "a", weight: ^0.5)])"#,
            "whole number of copies",
        ),
        (
            r#"(deck: "d", pick: [(item: "a", weight: ^"f")])"#,
            "cannot be a formula",
        ),
        (
            r#"(deck: "d", pick: [(item: "a"), ^(item: "a", amount: 2)])"#,
            "give each an `id`",
        ),
        (
            r#"(deck: "d", pick: [^(all: [(item: "a")])])"#,
            "this one has none",
        ),
        (
            r#"(deck: "d", ^unique: true, pick: [(item: "a")])"#,
            "cannot go with `deck`",
        ),
        (
            r#"(deck: "d", ^pity: "p", pick: [(item: "a"), (item: "b")])"#,
            "cannot go with `deck`",
        ),
        (
            r#"(item: "a", ^at_least: (items: ["a"]))"#,
            "is for a `pick`",
        ),
        (
            r#"(rolls: 2, at_least: ^(count: 1), pick: [(item: "a")])"#,
            "exactly one of `rarity` and `items`",
        ),
        (
            r#"(rolls: 2, at_least: (count: ^0, items: ["a"]), pick: [(item: "a")])"#,
            "guarantees nothing",
        ),
        (
            r#"(rolls: 2, at_least: ^(count: 3, items: ["a"]), pick: [(item: "a")])"#,
            "3 of only 2 rolls",
        ),
        (
            r#"(rolls: 2, at_least: ^(rarity: "epic"), pick: [(item: "a")])"#,
            "no entry of this `pick` is a target",
        ),
        (
            r#"(rolls: 2, at_least: (items: ["a", ^"gme"]), pick: [(item: "a"), (item: "gem")])"#,
            "did you mean `gem`",
        ),
        (
            r#"(rolls: 2, at_least: (items: ["a"]), pick: [^(item: "a", chance: "1/2"), (item: "b", weight: 2)])"#,
            "may drop nothing",
        ),
        (
            r#"(rolls: 2, at_least: (items: ["a"]), pick: [^(all: [(item: "a"), (item: "b")])])"#,
            "both targets",
        ),
        (
            r#"(rolls: 2, at_least: (items: ["a"]), ^unique: true, pick: [(item: "a"), (item: "b")])"#,
            "cannot go with `at_least`",
        ),
        (
            r#"(nothing: true, ^exclusive: "g")"#,
            "never close its group",
        ),
        (r#"(item: "a", ^round: "random")"#, "goes with a `scale`"),
        (
            r##"(item: "a", props: {"p": ^(stacks: "#updates")})"##,
            "only describes one stack",
        ),
        (r#"(item: "a", amount: ^"2d6+1d4")"#, "not a roll of dice"),
        (r#"(item: "a", amount: ^"0d6")"#, "at least 1"),
        (r#"(item: "a", amount: ^"1000d6")"#, "at most 100 dice"),
        (r#"(item: "a", rolls: ^"1d6x99999")"#, "limit on `rolls`"),
        (
            r#"(item: "a", chance: "^clamp(f, 1)")"#,
            "a number, a minimum and a maximum",
        ),
    ] {
        assert_reports(&format!("({KEYS}\ndrops: [{rule}])"), true, part);
    }
    assert_reports(
        r#"(decks: {"d": (refill_on: ["grnd"])}, drops: [(deck: ^"d", pick: [(item: "grand")])])"#,
        true,
        "did you mean `grand`",
    );
}

#[test]
fn a_doubtful_rule_gets_a_warning() {
    for (rule, part) in [
        (
            r#"(item: "a", each_player: ^"copy", update: {"v": 1})"#,
            "only the killer's `v`",
        ),
        (
            r#"(at_least: ^(items: ["a"]), pick: [(item: "a"), (item: "b")])"#,
            "every roll is guaranteed",
        ),
    ] {
        assert_reports(&format!("({KEYS}\ndrops: [{rule}])"), false, part);
    }
}

#[test]
fn a_name_is_one_variable_in_every_file() {
    for other in [r#"facts: {"v": 0},"#, r#"variables: {"v": (max: 4)},"#] {
        let first = rules(
            r#"variables: {"v": (max: 3)},"#,
            r#"(item: "a", when: "v > 0")"#,
        );
        let text = format!(r#"({other} drops: [(item: "a", when: "v > 0")])"#);
        let error = first
            .join(&[Table::parse("z.loot.ron", text).unwrap()])
            .unwrap_err();
        assert!(
            error.to_string().contains("`v` has a different definition"),
            "{error}"
        );
    }
}

#[test]
fn stacks_props_have_a_limit_on_nesting() {
    let file = |depth: usize| {
        let level = |n: usize| {
            format!(
                r##""t{n}": [(item: "a", props: {{"p": (stacks: "#t{}")}})]"##,
                n + 1
            )
        };
        let tables: Vec<_> = (0..depth).map(level).collect();
        format!(
            r##"(drops: [(table: "#t0")], tables: {{{}, "t{depth}": [(item: "a")]}})"##,
            tables.join(",")
        )
    };
    let deepest = Table::parse("t.loot.ron", file(8)).unwrap();
    crate::support::round_trips(&crate::support::stacks(
        &deepest,
        &bevy_loot_core::Encounter::solo(),
    ));
    assert!(
        Table::parse("t.loot.ron", file(9))
            .unwrap_err()
            .to_string()
            .contains("nesting of `stacks`")
    );
}
