//! `loot income`.

use crate::support::{Folder, has, near, row};

#[test]
fn it_gives_each_item_and_the_value_by_source() {
    let folder = Folder::with(&[
        (
            "items.loot.ron",
            r#"(items: {"gem": (value: 10), "cup": (value: 500)})"#,
        ),
        (
            "bat.loot.ron",
            r#"(include: ["items.loot.ron"], drops: [(item: "gem", chance: "1/2"), (item: "cup", when: "first_kill")])"#,
        ),
        (
            "rat.loot.ron",
            r#"(include: ["items.loot.ron"], drops: [(item: "gem", chance: "1/2")])"#,
        ),
    ]);
    let line = "income --from bat.loot.ron@12/h --from rat.loot.ron@8/h";
    let found = folder.json(line);
    near(&row(&found["items"], "item", "gem")["mean"], 10.0, 1e-9);
    near(&found["value"], 100.0, 1e-9);
    near(
        &row(&found["sources"], "table", "rat.loot.ron")["value"],
        40.0,
        1e-9,
    );
    let text = folder.text(line);
    has(&text, "gem 10 7 13 100");
    has(
        &text,
        "An hour is worth 100 on average: 70 if unlucky, and 130 if lucky.",
    );
    has(
        &text,
        "not in the total\nitem mean unlucky lucky value\ncup 1 1 1 500",
    );
    has(&text, "rat.loot.ron gem 4 40");
    folder
        .run("income --from bat.loot.ron")
        .complains(2, "bat.loot.ron@60/h");
}

#[test]
fn the_contents_of_a_bag_replace_its_value() {
    let folder = Folder::of(
        r##"(items: {"sack": (opens: "#sack", value: 1000), "gem": (value: 10)},
            drops: [(item: "sack", chance: "1/2")], tables: {"sack": [(item: "gem", amount: 3)]})"##,
    );
    let found = folder.json("income --from t.loot.ron@4/h");
    near(&found["value"], 60.0, 1e-9);
    near(&row(&found["items"], "item", "sack")["mean"], 2.0, 1e-9);
    near(
        &folder.json("income --from t.loot.ron@4/h --closed-bags")["value"],
        2000.0,
        1e-9,
    );
    // A bag whose table is a source stays closed, so its contents count once.
    let found = folder.json("income --from t.loot.ron@4/h --from t.loot.ron#sack@2/h");
    near(&row(&found["items"], "item", "gem")["mean"], 6.0, 1e-9);
}

#[test]
fn it_sweeps_a_fact_or_the_size_of_the_party() {
    let folder = Folder::of(
        r#"(facts: {"level": 1}, items: {"gold": (value: 2), "ear": ()},
            drops: [(item: "gold", amount: "=min(level, 3) * players"), (item: "ear", chance: "1/2")])"#,
    );
    let line = "income --from t.loot.ron@10/day --over level=1..5";
    let text = folder.text(&format!("{line} --csv i.csv --plot i.svg"));
    has(
        &text,
        "Mean amount a day\nlevel total value gold\n1 20 10\n2 40 20\n3 to 5 60 30",
    );
    has(&text, "ear 5");
    has(&folder.read("i.csv"), "2,gold,20,true,20,20");
    has(&folder.read("i.svg"), "value a day");
    let step = &folder.json(line)["steps"][1];
    assert_eq!(step["value"], 2);
    near(&step["mean_value"], 40.0 / 24.0, 1e-9);
    has(
        &folder.text("income --from t.loot.ron@1/h --over players=1,4"),
        "4 8 4",
    );
    folder
        .run("income --from t.loot.ron@1/h --over levle=1")
        .complains(2, "did you mean `level`?");
    folder
        .run(&format!("{line} --set level=2"))
        .complains(2, "both --set and --over");
}

#[test]
fn the_pity_of_a_rare_bag_has_an_exact_long_run() {
    let folder = Folder::of(
        r##"(items: {"sack": (opens: "#sack"), "gem": ()}, pity: {"p": (hard: 80)},
            drops: [(item: "sack", chance: "1/5000")], tables: {"sack": [(item: "gem", chance: "1%", pity: "p")]})"##,
    );
    let sacks_per_gem = (1.0 - 0.99_f64.powi(80)) / 0.01;
    let found = folder.json("income --from t.loot.ron@50/h");
    let gem = row(&found["items"], "item", "gem");
    near(&gem["mean"], 0.01 / sacks_per_gem, 1e-13);
    assert_eq!(gem["exact"], true);
    let found = folder.json("where gem .");
    near(
        &row(&found["sources"], "table", "t.loot.ron")["chance"],
        0.0002 / sacks_per_gem,
        1e-15,
    );
}
