//! Writing a playtest log, and rolling it again.

use std::panic::{AssertUnwindSafe, catch_unwind};

use bevy_loot_core::{
    Actor, Encounter, Generator, Library, LootState, Roller, Table,
    playtest::{LogError, PlaytestLog, Replay, ReplayEvent, ReplayedRoll},
    rng::Mulberry32,
    state::ForcedDrop,
    table::{CustomRoll, CustomRule},
};

use crate::support::{library, names, rules, shipped};

/// Never edit this file: every later release must replay it.
const VERSION_1: &str = include_str!("../../../../tests/fixtures/playtest_v1.jsonl");

fn rolls(log: &str) -> Result<Vec<ReplayedRoll>, LogError> {
    let events = Replay::new(log)
        .with_receipts()
        .collect::<Result<Vec<_>, _>>()?;
    Ok(events
        .into_iter()
        .filter_map(|event| {
            if let ReplayEvent::Roll(roll) = event {
                Some(*roll)
            } else {
                None
            }
        })
        .collect())
}

/// A party, an overlay, a reload, a new run, and the game's own generator.
fn session() -> String {
    let camp = r##"(id: "camp", facts: {"level": 1}, pity: {"p": (rarity: "rare", step: "20%")},
        stock: {"s": (total: 4, slices: 2, slice_seconds: 3)}, drops: [
        (each_player: "roll", pity: "p", pick: [(weight: 9, item: "gold", amount: (min: 1, max: "level * 9")),
            (table: "gems.loot.ron", rarity: "rare", props: {"cut": (range: "1-9")})]),
        (item: "lantern", chance: "2/3", luck: "terraria", stock: "s", hidden: true)])"##;
    let overlay = r#"(global: [(item: "soul", chance: "1/2")], patches: [(table: "gems.loot.ron", item: "ruby", set: (amount: 2))])"#;
    let gems = |second: &str| format!(r#"(drops: [(pick: [(item: "ruby"), (item: "{second}")])])"#);
    let mut library = library(&[
        ("camp.loot.ron", camp),
        ("gems.loot.ron", &gems("jade")),
        ("mod.loot.ron", overlay),
    ]);

    let mut party = Encounter::by(Actor::player().with_id("ada").with_fact("luck", 0.3))
        .with_player(Actor::player());
    party.source = Actor::default().with_id("north camp").with_fact("level", 3);
    party.source.forced.push(ForcedDrop::new("key"));
    let (mut roller, mut own) = (Roller::new("PLAYTEST"), Mulberry32::new(1));
    let mut log = PlaytestLog::new(roller.state());
    for second in 0..9 {
        roller.state_mut().set_clock(second.into());
        if second == 3 {
            library.insert_bytes("gems.loot.ron", gems("opal"));
            library
                .link()
                .published
                .iter()
                .for_each(|live| log.note_reload(live.table.path()));
        } else if second == 6 {
            *roller.state_mut() = LootState::new(2, Generator::Mulberry32);
            log.note_state(roller.state());
        }
        let table = library.table("camp.loot.ron").unwrap();
        match second {
            8 => log.roll_with(&mut roller, table, &mut party, &mut own),
            _ => log.roll(&mut roller, table, &mut party),
        };
    }
    log.take_text()
}

#[test]
fn a_session_replays_from_its_log_alone() {
    for log in [&session(), VERSION_1, &VERSION_1.replace('\n', "\r\n")] {
        let rolls = rolls(log).unwrap();
        assert_eq!(
            rolls.iter().map(|roll| roll.kills).collect::<Vec<_>>(),
            [0, 1, 2, 3, 4, 5, 0, 1, 2]
        );
        assert!(
            rolls
                .iter()
                .all(|roll| roll.matches() && roll.replayed.receipt.is_some())
        );
        assert_eq!(
            [2, 3].map(|index| rolls[index].table.items().contains(&"opal".into())),
            [false, true]
        );
    }
}

#[test]
fn every_worked_table_replays() {
    let mut roller = Roller::new(1);
    let mut log = PlaytestLog::new(roller.state());
    let files = [
        "boss.loot.ron",
        "boss.loot.ron#bag",
        "banner.loot.ron#ten_pull",
        "gear.loot.ron",
        "festival.loot.ron",
    ];
    for file in files.into_iter().chain([
        "mmo_monster.loot.ron",
        "balatro_shop.loot.ron",
        "elite_camp.loot.json",
    ]) {
        let (table, mut encounter) = (shipped(file), Encounter::solo());
        for _ in 0..20 {
            log.roll(&mut roller, &table, &mut encounter);
        }
    }
    assert_eq!(
        rolls(log.text())
            .unwrap()
            .iter()
            .filter(|roll| roll.matches())
            .count(),
        160
    );
}

