//! Compares and merges versions of a file, line by line.

use bevy_loot_core::format::FilePath;
use diffy::{DiffOptions, Line};
use schemars::JsonSchema;
use serde::Serialize;

use super::text::{from_text, to_text};

#[derive(Serialize, JsonSchema)]
pub struct ChangedLine {
    pub is_added: bool,
    pub line: usize,
    pub text: String,
}

/// The lines that differ, each with its number. It is empty if either version is not text.
pub fn changed_lines(file: FilePath, old: &[u8], new: &[u8]) -> Vec<ChangedLine> {
    let (Ok(old), Ok(new)) = (to_text(file, old), to_text(file, new)) else {
        return Vec::new();
    };
    let patch = DiffOptions::new()
        .set_context_len(0)
        .create_patch(&old, &new);
    let mut lines = Vec::new();
    for hunk in patch.hunks() {
        let mut old_number = hunk.old_range().start();
        let mut new_number = hunk.new_range().start();
        for line in hunk.lines() {
            let (is_added, number, text) = match line {
                Line::Delete(text) => (false, &mut old_number, text),
                Line::Insert(text) => (true, &mut new_number, text),
                Line::Context(_) => continue,
            };
            lines.push(ChangedLine {
                is_added,
                line: *number,
                text: text.trim_end_matches('\n').to_owned(),
            });
            *number += 1;
        }
    }
    lines
}

/// The file on disk with the draft's edits. `None` if both changed the same lines.
pub fn merge(file: FilePath, base: &[u8], draft: &[u8], on_disk: &[u8]) -> Option<Vec<u8>> {
    let text = |bytes| to_text(file, bytes).ok();
    let merged = diffy::merge(&text(base)?, &text(draft)?, &text(on_disk)?).ok()?;
    from_text(file, on_disk, &merged).ok()
}
