//! Locks a mutex, even after a panic.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Ignores poison, so that one panic or cancelled job does not fail every later user.
#[inline]
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
