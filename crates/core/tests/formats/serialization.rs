//! Values in serde formats.
//!
//! `.ci/run` runs the `json_` tests again with `serde_json/arbitrary_precision`, which any crate in
//! a game can turn on. It changes how fractions reach a deserializer.

use bevy_loot_core::{
    Actor, Encounter, LootSave, Roller, Stack,
    format::{Document, TableFile},
    playtest::{PlaytestLog, Replay, ReplayEvent},
};

use crate::support::*;

/// Has a fraction in each kind of place that accepts a number.
const TABLE: &str = r##"{
    "facts": {"size": 1.5},
    "items": {"gem": {"value": 2.5, "data": {"mass": 0.5}}},
    "drops": [{
        "item": "gem", "chance": 0.25, "with": {"size": 2.5}, "rolls": 1.0,
        "amount": {"min": 2.0, "max": "size * 2"},
        "props": {"cut": 0.75, "shine": {"value": 1e-3, "chance": 0.5}}
    }]
}"##;

fn stack_with_every_kind_of_prop() -> Stack {
    let text = r##"(tables: {"names": [(item: "keen")], "empty": []}, drops: [(item: "sword", props: {
        "bound": true, "damage": 7, "speed": -1.25, "maker": "Ada",
        "prefixes": (table: "#names"), "suffixes": (table: "#empty"),
    })])"##;
    let table = load("ron", text).0.unwrap();
    Roller::new(1)
        .roll(&table, &mut Encounter::default())
        .stacks[0]
        .clone()
}

#[test]
fn json_tables_keep_their_fractions() {
    // The amount is from 2 to 5, with a mean of 3.5.
    assert_figures(&figures("json", TABLE), &[("gem", 0.25, 0.875)], "");
    let table = load("json", TABLE).0.unwrap();
    assert_eq!(table.item("gem").unwrap().data["mass"].as_f64(), Some(0.5));
}

#[test]
fn json_and_ron_documents_round_trip_through_serde() {
    let file = TableFile::parse("a.loot.json", TABLE).unwrap();
    let mut document: Document = serde_json::from_str(TABLE).unwrap();
    assert_eq!(&document, file.document());
    // With `arbitrary_precision`, `data` can be written only to JSON.
    document.items = None;
    let text = ron::to_string(&document).unwrap();
    assert_eq!(ron::from_str::<Document>(&text).unwrap(), document);
}

#[test]
fn json_saves_keep_their_fractions() {
    let mut roller = Roller::new(1);
    roller.state_mut().set_clock(12.5);
    let actor = Actor::player().with_id("ada").with_fact("luck", 0.3);
    let json = LootSave::new(roller.state().clone(), [actor]).to_json();
    assert!(json.contains("12.5") && json.contains("0.3"), "{json}");
    assert_eq!(LootSave::from_json(&json).unwrap().to_json(), json);
}

#[test]
fn json_logs_keep_their_fractions() {
    let table = load("json", TABLE).0.unwrap();
    let mut roller = Roller::new(1);
    roller.state_mut().set_clock(12.5);
    let mut encounter = Encounter::by(Actor::player().with_fact("luck", 0.3));
    let mut log = PlaytestLog::new(roller.state());
    let mut rolled = Vec::new();
    for _ in 0..20 {
        rolled.extend(log.roll(&mut roller, &table, &mut encounter).stacks.clone());
    }
    let mut replayed = Vec::new();
    for event in Replay::new(&log.take_text()) {
        if let ReplayEvent::Roll(roll) = event.unwrap() {
            assert!(roll.matches());
            replayed.extend(roll.logged);
        }
    }
    assert_eq!(replayed[0].props.number("cut"), Some(0.75));
    assert_eq!(replayed, rolled);
}

#[test]
fn json_and_ron_props_keep_their_released_form() {
    let stack = stack_with_every_kind_of_prop();
    let props = r#"{"bound":true,"damage":7,"maker":"Ada","prefixes":["keen"],"speed":-1.25,"suffixes":[]}"#;
    assert_eq!(serde_json::to_string(&stack.props).unwrap(), props);
    assert_eq!(ron::to_string(&stack.props).unwrap(), props);
    let json = serde_json::to_string(&stack).unwrap();
    assert_eq!(serde_json::from_str::<Stack>(&json).unwrap(), stack);
    let ron = ron::to_string(&stack).unwrap();
    assert_eq!(ron::from_str::<Stack>(&ron).unwrap(), stack);
}

#[test]
fn props_round_trip_in_binary_formats() {
    let stack = stack_with_every_kind_of_prop();
    let bytes = postcard::to_allocvec(&stack).unwrap();
    assert_eq!(postcard::from_bytes::<Stack>(&bytes).unwrap(), stack);
    let config = bincode::config::standard();
    let bytes = bincode::serde::encode_to_vec(&stack, config).unwrap();
    let (decoded, _): (Stack, _) = bincode::serde::decode_from_slice(&bytes, config).unwrap();
    assert_eq!(decoded, stack);
}
