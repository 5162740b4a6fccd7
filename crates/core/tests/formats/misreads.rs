//! Ordinary sheets that could load with the wrong odds. Each gives the right ones, or a message.

use bevy_loot_core::format::TableFile;

use crate::support::*;

const GOLD_AND_CROWN: [(&str, f64, f64); 2] = [("gold", 0.9, 0.9), ("crown", 0.1, 0.1)];

/// The odds of a workbook that loads, and its only warning holds each of `parts`.
#[track_caller]
fn warned(tabs: &[(&str, &str)], parts: &[&str]) -> Figures {
    let (table, warnings) = load("xlsx", workbook(tabs));
    assert_eq!(warnings.len(), 1, "{warnings}");
    assert_says(&warnings[0], parts);
    figures_of(&table.unwrap())
}

#[test]
fn a_bonus_moves_the_results_of_a_die() {
    let shares = |a: f64, b: f64, c: f64| [("a", a, a), ("b", b, b), ("c", c, c)];
    for (sheet, expected) in [
        (
            "d20+5,Item\n1-10,a\n11-20,b\n21+,c\n",
            shares(0.25, 0.5, 0.25),
        ),
        (
            "Roll (1d4 + 2),Item\n3,a\n4-5,b\n6-10,c\n",
            shares(0.25, 0.5, 0.25),
        ),
        ("d4-1,Item\n0,a\n1-2,b\n3,c\n", shares(0.25, 0.5, 0.25)),
        // The dice show 2 to 6 in 15 ways of 36, and 7 in 6.
        (
            "2d6+1,Item\n1-7,a\n8,b\n9+,c\n",
            shares(15.0 / 36.0, 6.0 / 36.0, 15.0 / 36.0),
        ),
    ] {
        assert_figures(&figures("csv", sheet), &expected, sheet);
    }
    assert_refusals(
        "csv",
        &[
            ("d6+2,Item\n1-4,a\n6-8,b\n", &[":3:1:", "no row has 5"]),
            ("d6+2,Item\n1-5,a\n5-8,b\n", &[":3:1:", "two ranges have 5"]),
            ("d6+2,Item\n1-6,a\n", &[":2:1:", "7 to 8"]),
            ("d6-2,Item\n0-4,a\n", &[":2:1:", "no row has -1"]),
        ],
    );
}

#[test]
fn a_header_with_more_than_its_die_or_unit_is_an_error() {
    assert_refusals(
        "csv",
        &[
            (
                "# facts: bonus=1\nd6+bonus,Item\n1-2,a\n3+,b\n",
                &[":2:1:", "more than a die"],
            ),
            (
                "d6*10,Item\n10-30,a\n31-60,b\n",
                &[":1:1:", "more than a die"],
            ),
            (
                "Item,Rate (0.01%)\na,25\n",
                &[":1:6:", "more than a die or a unit"],
            ),
            (
                "# columns: Rate (0.01%)=chance\nItem,Rate (0.01%)\na,25\n",
                &[":2:6:", "per 10000"],
            ),
        ],
    );
}

#[test]
fn a_total_is_never_an_item_in_silence() {
    for label in [
        "Ergebnis",
        "Total weight",
        "Итого",
        "합계",
        "summa",
        "TOTAL:",
    ] {
        let rows = format!("item|weight\ngold|90\ncrown|10\n{label}|=SUM(B2:B3) -> 100");
        let found = warned(
            &[("Wolf", &rows)],
            &["Wolf!A4", "totals, so it is not read"],
        );
        assert_figures(&found, &GOLD_AND_CROWN, label);
    }
    assert_refusals(
        "csv",
        &[
            (
                "item,weight\ngold,90\ncrown,10\nCheck,100\n",
                &[":4:1:", "may be a row of totals"],
            ),
            (
                "item,chance\ngold,9%\ncrown,1%\nAll of them,10%\n",
                &[":4:1:", "sum of those above"],
            ),
        ],
    );
    // This one may be meant, so it keeps its meaning.
    let halves = [("a", 0.25, 0.25), ("b", 0.25, 0.25), ("c", 0.5, 0.5)];
    let found = assert_warns(
        "csv",
        "item,weight\na,1\nb,1\nc,2\n",
        &[":4:1:", "`always`"],
    );
    assert_figures(&found, &halves, "");
    for sheet in [
        "item,weight,chance\na,1,\nb,1,\nc,2,always\n",
        "item,weight\nc,2\na,1\nb,1\n",
    ] {
        assert_figures(&figures("csv", sheet), &halves, sheet);
    }
    figures("csv", "item,weight\na,1\nb,1\nnothing,2\n");
    figures("csv", "item,weight\n1001,1\n1002,1\n1003,2\n");
}

