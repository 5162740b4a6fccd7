//! A designer's text stays text, and their files stay whole.

use serde_json::json;

use crate::support::{Folder, has};

const AWKWARD: &str = "=cmd|<b>*x*</b>[a](b)\u{1b}[2J\u{9b}\u{202e}\n&";

fn awkward() -> Folder {
    let table = json!({
        "name": AWKWARD,
        "pity": {"p": {"hard": 5}},
        "drops": [{"item": "=1+<b>|*x*", "rarity": "<b>", "label": AWKWARD, "chance": "1/4", "pity": "p", "props": {"t": AWKWARD}}],
    });
    Folder::with(&[
        ("t.loot.json", &table.to_string()),
        ("old.loot.json", r#"{"drops": []}"#),
    ])
}

#[test]
fn no_text_controls_the_terminal() {
    let folder = awkward();
    for line in [
        "odds t.loot.json --kills 3",
        "roll t.loot.json --kills 5 --explain",
        "sim t.loot.json --kills 9 --players 9",
        "report .",
    ] {
        for flag in ["", " --json"] {
            let output = crate::support::run(
                folder
                    .command(&format!("{line}{flag}"))
                    .env("CLICOLOR_FORCE", "1"),
            )
            .exits_with(0)
            .out;
            assert!(
                !output.contains("\u{1b}[2J") && !output.contains(['\u{9b}', '\u{202e}']),
                "{line}{flag}"
            );
        }
    }
    assert!(
        folder
            .json("roll t.loot.json --kills 5")
            .to_string()
            .contains('\u{202e}')
    );
}

#[test]
fn nothing_becomes_markup_or_a_formula() {
    let folder = awkward();
    folder.text("sim t.loot.json --kills 9 --players 9 --item =1+<b>|*x* --csv d.csv --plot c.svg --plot-wait w.svg");
    for markup in [
        folder.text("report ."),
        folder.text("report . --disclosure"),
        folder.read("c.svg"),
        folder.read("w.svg"),
    ] {
        assert!(
            markup.contains("&lt;b&gt;") && !markup.contains("<b>") && !markup.contains('\u{1b}'),
            "{markup}"
        );
    }
    for line in [
        "diff old.loot.json t.loot.json --markdown",
        "report . --disclosure --format md",
    ] {
        has(&folder.text(line), r"| \=1+\<b\>\|\*x\* |");
    }
    for sheet in [
        folder.read("d.csv"),
        folder.text("report . --disclosure --format csv"),
    ] {
        has(&sheet, "'=1+");
        let mut rows = csv::Reader::from_reader(sheet.as_bytes());
        assert!(rows.records().all(|row| {
            row.unwrap()
                .iter()
                .all(|cell| !cell.starts_with(['=', '+', '-', '@']))
        }));
    }
}

#[test]
fn no_input_is_overwritten_and_a_failure_leaves_the_old_output() {
    let folder = Folder::with(&[
        ("t.loot.ron", r#"(drops: [(table: "n.ron")])"#),
        ("n.ron", r#"(drops: [(item: "a")])"#),
        ("sheet.loot.csv", "item\na\n"),
        ("odds.html", "yesterday's"),
    ]);
    folder
        .run("report t.loot.ron -o ./n.ron")
        .complains(2, "it is an input");
    folder
        .run("sim t.loot.ron --csv sheet.loot.csv")
        .complains(2, "it is a table file");
    folder
        .run("import csv sheet.loot.csv -o sheet.loot.csv --force")
        .complains(2, "it is an input");
    folder
        .run("sim t.loot.ron --plot a.svg --plot-wait ./a.svg")
        .complains(2, "a file of their own");
    folder
        .run("report t.loot.ron -o gone/odds.html")
        .complains(2, "folder does not exist");
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("n.ron", folder.path("link.html")).unwrap();
        folder
            .run("report t.loot.ron -o link.html")
            .complains(2, "it is an input");
    }
    assert_eq!(folder.read("n.ron"), r#"(drops: [(item: "a")])"#);
    folder.write("n.ron", "(");
    folder.run("report t.loot.ron -o odds.html").exits_with(1);
    assert_eq!(folder.read("odds.html"), "yesterday's");
}

#[test]
fn tables_that_drop_nothing_or_almost_nothing_are_answered() {
    for rules in [
        "",
        r#"(item: "a", chance: 0)"#,
        r#"(item: "a", chance: "1/1000000000000")"#,
        r#"(custom: "c", label: "a raffle")"#,
    ] {
        let folder = Folder::of(&format!("(drops: [{rules}])"));
        for line in [
            "odds t.loot.ron --kills 5",
            "sim t.loot.ron --kills 1 --plot c.svg --plot-wait w.svg",
            "report .",
            "report . --disclosure",
        ] {
            assert!(!folder.text(line).contains("NaN"), "{line} on {rules}");
        }
    }
}
