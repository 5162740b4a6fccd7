//! Turns a cell's number, as its locale wrote it, into the format's own spelling.

use std::ops::Range;

use super::{SheetColumn, columns::Unit, damage};
use crate::{
    diagnostic::{Problem, characters::plain},
    format::{
        Value,
        spelling::{self, numeral::ungrouped},
    },
};

/// What a sheet shows of its decimal mark.
#[derive(Clone, Copy)]
pub(super) struct Locale {
    separator: char,
    has_decimal_point: bool,
    has_decimal_comma: bool,
}

/// What the points and commas of one number are.
enum Marks {
    /// It has none, or they make no number.
    Unread,
    /// It can be read only one way, which shows the decimal mark.
    Clear { number: String, decimal_mark: char },
    /// As in `1,500` and `1.500`.
    Doubtful(char),
}

impl Marks {
    fn of(numeral: &str) -> Self {
        let Some(at) = numeral.rfind(['.', ',']) else {
            return Self::Unread;
        };
        let (whole, mark, decimals) = (
            &numeral[..at],
            char::from(numeral.as_bytes()[at]),
            &numeral[at + 1..],
        );
        let other = if mark == '.' { ',' } else { '.' };
        let with_decimals = |whole: &str| Self::Clear {
            number: format!("{whole}.{decimals}"),
            decimal_mark: mark,
        };
        match ungrouped(numeral, mark) {
            Some(number) if whole.contains(mark) => Self::Clear {
                number,
                decimal_mark: other,
            },
            Some(_) => Self::Doubtful(mark),
            None if decimals.is_empty() => Self::Unread,
            None if !whole.contains(['.', ',']) => with_decimals(whole),
            None => ungrouped(whole, other).map_or(Self::Unread, |whole| with_decimals(&whole)),
        }
    }
}

/// The runs of digits, points and commas in a constant. A formula has none: its commas part arguments.
fn numerals(text: &str) -> Vec<Range<usize>> {
    let is_constant = text
        .chars()
        .all(|c| c.is_ascii_digit() || ".,%‰/~-+ 'eEinINtoTO".contains(c));
    let runs = text.split(|c: char| !c.is_ascii_digit() && c != '.' && c != ',');
    let range = |run: &str| {
        let start = run.as_ptr().addr() - text.as_ptr().addr();
        start..start + run.len()
    };
    runs.filter(|run| is_constant && run.contains(['.', ',']))
        .map(range)
        .collect()
}

/// Whether a cell is `n/a` or `about 20`, which would be taken for a formula of undeclared facts.
fn is_remark(text: &str) -> bool {
    const PLACEHOLDERS: [&str; 10] = [
        "n/a", "na", "nan", "inf", "infinity", "null", "none", "tbd", "todo", "?",
    ];
    let is_phrase = text.starts_with(char::is_alphabetic)
        && text.contains(' ')
        && !text.contains(['+', '-', '*', '/', '(']);
    is_phrase
        || PLACEHOLDERS
            .iter()
            .any(|word| word.eq_ignore_ascii_case(text))
}

/// A cell without the guards that keep a spreadsheet from changing it: `'2-5` and `="2-5"`.
pub(super) fn unguarded(text: &str) -> &str {
    let quoted = text
        .strip_prefix("=\"")
        .and_then(|rest| rest.strip_suffix('"'))
        .filter(|text| !text.contains('"'));
    quoted
        .or_else(|| {
            text.strip_prefix('\'')
                .filter(|rest| rest.matches('\'').count() % 2 == 0)
        })
        .unwrap_or(text)
}

