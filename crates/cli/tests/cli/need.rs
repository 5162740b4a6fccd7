//! `loot need`, `--start`, and a table's `unit`.

use serde_json::{Value, json};

use crate::support::{Folder, has, near, row, run};

const BANNER: &str = r##"(
    unit: "pull",
    pity: {"top": (rarity: "top", hard: 10, base: 0, featured: "50%")},
    drops: [(pity: "top", pick: [
        (item: "hero", rarity: "top", featured: true), (item: "other", rarity: "top"), (item: "dust"),
    ])],
    tables: {"ten": [(table: "t.loot.ron", rolls: 10)]},
)"##;

fn assert_matches(found: &Value, want: &Value, name: &Value) {
    let Some(fields) = want.as_object() else {
        let want = want.as_f64().unwrap();
        return near(found, want, want * 1e-6);
    };
    if fields.values().any(Value::is_number) {
        assert_eq!(found["exact"], true, "{name}");
    }
    for (key, want) in fields {
        assert_matches(&found[key], want, name);
    }
}

#[test]
fn the_reference_cases_match_and_are_exact() {
    let cases: Vec<Value> =
        serde_json::from_str(include_str!("../../../../tests/fixtures/needs.json")).unwrap();
    assert_eq!(cases.len(), 7);
    for case in cases {
        let folder = Folder::with(&[]);
        for (name, file) in case["files"].as_object().unwrap() {
            folder.write(name, file.to_string());
        }
        let args = case["args"].as_array().unwrap().iter();
        let line: Vec<_> = args.map(|arg| arg.as_str().unwrap()).collect();
        assert_matches(&folder.json(&line.join(" ")), &case["want"], &case["name"]);
    }
}

#[test]
fn it_gives_the_cost_and_the_chance_by_a_pull() {
    let folder = Folder::of(BANNER);
    let line = "need hero=2 --from t.loot.ron --cost 160 --by 30";
    let found = folder.json(line);
    assert_eq!(
        (&found["unit"], &found["p50"], &found["worst"]),
        (&json!("kills"), &json!(30), &json!(40))
    );
    assert_eq!(found["by"]["at"], 30);
    near(&found["by"]["chance"], 0.75, 1e-12);
    near(&found["cost"]["mean"], 4800.0, 1e-6);
    let text = folder.text(line);
    has(&text, "pulls 30 30 40 40 40");
    has(&text, "cost at 160 4,800 4,800 6,400 6,400 6,400");
    has(&text, "After 30 pulls, 75% of players are done.");
    near(
        &folder.json("need top=3 --from t.loot.ron")["mean"],
        30.0,
        1e-9,
    );
}

#[test]
fn a_start_sets_a_counter_a_debt_or_a_variable() {
    let folder = Folder::of(BANNER);
    let start = "--start top=7 --start top.featured=1";
    assert_eq!(
        folder.json(&format!("need hero --from t.loot.ron {start}"))["worst"],
        3
    );
    let odds = folder.json(&format!("odds t.loot.ron {start}"));
    assert_eq!(row(&odds["waits"], "item", "hero")["worst"], 3);
    assert_eq!(odds["pity"][0]["worst"], 3);
    folder
        .run("need hero --from t.loot.ron --start tpo=1")
        .complains(2, "did you mean `top`?");
    folder
        .run("odds t.loot.ron --start top=1 --no-pity")
        .complains(2, "no counters");

    let folder = Folder::of(
        r#"(variables: {"pelts": (max: 8)}, drops: [(item: "pelt", chance: "40%", when: "pelts < 8", update: {"pelts": "pelts + 1"})])"#,
    );
    near(
        &folder.json("need pelt=2 --from t.loot.ron --start pelts=6")["mean"],
        5.0,
        1e-9,
    );
    folder
        .run("need pelt=3 --from t.loot.ron --start pelts=6")
        .complains(1, "at most 2 of `pelt`");
    folder
        .run("odds t.loot.ron --start pelts=9")
        .complains(2, "from 0 to 8");
    folder
        .run("odds t.loot.ron --set pelts=1")
        .complains(2, "--start");
    assert_eq!(
        folder.json("odds t.loot.ron --start pelts=8")["items"],
        json!([])
    );
    assert_eq!(
        folder.json("odds t.loot.ron")["items"][0]["next_kill"],
        true
    );
    has(&folder.text("odds t.loot.ron"), "0.4 next kill");
}

