//! Parses a single number, which may have thousands separators.

use crate::model::fraction::Fraction;

/// Removes `mark` from `text`. Returns `None` unless it is a valid thousands separator there.
pub(super) fn remove_thousands(text: &str, mark: char) -> Option<String> {
    let are_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let (leading, rest) = text.split_once(mark)?;
    let is_valid_start =
        (1..=3).contains(&leading.len()) && !leading.starts_with('0') && are_digits(leading);
    let is_valid_rest = rest
        .split(mark)
        .all(|group| group.len() == 3 && are_digits(group));
    (is_valid_start && is_valid_rest).then(|| text.replace(mark, ""))
}

/// Returns `true` if the comma could be a decimal mark or a thousands separator, as in `1,500`.
pub(super) fn has_ambiguous_comma(text: &str) -> bool {
    text.matches(',').count() == 1 && remove_thousands(text.trim(), ',').is_some()
}

/// Parses a number that is 0 or more. A comma is a thousands separator.
pub(super) fn parse(text: &str) -> Option<Fraction> {
    let text = text.trim();
    let text = text.strip_prefix('+').unwrap_or(text);
    if let Some(plain) = Fraction::from_decimal(text) {
        return Some(plain);
    }
    if !text.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    // Spreadsheets write small numbers as `1E-05`.
    if let Ok(scientific) = text.parse() {
        return Fraction::from_written(scientific);
    }
    let (whole, decimals) = text.split_at(text.find('.').unwrap_or(text.len()));
    let whole = [',', ' ', '\'', '_']
        .into_iter()
        .find_map(|mark| remove_thousands(whole, mark))?;
    Fraction::from_decimal(&(whole + decimals))
}
