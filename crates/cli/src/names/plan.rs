//! Which names the parts of a plan file hold.

use super::entries::{Entry, Scalar};

pub(super) enum Part<'e> {
    Item(&'e Scalar),
    Table,
    Formula(&'e Scalar),
}

/// What the entry at `index` holds, if it holds a name.
pub(super) fn part(entries: &[Entry], index: usize) -> Option<Part<'_>> {
    let entry = &entries[index];
    let outer = entries[entry.parent].key.as_ref().filter(|_| index > 0);
    match (outer.map(|key| &*key.text), &entry.key, &entry.value) {
        // A note is allowed anywhere.
        (Some("start" | "cost" | "give" | "get"), Some(key), _) => {
            (key.text != "note").then_some(Part::Item(key))
        }
        (Some("buy" | "take"), None, Some(value)) => Some(Part::Item(value)),
        (Some("facts"), _, Some(value)) => value
            .text
            .starts_with(['=', '＝'])
            .then_some(Part::Formula(value)),
        (Some("with"), ..) => None,
        (_, Some(key), Some(value)) if key.text == "until" => Some(Part::Formula(value)),
        (_, Some(key), Some(_)) if key.text == "table" => Some(Part::Table),
        _ => None,
    }
}
