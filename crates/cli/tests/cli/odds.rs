use std::{
    io::{BufRead, BufReader, Read},
    process::{Child, Stdio},
    sync::mpsc::{Receiver, channel},
    time::Duration,
};

use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use crate::support::{Folder, column, has, near, row};

#[test]
fn the_reference_cases_come_out_right() {
    let cases: Vec<Value> =
        serde_json::from_str(include_str!("../../../../tests/fixtures/cases.json")).unwrap();
    for case in cases {
        let folder = Folder::with(&[("t.loot.json", &case["file"].to_string())]);
        for run in case["runs"].as_array().unwrap() {
            let facts = run["set"]
                .as_object()
                .unwrap()
                .iter()
                .map(|(name, value)| format!(" --set {name}={value}"));
            let odds = folder.json(&format!("odds t.loot.json{}", facts.collect::<String>()));
            for (list, key) in [("items", "item"), ("pity", "name")] {
                let Some(expected) = run[list].as_object() else {
                    continue;
                };
                assert_eq!(
                    odds[list].as_array().unwrap().len(),
                    expected.len(),
                    "{}",
                    case["name"]
                );
                for (name, figures) in expected {
                    let found = row(&odds[list], key, name);
                    assert_eq!(found["exact"], true);
                    for (field, figure) in figures.as_object().unwrap() {
                        near(&found[field], figure.as_f64().unwrap(), 1e-9);
                    }
                }
            }
        }
    }
}

#[test]
fn the_elite_camp_with_and_without_pity() {
    let folder = Folder::camp();
    let text = folder.text("odds camp.loot.json");
    has(&text, "elite-camp.legendary 4.079% 24.51 23 44 48 56");
    assert!(!text.contains('\u{1b}'));
    // 1 − 0.995³.
    has(
        &folder.text("odds camp.loot.json --no-pity"),
        "heroShard legendary 1.493% 1 in 67 ",
    );
    assert_eq!(
        folder.json("odds camp.loot.json --no-pity")["pity"],
        json!([])
    );
}

#[test]
fn a_mistyped_name_gets_a_suggestion() {
    let folder = Folder::of(
        r#"(facts: {"expert": false}, tables: {"bag": [(item: "wand", when: "expert")]})"#,
    );
    folder
        .run("odds t.loot.ron#bag --set expret=true")
        .complains(2, "did you mean `expert`?");
    folder
        .run("odds t.loot.ron#bag --set expert=3")
        .complains(2, "true or false");
    folder
        .run("odds t.loot.ron#bag --item wnad")
        .complains(2, "did you mean `wand`?");
    folder
        .run("odds t.loot.ron#bga")
        .complains(2, "did you mean `bag`?");
    folder.run("odds t.loot.ron").complains(2, "t.loot.ron#bag");
    assert_eq!(
        folder.json("odds t.loot.ron#bag --set expert=true")["items"][0]["chance"],
        1.0
    );
}

#[test]
fn overlays_apply() {
    let folder = Folder::with(&[
        (
            "assets/loot/bat.loot.ron",
            r#"(drops: [(item: "rod", chance: "1/500")])"#,
        ),
        (
            "assets/mods/m.loot.ron",
            r#"(patches: [(table: "/loot/*.ron", item: "rod", set: (chance: "1/4"))])"#,
        ),
    ]);
    assert_eq!(
        folder.json("odds assets/loot/bat.loot.ron --overlay assets/mods/m.loot.ron")["items"][0]["chance"],
        0.25
    );
}

#[test]
fn columns_line_up_with_wide_characters() {
    let text = Folder::of(
        r#"(drops: [(item: "龙珠", chance: "1/4"), (item: "long_sword", chance: "1/4")])"#,
    )
    .text("odds t.loot.ron");
    let widths: Vec<_> = text
        .lines()
        .filter(|line| line.contains(" 25%"))
        .map(str::width)
        .collect();
    assert!(widths.len() == 2 && widths[0] == widths[1], "{text}");
}

