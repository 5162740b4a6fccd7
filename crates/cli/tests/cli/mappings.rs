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

#[test]
fn solve_gives_a_patch_for_a_number_that_has_no_cell_of_its_own() {
    // A weight of 3 beside one of 1, or a chance of 75%, meets the goal.
    for (keys, set) in [
        (
            r#""P": "ignore"}, values: {"weight": {"": 1}}"#,
            "weight: 3",
        ),
        (r#""P": "chance"}"#, r#"chance: "75%""#),
    ] {
        let mapping = |more: &str| {
            format!(
                r#"({more} sheet: (path: "s.csv", columns: {{"Id": "source", "Items": "<item>;...", {keys}))"#
            )
        };
        let sheet = "Id,Items,P\nbox,a;b,50%\nbag,b,50%\n";
        let folder = Folder::with(&[("m.loot.ron", &mapping("")), ("s.csv", sheet)]);
        let line = "solve m.loot.ron#box --item b --chance-min 75%";
        let patch = format!(r##"(table: "#box", item: "b", set: ({set}))"##);
        has(&folder.text(line), &patch);
        assert_eq!(folder.json(line)["file"], "m.loot.ron");

        folder.write("m.loot.ron", mapping(&format!("patches: [{patch}],")));
        let odds = folder.json("odds m.loot.ron#box");
        assert_eq!(row(&odds["items"], "item", "b")["chance"], 0.75);
        has(&folder.text(line), "on patches[0].set in m.loot.ron");
        has(&folder.text("check . --deny-warnings"), "0 warnings");
    }
    let line = "solve assets/loot/m.loot.ron#7 --item fang --chance-min 50%";
    has(&game().text(line), "line 3 of assets/config/Drops.csv");
}

#[test]
fn solve_answers_in_the_unit_of_the_sheets_header() {
    for (unit, now, wanted) in [("per 10000", 40, 2500), ("%", 2, 25), ("1 in X", 50, 4)] {
        let mapping = format!(
            r#"(sheet: (path: "s.txt", columns: {{"Id": "item", "Rate": "chance ({unit})"}}))"#
        );
        let sheet = format!("Id\tRate\nfang\t{now}\n");
        let folder = Folder::with(&[("m.loot.ron", &mapping), ("s.txt", &sheet)]);
        let page = folder.text("solve m.loot.ron --item fang --chance-min 25%");
        has(&page, &format!("Now, with chance: {now},"));
        has(
            &page,
            &format!("Set chance: {wanted} on `fang` in line 2 of s.txt."),
        );
    }
}

#[test]
fn one_table_is_disclosed_and_unnamed_items_get_one_warning() {
    let folder = game();
    let line = "report assets/loot/m.loot.ron#8 --disclosure --format markdown";
    let page = folder.text(line);
    assert!(page.contains("Pelt") && !page.contains("Fang"), "{page}");
    folder.run(&line.replace('8', "9")).complains(2, "`9`");

    let line = "report assets --disclosure --format template";
    let output = folder.run(line).complains(0, "the ids of fang, pelt");
    assert_eq!(output.err.matches("warning").count(), 1);
    let named = output.out.replace("= \"Fang\"", "= \"Moon fang\"");
    folder.write("en.toml", named);
    let output = folder.run("report assets --disclosure --template en.toml");
    has(&output.complains(0, "the ids of pelt;").out, "Moon fang");
}
