//! Mapping files, on the layouts that real games use.

use bevy_loot_core::{
    Diagnostics, Encounter, Library, TableStatus,
    format::{Document, SheetMapping, TableFile},
};

use crate::support::*;

const PONDS: &str = "Pond,Fish,N\n1,minnow,9\n1,carp,1\n2,eel,1\n";
const POND_COLUMNS: &str = r#"columns: {"Pond": "source", "Fish": "item", "N": "weight"}"#;

/// Loads `m.loot.ron`, which maps `sheet` with these keys, and has `more` keys of its own.
fn library(keys: &str, more: &str, sheet: impl AsRef<[u8]>) -> Library {
    let sheet = sheet.as_ref();
    let name = if sheet.starts_with(b"PK") {
        "s.xlsx"
    } else {
        "s.csv"
    };
    let mapping = format!("(sheet: (path: \"{name}\",\n{keys}),\n{more})");
    let mut library = Library::default();
    library.expect("m.loot.ron");
    library.fetch(|path| {
        Ok(if path == name {
            sheet
        } else {
            mapping.as_bytes()
        }
        .to_vec())
    });
    library.link();
    library
}

fn messages(keys: &str, sheet: impl AsRef<[u8]>) -> Diagnostics {
    library(keys, "", sheet).diagnostics()
}

/// The mapped sheet has no message, and exactly these named tables.
#[track_caller]
fn assert_tables(keys: &str, sheet: impl AsRef<[u8]>, tables: &str) {
    let library = library(keys, "", sheet);
    assert!(
        library.diagnostics().is_empty(),
        "{keys}\n{}",
        library.diagnostics()
    );
    let expected = TableFile::parse("a.loot.ron", format!("(tables: {{{tables}}})")).unwrap();
    let found = library.file("m.loot.ron").unwrap().document();
    assert_eq!(found.tables, expected.document().tables, "{keys}");
}

