//! The random numbers of one roll: the streams that it has opened, on the run's generator.

use rand_core::Rng;

use crate::{
    Encounter, LootId,
    fraction::Fraction,
    hash::hash_text,
    rng::{self, Generator, Keyed, StreamKey},
    state::streams::{Streams, stream_key},
    table::values::Counts,
};

/// A stream that this roll has opened.
#[derive(Clone, Copy)]
pub(super) struct Stream {
    index: usize,
    is_details: bool,
}

impl Stream {
    /// The separate stream for amounts and props, so that they never change the choices.
    #[inline]
    pub(super) fn details(self) -> Self {
        Self {
            is_details: true,
            ..self
        }
    }
}

#[derive(Clone)]
pub(super) struct OpenStream {
    /// Its index in [`Streams::keyed`].
    pub(super) slot: usize,
    /// Its [`Streams::seed_index`].
    seed: Option<usize>,
    /// Its index among the Balatro streams of that seed, on that generator.
    balatro: usize,
    choices: Keyed,
    details: Keyed,
}

/// The ids that select a stream, together with its name.
#[derive(Clone, Copy)]
pub(super) struct StreamIds<'a> {
    recipient: Option<&'a LootId>,
    source: Option<&'a LootId>,
}

impl<'a> StreamIds<'a> {
    #[inline]
    pub(super) fn new(encounter: &'a Encounter, player: usize) -> Self {
        Self {
            recipient: encounter.player_id(player),
            source: encounter.source.id.as_ref(),
        }
    }
}

/// Where a roll's random numbers come from.
pub(super) enum RandomSource<'a> {
    /// The run's generator.
    Run,
    /// The run's generator, with each stream keyed by its order of first use instead of its name.
    Unnamed,
    /// The game's own generator.
    Game(&'a mut dyn Rng),
}

pub(super) struct Dice<'a> {
    streams: &'a mut Streams,
    open: &'a mut Vec<OpenStream>,
    game_rng: Option<&'a mut dyn Rng>,
    seed: u64,
    ignores_names: bool,
}

impl<'a> Dice<'a> {
    #[inline]
    pub(super) fn new<'s: 'a>(
        streams: &'a mut Streams,
        open: &'a mut Vec<OpenStream>,
        source: RandomSource<'s>,
    ) -> Self {
        open.clear();
        let ignores_names = matches!(source, RandomSource::Unnamed);
        let mut game_rng = match source {
            RandomSource::Game(rng) => Some(rng as &mut dyn Rng),
            RandomSource::Run | RandomSource::Unnamed => None,
        };
        let seed = game_rng
            .as_mut()
            .map_or(streams.run.seed.key(), |rng| rng.next_u64());
        Self {
            streams,
            open,
            game_rng,
            seed,
            ignores_names,
        }
    }

    /// A stream advances by one for each roll that opens it, however many numbers that roll uses.
    #[inline]
    pub(super) fn open(
        &mut self,
        name: &str,
        name_hash: u64,
        StreamIds { recipient, source }: StreamIds<'_>,
    ) -> Stream {
        let seed_index = match self.game_rng {
            Some(_) => None,
            None => self.streams.seed_index(recipient),
        };
        let seed = seed_index.map_or(self.seed, |index| {
            self.streams.player_seeds[index].seed.key()
        });
        let (slot, mut key, stream) = self.streams.find(name, name_hash, recipient, source);
        let is_open = self
            .open
            .get(stream.open_index)
            .is_some_and(|open| open.slot == slot);
        if is_open {
            return Stream {
                index: stream.open_index,
                is_details: false,
            };
        }
        if self.ignores_names {
            key = StreamKey::new(slot as u64, None, None);
        } else if seed_index.is_some() {
            // The player's own seed also replaces their id.
            key = stream_key(name_hash, None, source);
        }
        let index = self.open.len();
        let choices = stream.next_roll(seed, key);
        stream.open_index = index;
        let balatro = if self.streams.generator == Generator::Balatro {
            self.streams.seed_state(seed_index).open_balatro(name)
        } else {
            0
        };
        self.open.push(OpenStream {
            slot,
            seed: seed_index,
            balatro,
            details: choices.details(),
            choices,
        });
        Stream {
            index,
            is_details: false,
        }
    }

