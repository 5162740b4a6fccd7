//! Edits that add and move whole parts of a file.

use bevy_loot_cli::editing;
use bevy_loot_core::format::{Syntax, TableFile};
use proptest::{
    collection::vec,
    prelude::*,
    sample::Index,
    test_runner::{Config, RngSeed},
};
use serde_json::{Value, json};

use crate::edits::{check, first, insert, refuses, remove, replaces, set, try_edit, unset};

fn put(path: Value, key: &str, value: Value) -> Value {
    json!({"op": "set_value", "path": path, "key": key, "value": value})
}

fn carry(path: Value, list: Value, to: usize) -> Value {
    json!({"op": "move", "path": path, "list": list, "to": to})
}

fn after_all(format: &str, text: &str, edits: impl IntoIterator<Item = Value>) -> String {
    edits.into_iter().fold(text.to_owned(), |text, edit| {
        try_edit(format, &text, edit.clone())
            .unwrap_or_else(|error| panic!("{edit}\n{text}\n{error}"))
    })
}

fn document(format: &str, text: &str) -> Value {
    json!(
        TableFile::parse(&*format!("t.loot.{format}"), text)
            .unwrap()
            .document()
    )
}

/// The edits that build `value` one key at a time, as the page does.
fn edits_for(path: &[Value], value: &Value, edits: &mut Vec<Value>) {
    let typed = |value: &Value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
    };
    let inside = |step: Value| [path, &[step]].concat();
    for (key, value) in value.as_object().unwrap() {
        let here = inside(json!(key));
        match value {
            Value::Array(names) if names.first().is_some_and(Value::is_string) => {
                let names = Vec::from_iter(names.iter().map(typed));
                edits.push(set(json!(path), key, &names.join(", ")));
            }
            Value::Array(entries) => {
                for (index, entry) in entries.iter().enumerate() {
                    let start = match entry {
                        Value::Array(pair) => Value::from_iter(pair.iter().map(typed)),
                        _ if key == "patches" => json!({"table": "x", "note": "new"}),
                        _ => json!({"note": "new"}),
                    };
                    edits.push(insert(json!(here), index, start));
                    if entry.is_object() {
                        let entry_path = [&here[..], &[json!(index)]].concat();
                        edits.push(unset(json!(entry_path), "note"));
                        edits_for(&entry_path, entry, edits);
                    }
                }
            }
            Value::Object(keys) => {
                // These have keys that they cannot be without.
                let required = ["min", "max", "total"].into_iter();
                let required = required.filter_map(|key| Some((key, typed(keys.get(key)?))));
                let start = Value::from_iter(required);
                if start != json!({}) || keys.is_empty() {
                    edits.push(put(json!(path), key, start));
                }
                edits_for(&here, value, edits);
            }
            single => edits.push(set(json!(path), key, &typed(single))),
        }
    }
}

#[test]
fn every_shipped_table_can_be_built_from_a_new_one_in_each_format() {
    let pattern = concat!(env!("CARGO_MANIFEST_DIR"), "/../../assets/**/*.loot.ron");
    let mut count = 0;
    for file in glob::glob(pattern).unwrap() {
        let mut wanted = document("ron", &std::fs::read_to_string(file.unwrap()).unwrap());
        let mut edits = Vec::new();
        edits_for(&[], &wanted, &mut edits);
        if wanted["drops"].is_null() {
            wanted["drops"] = json!([]);
        }
        // Each file takes one format in turn, to keep this quick.
        let (syntax, format) = [
            (Syntax::Ron, "ron"),
            (Syntax::Json, "json"),
            (Syntax::Toml, "toml"),
        ][count % 3];
        let built = after_all(format, editing::new_table(syntax).unwrap(), edits);
        assert_eq!(document(format, &built), wanted, "{built}");
        count += 1;
    }
    assert!(count > 15);
}

