//! A choice among weights that are floats.

/// Chooses an index by weight. `None` if all weights are 0. `unit` gives a random number below 1, and
/// is called only if at least two indices can be chosen.
///
/// Seeded results depend on the order of these additions.
#[inline]
pub(crate) fn choose_by_scan(
    weights: impl Iterator<Item = f64> + Clone,
    unit: impl FnOnce() -> f64,
) -> Option<usize> {
    let possible = weights.enumerate().filter(|(_, weight)| *weight > 0.0);
    let mut count = 0;
    let mut total = 0.0;
    let mut last = None;
    for (index, weight) in possible.clone() {
        count += 1;
        total += weight;
        last = Some(index);
    }
    if count < 2 {
        return last;
    }
    let ticket = unit() * total;
    let mut cumulative = 0.0;
    for (index, weight) in possible {
        cumulative += weight;
        if cumulative > ticket {
            return Some(index);
        }
    }
    last
}
