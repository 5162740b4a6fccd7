//! Inlay hints and hovers.

use serde_json::{Value, json};

use super::client::{Editor, byte};
use crate::support::{CAMP, has};

/// The text with each hint in it, between `«` and `»`.
fn with_hints(editor: &mut Editor, name: &str) -> String {
    let hints = editor
        .request("textDocument/inlayHint", editor.whole(name))
        .unwrap();
    let text = editor.text(name);
    let mut shown = text.clone();
    for hint in hints.as_array().unwrap().iter().rev() {
        let label = format!("«{}»", hint["label"].as_str().unwrap());
        shown.insert_str(byte(&text, &hint["position"]), &label);
    }
    shown
}

fn without_hints(text: &str) -> String {
    text.split(['«', '»']).step_by(2).collect()
}

fn hover(editor: &mut Editor, name: &str, word: &str) -> String {
    let found = editor
        .request("textDocument/hover", editor.at(name, word))
        .unwrap();
    assert_eq!(found["contents"]["kind"], "plaintext");
    found["contents"]["value"].as_str().unwrap().to_owned()
}

#[test]
fn each_rule_has_its_chance_a_kill() {
    let ron = r##"(
        facts: {"hard": false},
        drops: [
            (item: "金🪙", chance: "1/8")«12.5%, 1 in 8», (item: "b", when: "hard")«never»,
            (chance: "1/2", pick: [«50%, 1 in 2»
                (weight: 3, item: "c")«37.5%, 1 in 2.667»,
                (table: "#gems")«12.5%, 1 in 8»,
            ]),
        ],
        tables: {
            "gems": [(item: "ruby", chance: "1/5")«2.5%, 1 in 40»],
            "bag": [(item: "d", chance: "1/5")«20%, 1 in 5 in #bag»],
        },
    )"##;
    let json = r#"{"drops": [{"pick": [{"item": "a"}«25%, 1 in 4», {"item": "b", "weight": 3}«75%, 1 in 1.333»]}«always»]}"#;
    let toml = "[[drops]]«50%, 1 in 2»\nchance = 0.5\n[[drops.all]]«5%, 1 in 20»\nitem = 'a'\nchance = '10%'\n";
    let overlay = r#"(global: [(item: "candy", chance: "1/20")«5%, 1 in 20»])"#;
    let mut editor = Editor::with(&[]);
    for (name, expected) in [
        ("a.loot.ron", ron),
        ("b.loot.json", json),
        ("c.loot.toml", toml),
        ("mod.loot.ron", overlay),
    ] {
        editor.edit(name, &without_hints(expected));
        assert_eq!(with_hints(&mut editor, name), expected);
    }
}

