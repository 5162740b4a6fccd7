//! This manifest must follow the root's.

use toml::{Table, Value};

/// Bevy, and the crates whose versions go with it.
const MOVES_WITH_BEVY: [&str; 3] = ["bevy", "bevy_common_assets", "ron"];

fn without_version(dependency: &Value) -> Table {
    let mut keys = dependency.as_table().cloned().unwrap_or_default();
    keys.remove("version");
    keys
}

#[test]
fn it_has_the_roots_version_features_and_dependencies() {
    let [own, root] = [
        include_str!("../Cargo.toml"),
        include_str!("../../Cargo.toml"),
    ]
    .map(|text| text.parse::<Table>().unwrap());
    assert_eq!(own["package"]["version"], root["package"]["version"]);
    for feature in [
        "default",
        "hot_reload",
        "inspector",
        "workbooks",
        "sqlite",
        "postgres",
    ] {
        assert_eq!(
            own["features"][feature], root["features"][feature],
            "{feature}"
        );
    }
    for (name, dependency) in own["dependencies"].as_table().unwrap() {
        let roots = &root["dependencies"][name];
        if MOVES_WITH_BEVY.contains(&name.as_str()) {
            assert_eq!(
                without_version(dependency),
                without_version(roots),
                "{name}"
            );
        } else {
            assert_eq!(dependency, roots, "{name}");
        }
    }
}
