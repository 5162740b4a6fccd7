//! The lines of the playtest log that the editor does not have yet.

use std::collections::VecDeque;

/// A part of this size is copied in well under a frame.
const PART_BYTES: usize = 1 << 20;
/// The most that a game keeps while the editor is away: about 50,000 kills.
const MAX_BYTES: usize = 32 << 20;

#[derive(Default)]
pub(super) struct Outbox {
    parts: VecDeque<String>,
    bytes: usize,
    /// The number of the first part.
    number: u64,
    /// Whether the editor may have the first part. If so, it must not change.
    is_sent: bool,
}

impl Outbox {
    /// Adds whole lines. If it is full, it drops what was not sent and returns `false`. The log must
    /// then start again, since later lines depend on those.
    pub(super) fn push(&mut self, lines: String) -> bool {
        let sent = usize::from(self.is_sent);
        if self.bytes > MAX_BYTES && self.parts.len() > sent {
            self.parts.truncate(sent);
            self.bytes = self.parts.iter().map(String::len).sum();
            return false;
        }
        self.bytes += lines.len();
        let is_open = self.parts.len() > sent;
        match self.parts.back_mut() {
            Some(last) if is_open && last.len() < PART_BYTES => last.push_str(&lines),
            _ if lines.is_empty() => {}
            _ => self.parts.push_back(lines),
        }
        true
    }

    /// The part to send, and its number.
    pub(super) fn next(&mut self) -> (u64, String) {
        self.is_sent = !self.parts.is_empty();
        (self.number, self.parts.front().cloned().unwrap_or_default())
    }

    /// Forgets the first part if the editor has it, and returns whether a full one is waiting.
    pub(super) fn confirm(&mut self, parts: u64) -> bool {
        if parts <= self.number {
            return false;
        }
        self.bytes -= self.parts.pop_front().map_or(0, |part| part.len());
        self.number += 1;
        self.is_sent = false;
        self.bytes >= PART_BYTES
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_stays_the_same_until_the_editor_has_it() {
        let mut outbox = Outbox::default();
        outbox.push("a\n".into());
        outbox.push("b\n".into());
        assert_eq!(outbox.next(), (0, "a\nb\n".into()));
        outbox.push("c\n".into());
        outbox.confirm(0);
        assert_eq!(outbox.next(), (0, "a\nb\n".into()));
        outbox.confirm(1);
        assert_eq!(outbox.next(), (1, "c\n".into()));
        outbox.confirm(2);
        assert_eq!(outbox.next(), (2, String::new()));
    }

    #[test]
    fn a_full_outbox_keeps_only_what_may_have_arrived() {
        let mut outbox = Outbox::default();
        outbox.push("sent\n".into());
        outbox.next();
        let taken = (0..100).take_while(|_| outbox.push("x".repeat(PART_BYTES)));
        assert_eq!(taken.count(), 32);
        outbox.push("start\n".into());
        assert_eq!(outbox.next(), (0, "sent\n".into()));
        outbox.confirm(1);
        assert_eq!(outbox.next(), (1, "start\n".into()));
    }
}
