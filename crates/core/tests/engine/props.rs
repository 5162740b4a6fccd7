//! Props on stacks.

use bevy_loot_core::{Actor, Encounter, Roller, roll::Props};

use crate::support::{assert_near, names, rules, stacks};

fn props(keys: &str, rule: &str) -> Vec<Props> {
    stacks(&rules(keys, rule), &Encounter::solo())
        .into_iter()
        .map(|stack| stack.props)
        .collect()
}

#[test]
fn each_kind_of_prop_gives_its_value() {
    let all = props(
        r#"facts: {"level": 7}, tables: {"names": [(item: "x"), (item: "y")]},"#,
        r##"(item: "a", props: {"flag": true, "text": "foil", "number": 2.5, "formula": (formula: "level * 2"),
            "range": (range: "4-4"), "choice": (choose: [("no", 0), ("yes", 1)]), "list": (table: "#names"),
            "never": (value: 1, chance: 0)})"##,
    );
    let shown: Vec<_> = all[0]
        .iter()
        .map(|(name, value)| format!("{name}={value}"))
        .collect();
    assert_eq!(
        shown.join(" "),
        "choice=yes flag=true formula=14 list=[x, y] number=2.5 range=4 text=foil"
    );
    assert_eq!(
        serde_json::from_str::<Props>(&serde_json::to_string(&all[0]).unwrap()).unwrap(),
        all[0]
    );
}

#[test]
fn props_are_rolled_for_each_stack_at_their_chances() {
    let all = props(
        "",
        r#"(item: "a", rolls: 4000, props: {"p": (chance: "1/2", choose: [("foil", 3), ("holo", 1)])})"#,
    );
    for (value, share) in [(Some("foil"), 0.375), (Some("holo"), 0.125), (None, 0.5)] {
        assert_near(
            all.iter().filter(|props| props.text("p") == value).count() as f64 / 4000.0,
            share,
            0.03,
        );
    }
}

#[test]
fn the_innermost_prop_decides_even_when_its_chance_fails() {
    let all = props(
        r#"facts: {"n": 1},"#,
        r#"(props: {"p": (formula: "n")}, all: [(item: "a", with: {"n": 5}), (item: "b", props: {"p": 2}),
            (item: "c", props: {"p": (value: 3, chance: 0)})])"#,
    );
    assert_eq!(
        all.iter()
            .map(|props| props.number("p"))
            .collect::<Vec<_>>(),
        [Some(1.0), Some(2.0), None]
    );
}

#[test]
fn a_props_names_are_not_drops() {
    let table = rules(
        r#"tables: {"names": [(item: "b", rolls: 3)]},"#,
        r##"(limit: 2, unique_items: true, skip_owned: true, props: {"p": (table: "#names")}, all: [(item: "a"), (item: "b")])"##,
    );
    let stacks = stacks(&table, &Encounter::solo());
    assert_eq!(
        (names(&stacks), stacks[1].props.list("p").len()),
        (vec!["a", "b"], 3)
    );
}

#[test]
fn copies_have_the_same_props() {
    let table = rules(
        "",
        r#"(each_player: "copy", item: "a", props: {"p": (range: "1-1000000")})"#,
    );
    let mut roller = Roller::new(1);
    let stacks = &roller
        .roll(&table, &mut Encounter::solo().with_player(Actor::player()))
        .stacks;
    assert!(stacks[0].props == stacks[1].props && !stacks[0].props.is_empty());
}
