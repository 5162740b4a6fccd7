//! Who may talk to the editor, and which files it may touch.

use std::net::TcpListener;

use serde_json::json;

use super::server::{BAT, Server, bat};
use crate::support::{Folder, has};

const SECRET: &str = r#"(drops: [(item: "secret")])"#;

#[test]
fn every_address_needs_the_token() {
    let (folder, server) = bat();
    let Server {
        host, token, url, ..
    } = &server;
    assert!(
        url.starts_with("http://127.0.0.1:") && token.len() == 32,
        "{url}"
    );
    assert_ne!(*token, Server::start(&folder).token);

    let headers = [&format!("Host: {host}"), "Content-Type: application/json"];
    for wrong in [
        "",
        "/x",
        &format!("/{}", &token[1..]),
        &format!("/{token}0"),
        &format!("//{token}"),
    ] {
        for start in [
            format!("GET {wrong}/"),
            format!("GET {wrong}/editor/main.js"),
            format!("POST {wrong}/api/status"),
        ] {
            server
                .request(&start, &headers, "")
                .fails_with(403, "address is wrong");
        }
    }
    let page = server.request(&format!("GET /{token}/"), &headers, "");
    assert_eq!(page.status, 200);
    for header in [
        "default-src 'none'; script-src 'self'",
        "frame-ancestors 'none'",
        "nosniff",
        "referrer-policy: same-origin",
    ] {
        has(&page.head, header);
    }
    assert_eq!(
        server
            .request(&format!("GET /{token}"), &headers, "")
            .status,
        307
    );
    assert_eq!(
        server
            .request(&format!("GET /{token}/bat.loot.ron"), &headers, "")
            .status,
        404
    );
}

#[cfg(target_os = "linux")]
#[test]
fn the_address_on_the_browsers_command_line_works_once() {
    use std::{fs, os::unix::fs::PermissionsExt, process::Command};

    let folder = Folder::with(&[
        ("assets/bat.loot.ron", BAT),
        ("bin/xdg-open", "#!/bin/sh\necho \"$@\" > opened"),
    ]);
    fs::set_permissions(
        folder.path("bin/xdg-open"),
        fs::Permissions::from_mode(0o755),
    )
    .unwrap();
    // Reading a pipe waits for the browser.
    assert!(
        Command::new("mkfifo")
            .arg(folder.path("opened"))
            .status()
            .unwrap()
            .success()
    );
    let server = Server::run(
        folder
            .command("edit --drafts drafts")
            .env("PATH", folder.path("bin")),
    );
    let opened = folder.read("opened");
    assert!(!opened.contains(&server.token), "{opened}");

    let path = opened
        .trim()
        .strip_prefix(&format!("http://{}", server.host))
        .unwrap();
    let get = |host: &str| server.request(&format!("GET {path}"), &[&format!("Host: {host}")], "");
    get("other.test").fails_with(403, "only at");
    has(
        &get(&server.host).head,
        &format!("location: /{}/", server.token),
    );
    get(&server.host).fails_with(403, "old or used");
    server.status();
}

#[test]
fn another_host_or_origin_is_refused_even_with_the_token() {
    let (_folder, server) = bat();
    let port = server.host.split(':').nth(1).unwrap();
    let status = |headers: &[&str]| {
        let headers = [headers, &["Content-Type: application/json"]].concat();
        server
            .request(
                &format!("POST /{}/api/status", server.token),
                &headers,
                "{}",
            )
            .status
    };
    for host in [
        format!("other.test:{port}"),
        format!("localhost.other.test:{port}"),
        "127.0.0.1".into(),
        "127.0.0.1:1".into(),
    ] {
        assert_eq!(status(&[&format!("Host: {host}")]), 403, "{host}");
    }
    assert_eq!(status(&[]), 403);
    let host = format!("Host: {}", server.host);
    for origin in [
        "http://other.test",
        "null",
        "http://127.0.0.1:1",
        &format!("https://{}", server.host),
    ] {
        assert_eq!(
            status(&[&host, &format!("Origin: {origin}")]),
            403,
            "{origin}"
        );
    }
    assert_eq!(
        status(&[&host, &format!("Origin: http://{}", server.host)]),
        200
    );
    assert_eq!(status(&[&format!("Host: localhost:{port}")]), 200);

    // This is what a form on any site can send.
    let start = format!("POST /{}/api/status", server.token);
    assert_eq!(
        server
            .request(&start, &[&host, "Content-Type: text/plain"], "{}")
            .status,
        415
    );
}

