//! Parses a number outside a file, such as in a flag or a text field, exactly as a file would.

use super::spelling::{self, Spelled};
use crate::{
    Limit,
    diagnostic::{Problem, characters::normalize_symbols, printable},
};

/// The error for text that is not a valid number. It displays the cause and how to fix it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", printable(.0))]
pub struct NumberError(pub(super) String);

/// Parses a number, which may be negative, a percentage or a fraction.
///
/// It accepts every spelling of a constant that a file does, but no formula.
///
/// ```
/// # use bevy_loot_core as bevy_loot;
/// # use bevy_loot::format::parse_number;
/// assert_eq!(parse_number("-150 %"), Ok(-1.5));
/// assert_eq!(parse_number("1 in 4"), Ok(0.25));
/// assert!(parse_number("1,500").is_err()); // It could mean 1500 or 1.5.
/// ```
pub fn parse_number(text: &str) -> Result<f64, NumberError> {
    if let Some(magnitude) = normalize_symbols(text).strip_prefix('-') {
        return Ok(0.0 - constant(text, spelling::factor(&magnitude.into()))?.to_f64());
    }
    Ok(constant(text, spelling::factor(&text.into()))?.to_f64())
}

/// Like [`parse_number`], for a chance from 0 to 1.
pub fn parse_chance(text: &str) -> Result<f64, NumberError> {
    Ok(constant(text, spelling::chance(&text.into()))?
        .value
        .to_f64())
}

/// Like [`parse_number`], for a whole number that is 0 or more, such as `10,000` or `1e6`.
pub fn parse_count(text: &str) -> Result<u64, NumberError> {
    // Plain digits may exceed the limit on an amount.
    if let Ok(count) = text.parse() {
        return Ok(count);
    }
    match spelling::count(&text.into(), Limit::Amount) {
        Ok(Spelled::Constant(range)) if range.min == range.max => Ok(range.min),
        // The advice for a file is about ranges and formulas, which do not apply here.
        _ => Err(NumberError(format!(
            "`{text}` is not one whole number (write digits only, such as 1500)"
        ))),
    }
}

fn constant<T>(text: &str, parsed: Result<Spelled<'_, T>, Problem>) -> Result<T, NumberError> {
    match parsed {
        Ok(Spelled::Constant(value)) => Ok(value),
        Ok(Spelled::Formula(_)) => Err(NumberError(format!(
            "`{text}` is not a number (write it like 2.5, 25% or 1/4)"
        ))),
        Err(Problem {
            message,
            help: Some(help),
            ..
        }) => Err(NumberError(format!("{message} ({help})"))),
        Err(problem) => Err(NumberError(problem.message)),
    }
}
