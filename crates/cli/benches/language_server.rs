//! The time from an edit to its errors, through the real `loot lsp`, in a project of 5,000 tables.

use std::{
    collections::HashMap,
    fs,
    io::BufReader,
    path::Path,
    process::{ChildStdin, ChildStdout, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use gen_lsp_types::Uri;
use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

const MONSTERS: usize = 5000;
const ZONES: usize = 10;
const EDITS: usize = 40;

const SHARED: &str = r#"(tables: {"gems": [(pick: [(item: "i1"), (weight: 3, item: "i2")])]})"#;

/// Each monster includes the items, runs the common table and its zone's, and has a goal.
fn monster(index: usize) -> String {
    let item = |offset: usize| format!(r#"item: "i{}""#, (index + offset) % 200);
    format!(
        r#"(include: ["../items.loot.ron"], drops: [
            ({}, amount: "10-20"), ({}, chance: "1/50"),
            (rolls: 2, pick: [(weight: 50, {}), (weight: 10, {}), (weight: 1, {})]),
            (table: "../common.loot.ron#gems", chance: "5%"),
            (table: "../zone{}.loot.ron#gems", chance: "5%"),
        ], goals: [({}, chance_min: "1%")])"#,
        item(0),
        item(1),
        item(2),
        item(3),
        item(4),
        index % ZONES,
        item(1),
    )
}

fn write_project(root: &Path) {
    fs::create_dir_all(root.join("monsters")).unwrap();
    let write =
        |name: &str, text: &str| fs::write(root.join(format!("{name}.loot.ron")), text).unwrap();
    let items: String = (0..200)
        .map(|index| format!(r#""i{index}": (value: {index}),"#))
        .collect();
    write("items", &format!("(items: {{{items}}})"));
    write("common", SHARED);
    for zone in 0..ZONES {
        write(&format!("zone{zone}"), SHARED);
    }
    for index in 0..MONSTERS {
        write(&format!("monsters/m{index}"), &monster(index));
    }
}

struct Editor {
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    version: i32,
}

/// The times to the diagnostics of the edited file and to the last of any file, and their number.
type Timing = (Duration, Duration, usize);

impl Editor {
    fn send(&mut self, message: impl Into<Message>) {
        message.into().write(&mut self.input).unwrap();
    }

    fn send_text(&mut self, method: &str, uri: &Uri, text: &str) -> Instant {
        self.version += 1;
        let document =
            json!({"uri": uri, "version": self.version, "languageId": "ron", "text": text});
        let params = json!({"textDocument": document, "contentChanges": [{"text": text}]});
        let start = Instant::now();
        self.send(Notification::new(format!("textDocument/{method}"), params));
        start
    }

    /// The time to the diagnostics of the edited file. It does not wait for the others.
    fn type_key(&mut self, uri: &Uri, text: &str) -> Duration {
        let start = self.send_text("didChange", uri, text);
        loop {
            if let Message::Notification(message) =
                Message::read(&mut self.output).unwrap().unwrap()
                && message.params["uri"] == uri.as_str()
                && message.params["version"] == self.version
            {
                return start.elapsed();
            }
        }
    }

    fn edit(&mut self, method: &str, uri: &Uri, text: &str) -> Timing {
        let start = self.send_text(method, uri, text);
        // The server refuses this only after it has sent the errors of the edit.
        self.send(Request::new(self.version.into(), "end".to_owned(), ()));
        let mut own = None;
        let mut errors = HashMap::new();
        while let Message::Notification(message) = Message::read(&mut self.output).unwrap().unwrap()
        {
            let found = message.params["diagnostics"].as_array().unwrap().len();
            errors.insert(message.params["uri"].to_string(), found);
            if message.params["uri"] == uri.as_str() && message.params["version"] == self.version {
                own.get_or_insert(start.elapsed());
            }
        }
        (own.unwrap(), start.elapsed(), errors.values().sum())
    }
}

fn median_and_worst(mut times: Vec<Duration>) -> String {
    times.sort();
    format!(
        "median {:.1?}, worst {:.1?}",
        times[times.len() / 2],
        times[times.len() - 1]
    )
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().join("assets");
    write_project(&root);
    let uri = |name: &str| Uri::from_file_path(root.join(format!("{name}.loot.ron"))).unwrap();

    let mut command = Command::new(env!("CARGO_BIN_EXE_bevy_loot_cli"));
    let mut server = command
        .arg("lsp")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut editor = Editor {
        input: server.stdin.take().unwrap(),
        output: BufReader::new(server.stdout.take().unwrap()),
        version: 0,
    };
    editor.send(Request::new(0.into(), "initialize".to_owned(), Value::Null));
    Message::read(&mut editor.output).unwrap();
    let leaf = monster(0);
    let (_, loading, _) = editor.edit("didOpen", &uri("monsters/m0"), &leaf);
    println!("opening the first file: {loading:.0?}");

    for (title, name, good, (old, new), errors) in [
        ("a leaf", "monsters/m0", &*leaf, ("i3", "x"), 1),
        (
            "a table that 500 use, with an error in it",
            "zone0",
            SHARED,
            ("3", "-3"),
            1,
        ),
        (
            "a table that 500 use, with an error in each of them",
            "zone0",
            SHARED,
            ("gems", "gem"),
            MONSTERS / ZONES,
        ),
        (
            "a table that all use, with an error in it",
            "common",
            SHARED,
            ("3", "-3"),
            1,
        ),
        (
            "a table that all use, with an error in each of them",
            "common",
            SHARED,
            ("gems", "gem"),
            MONSTERS,
        ),
    ] {
        editor.edit("didOpen", &uri(name), good);
        let bad = good.replace(old, new);
        let mut own = Vec::new();
        let mut all = Vec::new();
        // The mistake is made and fixed in turn.
        for edit in 0..EDITS {
            // Long enough for the checks in the background to start.
            thread::sleep(Duration::from_millis(150));
            let (text, expected) = if edit % 2 == 0 {
                (&*bad, errors)
            } else {
                (good, 0)
            };
            let (to_own, to_all, found) = editor.edit("didChange", &uri(name), text);
            assert_eq!(found, expected, "{title}");
            own.push(to_own);
            all.push(to_all);
        }
        println!(
            "{title}\n  its own errors: {}\n  all errors: {}",
            median_and_worst(own),
            median_and_worst(all)
        );
    }
    let mut times = Vec::new();
    for weight in 1..=EDITS {
        thread::sleep(Duration::from_millis(100));
        times.push(editor.type_key(&uri("common"), &SHARED.replace('3', &format!("{weight}0"))));
    }
    println!(
        "ten keys a second in the table that all use\n  its own errors: {}",
        median_and_worst(times)
    );
    drop(editor);
    server.wait().unwrap();
}
