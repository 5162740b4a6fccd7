//! Helpers for messages that quote what a user wrote.

use std::borrow::Cow;

/// Longer names get no suggestion, because comparing them is slow.
const MAX_LENGTH: usize = 200;

/// Returns "did you mean `name`?" for the known name that is closest to `written`, if any is close.
pub fn did_you_mean<S: AsRef<str>>(
    written: &str,
    known: impl IntoIterator<Item = S>,
) -> Option<String> {
    closest_name(written, known).map(|name| suggestion(name.as_ref()))
}

pub(super) fn suggestion(name: &str) -> String {
    format!("did you mean `{name}`?")
}

pub(super) fn closest_name<S: AsRef<str>>(
    written: &str,
    known: impl IntoIterator<Item = S>,
) -> Option<S> {
    closest_within(written, known, usize::MAX)
}

/// Like [`closest_name`], for a key of the format. A key is often written with extra words, so
/// `hardPity` suggests `hard`, although it has more letters in common with `rarity`.
pub(crate) fn closest_key<'k>(written: &str, known: &[&'k str]) -> Option<&'k str> {
    let mut snake_case = String::new();
    let mut follows_lowercase = false;
    for c in written.chars().take(MAX_LENGTH) {
        if follows_lowercase && c.is_uppercase() {
            snake_case.push('_');
        }
        snake_case.extend(c.to_lowercase());
        follows_lowercase = c.is_lowercase();
    }
    let words: Vec<_> = snake_case.split(['_', '-', ' ']).collect();
    let contained = known
        .iter()
        .filter(|key| key.split('_').all(|word| words.contains(&word)));
    closest_within(written, known, 1)
        .or_else(|| contained.max_by_key(|key| key.len()))
        .or_else(|| closest_name(written, known))
        .copied()
}

/// Allows one edit for every three letters, and at most `max_edits`.
fn closest_within<S: AsRef<str>>(
    written: &str,
    known: impl IntoIterator<Item = S>,
    max_edits: usize,
) -> Option<S> {
    const MAX_NAMES: usize = 20_000;
    if written.len() > MAX_LENGTH {
        return None;
    }
    let normalize = |name: &str| name.to_lowercase().replace(['_', '-', ' '], "");
    let written = normalize(written);
    let max_distance = written.chars().count().div_ceil(3).min(max_edits);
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
        .map(|(_, name)| name)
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