#[test]
fn new_parts_are_laid_out_as_a_person_would() {
    let edits = || {
        [
            put(json!(["pity"]), "a b", json!({"hard": "50"})),
            put(json!(["pity"]), "c", json!({"items": "1001"})),
            insert(json!(["drops"]), 0, json!({"pick": [{"item": "axe"}]})),
            insert(
                json!(["drops", 0, "props", "cut", "choose"]),
                0,
                json!(["fine", "3"]),
            ),
            set(json!(["drops", 0, "props", "cut", "choose", 0]), "1", "4"),
        ]
    };
    let new = |syntax, format| after_all(format, editing::new_table(syntax).unwrap(), edits());
    let ron = r#"(
    pity: {
        "a b": (hard: 50),
        "c": (items: ["1001"]),
    },
    drops: [
        (props: {"cut": (choose: [("fine", 4)])}, pick: [
            (item: "axe"),
        ]),
    ],
)
"#;
    assert_eq!(new(Syntax::Ron, "ron"), ron);
    let toml = new(Syntax::Toml, "toml");
    assert!(
        toml.ends_with("\n[pity]\n\"a b\" = { hard = 50 }\nc = { items = [\"1001\"] }\n"),
        "{toml}"
    );
    assert_eq!(document("toml", &toml), document("ron", ron));
    assert_eq!(
        document("json", &new(Syntax::Json, "json")),
        document("ron", ron)
    );
}

#[test]
fn a_counter_is_added_beside_those_of_each_toml_style() {
    for old in [
        "[pity.a]\nhard = 9\n",
        "pity.a.hard = 9\n",
        "pity = { a = { hard = 9 } }\n",
        "[pity]\na.hard = 9\n",
    ] {
        let new = after_all(
            "toml",
            old,
            [put(json!(["pity"]), "b", json!({"hard": "5"}))],
        );
        assert_eq!(
            document("toml", &new)["pity"],
            json!({"a": {"hard": 9}, "b": {"hard": 5}})
        );
        let last = after_all("toml", &new, [unset(json!(["pity"]), "a")]);
        assert_eq!(document("toml", &last)["pity"], json!({"b": {"hard": 5}}));
    }
}

#[test]
fn a_whole_list_of_items_has_a_line_for_each() {
    let items = put(json!([]), "items", json!({"a": {"value": "1"}, "b": {}}));
    let new = "{\n  \"items\": {\n    \"a\": { \"value\": 1 },\n    \"b\": {}\n  },\n  \"drops\": []\n}\n";
    check(
        "json",
        editing::new_table(Syntax::Json).unwrap(),
        items,
        new,
    );
}

#[test]
fn the_last_item_takes_its_list_along() {
    let old = r#"(items: {"a": (value: 1)}, drops: [(item: "a")])"#;
    check(
        "ron",
        old,
        unset(json!(["items"]), "a"),
        r#"(drops: [(item: "a")])"#,
    );
}

#[test]
fn a_rule_moves_into_a_group_and_out_with_its_comments() {
    let outside = "(drops: [\n  // Rare.\n  (\n    item: \"a\",\n  ), // Keep.\n  (pick: [\n    (item: \"b\", weight: 2),\n  ]),\n])";
    let inside = "(drops: [\n  (pick: [\n    (item: \"b\", weight: 2),\n    // Rare.\n    (\n      item: \"a\",\n    ), // Keep.\n  ]),\n])";
    check(
        "ron",
        outside,
        carry(first(), json!(["drops", 1, "pick"]), 1),
        inside,
    );
    let entry = |index| json!(["drops", 0, "pick", index]);
    check("ron", inside, carry(entry(1), json!(["drops"]), 0), outside);
    let moved = after_all("ron", inside, [carry(entry(0), json!(["drops"]), 1)]);
    assert_eq!(document("ron", &moved)["drops"][1], json!({"item": "b"}));
    refuses(
        "ron",
        inside,
        carry(first(), json!(["drops", 0, "pick"]), 0),
        "into itself",
    );

    let old = "# Rare.\n[[drops]]\nitem = 'a' # Keep.\nchance = 0.50\n\n[[drops]]\n[[drops.all]]\nitem = 'b'\n";
    let new = "[[drops]]\n[[drops.all]]\nitem = 'b'\n# Rare.\n# Keep.\n[[drops.all]]\nitem = 'a'\nchance = 0.50\n";
    check(
        "toml",
        old,
        carry(first(), json!(["drops", 1, "all"]), 1),
        new,
    );
}