impl Locale {
    /// Learns from the sheet's weights and chances.
    pub(super) fn of<'a>(separator: char, cells: impl Iterator<Item = &'a str>) -> Self {
        let mut locale = Self {
            separator,
            has_decimal_point: false,
            has_decimal_comma: false,
        };
        for text in cells.map(plain) {
            for numeral in numerals(&text) {
                if let Marks::Clear { decimal_mark, .. } = Marks::of(&text[numeral]) {
                    locale.has_decimal_point |= decimal_mark == '.';
                    locale.has_decimal_comma |= decimal_mark == ',';
                }
            }
        }
        locale
    }

    fn decimal_mark(self) -> Option<char> {
        match (self.has_decimal_point, self.has_decimal_comma) {
            (true, true) => None,
            (false, true) => Some(','),
            (true, false) => Some('.'),
            (false, false) => (self.separator == ',').then_some('.'),
        }
    }

    pub(super) fn value(
        self,
        written: &str,
        column: SheetColumn,
        unit: Unit,
    ) -> Result<Value, Problem> {
        let written = unguarded(written);
        let mut text = plain(written).into_owned();
        if damage::is_date(&text) {
            return Err(damage::date(written, column));
        }
        if text == "-" {
            return Err(Problem::new("a dash could mean 0, or no value")
                .help("write 0, or leave the cell empty"));
        }
        if column == SheetColumn::Chance && text.eq_ignore_ascii_case("always") {
            return Ok("100%".into());
        }
        if is_remark(&text) {
            let help = "write a number, or leave the cell empty; remarks go under `note`";
            return Err(Problem::new(format!("`{written}` is not a number")).help(help));
        }
        if !text.starts_with(|c: char| c.is_ascii_digit() || ".,~+".contains(c)) {
            return Ok(written.into());
        }
        let is_count = matches!(column, SheetColumn::Amount | SheetColumn::Rolls);
        if let Some((low, high)) = spelling::doubtful_pair(&text).filter(|_| is_count) {
            return Err(spelling::ambiguous(
                written,
                &format!("{low}{high}"),
                &format!("{low}-{high}"),
            ));
        }
        text = self.respelled(&text, column, unit)?;
        let bare =
            spelling::numeral::read(text.trim_start_matches('~')).map(|number| number.to_f64());
        Ok(match (bare, unit) {
            (Some(bare), Unit::Percent) => format!("{bare}%").into(),
            (Some(bare), Unit::PerMille) => format!("{bare}‰").into(),
            (Some(bare), Unit::OneIn) => format!("1/{bare}").into(),
            (Some(bare), Unit::Plain) if !text.starts_with('~') => bare.into(),
            // A formula keeps the text between its quotes as it was typed.
            _ if text.contains(['\'', '"']) => written.into(),
            _ => text.into(),
        })
    }

    fn respelled(self, text: &str, column: SheetColumn, unit: Unit) -> Result<String, Problem> {
        let slash = text.find(['/', 'n', 'N']);
        let (mut respelled, mut copied) = (String::new(), 0);
        for bytes in numerals(text) {
            let numeral = &text[bytes.clone()];
            let number = match Marks::of(numeral) {
                Marks::Unread => continue,
                Marks::Clear { number, .. } => number,
                Marks::Doubtful(mark) => {
                    let is_divisor = slash.map_or(unit == Unit::OneIn, |slash| slash < bytes.start);
                    self.settle(numeral, mark, column, is_divisor)?
                }
            };
            respelled.extend([&text[copied..bytes.start], &number]);
            copied = bytes.end;
        }
        Ok(respelled + &text[copied..])
    }

    /// Reads a number whose one mark has three digits after it.
    fn settle(
        self,
        numeral: &str,
        mark: char,
        column: SheetColumn,
        is_divisor: bool,
    ) -> Result<String, Problem> {
        let (thousands, decimal) = (numeral.replace(mark, ""), numeral.replace(mark, "."));
        let is_whole = !matches!(column, SheetColumn::Weight | SheetColumn::Chance);
        let is_decimal = match self.decimal_mark() {
            // A thousand percent is no chance.
            _ if column == SheetColumn::Chance && !is_divisor => Some(true),
            // `1/32,768` is the format's own spelling.
            _ if is_divisor && mark == ',' => (!self.has_decimal_comma).then_some(false),
            // A German sheet may be saved with commas too, and there `1.000` is a thousand.
            Some('.') if is_whole && mark == '.' && !self.has_decimal_point => None,
            Some(known) => Some(known == mark),
            None => (is_whole && !numeral.ends_with("000")).then_some(false),
        };
        match is_decimal {
            Some(true) => Ok(decimal),
            Some(false) => Ok(thousands),
            None => {
                let help =
                    format!("write {thousands} without the mark, or {numeral}0 for the decimal");
                Err(spelling::ambiguous(numeral, &thousands, &decimal).help(help))
            }
        }
    }
}
