use serde_json::Value;

use crate::support::{ASSETS, Folder, has, near, run};

#[test]
fn it_finds_a_chance() {
    // 1 − 0.1^(1/60) is 3.76494%.
    let folder = Folder::of(r#"(drops: [(item: "wand", chance: "1%")])"#);
    has(
        &folder.text("solve t.loot.ron --item wand --share 90% --by 60"),
        "Set chance: \"3.765%\" on drops[0] in t.loot.ron.",
    );
    has(
        &folder.text("solve t.loot.ron --item wand --chance-max 1/400"),
        "chance: \"0.25%\"",
    );
}

#[test]
fn it_finds_a_weight_in_a_nested_table_or_a_rival_weight() {
    let folder = Folder::with(&[
        (
            "t.loot.ron",
            r#"(drops: [(table: "n.loot.ron", chance: "1/2")])"#,
        ),
        (
            "n.loot.ron",
            r#"(drops: [(pick: [(item: "wand"), (id: "blank", nothing: true, weight: 90)])])"#,
        ),
    ]);
    // w / (w + 90) / 2 and 1 / (1 + b) / 2 are each 5%.
    let own = folder.json("solve t.loot.ron --item wand --chance-min 5%");
    assert_eq!(
        (
            own["key"].as_str(),
            own["file"].as_str(),
            own["value"].as_f64()
        ),
        (Some("weight"), Some("n.loot.ron"), Some(10.0))
    );
    assert_eq!(
        folder.json("solve t.loot.ron --item wand --chance-min 5% --rule blank")["value"],
        9.0
    );
    let output = folder
        .run("solve t.loot.ron --item wand --chance-min 60%")
        .exits_with(1);
    has(
        &output.out,
        "No `weight` on drops[0].pick[0] in n.loot.ron can meet the goal.",
    );
}

#[test]
fn it_finds_pity_numbers() {
    let folder = Folder::of(
        r#"(pity: {"p": (hard: 200)}, drops: [(item: "key", chance: "1%", pity: "p", rolls: 1)])"#,
    );
    assert_eq!(
        folder.json("solve t.loot.ron --pity p --by 60")["value"],
        60.0
    );
    near(
        &folder.json("solve t.loot.ron --item key --by 60 --vary base")["value"],
        0.03765,
        1e-12,
    );
    // Sure on draw s + 1: 1% + 50% on draw s, and 1% + 100% after it.
    folder.write(
        "t.loot.ron",
        r#"(pity: {"p": (step: "50%")}, drops: [(item: "key", chance: "1%", pity: "p")])"#,
    );
    assert_eq!(
        folder.json("solve t.loot.ron --pity p --by 30 --share 99% --vary soft_start")["value"],
        29.0
    );
    has(
        &folder.text("solve t.loot.ron --pity p --by 30"),
        "Any `hard`",
    );
}

#[test]
fn an_item_in_two_places_needs_a_choice() {
    let folder = Folder::of(r#"(drops: [(item: "a", chance: "50%"), (item: "a", chance: "1%")])"#);
    folder
        .run("solve t.loot.ron --item a --chance-min 60%")
        .complains(2, "t.loot.ron:drops[1]");
    assert_eq!(
        folder.json("solve t.loot.ron --item a --chance-min 60% --rule t.loot.ron:drops[1]")["value"],
        0.2
    );
    folder
        .run("solve t.loot.ron --item a --chance-min 60% --rule drops[1] --vary weight")
        .complains(2, "no weight");
}

#[test]
fn the_answer_is_spelt_as_the_file_is() {
    let folder = Folder::camp();
    folder.write("t.loot.csv", "item,weight\na,1\nb,90\n");
    has(
        &folder.text("solve t.loot.csv --item a --chance-min 10%"),
        "Set weight: 10 on `a` in line 2 of t.loot.csv.",
    );
    // 1 − 0.1^(1/20) is 10.875%.
    let flat = folder.text("solve camp.loot.json --pity elite-camp.legendary --by 20 --vary base");
    has(&flat, "Set basePct: 10.88 on pity in camp.loot.json.");
}

fn shipped(line: &str) -> String {
    let mut command = Folder::with(&[]).command(line);
    run(command.current_dir(ASSETS)).exits_with(0).out
}

#[test]
fn it_finds_an_answer_where_the_odds_rise_and_fall() {
    // At 100% the card ties with the hide, which comes first and always drops.
    let found =
        shipped("solve loot/mmo_monster.loot.ron --item troll_card --share 90% --by 60 --json");
    let found: Value = serde_json::from_str(&found).unwrap();
    near(&found["value"], 0.029, 0.001);
    assert!(
        found["text"].as_str().unwrap().starts_with("1/3"),
        "{found}"
    );

    // Tried first, the gem drops at its own chance. Past 30% it is second, and gets 70% of that.
    let folder = Folder::of(
        r#"(drops: [(rarest_first: true, first: [(item: "gem", chance: "1%"), (item: "ore", chance: "30%"),
            (item: "rock", chance: "31%")])])"#,
    );
    // Past 31% it is third, and gets 0.7 × 0.69 of its chance. So only one narrow range gives 29.9%,
    // until 61.91%.
    has(
        &folder.text("solve t.loot.ron --item gem --chance-min 29.9%"),
        "\"29.9%\"",
    );

    // The prize needs one hit and then one miss: p(1 − p), which is 25% at its peak and 24.99% at 49%.
    folder.write(
        "t.loot.ron",
        r##"(drops: [(table: "#coin", on_success: [(table: "#coin", on_failed_roll: [(item: "prize")])])],
            tables: {"coin": [(item: "heads", chance: "90%")]})"##,
    );
    let line = "solve t.loot.ron --item prize --rule heads --chance-min";
    has(&folder.text(&format!("{line} 24.99%")), "\"51%\"");
    let output = folder.run(&format!("{line} 26%")).exits_with(1);
    has(
        &output.out,
        "With chance: \"50%\", `prize` comes at 25% a kill.",
    );

    // Two hits and a miss: p²(1 − p) peaks at 4/27 = 14.8148%, between two of the first trials.
    folder.write(
        "t.loot.ron",
        folder.read("t.loot.ron").replace(
            r#"(item: "prize")"#,
            r##"(table: "#coin", on_success: [(item: "prize")])"##,
        ),
    );
    let p = folder.json(&format!("{line} 14.814%"))["value"]
        .as_f64()
        .unwrap();
    let chance = |p: f64| p * p * (1.0 - p);
    assert!(chance(p) >= 0.14814 && chance(p + 0.0001) < 0.14814, "{p}");
}

