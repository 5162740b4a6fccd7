//! The pinned tables. Each line of `fixtures/tables.jsonl` and `fixtures/tables_2.jsonl` has one
//! table's files, a seed and an encounter.

use std::io;

use bevy_loot::{
    Encounter, Library, Table,
    serde_json::{self, Value},
    table::{CustomOutcome, CustomQuery, CustomRoll, CustomRule},
};

pub const TABLES: &str = include_str!("fixtures/tables.jsonl");
/// Tables with variables, decks and affixes.
pub const TABLES_2: &str = include_str!("fixtures/tables_2.jsonl");

pub struct Case {
    pub name: String,
    pub seed: String,
    pub table: Table,
    /// Another table of the same file. It shares counters, pools and named streams.
    pub side_table: Option<Table>,
    pub encounter: Encounter,
}

pub fn all() -> impl Iterator<Item = Case> {
    TABLES.lines().chain(TABLES_2.lines()).map(Case::load)
}

/// An empty library with the custom rule that the tables use.
pub fn library() -> Library {
    let mut library = Library::default();
    library.register_rule("gamble", Gamble);
    library
}

impl Case {
    pub fn load(line: &str) -> Self {
        let json: Value = serde_json::from_str(line).unwrap();
        let name = json["name"].as_str().unwrap();
        let mut library = library();
        for (path, file) in json["files"].as_object().unwrap() {
            // A JSON file is stored as it is, and any other format as text.
            match file {
                Value::String(text) => library.insert_bytes(path.as_str(), text),
                _ => library.insert_bytes(path.as_str(), file.to_string()),
            }
        }
        for overlay in json["overlays"].as_array().into_iter().flatten() {
            library.add_overlay(overlay.as_str().unwrap());
        }
        let mut load = |path: &str| {
            library
                .load(path, |_| Err(io::ErrorKind::NotFound.into()))
                .unwrap_or_else(|errors| panic!("table {name} does not load:\n{errors}"))
        };
        Self {
            name: name.to_owned(),
            seed: json["seed"].as_str().unwrap().to_owned(),
            table: load(json["table"].as_str().unwrap()),
            side_table: json["side_table"].as_str().map(load),
            encounter: serde_json::from_value(json["encounter"].clone()).unwrap(),
        }
    }
}

/// Runs its rule twice half of the time. Otherwise it may drop up to `args` of the item `c`.
struct Gamble;

impl CustomRule for Gamble {
    fn roll(&self, roll: &mut CustomRoll<'_>) {
        if roll.below(4) < 2 {
            roll.run(0);
            roll.run(0);
        } else if roll.chance(0.3) {
            roll.drop("c", 0..=roll.args().as_u64().unwrap());
        }
    }

    fn odds(&self, query: &CustomQuery<'_>) -> Option<Vec<CustomOutcome>> {
        Some(vec![
            CustomOutcome::new(0.5).run(0).run(0),
            CustomOutcome::new(0.15).drop("c", 0..=query.args().as_u64()?),
        ])
    }
}
