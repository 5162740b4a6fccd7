//! The position of each random stream.

use serde::{Deserialize, Serialize};

use super::{
    actor::LootId,
    id_map::{HasIds, IdMap},
};
use crate::{
    rng::{Balatro, Generator, Keyed, Mulberry32, Seed, StreamKey},
    support::sorted_map::SortedMap,
    support::{collections::IndexMap, hash::hash_text},
};

#[derive(Clone, Debug)]
pub(crate) struct Streams {
    pub(crate) generator: Generator,
    /// The run's seed, for every player without a seed of their own.
    pub(crate) run: SeedState,
    pub(crate) player_seeds: IndexMap<LootId, SeedState>,
    /// Every generator uses these for amounts and props.
    pub(crate) keyed: IdMap<KeyedStream>,
}

impl Streams {
    pub(crate) fn new(seed: Seed, generator: Generator) -> Self {
        Self {
            generator,
            run: SeedState::new(seed),
            player_seeds: IndexMap::default(),
            keyed: IdMap::default(),
        }
    }

    /// Adds a new stream, and returns its index.
    #[cold]
    pub(crate) fn add(
        &mut self,
        name: &str,
        recipient: Option<&LootId>,
        source: Option<&LootId>,
    ) -> usize {
        self.keyed.add(KeyedStream::new(StreamPosition {
            name: name.into(),
            recipient: recipient.cloned(),
            source: source.cloned(),
            rolls: 0,
        }))
    }

    /// The index of a stream among the Balatro streams of a seed. `slot` is its index in
    /// [`keyed`](Self::keyed).
    pub(crate) fn open_balatro(&mut self, seed_index: Option<usize>, slot: usize) -> usize {
        let seed = match seed_index {
            Some(index) => &mut self.player_seeds[index],
            None => &mut self.run,
        };
        seed.open_balatro(&self.keyed.at(slot).position.name)
    }

    /// The index in [`player_seeds`](Self::player_seeds) of a recipient who has their own seed.
    #[inline]
    pub(crate) fn seed_index(&self, recipient: Option<&LootId>) -> Option<usize> {
        self.player_seeds.get_index_of(recipient?)
    }

    /// The seed for a [`seed_index`](Self::seed_index).
    #[inline]
    pub(crate) fn seed_state(&mut self, index: Option<usize>) -> &mut SeedState {
        match index {
            Some(index) => &mut self.player_seeds[index],
            None => &mut self.run,
        }
    }
}

#[inline(always)]
pub(crate) fn stream_key(
    name: u64,
    recipient: Option<&LootId>,
    source: Option<&LootId>,
) -> StreamKey {
    StreamKey::new(
        name,
        recipient.map(LootId::stable_hash),
        source.map(LootId::stable_hash),
    )
}

#[derive(Clone, Debug)]
pub(crate) struct KeyedStream {
    pub(crate) position: StreamPosition,
    /// Its index among the open streams of the last roll that used it.
    pub(crate) open_index: usize,
}

impl KeyedStream {
    pub(super) fn new(position: StreamPosition) -> Self {
        Self {
            position,
            open_index: 0,
        }
    }

    #[inline]
    pub(crate) fn next_roll(&mut self, seed: u64, key: StreamKey) -> Keyed {
        let roll = self.position.rolls;
        self.position.rolls = roll.wrapping_add(1);
        Keyed::for_roll(seed, key, roll)
    }
}

impl HasIds for KeyedStream {
    fn key(&self) -> StreamKey {
        let position = &self.position;
        stream_key(
            hash_text(&position.name),
            position.recipient.as_ref(),
            position.source.as_ref(),
        )
    }

    fn ids(&self) -> impl Iterator<Item = &LootId> {
        self.position.recipient.iter().chain(&self.position.source)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct StreamPosition {
    pub(crate) name: Box<str>,
    pub(crate) recipient: Option<LootId>,
    pub(crate) source: Option<LootId>,
    pub(crate) rolls: u64,
}

/// A seed, and the generators that run on from it and ignore ids.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "StoredSeed", into = "StoredSeed")]
pub(crate) struct SeedState {
    pub(crate) seed: Seed,
    pub(crate) mulberry32: Mulberry32,
    /// By name alone, as in that game.
    pub(crate) balatro: IndexMap<Box<str>, Balatro>,
}

impl SeedState {
    pub(super) fn new(seed: Seed) -> Self {
        Self {
            mulberry32: Mulberry32::new(seed.to_u32()),
            balatro: IndexMap::default(),
            seed,
        }
    }

    /// The index of a stream in [`balatro`](Self::balatro).
    fn open_balatro(&mut self, name: &str) -> usize {
        self.balatro.get_index_of(name).unwrap_or_else(|| {
            let stream = Balatro::new(self.seed.clone(), name);
            self.balatro.insert_full(name.into(), stream).0
        })
    }
}

impl PartialEq for SeedState {
    fn eq(&self, other: &Self) -> bool {
        StoredSeed::from(self.clone()) == StoredSeed::from(other.clone())
    }
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct StoredSeed {
    pub(super) seed: Seed,
    pub(super) mulberry32: Mulberry32,
    pub(super) balatro: SortedMap<Box<str>, Option<f64>>,
}

impl From<SeedState> for StoredSeed {
    fn from(state: SeedState) -> Self {
        let balatro = state.balatro.into_iter();
        Self {
            seed: state.seed,
            mulberry32: state.mulberry32,
            balatro: balatro
                .map(|(name, stream)| (name, stream.position()))
                .collect(),
        }
    }
}

impl TryFrom<StoredSeed> for SeedState {
    type Error = String;

    fn try_from(stored: StoredSeed) -> Result<Self, String> {
        let mut balatro = IndexMap::default();
        for (name, position) in stored.balatro {
            if position.is_some_and(|position| !(0.0..=1.0).contains(&position)) {
                return Err(format!("the position of the stream {name:?} is impossible"));
            }
            let stream = Balatro::new(stored.seed.clone(), &name).with_position(position);
            balatro.insert(name, stream);
        }
        Ok(Self {
            seed: stored.seed,
            mulberry32: stored.mulberry32,
            balatro,
        })
    }
}
