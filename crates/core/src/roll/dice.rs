//! The random numbers of one roll: the streams that it has opened, on the run's generator.

use rand_core::Rng;

use crate::{
    Encounter, LootId,
    chance::RunningWeights,
    format::spelling::Span,
    formula::FormulaScope,
    model::fraction::Fraction,
    rng,
    rng::{Generator, Keyed, StreamKey},
    state::streams::{Streams, stream_key},
    table::values::Counts,
};

/// A stream that this roll has opened.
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
    /// For amounts and props, so that they never change the choices.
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

/// A certain result uses no random number, except in `below` and `unit`.
pub(super) trait ChoiceRng {
    fn below(&mut self, bound: u64) -> u64;
    fn unit(&mut self) -> f64;

    /// A uniform whole number below `bound`.
    #[inline(always)]
    fn ticket(&mut self, bound: u64) -> u64 {
        if bound < 2 { 0 } else { self.below(bound) }
    }

    #[inline(always)]
    fn within(&mut self, span: Span) -> u64 {
        span.min + self.ticket(span.width())
    }

    #[inline(always)]
    fn count(&mut self, counts: Counts<'_>) -> u64 {
        match counts {
            Counts::Uniform(span) => self.within(span),
            Counts::Dice(dice) => {
                let faces = (0..dice.count).map(|_| 1 + self.ticket(dice.sides));
                dice.total(faces.sum())
            }
        }
    }

    /// The seed from which a random formula makes all its rolls.
    fn seed(&mut self) -> u64 {
        self.below(FormulaScope::SEEDS)
    }

    #[inline]
    fn chance(&mut self, chance: Fraction) -> bool {
        match chance {
            // Both 0 and 1 have a denominator of 1.
            Fraction::Exact(ratio) => self.ticket(*ratio.denom()) < *ratio.numer(),
            Fraction::Float(chance) => chance >= 1.0 || (chance > 0.0 && self.unit() < chance),
        }
    }

    #[inline(always)]
    fn pick(&mut self, weights: &RunningWeights) -> Option<usize> {
        weights.choose(
            #[inline(always)]
            |total| self.below(total),
        )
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

/// What makes the choices now.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Chooser {
    Run(Generator),
    Game,
    /// In a prop's table, the details do.
    Details,
}

const KEYED: Chooser = Chooser::Run(Generator::Keyed);
const NO_STREAM: usize = usize::MAX;

pub(super) struct Dice<'a> {
    streams: &'a mut Streams,
    /// The stream in use. It is kept here, so that a random number needs no search.
    current: OpenStream,
    /// The index of `current` in `open`, or [`NO_STREAM`].
    index: usize,
    /// The streams as they were when the roll last left them.
    open: &'a mut Vec<OpenStream>,
    pub(super) chooser: Chooser,
    game_rng: Option<&'a mut dyn Rng>,
    seed: u64,
    ignores_names: bool,
}

impl<'a> Dice<'a> {
    #[inline(always)]
    pub(super) fn new<'s: 'a>(
        streams: &'a mut Streams,
        open: &'a mut Vec<OpenStream>,
        source: RandomSource<'s>,
    ) -> Self {
        open.clear();
        let ignores_names = matches!(source, RandomSource::Unnamed);
        let (chooser, seed, game_rng) = match source {
            RandomSource::Game(rng) => (Chooser::Game, rng.next_u64(), Some(rng as &mut dyn Rng)),
            _ => (
                Chooser::Run(streams.generator),
                streams.run.seed.key(),
                None,
            ),
        };
        Self {
            streams,
            current: OpenStream {
                slot: 0,
                name_hash: 0,
                seed: None,
                balatro: 0,
                choices: Keyed::UNSET,
                details: Keyed::UNSET,
            },
            index: NO_STREAM,
            open,
            chooser,
            game_rng,
            seed,
            ignores_names,
        }
    }

    /// The stream in use, for [`resume`](Self::resume).
    #[inline]
    pub(super) fn stream(&self) -> usize {
        self.index
    }

    pub(super) fn resume(&mut self, stream: usize) {
        if stream != self.index {
            self.suspend();
            (self.current, self.index) = (self.open[stream].clone(), stream);
        }
    }

    /// Copies the stream in use to the list of open streams.
    #[inline]
    pub(super) fn suspend(&mut self) {
        match self.open.get_mut(self.index) {
            Some(open) => *open = self.current.clone(),
            None if self.index == NO_STREAM => {}
            None => self
                .open
                .extend_from_slice(std::slice::from_ref(&self.current)),
        }
    }

    /// Goes on with a stream. It advances by one for each roll that opens it, however many numbers
    /// that roll uses.
    #[inline(always)]
    pub(super) fn open(
        &mut self,
        name: &(impl AsRef<str> + ?Sized),
        name_hash: u64,
        ids: StreamIds<'_>,
    ) {
        let key = stream_key(name_hash, ids.recipient, ids.source);
        let slot = self.streams.keyed.index_of(key);
        let slot =
            slot.unwrap_or_else(|| self.streams.add(name.as_ref(), ids.recipient, ids.source));
        self.open_slot(slot, key, name_hash, ids);
    }

