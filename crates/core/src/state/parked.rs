//! Keeps a player's streams for a seed that the player has left, so that they go on from there when
//! the seed comes back. Otherwise a player could repeat a rare drop by switching seeds.
//!
//! A parked stream is an ordinary keyed stream of the player with a suffix in its name, so saves and
//! databases need no field for it. Records of the same kind hold the rest of a seed's state.

use super::{
    actor::LootId,
    streams::{KeyedStream, SeedState, StreamPosition, Streams},
};
use crate::{
    rng::{Balatro, Mulberry32, Seed},
    support::sort::ColdSort,
};

/// It separates a stream's name, the kind of record, and the seed.
const SEPARATOR: char = '\u{1f}';

/// How many of a player's own seeds stay parked, so that a daily seed does not grow a save for ever.
/// The run's seed always stays.
const MAX_SEEDS: usize = 32;

const KEYED: &str = "keyed";
const BALATRO: &str = "balatro";
const MULBERRY32: &str = "mulberry32";
/// Its count is higher for a seed that was left later.
const AGE: &str = "age";

/// Splits the name of a parked record into the stream's name, its kind and the seed's label.
pub(super) fn split(name: &str) -> Option<(&str, &str, &str)> {
    let (name, rest) = name.split_once(SEPARATOR)?;
    let (kind, label) = rest.split_once(SEPARATOR)?;
    Some((name, kind, label))
}

fn label_of(seed: Option<&Seed>) -> String {
    seed.map_or("run".to_owned(), |seed| format!("seed {seed}"))
}

impl Streams {
    /// Moves a player to another seed, or with `None` to the run's.
    pub(super) fn switch_seed(&mut self, id: &LootId, seed: Option<Seed>) {
        let mut positions = self.take_positions(id);
        let old = self.player_seeds.swap_remove(id);
        park(id, old, &mut positions);

        let label = label_of(seed.as_ref());
        let mut state = seed.map(SeedState::new);
        for mut position in positions {
            if let Some((name, kind, _)) = split(&position.name).filter(|parts| parts.2 == label) {
                match (kind, &mut state) {
                    (KEYED, _) => position.name = name.into(),
                    (MULBERRY32, Some(state)) => {
                        state.mulberry32 = Mulberry32::new(position.rolls as u32);
                        continue;
                    }
                    (BALATRO, Some(state)) => {
                        let at = Some(f64::from_bits(position.rolls));
                        let stream = Balatro::new(state.seed.clone(), name)
                            .with_position(at.filter(|at| (0.0..=1.0).contains(at)));
                        state.balatro.insert(name.into(), stream);
                        continue;
                    }
                    _ => continue,
                }
            }
            self.keyed.insert(KeyedStream::new(position));
        }
        self.player_seeds
            .extend(state.map(|state| (id.clone(), state)));
    }

    /// Starts the streams of a player's present seed again.
    pub(super) fn restart_seed(&mut self, id: &LootId) {
        for position in self.take_positions(id) {
            if split(&position.name).is_some() {
                self.keyed.insert(KeyedStream::new(position));
            }
        }
        if let Some(state) = self.player_seeds.get_mut(id) {
            *state = SeedState::new(state.seed.clone());
        }
    }

    fn take_positions(&mut self, id: &LootId) -> Vec<StreamPosition> {
        let streams = self.keyed.owned_by(id);
        let positions = streams.map(|stream| stream.position.clone()).collect();
        self.keyed.remove_owned_by(id);
        positions
    }
}

/// Parks the positions that are in use, which belong to `old`.
fn park(id: &LootId, old: Option<SeedState>, positions: &mut Vec<StreamPosition>) {
    let label = label_of(old.as_ref().map(|old| &old.seed));
    let parked =
        |name: &str, kind: &str| format!("{name}{SEPARATOR}{kind}{SEPARATOR}{label}").into();
    let mut was_used = false;
    for position in positions.iter_mut() {
        if split(&position.name).is_none() {
            position.name = parked(&position.name, KEYED);
            was_used = true;
        }
    }
    let Some(old) = old.filter(|_| was_used) else {
        return;
    };

    let mut ages = Vec::new();
    for position in positions.iter() {
        if let Some((_, AGE, label)) = split(&position.name) {
            ages.push((position.rolls, label.to_owned()));
        }
    }
    ages.cold_sort();
    for (_, oldest) in &ages[..ages.len().saturating_sub(MAX_SEEDS - 1)] {
        positions.retain(|position| split(&position.name).is_none_or(|parts| parts.2 != oldest));
    }

    let mut add = |name: &str, kind: &str, rolls: u64| {
        positions.push(StreamPosition {
            name: parked(name, kind),
            recipient: Some(id.clone()),
            source: None,
            rolls,
        });
    };
    add(
        "",
        AGE,
        ages.last().map_or(0, |(age, _)| age.saturating_add(1)),
    );
    add("", MULBERRY32, old.mulberry32.state().into());
    for (name, stream) in &old.balatro {
        if let Some(position) = stream.position() {
            add(name, BALATRO, position.to_bits());
        }
    }
}