#[test]
fn collecting_jokers_matches_the_reference() {
    let jokers: Vec<_> = (0..150)
        .map(|index| json!({"item": format!("joker{index}"), "rarity": "joker"}))
        .collect();
    let shop = json!({"drops": [{"pick": [{"weight": 20, "pick": jokers}, {"weight": 8, "item": "tarot"}]}]});
    let odds = Folder::with(&[("shop.loot.json", &shop.to_string())])
        .json("odds shop.loot.json --rarity joker --kills 240");
    near(&odds["after"]["lacking"], 47.71, 0.005);
    near(&odds["after"]["items"][0]["mean"], 240.0 / 210.0, 1e-9);
    near(&odds["collect"]["mean"], 1174.1, 0.05);
    assert_eq!(odds["collect"]["exact"], true);
    // (1 − e^(−n/210))^150 reaches a half at 1130.
    near(&odds["collect"]["p50"], 1130.0, 3.0);
    assert_eq!(odds["collect"]["wait"]["exact"], true);
}

#[test]
fn many_kills_follow_first_kills_and_owned_items() {
    let folder = Folder::of(
        r#"(drops: [(item: "trophy", when: "first_kill"), (item: "later", when: "kills >= 1"),
            (skip_owned: true, pick: [(item: "a"), (item: "b"), (item: "c")])])"#,
    );
    let odds = folder.json("odds t.loot.ron --kills 10");
    for (index, mean) in [1.0, 1.0, 1.0, 1.0, 9.0].into_iter().enumerate() {
        near(&odds["after"]["items"][index]["mean"], mean, 1e-12);
    }
    assert_eq!(
        column(&odds["after"]["items"], "mean_exact"),
        Value::from(vec![true; 5])
    );
    assert_eq!(
        (&odds["collect"]["mean"], &odds["collect"]["exact"]),
        (&json!(3.0), &json!(true))
    );
}

/// A running command, and the lines of both its outputs.
struct Watcher(Child, Receiver<String>);

