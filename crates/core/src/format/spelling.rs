//! Parses the ways to write a chance, a weight or a count, such as `1 in 50` and `2-5`.

#![allow(missing_docs, reason = "only `internal` exports these")]

use super::{numeral, value::Value};
use crate::{
    Limit,
    diagnostic::{Problem, characters},
    model::fraction::Fraction,
};

/// A written value: a constant, or text for the formula parser.
#[derive(Debug, PartialEq)]
pub enum Spelled<'a, T> {
    Constant(T),
    Formula(&'a str),
}

/// A constant chance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct WrittenChance {
    pub(crate) value: Fraction,
    /// Set if it was written with two whole numbers. Terraria's luck needs them unreduced.
    pub(crate) as_odds: Option<WholeOdds>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct WholeOdds {
    pub(crate) hits: u64,
    pub(crate) out_of: u64,
}

/// Whole numbers from `min` to `max`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    pub min: u64,
    pub max: u64,
}

impl Span {
    pub(crate) const fn exactly(count: u64) -> Self {
        Self {
            min: count,
            max: count,
        }
    }

    /// How many numbers it holds.
    pub(crate) fn width(self) -> u64 {
        self.max - self.min + 1
    }
}

/// The text that can separate the ends of a range.
const RANGE_SEPARATORS: [&str; 4] = ["..=", "-", "~", "to"];

/// How a constant was written.
#[derive(Clone, Copy, PartialEq)]
enum Notation {
    Bare,
    Percent,
    Quotient(Option<WholeOdds>),
}

fn constant(value: &Value) -> Result<Spelled<'_, (Fraction, Notation)>, Problem> {
    let written = match value {
        Value::Number(bare) => {
            let problem = || Problem::new(format!("`{bare}` is not a number that is 0 or more"));
            return Ok(Spelled::Constant((
                Fraction::from_written(*bare).ok_or_else(problem)?,
                Notation::Bare,
            )));
        }
        Value::Text(text) => text,
    };
    let normalized = characters::normalize_symbols(written).to_ascii_lowercase();
    // Wikis mark a rounded rate with `~`.
    let text = normalized.trim_start_matches(['~', ' ']);
    let (digits, divisor, notation) = match (text.strip_suffix('%'), text.strip_suffix('‰')) {
        (Some(digits), _) => (digits, 100, Notation::Percent),
        (_, Some(digits)) => (digits, 1000, Notation::Percent),
        _ => (text, 1, Notation::Bare),
    };
    if numeral::has_ambiguous_comma(digits) {
        return Err(ambiguous(
            written,
            &text.replace(',', ""),
            &text.replace(',', "."),
        ));
    }
    if let Some(share) =
        numeral::parse(digits).and_then(|number| number.over(Fraction::whole(divisor)))
    {
        return Ok(Spelled::Constant((share, notation)));
    }
    if let Some((numerator, denominator)) = ["/", "in", "out of"]
        .iter()
        .find_map(|sign| text.split_once(sign))
        && let (Some(numerator), Some(denominator)) =
            (numeral::parse(numerator), numeral::parse(denominator))
    {
        let quotient = numerator
            .over(denominator)
            .ok_or_else(|| Problem::new(format!("`{written}` divides by zero")))?;
        let odds = numerator
            .as_whole()
            .zip(denominator.as_whole())
            .map(|(hits, out_of)| WholeOdds { hits, out_of });
        return Ok(Spelled::Constant((quotient, Notation::Quotient(odds))));
    }
    reject_common_mistakes(written, text)?;
    Ok(Spelled::Formula(written))
}

/// Rejects text that the formula parser would misread, or reject with an unhelpful message.
fn reject_common_mistakes(written: &str, text: &str) -> Result<(), Problem> {
    if let Some((numerator, denominator)) = text.split_once(':')
        && let (Some(hits), Some(misses)) = (numeral::parse(numerator), numeral::parse(denominator))
    {
        let hits = hits.to_f64();
        let misses = misses.to_f64();
        return Err(ambiguous(
            written,
            &format!("{hits}/{misses}"),
            &format!("{hits}/{}", hits + misses),
        ));
    }
    let is_number = |part: &str| numeral::parse(part.trim().trim_end_matches(['%', '‰'])).is_some();
    let is_end = |part: &str| part.split('/').all(is_number);
    let mut halves = RANGE_SEPARATORS
        .iter()
        .chain(&[".."])
        .filter_map(|sign| text.split_once(sign));
    if halves.any(|(low, high)| is_end(low) && is_end(high)) {
        return Err(Problem::new(format!(
            "`{written}` is a range, where one number is needed"
        ))
        .help("only `amount` and `rolls` take a range; to subtract, start with `=`"));
    }
    let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    if text.split('-').map(str::len).eq([4, 2, 2]) && text.split('-').all(is_digits) {
        return Err(Problem::new(format!(
            "`{written}` is a date, where a number is needed"
        )));
    }
    Ok(())
}

