//! The wait for a large amount of one thing, with no state for each unit.
//!
//! After n kills the total lies in a narrow window around its mean, by Bernstein's inequality. In
//! that window its chances are a Fourier series, whose terms are those of one kill to the power n.
//! Only a few of them are not yet 0.

use std::f64::consts::TAU;

use num_complex::Complex64;

use crate::odds::math::{
    budget::{Budget, Exactly},
    survival::Survival,
    tabulate::tabulate,
};

/// What is left out is below e to the power of minus this.
const LOG_ERROR: f64 = 38.0;

/// `terms` is each amount of a kill with its chance. `None` if the wait is short, or has no end.
pub(super) fn wait(
    terms: &[(u64, f64)],
    needed: u64,
    budget: &mut Budget,
) -> Exactly<Option<Survival>> {
    let mean: f64 = terms.iter().map(|(amount, p)| *amount as f64 * p).sum();
    let gaps = || terms.iter().map(|(amount, p)| (*amount as f64 - mean, *p));
    let variance: f64 = gaps().map(|(gap, p)| gap * gap * p).sum();
    let reach = gaps().map(|(gap, _)| gap.abs()).fold(0.0, f64::max) * LOG_ERROR / 3.0;
    let half_width =
        |kills: f64| reach + (reach * reach + 2.0 * kills * variance * LOG_ERROR).sqrt();
    let amount = needed as f64;
    if mean <= 0.0 || amount / mean > 1e15 || amount > 1e15 {
        return Ok(None);
    }
    let mut most_kills = amount / mean + 1.0;
    while mean * most_kills - half_width(most_kills) < amount {
        most_kills *= 1.05;
    }
    let least_kills = ((amount - half_width(most_kills)) / mean).floor().max(1.0);
    let points = 2 * (half_width(most_kills) as u64 + 2) + 1;
    if budget
        .spend((points / 2).saturating_mul(terms.len() as u64 + 4))
        .is_err()
    {
        return Ok(None);
    }

    // Each frequency whose term still counts after `least_kills`, with the logarithm of that of one kill.
    let mut waves = Vec::new();
    let turn = |(amount, p): &(u64, f64)| {
        let angle = TAU * (amount % points) as f64 / points as f64;
        (Complex64::cis(angle), Complex64::from(*p))
    };
    let mut turning: Vec<_> = terms.iter().map(turn).collect();
    let least_size = (-2.0 * LOG_ERROR / least_kills).exp() - 1e-8;
    for point in 1..=points / 2 {
        let mut sum = Complex64::ZERO;
        for (step, term) in &mut turning {
            *term *= *step;
            sum += *term;
        }
        if sum.norm_sqr() >= least_size {
            budget.spend(32 * terms.len() as u64 + 20_000)?;
            let angle = TAU * point as f64 / points as f64;
            // The term less 1, so that a small angle keeps its digits.
            let less_one = |(gap, p): (f64, f64)| {
                p * Complex64::new(
                    -2.0 * (angle * gap / 2.0).sin().powi(2),
                    (angle * gap).sin(),
                )
            };
            let near: Complex64 = gaps().map(less_one).sum();
            let log_size = (2.0 * near.re + near.norm_sqr()).max(-1.0).ln_1p() / 2.0;
            waves.push((
                angle,
                Complex64::new(log_size, near.im.atan2(1.0 + near.re)),
            ));
        }
    }

    let lacking = |kills: u64| {
        let kills = kills as f64;
        let (middle, half) = (mean * kills, half_width(kills));
        if kills < least_kills || middle + half < amount - 0.5 {
            return 1.0;
        }
        if middle - half > amount - 0.5 {
            return 0.0;
        }
        // The chances of the totals from `lowest` to one below the amount.
        let lowest = (middle - half).floor();
        let count = amount - lowest;
        let centre = (lowest + amount - 1.0) / 2.0 - middle;
        let wave = |(angle, log): &(f64, Complex64)| {
            let size = (kills * log.re).exp() * (angle * count / 2.0).sin() / (angle / 2.0).sin();
            2.0 * size * (kills * log.im - angle * centre).cos()
        };
        (count + waves.iter().map(wave).sum::<f64>()) / points as f64
    };
    let least = terms.iter().map(|(amount, _)| *amount).min();
    let worst = least
        .filter(|least| *least > 0)
        .map(|least| needed.div_ceil(least));
    Ok(Some(tabulate(&lacking, 1e-11).finish(1.0, worst)))
}
