//! Definitions, references and renames.

use lsp_server::ResponseError;
use serde_json::{Value, json};

use super::client::Editor;
use crate::support::has;

const SHARED: &str = "[items.gold]\nname = '金🪙'\n[items.bag]\nopens = '#gems'\n[pity.pet]\nitems = ['gold']\nhard = 5\n\
                      [[tables.gems]]\nitem = 'gold'\n[[tables.gems]]\nitem = 'bag'\n";
const WOLF: &str = r#"(
    name: "gold", include: ["../shared.loot.toml"], // gold
    decks: {"box": (refill_on: ["gold"])},
    drops: [
        (note: "狼🐺", table: "/shared.loot.toml#gems"),
        (pity: "pet", pick: [(item: "gold"), (item: "bag")]),
        (deck: "box", pick: [(item: "gold"), (item: "bag")]),
    ],
    goals: [(item: "gold", chance_min: "1%")],
)"#;
const BAT: &str = "\u{FEFF}{\"name\": \"🦇\", \"tables\": {\"gems\": []}, \"drops\": [{\"item\": \"g\\u006fld\"},\r\n{\"table\": \"cave/wolf.loot.ron\"}, {\"table\": \"#gems\"}]}";
const FILES: [(&str, &str); 3] = [
    ("shared.loot.toml", SHARED),
    ("cave/wolf.loot.ron", WOLF),
    ("bat.loot.json", BAT),
];

fn editor() -> Editor {
    let mut editor = Editor::with(&FILES);
    assert!(editor.open("cave/wolf.loot.ron").is_empty());
    editor
}

fn find(editor: &mut Editor, method: &str, name: &str, word: &str) -> Vec<String> {
    let mut params = editor.at(name, word);
    params["context"] = json!({"includeDeclaration": false});
    let found = editor
        .request(&format!("textDocument/{method}"), params)
        .unwrap();
    editor.places(&found)
}

fn rename(editor: &mut Editor, name: &str, word: &str, new: &str) -> Result<Value, ResponseError> {
    let mut params = editor.at(name, word);
    params["newName"] = new.into();
    editor.request("textDocument/rename", params)
}

#[test]
fn definitions_of_tables_items_and_counters() {
    let mut editor = editor();
    for (name, word, expected) in [
        ("cave/wolf.loot.ron", "#gems", "shared.loot.toml:8:gems"),
        ("cave/wolf.loot.ron", "gold\"), ", "shared.loot.toml:1:gold"),
        ("cave/wolf.loot.ron", "pet", "shared.loot.toml:5:pet"),
        ("cave/wolf.loot.ron", "../shared", "shared.loot.toml:1:"),
        ("bat.loot.json", "cave/", "cave/wolf.loot.ron:4:drops"),
        ("bat.loot.json", "#gems", "bat.loot.json:1:gems"),
    ] {
        assert_eq!(find(&mut editor, "definition", name, word), [expected]);
    }
}

