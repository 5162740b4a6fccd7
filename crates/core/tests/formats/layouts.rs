//! The ways that designers lay out a sheet.

use bevy_loot_core::format::TableFile;

use crate::support::*;

const TWO_MONSTERS: &str = r#"(tables: {
    "wolf": [(item: "pelt", chance: "50%"), (item: "fang", chance: "10%")],
    "bear": [(item: "pelt", chance: "80%")],
})"#;

#[test]
fn each_source_has_its_own_table() {
    for header in [
        "Monster",
        "Enemy",
        "Boss",
        "loot_table",
        "lootTableId",
        "drop_id",
        "SourceId",
        "id",
    ] {
        let sheet =
            format!("{header},item_id,chance\nwolf,pelt,50%\nbear,pelt,80%\nwolf,fang,10%\n");
        assert_reads_as(&sheet, TWO_MONSTERS);
    }
    let sheet = "Monster,Item,Chance\nwolf,pelt,0.5\nbear,pelt,0.5\n";
    for name in ["wolf", "bear"] {
        assert_figures(&figures_in("csv", sheet, name), &[("pelt", 0.5, 0.5)], name);
    }
    assert_says(&error("csv", sheet), &["no `drops`", "`wolf`, `bear`"]);
}

#[test]
fn every_layout_of_two_monsters_reads_alike() {
    for sheet in [
        // The name once, beside the first drop or above it.
        "Monster,Item,Chance\nwolf,pelt,50%\n,fang,10%\nbear,pelt,80%\n",
        "Monster,Item,Chance\nwolf,,\n,pelt,50%\n,fang,10%\n\nbear,,\n,pelt,80%\nChecked in May,,\n",
        "monster_id,monster_name,item,chance\nwolf,Wolf,pelt,50%\nwolf,Wolf,fang,10%\nbear,Bear,pelt,80%\n",
        "ID,Item Name,Chance\nwolf,pelt,50%\nwolf,fang,10%\nbear,pelt,80%\n",
        "Name,Boss\nMonster,Item,Chance\nstring,ItemId,float\nwolf,pelt,50%\nwolf,fang,10%\nbear,pelt,80%\n",
        // One row a monster.
        "monster,item1,chance1,item2,chance2\nwolf,pelt,50%,fang,10%\nbear,pelt,80%,,\n",
        "monster,item1,chance1,item2,chance2\nwolf,pelt,50%,fang,10%\nbear,-,-,pelt,80%\n",
        "id,name,Drop 1,Drop 1 %,Drop 2,Drop 2 %\nwolf,Wolf,pelt,50,fang,10\nbear,Bear,pelt,80,None,0\n",
        "Name;Item 1;Item 1 Chance;Item 2;Item 2 Chance\nwolf;pelt;50%;fang;10%\nbear;pelt;80%;null;null\n",
        "mob,item,rate,item2,rate2\nwolf,pelt,50%,fang,10%\nbear,pelt,80%,0,0\n",
        "Monster,Item,Chance,Item,Chance\nwolf,pelt,50%,fang,10%\nbear,pelt,80%,,\n",
        "ID,DropItem1ID,DropItem1Rate,DropItem2ID,DropItem2Rate\nwolf,pelt,50%,fang,10%\nbear,pelt,80%,0,0\n",
        // A second row of headers.
        "MonsterId,ItemId,Prob\nint,int,float\n怪物,物品,概率\nwolf,pelt,50%\nwolf,fang,10%\nbear,pelt,80%\n",
        // Headers of the designer's own.
        "# columns: Who=in_table, What=item, Luck=chance (%)\nWho,What,Luck\nwolf,pelt,50\nwolf,fang,10\nbear,pelt,80\n",
        "\"# columns: Who=source, What=item, Luck, in all=chance (%), Art=ignore\";;;\nWho;What;Luck, in all;Art\nwolf;pelt;50;a\nwolf;fang;10;b\nbear;pelt;80;c\n",
        "# columns: Who=source,A=item1,a%=chance1,B=item2,b%=chance2\nWho,A,a%,B,b%\nwolf,pelt,50,fang,10\nbear,pelt,80,,\n",
    ] {
        assert_reads_as(sheet, TWO_MONSTERS);
    }
}

