//! Picks among the listed items, by tag and rarity.

use std::collections::BTreeSet;

use bevy_loot_core::{
    Encounter, Table,
    analysis::{self, Parameter},
    odds::GoalSubject,
};

use crate::support::{assert_near, assert_odds, library, rules};

const ITEMS: &str = r#"facts: {"level": 1}, items: {
    "axe": (tags: ["weapon", "iron"], weight: 3),
    "bow": (tags: ["weapon"], rarity: "rare"),
    "helm": (tags: ["iron"], weight: "9 * level", rarity: "rare"),
},"#;

#[test]
fn an_item_must_have_every_tag_and_the_rarity() {
    let solo = Encounter::solo();
    let both = r#"(pick_items: (tags: ["weapon"])), (pick_items: (tags: ["iron"]))"#;
    let expected = [
        ("axe", 0.8125, 1.0),
        ("bow", 0.25, 0.25),
        ("helm", 0.75, 0.75),
    ];
    assert_odds(&rules(ITEMS, both), &solo, &expected);
    let iron_weapon = rules(ITEMS, r#"(pick_items: (tags: ["weapon", "iron"]))"#);
    assert_odds(&iron_weapon, &solo, &[("axe", 1.0, 1.0)]);
    let rare = rules(ITEMS, r#"(pick_items: (rarity: "rare"))"#);
    assert_odds(&rare, &solo, &[("bow", 0.1, 0.1), ("helm", 0.9, 0.9)]);
    let low = solo.with_fact("level", 0);
    let all = rules(ITEMS, "(pick_items: ())");
    assert_odds(&all, &low, &[("axe", 0.75, 0.75), ("bow", 0.25, 0.25)]);
}

#[test]
fn it_takes_the_keys_of_a_pick() {
    let solo = Encounter::solo();
    let weapons = r#"pick_items: (tags: ["weapon"])"#;
    let unique = rules(ITEMS, &format!("(rolls: 2, unique: true, {weapons})"));
    assert_odds(&unique, &solo, &[("axe", 1.0, 1.0), ("bow", 1.0, 1.0)]);
    let keys = format!(r#"{ITEMS} decks: {{"d": ()}}, pity: {{"p": (rarity: "rare", hard: 2)}},"#);
    for (key, worst) in [(r#"deck: "d""#, 4), (r#"pity: "p""#, 2)] {
        let table = rules(&keys, &format!("({key}, {weapons})"));
        assert_eq!(table.odds(&solo).wait("bow").worst, Some(worst));
    }
}

#[test]
fn a_sheet_picks_from_an_included_list_that_a_mod_patches() {
    let items = format!("({ITEMS})");
    let sheet = "# include: items.loot.ron\nitem,pick_items,chance\n,\"iron, rarity=rare\",50%\n,weapon,100%";
    let patch = r#"(patches: [(table: "t.loot.csv", item: "axe", set: (weight: 1, amount: 2))])"#;
    let files = [
        ("items.loot.ron", items.as_str()),
        ("t.loot.csv", sheet),
        ("mod.loot.ron", patch),
    ];
    let library = library(&files);
    assert_eq!(library.diagnostics().to_string(), "");
    let expected = [("axe", 0.5, 1.0), ("bow", 0.5, 0.5), ("helm", 0.5, 0.5)];
    let table = library.table("t.loot.csv").unwrap();
    assert_odds(table, &Encounter::solo(), &expected);
    let listed = BTreeSet::from(["items.loot.ron".into()]);
    assert!(analysis::unused_items(&library, &listed).is_empty());
}

#[test]
fn the_first_file_that_lists_an_item_gives_its_tags() {
    let items = format!("({ITEMS})");
    let own = r#"(include: ["items.loot.ron"], items: {"axe": (), "pike": (tags: ["weapon"], weight: 4)},
        drops: [(pick_items: (tags: ["weapon"]))])"#;
    let library = library(&[("items.loot.ron", &items), ("t.loot.ron", own)]);
    let odds = library
        .table("t.loot.ron")
        .unwrap()
        .odds(&Encounter::solo());
    assert_eq!(odds.chance("axe"), 0.0);
    assert_near(odds.chance("pike"), 0.8, 1e-12);
}

#[test]
fn the_weight_of_a_listed_item_can_be_solved_for() {
    let text = format!(r#"({ITEMS} drops: [(pick_items: (tags: ["weapon"]))])"#);
    let library = library(&[("t.loot.ron", &text)]);
    let table = library.table("t.loot.ron").unwrap();
    let found = analysis::parameters_for(&library, table, GoalSubject::Item("bow".into()));
    let places: Vec<_> = found.iter().map(|own| own.place.as_str()).collect();
    assert_eq!(places, ["items.bow"]);
    assert!(Parameter::on_rule(table, "axe", None).is_ok());
    assert!(Parameter::on_rule(table, "helm", None).is_err());
}

#[test]
fn mistakes_are_reported_once_and_in_their_place() {
    let error = |keys: &str, rule: &str| {
        let text = format!("({keys}\ndrops: [{rule}])");
        let errors = Table::parse("t.loot.ron", &text).unwrap_err();
        assert_eq!(errors.len(), 1, "{errors}");
        errors[0].to_string()
    };
    let bad_weight = r#"items: {"axe": (weight: "levl")},"#;
    for (keys, rule, parts) in [
        (
            ITEMS,
            r#"(pick_items: (tags: ["wepon"]))"#,
            [":6:30", "`weapon`"],
        ),
        (
            ITEMS,
            r#"(pick_items: (tags: ["iron"], rarity: "epic"))"#,
            [":6:22", "the tag `iron` and the rarity `epic`"],
        ),
        (
            ITEMS,
            r#"(pick_items: (), pick: [(item: "axe")])"#,
            [":6:9", "both `pick_items` and `pick`"],
        ),
        (
            ITEMS,
            "(pick_items: (), amount: 2)",
            [":6:26", "this rule has `pick_items`"],
        ),
        ("", "(pick_items: ())", [":2:10", "none is listed"]),
        (bad_weight, "(pick_items: ())", [":1:27", "`levl`"]),
        (bad_weight, "", [":1:27", "`levl`"]),
    ] {
        let text = error(keys, rule);
        assert!(parts.iter().all(|part| text.contains(part)), "{text}");
    }
}
