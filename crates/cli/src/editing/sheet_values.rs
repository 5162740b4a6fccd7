//! Decides where a CSV file keeps a value: in a cell, in a `#` row, or in rows of its own.

use std::collections::BTreeMap;

use bevy_loot_core::{
    format::{SheetColumn, TableFile},
    internal::{PathSegment, Problem, TableFileExt, split_assignment, trim},
};
use indexmap::IndexMap;
use serde_json::Value as Json;

use super::{
    change::Typed,
    key_path::{KeyPath, not_found, to_json},
    sheet::{SheetEditor, column_of, no_place},
    sheet_settings::{FILE_KEYS, SECTIONS},
};
use crate::names::keys::Role;

/// The bodies that a sheet's `group` can be.
const GROUPS: [&str; 2] = ["pick", "round_table"];

pub(super) fn possible_keys() -> BTreeMap<&'static str, Vec<&'static str>> {
    let mut of_file = vec!["include", "facts", "goals", "drops", "tables"];
    of_file.extend(FILE_KEYS.into_iter().chain(SECTIONS.map(|(key, _)| key)));
    let columns = SheetColumn::ALL.iter().map(|column| column.name());
    let mut of_row = Vec::from_iter(columns.filter(|key| column_of(key).is_some()));
    of_row.extend(GROUPS.into_iter().chain(["nothing"]));
    let all = Role::File("Rule").keys().into_iter().flatten();
    let of_group = all.filter(|(name, key)| (key.is_name_list || !key.is_list) && *name != "props");
    BTreeMap::from([
        ("Document", of_file),
        ("Rule", of_row),
        ("Group", of_group.map(|(name, _)| name.as_str()).collect()),
    ])
}

/// Sets a key, or removes it if there is no value.
pub(super) fn set(
    file: &TableFile,
    sheet: &SheetEditor<'_>,
    path: &KeyPath,
    key: &str,
    value: Option<&Typed>,
) -> Result<String, Problem> {
    use PathSegment::Key;
    let text = || value.map_or(Ok(""), |value| single(key, value));
    let is_section = |first: &str| SECTIONS.iter().any(|(section, _)| *section == first);
    match (&path.0[..], value) {
        ([], _) => sheet.set_file_key(key, text()?),
        ([Key(first)], _) if first == "facts" => sheet.set_fact(key, text()?),
        ([Key(first)], Some(_)) if first == "tables" => sheet.add_table(key),
        ([Key(first)], None) if first == "tables" => sheet.remove_table(&path.key(key)),
        ([Key(first)], Some(value)) if is_section(first) => {
            sheet.add_definition(first, key, &dotted("", value)?)
        }
        ([Key(first)], None) if is_section(first) => sheet.remove_setting(&path.key(key).0),
        _ if sheet.is_row(&path.0) => match value {
            Some(value) => sheet.set(&path.0, key, &cell_text(key, value)?),
            None => sheet.set(&path.0, key, ""),
        },
        _ if sheet.has_keys(&path.0) => {
            let mut json = to_json(file);
            let old = path
                .key(key)
                .in_json(&mut json)
                .and_then(|old| old.as_object());
            let keys = match (value, old) {
                (Some(value), _) => dotted(key, value)?,
                (None, Some(old)) => (old.keys())
                    .map(|inner| (format!("{key}.{inner}"), ""))
                    .collect(),
                (None, None) => vec![(key.to_owned(), "")],
            };
            set_each(file, file.root().source().text.clone(), path, &keys)
        }
        _ => {
            let (outer, name) = path.split_key().ok_or_else(not_found)?;
            if !sheet.is_row(&outer.0) {
                return sheet.set(&outer.0, &format!("{name}.{key}"), text()?);
            }
            let cell = with_part(name, sheet.cell_text(&outer.0, name), key, text()?)?;
            sheet.set(&outer.0, name, &cell)
        }
    }
}

pub(super) fn insert(
    file: &TableFile,
    sheet: &SheetEditor<'_>,
    list: &KeyPath,
    index: usize,
    value: &Typed,
) -> Result<String, Problem> {
    if list.is_goals() {
        return sheet.add_goal(index, &dotted("", value)?);
    }
    let mut keys = keys_of(value)?.clone();
    let group = (GROUPS.into_iter()).find_map(|kind| Some((kind, keys.shift_remove(kind)?)));
    let Some((kind, entries)) = group else {
        // An empty chance looks forgotten, and gets a warning.
        let has_chances = sheet.header().column(0, SheetColumn::Chance).is_some();
        if has_chances && !list.is_in_rule() && !keys.contains_key("nothing") {
            let always = Typed::Text("always".to_owned());
            keys.entry("chance".to_owned()).or_insert(always);
        }
        return insert_row(sheet, list, index, &keys);
    };
    if list.is_in_rule() {
        return Err(no_place("a group inside a group"));
    }
    let Typed::List(entries) = entries else {
        return Err(not_found());
    };
    let [first] = &entries[..] else {
        let problem = Problem::new("in a sheet, a group starts with one row");
        return Err(problem.help("give it its first item"));
    };
    // The row comes first, and then the cells that make it a group.
    let mut first = keys_of(first)?.clone();
    let weight = first.shift_remove("weight");
    let weight = weight
        .as_ref()
        .map_or(Ok("1"), |own| single("weight", own))?;
    let rule = list.index(index);
    let text = reread(file, &insert_row(sheet, list, index, &first)?, |sheet| {
        sheet.start_group(&rule.0, (kind == "pick").then_some(weight))
    })?;
    set_each(file, text, &rule, &dotted("", &Typed::Map(keys))?)
}

