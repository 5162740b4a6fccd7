//! Writes a number in the spelling of the value that it replaces.

use bevy_loot_core::{
    format::parse_number,
    internal::{Problem, normalize_symbols},
};

use super::sheet::NumberStyle;

/// The keys whose value is a percentage, if there is no old value to follow.
const CHANCES: [&str; 6] = [
    "chance",
    "base",
    "step",
    "featured",
    "chance_min",
    "chance_max",
];

pub(super) fn respell(
    key: &str,
    old: &str,
    number: f64,
    style: NumberStyle,
) -> Result<String, Problem> {
    if !number.is_finite() || number < 0.0 {
        let message = format!("`{number}` is not a number that is 0 or more");
        return Err(Problem::new(message));
    }
    let old = normalize_symbols(old).to_lowercase();
    let style = NumberStyle {
        has_decimal_comma: style.has_decimal_comma && !old.contains('.'),
        ..style
    };
    let decimal = |number: f64| style.decimal(rounded(number));
    let plain = old.trim_start_matches('~').replace(',', ".");
    for (sign, whole) in [('%', 100.0), ('‰', 1000.0)] {
        if let Some(digits) = plain.strip_suffix(sign).filter(|text| is_number(text)) {
            let space = &digits[digits.trim_end().len()..];
            return Ok(format!("{}{space}{sign}", decimal(number * whole)));
        }
    }
    for sign in ["/", "in", "out of"] {
        if let Some((hits, out_of)) = plain.split_once(sign)
            && is_number(hits)
            && is_number(out_of)
        {
            let joiner = &plain[hits.trim_end().len()..plain.len() - out_of.trim_start().len()];
            let (hits, out_of) = fraction(number, hits.trim(), out_of.trim());
            return Ok(format!("{}{joiner}{}", decimal(hits), decimal(out_of)));
        }
    }
    Ok(if style.is_one_in && is_short(1.0 / number) {
        decimal(1.0 / number)
    } else if style.is_one_in {
        let (hits, out_of) = lowest_terms(number);
        format!("{hits} in {out_of}")
    } else if let Some(out_of) = style.out_of {
        decimal(number * out_of)
    } else if CHANCES.contains(&key) && !is_number(&plain) {
        format!("{}%", decimal(number * 100.0))
    } else {
        decimal(number)
    })
}

/// Commas have become points by now, so `1.048.576` is a number too.
fn is_number(text: &str) -> bool {
    !text.contains(['%', '/']) && parse_number(&text.replace('.', "")).is_ok()
}

/// Removes float error, as in 0.07 × 100 = 7.000000000000001.
fn rounded(number: f64) -> f64 {
    format!("{:.13e}", number.abs()).parse().unwrap_or(number)
}

/// Whether it has at most two decimals.
fn is_short(number: f64) -> bool {
    rounded(number * 100.0).fract() == 0.0
}

/// Terraria's luck needs whole numbers, so there are decimals only if the old fraction had them.
fn fraction(number: f64, old_hits: &str, old_out_of: &str) -> (f64, f64) {
    if let Ok(out_of) = old_out_of.parse::<u32>().map(f64::from)
        && (old_hits != "1" || number == 0.0)
        && rounded(number * out_of).fract() == 0.0
    {
        return (number * out_of, out_of);
    }
    let decimals = old_out_of.rsplit_once('.').map(|(_, digits)| digits.len());
    // Three digits follow a thousands separator.
    if decimals.is_some_and(|count| count != 3) && is_short(1.0 / number) {
        return (1.0, 1.0 / number);
    }
    lowest_terms(number)
}

/// The simplest fraction that equals `number` but for float error, from its continued fraction.
fn lowest_terms(number: f64) -> (f64, f64) {
    let mut before = (1.0, 0.0);
    let mut best = (number.floor(), 1.0);
    let mut rest = number.fract();
    while (best.0 / best.1 - number).abs() > number * 1e-13 && rest > 0.0 {
        let whole = rest.recip().floor();
        rest = rest.recip().fract();
        (before, best) = (best, (whole * best.0 + before.0, whole * best.1 + before.1));
    }
    best
}
