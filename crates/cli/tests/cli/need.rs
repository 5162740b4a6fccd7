//! `loot need`, `--start`, and a table's `unit`.

use serde_json::{Value, json};

use crate::support::{Folder, has, near, row, run};

const BANNER: &str = r##"(
    unit: "pull",
    pity: {"top": (rarity: "top", hard: 10, base: 0, featured: "50%")},
    drops: [(pity: "top", pick: [
        (item: "hero", rarity: "top", featured: true), (item: "other", rarity: "top"), (item: "dust"),
    ])],
    tables: {"ten": [(table: "t.loot.ron", rolls: 10)]},
)"##;

pub const PLAN_CASES: &str = include_str!("../../../../tests/fixtures/plans.json");

/// A list of rows is keyed by item. An empty row only has to be exact.
fn assert_matches(found: &Value, want: &Value, name: &Value) {
    let Some(fields) = want.as_object() else {
        let [found, want] = [found, want].map(|own| own.as_f64().unwrap_or(f64::NAN));
        return assert!(
            (found - want).abs() <= want * 1e-6,
            "{name}: {found}, not {want}"
        );
    };
    if fields.is_empty() || fields.values().any(Value::is_number) {
        assert_eq!(found["exact"], true, "{name}");
    }
    for (key, want) in fields {
        let found = if found.is_array() {
            row(found, "item", key)
        } else {
            &found[key]
        };
        assert_matches(found, want, name);
    }
}

fn assert_cases(fixture: &str, count: usize) {
    let cases: Vec<Value> = serde_json::from_str(fixture).unwrap();
    assert_eq!(cases.len(), count);
    for case in cases {
        let folder = Folder::with(&[]);
        for (name, file) in case["files"].as_object().unwrap() {
            folder.write(name, file.to_string());
        }
        let args = case["args"].as_array().unwrap().iter();
        let line: Vec<_> = args.map(|arg| arg.as_str().unwrap()).collect();
        assert_matches(&folder.json(&line.join(" ")), &case["want"], &case["name"]);
    }
}

#[test]
fn the_reference_cases_match_and_are_exact() {
    assert_cases(include_str!("../../../../tests/fixtures/needs.json"), 7);
}

#[test]
fn the_reference_cases_of_plans_match_and_are_exact() {
    assert_cases(PLAN_CASES, 20);
}

#[test]
fn it_gives_the_cost_and_the_chance_by_a_pull() {
    let folder = Folder::of(BANNER);
    let line = "need hero=2 --from t.loot.ron --cost 160 --by 30";
    let found = folder.json(line);
    assert_eq!(
        (&found["unit"], &found["p50"], &found["worst"]),
        (&json!("kills"), &json!(30), &json!(40))
    );
    assert_eq!(found["by"]["at"], 30);
    near(&found["by"]["chance"], 0.75, 1e-12);
    near(&found["cost"]["mean"], 4800.0, 1e-6);
    let text = folder.text(line);
    has(&text, "pulls 30 30 40 40 40");
    has(&text, "cost at 160 4,800 4,800 6,400 6,400 6,400");
    has(&text, "After 30 pulls, 75% of players are done.");
    near(
        &folder.json("need top=3 --from t.loot.ron")["mean"],
        30.0,
        1e-9,
    );
}