    /// Opens the stream with the same name for other ids. `name` is only a buffer.
    pub(super) fn reopen(
        &mut self,
        stream: Stream,
        ids: StreamIds<'_>,
        name: &mut String,
    ) -> Stream {
        name.clear();
        name.push_str(
            &self
                .streams
                .keyed
                .at(self.open[stream.index].slot)
                .position
                .name,
        );
        self.open(name, hash_text(name), ids)
    }

    /// A uniform whole number below `bound`. A certain result uses no random number, here and in
    /// the other methods.
    #[inline]
    pub(super) fn below(&mut self, stream: Stream, bound: u64) -> u64 {
        let open = &mut self.open[stream.index];
        match (&mut self.game_rng, self.streams.generator) {
            _ if bound < 2 => 0,
            _ if stream.is_details => rng::below(&mut open.details, bound),
            (None, Generator::Keyed) => rng::below(&mut open.choices, bound),
            (None, Generator::Mulberry32) => {
                self.streams.seed_state(open.seed).mulberry32.below(bound)
            }
            (None, Generator::Balatro) => {
                let unit = self.streams.seed_state(open.seed).balatro[open.balatro].next_unit();
                ((unit * bound as f64) as u64).min(bound - 1)
            }
            (Some(game_rng), _) => rng::below(game_rng, bound),
        }
    }

    #[inline]
    pub(super) fn unit(&mut self, stream: Stream) -> f64 {
        let open = &mut self.open[stream.index];
        match (&mut self.game_rng, self.streams.generator) {
            _ if stream.is_details => rng::unit(&mut open.details),
            (None, Generator::Keyed) => rng::unit(&mut open.choices),
            (None, Generator::Mulberry32) => self.streams.seed_state(open.seed).mulberry32.unit(),
            (None, Generator::Balatro) => {
                self.streams.seed_state(open.seed).balatro[open.balatro].next_unit()
            }
            (Some(game_rng), _) => rng::unit(game_rng),
        }
    }

    #[inline]
    pub(super) fn count(&mut self, stream: Stream, counts: Counts<'_>) -> u64 {
        match counts {
            Counts::Uniform(span) => span.min + self.below(stream, span.width()),
            Counts::Dice(dice) => {
                let mut sum = 0;
                for _ in 0..dice.count {
                    sum += 1 + self.below(stream, dice.sides);
                }
                dice.total(sum)
            }
        }
    }

    #[inline]
    pub(super) fn chance(&mut self, stream: Stream, chance: Fraction) -> bool {
        match chance {
            // Both 0 and 1 have a denominator of 1, so they use no random number.
            Fraction::Exact(ratio) => self.below(stream, *ratio.denom()) < *ratio.numer(),
            Fraction::Float(chance) => {
                chance >= 1.0 || (chance > 0.0 && self.unit(stream) < chance)
            }
        }
    }

    /// Chooses an index by weight. `None` if all weights are 0.
    pub(super) fn choose(
        &mut self,
        stream: Stream,
        weights: impl Iterator<Item = f64> + Clone,
    ) -> Option<usize> {
        let possible = weights.enumerate().filter(|(_, weight)| *weight > 0.0);
        let mut count = 0;
        let mut total = 0.0;
        let mut last = None;
        for (index, weight) in possible.clone() {
            count += 1;
            total += weight;
            last = Some(index);
        }
        if count < 2 {
            return last;
        }
        let ticket = self.unit(stream) * total;
        let mut cumulative = 0.0;
        for (index, weight) in possible {
            cumulative += weight;
            if cumulative > ticket {
                return Some(index);
            }
        }
        last
    }
}
