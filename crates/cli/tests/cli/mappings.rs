//! Mapping files in the command.

use crate::support::{Folder, column, has, row};

pub const MAPPING: &str = r#"(sheet: (path: "../config/Drops.csv", columns: {"Who": "source", "Prize": "item", "N": "weight"}),
    items: {"pelt": (), "fang": ()})"#;
pub const SHEET: &str = "Who,Prize,N\n7,pelt,9\n7,fang,1\n8,pelt,1\n";

pub fn game() -> Folder {
    Folder::with(&[
        ("assets/loot/m.loot.ron", MAPPING),
        ("assets/config/Drops.csv", SHEET),
    ])
}

#[test]
fn commands_read_the_sheet_and_name_its_cells() {
    let folder = game();
    let wolf = "assets/loot/m.loot.ron#7";
    assert_eq!(
        row(
            &folder.json(&format!("odds {wolf}"))["items"],
            "item",
            "fang"
        )["chance"],
        0.1
    );
    has(
        &folder.text("check assets --deny-warnings"),
        "Checked 2 files",
    );
    has(
        &folder.text(&format!("roll {wolf} --explain")),
        "Drops.csv:2",
    );
    has(&folder.text("where fang assets"), "m.loot.ron#7");

    folder.write("assets/config/Drops.csv", format!("{SHEET}8,fnag,1\n"));
    let report = folder.run("check assets --json").exits_with(1).json();
    assert_eq!(
        column(&report["diagnostics"], "file"),
        serde_json::json!(["assets/config/Drops.csv"])
    );
    folder
        .run("check assets")
        .complains(1, "assets/config/Drops.csv:5:3");

    std::fs::remove_file(folder.path("assets/config/Drops.csv")).unwrap();
    folder
        .run("check assets")
        .complains(1, "cannot read `config/Drops.csv`: there is no such file");
}

#[test]
fn diff_sees_a_change_of_only_the_sheet() {
    let folder = game();
    folder.write("new/assets/loot/m.loot.ron", MAPPING);
    folder.write("new/assets/config/Drops.csv", SHEET.replace('9', "3"));
    for line in [
        "diff assets new/assets",
        "diff assets/loot/m.loot.ron new/assets/loot/m.loot.ron",
    ] {
        has(&folder.text(line), "25%");
    }
}

#[test]
fn no_command_writes_to_the_sheet() {
    let folder = game();
    let wolf = "assets/loot/m.loot.ron#7";
    folder
        .run(&format!(
            "sim {wolf} --kills 9 --csv assets/config/Drops.csv"
        ))
        .complains(2, "it is an input");
    for (line, status) in [
        ("multiply fang assets --chance 2 --write", 1),
        ("rename fang tooth assets --write", 0),
    ] {
        let output = folder.run(line);
        assert_eq!(output.status, status, "{output:?}");
        assert_eq!(folder.read("assets/config/Drops.csv"), SHEET);
    }
}
