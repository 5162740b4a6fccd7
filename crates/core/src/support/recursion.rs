//! Stack space for deep recursion.
//!
//! A chain of 256 tables with 32 levels each is valid, and needs more stack than a thread has.

/// Runs `work` with enough stack for the rules of one table. Call it when entering another table.
#[inline]
pub(crate) fn ensure_stack<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(not(target_family = "wasm"))]
    if needs_new_stack(stacker::remaining_stack()) {
        return stacker::grow(8 * 1024 * 1024, work);
    }
    work()
}

/// Decides from the bytes of stack that remain. On Android and iOS, that number is known only on a
/// stack that `stacker` allocated, so the depth of the recursion decides on the thread's own stack.
#[cfg(not(target_family = "wasm"))]
#[inline]
fn needs_new_stack(remaining: Option<usize>) -> bool {
    const NEEDED_BY_ONE_TABLE: usize = 512 * 1024;
    const MAX_DEPTH_IN_BYTES: usize = 128 * 1024;
    thread_local! {
        /// The address of the shallowest call on this thread. Stacks grow towards lower addresses.
        static TOP: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
    }
    if let Some(remaining) = remaining {
        return remaining < NEEDED_BY_ONE_TABLE;
    }
    let local = 0u8;
    let here = (&raw const local).addr();
    TOP.set(TOP.get().max(here));
    TOP.get() - here > MAX_DEPTH_IN_BYTES
}

#[cfg(all(test, not(target_family = "wasm")))]
mod tests {
    use std::hint::black_box;

    use super::needs_new_stack;

    /// Recurses with at least 4 KiB in each frame, and counts the calls until the stack must grow.
    fn calls_before_growing() -> usize {
        let frame = [0u8; 4096];
        black_box(&frame);
        if needs_new_stack(None) {
            return 0;
        }
        let calls = calls_before_growing() + 1;
        black_box(&frame);
        calls
    }

    #[test]
    fn a_stack_of_unknown_size_grows_only_in_deep_recursion() {
        for _ in 0..2 {
            let calls = calls_before_growing();
            assert!((8..=33).contains(&calls), "{calls}");
        }
    }
}
