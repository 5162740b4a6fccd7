use serde_json::json;

use crate::support::{Folder, has, near, row};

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
    has(
        &folder.text("where ruby ."),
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
fn a_bag_that_holds_itself_ends_and_is_an_estimate() {
    let folder = Folder::of(
        r##"(items: {"box": (opens: "#box"), "gem": ()}, drops: [(item: "box")],
            tables: {"box": [(item: "gem", chance: "1/2"), (item: "box", chance: "1/4")]})"##,
    );
    assert_eq!(
        row(
            &folder.json("where gem .")["sources"],
            "table",
            "t.loot.ron"
        )["exact"],
        false
    );
}