pub(super) fn ambiguous(written: &str, one: &str, other: &str) -> Problem {
    Problem::new(format!(
        "`{written}` is ambiguous: it could mean {one} or {other}"
    ))
    .help(format!("write \"{one}\" or \"{other}\""))
}

pub(crate) fn chance(value: &Value) -> Result<Spelled<'_, WrittenChance>, Problem> {
    let (chance, notation) = match constant(value)? {
        Spelled::Constant(constant) => constant,
        Spelled::Formula(text) => return Ok(Spelled::Formula(text)),
    };
    if chance.to_f64() > 1.0 {
        let problem = Problem::new(format!("a chance of `{value}` is more than 100%"));
        return Err(match notation {
            Notation::Bare if chance.to_f64() <= 100.0 => {
                problem.help(format!("write \"{value}%\" or \"1/{value}\""))
            }
            Notation::Bare => problem.help(format!("for one in {value}, write \"1/{value}\"")),
            _ => problem.help("to drop more than once, use `rolls`"),
        });
    }
    let as_odds = match notation {
        Notation::Quotient(odds) => odds,
        Notation::Bare | Notation::Percent => None,
    };
    Ok(Spelled::Constant(WrittenChance {
        value: chance,
        as_odds,
    }))
}

pub(crate) fn weight(value: &Value) -> Result<Spelled<'_, Fraction>, Problem> {
    match constant(value)? {
        Spelled::Constant((_, Notation::Percent)) => Err(Problem::new(format!(
            "weights are relative, so `{value}` would not be that share"
        ))
        .help("for absolute shares, use `round_table` and give each entry a `chance`")),
        _ => factor(value),
    }
}

/// Parses a `scale`.
pub(crate) fn factor(value: &Value) -> Result<Spelled<'_, Fraction>, Problem> {
    Ok(match constant(value)? {
        Spelled::Constant((factor, _)) => Spelled::Constant(factor),
        Spelled::Formula(text) => Spelled::Formula(text),
    })
}

/// Parses an `amount` or `rolls` of at most `limit`.
pub fn count(value: &Value, limit: Limit) -> Result<Spelled<'_, Span>, Problem> {
    let written = value.to_string();
    let text = characters::normalize_symbols(&written).to_ascii_lowercase();
    if let Value::Text(formula) = value
        && text.starts_with('=')
    {
        return Ok(Spelled::Formula(formula));
    }
    if let Some((low, high)) = ambiguous_pair(&text) {
        return Err(ambiguous(
            &written,
            &format!("{low}{high}"),
            &format!("{low}-{high}"),
        ));
    }
    let ends = RANGE_SEPARATORS
        .iter()
        .find_map(|sign| text.split_once(sign));
    let (min, max) = ends.unwrap_or((&text, &text));
    let (Some(min), Some(max)) = (numeral::parse(min), numeral::parse(max)) else {
        let help = match text.split_once("..").or_else(|| text.split_once(',')) {
            Some((min, max)) if numeral::parse(min).and(numeral::parse(max)).is_some() => {
                format!(
                    "for a range with both ends included, write \"{}-{}\"",
                    min.trim(),
                    max.trim()
                )
            }
            _ => "write 3, \"2-5\" or \"2d6\"; a formula starts with `=`, as in \"=level * 2\""
                .to_owned(),
        };
        return Err(Problem::new(format!(
            "`{written}` is not a range or a whole number that is 0 or more"
        ))
        .help(help));
    };
    if max.to_f64() > limit.max() as f64 {
        return Err(Problem::exceeds(limit));
    }
    if min.to_f64() > max.to_f64() {
        let swapped = format!("write \"{}-{}\"", max.to_f64(), min.to_f64());
        return Err(Problem::new(format!("the range `{written}` is backwards")).help(swapped));
    }
    match min.as_whole().zip(max.as_whole()) {
        Some((min, max)) => Ok(Spelled::Constant(Span { min, max })),
        None => Err(Problem::new(format!("`{written}` is not a whole number"))
            .help("for a drop that comes only sometimes, use `chance`")),
    }
}

/// The halves of a count such as `100,200`, which may be one number or the ends of a range.
pub(super) fn ambiguous_pair(text: &str) -> Option<(&str, &str)> {
    let mark = [',', ' ']
        .into_iter()
        .find(|mark| numeral::remove_thousands(text, *mark).is_some())?;
    text.split_once(mark)
        .filter(|(_, high)| high.len() == 3 && !high.starts_with('0'))
}
