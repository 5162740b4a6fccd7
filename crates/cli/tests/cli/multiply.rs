use crate::support::{Folder, has, near, row};

/// In each rule, `'` stands for a double quote.
fn table(keys: &str, rules: &str) -> String {
    format!("(facts: {{'level': 7}}, {keys} drops: [{rules}]) // Keep this.\n").replace('\'', "\"")
}

fn figure(folder: &Folder, name: &str) -> f64 {
    row(&folder.json("odds t.loot.ron")["items"], "item", "g")[name]
        .as_f64()
        .unwrap()
}

/// Checks the new text, and that the figure has moved by the factor.
#[track_caller]
fn assert_multiplied(flag: &str, factor: f64, old: &str, new: &str) {
    let folder = Folder::of(&table("", old));
    let before = figure(&folder, "mean");
    folder.text(&format!("multiply g . {flag} {factor} --write"));
    assert_eq!(folder.read("t.loot.ron"), table("", new));
    near(
        &(figure(&folder, "mean") / before).into(),
        factor,
        factor * 1e-3,
    );
}

#[test]
fn amounts_keep_their_spelling_and_get_the_factor() {
    for (factor, old, new) in [
        (
            1.2,
            "(item: 'g', amount: '10-20'), (item: 'h', amount: 5)",
            "(item: 'g', amount: '12-24'), (item: 'h', amount: 5)",
        ),
        (3.0, "(item: 'g')", "(item: 'g', amount: 3)"),
        (
            0.5,
            "(item: 'g', amount: '5~15')",
            "(item: 'g', amount: '3~7')",
        ),
        (
            2.0,
            "(nothing: true, on_failed_roll: [(pick: [(item: 'g', amount: 4)])])",
            "(nothing: true, on_failed_roll: [(pick: [(item: 'g', amount: 8)])])",
        ),
        (
            2.0,
            "(item: 'g', amount: '2d6')",
            "(item: 'g', amount: '2d6', scale: 2)",
        ),
        (
            1.1,
            "(item: 'g', amount: '=level')",
            "(item: 'g', amount: '=level', scale: 1.1, round: 'random')",
        ),
        (
            2.0,
            "(item: 'g', amount: (min: 1, max: 'level'), scale: '1 + level')",
            "(item: 'g', amount: (min: 1, max: 'level'), scale: '(1 + level) * 2')",
        ),
    ] {
        assert_multiplied("--amount", factor, old, new);
    }
    assert_multiplied(
        "--exact --amount",
        1.2,
        "(item: 'g', amount: 2), (item: 'g', amount: 5)",
        "(item: 'g', amount: 2, scale: 1.2, round: 'random'), (item: 'g', amount: 6)",
    );
}

#[test]
fn chances_get_the_factor_once_wherever_they_are_written() {
    for (factor, old, new) in [
        (
            2.0,
            "(item: 'g', chance: '1 in 50')",
            "(item: 'g', chance: '1 in 25')",
        ),
        (
            1.5,
            "(item: 'g', chance: '2.5%')",
            "(item: 'g', chance: '3.75%')",
        ),
        (0.25, "(item: 'g')", "(item: 'g', chance: '25%')"),
        (
            2.0,
            "(item: 'g', chance: '1% + level / 100')",
            "(item: 'g', chance: '(1% + level / 100) * 2')",
        ),
        // From 1 in 10 to 1 in 5: 2.25 of 11.25.
        (
            2.0,
            "(pick: [(item: 'g'), (item: 'h', weight: 9)])",
            "(pick: [(item: 'g', weight: 2.25), (item: 'h', weight: 9)])",
        ),
        // From 4 in 8 to 2 in 8.
        (
            0.5,
            "(pick: [(item: 'g', weight: 3), (item: 'g', amount: 9, weight: 3), (nothing: true, weight: 6)])",
            "(pick: [(item: 'g', weight: 1), (item: 'g', amount: 9, weight: 1), (nothing: true, weight: 6)])",
        ),
        (
            2.0,
            "(chance: 0.1, all: [(item: 'g', chance: 0.3), (item: 'g')])",
            "(chance: 0.2, all: [(item: 'g', chance: 0.3), (item: 'g')])",
        ),
        (
            2.0,
            "(chance: 0.1, all: [(item: 'g', chance: 0.3), (item: 'h')])",
            "(chance: 0.1, all: [(item: 'g', chance: 0.6), (item: 'h')])",
        ),
        (
            0.5,
            "(pick: [(item: 'g'), (item: 'g', amount: 9)])",
            "(chance: '50%', pick: [(item: 'g'), (item: 'g', amount: 9)])",
        ),
        (
            2.0,
            "(round_table: [(item: 'g', chance: '5%'), (item: 'h')])",
            "(round_table: [(item: 'g', chance: '10%'), (item: 'h')])",
        ),
    ] {
        assert_multiplied("--chance", factor, old, new);
    }
}

