//! A version 1 playtest log, with every kind of line and every key of a table.
//!
//! `fixtures/playtest.txt` describes each event of `fixtures/playtest.jsonl`.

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
            event => panic!("a version 1 log has no {event:?}"),
        }
    }
    lines
}

#[test]
fn a_released_log_replays_to_its_drops() {
    let found = describe_events(include_str!("fixtures/playtest.jsonl"));
    let released: Vec<_> = include_str!("fixtures/playtest.txt").lines().collect();
    for (found, released) in found.iter().zip(&released) {
        assert_eq!(found, released);
    }
    assert_eq!(found.len(), released.len());
}
