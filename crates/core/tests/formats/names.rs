//! Names of items and files that are probably not what was meant.

use bevy_loot_core::format::TableFile;

use crate::support::*;

#[test]
fn an_item_that_was_meant_as_a_table_or_as_no_drop_gets_a_warning() {
    for item in ["gems", "#gems"] {
        let sheet = format!("in_table,item\n,{item}\ngems,ruby\n");
        assert_warns("csv", &sheet, &[":2:2:", "`#gems` under `table`"]);
    }
    assert_warns(
        "csv",
        "item\ngems.loot.csv\n",
        &[":2:1:", "does not run that table"],
    );
    let nothing = r#"(drops: [(pick: [(item: "a"), (item: "nothing")])])"#;
    assert_warns("ron", nothing, &[":1:38:", "`nothing: true`"]);
}

#[test]
fn an_item_may_have_the_name_of_a_table_on_purpose() {
    figures_in("csv", "monster,item\nslime,slime\nking,slime\n", "king");
    figures_in("csv", "drop_id,item\n1,2\n2,1\n", "1");
    let (table, warnings) = load_all(&[
        (
            "a.loot.csv",
            b"# include: items.loot.ron\nin_table,item\n,bag\nbag,ruby\n",
        ),
        ("items.loot.ron", br#"(items: {"bag": (), "ruby": ()})"#),
    ]);
    assert!(table.is_ok() && warnings.is_empty(), "{warnings}");
}

#[test]
fn a_name_that_a_game_cannot_load_gets_a_warning() {
    for (path, part) in [
        ("boss#2.loot.csv", "`#`"),
        ("set#1/a.loot.csv", "`#`"),
        ("Boss.Loot.CSV", ".loot.csv"),
    ] {
        let file = TableFile::parse(path, "item\ngold\n").unwrap();
        assert_says(&file.warnings()[0], &["a game", part]);
    }
    assert!(
        TableFile::parse("Boss.loot.csv", "item\ngold\n")
            .unwrap()
            .warnings()
            .is_empty()
    );
}
