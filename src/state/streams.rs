//! The position of each random stream.

use serde::{Deserialize, Serialize};

use super::actor::LootId;
use crate::{
    collections::{IndexMap, RecentMap},
    hash::hash_text,
    rng::{Balatro, Generator, Keyed, Mulberry32, Seed, StreamKey},
};

#[derive(Clone, Debug)]
pub(crate) struct Streams {
    pub(crate) seed: Seed,
    pub(crate) generator: Generator,
    pub(crate) keyed: RecentMap<StreamKey, KeyedStream>,
    pub(crate) mulberry32: Mulberry32,
    /// By name alone, as in that game.
    pub(crate) balatro: IndexMap<Box<str>, Balatro>,
}

#[derive(Clone, Debug)]
pub(crate) struct KeyedStream {
    pub(crate) position: StreamPosition,
    /// Its index among the open streams of the last roll that used it.
    pub(crate) open_index: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct StreamPosition {
    pub(crate) name: Box<str>,
    pub(crate) recipient: Option<LootId>,
    pub(crate) source: Option<LootId>,
    pub(crate) rolls: u64,
}

impl KeyedStream {
    #[inline]
    pub(crate) fn next_roll(&mut self, seed: u64, key: StreamKey) -> Keyed {
        let roll = self.position.rolls;
        self.position.rolls = roll.wrapping_add(1);
        Keyed::for_roll(seed, key, roll)
    }
}

impl StreamPosition {
    pub(crate) fn key(&self) -> StreamKey {
        let recipient = self.recipient.as_ref().map(LootId::stable_hash);
        let source = self.source.as_ref().map(LootId::stable_hash);
        StreamKey::new(hash_text(&self.name), recipient, source)
    }
}

impl Streams {
    pub(crate) fn new(seed: Seed, generator: Generator) -> Self {
        let mulberry32 = Mulberry32::new(seed.to_u32());
        Self {
            seed,
            generator,
            keyed: RecentMap::default(),
            mulberry32,
            balatro: IndexMap::default(),
        }
    }

    /// A stream with its index and key. It is added if it is new.
    #[inline(always)]
    pub(crate) fn find(
        &mut self,
        name: &str,
        name_hash: u64,
        recipient: Option<&LootId>,
        source: Option<&LootId>,
    ) -> (usize, StreamKey, &mut KeyedStream) {
        let key = StreamKey::new(
            name_hash,
            recipient.map(LootId::stable_hash),
            source.map(LootId::stable_hash),
        );
        let (index, stream) = self.keyed.find(key, || {
            let position = StreamPosition {
                name: name.into(),
                recipient: recipient.cloned(),
                source: source.cloned(),
                rolls: 0,
            };
            KeyedStream {
                position,
                open_index: 0,
            }
        });
        (index, key, stream)
    }

    /// The index of a stream in [`balatro`](Self::balatro).
    pub(crate) fn open_balatro(&mut self, name: &str) -> usize {
        let known = self.balatro.get_index_of(name);
        known.unwrap_or_else(|| {
            self.balatro
                .insert_full(name.into(), Balatro::new(self.seed.clone(), name))
                .0
        })
    }
}
