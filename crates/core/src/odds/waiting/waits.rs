//! Chooses how to find a wait in kills, and remembers the answers.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::{kill_waits::KillWaits, sampled_waits::SampledWaits, wait::Wait};
use crate::{
    odds::asking::{cut_short::CutShort, keys::Key, question::Question},
    support::collections::HashMap,
};

#[derive(Default)]
pub(crate) struct WaitSolver {
    exact: OnceLock<KillWaits>,
    sampled: SampledWaits,
    /// The waits of items that stand for others, which are asked for many times.
    shared: Mutex<HashMap<Key, Arc<OnceLock<Wait>>>>,
}

impl WaitSolver {
    pub(crate) fn wait(&self, question: &Question, cut_short: Option<&CutShort>, key: Key) -> Wait {
        let survey = &question.survey;
        let listing = cut_short.map_or(&survey.listing, |cut_short| &cut_short.listing);
        let can_happen = match key.counter() {
            Some(_) => question.pity().is_some(),
            None => listing.covers(key),
        };
        if !can_happen {
            return Wait::never();
        }
        if cut_short.is_some() {
            return self.sampled.wait(question, key);
        }
        let key = survey.alike.evaluated_key(key);
        if !key
            .item()
            .is_some_and(|item| survey.alike.is_in_class(item))
        {
            return self.solve(question, key);
        }
        let mut shared = self.shared.lock().unwrap_or_else(PoisonError::into_inner);
        let wait = shared.entry(key).or_default().clone();
        drop(shared);
        wait.get_or_init(|| self.solve(question, key)).clone()
    }

    fn solve(&self, question: &Question, key: Key) -> Wait {
        let exact = self.exact.get_or_init(|| KillWaits::new(question));
        let Ok(wait) = exact.survival(question, key).map(Wait::from) else {
            return self.sampled.wait(question, key);
        };
        // If the budget ran out only in the last 1% of players, a sample would miss that tail.
        if wait.exact || wait.p99.is_some() {
            return wait;
        }
        // Simulated players may get further.
        let sampled = self.sampled.wait(question, key);
        let is_further = sampled
            .known_until
            .is_none_or(|known| Some(known) > wait.known_until);
        if is_further { sampled } else { wait }
    }
}
