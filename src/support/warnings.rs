//! Logs each mistake of the game once.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::Mutex,
};

use bevy::prelude::*;
use bevy_loot_core::internal::{HashSet, lock, printable};

/// Names can come from players, so the log and the memory need a limit.
const MAX_WARNINGS: usize = 4096;

/// In a mutex, because `Loot` warns too, and has only read access.
#[derive(Resource, Default)]
pub(crate) struct Warnings(Mutex<HashSet<u64>>);

impl Warnings {
    /// Logs `message`, unless one with this `topic` has been logged. Returns whether it did.
    #[cold]
    pub(crate) fn once(&self, topic: impl Hash, message: impl FnOnce() -> String) -> bool {
        let mut hasher = DefaultHasher::new();
        topic.hash(&mut hasher);
        let is_new = self.insert(hasher.finish());
        if is_new {
            log(&message());
        }
        is_new
    }

    fn insert(&self, topic: u64) -> bool {
        let mut topics = lock(&self.0);
        topics.len() < MAX_WARNINGS && topics.insert(topic)
    }
}

fn log(message: &str) {
    warn!("{}", printable(message));
}
