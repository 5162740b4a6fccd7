//! Tells Bevy whether a table can be rolled, so that a loading screen waits for it, and fails with it.
//!
//! A table is known to be good only after it has been linked in the main world, with the files that
//! it needs. So each table asset depends on a [`TableCheck`], which loads or fails then.

use std::{
    future::poll_fn,
    sync::{Arc, Mutex},
    task::{Poll, Waker},
};

use bevy::prelude::*;
use bevy_loot_core::internal::lock;

use crate::format::FilePath;

/// Bevy's own asset `()` would be smaller, but it panics when it is loaded.
#[derive(Asset, TypePath)]
pub(super) struct TableCheck;

#[derive(Debug, thiserror::Error)]
#[error("the loot table {0} has errors")]
struct CheckFailed(FilePath);

#[derive(Default)]
struct Answer {
    is_good: Option<bool>,
    waker: Option<Waker>,
}

/// Ends the load of a [`TableCheck`].
pub(super) struct Verdict(Arc<Mutex<Answer>>);

impl Verdict {
    pub(super) fn start(server: &AssetServer, file: FilePath) -> (Handle<TableCheck>, Self) {
        let answer = Arc::<Mutex<Answer>>::default();
        let verdict = Self(answer.clone());
        let check = poll_fn(move |context| {
            let mut answer = lock(&answer);
            answer.waker = Some(context.waker().clone());
            match answer.is_good {
                Some(true) => Poll::Ready(Ok(TableCheck)),
                Some(false) => Poll::Ready(Err(CheckFailed(file))),
                None => Poll::Pending,
            }
        });
        (server.add_async(check), verdict)
    }

    /// Only the first call counts.
    pub(super) fn give(&self, is_good: bool) {
        let mut answer = lock(&self.0);
        answer.is_good.get_or_insert(is_good);
        let waker = answer.waker.take();
        drop(answer);
        waker.into_iter().for_each(Waker::wake);
    }
}

/// Ends the task of an asset that was dropped before it was linked.
impl Drop for Verdict {
    fn drop(&mut self) {
        self.give(true);
    }
}