#[test]
fn a_sheet_gets_a_pick_and_rows_move_in_and_out_of_it() {
    let old = "item,chance\ngold,\nhat,5%\n";
    let pick = json!({"rolls": "2", "pick": [{"item": "axe", "weight": "3"}]});
    let new =
        "# group: group1, rolls=2\nitem,chance,group,weight\ngold,,,\nhat,5%,,\naxe,,group1,3\n";
    check("csv", old, insert(json!(["drops"]), 2, pick), new);
    let moved = new.replace("gold,,,\n", "") + "gold,,group1,1\n";
    check(
        "csv",
        new,
        carry(first(), json!(["drops", 2, "pick"]), 1),
        &moved,
    );
    let entry = |index| json!(["drops", 1, "pick", index]);
    check(
        "csv",
        &moved,
        carry(entry(1), json!(["drops"]), 0),
        &new.replace("gold,,,", "gold,,,always"),
    );
    refuses(
        "csv",
        new,
        carry(json!(["drops", 2, "pick", 0]), json!(["drops"]), 0),
        "at least one row",
    );
    let inner = insert(
        json!(["drops", 2, "pick"]),
        0,
        json!({"pick": [{"item": "a"}]}),
    );
    refuses("csv", new, inner, "a group inside a group");
}

#[test]
fn a_sheet_holds_each_kind_of_definition_and_gives_it_up_again() {
    let old = "item,weight\naxe,3\nbow,1\n";
    let axe = || json!(["drops", 0, "pick", 0]);
    let inside = |mut path: Value, key: &str| {
        path.as_array_mut().unwrap().push(json!(key));
        path
    };
    let built = after_all(
        "csv",
        old,
        [
            set(json!([]), "name", "Camp"),
            set(json!([]), "rarities", "common, rare"),
            set(json!(["facts"]), "level", "3"),
            set(json!(["facts"]), "biome", "bog"),
            put(
                json!(["pity"]),
                "camp",
                json!({"hard": "9", "items": "bow"}),
            ),
            put(json!(["variables"]), "axes", json!({"max": "5"})),
            put(json!(["decks"]), "box", json!({})),
            put(json!(["stock"]), "relics", json!({"total": "7"})),
            set(json!(["stock", "relics"]), "total", "8"),
            insert(
                json!(["goals"]),
                0,
                json!({"item": "bow", "p90_max": "9", "with": {"level": "4"}}),
            ),
            set(first(), "pity", "camp"),
            put(first(), "at_least", json!({"items": "bow"})),
            set(inside(first(), "at_least"), "count", "2"),
            set(inside(axe(), "update"), "axes", "axes + 1"),
            set(inside(axe(), "with"), "biome", "cave"),
        ],
    );
    let expected = r#"(
        name: "Camp", rarities: ["common", "rare"], facts: {"level": 3, "biome": "bog"},
        pity: {"camp": (hard: 9, items: ["bow"])}, variables: {"axes": (max: 5)}, decks: {"box": ()},
        stock: {"relics": (total: 8)}, goals: [(item: "bow", p90_max: 9, with: {"level": 4})],
        drops: [(pity: "camp", at_least: (items: ["bow"], count: 2), pick: [
            (item: "axe", weight: 3, update: {"axes": "axes + 1"}, with: {"biome": "='cave'"}),
            (item: "bow", weight: 1),
        ])],
    )"#;
    assert_eq!(
        document("csv", &built),
        document("ron", expected),
        "{built}"
    );

    let emptied = after_all(
        "csv",
        &built,
        [
            unset(first(), "at_least"),
            unset(first(), "pity"),
            unset(inside(axe(), "update"), "axes"),
            unset(axe(), "with"),
            remove(json!(["goals", 0])),
            unset(json!(["stock"]), "relics"),
            unset(json!(["decks"]), "box"),
            unset(json!(["variables"]), "axes"),
            unset(json!(["pity"]), "camp"),
            unset(json!(["facts"]), "level"),
            unset(json!(["facts"]), "biome"),
            unset(json!([]), "name"),
            unset(json!([]), "rarities"),
        ],
    );
    assert_eq!(emptied, "item,weight,update,with\naxe,3,,\nbow,1,,\n");

    let table = "item,weight,in_table\naxe,3,\nbow,1,\nnothing,,gems\n";
    check("csv", old, put(json!(["tables"]), "gems", json!([])), table);
    replaces(
        "csv",
        table,
        unset(json!(["tables"]), "gems"),
        "nothing,,gems\n",
        "",
    );
    refuses(
        "csv",
        old,
        set(inside(axe(), "props"), "cut", "1"),
        "no place",
    );
    refuses(
        "csv",
        old,
        put(json!(["pity"]), "a, hard=1", json!({"hard": "2"})),
        "cannot hold",
    );
}

