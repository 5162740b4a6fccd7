//! `loot plan`, and plans in `loot check`.

use serde_json::{Value, json};

use crate::support::{ASSETS, Folder, has, near, row};

const GUARD: &str = r#"(
    facts: {"level": 1},
    variables: {"seen": (max: 9)},
    drops: [(item: "key", chance: "25%"), (item: "gold", amount: "=level", update: {"seen": "1"})],
)"#;
const BOSS: &str = r##"(
    items: {"sack": (opens: "#sack"), "mount": ()},
    drops: [(item: "sack")],
    tables: {"sack": [(item: "mount", chance: "1/2")]},
)"##;

/// A key takes 4 minutes on average, and a mount two fights of 10 minutes with 3 keys each.
const ROUTE: &str = r#"(
    name: "Route",
    stages: [
        (name: "Keys", sources: [(table: "../guard.loot.ron", rate: "1/min")], until: "owned('key') >= 3"),
        (sources: [(table: "/boss.loot.ron", rate: "1/10min", cost: {"key": 3})], until: "owned('key') < 3"),
    ],
    until: "owned('mount') >= 1",
    goals: [(mean_max: "44min"), (p50_max: "10min")],
)"#;

fn game(plan: &str) -> Folder {
    Folder::with(&[
        ("assets/guard.loot.ron", GUARD),
        ("assets/boss.loot.ron", BOSS),
        ("assets/plans/route.plan.ron", ROUTE),
        ("assets/p.plan.ron", plan),
    ])
}

/// A plan with one stage on the guard, and these further keys.
fn on_guard(source: &str, until: &str, keys: &str) -> String {
    format!(
        "(\nstages: [(sources: [(table: \"guard.loot.ron\", {source})], until: \"{until}\")],\n{keys}\n)"
    )
}

#[test]
fn it_shows_each_stage_the_items_and_the_goals() {
    let folder = game("");
    let line = "plan assets/plans/route.plan.ron --by 13min --share 0.5%";
    let found = folder.json(line);
    assert_eq!(
        (&found["unit"], &found["exact"]),
        (&json!("hours"), &json!(true))
    );
    near(&found["mean"], 44.0 / 60.0, 1e-9);
    near(&found["finish"], 1.0, 1e-9);
    near(&row(&found["stages"], "name", "Keys")["mean"], 0.4, 1e-9);
    near(&row(&found["items"], "item", "key")["spent"], 6.0, 1e-8);
    near(&row(&found["items"], "item", "sack")["gained"], 2.0, 1e-8);
    // Three keys in three kills, and then a mount.
    near(&found["by"]["chance"], 1.0 / 128.0, 1e-12);
    near(&found["share"]["at"], 13.0 / 60.0, 1e-12);

    let text = folder.text(&format!("{line} --plot p.svg"));
    for part in [
        "Route (assets/plans/route.plan.ron)",
        "minutes 44 ",
        "0.5% of players are done after 13 minutes.",
        "Keys 24\nStage 2 20",
        "key 6 6",
        "met: it takes 44 minutes on average, and the goal is 44 minutes",
        "MISSED: 50% of players are done after",
    ] {
        has(&text, part);
    }
    has(&folder.read("p.svg"), "minutes");
}

