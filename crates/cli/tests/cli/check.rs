use serde_json::json;

use crate::support::{ASSETS, Folder, column, has, run};

#[test]
fn every_error_in_a_folder_is_shown_with_a_path_from_the_working_directory() {
    let folder = Folder::with(&[
        (
            "game/assets/loot/a.loot.ron",
            "(drops: [\n    (item: \"gem\", chanse: \"1/2\"),\n])",
        ),
        (
            "game/assets/loot/b.loot.json",
            "{\"drops\": [\n\n{\"item\": \"gem\", \"amount\": \"40-12\"}]}",
        ),
        (
            "game/assets/loot/c.loot.toml",
            "[[drops]]\ntable = \"/loot/gone.loot.ron\"",
        ),
        ("game/assets/loot/.#a.loot.ron", "an editor's lock"),
        ("game/assets/notes.json", "not a table"),
    ]);
    let output = folder
        .run("check game")
        .complains(1, "game/assets/loot/a.loot.ron:2:19");
    has(&output.err, "(item: \"gem\", chanse: \"1/2\"),");
    has(&output.err, "did you mean `chance`?");
    has(&output.out, "Checked 3 files: 3 errors");

    let found = &folder.run("check game --json").exits_with(1).json()["diagnostics"];
    assert_eq!(column(found, "line"), json!([2, 3, 2]));
    assert_eq!(found[1]["file"], "game/assets/loot/b.loot.json");
    assert_eq!(
        (&found[0]["severity"], &found[0]["column"]),
        (&json!("error"), &json!(19))
    );

    let elsewhere = run(folder
        .command("check ../loot/a.loot.ron")
        .current_dir(folder.path("game/assets/loot")));
    elsewhere.complains(1, "--> a.loot.ron:2:19");
}

#[test]
fn warnings_fail_only_when_denied() {
    let folder = Folder::of(
        r#"(facts: {"idle": 1}, pity: {"p": (step: "50%", hard: 9)}, drops: [
            (first: [(item: "sure"), (item: "shadowed")]),
            (round_table: [(item: "a", chance: "60%"), (item: "b", chance: "35%"), (item: "c", chance: "20%")]),
            (item: "key", chance: "1%", pity: "p"),
        ])"#,
    );
    let output = folder.run("check .").exits_with(0);
    for part in ["no rule uses the fact `idle`", "shadowed", "115%", "hard"] {
        has(&output.err, part);
    }
    has(&output.out, "4 warnings");
    folder.run("check . --deny-warnings").exits_with(1);
}