impl Watcher {
    #[track_caller]
    fn expect(&self, part: &str) {
        while !self
            .1
            .recv_timeout(Duration::from_secs(60))
            .expect(part)
            .contains(part)
        {}
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

#[test]
fn watching_prints_each_change_and_survives_a_broken_save() {
    let gem = |chance: &str| format!(r#"(drops: [(item: "gem", chance: "{chance}")])"#);
    let folder = Folder::with(&[
        ("t.loot.ron", r#"(drops: [(table: "n.loot.ron")])"#),
        ("n.loot.ron", &gem("10%")),
    ]);
    let mut child = folder
        .command("odds t.loot.ron --watch")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let (sender, lines) = channel();
    let pipes: [Box<dyn Read + Send>; 2] = [
        Box::new(child.stdout.take().unwrap()),
        Box::new(child.stderr.take().unwrap()),
    ];
    for (pipe, sender) in pipes.into_iter().zip(std::iter::repeat(sender)) {
        std::thread::spawn(move || {
            BufReader::new(pipe)
                .lines()
                .map_while(Result::ok)
                .try_for_each(|line| sender.send(line))
        });
    }
    let watcher = Watcher(child, lines);
    watcher.expect("1 in 10");
    folder.write("n.loot.ron", gem("25%"));
    watcher.expect("gem 10% -> 25% a kill");
    folder.write("n.loot.ron", "(drops: [");
    watcher.expect("n.loot.ron:1:");
    folder.write("draft", gem("50%"));
    std::fs::rename(folder.path("draft"), folder.path("n.loot.ron")).unwrap();
    watcher.expect("gem 25% -> 50% a kill");
}

#[test]
fn it_gives_the_kills_to_a_first_drop_of_all_that_is_not_sure() {
    let folder = Folder::of(r#"(drops: [(item: "gold"), (item: "fang", chance: "1/50")])"#);
    // The least n with 0.98^n at most 0.5, 0.1 and 0.01.
    has(&folder.text("odds t.loot.ron"), "worst\nfang 50 35 114 228");
    let waits = &folder.json("odds t.loot.ron")["waits"];
    assert_eq!(
        (
            waits.as_array().unwrap().len(),
            &row(waits, "item", "fang")["p90"]
        ),
        (1, &114.into())
    );
}

#[test]
fn an_item_has_a_row_for_each_of_its_rarities() {
    let folder = Folder::of(
        r#"(drops: [(pick: [(rarity: "epic", item: "axe"), (weight: 49, rarity: "common", item: "axe")])])"#,
    );
    let text = folder.text("odds t.loot.ron");
    for part in [
        "axe (any) 100% always",
        "axe epic 2% 1 in 50",
        "axe common 98%",
        "axe (epic) 50 35 114",
    ] {
        has(&text, part);
    }
    let common = &folder.json("odds t.loot.ron --rarity common")["items"];
    assert_eq!(column(common, "rarity"), json!(["common"]));
    near(&common[0]["chance"], 0.98, 1e-12);
}

#[test]
fn an_item_for_a_later_kill_is_not_called_impossible() {
    let folder = Folder::of(r#"(drops: [(item: "coin"), (item: "cup", when: "kills == 6")])"#);
    let text = folder.text("odds t.loot.ron --kills 7");
    for part in ["Only on a later kill", "cup 7 7 7 7 7", "cup 100%"] {
        has(&text, part);
    }
    assert!(!text.contains("Cannot drop"), "{text}");
}

#[test]
fn kills_that_exceed_a_limit_are_reported() {
    let folder = Folder::of(
        r#"(facts: {"n": 1}, drops: [(rolls: "=n * 1000", item: "a"), (rolls: "=n * 1000", item: "b"), (item: "last")])"#,
    );
    let text = folder.text("odds t.loot.ron --set n=40 --item last");
    has(&text, "With these facts, kills exceed");
    has(&text, "Cannot drop with these facts\nitem\nlast");
}

#[test]
fn conditions_follow_with_and_come_as_data() {
    let folder = Folder::of(
        r##"(facts: {"expert": false, "level": 1, "depth": 2}, drops: [
            (table: "#x", with: {"expert": true, "level": "=depth"})],
            tables: {"x": [(item: "mask", when: "expert"), (item: "rag", when: "!expert"),
                (item: "orb", when: "expert && !(level < 2)")]})"##,
    );
    let text = folder.text("odds t.loot.ron");
    for part in [
        "Assumes depth = 2 (by default).",
        "mask 100% always 1 1\n",
        "depth is at least 2",
        "rag never",
    ] {
        has(&text, part);
    }
    assert!(!text.contains("expert"), "{text}");
    let items = &folder.json("odds t.loot.ron")["items"];
    assert_eq!(
        column(items, "condition"),
        json!([null, {"compare": {
            "left": {"fact": {"name": "depth", "owner": null}},
            "operator": ">=",
            "right": {"constant": 2},
        }}])
    );
}

#[test]
fn an_item_that_a_variable_unlocks_once_comes_later() {
    let folder = Folder::of(
        r#"(variables: {"n": (max: 9)},
            drops: [(item: "medal", when: "n == 4"), (item: "coin", update: {"n": "n + 1"})])"#,
    );
    let odds = folder.json("odds t.loot.ron --collect");
    near(&odds["collect"]["mean"], 5.0, 1e-9);
}

#[test]
fn totals_and_collections_count_only_the_chosen_rarities() {
    let rules = r#"(pick: [(rarity: "epic", item: "axe"), (weight: 4, rarity: "rare", item: "axe"),
        (weight: 45, rarity: "common", item: "axe")])"#;
    let folder = Folder::of(&format!("(drops: [{rules}])"));
    for (flags, chance) in [("epic", 0.02), ("epic --rarity rare", 0.1)] {
        let odds = folder.json(&format!("odds t.loot.ron --kills 10 --rarity {flags}"));
        let axe = &odds["after"]["items"][0];
        near(&axe["chance"], 1.0 - f64::powi(1.0 - chance, 10), 1e-9);
        near(&axe["mean"], 10.0 * chance, 1e-9);
        near(&odds["collect"]["mean"], 1.0 / chance, 1e-6);
    }

    // The crown is sure on the third kill, and no earlier.
    let crown = r#"(rarity: "epic", item: "crown", when: "kills >= 2")"#;
    let folder = Folder::of(&format!("(drops: [{rules}, {crown}])"));
    let odds = folder.json("odds t.loot.ron --kills 10 --rarity epic");
    let items = &odds["after"]["items"];
    near(&row(items, "item", "crown")["mean"], 8.0, 1e-9);
    near(&row(items, "item", "axe")["mean"], 0.2, 0.02);
    near(
        &odds["collect"]["mean"],
        3.0 + 50.0 * f64::powi(0.98, 3),
        1e-6,
    );
}
