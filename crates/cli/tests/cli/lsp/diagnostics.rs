//! Errors, warnings, missed goals and their quick fixes.

use std::fs;

use serde_json::json;

use super::client::Editor;
use crate::support::{Folder, has};

const GEMS: &str = r#"(tables: {"gems": [(item: "ruby", chance: "1/2")]})"#;
const WOLF: &str =
    r#"(drops: [(table: "gems.loot.ron#gems")], goals: [(item: "ruby", chance_min: "40%")])"#;

fn wolf_and_gems() -> Editor {
    Editor::with(&[("gems.loot.ron", GEMS), ("wolf.loot.ron", WOLF)])
}

#[test]
fn an_unsaved_edit_shows_its_errors_in_other_files_until_it_is_closed() {
    let mut editor = wolf_and_gems();
    assert!(
        editor
            .edit("gems.loot.ron", &GEMS.replace("gems", "gem"))
            .is_empty()
    );
    let error = editor.wait_for("wolf.loot.ron", "has no table `gems`\ndid you mean `gem`?");
    assert_eq!(
        editor.slice("wolf.loot.ron", &error["range"]),
        r#""gems.loot.ron#gems""#
    );
    assert_eq!(
        (&error["severity"], &error["source"]),
        (&json!(1), &json!("loot"))
    );

    editor.close("gems.loot.ron");
    editor.wait_until_clean("wolf.loot.ron");
}

#[test]
fn a_goal_is_missed_and_met_again_as_another_file_is_edited() {
    let mut editor = wolf_and_gems();
    editor.edit("gems.loot.ron", &GEMS.replace("1/2", "1/4"));
    let missed = editor.wait_for("wolf.loot.ron", "25%");
    has(&editor.slice("wolf.loot.ron", &missed["range"]), "40%");
    editor.edit("gems.loot.ron", GEMS);
    editor.wait_until_clean("wolf.loot.ron");

    // The goals of a text that is gone are not shown in the broken one.
    editor.edit("wolf.loot.ron", &WOLF.replace("40%", "60%"));
    editor.wait_for("wolf.loot.ron", "50%");
    assert_eq!(editor.edit("wolf.loot.ron", "(drops: [").len(), 1);
}

