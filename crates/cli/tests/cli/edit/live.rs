//! Who may use the live link, and what it gives. The root's `live_edit` tests it with a game.

use std::net::TcpListener;

use serde_json::{Value, json};

use super::server::{BAT, Response, Server, bat};
use crate::support::{Folder, has};

const PAGE: &str = "Origin: http://localhost:8000";

fn start() -> (Folder, Server) {
    let folder = Folder::with(&[("assets/bat.loot.ron", BAT)]);
    let flags = "--live --allow-origin http://LOCALHOST:8000/demo/?seed=7";
    let server = Server::with(&folder, flags);
    (folder, server)
}

fn address(server: &Server) -> String {
    let view = server.ask("playtest", json!({}));
    view["address"].as_str().unwrap().to_owned()
}

fn path(server: &Server) -> String {
    address(server).replace(&format!("http://{}", server.host), "")
}

/// Asks as the game that got the answer `last`.
fn send(server: &Server, start: &str, more: &[&str], last: &Value) -> Response {
    let host = format!("Host: {}", server.host);
    let headers = [&[&host, "Content-Type: application/json"], more].concat();
    let body = json!({
        "game": last["game"].as_str().unwrap_or(""), "revision": last["revision"].as_u64().unwrap_or(0),
        "name": "a game", "part": 0, "log": last["log"].as_str().unwrap_or(""),
    });
    server.request(start, &headers, &body.to_string())
}

#[test]
fn it_is_off_without_the_flag() {
    let (_folder, server) = bat();
    let start = format!("POST /live/{}", server.token);
    send(&server, &start, &[], &json!({})).fails_with(403, "without `--live`");
    assert_eq!(server.status()["games"], json!(null));
}

#[test]
fn each_token_opens_only_its_own_part() {
    let (_folder, server) = start();
    let path = path(&server);
    let token = path.trim_start_matches("/live/");
    for wrong in [
        format!("/live/{}", server.token),
        format!("{path}0"),
        format!("{path}/api/save"),
        format!("/{token}/api/status"),
    ] {
        send(&server, &format!("POST {wrong}"), &[], &json!({})).fails_with(403, "wrong");
    }
    let status = format!("POST /{}/api/status", server.token);
    send(&server, &status, &[PAGE], &json!({})).fails_with(403, "only its own page");
    let start = format!("POST {path}");
    let other_host = server.request(&start, &["Host: game.invalid"], "");
    other_host.fails_with(403, "only at 127.0.0.1");
}

#[test]
fn only_the_allowed_origin_is_answered_and_the_designer_hears_of_another() {
    let (_folder, server) = start();
    for method in ["OPTIONS", "POST"] {
        let start = format!("{method} {}", path(&server));
        let allowed = send(&server, &start, &[PAGE], &json!({}));
        assert_eq!(allowed.status, 200);
        has(
            &allowed.head,
            "access-control-allow-origin: http://localhost:8000",
        );
        for origin in ["null", "https://localhost:8000", "http://localhost:8001"] {
            let refused = send(&server, &start, &[&format!("Origin: {origin}")], &json!({}));
            assert!(!refused.head.contains("access-control"));
            refused.fails_with(403, "was refused");
        }
    }
    let notices = server.status()["notices"].to_string();
    has(&notices, "--allow-origin http://localhost:8001");
    assert_eq!(server.status()["games"], 1);
}

#[test]
fn an_origin_must_be_that_of_one_site() {
    for origin in [
        "*",
        "null",
        "localhost:8000",
        "file:///game.html",
        "https://*.invalid",
    ] {
        let line = format!("edit --no-open --live --allow-origin {origin}");
        (Folder::with(&[]).run(&line)).complains(2, "the address of the game's page");
    }
}

#[test]
fn a_game_gets_each_save_once_and_no_draft() {
    let (_folder, server) = start();
    let start = format!("POST {}", path(&server));
    let first = send(&server, &start, &[], &json!({})).json();
    assert_eq!(first["files"], json!([["bat.loot.ron", {"text": BAT}]]));
    server.set("bat.loot.ron", 1, "amount", "3").json();
    let second = send(&server, &start, &[], &first).json();
    assert_eq!(second["files"], json!([]));

    server.save(&["bat.loot.ron"]).json();
    let saved = json!([["bat.loot.ron", {"text": BAT.replace("amount: 2", "amount: 3")}]]);
    // The first answer was lost.
    assert_eq!(send(&server, &start, &[], &second).json()["files"], saved);
    let third = send(&server, &start, &[], &second).json();
    assert_eq!(third["files"], saved);
    assert_eq!(
        send(&server, &start, &[], &third).json()["files"],
        json!([])
    );
}

#[test]
fn a_part_of_a_log_that_comes_twice_is_taken_once_and_a_bad_one_is_reported() {
    let (_folder, server) = start();
    let start = format!("POST {}", path(&server));
    let mut last = send(&server, &start, &[], &json!({})).json();
    last["log"] = json!("{\"start\":{\"version\":99}}\n");
    for _ in 0..2 {
        assert_eq!(send(&server, &start, &[], &last).json()["parts"], 1);
    }
    let page = || server.ask("playtest", json!({}))["page"].to_string();
    assert!((0..10_000).any(|_| page().contains("this log is version 99")));
}

#[test]
fn the_address_stays_the_same_unless_its_port_is_taken() {
    let (folder, server) = start();
    let (first, host) = (address(&server), server.host.clone());
    drop(server);
    assert_eq!(address(&Server::with(&folder, "--live")), first);

    let _taken = TcpListener::bind(&host).unwrap();
    let moved = Server::with(&folder, "--live");
    assert_eq!(address(&moved), first.replace(&host, &moved.host));
    assert_ne!(moved.host, host);
}