#[test]
fn only_table_files_under_the_root_are_read_or_made() {
    let folder = Folder::with(&[
        ("assets/bat.loot.ron", r#"(drops: [(table: "keys.json")])"#),
        ("assets/keys.json", r#"{"secret": 1}"#),
        ("outside.loot.ron", SECRET),
    ]);
    let server = Server::start(&folder);
    let absolute = folder.path("outside.loot.ron");
    for file in [
        "../outside.loot.ron",
        "..\\outside.loot.ron",
        absolute.to_str().unwrap(),
        "keys.json",
    ] {
        server
            .post("file", json!({"file": file}))
            .fails_with(422, "no table file");
        let change = json!({"file": file, "version": "", "change": {"text": "()"}});
        server
            .post("change", change)
            .fails_with(403, "cannot write");
        server
            .post("save", json!({"files": [file], "revision": 1}))
            .fails_with(403, "cannot write");
    }
    let view = server.file("bat.loot.ron").to_string();
    has(&view, "does not end like a table's");
    assert!(!view.contains("secret"), "{view}");

    for (path, status, reason) in [
        ("../new.loot.ron", 403, "outside"),
        ("a/../../new.loot.ron", 403, "outside"),
        ("new.rs", 403, "does not end like a table's"),
        (".git/new.loot.ron", 403, "hidden"),
        ("new.loot.xlsx", 403, "workbook"),
        ("a#b.loot.ron", 422, "cannot load"),
        ("BAT.loot.ron", 422, "already"),
    ] {
        server
            .post("create", json!({"path": path}))
            .fails_with(status, reason);
    }
    assert_eq!(
        server.ask("directory", json!({}))["files"],
        json!(["bat.loot.ron"])
    );
    assert_eq!(folder.read("outside.loot.ron"), SECRET);
}

#[cfg(unix)]
#[test]
fn no_link_leads_out_of_the_root() {
    use std::{fs, os::unix::fs::symlink};

    let folder = Folder::with(&[
        ("assets/bat.loot.ron", BAT),
        (
            "assets/uses.loot.ron",
            r#"(drops: [(table: "folder/far.loot.ron")])"#,
        ),
        ("assets/notes.txt", SECRET),
        ("outside/far.loot.ron", SECRET),
    ]);
    for (target, link) in [
        ("outside/far.loot.ron", "file.loot.ron"),
        ("outside", "folder"),
        ("assets/notes.txt", "notes.loot.ron"),
        ("outside/none.loot.ron", "broken.loot.ron"),
    ] {
        symlink(folder.path(target), folder.path("assets").join(link)).unwrap();
    }
    let server = Server::start(&folder);
    server.status();
    for (file, reason) in [
        ("file.loot.ron", "out of the editor's folder"),
        ("folder/far.loot.ron", "out of the editor's folder"),
        ("notes.loot.ron", "not a table"),
        ("broken.loot.ron", "broken link"),
    ] {
        server
            .post("file", json!({"file": file}))
            .fails_with(403, reason);
        server
            .post("create", json!({"path": file}))
            .fails_with(403, reason);
    }
    server
        .post("create", json!({"path": "folder/new/new.loot.ron"}))
        .fails_with(403, "out of the editor's folder");
    let overview = server
        .ask("overview", json!({"is_final": true}))
        .to_string();
    assert!(
        overview.contains("wing") && !overview.contains("secret"),
        "{overview}"
    );

    // The file becomes a link between the edit and the save.
    server.set("bat.loot.ron", 0, "chance", "1/2").json();
    fs::remove_file(folder.path("assets/bat.loot.ron")).unwrap();
    symlink(
        folder.path("outside/far.loot.ron"),
        folder.path("assets/bat.loot.ron"),
    )
    .unwrap();
    server
        .save(&["bat.loot.ron"])
        .fails_with(403, "out of the editor's folder");
    assert_eq!(folder.read("outside/far.loot.ron"), SECRET);
    assert_eq!(fs::read_dir(folder.path("outside")).unwrap().count(), 1);
}

#[test]
fn a_subfolder_may_use_the_rest_of_the_root_but_not_change_it() {
    let folder = Folder::with(&[
        ("assets/bat.loot.ron", BAT),
        (
            "assets/caves/cave.loot.ron",
            r#"(drops: [(table: "/bat.loot.ron")])"#,
        ),
    ]);
    let server = Server::with(&folder, "assets/caves/cave.loot.ron");
    assert_eq!(server.status()["first_file"], "caves/cave.loot.ron");
    assert_eq!(
        server.ask("directory", json!({}))["files"],
        json!(["caves/cave.loot.ron"])
    );
    assert_eq!(
        server.ask("odds", json!({"file": "caves/cave.loot.ron"}))["items"][0]["chance"],
        "2%"
    );
    server
        .set("bat.loot.ron", 0, "chance", "1/2")
        .fails_with(403, "outside the folder");
}

#[test]
fn wrong_usage_says_what_to_do() {
    let folder = Folder::with(&[
        ("a/assets/t.loot.ron", BAT),
        ("b/assets/t.loot.ron", BAT),
        ("notes.txt", ""),
    ]);
    let run = |flags: &str| folder.run(&format!("edit --no-open --drafts drafts {flags}"));
    run("").complains(2, "several asset roots");
    run("notes.txt").complains(2, "does not end like a table's");
    run("missing").complains(2, "no such file or folder");
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    run(&format!("a --port {port}")).complains(2, "try another --port");

    drop(taken);
    let server = Server::with(&folder, &format!("a --port {port}"));
    assert_eq!(server.host, format!("127.0.0.1:{port}"));
    assert_eq!(
        server.ask("directory", json!({}))["files"],
        json!(["t.loot.ron"])
    );
}

#[test]
fn only_sheets_and_plans_under_the_root_are_shown() {
    let plan = r#"(stages: [(sources: [(table: "a.loot.ron")], until: "kills > 1")])"#;
    let folder = Folder::with(&[
        ("assets/a.loot.ron", "(drops: [])"),
        ("assets/team.csv", "name\ninside"),
        ("assets/notes.md", "name\nprivate"),
        ("pay.csv", "name\nprivate"),
        ("mine.plan.ron", plan),
    ]);
    let server = Server::start(&folder);
    let cells = |file| server.post("cells", json!({"file": file, "from_row": 0}));
    has(&cells("team.csv").json().to_string(), "inside");
    for file in ["../pay.csv", "notes.md"] {
        let answer = cells(file);
        assert!(
            answer.status == 422 && !answer.body.contains("private"),
            "{}",
            answer.body
        );
    }
    for file in ["../mine.plan.ron", "notes.md"] {
        let answer = server.post("plan_text", json!({"file": file}));
        answer.fails_with(422, "cannot read");
    }

    let path = server.ask(
        "create",
        json!({"path": "b/team.loot.ron", "sheet": "team.csv"}),
    );
    has(
        server.file(path.as_str().unwrap())["text"]
            .as_str()
            .unwrap(),
        r#"path: "/team.csv""#,
    );
    let change = json!({"file": "team.csv", "version": "", "shown": "", "change": {"text": "x"}});
    server
        .post("change", change)
        .fails_with(403, "mapped sheet");
}
