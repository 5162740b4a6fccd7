//! The seed of a run.

use std::{fmt, sync::Arc};

#[cfg(feature = "bevy")]
use bevy_reflect::{ReflectDeserialize, ReflectSerialize};
use serde::{Deserialize, Serialize};

use crate::support::hash::hash_text;

/// A number or a text code. The number 42 and the code `"42"` are one seed; letter case matters.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(
    feature = "bevy",
    derive(bevy_reflect::Reflect),
    type_path = "bevy_loot::rng::seed",
    reflect(opaque, Clone, Debug, PartialEq, Hash, Serialize, Deserialize)
)]
#[serde(from = "String", into = "String")]
pub struct Seed {
    code: Arc<str>,
    key: u64,
}

impl Seed {
    /// A new code of 16 letters and digits, without those that look alike. That is 80 random bits.
    ///
    /// On the web it needs the feature `bevy`, which brings the browser's random numbers.
    #[cfg(any(
        feature = "bevy",
        not(all(target_family = "wasm", target_os = "unknown"))
    ))]
    pub fn random() -> Self {
        const ALPHABET: &[u8; 32] = b"23456789ABCDEFGHJKLMNPQRSTUVWXYZ";
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).expect("the system has no random numbers: give a seed");
        let letters = bytes.map(|byte| char::from(ALPHABET[usize::from(byte) % 32]));
        String::from_iter(letters).into()
    }

    /// The seed as a player would type it.
    pub fn as_str(&self) -> &str {
        &self.code
    }

    pub(crate) fn key(&self) -> u64 {
        self.key
    }

    /// A number's low 32 bits, or those of a code's hash.
    pub(crate) fn to_u32(&self) -> u32 {
        self.code.parse().unwrap_or(self.key) as u32
    }
}

impl From<&str> for Seed {
    fn from(code: &str) -> Self {
        Self {
            code: code.into(),
            key: hash_text(code),
        }
    }
}

impl From<String> for Seed {
    fn from(code: String) -> Self {
        code.as_str().into()
    }
}

macro_rules! seed_from_numbers {
    ($($number:ty),*) => {$(
        impl From<$number> for Seed {
            fn from(number: $number) -> Self {
                number.to_string().into()
            }
        }
    )*};
}

seed_from_numbers!(i32, u32, u64);

impl From<Seed> for String {
    fn from(seed: Seed) -> Self {
        seed.as_str().to_owned()
    }
}

impl fmt::Display for Seed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.code)
    }
}