#[test]
fn a_mapping_is_written_with_a_line_for_each_column() {
    let columns = || json!(["sheet", "columns"]);
    let built = after_all(
        "ron",
        "(\n    drops: [],\n)\n",
        [
            set(json!(["sheet"]), "path", "a.xlsx"),
            unset(json!([]), "drops"),
            put(json!(["sheet"]), "tabs", json!(["2024", "a, b"])),
            set(columns(), "note", "item"),
            set(columns(), "Rate \"%\"", "chance (%)"),
            set(json!(["sheet", "values", "weight"]), "", "1"),
        ],
    );
    let expected = r#"(
    sheet: (
        path: "a.xlsx",
        values: {
            "weight": {"": 1},
        },
        columns: {
            "note": "item",
            "Rate \"%\"": "chance (%)",
        },
        tabs: ["2024", "a, b"],
    ),
)
"#;
    assert_eq!(built, expected);
}

/// The path of every list of rules in `list`, itself included.
fn lists(path: Vec<Value>, list: &Value, all: &mut Vec<Vec<Value>>) {
    for (index, rule) in list.as_array().unwrap().iter().enumerate() {
        if !rule["all"].is_null() {
            lists(
                [&path[..], &[json!(index), json!("all")]].concat(),
                &rule["all"],
                all,
            );
        }
    }
    all.push(path);
}

fn list_at<'a>(document: &'a mut Value, path: &[Value]) -> &'a mut Vec<Value> {
    let pointer = String::from_iter(path.iter().map(|step| format!("/{step}").replace('"', "")));
    document
        .pointer_mut(&pointer)
        .unwrap()
        .as_array_mut()
        .unwrap()
}

proptest! {
    #![proptest_config(Config { cases: 150, rng_seed: RngSeed::Fixed(33), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_series_of_moves_keeps_every_rule_and_comment(layout in 0..3usize, moves in vec(any::<[Index; 4]>(), 1..6)) {
        let (format, start) = [
            ("ron", "(drops: [\n // <1>\n (item: \"a\"), // <2>\n (all: [(item: \"b\"), (all: [])]),\n (all: [\n  (item: \"c\"), // <3>\n ]),\n])"),
            ("toml", "# <1>\n[[drops]]\nitem = 'a' # <2>\n[drops.props]\ncut = 1\n[[drops]]\nall = [{ item = 'b' }, { all = [] }]\n[[drops]]\n# <3>\n[[drops.all]]\nitem = 'c'\n"),
            ("json", r#"{"drops":[{"item":"a"},{"all":[{"item":"b"},{"all":[]}]},{"all":[{"item":"c"}]}]}"#),
        ][layout];
        let mut text = start.to_owned();
        let mut model = document(format, start);
        for [source, index, target, to] in moves {
            let mut all = Vec::new();
            lists(vec![json!("drops")], &model["drops"], &mut all);
            let (source, target) = (source.get(&all), target.get(&all));
            let length = list_at(&mut model, source).len();
            let path = [&source[..], &[json!(index.index(length.max(1)))]].concat();
            if length == 0 || target.starts_with(&path) {
                continue;
            }
            // A gap holds the rule's place, so that the target's path stays as it is.
            let rule = list_at(&mut model, source)[index.index(length)].take();
            let entries = list_at(&mut model, target);
            let others = Vec::from_iter((0..entries.len()).filter(|at| !entries[*at].is_null()));
            let to = to.index(others.len() + 1);
            entries.insert(others.get(to).copied().unwrap_or(entries.len()), rule);
            model = model.to_string().replace("null,", "").replace(",null", "").replace("null", "").parse().unwrap();

            text = after_all(format, &text, [carry(json!(path), json!(target), to)]);
            prop_assert_eq!(&document(format, &text), &model);
            for mark in ["<1>", "<2>", "<3>"] {
                prop_assert_eq!(text.matches(mark).count(), start.matches(mark).count(), "{}", text);
            }
        }
    }
}
