//! Tables against the game's own types.

use bevy_loot_core::{Encounter, ItemTypes, Library, Roller, Stack};
use serde::{Deserialize, de::DeserializeOwned};

use crate::support::rules;

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Item {
    Potion,
    Gold(u8),
    Xp(f32),
    Keys(Count),
    Weapon {
        kind: Kind,
        #[serde(alias = "tier")]
        level: u8,
        cursed: Option<bool>,
        #[serde(default)]
        affixes: Vec<Affix>,
    },
    Arrows(Arrows),
    Bag {
        contents: Vec<Item>,
    },
    Pair(u8, u8),
    Scroll(Kind),
}

#[derive(Debug, PartialEq, Deserialize)]
struct Count(u16);

#[derive(Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
struct Arrows {
    amount: u32,
    name: String,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Sword,
    Axe,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Affix {
    Keen,
    Life(u8),
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Enemy {
    Bat,
}

fn types_of<T: DeserializeOwned>() -> ItemTypes {
    let mut types = ItemTypes::default();
    types.add::<T>("**").unwrap();
    types
}

/// The first line of each error and warning. A file whose path starts with `mod` is an overlay.
fn messages(types: &ItemTypes, files: &[(&str, &str)]) -> Vec<String> {
    let mut library = Library::default();
    library.check_item_types(types.clone());
    for (path, text) in files {
        library.insert_bytes(*path, text);
        if path.starts_with("mod") {
            library.add_overlay(*path);
        }
    }
    library.link();
    let found = library.diagnostics().into_iter();
    let text = |own: bevy_loot_core::Diagnostic| {
        let help = own.help.map(|help| format!("; {help}")).unwrap_or_default();
        format!("{}:{} {}{help}", own.file, own.column, own.message)
    };
    found.map(text).collect()
}

const GOOD: &str = r##"(
    drops: [
        (item: "potion", amount: 2), (item: "gold", amount: 255), (item: "xp", amount: 7), (item: "keys", amount: 300),
        (table: "#weapons", props: {"tier": 3, "affixes": (stacks: "#affixes")}),
        (item: "arrows", amount: 20, props: {"name": "barbed", "weight": 2}),
        (item: "bag", props: {"contents": (stacks: "#coins")}),
    ],
    tables: {
        "weapons": [(item: "weapon", props: {"kind": (choose: [("axe", 1)])})],
        "affixes": [(item: "keen"), (item: "life", amount: 12)],
        "coins": [(item: "gold", amount: 4)],
    },
)"##;

#[test]
fn ids_amounts_and_props_fill_the_games_enum() {
    assert_eq!(
        messages(&types_of::<Item>(), &[("t.loot.ron", GOOD)]),
        [""; 0]
    );
    let table = crate::support::table(GOOD);
    let mut roller = Roller::new(1);
    let rolled = roller.roll(&table, &mut Encounter::solo());
    let weapon = Item::Weapon {
        kind: Kind::Axe,
        level: 3,
        cursed: None,
        affixes: vec![Affix::Keen, Affix::Life(12)],
    };
    let name = "barbed".to_owned();
    let contents = vec![Item::Gold(4)];
    let expected = [
        Item::Potion,
        Item::Potion,
        Item::Gold(255),
        Item::Xp(7.0),
        Item::Keys(Count(300)),
        weapon,
        Item::Arrows(Arrows { amount: 20, name }),
        Item::Bag { contents },
    ];
    assert_eq!(rolled.to_items::<Item>().unwrap(), expected);
}

#[test]
fn a_table_that_cannot_fill_the_enum_is_refused_at_its_place() {
    let axe = |props: &str| format!(r#"item: "weapon", props: {{"kind": "axe", {props}}}"#);
    let cases = [
        (
            r#"item: "potion", when: "owned('glod') > 1""#.into(),
            r#"(item: "potion", when"#,
            "did you mean `gold`?",
        ),
        (
            r#"item: "glod""#.into(),
            r#""glod""#,
            "`glod` is not in the game's `Item`; did you mean `gold`?",
        ),
        (
            r#"item: "gold", amount: "1-256""#.into(),
            r#""1-256""#,
            "can be 256, and the game's `gold` holds at most 255",
        ),
        (
            r#"scale: 3, all: [(item: "gold", amount: "2d50")]"#.into(),
            r#""2d50""#,
            "can be 300",
        ),
        (
            r#"item: "pair""#.into(),
            r#""pair""#,
            "no table can fill the game's `pair`",
        ),
        (
            r#"item: "scroll""#.into(),
            r#""scroll""#,
            "no table can fill the game's `scroll`",
        ),
        (axe(""), r#""weapon""#, "needs the prop `level`"),
        (
            axe(r#""levle": 1"#),
            r#""levle""#,
            "no field `levle`; did you mean `level`?",
        ),
        (
            axe(r#""level": 1, "curse": true"#),
            r#""curse""#,
            "did you mean `cursed`?",
        ),
        (
            axe(r#""level": "high""#),
            r#""high""#,
            "this is text, and the field `level` of `weapon` takes a whole number from 0 to 255",
        ),
        (axe(r#""level": 1.5"#), "1.5", "this can be 1.5"),
        (axe(r#""level": -1"#), "-1", "this can be -1"),
        (
            axe(r#""level": (range: "1-300")"#),
            "(range",
            "this can be 300",
        ),
        (
            axe(r#""level": (formula: "luck > 1")"#),
            "(formula",
            "this is true or false",
        ),
        (
            axe(r#""level": (value: 1, chance: "1/2")"#),
            r#""1/2""#,
            "always needs a value",
        ),
        (axe(r#""level": 1, "affixes": 2"#), "2}", "takes a list"),
        (
            axe(r##""level": 1, "affixes": (table: "#a")"##),
            r#""kean""#,
            "did you mean `keen`?",
        ),
        (
            r#"item: "weapon", props: {"level": 1, "kind": (choose: [("axe", 1), ("swrod", 1)])}"#
                .into(),
            "(choose",
            "did you mean `sword`?",
        ),
        (
            r#"item: "potion", props: {"name": "a"}, on_success: [(item: "arrows")]"#.into(),
            r#""arrows""#,
            "needs the prop `name`",
        ),
    ];
    let types = types_of::<Item>();
    let described = ItemTypes::from_json(types.to_json()).unwrap();
    for (rule, place, message) in cases {
        let affixes = if rule.contains("#a") {
            r#"(item: "kean")"#
        } else {
            r#"(item: "potion")"#
        };
        let text = format!(r#"(drops: [({rule})], tables: {{"a": [{affixes}]}})"#);
        let found = messages(&types, &[("t.loot.ron", &text)]);
        let start = format!("t.loot.ron:{} ", text.find(place).unwrap() + 1);
        assert!(
            found.len() == 1 && found[0].starts_with(&start) && found[0].contains(message),
            "{text}\n{found:?}"
        );
        assert_eq!(messages(&described, &[("t.loot.ron", &text)]), found);
    }
}

#[test]
fn a_shared_table_may_get_its_props_from_each_table_that_runs_it() {
    let shared = (
        "w.loot.ron",
        r#"(drops: [(item: "weapon", props: {"kind": "axe"})])"#,
    );
    let good = (
        "a.loot.ron",
        r#"(drops: [(table: "w.loot.ron", props: {"level": 1})])"#,
    );
    let bad = ("b.loot.ron", r#"(drops: [(table: "w.loot.ron")])"#);
    let mut library = Library::default();
    library.check_item_types(types_of::<Item>());
    let mut load = |(path, text): (&str, &str)| library.load(path, |_| Ok(text.into())).is_ok();
    assert_eq!([shared, good, bad].map(&mut load), [false, true, false]);
    assert!(load(good));
}

#[test]
fn each_type_is_for_its_own_tables_and_all_share_a_list_and_the_global_rules() {
    let mut types = ItemTypes::default();
    types.add::<Item>("loot/**").unwrap();
    types.add::<Enemy>("waves/*").unwrap();
    let both = r#"(drops: [(item: "bat"), (item: "potion")])"#;
    let files = [
        ("free.loot.ron", both),
        ("loot/deep/a.loot.ron", both),
        (
            "loot/items.loot.ron",
            r#"(items: {"bat": (), "potion": (), "cat": ()})"#,
        ),
        ("waves/a.loot.ron", both),
    ];
    assert_eq!(
        messages(&types, &files),
        [
            "loot/deep/a.loot.ron:17 `bat` is not in the game's `Item`; did you mean `bag`?",
            "loot/items.loot.ron:35 `cat` is not in the game's `Item` or `Enemy`; did you mean `bat`?",
            "waves/a.loot.ron:32 `potion` is not in the game's `Enemy`",
        ]
    );
    let overlay = (
        "mod.loot.ron",
        r#"(global: [(item: "potion"), (item: "candy")])"#,
    );
    assert_eq!(
        messages(&types, &[overlay]),
        ["mod.loot.ron:36 `candy` is not in the game's `Item` or `Enemy`"]
    );
    let error = types.add::<Enemy>("waves**").unwrap_err();
    assert!(error.to_string().starts_with("`waves**` is not a glob"));
}

#[test]
fn types_that_list_no_variants_are_asked_about_each_id() {
    #[derive(Debug, PartialEq, Deserialize)]
    #[serde(untagged)]
    enum Either {
        Kind(Kind),
        Enemy(Enemy),
    }
    #[derive(Debug, PartialEq, Deserialize)]
    enum Open {
        #[serde(other)]
        Other,
    }
    #[derive(Debug, PartialEq, Deserialize)]
    struct Row {
        item: Kind,
        amount: u32,
    }
    let file = [(
        "t.loot.ron",
        r#"(drops: [(item: "axe"), (item: "bat"), (item: "cow")])"#,
    )];
    assert_eq!(messages(&types_of::<Either>(), &file).len(), 1);
    assert_eq!(messages(&types_of::<Open>(), &file).len(), 0);
    assert_eq!(messages(&types_of::<Row>(), &file).len(), 2);
    assert_eq!(
        Stack::new("bat", 1).to_item(),
        Ok(Either::Enemy(Enemy::Bat))
    );
    let (item, amount) = (Kind::Axe, 4);
    assert_eq!(Stack::new("axe", 4).to_item(), Ok(Row { item, amount }));
}

#[test]
fn an_enum_in_the_field_item_gets_the_amount_and_the_props() {
    #[derive(Debug, PartialEq, Deserialize)]
    struct Slot {
        item: Item,
    }
    let item = Item::Gold(25);
    assert_eq!(Stack::new("gold", 25).to_item(), Ok(Slot { item }));
    let file = [(
        "t.loot.ron",
        r#"(drops: [(item: "gold", amount: 255), (item: "gold", amount: 256), (item: "arrows")])"#,
    )];
    let found = messages(&types_of::<Slot>(), &file);
    assert_eq!(found.len(), 2, "{found:?}");
}

#[test]
fn an_amount_from_a_formula_is_split_or_refused_and_never_cut() {
    let roll = |rule: &str| {
        let table = rules(r#"facts: {"n": 600},"#, rule);
        let mut roller = Roller::new(1);
        roller
            .roll(&table, &mut Encounter::solo())
            .to_items::<Item>()
    };
    let gold = [255, 255, 90].map(Item::Gold);
    assert_eq!(roll(r#"(item: "gold", amount: "=n")"#).unwrap(), gold);
    assert!(roll(r#"(item: "potion", amount: "=n * n * n")"#).is_err());
    assert!(Stack::new("gold", 600).to_item::<Item>().is_err());
    let error = roll(r#"(item: "weapon", props: {"kind": "axe", "level": (formula: "n")})"#);
    assert_eq!(
        error.unwrap_err().to_string(),
        "the item `weapon`: a prop is 600, and its field holds 0 to 255"
    );
}

#[test]
fn a_damaged_or_later_description_is_an_error_that_names_the_file() {
    for text in ["{", r#"{"version": 2, "types": []}"#] {
        let error = ItemTypes::from_json(text).unwrap_err().to_string();
        assert!(error.starts_with("loot-types.json"), "{error}");
    }
}