#[test]
fn columns_are_named_by_header_or_letter_below_any_rows() {
    let tables = r#""1": [(pick: [(item: "minnow", weight: 9), (item: "carp", weight: 1)])],
        "2": [(pick: [(item: "eel", weight: 1)])]"#;
    let letters = r#"columns: {"A": "source", "B": "item", "C": "weight"}"#;
    let (_, rows) = PONDS.split_once('\n').unwrap();
    for (keys, sheet) in [
        (POND_COLUMNS.to_owned(), PONDS.to_owned()),
        (
            POND_COLUMNS.to_owned(),
            format!("Ponds, v2\n\n{}", PONDS.replace(',', ";")),
        ),
        (
            POND_COLUMNS.to_owned(),
            format!("pond, FISH ,n\nint,string,int\n{rows}"),
        ),
        (letters.to_owned(), PONDS.to_owned()),
        (format!("header_row: 0, {letters}"), rows.to_owned()),
        (
            format!("header_row: 3, first_row: 5, last_row: 7, {POND_COLUMNS}"),
            format!("x,y,z\n\nPond,Fish,N\n못,물고기,수\n{rows}all,of them,11\n"),
        ),
        (
            POND_COLUMNS.to_owned(),
            "##var,Pond,Fish,N\n##type,int,int,int\n,1,minnow,9\n,1,carp,1\n##,1,old,5\n,2,eel,1\n"
                .to_owned(),
        ),
        (
            r#"columns: {"*": "ignore", "Pond": "source", "note": "item", "N": "weight"}"#
                .to_owned(),
            "item,Pond,note,N,chance\nx,1,minnow,9,5\ny,1,carp,1,5\nz,2,eel,1,5\n".to_owned(),
        ),
        (
            format!(r#"values: {{"source": {{"": "above"}}}}, {POND_COLUMNS}"#),
            "Pond,Fish,N\n1,,\n,minnow,9\n,carp,1\n2,eel,1\n".to_owned(),
        ),
    ] {
        assert_tables(&keys, sheet, tables);
    }
    // Letters count the empty columns on the left too.
    let shifted = workbook(&[("T", "\n||Pond|Fish|N\n||1|minnow|9\n||1|carp|1\n||2|eel|1")]);
    assert_tables(
        r#"columns: {"C": "source", "D": "item", "E": "weight"}"#,
        shifted,
        tables,
    );
}

#[test]
fn a_source_is_made_of_the_tab_and_several_columns() {
    let book = workbook(&[
        (
            "Fishing",
            "Level|Time|Id|P\n1|day|minnow|2500\n1|night|eel|100",
        ),
        ("Enums", "a|b"),
        ("~Mining", "Level|Time|Id|P\n1|day|slate|9000"),
    ]);
    assert_tables(
        r#"tabs: ["Fishing", "Mining"],
        columns: {"(tab)": "source", "Time": "source", "Level": "source", "Id": "item", "P": "chance (per 10000)"}"#,
        &book,
        r#""Fishing/day/1": [(item: "minnow", chance: "2500/10000")],
        "Fishing/night/1": [(item: "eel", chance: "100/10000")],
        "Mining": [(item: "slate", chance: "9000/10000")],
        "Mining/day/1": [(item: "slate", chance: "9000/10000")]"#,
    );
    let all = messages(
        r#"columns: {"Time": "source", "Id": "item", "P": "weight", "*": "ignore"}"#,
        &book,
    );
    assert_says(
        &all[0],
        &["s.xlsx:Enums!A1", "none of the mapping's headers"],
    );
    assert_says(&all[1], &["s.xlsx:Mining!A1", "is hidden"]);
}

#[test]
fn a_row_may_have_several_drops_and_empty_slots() {
    assert_tables(
        r#"columns: {"ID": "source", "slot[]": "item"}, values: {"item": {"-1": "none"}, "weight": {"": 1}}"#,
        "ID,slot[],slot[],slot[]\n1,0,5,-1\n2,-1,-1,-1\n",
        r#""1": [(pick: [(item: "0", weight: 1), (item: "5", weight: 1)])], "2": [(nothing: true)]"#,
    );
    assert_tables(
        r#"columns: {"who": "source", "n": "rolls", "d[*].id": "item", "d[*].w": "weight"}"#,
        "who,n,d[0].id,d[0].w,d[1].id,d[1].w\nrat,2,tail,3,null,1\nbat,1,wing,1,null,0\n",
        r#""rat": [(rolls: 2, pick: [(item: "tail", weight: 3), (nothing: true, weight: 1)])],
        "bat": [(rolls: 1, pick: [(item: "wing", weight: 1)])]"#,
    );
    assert_tables(
        r#"columns: {"A": "source", "B": "item2", "C": "item1", "D": "chance1 (%)", "E": "chance2 (‰)"}"#,
        "who,x,y,p,q\nrat,tail,fur,5,7\nbat,,fur,6,\n",
        r#""rat": [(item: "tail", chance: "7‰"), (item: "fur", chance: "5%")], "bat": [(item: "fur", chance: "6%")]"#,
    );
}

#[test]
fn a_cell_may_hold_a_list() {
    let tables = r#""rat": [(pick: [(item: "1001", weight: 30), (item: "1002", weight: 70)])],
        "bat": [(nothing: true)]"#;
    for (role, cell) in [
        ("<item>:<weight>;...", "1001:30;1002:70"),
        ("<item>:<weight>;...", " 1001 : 30 ；\n1002：70;"),
        ("<weight>#<ignore>#<item>|...", "30#x#1001|70#y#1002"),
        ("<item>,<weight>,...", "1001,30,1002,70"),
        ("[[<item>,<weight>],...]", "[[1001, 30], [1002, 70]]"),
        ("{<item>,<weight>}, ...", "{1001,30},{1002,70}"),
        ("<item>x<weight> ...", "1001x30 1002x70"),
    ] {
        let keys = format!(r#"columns: {{"who": "source", "list": "{role}"}}"#);
        assert_tables(&keys, format!("who,list\nrat,\"{cell}\"\nbat,\n"), tables);
    }
    assert_tables(
        r#"columns: {"who": "source", "ids": "<item>|...", "ws": "<weight>|..."}"#,
        "who,ids,ws\nrat,1001|1002,30|70\nbat,,\n",
        tables,
    );
    assert_tables(
        r#"columns: {"who": "source", "ids": "<item>,...", "p": "<ignore> (<chance>)"}"#,
        "who;ids;p\nrat;1,2;Very rare (2.5%)\nbat;3;Common (50%)\n",
        r#""rat": [(item: "1", chance: "2.5%"), (item: "2", chance: "2.5%")], "bat": [(item: "3", chance: "50%")]"#,
    );
}

#[test]
fn a_column_may_say_whether_a_row_is_an_item_or_a_table() {
    assert_tables(
        r#"columns: {"of": "source", "type": "kind", "id": "item", "w": "weight"}, values: {"kind": {"1": "item"}}"#,
        "of,type,id,w\nrat,1,gems,1\nrat,Table,gems,3\ngems,Item,opal,1\ngems,Item,gems,1\n",
        r##""rat": [(pick: [(item: "gems", weight: 1), (table: "#gems", weight: 3)])],
        "gems": [(pick: [(item: "opal", weight: 1), (item: "gems", weight: 1)])]"##,
    );
}

const SLOTS: &str = r#"columns: {"TC": "source", "Item*": "item", "Prob*": "weight"}"#;

#[test]
fn a_weight_beside_an_empty_slot_is_a_share_or_is_skipped() {
    let sheet = "TC,Item1,Prob1,Item2,Prob2\nboss,a,1,,7\nrat,,3,,\n";
    let (share, skip) = (r#""item": {"": "none"}"#, r#""item": {"": "ignore"}"#);
    assert_says(
        &messages(SLOTS, sheet)[0],
        &["s.csv:2:11", "`Item2` is empty", "weight `7`", share, skip],
    );
    assert_tables(
        &format!("{SLOTS}, values: {{{share}}}"),
        sheet,
        r#""boss": [(pick: [(item: "a", weight: 1), (nothing: true, weight: 7)])],
        "rat": [(pick: [(nothing: true, weight: 3)])]"#,
    );
    let skipped = r#""boss": [(pick: [(item: "a", weight: 1)])], "rat": [(nothing: true)]"#;
    assert_tables(&format!("{SLOTS}, values: {{{skip}}}"), sheet, skipped);
    assert_tables(
        r#"columns: {"A": "source", "B": "<item>:<weight>;..."}, values: {"item": {"-1": "ignore"}}"#,
        "who,list\nboss,a:1;-1:7\nrat,-1\n",
        skipped,
    );
    let plain = "monster,item1,weight1,item2,weight2\nboss,a,1,,7\n";
    let errors = TableFile::parse("a.loot.csv", plain).unwrap_err();
    assert_says(&errors[0], &["`item2` is empty", "`nothing`", "skips"]);
}

#[test]
fn a_column_may_mix_items_and_tables() {
    let sheet = "TC,Item1,Prob1,Item2,Prob2\nhigh,r3,1,low,2\nlow,low,1,old,3\ntop,high,1,low,1\n";
    let found = messages(SLOTS, sheet.replace("low,low", "low,r1"));
    assert_eq!(found.len(), 1, "{found}");
    assert_says(&found[0], &["s.csv:2:11", "the role `item or table`"]);
    let mixed = SLOTS.replace("\"item\"", "\"item or table\"");
    assert_tables(
        &format!(r#"{mixed}, values: {{"item": {{"old": "r2"}}}}, note: "From the wiki""#),
        sheet,
        r##""high": [(pick: [(item: "r3", weight: 1), (table: "#low", weight: 2)])],
        "low": [(pick: [(item: "low", weight: 1), (item: "r2", weight: 3)])],
        "top": [(pick: [(table: "#high", weight: 1), (table: "#low", weight: 1)])]"##,
    );
}

#[test]
fn a_star_in_values_is_every_other_text() {
    let columns =
        r#"columns: {"Id": "source", "Drops": "<table & pity>,...", "N": "<chance (1 in X)>,..."}"#;
    let sheet = "Id,Drops,N\nbog,\"7,8\",\"10,4\"\nden,7,5\ncave,-,\n";
    let pity = r#""pity": {"7": "dry", "*": ""}"#;
    let counter = r#"pity: {"dry": (hard: 2)}"#;
    let found = library(&format!("{columns}, values: {{{pity}}}"), counter, sheet).diagnostics();
    assert_says(&found[0], &["no table `7`", "FILE.loot.ron#*"]);

    let keys = format!(r#"{columns}, values: {{{pity}, "table": {{"*": "d.loot.ron#*"}}}}"#);
    let mut library = library(&keys, counter, sheet);
    library.insert_bytes(
        "d.loot.ron",
        r#"(tables: {"7": [(item: "a")], "8": [(item: "b")]})"#,
    );
    assert!(library.link().diagnostics.is_empty());
    // With a sure hit on the second try, one takes 2 - p tries.
    assert_chance(&library, "bog", "a", 1.0 / 1.9);
    assert_chance(&library, "bog", "b", 0.25);
    assert_chance(&library, "den", "a", 1.0 / 1.8);
}

#[track_caller]
fn assert_chance(library: &Library, name: &str, item: &str, expected: f64) {
    let table = library
        .table(format!("m.loot.ron#{name}").as_str())
        .unwrap();
    let found = table.odds(&Encounter::solo()).chance(item);
    assert!((found - expected).abs() < 1e-12, "{found}");
}

#[test]
fn a_patch_in_the_mapping_file_gives_one_drop_pity() {
    let counter = r#"pity: {"dry": (hard: 2, items: ["carp"])}"#;
    let patch = |table: &str| {
        format!(r#"{counter}, patches: [(table: "{table}", item: "carp", set: (pity: "dry"))]"#)
    };
    let chances = POND_COLUMNS.replace("weight", "chance (%)");
    // A carp takes one kill, and a second if the first one misses.
    for (columns, miss) in [(POND_COLUMNS, 0.9), (&chances, 0.99)] {
        for table in ["#1", "#*", "m.loot.ron#1"] {
            let mut library = library(columns, &patch(table), PONDS);
            assert!(library.diagnostics().is_empty() && library.lint().is_empty());
            assert_chance(&library, "1", "carp", 1.0 / (1.0 + miss));
            // An overlay comes after it.
            library.add_overlay("o.loot.ron");
            library.insert_bytes(
                "o.loot.ron",
                r#"(pity: {"sure": (hard: 1, items: ["carp"])},
                patches: [(table: "m.loot.ron", item: "carp", set: (pity: "sure"))])"#,
            );
            library.link();
            if columns == POND_COLUMNS {
                assert_says(&library.diagnostics()[0], &["take the counter `dry`"]);
            } else {
                assert_chance(&library, "1", "carp", 1.0);
            }
        }
    }

    let missed = library(POND_COLUMNS, &patch("#2"), PONDS).diagnostics();
    assert_says(&missed[0], &["m.loot.ron:3:", "matches nothing"]);
    let unused = library(POND_COLUMNS, counter, PONDS).lint();
    assert_says(&unused[0], &["no rule uses", "patches: ["]);
    let everywhere = format!(r#"{POND_COLUMNS}, values: {{"pity": {{"": "dry"}}}}"#);
    let errors = library(&everywhere, counter, PONDS).diagnostics();
    assert_says(&errors[0], &["s.csv:4:", "patches: ["]);
}

#[test]
fn a_pattern_that_an_earlier_one_hides_is_an_error() {
    let sheet = "id,item1,item1_w,item2,item2_w\n1,a,7,b,3\n";
    let hidden = r#"columns: {"id": "source", "item*": "item", "item*_w": "weight"}"#;
    assert_says(&messages(hidden, sheet)[0], &["`item*` takes them"]);
    assert_tables(
        r#"columns: {"id": "source", "item*_w": "weight", "item*": "item", "*": "ignore"}"#,
        sheet,
        r#""1": [(pick: [(item: "a", weight: 7), (item: "b", weight: 3)])]"#,
    );
}

#[test]
fn a_negative_id_can_be_confirmed_and_a_range_can_lack_its_end() {
    let columns = r#"columns: {"id": "source", "obj": "item", "n": "<min>;<max>"}"#;
    let sheet = "id\tobj\tn\n1\t-129\t1;3\n1\t22\t2\n";
    assert_says(&messages(columns, sheet)[0], &[r#"map it to "-129""#]);
    let keys = format!(r#"{columns}, values: {{"item": {{"-129": "-129"}}}}"#);
    let library = library(&keys, "", sheet);
    let odds = library.table("m.loot.ron#1").unwrap();
    let odds = odds.odds(&Encounter::solo());
    let amounts = ["-129", "22"].map(|item| odds.item(item).unwrap().amount.clone());
    assert_eq!(amounts, [1..=3, 2..=2]);
}

#[test]
fn one_percentage_among_weights_gets_the_error() {
    let found = messages(POND_COLUMNS, format!("{PONDS}2,nothing,50%\n"));
    assert_eq!(found.len(), 1);
    assert_says(&found[0], &[":5:", "`50%` is"]);
}

#[test]
fn a_switch_is_not_taken_for_a_misspelled_header() {
    let file = TableFile::parse("a.loot.csv", "item,weight,Enabled\ngem,1,yes\n").unwrap();
    let help = file.warnings()[0].help.as_deref().unwrap();
    assert!(!help.contains("did you mean"), "{help}");
}

#[test]
fn items_may_be_the_headers() {
    assert_tables(
        r#"columns: {"rank": "source", "picks": "rolls", "C:E": "weight of *"}"#,
        "rank,picks,none,gold,rune\nrat,1,50,28,0\nboss,5,,30,4\n",
        r#""rat": [(rolls: 1, pick: [(nothing: true, weight: 50), (item: "gold", weight: 28)])],
        "boss": [(rolls: 5, pick: [(item: "gold", weight: 30), (item: "rune", weight: 4)])]"#,
    );
    assert_tables(
        r##"columns: {"id": "source", "lo": "min of coin", "hi": "max of coin", "drop": "item", "p": "chance",
            "again": "chance (%) of #bat"}"##,
        "id,lo,hi,drop,p,again\nrat,1,3,tail,0.5,10\nbat,0,0,wing,0.25,\n",
        r##""rat": [(item: "coin", amount: "1-3"), (item: "tail", chance: 0.5), (table: "#bat", chance: "10%")],
        "bat": [(item: "wing", chance: 0.25)]"##,
    );
}

#[test]
fn the_file_holds_what_the_sheet_cannot() {
    let library = library(
        r#"columns: {"Pond": "source & pity", "Fish": "item", "N": "weight"}, values: {"pity": {"1": "dry", "2": ""}}"#,
        r##"items: {"minnow": (), "carp": (value: 4), "eel": ()},
        pity: {"dry": (items: ["carp"], hard: 2)},
        goals: [(table: "#1", item: "carp", p99_max: 2)],
        drops: [(table: "#1"), (table: "#2")]"##,
        PONDS,
    );
    assert!(
        library.diagnostics().is_empty(),
        "{}",
        library.diagnostics()
    );
    // A carp takes one cast with a chance of 10%, and otherwise two.
    let carp = 1.0 / 1.9;
    let odds = library
        .table("m.loot.ron")
        .unwrap()
        .odds(&Encounter::solo());
    assert!((odds.chance("carp") - carp).abs() < 1e-12 && odds.chance("eel") == 1.0);
    assert!(library.table("m.loot.ron#1").unwrap().goals()[0].is_met);
}

#[test]
fn a_sheet_without_sources_is_the_files_own_table_or_is_called_sheet() {
    let keys = r#"columns: {"Pond": "ignore", "Fish": "item", "N": "weight"}"#;
    let eel = |more| figures_of(library(keys, more, PONDS).table("m.loot.ron").unwrap())["eel"].1;
    assert_eq!(eel(""), 1.0 / 11.0);
    assert!((eel(r##"drops: [(table: "#sheet", rolls: 2)]"##) - 2.0 / 11.0).abs() < 1e-15);
}

#[test]
fn a_code_page_is_named_in_the_mapping() {
    let (sheet, ..) = encoding_rs::GBK.encode("怪,物\n狼,皮\n熊,爪\n");
    let columns = r#"columns: {"怪": "source", "物": "item"}"#;
    assert_tables(
        &format!("encoding: \"gbk\", {columns}"),
        &sheet,
        r#""狼": [(item: "皮")], "熊": [(item: "爪")]"#,
    );
    assert_says(&messages(columns, &sheet)[0], &["s.csv:1:", "`encoding`"]);
}

#[test]
fn a_mistake_is_reported_in_the_file_that_has_it() {
    let with = |more: &str| format!("{more}, {POND_COLUMNS}");
    let columns = |roles: &str| format!("columns: {{{roles}}}");
    let list = columns(r#""A": "<item>:<weight>;...""#);
    for (keys, sheet, parts) in [
        (
            columns(""),
            PONDS,
            &["m.loot.ron:2:1:", "`Fish` has `minnow`, `carp`, `eel`"][..],
        ),
        (
            columns(r#""Fsh": "item", "N": "weight""#),
            PONDS,
            &["m.loot.ron:2:11:", "did you mean `Fish`?"],
        ),
        (
            columns(r#""Fish": "itme""#),
            PONDS,
            &["m.loot.ron:2:19:", "did you mean `item`?"],
        ),
        (
            columns(r#""Fish": "item", "B": "note""#),
            PONDS,
            &["m.loot.ron:2:", "this column too"],
        ),
        (
            columns(r#""Fish": "<item><weight>""#),
            PONDS,
            &["m.loot.ron:2:", "nothing between"],
        ),
        (
            columns(r#""Fish": "item", "Pond": "source""#),
            PONDS,
            &["s.csv:1:11:", "always drops"],
        ),
        (
            columns(r#""B": "item", "C": "weight", "A": "ignore""#),
            "1,eel,1\n2,carp,1\n",
            &["s.csv:1:7:", "`header_row`"],
        ),
        (
            columns(r#""B": "item", "A": "weight", "C": "weight""#),
            PONDS,
            &["s.csv:1:11:", "2 for 1"],
        ),
        (with("tab: \"A\""), PONDS, &["m.loot.ron:2:6:", "no tabs"]),
        (
            with("header_row: 9"),
            PONDS,
            &["m.loot.ron:2:13:", "no headers in this row"],
        ),
        (
            with("header_row: 2, first_row: 2"),
            PONDS,
            &["m.loot.ron:2:27:", "below the headers"],
        ),
        (
            with("encoding: \"klingon\""),
            PONDS,
            &["m.loot.ron:2:11:", "not a known encoding"],
        ),
        (
            with("tabs: []"),
            "Pond,Fish,N,Qty\n1,eel,1,5\n",
            &["s.csv:1:13:", "usual one for `amount`"],
        ),
        (
            with("tabs: []"),
            "Pond,Fish,N\n1,eel,1\n,carp,1\n",
            &["s.csv:3:", "whose drop", "\"above\""],
        ),
        (
            with("tabs: []"),
            "Pond,Fish,N\n1,0,1\n",
            &["s.csv:2:3:", "empty slot"],
        ),
        (
            with("tabs: []"),
            "Pond,Fish,N\n1,eel,lots\n",
            &["s.csv:2:7:", "`lots`"],
        ),
        (
            with("tabs: []"),
            "Pond,Fish,N\n1,eel,1,5\n",
            &["s.csv:2:9:", "no header"],
        ),
        (
            with("tabs: []"),
            "# group: rolls=3\nPond,Fish,N\n1,eel,1\n",
            &["s.csv:1:1:", "in the mapping file"],
        ),
        (
            list.clone(),
            "L,\n1:30;2,\n",
            &["s.csv:2:1:", "does not fit"],
        ),
        (list, "L,\n1:30:4,\n", &["s.csv:2:1:", "does not fit"]),
        (
            columns(r#""A": "<item>|...", "B": "<weight>|...""#),
            "I,W\n1|2|3,5|6\n",
            &["s.csv:2:7:", "2 entries", "has 3"],
        ),
        (
            columns(r#""K": "kind", "I": "item""#),
            "K,I\n2,gem\n",
            &["s.csv:2:1:", "the kind `2`"],
        ),
        (
            columns(r#""S": "source", "T": "table""#),
            "S,T\na,b\nb,a\n",
            &["s.csv:3:3:", "a cycle"],
        ),
    ] {
        let library = library(&keys, "", sheet);
        let found = library.diagnostics();
        assert_says(
            found.iter().find(|found| found.is_error()).expect(&keys),
            parts,
        );
        assert_eq!(library.tables().count(), 0);
    }

    let book = workbook(&[("Ponds", &PONDS.replace(',', "|"))]);
    assert_says(
        &messages(&with("tab: \"ponds\""), &book)[0],
        &["m.loot.ron:2:6:", "`Ponds`?"],
    );
    let errors = library(POND_COLUMNS, r#"items: {"minnow": (), "carp": ()}"#, &book).diagnostics();
    assert_says(&errors[0], &["s.xlsx:Ponds!B4:", "`eel`"]);
    let errors = library(POND_COLUMNS, r#"tables: {"2": []}"#, &book).diagnostics();
    assert_says(&errors[0], &["m.loot.ron:3:10:", "has a table `2` too"]);
}

#[test]
fn a_save_of_either_file_relinks_and_a_bad_one_keeps_the_last_good_table() {
    let mapping = format!("(sheet: (path: \"../config/Ponds.csv\", {POND_COLUMNS}))");
    let (own, sheet) = ("loot/m.loot.ron", "config/Ponds.csv");
    let mut library = Library::default();
    library.insert_bytes(
        "lake.loot.ron",
        r#"(drops: [(table: "loot/m.loot.ron#1")])"#,
    );
    library.insert_bytes(own, &mapping);
    library.link();
    assert_eq!(library.awaited(), [sheet.into()]);
    assert_eq!(library.status("lake.loot.ron"), TableStatus::Loading);

    library.mark_unreadable(sheet, "it is locked");
    assert_says(
        &library.link().diagnostics[0],
        &["loot/m.loot.ron:1:16:", "`config/Ponds.csv`: it is locked"],
    );
    let mut carp_after = |path: &str, text: &str| {
        library.insert_bytes(path, text);
        library.link();
        assert!(library.is_settled());
        library
            .table("lake.loot.ron")
            .unwrap()
            .odds(&Encounter::default())
            .chance("carp")
    };
    assert_eq!(carp_after(sheet, PONDS), 0.1);
    assert_eq!(carp_after(sheet, &PONDS.replace('9', "3")), 0.25);
    assert_eq!(carp_after(sheet, &PONDS.replace('N', "Number")), 0.25);
    assert_eq!(
        carp_after(own, &mapping.replace("\"N\"", "\"Number\"")),
        0.1
    );
    assert_eq!(carp_after(own, "(sheet: ("), 0.1);
    assert_eq!(carp_after(sheet, &PONDS.replace('9', "1")), 0.1);
    assert_eq!(carp_after(own, &mapping), 0.5);
    assert!(
        library.diagnostics().is_empty(),
        "{}",
        library.diagnostics()
    );
}

#[test]
fn a_mapping_can_be_built_in_code() {
    let mapping = SheetMapping::new("s.csv")
        .with_column("Fish", "item")
        .with_column("*", "ignore");
    let file = TableFile::from_document("m", Document::default().with_sheet(mapping.clone()));
    let read = file.with_sheet(Ok(PONDS.as_bytes())).unwrap();
    assert_eq!(read.document().drops.as_ref().unwrap().len(), 3);

    let wrong = Document::default().with_sheet(mapping.with_column("N", "heft"));
    let errors = bevy_loot_core::Table::from_document("m", wrong).unwrap_err();
    assert_says(&errors[0], &["sheet.columns.N", "not a role"]);
}

#[cfg(feature = "cli")]
#[test]
fn a_view_says_what_happens_to_each_cell() {
    use bevy_loot_core::internal::{CellUsage, SheetView};

    let rows = "Ponds\n\nPond,Fish,N,Art\n1,eel,lots,Ana\n# 1,old,1,Bo\n";
    let mapping = SheetMapping::new("s.csv")
        .with_column("Pond", "ignore")
        .with_column("Fish", "item")
        .with_column("C", "weight");
    let view = SheetView::new("m.loot.ron".into(), &mapping, rows.as_bytes()).unwrap();
    let usages =
        |row: usize| Vec::from_iter(view.tabs[0].rows[row].cells.iter().map(|cell| cell.usage));
    assert_eq!(view.tabs[0].header_row, Some(3));
    assert_eq!(usages(0), [CellUsage::Ignored]);
    assert_eq!(usages(1), [CellUsage::Header; 4]);
    assert_eq!(
        usages(2),
        [
            CellUsage::Ignored,
            CellUsage::Read,
            CellUsage::Read,
            CellUsage::Unread
        ]
    );
    assert_eq!(usages(3), [CellUsage::Ignored; 4]);
    let found = messages(
        r#"columns: {"Pond": "ignore", "Fish": "item", "C": "weight"}"#,
        rows,
    );
    let cells: Vec<_> = found
        .iter()
        .filter_map(|found| view.cell_of(found))
        .collect();
    assert!(
        cells.contains(&(0, 3, 4)) && cells.contains(&(0, 4, 3)),
        "{found}"
    );

    let book = workbook(&[("A", "|x\n|1"), ("~#B", "y")]);
    let view = SheetView::new("m.loot.ron".into(), &SheetMapping::new("s.xlsx"), &book).unwrap();
    assert_eq!(view.tabs[0].columns[0].letters, "B");
    assert_eq!(view.tabs[0].rows[1].cells[0].usage, CellUsage::Unread);
    assert!(view.tabs[1].is_hidden && !view.tabs[1].is_read);
}

#[test]
fn a_cell_that_a_long_list_shares_counts_for_each_drop() {
    let sheet = format!("I,N\n{},{}\n", "1;".repeat(1000), "x".repeat(100_000));
    let found = messages(r#"columns: {"I": "<item>;...", "N": "note"}"#, sheet);
    assert_says(&found[0], &["s.csv:2:1:", "bytes in a file"]);
}
