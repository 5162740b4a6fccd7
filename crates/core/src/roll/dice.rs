//! The random numbers of one roll: the streams that it has opened, on the run's generator.

use rand_core::Rng;

use crate::{
    Encounter, LootId,
    chance::choose_by_scan,
    model::fraction::Fraction,
    rng,
    rng::{Generator, Keyed, Mulberry32, StreamKey},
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
    name_hash: u64,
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

/// The generators of a stream's choices and of its details, for a loop to use directly.
pub(super) enum Generators<'a> {
    Keyed(&'a mut Keyed, &'a mut Keyed),
    Mulberry32(&'a mut Mulberry32, &'a mut Keyed),
}

pub(super) trait ChoiceRng: Clone {
    fn below(&mut self, bound: u64) -> u64;
    fn unit(&mut self) -> f64;

    /// Like `below`, but a certain result uses no random number.
    #[inline(always)]
    fn ticket(&mut self, bound: u64) -> u64 {
        if bound < 2 { 0 } else { self.below(bound) }
    }
}

impl ChoiceRng for Keyed {
    #[inline(always)]
    fn below(&mut self, bound: u64) -> u64 {
        rng::below(self, bound)
    }

    #[inline(always)]
    fn unit(&mut self) -> f64 {
        rng::unit(self)
    }
}

impl ChoiceRng for Mulberry32 {
    #[inline(always)]
    fn below(&mut self, bound: u64) -> u64 {
        Mulberry32::below(self, bound)
    }

    #[inline(always)]
    fn unit(&mut self) -> f64 {
        Mulberry32::unit(self)
    }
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
    #[inline(always)]
    pub(super) fn open(&mut self, name: &str, name_hash: u64, ids: StreamIds<'_>) -> Stream {
        let (slot, key) = self
            .streams
            .find(name, name_hash, ids.recipient, ids.source);
        self.open_slot(slot, key, name_hash, ids)
    }

    /// Opens the stream with the same name for other ids.
    #[inline]
    pub(super) fn reopen(&mut self, stream: Stream, ids: StreamIds<'_>) -> Stream {
        let OpenStream {
            slot, name_hash, ..
        } = self.open[stream.index];
        let key = stream_key(name_hash, ids.recipient, ids.source);
        if let Some(own_slot) = self.streams.keyed.index_of(key) {
            return self.open_slot(own_slot, key, name_hash, ids);
        }
        let name = self.streams.keyed.at(slot).position.name.clone();
        self.open(&name, name_hash, ids)
    }

    #[inline(always)]
    fn open_slot(
        &mut self,
        slot: usize,
        mut key: StreamKey,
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
        let stream = self.streams.keyed.at_mut(slot);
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
            self.streams.open_balatro(seed_index, slot)
        } else {
            0
        };
        self.open.push(OpenStream {
            slot,
            name_hash,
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

    /// `None` on the generators that are rarely used.
    #[inline(always)]
    pub(super) fn generators(&mut self, stream: Stream) -> Option<Generators<'_>> {
        let open = &mut self.open[stream.index];
        match self.streams.generator {
            _ if self.game_rng.is_some() || stream.is_details => None,
            Generator::Keyed => Some(Generators::Keyed(&mut open.choices, &mut open.details)),
            Generator::Mulberry32 => Some(Generators::Mulberry32(
                &mut self.streams.seed_state(open.seed).mulberry32,
                &mut open.details,
            )),
            Generator::Balatro => None,
        }
    }

    #[inline(always)]
    pub(super) fn details(&mut self, stream: Stream) -> &mut Keyed {
        &mut self.open[stream.index].details
    }

    /// A uniform whole number below `bound`. A certain result uses no random number, here and in
    /// the other methods.
    #[inline(always)]
    pub(super) fn below(&mut self, stream: Stream, bound: u64) -> u64 {
        if bound < 2 {
            0
        } else {
            self.random_below(stream, bound)
        }
    }

    fn random_below(&mut self, stream: Stream, bound: u64) -> u64 {
        let open = &mut self.open[stream.index];
        match (&mut self.game_rng, self.streams.generator) {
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

    #[inline(always)]
    pub(super) fn unit(&mut self, stream: Stream) -> f64 {
        match self.generators(stream) {
            Some(Generators::Keyed(choices, _)) => rng::unit(choices),
            _ => self.unit_of_any(stream),
        }
    }

    #[inline(never)]
    fn unit_of_any(&mut self, stream: Stream) -> f64 {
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
        choose_by_scan(weights, || self.unit(stream))
    }
}
