//! What players have stored, and an edit would take from them.
//!
//! A save holds names and no tables, so whatever gets another name starts again.

use std::fmt;

use serde::Serialize;

use super::pairs::{DiffStatus, MatchedPair};
use crate::{
    Symbol, Table,
    diagnostic::printable,
    support::{
        collections::{IndexMap, IndexSet},
        text::some_of,
    },
};

/// Something that players have stored, and that stops counting. It displays as sentences.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Loss {
    /// What is stored.
    pub kind: LossKind,
    /// The name that it is stored under.
    pub name: String,
    /// What happens to it.
    pub message: String,
    /// The [names](super::TablePair::name) of the tables in which it stops counting.
    pub tables: Vec<String>,
}

/// What a [`Loss`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum LossKind {
    /// The progress of a pity counter.
    Counter,
    /// The value of a variable.
    Variable,
    /// What was drawn from a deck.
    Deck,
    /// What was taken from a stock pool.
    Pool,
    /// The count of an owned item.
    Item,
    /// The kill counts and the streams of a table.
    Table,
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = format!("{}: {}", some_of(&self.tables, 2), self.message);
        f.write_str(&printable(&text))
    }
}

/// The kind, the name and the message of a loss in one table.
type Found = (LossKind, String, String);

pub(super) fn find<'a>(pairs: impl Iterator<Item = &'a MatchedPair> + Clone) -> Vec<Loss> {
    let has_added = (pairs.clone()).any(|own| own.pair.status() == DiffStatus::Added);
    let mut all: IndexMap<Found, Vec<String>> = IndexMap::default();
    for MatchedPair { pair, moved_from } in pairs {
        let mut found = Vec::new();
        if let Some(tables) = pair.both() {
            add_names(&mut found, tables);
            add_variables(&mut found, tables);
            add_decks(&mut found, tables);
            found.extend(changed_id(tables, moved_from.is_some()));
        } else if let Some(old) = pair.old.as_ref().filter(|_| has_added) {
            found.extend(possible_move(&old.table));
        }
        for loss in found {
            all.entry(loss).or_default().push(pair.name.clone());
        }
    }
    let loss = |((kind, name, message), tables)| Loss {
        kind,
        name,
        message,
        tables,
    };
    all.into_iter().map(loss).collect()
}

/// The names that only the old list has, and a phrase for those that only the new one has.
fn gone_and_new([old, new]: [Vec<Symbol>; 2]) -> (Vec<Symbol>, Option<String>) {
    let [old, new] = [old, new].map(IndexSet::from_iter);
    let added = Vec::from_iter(new.difference(&old).map(|name| format!("`{name}`")));
    let gone = old.difference(&new).copied().collect();
    (gone, (!added.is_empty()).then(|| some_of(&added, 3)))
}

fn add_names(found: &mut Vec<Found>, tables: [&Table; 2]) {
    let mut add = |kind, noun: &str, names: fn(&Table) -> Vec<Symbol>, effect: &str| {
        let (gone, added) = gone_and_new(tables.map(names));
        for name in gone {
            let message = match &added {
                Some(added) => format!("the {noun} `{name}` gives way to {added}. {effect}."),
                None if matches!(kind, LossKind::Item | LossKind::Pool) => continue,
                None => format!("the {noun} `{name}` is no longer used. {effect}."),
            };
            found.push((kind, name.to_string(), message));
        }
    };
    add(
        LossKind::Counter,
        "pity counter",
        Table::counters,
        "Players lose their progress",
    );
    add(
        LossKind::Variable,
        "variable",
        Table::variables,
        "Its saved values stop counting",
    );
    add(
        LossKind::Deck,
        "deck",
        Table::decks,
        "What was drawn from it stops counting",
    );
    add(
        LossKind::Pool,
        "stock pool",
        Table::pools,
        "What was taken from it can drop again",
    );
    if tables.iter().all(|table| table.dependencies().owned) {
        let items = |table: &Table| {
            table
                .items()
                .iter()
                .map(|item| item.as_str().into())
                .collect()
        };
        add(
            LossKind::Item,
            "item",
            items,
            "If that is a new id for it, players do not count as its owners",
        );
    }
}

fn add_variables(found: &mut Vec<Found>, [old, new]: [&Table; 2]) {
    for name in old.variables() {
        let Some((before, after)) = old.variable(name).zip(new.variable(name)) else {
            continue;
        };
        let message = if before.per != after.per {
            format!("the variable `{name}` has another `per`. Its saved values stop counting.")
        } else if after.max < before.max || after.min > before.min {
            let (min, max) = (after.min, after.max);
            format!(
                "the variable `{name}` now runs from {min} to {max}. Saved values are cut to that."
            )
        } else {
            continue;
        };
        found.push((LossKind::Variable, name.to_string(), message));
    }
}

fn add_decks(found: &mut Vec<Found>, tables: [&Table; 2]) {
    for name in tables[0].decks() {
        let [Some(before), Some(after)] = tables.map(|table| table.definitions().deck(name)) else {
            continue;
        };
        let cards = tables.map(|table| {
            let picks = table.deck_picks(name).into_iter();
            picks
                .flat_map(|(rule, _)| &rule.cards)
                .map(|card| card.name)
                .collect()
        });
        let message = match gone_and_new(cards) {
            _ if before.per != after.per => {
                format!(
                    "the deck `{name}` has another `per`. What was drawn from it stops counting."
                )
            }
            (gone, Some(added)) if !gone.is_empty() => {
                let gone = some_of(
                    &Vec::from_iter(gone.iter().map(|card| format!("`{card}`"))),
                    3,
                );
                format!(
                    "in the deck `{name}`, {gone} gives way to {added}. Drawn copies come back, \
                     unless the entry has its old name as its `id`."
                )
            }
            _ => continue,
        };
        found.push((LossKind::Deck, name.to_string(), message));
    }
}

const STARTS_AGAIN: &str = "Kill counts, first kills and random streams start again";

/// Unless the table has moved, its two paths may differ only because one file is a copy.
fn changed_id([old, new]: [&Table; 2], has_moved: bool) -> Option<Found> {
    let old_path = if has_moved { old.path() } else { new.path() };
    let [old_id, new_id] = [old, new].map(|table| table.file().document().id.as_deref());
    let before = old_id.unwrap_or(old_path.file.as_str());
    let after = new_id.unwrap_or(new.path().file.as_str());
    let (name, message) = if before != after {
        let cause = match (old_id, new_id) {
            (None, None) => "the file has moved, and has no `id`".to_owned(),
            _ => format!("the id was `{before}`, and is now `{after}`"),
        };
        let advice = format!("To keep them, give the file the `id` \"{before}\"");
        (
            before.to_owned(),
            format!("{cause}. {STARTS_AGAIN}. {advice}."),
        )
    } else if old_path.name != new.path().name {
        let id = old.id();
        let message =
            format!("it was `{id}`. {STARTS_AGAIN}, if the game rolls this table by itself.");
        (id.to_string(), message)
    } else {
        return None;
    };
    Some((LossKind::Table, name, message))
}

/// A file that was moved and also rewritten looks like one that was removed.
fn possible_move(old: &Table) -> Option<Found> {
    let is_file = old.path().name.is_none() && !old.items().is_empty();
    let id = old.id();
    let message = format!(
        "it is gone. If one of the new files takes its place, give that the `id` \"{id}\". \
         If not, kill counts, first kills and random streams start again."
    );
    is_file.then(|| (LossKind::Table, id.to_string(), message))
}
