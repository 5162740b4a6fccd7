//! The edited bytes of one file, with undo and redo.

use serde::{Deserialize, Serialize};

const MAX_UNDO_STEPS: usize = 500;

#[derive(Deserialize, Serialize)]
pub struct Draft {
    /// The file on disk that the edits are based on. `None` for a new file.
    pub base: Option<Vec<u8>>,
    bytes: Vec<u8>,
    undo: Vec<Splice>,
    redo: Vec<Splice>,
    /// The drag, or the run of typing, that made the last step.
    #[serde(skip)]
    gesture: Option<String>,
}

/// Replaces `length` bytes at `start`.
#[derive(Deserialize, Serialize)]
struct Splice {
    start: usize,
    length: usize,
    bytes: Vec<u8>,
}

impl Splice {
    fn between(from: &[u8], to: &[u8]) -> Self {
        let start = from.iter().zip(to).take_while(|(a, b)| a == b).count();
        let ends = from[start..].iter().rev().zip(to[start..].iter().rev());
        let end = ends.take_while(|(a, b)| a == b).count();
        Self {
            start,
            length: from.len() - start - end,
            bytes: to[start..to.len() - end].to_vec(),
        }
    }

    /// Returns the splice that takes it back, or `None` if a damaged draft made it too long.
    fn apply(self, target: &mut Vec<u8>) -> Option<Self> {
        let range = self.start..self.start.checked_add(self.length)?;
        target.get(range.clone())?;
        Some(Self {
            start: self.start,
            length: self.bytes.len(),
            bytes: target.splice(range, self.bytes).collect(),
        })
    }
}

impl Draft {
    pub fn new(base: Option<Vec<u8>>, bytes: Vec<u8>) -> Self {
        Self {
            base,
            bytes,
            undo: Vec::new(),
            redo: Vec::new(),
            gesture: None,
        }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn is_unsaved(&self) -> bool {
        self.base.as_ref() != Some(&self.bytes)
    }

    pub fn can_undo(&self) -> bool {
        !self.undo.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.redo.is_empty()
    }

    /// Changes of one gesture that follow each other become one step.
    pub fn set(&mut self, bytes: Vec<u8>, gesture: Option<String>) {
        if bytes == self.bytes {
            return;
        }
        if gesture.is_some() && gesture == self.gesture {
            self.undo();
        }
        self.gesture = None;
        self.redo.clear();
        // A gesture that ends where it began leaves no step.
        if bytes != self.bytes {
            self.undo.push(Splice::between(&bytes, &self.bytes));
            self.bytes = bytes;
            self.gesture = gesture;
        }
        if self.undo.len() > MAX_UNDO_STEPS {
            self.undo.remove(0);
        }
    }

    pub fn undo(&mut self) {
        self.gesture = None;
        self.redo
            .extend(self.undo.pop().and_then(|step| step.apply(&mut self.bytes)));
    }

    pub fn redo(&mut self) {
        self.gesture = None;
        self.undo
            .extend(self.redo.pop().and_then(|step| step.apply(&mut self.bytes)));
    }

    /// The file on disk now has these bytes.
    pub fn mark_saved(&mut self) {
        self.base = Some(self.bytes.clone());
        self.gesture = None;
    }
}
