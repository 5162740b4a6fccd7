//! No text and no message makes the server exit.

use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use serde_json::{Value, json};

use super::client::{Editor, position};
use crate::support::{ASSETS, Folder};

const METHODS: [&str; 8] = [
    "completion",
    "hover",
    "inlayHint",
    "definition",
    "references",
    "prepareRename",
    "rename",
    "codeAction",
];

/// A bug that the server catches counts as a failure too.
#[track_caller]
fn ask_everything(editor: &mut Editor, name: &str, at: &Value) {
    let params = json!({
        "textDocument": {"uri": editor.uri(name)},
        "position": at,
        "range": {"start": {"line": 0, "character": 0}, "end": at},
        "context": {"includeDeclaration": true, "diagnostics": []},
        "newName": "a\"b",
    });
    for method in METHODS {
        if let Err(error) = editor.request(&format!("textDocument/{method}"), params.clone()) {
            assert_eq!(
                error.code,
                -32803,
                "{method} at {at}: {}\n{}",
                editor.text(name),
                editor.folder.read("log")
            );
        }
    }
}

#[test]
fn damaged_texts_get_answers() {
    let gear = std::fs::read_to_string(format!("{ASSETS}/loot/gear.loot.ron")).unwrap();
    let json = r##"{"items": {"金": {"opens": "#a"}}, "tables": {"a": [{"item": "金", "when": "luck > 1"}]}, "drops": [{"table": "#a"}]}"##;
    let toml = "facts.\"a b\" = 1\n[decks.d]\nrefill_on = ['x']\n[[drops]]\ndeck = 'd'\npick = [{item = \"\"\"x\"\"\"}]\n";
    let pieces = [
        "\"", "'", "(", ")", "[", "]", "{", "}", ",", ":", "=", ".", "#", "\\", "\n", "\r",
        "\r\r\n", "/*", "//", "r#\"", "\"\"\"", "😀", "中", "\u{FEFF}", "\u{E000}", "\0", "\u{1A}",
        "Some(", "1e999", "“",
    ];
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(21);
    let mut editor = Editor::with(&[]);
    for round in 0..600 {
        let (name, text) = [
            ("t.loot.ron", &*gear),
            ("t.loot.json", json),
            ("t.loot.toml", toml),
        ][round % 3];
        let mut text = text.to_owned();
        let mut at = 0;
        for _ in 0..rng.random_range(1..4) {
            at = text.floor_char_boundary(rng.random_range(0..=text.len()));
            let length = [0, 0, 1, 5, text.len()][rng.random_range(0..5)];
            let end = text.floor_char_boundary(at + length);
            text.replace_range(at..end, pieces[rng.random_range(0..pieces.len())]);
        }
        editor.edit(name, &text);
        let near = text.floor_char_boundary(at + rng.random_range(0..4));
        ask_everything(&mut editor, name, &position(&text, near));
    }
    for text in [
        "",
        "[".repeat(100_000).as_str(),
        &"(all:[".repeat(20_000),
        &"\"a".repeat(50_000),
        &"a.".repeat(50_000),
    ] {
        for name in [
            "t.loot.ron",
            "t.loot.json",
            "t.loot.toml",
            "t.loot.csv",
            "t.loot.xlsx",
        ] {
            editor.edit(name, text);
            ask_everything(
                &mut editor,
                name,
                &json!({"line": 0, "character": u32::MAX}),
            );
            ask_everything(
                &mut editor,
                name,
                &json!({"line": u32::MAX, "character": 0}),
            );
        }
    }
    assert_eq!(editor.folder.read("log"), "");
}

#[test]
fn malformed_messages_are_refused_and_the_session_goes_on() {
    let mut editor = Editor::before_initialize(Folder::with(&[]), "lsp");
    assert_eq!(
        editor
            .request("textDocument/hover", json!({}))
            .unwrap_err()
            .code,
        -32002
    );
    editor.initialize();
    editor.edit("t.loot.ron", "(drops: [])");
    let deep = "[".repeat(10_000);
    for body in [
        &b""[..],
        b"{",
        b"[]",
        b"\xFF\xFE",
        br#"{"id": 1}"#,
        br#"{"method": "\ud83d"}"#,
        deep.as_bytes(),
    ] {
        editor.send_bytes(body);
    }
    let document = json!({"uri": editor.uri("t.loot.ron")});
    for params in [
        Value::Null,
        json!([1]),
        json!({"textDocument": {"uri": "not a uri"}}),
        json!({"textDocument": document, "position": {"line": -1, "character": 0.5}}),
        json!({"textDocument": document, "contentChanges": [], "id": {}}),
    ] {
        for method in METHODS {
            let error = editor
                .request(&format!("textDocument/{method}"), params.clone())
                .unwrap_err();
            assert_eq!(error.code, -32602);
        }
        for method in [
            "textDocument/didOpen",
            "textDocument/didChange",
            "$/cancelRequest",
            "unknown",
        ] {
            editor.notify(method, params.clone());
        }
    }
    assert_eq!(
        editor.request("unknown", Value::Null).unwrap_err().code,
        -32601
    );
    for uri in ["untitled:1", "file:///", &editor.uri("notes.txt")] {
        let document = json!({"uri": uri, "version": 1, "languageId": "ron", "text": "("});
        editor.notify("textDocument/didOpen", json!({"textDocument": document}));
        let params = json!({"textDocument": document, "position": {"line": 0, "character": 0}});
        assert_eq!(
            editor.request("textDocument/hover", params).unwrap(),
            Value::Null
        );
    }

    assert_eq!(editor.edit("t.loot.ron", "(drop: [])").len(), 1);
    assert!(!editor.folder.read("log").contains("panicked"));
    editor.request("shutdown", Value::Null).unwrap();
    assert_eq!(
        editor
            .request("textDocument/hover", json!({}))
            .unwrap_err()
            .code,
        -32600
    );
    editor.notify("exit", Value::Null);
    assert_eq!(editor.server.wait().unwrap().code(), Some(0));
}

#[test]
fn the_server_ends_when_the_editor_has_gone() {
    let output = Folder::with(&[]).run("lsp").exits_with(1);
    assert_eq!(output.out, "");
}