fn insert_row(
    sheet: &SheetEditor<'_>,
    list: &KeyPath,
    index: usize,
    keys: &IndexMap<String, Typed>,
) -> Result<String, Problem> {
    let texts = keys.iter().map(|(key, value)| cell_text(key, value));
    let texts = texts.collect::<Result<Vec<_>, _>>()?;
    let cells = keys.keys().zip(&texts);
    let cells = Vec::from_iter(cells.map(|(key, text)| (key.as_str(), text.as_str())));
    sheet.insert(&list.0, index, &cells)
}

/// Each step moves the rows, so the next one must read them again.
fn reread(
    file: &TableFile,
    text: &str,
    step: impl FnOnce(&SheetEditor<'_>) -> Result<String, Problem>,
) -> Result<String, Problem> {
    let file = TableFile::parse(file.path(), text).map_err(|errors| {
        let messages = errors
            .iter()
            .filter(|own| own.is_error())
            .map(|error| error.message.as_str());
        Problem::new(Vec::from_iter(messages).join("; "))
    })?;
    SheetEditor::with(file.root().source(), |sheet| {
        step(sheet.ok_or_else(not_found)?)
    })
}

fn set_each(
    file: &TableFile,
    text: String,
    path: &KeyPath,
    keys: &[(String, &str)],
) -> Result<String, Problem> {
    keys.iter().try_fold(text, |text, (key, value)| {
        reread(file, &text, |sheet| sheet.set(&path.0, key, value))
    })
}

fn keys_of(value: &Typed) -> Result<&IndexMap<String, Typed>, Problem> {
    match value {
        Typed::Map(keys) => Ok(keys),
        _ => Err(no_place("this")),
    }
}

fn single<'v>(key: &str, value: &'v Typed) -> Result<&'v str, Problem> {
    match value {
        Typed::Text(text) => Ok(trim(text)),
        _ => Err(no_place(&format!("`{key}` in this form"))),
    }
}

/// The `key=value` pairs of a `#` row, in which a dot reaches a key inside another.
fn dotted<'v>(key: &str, value: &'v Typed) -> Result<Vec<(String, &'v str)>, Problem> {
    let Typed::Map(keys) = value else {
        return Ok(vec![(key.to_owned(), single(key, value)?)]);
    };
    let mut pairs = Vec::new();
    for (inner, value) in keys {
        let joint = if key.is_empty() { "" } else { "." };
        pairs.extend(dotted(&format!("{key}{joint}{inner}"), value)?);
    }
    Ok(pairs)
}

fn cell_text(key: &str, value: &Typed) -> Result<String, Problem> {
    match value {
        Typed::Map(parts) => parts.iter().try_fold(String::new(), |cell, (part, value)| {
            with_part(key, &cell, part, single(part, value)?)
        }),
        _ => single(key, value).map(str::to_owned),
    }
}

/// Changes one part of a cell such as `pelts = pelts + 1; looted = 1` or `weapon, rarity=rare`.
/// An empty text removes that part.
fn with_part(column: &str, cell: &str, key: &str, text: &str) -> Result<String, Problem> {
    let is_constant = matches!(text.parse(), Ok(Json::Number(_) | Json::Bool(_)));
    let new = match (column, key) {
        ("pick_items", "tags") => text.to_owned(),
        ("pick_items", "rarity") => format!("rarity={text}"),
        // In this cell, every value is a formula.
        ("with", _) if !is_constant && !text.starts_with('=') => format!("{key} = '{text}'"),
        ("with" | "update", _) => format!("{key} = {}", trim(text.trim_start_matches('='))),
        _ => return Err(no_place(&format!("`{key}` of `{column}`"))),
    };
    let (separators, joint): (&[char], _) = match column {
        "pick_items" => (&[',', ';', '，', '\n'], ", "),
        _ => (&[';', '\n'], "; "),
    };
    let is_old = |part: &&str| split_assignment(part).map_or("tags", |(name, _)| name) == key;
    let parts = cell.split(separators).map(trim);
    let mut parts = Vec::from_iter(parts.filter(|part| !part.is_empty()));
    let at = parts.iter().position(is_old).unwrap_or(parts.len());
    parts.retain(|part| !is_old(part));
    if !text.is_empty() {
        parts.insert(at, &new);
    }
    Ok(parts.join(joint))
}
