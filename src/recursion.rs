//! Room for deep recursion: 256 tables of 32 levels each are legal, and outgrow a thread's stack.

/// Runs `work` with enough stack for one table's rules. Call it on each step into another table.
#[inline]
pub(crate) fn ensure_stack<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(not(target_family = "wasm"))]
    return stacker::maybe_grow(512 * 1024, 8 * 1024 * 1024, work);
    #[cfg(target_family = "wasm")]
    work()
}
