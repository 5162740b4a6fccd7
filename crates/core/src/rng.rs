//! Seeds and generators. A seed gives the same results on every platform and in every release.

mod balatro;
mod keyed;
mod mulberry32;
mod seed;
mod uniform;

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

pub use self::{balatro::Balatro, keyed::Keyed, mulberry32::Mulberry32, seed::Seed};
pub(crate) use self::{
    keyed::StreamKey,
    uniform::{below, unit},
};

/// Which generator makes a roll's choices. Amounts and props always use separate [`Keyed`] streams.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(
    feature = "bevy",
    derive(bevy_reflect::Reflect),
    type_path = "bevy_loot::rng"
)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Generator {
    /// An independent stream for each table, player and source: [`Keyed`].
    #[default]
    Keyed,
    /// One stream for every choice, to match Python and TypeScript tools: [`Mulberry32`].
    Mulberry32,
    /// The streams of the game Balatro, bit for bit: [`Balatro`].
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
        let known = Self::ALL
            .iter()
            .find(|generator| generator.name().eq_ignore_ascii_case(name));
        known
            .copied()
            .ok_or_else(|| UnknownGenerator(name.to_owned()))
    }
}
