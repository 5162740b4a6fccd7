use std::convert::Infallible;

use bevy_loot_core::{
    Encounter, Generator, Library, LootState, Roller, Table,
    playtest::PlaytestLog,
    rand_core::{Rng, TryRng, utils::fill_bytes_via_next_word},
    rng::Mulberry32,
};
use serde_json::json;

use crate::support::{Folder, has, near, row};

const KEY: &str = r#"(pity: {"p": (hard: 12)}, drops: [(item: "key", chance: "5%", pity: "p"), (item: "gem", chance: "20%")])"#;

fn table(ron: &str) -> Table {
    Table::parse("t.loot.ron", ron).unwrap()
}

/// Kills each table so many times, as one player.
fn log_of(seed: u64, periods: &[(&str, u32)]) -> String {
    let (mut roller, mut encounter) = (Roller::new(seed), Encounter::solo());
    let mut log = PlaytestLog::new(roller.state());
    for (rules, kills) in periods {
        let table = table(rules);
        for _ in 0..*kills {
            log.roll(&mut roller, &table, &mut encounter);
        }
    }
    log.take_text()
}

#[test]
fn correct_logs_pass_and_replay() {
    for seed in 0..5 {
        let folder = Folder::with(&[("log", &log_of(seed, &[(KEY, 400)]))]);
        let audit = folder.json("audit log");
        near(&row(&audit["items"], "item", "gem")["expected"], 80.0, 1e-9);
        // With pity a key takes 9.19 kills, and not 20.
        near(
            &row(&audit["items"], "item", "key")["expected"],
            400.0 / 9.1928,
            10.0,
        );
        assert!(
            row(&audit["items"], "item", "key")["longest_dry"]
                .as_u64()
                .unwrap()
                <= 11
        );
        folder
            .run("roll --replay log")
            .complains(0, "matches the log in 400 rolls");
    }
}

/// Kills a table so many times in each run, as a new player.
fn log_of_runs(generator: Generator, runs: impl IntoIterator<Item = (u64, u32)>) -> String {
    let table = table(KEY);
    let mut log = PlaytestLog::new(Roller::new(0).state());
    for (seed, kills) in runs {
        let mut roller = Roller::from(LootState::new(seed, generator));
        let mut encounter = Encounter::solo();
        log.note_state(roller.state());
        for _ in 0..kills {
            log.roll(&mut roller, &table, &mut encounter);
        }
    }
    log.take_text()
}

#[test]
fn the_same_luck_counts_once_after_a_restart() {
    for generator in [Generator::Keyed, Generator::Mulberry32, Generator::Balatro] {
        let runs = [(7, 20); 60].into_iter().chain([(7, 50)]);
        let folder = Folder::with(&[
            ("many", &log_of_runs(generator, runs)),
            ("one", &log_of_runs(generator, [(7, 50)])),
        ]);
        let audit = folder.json("audit many");
        assert_eq!(audit["repeated"], 1200);
        assert_eq!(audit["items"], folder.json("audit one")["items"]);
        has(&folder.text("audit many"), "1,200 rolls with the random");
    }
}