#[test]
fn hints_follow_other_files_and_are_gone_while_there_is_an_error() {
    let wolf = r#"(pity: {"p": (hard: 3)}, drops: [(item: "pet", chance: "1/2", pity: "p"), (table: "b.loot.ron", on_success: [(item: "x")])])"#;
    let mut editor = Editor::with(&[
        ("a.loot.ron", wolf),
        ("b.loot.ron", r#"(drops: [(item: "y")])"#),
    ]);
    editor.open("a.loot.ron");
    editor.wait(|editor| editor.refreshes == 1);
    // One hit in 1 + 1/2 + 1/4 draws.
    has(
        &with_hints(&mut editor, "a.loot.ron"),
        "«57.14%, 1 in 1.75»",
    );

    editor.edit("b.loot.ron", r#"(drops: [(item: "y", chance: "1/10")])"#);
    editor.wait(|editor| editor.refreshes == 2);
    has(
        &with_hints(&mut editor, "a.loot.ron"),
        r#"(item: "x")«10%, 1 in 10»"#,
    );

    editor.edit("b.loot.ron", "(drops: [");
    assert_eq!(with_hints(&mut editor, "a.loot.ron"), wolf);
}

#[test]
fn a_key_has_the_meaning_of_the_schema_also_in_a_broken_file() {
    let mut editor = Editor::with(&[("camp.loot.json", &std::fs::read_to_string(CAMP).unwrap())]);
    let schema = editor.folder.run("schema").json();
    let meaning = |owner: &str, key: &str| {
        let description = &schema["definitions"][owner]["properties"][key]["description"];
        format!("{key}: {}", description.as_str().unwrap())
    };
    editor.edit(
        "t.loot.ron",
        r#"(pity: {"p": (featured: "50%")}, drops: [(luck: "linear", featured : true, item: "#,
    );
    assert_eq!(
        hover(&mut editor, "t.loot.ron", "featured:"),
        meaning("PityDefinition", "featured")
    );
    assert_eq!(
        hover(&mut editor, "t.loot.ron", "featured :"),
        meaning("Rule", "featured")
    );
    has(
        &hover(&mut editor, "t.loot.ron", "linear"),
        "multiplied by 1 + luck",
    );
    assert_eq!(
        hover(&mut editor, "camp.loot.json", "hardPity"),
        meaning("FlatPity", "hardPity")
    );

    for (owner, definition) in schema["definitions"].as_object().unwrap() {
        for (key, property) in definition["properties"].as_object().into_iter().flatten() {
            assert!(
                property["description"].is_string(),
                "{owner}.{key} has no meaning"
            );
        }
    }
}

#[test]
fn an_item_has_its_odds_its_wait_and_its_other_sources() {
    let wolf = r#"(items: {"pelt": (name: "Grey *pelt*", rarity: "rare")}, drops: [(chance: "1/4", amount: 2, item: "pelt")])"#;
    let mut editor = Editor::with(&[
        ("wolf.loot.ron", wolf),
        ("bear.loot.csv", "item,chance\npelt,10%\n"),
    ]);
    editor.open("wolf.loot.ron");
    // 1 - 0.75^n first reaches 0.5 at n = 3, and 0.9 at n = 9.
    assert_eq!(
        hover(&mut editor, "wolf.loot.ron", "pelt\")]"),
        "Grey *pelt* (pelt), rare\n\
         In wolf.loot.ron: 25% a kill, 1 in 4. Mean amount: 0.5.\n\
         Wait in kills: mean 4, half of players by 3, 90% by 9.\n\
         \n\
         Other sources:\n\
         - bear.loot.csv: 10%, 1 in 10"
    );
}

/// Its odds take many seconds, in any build.
fn slow_table() -> String {
    let entries: String = (1..=60)
        .map(|n| format!(r#"(weight: {n}, item: "i{n}"),"#))
        .collect();
    let rules = format!("(rolls: 20, unique_items: true, pick: [{entries}]),").repeat(20);
    format!(r#"(drops: [{rules}], goals: [(item: "i1", p90_max: 1)])"#)
}

#[test]
fn slow_odds_delay_nothing_and_stale_work_is_cancelled() {
    let mut editor = Editor::with(&[
        ("slow.loot.ron", &slow_table()),
        ("bat.loot.ron", r#"(drops: [(item: "a")])"#),
    ]);
    editor.open("bat.loot.ron");
    editor.wait(|editor| editor.refreshes == 1);
    let hints = editor.start("textDocument/inlayHint", editor.whole("slow.loot.ron"));
    let odds = editor.start("textDocument/hover", editor.at("slow.loot.ron", "i1"));
    has(&with_hints(&mut editor, "bat.loot.ron"), "always");

    editor.notify("$/cancelRequest", json!({"id": odds}));
    assert_eq!(editor.answer(odds).unwrap_err().code, -32800);
    let errors = editor.edit("slow.loot.ron", "(drop: [])");
    has(errors[0]["message"].as_str().unwrap(), "unknown key `drop`");
    assert_eq!(editor.answer(hints).unwrap_err().code, -32801);

    // The threads of the work end too. Those left are the loop, the reader and the watcher.
    if cfg!(target_os = "linux") {
        let threads = || {
            std::fs::read_dir(format!("/proc/{}/task", editor.server.id()))
                .unwrap()
                .count()
        };
        let has_ended = (0..200).any(|_| {
            std::thread::sleep(std::time::Duration::from_millis(50));
            threads() == 3
        });
        assert!(has_ended, "{} threads", threads());
    }
    assert_eq!(
        editor.request("shutdown", Value::Null).unwrap(),
        Value::Null
    );
}
