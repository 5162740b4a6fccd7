//! Spreadsheets.

use bevy_loot_core::format::{SheetColumn, SheetColumns, TableFile};

use crate::support::*;

const CLEAN: [(&str, f64, f64); 2] = [("gold", 0.25, 0.75), ("gem", 0.125, 0.125)];

#[test]
fn the_sample_sheet_has_the_odds_that_its_rows_give() {
    let found = figures(
        "csv",
        include_bytes!("../../../../assets/loot/bog_witch.loot.csv"),
    );
    let expected = [
        ("gold", 1.0, 17.5),
        ("witch_hat", 0.025, 0.025),
        ("bog_root", 0.6, 2.1),
        ("newt_eye", 0.25, 0.5),
        ("healing_potion", 0.075, 0.075),
        ("hex_potion", 0.025, 0.025),
        ("bone_charm", 0.125, 0.125),
        ("moon_charm", 0.025, 0.025),
    ];
    assert_figures(&found, &expected, "bog witch");
}

#[test]
fn rows_form_the_rules_that_the_format_names() {
    let sheet = "item,weight,chance,group,in_table\na,1,,x,\nb,,10%,y,\nc,2,,,\nd,3,,x,\ne,,5%,,\nf,,,y,\nNothing,4,,,\ng,,,,bag\n";
    let ron = r#"(drops: [
        (pick: [(item: "a", weight: 1), (item: "d", weight: 3)]),
        (round_table: [(item: "b", chance: "10%"), (item: "f")]),
        (pick: [(item: "c", weight: 2), (nothing: true, weight: 4)]),
        (item: "e", chance: "5%"),
    ], tables: {"bag": [(item: "g")]})"#;
    let [sheet, ron] = [("a.loot.csv", sheet), ("a.loot.ron", ron)]
        .map(|(path, text)| TableFile::parse(path, text).unwrap());
    assert_eq!(sheet.document(), ron.document());
}

#[test]
fn ordinary_sheets_read_as_the_clean_one() {
    for sheet in [
        "item,chance,amount\ngold,25%,2-4\ngem,1/8,1\n",
        "item;chance;amount\r\ngold;25 %;2 – 4\r\ngem;12,5%;1",
        "item\tchance\tamount\ngold\t0.25\t2~4\ngem\t0,125\t\n",
        "sep=|\nitem|chance|amount\ngold|25%|2-4\ngem|1/8|1\n",
        "\"sep=;\"\n\"item\";\"chance\";\"amount\"\n\"gold\";\"25%\";\"2-4\"\n\"gem\";\"1/8\";\"1\"\n",
        "Loot\nGoblin drops; v2, final\n,,\n\nitem,chance,amount\n# common, mostly\ngold,25%,2-4\n,,\n// rare\ngem,1/8\n\n",
        "Item Name,Drop Chance (%),Qty\ngold,25,2-4\ngem,12.5,1\n",
        "  ITEM , Rate,min_count,Max Count,,\n gold\u{A0}, 1 in 4 ,2,4,,\n\u{200B}gem,~1/8,1,,,\n",
        "物品,掉率（％）,数量\ngold,２５,２～４\ngem,１２．５,１\n",
        "Gegenstand;Wahrscheinlichkeit in %;Menge\ngold;25;2-4\ngem;12,50;1,00\n",
        "item,Chance (1 in X),amount\ngold,4,'2-4\ngem,8,=\"1\"\n",
        "#,item,chance ‰,amount,# owner\n1,gold,250,2-4,art\n2,gem,125,1,code\n",
        "```csv\nitem,chance,amount\n---,---,---\ngold,25%,2-4\ngem,1/8,1\n```",
        ",item,chance,amount\n0,gold,25%,2-4\n1,gem,1/8,1\n",
        "item,chance,amount,note\ngold,25%,2-4,\"a \"\"lot\"\",\nreally\"\nitem,chance,amount,note\ngem,1/8,1,5\" wide\n,,,done\n",
        "item,chance,amount,when,rarity\ngold,25%,2-4,TRUE,-\ngem,1.25E-01,1,,\n",
    ] {
        assert_figures(&figures("csv", sheet), &CLEAN, sheet);
        assert_figures(&figures("tsv", sheet), &CLEAN, sheet);
    }
}

#[test]
fn the_decimal_mark_is_detected_from_the_sheet() {
    for (sheet, heavy, light) in [
        ("item;weight\na;1.500\nb;0,5\n", 1500.0, 0.5),
        ("item;weight\na;1,500\nb;0,5\n", 1.5, 0.5),
        ("item;weight\na;1.500\nb;0.5\n", 1.5, 0.5),
        ("item;weight\na;1.234,5\nb;1 000\n", 1234.5, 1000.0),
        ("item,weight\na,\"1,500\"\nb,1.125\n", 1500.0, 1.125),
        ("item,weight\na,\"1,500\"\nb,\"0,5\"\n", 1.5, 0.5),
    ] {
        let (a, b) = (heavy / (heavy + light), light / (heavy + light));
        assert_figures(&figures("csv", sheet), &[("a", a, a), ("b", b, b)], sheet);
    }
    assert_figures(
        &figures("csv", "item;chance;min;max\na;1/32,768;1.500;2.500\n"),
        &[("a", 1.0 / 32768.0, 2000.0 / 32768.0)],
        "",
    );
}

