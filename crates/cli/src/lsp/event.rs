//! What other threads tell the server.

use std::{collections::BTreeSet, path::PathBuf};

use bevy_loot_core::format::FilePath;
use lsp_server::{Message, RequestId, ResponseError};
use serde_json::Value;

/// The result of a request.
pub type Answer = Result<Value, ResponseError>;

pub enum Event {
    Message(Message),
    /// Standard input has ended.
    Disconnected,
    /// These files under this root may have been written, created or deleted.
    DiskChanged(PathBuf, BTreeSet<FilePath>),
    /// A check in the background has changed the diagnostics.
    Checked,
    /// A request that ran in the background is done.
    Answered(RequestId, Answer),
}
