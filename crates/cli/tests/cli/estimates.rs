//! An estimate never looks exact, impossible or certain.

use serde_json::{Value, json};

use crate::support::{Folder, has, row};

/// A pool that one kill can empty in a million ways has too many states to compute.
fn estimated(goals: Value) -> Folder {
    let rule =
        |item, chance| json!({"item": item, "chance": chance, "amount": "1-1000000", "stock": "s"});
    let table = json!({
        "stock": {"s": {"total": 500_000}},
        "drops": [rule("jackpot", "1/100000000000"), rule("gem", "5%")],
        "goals": goals,
    });
    Folder::with(&[("t.loot.json", &table.to_string())])
}

#[test]
fn an_item_that_was_not_seen_gets_a_bound() {
    let folder = estimated(json!([]));
    let text = folder.text("where jackpot .");
    has(&text, "t.loot.json under 0.0");
    has(&text, "under 1 in ");
    assert!(!text.contains("never") && !text.contains(" 0%"), "{text}");

    let items = &folder.json("report .")["tables"][0]["items"];
    for (item, chance) in [("jackpot", 1e-11), ("gem", 0.05)] {
        let found = row(items, "item", item);
        assert_eq!(found["exact"], false);
        assert!(
            found["low"].as_f64().unwrap() < chance && chance < found["high"].as_f64().unwrap()
        );
    }
}

#[test]
fn a_goal_inside_the_interval_is_undecided() {
    let goals = json!([
        {"item": "jackpot", "chance_min": "1/1000000000000"},
        {"item": "gem", "chance_min": "1%"},
    ]);
    let folder = estimated(goals);
    let output = folder
        .run("check .")
        .complains(0, "goal undecided: `jackpot`");
    has(&output.out, "0 errors, 1 warning, 1 goal met");
}

#[test]
fn a_disclosure_refuses_an_estimate() {
    let folder = estimated(json!([]));
    let output = folder
        .run("report . --disclosure -o rates.md")
        .complains(1, "cannot be given to four significant figures");
    has(&output.err, "jackpot (under 1 in ");
    assert!(!folder.path("rates.md").exists());
}

#[test]
fn a_simulated_total_does_not_depend_on_the_name_of_the_file() {
    let table = r#"(pity: {"p": (hard: 5)}, drops: [(item: "a", amount: "1-999999", chance: "10%", pity: "p")])"#;
    let folder = Folder::with(&[("a.loot.ron", table), ("b.loot.ron", table)]);
    let [a, b] = ["a", "b"].map(|name| folder.json(&format!("odds {name}.loot.ron --kills 2")));
    assert_eq!((&a["after"], &a["collect"]), (&b["after"], &b["collect"]));
    let mean = &a["after"]["items"][0]["mean_interval"];
    assert!(mean["low"].as_f64().unwrap() < 1e5 && mean["high"].as_f64().unwrap() > 1e5);
}

#[test]
fn only_a_sure_drop_is_always() {
    let folder =
        Folder::of(r#"(drops: [(rolls: 100, pick: [(item: "a"), (item: "b")]), (item: "sure")])"#);
    let text = folder.text("odds t.loot.ron");
    has(&text, "a over 99.9999% almost always");
    has(&text, "sure 100% always");
}

#[test]
fn an_estimate_says_when_play_had_not_settled() {
    // The party shares the variable, so only a simulation can follow it.
    let folder = Folder::of(
        r#"(variables: {"x": (max: 500000, per: "world")},
            drops: [(each_player: "roll", all: [(item: "a", chance: "0.01 + x / 1000000"),
                (nothing: true, update: {"x": "x + 1"})])])"#,
    );
    let table = &folder.json("report t.loot.ron --set players=2")["tables"][0];
    has(&table["assumes"].to_string(), r#"{"unsettled":12500}"#);
    let item = &table["items"][0];
    assert_eq!([&item["low"], &item["high"]], [0.0, 1.0]);
}
