//! Collecting a set of items.

use super::table_odds::Odds;
use crate::{
    ItemId,
    odds::asking::farm::{Farm, FarmSource},
    table::node::Body,
};

impl Odds {
    /// The player of these odds, who kills their table again and again.
    pub(crate) fn farm(&self) -> Farm {
        let source = FarmSource::new(self.table()).after_kills(self.options().kills);
        Farm::new(self.encounter().clone()).with_source(source)
    }

    /// Whether every kill has these same odds whatever came before, while stock lasts.
    pub(crate) fn are_kills_alike(&self) -> bool {
        let reads = self.table().dependencies();
        self.pity.is_empty()
            && !reads.kills
            && !reads.owned
            && !reads.custom_code
            && !reads.has_memory()
    }

    /// The mean kills until a player has each of `items`, if kills are alike and each drops one
    /// stack at most. Otherwise [`Simulation::wait`](crate::sim::Simulation::wait) estimates it.
    pub(crate) fn mean_kills_to_collect(&self, items: &[ItemId]) -> Option<f64> {
        let table = self.table();
        // The analysis does not know a formula's count, or what a custom rule drops.
        let is_bounded = table
            .nodes()
            .iter()
            .all(|node| node.rolls.constant().is_some() && !matches!(node.body, Body::Custom(_)));
        let has_closed_form =
            self.are_kills_alike() && self.is_exact() && is_bounded && table.0.analysis.stacks <= 1;
        has_closed_form.then(|| {
            coupon_mean(
                &items
                    .iter()
                    .map(|item| self.chance(*item))
                    .collect::<Vec<_>>(),
            )
        })
    }
}

/// ∫ 1 − Π(1 − e^(−p·t)) dt.
///
/// Over ln t the integrand is smooth and falls to 0 at both ends, so a plain sum converges fast.
fn coupon_mean(chances: &[f64]) -> f64 {
    const STEP: f64 = 1.0 / 64.0;
    const FIRST: f64 = -36.0;
    let rarest = chances.iter().copied().fold(1.0, f64::min);
    if rarest == 0.0 {
        return f64::INFINITY;
    }
    let last = 60f64.ln() - rarest.ln();
    let height = |step: u32| {
        let time = (FIRST + f64::from(step) * STEP).exp();
        let has_all: f64 = chances
            .iter()
            .map(|chance| (-(-chance * time).exp()).ln_1p())
            .sum();
        -has_all.exp_m1() * time
    };
    (0..=((last - FIRST) / STEP) as u32)
        .map(height)
        .sum::<f64>()
        * STEP
}

#[cfg(test)]
mod tests {
    use super::coupon_mean;

    #[test]
    fn the_integral_gives_the_known_means() {
        assert!((coupon_mean(&[1.0 / 6.0; 6]) - 14.7).abs() < 1e-9);
        // Inclusion and exclusion: 1/a + 1/b − 1/(a + b).
        assert!((coupon_mean(&[0.5, 0.001]) - (2.0 + 1000.0 - 1.0 / 0.501)).abs() < 1e-7);
    }
}