#[test]
fn the_diagnostics_are_those_of_loot_check() {
    let unused = r#"(items: {"a": (name: "A"), "b": (name: "B")}, pity: {"p": (hard: 2)}, drops: [(item: "a")])"#;
    let patch = r#"(patches: [(table: "wolf.loot.ron", item: "none", remove: true)])"#;
    let files = [
        ("gems.loot.ron", GEMS),
        ("wolf.loot.ron", &WOLF.replace("40%", "60%")),
        ("unused.loot.ron", unused),
        ("mod.loot.ron", patch),
    ];
    let mut editor = Editor::with(&files);
    // Each path on the way to the right one names a missing file.
    for length in 1..WOLF.find('#').unwrap() - 17 {
        editor.edit(
            "gems.loot.ron",
            &format!(r#"(include: ["{}"])"#, &WOLF[18..18 + length]),
        );
    }
    editor.edit("gems.loot.ron", GEMS);

    let checked = editor.folder.run("check assets --json").json();
    let checked = checked["diagnostics"].as_array().unwrap();
    assert_eq!(checked.len(), 4);
    for expected in checked {
        let name = &expected["file"].as_str().unwrap()["assets/".len()..];
        let found = editor.wait_for(name, expected["message"].as_str().unwrap());
        assert_eq!(
            found["range"]["start"]["character"],
            expected["column"].as_u64().unwrap() - 1
        );
        assert_eq!(found["severity"] == 1, expected["severity"] == "error");
    }
    let shown: usize = files
        .iter()
        .map(|(name, _)| editor.diagnostics(name).len())
        .sum();
    assert_eq!(shown, 4);
}

#[test]
fn positions_are_right_after_chinese_and_emoji_with_any_line_end_and_a_bom() {
    let mut editor = Editor::with(&[("other.loot.ron", "()")]);
    editor.open("other.loot.ron");
    for (name, text) in [
        (
            "狼 a.loot.ron",
            "(name: \"狼🐺🐺\",\n drops: [(note: \"😀中\", item: \"a\", chanse: 1)])",
        ),
        (
            "b.loot.ron",
            "(name: \"狼🐺\", drops: [(item: \"😀\", chanse: 1)])\n",
        ),
        (
            "c.loot.json",
            "{\"name\": \"🐺\",\n\"drops\": [{\"item\": \"中😀\", \"chanse\": 1}]}",
        ),
        (
            "d.loot.toml",
            "name = \"🐺\"\ndrops = [{item = \"中😀\", chanse = 1}]\n",
        ),
    ] {
        for (mark, line_end) in [("", "\n"), ("", "\r\n"), ("\u{FEFF}", "\r\n")] {
            let text = format!("{mark}{}", text.replace('\n', line_end));
            let errors = editor.edit(name, &text);
            assert_eq!(
                editor.slice(name, &errors[0]["range"]).trim_matches('"'),
                "chanse"
            );

            let actions = editor
                .request("textDocument/codeAction", editor.whole(name))
                .unwrap();
            editor.apply(&actions[0]["edit"]);
            assert_eq!(editor.text(name), text.replace("chanse", "chance"));
            let hover = editor
                .request("textDocument/hover", editor.at(name, "chance"))
                .unwrap();
            assert_eq!(editor.slice(name, &hover["range"]), "chance");
        }
    }

    // The editor does not count the mark of a file that it has yet to open.
    editor
        .folder
        .write("assets/e.loot.ron", "\u{FEFF}(name: \"🐺\", dops: [])\r\n");
    let error = editor.wait_for("e.loot.ron", "unknown key");
    assert_eq!(editor.slice("e.loot.ron", &error["range"]), "dops");
}

#[test]
fn quick_fixes_add_quotes_and_correct_names() {
    let mut editor = Editor::with(&[]);
    let right = r#"(items: {"gold": (name: "G")}, drops: [(item: "gold", chance: "1/50")])"#;
    for (wrong, title) in [
        (right.replace(r#""1/50""#, "1/50"), r#"Change to "1/50""#),
        (
            right.replace(r#"item: "gold""#, "item: gold"),
            r#"Change to "gold""#,
        ),
        (
            right.replace(r#"item: "gold""#, r#"item: "glod""#),
            "Change to gold",
        ),
    ] {
        editor.edit("t.loot.ron", &wrong);
        let actions = editor
            .request("textDocument/codeAction", editor.whole("t.loot.ron"))
            .unwrap();
        assert_eq!(
            (&actions[0]["title"], &actions[0]["kind"]),
            (&json!(title), &json!("quickfix"))
        );
        editor.apply(&actions[0]["edit"]);
        assert_eq!(editor.text("t.loot.ron"), right);
        assert!(editor.diagnostics("t.loot.ron").is_empty());
    }
}

#[test]
fn files_that_change_on_disk_are_followed_but_an_open_text_wins() {
    let mut editor = wolf_and_gems();
    editor.open("wolf.loot.ron");
    editor
        .folder
        .write("assets/wolf.loot.ron", "broken on disk");
    fs::remove_file(editor.folder.path("assets/gems.loot.ron")).unwrap();
    editor.wait_for("wolf.loot.ron", "there is no such file");
    editor.folder.write("assets/gems.loot.ron", GEMS);
    editor.wait_until_clean("wolf.loot.ron");

    // A file that is needed is watched whatever its name.
    editor.edit("wolf.loot.ron", &WOLF.replace("gems.loot.ron", "more.ron"));
    editor.folder.write("assets/more.ron", GEMS);
    editor.wait_until_clean("wolf.loot.ron");
}

#[test]
fn a_moved_file_takes_its_id_and_its_errors_with_it() {
    let bat = r#"(id: "bat", drops: [(item: "a")], goals: [(item: "a", chance_max: "1%")])"#;
    let mut editor = Editor::with(&[("a.loot.ron", bat), ("other.loot.ron", "()")]);
    editor.open("other.loot.ron");
    editor.wait_for("a.loot.ron", "100%");
    let path = |name| editor.folder.path(name);
    fs::rename(path("assets/a.loot.ron"), path("assets/b.loot.ron")).unwrap();
    editor.wait_for("b.loot.ron", "100%");
    assert_eq!(editor.diagnostics("b.loot.ron").len(), 1);
    editor.wait_until_clean("a.loot.ron");
}

#[test]
fn an_error_in_a_workbook_names_its_cell() {
    let mut editor = Editor::with(&[("t.loot.ron", "()")]);
    editor.folder.write(
        "assets/typo.loot.xlsx",
        include_bytes!("../../../../../tests/fixtures/workbooks/typo.loot.xlsx"),
    );
    editor.open("t.loot.ron");
    let checked = editor
        .folder
        .run("check assets/typo.loot.xlsx --json")
        .json();
    let tab = checked["diagnostics"][0]["tab"].as_str().unwrap();
    editor.wait_for("typo.loot.xlsx", &format!("{tab}!"));
}

#[test]
fn without_an_assets_folder_the_root_is_the_editors_folder_or_the_given_one() {
    for (line, path) in [("lsp", "/data/gems"), ("lsp --stdio --root data", "/gems")] {
        let folder = Folder::with(&[("data/gems.loot.ron", GEMS)]);
        let mut editor = Editor::before_initialize(folder, line);
        editor.initialize();
        let text = format!(r#"(drops: [(table: "{path}.loot.ron#gem")])"#);
        let errors = editor.edit("../data/deep/wolf.loot.ron", &text);
        has(
            errors[0]["message"].as_str().unwrap(),
            "did you mean `gems`?",
        );
    }
}

#[test]
fn a_table_that_many_use_gets_its_own_errors_and_then_those_of_the_link() {
    let mut editor = Editor::with(&[("gems.loot.ron", GEMS)]);
    for index in 0..120 {
        editor
            .folder
            .write(&format!("assets/{index}.loot.ron"), WOLF);
    }
    editor.open("gems.loot.ron");
    let errors = editor.edit("gems.loot.ron", &GEMS.replace("1/2", "1/0"));
    assert_eq!(errors.len(), 1);
    has(&editor.slice("gems.loot.ron", &errors[0]["range"]), "1/0");

    editor.edit(
        "gems.loot.ron",
        &GEMS.replace(r#"item: "ruby""#, r#"table: "7.loot.ron""#),
    );
    editor.wait_for("gems.loot.ron", "a cycle of references");

    // Each key press interrupts the link of the one before, and the last text is still linked.
    for name in ["g", "ge", "gem"] {
        editor.edit("gems.loot.ron", &GEMS.replace("gems", name));
        let found = editor.request(
            "textDocument/completion",
            editor.at("gems.loot.ron", "ruby"),
        );
        assert_eq!(found.unwrap()[0]["label"], "ruby");
    }
    editor.wait_for("119.loot.ron", "did you mean `gem`?");
}

#[test]
fn a_second_save_with_the_same_size_and_time_is_noticed() {
    let mut editor = wolf_and_gems();
    editor.open("wolf.loot.ron");
    let path = editor.folder.path("assets/gems.loot.ron");
    let time = std::time::SystemTime::now();
    for name in ["gema", "gemb"] {
        // Through a rename, so that the server never sees the file with another time.
        let staged = editor.folder.path("staged");
        fs::write(&staged, GEMS.replace("gems", name)).unwrap();
        let file = fs::File::options().write(true).open(&staged).unwrap();
        file.set_modified(time).unwrap();
        fs::rename(staged, &path).unwrap();
        editor.wait_for("wolf.loot.ron", &format!("did you mean `{name}`?"));
    }
}

#[test]
fn a_mapped_sheet_is_followed_on_disk_and_has_its_own_errors() {
    use crate::mappings::{MAPPING, SHEET};

    let (mapping, sheet) = ("loot/m.loot.ron", "config/Drops.csv");
    let mut editor = Editor::with(&[(mapping, MAPPING), (sheet, SHEET)]);
    assert!(editor.open(mapping).is_empty());
    editor
        .folder
        .write(&format!("assets/{sheet}"), SHEET.replace("fang", "fnag"));
    let error = editor.wait_for(sheet, "did you mean `fang`?");
    assert_eq!(editor.slice(sheet, &error["range"]), "fnag");

    editor.edit(mapping, &MAPPING.replace("fang", "fnag"));
    editor.wait_until_clean(sheet);
    let mut asked = editor.at(mapping, "pelt");
    asked["context"] = json!({"includeDeclaration": false});
    let uses = editor.request("textDocument/references", asked).unwrap();
    assert_eq!(
        editor.places(&uses),
        [2, 4].map(|line| format!("{sheet}:{line}:pelt"))
    );

    editor.edit(mapping, &MAPPING.replace("Prize", "Prise"));
    editor.wait_for(mapping, "did you mean `Prize`?");
}
