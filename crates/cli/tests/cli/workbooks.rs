//! Workbooks, and the files that spreadsheets leave beside them.

use crate::support::{Folder, column, has, row, run};

fn with_workbooks(files: &[(&str, &str)]) -> Folder {
    let folder = Folder::with(&[]);
    for (name, fixture) in files {
        let path = format!(
            "{}/tests/fixtures/workbooks/{fixture}",
            concat!(env!("CARGO_MANIFEST_DIR"), "/../..")
        );
        folder.write(name, std::fs::read(path).unwrap());
    }
    folder
}

#[test]
fn a_tab_is_asked_for_by_name() {
    let folder = with_workbooks(&[("f.loot.ods", "forest.loot.ods")]);
    assert_eq!(
        row(
            &folder.json("odds f.loot.ods#wolf")["items"],
            "item",
            "pelt"
        )["chance"],
        0.5
    );
    folder
        .run("odds f.loot.ods")
        .complains(2, "`wolf`, `bear`, `cutpurse`");
    has(
        &folder.text("roll f.loot.ods#archer --explain"),
        "f.loot.ods:Bandits!E3",
    );
}

#[test]
fn check_gives_the_cell_and_ignores_lock_files() {
    let folder = with_workbooks(&[("t.loot.xlsx", "typo.loot.xlsx")]);
    folder.write("~$t.loot.xlsx", "owner");
    folder.write(".~lock.t.loot.xlsx#", "owner");
    folder.run("check .").complains(1, "t.loot.xlsx:Bear!C4");
    let report = folder.run("check . --json").json();
    assert_eq!(report["files"], 1);
    assert_eq!(
        column(&report["diagnostics"], "tab"),
        serde_json::json!(["Bear"])
    );
}

#[test]
fn diff_compares_workbooks_in_either_format() {
    let folder = with_workbooks(&[
        ("old/w.loot.xlsx", "values.loot.xlsx"),
        ("new/w.loot.xlsx", "values_edited.loot.xlsx"),
        ("same/w.loot.ods", "values.loot.ods"),
    ]);
    for line in ["diff old new", "diff same/w.loot.ods new/w.loot.xlsx"] {
        let text = folder.text(line);
        has(&text, "Odds moved in 1 of 1 table");
        has(&text, "pelt chance a kill 25% (1 in 4) 75%");
    }
    has(
        &folder.text("diff old/w.loot.xlsx same/w.loot.ods"),
        "No odds moved",
    );
}

#[test]
fn import_keeps_the_unit_of_a_mapping() {
    let folder = Folder::with(&[("s.csv", "Item,Chance\ngem,0.5\n")]);
    let mut import = folder.command("import csv s.csv -o s.loot.ron --map");
    run(import.arg("Chance=chance (%)")).exits_with(0);
    assert_eq!(folder.json("odds s.loot.ron")["items"][0]["chance"], 0.005);
}

#[test]
fn a_search_warns_about_files_that_a_game_would_not_load() {
    let sheet = "item\ngold\n";
    for name in [
        "witch.loot (1).csv",
        "witch.loot - Sheet1.csv",
        "witch.loot.xls",
        "witch#2.loot.csv",
        "witch.LOOT.csv",
    ] {
        let folder = Folder::with(&[("a.loot.csv", sheet), (name, sheet)]);
        folder.run("check .").complains(0, name);
        folder.run("check . --deny-warnings").complains(1, "a game");
    }
    Folder::with(&[("witch.loot (1).csv", sheet)])
        .run("check .")
        .complains(2, "as in `witch.loot.csv`");
    let others = [
        "a.loot.csv",
        "a.loot.csv.meta",
        "a.loot.csv.bak",
        "a.lootbox.json",
        "a.loot.schema.json",
    ];
    Folder::with(&others.map(|name| (name, sheet))).text("check . --deny-warnings");
}

#[test]
fn csv_output_opens_safely_in_any_spreadsheet() {
    let folder = Folder::of(r#"(drops: [(item: "a;=1+1"), (item: "b; \"@c"), (item: "剑")])"#);
    folder.text("sim t.loot.ron --kills 9 --players 9 --csv d.csv");
    for text in [
        folder.read("d.csv"),
        folder.text("report . --disclosure --format csv"),
    ] {
        assert!(text.starts_with('\u{FEFF}'));
        has(&text.to_lowercase(), "a;'=1+1");
        for cell in text.split([',', ';', '\n']) {
            assert!(
                !cell.trim_start_matches([' ', '"']).starts_with(['=', '@']),
                "{text}"
            );
        }
    }
}

#[test]
fn solve_names_the_cell_to_change() {
    let folder = with_workbooks(&[("f.loot.ods", "forest.loot.ods")]);
    has(
        &folder.text("solve f.loot.ods#wolf --item fang --chance-max 10%"),
        "on Beasts!D5 of f.loot.ods",
    );
}
