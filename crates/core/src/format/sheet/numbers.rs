//! Converts a number in the sheet's locale, such as `1.234,5`, to the spelling of the format.

use std::ops::Range;

use super::{
    checks,
    columns::{ColumnUnit, SheetColumn},
};
use crate::{
    diagnostic::{Problem, characters::normalize_symbols},
    format::{
        numeral::{self, remove_thousands},
        spelling,
        value::Value,
    },
};

/// The evidence for which decimal mark a sheet uses.
#[derive(Clone, Copy)]
pub struct SheetLocale {
    /// `None` in a workbook.
    separator: Option<char>,
    has_decimal_point: bool,
    has_decimal_comma: bool,
}

/// The meaning of the points and commas in one number.
enum NumberMarks {
    /// It has none, or it is not a valid number.
    Unchanged,
    /// It can be read only one way, which shows the decimal mark.
    Clear { number: String, decimal_mark: char },
    /// As in `1,500` and `1.500`.
    Ambiguous(char),
}

impl NumberMarks {
    fn of(numeral: &str) -> Self {
        let Some(at) = numeral.rfind(['.', ',']) else {
            return Self::Unchanged;
        };
        let whole = &numeral[..at];
        let mark = char::from(numeral.as_bytes()[at]);
        let decimals = &numeral[at + 1..];
        let other = if mark == '.' { ',' } else { '.' };
        let with_decimals = |whole: &str| Self::Clear {
            number: format!("{whole}.{decimals}"),
            decimal_mark: mark,
        };
        match remove_thousands(numeral, mark) {
            Some(number) if whole.contains(mark) => Self::Clear {
                number,
                decimal_mark: other,
            },
            Some(_) => Self::Ambiguous(mark),
            None if decimals.is_empty() => Self::Unchanged,
            None if !whole.contains(['.', ',']) => with_decimals(whole),
            None => remove_thousands(whole, other)
                .map_or(Self::Unchanged, |whole| with_decimals(&whole)),
        }
    }
}

/// The runs of digits, points and commas in a constant. A formula has none: its commas separate arguments.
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

/// Writes each number in a constant with this decimal mark. One with two readings stays as it is.
pub(super) fn with_decimal_mark(text: &str, mark: char) -> String {
    let mut result = text.to_owned();
    for bytes in numerals(text).into_iter().rev() {
        if let NumberMarks::Clear {
            number,
            decimal_mark,
        } = NumberMarks::of(&text[bytes.clone()])
            && decimal_mark != mark
        {
            result.replace_range(bytes, &number.replace('.', &mark.to_string()));
        }
    }
    result
}

/// Returns `true` for text such as `n/a` or `about 20`, which would otherwise be parsed as a formula.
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

/// Removes the escapes that stop a spreadsheet from changing a cell: `'2-5` and `="2-5"`.
pub fn unescape(text: &str) -> &str {
    let quoted = text
        .strip_prefix("=\"")
        .and_then(|rest| rest.strip_suffix('"'))
        .filter(|text| !text.contains('"'));
    // An odd apostrophe is an escape. A pair is the quotes of a formula's text.
    let after_apostrophe = text
        .strip_prefix('\'')
        .filter(|rest| rest.matches('\'').count() % 2 == 0);
    quoted.or(after_apostrophe).unwrap_or(text)
}

impl SheetLocale {
    /// For the text of a workbook's number, which always has a decimal point.
    pub(super) const POINT: Self = Self {
        separator: None,
        has_decimal_point: true,
        has_decimal_comma: false,
    };

