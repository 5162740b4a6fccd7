//! The real command.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{BANNER, Database};

on_both_databases!(
    a_repeat_prints_the_first_result_and_a_conflict_fails,
    support_staff_see_and_erase_a_player,
    a_pool_is_shown_and_reset,
    mistakes_create_nothing,
);

const FAIR: &str = r#"(
    stock: {"crowns": (total: 4, start: 951782400, slices: 2, slice_seconds: 90061)},
    drops: [(item: "crown", stock: "crowns")],
)"#;

/// Runs `loot LINE --store URL`, checks its exit status, and returns its output and its errors.
#[track_caller]
pub fn loot(database: &Database, line: &str, status: i32) -> (String, String) {
    let folder = database.folder.path();
    for (name, rules) in [("banner.loot.ron", BANNER), ("fair.loot.ron", FAIR)] {
        if !folder.join(name).exists() {
            std::fs::write(folder.join(name), rules).unwrap();
        }
    }
    let output = Command::new(env!("CARGO_BIN_EXE_loot"))
        .args(line.split_whitespace())
        .args(["--store", &database.url])
        .current_dir(folder)
        .env_remove("CLICOLOR_FORCE")
        .output()
        .unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(status), "{out}{err}");
    assert!(!out.contains("secret") && !err.contains("secret"));
    (out, err)
}

#[track_caller]
fn document(database: &Database, line: &str) -> Value {
    serde_json::from_str(&loot(database, &format!("{line} --json"), 0).0).unwrap()
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    let words: Vec<_> = text.split_whitespace().collect();
    assert!(
        words.join(" ").contains(part),
        "`{part}` is not in:\n{text}"
    );
}

fn a_repeat_prints_the_first_result_and_a_conflict_fails(database: &Database) {
    let line = "roll banner.loot.ron --player ann --request order-17 --json";
    let (first, note) = loot(database, line, 0);
    let kill = &serde_json::from_str::<Value>(&first).unwrap()["kills"][0];
    assert_eq!(
        (&kill["request"], &kill["drops"][0]["item"]),
        (&json!("order-17"), &json!("dust"))
    );
    assert_has(&note, "Created a new loot database in");

    let edited = r#"(drops: [(item: "coal")])"#;
    std::fs::write(database.folder.path().join("banner.loot.ron"), edited).unwrap();
    let (again, note) = loot(database, line, 0);
    assert_eq!(again, first);
    assert!(
        note.starts_with("This request was already rolled"),
        "{note}"
    );

    let (out, error) = loot(database, &line.replace("ann ", "bob "), 1);
    assert_has(&error, "\"order-17\" was already used with other players");
    assert_eq!(out, "");
    let (out, _) = loot(
        database,
        "roll banner.loot.ron --player ann --request 18 --explain",
        0,
    );
    assert_has(&out, "18: coal x1 item coal");
}

fn support_staff_see_and_erase_a_player(database: &Database) {
    loot(
        database,
        "roll banner.loot.ron --player ann --request 1 --seed 7",
        0,
    );
    loot(
        database,
        "roll banner.loot.ron --player bob --player ann --request 2",
        0,
    );
    assert_has(
        &loot(database, "store player ann", 0).0,
        "pity star 2 draws since the last hit",
    );
    assert_eq!(
        document(database, "store player ann")["kills"],
        json!({"banner.loot.ron": 2})
    );
    assert_has(
        &loot(database, "store history ann", 0).0,
        "2 banner.loot.ron bob, ann yes dust x",
    );

    loot(database, "store acknowledge 2", 0);
    assert_has(
        &loot(database, "store acknowledge 2", 1).1,
        "`2` is not pending",
    );
    let pending = document(database, "store pending")["rolls"].clone();
    assert_eq!(
        (&pending[0]["request"], &pending[1]),
        (&json!("1"), &Value::Null)
    );

    assert_eq!(document(database, "store erase ann")["erased"], true);
    assert_has(
        &loot(database, "store player ann", 0).0,
        "no state for `ann`",
    );
    assert_eq!(document(database, "store history ann")["rolls"], json!([]));
    assert_eq!(
        document(database, "store history bob")["rolls"][0]["players"],
        json!(["bob", null])
    );
    assert_eq!(document(database, "store prune")["removed"], 0);
    assert_eq!(document(database, "store prune --days 0")["removed"], 2);
}

fn a_pool_is_shown_and_reset(database: &Database) {
    loot(
        database,
        "roll fair.loot.ron --player ann --request 1 --clock 951782400",
        0,
    );
    // `date -u -d @951782400` is the leap day of 2000.
    let (shown, _) = loot(database, "store pool fair.loot.ron --clock 951782400", 0);
    assert_has(&shown, "at 2000-02-29 00:00:00 UTC");
    assert_has(&shown, "crowns 1 4 1 of 2 2000-03-01 01:01:01 UTC");
    assert_has(
        &loot(database, "store pool fair.loot.ron", 0).0,
        "crowns 0 4 closed never",
    );

    assert_has(
        &loot(database, "store reset-pool fair.loot.ron crown", 2).1,
        "`crowns`",
    );
    loot(database, "store reset-pool fair.loot.ron crowns", 0);
    let pools = document(
        database,
        "store pool fair.loot.ron crowns --clock 951782400",
    );
    assert_eq!(pools["pools"][0]["left"], 2);
}

fn mistakes_create_nothing(database: &Database) {
    assert_has(
        &loot(database, "roll banner.loot.ron --player ann", 2).1,
        "--request",
    );
    assert_has(
        &loot(database, "roll banner.loot.ron --request 1", 2).1,
        "--player",
    );
    loot(
        database,
        "roll banner.loot.ron --player ann --request 1 --kills 2",
        2,
    );
    loot(
        database,
        "roll missing.loot.ron --player ann --request 1",
        2,
    );
    let custom = database.folder.path().join("custom.loot.ron");
    std::fs::write(custom, r#"(drops: [(custom: "weather")])"#).unwrap();
    assert_has(
        &loot(database, "roll custom.loot.ron --player ann --request 1", 1).1,
        "`weather`",
    );
    assert_has(
        &loot(database, "store player ann", 1).1,
        "cannot open the loot database",
    );
    assert!(database.file().is_none_or(|file| !file.exists()));
}

#[test]
fn a_new_file_is_named_by_its_whole_path() {
    let mut database = Database::sqlite();
    database.url = "sqlite:world.db".to_owned();
    let (_, note) = loot(
        &database,
        "roll banner.loot.ron --player ann --request 1",
        0,
    );
    let file = database
        .folder
        .path()
        .canonicalize()
        .unwrap()
        .join("world.db");
    assert_has(&note, &file.display().to_string());
}
