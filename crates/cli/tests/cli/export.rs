//! `loot export`, and the CSV cells that the command writes.

use std::process::Command;

use bevy_loot_cli::editing::{self, Edit};
use serde_json::{Value, json};

use crate::support::{Folder, has, near, row, run};

const WOLF: &str = r##"(
    name: "Grey wolf, alpha",
    rarities: ["common", "rare"],
    facts: {"level": 12, "biome": "bog"},
    pity: {"dry": (rarity: "rare", hard: 40)},
    drops: [
        (item: "007", amount: "2-5"),
        (item: "MAR1", chance: "1/50", luck: "linear"),
        (item: "1-2", chance: "12.5%", when: "level >= 10 && biome == 'bog'", amount: "=level / 4"),
        (rolls: 2, chance: 0.5, pick: [
            (item: "pelt", weight: 1.5),
            (weight: 0.5, all: [(item: "fang"), (table: "#gems", chance: "1/2")]),
            (item: "Wolf Heart", weight: 2),
        ]),
        (round_table: [(item: "claw", chance: "10%"), (item: "tuft")]),
    ],
    tables: {"gems": [(pity: "dry", pick: [(item: "quartz", weight: 3), (item: "opal", rarity: "rare")])]},
    goals: [(item: "007", chance_min: "99%")],
)"##;

/// The means of the wolf's items, by arithmetic. Its pick is rolled once a kill on average.
#[track_caller]
fn assert_is_the_wolf(folder: &Folder, file: &str) {
    let odds = folder.json(&format!("odds {file}"));
    // An opal comes after 4 draws on average, or a little less with the 40th sure.
    let opal = 0.25 / (1.0 - 0.75f64.powi(40));
    let means = [
        ("007", 3.5),
        ("MAR1", 0.02),
        ("1-2", 0.375),
        ("pelt", 0.375),
        ("fang", 0.125),
        ("Wolf Heart", 0.5),
        ("quartz", (1.0 - opal) / 16.0),
        ("opal", opal / 16.0),
        ("claw", 0.1),
        ("tuft", 0.9),
    ];
    assert_eq!(
        odds["items"].as_array().unwrap().len(),
        means.len(),
        "{odds}"
    );
    for (item, mean) in means {
        near(&row(&odds["items"], "item", item)["mean"], mean, 1e-12);
    }
    has(
        &folder.text(&format!("check {file} --deny-warnings")),
        "1 goal met",
    );
}

#[test]
fn an_exported_sheet_has_the_odds_of_its_file() {
    let folder = Folder::of(WOLF);
    for sheet in ["w.loot.xlsx", "w.loot.csv"] {
        let output = folder
            .run(&format!("export t.loot.ron -o {sheet}"))
            .exits_with(0);
        assert_eq!(output.err, "");
        assert_is_the_wolf(&folder, sheet);
        let in_the_hills = folder.json(&format!("odds {sheet} --set biome=hills"));
        assert_eq!(in_the_hills["items"].as_array().unwrap().len(), 9);
    }
    for cell in ["'007", "2~5", "1 in 2", ", =level / 4"] {
        has(&folder.read("w.loot.csv"), cell);
    }
    folder
        .run("export t.loot.ron -o w.loot.csv")
        .complains(2, "--force");
    folder
        .run("export w.loot.csv -o w.loot.csv --force")
        .complains(2, "it is an input");
    folder
        .run("export t.loot.ron -o w.loot.ods")
        .complains(2, ".loot.xlsx");
}

#[test]
fn export_names_what_a_sheet_cannot_hold() {
    let folder = Folder::of(
        r#"(drops: [
        (first: [(item: "a", chance: "5%"), (item: "b")]),
        (pick: [(item: "c", props: {"seal": "red"})], on_success: [(item: "d")]),
    ])"#,
    );
    let output = folder.run("export t.loot.ron -o t.loot.xlsx").exits_with(1);
    for part in [
        "cannot hold `first`",
        "t.loot.ron:2:10",
        "cannot hold `props`",
        "cannot hold `on_success`",
    ] {
        has(&output.err, part);
    }
    assert!(!folder.path("t.loot.xlsx").exists());

    // A sheet would read this item as no drop.
    let folder = Folder::of(r#"(drops: [(item: "a"), (item: "Nothing")])"#);
    folder
        .run("export t.loot.ron -o t.loot.xlsx")
        .complains(1, "t.loot.ron:1:23");
}

#[test]
fn a_sheet_includes_the_file_that_has_its_items() {
    let folder = Folder::of(
        r#"(items: {"axe": (value: 8, tags: ["tool"], weight: 3), "saw": (value: 4, tags: ["tool"])},
        drops: [(id: "tools", pick_items: (tags: ["tool"]))])"#,
    );
    let output = folder.run("export t.loot.ron -o t.loot.xlsx").exits_with(0);
    has(
        &output.err,
        "cannot hold `items`, so it includes `t.loot.ron`",
    );
    has(&output.err, "no place for this `id`");
    assert_eq!(
        row(&folder.json("odds t.loot.xlsx")["items"], "item", "axe")["chance"],
        0.75
    );
    folder.write("other/empty.txt", "");
    folder
        .run("export t.loot.ron -o other/t.loot.xlsx")
        .complains(2, "same folder");
}

