//! Balatro's named streams. Every operation is in f64 and in the game's order: do not simplify the
//! arithmetic.

use std::f64::consts::{E, PI};

use super::seed::Seed;

/// One of Balatro's streams, bit for bit. Cycles can be as short as 277,183 draws, so use it only
/// to match that game.
#[derive(Clone, Debug)]
pub struct Balatro {
    state: f64,
    hashed_seed: f64,
}

impl Balatro {
    /// The stream `name` of the run `seed`.
    pub fn new(seed: impl Into<Seed>, name: &str) -> Self {
        let seed = seed.into();
        Self {
            state: hash(&format!("{name}{seed}")),
            hashed_seed: hash(seed.as_str()),
        }
    }

    /// The next draw, from 0 up to, but not including, 1.
    pub fn next_unit(&mut self) -> f64 {
        self.state = round_to_13_decimals(fraction(2.134453429141 + self.state * 1.72431234)).abs();
        first_luajit_output((self.state + self.hashed_seed) / 2.0)
    }

    /// `None` for a stream that hashed to NaN, which never changes and which JSON cannot store.
    pub(crate) fn position(&self) -> Option<f64> {
        Some(self.state).filter(|state| !state.is_nan())
    }

    pub(crate) fn with_position(self, position: Option<f64>) -> Self {
        Self {
            state: position.unwrap_or(self.state),
            ..self
        }
    }
}

fn fraction(x: f64) -> f64 {
    x - libm::floor(x)
}

fn hash(text: &str) -> f64 {
    let step = |h: f64, (index, byte): (usize, u8)| {
        fraction(((1.1239285023 / h) * f64::from(byte)) * PI + PI * (index + 1) as f64)
    };
    text.bytes().enumerate().rev().fold(1.0, step)
}

/// Rounds as `%.13f` does in LuaJIT, with ties upward. Rounding `x * 1e13` is wrong about once in
/// 2,500 draws.
fn round_to_13_decimals(x: f64) -> f64 {
    if x.is_nan() {
        return x;
    }
    let units = (x * (1u64 << 51) as f64) as u128;
    ((units * 10_000_000_000_000 + (1 << 50)) >> 51) as f64 / 1e13
}

/// The first number from LuaJIT's Tausworthe generator after seeding it with `seed`.
fn first_luajit_output(mut seed: f64) -> f64 {
    const WORDS: [[u32; 3]; 4] = [[63, 31, 18], [58, 19, 28], [55, 24, 7], [47, 21, 8]];
    const DISCARDED_STEPS: usize = 10;
    // Platforms differ in the sign and payload of a NaN.
    const NAN_BITS: u64 = 0x7FF8_0000_0000_0000;
    let mut output = 0;
    for [k, q, s] in WORDS {
        seed = seed * PI + E;
        let mut z = if seed.is_nan() {
            NAN_BITS
        } else {
            seed.to_bits()
        };
        if z < 1 << (64 - k) {
            z += 1 << (64 - k);
        }
        for _ in 0..=DISCARDED_STEPS {
            z = (((z << q) ^ z) >> (k - s)) ^ ((z & (u64::MAX << (64 - k))) << s);
        }
        output ^= z;
    }
    (output & ((1 << 52) - 1)) as f64 / (1u64 << 52) as f64
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    fn vectors(section: &str) -> Vec<Value> {
        let all: Value =
            serde_json::from_str(include_str!("../../tests/fixtures/generators.json")).unwrap();
        all[section].as_array().unwrap().clone()
    }

    #[track_caller]
    fn assert_same(found: f64, expected: &Value) {
        let expected: f64 = expected.as_str().unwrap().parse().unwrap();
        assert!(
            found == expected || (found.is_nan() && expected.is_nan()),
            "{found} is not {expected}"
        );
    }

    #[test]
    fn streams_match_luajit() {
        for vector in vectors("streams") {
            let mut stream = Balatro::new(
                vector["seed"].as_str().unwrap(),
                vector["key"].as_str().unwrap(),
            );
            assert_same(stream.hashed_seed, &vector["hashed_seed"]);
            assert_same(stream.state, &vector["hash"]);
            for draw in 0..8 {
                assert_same(stream.next_unit(), &vector["pseudorandom"][draw]);
                assert_same(stream.state, &vector["state"][draw]);
            }
            assert_same(
                (8..1000)
                    .map(|_| stream.next_unit())
                    .fold(0.0, |_, last| last),
                &vector["pseudorandom_1000th"],
            );
        }
    }

    #[test]
    fn rounding_matches_luajit() {
        for vector in vectors("rounding") {
            assert_same(
                round_to_13_decimals(vector["x"].as_str().unwrap().parse().unwrap()),
                &vector["rounded"],
            );
        }
    }
}