#[test]
fn a_fraction_stays_a_fraction() {
    // 1 − 0.1^(1/10) is 20.57%. Terraria's luck takes only whole numbers, and 1/4 is far past that.
    let text = shipped("solve loot/boss.loot.ron --item twin_trophy --share 90% --by 10");
    has(&text, "Set chance: \"3/14\"");
    has(&text, "luck = 0");

    // The limit is 3.765%, which is 1 in 26.56.
    for (written, answer) in [
        ("\"1 in 100\"", "\"1 in 26\""),
        ("\"1/32,768\"", "\"1/26\""),
        ("\"1/103.2\"", "\"1/26.5\""),
        ("\"10/1000\"", "\"38/1000\""),
        ("\"5‰\"", "\"37.65‰\""),
        ("0.01", "0.03765"),
    ] {
        let folder = Folder::of(&format!("(drops: [(item: \"wand\", chance: {written})])"));
        let text = folder.text("solve t.loot.ron --item wand --share 90% --by 60");
        has(&text, &format!("Set chance: {answer} on"));
    }
    let folder = Folder::of(r#"(drops: [(item: "wand", chance: "1/100")])"#);
    for (goal, answer) in [
        ("chance-max 1/300", "1/300"),
        ("chance-min 35%", "7/20"),
        ("chance-min 100%", "1/1"),
        ("mean-max 0", "0/1"),
    ] {
        let found = folder.json(&format!("solve t.loot.ron --item wand --{goal}"));
        assert_eq!(found["text"], answer);
    }
}

#[test]
fn a_weight_stays_whole_where_it_can_or_must() {
    let entries = r#"pick: [(item: "gem"), (item: "ore", weight: 99)]"#;
    let folder = Folder::of(&format!("(drops: [({entries})])"));
    // 99 × 0.3 / 0.7 is 42.43, and 99 × 0.015 / 0.985 is 1.508.
    let line = "solve t.loot.ron --item gem --chance-min";
    assert_eq!(
        folder.json(&format!("{line} 30% --rule ore"))["value"],
        2.333
    );
    folder.write(
        "t.loot.ron",
        folder
            .read("t.loot.ron")
            .replace("\"gem\"", "\"gem\", weight: 1"),
    );
    assert_eq!(folder.json(&format!("{line} 30%"))["value"], 43.0);
    assert_eq!(folder.json(&format!("{line} 1.5%"))["value"], 1.508);
    folder.write(
        "t.loot.ron",
        format!(r#"(decks: {{"d": ()}}, drops: [(deck: "d", {entries})])"#),
    );
    assert_eq!(folder.json(&format!("{line} 1.5%"))["value"], 2.0);
}

#[test]
fn a_number_that_an_overlay_sets_or_adds_is_changed_there() {
    let overlay = "--overlay loot/mods/harvest.loot.ron";
    let solve = |goal: &str| shipped(&format!("solve loot/boss.loot.ron {goal} {overlay}"));
    let mask = solve("--item twin_mask --chance-min 50%");
    has(&mask, "Now, with chance: \"1/3\"");
    has(
        &mask,
        "Set chance: \"1/2\" on patches[1].set in loot/mods/harvest.loot.ron.",
    );
    has(
        &solve("--item scythe --chance-min 50%"),
        "Set weight: 2 on patches[0].add[0] in loot/mods/harvest.loot.ron.",
    );
    has(
        &solve("--item pumpkin_seed --chance-min 10%"),
        "\"1/10\" on global[0]",
    );

    // The last of two patches wins, and one patch of two rules is one number.
    let patch = |chance| format!(r#"(table: "t.loot.ron", item: "a", set: (chance: "{chance}"))"#);
    let folder = Folder::with(&[
        (
            "t.loot.ron",
            r#"(drops: [(item: "a", chance: "1%"), (item: "a", chance: "2%")])"#,
        ),
        (
            "o.loot.ron",
            &format!("(patches: [{}, {}])", patch("3%"), patch("4%")),
        ),
    ]);
    let found = folder.json("solve t.loot.ron --item a --chance-min 75% --overlay o.loot.ron");
    assert_eq!([&found["place"], &found["text"]], ["patches[1].set", "50%"]);
}

#[test]
fn it_solves_seven_copies_with_a_spark() {
    let folder = Folder::of(
        r#"(unit: "pull", variables: {"pulls": (max: 200)}, drops: [
            (id: "rate", item: "hero", chance: "0.7%"),
            (nothing: true, update: {"pulls": "pulls + 1"}),
            (item: "hero", when: "pulls == 200", update: {"pulls": "0"})])"#,
    );
    let found = folder.json("solve t.loot.ron --item hero --rule rate --amount 7 --by 700");
    // The spark gives three, so four of 700 pulls must hit.
    let share = |p: f64| {
        let ways = [1.0, 700.0, 700.0 * 699.0 / 2.0, 700.0 * 699.0 * 698.0 / 6.0];
        let fewer =
            (0..4).map(|hits| ways[hits as usize] * p.powi(hits) * (1.0 - p).powi(700 - hits));
        1.0 - fewer.sum::<f64>()
    };
    let p = found["value"].as_f64().unwrap();
    assert!(share(p) >= 0.9 && share(p - 1e-6) < 0.9, "{found}");
    assert_eq!(found["assumes"], serde_json::json!([]));
}
