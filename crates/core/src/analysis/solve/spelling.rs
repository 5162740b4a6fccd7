//! Keeps an answer in the spelling of the value that it replaces.

use crate::{
    diagnostic::characters::normalize_symbols,
    format::{Value, parse_number},
};

/// How far past the goal a value may go, if that makes it simpler to read.
const SLACK: f64 = 0.05;

#[derive(Clone, Debug)]
pub(super) enum Spelling {
    /// `0.25`, or `3` if it is whole.
    Bare { is_whole: bool },
    /// `25%` or `250‰`.
    Share { sign: char, whole: f64 },
    /// `1/4` or `1 in 4`.
    Quotient {
        joiner: String,
        /// The denominator of `25/1000`, which the file's other chances may share.
        out_of: Option<f64>,
        /// Whether it is like `1/103.2`.
        has_decimals: bool,
    },
}

impl Spelling {
    pub(super) const PERCENT: Self = Self::Share {
        sign: '%',
        whole: 100.0,
    };

    /// `None` for a formula.
    pub(super) fn of(written: &Value) -> Option<Self> {
        let number = number_of(written)?;
        let text = normalize_symbols(&written.to_string()).to_lowercase();
        for (sign, whole) in [('%', 100.0), ('‰', 1000.0)] {
            if text.ends_with(sign) {
                return Some(Self::Share { sign, whole });
            }
        }
        let mut signs = ["/", "in", "out of"].into_iter();
        let Some((hits, out_of)) = signs.find_map(|sign| text.split_once(sign)) else {
            let is_whole = number.fract() == 0.0;
            return Some(Self::Bare { is_whole });
        };
        let joiner = &text[hits.trim_end().len()..text.len() - out_of.trim_start().len()];
        let [hits, out_of] = [hits, out_of].map(|part| parse_number(part.trim()).ok());
        Some(Self::Quotient {
            joiner: joiner.to_owned(),
            out_of: out_of.filter(|own| hits != Some(1.0) && own.fract() == 0.0),
            has_decimals: out_of.is_some_and(|own| own.fract() != 0.0),
        })
    }

    pub(super) fn value(&self, number: f64) -> Value {
        Value::Text(match self {
            Self::Bare { .. } => return Value::Number(number),
            Self::Share { sign, whole } => format!("{}{sign}", rounded(number * whole)),
            Self::Quotient {
                joiner,
                out_of,
                has_decimals,
            } => {
                let (hits, out_of) = match *out_of {
                    Some(out_of) if is_whole(number * out_of) => (number * out_of, out_of),
                    _ if *has_decimals && is_whole(100.0 / number) => (1.0, 1.0 / number),
                    _ => simplest_between(number * (1.0 - 1e-13), number * (1.0 + 1e-13)),
                };
                format!("{}{joiner}{}", rounded(hits), rounded(out_of))
            }
        })
    }

    /// Values that are simpler in this spelling than `met`, and hardly further from `missed`. The
    /// best comes first. None of them is known to meet the goal.
    pub(super) fn simpler(&self, met: f64, missed: f64) -> Vec<f64> {
        let is_rising = met > missed;
        let far = met * if is_rising { 1.0 + SLACK } else { 1.0 - SLACK };
        let (low, high) = (missed.min(far), missed.max(far));
        // The first two whole numbers past `missed`, on a scale that rises with the value or falls.
        let steps = |at_missed: f64, rises: bool| {
            if rises == is_rising {
                [1.0, 2.0].map(|step| at_missed.floor() + step)
            } else {
                [1.0, 2.0].map(|step| at_missed.ceil() - step)
            }
        };
        let mut values = Vec::new();
        match self {
            Self::Bare { is_whole: true } => values.extend(steps(missed, true)),
            Self::Bare { .. } | Self::Share { .. } => {}
            Self::Quotient {
                out_of,
                has_decimals,
                ..
            } => {
                if let Some(out_of) = out_of {
                    values.extend(steps(missed * out_of, true).map(|hits| hits / out_of));
                }
                let scale = if *has_decimals { 10.0 } else { 1.0 };
                values.extend(steps(scale / missed, false).map(|own| scale / own));
                let exact = simplest_between(
                    met.min(missed) * (1.0 - 1e-13),
                    met.max(missed) * (1.0 + 1e-13),
                );
                let near = simplest_between(met.min(far), met.max(far));
                let fractions = [Some(exact).filter(|own| own.1 <= 20.0), Some(near)];
                values.extend(fractions.into_iter().flatten().map(|own| own.0 / own.1));
            }
        }
        values.retain(|value| (low..=high).contains(value) && *value != missed);
        values
    }
}

/// `number` in the unit of a header, under which the cell `bare` is `read` as `40%` or `40/10000`.
pub(super) fn in_unit(number: f64, bare: &str, read: &Value) -> Option<f64> {
    let digits = |text: &str| text.replace(['.', ','], "");
    let scaled = match (Spelling::of(read)?, read.to_string().split_once('/')) {
        (Spelling::Share { whole, .. }, _) => number * whole,
        (_, Some(("1", out_of))) if digits(out_of) == digits(bare) => 1.0 / number,
        (_, Some((_, out_of))) => number * out_of.parse::<f64>().ok()?,
        _ => return None,
    };
    Some(rounded(scaled))
}

/// The number that a constant stands for.
pub(super) fn number_of(value: &Value) -> Option<f64> {
    match value {
        Value::Number(number) => Some(*number),
        Value::Text(text) => parse_number(text).ok(),
    }
}

/// Removes float error, as in 0.07 × 100 = 7.000000000000001.
fn rounded(number: f64) -> f64 {
    format!("{number:.13e}").parse().unwrap_or(number)
}

fn is_whole(number: f64) -> bool {
    rounded(number).fract() == 0.0
}

/// The fraction with the smallest denominator from `low` to `high`, by their continued fractions.
fn simplest_between(low: f64, high: f64) -> (f64, f64) {
    if low.ceil() <= high {
        return (low.ceil(), 1.0);
    }
    let whole = low.floor();
    let (out_of, rest) = simplest_between((high - whole).recip(), (low - whole).recip());
    (whole * out_of + rest, out_of)
}
