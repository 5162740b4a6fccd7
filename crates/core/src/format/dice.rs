//! Dice, such as `2d6+1`.

use std::sync::OnceLock;

use super::{spelling::Span, value::Value};
use crate::{
    Limit,
    diagnostic::{Problem, characters::normalize_symbols},
};

const MAX_DICE: u64 = 100;
/// This keeps the list of every total short.
const MAX_SUM: u64 = 10_000;

/// The sum of `count` dice, times `multiplier`, plus `bonus`. A total below 0 counts as 0.
#[derive(Debug)]
pub(crate) struct DiceRoll {
    pub(crate) count: u64,
    pub(crate) sides: u64,
    multiplier: u64,
    bonus: i64,
    chances: OnceLock<Vec<(u64, f64)>>,
}

impl DiceRoll {
    /// Parses `d6`, `2d6+1` or `3d6x10`. `None` if the value does not start like dice.
    pub(crate) fn parse(value: &Value, limit: Limit) -> Option<Result<Self, Problem>> {
        let written = value.to_string();
        let text = normalize_symbols(&written).to_ascii_lowercase();
        let (count, rest) = text.trim().split_once('d')?;
        let is_count = count.trim().bytes().all(|byte| byte.is_ascii_digit());
        if !is_count || !rest.trim_start().starts_with(|c: char| c.is_ascii_digit()) {
            return None;
        }
        let Some(dice) = Self::from_parts(count.trim(), rest) else {
            let problem = Problem::new(format!("`{written}` is not a roll of dice"));
            return Some(Err(
                problem.help("write it like \"2d6\", \"2d6+1\" or \"3d6x10\"")
            ));
        };
        Some(dice.validate(limit).map(|()| dice))
    }

    fn from_parts(count: &str, rest: &str) -> Option<Self> {
        let (rest, bonus) = match rest.find(['+', '-']) {
            Some(sign) => {
                let size = i64::from(rest[sign + 1..].trim().parse::<u32>().ok()?);
                let is_negative = rest[sign..].starts_with('-');
                (&rest[..sign], if is_negative { -size } else { size })
            }
            None => (rest, 0),
        };
        let (sides, multiplier) = rest.split_once(['x', '*', '×']).unwrap_or((rest, "1"));
        Some(Self {
            count: if count.is_empty() {
                1
            } else {
                count.parse().ok()?
            },
            sides: sides.trim().parse().ok()?,
            multiplier: multiplier.trim().parse::<u32>().ok()?.into(),
            bonus,
            chances: OnceLock::new(),
        })
    }

    fn validate(&self, limit: Limit) -> Result<(), Problem> {
        if self.count == 0 || self.sides == 0 || self.multiplier == 0 {
            return Err(Problem::new(
                "dice need a count, sides and a multiplier of at least 1",
            ));
        }
        if self.count > MAX_DICE || self.count.saturating_mul(self.sides) > MAX_SUM {
            let message =
                format!("there can be at most {MAX_DICE} dice, which add up to at most {MAX_SUM}");
            return Err(
                Problem::new(message).help("use a multiplier, as in \"3d6x1000\", or a range")
            );
        }
        if self.span().max > limit.max() {
            return Err(Problem::exceeds(limit));
        }
        Ok(())
    }

    /// The result, if the dice add up to `sum`.
    pub(crate) fn total(&self, sum: u64) -> u64 {
        (sum * self.multiplier).saturating_add_signed(self.bonus)
    }

    pub(crate) fn span(&self) -> Span {
        Span {
            min: self.total(self.count),
            max: self.total(self.count * self.sides),
        }
    }

    /// The total of each sum, rising, with its chance.
    pub(crate) fn chances(&self) -> &[(u64, f64)] {
        self.chances.get_or_init(|| {
            let sides = self.sides as usize;
            // By how much the sum exceeds the number of dice.
            let mut by_excess = vec![1.0];
            for _ in 0..self.count {
                let mut next = vec![0.0; by_excess.len() + sides - 1];
                for (excess, chance) in by_excess.iter().enumerate() {
                    for target in &mut next[excess..excess + sides] {
                        *target += chance / sides as f64;
                    }
                }
                by_excess = next;
            }
            (self.count..)
                .map(|sum| self.total(sum))
                .zip(by_excess)
                .collect()
        })
    }
}
