//! Lets a key press interrupt a slow link.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use lsp_server::Message;

use crate::ide::Cancellation;

/// Counts the key presses that the reader has queued, and the server has not yet taken.
#[derive(Clone, Default)]
pub struct Typing(Arc<Mutex<Waiting>>);

#[derive(Default)]
struct Waiting {
    count: usize,
    cancellation: Cancellation,
}

impl Typing {
    fn lock(&self) -> MutexGuard<'_, Waiting> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn note_queued(&self, message: &Message) {
        if is_key_press(message) {
            let mut waiting = self.lock();
            waiting.count += 1;
            waiting.cancellation.cancel();
        }
    }

    pub fn note_taken(&self, message: &Message) {
        if is_key_press(message) {
            let mut waiting = self.lock();
            waiting.count -= 1;
            if waiting.count == 0 {
                waiting.cancellation = Cancellation::default();
            }
        }
    }

    /// It is cancelled as soon as a key press waits.
    pub fn cancellation(&self) -> Cancellation {
        self.lock().cancellation.clone()
    }
}

fn is_key_press(message: &Message) -> bool {
    match message {
        Message::Notification(message) => message.method == "textDocument/didChange",
        Message::Request(request) => request.method == "textDocument/completion",
        Message::Response(_) => false,
    }
}
