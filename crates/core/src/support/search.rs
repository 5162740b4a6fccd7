//! Searches among whole numbers.

/// Bisects from `passing` toward `failing`. It returns only `passing`, or a value that passed.
pub(crate) fn last_passing(mut passing: i64, mut failing: i64, test: impl Fn(i64) -> bool) -> i64 {
    while passing.abs_diff(failing) > 1 {
        let middle = i64::midpoint(passing, failing);
        if test(middle) {
            passing = middle;
        } else {
            failing = middle;
        }
    }
    passing
}
