//! `stacks` props and `exclusive` groups.

use bevy_loot_core::{Actor, Encounter, Library, Roller, roll::Props};

use crate::support::{assert_odds, library, names, round_trips, rules, stacks};

fn shown(props: &Props) -> String {
    props
        .iter()
        .map(|(name, value)| format!("{name}: {value}"))
        .collect::<Vec<_>>()
        .join("; ")
}

#[test]
fn a_stacks_prop_keeps_amounts_rarities_and_props_in_every_format() {
    let table = rules(
        r##"tables: {"gems": [(item: "ruby", amount: 3, rarity: "rare", props: {"cut": 2, "runes": (stacks: "#runes")})],
                     "runes": [(item: "el")], "none": [(nothing: true)]},"##,
        r##"(item: "ring", scale: 2, rarity: "epic", props: {"gems": (stacks: "#gems"), "none": (stacks: "#none")})"##,
    );
    let dropped = stacks(&table, &Encounter::solo());
    assert_eq!(names(&dropped), ["ring"]);
    assert_eq!(
        shown(&dropped[0].props),
        "gems: [ruby x3 (rare, cut = 2, runes = [el])]; none: []"
    );
    assert!(dropped[0].props.stacks("none").is_empty());
    round_trips(&dropped[0]);
}

#[test]
fn endless_nesting_in_binary_input_is_an_error() {
    // One prop `p` with one stack `a`, whose props are the same again.
    let bytes = [1, 1, b'p', 2, 1, 1, b'a', 1, 0].repeat(100_000);
    assert_eq!(
        postcard::from_bytes::<Props>(&bytes),
        Err(postcard::Error::SerdeDeCustom)
    );
}

#[test]
fn a_group_lasts_for_all_props_of_one_stack() {
    let table = rules(
        r##"tables: {"t": [(item: "life", exclusive: "g", on_failed_condition: [(item: "other")])]},"##,
        r##"(item: "ring", rolls: 2, exclusive: "g", props: {"a": (stacks: "#t"), "b": (table: "#t")}), (item: "never", exclusive: "g")"##,
    );
    let all: Vec<_> = stacks(&table, &Encounter::solo())
        .iter()
        .map(|stack| shown(&stack.props))
        .collect();
    assert_eq!(all, ["a: [life]; b: [other]"; 2]);
}

#[test]
fn outside_props_a_group_lasts_for_one_players_kill() {
    let table = rules(
        "",
        r#"(item: "a", exclusive: "g"), (each_player: "roll", item: "b", exclusive: "g"),
           (each_player: "copy", item: "c", exclusive: "h"), (each_player: "roll", item: "d", exclusive: "h")"#,
    );
    let mut roller = Roller::new(1);
    let mut party = Encounter::solo().with_player(Actor::player());
    for _ in 0..2 {
        let stacks = &roller.roll(&table, &mut party).stacks;
        let got: Vec<_> = stacks
            .iter()
            .map(|stack| (stack.item.as_str(), stack.player))
            .collect();
        assert_eq!(got, [("a", 0), ("b", 1), ("c", 0), ("c", 1)]);
    }
}

#[test]
fn groups_have_exact_odds() {
    let table = rules(
        "",
        r#"(rolls: 2, pick: [(item: "a", exclusive: "g"), (item: "b", exclusive: "g"), (item: "c", exclusive: "h", weight: 2)])"#,
    );
    assert_odds(
        &table,
        &Encounter::solo(),
        &[("a", 0.5, 0.5), ("b", 0.5, 0.5), ("c", 1.0, 1.0)],
    );
}

#[test]
fn affix_ids_are_not_checked_against_the_games_items() {
    let load = |drops: &str| {
        let mut library = Library::default();
        library.check_items(|id| {
            if id == "sword" {
                Ok(())
            } else {
                Err("unknown".into())
            }
        });
        library.insert_bytes(
            "affixes.loot.ron",
            r##"(drops: [(table: "#more")], tables: {"more": [(item: "life")]})"##,
        );
        library.load("t.loot.ron", |_| Ok(format!("(drops: [{drops}])").into()))
    };
    assert!(load(r#"(item: "sword", props: {"p": (stacks: "affixes.loot.ron")})"#).is_ok());
    assert!(load(r#"(item: "swrod", props: {"p": (stacks: "affixes.loot.ron")})"#).is_err());
    assert!(load(r#"(table: "affixes.loot.ron")"#).is_err());
}

#[test]
fn an_affix_file_that_failed_alone_goes_live_once_a_prop_names_it() {
    let mut library = Library::default();
    library.check_items(|id| {
        if id == "sword" {
            Ok(())
        } else {
            Err("unknown".into())
        }
    });
    let read = |text: &'static str| move |_: &str| Ok(text.into());
    assert!(
        library
            .load("affixes.loot.ron", read(r#"(drops: [(item: "life")])"#))
            .is_err()
    );
    let gear = r#"(drops: [(item: "sword", props: {"p": (stacks: "affixes.loot.ron")})])"#;
    assert!(library.load("t.loot.ron", read(gear)).is_ok());
}

#[test]
fn affixes_that_are_silently_lost_wasted_or_repeated_get_a_warning() {
    for (text, cause, fix) in [
        (
            r##"(drops: [(item: "sword", props: {"prefixes": (table: "#p")})],
                tables: {"p": [(item: "life", amount: "10-19", props: {"roll": (range: "1-100")})]})"##,
            "`table` keeps only ids",
            "`stacks`",
        ),
        (
            r#"(facts: {"ilvl": 1}, drops: [(rolls: 2, unique: true, pick: [
                (pick: [(item: "life")]), (pick: [(item: "phys")]),
                (pick: [(item: "leech_t2", when: "ilvl >= 30"), (item: "leech_t1", when: "ilvl >= 60")]),
            ])])"#,
            "wastes a roll",
            "`exclusive`",
        ),
        (
            r##"(drops: [(item: "ring", unique_items: true, props: {"prefix": (table: "#pre"), "suffix": (table: "#suf")})],
                tables: {"pre": [(pick: [(item: "life"), (item: "fire")])], "suf": [(pick: [(item: "life"), (item: "speed")])]})"##,
            "can get `life` twice",
            "`exclusive`",
        ),
    ] {
        let found = library(&[("t.loot.ron", text)]).diagnostics();
        let shown = found.to_string();
        assert!(
            found.len() == 1
                && !found[0].is_error()
                && shown.contains(cause)
                && shown.contains(fix),
            "{shown}"
        );
    }
}
