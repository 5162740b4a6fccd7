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
    // Weights of 0 are added too, because the processor cannot predict where they are.
    let add = |(count, total), weight: f64| (count + usize::from(weight > 0.0), total + weight);
    let (count, total) = weights.clone().fold((0, 0.0), add);
    if count > 1 {
        let ticket = unit() * total;
        let mut cumulative = 0.0;
        for (index, weight) in weights.clone().enumerate() {
            cumulative += weight;
            if cumulative > ticket {
                return Some(index);
            }
        }
    }
    let possible = weights.enumerate().filter(|(_, weight)| *weight > 0.0);
    possible.last().map(|(index, _)| index)
}