#[test]
fn the_same_numbers_without_a_restart_are_a_bug() {
    let table = table(r#"(drops: [(item: "gem", chance: "50%")])"#);
    let (mut roller, mut encounter) = (Roller::new(1), Encounter::solo());
    let mut log = PlaytestLog::new(roller.state());
    for _ in 0..100 {
        log.roll_with(&mut roller, &table, &mut encounter, &mut Mulberry32::new(5));
    }
    let folder = Folder::with(&[("log", log.text())]);
    let audit = folder.run("audit log --json").exits_with(1).json();
    assert_eq!(
        (&audit["repeated"], &audit["items"][0]["kills"]),
        (&json!(0), &json!(100))
    );
}

#[test]
fn a_new_game_after_a_late_save_is_counted() {
    let (table, mut late) = (table(KEY), Roller::new(1));
    for _ in 0..500 {
        late.roll(&table, &mut Encounter::solo());
    }
    let mut log = PlaytestLog::new(late.state());
    log.roll(&mut late, &table, &mut Encounter::solo());
    let (mut roller, mut encounter) = (Roller::new(1), Encounter::solo());
    log.note_state(roller.state());
    for _ in 0..400 {
        log.roll(&mut roller, &table, &mut encounter);
    }
    let audit = Folder::with(&[("log", log.text())]).json("audit log");
    assert_eq!(audit["items"][0]["kills"], 401);
}

#[test]
fn a_dry_streak_ends_with_its_run() {
    let log = log_of_runs(Generator::Keyed, (0..80).map(|seed| (seed, 5)));
    let audit = Folder::with(&[("log", &log)]).json("audit log");
    let key = row(&audit["items"], "item", "key");
    assert_eq!(
        (&key["kills"], &key["longest_dry"]),
        (&json!(400), &json!(5))
    );
}

#[test]
fn each_roll_is_compared_with_the_table_at_that_time() {
    let gem = |chance| format!(r#"(drops: [(item: "gem", chance: "{chance}")])"#);
    let folder = Folder::with(&[("log", &log_of(1, &[(&gem("1%"), 200), (&gem("90%"), 100)]))]);
    near(
        &folder.json("audit log")["items"][0]["expected"],
        92.0,
        1e-9,
    );
}

#[test]
fn a_dry_streak_gets_its_chance() {
    let folder = Folder::with(&[(
        "log",
        &log_of(1, &[(r#"(drops: [(item: "gem", chance: "1/1000")])"#, 30)]),
    )]);
    let gem = &folder.json("audit log")["items"][0];
    assert_eq!((&gem["seen"], &gem["longest_dry"]), (&json!(0), &json!(30)));
    near(&gem["dry_chance"], 0.999f64.powi(30), 1e-12);
    has(
        &folder.text("audit log"),
        "Nothing here is too unlikely to be luck.",
    );
}

#[test]
fn an_edited_log_fails_both_checks() {
    let remove_gems = |line: &str| {
        let mut entry: serde_json::Value = serde_json::from_str(line).unwrap();
        if let Some(stacks) = entry
            .pointer_mut("/roll/stacks")
            .and_then(|stacks| stacks.as_array_mut())
        {
            stacks.retain(|stack| stack["item"] != "gem");
        }
        format!("{entry}\n")
    };
    let folder = Folder::with(&[(
        "log",
        &log_of(1, &[(KEY, 200)])
            .lines()
            .map(remove_gems)
            .collect::<String>(),
    )]);
    let text = folder.run("audit log").exits_with(1).out;
    has(
        &text,
        "Too unlikely to be luck: `gem` from t.loot.ron in 0 kills, against 40 expected",
    );
    has(&text, "do not give the logged drops");
    has(
        &folder.run("roll --replay log").complains(1, "differ").out,
        "the log has:",
    );
}

/// The greater of two outputs, which makes a chance p into p².
struct BiasedRng(Mulberry32);

impl TryRng for BiasedRng {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok(self.0.next_u32().max(self.0.next_u32()))
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        Ok(self.0.next_u64().max(self.0.next_u64()))
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        fill_bytes_via_next_word(bytes, || self.try_next_u64())
    }
}

#[test]
fn a_rigged_generator_is_caught_although_its_log_replays() {
    let (mut roller, mut encounter, mut rng) = (
        Roller::new(1),
        Encounter::solo(),
        BiasedRng(Mulberry32::new(1)),
    );
    let (mut log, table) = (PlaytestLog::new(roller.state()), table(KEY));
    for _ in 0..300 {
        log.roll_with(&mut roller, &table, &mut encounter, &mut rng);
    }
    let audit = Folder::with(&[("log", log.text())])
        .run("audit log --json")
        .exits_with(1)
        .json();
    assert_eq!(audit["differing_lines"], json!([]));
    assert!(
        row(&audit["items"], "item", "gem")["p_value"]
            .as_f64()
            .unwrap()
            < 1e-6
    );
}

#[test]
fn a_cut_off_last_line_is_skipped_and_other_damage_gets_its_line() {
    let log = log_of(1, &[(KEY, 10)]);
    let folder = Folder::with(&[
        ("cut", &log[..log.len() - 9]),
        ("bad", &(log.clone() + "{]\n")),
        ("empty", ""),
    ]);
    assert_eq!(
        folder
            .run("audit cut --json")
            .complains(0, "cut:13: this line is cut off")
            .json()["rolls"],
        9
    );
    assert_eq!(
        folder
            .run("roll --replay bad --json")
            .complains(1, "bad:14:")
            .out,
        ""
    );
    folder.run("audit empty").complains(1, "the log is empty");
}

#[test]
fn it_says_that_a_table_changed_or_that_pity_was_off() {
    let edited = KEY.replace("20%", "30%");
    let log = log_of(1, &[(KEY, 5), (KEY, 5), (&edited, 5)]);
    let rolls = log.lines().enumerate();
    let mut rolls = rolls.filter(|(_, line)| line.starts_with(r#"{"roll""#));
    let line = rolls.nth(10).unwrap().0 + 1;
    let folder = Folder::with(&[("log", &log)]);
    let audit = folder.json("audit log");
    assert_eq!(audit["edits"], json!({"t.loot.ron": [line]}));
    assert_eq!(audit["without_pity"], 0);
    has(&folder.text("audit log"), "t.loot.ron changed 1 time");

    let (mut roller, mut encounter) = (Roller::new(1), Encounter::solo());
    encounter.players[0].pity = None;
    let mut log = PlaytestLog::new(roller.state());
    for _ in 0..7 {
        log.roll(&mut roller, &table(KEY), &mut encounter);
    }
    folder.write("log", log.take_text());
    has(&folder.text("audit log"), "Pity was off in 7 rolls");
}

#[test]
fn it_says_that_a_custom_rule_ends_the_comparison_with_the_seed() {
    let log = log_of(1, &[(KEY, 3)]);
    let folder = Folder::with(&[("log", &log)]);
    assert!(!folder.text("audit log").contains("not compared"));

    let mut library = Library::default();
    library.skip_unknown_rules();
    library.insert_bytes("t.loot.ron", br#"(drops: [(custom: "event")])"#);
    library.link();
    let table = library.tables().next().unwrap();
    let mut roller = Roller::new(1);
    let mut log = PlaytestLog::new(roller.state());
    log.roll(&mut roller, table, &mut Encounter::solo());
    folder.write("log", log.take_text());
    has(&folder.text("audit log"), "not compared with the seed");
}
