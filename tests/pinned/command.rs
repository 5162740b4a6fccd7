//! The command's flags, exit statuses, JSON fields and seeded results.
//!
//! Each title in `fixtures/command.txt` is a command line, run in `fixtures/project`. Together
//! they use every released flag. `OUT` stands for an empty folder. Under a title are the exit
//! status and a line for each JSON field: its path, its types and, if it is seeded, its values.
//! New fields are allowed.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    process::{Command, Output},
};

use serde_json::Value;

use crate::{assert_none, sections};

const PINS: &str = include_str!("fixtures/command.txt");
const PROJECT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/pinned/fixtures/project");

/// All the values at each path, such as `.items[].chance`.
type Fields = BTreeMap<String, Vec<Value>>;

fn run(line: &str, out: &Path) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_loot"));
    for word in line.split(' ') {
        match word.strip_prefix("OUT/") {
            Some(name) => command.arg(out.join(name)),
            None => command.arg(word),
        };
    }
    command.current_dir(PROJECT).output().unwrap()
}

fn collect_fields(path: String, value: &Value, fields: &mut Fields) {
    for element in value.as_array().into_iter().flatten() {
        collect_fields(format!("{path}[]"), element, fields);
    }
    for (key, inner) in value.as_object().into_iter().flatten() {
        collect_fields(format!("{path}.{key}"), inner, fields);
    }
    fields.entry(path).or_default().push(value.clone());
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "float",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

/// A `null` may become a value, as when an estimate becomes exact. A value may not become `null`.
fn has_released_types(released: &BTreeSet<&str>, found: &BTreeSet<&str>) -> bool {
    let only_null = BTreeSet::from(["null"]);
    *released == only_null || (found.is_subset(released) && *found != only_null)
}

/// What was found, if it differs from this line of the fixture.
fn difference(line: &str, fields: &Fields) -> Option<String> {
    let (path, rest) = line.split_once(": ").unwrap();
    let Some(values) = fields.get(path) else {
        return Some("no such field".to_owned());
    };
    if let Some((_, seeded)) = rest.split_once(" = ") {
        let found = serde_json::to_string(values).unwrap();
        return (found != seeded).then_some(found);
    }
    let found = values.iter().map(type_of).collect();
    if has_released_types(&rest.split(' ').collect(), &found) {
        return None;
    }
    Some(format!("{found:?}"))
}

#[test]
fn released_command_lines_keep_their_status_and_json_fields() {
    let out = tempfile::tempdir().unwrap();
    let mut differences = Vec::new();
    for (command, lines) in sections::parse(PINS) {
        let mut report = |released: &str, found: String| {
            differences.push(format!(
                "loot {command}\n  released: {released}\n  found:    {found}"
            ));
        };
        let output = run(command, out.path());
        let (released_status, released_fields) = lines.split_first().unwrap();
        let status = format!("status {}", output.status.code().unwrap());
        if status != *released_status {
            let errors = String::from_utf8_lossy(&output.stderr);
            report(released_status, format!("{status}\n{errors}"));
        } else if !released_fields.is_empty() {
            let json = serde_json::from_slice(&output.stdout)
                .unwrap_or_else(|error| panic!("loot {command}: {error}"));
            let mut fields = Fields::new();
            collect_fields(String::new(), &json, &mut fields);
            for line in released_fields {
                if let Some(found) = difference(line, &fields) {
                    report(line, found);
                }
            }
        }
    }
    assert_none(&differences);
}
