//! A [`LootState`] as saves and logs hold it: sorted, so that equal states give equal bytes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{
    KillCount, Ledger, LootState, kills_key,
    streams::{KeyedStream, StreamPosition},
};
use crate::rng::{Balatro, Generator, Mulberry32, Seed};

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct StoredState {
    seed: Seed,
    generator: Generator,
    rolls: u64,
    clock: f64,
    streams: Vec<StreamPosition>,
    mulberry32: Mulberry32,
    balatro: BTreeMap<Box<str>, Option<f64>>,
    stock: Ledger,
    kills: Vec<KillCount>,
}

impl From<LootState> for StoredState {
    fn from(
        LootState {
            streams,
            stock,
            kills,
            rolls,
            clock,
        }: LootState,
    ) -> Self {
        fn sorted<T: Ord>(all: impl Iterator<Item = T>) -> Vec<T> {
            let mut all: Vec<_> = all.collect();
            all.sort();
            all
        }
        Self {
            seed: streams.seed,
            generator: streams.generator,
            rolls,
            clock,
            streams: sorted(
                streams
                    .keyed
                    .map
                    .into_values()
                    .map(|stream| stream.position),
            ),
            mulberry32: streams.mulberry32,
            balatro: streams
                .balatro
                .into_iter()
                .map(|(name, stream)| (name, stream.position()))
                .collect(),
            stock,
            kills: sorted(kills.map.into_values()),
        }
    }
}

impl TryFrom<StoredState> for LootState {
    type Error = String;

    fn try_from(stored: StoredState) -> Result<Self, String> {
        if !stored.clock.is_finite() || !stored.stock.is_sound() {
            return Err("its clock or its stock is impossible".to_owned());
        }
        let mut state = Self {
            stock: stored.stock,
            rolls: stored.rolls,
            clock: stored.clock,
            ..Self::new(stored.seed, stored.generator)
        };
        let streams = &mut state.streams;
        streams.mulberry32 = stored.mulberry32;
        for position in stored.streams {
            if let Some(first) = streams.keyed.map.insert(
                position.key(),
                KeyedStream {
                    position,
                    last_opened_at: 0,
                },
            ) {
                return Err(format!(
                    "the stream {:?} is in it twice",
                    first.position.name
                ));
            }
        }
        for (name, position) in stored.balatro {
            if position.is_some_and(|position| !(0.0..=1.0).contains(&position)) {
                return Err(format!("the position of the stream {name:?} is impossible"));
            }
            let stream = Balatro::new(streams.seed.clone(), &name).at(position);
            streams.balatro.insert(name, stream);
        }
        for count in stored.kills {
            if let Some(first) = state
                .kills
                .map
                .insert(kills_key(count.table, count.recipient.as_ref()), count)
            {
                return Err(format!("the kills of {:?} are in it twice", first.table));
            }
        }
        Ok(state)
    }
}
