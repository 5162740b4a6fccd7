//! Goals on amounts, rarities, means and value, and listed items that nothing drops.

use crate::support::{Folder, column, has, near};

fn with_goals(goals: &str) -> Folder {
    Folder::of(&format!(
        r#"(unit: "pull", items: {{"gem": (rarity: "rare", value: 10), "orb": (rarity: "rare"), "coin": (value: 1)}},
        drops: [(item: "gem", chance: "1/2"), (item: "orb", chance: "1/2"), (item: "coin", amount: "1-5")],
        goals: [{goals}])"#
    ))
}

#[test]
fn each_new_goal_is_measured() {
    let folder = with_goals(
        r#"(item: "gem", amount: 2, p50_max: 3, p90_max: 6), (rarity: "rare", chance_min: "75%", mean_max: 0.9, p90_max: 2),
        (rarity: "rare", amount: 2, p50_max: 2), (item: "coin", mean_min: 3), (value_min: 8, value_max: 9)"#,
    );
    let goals = &folder.json("odds t.loot.ron")["goals"];
    // Two gems: 1/2 by pull 3, 57/64 by pull 6, and 15/16 by pull 7.
    let measured = [3.0, 7.0, 0.75, 1.0, 2.0, 2.0, 3.0, 8.0, 8.0];
    for (index, expected) in measured.into_iter().enumerate() {
        near(&goals[index]["measured"], expected, 1e-12);
    }
    assert_eq!(
        column(goals, "met"),
        serde_json::json!([true, false, true, false, true, true, true, true, true])
    );
    let output = folder.run("check .").exits_with(1);
    has(
        &output.err,
        "90% of players have 2 of `gem` by pull 7, and the goal is 6",
    );
    has(
        &output.err,
        "a pull gives 1 of any `rare` item on average, and the goal is at most 0.9",
    );
    has(
        &folder
            .run("sim t.loot.ron --kills 100 --players 10")
            .exits_with(1)
            .out,
        "a pull is worth 8 on average",
    );
}

