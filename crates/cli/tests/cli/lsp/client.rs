//! An editor's side of the protocol, over the real command.

use std::{
    collections::HashMap,
    io::{BufReader, Write},
    process::{Child, ChildStdin, Stdio},
    sync::mpsc::{Receiver, channel},
    thread,
    time::Duration,
};

use gen_lsp_types::Uri;
use lsp_server::{Message, ResponseError};
use serde_json::{Value, json};

use crate::support::Folder;

/// Only a test that fails waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Editor {
    pub folder: Folder,
    pub server: Child,
    input: ChildStdin,
    output: Receiver<Message>,
    last_id: i32,
    /// The texts of the open files.
    open: HashMap<String, String>,
    /// The last `publishDiagnostics` of each URI.
    published: HashMap<String, Value>,
    pub answers: HashMap<String, Result<Value, ResponseError>>,
    pub warnings: Vec<String>,
    pub refreshes: usize,
}

impl Editor {
    /// The files go in `assets`, and their names are always given from there.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Folder::with(&[]);
        for (name, text) in files {
            folder.write(&format!("assets/{name}"), text);
        }
        let mut editor = Self::before_initialize(folder, "lsp");
        editor.initialize();
        editor
    }

    pub fn before_initialize(folder: Folder, line: &str) -> Self {
        let mut command = folder.command(line);
        let log = std::fs::File::create(folder.path("log")).unwrap();
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(log);
        let mut server = command.spawn().unwrap();
        let mut stdout = BufReader::new(server.stdout.take().unwrap());
        let (sender, output) = channel();
        thread::spawn(move || {
            while let Ok(Some(message)) = Message::read(&mut stdout) {
                _ = sender.send(message);
            }
        });
        Self {
            folder,
            input: server.stdin.take().unwrap(),
            server,
            output,
            last_id: 0,
            open: HashMap::new(),
            published: HashMap::new(),
            answers: HashMap::new(),
            warnings: Vec::new(),
            refreshes: 0,
        }
    }

    pub fn initialize(&mut self) {
        let params = json!({
            "rootUri": Uri::from_file_path(self.folder.path("")).unwrap(),
            "capabilities": {"workspace": {"inlayHint": {"refreshSupport": true}}},
        });
        self.request("initialize", params).unwrap();
        self.notify("initialized", json!({}));
    }

    pub fn uri(&self, name: &str) -> String {
        let uri = Uri::from_file_path(self.folder.path(&format!("assets/{name}")));
        uri.unwrap().as_str().parse::<Uri>().unwrap().to_string()
    }

    fn name(&self, uri: &str) -> String {
        let path = uri.parse::<Uri>().unwrap().to_file_path().unwrap();
        let name = path.strip_prefix(self.folder.path("assets")).unwrap();
        name.to_str().unwrap().replace('\\', "/")
    }

    pub fn send_bytes(&mut self, body: &[u8]) {
        let header = format!("Content-Length: {}\r\n\r\n", body.len());
        self.input
            .write_all(&[header.as_bytes(), body].concat())
            .unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        let message = json!({"jsonrpc": "2.0", "method": method, "params": params});
        self.send_bytes(message.to_string().as_bytes());
    }

    /// Returns the id, and does not wait.
    pub fn start(&mut self, method: &str, params: Value) -> i32 {
        self.last_id += 1;
        let message =
            json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params});
        self.send_bytes(message.to_string().as_bytes());
        self.last_id
    }

    #[track_caller]
    pub fn answer(&mut self, id: i32) -> Result<Value, ResponseError> {
        self.wait(|editor| editor.answers.contains_key(&id.to_string()));
        self.answers.remove(&id.to_string()).unwrap()
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, ResponseError> {
        let id = self.start(method, params);
        self.answer(id)
    }

    #[track_caller]
    pub fn wait(&mut self, is_done: impl Fn(&Self) -> bool) {
        while !is_done(self) {
            let Ok(message) = self.output.recv_timeout(PATIENCE) else {
                panic!(
                    "no more messages; {:#?}\n{}",
                    self.published,
                    self.folder.read("log")
                );
            };
            match message {
                Message::Response(answer) => {
                    let earlier = self
                        .answers
                        .insert(answer.id.to_string(), answer.response_result);
                    assert!(earlier.is_none(), "two answers to one request");
                }
                Message::Notification(message) if message.method == "window/showMessage" => {
                    self.warnings
                        .push(message.params["message"].as_str().unwrap().to_owned());
                }
                Message::Notification(message) => {
                    let uri = message.params["uri"].as_str().unwrap().to_owned();
                    self.published.insert(uri, message.params);
                }
                Message::Request(_) => self.refreshes += 1,
            }
        }
    }

    /// The editor's text, or else the file's. An editor hides the byte-order mark of a file that it opens.
    pub fn text(&self, name: &str) -> String {
        let saved = || {
            self.folder
                .read(&format!("assets/{name}"))
                .replace('\u{FEFF}', "")
        };
        self.open.get(name).cloned().unwrap_or_else(saved)
    }

    pub fn open(&mut self, name: &str) -> Vec<Value> {
        self.edit(name, &self.text(name))
    }

    /// Opens or changes a file without saving it, and returns the first diagnostics of that text.
    #[track_caller]
    pub fn edit(&mut self, name: &str, text: &str) -> Vec<Value> {
        self.last_id += 1;
        let (uri, version) = (self.uri(name), self.last_id);
        if self.open.insert(name.to_owned(), text.to_owned()).is_some() {
            let document = json!({"uri": uri, "version": version});
            let params = json!({"textDocument": document, "contentChanges": [{"text": text}]});
            self.notify("textDocument/didChange", params);
        } else {
            let document =
                json!({"uri": uri, "version": version, "languageId": "ron", "text": text});
            self.notify("textDocument/didOpen", json!({"textDocument": document}));
        }
        self.wait(|editor| {
            editor
                .published
                .get(&uri)
                .is_some_and(|last| last["version"] == version)
        });
        self.diagnostics(name)
    }

    pub fn close(&mut self, name: &str) {
        self.open.remove(name);
        self.notify(
            "textDocument/didClose",
            json!({"textDocument": {"uri": self.uri(name)}}),
        );
    }

    pub fn diagnostics(&self, name: &str) -> Vec<Value> {
        let last = self.published.get(&self.uri(name));
        last.map_or(Vec::new(), |last| {
            last["diagnostics"].as_array().unwrap().clone()
        })
    }

    /// Waits for a diagnostic whose message has `part`.
    #[track_caller]
    pub fn wait_for(&mut self, name: &str, part: &str) -> Value {
        let find = |editor: &Self| {
            let mut all = editor.diagnostics(name).into_iter();
            all.find(|found| found["message"].as_str().unwrap().contains(part))
        };
        self.wait(|editor| find(editor).is_some());
        find(self).unwrap()
    }

    #[track_caller]
    pub fn wait_until_clean(&mut self, name: &str) {
        self.wait(|editor| editor.diagnostics(name).is_empty());
    }

    /// The parameters of a request just inside the first `word` of a file.
    pub fn at(&self, name: &str, word: &str) -> Value {
        let text = self.text(name);
        let byte = text.find(word).expect(word) + word.chars().next().unwrap().len_utf8();
        json!({"textDocument": {"uri": self.uri(name)}, "position": position(&text, byte)})
    }

    pub fn whole(&self, name: &str) -> Value {
        let text = self.text(name);
        let range = json!({"start": position(&text, 0), "end": position(&text, text.len())});
        json!({"textDocument": {"uri": self.uri(name)}, "range": range, "context": {"diagnostics": []}})
    }

    pub fn slice(&self, name: &str, range: &Value) -> String {
        let text = self.text(name);
        text[byte(&text, &range["start"])..byte(&text, &range["end"])].to_owned()
    }

    /// Each location as `file:line:text`, or `file` for a workbook.
    pub fn places(&self, locations: &Value) -> Vec<String> {
        let place = |location: &Value| {
            let name = self.name(location["uri"].as_str().unwrap());
            if name.ends_with(".xlsx") {
                return name;
            }
            let line = location["range"]["start"]["line"].as_u64().unwrap() + 1;
            format!("{name}:{line}:{}", self.slice(&name, &location["range"]))
        };
        locations.as_array().unwrap().iter().map(place).collect()
    }

    /// Applies a `WorkspaceEdit` in the editor.
    pub fn apply(&mut self, edit: &Value) {
        for (uri, edits) in edit["changes"].as_object().unwrap() {
            let name = self.name(uri);
            self.edit(&name, &edited(&self.text(&name), edits.as_array().unwrap()));
        }
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}

/// In the protocol, a line ends in `\n`, `\r\n` or `\r`.
pub fn position(text: &str, byte: usize) -> Value {
    let (before, after) = text.split_at(byte);
    let whole = before
        .strip_suffix('\r')
        .filter(|_| after.starts_with('\n'));
    let before = whole.unwrap_or(before).replace("\r\n", "\n");
    let lines = Vec::from_iter(before.split(['\r', '\n']));
    json!({"line": lines.len() - 1, "character": lines[lines.len() - 1].encode_utf16().count()})
}

#[track_caller]
pub fn byte(text: &str, place: &Value) -> usize {
    let mut bytes = text.char_indices().map(|(at, _)| at).chain([text.len()]);
    let found = bytes.find(|at| position(text, *at) == *place);
    found.unwrap_or_else(|| panic!("{place} is not a position in {text}"))
}

pub fn edited(text: &str, edits: &[Value]) -> String {
    let mut edits = edits.to_vec();
    edits.sort_by_key(|edit| byte(text, &edit["range"]["start"]));
    let mut result = text.to_owned();
    for edit in edits.iter().rev() {
        let bytes = byte(text, &edit["range"]["start"])..byte(text, &edit["range"]["end"]);
        result.replace_range(bytes, edit["newText"].as_str().unwrap());
    }
    result
}