#[test]
fn a_formula_that_gives_no_number_is_an_error() {
    let blank = "item|chance|amount\ngold|0.5|10\ncrown|=IF(FALSE,1,\"\") ->  |1";
    assert_says(
        &error("xlsx", workbook(&[("A", blank)])),
        &["A!B3", "empty text", "always drops"],
    );
    // The library that wrote this did not calculate it.
    let stale = "item|chance|amount\ngold|0.5|=5*2\ncrown|=1/50|1";
    assert_says(
        &error("xlsx", workbook(&[("A", stale)])),
        &["A!C2", "recalculate"],
    );

    // Formulas that are filled down, and a true 0 among other results, are no mistakes.
    let filled = "item|chance|amount\ngold|=1/2 -> 0.5|=\"\" ->  \ncrown|=1-1 -> 0\n|=\"\" ->  ";
    assert_eq!(
        figures("xlsx", workbook(&[("A", filled)]))["gold"],
        (0.5, 0.5)
    );
}

#[test]
fn a_heading_is_never_an_item_in_silence() {
    let merged = "item|chance|amount\ngold|0.5|10\nRares>>\ncrown|0.01|1";
    assert_says(
        &error("xlsx", workbook(&[("A", merged)])),
        &["A!A3", "heading", "`source`"],
    );
    let blocks = "Wolf\nitem|chance\npelt|0.9\n\nBear\nitem|chance\nhide|0.5";
    assert_says(
        &error("xlsx", workbook(&[("A", blocks)])),
        &["A!A5", "headers repeat below `Bear`"],
    );
    assert_warns(
        "csv",
        "item,chance\na,5%\n# Bear\nitem,chance\nb,5%\n",
        &[":3:1:", "one table"],
    );
    assert_warns(
        "csv",
        "item,chance\na,5%\nRares,\nb,5%\n",
        &[":3:1:", "heading"],
    );
    assert_warns(
        "csv",
        ",item,chance\n,a,5%\nBear,,\n,b,5%\n",
        &[":3:1:", "no header"],
    );
}

#[test]
fn hiding_a_tab_keeps_its_settings_and_is_not_silent_about_its_drops() {
    let boss = "item|weight|rarity\nwood|99|common\nshard|1|legendary";
    let settings = "# pity: camp, rarity=legendary, hard=10\n# group: rolls=3, pity=camp\n# goal: pity=camp, p90_max=10";
    let [shown, hidden] = ["Settings", "~Settings"].map(|name| {
        let file = TableFile::parse("a.loot.xlsx", workbook(&[("Boss", boss), (name, settings)]));
        file.unwrap().document().clone()
    });
    assert_eq!(shown, hidden);
    assert_eq!((hidden.pity.len(), hidden.goals.len()), (1, 1));

    let wolf = ("Wolf", "item|weight\ngold|9\ncrown|1");
    let found = warned(&[wolf, ("~Old", boss)], &["Old!A1", "is hidden", "`#`"]);
    assert_figures(&found, &GOLD_AND_CROWN, "");
    figures(
        "xlsx",
        workbook(&[wolf, ("~#Old", boss), ("~Lists", "rare|5\nepic|9")]),
    );
}