#[test]
fn a_date_is_an_error_that_says_how_to_prevent_it() {
    let dates = [
        "02-May",
        "Jan-50",
        "2-May",
        "May 2",
        "02. Mai",
        "2月5日",
        "5/2/2025",
        "1/2/25",
        "2025-05-02",
        "02.05.2025",
        "2025/2/5 0:00",
        "02.янв",
    ];
    for date in dates {
        for column in ["amount", "chance", "weight", "rolls", "min"] {
            assert_says(
                &error("csv", format!("item;{column}\n金币;{date}\n")),
                &[":2:4:", "is a date", "as Text"],
            );
        }
    }
}

#[test]
fn what_could_be_misread_is_rejected_at_its_cell() {
    assert_refusals(
        "csv",
        &[
            (
                "item,amount\ngold,\"100,200\"\n",
                &[":2:6:", "ambiguous", "100200", "100-200"],
            ),
            (
                "item;weight\na;1.500\nb;3\n",
                &[":2:3:", "ambiguous", "1500"],
            ),
            ("item;chance\na;1/32,768\nb;0,5\n", &[":2:3:", "ambiguous"]),
            (
                "item,chance\ngold,12,5%\n",
                &[":2:9:", "no header", "double quotes"],
            ),
            (
                "item,chance,note\ngold,1/32,768\n",
                &[":2:6:", "`1/32,768`", "split"],
            ),
            (
                "item,chance,amount\ngold,1/32,768,\n",
                &["`1/32,768`", "split"],
            ),
            (
                "item,chance\ngold,25\n",
                &[":2:6:", "25%", "1/25", "chance (%)"],
            ),
            ("item,weight\ngold,10%\n", &[":2:6:", "relative", "`group`"]),
            ("item,weight\ngold,-\n", &["dash"]),
            ("item,weight\ngold,n/a\n", &["`n/a` is not a number"]),
            (
                "item,weight\ngold,about 20\n",
                &["`about 20` is not a number"],
            ),
            ("item,amount\ngold,1.000\n", &["ambiguous"]),
            ("item,rarity\ngold,1/128\n", &[":2:6:", "is a chance"]),
            ("item,weight\n#N/A,3\n", &[":2:1:", "spreadsheet's formula"]),
            ("item,amount\ngold,#NAME?\n", &["apostrophe"]),
            ("item,weight\n1.23457E+11,3\n", &["rounded"]),
            (
                "item,weight\n\"gold,3\n\"gem\",1\n",
                &[":2:1:", "never closed"],
            ),
            ("item,weight\n,3\n", &[":2:1:", "no `item`"]),
            ("item,table,weight\ngold,goblin,3\n", &["`in_table`"]),
            ("item,min,max\ngold,,3\n", &["no `min`"]),
            ("item,min,max\ngold,5,3\n", &[":2:6:", "above"]),
            ("item,min,max\ngold,1,2.5\n", &[":2:8:", "whole"]),
            ("item,amount,min\ngold,1,2\n", &["as well as"]),
            (
                "item,Weight,weight\ngold,1,2\n",
                &[":1:13:", "both the column `weight`"],
            ),
            ("gold,3\ngem,1\n", &["no `item` or `table` column"]),
            ("item,weight\n", &["no rows"]),
            ("item,weight,amount\ngold,3,1\ngem,1", &[":3:1:", "cut off"]),
            (
                "title\nitem,weight,when\n剑,1,\n盾,2,levl > 3\n",
                &[":4:5:", "`levl`"],
            ),
            ("table,weight\n#gems,1\n", &[":2:1:", "no table `gems`"]),
            (
                "# include: gone.loot.ron\nitem\ngold\n",
                &[":1:1:", "gone.loot.ron"],
            ),
        ],
    );
}

#[test]
fn what_is_not_read_gets_a_warning() {
    for (sheet, parts) in [
        (
            "item,wieght,chance\ngold,1,1\n",
            &[":1:6:", "unknown column `wieght`", "did you mean `weight`?"][..],
        ),
        (
            "item,Probabilty,weight\ngold,1,1\n",
            &["did you mean `chance`?"],
        ),
        (
            "item,Chance (per hour),weight\ngold,1,1\n",
            &["unknown column", "`chance`"],
        ),
        (
            "Item Name,Item ID\nGold coin,gold\n",
            &["only `Item ID` is read"],
        ),
        ("item,weight\ngold,1\nTotal,1\n", &[":3:1:", "totals"]),
        (
            "gem,1\nitem,weight\ngold,1\n",
            &[":1:1:", "above the headers"],
        ),
        ("item,weight,\ngold,1,rare\n", &[":2:8:", "no header"]),
    ] {
        let (table, warnings) = load("csv", sheet);
        assert_figures(&figures_of(&table.unwrap()), &[("gold", 1.0, 1.0)], sheet);
        assert_says(&warnings[0], parts);
    }
    assert_says(
        &load("csv", "item,weight\nRare drops,\ngold,1\n").1[0],
        &["always drops"],
    );
    assert_says(
        &load("csv", "item,weight,group\ngem,,a\ngold,1,a\n").1[0],
        &[":3:1:", "rolled separately"],
    );
}

