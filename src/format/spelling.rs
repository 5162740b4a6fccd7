//! What the spellings of chances, weights and counts mean.

use super::{Problem, Value};
use crate::{Limit, fraction::Fraction};

/// A written value: a constant, or text for the formula parser.
#[derive(Debug, PartialEq)]
pub(crate) enum Spelled<'a, T> {
    Constant(T),
    Formula(&'a str),
}

/// A constant chance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct WrittenChance {
    pub(crate) value: Fraction,
    /// Set if it was written with two whole numbers, which Terraria's luck needs unreduced.
    pub(crate) as_odds: Option<WholeOdds>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct WholeOdds {
    pub(crate) hits: u64,
    pub(crate) out_of: u64,
}

/// Whole numbers from `min` to `max`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Span {
    pub(crate) min: u64,
    pub(crate) max: u64,
}

impl Span {
    pub(crate) const fn exactly(count: u64) -> Self {
        Self { min: count, max: count }
    }

    /// How many numbers it holds.
    pub(crate) fn width(self) -> u64 {
        self.max - self.min + 1
    }
}

/// How a constant was written.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Bare,
    Percent,
    Quotient(Option<WholeOdds>),
}

fn number(text: &str) -> Option<Fraction> {
    Fraction::from_decimal(text.trim())
}

/// A number whose commas, if any, group thousands.
fn grouped_number(text: &str) -> Option<Fraction> {
    let mut groups = text.trim().split('.').next()?.split(',');
    let leading = groups.next()?;
    let grouped = (1..=3).contains(&leading.len()) && !leading.starts_with('0') && groups.all(|group| group.len() == 3);
    let decimals_are_plain = text.split_once('.').is_none_or(|(_, decimals)| !decimals.contains(','));
    if grouped && decimals_are_plain { number(&text.replace(',', "")) } else { number(text) }
}

fn constant(value: &Value) -> Result<Spelled<'_, (Fraction, Form)>, Problem> {
    let text = match value {
        Value::Number(bare) => {
            let problem = || Problem::new(format!("`{bare}` is not a number from 0 up"));
            return Ok(Spelled::Constant((Fraction::from_written(*bare).ok_or_else(problem)?, Form::Bare)));
        }
        Value::Text(text) => text,
    };
    let share = |sign: char, whole: u64| number(text.trim_end().strip_suffix(sign)?)?.over(Fraction::whole(whole));
    if let Some(bare) = number(text) {
        return Ok(Spelled::Constant((bare, Form::Bare)));
    }
    if let Some(share) = share('%', 100).or_else(|| share('‰', 1000)) {
        return Ok(Spelled::Constant((share, Form::Percent)));
    }
    if let Some((above, below)) = text.split_once('/').or_else(|| text.split_once(" in "))
        && let (Some(above), Some(below)) = (number(above), grouped_number(below))
    {
        let quotient = above.over(below).ok_or_else(|| Problem::new(format!("`{text}` divides by zero")))?;
        let odds = above.as_whole().zip(below.as_whole()).map(|(hits, out_of)| WholeOdds { hits, out_of });
        return Ok(Spelled::Constant((quotient, Form::Quotient(odds))));
    }
    Ok(Spelled::Formula(text))
}

pub(crate) fn chance(value: &Value) -> Result<Spelled<'_, WrittenChance>, Problem> {
    let (chance, form) = match constant(value)? {
        Spelled::Constant(constant) => constant,
        Spelled::Formula(text) => return Ok(Spelled::Formula(text)),
    };
    if chance.to_f64() > 1.0 {
        let problem = Problem::new(format!("a chance of `{value}` is more than 100%"));
        return Err(match form {
            Form::Bare if chance.to_f64() <= 100.0 => problem.help(format!("write \"{value}%\" or \"1/{value}\"")),
            Form::Bare => problem.help(format!("for one in {value}, write \"1/{value}\"")),
            _ => problem.help("to drop more than once, use `rolls`"),
        });
    }
    let as_odds = if let Form::Quotient(odds) = form { odds } else { None };
    Ok(Spelled::Constant(WrittenChance { value: chance, as_odds }))
}

pub(crate) fn weight(value: &Value) -> Result<Spelled<'_, Fraction>, Problem> {
    match constant(value)? {
        Spelled::Constant((_, Form::Percent)) => {
            Err(Problem::new(format!("weights are relative, so `{value}` would not be that share"))
                .help("for absolute shares, use `round_table` and give each entry a `chance`"))
        }
        _ => factor(value),
    }
}

/// A `scale`.
pub(crate) fn factor(value: &Value) -> Result<Spelled<'_, Fraction>, Problem> {
    Ok(match constant(value)? {
        Spelled::Constant((factor, _)) => Spelled::Constant(factor),
        Spelled::Formula(text) => Spelled::Formula(text),
    })
}

/// An `amount` or `rolls`, of at most `limit`.
pub(crate) fn count(value: &Value, limit: Limit) -> Result<Spelled<'_, Span>, Problem> {
    let written = match value {
        Value::Text(text) if text.trim_start().starts_with('=') => return Ok(Spelled::Formula(text)),
        _ => value.to_string(),
    };
    let ends = ["..=", "-", "~"].iter().find_map(|dash| written.split_once(dash));
    let (min, max) = ends.unwrap_or((&written, &written));
    let (Some(min), Some(max)) = (number(min), number(max)) else {
        return Err(Problem::new(format!("`{written}` is not a whole number from 0 up, or a range"))
            .help("write 3 or \"2-5\"; a formula starts with `=`, as in \"=level * 2\""));
    };
    if max.to_f64() > limit.max() as f64 {
        return Err(Problem::past(limit));
    }
    if min.to_f64() > max.to_f64() {
        let swapped = format!("write \"{}-{}\"", max.to_f64(), min.to_f64());
        return Err(Problem::new(format!("the range `{written}` runs backwards")).help(swapped));
    }
    match min.as_whole().zip(max.as_whole()) {
        Some((min, max)) => Ok(Spelled::Constant(Span { min, max })),
        None => Err(Problem::new(format!("`{written}` is not a whole number"))
            .help("for a drop that comes only sometimes, use `chance`")),
    }
}
