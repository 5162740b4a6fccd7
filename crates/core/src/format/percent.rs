//! Formats a chance as a percentage.

/// Formats a chance from 0 to 1 as a percentage with four significant digits: `12.9%`, `0.003052%`.
///
/// Only 0 gives `0%`, and only 1 gives `100%`.
pub fn percent(chance: f64) -> String {
    let value = chance * 100.0;
    if value == 0.0 || !value.is_finite() {
        return format!("{}%", value.abs());
    }
    let mut decimals = (3.0 - value.abs().log10().floor()).max(0.0) as usize;
    let below_100 = 100.0 - value;
    if below_100 > 1e-10 {
        decimals = decimals.max(-below_100.log10().floor().min(0.0) as usize);
    }
    let digits = format!("{value:.decimals$}");
    if decimals == 0 {
        return format!("{digits}%");
    }
    format!("{}%", digits.trim_end_matches('0').trim_end_matches('.'))
}

#[cfg(test)]
mod tests {
    use super::percent;

    #[test]
    fn percentages_keep_four_digits_and_never_round_to_100() {
        let shown = [0.0, 1.0, 0.129, 1.0 / 3.0, 1.0 / 32768.0, 0.999999, 1.15].map(percent);
        assert_eq!(
            shown,
            [
                "0%",
                "100%",
                "12.9%",
                "33.33%",
                "0.003052%",
                "99.9999%",
                "115%"
            ]
        );
    }
}