#[test]
fn every_format_is_changed_and_the_effect_is_shown_before_it_is_written() {
    let files = [
        (
            "a.loot.csv",
            "monster;item;min;max;chance (%)\r\nwolf;g;A;B;C\r\nwolf;h;1;1;5\r\n",
        ),
        (
            "b.loot.toml",
            "[[drops]] # Gold.\nitem = 'g'\namount = 'A-B'\nchance = 'C%'\n",
        ),
        (
            "mod.loot.ron",
            r#"(global: [(item: "g", amount: A, chance: "C%")], patches: [(table: "b.loot.toml", item: "g", set: (amount: B, chance: "C%"))])"#,
        ),
    ];
    let filled =
        |text: &str, [a, b, c]: [&str; 3]| text.replace('A', a).replace('B', b).replace('C', c);
    let folder = Folder::with(&[]);
    let assert_files = |values| {
        for (name, text) in files {
            assert_eq!(folder.read(name), filled(text, values));
        }
    };
    for (name, text) in files {
        folder.write(name, filled(text, ["10", "20", "5"]));
    }
    let text = folder.text("multiply g . --amount 1.5");
    has(&text, "2 - wolf;g;10;20;5\n 2 + wolf;g;15;30;5\n");
    has(&text, "up 50%");
    assert_files(["10", "20", "5"]);
    folder.text("multiply g . --amount 3/2 --write");
    folder.text("multiply g . --chance 4 --write");
    assert_files(["15", "30", "20"]);

    let camp = Folder::camp();
    let before = camp.read("camp.loot.json");
    camp.text("multiply wood . --amount 2 --write");
    assert_eq!(
        camp.read("camp.loot.json").lines().count(),
        before.lines().count()
    );
    let wood = &camp.json("odds camp.loot.json")["items"][0];
    let mean = |folder: &Folder| {
        folder.json("odds camp.loot.json")["items"][0]["mean"]
            .as_f64()
            .unwrap()
    };
    assert_eq!(wood["item"], "wood");
    near(&wood["mean"], 2.0 * mean(&Folder::camp()), 1e-9);
}