#[test]
fn one_source_is_also_the_files_own_table() {
    let rules = r##"[(item: "pelt"), (table: "#rare")]"##;
    assert_reads_as(
        "monster,item,table,in_table\nwolf,pelt,,\n,,rare,\nwolf,fang,,rare\n",
        &format!(r#"(drops: {rules}, tables: {{"wolf": {rules}, "rare": [(item: "fang")]}})"#),
    );
}

#[test]
fn a_header_with_another_meaning_leaves_the_drops_as_they_were() {
    let expected = [("a", 0.25, 0.25), ("b", 0.75, 0.75)];
    for (header, one, other) in [
        ("id", "1", "2"),
        ("drop_id", "1", "2"),
        ("Boss", "TRUE", "FALSE"),
        ("Stock", "5", "many"),
        ("Pity", "90", "10"),
        ("Deck", "red", "blue"),
        ("Round", "1", "2"),
        ("Update", "1.2", "1.3"),
        ("Scale", "2", "3"),
        ("Featured", "yes", "no"),
        ("Exclusive", "yes", "yes"),
        ("d4", "1", "2-4"),
        ("chance2", "5%", "5%"),
    ] {
        let sheet = format!("{header},item_id,weight\n{one},a,1\n{other},b,3\n");
        assert_figures(
            &assert_warns("csv", &sheet, &[":1:1:", header]),
            &expected,
            &sheet,
        );
    }
}

#[test]
fn an_unread_column_with_runs_says_how_to_map_it() {
    for header in ["Zone", "Name"] {
        let sheet = format!("{header},item,chance\nwolf,pelt,50%\nwolf,fang,10%\nbear,pelt,80%\n");
        let line = format!("# columns: {header}=source");
        let advice = format!("# columns: {header}=COLUMN");
        assert_says(&error("csv", &sheet), &["several tables", &advice]);
        let unshared = sheet.replace("bear,pelt", "bear,claw");
        assert_says(&error("csv", &unshared), &["whose drop", &advice]);
        assert_reads_as(&format!("{line}\n{sheet}"), TWO_MONSTERS);
    }
    for sheet in [
        "Category,item\nore,tin\nore,iron\ngem,ruby\n",
        "item,Artist\ntin,A\niron,A\nruby,B\n",
    ] {
        assert_warns("csv", sheet, &["repeat in runs"]);
    }
    let (_, warnings) = load("csv", "Zone,item\na,pelt\nb,fang\na,claw\n");
    assert!(!warnings[0].message.contains("runs"), "{warnings}");
}

#[test]
fn a_sheet_that_fits_no_layout_is_shown_its_columns_and_loads_once_they_are_mapped() {
    let sheet = "Forest drops\nWho,What,Luck\nwolf,pelt,50%\nwolf,fang,10%\nbear,pelt,80%\n";
    let line = "# columns: Who=source, What=item, Luck=chance";
    assert_says(
        &error("csv", sheet),
        &[":2:1:", "`What` has `pelt`, `fang`"],
    );
    assert_reads_as(&format!("{line}\n{sheet}"), TWO_MONSTERS);
    let wide = "Who,Common,Common %,Rare,Rare %\nwolf,pelt,50,fang,10\nbear,pelt,80,,\n";
    let line =
        "# columns: Who=source, Common=item1, Common %=chance1 (%), Rare=item2, Rare %=chance2 (%)";
    assert_says(&error("csv", wide), &["`Rare %` has `10`"]);
    assert_reads_as(&format!("{line}\n{wide}"), TWO_MONSTERS);
    assert_says(
        &error("csv", "item,Drop Chanse\na,25%\n"),
        &[":1:6:", "every row always drops", "did you mean `chance`?"],
    );
}

#[test]
fn drops_above_a_row_that_looks_like_the_headers_are_not_lost_in_silence() {
    let rows = "wolf,pelt,50%\nwolf,fang,10%\nboss,loot,\nboss,gem,\n";
    let refused = error("csv", format!("enemy,resource,chance\n{rows}"));
    assert_says(&refused, &[":2:1:", "above the headers", "row 4"]);
    let unknown = format!("who,resource,luck\n{rows}");
    let (_, warnings) = load("csv", unknown);
    assert_eq!(warnings.len(), 2);
    assert_says(&warnings[0], &[":2:1:", "above the headers"]);
    let summary = "Monster,Level,Drop chance\nWolf,5,30%\n\nitem,weight\npelt,1\n";
    assert_warns("csv", summary, &[":2:1:", "above the headers"]);
    let titled = figures("csv", "Drop rate\nVersion:,3\nitem,chance\npelt,50%\n");
    assert_figures(&titled, &[("pelt", 0.5, 0.5)], "titles");
}

#[test]
fn a_wide_row_shares_the_columns_that_have_no_number() {
    assert_reads_as(
        "monster,rolls,item1,weight1,item2,weight2,item3,weight3\nwolf,2,pelt,1,none,3,none,0\nwisp,,,,,,,\n",
        r#"(tables: {"wolf": [(rolls: 2, pick: [(item: "pelt", weight: 1), (nothing: true, weight: 3)])], "wisp": []})"#,
    );
    assert_warns(
        "csv",
        "monster,item1,chance1,item2,chance2\nwolf,pelt,5%,,9%\n",
        &[":2:15:", "no item"],
    );
}

#[test]
fn wide_rows_that_nothing_names_get_a_warning() {
    for sheet in [
        "item1,item2\na,b\nc,d\n",
        "monster,item1,item2\n,a,b\n,c,d\n",
    ] {
        assert_warns("csv", sheet, &["whose they are", "one table"]);
    }
}

#[test]
fn die_ranges_form_a_pick() {
    let thirds = |a: f64, b: f64, c: f64| [("a", a, a), ("b", b, b), ("c", c, c)];
    for (sheet, expected) in [
        (
            "Roll,Item\n1-3,a\n4-5,b\n6,c\n",
            thirds(1.0 / 2.0, 1.0 / 3.0, 1.0 / 6.0),
        ),
        (
            "d100,Item\n01-60,a\n61–95,b\n96-00,c\n",
            thirds(0.6, 0.35, 0.05),
        ),
        (
            "Roll,Item\n01-60,a\n61-99,b\n00,c\n",
            thirds(0.6, 0.39, 0.01),
        ),
        (
            "d%,Treasure\n00-49,a\n50-89,b\n90-99,c\n",
            thirds(0.5, 0.4, 0.1),
        ),
        (
            "Roll (1d20),Item\n20,c\n1~5,—\n6 to 15,a\n16-19,b\n",
            thirds(0.5, 0.2, 0.05),
        ),
        // Two dice give 2 to 6 in 15 ways of 36, 7 in 6, and the rest in 15.
        (
            "2d6,Item\n2-6,a\n7,b\n8+,c\n",
            thirds(15.0 / 36.0, 6.0 / 36.0, 15.0 / 36.0),
        ),
    ] {
        assert_figures(&figures("csv", sheet), &expected, sheet);
    }
    let each_has_a_die = "Monster,d4,Item\nwolf,1-3,a\nwolf,4,b\nbear,1,a\nbear,2-4,b\n";
    let bear = figures_in("csv", each_has_a_die, "bear");
    assert_figures(&bear, &[("a", 0.25, 0.25), ("b", 0.75, 0.75)], "");
    assert_warns("csv", "Roll,Item\n01-60,a\n61-95,b\n", &["95 sides"]);
}

#[test]
fn what_a_layout_could_misread_is_rejected_at_its_cell() {
    assert_refusals(
        "csv",
        &[
            (
                "d100,item\n01-60,a\n62-00,b\n",
                &[":3:1:", "gap", "no row has 61"],
            ),
            (
                "d100,item\n01-60,a\n61-95,b\n",
                &[":3:1:", "gap", "96 to 100"],
            ),
            ("Roll,item\n2-6,a\n7-12,b\n", &[":2:1:", "gap", "2d6"]),
            (
                "d100,item\n01-60,a\n60-00,b\n",
                &[":3:1:", "overlaps `01-60`"],
            ),
            ("d6,item\n1-3,a\n4-7,b\n", &[":3:1:", "above 6"]),
            ("2d6,item\n1-6,a\n7-12,b\n", &[":2:1:", "below 2"]),
            ("d6,item\n3-1,a\n4-6,b\n", &[":2:1:", "backwards"]),
            ("d6,item\n03-Jan,a\n4-6,b\n", &[":2:1:", "is a date", "1~3"]),
            ("d6,item\n1-6,a\n,b\n", &[":3:1:", "no range"]),
            ("d6,item,chance\n1-6,a,100%\n", &[":2:7:", "both"]),
            ("Roll,item\n1-3,a\n4+,b\n", &[":3:1:", "no end"]),
            ("99d100,item\n99+,a\n", &["too many"]),
            (
                "monster,item\nwolf,a\nwolf,b\n,c\nbear,d\n",
                &[":4:1:", "whose drop"],
            ),
            (
                "monster,item\n,a\nwolf,b\nbear,c\n",
                &[":2:1:", "whose drop"],
            ),
            ("monster,item\nwolf,a\n#N/A,b\n", &[":3:1:", "formula"]),
            (
                "monster,item,in_table\nwolf,a,\nbear,a,\nwolf,b,rare\nbear,c,rare\n",
                &[":5:8:", "both have rows in the table `rare`"],
            ),
            (
                "Unit,item1,item2\nwolf,a,b\nbear,c,d\n",
                &["# columns: Unit=source"],
            ),
            (
                "monster,item1,chance1,item2,chance2\nwolf,a,5%,b,lots\n",
                &[":2:13:", "`lots`"],
            ),
        ],
    );
    let file = TableFile::parse("a.loot.csv", "monster,item\nwolf,a\nWolf,b\n").unwrap();
    assert_says(&file.warnings()[0], &[":3:1:", "two tables"]);
}

#[test]
fn a_row_of_types_is_skipped_and_an_item_called_string_is_not() {
    assert_reads_as(
        "item,weight,amount\nstring,int32,float\nstring,1,2\n",
        r#"(drops: [(pick: [(item: "string", weight: 1, amount: 2)])])"#,
    );
    assert_figures(
        &figures("csv", "item\nstring\n"),
        &[("string", 1.0, 1.0)],
        "",
    );
}

#[test]
fn a_header_gives_a_chance_its_total() {
    for header in [
        "Chance (per 10000)",
        "Rate (out of 10 000)",
        "概率（万分比）",
    ] {
        let found = figures("csv", format!("item,{header}\ngem,25\n"));
        assert_figures(&found, &[("gem", 0.0025, 0.0025)], header);
    }
}

#[test]
fn a_chance_that_was_rounded_to_zero_gets_a_warning() {
    for zero in ["0.00%", "0,0 %", "0.000"] {
        assert_warns(
            "csv",
            &format!("item;chance\ncrown;{zero}\n"),
            &[":2:7:", "rounded"],
        );
    }
    assert!(
        load("csv", "item,chance\na,0\nb,0%\nc,0.0\nd,0.004%\n")
            .1
            .is_empty()
    );
}

#[test]
fn a_row_that_is_probably_misread_gets_one_warning() {
    for (sheet, parts) in [
        (
            "item,chance\na,25%\nb,10%\nc,0.5\n",
            &["4:3", "100 times `0.5%`"][..],
        ),
        (
            "item;chance\na;25%\nb;10%\nc;1\n",
            &["4:3", "100 times `1%`"],
        ),
        (
            "item,chance\na,100%\nb,\n",
            &["3:1", "`b` has no chance", "`always`"],
        ),
        (
            "item,chance,Value\na,25%,40\n",
            &["1:13", "`# include: items.loot.ron`"],
        ),
        (
            "monster,item,chance\nwolf,gold,5%\nbear,Gold,5%\n",
            &["3:6", "`Gold` and `gold`"],
        ),
        (
            "goal: item=a; p90_max=2\nitem,chance\na,5%\n",
            &["1:1", "write `# goal:`"],
        ),
        (
            "include: b.loot.ron\nitem,chance\na,5%\n",
            &["1:1", "write `# include:`"],
        ),
        (
            "# pity: p, hard: 20\nitem,chance\na,5%\n",
            &["1:1", "`key=value`"],
        ),
        (
            "# item: a, value=4\nitem,chance\na,5%\n",
            &["1:1", "RON, JSON or TOML"],
        ),
    ] {
        let file = TableFile::parse("a.loot.csv", sheet).unwrap();
        assert_eq!(file.warnings().len(), 1, "{sheet}\n{}", file.warnings());
        assert_says(&file.warnings()[0], parts);
    }
    for sheet in [
        "item,chance\na,0.25\nb,0.1\nc,50%\n",
        "item,chance (%)\na,25%\nb,10%\nc,0.5\n",
        "item,chance\na,always\nb,10%\n",
        "Goal: more gold\nitem,chance\na,10%\n",
    ] {
        let file = TableFile::parse("a.loot.csv", sheet).unwrap();
        assert!(file.warnings().is_empty(), "{sheet}\n{}", file.warnings());
    }
}

#[test]
fn a_goal_beside_several_monsters_must_name_one() {
    let sheet = "# goal: item=a, p90_max=99\nmonster,item,chance\nwolf,a,5%\nbear,b,5%\n";
    let (_, diagnostics) = load("csv", sheet);
    assert_says(
        &diagnostics[0],
        &["1:1", "the key `table`", "`wolf`, `bear`"],
    );
}
