//! `analysis::overview`, and the sources of all items at once.

use bevy_loot_core::{
    Library,
    analysis::{self, Effort, Overview, Scenario, Sequential},
};
use serde_json::json;

fn library(files: &[(&str, &str)]) -> Library {
    let mut library = Library::default();
    for (path, text) in files {
        library.insert_bytes(*path, text);
    }
    library.link();
    library
}

fn overview(library: &Library, effort: Effort) -> Overview {
    let files = library.files().collect();
    analysis::overview(library, &files, &Scenario::default(), effort, &Sequential)
}

const ITEMS: &str = r#"(items: {
    "gold": (value: 2), "crown": (name: "Crown", rarity: "epic", value: 400), "bag": (opens: "caves/ogre.loot.ron#bag"),
})"#;
const OGRE: &str = r#"(
    name: "Ogre", include: ["/items.loot.ron"],
    drops: [(item: "gold", amount: "10-20"), (item: "crown", chance: "1/40"), (item: "bag", chance: "1/2")],
    tables: {"bag": [(item: "crown", chance: "1/4")]},
    goals: [(item: "crown", chance_min: "2%", p50_max: 27)],
)"#;

#[test]
fn a_row_has_the_value_the_rarest_item_the_goals_and_the_errors() {
    let library = library(&[
        ("items.loot.ron", ITEMS),
        ("caves/ogre.loot.ron", OGRE),
        ("x/broken.loot.ron", "(drops: ["),
        (
            "x/user.loot.ron",
            r#"(drops: [(table: "broken.loot.ron")])"#,
        ),
        ("x/warned.loot.ron", r#"(drops: [(item: "nothing")])"#),
    ]);
    let overview = overview(&library, Effort::Quick);
    let rows = overview.tables.iter();
    let rows: Vec<_> = rows
        .map(|row| {
            (
                &*row.folder,
                &*row.name,
                row.errors > 0,
                row.warnings,
                row.unit.is_some(),
            )
        })
        .collect();
    assert_eq!(
        rows,
        [
            ("caves", "Ogre", false, 0, true),
            ("caves", "Ogre: bag", false, 0, true),
            ("", "items.loot.ron", false, 0, false),
            ("x", "broken.loot.ron", true, 0, false),
            ("x", "user.loot.ron", true, 0, false),
            ("x", "warned.loot.ron", false, 1, true),
        ]
    );
    let ogre = json!(overview.tables[0]);
    // 15 × 2 + 400 / 40.
    assert_eq!(ogre["value"]["text"], "40");
    assert_eq!(ogre["rarest"]["name"], "Crown");
    assert_eq!(ogre["rarest"]["rarity"], "epic");
    assert_eq!(ogre["rarest"]["chance"]["text"], "2.5%");
    // 1 − (39/40)^27 is 49.5%.
    assert_eq!(
        ogre["goals"],
        json!({"met": 1, "missed": 1, "undecided": 0})
    );
    assert_eq!(ogre["problem"]["line"], 5);
    assert_eq!(ogre["is_final"], true);
    let items: Vec<_> = overview.items.iter().map(|item| item.id.as_str()).collect();
    assert_eq!(items, ["bag", "crown", "gold", "nothing"]);
}

#[test]
fn a_quick_row_of_a_large_table_is_an_estimate_and_says_so() {
    let entries: String = (1..=14)
        .map(|weight| format!(r#"(item: "i{weight}", weight: {weight}),"#))
        .collect();
    let text = format!(
        r#"(drops: [(rolls: 7, unique_items: true, all: [(pick: [{entries}])])], goals: [(item: "i1", chance_min: "1%")])"#
    );
    let library = library(&[("t.loot.ron", &text)]);
    let [quick, full] =
        [Effort::Quick, Effort::Full].map(|effort| overview(&library, effort).tables.remove(0));
    assert!(!quick.is_final && full.is_final);
    assert_eq!((quick.goals.undecided, full.goals.met), (1, 1));
    let [quick, full] = [quick, full].map(|row| row.rarest.unwrap().chance);
    assert!(quick.text.starts_with('~') && full.figure.exact);
    let interval = quick.figure.interval;
    assert!((interval.low..interval.high).contains(&full.figure.value));
}

#[test]
fn every_item_has_its_sources_also_through_bags() {
    let library = library(&[("items.loot.ron", ITEMS), ("caves/ogre.loot.ron", OGRE)]);
    let sources = analysis::sources_by_item(&library, &Scenario::default(), 10, &Sequential);
    assert_eq!(sources.len(), 3);
    let crown = &sources[&"crown".into()].sources;
    let expected = [(0, 1.0 / 4.0), (1, 1.0 - (7.0 / 8.0) * (39.0 / 40.0))];
    assert_eq!(crown.len(), expected.len());
    for (source, (bags, chance)) in crown.iter().zip(expected) {
        assert!(source.via.len() == bags && (source.chance - chance).abs() < 1e-12);
    }
}

#[test]
fn of_too_many_sources_the_likeliest_are_kept() {
    let monster = |odds| format!(r#"(drops: [(table: "world.loot.ron", chance: "1/{odds}")])"#);
    let library = library(&[
        ("a.loot.ron", &monster(8)),
        ("b.loot.ron", &monster(2)),
        ("c.loot.ron", &monster(4)),
        ("world.loot.ron", r#"(drops: [(item: "gem")])"#),
    ]);
    let sources = analysis::sources_by_item(&library, &Scenario::default(), 3, &Sequential);
    let gem = &sources[&"gem".into()];
    assert!(!gem.is_complete);
    let chances = gem.sources.iter().map(|source| source.chance);
    assert_eq!(Vec::from_iter(chances), [1.0, 0.5, 0.25]);
}
