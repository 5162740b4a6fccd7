//! Workbooks that LibreOffice wrote. `tests/fixtures/workbooks/README.md` says what each holds.

use std::io::{Cursor, Read, Write};

use bevy_loot_core::{Encounter, Library, Table, format::TableFile};
use zip::{ZipArchive, ZipWriter, write::SimpleFileOptions};

use crate::support::*;

const FORMATS: [&str; 2] = ["xlsx", "ods"];
const WOLF_XML: &str = "xl/worksheets/sheet1.xml";

fn fixture(name: &str, format: &str) -> Vec<u8> {
    let root = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
    std::fs::read(format!(
        "{root}/tests/fixtures/workbooks/{name}.loot.{format}"
    ))
    .unwrap()
}

/// Changes one part of a workbook, to get what LibreOffice does not write.
fn edited(bytes: &[u8], part: &str, edit: impl Fn(&str) -> String) -> Vec<u8> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).unwrap();
    let mut text = String::new();
    archive
        .by_name(part)
        .unwrap()
        .read_to_string(&mut text)
        .unwrap();
    let changed = edit(&text);
    assert!(changed != text);
    let skipped = archive.index_for_name(part);
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for index in (0..archive.len()).filter(|index| Some(*index) != skipped) {
        writer
            .raw_copy_file(archive.by_index(index).unwrap())
            .unwrap();
    }
    writer
        .start_file(
            part,
            SimpleFileOptions::default().compression_level(Some(1)),
        )
        .unwrap();
    writer.write_all(changed.as_bytes()).unwrap();
    writer.finish().unwrap().into_inner()
}

#[test]
fn a_cell_gives_its_value_and_not_what_it_shows() {
    let expected = [
        ("pelt", 0.25, 0.5),
        ("fang", 0.125, 0.375),
        ("crown", 0.00004, 0.00004),
        ("claw", 0.005, 7.5),
        ("1001", 0.303, 0.303),
        ("Größe剑", 0.125, 0.125),
    ];
    for format in FORMATS {
        let bytes = fixture("values", format);
        assert_figures(&figures(format, &bytes), &expected, format);
        assert_figures(&figures_in(format, &bytes, "Wolf"), &expected, format);
        // The hidden tab, `#Notes` and the empty tab are skipped.
        let file = TableFile::parse(&*format!("a.loot.{format}"), bytes).unwrap();
        assert!(file.document().tables.keys().eq(["Wolf"]));
    }
    assert_figures(
        &figures("xlsx", fixture("values", "ods")),
        &expected,
        "renamed",
    );
}

#[test]
fn the_example_has_the_odds_that_its_cells_give() {
    let example = include_bytes!("../../../../assets/loot/forest.loot.xlsx").to_vec();
    for (format, bytes) in [("xlsx", example), ("ods", fixture("forest", "ods"))] {
        let wolf = [
            ("pelt", 0.5, 0.75),
            ("fang", 0.125, 0.125),
            ("moon_pelt", 0.00004, 0.00004),
        ];
        assert_figures(&figures_in(format, &bytes, "wolf"), &wolf, format);
        let bear = [
            ("pelt", 0.8, 2.4),
            ("honey", 0.125, 0.125),
            ("quartz", 0.012, 0.012),
            ("amber", 0.007, 0.007),
            ("emerald", 0.001, 0.001),
        ];
        assert_figures(&figures_in(format, &bytes, "bear"), &bear, format);
        let archer = [("coin", 0.75, 7.5), ("arrow", 0.4, 2.2)];
        assert_figures(&figures_in(format, &bytes, "archer"), &archer, format);
        // The goals in a tab are about that tab.
        let camp = Table::parse(&format!("a.loot.{format}#Camp"), &bytes).unwrap();
        assert_eq!(camp.goals().iter().filter(|goal| goal.is_met).count(), 3);
        assert_says(
            &error(format, &bytes),
            &["`wolf`, `bear`, `cutpurse`, `archer`, `Gems`, `Camp`"],
        );
    }
}

#[test]
fn a_tab_of_directives_applies_to_every_tab() {
    for format in FORMATS {
        let bytes = fixture("settings", format);
        let raffle = [("teddy", 15.0 / 16.0, 1.5), ("bike", 7.0 / 16.0, 0.5)];
        assert_figures(&figures_in(format, &bytes, "Raffle"), &raffle, format);
        // The weights are the numbers 1.125 and 3.375, which would be ambiguous as text.
        let fair = [("drum", 15.0 / 16.0, 1.5), ("kite", 7.0 / 16.0, 0.5)];
        assert_figures(&figures_in(format, &bytes, "Fair"), &fair, format);
    }
}

#[test]
fn errors_name_the_tab_and_the_cell() {
    let expected: [&[&str]; 5] = [
        &[
            ":Cave bear!A1:",
            "`Odds of it` has",
            "start its name with `#`",
        ],
        &[":Wolf!C2:", "`2025-05-02` is a date"],
        &[":Wolf!B3:", "#DIV/0!"],
        &[":Wolf!A4:", "#N/A"],
        &[":Wolf!A5:", "long id"],
    ];
    for format in FORMATS {
        let errors = load(format, fixture("mistakes", format)).0.unwrap_err();
        assert_eq!(errors.len(), expected.len(), "{errors}");
        for (error, parts) in errors.iter().zip(expected) {
            assert_says(error, parts);
        }
        assert!(
            errors[1]
                .render(false)
                .contains(&format!("--> test.loot.{format}:Wolf!C2\n"))
        );
        // The compiler finds this one, after the workbook has been read.
        assert_says(
            &load(format, fixture("typo", format)).1[0],
            &[":Bear!C4:", "`levl`"],
        );
    }
}