/// A German sheet, after the editor has been given cells that a spreadsheet would change.
fn edited_sheet() -> Vec<u8> {
    let mut bytes = b"item;chance;amount\na;0,5;1\nb;5%;1\nc;5%;1\n".to_vec();
    for (rule, key, text) in [
        (0, "amount", "2-5"),
        (0, "item", "007"),
        (1, "chance", "1/50"),
        (1, "item", "3.10"),
        (2, "chance", "12.5%"),
        (2, "amount", "=2 * 3"),
    ] {
        let edit: Edit = serde_json::from_value(
            json!({"op": "set", "path": ["drops", rule], "key": key, "text": text}),
        )
        .unwrap();
        bytes = editing::apply("e.loot.csv", &bytes, &edit).unwrap();
    }
    bytes
}

#[track_caller]
fn assert_is_the_edited_sheet(odds: &Value) {
    for (item, mean) in [("007", 1.75), ("3.10", 0.02), ("c", 0.75)] {
        near(&row(&odds["items"], "item", item)["mean"], mean, 1e-12);
    }
}

#[test]
fn an_edit_writes_cells_that_a_spreadsheet_leaves_alone() {
    let folder = Folder::with(&[]);
    folder.write("e.loot.csv", edited_sheet());
    assert_eq!(
        folder.read("e.loot.csv"),
        "item;chance;amount\n'007;0,5;2~5\n'3.10;1 in 50;1\nc;12,5%;\" =2 * 3\"\n"
    );
    assert_is_the_edited_sheet(&folder.json("odds e.loot.csv"));

    folder.text("rename c 1-2 . --write");
    folder.text("rename 007 bond . --write");
    has(
        &folder.read("e.loot.csv"),
        "\nbond;0,5;2~5\n'3.10;1 in 50;1\n'1-2;",
    );
}

/// Opens a file in LibreOffice, and saves it in the folder `out`. A CSV file is opened with its
/// `separator` and `language`, and with dates and formulas detected, as Excel does.
fn resave(folder: &Folder, file: &str, (separator, language): (char, u32), format: &str) {
    let mut office = Command::new("soffice");
    let profile = format!(
        "-env:UserInstallation=file://{}",
        folder.path("profile").display()
    );
    office
        .current_dir(folder.path(""))
        .args([&profile, "--headless"]);
    let separator = u32::from(separator);
    if file.ends_with(".csv") {
        office.arg(format!(
            "--infilter=CSV:{separator},34,76,1,,{language},false,true,false,false,false,,true"
        ));
    }
    let format = match format {
        "csv" => format!(
            "csv:Text - txt - csv (StarCalc):{separator},34,76,1,,{language},false,true,true"
        ),
        other => other.to_owned(),
    };
    run(office.args(["--convert-to", &format, "--outdir", "out", file])).exits_with(0);
}

#[test]
#[ignore = "needs LibreOffice"]
fn libreoffice_keeps_every_cell_that_the_command_writes() {
    const ENGLISH: (char, u32) = (',', 1033);
    const GERMAN: (char, u32) = (';', 1031);
    let folder = Folder::of(WOLF);
    // Without the care, the same trip does change these cells.
    folder.write("plain.csv", "007,1/2,=2*3\n");
    resave(&folder, "plain.csv", ENGLISH, "csv");
    let changed = folder.read("out/plain.csv");
    assert!(
        changed.starts_with("7,") && !changed.contains("1/2,") && changed.ends_with(",6\n"),
        "{changed}"
    );

    folder.text("export t.loot.ron -o a.loot.csv");
    folder.text("export t.loot.ron -o b.loot.xlsx");
    for (file, format) in [
        ("a.loot.csv", "csv"),
        ("a.loot.csv", "xlsx"),
        ("b.loot.xlsx", "ods"),
        ("b.loot.xlsx", "xlsx"),
    ] {
        resave(&folder, file, ENGLISH, format);
        assert_is_the_wolf(&folder, &format!("out/{}.loot.{format}", &file[..1]));
    }

    folder.write("e.loot.csv", edited_sheet());
    for format in ["csv", "ods"] {
        resave(&folder, "e.loot.csv", GERMAN, format);
        assert_is_the_edited_sheet(&folder.json(&format!("odds out/e.loot.{format}")));
    }

    folder.text("report t.loot.ron --disclosure --output d.csv");
    resave(&folder, "d.csv", ENGLISH, "csv");
    for cell in [",'007,", ",'MAR1,", ",'1-2,", ",2 to 5,"] {
        has(&folder.read("out/d.csv"), cell);
    }
}
