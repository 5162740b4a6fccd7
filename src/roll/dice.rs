//! One roll's randomness: the streams that it has opened, on whichever generator the run uses.

use rand_core::Rng;

use crate::{
    LootId,
    format::spelling::Span,
    fraction::Fraction,
    hash::hash_text,
    rng::{self, Generator, Keyed},
    state::streams::Streams,
};

/// A stream that this roll has opened.
#[derive(Clone, Copy)]
pub(super) struct Stream {
    index: usize,
    is_details: bool,
}

impl Stream {
    /// The side stream for amounts and props, which never moves the choices.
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
    slot: usize,
    /// Its index in [`Streams::balatro`], on that generator.
    balatro: usize,
    choices: Keyed,
    details: Keyed,
}

/// The ids that key a stream.
#[derive(Clone, Copy)]
pub(super) struct Holders<'a> {
    pub(super) recipient: Option<&'a LootId>,
    pub(super) source: Option<&'a LootId>,
}

pub(super) struct Dice<'a> {
    streams: &'a mut Streams,
    open: &'a mut Vec<OpenStream>,
    own: Option<&'a mut dyn Rng>,
    seed: u64,
}

impl<'a> Dice<'a> {
    #[inline]
    pub(super) fn new(
        streams: &'a mut Streams,
        open: &'a mut Vec<OpenStream>,
        mut own: Option<&'a mut dyn Rng>,
    ) -> Self {
        open.clear();
        let seed = own
            .as_mut()
            .map_or(streams.seed.key(), |rng| rng.next_u64());
        Self {
            streams,
            open,
            own,
            seed,
        }
    }

    /// A stream moves on by one for each roll that opens it, however much that roll draws.
    #[inline]
    pub(super) fn open(
        &mut self,
        name: &str,
        name_hash: u64,
        Holders { recipient, source }: Holders<'_>,
    ) -> Stream {
        let (slot, key, stream) = self.streams.find(name, name_hash, recipient, source);
        if self
            .open
            .get(stream.last_opened_at)
            .is_some_and(|open| open.slot == slot)
        {
            return Stream {
                index: stream.last_opened_at,
                is_details: false,
            };
        }
        let (index, choices) = (self.open.len(), stream.next_roll(self.seed, key));
        stream.last_opened_at = index;
        let balatro = if self.streams.generator == Generator::Balatro {
            self.streams.open_balatro(name)
        } else {
            0
        };
        self.open.push(OpenStream {
            slot,
            balatro,
            details: choices.details(),
            choices,
        });
        Stream {
            index,
            is_details: false,
        }
    }

    /// The stream of the same name for other holders. `name` is a buffer to work in.
    pub(super) fn reopen(
        &mut self,
        stream: Stream,
        holders: Holders<'_>,
        name: &mut String,
    ) -> Stream {
        name.clear();
        name.push_str(
            &self.streams.keyed.map[self.open[stream.index].slot]
                .position
                .name,
        );
        self.open(name, hash_text(name), holders)
    }

    /// A uniform whole number below `bound`. A sure thing takes no output, here and below.
    #[inline]
    pub(super) fn below(&mut self, stream: Stream, bound: u64) -> u64 {
        let open = &mut self.open[stream.index];
        match (&mut self.own, self.streams.generator) {
            _ if bound < 2 => 0,
            _ if stream.is_details => rng::below(&mut open.details, bound),
            (None, Generator::Keyed) => rng::below(&mut open.choices, bound),
            (None, Generator::Mulberry32) => self.streams.mulberry32.below(bound),
            (None, Generator::Balatro) => ((self.streams.balatro[open.balatro].next_unit()
                * bound as f64) as u64)
                .min(bound - 1),
            (Some(own), _) => rng::below(own, bound),
        }
    }

    #[inline]
    pub(super) fn unit(&mut self, stream: Stream) -> f64 {
        let open = &mut self.open[stream.index];
        match (&mut self.own, self.streams.generator) {
            _ if stream.is_details => rng::unit(&mut open.details),
            (None, Generator::Keyed) => rng::unit(&mut open.choices),
            (None, Generator::Mulberry32) => self.streams.mulberry32.unit(),
            (None, Generator::Balatro) => self.streams.balatro[open.balatro].next_unit(),
            (Some(own), _) => rng::unit(own),
        }
    }

    #[inline]
    pub(super) fn within(&mut self, stream: Stream, span: Span) -> u64 {
        span.min + self.below(stream, span.width())
    }

    #[inline]
    pub(super) fn chance(&mut self, stream: Stream, chance: Fraction) -> bool {
        match chance {
            // Both 0 and 1 have a denominator of 1, and so take no output.
            Fraction::Exact(ratio) => self.below(stream, *ratio.denom()) < *ratio.numer(),
            Fraction::Float(chance) => {
                chance >= 1.0 || (chance > 0.0 && self.unit(stream) < chance)
            }
        }
    }

    /// The first entry whose running weight exceeds the ticket. `None` if all weigh 0.
    pub(super) fn choose(
        &mut self,
        stream: Stream,
        weights: impl Iterator<Item = f64> + Clone,
    ) -> Option<usize> {
        let mut possible = weights.enumerate().filter(|(_, weight)| *weight > 0.0);
        let (count, total, last) = possible
            .clone()
            .fold((0, 0.0, None), |(count, total, _), (index, weight)| {
                (count + 1, total + weight, Some(index))
            });
        if count < 2 {
            return last;
        }
        let (ticket, mut running) = (self.unit(stream) * total, 0.0);
        let found = possible.find(|(_, weight)| {
            running += weight;
            running > ticket
        });
        found.map(|(index, _)| index).or(last)
    }
}
