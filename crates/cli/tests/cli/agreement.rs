//! Every command gives the same figure for the same quantity.

use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use serde_json::{Value, json};

use crate::support::{Folder, row};

const RATE: f64 = 12.0;

/// A rule that drops `gem`, with or without state. Its definitions go in `file`.
fn gem_rule(random: &mut Xoshiro256PlusPlus, file: &mut Value) -> Value {
    let chance = format!("{}%", random.random_range(5..60));
    let amount = format!("1-{}", random.random_range(1..4));
    let mut rule = json!({"item": "gem", "chance": chance, "amount": amount});
    match random.random_range(0..5) {
        0 => rule["pity"] = "streak".into(),
        1 => rule["chance"] = format!("{chance} * level / (level + players)").into(),
        2 => rule["each_player"] = "roll".into(),
        3 => {
            file["decks"] = json!({"box": {}});
            return json!({"deck": "box", "pick": [{"item": "gem"}, {"item": "dust", "weight": 3}]});
        }
        _ => rule["rolls"] = 2.into(),
    }
    if rule["pity"].is_string() {
        file["pity"] = json!({"streak": {"hard": 6}});
    }
    rule
}

fn random_table(random: &mut Xoshiro256PlusPlus) -> Value {
    let mut file = json!({
        "facts": {"level": 1},
        "items": {"gem": {"value": 3}, "dust": {}, "bag": {"opens": "#bag"}},
        "goals": [{"item": "gem", "amount": 3, "p90_max": 1000}],
    });
    let bag = json!({"item": "bag", "chance": "1/3", "amount": format!("1-{}", random.random_range(1..3))});
    file["drops"] = json!([gem_rule(random, &mut file), bag]);
    file["tables"] = json!({"bag": [gem_rule(random, &mut file)]});
    file
}

#[test]
fn every_command_agrees_on_random_tables() {
    for seed in 0..12 {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let table = random_table(&mut random);
        let (level, party) = (random.random_range(1..9), random.random_range(1..4));
        let plan = |source: Value| {
            let stage = json!({"sources": [source], "until": "owned('gem') >= 3"});
            json!({"stages": [stage]}).to_string()
        };
        let folder = Folder::with(&[
            ("t.loot.json", &table.to_string()),
            ("kills.plan.json", &plan(json!({"table": "t.loot.json"}))),
            (
                "hours.plan.json",
                &plan(json!({"table": "t.loot.json", "rate": "1/5min"})),
            ),
        ]);
        let ask = |line: &str| folder.json(&format!("{line} --set level={level} --party {party}"));
        let number = |value: &Value| value.as_f64().unwrap_or(f64::NAN);
        let agree = |what: &str, figures: &[f64]| {
            let is_near = |own: &f64| (own - figures[0]).abs() <= 1e-7 * figures[0];
            assert!(
                figures.iter().all(is_near),
                "{what}: {figures:?}, at level {level} in a party of {party}, for {table}"
            );
        };
        let gem = |list: &Value, key: &str| number(&row(list, "item", "gem")[key]);
        let source = |line: &str| row(&ask(line)["sources"], "table", "t.loot.json").clone();

        // The bags stay closed.
        let odds = ask("odds t.loot.json --kills 4");
        let first = ask("need gem --from t.loot.json --closed-bags --by 4");
        let closed = source("where gem t.loot.json --closed-bags");
        let income = ask("income --from t.loot.json@12/h --closed-bags");
        let opened = source("where gem t.loot.json@12/h");
        let report = ask("report t.loot.json");
        let sim = ask("sim t.loot.json --kills 2000 --players 200 --item gem --seed 1");
        assert_eq!(sim["verdict"]["agrees"], true, "{table}");
        let chances = [
            gem(&sim["items"], "chance"),
            gem(&odds["items"], "chance"),
            number(&closed["chance"]),
            number(&opened["direct"]["chance"]),
            gem(&report["tables"][0]["items"], "chance"),
        ];
        agree("the chance", &chances);
        let means = [
            gem(&odds["items"], "mean"),
            number(&closed["mean"]),
            gem(&sim["items"], "mean"),
            gem(&income["items"], "mean") / RATE,
            number(&income["value"]) / RATE / 3.0,
            number(&odds["value"]) / 3.0,
        ];
        agree("the mean", &means);
        let by_four = [
            gem(&odds["after"]["items"], "chance"),
            number(&first["by"]["chance"]),
        ];
        agree("the chance by kill 4", &by_four);
        for key in ["mean", "p50", "p99"] {
            let expected = number(&row(&sim["waits"], "name", "gem")["expected"][key]);
            agree(
                key,
                &[gem(&odds["waits"], key), number(&first[key]), expected],
            );
        }
        let solved = ask("solve t.loot.json --item bag --mean-min 0.75");
        let mut edited = table.clone();
        edited["drops"][1]["chance"] = solved["text"].clone();
        folder.write("solved/t.loot.json", edited.to_string());
        let bags = row(&ask("odds solved/t.loot.json")["items"], "item", "bag")["mean"].clone();
        agree("a solution", &[number(&bags), number(&solved["reached"])]);
        let alone = folder.json("need gem=3 --from t.loot.json --closed-bags");
        agree(
            "the goal",
            &[number(&alone["p90"]), number(&odds["goals"][0]["measured"])],
        );

        // They are opened.
        let income = ask("income --from t.loot.json@12/h");
        let swept = folder.json(&format!(
            "income --from t.loot.json@12/h --party {party} --over level={level}"
        ));
        let hourly = [
            gem(&income["items"], "mean"),
            gem(&swept["steps"][0]["items"], "mean"),
            number(&opened["per_hour"]),
            number(&source("where gem t.loot.json")["mean"]) * RATE,
        ];
        agree("an hour", &hourly);
        let waits = [
            (ask("need gem=3 --from t.loot.json"), 1.0),
            (ask("need gem=3 --from t.loot.json@12/h"), RATE),
            (ask("plan kills.plan.json"), 1.0),
            (ask("plan hours.plan.json"), RATE),
        ];
        for key in ["mean", "p50", "p90"] {
            agree(
                key,
                &waits
                    .each_ref()
                    .map(|(wait, rate)| number(&wait[key]) * rate),
            );
        }
    }
}