#[test]
fn a_tab_of_prose_is_skipped_with_a_warning() {
    let wolf = ("Wolf", "Table 1\nitem|weight\ngold|9\ncrown|1");
    for prose in [
        "Exported by Marita\nExported on 2019-07-03",
        "\n|This document was exported.\n|Sheet Name|Table Name|Worksheet Name\n|Wolf\n||Table 1|Wolf",
    ] {
        let found = warned(
            &[("Read me", prose), wolf],
            &["Read me!", "no column of items"],
        );
        assert_figures(&found, &GOLD_AND_CROWN, prose);
    }
}

#[test]
fn two_tabs_with_one_source_give_a_table_each() {
    let tabs = [
        (
            "Fishing",
            "source|item|table|weight\n1|minnow||9\n1||2|1\n2|eel||1",
        ),
        (
            "Mining",
            "source|item|table|weight\n1|slate||9\n1||2|1\n2|opal||1",
        ),
    ];
    let bytes = workbook(&tabs);
    for (table, common, rare) in [
        ("Fishing/1", "minnow", "eel"),
        ("Mining/1", "slate", "opal"),
    ] {
        let mut library = bevy_loot_core::Library::default();
        let found = library.load(&*format!("a.loot.xlsx#{table}"), |_| Ok(bytes.clone()));
        assert_figures(
            &figures_of(&found.unwrap()),
            &[(common, 0.9, 0.9), (rare, 0.1, 0.1)],
            table,
        );
        assert_says(
            &library.diagnostics()[0],
            &["Mining!A2", "`Fishing/1` and `Mining/1`"],
        );
    }
}

#[test]
fn an_unread_column_that_could_change_the_drops_is_an_error() {
    assert_refusals(
        "csv",
        &[
            (
                "Item,Base Chance\ngold,0.5\n",
                &[
                    ":1:6:",
                    "always drops",
                    "`0.5`",
                    "`# columns: Base Chance=COLUMN`",
                ],
            ),
            (
                "구분,Id,확률\nsmall,11,0.75\nsmall,12,0.25\n",
                &[":1:7:", "always drops", "mapping file"],
            ),
            ("item,\ngold,0.5\n", &[":2:6:", "no header", "always drops"]),
            (
                "item,chance,Enabled\na,5%,TRUE\nb,5%,FALSE\n",
                &[":1:13:", "turn rows off"],
            ),
            (
                "id,objid,prob\n7,501,0.3\n8,502,0.1\n",
                &[":1:4:", "`id` is read as the item"],
            ),
            (
                "id,物,prob\n1,501,0.3\n2,502,0.1\n",
                &[":1:4:", "`id` is read as the item"],
            ),
            (
                "monster,item1,chance1,item2,p2\nwolf,a,5%,b,9%\n",
                &[":1:29:", "always drops"],
            ),
            (
                "monsterTemplateId,item,rate\nwolf,a,0.3\nbear,b,0.1\n",
                &[":1:1:", "whose drop"],
            ),
            (
                "Pond,item,weight\n1,a,90\n1,b,10\n2,c,70\n2,d,30\n",
                &[":1:1:", "several tables"],
            ),
            (
                "Level,item,chance\n1,a,10%\n2,a,20%\n",
                &[":1:1:", "several tables"],
            ),
            (
                "planet,source,item,rate\nMars,1,a,0.3\nMars,1,b,0.3\nVenus,1,a,0.1\n",
                &[":1:1:", "several tables"],
            ),
            (
                "item,chance,with\na,5%,size: 3\n",
                &[":2:6:", "`size = uniform(1, 9)`"],
            ),
        ],
    );
    for sheet in [
        "item,amount,Price\ngold,2,40\n",
        "item,chance,With\na,5%,a friend\n",
    ] {
        assert_warns("csv", sheet, &["not read"]);
    }
}

#[test]
fn no_message_guesses_a_mapping() {
    let sheet =
        "DropTID,PondLevel,ItemTID,Weight\n11,1,501,90\n12,1,502,10\n21,2,503,90\n22,2,504,10\n";
    let refusal = error("csv", sheet);
    assert_says(
        &refusal,
        &[
            "`PondLevel` has `1`, `2`",
            "`ItemTID` has `501`, `502`, `503`",
            "source, die",
        ],
    );
    assert!(!refusal.to_string().contains("=item"), "{refusal}");
    let mapped = format!("# columns: DropTID=ignore, PondLevel=source, ItemTID=item\n{sheet}");
    assert_figures(
        &figures_in("csv", mapped, "2"),
        &[("503", 0.9, 0.9), ("504", 0.1, 0.1)],
        "",
    );
}