#[test]
fn a_formula_without_its_result_is_an_error() {
    let xlsx = edited(&fixture("values", "xlsx"), WOLF_XML, |xml| {
        xml.replace("1+1</f><v>2</v>", "1+1</f><v/>")
    });
    let ods = edited(&fixture("values", "ods"), "content.xml", |xml| {
        let (before, cell) = xml.split_once(r#"of:=1+1""#).unwrap();
        let (_, after) = cell.split_once("</table:table-cell>").unwrap();
        format!(r#"{before}of:=1+1"/>{after}"#)
    });
    for (format, bytes) in [("xlsx", xlsx), ("ods", ods)] {
        assert_says(
            &error(format, bytes),
            &[":Wolf!D5:", "does not have its result"],
        );
    }
}

#[test]
fn two_tabs_never_join_in_one_table() {
    let bytes = edited(&fixture("forest", "ods"), "content.xml", |xml| {
        xml.replace(">archer<", ">wolf<")
    });
    let file = TableFile::parse("a.loot.ods", bytes).unwrap();
    assert_says(
        &file.warnings()[0],
        &[":Bandits!A3:", "`Beasts` has a table `wolf`"],
    );
    let has = |name| file.document().tables.contains_key(name);
    assert!(has("Beasts/wolf") && has("Bandits/wolf") && has("bear") && !has("wolf"));
}

#[test]
fn a_half_written_workbook_never_replaces_a_good_table() {
    for format in FORMATS {
        let path = format!("a.loot.{format}");
        let old = fixture("values", format);
        let new = fixture("values_edited", format);
        let mut library = Library::default();
        let mut pelt_after = |bytes: &[u8]| {
            library.insert_bytes(&*path, bytes);
            library.link();
            library
                .table(&*path)
                .unwrap()
                .odds(&Encounter::default())
                .chance("pelt")
        };
        assert_eq!(pelt_after(&old), 0.25);
        for length in (0..new.len() - 22).step_by(97) {
            assert_eq!(pelt_after(&new[..length]), 0.25, "{length} bytes");
            // A program may also reserve the whole size first.
            let mut padded = new[..length].to_vec();
            padded.resize(new.len(), 0);
            assert_eq!(pelt_after(&padded), 0.25, "{length} bytes and zeros");
        }
        assert_eq!(pelt_after(&new), 0.75);
    }
}

#[test]
fn what_is_not_a_workbook_is_named() {
    assert_says(&error("xlsx", b""), &["empty"]);
    assert_says(
        &error("xlsx", "item,weight\n"),
        &["not a workbook", ".loot.csv"],
    );
    assert_says(
        &error("xlsx", b"\xD0\xCF\x11\xE0\xA1\xB1"),
        &["password", ".xls"],
    );
    assert_says(
        &error("ods", "version https://git-lfs.github.com/spec/v1\n"),
        &["git lfs pull"],
    );
    assert_says(
        &error("ods", &fixture("values", "ods")[..4000]),
        &["cut off"],
    );
    let all_hidden = edited(&fixture("values", "xlsx"), "xl/workbook.xml", |xml| {
        xml.replace("\"visible\"", "\"hidden\"")
    });
    assert_says(&error("xlsx", all_hidden), &["no tab with drops"]);
    let lock = TableFile::parse("~$a.loot.xlsx", b"\x05Alice").unwrap();
    assert!(lock.document().drops.is_none());
}

#[test]
fn the_size_limit_counts_unpacked_bytes() {
    let padded = edited(&fixture("values", "xlsx"), WOLF_XML, |xml| {
        xml.to_owned() + &" ".repeat(64 << 20)
    });
    assert!(padded.len() < 1 << 20);
    assert_says(&error("xlsx", padded), &["unpacked", "bytes in a file"]);

    // A few bytes can stand for millions of cells.
    let cell = r#"<table:table-cell office:value-type="float" office:value="1""#;
    for rows in [
        format!(
            r#"<table:table-row table:number-rows-repeated="900000">{cell} table:number-columns-repeated="99"/></table:table-row>"#
        ),
        format!(
            r#"<table:table-row table:number-rows-repeated="900000"/><table:table-row><table:table-cell table:number-columns-repeated="99"/>{cell}/></table:table-row>"#
        ),
    ] {
        let bytes = edited(&fixture("values", "ods"), "content.xml", |xml| {
            xml.replacen("</table:table>", &format!("{rows}</table:table>"), 1)
        });
        assert_says(&error("ods", bytes), &["unpacked"]);
    }
}

#[test]
fn a_cell_far_from_the_drops_costs_nothing_in_an_xlsx() {
    let far = r#"<row r="1048576"><c r="XFD1048576"><v>1</v></c></row></sheetData>"#;
    let bytes = edited(&fixture("values", "xlsx"), WOLF_XML, |xml| {
        xml.replace("</sheetData>", far)
    });
    let (table, warnings) = load("xlsx", bytes);
    assert_says(&warnings[0], &["Wolf!XFD1048576", "not read"]);
    assert_eq!(figures_of(&table.unwrap())["pelt"].0, 0.25);
}

#[test]
fn a_row_below_a_merged_name_gets_a_warning() {
    let forest = include_bytes!("../../../../assets/loot/forest.loot.xlsx");
    let bytes = edited(forest, "xl/worksheets/sheet2.xml", |xml| {
        xml.replace("A4:A6", "A4:A5")
    });
    let file = TableFile::parse("a.loot.xlsx", bytes).unwrap();
    assert_eq!(file.warnings().len(), 1);
    assert_says(&file.warnings()[0], &["Beasts!", "6:", "belongs to `wolf`"]);
}
