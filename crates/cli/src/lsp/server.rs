//! The loop that takes events, and the life of a session.

use std::{
    path::PathBuf,
    sync::mpsc::{Receiver, Sender},
    time::{Duration, Instant},
};

use gen_lsp_types::{
    DidChangeTextDocumentParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams,
    TextDocumentContentChangeEvent,
};
use lsp_server::{ErrorCode, Message, Notification, Request, ResponseError};
use serde_json::{Value, json};

use super::{
    answers::{self, Reply, parse},
    client,
    event::Event,
    jobs::{Jobs, catch_bug},
    root::Document,
    roots::Roots,
    typing::Typing,
};
use crate::{failure::ExitStatus, project::files::is_plan_file, render::output};

/// How long typing must pause before goals are measured.
const CHECK_DELAY: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Starting,
    Running,
    ShutDown,
}

pub struct Server {
    stage: Stage,
    roots: Roots,
    jobs: Jobs,
    typing: Typing,
    /// Whether a text or a diagnostic may have changed since the last update.
    needs_update: bool,
    /// Whether a text has changed since the checks were last planned.
    needs_checks: bool,
    /// When to start the checks, if they are due.
    check_at: Option<Instant>,
    /// Whether the editor can be told to ask for its hints again.
    refreshes_hints: bool,
    requests_sent: i32,
}

impl Server {
    pub fn new(root: Option<PathBuf>, events: Sender<Event>, typing: Typing) -> Self {
        Self {
            stage: Stage::Starting,
            roots: Roots::new(root, events.clone()),
            jobs: Jobs::new(events),
            typing,
            needs_update: false,
            needs_checks: false,
            check_at: None,
            refreshes_hints: false,
            requests_sent: 0,
        }
    }

    pub fn run(mut self, events: &Receiver<Event>) -> ExitStatus {
        loop {
            // Edits that wait in the queue are linked together, so the older texts cost nothing.
            let event = events.try_recv().ok().or_else(|| {
                _ = catch_bug(|| self.update());
                match self.check_at {
                    Some(time) => events
                        .recv_timeout(time.saturating_duration_since(Instant::now()))
                        .ok(),
                    None => events.recv().ok(),
                }
            });
            match event {
                Some(Event::Disconnected) => break,
                Some(Event::Message(Message::Notification(message)))
                    if message.method == "exit" =>
                {
                    break;
                }
                Some(event) => _ = catch_bug(|| self.handle(event)),
                None => _ = catch_bug(|| self.start_checks()),
            }
        }
        let status = ExitStatus::success_if(self.stage == Stage::ShutDown);
        // Freeing thousands of tables would only delay the exit.
        std::mem::forget(self);
        status
    }

    fn handle(&mut self, event: Event) {
        if let Event::Message(message) = &event {
            self.typing.note_taken(message);
        }
        match event {
            Event::Message(Message::Request(request)) => self.request(request),
            Event::Message(Message::Notification(message)) if self.stage == Stage::Running => {
                if let Err(error) = self.notification(&message) {
                    output::warn(&format!(
                        "`{}` was skipped: {}",
                        message.method, error.message
                    ));
                }
            }
            Event::Message(_) | Event::Disconnected => {}
            Event::DiskChanged(folder, files) => {
                if let Some(root) = self.roots.get_mut(&folder) {
                    root.note_disk_changes(files);
                }
                self.needs_update = true;
            }
            Event::Checked => self.needs_update = true,
            Event::Answered(id, answer) => {
                // An edit that came first makes this answer stale.
                self.read_texts();
                self.jobs.finish(id, answer);
            }
        }
    }

    /// Takes in the texts that have changed, and stops the work on the older ones.
    fn read_texts(&mut self) {
        for root in self.roots.iter_mut() {
            if root.read_stale() {
                self.jobs.cancel_all();
                self.needs_checks = true;
                self.check_at = None;
            }
        }
    }

    /// Links what has changed, and sends the diagnostics. Returns `false` if typing interrupted it.
    fn update(&mut self) -> bool {
        if !std::mem::take(&mut self.needs_update) || self.stage != Stage::Running {
            return true;
        }
        self.read_texts();
        let typing = self.typing.cancellation();
        if !self.roots.iter_mut().all(|root| root.link(&typing)) {
            self.needs_update = true;
            return false;
        }
        self.roots.publish();
        if std::mem::take(&mut self.needs_checks) {
            self.check_at = Some(Instant::now() + CHECK_DELAY);
        }
        true
    }