#[test]
fn a_goal_with_keys_that_do_not_fit_is_an_error() {
    for (goal, part) in [
        (
            r#"(rarity: "rar", chance_min: "1%")"#,
            "did you mean `rare`?",
        ),
        (
            r#"(item: "gem", rarity: "rare", p50_max: 1)"#,
            "exactly one of",
        ),
        (r#"(item: "gem", value_min: 1)"#, "about a whole kill"),
        (
            r#"(value_min: 1, p50_max: 1)"#,
            "only `value_min` and `value_max`",
        ),
        (
            r#"(item: "gem", amount: 2, chance_min: "1%")"#,
            "`amount` is about a wait",
        ),
        (r#"(item: "gem", amount: 0, p50_max: 1)"#, "at least 1"),
        (
            r#"(item: "gem", mean_min: 2, mean_max: 1)"#,
            "`mean_min` is above `mean_max`",
        ),
        (r#"(item: "gem", mean_min: -1)"#, "from 0 up"),
    ] {
        with_goals(goal).run("check .").complains(1, part);
    }
    Folder::of(r#"(drops: [(item: "a")], goals: [(value_min: 1)])"#)
        .run("check .")
        .complains(1, "has a `value`");
}

#[test]
fn solve_aims_at_each_new_goal() {
    let folder = with_goals("");
    for (flags, chance) in [
        // Two in two pulls: p² = 0.64.
        ("--item gem --amount 2 --by 2 --share 64%", 0.8),
        ("--rarity rare --chance-min 90% --rule gem", 0.8),
        ("--item gem --mean-max 0.2", 0.2),
        ("--rarity rare --mean-min 1.25 --rule gem", 0.75),
        ("--value-min 10 --rule gem", 0.7),
        ("--value-max 4 --rule gem", 0.1),
    ] {
        near(
            &folder.json(&format!("solve t.loot.ron {flags}"))["value"],
            chance,
            1e-12,
        );
    }
    has(
        &folder.text("solve t.loot.ron --value-min 10 --rule gem"),
        "Then a pull is worth 10 on average.",
    );
    folder
        .run("solve t.loot.ron --value-min 10")
        .complains(2, "--rule");
    folder
        .run("solve t.loot.ron --by 10")
        .complains(2, "--item, --rarity or --pity");
}

#[test]
fn a_listed_item_that_nothing_drops_gets_a_warning() {
    let folder = Folder::with(&[
        (
            "items.loot.ron",
            "(items: {\"gem\": (), \"fang\": (), \"modded\": (),\n\"lost\": ()})",
        ),
        (
            "bat.loot.ron",
            r#"(include: ["items.loot.ron"], drops: [(item: "gem")])"#,
        ),
        (
            "wolf.loot.ron",
            r#"(include: ["items.loot.ron"], drops: [(pick: [(item: "fang")])])"#,
        ),
        (
            "mod.loot.ron",
            r#"(include: ["items.loot.ron"], patches: [(table: "bat.loot.ron", add: [(item: "modded")])])"#,
        ),
    ]);
    // The files that are not named may drop an item too.
    for line in ["check .", "check items.loot.ron"] {
        let output = folder
            .run(line)
            .complains(0, "`lost` is listed, but nothing drops it");
        has(&output.err, "items.loot.ron:2:1");
        has(&output.out, "1 warning");
    }
    has(&folder.text("check bat.loot.ron"), "0 warnings");
}

#[test]
fn a_goal_can_start_from_a_value_of_a_variable() {
    let table = |with: &str| {
        Folder::of(&format!(
            r#"(variables: {{"pulls": (max: 10)}},
                drops: [(nothing: true, update: {{"pulls": "pulls + 1"}}),
                        (item: "hero", when: "pulls == 10", update: {{"pulls": "0"}})],
                goals: [(item: "hero", p99_max: 3, with: {{{with}}})])"#
        ))
    };
    table(r#""pulls": 7"#).text("check t.loot.ron");
    for (start, part) in [
        ("6", "by kill 4"),
        ("11", "a whole number from 0 to 10"),
        ("2.5", "a whole number from 0 to 10"),
    ] {
        let folder = table(&format!(r#""pulls": {start}"#));
        folder.run("check t.loot.ron").complains(1, part);
    }
}

#[test]
fn a_closed_pipe_turns_no_failure_into_a_pass() {
    let folder = Folder::of(
        r#"(drops: [(item: "gem", chance: "1%"), (item: "ore", chance: "1%")],
            goals: [(item: "gem", chance_min: "50%")])"#,
    );
    for line in [
        "check t.loot.ron",
        "sim t.loot.ron --kills 100 --json",
        "solve t.loot.ron --item gem --chance-min 50% --rule ore",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = folder.command(line).stdout(writer).output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{line}");
    }
}

#[test]
fn a_goal_on_the_kills_that_drop_nothing() {
    let table = |goal: &str| {
        Folder::of(&format!(
            r#"(drops: [(rolls: 2, all: [(chance: "40%", pick: [(item: "fur"), (item: "claw")])])], goals: [({goal})])"#
        ))
    };
    let met = table(r#"nothing: true, chance_max: "40%""#);
    let text = met.text("odds t.loot.ron");
    has(&text, "fur 36% 1 in 2.778 1 1 to 2 0.4");
    has(&text, "\n36% of kills drop nothing.\n");
    has(
        &text,
        "met: 36% of kills drop nothing, and the goal is at most 40%",
    );
    let json = met.json("odds t.loot.ron");
    near(&json["nothing"]["chance"], 0.36, 1e-12);
    assert_eq!(json["items"][0]["total_max"], 2);
    for (goal, message) in [
        (
            r#"nothing: true, chance_max: "30%""#,
            "goal missed: 36% of kills drop nothing",
        ),
        (
            r#"nothing: true, item: "fur", chance_max: "30%""#,
            "about a whole kill",
        ),
        (
            "nothing: true, p50_max: 3",
            "only `chance_min` and `chance_max`",
        ),
        (r#"chance_max: "30%""#, "write `nothing: true`"),
    ] {
        table(goal).run("check t.loot.ron").complains(1, message);
    }
}