#[test]
fn a_result_that_differs_from_the_factor_is_explained() {
    for (flags, keys, rules, note) in [
        (
            "--amount 1.2",
            "",
            "(item: 'g', amount: 2)",
            "`2` is rounded to `2`, where the mean should be 2.4",
        ),
        (
            "--amount 0.1",
            "",
            "(item: 'g', amount: 2)",
            "`2` is rounded to `1`",
        ),
        (
            "--chance 2",
            "",
            "(item: 'g', chance: '60%')",
            "120% is cut to 100%",
        ),
        ("--chance 2", "", "(item: 'g')", "already sure to drop"),
        (
            "--chance 2",
            "",
            "(pick: [(item: 'g'), (item: 'h', weight: 'level')])",
            "its share is not the same in every choice",
        ),
        (
            "--chance 2",
            "items: {'g': (tags: ['t']), 'h': (tags: ['t'])},",
            "(pick_items: (tags: ['t']))",
            "chance a kill 50% (1 in 2) 66.67%",
        ),
        (
            "--chance 2",
            "pity: {'p': (hard: 9)},",
            "(item: 'g', chance: '1%', pity: 'p')",
            "with pity",
        ),
        (
            "--chance 0.5",
            "goals: [(item: 'g', chance_min: '9%')],",
            "(item: 'g', chance: '10%')",
            "Breaks a goal of t.loot.ron",
        ),
    ] {
        has(
            &Folder::of(&table(keys, rules)).text(&format!("multiply g . {flags}")),
            note,
        );
    }
}

#[test]
fn only_the_named_files_change() {
    let shared = table("", "(item: 'g', amount: 5)");
    let wolf = |amount| {
        table(
            "",
            &format!("(item: 'g', amount: {amount}), (table: '/shared.loot.ron')"),
        )
    };
    let folder = Folder::with(&[
        ("assets/shared.loot.ron", &shared),
        ("assets/cave/wolf.loot.ron", &wolf(5)),
    ]);
    let text = folder.text("multiply g assets/cave --amount 2 --write");
    has(
        &text,
        "assets/shared.loot.ron:1: these tables also drop it through this file",
    );
    has(&text, "g mean amount 10 15 up 50%");
    assert_eq!(folder.read("assets/shared.loot.ron"), shared);
    assert_eq!(folder.read("assets/cave/wolf.loot.ron"), wolf(10));
}

#[test]
fn one_place_that_cannot_be_changed_leaves_all_files_unchanged() {
    let good = table("", "(item: 'g', chance: '10%')");
    for (flags, keys, rules, reason) in [
        (
            "--chance 3",
            "",
            "(pick: [(item: 'g'), (item: 'h')])",
            "would be 150%",
        ),
        (
            "--chance 2",
            "",
            "(round_table: [(item: 'h', chance: '90%'), (item: 'g')])",
            "the rest of a `round_table`",
        ),
        (
            "--chance 2",
            "decks: {'d': ()},",
            "(deck: 'd', pick: [(item: 'g'), (item: 'h', weight: 9)])",
            "cannot have 2.25 copies",
        ),
        (
            "--chance 2",
            "pity: {'p': (base: '5%', hard: 9)},",
            "(item: 'g', chance: '1%', pity: 'p')",
            "the `base` of the pity counter `p`",
        ),
        (
            "--chance 2",
            "pity: {'p': (base: '5%', rarity: 'r')},",
            "(pity: 'p', pick: [(item: 'g', rarity: 'r'), (item: 'h', weight: 9)])",
            "the `base` of the pity counter `p`",
        ),
        (
            "--amount 2",
            "items: {'g': (tags: ['t'])},",
            "(pick_items: (tags: ['t']))",
            "`pick_items` drops it",
        ),
        (
            "--amount 2",
            "patches: [(table: 'a.loot.ron', item: 'g', set: (amount: 4))],",
            "(item: 'g', amount: 'd6')",
            "this patch sets the amount",
        ),
    ] {
        let folder = Folder::with(&[("a.loot.ron", &good), ("t.loot.ron", &table(keys, rules))]);
        let line = format!("multiply g . {flags} --write");
        folder.run(&line).complains(1, reason);
        assert_eq!(folder.read("a.loot.ron"), good);
        has(
            &folder.text(&format!("{line} --partial")),
            "Change by hand: t.loot.ron:1",
        );
        assert_ne!(folder.read("a.loot.ron"), good);
    }

    let pity = table(
        "pity: {'p': (rarity: 'r', hard: 9)},",
        "(pity: 'p', pick: [(item: 'g', rarity: 'r', amount: 1e15), (item: 'h')])",
    );
    let folder = Folder::with(&[("a.loot.ron", &good), ("t.loot.ron", &pity)]);
    folder
        .run("multiply g . --amount 1000 --write")
        .exits_with(1);
    assert_eq!(folder.read("a.loot.ron"), good);
}

