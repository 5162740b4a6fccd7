//! What is typed reaches the draft whole or not at all, and is never lost.

use std::fs;

use serde_json::{Value, json};

use super::server::{BAT, Response, Server, bat};
use crate::support::{Folder, has};

const FILE: &str = "bat.loot.ron";
const PATH: &str = "assets/bat.loot.ron";

/// Sends a change as a page that shows `view` does during one run of typing.
fn send(server: &Server, view: &Value, change: Value) -> Response {
    let request = json!({
        "file": view["file"], "version": view["version"], "shown": view["text"],
        "change": change, "gesture": "typing",
    });
    server.post("change", request)
}

/// Types `text` in a field, key by key. Returns the file as it is afterwards.
fn type_in(server: &Server, mut view: Value, path: Value, key: &str, text: &str) -> Value {
    for end in 1..=text.len() {
        let edit = json!({"op": "set", "path": path, "key": key, "text": text[..end]});
        view = send(server, &view, json!({"edit": edit})).json();
    }
    view
}

#[test]
fn a_refused_value_leaves_none_of_its_first_keys() {
    let chest = r#"(pity: {"key": (hard: 50)}, drops: [(item: "key", chance: 0, pity: "key")])"#;
    for (name, text, path, key, typed) in [
        (
            "a.loot.csv",
            "item,chance\nwing,5%\n",
            json!(["drops", 0]),
            "chance",
            "10",
        ),
        // The first key adds a column.
        (
            "a.loot.csv",
            "item\nwing\n",
            json!(["drops", 0]),
            "chance",
            "10",
        ),
        ("a.loot.ron", chest, json!(["pity", "key"]), "hard", "1,000"),
        (
            "a.loot.toml",
            "[[drops]]\nitem = 'a'\nlimit = 3\n",
            json!(["drops", 0]),
            "limit",
            "2x",
        ),
    ] {
        let folder = Folder::with(&[(&format!("assets/{name}"), text)]);
        let server = Server::start(&folder);
        let view = type_in(&server, server.file(name), path, key, typed);
        assert!(view["refusal"].is_string(), "{typed}: {view}");
        assert_eq!(
            [&view["text"], &view["can_undo"]],
            [&json!(text), &json!(false)]
        );
        drop(server);
        assert_eq!(Server::start(&folder).status()["unsaved"], json!([]));
    }
}

#[test]
fn a_refusal_keeps_the_earlier_edit_even_if_a_first_key_matched_the_disk() {
    let folder = Folder::with(&[("assets/a.loot.csv", "item,chance\nwing,1\n")]);
    let server = Server::start(&folder);
    let view = server.set("a.loot.csv", 0, "chance", "5%").json();
    let view = type_in(&server, view, json!(["drops", 0]), "chance", "10");
    assert_eq!(view["text"], "item,chance\nwing,5%\n");
}

#[test]
fn typing_in_a_text_that_has_changed_on_disk_is_a_conflict() {
    let theirs = BAT.replace("amount: 2", "amount: 3");
    for (on_disk, choice, expected) in [
        (Some(&theirs), "merge", &*theirs),
        (None, "keep_draft", &BAT.replace('\r', "")),
    ] {
        let (folder, server) = bat();
        let seen = server.file(FILE);
        match on_disk {
            Some(text) => folder.write(PATH, text),
            None => fs::remove_file(folder.path(PATH)).unwrap(),
        }
        server.status();
        let view = type_in(&server, seen, json!(["drops", 0]), "chance", "1/25");
        assert_eq!(view["conflict"]["is_deleted"], on_disk.is_none());
        server.save(&[FILE]).fails_with(409, "changed on disk");
        server.change(FILE, json!(choice)).json();
        server.save(&[FILE]).json();
        assert_eq!(folder.read(PATH), expected.replace("1/50", "1/25"));
    }
}

#[test]
fn typing_never_replaces_the_edit_of_another_tab() {
    let (_folder, server) = bat();
    let seen = server.file(FILE);
    server.set(FILE, 1, "amount", "7").json();
    send(&server, &seen, json!({"text": "()"})).fails_with(409, "another tab");
    has(server.file(FILE)["text"].as_str().unwrap(), "amount: 7");
}
