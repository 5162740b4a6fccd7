//! What the fuzz targets share.

use std::io;

use bevy_loot::{Encounter, Library, Limit, Roller, Table};

/// Loads a file alone. Its diagnostics must render, and a table that loads must roll within the limits.
pub fn load_and_roll(path: &str, bytes: &[u8]) -> Option<Table> {
    let mut library = Library::default();
    library.insert_bytes(path, bytes);
    let table = library.load(path, |_| Err(io::ErrorKind::NotFound.into()));
    for diagnostic in library.diagnostics() {
        assert!(diagnostic.line >= 1 && diagnostic.column >= 1);
        assert!(
            !diagnostic
                .render(false)
                .contains(|c: char| c.is_control() && c != '\n')
        );
    }
    for table in library.tables().take(10) {
        let mut roller = Roller::new(1u64);
        for stack in &roller.roll(table, &mut Encounter::default()).stacks {
            assert!((1..=Limit::Amount.max()).contains(&stack.amount));
        }
    }
    table.inspect_err(|errors| assert!(!errors.is_empty())).ok()
}

/// Loads `text` as the value of each key in turn, on an entry of a `pick`.
pub fn try_as(keys: &[&str], text: &str) {
    for key in keys {
        let facts = serde_json::json!({"level": 3, "hard": true, "biome": "bog"});
        let file = serde_json::json!({"facts": facts, "drops": [{"pick": [{"item": "a", *key: text}, {"item": "b"}]}]});
        let Some(table) = load_and_roll("fuzz.loot.json", file.to_string().as_bytes()) else {
            continue;
        };
        let chance = table.odds(&Encounter::default()).chance("a");
        assert!(
            (0.0..=1.0).contains(&chance),
            "`{key}` gave a chance of {chance}"
        );
    }
}
