//! The wait for a set, where each roll gives one piece at most.
//!
//! If rolls came at random times, one a second on average, the pieces would come independently. The
//! chance to have them all by time z would be a product F(z), with a factor for each piece. That is
//! also the mean of the chance to have them after n rolls, over a Poisson number n. Cauchy's integral
//! around the circle |z| = n gives back the chance for one n.

use std::f64::consts::TAU;

use num_complex::Complex64;

use crate::{
    odds::math::{joint::Amounts, survival::Survival, tabulate::tabulate},
    support::collections::IndexMap,
};

/// Some pieces that have the same chance in a roll, and of which the same number is needed.
struct Pieces {
    chance: f64,
    copies: u64,
    count: u32,
}

impl Pieces {
    /// The chance of fewer than `copies` in a Poisson number with this mean, and its greatest size
    /// further around the circle.
    fn lacking(&self, mean: Complex64, radius: f64) -> (Complex64, f64) {
        let mut term = (-mean).exp();
        let mut size = (-mean.re).exp();
        let (mut sum, mut sizes) = (term, size);
        for copies in 1..self.copies {
            term *= mean / copies as f64;
            size *= radius / copies as f64;
            sum += term;
            sizes += size;
        }
        (sum, sizes)
    }
}

/// `gains` is one roll, of which a kill has `rolls`. `None` if they are not of this kind.
pub(super) fn wait(gains: &[(Amounts, f64)], rolls: u64, goal: &Amounts) -> Option<Survival> {
    const MAX_COPIES: u64 = 200;
    // For each target, the size of its stack and its chance.
    let mut stacks: IndexMap<usize, (u64, f64)> = IndexMap::default();
    for (amounts, chance) in gains {
        for (target, amount) in amounts.iter() {
            if amounts.len() > 1 || stacks.insert(target, (amount, *chance)).is_some() {
                return None;
            }
        }
    }
    let mut kinds: IndexMap<(u64, u64), u32> = IndexMap::default();
    for (target, needed) in goal.iter() {
        let (amount, chance) = stacks.get(&target).filter(|(_, chance)| *chance > 1e-15)?;
        let copies = Some(needed.div_ceil(*amount)).filter(|copies| *copies <= MAX_COPIES)?;
        *kinds.entry((chance.to_bits(), copies)).or_default() += 1;
    }
    let pieces = kinds.into_iter().map(|((chance, copies), count)| Pieces {
        chance: f64::from_bits(chance),
        copies,
        count,
    });
    let pieces: Vec<Pieces> = pieces.collect();
    let least: u64 = pieces
        .iter()
        .map(|own| own.copies * u64::from(own.count))
        .sum();
    let lacking = |kills: u64| match kills.saturating_mul(rolls) {
        rolls if rolls < least => 1.0,
        rolls => 1.0 - chance_of_all(&pieces, rolls as f64),
    };
    let rarest = pieces.iter().map(|own| own.chance).fold(1.0, f64::min);
    let hazard = -(rolls as f64 * (-rarest).ln_1p()).exp_m1();
    Some(tabulate(&lacking, 1e-12).finish(hazard, None))
}

/// The chance to have every piece after this many rolls.
fn chance_of_all(pieces: &[Pieces], rolls: f64) -> f64 {
    // With this many points, the sum mixes in only counts that a Poisson number never has.
    let points = 2.0 * (5.0 * rolls.sqrt() + 20.0).ceil() + 1.0;
    let (mut sum, mut weights) = (0.0, 0.0);
    let mut has_ended = false;
    for point in 0..=(points / 2.0) as u64 {
        let angle = TAU * point as f64 / points;
        let sides = if point == 0 { 1.0 } else { 2.0 };
        // The logarithm of e^z / z^n, less its value at z = n.
        let log_kernel = Complex64::new(-2.0 * (angle / 2.0).sin().powi(2), sin_less_angle(angle));
        let kernel = sides * (rolls * log_kernel).exp();
        weights += kernel.re;
        if has_ended && kernel.norm() < 1e-18 {
            break;
        }
        if has_ended {
            continue;
        }
        let mut term = kernel;
        let mut bound = kernel.norm();
        for own in pieces {
            let radius = own.chance * rolls;
            let mean = Complex64::from_polar(radius, angle);
            let (lacking, size) = own.lacking(mean, radius);
            term *= (1.0 - lacking).powu(own.count);
            let at_most = (radius - mean.re).exp() * -(-radius).exp_m1();
            bound *= at_most.min(1.0 + size).powi(own.count.cast_signed());
        }
        // A product that overflows is that of a kernel that is far smaller still.
        sum += if term.is_finite() { term.re } else { 0.0 };
        has_ended = bound < 1e-18;
    }
    (sum / weights).clamp(0.0, 1.0)
}

/// sin x − x, which a subtraction would round away for a small x.
fn sin_less_angle(angle: f64) -> f64 {
    if angle > 0.5 {
        return angle.sin() - angle;
    }
    let mut term = angle;
    let next = |power: u32| {
        term *= -angle * angle / f64::from(2 * power * (2 * power + 1));
        term
    };
    (1..8).map(next).sum()
}