    fn start_checks(&mut self) {
        self.check_at = None;
        for root in self.roots.iter_mut() {
            self.jobs.start_checks(root.workspace().snapshot());
        }
        // An edit of one file changes the odds in others.
        if self.refreshes_hints {
            self.requests_sent = self.requests_sent.wrapping_add(1);
            let method = "workspace/inlayHint/refresh".to_owned();
            client::send(Request::new(self.requests_sent.into(), method, ()));
        }
    }

    fn request(&mut self, request: Request) {
        let Request { id, method, params } = request;
        let reply = match (self.stage, method.as_str()) {
            (Stage::Starting, "initialize") => Ok(Reply::Now(self.initialize(&params))),
            (Stage::Starting, _) => Err(client::error(
                ErrorCode::ServerNotInitialized,
                "send `initialize` first",
            )),
            (Stage::ShutDown, _) => Err(client::error(
                ErrorCode::InvalidRequest,
                "the server has shut down",
            )),
            (Stage::Running, "shutdown") => {
                self.stage = Stage::ShutDown;
                self.check_at = None;
                self.jobs.cancel_all();
                Ok(Reply::Now(Value::Null))
            }
            (Stage::Running, _) => catch_bug(|| self.answer(&method, &params)).flatten(),
        };
        match reply {
            Ok(Reply::Now(result)) => client::respond(id, Ok(result)),
            Ok(Reply::Later(work)) => self.jobs.start_request(id, work),
            Err(error) => client::respond(id, Err(error)),
        }
    }

    fn answer(&mut self, method: &str, params: &Value) -> Result<Reply, ResponseError> {
        // A rename would damage a file that was saved since the last poll, and miss a new one.
        if method == "textDocument/rename" {
            for root in self.roots.iter_mut() {
                let mut files = root.project.disk.search().unwrap_or_default();
                files.extend(root.workspace().files());
                root.note_disk_changes(files);
                let plans = root.project.disk.search_for(is_plan_file);
                root.project.read_plan_texts(plans.unwrap_or_default());
            }
            self.needs_update = true;
        }
        // A completion needs only the texts.
        if method == "textDocument/completion" {
            self.read_texts();
        } else if !self.update() {
            return Err(client::content_modified());
        }
        answers::answer(&mut self.roots, method, params)
    }

    /// It reads only what it needs, so that no other part of `params` can be refused.
    fn initialize(&mut self, params: &Value) -> Value {
        self.stage = Stage::Running;
        self.refreshes_hints =
            params["capabilities"]["workspace"]["inlayHint"]["refreshSupport"] == true;
        let folders = params["workspaceFolders"].as_array().into_iter().flatten();
        for uri in folders
            .map(|folder| &folder["uri"])
            .chain([&params["rootUri"]])
        {
            if let Ok(uri) = parse(uri) {
                self.roots.add_editor_folder(&uri);
            }
        }
        json!({
            "capabilities": answers::capabilities(),
            "serverInfo": {"name": "loot", "version": env!("CARGO_PKG_VERSION")},
        })
    }

    fn notification(&mut self, message: &Notification) -> Result<(), ResponseError> {
        let (uri, content) = match message.method.as_str() {
            "textDocument/didOpen" => {
                let opened = parse::<DidOpenTextDocumentParams>(&message.params)?.text_document;
                (opened.uri, Some((opened.version, opened.text)))
            }
            "textDocument/didChange" => {
                let mut params: DidChangeTextDocumentParams = parse(&message.params)?;
                let Some(TextDocumentContentChangeEvent::TextDocumentContentChangeWholeDocument(
                    whole,
                )) = params.content_changes.pop()
                else {
                    return Err(client::error(
                        ErrorCode::InvalidParams,
                        "it must have the whole text",
                    ));
                };
                let changed = params.text_document;
                (
                    changed.text_document_identifier.uri,
                    Some((changed.version, whole.text)),
                )
            }
            "textDocument/didClose" => (
                parse::<DidCloseTextDocumentParams>(&message.params)?
                    .text_document
                    .uri,
                None,
            ),
            "$/cancelRequest" => {
                let error = client::error(ErrorCode::RequestCanceled, "it was cancelled");
                self.jobs.finish(parse(&message.params["id"])?, Err(error));
                return Ok(());
            }
            _ => return Ok(()),
        };
        let document = content.map(|(version, text)| Document {
            uri: uri.clone(),
            version,
            text,
        });
        self.roots.set_document(&uri, document);
        self.needs_update = true;
        Ok(())
    }
}
