//! Undo, redo, and unsaved work that outlives the command.

use std::fs;

use proptest::{
    prelude::*,
    test_runner::{Config, TestRng, TestRunner},
};
use serde_json::{Value, json};

use super::server::{BAT, Server, bat};
use crate::support::{Folder, has};

const FILE: &str = "bat.loot.ron";

fn with_chance(chance: &str) -> Value {
    BAT.replace('\r', "").replace("1/50", chance).into()
}

#[test]
fn drafts_and_their_history_survive_a_killed_command() {
    let (folder, server) = bat();
    for chance in ["1/40", "1/30", "1/20"] {
        server.set(FILE, 0, "chance", chance).json();
    }
    server.change(FILE, json!("undo")).json();
    server.ask("create", json!({"path": "rat.loot.ron"}));
    server
        .change("rat.loot.ron", json!({"text": "(half"}))
        .json();
    drop(server);
    assert_eq!(fs::read_dir(folder.path("assets")).unwrap().count(), 1);

    let server = Server::start(&folder);
    assert_eq!(server.status()["unsaved"], json!([FILE, "rat.loot.ron"]));
    assert_eq!(server.file("rat.loot.ron")["text"], "(half");
    assert_eq!(
        server.ask("odds", json!({"file": FILE}))["items"][0]["one_in"],
        "1 in 30"
    );
    for (step, chance) in [
        ("redo", "1/20"),
        ("undo", "1/30"),
        ("undo", "1/40"),
        ("undo", "1/50"),
    ] {
        assert_eq!(
            server.change(FILE, json!(step)).json()["text"],
            with_chance(chance)
        );
    }
    assert_eq!(server.status()["unsaved"], json!(["rat.loot.ron"]));
}

/// Release f68856c wrote the folder `released`. Never record it again from later code.
#[test]
fn the_drafts_of_the_release_open_whole() {
    let released = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/edit/released");
    let folder = Folder::with(&[]);
    for part in ["assets", "drafts"] {
        for entry in fs::read_dir(format!("{released}/{part}")).unwrap() {
            let path = entry.unwrap().path();
            let name = format!("{part}/{}", path.file_name().unwrap().display());
            folder.write(&name, fs::read(&path).unwrap());
            // A draft names its asset root, which is another one in each run.
            if name.ends_with(".json") {
                let root = json!(folder.path("assets").canonicalize().unwrap()).to_string();
                folder.write(
                    &name,
                    folder.read(&name).replace(r#""/tmp/game/assets""#, &root),
                );
            }
        }
    }
    let server = Server::start(&folder);
    let [rat, owl] = ["caves/rat.loot.ron", "owl.loot.csv"];
    let status = server.status();
    assert_eq!(status["unsaved"], json!([FILE, rat, owl]));
    assert_eq!(status["notices"], json!([]));

    assert_eq!(server.file(FILE)["text"], with_chance("1/30"));
    for (step, chance) in [
        ("redo", "1/20"),
        ("undo", "1/30"),
        ("undo", "1/40"),
        ("undo", "1/50"),
        ("redo", "1/40"),
    ] {
        assert_eq!(
            server.change(FILE, json!(step)).json()["text"],
            with_chance(chance)
        );
    }
    let view = server.file(rat);
    assert_eq!(
        [&view["text"], &view["is_new"]],
        [&json!("(half"), &json!(true)]
    );

    server.save(&[FILE, owl]).json();
    assert_eq!(
        folder.read("assets/bat.loot.ron"),
        BAT.replace("1/50", "1/40")
    );
    let sheet = "\u{FEFF}item;chance\r\n羽;12,5%\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes);
    assert_eq!(
        fs::read(folder.path("assets/owl.loot.csv")).unwrap(),
        Vec::from_iter(sheet)
    );
}

#[test]
fn a_change_on_disk_while_the_command_was_stopped_is_a_conflict() {
    let (folder, server) = bat();
    server.set(FILE, 0, "chance", "1/40").json();
    drop(server);
    folder.write("assets/bat.loot.ron", BAT.replace("fang", "claw"));
    let server = Server::start(&folder);
    assert_eq!(server.file(FILE)["text"], with_chance("1/40"));
    server.save(&[FILE]).fails_with(409, "changed on disk");
}

#[test]
fn two_editors_keep_their_own_drafts() {
    let (folder, first) = bat();
    first.set(FILE, 0, "chance", "1/40").json();
    let second = Server::start(&folder);
    assert_eq!(second.status()["unsaved"], json!([]));
    second.set(FILE, 0, "chance", "1/30").json();
    second.save(&[FILE]).json();
    drop(first);
    assert_eq!(
        Server::start(&folder).file(FILE)["text"],
        with_chance("1/40")
    );

    folder.write("other/assets/bat.loot.ron", BAT);
    assert_eq!(
        Server::with(&folder, "other").status()["unsaved"],
        json!([])
    );
}

#[test]
fn a_damaged_draft_is_reported_and_left_alone() {
    let (folder, server) = bat();
    drop(server);
    folder.write("drafts/draft-1.lock", "");
    folder.write("drafts/draft-1.json", "{\"root");
    has(
        &Server::start(&folder).status()["notices"].to_string(),
        "draft-1.json",
    );
    assert_eq!(folder.read("drafts/draft-1.json"), "{\"root");
}

#[test]
fn a_save_and_a_discard_can_be_undone() {
    let (folder, server) = bat();
    server.set(FILE, 0, "chance", "1/40").json();
    assert_eq!(
        server.change(FILE, json!("discard")).json()["text"],
        with_chance("1/50")
    );
    assert_eq!(
        server.change(FILE, json!("undo")).json()["text"],
        with_chance("1/40")
    );
    server.save(&[FILE]).json();
    server.change(FILE, json!("undo")).json();
    server.save(&[FILE]).json();
    assert_eq!(folder.read("assets/bat.loot.ron"), BAT);
}

/// The model is a plain list of whole texts, in which a gesture replaces its own last text.
#[test]
fn any_series_of_changes_undoes_like_a_list_of_texts() {
    let (_folder, server) = bat();
    let steps = prop::collection::vec((0..4, "[ab翡\n]{0,5}", 0..3_u8), 0..25);
    let config = Config::with_cases(12);
    let rng = TestRng::deterministic_rng(config.rng_algorithm);
    let result = TestRunner::new_with_rng(config, rng).run(&steps, |steps| {
        let file = server.ask("create", json!({"path": "new.loot.ron"}));
        let mut view = server.file(file.as_str().unwrap());
        let mut texts = vec![view["text"].clone()];
        let mut at = 0;
        let mut last_gesture = None;
        for (kind, text, gesture) in steps {
            let change = match kind {
                0 => json!("undo"),
                1 => json!("redo"),
                _ => json!({"text": text}),
            };
            if kind < 2 {
                at = if kind == 0 { at.max(1) - 1 } else { (at + 1).min(texts.len() - 1) };
                last_gesture = None;
            } else if texts[at] != text {
                texts.truncate(if last_gesture == Some(gesture) { at } else { at + 1 });
                last_gesture = (texts.last().unwrap() != &text).then_some(gesture);
                texts.push(text.into());
                texts.dedup();
                at = texts.len() - 1;
            }
            view = server.ask("change", json!({"file": file, "version": view["version"], "change": change, "gesture": gesture.to_string()}));
            prop_assert_eq!(&view["text"], &texts[at]);
        }
        server.change("new.loot.ron", json!("discard")).json();
        Ok(())
    });
    result.unwrap();
}
