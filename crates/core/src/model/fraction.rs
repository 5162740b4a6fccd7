//! Numbers that are exact fractions where possible, and floats otherwise.

use std::hash::{Hash, Hasher};

use num_rational::Ratio;
use num_traits::{CheckedDiv, CheckedMul};

/// A number that is 0 or more. A constant in a file is exact. The result of a formula is a float,
/// and so is a product whose numerator or denominator overflows 64 bits.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Fraction {
    Exact(Ratio<u64>),
    Float(f64),
}

impl Fraction {
    pub(crate) const ZERO: Self = Self::whole(0);
    pub(crate) const ONE: Self = Self::whole(1);

    pub(crate) const fn whole(value: u64) -> Self {
        Self::Exact(Ratio::new_raw(value, 1))
    }

    /// Parses digits with at most one decimal point.
    pub(crate) fn from_decimal(text: &str) -> Option<Self> {
        let (whole, decimals) = text.split_once('.').unwrap_or((text, ""));
        let mut digits = whole.bytes().chain(decimals.bytes()).peekable();
        if digits.peek().is_none() || !digits.clone().all(|digit| digit.is_ascii_digit()) {
            return None;
        }
        let numerator = digits.try_fold(0u64, |sum, digit| {
            sum.checked_mul(10)?.checked_add(u64::from(digit - b'0'))
        });
        let denominator = u32::try_from(decimals.len())
            .ok()
            .and_then(|places| 10u64.checked_pow(places));
        match numerator.zip(denominator) {
            Some((numerator, denominator)) => Some(Self::Exact(Ratio::new(numerator, denominator))),
            None => text
                .parse()
                .ok()
                .filter(|value: &f64| value.is_finite())
                .map(Self::Float),
        }
    }

    /// Converts through the decimal digits of `value`, so that 0.1 is exactly a tenth. Returns `None`
    /// if it is negative or not finite.
    pub(crate) fn from_written(value: f64) -> Option<Self> {
        if value == 0.0 {
            Some(Self::ZERO)
        } else {
            Self::from_decimal(&value.to_string())
        }
    }

    #[inline]
    pub(crate) fn to_f64(self) -> f64 {
        match self {
            Self::Exact(ratio) => *ratio.numer() as f64 / *ratio.denom() as f64,
            Self::Float(value) => value,
        }
    }

    pub(crate) fn exact(self) -> Option<Ratio<u64>> {
        match self {
            Self::Exact(ratio) => Some(ratio),
            Self::Float(_) => None,
        }
    }

    pub(crate) fn as_whole(self) -> Option<u64> {
        self.exact()
            .filter(Ratio::is_integer)
            .map(|ratio| *ratio.numer())
    }

    pub(crate) fn is_zero(self) -> bool {
        self.to_f64() == 0.0
    }

    pub(crate) fn times(self, other: Self) -> Self {
        let exact = self
            .exact()
            .zip(other.exact())
            .and_then(|(a, b)| a.checked_mul(&b));
        exact.map_or_else(
            || Self::Float((self.to_f64() * other.to_f64()).min(f64::MAX)),
            Self::Exact,
        )
    }

    /// Divides by `other`. Returns `None` if the result is not finite.
    pub(crate) fn over(self, other: Self) -> Option<Self> {
        let exact = self
            .exact()
            .zip(other.exact())
            .and_then(|(a, b)| a.checked_div(&b));
        let float = self.to_f64() / other.to_f64();
        float
            .is_finite()
            .then(|| exact.map_or(Self::Float(float), Self::Exact))
    }

    /// Multiplies `amount` by this and rounds down. The result saturates at `u64::MAX`.
    #[inline]
    pub(crate) fn scale(self, amount: u64) -> u64 {
        match self {
            Self::Exact(ratio) if *ratio.denom() == 1 => amount.saturating_mul(*ratio.numer()),
            Self::Exact(ratio) => {
                let scaled =
                    u128::from(amount) * u128::from(*ratio.numer()) / u128::from(*ratio.denom());
                u64::try_from(scaled).unwrap_or(u64::MAX)
            }
            Self::Float(scale) => round_down_to_count(amount as f64 * scale),
        }
    }

    /// The part of `amount` times this that [`scale`](Self::scale) rounds away.
    pub(crate) fn remainder(self, amount: u64) -> Self {
        match self {
            Self::Exact(ratio) => {
                let scaled = u128::from(amount) * u128::from(*ratio.numer());
                let rest = (scaled % u128::from(*ratio.denom())) as u64;
                Self::Exact(Ratio::new(rest, *ratio.denom()))
            }
            Self::Float(scale) => {
                let scaled = amount as f64 * scale;
                // Float error alone must not add an item.
                if -round_down(-scaled) == round_down(scaled) {
                    return Self::ZERO;
                }
                Self::Float(scaled - round_down(scaled))
            }
        }
    }

    /// A denominator of 0 marks a float. Exact values are always reduced.
    fn bits(self) -> [u64; 2] {
        match self {
            Self::Exact(ratio) => [*ratio.numer(), *ratio.denom()],
            Self::Float(value) => [value.to_bits(), 0],
        }
    }
}

/// Rounds down, but allows for float error: 100 × 1.15 is slightly less than 115, and gives 115.
#[inline]
pub(crate) fn round_down(value: f64) -> f64 {
    let above = libm::ceil(value);
    if above - value <= (value.abs() * 1e-14).min(1e-6) {
        above
    } else {
        libm::floor(value)
    }
}

/// [`round_down`], as a count.
#[inline]
pub(crate) fn round_down_to_count(value: f64) -> u64 {
    if !(0.0..4e9).contains(&value) {
        std::hint::cold_path();
        return round_down(value) as u64;
    }
    // A cast is much faster than `libm`.
    let below = value as u32;
    let gap = f64::from(below + 1) - value;
    u64::from(below) + u64::from(gap <= value * 1e-14 && gap <= 1e-6)
}

impl PartialEq for Fraction {
    fn eq(&self, other: &Self) -> bool {
        self.bits() == other.bits()
    }
}

impl Eq for Fraction {}

impl Hash for Fraction {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.bits().hash(state);
    }
}
