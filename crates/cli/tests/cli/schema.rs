use serde_json::{Value, json};

use crate::support::{ASSETS, Folder, has};

/// `line` is the command that prints the schema.
pub fn validator(line: &str) -> impl Fn(&Value) -> Result<(), String> + use<> {
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler
        .add_resource("urn:loot", Folder::with(&[]).run(line).exits_with(0).json())
        .unwrap();
    let index = compiler.compile("urn:loot", &mut schemas).unwrap();
    move |table| {
        schemas
            .validate(table, index)
            .map_err(|error| format!("{error:#}"))
    }
}

#[test]
fn every_shipped_table_and_reference_case_passes() {
    let validate = validator("schema");
    let mut checked = 0;
    for entry in walkdir::WalkDir::new(ASSETS) {
        let path = entry.unwrap().into_path();
        let (name, text) = (path.to_str().unwrap(), || {
            std::fs::read_to_string(&path).unwrap()
        });
        let table = match name.rsplit_once(".loot.") {
            Some((_, "json")) => serde_json::from_str(&text()).unwrap(),
            Some((_, "toml")) => toml::from_str(&text()).unwrap(),
            Some(_) => json!(
                bevy_loot_core::format::TableFile::parse(name, std::fs::read(&path).unwrap())
                    .unwrap()
                    .document()
            ),
            None => continue,
        };
        validate(&table).expect(name);
        checked += 1;
    }
    assert!(checked > 1);
    let cases: Vec<Value> =
        serde_json::from_str(include_str!("../../../../tests/fixtures/cases.json")).unwrap();
    for case in &cases {
        validate(&case["file"]).unwrap();
    }
    validate(&json!({"drops": [{"item": "a", "when": true, "amount": {"min": 1, "max": 2, "note": "n"}}]})).unwrap();
}

#[test]
fn the_top_level_keys_are_where_an_editor_looks_for_completions() {
    let schema = Folder::with(&[]).run("schema").json();
    for key in ["drops", "tables", "pity", "dropTable"] {
        assert!(schema["properties"][key].is_object(), "{key}");
    }
}

#[test]
fn mistakes_fail_validation() {
    let validate = validator("schema");
    for table in [
        json!({"drops": [{"itme": "a"}]}),
        json!({"drops": {}}),
        json!({"dropTable": {"id": "a"}}),
    ] {
        validate(&table).expect_err(&table.to_string());
    }
}

#[test]
fn every_command_has_an_example_and_completions() {
    let folder = Folder::with(&[]);
    let completions = folder.text("completions bash");
    let commands = "check,odds,need,income,plan,roll,sim,diff,where,solve,audit,report,import csv,import eudemons,schema,completions";
    for command in commands.split(',') {
        has(
            &folder.text(&format!("{command} --help")),
            &format!("\n loot {command} "),
        );
        has(&completions, command.split(' ').next_back().unwrap());
    }
}
