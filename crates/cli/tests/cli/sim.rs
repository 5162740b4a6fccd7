use bevy_loot_core::internal::SimulationExt;
use serde_json::json;

use crate::support::{Folder, column, has, near, row, run};

#[test]
fn the_elite_camp_without_pity_gives_the_reference_counts() {
    let folder = Folder::camp();
    let sim = folder.json("sim camp.loot.json --no-pity --players 0");
    assert_eq!(sim["kills"], 20_000);
    assert_eq!(
        column(&sim["items"], "item"),
        json!(["wood", "iron", "speedup", "blueprint", "heroShard"])
    );
    assert_eq!(
        column(&sim["items"], "stacks"),
        json!([29875, 18058, 9163, 2608, 296])
    );
    let text = folder.text("sim camp.loot.json --no-pity --players 0");
    for part in [
        "29,875",
        "18,058",
        "9,163",
        "2,608",
        " 296 ",
        "The drops agree with the odds",
    ] {
        has(&text, part);
    }
}

#[test]
fn players_wait_as_long_as_the_reference_says() {
    let sim = Folder::camp().json("sim camp.loot.json --players 4000");
    let wait = row(&sim["waits"], "name", "elite-camp.legendary");
    near(&wait["mean"], 24.513791, 1.0);
    near(&wait["p90"], 44.0, 1.0);
    assert!(wait["longest"].as_u64().unwrap() <= 56);
    assert_eq!(
        (&sim["verdict"]["agrees"], column(&sim["goals"], "met")),
        (&json!(true), json!([true, true, true]))
    );
}

#[test]
fn a_goal_is_simulated_with_its_own_facts_and_fails_if_missed() {
    let folder = Folder::of(
        r#"(facts: {"hard": false}, drops: [(item: "a", chance: "if(hard, 10%, 90%)")],
            goals: [(item: "a", with: {"hard": true}, p90_max: 5)])"#,
    );
    let output = folder
        .run("sim t.loot.ron --kills 100 --players 2000")
        .exits_with(1);
    for part in [
        "The wait for a (hard = true), in kills",
        "exact 10 7 22 44",
        "goal 5",
        "MISSED",
    ] {
        has(&output.out, part);
    }
}

#[test]
fn the_result_is_the_same_on_any_number_of_threads() {
    let folder =
        Folder::of(r#"(pity: {"p": (hard: 30)}, drops: [(item: "a", chance: "2%", pity: "p")])"#);
    let [one, three] = ["1", "3"].map(|threads| {
        run(folder
            .command("sim t.loot.ron --kills 200001 --players 300 --json")
            .env("RAYON_NUM_THREADS", threads))
        .exits_with(0)
    });
    assert_eq!(one.out, three.out);
    // A cycle lasts (1 − 0.98³⁰) / 0.02 draws.
    near(
        &one.json()["items"][0]["kills"],
        200_001.0 * 0.02 / (1.0 - 0.98f64.powi(30)),
        200.0,
    );
}

#[test]
fn kills_are_like_the_odds_unless_live() {
    let folder = Folder::of(
        r#"(stock: {"s": (total: 5)}, drops: [(item: "egg", stock: "s"), (item: "cup", when: "first_kill"),
            (item: "pet", skip_owned: true)])"#,
    );
    assert_eq!(
        column(&folder.json("sim t.loot.ron --kills 20")["items"], "kills"),
        json!([20, 20, 20])
    );
    has(
        &folder.text("sim t.loot.ron --kills 20"),
        "full stock; nothing owned",
    );
    let live = folder.json("sim t.loot.ron --kills 20 --live");
    assert_eq!(
        (column(&live["items"], "kills"), &live["verdict"]),
        (json!([5, 1, 1]), &json!(null))
    );
}

