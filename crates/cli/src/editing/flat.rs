//! Translates an edit of a document to the keys of the flat shape.

use std::collections::BTreeMap;

use bevy_loot_core::{
    Limit,
    format::parse_chance,
    internal::{PathSegment, Problem, Spelled, spelling, trim, written_path},
};

use super::{
    change::Typed, key_path::KeyPath, literal::Literal, respell::respell, sheet::NumberStyle,
    structured::StructuredText,
};

pub(super) fn written(path: &KeyPath) -> KeyPath {
    KeyPath(written_path(&path.0))
}

/// Returns the path of `dropTable.entries`, the only list of the flat shape.
pub(super) fn entries(list: &KeyPath) -> Result<KeyPath, Problem> {
    if *list == KeyPath::default().key("drops").index(0).key("pick") {
        Ok(written(list))
    } else {
        Err(has_one_list())
    }
}

pub(super) fn has_one_list() -> Problem {
    Problem::new("the flat shape has one `pick`, and no other list that can change")
}

const KEYS: [(&str, &[&str]); 5] = [
    ("Group", &["rolls", "note"]),
    (
        "PityDefinition",
        &["base", "soft_start", "step", "hard", "note"],
    ),
    ("Goal", &["p50_max", "p90_max", "p99_max", "note"]),
    ("Rule", &["item", "weight", "amount", "rarity", "note"]),
    ("Document", &["note"]),
];

pub(super) fn possible_keys() -> BTreeMap<&'static str, Vec<&'static str>> {
    KEYS.map(|(owner, keys)| (owner, keys.to_vec())).into()
}

pub(super) fn check_key(path: &KeyPath, key: &str) -> Result<(), Problem> {
    let [group, counter, goal, entry, file] = KEYS.map(|(_, keys)| keys);
    let keys = match &path.0[..] {
        [PathSegment::Key(first), _] if first == "drops" => group,
        [PathSegment::Key(first), _] if first == "pity" => counter,
        [PathSegment::Key(first), _] if first == "goals" => goal,
        [_, _, _, _] => entry,
        [] => file,
        _ => &[],
    };
    if keys.contains(&key) {
        return Ok(());
    }
    let problem = Problem::new(format!("`{key}` cannot be set here in the flat shape"));
    Err(match keys {
        [] => problem,
        _ => problem.help(format!("it has `{}`", keys.join("`, `"))),
    })
}

/// The keys that the file has for `key`.
fn written_keys(path: &KeyPath, key: &str) -> Result<Vec<String>, Problem> {
    check_key(path, key)?;
    if key == "amount" {
        return Ok(vec!["amountMin".to_owned(), "amountMax".to_owned()]);
    }
    let full = written(&path.key(key));
    Ok(vec![
        full.split_key().map_or(key, |(_, key)| key).to_owned(),
    ])
}

fn fields(path: &KeyPath, key: &str, value: &Typed) -> Result<Vec<(String, Literal)>, Problem> {
    let keys = written_keys(path, key)?;
    let Typed::Text(text) = value else {
        return Err(Problem::new(format!(
            "in the flat shape, `{key}` is one value"
        )));
    };
    let text = trim(text);
    let values = match key {
        "amount" => match spelling::count(&text.into(), Limit::Amount)? {
            Spelled::Constant(range) => [range.min, range.max]
                .map(|end| Literal::Bare(end.to_string()))
                .into(),
            Spelled::Formula(_) => return Err(Problem::new("the flat shape has no formulas")),
        },
        "base" | "step" => {
            let chance = parse_chance(text).map_err(|error| Problem::new(error.to_string()))?;
            let percent = respell("", "", chance * 100.0, NumberStyle::default())?;
            vec![Literal::Bare(percent)]
        }
        _ => vec![Literal::of_key(path.role(), key, value)?],
    };
    Ok(keys.into_iter().zip(values).collect())
}

pub(super) fn set(
    mut file: StructuredText,
    path: &KeyPath,
    key: &str,
    value: &Typed,
) -> Result<String, Problem> {
    for (key, value) in fields(path, key, value)? {
        file.text = file.set(&written(path), &key, &value)?;
    }
    Ok(file.text)
}

pub(super) fn remove_key(
    mut file: StructuredText,
    path: &KeyPath,
    key: &str,
) -> Result<String, Problem> {
    for key in written_keys(path, key)? {
        file.text = file.remove_key(&written(path), &key)?;
    }
    Ok(file.text)
}

pub(super) fn insert(
    file: StructuredText,
    list: &KeyPath,
    index: usize,
    value: &Typed,
) -> Result<String, Problem> {
    let written_list = entries(list)?;
    let mut all = Vec::new();
    if let Typed::Map(keys) = value {
        for (key, value) in keys {
            all.extend(fields(&list.index(index), key, value)?);
        }
    }
    file.insert(&written_list, index, &Literal::Keys(all))
}
