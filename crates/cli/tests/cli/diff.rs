use serde_json::{Value, json};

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
    std::fs::remove_file(folder.path("new/assets/rat.loot.ron")).unwrap();
    folder.write(
        "new/assets/cat.loot.ron",
        r#"(drops: [(item: "fur", amount: 3)])"#,
    );
    let text = folder.text("diff old new");
    has(&text, "new/assets/cat.loot.ron (added)");
    has(&text, "fur mean amount 0 3 new");
    has(&text, "old/assets/rat.loot.ron (removed)");
    has(
        &text,
        r#"takes its place, give that the `id` "rat.loot.ron""#,
    );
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
    has(
        &folder.text("diff old new"),
        "g props.odds 50% 5% new/t.loot.ron:1\n",
    );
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
fn what_stops_is_compared_by_its_total_and_duplicates_by_an_owner() {
    let quest = r#"(variables: {"n": (max: 500)}, drops: [(item: "gem", amount: 100, when: "n < X", update: {"n": "n + 1"})])"#;
    has(
        &diff_of(quest, "5", "500"),
        "gem amount before it stops 500 50,000 up 9,900%",
    );
    let capped = |chance, cap| {
        format!(r#"chance: "{chance}%", when: "n < {cap}", update: {{"n": "n + 1"}}"#)
    };
    let gem = r#"(variables: {"n": (max: 20)}, drops: [(item: "gem", X)])"#;
    let freed = diff_of(gem, &capped(40, 20), r#"chance: "4%""#);
    has(
        &freed,
        "gem chance a kill 40% (1 in 2.5) 4% (1 in 25) down 90%",
    );
    let halved = diff_of(gem, &capped(40, 20), &capped(20, 10));
    has(&halved, "gem amount before it stops 20 10 down 50%");
    let deck = r#"(decks: {"box": (X)}, drops: [(deck: "box", pick: [(item: "hat"), (item: "apple", weight: 4), (item: "tin", weight: 15)])])"#;
    let ended = diff_of(deck, r#"refill_on: ["hat"]"#, "refill: false");
    has(&ended, "apple amount before it stops no end 4");
    assert!(!ended.contains("chance a kill"), "{ended}");
    let shards =
        r#"(drops: [(first: [(item: "hero", skip_owned: true), (item: "shard", amount: X)])])"#;
    let owner = diff_of(shards, "20", "2000");
    has(&owner, "shard mean amount 20 2,000 up 9,900%");
    has(&owner, "with owned items = all");
}

#[test]
fn an_edited_group_is_not_mistaken_for_a_new_one_above_it() {
    let new_pick =
        r#"(pick: [(item: "frog")]), (pick: [(item: "eye"), (item: "root"), (item: "bat")])"#;
    let old_pick = r#"(pick: [(item: "root"), (item: "eye"), (item: "bat")])"#;
    let page = diff_of("(drops: [X])", old_pick, new_pick);
    has(&page, "pick of frog (all of it) (none)");
    assert_eq!(page.matches("(all of it)").count(), 1, "{page}");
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
    has(
        &text,
        "up 50% 7 tables: new/assets/gems.loot.ron and 6 more",
    );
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

fn sides(old: &str, new: &str) -> Folder {
    Folder::with(&[("old/t.loot.ron", old), ("new/t.loot.ron", new)])
}

/// Each changed key as `rule key before after`.
fn keys(report: &Value) -> Vec<String> {
    let line = |key: &Value| {
        ["rule", "key", "before", "after"]
            .map(|field| key[field].as_str().unwrap_or("-"))
            .join(" ")
    };
    report["keys"]
        .as_array()
        .unwrap()
        .iter()
        .map(line)
        .collect()
}

#[test]
fn a_small_change_of_one_figure_does_not_hide_a_large_one_of_another() {
    let gold = r#"(drops: [(item: "gold", X)])"#;
    let text = diff_of(
        gold,
        r#"chance: "50%", amount: 10"#,
        r#"chance: "49%", amount: 1000"#,
    );
    has(
        &text,
        "change where\ngold mean amount 5 490 up 9,700% b.loot.ron\ngold chance a kill 50%",
    );

    // The guarantee hardly moves the mean: 0.9^89 of all players reach it.
    let pity =
        r#"(pity: {"p": (base: "10%", hard: X)}, drops: [(item: "g", chance: 0, pity: "p")])"#;
    has(&diff_of(pity, "90", "180"), "p worst draws 90 180 up 100%");

    let late = r#"(facts: {"level": 1, "night": false}, drops: [(item: "g", amount: "=X")])"#;
    let amount = |usual, late| format!("if(night && level >= 30, {late}, {usual})");
    let text = diff_of(late, &amount(100, 100), &amount(101, 900));
    has(
        &text,
        "where\ng mean amount 100 900 up 800% b.loot.ron, with level = 30, night = true",
    );

    // An amount that only follows the chance is not listed.
    let text = diff_of(
        gold,
        r#"chance: "50%", amount: 10"#,
        r#"chance: "25%", amount: 10"#,
    );
    assert!(!text.contains("mean amount"), "{text}");
}

#[test]
fn the_chance_of_a_rarity_can_move_while_those_of_its_items_stay() {
    let cards = r#"(item: "owl", rarity: "shiny", chance: "50%"), (item: "eel", rarity: "shiny", chance: "50%")"#;
    let text = diff_of(
        "(unit: \"pack\", drops: [X])",
        cards,
        &format!("(round_table: [{cards}])"),
    );
    has(
        &text,
        "any shiny chance a pack 75% (1 in 1.333) 100% up 33.33%",
    );
}

#[test]
fn edits_that_move_no_usual_figure_are_named_with_their_values() {
    let table = |[total, reset, gold, xp, damage, cap, shards]: [&str; 7]| {
        format!(
            r#"(facts: {{"level": 1}},
            stock: {{"s": (total: {total})}},
            variables: {{"e": (max: 1000, reset_seconds: {reset})}},
            drops: [
                (item: "gold", amount: "{gold}"),
                (item: "xp", amount: "=min(level*10,{xp})"),
                (item: "sword", props: {{"dmg": (range: "{damage}")}}),
                (item: "car", chance: "1%", stock: "s"),
                (item: "token", when: "e<{cap}", update: {{"e": "e+1"}}),
                (first: [(item: "hero", skip_owned: true), (item: "shard", amount: {shards})]),
            ])"#
        )
    };
    let old = ["100", "604800", "90-110", "500", "5-9", "100", "20"];
    let folder = sides(
        &table(old),
        &table(["100000", "86400", "1-199", "50", "50-90", "1000", "5"]),
    );
    let report = folder.json("diff old new");
    assert_eq!(
        keys(&report),
        [
            "- stock.s.total 100 100000",
            "- variables.e.reset_seconds 604800 86400",
            "gold amount 90-110 1-199",
            "xp amount =min(level*10,500) =min(level*10,50)",
            "sword props.dmg.range 5-9 50-90",
            "token when e<100 e<1000",
            "shard amount 20 5",
        ]
    );
    assert_eq!(
        column(&report["keys"], "line"),
        json!([2, 3, 5, 6, 7, 9, 10])
    );
    let text = folder.text("diff old new");
    has(
        &text,
        "xp mean amount 500 50 down 90% new/t.loot.ron, with level = 50",
    );
    has(&text, "gold smallest stack 90 1");

    let mut pool_alone = old;
    pool_alone[0] = "1";
    let text = sides(&table(old), &table(pool_alone)).text("diff old new");
    has(&text, "1 key changed in 1 file.");
    assert!(!text.contains("No odds moved"), "{text}");
}

#[test]
fn added_removed_and_reordered_rules_are_named() {
    let diff = |old: &str, new: &str| {
        let table = |rules: &str| format!("(drops: [(first: [{rules}])])").replace('\'', "\"");
        keys(&sides(&table(old), &table(new)).json("diff old new"))
    };
    assert_eq!(
        diff(
            "(item: 'a'), (item: 'b', amount: 2), (item: 'c')",
            "(item: 'n', amount: 4), (item: 'a'), (item: 'b', amount: 3)"
        ),
        [
            "c  (item: c) -",
            "n  - (item: n, amount: 4)",
            "b amount 2 3"
        ]
    );
    assert_eq!(
        diff(
            "(item: 'a'), (item: 'b'), (item: 'c')",
            "(item: 'a'), (item: 'c'), (item: 'b')"
        ),
        ["first of a, c and 1 more order of first b (2), c (3) c (3), b (2)"]
    );
    assert_eq!(
        diff(
            "(item: 'a'), (item: 'a')",
            "(item: 'a', rolls: 2), (item: 'a')"
        ),
        ["a rolls - 2"]
    );
    assert_eq!(
        diff("(item: 'a', chance: 0.5)", "(item: 'b', chance: 0.5)"),
        ["b item a b"]
    );

    // The order of `items` decides what a seed picks.
    let table = r#"(items: {X}, drops: [(pick_items: (tags: ["t"]))])"#;
    let [a, b] = ["a", "b"].map(|id| format!(r#""{id}": (tags: ["t"]),"#));
    has(
        &diff_of(table, &(a.clone() + &b), &(b + &a)),
        "order of items a, b b, a",
    );
}

#[test]
fn a_sheet_has_its_keys_once_and_two_named_tables_are_compared() {
    let sheet = |amount| format!("monster,item,amount\nwolf,pelt,1\nwolf,gold,{amount}\n");
    let folder = Folder::with(&[("old/w.loot.csv", &sheet(5)), ("new/w.loot.csv", &sheet(6))]);
    let report = folder.json("diff old new");
    assert_eq!(keys(&report), ["gold amount 5 6"]);
    assert_eq!(report["keys"][0]["line"], 3);

    let folder = Folder::of(r#"(tables: {"a": [(item: "g")], "b": [(item: "g", amount: 2)]})"#);
    has(
        &folder.text("diff t.loot.ron#a t.loot.ron#b"),
        "g mean amount 1 2 up 100%",
    );
}

#[test]
fn numbers_are_tried_through_caps_steps_and_curves() {
    for (formula, old, new, shown) in [
        (
            "clamp(level, 10, X)",
            "300",
            "200",
            "300 200 down 33.33% b.loot.ron, with level = 300",
        ),
        (
            "1 + floor(level / X)",
            "50",
            "60",
            "2 1 down 50% b.loot.ron, with level = 50",
        ),
        (
            "pow(level, X)",
            "1",
            "2",
            "20 400 up 1,900% b.loot.ron, with level = 20",
        ),
        (
            "if(abs(level - 70) < 3, X, 1)",
            "2",
            "4",
            "2 4 up 100% b.loot.ron, with level = 68",
        ),
        (
            "if(mod(level, 25) == 7, X, 1)",
            "2",
            "4",
            "2 4 up 100% b.loot.ron, with level = 7",
        ),
        (
            "if(level * 10 > 20000, X, 1)",
            "2",
            "4",
            "2 4 up 100% b.loot.ron, with level = 2001",
        ),
        // Only the upper part of the curve is cut off: 100 × 250 / (250 + 250) is 50.
        (
            "min(X, 100 * level / (level + 250))",
            "100",
            "40",
            "66 40 down 39.39% b.loot.ron, with level = 500",
        ),
    ] {
        let table =
            format!(r#"(facts: {{"level": 1}}, drops: [(item: "g", amount: "={formula}")])"#);
        has(
            &diff_of(&table, old, new),
            &format!("g mean amount {shown}"),
        );
    }
    let passed_on = r#"(facts: {"level": 1, "tier": 0}, drops: [(with: {"tier": "=level / 40"}, all: [(item: "g", when: "tier >= 3", amount: X)])])"#;
    has(
        &diff_of(passed_on, "1", "2"),
        "up 100% b.loot.ron, with level = 120",
    );
}

#[test]
fn the_facts_of_another_rule_are_tried_if_it_affects_the_edited_one() {
    for (other, edited) in [
        // It adds to the same item, so that the edit matters more without it.
        (
            r#"(item: "g", amount: 90, when: "!night")"#,
            r#"(item: "g", amount: X)"#,
        ),
        (
            r#"(item: "h", exclusive: "e", when: "!night")"#,
            r#"(item: "g", exclusive: "e", amount: X)"#,
        ),
        (
            r#"(nothing: true, when: "night", update: {"v": 1})"#,
            r#"(item: "g", when: "v == 1", amount: X)"#,
        ),
    ] {
        let table = format!(
            r#"(facts: {{"night": false}}, variables: {{"v": (max: 1)}}, drops: [{other}, {edited}])"#
        );
        has(
            &diff_of(&table, "1", "2"),
            "g mean amount 1 2 up 100% b.loot.ron, with night = true",
        );
    }
}

#[test]
fn thirty_tables_with_more_gold_take_one_line_under_a_larger_change() {
    let folder = Folder::with(&[]);
    for index in 0..31 {
        let gold = 20 + 7 * index;
        let more = if index == 17 {
            gold * 50
        } else {
            (gold * 12 + 5) / 10
        };
        for (side, gold) in [("old", gold), ("new", more)] {
            let table = format!(r#"(drops: [(item: "gold", amount: {gold}), (item: "bone")])"#);
            folder.write(&format!("{side}/m{index}.loot.ron"), table);
        }
    }
    let report = folder.json("diff old new");
    // 27 becomes 32, and 48 becomes 58.
    assert_eq!(
        column(&report["summary"], "summary"),
        json!(["up 4,900%", "up 18.52%-20.83%"])
    );
    assert_eq!(report["summary"][0]["tables"], json!(["new/m17.loot.ron"]));
    assert_eq!(report["groups"][0]["tables"].as_array().unwrap().len(), 30);
    let text = folder.text("diff old new");
    assert!(text.lines().count() < 15, "{text}");
    assert_eq!(
        folder
            .text("diff old new --all")
            .matches(" amount ")
            .count(),
        2 + 31 + 31
    );
}

#[test]
fn the_other_entries_of_a_large_pick_take_one_line() {
    let others: String = (0..99)
        .map(|index| format!(r#"(item: "i{index}"),"#))
        .collect();
    let table = format!(r#"(drops: [(pick: [{others} (item: "ruby", weight: X)])])"#);
    let text = diff_of(&table, "1", "26");
    has(&text, "ruby chance a kill 1% (1 in 100) 20.8%");
    has(
        &text,
        "i0 and 98 more chance a kill 1% (1 in 100) 0.8% (1 in 125) down 20%",
    );
}

#[test]
fn what_players_would_lose_is_a_warning() {
    for (table, old, new, warning) in [
        (
            r#"pity: {"X": (hard: 9)}, drops: [(item: "g", chance: "5%", pity: "X")]"#,
            "a",
            "b",
            "the pity counter `a` gives way to `b`",
        ),
        (
            r#"variables: {"X": (max: 3)}, drops: [(item: "g", update: {"X": "X + 1"})]"#,
            "a",
            "b",
            "the variable `a` gives way to `b`",
        ),
        (
            r#"decks: {"X": ()}, drops: [(deck: "X", pick: [(item: "g")])]"#,
            "a",
            "b",
            "the deck `a` gives way to `b`",
        ),
        (
            r#"stock: {"X": (total: 3)}, drops: [(item: "g", stock: "X")]"#,
            "a",
            "b",
            "the stock pool `a` gives way to `b`",
        ),
        (
            r#"decks: {"d": ()}, drops: [(deck: "d", pick: [(item: "X")])]"#,
            "a",
            "b",
            "in the deck `d`, `a` gives way to `b`",
        ),
        (
            r#"drops: [(item: "X", skip_owned: true)]"#,
            "a",
            "b",
            "the item `a` gives way to `b`",
        ),
        (
            r#"variables: {"v": (max: X)}, drops: [(item: "g", update: {"v": "v + 1"})]"#,
            "9",
            "3",
            "now runs from 0 to 3",
        ),
        (
            r#"decks: {"d": (per: "X")}, drops: [(deck: "d", pick: [(item: "g")])]"#,
            "player",
            "world",
            "has another `per`",
        ),
        (
            r#"id: "X", drops: [(item: "g")]"#,
            "a",
            "b",
            "the id was `a`, and is now `b`",
        ),
        (
            r#"X drops: [(item: "g")]"#,
            "",
            r#"id: "b","#,
            "the id was `b.loot.ron`, and is now `b`",
        ),
    ] {
        let text = diff_of(&format!("({table})"), old, new);
        has(&text, warning);
        assert_eq!(
            text.matches("Affects saves: b.loot.ron:").count(),
            1,
            "{text}"
        );
    }
    let renamed = r#"(pity: {"X": (hard: 9)}, drops: [(item: "g", chance: "5%", pity: "X")])"#;
    let report = sides(&renamed.replace('X', "a"), &renamed.replace('X', "b")).json("diff old new");
    assert_eq!(keys(&report), ["g pity a b", "- name in pity a b"]);
    assert_eq!(report["summary"], json!([]));

    let harmless = r#"(pity: {"p": (hard: X)}, variables: {"v": (max: X)}, drops: [(item: "g", chance: "5%", pity: "p", update: {"v": 1})])"#;
    assert!(!diff_of(harmless, "5", "9").contains("Affects saves"));
}

#[test]
fn a_moved_file_is_compared_with_itself_and_needs_an_id() {
    let wolf = |id: &str, chance| format!(r#"({id} drops: [(item: "pelt", chance: {chance})])"#);
    for (old_id, new_id, new_path, loses) in [
        ("", "", "forest/wolf", true),
        ("", "", "dire_wolf", true),
        (r#"id: "w","#, r#"id: "w","#, "forest/dire_wolf", false),
        ("", r#"id: "wolf.loot.ron","#, "forest/wolf", false),
    ] {
        let new_path = format!("new/{new_path}.loot.ron");
        let folder = Folder::with(&[
            ("old/wolf.loot.ron", &wolf(old_id, 0.5)),
            (&new_path, &wolf(new_id, 0.25)),
        ]);
        let report = folder.json("diff old new");
        assert_eq!(
            report["moved"],
            json!([{"from": "old/wolf.loot.ron", "to": new_path}])
        );
        assert_eq!(column(&report["summary"], "summary"), json!(["down 50%"]));
        let text = folder.text("diff old new");
        assert_eq!(text.contains(r#"has no `id`"#), loses, "{text}");
        assert_eq!(
            text.contains(r#"give the file the `id` "wolf.loot.ron""#),
            loses,
            "{text}"
        );
    }
}

#[test]
fn a_broken_goal_is_reported() {
    let table = r#"(drops: [(item: "g", chance: "X")], goals: [(item: "g", chance_min: "10%")])"#;
    has(&diff_of(table, "20%", "5%"), "Breaks a goal of b.loot.ron");
}

#[test]
fn a_mapped_sheet_and_its_mapping_file_are_each_compared_with_an_old_copy() {
    let sheet = |rate| format!("Id,Drop,Rate\n7,fang,10\n7,pelt,{rate}\n");
    let mapping = |unit| {
        format!(
            r#"(sheet: (path: "../config/Drops.csv", columns: {{"Id": "source", "Drop": "item", "Rate": "chance (per {unit})"}}))"#
        )
    };
    let folder = Folder::with(&[
        ("assets/config/Drops.csv", &sheet(40)),
        ("assets/loot/drops.loot.ron", &mapping(100)),
        ("old.csv", &sheet(20)),
        ("old.loot.ron", &mapping(1000)),
    ]);
    let text = folder.text("diff old.csv assets/config/Drops.csv");
    has(&text, "Odds moved in 1 of 1 table. 1 key changed");
    has(
        &text,
        "pelt chance a kill 20% (1 in 5) 40% (1 in 2.5) up 100% assets/loot/drops.loot.ron",
    );
    has(&text, "assets/config/Drops.csv:3");
    has(
        &folder.text("diff old.loot.ron assets/loot/drops.loot.ron"),
        "pelt chance a kill 4% (1 in 25) 40%",
    );
}

#[test]
fn a_very_large_diff_shows_its_largest_changes_and_its_json_has_them_all() {
    let folder = Folder::with(&[]);
    for (side, weight) in [("old", 1), ("new", 2)] {
        let mut pick = Vec::from_iter((1..1000).map(|item| json!({"item": format!("i{item}")})));
        pick.push(json!({"item": "ruby", "weight": weight}));
        let world = json!({"drops": [{"pick": pick}]});
        folder.write(&format!("{side}/assets/world.loot.json"), world.to_string());
        for monster in 0..50 {
            folder.write(
                &format!("{side}/assets/m{monster}.loot.ron"),
                r#"(drops: [(table: "world.loot.json", chance: "1/2")])"#,
            );
        }
    }
    let report = folder.json("diff old new");
    let tables = report["tables"].as_array().unwrap();
    assert_eq!(tables.len(), 51);
    for table in tables {
        assert_eq!(table["changes"].as_array().unwrap().len(), 1000);
        let ruby = row(&table["changes"], "name", "ruby");
        let before = ruby["before"].as_f64().unwrap();
        near(&ruby["after"], before * 2000.0 / 1001.0, 1e-12);
    }
    let text = folder.text("diff old new");
    let (_, rest) = text.split_once("do not count ").unwrap();
    let left_out = rest
        .split_once(" other changes")
        .unwrap()
        .0
        .replace(',', "");
    assert!((1000..=21_000).contains(&left_out.parse::<u32>().unwrap()));
    has(&text, "ruby ");
    has(&text, "i1 and at least ");
}