#[test]
fn an_altered_drop_does_not_match() {
    let rolls =
        rolls(&VERSION_1.replace(r#""stacks":[{"item":"key""#, r#""stacks":[{"item":"crown""#))
            .unwrap();
    assert_eq!(rolls.iter().filter(|roll| !roll.matches()).count(), 1);
    assert_eq!(
        [
            names(&rolls[0].logged)[0],
            names(&rolls[0].replayed.stacks)[0]
        ],
        ["crown", "key"]
    );
}

#[test]
fn a_roll_had_full_stock_if_it_could_not_run_short() {
    let table = rules(
        r#"stock: {"s": (total: 7)},"#,
        r#"(item: "a", amount: 2, stock: "s")"#,
    );
    let mut roller = Roller::new(1);
    let mut log = PlaytestLog::new(roller.state());
    for _ in 0..5 {
        log.roll(&mut roller, &table, &mut Encounter::solo());
    }
    let full: Vec<_> = rolls(log.text())
        .unwrap()
        .iter()
        .map(|roll| roll.had_full_stock)
        .collect();
    assert_eq!(full, [true, true, true, false, false]);
}

#[test]
fn a_bad_log_is_refused_at_its_line() {
    let without = |kind: &str| {
        VERSION_1
            .lines()
            .filter(|line| !line.starts_with(kind))
            .collect::<Vec<_>>()
            .join("\n")
    };
    for (log, expected) in [
        ("", "line 1: the log is empty".to_owned()),
        (
            &without(r#"{"start""#),
            "line 1: this is not the start of a playtest log".to_owned(),
        ),
        (
            r#"{"start":{"version":3,"new":[]}}"#,
            "line 1: this log is version 3".to_owned(),
        ),
        (
            &without(r#"{"file""#),
            "line 2: no earlier line gives this version of `camp.loot.ron`".to_owned(),
        ),
        (
            &without(r#"{"table""#),
            "line 5: no earlier line gives the table `camp.loot.ron`".to_owned(),
        ),
        (
            &VERSION_1.replacen(r#"{"roll":{"id""#, r#"{"roll":{"di""#, 1),
            "line 6: unknown field `di`".to_owned(),
        ),
    ] {
        let error = rolls(log).unwrap_err().to_string();
        assert!(error.starts_with(&expected), "{error}");
    }
}

/// The rolls that replay, which must all match, and the messages about what was lost.
#[track_caller]
fn recovered(log: &str) -> (usize, Vec<String>) {
    let mut rolls = 0;
    let mut lost = Vec::new();
    for event in Replay::new(log) {
        match event.unwrap() {
            ReplayEvent::Roll(roll) => {
                assert!(roll.matches(), "line {}", roll.line);
                rolls += 1;
            }
            ReplayEvent::Lost(what) => lost.push(what.to_string()),
            _ => {}
        }
    }
    (rolls, lost)
}

#[test]
fn a_last_line_that_is_cut_off_loses_only_itself() {
    let lines = VERSION_1.lines().count();
    let expected = vec![format!("line {lines}: this line is cut off")];
    assert_eq!(recovered(&VERSION_1[..VERSION_1.len() - 9]), (8, expected));
}

#[test]
fn a_new_session_may_be_appended_after_a_cut_anywhere() {
    let first = session();
    let second = session();
    let mut line_start = 0;
    let mut rolls = 0;
    for line in first.lines() {
        for kept in [1, 9, line.len() / 2, line.len() - 1] {
            let (found, lost) = recovered(&format!("{}{second}", &first[..line_start + kept]));
            assert_eq!((found, lost.len()), (rolls + 9, 1), "{}", &line[..kept]);
        }
        line_start += line.len() + 1;
        rolls += usize::from(line.starts_with(r#"{"roll""#));
        // Only the line break is missing.
        assert_eq!(
            recovered(&format!("{}{second}", &first[..line_start - 1])),
            (rolls + 9, vec![])
        );
    }
}

#[test]
fn the_rolls_after_a_cut_roll_still_replay_on_every_generator() {
    let wolf = rules(
        r#"id: "wolf", stock: {"s": (total: 9)},"#,
        r#"(item: "a", amount: "1-999"), (item: "b", stock: "s", amount: 2), (item: "c", when: "kills == 4"),
           (each_player: "roll", stream: "own", pick: [(item: "d"), (item: "e"), (item: "f")])"#,
    );
    let cave = Table::parse("cave.loot.ron", r#"(drops: [(item: "g", chance: "1/2")])"#).unwrap();
    let table = wolf.join(&[cave]).unwrap();
    for &generator in Generator::ALL {
        let mut roller = Roller::from(LootState::new(1, generator));
        let mut log = PlaytestLog::new(roller.state());
        let mut party = Encounter::by(Actor::player().with_id("ada"))
            .with_player(Actor::player().with_id("bo"));
        let mut text = String::new();
        for kill in 0..12 {
            // The log needs no note of these.
            match kill {
                1 => roller
                    .state_mut()
                    .set_player_seed(&"bo".into(), Some(7.into())),
                7 => roller.state_mut().forget(&"ada".into()),
                9 => roller.state_mut().reset_pool("s"),
                _ => {}
            }
            log.roll(&mut roller, &table, &mut party);
            let lines = log.take_text();
            text += if kill == 2 { &lines[..100] } else { &lines };
        }
        let lost = [
            "line 8: this line is cut off",
            "line 8: roll 2 is missing before this line",
        ];
        assert_eq!(recovered(&text), (11, lost.map(String::from).into()));
    }
}

#[test]
fn a_custom_rule_that_panics_loses_only_its_roll() {
    struct PanicsOnSecondKill;
    impl CustomRule for PanicsOnSecondKill {
        fn roll(&self, roll: &mut CustomRoll<'_>) {
            assert_ne!(roll.fact("kills"), Some(1.into()));
        }
    }
    let mut library = Library::default();
    library.register_rule("bug", PanicsOnSecondKill);
    let text = r#"(drops: [(item: "a", amount: "1-999"),
        (unique: true, rolls: 3, pick: [(custom: "bug"), (item: "b"), (item: "c"), (item: "d", weight: 0.001)])])"#;
    let table = library.load("t.loot.ron", |_| Ok(text.into())).unwrap();

    let mut roller = Roller::new(1);
    let mut log = PlaytestLog::new(roller.state());
    for kill in 0..5 {
        let roll = || {
            log.roll(&mut roller, &table, &mut Encounter::solo());
        };
        assert_eq!(catch_unwind(AssertUnwindSafe(roll)).is_err(), kill == 1);
    }
    let lost = "line 5: roll 1 is missing before this line".to_owned();
    assert_eq!(recovered(log.text()), (4, vec![lost]));
}
