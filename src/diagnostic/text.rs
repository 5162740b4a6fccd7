//! Helpers for messages that quote what a user wrote.

use std::borrow::Cow;

/// Returns "did you mean `name`?" for the known name that is closest to `written`, if any is close.
pub fn did_you_mean<S: AsRef<str>>(
    written: &str,
    known: impl IntoIterator<Item = S>,
) -> Option<String> {
    const MAX_LENGTH: usize = 200;
    const MAX_NAMES: usize = 20_000;
    if written.len() > MAX_LENGTH {
        return None;
    }
    let normalize = |name: &str| name.to_lowercase().replace(['_', '-', ' '], "");
    let written = normalize(written);
    let max_distance = written.chars().count().div_ceil(3);
    known
        .into_iter()
        .take(MAX_NAMES)
        .filter(|name| name.as_ref().len() <= MAX_LENGTH)
        .map(|name| {
            (
                strsim::osa_distance(&written, &normalize(name.as_ref())),
                name,
            )
        })
        .filter(|(distance, _)| *distance <= max_distance)
        .min_by(|a, b| (a.0, a.1.as_ref()).cmp(&(b.0, b.1.as_ref())))
        .map(|(_, name)| format!("did you mean `{}`?", name.as_ref()))
}

/// Escapes control and direction characters, so that `text` cannot send commands to a terminal or
/// add a line to a log.
pub fn printable(text: &str) -> Cow<'_, str> {
    let needs_escape =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    if !text.contains(needs_escape) {
        return text.into();
    }
    let mut escaped = String::new();
    for c in text.chars() {
        if needs_escape(c) {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    escaped.into()
}

/// Makes a message printable, and removes its middle if it is long. A quoted value may be huge.
pub(super) fn shortened(text: &str) -> String {
    const KEPT: usize = 600;
    if text.len() <= 2 * KEPT {
        return printable(text).into_owned();
    }
    let head = &text[..text.floor_char_boundary(KEPT)];
    let tail = &text[text.ceil_char_boundary(text.len() - KEPT)..];
    format!("{} ... {}", printable(head), printable(tail))
}
