//! The names that a file defines and uses.

pub(crate) mod entries;
pub(crate) mod keys;
mod plan;

use std::ops::Range;

use bevy_loot_core::{
    format::FilePath,
    internal::{FilePathExt, normalize_name, owned_ids},
};
use schemars::JsonSchema;
use serde::Serialize;

use self::{
    entries::{Entry, Scalar},
    keys::{Key, Role},
    plan::Part,
};

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum NameKind {
    Item,
    Rarity,
    Tag,
    Counter,
    Deck,
    Pool,
    Fact,
    Variable,
    Table,
    /// The whole file that an `include` names.
    File,
    /// An entry of a deck, in its `refill_on`.
    Card,
}

impl NameKind {
    /// What the text under `key` names, and whether it defines that name.
    pub(crate) fn of_value(key: &Key) -> Option<(Self, bool)> {
        let kind = match (key.owner.as_str(), key.name.as_str()) {
            ("Document", "rarities") => return Some((Self::Rarity, true)),
            ("ItemDefinition", "tags") => return Some((Self::Tag, true)),
            ("Document", "include") => Self::File,
            ("Document" | "FlatFile", _) => return None,
            ("FlatEntry", "id") | (_, "item" | "items") => Self::Item,
            (_, "rarity" | "targetRarity") => Self::Rarity,
            (_, "pity" | "reset_by") => Self::Counter,
            (_, "table" | "stacks" | "opens") => Self::Table,
            (_, "tags") => Self::Tag,
            (_, "deck") => Self::Deck,
            (_, "stock") => Self::Pool,
            (_, "refill_on") => Self::Card,
            _ => return None,
        };
        Some((kind, false))
    }

    /// What the keys of the map under `key` name, and whether they define those names.
    pub(crate) fn of_map(key: &Key) -> Option<(Self, bool)> {
        let kind = match key.name.as_str() {
            "items" => Self::Item,
            "pity" => Self::Counter,
            "decks" => Self::Deck,
            "stock" => Self::Pool,
            "facts" | "with" => Self::Fact,
            "variables" | "update" => Self::Variable,
            "tables" => Self::Table,
            _ => return None,
        };
        Some((kind, key.owner == "Document"))
    }
}

/// One place where a name is written.
#[derive(Debug)]
pub(crate) struct Mention {
    pub(crate) kind: NameKind,
    /// For a table or a file, its path from the asset root. For a card, `deck#entry`.
    pub(crate) name: String,
    pub(crate) is_definition: bool,
    pub(crate) written: Scalar,
    /// The whole formula, if the name is in an `owned('whip')` of one.
    pub(crate) formula: Option<Scalar>,
}

pub(crate) fn find(path: FilePath, entries: &[Entry]) -> Vec<Mention> {
    let mut mentions = Vec::new();
    let mut add = |(kind, is_definition): (NameKind, bool), name: String, written: &Scalar| {
        mentions.push(Mention {
            kind,
            name,
            is_definition,
            written: written.clone(),
            formula: None,
        });
    };
    let mut in_formulas = Vec::new();
    for (index, (entry, role)) in entries.iter().zip(keys::roles(entries)).enumerate() {
        if path.is_plan() {
            match plan::part(entries, index) {
                Some(Part::Item(id)) => add(
                    (NameKind::Item, false),
                    normalize_name(&id.text).into_owned(),
                    id,
                ),
                Some(Part::Table) => {
                    let name = full_name(NameKind::Table, path, entry, entries);
                    if let Some((name, written)) = name.zip(entry.value.as_ref()) {
                        add((NameKind::Table, false), name, written);
                    }
                }
                Some(Part::Formula(formula)) => in_formulas.extend(owned_items(formula)),
                None => {}
            }
            continue;
        }
        if let (Role::Key(key) | Role::Named(key), Some(value)) = (role, &entry.value)
            && (key.takes_formula || (key.name == "with" && value.text.starts_with(['=', '＝'])))
        {
            in_formulas.extend(owned_items(value));
        }
        match (role, &entry.key, &entry.value) {
            (Role::Named(_), Some(name), Some(_)) if name.text == "note" => {}
            (Role::Named(key), Some(written), _) => {
                let name = normalize_name(&written.text);
                match NameKind::of_map(key) {
                    Some(found @ (NameKind::Table, _)) => {
                        add(found, format!("{path}#{name}"), written)
                    }
                    Some(found) => add(found, name.into_owned(), written),
                    None => {}
                }
            }
            (Role::Key(key), Some(written), _) if matches!(&*key.name, "drops" | "dropTable") => {
                add((NameKind::Table, true), path.to_string(), written);
            }
            (Role::Key(key), _, Some(written)) => {
                if let Some(found) = NameKind::of_value(key)
                    && let Some(name) = full_name(found.0, path, entry, entries)
                {
                    add(found, name, written);
                }
            }
            _ => {}
        }
    }
    mentions.extend(in_formulas);
    mentions
}

/// The ids in a formula's `owned`, each with the bytes of its quotes in the formula.
pub(crate) fn ids_in(formula: &str) -> impl Iterator<Item = (String, Range<usize>)> {
    owned_ids(formula).into_iter().map(|bytes| {
        let mut inside = formula[bytes.clone()].chars();
        inside.next();
        inside.next_back();
        (normalize_name(inside.as_str()).into_owned(), bytes)
    })
}

fn owned_items(formula: &Scalar) -> impl Iterator<Item = Mention> {
    ids_in(&formula.text).map(|(name, bytes)| {
        let mut written = formula.clone();
        // After an escape, the bytes of the text are not those of the file.
        if formula.inside.len() == formula.text.len() && bytes.len() == name.len() + 2 {
            let start = formula.inside.start + bytes.start;
            written = Scalar {
                bytes: start..start + bytes.len(),
                inside: start + 1..start + bytes.len() - 1,
                text: name.clone(),
            };
        }
        Mention {
            kind: NameKind::Item,
            name,
            is_definition: false,
            written,
            formula: Some(formula.clone()),
        }
    })
}

/// The [`Mention::name`] of the value of `entry`.
fn full_name(kind: NameKind, path: FilePath, entry: &Entry, entries: &[Entry]) -> Option<String> {
    let written = entry.value.as_ref()?;
    if written.text == "None" && written.bytes == written.inside {
        return None;
    }
    let name = normalize_name(&written.text);
    match kind {
        NameKind::Table | NameKind::File => Some(path.resolve(&name).ok()?.into()),
        NameKind::Card => {
            let deck = entries[entries[entry.parent].parent].key.as_ref()?;
            Some(format!("{}#{name}", normalize_name(&deck.text)))
        }
        _ => Some(name.into_owned()),
    }
}
