//! Checks that a written sheet loads as the rules that were meant, and has the old odds.

use std::collections::BTreeMap;

use bevy_loot_core::{
    Diagnostic, Diagnostics, Encounter, Library, Table,
    format::{Severity, TableFile, TablePath, parse_number},
    internal::{Site, TableFileExt},
    odds::ItemOdds,
};
use serde_json::Value as Json;

use super::{
    flatten::{FlatFile, keys_of, not_held},
    rows::{formula, text},
};

/// Errors of the sheet, which is not on disk, as errors of the file that it was made from.
pub(super) fn in_old_file(file: &TableFile, errors: &Diagnostics) -> Diagnostics {
    let errors = errors.iter().filter(|found| found.is_error());
    let moved = |error: &Diagnostic| {
        let message = format!(
            "as a sheet, this file would have an error: {}",
            error.message
        );
        Diagnostic::new(Severity::Error, file.path(), message)
    };
    errors.map(moved).collect()
}

pub(super) fn rules(flat: &FlatFile, sheet: &TableFile) -> Result<(), Diagnostics> {
    let read = Json::from(keys_of(sheet.document()));
    let meant = Json::from(flat.document.clone());
    let mut errors = Vec::new();
    let mut compare = |meant: &Json, read: &Json, key: &str, site: &Site| {
        if let Some(key) = difference(meant, read, key) {
            errors.push(not_held(site, &format!("this `{key}` as it is written")));
        }
    };
    for (key, value) in flat
        .document
        .iter()
        .filter(|(key, _)| !["drops", "tables"].contains(&key.as_str()))
    {
        compare(value, &read[key], key, &flat.root.name(key));
    }
    for (name, sites) in &flat.sites {
        let [meant, read] = [&meant, &read].map(|own| {
            name.as_ref()
                .map_or(&own["drops"], |name| &own["tables"][name])
        });
        for (index, site) in sites.iter().enumerate() {
            compare(&meant[index], &read[index], "rule", site);
        }
    }
    if errors.is_empty() {
        Ok(())
    } else {
        Err(errors.into_iter().collect())
    }
}

/// The key of the first value that differs in more than its spelling.
fn difference(meant: &Json, read: &Json, key: &str) -> Option<String> {
    match (meant, read) {
        (Json::Object(meant), Json::Object(read)) if key != "amount" => {
            let mut names = meant.keys().chain(read.keys());
            names.find_map(|name| {
                let [meant, read] = [meant, read].map(|own| own.get(name).unwrap_or(&Json::Null));
                match key {
                    "with" => (spelling(&formula(meant)) != spelling(&formula(read)))
                        .then(|| key.to_owned()),
                    // The reader names the entries of a deck.
                    _ if name == "id" && meant.is_null() => None,
                    _ => difference(meant, read, name),
                }
            })
        }
        (Json::Array(meant), Json::Array(read)) if meant.len() == read.len() => meant
            .iter()
            .zip(read)
            .find_map(|(meant, read)| difference(meant, read, key)),
        _ => {
            let [meant, read] = [meant, read].map(|own| plain(own, key));
            let is_name = ["item", "table", "rarity", "items", "rarities"].contains(&key);
            let numbers = parse_number(&meant).ok().zip(parse_number(&read).ok());
            let is_same = match numbers {
                _ if is_name => meant == read,
                Some((meant, read)) => (meant - read).abs() <= 1e-14 * meant.abs(),
                None => spelling(&meant) == spelling(&read),
            };
            (!is_same).then(|| key.to_owned())
        }
    }
}

/// A value as text, or what its absence means.
fn plain(value: &Json, key: &str) -> String {
    match (value, key) {
        (Json::Null, "amount" | "chance") => "1".to_owned(),
        (Json::Null, "featured" | "skip_owned") => "false".to_owned(),
        (Json::Number(count), "skip_owned") if count.as_u64() == Some(1) => "true".to_owned(),
        (Json::Object(ends), "amount") if ends["min"] == ends["max"] => text(&ends["min"]),
        (Json::Object(ends), "amount") => format!("{}-{}", text(&ends["min"]), text(&ends["max"])),
        _ => text(value),
    }
}

fn spelling(text: &str) -> String {
    let text = text.replace(" in ", "/").replace(['~', '–'], "-");
    text.trim_start_matches('=').split_whitespace().collect()
}

pub(super) fn odds(
    library: &Library,
    file: &TableFile,
    sheet: TableFile,
) -> Result<(), Diagnostics> {
    let path = sheet.path();
    let mut library = library.clone();
    library.insert(sheet);
    let errors = in_old_file(file, &library.link().diagnostics);
    if !errors.is_empty() {
        return Err(errors);
    }
    let mut errors = Vec::new();
    for old in library
        .tables()
        .filter(|table| table.path().file == file.path())
    {
        let name = old.path().name;
        let new = library.table(TablePath { file: path, name });
        if let Some(item) = new.map_or(Some("all"), |new| moved_item(old, new)) {
            let site = name.map_or(file.root().name("drops"), |name| {
                file.root().name("tables").name(&name)
            });
            errors.push(not_held(
                &site,
                &format!("how this table nests its rules: the odds of `{item}` would change"),
            ));
        }
    }
    if errors.is_empty() {
        Ok(())
    } else {
        Err(errors.into_iter().collect())
    }
}

fn moved_item(old: &Table, new: &Table) -> Option<&'static str> {
    let [old, new] = [old, new].map(|table| table.odds(&Encounter::solo()));
    let by_name = |outcomes: &[ItemOdds]| {
        let figures = |odds: &ItemOdds| {
            (
                (odds.item.as_str(), odds.rarity.map(|own| own.as_str())),
                [odds.chance_interval, odds.mean_interval],
            )
        };
        BTreeMap::from_iter(outcomes.iter().map(figures))
    };
    let (old, new) = (by_name(&old.outcomes), by_name(&new.outcomes));
    let has_moved = |key: &&(&str, Option<&str>)| match (old.get(key), new.get(key)) {
        (Some(old), Some(new)) => old.iter().zip(new).any(|(old, new)| {
            old.low > new.high * (1.0 + 1e-9) || new.low > old.high * (1.0 + 1e-9)
        }),
        _ => true,
    };
    old.keys()
        .chain(new.keys())
        .find(has_moved)
        .map(|(item, _)| *item)
}