#[test]
fn a_cell_that_is_not_one_item_gets_a_message() {
    assert_refusals(
        "csv",
        &[
            (
                "monster,item1,item2\nrat,101,-1\n",
                &[":2:9:", "empty slot", "`values:"],
            ),
            (
                "item,chance\n\"101,102,103\",50%\n",
                &[":2:1:", "a list", "<item>,..."],
            ),
            (
                "Drop ID,Item,Note\nId,ItemList,Desc\nint,List<int>,string\n7,1001,first\n",
                &[":3:1:", "types", "`first_row`"],
            ),
        ],
    );
    for (item, part) in [
        ("110001:100", "a list"),
        ("gold;gem", "a list"),
        ("null", "empty slot"),
        ("int[]", "a type"),
        ("1001.0", "not the item `1001`"),
    ] {
        assert_warns(
            "tsv",
            &format!("item\tchance\n{item}\t5%\n"),
            &[":2:1:", part],
        );
    }
}

#[test]
fn what_may_be_a_slip_keeps_its_meaning_and_can_be_confirmed() {
    for (slip, parts, confirmed) in [
        (
            "item,weight,amount\ngold,60,2\npelt,39,1\negg,,1\n",
            &[":4:1:", "`egg` has no weight", "`always`"][..],
            "item,weight,amount\ngold,60,2\npelt,39,1\negg,always,1\n",
        ),
        (
            "item,group,chance\na,g,25%\nb,g,\n",
            &[":3:1:", "`rest`"],
            "item,group,chance\na,g,25%\nb,g,rest\n",
        ),
        (
            "item,weight,chance\na,3,0.2\nb,1,0.1\n",
            &[
                ":2:5:",
                "share of the weight times its chance",
                "`# columns: chance=chance`",
            ],
            "# columns: chance=chance\nitem,weight,chance\na,3,0.2\nb,1,0.1\n",
        ),
        (
            "item,amount\na,2\nb,3\nc,\nd,5\n",
            &[":4:1:", "no `amount`", "write 1"],
            "item,amount\na,2\nb,3\nc,1\nd,5\n",
        ),
    ] {
        assert_eq!(assert_warns("csv", slip, parts), figures("csv", confirmed));
    }
}

#[test]
fn percentages_that_are_mapped_to_weights_are_weights() {
    for rows in ["item,percent\na,8\nb,2\n", "item,percent\na,8%\nb,2\n"] {
        let found = figures("csv", format!("# columns: percent=weight\n{rows}"));
        assert_figures(&found, &[("a", 0.8, 0.8), ("b", 0.2, 0.2)], rows);
    }
    assert_refusals(
        "csv",
        &[
            ("item,Weight (%)\na,8\n", &["`8` would not be"]),
            (
                "# columns: N=weight\nitem,N\na,80%\nb,0.2\n",
                &[":4:3:", "`0.2` is not"],
            ),
        ],
    );
}

#[test]
fn a_chance_that_is_cut_shows_enough_digits() {
    let sheet = "item,group,chance\na,g,33.334%\nb,g,33.334%\nc,g,33.334%\n";
    assert_warns("csv", sheet, &["from 33.334% to 33.332%", "100.002%"]);
}

#[test]
fn a_chance_per_ten_thousand_can_be_in_the_thousands() {
    for sheet in [
        "item,chance (per 10000)\na,\"2,500\"\nb,12.5\n",
        "item;chance (per 10000)\na;2.500\nb;12,5\n",
    ] {
        assert_figures(
            &figures("csv", sheet),
            &[("a", 0.25, 0.25), ("b", 0.00125, 0.00125)],
            sheet,
        );
    }
    assert_says(
        &error("csv", "item;chance (‰)\na;1.000\n"),
        &[":2:3:", "ambiguous"],
    );
}
