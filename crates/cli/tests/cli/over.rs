//! `loot odds --over`.

use serde_json::json;

use crate::support::{Folder, column, has, near, row};

const TABLE: &str = r#"(facts: {"level": 1, "biome": "cave"}, drops: [
    (item: "gem", chance: "level / 100"), (item: "crown", when: "level >= 30", chance: "1/4"),
    (item: "gold", amount: "=10 * level"), (item: "moss", when: "biome == 'bog'"),
])"#;

#[test]
fn each_value_has_its_odds() {
    let folder = Folder::of(TABLE);
    let found = folder.json("odds t.loot.ron --over level=1..60");
    assert_eq!(found["over"], "level");
    let steps = found["steps"].as_array().unwrap();
    assert_eq!(steps.len(), 60);
    for (step, level) in steps.iter().zip(1..) {
        assert_eq!(step["value"], level);
        near(
            &row(&step["items"], "item", "gem")["chance"],
            f64::from(level) / 100.0,
            1e-12,
        );
        assert_eq!(
            step["items"].as_array().unwrap().len(),
            if level < 30 { 2 } else { 3 }
        );
    }
    let text = folder.text("odds t.loot.ron --over level=1..60 --item crown");
    has(&text, "1 to 29 0%\n30 to 60 25%");
    has(
        &folder.text("odds t.loot.ron --over biome=cave,bog"),
        "cave 0%\nbog 100%",
    );
}

#[test]
fn values_come_as_lists_ranges_and_steps() {
    let folder = Folder::of(TABLE);
    let values = |text: &str| {
        column(
            &folder.json(&format!("odds t.loot.ron --over {text}"))["steps"],
            "value",
        )
    };
    assert_eq!(values("luck=0,0.5,2"), json!([0, 0.5, 2]));
    assert_eq!(
        values("luck=-0.1..0.3:0.1,5"),
        json!([-0.1, 0, 0.1, 0.2, 0.3, 5])
    );
    for (text, part) in [
        ("levle=1..3", "did you mean `level`?"),
        ("level=5..1", "lower end first"),
        ("level=1..1e9", "give a step"),
        ("level=1..3:0", "above 0"),
        ("level=low", "`low` is not"),
        ("level=1..3 --set level=2", "both --set and --over"),
    ] {
        folder
            .run(&format!("odds t.loot.ron --over {text}"))
            .complains(2, part);
    }
}

#[test]
fn it_writes_a_sheet_and_a_plot() {
    let folder = Folder::of(TABLE);
    folder.text("odds t.loot.ron --over level=-1,30 --item crown --csv o.csv --plot o.svg");
    assert_eq!(
        folder.read("o.csv"),
        "\u{feff}level,item,chance,mean,exact,low,high\n-1,crown,0,0,true,0,0\n30,crown,0.25,0.25,true,0.25,0.25\n"
    );
    has(&folder.read("o.svg"), "chance a kill");
    folder.text("odds t.loot.ron --over level=1..9 --item gold --plot o.svg");
    has(&folder.read("o.svg"), "mean amount a kill");
}