    /// Detects the decimal mark from the sheet's weights and chances.
    pub(super) fn detect<'a>(
        separator: Option<char>,
        cells: impl Iterator<Item = &'a str>,
    ) -> Self {
        let mut locale = Self {
            separator,
            has_decimal_point: false,
            has_decimal_comma: false,
        };
        for text in cells.map(normalize_symbols) {
            for numeral in numerals(&text) {
                if let NumberMarks::Clear { decimal_mark, .. } = NumberMarks::of(&text[numeral]) {
                    locale.has_decimal_point |= decimal_mark == '.';
                    locale.has_decimal_comma |= decimal_mark == ',';
                }
            }
        }
        locale
    }

    /// `None` if the sheet has no sign of either mark, or has signs of both.
    pub fn decimal_mark(self) -> Option<char> {
        match (self.has_decimal_point, self.has_decimal_comma) {
            (true, true) => None,
            (false, true) => Some(','),
            (true, false) => Some('.'),
            (false, false) => (self.separator == Some(',')).then_some('.'),
        }
    }

    /// The decimal mark for a new cell. It is `None` if the sheet has both.
    pub fn mark_to_write(self) -> Option<char> {
        // With no decimals to go by: programs that put `;` between cells use the decimal comma.
        let is_unknown = !self.has_decimal_point && !self.has_decimal_comma;
        self.decimal_mark()
            .or((is_unknown && self.separator == Some(';')).then_some(','))
    }

    pub(super) fn value(
        self,
        written: &str,
        column: SheetColumn,
        unit: ColumnUnit,
    ) -> Result<Value, Problem> {
        let written = unescape(written);
        let mut text = normalize_symbols(written).into_owned();
        if checks::is_date(&text) {
            return Err(checks::date_error(written, column));
        }
        let or_empty = match column {
            SheetColumn::Chance | SheetColumn::Weight => "`always` for a row that always drops",
            _ => "leave the cell empty for the default",
        };
        if text == "-" {
            return Err(Problem::new("a dash could mean 0, or no value")
                .help(format!("write 0, or {or_empty}")));
        }
        if column == SheetColumn::Chance && text.eq_ignore_ascii_case("always") {
            return Ok("100%".into());
        }
        if is_remark(&text) {
            let help = format!("write a number, or {or_empty}; remarks go under `note`");
            return Err(Problem::new(format!("`{written}` is not a number")).help(help));
        }
        if !text.starts_with(|c: char| c.is_ascii_digit() || ".,~+".contains(c)) {
            return Ok(written.into());
        }
        let is_count = matches!(column, SheetColumn::Amount | SheetColumn::Rolls);
        if let Some((low, high)) = spelling::ambiguous_pair(&text).filter(|_| is_count) {
            return Err(spelling::ambiguous(
                written,
                &format!("{low}{high}"),
                &format!("{low}-{high}"),
            ));
        }
        text = self.normalize_marks(&text, column, unit)?;
        let bare = numeral::parse(text.trim_start_matches('~')).map(|number| number.to_f64());
        Ok(match (bare, unit) {
            (Some(bare), ColumnUnit::Percent) => format!("{bare}%").into(),
            (Some(bare), ColumnUnit::PerMille) => format!("{bare}‰").into(),
            (Some(bare), ColumnUnit::OneIn) => format!("1/{bare}").into(),
            (Some(bare), ColumnUnit::OutOf(total)) => format!("{bare}/{total}").into(),
            (Some(bare), ColumnUnit::Plain) if !text.starts_with('~') => bare.into(),
            // A formula keeps the text between its quotes as it was typed.
            _ if text.contains(['\'', '"']) => written.into(),
            _ => text.into(),
        })
    }

    /// Rewrites each number in `text` with a decimal point and no thousands separator.
    fn normalize_marks(
        self,
        text: &str,
        column: SheetColumn,
        unit: ColumnUnit,
    ) -> Result<String, Problem> {
        let slash = text.find(['/', 'n', 'N']);
        let mut result = String::new();
        let mut copied = 0;
        for bytes in numerals(text) {
            let numeral = &text[bytes.clone()];
            let number = match NumberMarks::of(numeral) {
                NumberMarks::Unchanged => continue,
                NumberMarks::Clear { number, .. } => number,
                NumberMarks::Ambiguous(mark) => {
                    let is_divisor =
                        slash.map_or(unit == ColumnUnit::OneIn, |slash| slash < bytes.start);
                    // Out of 1000 or more, a bare chance is as large as a weight can be.
                    let is_large = matches!(unit, ColumnUnit::PerMille | ColumnUnit::OutOf(1000..))
                        && numeral.len() == text.len();
                    let column = if is_large {
                        SheetColumn::Weight
                    } else {
                        column
                    };
                    self.resolve_ambiguous(numeral, mark, column, is_divisor)?
                }
            };
            result.extend([&text[copied..bytes.start], &number]);
            copied = bytes.end;
        }
        Ok(result + &text[copied..])
    }

    /// Reads a number whose one mark has three digits after it.
    fn resolve_ambiguous(
        self,
        numeral: &str,
        mark: char,
        column: SheetColumn,
        is_divisor: bool,
    ) -> Result<String, Problem> {
        let thousands = numeral.replace(mark, "");
        let decimal = numeral.replace(mark, ".");
        let is_whole = !matches!(
            column,
            SheetColumn::Weight | SheetColumn::Chance | SheetColumn::Scale
        );
        let is_decimal = match self.decimal_mark() {
            // A chance cannot be in the thousands.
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