    /// Opens the stream with the same name for other ids.
    #[inline(never)]
    pub(super) fn reopen(&mut self, ids: StreamIds<'_>) {
        let name_hash = self.current.name_hash;
        let key = stream_key(name_hash, ids.recipient, ids.source);
        let slot = self.streams.keyed.index_of(key).unwrap_or_else(|| {
            let name = self
                .streams
                .keyed
                .at(self.current.slot)
                .position
                .name
                .clone();
            self.streams.add(&name, ids.recipient, ids.source)
        });
        self.open_slot(slot, key, name_hash, ids);
    }

    #[inline(always)]
    fn open_slot(&mut self, slot: usize, mut key: StreamKey, name_hash: u64, ids: StreamIds<'_>) {
        if self.index != NO_STREAM && self.switch_if_open(slot) {
            return;
        }
        (self.current.slot, self.current.name_hash) = (slot, name_hash);
        let mut seed = self.seed;
        if self.ignores_names
            || !self.streams.player_seeds.is_empty()
            || self.streams.generator == Generator::Balatro
        {
            (seed, key) = self.unusual_start(key, ids);
        }
        self.index = self.open.len();
        let stream = self.streams.keyed.at_mut(slot);
        stream.open_index = self.index;
        self.current.choices = stream.next_roll(seed, key);
        self.current.details = self.current.choices.details();
    }

    /// Leaves the stream in use. Returns whether this roll has opened the stream in `slot` before.
    #[inline(never)]
    fn switch_if_open(&mut self, slot: usize) -> bool {
        self.suspend();
        let index = self.streams.keyed.at(slot).open_index;
        let open = self.open.get(index).filter(|open| open.slot == slot);
        if let Some(open) = open {
            (self.current, self.index) = (open.clone(), index);
        }
        open.is_some()
    }

    /// The seed and the key of the current stream, where they may not be the run's and its own.
    #[inline(never)]
    fn unusual_start(&mut self, mut key: StreamKey, ids: StreamIds<'_>) -> (u64, StreamKey) {
        let (current, mut seed) = (&mut self.current, self.seed);
        current.seed = self
            .streams
            .seed_index(ids.recipient)
            .filter(|_| self.game_rng.is_none());
        if let Some(index) = current.seed {
            seed = self.streams.player_seeds[index].seed.key();
            // The player's own seed also replaces their id.
            key = stream_key(current.name_hash, None, ids.source);
        }
        if self.ignores_names {
            key = StreamKey::new(current.slot as u64, None, None);
        }
        if self.streams.generator == Generator::Balatro {
            current.balatro = self.streams.open_balatro(current.seed, current.slot);
        }
        (seed, key)
    }

    #[inline(always)]
    pub(super) fn details(&mut self) -> &mut Keyed {
        &mut self.current.details
    }

    #[inline(never)]
    fn below_on_others(&mut self, bound: u64) -> u64 {
        if self.chooser == Chooser::Run(Generator::Mulberry32) && self.current.seed.is_none() {
            return self.streams.run.mulberry32.below(bound);
        }
        self.below_on_rare(bound)
    }

    #[inline(never)]
    fn below_on_rare(&mut self, bound: u64) -> u64 {
        match (self.chooser, &mut self.game_rng) {
            (Chooser::Details, _) => rng::below(&mut self.current.details, bound),
            (_, Some(game_rng)) => rng::below(game_rng, bound),
            (Chooser::Run(Generator::Mulberry32), _) => self
                .streams
                .seed_state(self.current.seed)
                .mulberry32
                .below(bound),
            _ => ((self.unit_on_others() * bound as f64) as u64).min(bound - 1),
        }
    }

    #[inline(never)]
    fn unit_on_others(&mut self) -> f64 {
        let OpenStream { seed, balatro, .. } = self.current;
        match (self.chooser, &mut self.game_rng) {
            (Chooser::Details, _) => rng::unit(&mut self.current.details),
            (_, Some(game_rng)) => rng::unit(game_rng),
            (Chooser::Run(Generator::Mulberry32), _) => {
                self.streams.seed_state(seed).mulberry32.unit()
            }
            _ => self.streams.seed_state(seed).balatro[balatro].next_unit(),
        }
    }
}

/// The choices of the stream in use. Only the default generator is inlined.
impl ChoiceRng for Dice<'_> {
    #[inline(always)]
    fn below(&mut self, bound: u64) -> u64 {
        if self.chooser == KEYED {
            return rng::below(&mut self.current.choices, bound);
        }
        std::hint::cold_path();
        self.below_on_others(bound)
    }

    #[inline(always)]
    fn unit(&mut self) -> f64 {
        if self.chooser == KEYED {
            return rng::unit(&mut self.current.choices);
        }
        std::hint::cold_path();
        self.unit_on_others()
    }
}
