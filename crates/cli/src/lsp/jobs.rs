//! The work that runs on other threads.

use std::{
    collections::HashMap,
    panic::{self, AssertUnwindSafe},
    sync::mpsc::Sender,
    thread,
};

use lsp_server::{ErrorCode, RequestId};
use serde_json::Value;

use super::{
    client,
    event::{Answer, Event},
};
use crate::ide::{Cancellation, Snapshot};

/// Each job has its own thread, so that a slow one never holds up another.
pub struct Jobs {
    requests: HashMap<RequestId, Cancellation>,
    checks: Cancellation,
    events: Sender<Event>,
}

impl Jobs {
    pub fn new(events: Sender<Event>) -> Self {
        Self {
            requests: HashMap::new(),
            checks: Cancellation::default(),
            events,
        }
    }

    pub fn start_request(&mut self, id: RequestId, work: impl FnOnce() -> Value + Send + 'static) {
        let cancellation = Cancellation::default();
        self.requests.insert(id.clone(), cancellation.clone());
        let events = self.events.clone();
        thread::spawn(move || {
            if let Some(answer) = catch_bug(|| cancellation.run(work)).transpose() {
                _ = events.send(Event::Answered(id, answer));
            }
        });
    }

    pub fn start_checks(&self, snapshot: Snapshot) {
        let cancellation = self.checks.clone();
        let events = self.events.clone();
        thread::spawn(move || {
            cancellation.run(|| snapshot.check(|| _ = events.send(Event::Checked)))
        });
    }

    /// Sends the answer, unless the request has had one.
    pub fn finish(&mut self, id: RequestId, answer: Answer) {
        if let Some(cancellation) = self.requests.remove(&id) {
            cancellation.cancel();
            client::respond(id, answer);
        }
    }

    /// Stops all work, since it is about older texts.
    pub fn cancel_all(&mut self) {
        std::mem::take(&mut self.checks).cancel();
        for (id, cancellation) in self.requests.drain() {
            cancellation.cancel();
            client::respond(id, Err(client::content_modified()));
        }
    }
}

/// Turns a panic into an error, so that one bug does not end the session. Its message goes to
/// standard error, which editors keep in a log.
pub fn catch_bug<T>(work: impl FnOnce() -> T) -> Result<T, lsp_server::ResponseError> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|_| {
        client::error(
            ErrorCode::InternalError,
            "this is a bug in `loot`; see its log",
        )
    })
}