#[test]
fn a_factor_must_be_clear() {
    let folder = Folder::of(&table("", "(item: 'g')"));
    for (flags, reason) in [
        ("--amount 20%", "write 1.2 for 20% more"),
        ("--amount 0", "above 0"),
        ("--chance=-2", "above 0"),
        ("--amount 2 --chance 2", "cannot be used with"),
        ("", "required"),
    ] {
        folder
            .run(&format!("multiply g . {flags}"))
            .complains(2, reason);
    }
    folder
        .run("multiply x . --amount 2")
        .complains(2, "there is no item `x`");
}

#[test]
fn a_mapped_sheet_is_left_to_the_user() {
    let sheet = "Drop,Rate\ng,10\n";
    let mapping = |amount| {
        format!(
            r#"(sheet: (path: "d.csv", columns: {{"Drop": "item", "Rate": "chance (%)"}}), tables: {{"own": [(item: "g", amount: {amount})]}})"#
        )
    };
    let folder = Folder::with(&[("d.csv", sheet), ("t.loot.ron", &mapping(2))]);
    folder
        .run("multiply g . --amount 2 --write")
        .complains(1, "because of 1 place")
        .complains(1, "d.csv:2: a mapped sheet");
    folder.text("multiply g . --amount 2 --write --partial");
    assert_eq!(
        [folder.read("d.csv"), folder.read("t.loot.ron")],
        [sheet, &mapping(4)]
    );
}

#[test]
fn many_rules_of_one_sheet_change_together_also_when_it_needs_a_new_column() {
    let sheet = |header: &str, gold: &str, other: &str| {
        let rows = (0..40).map(|index| format!("m{index},g,5%{gold}\nm{index},h,5%{other}\n"));
        format!("monster,item,chance{header}\n{}", String::from_iter(rows))
    };
    let folder = Folder::with(&[("t.loot.csv", &sheet("", "", ""))]);
    folder.text("multiply g . --amount 3 --write");
    assert_eq!(folder.read("t.loot.csv"), sheet(",amount", ",3", ","));

    // With several drops in a row, there is no place for the `scale` that dice need.
    let wide = |amount| {
        let rows = (0..9).map(|index| {
            format!(
                "m{index},g,5%,{},h,5%,1\n",
                if index == 6 { "2d6" } else { amount }
            )
        });
        format!(
            "monster,item1,chance1,amount1,item2,chance2,amount2\n{}",
            String::from_iter(rows)
        )
    };
    folder.write("t.loot.csv", wide("2"));
    let text = folder.text("multiply g . --amount 1.5 --write --partial");
    has(
        &text,
        "Change by hand: t.loot.csv:8: a sheet has no place for `scale` here.\nChanged 1 file.",
    );
    assert_eq!(folder.read("t.loot.csv"), wide("3"));
}

#[test]
fn an_overlay_does_not_hide_the_effect_on_a_game_without_it() {
    let patch = r#"(patches: [(table: "t.loot.ron", item: "g", set: (chance: "40%"))])"#;
    let goal = "goals: [(item: 'g', chance_min: '10%')],";
    let folder = Folder::with(&[
        ("t.loot.ron", &table(goal, "(item: 'g', chance: '10%')")),
        ("mod.loot.ron", patch),
    ]);
    let text = folder.text("multiply g . --chance 0.5");
    has(&text, "Breaks a goal of t.loot.ron:");
    has(&text, "10% (1 in 10) 5% (1 in 20) down 50% t.loot.ron\n");
    has(
        &text,
        "40% (1 in 2.5) 20% (1 in 5) down 50% t.loot.ron (with overlay)\n",
    );
}
