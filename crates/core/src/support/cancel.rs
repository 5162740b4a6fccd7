//! Stops long work whose answer is no longer wanted.
//!
//! The work is left by unwinding, so that no figure of half a computation can be returned or cached.

use std::{
    cell::RefCell,
    panic::{self, AssertUnwindSafe},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

thread_local! {
    /// The cancellation whose `run` this thread is inside.
    static CURRENT: RefCell<Option<Cancellation>> = const { RefCell::new(None) };
}

/// The payload of the unwinding.
struct Cancelled;

/// Lets one thread stop the odds or the link that another is computing. Clones share their state.
///
/// It needs a build that unwinds on a panic, which is Rust's default.
#[derive(Clone, Debug, Default)]
pub struct Cancellation(Arc<AtomicBool>);

impl Cancellation {
    /// Makes [`run`](Self::run) return soon.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Calls `work` on this thread. Returns `None` if it was stopped.
    pub fn run<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        let outer = CURRENT.replace(Some(self.clone()));
        let result = panic::catch_unwind(AssertUnwindSafe(|| {
            check();
            work()
        }));
        CURRENT.set(outer);
        match result {
            Ok(result) => Some(result),
            Err(payload) if payload.is::<Cancelled>() => None,
            Err(payload) => panic::resume_unwind(payload),
        }
    }
}

/// Leaves the current [`Cancellation::run`], if there is one and it is cancelled.
pub fn check() {
    let is_cancelled = |current: &Cancellation| current.0.load(Ordering::Relaxed);
    if CURRENT.with_borrow(|current| current.as_ref().is_some_and(is_cancelled)) {
        panic::resume_unwind(Box::new(Cancelled));
    }
}
