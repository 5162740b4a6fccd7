//! The edited bytes of one file, with undo and redo.

use std::mem;

use serde::{Deserialize, Serialize};

const MAX_UNDO_STEPS: usize = 500;

#[derive(Deserialize, Serialize)]
pub struct Draft {
    /// The file on disk that the edits are based on. `None` for a new file.
    base: Option<Vec<u8>>,
    bytes: Vec<u8>,
    undo: Vec<Step>,
    redo: Vec<Step>,
    /// The drag, or the run of typing, that made the last step.
    #[serde(skip)]
    gesture: Option<String>,
}

/// Replaces `length` bytes at `start`.
#[derive(Clone, Deserialize, Serialize)]
struct Step {
    start: usize,
    length: usize,
    bytes: Vec<u8>,
    /// A step that settles a conflict also replaces the base, so undoing it opens the conflict again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    rebase: Option<Rebase>,
}

#[derive(Clone, Deserialize, Serialize)]
struct Rebase {
    base: Option<Vec<u8>>,
}

impl Step {
    fn between(from: &[u8], to: &[u8]) -> Self {
        let start = from.iter().zip(to).take_while(|(a, b)| a == b).count();
        let ends = from[start..].iter().rev().zip(to[start..].iter().rev());
        let end = ends.take_while(|(a, b)| a == b).count();
        Self {
            start,
            length: from.len() - start - end,
            bytes: to[start..to.len() - end].to_vec(),
            rebase: None,
        }
    }

    /// Returns the step that takes it back, or `None` if a damaged draft made it too long.
    fn apply(self, draft: &mut Draft) -> Option<Self> {
        let range = self.start..self.start.checked_add(self.length)?;
        draft.bytes.get(range.clone())?;
        Some(Self {
            start: self.start,
            length: self.bytes.len(),
            bytes: draft.bytes.splice(range, self.bytes).collect(),
            rebase: self.rebase.map(|Rebase { base }| Rebase {
                base: mem::replace(&mut draft.base, base),
            }),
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

    pub fn base(&self) -> Option<&[u8]> {
        self.base.as_deref()
    }

    /// The bytes without the changes of `gesture`, if that made the last step.
    pub fn before(&self, gesture: Option<&str>) -> Vec<u8> {
        let mut earlier = Self::new(None, self.bytes.clone());
        if gesture.is_some() && gesture == self.gesture.as_deref() {
            earlier.undo.extend(self.undo.last().cloned());
            earlier.undo();
        }
        earlier.bytes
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
            self.push(Step::between(&self.bytes, &bytes));
            self.gesture = gesture;
        }
    }

    /// Sets the bytes, and the file on disk that they are based on, as one step.
    pub fn rebase(&mut self, bytes: Vec<u8>, base: Option<Vec<u8>>) {
        if base == self.base {
            return self.set(bytes, None);
        }
        self.gesture = None;
        self.redo.clear();
        self.push(Step {
            rebase: Some(Rebase { base }),
            ..Step::between(&self.bytes, &bytes)
        });
    }

    fn push(&mut self, step: Step) {
        let back = step.apply(self);
        self.undo.extend(back);
        if self.undo.len() > MAX_UNDO_STEPS {
            self.undo.remove(0);
        }
    }

    pub fn undo(&mut self) {
        self.gesture = None;
        let forward = self.undo.pop().and_then(|step| step.apply(self));
        self.redo.extend(forward);
    }

    pub fn redo(&mut self) {
        self.gesture = None;
        let back = self.redo.pop().and_then(|step| step.apply(self));
        self.undo.extend(back);
    }

    /// The file on disk now has these bytes.
    pub fn mark_saved(&mut self) {
        self.base = Some(self.bytes.clone());
    }
}
