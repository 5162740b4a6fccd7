//! One number in a value, in ASCII.

use crate::fraction::Fraction;

/// `text` without `mark`, if that stands between its thousands and nowhere else.
pub(in crate::format) fn ungrouped(text: &str, mark: char) -> Option<String> {
    let are_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let (leading, rest) = text.split_once(mark)?;
    let leads =
        (1..=3).contains(&leading.len()) && !leading.starts_with('0') && are_digits(leading);
    (leads
        && rest
            .split(mark)
            .all(|group| group.len() == 3 && are_digits(group)))
    .then(|| text.replace(mark, ""))
}

/// Whether its comma could be a decimal mark as well as a thousands mark, as in `1,500`.
pub(super) fn has_doubtful_comma(text: &str) -> bool {
    text.matches(',').count() == 1 && ungrouped(text.trim(), ',').is_some()
}

/// A number from 0 up. A comma stands between thousands.
pub(in crate::format) fn read(text: &str) -> Option<Fraction> {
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
        .find_map(|mark| ungrouped(whole, mark))?;
    Fraction::from_decimal(&(whole + decimals))
}
