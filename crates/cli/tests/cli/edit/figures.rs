//! The figures that the page is given.

use std::io::{ErrorKind, Read};

use serde_json::{Value, json};

use super::server::Server;
use crate::support::{Folder, column, has, row};

const GEMS: &str = r#"(drops: [(pick: [(item: "ruby"), (item: "jade", weight: 3)])])"#;

fn monsters() -> (Folder, Server) {
    let monster = |chance: &str| {
        format!(
            r#"(drops: [(table: "gems.loot.ron", chance: "{chance}")], goals: [(item: "ruby", chance_min: "10%")])"#
        )
    };
    let folder = Folder::with(&[
        ("assets/gems.loot.ron", GEMS),
        ("assets/bat.loot.ron", &monster("1/2")),
        ("assets/ogre.loot.ron", &monster("100%")),
        ("assets/rat.loot.ron", r#"(drops: [(item: "tail")])"#),
        (
            "assets/mod.loot.ron",
            r#"(patches: [(table: "rat.loot.ron", item: "tail", set: (chance: "1/2"))])"#,
        ),
    ]);
    let server = Server::start(&folder);
    (folder, server)
}

fn grids(page: &Value) -> Vec<&Value> {
    let grids = page
        .as_array()
        .unwrap()
        .iter()
        .filter(|block| block["kind"] == "grid");
    grids.map(|block| &block["content"]["rows"]).collect()
}

#[test]
fn the_review_has_every_table_that_an_edit_reaches_and_the_goals_that_it_breaks() {
    let (_folder, server) = monsters();
    server
        .change("gems.loot.ron", json!({"text": GEMS.replace('3', "7")}))
        .json();
    let impact = server.ask("impact", json!({"files": ["gems.loot.ron"]}));
    // A ruby goes from a quarter of the picks to an eighth. The bat picks on half of its kills.
    let grids = grids(&impact["odds"]);
    assert_eq!(grids[0][0][5], "3 tables: bat.loot.ron and 2 more");
    assert_eq!(
        grids[1],
        &json!([["jade", "weight", "3", "7", "gems.loot.ron:1"]])
    );
    let after: Vec<_> = grids[2..].iter().map(|rows| &rows[0][3]).collect();
    assert_eq!(
        after,
        ["6.25% (1 in 16)", "12.5% (1 in 8)", "12.5% (1 in 8)"]
    );
    assert_eq!(column(&impact["goals"], "kind"), json!(["bad"]));
    has(
        &impact["goals"].to_string(),
        "Breaks a goal of bat.loot.ron",
    );

    let rows = &server.ask("overview", json!({"is_final": true}))["tables"];
    assert_eq!(row(rows, "table", "bat.loot.ron")["goals"]["missed"], 1);
    server.change("gems.loot.ron", json!("undo")).json();
    let rows = &server.ask("overview", json!({"is_final": true}))["tables"];
    assert_eq!(row(rows, "table", "bat.loot.ron")["goals"]["met"], 1);
}

#[test]
fn the_review_warns_of_what_players_would_lose() {
    let table = r#"(pity: {"old": (hard: 9)}, drops: [(item: "g", chance: "5%", pity: "old")])"#;
    let folder = Folder::with(&[("assets/t.loot.ron", table)]);
    let server = Server::start(&folder);
    server
        .change("t.loot.ron", json!({"text": table.replace("old", "new")}))
        .json();
    let impact = server.ask("impact", json!({"files": ["t.loot.ron"]}));
    assert_eq!(impact["loses_progress"], true);
    has(
        &impact["goals"].to_string(),
        "the pity counter `old` gives way to `new`",
    );
}

#[test]
fn an_overlay_is_reviewed_as_if_the_game_applied_it() {
    let (folder, server) = monsters();
    let text = folder.read("assets/mod.loot.ron");
    server
        .change("mod.loot.ron", json!({"text": text.replace("1/2", "1/4")}))
        .json();
    let impact = server.ask("impact", json!({"files": ["mod.loot.ron"]}));
    assert_eq!(
        grids(&impact["odds"])[0],
        &json!([[
            "tail",
            "chance a kill",
            "50% (1 in 2)",
            "25% (1 in 4)",
            "down 50%",
            "rat.loot.ron"
        ]])
    );

    server
        .change("mod.loot.ron", json!({"text": text.replace("1/2", "200%")}))
        .json();
    server
        .save(&["mod.loot.ron"])
        .fails_with(422, "more than 100%");
}

#[test]
fn each_answer_to_a_goal_meets_it_in_any_file() {
    let (_folder, server) = monsters();
    let goal = json!({"asked": {"about": {"item": "ruby"}, "bound": {"chance_min": "20%"}}});
    let solve = || {
        server.ask(
            "solve",
            json!({"table": {"file": "bat.loot.ron"}, "goal": goal}),
        )
    };
    // 1/2 × 2/(2 + 3), and 80% × 1/4.
    for (index, file, value) in [(0, "gems.loot.ron", "2"), (1, "bat.loot.ron", "4/5")] {
        let found = solve();
        let answer = &found["answers"][index];
        assert_eq!([&answer["file"], &answer["value"]], [file, value]);
        let apply = json!({"revision": found["revision"], "edits": answer["edits"]});
        server.ask("apply", apply.clone());
        assert_eq!(
            server.ask("odds", json!({"file": "bat.loot.ron"}))["items"][0]["chance"],
            "20%"
        );
        server.change(file, json!("undo")).json();
        server.post("apply", apply).fails_with(409, "meanwhile");
    }
}

#[test]
fn a_problem_is_placed_at_its_own_rule_in_every_format() {
    let files = [
        (
            "a.loot.ron",
            r#"(note: "翡翠", drops: [(pick: [(item: "a"), (item: "b", weight: -1), (item: "c")])])"#,
        ),
        (
            "a.loot.toml",
            "[[drops]]\n[[drops.pick]]\nitem = 'a'\n[[drops.pick]]\nitem = 'b'\nweight = -1\n",
        ),
        ("a.loot.csv", "item,weight\na,1\nb,level\nc,1"),
    ];
    let folder = Folder::with(&files);
    let server = Server::start(&folder);
    for (file, _) in files {
        assert_eq!(
            column(&server.file(file)["problems"], "place"),
            json!(["drops[0].pick[1].weight"]),
            "{file}"
        );
    }
}

#[test]
fn items_are_completed_from_the_lists_that_a_file_sees() {
    let folder = Folder::with(&[
        (
            "items.loot.ron",
            r#"(items: {"wing": (name: "Bat wing", rarity: "rare")})"#,
        ),
        (
            "bat.loot.ron",
            r#"(include: ["items.loot.ron"], drops: [(item: "typo")])"#,
        ),
        ("rat.loot.ron", r#"(drops: [(item: "tail")])"#),
    ]);
    let server = Server::start(&folder);
    let items = |file| server.ask("names", json!({"file": file}))["items"].take();
    assert_eq!(
        items("bat.loot.ron"),
        json!([{"item": "wing", "name": "Bat wing", "rarity": "rare"}])
    );
    assert_eq!(
        column(&items("rat.loot.ron"), "item"),
        json!(["wing", "typo", "tail"])
    );
}

#[test]
fn slow_odds_hold_up_no_edit() {
    // Each of the thousand steps has too many states to be exact, and is simulated.
    let entries: String = (1..=60)
        .map(|at| format!(r#"(item: "i{at}", weight: {at}),"#))
        .collect();
    let slow = format!(
        r#"(drops: [(item: "gem", chance: "10%", luck: "linear"), (rolls: 30, unique: true, pick: [{entries}])])"#
    );
    let folder = Folder::of(&slow);
    let server = Server::start(&folder);
    let sweep = json!({"table": {"file": "t.loot.ron"}, "over": "luck", "values": "1..1000"});
    let mut waiting = server.begin("sweep", sweep);

    let view = server.set("t.loot.ron", 0, "chance", "200%").json();
    has(&view["problems"].to_string(), "more than 100%");
    server.set("t.loot.ron", 0, "chance", "20%").json();
    server.save(&["t.loot.ron"]).json();
    waiting.set_nonblocking(true).unwrap();
    assert_eq!(
        waiting.read(&mut [0]).unwrap_err().kind(),
        ErrorKind::WouldBlock
    );
}

#[test]
fn an_answer_states_its_assumptions_and_is_applied_as_it_is_shown() {
    let folder = Folder::with(&[(
        "assets/t.loot.ron",
        r#"(facts: {"night": true}, drops: [(item: "wand", when: "night", chance: "1 in 100")])"#,
    )]);
    let server = Server::start(&folder);
    let bound = json!({"wait": {"share": "90%", "amount": "1", "by": "60"}});
    let goal = json!({"asked": {"about": {"item": "wand"}, "bound": bound}});
    let found = server.ask(
        "solve",
        json!({"table": {"file": "t.loot.ron"}, "goal": goal}),
    );
    assert_eq!(found["assumes"], json!(["night = true (by default)"]));
    let answer = &found["answers"][0];
    assert_eq!(answer["value"], "1 in 26");
    server.ask(
        "apply",
        json!({"revision": found["revision"], "edits": answer["edits"]}),
    );
    server.save(&["t.loot.ron"]).json();
    assert!(
        folder
            .read("assets/t.loot.ron")
            .contains(r#"chance: "1 in 26""#)
    );
}

#[test]
fn the_editor_follows_a_mapped_sheet_and_does_not_hand_it_out() {
    use crate::mappings::{SHEET, game};

    let folder = game();
    let server = Server::start(&folder);
    let tables = || {
        server.status();
        column(&server.file("loot/m.loot.ron")["tables"], "name")
    };
    assert_eq!(tables(), json!(["7", "8"]));
    folder.write("assets/config/Drops.csv", format!("{SHEET}9,fang,1\n"));
    assert_eq!(tables(), json!(["7", "8", "9"]));
    let asked = server.post("file", json!({"file": "config/Drops.csv"}));
    asked.fails_with(422, "no table file");
}
