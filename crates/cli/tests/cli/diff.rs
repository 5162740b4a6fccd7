use serde_json::json;

use crate::support::{Folder, column, has, near, row};

fn gems(weight: u32) -> String {
    format!(r#"(id: "gems", drops: [(pick: [(item: "ruby", weight: {weight}), (item: "opal")])])"#)
}

fn project() -> Folder {
    let folder = Folder::with(&[("old.loot.ron", &gems(1))]);
    for (side, weight) in [("old", 1), ("new", 3)] {
        folder.write(&format!("{side}/assets/gems.loot.ron"), gems(weight));
        folder.write(
            &format!("{side}/assets/m/bat.loot.ron"),
            r#"(drops: [(table: "/gems.loot.ron", chance: "10%")])"#,
        );
        folder.write(
            &format!("{side}/assets/rat.loot.ron"),
            r#"(drops: [(item: "tail")])"#,
        );
    }
    folder
}

#[test]
fn an_edit_shows_in_every_table_that_it_reaches() {
    let folder = project();
    for sides in [
        "old new",
        "old/assets/gems.loot.ron new/assets/gems.loot.ron",
        "old.loot.ron new/assets/gems.loot.ron",
    ] {
        let tables = &folder.json(&format!("diff {sides}"))["tables"];
        assert_eq!(
            column(tables, "table"),
            json!(["new/assets/gems.loot.ron", "new/assets/m/bat.loot.ron"]),
            "{sides}"
        );
        let ruby = row(&tables[1]["changes"], "name", "ruby");
        near(&ruby["before"], 0.05, 1e-12);
        near(&ruby["after"], 0.075, 1e-12);
    }
}

#[test]
fn two_versions_side_by_side_may_share_an_id() {
    let folder = Folder::with(&[("a.loot.ron", &gems(1)), ("b.loot.ron", &gems(3))]);
    let output = folder
        .run("diff a.loot.ron b.loot.ron --markdown")
        .exits_with(0);
    has(
        &output.out,
        "| ruby | chance a kill | 50% (1 in 2) | 75% (1 in 1.333) | up 50% |",
    );
    assert_eq!(output.err, "");
    has(
        &folder.text("diff a.loot.ron a.loot.ron"),
        "No odds moved in 1 table.",
    );
}

#[test]
fn a_file_in_a_tree_of_its_own_brings_that_tree() {
    let tables =
        &project().json("diff old/assets/m/bat.loot.ron new/assets/m/bat.loot.ron")["tables"];
    near(
        &row(&tables[0]["changes"], "name", "opal")["after"],
        0.025,
        1e-12,
    );
}

#[test]
fn added_removed_and_broken_tables_are_reported() {
    let folder = project();
    std::fs::rename(
        folder.path("new/assets/rat.loot.ron"),
        folder.path("new/assets/cat.loot.ron"),
    )
    .unwrap();
    let text = folder.text("diff old new");
    has(&text, "new/assets/cat.loot.ron (added)");
    has(&text, "old/assets/rat.loot.ron (removed)");
    folder.write("old/assets/rat.loot.ron", "(drops: [(itme: 1)])");
    folder
        .run("diff old new")
        .complains(1, "old/assets/rat.loot.ron:1:");
    folder.run("diff old old.loot.ron").exits_with(2);
}

#[test]
fn an_edit_behind_a_fact_is_found() {
    let rod = |chance| {
        format!(
            r#"(facts: {{"expert": false}}, drops: [(item: "rod", chance: "if(expert, {chance}, 1%)")])"#
        )
    };
    let text = Folder::with(&[("a.loot.ron", &rod("2%")), ("b.loot.ron", &rod("4%"))])
        .text("diff a.loot.ron b.loot.ron");
    has(&text, "b.loot.ron, with expert = true");
    has(&text, "2% (1 in 50) 4% (1 in 25)");
}

#[test]
fn an_edit_of_an_overlay_is_not_missed() {
    let folder = project();
    for (side, chance) in [("old", "20%"), ("new", "30%")] {
        let patch = format!(
            r#"(patches: [(table: "rat.loot.ron", item: "tail", set: (chance: "{chance}"))])"#
        );
        folder.write(&format!("{side}/assets/mod.loot.ron"), patch);
    }
    for sides in [
        "old/assets/mod.loot.ron new/assets/mod.loot.ron",
        "old new --overlay new/assets/mod.loot.ron",
    ] {
        has(
            &folder.text(&format!("diff {sides}")),
            "tail chance a kill 20% (1 in 5) 30% (1 in 3.333)",
        );
    }
    folder
        .run("diff old new")
        .complains(0, "name it with --overlay");
}

#[test]
fn an_edit_that_changes_no_figure_is_still_named() {
    let table = |chance| format!(r#"(drops: [(item: "g", props: {{"odds": "{chance}"}})])"#);
    let folder = Folder::with(&[
        ("old/t.loot.ron", &table("50%")),
        ("new/t.loot.ron", &table("5%")),
    ]);
    has(&folder.text("diff old new"), "new/t.loot.ron\n");
    assert_eq!(
        folder.json("diff old new")["edited"],
        json!(["new/t.loot.ron"])
    );
    assert_eq!(folder.json("diff old old")["edited"], json!([]));
}

/// Compares two versions of a table, in which `X` stands for the edited text.
fn diff_of(table: &str, old: &str, new: &str) -> String {
    let folder = Folder::with(&[
        ("a.loot.ron", &table.replace('X', old)),
        ("b.loot.ron", &table.replace('X', new)),
    ]);
    folder.text("diff a.loot.ron b.loot.ron")
}

#[test]
fn rarities_values_and_waits_are_compared() {
    let rarities = r#"(drops: [(pick: [(item: "axe", rarity: "epic", weight: X), (item: "axe", rarity: "common", weight: 9)])])"#;
    has(
        &diff_of(rarities, "1", "9"),
        "axe (epic) chance a kill 10% (1 in 10) 50% (1 in 2) up 400%",
    );
    let value = r#"(items: {"axe": (value: X)}, drops: [(item: "axe")])"#;
    has(&diff_of(value, "10", "15"), "axe value 10 15 up 50%");
    let wait = r#"(drops: [(item: "cup", when: "kills >= X")])"#;
    has(
        &diff_of(wait, "9", "19"),
        "cup mean kills to get it 10 20 up 100%",
    );
}

#[test]
fn facts_are_tried_on_both_sides_of_each_comparison() {
    for (when, facts) in [
        ("level >= 30", "level = 30"),
        ("level + 5 > 30", "level = 26"),
        ("level < 0.5", "level = 0.49"),
        ("zone == 'ice'", "zone = "),
        ("night && level >= 30", "level = 30, night = true"),
    ] {
        let table = format!(
            r#"(facts: {{"level": 1, "night": false, "zone": "cave"}}, drops: [(item: "g", when: "{when}", chance: "X")])"#
        );
        let text = diff_of(&table, "50%", "5%");
        has(&text, &format!("b.loot.ron, with {facts}"));
        assert_eq!(text.matches("down 90%").count(), 1, "{text}");
    }
    let threshold = r#"(facts: {"level": 1}, drops: [(item: "g", when: "level >= X")])"#;
    has(
        &diff_of(threshold, "30", "31"),
        "g chance a kill 100% 0% gone",
    );
}

#[test]
fn like_changes_are_grouped() {
    let folder = project();
    for side in ["old", "new"] {
        for chance in 1..=5 {
            let table = format!(r#"(drops: [(table: "gems.loot.ron", chance: "{chance}%")])"#);
            folder.write(&format!("{side}/assets/m{chance}.loot.ron"), table);
        }
    }
    let text = folder.text("diff old new");
    has(&text, "ruby up 50% in 7 tables");
    assert!(!text.contains("m5.loot.ron"), "{text}");
    has(&folder.text("diff old new --all"), "m5.loot.ron");
}

#[test]
fn without_an_assets_folder_an_edit_still_reaches_the_tables_in_subfolders() {
    let gems = |chance| format!(r#"(drops: [(item: "ruby", chance: "{chance}")])"#);
    let wolf = r#"(id: "wolf", drops: [(table: "../gems.loot.ron")])"#;
    let folder = Folder::with(&[
        ("gems.loot.ron", &gems("1/2")),
        ("monsters/wolf.loot.ron", wolf),
        ("before/gems.loot.ron", &gems("1/4")),
        ("before/monsters/wolf.loot.ron", wolf),
    ]);
    let output = folder.run("diff before/gems.loot.ron gems.loot.ron --json");
    assert_eq!(output.err, "");
    assert_eq!(
        column(&output.json()["tables"], "table"),
        json!(["gems.loot.ron", "monsters/wolf.loot.ron"])
    );
}
