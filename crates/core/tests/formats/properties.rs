//! Seeded properties: no bytes make a parser panic, and a table means the same in every format.

use bevy_loot_core::{
    Encounter, LootSave, Roller,
    format::{Document, Rule, TableFile},
};
use proptest::{
    collection::vec,
    option,
    prelude::*,
    sample::{Index, select},
    test_runner::{Config, RngSeed},
};

use crate::support::*;

const FORMATS: [&str; 5] = ["ron", "json", "toml", "csv", "tsv"];

const SAMPLES: [(&str, &str); 4] = [
    (
        "ron",
        "(facts: {\"x\": 1}, /* c */ drops: [\n(rolls: \"1-2\", pick: [(item: r#\"剑\"#, weight: \"x * 2\"), // c\n(nothing: true)]),\n(table: \"#t\", when: \"x > 0 && 'a' != 'b'\")], tables: {\"t\": [(item: \"b\", chance: \"1/3\")]})",
    ),
    (
        "json",
        include_str!("../../../../assets/loot/elite_camp.loot.json"),
    ),
    (
        "toml",
        "note = '''a\nb'''\n[[drops]] # c\nitem = \"剑\"\nchance = \"2.5%\"\namount = {min = 1, max = \"players + 1\"}\n",
    ),
    (
        "csv",
        include_str!("../../../../assets/loot/bog_witch.loot.csv"),
    ),
];

/// What the parsers branch on.
const PIECES: &[&str] = &[
    "\"",
    "'",
    "\\",
    ",",
    ";",
    "\t",
    "\n",
    "\r",
    " ",
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    ":",
    "=",
    "#",
    "//",
    "/*",
    "*/",
    "r#",
    "/",
    "%",
    "‰",
    "-",
    "~",
    ".",
    "..=",
    "0",
    "1",
    "000",
    "1e9",
    "“",
    "”",
    "，",
    "１",
    "剑",
    "\u{200B}",
    "\u{FEFF}",
    "\u{3000}",
    "item",
    "sep=",
    "# include:",
    "May",
    " in ",
    "luck",
    "min(",
    "if(",
    "&&",
    "!",
    "≥",
    "Some(",
    "None",
    "18446744073709551615",
];

fn pieces(most: usize) -> impl Strategy<Value = String> {
    vec(select(PIECES), 0..most).prop_map(|pieces| pieces.concat())
}

/// It loads and rolls, or each diagnostic has a place and renders.
fn survives(format: &str, bytes: &[u8]) {
    let (table, diagnostics) = load(format, bytes);
    for diagnostic in diagnostics.iter() {
        assert!(diagnostic.line >= 1 && diagnostic.column >= 1);
        assert!(
            !diagnostic
                .render(false)
                .contains(|c: char| c.is_control() && c != '\n')
        );
    }
    match table {
        Ok(table) => drop(Roller::new(1u64).roll(&table, &mut Encounter::default())),
        Err(errors) => assert!(!errors.is_empty()),
    }
}

#[derive(Clone, Debug)]
struct Row {
    item: String,
    /// In hundredths.
    weight: Option<u32>,
    one_in: Option<u32>,
    amount: (u64, u64),
    note: String,
}

fn row() -> impl Strategy<Value = Row> {
    let amount = (1..50u64, 0..5u64).prop_map(|(min, more)| (min, min + more));
    (
        "[b-hé剑][a-z ,;\"'é剑]{0,5}[x-z]",
        option::of(1..500_000u32),
        option::of(1..5000u32),
        amount,
        "[a-z][a-z,;\"\\\\\n\t#]{0,8}[a-z]",
    )
        .prop_map(|(item, weight, one_in, amount, note)| Row {
            item,
            weight,
            one_in,
            amount,
            note,
        })
}