#[test]
fn check_measures_the_goals_of_the_plans_in_a_folder() {
    let folder = game(&on_guard(
        "",
        "owned('key') >= 1",
        "goals: [(p50_max: 3, mean_max: 4)]",
    ));
    // Another program's file.
    folder.write("assets/house.plan.json", r#"{"rooms": 3}"#);
    let output = folder
        .run("check assets")
        .complains(1, "goal missed: 50% of players");
    has(&output.err, "route.plan.ron:8:");
    has(
        &output.out,
        "Checked 4 files: 1 error, 0 warnings, 3 goals met.",
    );
    folder.text("check assets/p.plan.ron --deny-warnings");
    folder.write("assets/guard.loot.ron", GUARD.replace("25%", "24%"));
    folder
        .run("check assets/p.plan.ron")
        .complains(1, "it takes 4.167 kills on average");
}

#[test]
fn other_commands_pass_over_plans() {
    let folder = game("(stages: [(sources: oops");
    for line in ["where key assets", "report assets", "diff assets assets"] {
        assert_eq!(folder.run(line).exits_with(0).err, "", "{line}");
    }
    folder
        .run("odds assets/p.plan.ron")
        .complains(2, "try `loot plan`");
    folder
        .run("plan assets/guard.loot.ron")
        .complains(2, "use `loot need");
    folder.run("plan assets").complains(2, "ends in .plan.ron");
    folder
        .run("plan assets/plans/route.plan.ron --plot assets/p.plan.ron")
        .complains(2, "it is a plan file");
}

#[test]
fn flags_replace_the_facts_of_a_plan() {
    let facts =
        r#"facts: {"price": 12, "level": "=1 + floor(owned('gold') / 6)"}, start: {"gold": 2}"#;
    let folder = game(&on_guard("", "owned('gold') >= price", facts));
    for (flags, kills) in [("", 7), ("--set level=5", 2), ("--set price=4", 2)] {
        let found = folder.json(&format!("plan assets/p.plan.ron {flags}"));
        assert_eq!(found["worst"], kills, "{flags}");
    }
    folder
        .run("plan assets/p.plan.ron --set prize=4")
        .complains(2, "did you mean `price`?");
    let own = on_guard(
        r#"with: {"level": 4}"#,
        "owned('gold') >= 12",
        r#"facts: {"level": 2}"#,
    );
    assert_eq!(game(&own).json("plan assets/p.plan.ron")["worst"], 3);
}

#[test]
fn the_party_the_clock_and_the_kills_reach_the_tables() {
    let table = r#"(drops: [(item: "gem", amount: "=players + kills", when: "clock >= 86400")])"#;
    let plan = r#"
        version = 1
        party = 3
        clock = "22h"
        [[stages]]
        until = "owned('gem') >= 1"
        sources = [{ table = "t.loot.ron", rate = "1/h", with = { kills = 10 } }]"#;
    let folder = Folder::with(&[("t.loot.ron", table), ("p.plan.toml", plan)]);
    for (flags, hours, gems) in [("", 2.0, 14.0), ("--party 1 --clock 20h", 4.0, 14.0)] {
        let found = folder.json(&format!("plan p.plan.toml {flags}"));
        near(&found["mean"], hours, 1e-9);
        near(&found["items"][0]["gained"], gems, 1e-9);
    }
}

#[test]
fn each_mistake_has_its_line_and_a_hint() {
    let key = "owned('key') >= 1";
    let source = |keys| on_guard(keys, key, "");
    let until = |formula| on_guard("", formula, "");
    let plan = |keys| on_guard("", key, keys);
    let timed = |keys| on_guard(r#"rate: "6/h""#, key, keys);
    let stages = |list: &str| {
        format!(
            "(\nstages: [{}])",
            list.replace('G', r#"table: "guard.loot.ron""#)
        )
    };
    let trades = r#"trades: [(give: {"gold": 5}, get: {"ore": 1}), (give: {"ore": 2}, get: {"bar": 1}), (give: {"bar": 1, "ore": 1}, get: {"gold": 3, "ore": 1})]"#;
    #[rustfmt::skip]
    let cases = [
        (source(r#"rat: "6/h""#), 2, "unknown key `rat`", "`rate`"),
        (source("rate: 60"), 2, "`60` is not a rate", "60/h"),
        (source(r#"rate: "0/h""#), 2, "a rate must be", ""),
        (source(r#"cost: {"glod": 1}"#), 2, "nothing in this plan gives `glod`", "`gold`"),
        (source(r#"cost: {"energy": 1}"#), 2, "nothing in this plan gives", "`buy`"),
        (source(r#"cost: {"gold": 0}"#), 2, "this amount is 0", "1 or more"),
        (source(r#"take: ["kye"]"#), 2, "never offers `kye`", "`key`"),
        (source(r#"with: {"levle": 2}"#), 2, "has no fact `levle`", "`level`"),
        (source(r#"with: {"level": "=2"}"#), 2, "only constants", "`facts`"),
        (source("").replace("guard", "gaurd"), 2, "cannot read `gaurd.loot.ron`", "this file's folder"),
        (source("").replace("guard.loot.ron", "boss.loot.ron#sak"), 2, "has no table `sak`", "`sack`"),
        (source("").replace("guard.loot", "p.plan"), 2, "this is a plan", "copy"),
        (until("owned('kye') >= 1"), 2, "nothing in this plan gives `kye`", "`key`"),
        (until("key >= 1"), 2, "`key` is an item", "owned('key')"),
        (until("owned('key')"), 2, "where true or false is needed", "compare"),
        (until("kills >= 5"), 2, "cannot read `kills`", "`owned`"),
        (until("seen >= 5"), 2, "cannot read the variable `seen`", "`owned`"),
        (until("clock >= 5"), 2, "stands still", "`rate`"),
        (until("uniform(1, 6) == 6"), 2, "cannot be random", "table"),
        (stages(""), 2, "no stage", "`sources`"),
        (stages(r#"(sources: [], until: "true")"#), 2, "no source", "`table`"),
        (stages("(sources: [(G)])"), 2, "never ends", "`until`"),
        (stages(r#"(sources: [(G), (G)], until: "true")"#), 2, "only one source", "`rate`"),
        (stages(r#"(sources: [(G, rate: "6/h"), (G)], until: "true")"#), 2, "others have one", "or none"),
        (plan(r#"facts: {"levle": 2}"#), 3, "no table of this plan has the fact", "`level`"),
        (plan(r#"facts: {"level": "owned('gold')"}"#), 3, "is a number", "`=`"),
        (plan(r#"facts: {"level": "=level + 1"}"#), 3, "not worked out yet", "above"),
        (plan(r#"facts: {"seen": 2}"#), 3, "is a variable", "--start"),
        (plan(r#"facts: {"players": 2}"#), 3, "size of the party", "`party`"),
        (plan(r#"start: {"glod": 2}"#), 3, "nothing uses it", "`gold`"),
        (plan(r#"buy: ["gold"]"#), 3, "never bought", "`cost`"),
        (plan("party: 0"), 3, "from 1 to 1,000", "`party`"),
        (plan("version: 2"), 3, "format version 2", "update"),
        (plan(r#"trades: [(give: {"gold": 1}, get: {"gold": 2})]"#), 3, "takes nothing", "`give`"),
        (plan(trades), 3, "loop: `gold` to `ore` to `bar` to `gold`", "keep only"),
        (plan("goals: [()]"), 3, "asks for nothing", "`p90_max`"),
        (plan(r#"goals: [(p90_max: "4h")]"#), 3, "counts kills", "`rate`"),
        (timed("goals: [(p90_max: 4)]"), 3, "needs a unit", "\"4h\""),
        (timed(r#"goals: [(p90_max: "1h30min")]"#), 3, "is not a time", "1.5h"),
        (String::new(), 1, "empty", "`stages`"),
    ];
    let folder = game("");
    for (plan, line, message, hint) in cases {
        folder.write("assets/p.plan.ron", &plan);
        let found = folder
            .run("check assets/p.plan.ron --json")
            .exits_with(1)
            .json();
        let [error] = &found["diagnostics"].as_array().unwrap()[..] else {
            panic!("{plan}\n{found:#}");
        };
        assert_eq!(
            (&error["file"], &error["line"]),
            (&json!("assets/p.plan.ron"), &json!(line)),
            "{plan}"
        );
        has(error["message"].as_str().unwrap(), message);
        has(
            &format!(
                "{} {}",
                error["message"].as_str().unwrap(),
                error["help"].as_str().unwrap_or("")
            ),
            hint,
        );
        folder.run("plan assets/p.plan.ron").complains(1, message);
    }
}

#[test]
fn trades_that_use_up_a_drop_are_no_loop() {
    let trades = r#"trades: [(give: {"key": 1, "gold": 1}, get: {"bar": 1}), (give: {"bar": 1}, get: {"gold": 100})]"#;
    let found = game(&on_guard("", "owned('gold') >= 100", trades)).json("plan assets/p.plan.ron");
    near(&found["mean"], 4.0, 1e-8);
}

#[test]
fn a_plan_that_cannot_end_says_why() {
    let folder = game(&on_guard(r#"cost: {"gold": 5}"#, "owned('key') >= 1", ""));
    let output = folder
        .run("plan assets/p.plan.ron --json")
        .complains(1, "`gold`");
    assert_eq!(output.json()["impossible"], true);
    folder
        .run("check assets/p.plan.ron")
        .complains(1, "p.plan.ron:2:");
}

#[test]
fn the_schema_takes_plans_and_refuses_unknown_keys() {
    let validate = crate::schema::validator("schema --plan");
    let cases: Vec<Value> = serde_json::from_str(crate::need::PLAN_CASES).unwrap();
    let plans = cases
        .iter()
        .filter_map(|case| case["files"].get("p.plan.json"));
    assert_eq!(plans.map(|plan| validate(plan).unwrap()).count(), 5);
    validate(&json!({"stages": [{"sources": [{"tabel": "a"}]}]})).unwrap_err();
}

#[test]
fn the_plan_of_the_demo_is_exact() {
    let found = Folder::with(&[]).json(&format!("plan {ASSETS}/loot/demo/crown.plan.ron"));
    // Three bells at 40%, and then a crown at 10% that is sure on the sixth bag.
    let bags = (1.0 - 0.9_f64.powi(6)) / 0.1;
    near(&found["mean"], 7.5 / 90.0 + bags / 6.0, 1e-9);
    assert_eq!(
        (&found["exact"], &found["goals"][0]["met"]),
        (&json!(true), &json!(true))
    );
}
