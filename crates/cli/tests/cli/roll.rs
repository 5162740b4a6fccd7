use std::{io::Read, process::Stdio};

use serde_json::json;

use crate::support::{Folder, column, has, row};

#[test]
fn the_first_kills_of_the_elite_camp_match_the_reference() {
    let kills = &Folder::camp().json("roll camp.loot.json --no-pity --kills 2")["kills"];
    assert_eq!(
        column(&kills[0]["drops"], "item"),
        json!(["wood", "wood", "wood"])
    );
    assert_eq!(
        column(&kills[1]["drops"], "item"),
        json!(["wood", "iron", "iron"])
    );
}

#[test]
fn roll_and_sim_see_the_same_drops_on_one_seed() {
    let folder = Folder::of(r#"(drops: [(item: "gold", chance: "1/2", amount: "1-1000")])"#);
    let rolled = folder.json("roll t.loot.ron --kills 50 --seed ABC");
    let amounts = rolled["kills"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|kill| kill["drops"][0]["amount"].as_u64());
    let simulated = folder.json("sim t.loot.ron --kills 50 --seed ABC --players 0");
    assert_eq!(
        row(&simulated["items"], "item", "gold")["amount"],
        amounts.sum::<u64>()
    );
    assert_ne!(rolled, folder.json("roll t.loot.ron --kills 50 --seed ABD"));
}

#[test]
fn an_explanation_names_each_rule_and_its_line() {
    let table = "(facts: {\"expert\": false}, drops: [\n(item: \"wand\", when: \"expert\", on_failed_condition: [(item: \"rag\")])])";
    let text =
        Folder::with(&[("assets/t.loot.ron", table)]).text("roll assets/t.loot.ron --explain");
    for part in [
        "kill 1: rag x1",
        "item wand (assets/t.loot.ron:2)",
        "when expert: false",
    ] {
        has(&text, part);
    }
}

#[test]
fn kills_in_a_row_drain_stock_and_count_up() {
    let folder = Folder::of(
        r#"(stock: {"s": (total: 3)}, drops: [(item: "egg", amount: 2, stock: "s"), (item: "cup", when: "first_kill")])"#,
    );
    assert_eq!(
        folder.text("roll t.loot.ron --kills 3"),
        "kill 1: egg x2, cup x1\nkill 2: egg x1\nkill 3: nothing\n"
    );
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let folder = Folder::of(r#"(drops: [(item: "gold", amount: "1-9")])"#);
    let mut command = folder.command("roll t.loot.ron --kills 1000000000");
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdout
        .take()
        .unwrap()
        .read_exact(&mut [0; 10])
        .unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn flags_accept_numbers_as_files_do() {
    let folder = Folder::of(r#"(facts: {"n": 1}, drops: [(item: "a", amount: "=n * 2")])"#);
    let kills = &folder.json("roll t.loot.ron --kills 1e1 --set n=２.５")["kills"];
    assert_eq!(kills.as_array().unwrap().len(), 10);
    assert_eq!(kills[0]["drops"][0]["amount"], 5);
    folder
        .run("roll t.loot.ron --kills 0")
        .complains(2, "from 1 to");
}

#[test]
fn it_counts_in_the_files_unit() {
    let folder = Folder::of(r#"(unit: "pull", drops: [(item: "hero")])"#);
    assert_eq!(folder.text("roll t.loot.ron"), "pull 1: hero x1\n");
}