fn document(rows: &[Row]) -> Document {
    let rule = |row: &Row| {
        let mut rule = Rule::item(&row.item).with_amount(row.amount.0..=row.amount.1);
        rule.weight = row.weight.map(|weight| (f64::from(weight) / 100.0).into());
        rule.chance = row.one_in.map(|one_in| format!("1/{one_in}").into());
        rule.note = Some(row.note.clone());
        rule
    };
    let mut drops: Vec<_> = rows
        .iter()
        .filter(|row| row.weight.is_none())
        .map(rule)
        .collect();
    if let Some(first) = rows.iter().position(|row| row.weight.is_some()) {
        drops.insert(
            first,
            Rule::pick(rows.iter().filter(|row| row.weight.is_some()).map(rule)),
        );
    }
    Document::new(drops)
}

fn sheet(rows: &[Row], separator: u8, decimal_mark: char) -> Vec<u8> {
    let mut writer = csv::WriterBuilder::new()
        .delimiter(separator)
        .from_writer(Vec::from("# columns: chance=chance\n"));
    writer
        .write_record(["item", "weight", "chance", "min", "max", "note"])
        .unwrap();
    for Row {
        item,
        weight,
        one_in,
        amount,
        note,
    } in rows
    {
        let weight = weight
            .map(|weight| format!("{}{decimal_mark}{:02}", weight / 100, weight % 100))
            .unwrap_or("always".to_owned());
        let chance = one_in
            .map(|one_in| format!("1/{one_in}"))
            .unwrap_or_default();
        writer
            .write_record([
                item,
                &weight,
                &chance,
                &amount.0.to_string(),
                &amount.1.to_string(),
                note,
            ])
            .unwrap();
    }
    writer.into_inner().unwrap()
}

fn config(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..Config::default()
    }
}

proptest! {
    #![proptest_config(config(1500))]

    #[test]
    fn no_bytes_make_a_parser_panic(bytes in vec(any::<u8>(), 0..64), text in pieces(24)) {
        for bytes in [&bytes, text.as_bytes()] {
            FORMATS.iter().for_each(|format| survives(format, bytes));
            prop_assert!(LootSave::from_json(bytes).is_err());
        }
    }

    #[test]
    fn no_edit_of_a_good_file_makes_a_parser_panic(
        (format, text) in select(&SAMPLES[..]),
        edits in vec((any::<Index>(), 0..4usize, pieces(3)), 1..4),
    ) {
        let mut text = text.to_owned();
        for (place, removed, added) in edits {
            let start = text.floor_char_boundary(place.index(text.len()));
            text.replace_range(start..text.floor_char_boundary(start + removed), &added);
        }
        survives(format, text.as_bytes());
    }

    #[test]
    fn no_value_makes_a_parser_panic(key in select(&["chance", "weight", "amount", "when"][..]), value in pieces(8)) {
        survives("json", serde_json::json!({"drops": [{"pick": [{"item": "a", key: value}]}]}).to_string().as_bytes());
        survives("csv", format!("item;{key}\na;\"{}\"\n", value.replace('"', "\"\"")).as_bytes());
    }
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn a_table_means_the_same_in_every_format(rows in vec(row(), 1..8)) {
        let document = document(&rows);
        let files = [
            ("ron", ron::to_string(&document).unwrap().into_bytes()),
            ("json", serde_json::to_vec(&document).unwrap()),
            ("toml", toml::to_string(&document).unwrap().into_bytes()),
            ("csv", sheet(&rows, b',', '.')),
            ("csv", sheet(&rows, b';', ',')),
            ("tsv", sheet(&rows, b'\t', '.')),
        ];
        let expected = figures_of(&bevy_loot_core::Table::from_document("test", document.clone()).unwrap());
        for (format, bytes) in files {
            let file = TableFile::parse(format!("a.loot.{format}").as_str(), &bytes).unwrap();
            prop_assert_eq!(file.document(), &document);
            let (table, warnings) = load(format, &bytes);
            // Some of these ids have a `;` or a `,` in them.
            prop_assert!(warnings.iter().all(|found| found.message.contains("looks like a list")), "{warnings}");
            prop_assert_eq!(&figures_of(&table.unwrap()), &expected);
        }
    }
}

#[test]
fn the_samples_that_are_edited_are_good() {
    for (format, text) in SAMPLES {
        load(format, text).0.unwrap();
    }
}
