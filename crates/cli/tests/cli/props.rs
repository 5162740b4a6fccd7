//! `--has`, `--lacks`, and `loot where` through props.

use serde_json::json;

use crate::support::{Folder, has, near, row};

const GEAR: &str = r##"(
    facts: {"level": 1},
    drops: [(item: "coin"), (props: {"quality": (range: "1-20")}, pick: [
        (weight: 3, item: "sword", rarity: "common"),
        (item: "sword", rarity: "epic", props: {
            "affixes": (stacks: "#affixes"), "bound": true, "quality": (range: "11-20"),
            "suffix": (chance: "1/2", choose: [("fox", 3), ("bear", 1)]),
        }),
    ])],
    tables: {
        "affixes": [(table: "#one", rolls: 2, unique_items: true)],
        "one": [(pick: [(item: "fire"), (item: "ice"), (item: "life"), (item: "leech", when: "level >= 10")])],
    },
)"##;

#[test]
fn every_kind_of_prop_can_be_tested() {
    let folder = Folder::of(GEAR);
    for (flags, chance) in [
        ("--has affixes=fire", 0.25 * 2.0 / 3.0),
        ("--has affixes=fire,ice", 0.25 / 3.0),
        ("--has affixes=fire,ice --set level=10", 0.25 / 6.0),
        ("--has affixes=leech", 0.0),
        ("--lacks affixes=fire", 1.0 - 0.25 * 2.0 / 3.0),
        (
            "--rarity epic --lacks affixes=fire,ice --set level=10",
            0.25 / 6.0,
        ),
        ("--has quality=16..20", 0.75 * 0.25 + 0.25 * 0.5),
        ("--has quality>15", 0.75 * 0.25 + 0.25 * 0.5),
        ("--has quality<=10", 0.75 * 0.5),
        ("--has affixes.life>=1", 0.25 * 2.0 / 3.0),
        ("--has affixes.life>1", 0.0),
        ("--has suffix=bear --has bound=true", 0.25 * 0.125),
        ("--rarity epic --lacks suffix", 0.125),
    ] {
        let found = &folder.json(&format!("odds t.loot.ron --item sword {flags}"))["match"];
        assert_eq!(found["exact"], true);
        near(&found["chance"], chance, 1e-12);
    }
    let text = folder.text("odds t.loot.ron --item sword --rarity epic --has affixes=fire,ice");
    has(&text, "Assumes level = 1 (by default).");
    has(
        &text,
        "epic sword with affixes = fire and ice 8.333% 1 in 12",
    );
}

#[test]
fn a_need_tests_only_the_items_that_can_have_the_prop() {
    let found = Folder::of(GEAR)
        .json("need sword=2 coin --from t.loot.ron --rarity epic --has affixes=fire");
    near(&found["mean"], 12.0, 1e-9);
}

#[test]
fn a_sweep_follows_the_facts_that_props_read() {
    let found = Folder::of(GEAR).json("odds t.loot.ron --has affixes=leech --over level=9,10");
    near(&found["steps"][0]["match"]["chance"], 0.0, 0.0);
    near(&found["steps"][1]["match"]["chance"], 0.125, 1e-12);
}

#[test]
fn a_misspelt_prop_or_value_is_not_a_chance_of_zero() {
    let folder = Folder::of(GEAR);
    for (flags, part) in [
        ("--has afixes=fire", "did you mean `affixes`?"),
        ("--lacks affixes=fier", "did you mean `fire`?"),
        ("--has suffix=baer", "did you mean `bear`?"),
        ("--has quality=high", "a range such as 15..20"),
        ("--has affixes.lif>3", "did you mean `affixes.life`?"),
        ("--has affixes.life=big", "an amount"),
        ("--has quality>>3", "compare with one number"),
        ("--has quality!=3", "use --lacks"),
        ("--item coin --has quality=1", "there is no prop `quality`"),
    ] {
        folder
            .run(&format!("odds t.loot.ron {flags}"))
            .complains(2, part);
    }
    folder
        .run("need fire --from t.loot.ron")
        .complains(1, "sword --has affixes=fire");
}

#[test]
fn an_affix_is_found_in_the_tables_that_players_meet() {
    let folder = Folder::with(&[
        ("gear.loot.ron", GEAR),
        (
            "boss.loot.ron",
            r#"(items: {"chest": (name: "Iron chest", opens: "gear.loot.ron")}, drops: [(item: "chest", chance: "1/2")])"#,
        ),
    ]);
    let sources = &folder.json("where fire .")["sources"];
    assert_eq!(sources.as_array().unwrap().len(), 2);
    let boss = row(sources, "table", "boss.loot.ron");
    assert_eq!(
        [&boss["via"], &boss["prop"], &boss["on"]],
        [&json!(["chest"]), &json!("affixes"), &json!(["sword"])]
    );
    near(&boss["chance"], 1.0 / 12.0, 1e-12);
    has(
        &folder.text("where leech . --all"),
        "gear.loot.ron affixes of sword 0% never 0 level",
    );
    folder
        .run("where iron_chest .")
        .complains(2, "did you mean `chest`?");
    folder.run("where lice .").complains(2, "`ice` or `life`");
}
