//! Turns a formula for a wait into a curve.

use super::survival::{STRIDES, SurvivalBuilder};

/// Lists a curve that falls smoothly from 1, given the share who still wait after each count.
///
/// That share is slow to compute, so a polynomial stands for it wherever one fits to `tolerance`.
/// The list ends when the share is below that.
pub(crate) fn tabulate(lacking: &dyn Fn(u64) -> f64, tolerance: f64) -> SurvivalBuilder {
    let mut curve = SurvivalBuilder::default();
    let mut length = Fit::POINTS;
    // The count at which the curve was last seen to be flat.
    let mut since = 0;
    while curve.lacking() > tolerance && curve.tries() < 1 << 60 {
        let start = curve.tries();
        let end = start + length;
        if lacking(end) >= 1.0 - 1e-16 {
            curve.push(0.0, length);
            since = end;
        } else if length <= 2 * Fit::POINTS {
            (start + 1..=end).for_each(|count| curve.push_until(count, lacking(count)));
        } else if let Some(fit) = Fit::new(lacking, start, end, tolerance) {
            while curve.tries() < end && curve.lacking() > tolerance {
                let stride = (curve.tries() - since) / (4 * STRIDES);
                let next = end.min(curve.tries() + stride.max(1));
                curve.push_until(next, fit.at(next));
            }
        } else {
            length /= 2;
            continue;
        }
        length *= 2;
    }
    curve
}

/// The polynomial through some points of a curve, in barycentric form: a count, its value, its weight.
struct Fit(Vec<(u64, f64, f64)>);

impl Fit {
    const POINTS: u64 = 16;

    /// It goes through Chebyshev's points, and is tested between them.
    fn new(curve: &dyn Fn(u64) -> f64, start: u64, end: u64, tolerance: f64) -> Option<Self> {
        let length = (end - start) as f64;
        let count_at = |place: f64| {
            let angle = std::f64::consts::PI * place / Self::POINTS as f64;
            (start + (length * (1.0 - angle.cos()) / 2.0).round() as u64).min(end)
        };
        let mut counts: Vec<u64> = (0..=Self::POINTS).map(|own| count_at(own as f64)).collect();
        counts.dedup();
        let point = |count: &u64| {
            let others = counts.iter().filter(|other| *other != count);
            let gaps = others.map(|other| gap(*count, *other) / length);
            (*count, curve(*count), 1.0 / gaps.product::<f64>())
        };
        let fit = Self(counts.iter().map(point).collect());
        let fits = |count: u64| (fit.at(count) - curve(count)).abs() <= tolerance;
        let mut tests = [2.5, 7.5, 8.5, 13.5].into_iter().map(count_at);
        tests.all(fits).then_some(fit)
    }

    fn at(&self, count: u64) -> f64 {
        let (mut values, mut weights) = (0.0, 0.0);
        for &(own, value, weight) in &self.0 {
            if own == count {
                return value;
            }
            let weight = weight / gap(count, own);
            values += weight * value;
            weights += weight;
        }
        values / weights
    }
}

fn gap(from: u64, other: u64) -> f64 {
    from.wrapping_sub(other).cast_signed() as f64
}