#[test]
fn a_timed_pool_drains_slice_by_slice() {
    let folder = Folder::of(
        r#"(stock: {"s": (total: 10, start: 60, slices: 3, slice_seconds: 60)}, drops: [(item: "egg", stock: "s")])"#,
    );
    let sim = folder.json("sim t.loot.ron --kills-per-minute 6");
    assert_eq!(sim["kills"], 24);
    assert_eq!(column(&sim["stock"], "dropped"), json!([3, 3, 4]));
    assert_eq!(
        column(&sim["stock"], "sold_out"),
        json!([80.0, 140.0, 210.0])
    );
    has(
        &folder.text("sim t.loot.ron --kills-per-minute 6"),
        "3 0:03:00 6 4 4 0 after 0:00:30",
    );
}

#[test]
fn it_writes_csv_and_plots() {
    let folder = Folder::camp();
    folder.text(
        "sim camp.loot.json --no-pity --players 50 --csv d.csv --plot c.svg --plot-wait w.svg",
    );
    assert!(
        folder
            .read("d.csv")
            .starts_with("\u{FEFF}item,kills,stacks,amount,")
    );
    has(&folder.read("d.csv"), ",296,296,");
    for plot in [folder.read("c.svg"), folder.read("w.svg")] {
        assert!(
            plot.starts_with("<svg") && plot.contains("heroShard") && plot.contains("<polyline")
        );
    }
}

#[test]
fn live_waits_drain_stock() {
    let folder = Folder::of(
        r#"(stock: {"top": (total: 1, redraw: true), "rest": (total: 19, redraw: true)}, drops: [
            (pick: [(item: "prize", stock: "top"), (item: "junk", weight: 19, stock: "rest")])])"#,
    );
    let sim = folder.json("sim t.loot.ron --live --kills 20 --item prize --players 300");
    // At full stock the wait has no end. Here the box is empty after 20 kills.
    assert_eq!(sim["waits"][0]["longest"], 20);
}

#[test]
fn a_wait_follows_the_clock() {
    let weekly = r#"(
        variables: {"looted": (max: 1, reset_seconds: 604800)},
        drops: [
            (when: "looted == 0", update: {"looted": "1"}, all: [(item: "gold"), (item: "mount", chance: "5%")]),
            (item: "mount", chance: "0.1%"),
        ],
    )"#;
    let folder = Folder::with(&[("t.loot.ron", weekly)]);
    // A little less than one kill a week.
    let sim = folder.json(
        "sim t.loot.ron --kills-per-minute 0.0000992 --item mount --kills 100 --players 2000",
    );
    let wait = &sim["waits"][0];
    near(&wait["expected"]["mean"], 1.0 / (1.0 - 0.95 * 0.999), 1e-9);
    near(&wait["mean"], 19.6, 2.0);
}

#[test]
fn a_count_of_kills_that_is_set_counts_up_in_every_command() {
    let table = r#"(
        drops: [(item: "mount", chance: "if(kills >= 100, 100%, 1%)")],
        goals: [(item: "mount", p90_max: 20, with: {"kills": 90})],
    )"#;
    let folder = Folder::with(&[("t.loot.ron", table)]);
    folder.run("check t.loot.ron").exits_with(0);
    let odds = folder.json("odds t.loot.ron --set kills=90");
    assert_eq!(row(&odds["waits"], "item", "mount")["worst"], 11);
    let rolled = folder.json("roll t.loot.ron --set kills=98 --kills 3");
    assert_eq!(rolled["kills"][2]["drops"][0]["item"], "mount");
    let sim = folder.json("sim t.loot.ron --set kills=90 --item mount --kills 100 --players 200");
    assert_eq!(sim["waits"][0]["longest"], 11);
}

#[test]
fn slow_kills_are_fewer_by_default() {
    let table = r#"(facts: {"level": 70}, drops: [(item: "coin", rolls: "=level * 1000")])"#;
    let table = bevy_loot_core::Table::parse("t.loot.ron", table).unwrap();
    let simulation =
        bevy_loot_core::sim::Simulation::new(table, bevy_loot_core::Encounter::solo(), 1);
    assert!((1..10_000).contains(&simulation.affordable_kills(100_000)));
}
