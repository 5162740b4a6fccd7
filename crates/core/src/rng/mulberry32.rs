//! The generator that balance scripts in Python and TypeScript use.

use std::convert::Infallible;

use rand_core::{
    Rng, SeedableRng, TryRng,
    utils::{fill_bytes_via_next_word, next_u64_via_u32},
};
use serde::{Deserialize, Serialize};

/// Mulberry32. An output has 32 bits, so it is too coarse for totals and denominators above 2²⁴.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Mulberry32 {
    state: u32,
}

impl Mulberry32 {
    /// The state starts as the seed.
    pub const fn new(seed: u32) -> Self {
        Self { state: seed }
    }

    pub(crate) fn state(&self) -> u32 {
        self.state
    }

    /// One output, scaled and never rejected, as the scripts do it.
    #[inline]
    pub(crate) fn below(&mut self, bound: u64) -> u64 {
        ((u128::from(self.next_u32()) * u128::from(bound)) >> 32) as u64
    }

    #[inline]
    pub(crate) fn unit(&mut self) -> f64 {
        f64::from(self.next_u32()) / (1u64 << 32) as f64
    }
}

impl TryRng for Mulberry32 {
    type Error = Infallible;

    #[inline]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        self.state = self.state.wrapping_add(0x6D2B_79F5);
        let mut t = (self.state ^ (self.state >> 15)).wrapping_mul(self.state | 1);
        t ^= t.wrapping_add((t ^ (t >> 7)).wrapping_mul(t | 61));
        Ok(t ^ (t >> 14))
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        next_u64_via_u32(self)
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        fill_bytes_via_next_word(bytes, || self.try_next_u32())
    }
}

impl SeedableRng for Mulberry32 {
    type Seed = [u8; 4];

    fn from_seed(seed: [u8; 4]) -> Self {
        Self::new(u32::from_le_bytes(seed))
    }
}
