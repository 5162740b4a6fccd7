use serde_json::json;

use crate::support::{Folder, column, has, near, row};

#[test]
fn it_looks_through_nested_tables_and_bags_in_bags() {
    let folder = Folder::with(&[
        (
            "gems.loot.ron",
            r#"(drops: [(item: "ruby", chance: "1/4")])"#,
        ),
        (
            "bat.loot.ron",
            r#"(drops: [(table: "gems.loot.ron", chance: "1/10")])"#,
        ),
        ("rat.loot.ron", r#"(drops: [(item: "tail")])"#),
        (
            "imp.loot.ron",
            r#"(facts: {"night": false}, drops: [(item: "ruby", when: "night", label: "at night")])"#,
        ),
        (
            "boss.loot.ron",
            r##"(items: {"chest": (opens: "#chest"), "pouch": (opens: "gems.loot.ron")},
                drops: [(item: "chest", chance: "1/2")], tables: {"chest": [(item: "pouch", amount: 2)]})"##,
        ),
    ]);
    let sources = &folder.json("where ruby .")["sources"];
    assert_eq!(sources.as_array().unwrap().len(), 5);
    near(
        &row(sources, "table", "bat.loot.ron")["chance"],
        0.025,
        1e-12,
    );
    let boss = row(sources, "table", "boss.loot.ron");
    assert_eq!(
        (&boss["via"], &boss["exact"]),
        (&json!(["chest", "pouch"]), &json!(true))
    );
    near(&boss["chance"], 0.5 * (1.0 - 0.75 * 0.75), 1e-12);
    near(&boss["mean"], 0.25, 1e-12);
    let text = folder.text("where ruby .");
    assert!(!text.contains("imp"), "{text}");
    has(&text, "Left out: 1 table that cannot drop it");
    has(
        &folder.text("where ruby . --all"),
        "imp.loot.ron 0% never 0 at night",
    );
    assert_eq!(
        folder.json("where ruby . --set night=true")["sources"][0]["table"],
        "imp.loot.ron"
    );
    folder
        .run("where rubi .")
        .complains(2, "did you mean `ruby`?");
}

#[test]
fn a_bag_can_hold_itself() {
    let folder = Folder::of(
        r##"(items: {"box": (opens: "#box"), "gem": ()}, drops: [(item: "box")],
            tables: {"box": [(item: "gem", chance: "1/2"), (item: "box", chance: "1/4")]})"##,
    );
    let found = folder.json("where gem .");
    let found = row(&found["sources"], "table", "t.loot.ron");
    // The chance q of no gem is 1/2 · (3/4 + q/4).
    let [low, high] = ["low", "high"].map(|end| found[end].as_f64().unwrap());
    assert!(
        low - 1e-9 <= 4.0 / 7.0 && 4.0 / 7.0 <= high + 1e-9 && high - low < 0.03,
        "{found}"
    );
}

#[test]
fn bags_without_end_have_no_figures() {
    let folder = Folder::of(
        r##"(items: {"box": (opens: "#box"), "gem": ()}, drops: [(item: "box")],
            tables: {"box": [(item: "gem"), (item: "box", amount: 2)]})"##,
    );
    for item in ["gem", "box"] {
        has(
            &folder.text(&format!("where {item} .")),
            "t.loot.ron box not known",
        );
    }
}

#[test]
fn bags_share_their_counter_or_their_deck() {
    for (state, bags, rule) in [
        (
            r#"pity: {"p": (hard: 10)}"#,
            10,
            r#"(item: "gem", chance: "1%", pity: "p")"#,
        ),
        (
            r#"decks: {"d": ()}"#,
            4,
            r#"(deck: "d", pick: [(item: "gem"), (nothing: true, weight: 3)])"#,
        ),
    ] {
        let folder = Folder::of(&format!(
            r##"({state}, items: {{"bag": (opens: "#b"), "gem": ()}}, drops: [(item: "bag", amount: {bags})], tables: {{"b": [{rule}]}})"##
        ));
        let found = folder.json("where gem .");
        let found = row(&found["sources"], "table", "t.loot.ron");
        near(&found["chance"], 1.0, 1e-9);
        assert_eq!(found["exact"], true);
        has(&folder.text("where gem ."), "t.loot.ron bag 100% always");
    }
}

fn zone() -> Folder {
    Folder::with(&[
        (
            "bosses/ogre.loot.ron",
            r##"(items: {"sack": (opens: "#sack"), "urn": (opens: "#sack"), "ring": ()},
                drops: [(item: "ring", chance: "1/2"), (item: "sack"), (item: "urn", chance: "1/2")],
                tables: {"sack": [(item: "ring", chance: "1/2", props: {"quality": (range: "1-4")})]})"##,
        ),
        (
            "bosses/queen.loot.ron",
            r#"(variables: {"looted": (max: 1, reset_seconds: 86400)},
                drops: [(item: "ring", amount: 12, when: "looted == 0", update: {"looted": "1"})])"#,
        ),
        (
            "rat.loot.ron",
            r#"(drops: [(item: "ring", chance: "1/10", when: "kills >= 5")])"#,
        ),
    ])
}

#[test]
fn a_table_has_one_total_for_its_drops_and_its_bags() {
    let folder = zone();
    let found = folder.json("where ring .");
    let ogre = row(&found["sources"], "table", "bosses/ogre.loot.ron");
    near(&ogre["chance"], 1.0 - 0.5 * 0.5 * 0.75, 1e-9);
    near(&ogre["mean"], 1.25, 1e-9);
    near(&ogre["direct"]["chance"], 0.5, 1e-9);
    let text = folder.text("where ring .");
    has(&text, "ogre.loot.ron sack, urn 81.25% 1 in 1.231 1.25 50%");
    has(&text, "rat.loot.ron 10% 1 in 10");
    has(
        &folder.text("where ring bosses --closed-bags"),
        "ogre.loot.ron 50% 1 in 2",
    );
}

#[test]
fn with_rates_it_ranks_by_the_hour() {
    let folder = zone();
    let line = "where ring bosses@2/h rat.loot.ron@1/min --root .";
    let sources = &folder.json(line)["sources"];
    let tables = [
        "rat.loot.ron",
        "bosses/ogre.loot.ron",
        "bosses/queen.loot.ron",
        "bosses/ogre.loot.ron#sack",
    ];
    assert_eq!(column(sources, "table"), json!(tables));
    for (index, rings) in [6.0, 2.5, 0.5].into_iter().enumerate() {
        near(&sources[index]["per_hour"], rings, 1e-8);
    }
    assert!(sources[3]["per_hour"].is_null());
    let text = folder.text("where ring bosses/ogre.loot.ron#sack@6/day");
    has(
        &text,
        "mean a day\nbosses/ogre.loot.ron#sack 50% 1 in 2 0.5 3",
    );
    folder
        .run("where ring bosses/ogre.loot.ron#sak")
        .complains(2, "did you mean `sack`?");
}

#[test]
fn a_test_of_props_reaches_into_bags() {
    let folder = zone();
    let found = folder.json("where ring bosses --has quality=4");
    let ogre = row(&found["sources"], "table", "bosses/ogre.loot.ron");
    near(&ogre["chance"], 1.0 - (7.0 / 8.0) * (15.0 / 16.0), 1e-9);
    let text = folder.text("where ring bosses --has quality=4");
    has(&text, "Where ring with quality = 4 drops");
    assert!(!text.contains("queen"), "{text}");
    folder
        .run("where ring bosses --has qualty=4")
        .complains(2, "did you mean `quality`?");
}