#[test]
fn references_are_found_in_every_format_and_in_a_broken_file() {
    let mut editor = editor();
    editor.edit("bear.loot.csv", "item,chance\nbone,5%\ngold,10%\n");
    editor.edit("new.loot.ron", r#"(drops: [(item: "gold", chance: "#);
    assert_eq!(
        find(&mut editor, "references", "shared.loot.toml", "gold"),
        [
            r"bat.loot.json:1:g\u006fld",
            "bear.loot.csv:3:gold",
            "cave/wolf.loot.ron:6:gold",
            "cave/wolf.loot.ron:7:gold",
            "cave/wolf.loot.ron:9:gold",
            "new.loot.ron:1:gold",
            "shared.loot.toml:6:gold",
            "shared.loot.toml:9:gold",
        ]
    );
    assert_eq!(
        find(&mut editor, "references", "shared.loot.toml", "gems]]"),
        [
            "cave/wolf.loot.ron:5:/shared.loot.toml#gems",
            "shared.loot.toml:4:#gems"
        ]
    );
    assert_eq!(
        find(&mut editor, "references", "shared.loot.toml", "pet"),
        ["cave/wolf.loot.ron:6:pet"]
    );
}

#[track_caller]
fn assert_passes_check(editor: &Editor) {
    for (name, _) in FILES {
        editor
            .folder
            .write(&format!("assets/{name}"), editor.text(name));
    }
    editor.folder.run("check assets").exits_with(0);
}

#[test]
fn an_item_is_renamed_everywhere_with_a_warning_about_saves() {
    let mut editor = editor();
    let edit = rename(&mut editor, "cave/wolf.loot.ron", "gold\"), ", "king's 金").unwrap();
    editor.apply(&edit);
    let new = r#""king's 金""#;
    assert_eq!(
        editor.text("shared.loot.toml"),
        SHARED.replace("'gold'", new).replace("gold", new)
    );
    assert_eq!(
        editor.text("bat.loot.json"),
        BAT[3..].replace(r#""g\u006fld""#, new)
    );
    let wolf = WOLF.replace(r#""gold""#, new).replacen(new, r#""gold""#, 1);
    assert_eq!(editor.text("cave/wolf.loot.ron"), wolf);
    assert_passes_check(&editor);
    has(&editor.warnings[0], "Old saves will still have `gold`");
    has(&editor.warnings[0], "return to these decks: `box`");
}

#[test]
fn an_item_is_found_and_renamed_from_inside_a_formula() {
    let mut editor = Editor::with(&[]);
    let text =
        r#"(drops: [(item: "whip"), (item: "fire", when: "owned('whip') > owned('fire')")])"#;
    editor.edit("t.loot.ron", text);
    assert_eq!(
        find(&mut editor, "references", "t.loot.ron", "whip").len(),
        2
    );
    let edit = rename(&mut editor, "t.loot.ron", "fire')", "flame").unwrap();
    editor.apply(&edit);
    assert_eq!(editor.text("t.loot.ron"), text.replace("fire", "flame"));
}

#[test]
fn a_rename_reaches_into_plans() {
    let plan = r#"(stages: [(name: "金", sources: [(table: "t.loot.ron#gems")], until: "owned('ruby') >= 2")])"#;
    let mut editor = Editor::with(&[("p.plan.ron", plan)]);
    editor.edit("t.loot.ron", r#"(tables: {"gems": [(item: "ruby")]})"#);
    for (old, new) in [("ruby", "opal"), ("gems", "jewels")] {
        let edit = rename(&mut editor, "t.loot.ron", old, new).unwrap();
        let mut files = edit["changes"].as_object().unwrap().iter();
        let (_, edits) = files.find(|(uri, _)| uri.ends_with("p.plan.ron")).unwrap();
        let replaced = editor.slice("p.plan.ron", &edits[0]["range"]);
        assert_eq!(edits[0]["newText"], replaced.replace(old, new));
        has(&replaced, old);
    }
}

#[test]
fn a_named_table_is_renamed_and_one_of_the_same_name_is_not() {
    let mut editor = editor();
    editor.edit(
        "mod.loot.ron",
        r#"(patches: [(table: "*.loot.toml#gems", add: [(item: "x")])])"#,
    );
    let name = editor
        .request(
            "textDocument/prepareRename",
            editor.at("cave/wolf.loot.ron", "/shared.loot.toml#"),
        )
        .unwrap();
    assert_eq!(editor.slice("cave/wolf.loot.ron", &name["range"]), "gems");
    assert_eq!(name["placeholder"], "gems");

    let edit = rename(&mut editor, "cave/wolf.loot.ron", "#gems", "jewels").unwrap();
    editor.apply(&edit);
    assert_eq!(
        editor.text("shared.loot.toml"),
        SHARED.replace("gems", "jewels")
    );
    assert_eq!(
        editor.text("cave/wolf.loot.ron"),
        WOLF.replace("gems", "jewels")
    );
    assert_eq!(editor.text("bat.loot.json"), BAT[3..]);
    assert_passes_check(&editor);
    has(&editor.warnings[0], "under `shared.loot.toml#gems`");
    has(&editor.warnings[0], "`#gems` is left at: mod.loot.ron:1");
}

#[test]
fn a_rename_says_what_it_cannot_change() {
    let mut editor = Editor::with(&[
        ("bear.loot.csv", "item,chance\nbone,5%\npelt,10%\n"),
        ("bad.loot.ron", "(drops"),
    ]);
    editor.folder.write(
        "assets/values.loot.xlsx",
        include_bytes!("../../../../../tests/fixtures/workbooks/values.loot.xlsx"),
    );
    let text = r#"(drops: [(item: "pelt"), (item: "fang"), (table: "values.loot.xlsx#Wolf")])"#;
    editor.edit("t.loot.ron", text);
    assert!(
        find(&mut editor, "references", "t.loot.ron", "fang")
            .contains(&"values.loot.xlsx".to_owned())
    );

    let edit = rename(&mut editor, "t.loot.ron", "pelt", "fur").unwrap();
    assert_eq!(edit["changes"].as_object().unwrap().len(), 2);
    has(&editor.warnings[0], "may be left in them: bad.loot.ron");
    rename(&mut editor, "t.loot.ron", "fang", "new").unwrap();
    has(&editor.warnings[1], "values.loot.xlsx:Wolf!B7");

    // In a sheet these names would be no drop, and a formula.
    rename(&mut editor, "t.loot.ron", "pelt", "nothing").unwrap();
    has(&editor.warnings[2], "by hand at: bear.loot.csv:3");
    rename(&mut editor, "t.loot.ron", "pelt", "=A1").unwrap();
    has(&editor.warnings[3], "by hand at: bear.loot.csv:3");

    for (word, new, reason) in [
        ("#Wolf", "x", "this table is in a sheet"),
        ("pelt", "bone", "already used, at bear.loot.csv:2"),
        ("pelt", " ", "cannot be empty"),
        ("drops", "x", "only an item or a named table"),
    ] {
        has(
            &rename(&mut editor, "t.loot.ron", word, new)
                .unwrap_err()
                .message,
            reason,
        );
    }
}

#[test]
fn a_rename_uses_a_file_that_was_saved_a_moment_ago() {
    let mut editor = editor();
    let saved = format!("# A new first line.\n{SHARED}");
    editor.folder.write("assets/shared.loot.toml", &saved);
    let edit = rename(&mut editor, "cave/wolf.loot.ron", "#gems", "jewels").unwrap();
    editor.apply(&edit);
    assert_eq!(
        editor.text("shared.loot.toml"),
        saved.replace("gems", "jewels")
    );
}

#[test]
fn a_rename_changes_the_cells_of_csv_files() {
    let bear = "# goal: item=pelt, chance_min=5%\nitem,chance,note\nbone,5%,no pelt\n pelt ,10%,\n";
    let boar = "Item;Weight;Table\r\r\n\"pelt\";1,5;\r\r\npelts;2;\r\r\n;1;t.loot.ron#gems\r\r\n";
    let files = [("bear.loot.csv", bear), ("boar.loot.csv", boar)];
    let mut editor = Editor::with(&files);
    let text = r#"(drops: [(item: "pelt")], tables: {"gems": [(item: "ruby")]})"#;
    editor.edit("t.loot.ron", text);
    for (word, new) in [("pelt", "fur"), ("gems", "a; b")] {
        let edit = rename(&mut editor, "t.loot.ron", word, new).unwrap();
        editor.apply(&edit);
    }
    assert_eq!(
        editor.text("bear.loot.csv"),
        "# goal: item=fur, chance_min=5%\nitem,chance,note\nbone,5%,no pelt\n fur ,10%,\n"
    );
    assert_eq!(
        editor.text("boar.loot.csv"),
        "Item;Weight;Table\r\r\n\"fur\";1,5;\r\r\npelts;2;\r\r\n;1;\"t.loot.ron#a; b\"\r\r\n"
    );
    assert!(!editor.warnings.concat().contains("by hand"));
}

#[test]
fn a_rename_finds_a_file_that_was_made_a_moment_ago() {
    let mut editor = editor();
    editor
        .folder
        .write("assets/new.loot.ron", r#"(drops: [(item: "gold")])"#);
    let edit = rename(&mut editor, "cave/wolf.loot.ron", "gold\"), ", "coin").unwrap();
    editor.apply(&edit);
    assert_eq!(editor.text("new.loot.ron"), r#"(drops: [(item: "coin")])"#);
}