#[test]
fn a_start_sets_a_counter_a_debt_or_a_variable() {
    let folder = Folder::of(BANNER);
    let start = "--start top=7 --start top.featured=1";
    assert_eq!(
        folder.json(&format!("need hero --from t.loot.ron {start}"))["worst"],
        3
    );
    let odds = folder.json(&format!("odds t.loot.ron {start}"));
    assert_eq!(row(&odds["waits"], "item", "hero")["worst"], 3);
    assert_eq!(odds["pity"][0]["worst"], 3);
    folder
        .run("need hero --from t.loot.ron --start tpo=1")
        .complains(2, "did you mean `top`?");
    folder
        .run("odds t.loot.ron --start top=1 --no-pity")
        .complains(2, "no counters");

    let folder = Folder::of(
        r#"(variables: {"pelts": (max: 8)}, drops: [(item: "pelt", chance: "40%", when: "pelts < 8", update: {"pelts": "pelts + 1"})])"#,
    );
    near(
        &folder.json("need pelt=2 --from t.loot.ron --start pelts=6")["mean"],
        5.0,
        1e-9,
    );
    folder
        .run("need pelt=3 --from t.loot.ron --start pelts=6")
        .complains(1, "at most 2 of `pelt`");
    folder
        .run("odds t.loot.ron --start pelts=9")
        .complains(2, "from 0 to 8");
    folder
        .run("odds t.loot.ron --set pelts=1")
        .complains(2, "--start");
    assert_eq!(
        folder.json("odds t.loot.ron --start pelts=8")["items"],
        json!([])
    );
    assert_eq!(
        folder.json("odds t.loot.ron")["items"][0]["next_kill"],
        true
    );
    has(&folder.text("odds t.loot.ron"), "0.4 next kill");
}

#[test]
fn a_table_is_spoken_of_in_its_own_unit() {
    let folder = Folder::of(BANNER);
    for line in [
        "odds t.loot.ron --kills 20",
        "sim t.loot.ron --kills 100 --players 10 --item hero",
        "odds t.loot.ron#ten",
    ] {
        let text = folder.text(line).to_lowercase();
        assert!(!text.contains("kill"), "{text}");
    }
    has(&folder.text("odds t.loot.ron"), "Pulls to a first drop");
    has(&folder.text("odds t.loot.ron#ten"), "Rolls to a first drop");
}

#[test]
fn rates_can_be_written_in_any_unit_of_time() {
    let table = r#"(drops: [(item: "a")])"#;
    let folder = Folder::with(&[("t.loot.ron", table), ("v@2/t.loot.ron", table)]);
    for (source, hours) in [
        ("t.loot.ron@60/h", 0.1),
        ("t.loot.ron@1/min", 0.1),
        ("t.loot.ron@3/day", 48.0),
        ("t.loot.ron@2/20min", 1.0),
        ("t.loot.ron@1/week", 1008.0),
        ("v@2/t.loot.ron@0.5/h", 12.0),
    ] {
        let found = folder.json(&format!("need a=6 --from {source}"));
        assert_eq!(found["unit"], "hours");
        near(&found["p50"], hours, 1e-9);
    }
    assert_eq!(folder.json("need a=6 --from v@2/t.loot.ron")["p50"], 6);
}

