//! Completion, mostly in files that do not parse.

use serde_json::{Value, json};

use super::client::{Editor, edited, position};

const SHARED: &str = r#"(
    items: {"gold": (name: "Gold coin", tags: ["money"]), "宝石💎": (name: "Gem")},
    rarities: ["common", "epic"],
    facts: {"level": 1},
    variables: {"pelts": (max: 5)},
    pity: {"pet": (hard: 5)},
    tables: {"gems": []},
)"#;

fn editor() -> Editor {
    Editor::with(&[
        ("shared.loot.ron", SHARED),
        ("cave/bat.loot.ron", r#"(drops: [(item: "wing")])"#),
    ])
}

/// `|` is the cursor. Returns the text without it, and the completions.
fn complete(editor: &mut Editor, name: &str, marked: &str) -> (String, Vec<Value>) {
    let text = marked.replace('|', "");
    editor.edit(name, &text);
    let at = position(&text, marked.find('|').unwrap());
    let params = json!({"textDocument": {"uri": editor.uri(name)}, "position": at});
    let found = editor.request("textDocument/completion", params).unwrap();
    (text, found.as_array().unwrap().clone())
}

fn labels(editor: &mut Editor, name: &str, marked: &str) -> Vec<String> {
    let (_, found) = complete(editor, name, marked);
    let mut labels: Vec<_> = found
        .iter()
        .map(|item| item["label"].as_str().unwrap().to_owned())
        .collect();
    labels.sort();
    labels
}

#[test]
fn each_kind_of_name_is_offered_where_it_belongs() {
    let mut editor = editor();
    let items = "gold 宝石💎";
    let facts = "clock first_kill kills level luck owned pelts players";
    let random =
        "best binomial clock first_kill kills level luck owned pelts players uniform worst";
    for (rest, expected) in [
        (r#"drops: [(item: "|"#, items),
        (r#"drops: [(item: Some("g|")), (item: "x")])"#, items),
        (
            r#"drops: [(item: "go), // open
            (pick: [(rarity: |"#,
            "common epic",
        ),
        (r#"drops: [(at_least: (items: ["gold", "|"#, items),
        (r#"goals: [(item: "|")])"#, items),
        (r#"drops: [(pity: ["|"#, "pet"),
        (r#"pity: {"own": (reset_by: ["|"#, "own pet"),
        (r#"drops: [(when: "1 < 2 && source.le|"#, facts),
        (r#"drops: [(amount: (min: "|"#, random),
        (r#"drops: [(with: {"level": "=|"#, random),
        (
            r#"drops: [(update: {"pelts": "|"#,
            &format!("amount {facts}"),
        ),
        (r#"drops: [(pick_items: (tags: ["|"#, "money"),
        (
            r#"drops: [(with: {"|"#,
            "first_kill kills level luck players",
        ),
        (r#"drops: [(update: {|"#, "pelts"),
        (r#"drops: [(luck: "|"#, "linear terraria"),
        (r#"drops: [(hidden: |"#, "false true"),
        (
            r#"drops: [(table: "|")], tables: {"own": []})"#,
            "#own ../shared.loot.ron#gems bat.loot.ron",
        ),
        (
            r#"drops: [(table: "/|"#,
            "/cave/bat.loot.ron /shared.loot.ron#gems",
        ),
        (r#"drops: [(chance: "1/5|"#, ""),
        (r#"drops: [(note: "|"#, ""),
        (r#"drops: [(item: "gold"|"#, ""),
        (r#"drops: [( // |"#, ""),
    ] {
        let text = format!(r#"(include: ["/shared.loot.ron"], {rest}"#);
        assert_eq!(
            labels(&mut editor, "cave/t.loot.ron", &text).join(" "),
            expected,
            "{rest}"
        );
        editor.close("cave/t.loot.ron");
        editor.open("shared.loot.ron");
    }
    let files = labels(&mut editor, "t.loot.ron", r#"(include: ["|"#);
    assert_eq!(files, ["cave/bat.loot.ron", "shared.loot.ron"]);
}

#[test]
fn without_a_list_of_items_those_of_the_project_are_offered() {
    let found = labels(
        &mut editor(),
        "t.loot.ron",
        r#"(drops: [(item: "bone"), (item: "w|"#,
    );
    assert_eq!(found, ["bone", "gold", "wing", "宝石💎"]);
}

#[test]
fn keys_are_those_of_their_place_without_the_ones_given() {
    let mut editor = editor();
    for (name, text) in [
        ("t.loot.ron", r#"(variables: {"v": (max: 3, |, note: "")})"#),
        (
            "t.loot.json",
            r#"{"variables": {"v": {"note": "", "max": 3, "|"#,
        ),
        (
            "t.loot.toml",
            "[[drops]]\nitem = 'a'\n[variables.v]\nmax = 3\n|\nnote = ''",
        ),
        ("t.loot.toml", "variables.\"v\" = {max = 3, note = '', |"),
    ] {
        let found = labels(&mut editor, name, text);
        assert_eq!(
            found,
            ["min", "per", "reset_at", "reset_seconds", "start"],
            "{text}"
        );
    }
}

#[test]
fn a_completion_writes_what_its_format_needs() {
    let mut editor = editor();
    for (format, before, label, after) in [
        (
            "ron",
            r#"(drops: [(item: "😀", cha|)])"#,
            "chance",
            r#"(drops: [(item: "😀", chance: )])"#,
        ),
        (
            "ron",
            r#"(drops: [(ch|anse: 1)])"#,
            "chance",
            r#"(drops: [(chance: 1)])"#,
        ),
        (
            "ron",
            r#"(name: "狼🐺", drops: [(item: "宝|x")])"#,
            "宝石💎",
            r#"(name: "狼🐺", drops: [(item: "宝石💎")])"#,
        ),
        (
            "ron",
            r#"(drops: [(item: w|)])"#,
            "wing",
            r#"(drops: [(item: "wing")])"#,
        ),
        (
            "ron",
            r#"(drops: [(item: "w|), (item: "b")])"#,
            "wing",
            r#"(drops: [(item: "wing"), (item: "b")])"#,
        ),
        (
            "ron",
            r#"(drops: [(when: "1 < pl|a + 1")])"#,
            "players",
            r#"(drops: [(when: "1 < players + 1")])"#,
        ),
        (
            "json",
            "{\r\n\"drops\": [{|}]}",
            "item",
            "{\r\n\"drops\": [{\"item\": }]}",
        ),
        (
            "json",
            r#"{"drops": [{"it|"}]}"#,
            "item",
            r#"{"drops": [{"item"}]}"#,
        ),
        (
            "json",
            r#"{"dropTable": {"entries": [{"id": "|"}]}}"#,
            "wing",
            r#"{"dropTable": {"entries": [{"id": "wing"}]}}"#,
        ),
        (
            "toml",
            "[[drops]]\n[[drops.pick]]\nwe|\n",
            "weight",
            "[[drops]]\n[[drops.pick]]\nweight = \n",
        ),
        (
            "toml",
            "[[drops]]\n[[drops.pi|]]\n",
            "pick",
            "[[drops]]\n[[drops.pick]]\n",
        ),
        (
            "toml",
            "[[drops]]\nitem = 'w|\nchance = 1",
            "wing",
            "[[drops]]\nitem = 'wing'\nchance = 1",
        ),
        ("toml", "dr|", "drops", "drops = "),
    ] {
        let (text, found) = complete(&mut editor, &format!("t.loot.{format}"), before);
        let item = found
            .iter()
            .find(|item| item["label"] == label)
            .expect(before);
        assert_eq!(edited(&text, &[item["textEdit"].clone()]), after);
    }
}

#[test]
fn the_games_item_types_give_ids_and_errors_and_are_followed_on_disk() {
    let (mut editor, bat) = (editor(), "cave/bat.loot.ron");
    editor.open(bat);
    editor
        .folder
        .write("assets/loot-types.json", crate::support::item_types());
    editor.wait_for(bat, "`wing` is not in the game's `Item`");
    assert_eq!(
        labels(&mut editor, bat, r#"(drops: [(item: "|"#),
        ["gold", "potion"]
    );
    editor.edit(bat, r#"(drops: [(item: "wing")])"#);
    editor.folder.write("assets/loot-types.json", "{");
    editor.wait_for("loot-types.json", "let the game write it again");
    editor.wait_until_clean(bat);
    std::fs::remove_file(editor.folder.path("assets/loot-types.json")).unwrap();
    editor.wait_until_clean("loot-types.json");
}
