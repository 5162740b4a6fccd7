use serde_json::Value;

use crate::support::{Folder, has, near, row};

const MONSTERS: &str = "id,name,drop_money_min,drop_money_max,drop_money_chance,drop_item_chance,\
    explode_item_chance1,explode_item_chance2,explode_item_chance3,drop_item_rule\n";

fn rules(rows: &[&str]) -> String {
    let slots: String = (0..15).map(|slot| format!(",Item{slot}")).collect();
    let rows = rows
        .iter()
        .map(|row| format!("{row}{}\n", ",0".repeat(17 - row.matches(',').count())));
    format!("id,RuleId,Chance{slots}\n{}", rows.collect::<String>())
}

fn exports(monsters: &str) -> Folder {
    let rules = rules(&["7,1,2,101,0,102", "7,2,10,201,202", "7,3,2,103"]);
    Folder::with(&[
        ("m.csv", &format!("{MONSTERS}{monsters}")),
        ("r.csv", &rules),
    ])
}

#[test]
fn a_eudemons_monster_has_the_odds_of_the_reference() {
    let cases: Value =
        serde_json::from_str(include_str!("../../../../tests/fixtures/cases.json")).unwrap();
    let is_burst = |case: &&Value| case["name"].as_str().unwrap().starts_with("burst tiers");
    let expected = &cases.as_array().unwrap().iter().find(is_burst).unwrap()["runs"][0]["items"];
    let folder =
        exports("1,\"Troll, \"\"old\"\"\",100,200,600,250,20,5,1,7\n2,Wisp,5,5,500,250,20,5,1,0\n");
    for file in ["out.loot.ron", "out.loot.json", "out.loot.toml"] {
        folder.text(&format!(
            "import eudemons m.csv r.csv --per 1000 --output {file}"
        ));
        folder.text(&format!("check {file} --deny-warnings"));
        let items = &folder.json(&format!("odds {file}#monster_1"))["items"];
        for (id, name) in [
            ("101", "potion"),
            ("103", "bread"),
            ("202", "helm"),
            ("money", "money"),
        ] {
            for field in ["chance", "mean"] {
                near(
                    &row(items, "item", id)[field],
                    expected[name][field].as_f64().unwrap(),
                    1e-9,
                );
            }
        }
        let wisp = folder.json(&format!("odds {file}#monster_2"));
        assert_eq!(wisp["items"].as_array().unwrap().len(), 1);
        near(&wisp["items"][0]["chance"], 0.5, 1e-12);
    }
    // 10% and 45% a try, and tries repeat until one hits.
    near(
        &row(
            &folder.json("odds out.loot.ron#group_7")["items"],
            "item",
            "201",
        )["chance"],
        0.10 / 0.55 / 2.0,
        1e-12,
    );
}

#[test]
fn bad_rows_are_all_located_and_nothing_is_written() {
    let folder = exports("1,A,9,5,0,0,0,0,0,0\n\n2,B,1,x,0,0,0,0,0,0\n");
    let output = folder
        .run("import eudemons m.csv r.csv --per 1000 -o out.loot.ron")
        .complains(1, "m.csv:2: `drop_money_min`");
    has(&output.err, "m.csv:4: `drop_money_max` is `x`");
    assert!(!folder.path("out.loot.ron").exists());
    folder
        .run("import eudemons r.csv r.csv --per 1000")
        .complains(1, "r.csv:1: there is no column `drop_money_min`");
    exports("1,A,1,5,0,9,0,0,0,8\n")
        .run("import eudemons m.csv r.csv --per 10")
        .complains(0, "no rule is in group 8");
}

#[test]
fn names_in_gbk_are_read() {
    let folder = exports("");
    let text = format!("{MONSTERS}1,森林里的巨大毒蜘蛛,1,2,1,1,0,0,0,7\n");
    folder.write("m.csv", encoding_rs::GBK.encode(&text).0);
    has(
        &folder.text("import eudemons m.csv r.csv --per 10"),
        "森林里的巨大毒蜘蛛",
    );
}

#[test]
fn a_sheet_is_read_through_its_own_headers() {
    let folder = Folder::with(&[("raffle.csv", "Prize;Tickets;Owner\nteddy;3;a\nbike;1;b\n")]);
    let line =
        "import csv raffle.csv --map Prize=item --map Tickets=weight --ignore Owner -o r.loot.ron";
    assert_eq!(folder.run(line).exits_with(0).err, "");
    assert_eq!(
        row(&folder.json("odds r.loot.ron")["items"], "item", "teddy")["chance"],
        0.75
    );
    folder.run(line).complains(2, "--force");
    folder.write(
        "raffle.csv",
        "Prize;Tickets;Owner\nteddy;3;a\nbike;lots;b\n",
    );
    folder
        .run(&format!("{line} --force"))
        .complains(1, "raffle.csv:3:");
    folder
        .run("import csv raffle.csv --map Prize=thing")
        .complains(2, "is not a column");
}
