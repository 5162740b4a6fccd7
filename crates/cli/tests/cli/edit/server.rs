//! A running `loot edit`, and an HTTP client that can send any header.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::{Child, Command, Stdio},
};

use serde_json::{Value, json};

use crate::support::{Folder, has};

pub const BAT: &str = "// A bat.\r\n(drops: [\r\n    (item: \"wing\", chance: \"1/50\"), // Rare.\r\n\r\n    (item: \"fang\", amount: 2),\r\n])";

/// Dropping it kills the command, with no chance to tidy up.
pub struct Server {
    command: Child,
    pub url: String,
    pub host: String,
    pub token: String,
}

pub struct Response {
    pub status: u16,
    pub head: String,
    pub body: String,
}

impl Server {
    /// Edits `assets`.
    pub fn start(folder: &Folder) -> Self {
        Self::with(folder, "")
    }

    pub fn with(folder: &Folder, flags: &str) -> Self {
        Self::run(&mut folder.command(&format!("edit --no-open --drafts drafts {flags}")))
    }

    pub fn run(command: &mut Command) -> Self {
        let mut command = command
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let url = BufReader::new(command.stdout.take().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap();
        let parts: Vec<_> = url.split('/').map(str::to_owned).collect();
        Self {
            command,
            host: parts[2].clone(),
            token: parts[3].clone(),
            url,
        }
    }

    /// Sends a request, and does not wait for its answer.
    pub fn send(&self, start: &str, headers: &[&str], body: &str) -> TcpStream {
        let mut request = format!(
            "{start} HTTP/1.1\r\nConnection: close\r\nContent-Length: {}\r\n",
            body.len()
        );
        for header in headers {
            request += &format!("{header}\r\n");
        }
        let mut stream = TcpStream::connect(&self.host).unwrap();
        stream
            .write_all(format!("{request}\r\n{body}").as_bytes())
            .unwrap();
        stream
    }

    pub fn request(&self, start: &str, headers: &[&str], body: &str) -> Response {
        Response::read(self.send(start, headers, body))
    }

    pub fn begin(&self, name: &str, body: Value) -> TcpStream {
        let headers = [
            &format!("Host: {}", self.host),
            "Content-Type: application/json",
        ];
        self.send(
            &format!("POST /{}/api/{name}", self.token),
            &headers,
            &body.to_string(),
        )
    }

    pub fn post(&self, name: &str, body: Value) -> Response {
        Response::read(self.begin(name, body))
    }

    #[track_caller]
    pub fn ask(&self, name: &str, body: Value) -> Value {
        self.post(name, body).json()
    }

    /// This also makes the server look at the disk.
    pub fn status(&self) -> Value {
        self.ask("status", json!({}))
    }

    #[track_caller]
    pub fn file(&self, file: &str) -> Value {
        self.ask("file", json!({"file": file}))
    }

    #[track_caller]
    pub fn change(&self, file: &str, change: Value) -> Response {
        self.post(
            "change",
            json!({"file": file, "version": self.file(file)["version"], "change": change}),
        )
    }

    /// Sets a key of the rule at this index of `drops`.
    #[track_caller]
    pub fn set(&self, file: &str, rule: usize, key: &str, text: &str) -> Response {
        self.change(
            file,
            json!({"edit": {"op": "set", "path": ["drops", rule], "key": key, "text": text}}),
        )
    }

    #[track_caller]
    pub fn save(&self, files: &[&str]) -> Response {
        let revision = &self.ask("review", json!({"files": files}))["revision"];
        self.post("save", json!({"files": files, "revision": revision}))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.command.kill().unwrap();
        self.command.wait().unwrap();
    }
}

impl Response {
    fn read(mut stream: TcpStream) -> Self {
        let mut text = String::new();
        stream.read_to_string(&mut text).unwrap();
        let (head, body) = text.split_once("\r\n\r\n").unwrap();
        Self {
            status: head[9..12].parse().unwrap(),
            head: head.to_owned(),
            body: body.to_owned(),
        }
    }

    /// The answer to a request that must succeed.
    #[track_caller]
    pub fn json(self) -> Value {
        assert_eq!(self.status, 200, "{}", self.body);
        serde_json::from_str(&self.body).unwrap()
    }

    #[track_caller]
    pub fn fails_with(self, status: u16, reason: &str) {
        has(&self.body, reason);
        assert_eq!(self.status, status, "{}", self.body);
    }
}

/// `assets/bat.loot.ron`, and the editor on it.
pub fn bat() -> (Folder, Server) {
    let folder = Folder::with(&[("assets/bat.loot.ron", BAT)]);
    let server = Server::start(&folder);
    (folder, server)
}
