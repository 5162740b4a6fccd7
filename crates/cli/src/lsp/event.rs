//! What other threads tell the server.

use std::path::PathBuf;

use lsp_server::{Message, RequestId, ResponseError};
use serde_json::Value;

/// The result of a request.
pub type Answer = Result<Value, ResponseError>;

pub enum Event {
    Message(Message),
    /// Standard input has ended.
    Disconnected,
    /// These files were written, created or deleted.
    DiskChanged(Vec<PathBuf>),
    /// A check in the background has changed the diagnostics.
    Checked,
    /// A request that ran in the background is done.
    Answered(RequestId, Answer),
}
