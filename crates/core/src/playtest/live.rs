//! What a running game and `loot edit` send each other: a playtest log one way, and files the other.

use serde::{Deserialize, Serialize};

use crate::diagnostic::FilePath;

/// What a game sends, several times a second.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct LiveRequest {
    /// The id from the last answer. If the editor does not know it, it ignores the rest.
    pub game: String,
    /// What the editor calls the game.
    pub name: String,
    /// The revision from the last answer.
    pub revision: u64,
    /// The number of this part of the log, from 0. A part that comes twice counts once.
    pub part: u64,
    /// Whole lines of a playtest log.
    pub log: String,
    /// The first error in the game's tables. The editor cannot know all of them, such as an item
    /// that the game has no type for.
    pub error: Option<String>,
}

/// What the editor answers.
#[derive(Debug, Serialize, Deserialize)]
pub struct LiveAnswer {
    /// If it is not the id of the request, the editor needs a log from its start.
    pub game: String,
    /// It rises with each save.
    pub revision: u64,
    /// How many parts of the log the editor has.
    pub parts: u64,
    /// The files that were saved since the revision of the request.
    pub files: Vec<(FilePath, LiveFile)>,
}

/// The bytes of a file. Text is shorter as a string.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LiveFile {
    /// A file in UTF-8.
    Text(String),
    /// Any other file, such as a workbook.
    Bytes(Vec<u8>),
}

impl From<Vec<u8>> for LiveFile {
    fn from(bytes: Vec<u8>) -> Self {
        String::from_utf8(bytes).map_or_else(|error| Self::Bytes(error.into_bytes()), Self::Text)
    }
}

impl AsRef<[u8]> for LiveFile {
    fn as_ref(&self) -> &[u8] {
        match self {
            Self::Text(text) => text.as_bytes(),
            Self::Bytes(bytes) => bytes,
        }
    }
}
