//! Random values, picks by tag and owned counts, in every format.

use bevy_loot_core::{Actor, Encounter, state::OwnedItems};

use crate::support::{assert_says, error, load_all};

const ITEMS: &str = r#"(
    facts: {"size": 1},
    items: {"axe": (tags: ["weapon"], weight: 3), "bow": (tags: ["weapon"]), "ore": (), "gem": ()},
)"#;

const RON: &str = r#"(include: ["items.loot.ron"], drops: [
    (item: "ore", with: {"size": "=uniform(1, 3)"}, chance: "size / 3", amount: "=size"),
    (item: "gem", amount: "=binomial(owned('axe'), 1/2)"),
    (pick_items: (tags: ["weapon"]), skip_owned: 2),
])"#;

const JSON: &str = r#"{"include": ["items.loot.ron"], "drops": [
    {"item": "ore", "with": {"size": "=uniform(1, 3)"}, "chance": "size / 3", "amount": "=size"},
    {"item": "gem", "amount": "=binomial(owned('axe'), 1/2)"},
    {"pick_items": {"tags": ["weapon"]}, "skip_owned": 2}
]}"#;

const TOML: &str = r#"include = ["items.loot.ron"]
drops = [
    { item = "ore", with.size = "=uniform(1, 3)", chance = "size / 3", amount = "=size" },
    { item = "gem", amount = "=binomial(owned('axe'), 1/2)" },
    { pick_items.tags = ["weapon"], skip_owned = 2 },
]"#;

const CSV: &str = r#"# include: items.loot.ron
Item,Pick Items,With,Chance,Amount,Skip Owned
ore,,"size = uniform(1, 3)",size / 3,'=size,
gem,,,always,"'=binomial(owned('axe'), 1/2)",no
,weapon,,always,1,2"#;

const TSV: &str = "# include: items.loot.ron
item\tpick_items\twith\tchance\tamount\tskip_owned
ore\t\tsize = uniform(1,3)\tsize / 3\t=size\t0.0
gem\t\t\talways\t=binomial(owned('axe'),50%)\t
\tweapon\t\talways\t\t2.0";

#[test]
fn every_format_has_the_same_odds() {
    for (format, text) in [
        ("ron", RON),
        ("json", JSON),
        ("toml", TOML),
        ("csv", CSV),
        ("tsv", TSV),
    ] {
        let name = format!("t.loot.{format}");
        let (table, diagnostics) = load_all(&[
            (&name, text.as_bytes()),
            ("items.loot.ron", ITEMS.as_bytes()),
        ]);
        assert!(diagnostics.is_empty(), "{diagnostics}");
        let table = table.unwrap();
        for (axes, bow) in [(1, 0.25), (2, 1.0)] {
            let mut owned = OwnedItems::default();
            owned.add("axe", axes);
            let odds = table.odds(&Encounter::by(Actor::player().with_owned(owned)));
            for (item, mean) in [
                ("ore", 14.0 / 9.0),
                ("gem", axes as f64 / 2.0),
                ("bow", bow),
            ] {
                let found = odds.item(item).unwrap().mean;
                assert!((found - mean).abs() < 1e-12, "{format}: {item} {found}");
            }
        }
    }
}

#[test]
fn a_mistake_in_a_sheet_names_its_cell() {
    for (sheet, parts) in [
        (
            "item,chance\nore,\"1 / uniform(1, 3)\"",
            ["2:10", "use `with`"],
        ),
        ("item,skip_owned\nore,many", ["2:5", "a whole number"]),
        ("item,pick_items\n,level=3", ["2:2", "is not a tag"]),
        (
            "item;amount\nore;\"=uniform(1;3)\"",
            ["2:16", "a comma separates"],
        ),
    ] {
        assert_says(&error("csv", sheet), &parts);
    }
}