#[test]
fn a_missed_goal_fails() {
    // 1 − 0.9^n reaches 90% at 22.
    let table = |most| {
        format!(r#"(drops: [(item: "a", chance: "10%")], goals: [(item: "a", p90_max: {most})])"#)
    };
    Folder::of(&table(21))
        .run("check t.loot.ron")
        .complains(1, "by kill 22, and the goal is 21");
    has(
        &Folder::of(&table(22)).text("check t.loot.ron"),
        "1 goal met",
    );
}

#[test]
fn a_definition_that_another_file_uses_is_not_unused() {
    let folder = Folder::with(&[
        ("common.loot.ron", r#"(facts: {"night": false})"#),
        (
            "a.loot.ron",
            r#"(include: ["common.loot.ron"], drops: [(item: "a")])"#,
        ),
        (
            "b.loot.ron",
            r#"(include: ["common.loot.ron"], drops: [(item: "b", when: "night")])"#,
        ),
        (
            "mod.loot.ron",
            r#"(patches: [(table: "b.loot.ron", item: "b", remove: true)])"#,
        ),
    ]);
    folder.text("check a.loot.ron --overlay mod.loot.ron --deny-warnings");
}

#[test]
fn a_patch_that_matches_nothing_is_reported_with_or_without_the_flag() {
    let folder = Folder::with(&[
        ("a.loot.ron", r#"(drops: [(item: "a")])"#),
        (
            "mod.loot.ron",
            r#"(patches: [(table: "a.loot.ron", item: "z", remove: true)])"#,
        ),
    ]);
    for line in [
        "check .",
        "check mod.loot.ron",
        "check a.loot.ron --overlay mod.loot.ron",
    ] {
        folder.run(line).complains(0, "this patch matches nothing");
    }
}

#[test]
fn wrong_usage_ends_with_2() {
    let folder = Folder::with(&[("empty/readme.txt", ""), ("a/t.loot.ron", "(drops: [])")]);
    folder.run("check gone").complains(2, "no such file");
    folder.run("check empty").complains(2, "no table file");
    folder
        .run("check a --root empty")
        .complains(2, "outside the asset root");
    folder.run("check").exits_with(2);
}

#[test]
fn the_shipped_tables_have_no_errors() {
    run(Folder::with(&[]).command("check").arg(ASSETS)).exits_with(0);
}

#[test]
fn other_commands_mention_a_warning_too() {
    let folder = Folder::with(&[("t.loot.csv", "item,colour\na,red\n")]);
    for command in ["odds", "roll", "sim", "where a", "report --disclosure"] {
        folder
            .run(&format!("{command} t.loot.csv"))
            .complains(0, "warning: t.loot.csv:1:6:");
    }
}

#[test]
fn a_goal_says_when_it_is_of_a_first_kill() {
    let file = |with| {
        format!(
            r#"(drops: [(item: "gem", when: "!first_kill")], goals: [(item: "gem", chance_min: "1%", {with})])"#
        )
    };
    Folder::of(&file(""))
        .run("check t.loot.ron")
        .complains(1, "on a first kill");
    Folder::of(&file(r#"with: {"kills": 1}"#))
        .run("check t.loot.ron")
        .exits_with(0);
}

#[test]
fn a_bag_gets_no_global_rules_in_goals_or_diffs() {
    let table = |chance| {
        format!(
            r##"(items: {{"bag": (opens: "#bag"), "gem": ()}}, drops: [(item: "bag")],
                tables: {{"bag": [(item: "gem", chance: "{chance}")]}},
                goals: [(table: "#bag", item: "gem", chance_min: "50%")])"##
        )
    };
    let folder = Folder::with(&[
        ("t.loot.ron", &table("20%")),
        ("old.loot.ron", &table("5%")),
        (
            "mod.loot.ron",
            r#"(global: [(item: "gem", chance: "70%")])"#,
        ),
    ]);
    folder
        .run("check t.loot.ron --overlay mod.loot.ron")
        .complains(1, "goal missed: `gem` comes at 20% a kill");
    has(
        &folder.text("diff old.loot.ron t.loot.ron --overlay mod.loot.ron"),
        "5% (1 in 20) 20% (1 in 5)",
    );
}

#[test]
fn a_guarantee_that_rounds_down_to_nothing_misses_its_goal() {
    let folder = Folder::of(
        r#"(pity: {"p": (rarity: "top", hard: 5)}, goals: [(pity: "p", p99_max: 5)], drops: [
            (pity: "p", pick: [(item: "pet", rarity: "top", scale: 0.9), (item: "coin", weight: 20)])])"#,
    );
    let output = folder.run("check .").complains(1, "goal missed");
    has(&output.err, "can round the pity hit `pet` down to nothing");

    let folder = Folder::of(
        r#"(facts: {"share": 0.9}, pity: {"p": (rarity: "top", hard: 5)}, goals: [(pity: "p", p99_max: 5)], drops: [
            (pity: "p", pick: [(item: "pet", rarity: "top", scale: "=share"), (item: "coin", weight: 20)])])"#,
    );
    let output = folder.run("check .").complains(1, "goal missed");
    has(
        &output.err,
        "in t.loot.ron, 100% of the hits of `p` drop nothing",
    );
}

#[test]
fn tables_are_held_against_the_games_item_types() {
    let table = r#"(drops: [(item: "gold", amount: 300), (item: "potoin")])"#;
    let folder = Folder::with(&[("assets/loot/a.loot.ron", table)]);
    folder.run("check assets").exits_with(0);
    folder.write("assets/loot-types.json", crate::support::item_types());
    let output = folder
        .run("check assets/loot")
        .complains(1, "a.loot.ron:1:33");
    has(&output.err, "did you mean `potion`?");
    folder.write("assets/loot-types.json", "{");
    folder
        .run("check assets")
        .complains(1, "assets/loot-types.json");
}

#[test]
fn every_command_reports_a_patch_that_matches_nothing() {
    let patch =
        |table| format!(r#"(patches: [(table: "{table}", item: "gold", set: (scale: 2))])"#);
    let table = r#"(drops: [(item: "gold", chance: "1/2", amount: 100)])"#;
    let folder = Folder::with(&[
        ("assets/t.loot.ron", table),
        ("assets/other.loot.ron", table),
        ("assets/broken.loot.ron", "("),
        // It is outside the root, so its path needs a `/`.
        ("idle.loot.ron", &patch("t.loot.ron")),
        ("elsewhere.loot.ron", &patch("/other.loot.ron")),
    ]);
    for command in [
        "odds TABLE",
        "roll TABLE",
        "sim TABLE --kills 10",
        "report TABLE",
        "where gold TABLE",
        "need gold --from TABLE",
        "income --from TABLE@1/h",
        "diff TABLE TABLE",
        "solve TABLE --item gold --share 90% --by 2",
    ] {
        let command = command.replace("TABLE", "assets/t.loot.ron");
        let run = |overlay| folder.run(&format!("{command} --overlay {overlay}.loot.ron"));
        run("idle").complains(
            0,
            "idle.loot.ron:1:12: this patch matches nothing; its `table`",
        );
        let warnings = run("elsewhere").exits_with(0).err;
        assert!(!warnings.contains("patch"), "{command}: {warnings}");
    }
}
