//! What an edit does to plans.

use serde_json::json;

use crate::support::{Folder, column, has, near, row};

fn guard(item: &str, chance: &str) -> String {
    format!(r#"(drops: [(item: "{item}", chance: "{chance}")])"#)
}

fn plan(keys: u32, rate: &str, goal: &str) -> String {
    format!(
        r#"(
        stages: [(name: "Keys", sources: [(table: "guard.loot.ron", {rate})], until: "owned('key') >= {keys}")],
        goals: [(mean_max: {goal})],
    )"#
    )
}

/// A key in 4 kills, and a plan for two keys.
fn project() -> Folder {
    let folder = Folder::with(&[]);
    for side in ["old", "new"] {
        folder.write(&format!("{side}/guard.loot.ron"), guard("key", "1/4"));
        folder.write(&format!("{side}/rat.loot.ron"), guard("tail", "1/2"));
        folder.write(&format!("{side}/keys.plan.ron"), plan(2, "", "10"));
    }
    folder
}

#[test]
fn an_edit_of_a_table_shows_in_its_plan_and_breaks_its_goal() {
    let folder = project();
    folder.write("new/guard.loot.ron", guard("key", "1/8"));
    for sides in ["old new", "old/guard.loot.ron new/guard.loot.ron"] {
        let plans = &folder.json(&format!("diff {sides}"))["plans"];
        assert_eq!(column(plans, "plan"), json!(["new/keys.plan.ron"]));
        let mean = row(&plans[0]["changes"], "figure", "mean_wait");
        near(&mean["before"], 8.0, 1e-9);
        near(&mean["after"], 16.0, 1e-9);
        let text = folder.text(&format!("diff {sides}"));
        has(
            &text,
            "Breaks a goal of new/keys.plan.ron: it takes 16 kills on average, and the goal is 10.",
        );
        has(&text, "mean kills 8 16 up 100%");
    }
    has(
        &folder.text("diff new old"),
        "Meets a goal of old/keys.plan.ron again",
    );
    has(
        &folder.text("multiply key old --chance 0.5"),
        "Breaks a goal of keys.plan.ron",
    );
}

#[test]
fn a_plan_that_the_edit_does_not_reach_is_left_out() {
    let folder = project();
    folder.write("new/rat.loot.ron", guard("tail", "1/3"));
    assert_eq!(folder.json("diff old new")["plans"], json!([]));
}

#[test]
fn an_edit_of_the_plan_names_its_keys_and_uses_the_unit_of_its_rates() {
    let folder = project();
    folder.write(
        "old/keys.plan.ron",
        plan(2, r#"rate: "1/week""#, r#""20weeks""#),
    );
    folder.write(
        "new/keys.plan.ron",
        plan(3, r#"rate: "1/week""#, r#""20weeks""#),
    );
    for sides in ["old new", "old/keys.plan.ron new/keys.plan.ron"] {
        let text = folder.text(&format!("diff {sides}"));
        has(&text, "Figures moved in 1 plan. 1 key changed in 1 file.");
        has(&text, "mean weeks 8 12 up 50%");
        has(
            &text,
            "Keys until owned('key') >= 2 owned('key') >= 3 new/keys.plan.ron:2",
        );
    }
    let plans = &folder.json("diff old new")["plans"];
    near(
        &row(&plans[0]["changes"], "figure", "mean_wait")["after"],
        12.0 * 7.0 * 24.0,
        1e-6,
    );

    // Kills cannot be compared with weeks.
    folder.write("old/keys.plan.ron", plan(3, "", "20"));
    has(
        &folder.text("diff old new"),
        "Its mean wait is now 12 weeks.",
    );
}

#[test]
fn each_stage_and_what_is_bought_are_compared() {
    let folder = project();
    for (side, price) in [("old", 1), ("new", 3)] {
        let plan = format!(
            r#"(buy: ["coin"], stages: [
                (name: "Rats", sources: [(table: "rat.loot.ron")], until: "owned('tail') >= {price}"),
                (name: "Keys", sources: [(table: "guard.loot.ron", cost: {{"coin": {price}}})], until: "owned('key') >= 1"),
            ])"#
        );
        folder.write(&format!("{side}/keys.plan.ron"), plan);
    }
    let changes = &folder.json("diff old new")["plans"][0]["changes"];
    for (name, before, after) in [("Rats", 2.0, 6.0), ("coin", 4.0, 12.0)] {
        let change = row(changes, "name", name);
        near(&change["before"], before, before * 0.03);
        near(&change["after"], after, after * 0.03);
    }
    assert!(!changes.to_string().contains("Keys"), "{changes}");
}

#[test]
fn a_plan_that_is_added_removed_or_no_longer_works_is_reported() {
    let folder = project();
    folder.write("new/guard.loot.ron", guard("lockpick", "1/4"));
    has(
        &folder.text("diff old new"),
        "new/keys.plan.ron cannot be played",
    );
    has(
        &folder.text("diff new old"),
        "Its mean wait is now 8 kills.",
    );

    std::fs::remove_file(folder.path("new/keys.plan.ron")).unwrap();
    has(
        &folder.text("diff old new"),
        "Plan old/keys.plan.ron (removed)",
    );
    has(
        &folder.text("diff new old"),
        "Plan old/keys.plan.ron (added)",
    );
    folder.write("new/keys.plan.ron", "(stages: [(sources: [(tabel: 1)])])");
    folder
        .run("diff old new")
        .complains(1, "new/keys.plan.ron:1:");
    folder.write("old/keys.plan.ron", folder.read("new/keys.plan.ron"));
    folder
        .run("diff old new")
        .complains(0, "has errors, and is left out");
}
