//! Finds the rolls that use old random numbers again, because the game went back in time.
//!
//! The same numbers without such a step back are a bug, so those rolls must stay in the audit.

use std::ops::RangeInclusive;

use crate::{LootId, playtest::ReplayedRoll, support::collections::HashMap};

/// The rolls of one table.
#[derive(Default)]
pub(super) struct Repeats {
    /// How often a player's count of kills has gone back, by a load, a rollback or a restart.
    steps_back: u64,
    kills: HashMap<Option<LootId>, u64>,
    streams: HashMap<u64, Counted>,
}

/// The rolls of one stream that were counted.
#[derive(Default)]
struct Counted {
    highest: u64,
    /// Each with the steps back before it.
    runs: Vec<(RangeInclusive<u64>, u64)>,
}

/// A reroll is not a kill, so the next roll has the same number.
pub(super) fn kills_after(roll: &ReplayedRoll) -> u64 {
    (roll.kills).saturating_add((!roll.encounter.is_reroll()).into())
}

impl Repeats {
    /// It must see every roll, in order.
    pub(super) fn is_repeat(&mut self, roll: &ReplayedRoll) -> bool {
        let killer = roll.encounter.player_id(0).cloned();
        let expected = self.kills.insert(killer, kills_after(roll));
        self.steps_back += u64::from(expected.is_some_and(|own| roll.kills < own));
        let was_counted = |(stream, at): &(u64, u64)| {
            let counted = self.streams.get(stream).filter(|own| *at <= own.highest);
            let mut runs = counted.into_iter().flat_map(|own| own.runs.iter().rev());
            runs.any(|(run, steps)| *steps < self.steps_back && run.contains(at))
        };
        !roll.streams.is_empty() && roll.streams.iter().all(was_counted)
    }

    pub(super) fn count(&mut self, roll: &ReplayedRoll) {
        for &(stream, at) in &roll.streams {
            let counted = self.streams.entry(stream).or_default();
            counted.highest = counted.highest.max(at);
            match counted
                .runs
                .last_mut()
                .filter(|own| own.1 == self.steps_back)
            {
                Some((run, _)) if run.contains(&at) => {}
                Some((run, _)) if at.checked_sub(1) == Some(*run.end()) => *run = *run.start()..=at,
                _ => counted.runs.push((at..=at, self.steps_back)),
            }
        }
    }
}
