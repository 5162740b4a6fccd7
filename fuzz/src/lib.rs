//! What the fuzz targets share.

use std::io;

use bevy_loot::{
    Encounter, Library, Limit, Roller, Table,
    analysis::{self, StackFilter},
    odds::OddsOptions,
};
use serde_json::{Value, json};

/// Loads a file alone. Its diagnostics must render, and a table that loads must roll within the limits.
pub fn load_and_roll(path: &str, bytes: &[u8]) -> Option<Table> {
    load_with_sheet(path, bytes, b"")
}

/// The same for a file that may map `sheet.csv`.
pub fn load_with_sheet(path: &str, bytes: &[u8], sheet: &[u8]) -> Option<Table> {
    let mut library = Library::default();
    library.insert_bytes(path, bytes);
    let table = library.load(path, |path| match path {
        "sheet.csv" => Ok(sheet.to_vec()),
        _ => Err(io::ErrorKind::NotFound.into()),
    });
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
        try_entry(json!({"item": "a", *key: text}));
    }
}

/// Loads `formula` in a `with`, an `update` and a prop.
pub fn try_in_maps(formula: &str) {
    try_entry(json!({"item": "a", "with": {"level": formula}, "amount": "=level"}));
    try_entry(json!({"item": "a", "amount": "=v + 1", "update": {"v": formula}}));
    let props = json!({"p": {"formula": formula}, "q": {"formula": "real(0, 2)"}});
    if let Some(table) = try_entry(json!({"item": "a", "props": props})) {
        let filter = StackFilter::item("a").has("p", ">1");
        let chance = analysis::matching(&table, &Encounter::default(), &filter).chance;
        assert!((0.0..=0.51).contains(&chance.value), "{chance:?}");
    }
}

/// Exact odds must allow what a few rolls drop.
fn try_entry(entry: Value) -> Option<Table> {
    let file = json!({
        "facts": {"level": 3, "hard": true, "biome": "bog"},
        "variables": {"v": {"max": 3}},
        "drops": [{"pick": [entry, {"item": "b"}]}],
    });
    let table = load_and_roll("fuzz.loot.json", file.to_string().as_bytes())?;
    let options = OddsOptions::default().next_kill().with_simulated_kills(100);
    let odds = table.odds_with(&Encounter::default(), options);
    assert!((0.0..=1.0).contains(&odds.chance("a")), "{file}");
    for seed in (0..4u64).filter(|_| odds.is_exact()) {
        for stack in &Roller::new(seed)
            .roll(&table, &mut Encounter::default())
            .stacks
        {
            let row = odds.item(stack.item);
            assert!(
                row.is_some_and(|row| row.amount.contains(&stack.amount)),
                "{file}"
            );
        }
    }
    Some(table)
}
