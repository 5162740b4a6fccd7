//! Seeds and generators. What a seed gives is the same on every platform and in every release.

mod balatro;
mod keyed;
mod mulberry32;
mod seed;

use std::{fmt, str::FromStr};

use rand_core::Rng;
use serde::{Deserialize, Serialize};

pub(crate) use self::keyed::StreamKey;
pub use self::{balatro::Balatro, keyed::Keyed, mulberry32::Mulberry32, seed::Seed};

/// Which generator makes a roll's choices. Amounts and props always come from [`Keyed`] streams of their own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "bevy", derive(bevy::reflect::Reflect))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Generator {
    /// An independent stream for each table, player and source: [`Keyed`].
    #[default]
    Keyed,
    /// One stream for every choice, to match Python and TypeScript tools: [`Mulberry32`].
    Mulberry32,
    /// That game's streams, bit for bit: [`Balatro`].
    Balatro,
}

impl Generator {
    /// Every generator.
    pub const ALL: &[Self] = &[Self::Keyed, Self::Mulberry32, Self::Balatro];

    /// The name that saves and the command use.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Keyed => "keyed",
            Self::Mulberry32 => "mulberry32",
            Self::Balatro => "balatro",
        }
    }
}

impl fmt::Display for Generator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A name that no [`Generator`] has.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is no generator {0:?}; the generators are keyed, mulberry32 and balatro")]
pub struct UnknownGenerator(String);

impl FromStr for Generator {
    type Err = UnknownGenerator;

    fn from_str(name: &str) -> Result<Self, UnknownGenerator> {
        let known = Self::ALL.iter().find(|generator| generator.name().eq_ignore_ascii_case(name));
        known.copied().ok_or_else(|| UnknownGenerator(name.to_owned()))
    }
}

/// A uniform integer below `bound`, by Lemire's multiply-and-reject method.
#[inline]
pub(crate) fn below<R: Rng + ?Sized>(rng: &mut R, bound: u64) -> u64 {
    // A sound generator needs this many retries less than once in 2⁶⁴ draws. A stuck one must not hang the game.
    const MOST_RETRIES: u32 = 64;
    let mut product = u128::from(rng.next_u64()) * u128::from(bound);
    if (product as u64) < bound {
        let rejected_below = bound.wrapping_neg() % bound;
        for _ in 0..MOST_RETRIES {
            if product as u64 >= rejected_below {
                break;
            }
            product = u128::from(rng.next_u64()) * u128::from(bound);
        }
    }
    (product >> 64) as u64
}

/// A uniform number from 0 up to, but not including, 1.
#[inline]
pub(crate) fn unit<R: Rng + ?Sized>(rng: &mut R) -> f64 {
    (rng.next_u64() >> 11) as f64 / (1u64 << 53) as f64
}
