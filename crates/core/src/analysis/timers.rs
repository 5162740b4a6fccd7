//! Would resets or refills change a wait that was asked without a rate?

use super::need::{NeedError, NeedReport, need};
use crate::{
    odds::Need,
    plan::{Farm, FarmSource, Plan},
};

/// Whether `answer`, the result of [`need()`], would be another if the loot clock ran. It is false
/// for a farm with rates.
///
/// If the tables have a timer, it asks again for a player so slow that each kill finds all reset.
pub fn depends_on_rate(
    farm: &Farm,
    needs: &[Need],
    answer: Result<&NeedReport, &NeedError>,
) -> bool {
    let timers = farm.tables().filter_map(|table| table.longest_timer());
    let (Some(seconds), [FarmSource { rate: None, .. }]) =
        (timers.reduce(f64::max), &farm.sources[..])
    else {
        return false;
    };
    let mut slow = farm.clone();
    let rates = FarmSource::RATES;
    slow.sources[0].rate = Some((3600.0 / seconds).clamp(*rates.start(), *rates.end()));
    match answer {
        Ok(still) if still.exact => !need(&slow, needs).is_ok_and(|running| {
            let is_near = |a: f64, b: f64| a == b || (a - b).abs() <= 1e-8 * a.min(b);
            is_near(still.kills.mean, running.kills.mean)
                && is_near(still.finish.value, running.finish.value)
        }),
        // Two estimates cannot show that nothing changes.
        Ok(_) => true,
        Err(NeedError::TooLarge { .. }) => false,
        Err(error) => need(&slow, needs).err().as_ref() != Some(error),
    }
}

impl NeedError {
    /// Whether one of its causes is that the loot clock stands still.
    pub(crate) fn blames_clock(&self) -> bool {
        let Self::Capped { causes, .. } = self else {
            return false;
        };
        causes.iter().any(|cause| cause == Plan::STILL_CLOCK)
    }
}