#[test]
fn a_table_is_spoken_of_in_its_own_unit() {
    let folder = Folder::of(BANNER);
    for line in [
        "odds t.loot.ron --kills 20",
        "sim t.loot.ron --kills 100 --players 10 --item hero",
        "odds t.loot.ron#ten",
    ] {
        let text = folder.text(line).to_lowercase();
        assert!(!text.contains("kill"), "{text}");
    }
    has(&folder.text("odds t.loot.ron"), "Pulls to a first drop");
    has(&folder.text("odds t.loot.ron#ten"), "Rolls to a first drop");
}

#[test]
fn rates_can_be_written_in_any_unit_of_time() {
    let table = r#"(drops: [(item: "a")])"#;
    let folder = Folder::with(&[("t.loot.ron", table), ("v@2/t.loot.ron", table)]);
    for (source, hours) in [
        ("t.loot.ron@60/h", 0.1),
        ("t.loot.ron@1/min", 0.1),
        ("t.loot.ron@3/day", 48.0),
        ("t.loot.ron@1/week", 1008.0),
        ("v@2/t.loot.ron@0.5/h", 12.0),
    ] {
        let found = folder.json(&format!("need a=6 --from {source}"));
        assert_eq!(found["unit"], "hours");
        near(&found["p50"], hours, 1e-9);
    }
    assert_eq!(folder.json("need a=6 --from v@2/t.loot.ron")["p50"], 6);
}

#[test]
fn a_set_count_of_kills_is_where_a_need_starts() {
    let folder = Folder::of(r#"(drops: [(item: "a", when: "kills >= 10")])"#);
    assert_eq!(
        folder.json("need a --from t.loot.ron --set kills=4")["worst"],
        7
    );
}

#[test]
fn wrong_questions_say_what_to_write() {
    let folder = Folder::of(
        r##"(items: {"bag": (opens: "#bag"), "gem": (), "coin": ()}, drops: [(item: "bag"), (item: "coin")], tables: {"bag": [(item: "gem")]})"##,
    );
    for (line, status, part) in [
        ("coins --from t.loot.ron", 2, "did you mean `coin`?"),
        ("coin=0 --from t.loot.ron", 2, "at least 1"),
        ("coin=2 coin=3 --from t.loot.ron", 2, "named twice"),
        ("coin --from t.loot.ron@60", 2, "such as 60/h"),
        ("coin --from t.loot.ron@0/h", 2, "a rate must be"),
        (
            "coin --from t.loot.ron@6/h --from t.loot.ron#bag",
            2,
            "needs a rate",
        ),
        ("coin --from t.loot.ron --by 2.5", 2, "whole number"),
        (
            "coin --from t.loot.ron --plot t.loot.ron",
            2,
            "it is a table file",
        ),
        (
            "gem --from t.loot.ron",
            1,
            "it comes in `bag`, so count those with --from t.loot.ron#bag",
        ),
    ] {
        folder.run(&format!("need {line}")).complains(status, part);
    }
    let found = folder
        .run("need gem --from t.loot.ron --json")
        .exits_with(1)
        .json();
    assert_eq!(found["impossible"], true);
}

#[test]
fn a_plot_keeps_names_as_text() {
    let folder =
        Folder::of(r#"(name: "<b>", unit: "<u>", drops: [(item: "<script>", chance: "1/3")])"#);
    run(folder
        .command("need --from t.loot.ron --plot p.svg")
        .arg("<script>=2"))
    .exits_with(0);
    let svg = folder.read("p.svg");
    assert!(svg.contains("&lt;script&gt;") && svg.contains("polyline"));
    assert!(
        ["<script>", "<b>", "<u>"]
            .iter()
            .all(|tag| !svg.contains(tag))
    );
}
