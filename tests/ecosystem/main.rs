//! The plugin beside the real crates that games use with it.

mod loading_screen;
#[cfg(feature = "pickups")]
mod pickups;
mod remote;
mod rollback;
mod scenes;
mod states;
#[expect(dead_code, reason = "the tests of the plugin use the rest")]
#[path = "../plugin/support.rs"]
mod support;

/// It uses every kind of state. Each kill drops one stack of gold.
const CAMP: &str = r#"(
    facts: {"level": 1},
    pity: {"gem": (hard: 7)},
    stock: {"lanterns": (total: 2, repeat_seconds: 1)},
    variables: {"pelts": (max: 30)},
    decks: {"box": ()},
    drops: [
        (item: "gold", amount: "1-1000000"),
        (item: "gem", chance: "5%", pity: "gem"),
        (item: "lantern", chance: "20%", stock: "lanterns"),
        (item: "pelt", when: "pelts < 30", chance: "50%", update: {"pelts": "pelts + 1"}),
        (item: "key", chance: "20%", skip_owned: true),
        (item: "crown", when: "first_kill"),
        (item: "medal", when: "level > 1"),
        (deck: "box", pick: [(item: "toy", weight: 3), (item: "doll", weight: 2)]),
    ],
)"#;
