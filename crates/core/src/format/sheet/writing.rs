//! Spells a cell of a CSV file so that a spreadsheet keeps it. A spreadsheet reads each cell as if it
//! were typed: `2-5` and `1/50` become dates, and `007` becomes 7.

#![allow(missing_docs, reason = "only `internal` exports these")]

use super::{
    checks,
    columns::SheetColumn::{self, Amount, Chance, Die, Rolls, Scale, Weight, When},
    numbers::with_decimal_mark,
};
use crate::diagnostic::characters::normalize_symbols;

/// `decimal_mark` is the sheet's, if it has one. The result reads as `text` does.
pub fn kept_cell(text: &str, column: SheetColumn, decimal_mark: Option<char>) -> String {
    if column == When {
        return text.to_owned();
    }
    if !column.holds_numbers() && column != Die {
        return kept_text(text);
    }
    let text = decimal_mark.map_or(text.to_owned(), |mark| with_decimal_mark(text, mark));
    match column {
        Amount | Rolls | Die => rejoined(&text, '-', "~"),
        Chance | Weight | Scale => rejoined(&text, '/', " in "),
        _ => None,
    }
    .unwrap_or(text)
}

/// For a cell of a report, which may be a figure or a name.
pub fn kept_output(text: &str) -> String {
    let digits = text.trim_start_matches('-').trim_end_matches('%');
    let has_leading_zero =
        digits.starts_with('0') && digits[1..].starts_with(|c: char| c.is_ascii_digit());
    let is_figure =
        (digits.parse::<f64>().is_ok() && !has_leading_zero) || ["true", "false"].contains(&text);
    if is_figure {
        text.to_owned()
    } else {
        kept_text(text)
    }
}

/// The reader takes the apostrophe away again.
pub fn kept_text(text: &str) -> String {
    match checks::would_be_converted(text) {
        true => format!("'{text}"),
        false => text.to_owned(),
    }
}

/// Puts `kept` in place of the `sign` between two numbers.
fn rejoined(text: &str, sign: char, kept: &str) -> Option<String> {
    let text = normalize_symbols(text);
    let (first, last) = text.split_once(sign)?;
    let sides = [first.trim(), last.trim()];
    let is_number = |side: &&str| {
        side.starts_with(|c: char| c.is_ascii_digit())
            && side.chars().all(|c| c.is_ascii_digit() || ".,".contains(c))
    };
    sides.iter().all(is_number).then(|| sides.join(kept))
}
