//! The JSON Schemas of table files and plan files.

use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use super::{
    document::{Document, FORMAT_VERSION},
    flat::FlatFile,
    plan::PlanDocument,
};

/// Returns a JSON Schema (draft 7) of JSON and TOML table files, for editors.
///
/// It validates keys and types, but not values or references.
pub fn json_schema() -> serde_json::Value {
    let mut generator = SchemaSettings::draft07().into_generator();
    let document = generator.subschema_for::<Document>();
    let flat = generator.subschema_for::<FlatFile>();
    let mut definitions = serde_json::Value::Object(generator.take_definitions(true));

    // These two have custom deserializers, which accept more than their types show.
    if let Some(shapes) = definitions["Value"]["anyOf"].as_array_mut() {
        shapes.push(json!({"type": "boolean"}));
    }
    let counts = definitions["Count"]["anyOf"]
        .as_array_mut()
        .into_iter()
        .flatten();
    for keys in counts.filter_map(|shape| shape.get_mut("properties")) {
        keys["note"] = json!({"description": "Free text.", "type": "string"});
    }
    let properties = keys_of_both(&definitions["Document"], &definitions["FlatFile"]);
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": format!("bevy_loot table, version {FORMAT_VERSION}"),
        "type": "object",
        "properties": properties,
        "if": {"required": ["dropTable"]},
        "then": flat,
        "else": document,
        "definitions": definitions,
    })
}

/// The same for plan files.
pub fn plan_schema() -> serde_json::Value {
    let generator = SchemaSettings::draft07().into_generator();
    let mut schema = generator.into_root_schema_for::<PlanDocument>().to_value();
    schema["title"] = format!("bevy_loot plan, version {FORMAT_VERSION}").into();
    schema
}

/// The top-level keys of both shapes of file. Taplo, the TOML language server, ignores `if`, and
/// completes only these.
fn keys_of_both(document: &Value, flat: &Value) -> Map<String, Value> {
    let keys_of = |shape: &Value| shape["properties"].as_object().cloned().unwrap_or_default();
    let mut keys = keys_of(document);
    for (key, in_flat) in keys_of(flat) {
        match keys.get_mut(&key) {
            // It is the only key whose value differs between the two.
            Some(value) if key == "pity" => *value = json!({"anyOf": [value, in_flat]}),
            Some(_) => {}
            None => {
                keys.insert(key, in_flat);
            }
        }
    }
    keys
}
