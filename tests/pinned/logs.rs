//! Playtest logs of versions 1 and 2, with every kind of line.
//!
//! `fixtures/playtest.txt` describes each event of `fixtures/playtest.jsonl`, and `playtest_2.txt`
//! each of `playtest_2.jsonl`.

use bevy_loot::playtest::{Replay, ReplayEvent};

use crate::{
    cases,
    drops::describe_kill,
    saves::{describe_encounter, describe_state},
};

pub fn describe_events(log: &str) -> Vec<String> {
    let mut lines = Vec::new();
    for event in Replay::new(log).with_rules_of(&cases::library()) {
        match event.unwrap() {
            ReplayEvent::State(state) => lines.push(describe_state(&state).remove(0)),
            ReplayEvent::Reload(table) => lines.push(format!("reload {table}")),
            ReplayEvent::Roll(roll) => {
                assert_eq!(roll.logged, roll.replayed.stacks, "line {}", roll.line);
                lines.push(format!(
                    "line {}, table {}, kills {}, clock {}; {}; {}",
                    roll.line,
                    roll.table.path(),
                    roll.kills,
                    roll.clock,
                    describe_encounter(&roll.encounter).join("; "),
                    describe_kill(&roll.replayed)
                ));
            }
            event => panic!("a whole log has no {event:?}"),
        }
    }
    lines
}

#[track_caller]
fn assert_replays(log: &str, released: &str) {
    let found = describe_events(log);
    for (found, released) in found.iter().zip(released.lines()) {
        assert_eq!(found, released);
    }
    assert_eq!(found.len(), released.lines().count());
}

#[test]
fn a_version_1_log_replays_to_its_drops() {
    assert_replays(
        include_str!("fixtures/playtest.jsonl"),
        include_str!("fixtures/playtest.txt"),
    );
}

#[test]
fn a_version_2_log_replays_to_its_drops() {
    assert_replays(
        include_str!("fixtures/playtest_2.jsonl"),
        include_str!("fixtures/playtest_2.txt"),
    );
}
