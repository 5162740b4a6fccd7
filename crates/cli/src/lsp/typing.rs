//! Lets a key press interrupt a slow link.

use std::sync::{Arc, Mutex};

use bevy_loot_core::internal::lock;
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
    pub fn note_queued(&self, message: &Message) {
        if is_key_press(message) {
            let mut waiting = lock(&self.0);
            waiting.count += 1;
            waiting.cancellation.cancel();
        }
    }

    pub fn note_taken(&self, message: &Message) {
        if is_key_press(message) {
            let mut waiting = lock(&self.0);
            waiting.count -= 1;
            if waiting.count == 0 {
                waiting.cancellation = Cancellation::default();
            }
        }
    }

    /// It is cancelled as soon as a key press waits.
    pub fn cancellation(&self) -> Cancellation {
        lock(&self.0).cancellation.clone()
    }
}

fn is_key_press(message: &Message) -> bool {
    match message {
        Message::Notification(message) => message.method == "textDocument/didChange",
        Message::Request(request) => request.method == "textDocument/completion",
        Message::Response(_) => false,
    }
}
