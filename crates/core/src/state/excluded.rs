//! Items that one roll leaves out.
//!
//! They are kept as one fact of the source, so saves, playtest logs and the database hold them as
//! they hold any roll. No formula can name that fact.

use std::sync::LazyLock;

use crate::{FactValue, ItemId, Lookup, LootFacts, Symbol};

pub(super) static FACT: LazyLock<Symbol> = LazyLock::new(|| "(excluded)".into());

/// An id does not contain this.
const SEPARATOR: char = '\n';

/// Adds to the items that the facts of a source exclude.
pub fn exclude(facts: &mut LootFacts, items: impl IntoIterator<Item: AsRef<str>>) {
    let mut ids = written(facts).unwrap_or_default().to_owned();
    for item in items {
        ids += item.as_ref();
        ids.push(SEPARATOR);
    }
    if !ids.is_empty() {
        facts.set(*FACT, ids);
    }
}

#[inline]
pub(super) fn written(facts: &LootFacts) -> Option<&str> {
    if facts.is_empty() {
        return None;
    }
    facts.get(*FACT).and_then(FactValue::as_text)
}

/// An id that no table has is left out.
#[inline]
pub(super) fn items(facts: &LootFacts) -> impl Iterator<Item = ItemId> {
    let ids = written(facts).into_iter();
    ids.flat_map(|ids| ids.split_terminator(SEPARATOR))
        .filter_map(|id| id.lookup().ok())
}
