//! The default generator.

use std::convert::Infallible;

use rand_core::{TryRng, utils::fill_bytes_via_next_word};

use super::{seed::Seed, uniform};
use crate::support::hash::{hash_text, mix};

const GOLDEN_GAMMA: u64 = 0x9E37_79B9_7F4A_7C15;

/// SplitMix64, restarted for each roll from the seed, the stream and the number of the roll.
///
/// No roll depends on how many numbers an earlier one took. It is not cryptographic.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Keyed {
    state: u64,
}

/// A hash of a stream's name, its recipient's id and its source's id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct StreamKey(u64);

impl StreamKey {
    pub(crate) const MIN: Self = Self(0);
    pub(crate) const MAX: Self = Self(u64::MAX);

    #[inline]
    pub(crate) fn low_bits(self) -> usize {
        self.0 as usize
    }

    #[inline]
    pub(crate) fn with_seed(self, seed: u64) -> u64 {
        mix(seed.rotate_left(32) ^ self.0)
    }

    /// Takes the hashes of the three texts.
    #[inline]
    pub(crate) fn new(name: u64, recipient: Option<u64>, source: Option<u64>) -> Self {
        let add_id = |key: u64, id: Option<u64>, role: u64| {
            id.map_or(key, |id| mix(mix(key.wrapping_add(role)) ^ id))
        };
        Self(add_id(add_id(name, recipient, 1), source, 2))
    }
}

impl Keyed {
    /// For a field that is set before its first use.
    pub(crate) const UNSET: Self = Self { state: 0 };

    /// The generator for the choices of roll number `roll` (from 0) of a stream, when nobody has a
    /// `LootId`.
    pub fn new(seed: impl Into<Seed>, stream: &str, roll: u64) -> Self {
        Self::for_roll(
            seed.into().key(),
            StreamKey::new(hash_text(stream), None, None),
            roll,
        )
    }

    #[inline]
    pub(crate) fn for_roll(seed: u64, stream: StreamKey, roll: u64) -> Self {
        let start = stream.with_seed(seed);
        Self {
            state: mix(start.wrapping_add(roll.wrapping_mul(GOLDEN_GAMMA))),
        }
    }

    /// A uniform number below `bound`, which uses no output if `bound` is 1.
    ///
    /// It has no branch, because the processor cannot predict which amount is rolled next.
    #[inline(always)]
    pub(crate) fn below_branchless(&mut self, bound: u64) -> u64 {
        let before = self.state;
        let ticket = uniform::below(self, bound);
        self.state = std::hint::select_unpredictable(bound > 1, self.state, before);
        ticket
    }

    /// The stream for amounts and props that goes with a roll's choices.
    #[inline]
    pub(crate) fn details(&self) -> Self {
        Self {
            state: self.state ^ 0x6A09_E667_F3BC_C908,
        }
    }
}

impl TryRng for Keyed {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok((self.try_next_u64()? >> 32) as u32)
    }

    #[inline]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        self.state = self.state.wrapping_add(GOLDEN_GAMMA);
        Ok(mix(self.state))
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        fill_bytes_via_next_word(bytes, || self.try_next_u64())
    }
}