#[test]
fn a_sheet_includes_facts_and_is_validated_against_the_items() {
    let common = br#"(facts: {"level": 4}, items: {"gold": ()})"#;
    let load = |sheet: &str| {
        load_all(&[
            ("a/b.loot.csv", sheet.as_bytes()),
            ("common.loot.ron", common),
        ])
        .0
    };
    let table = load(
        "# include: ..\\common.loot.ron,,\nitem,when,amount\ngold,level > 3,\"=max(1,level)\"\n",
    );
    assert_figures(&figures_of(&table.unwrap()), &[("gold", 1.0, 4.0)], "");
    assert_says(
        &load("item\n# include: /common.loot.ron\ngolf\n").unwrap_err()[0],
        &["a/b.loot.csv:3:1:", "`gold`?"],
    );
}

#[test]
fn other_headers_are_mapped() {
    let columns = SheetColumns::default()
        .map("prize", SheetColumn::Item)
        .map("Luck", "chance".parse().unwrap())
        .ignore("Art");
    let mapped = TableFile::parse_sheet(
        "raffle.txt",
        "Name,Prize,Luck %,Art\nGold,gold,25,x\n",
        &columns,
    )
    .unwrap();
    assert_eq!(
        mapped.document(),
        TableFile::parse("a.loot.csv", "item,chance\ngold,25%")
            .unwrap()
            .document()
    );
    assert!(mapped.warnings().is_empty());

    let errors =
        TableFile::parse_sheet("raffle.csv", "Prize,Lukc,Art\ngold,1,x\n", &columns).unwrap_err();
    assert_says(&errors[0], &["no header `Luck`", "`Lukc`?"]);
    assert!(
        "colour"
            .parse::<SheetColumn>()
            .unwrap_err()
            .to_string()
            .contains("in_table")
    );
}

#[test]
fn a_mistake_in_a_group_or_a_weight_never_silently_makes_a_row_always_drop() {
    let found = figures("csv", "item,group,weight\na,Charm,1\nb,charm,3\n");
    assert_figures(
        &found,
        &[("a", 0.25, 0.25), ("b", 0.75, 0.75)],
        "letter case",
    );
    assert_says(
        &load("csv", "item,weight\na,5\nb,\nc,3\n").1[0],
        &[":3:1", "`b` has no weight"],
    );
    assert_says(
        &load("csv", "item,group,weight\na,g,50\nb,,30\nc,,20\n").1[0],
        &[":2:3", "merged cell"],
    );
}

#[test]
fn the_error_of_a_formula_is_rejected_in_any_language_and_column() {
    let values = [
        "#N/D",
        "#NOM?",
        "#NOM ?",
        "#¡REF!",
        "#¿NOMBRE?",
        "#ЗНАЧ!",
        "#Н/Д",
        "#DEEL/0!",
        "#YOK",
        "Err:502",
        "Fehler:522",
    ];
    for value in values {
        let sheet = format!("item,weight\ngold,10\n{value},89\ngem,1\n");
        assert_says(&error("csv", sheet), &[":3:1:", "spreadsheet's formula"]);
        assert_says(
            &error("csv", format!("item\n{value}\n")),
            &["spreadsheet's formula"],
        );
        for column in [
            "weight", "chance", "amount", "rarity", "when", "group", "in_table", "table",
        ] {
            for sheet in [
                format!("item,{column}\ngem,{value}\n"),
                format!("{column},item\n{value},gem\n"),
            ] {
                assert_says(&error("csv", sheet), &[":2:", "spreadsheet's formula"]);
            }
        }
        // A note does not affect the drops, and a header may start with `#` on purpose.
        for sheet in [
            format!("note,item\n{value},gem\n"),
            format!("item,{value}\ngem,x\n"),
        ] {
            let (table, warnings) = load("csv", &sheet);
            assert_figures(&figures_of(&table.unwrap()), &[("gem", 1.0, 1.0)], &sheet);
            assert!(warnings[0].message.contains(value), "{warnings}");
        }
    }
    let comments = "item,weight\n#TODO!\n#OLD,5\n#Why?,3\n####,\ngem,1\n";
    assert_figures(&figures("csv", comments), &[("gem", 1.0, 1.0)], "");
}
