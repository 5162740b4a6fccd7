//! Reads from the editor, and writes to it.

use std::{io, sync::mpsc::Sender};

use gen_lsp_types::{MessageType, ShowMessageParams};
use lsp_server::{ErrorCode, Message, Notification, RequestId, Response, ResponseError};
use serde::Serialize;

use super::{
    event::{Answer, Event},
    typing::Typing,
};
use crate::render::output;

/// `Connection::stdio` is not used, because it stops reading at the first malformed message.
pub fn read_messages(events: &Sender<Event>, typing: &Typing) {
    let mut input = io::stdin().lock();
    loop {
        match Message::read(&mut input) {
            Ok(Some(message)) => {
                typing.note_queued(&message);
                _ = events.send(Event::Message(message));
            }
            Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                // The error quotes the whole message.
                let start: String = error.to_string().chars().take(200).collect();
                output::warn(&format!("a message was skipped: {start}"));
            }
            Ok(None) | Err(_) => break,
        }
    }
    _ = events.send(Event::Disconnected);
}

pub fn send(message: impl Into<Message>) {
    // If the editor has gone, standard input ends too, and that stops the server.
    _ = message.into().write(&mut io::stdout().lock());
}

pub fn notify(method: &str, params: impl Serialize) {
    send(Notification::new(method.to_owned(), params));
}

pub fn respond(id: RequestId, answer: Answer) {
    send(Response {
        id,
        response_result: answer,
    });
}

pub fn show_warning(message: String) {
    let kind = MessageType::Warning;
    notify("window/showMessage", ShowMessageParams { kind, message });
}

pub fn error(code: ErrorCode, message: impl ToString) -> ResponseError {
    ResponseError {
        code: code as i32,
        message: message.to_string(),
        data: None,
    }
}

/// Editors show nothing for this error, and ask again.
pub fn content_modified() -> ResponseError {
    error(ErrorCode::ContentModified, "a table has changed")
}
