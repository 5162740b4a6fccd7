//! Formats figures so that an estimate never looks exact.

use crate::odds::Wait;

pub(super) fn wait_text(wait: &Wait) -> String {
    let mean = if !wait.mean.is_finite() {
        "may never come".to_owned()
    } else if wait.exact {
        format!("{:.1} on average", wait.mean)
    } else {
        format!("{} on average", wait.mean_figure().number())
    };
    match wait.worst {
        Some(worst) if wait.exact => format!("{mean}, {worst} at worst"),
        Some(worst) => format!("{mean}, ~{worst} at worst"),
        None if wait.exact => format!("{mean}, no guarantee"),
        None => format!("{mean}, no known guarantee"),
    }
}

/// A share of players, in whole percent.
pub(super) fn share_text(share: f64, is_exact: bool) -> String {
    if share < 0.01 {
        "under 1%".to_owned()
    } else {
        let mark = if is_exact { "" } else { "~" };
        format!("{mark}{:.0}%", share * 100.0)
    }
}
