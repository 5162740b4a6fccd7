//! The tolerance for rounding errors in chances.

/// A sum of decimals can miss 1 by a rounding error. A chance this close to 1 counts as certain.
pub(crate) const ROUNDING: f64 = 1e-12;

/// Limits a chance to 1, and rounds it up to 1 if it is within [`ROUNDING`] of that.
#[inline]
pub(crate) fn capped(chance: f64) -> f64 {
    if chance > 1.0 - ROUNDING { 1.0 } else { chance }
}
