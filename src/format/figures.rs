//! Chances as people read them.

/// A chance from 0 to 1 as a percentage, to four significant figures: `12.9%`, `0.003052%`.
///
/// Only 0 reads `0%`, and only 1 reads `100%`.
pub fn percent(chance: f64) -> String {
    let value = chance * 100.0;
    if value == 0.0 || !value.is_finite() {
        return format!("{}%", value.abs());
    }
    let mut decimals = (3.0 - value.abs().log10().floor()).max(0.0) as usize;
    let short_of_sure = 100.0 - value;
    if short_of_sure > 1e-10 {
        decimals = decimals.max(-short_of_sure.log10().floor().min(0.0) as usize);
    }
    let digits = format!("{value:.decimals$}");
    format!(
        "{}%",
        if digits.contains('.') {
            digits.trim_end_matches('0').trim_end_matches('.')
        } else {
            &digits
        }
    )
}

#[cfg(test)]
mod tests {
    use super::percent;

    #[test]
    fn percentages_keep_four_figures_and_never_round_to_sure() {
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
