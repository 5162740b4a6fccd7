//! The manifests here must follow the root's.

use std::process::Command;

use serde_json::{Value, json};

/// What needs the command, or crates that go with Bevy 0.19.
const ROOT_ONLY: [&str; 4] = ["cli", "demo", "ecosystem_tests", "replicon_example"];

/// A package as cargo sees it, with all that it inherits.
fn package(manifest: &str, name: &str) -> Value {
    let output = Command::new(env!("CARGO"))
        .args([
            "metadata",
            "--no-deps",
            "--format-version=1",
            "--manifest-path",
            manifest,
        ])
        .output()
        .unwrap();
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let mut packages = metadata["packages"].as_array().unwrap().iter();
    packages
        .find(|package| package["name"] == name)
        .unwrap()
        .clone()
}

fn features(package: &Value) -> Vec<(&str, Vec<&str>)> {
    let is_shared = |name: &&str| {
        !ROOT_ONLY.contains(name) && *name != "bevy_0_20" && !name.starts_with("bevy_loot_cli")
    };
    let features = package["features"].as_object().unwrap().iter();
    features
        .filter(|(name, _)| is_shared(&name.as_str()))
        .map(|(name, list)| {
            let list = list.as_array().unwrap().iter().filter_map(Value::as_str);
            (name.as_str(), list.filter(is_shared).collect())
        })
        .collect()
}

/// The dependencies that the shared features can use. Bevy's own crates have no version.
fn dependencies(package: &Value) -> Vec<Value> {
    let turned_on: Vec<_> = features(package)
        .into_iter()
        .flat_map(|(_, list)| list)
        .collect();
    let dependencies = package["dependencies"].as_array().unwrap().iter();
    dependencies
        .filter_map(|dependency| {
            let name = dependency["name"].as_str()?.trim_end_matches("_0_20");
            let is_used =
                dependency["optional"] == false || turned_on.contains(&&*format!("dep:{name}"));
            let version = (!name.starts_with("bevy")).then(|| &dependency["req"]);
            let keys = ["optional", "uses_default_features", "features", "target"];
            (dependency["kind"].is_null() && is_used)
                .then(|| json!([name, version, keys.map(|key| &dependency[key])]))
        })
        .collect()
}

#[test]
fn they_have_the_roots_version_features_and_dependencies() {
    for name in ["bevy_loot", "bevy_loot_core"] {
        let own = package("Cargo.toml", &format!("{name}_0_20"));
        let root = package("../Cargo.toml", name);
        for key in ["version", "edition", "license"] {
            assert_eq!(own[key], root[key], "{name}");
        }
        assert_eq!(features(&own), features(&root), "{name}");
        assert_eq!(dependencies(&own), dependencies(&root), "{name}");
    }
}