#[test]
fn a_set_count_of_kills_is_where_a_need_starts() {
    let folder = Folder::of(r#"(drops: [(item: "a", when: "kills >= 10")])"#);
    assert_eq!(
        folder.json("need a --from t.loot.ron --set kills=4")["worst"],
        7
    );
}

#[test]
fn wrong_questions_say_what_to_write() {
    let folder = Folder::of(
        r##"(items: {"bag": (opens: "#bag"), "gem": (), "coin": ()}, drops: [(item: "bag"), (item: "coin")], tables: {"bag": [(item: "gem")]})"##,
    );
    for (line, status, part) in [
        ("coins --from t.loot.ron", 2, "did you mean `coin`?"),
        ("coin=0 --from t.loot.ron", 2, "at least 1"),
        ("coin=2 coin=3 --from t.loot.ron", 2, "named twice"),
        ("coin --from t.loot.ron@60", 2, "such as 60/h"),
        ("coin --from t.loot.ron@0/h", 2, "a rate must be"),
        (
            "coin --from t.loot.ron@6/h --from t.loot.ron#bag",
            2,
            "needs a rate",
        ),
        ("coin --from t.loot.ron --by 2.5", 2, "whole number"),
        (
            "coin --from t.loot.ron --plot t.loot.ron",
            2,
            "it is a table file",
        ),
        (
            "gem --from t.loot.ron --closed-bags",
            1,
            "it comes in `bag`, so leave out --closed-bags",
        ),
        (
            "coin --from t.loot.ron --by 20min",
            2,
            "give the source a rate",
        ),
        ("coin --from t.loot.ron@1/h --by 2moons", 2, "is not a time"),
        ("coin --from t.loot.ron --share 95", 2, "such as 90%"),
        ("coin --from t.loot.ron --party 0", 2, "from 1 to 1,000"),
        (
            "coin --from t.loot.ron --party 2 --set players=3",
            2,
            "--party sets it",
        ),
    ] {
        folder.run(&format!("need {line}")).complains(status, part);
    }
    let found = folder
        .run("need gem --from t.loot.ron --closed-bags --json")
        .exits_with(1)
        .json();
    assert_eq!(found["impossible"], true);
}

#[test]
fn a_plot_keeps_names_as_text() {
    let folder =
        Folder::of(r#"(name: "<b>", unit: "<u>", drops: [(item: "<script>", chance: "1/3")])"#);
    run(folder
        .command("need --from t.loot.ron --plot p.svg")
        .arg("<script>=2"))
    .exits_with(0);
    let svg = folder.read("p.svg");
    assert!(svg.contains("&lt;script&gt;") && svg.contains("polyline"));
    assert!(
        ["<script>", "<b>", "<u>"]
            .iter()
            .all(|tag| !svg.contains(tag))
    );
}

const LOCKOUT: &str = r#"(
    variables: {"looted": (max: 1, reset_seconds: 604800)},
    drops: [(when: "looted == 0", update: {"looted": "1"}, all: [(item: "gold", amount: 70), (item: "mount", chance: "20%")])],
)"#;

#[test]
fn a_weekly_boss_is_counted_in_weeks() {
    let folder = Folder::of(LOCKOUT);
    let line = "need mount --from t.loot.ron@1/week --by 14days --share 95% --plot p.svg";
    let text = folder.text(line);
    has(&text, "at 1 kill a week");
    has(&text, "weeks 5 4 11 21 -");
    has(&text, "After 14 days, 36% of players are done.");
    has(&text, "95% of players are done after 14 weeks.");
    has(&folder.read("p.svg"), "weeks");
    let found = folder.json(line);
    near(&found["mean"], 5.0 * 168.0, 1e-6);
    near(&found["by"]["at"], 336.0, 0.0);
    near(&found["share"]["at"], 14.0 * 168.0, 1e-9);
    near(&found["finish"], 1.0, 1e-9);
    has(
        &folder.text("income --from t.loot.ron@7/week"),
        "A week, in the long run",
    );
    has(
        &folder.text("income --from t.loot.ron@7/week"),
        "gold 70 70 70",
    );

    // The second kill is exactly at the reset.
    let line = "need gold=140 --from t.loot.ron@1/day --clock 5days";
    near(&folder.json(line)["worst"], 48.0, 1e-9);
}

#[test]
fn without_a_rate_an_answer_that_a_reset_would_change_says_so() {
    let folder = Folder::of(LOCKOUT);
    let text = folder.text("need mount --from t.loot.ron");
    has(&text, "Only 20% of players ever finish.");
    has(&text, "as in --from t.loot.ron@1/day");
    folder
        .run("need gold=71 --from t.loot.ron")
        .complains(1, "Give the source a rate");
    folder.write(
        "u.loot.ron",
        LOCKOUT.replace("drops: [", r#"drops: [(item: "bone", chance: "1/2"), "#),
    );
    assert!(!folder.text("need bone --from u.loot.ron").contains("rate"));
    has(
        &folder.text("where mount t.loot.ron"),
        "as in t.loot.ron@1/h",
    );
    let plan = r#"(stages: [(sources: [(table: "t.loot.ron")], until: "owned('gold') > 70")])"#;
    folder.write("p.plan.ron", plan);
    folder
        .run("plan p.plan.ron")
        .complains(1, "Give the source a rate");
    assert!(
        !folder
            .text("need mount --from t.loot.ron@1/day")
            .contains("rate")
    );
}

#[test]
fn any_share_can_be_asked_for() {
    let folder = Folder::of(r#"(drops: [(item: "pet", chance: "1/381")])"#);
    let line = "need pet --from t.loot.ron --share";
    assert_eq!(folder.json(&format!("{line} 95%"))["share"]["at"], 1140);
    has(
        &folder.text(&format!("{line} 95%")),
        "done after 1,140 kills.",
    );
    has(
        &folder.text(&format!("{line} 100%")),
        "there is no guarantee",
    );
}

#[test]
fn a_need_opens_bags() {
    let folder = Folder::of(
        r##"(items: {"box": (opens: "#box"), "hat": (), "lint": ()}, drops: [(item: "box", chance: "1/10")],
            tables: {"box": [(rolls: "1-3", pick: [(item: "hat"), (item: "lint", weight: 19)])]})"##,
    );
    let found = folder.json("need hat --from t.loot.ron");
    let misses: f64 = (1..=3).map(|rolls| 0.95_f64.powi(rolls) / 3.0).sum();
    near(&found["mean"], 10.0 / (1.0 - misses), 1e-7);
    assert_eq!([&found["p50"], &found["p90"]], [72, 237]);
}

#[test]
fn one_of_a_party_gets_the_only_prize() {
    let folder = Folder::of(
        r#"(decks: {"box": (per: "world", refill: false)},
            drops: [(each_player: "roll", deck: "box", pick: [(item: "grand"), (item: "coin", weight: 7)])])"#,
    );
    for party in ["--party 4", "--set players=4"] {
        let line = format!("need grand --from t.loot.ron {party}");
        near(&folder.json(&line)["finish"], 0.25, 1e-9);
        has(&folder.text(&line), "Only 25% of players ever finish.");
    }
}

#[test]
fn a_drop_that_stops_leaves_some_players_without() {
    let folder = Folder::of(
        r#"(facts: {"level": 1}, drops: [(with: {"level": "=min(50, 1 + floor(kills / 60))"}, all: [
            (item: "boots", chance: "0.12%", when: "kills < 900"), (item: "ring", chance: "0.03%"), (item: "gold", amount: "=level"),
        ])])"#,
    );
    let found = folder.json("need boots ring --from t.loot.ron");
    near(&found["finish"], 1.0 - 0.9988_f64.powi(900), 1e-9);
    assert_eq!(found["exact"], true);
    let income = folder.json("income --from t.loot.ron@300/h");
    assert_eq!(income["first_hour"], false);
    near(
        &row(&income["items"], "item", "gold")["mean"],
        15_000.0,
        1e-6,
    );
}

#[test]
fn a_cap_is_found_among_too_many_states_to_list() {
    let names = [
        "whip", "wand", "garlic", "axe", "bible", "knife", "tome", "heart", "wings", "clover",
    ];
    let each = |text: &str| names.map(|name| text.replace('@', name)).join(",");
    let folder = Folder::of(&format!(
        "(variables: {{{}}}, drops: [(rolls: 3, unique: true, pick: [{}]), (first: [{}]), (nothing: true, update: {{{}}})])",
        each(r#""@_level": (max: 5), "has_@": (max: 1)"#),
        each(
            r#"(item: "see_@", weight: "1 + @_level + kills / 9", when: "@_level < 5", update: {"has_@": "1"})"#
        ),
        each(r#"(item: "@", when: "has_@ == 1", update: {"@_level": "@_level + 1"})"#),
        each(r#""has_@": "0""#),
    ));
    folder
        .run("need whip=6 --from t.loot.ron")
        .complains(1, "at most 5 of `whip`");
}
