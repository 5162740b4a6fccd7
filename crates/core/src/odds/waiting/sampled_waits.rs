//! Waits from simulated players, for what exceeds the budget.

use std::sync::OnceLock;

use super::wait::Wait;
use crate::{
    Symbol,
    odds::{
        asking::{keys::Key, question::Question},
        kill::sampler::Sampler,
    },
    roll::play::Play,
    support::collections::{HashMap, HashSet},
};

/// How many players are followed, and for how long.
#[derive(Clone, Copy)]
struct Plan {
    /// The number of players is the simulated kills of the options, divided by this.
    kills_per_player: u64,
    /// The most kills of one player.
    patience: u64,
}

/// A short wait needs many players, and a long one needs patience. The first plan in which every
/// player succeeds is used, or else the last.
const PLANS: [Plan; 3] = [
    Plan {
        kills_per_player: 200,
        patience: 500,
    },
    Plan {
        kills_per_player: 1000,
        patience: 10_000,
    },
    Plan {
        kills_per_player: 5000,
        patience: 200_000,
    },
];

/// The waits in kills. Each plan is simulated once, when it is first needed.
#[derive(Default)]
pub(crate) struct SampledWaits([OnceLock<Cohort>; PLANS.len()]);

impl SampledWaits {
    pub(crate) fn wait(&self, question: &Question, key: Key) -> Wait {
        let mut wait = Wait::never();
        for (cohort, plan) in self.0.iter().zip(PLANS) {
            wait = cohort
                .get_or_init(|| Cohort::in_kills(question, plan))
                .wait(key);
            if wait.known_until.is_none() {
                break;
            }
        }
        wait
    }
}

/// The draws of `counter` until `key`, which is a hit or a featured hit.
pub(crate) fn in_draws(question: &Question, counter: Symbol, key: Key) -> Wait {
    let mut wait = Wait::never();
    for plan in PLANS {
        let wanted = HashSet::from_iter([key]);
        wait = Cohort::follow(question, plan, &wanted, Some(counter)).wait(key);
        if wait.known_until.is_none() {
            break;
        }
    }
    wait
}

/// Simulated players.
struct Cohort {
    players: u64,
    /// For each key, the try on which each player first had it.
    firsts: HashMap<Key, Vec<u64>>,
    /// The fewest tries after which a player who was still waiting was stopped.
    patience: u64,
}

impl Cohort {
    fn in_kills(question: &Question, plan: Plan) -> Self {
        let listing = &question.survey.listing;
        let mut wanted: HashSet<Key> = listing.stack_keys().map(|(key, _)| key).collect();
        if question.pity().is_some() {
            wanted.extend(listing.counters.iter().copied().map(Key::Hit));
        }
        Self::follow(question, plan, &wanted, None)
    }

    /// Follows each player until they have had all of `wanted`.
    ///
    /// A try is a draw of `counter` if that is given, and otherwise a kill.
    fn follow(
        question: &Question,
        plan: Plan,
        wanted: &HashSet<Key>,
        counter: Option<Symbol>,
    ) -> Self {
        let play = match counter {
            Some(_) => Play::LikeOdds,
            None => Play::LikeWaits,
        };
        // Custom code may drop keys that nobody listed.
        let stops_early = counter.is_some() || !question.survey.listing.has_custom_code;
        let mut sampler = Sampler::new(question, play);
        let players = question
            .options
            .simulated_kills
            .div_ceil(plan.kills_per_player);
        let mut cohort = Self {
            players: 0,
            firsts: HashMap::default(),
            patience: u64::MAX,
        };
        let mut had = HashSet::default();
        while cohort.players < players && sampler.work < sampler.budget {
            cohort.players += 1;
            sampler.restart();
            had.clear();
            // Work that earlier players did not need goes to this one.
            let work_limit = sampler.budget / players * cohort.players;
            let mut lacking = wanted.len();
            let mut tries = 0;
            for kill in 1..=plan.patience {
                tries += u64::from(counter.is_none());
                sampler.kill(|key, _, _| {
                    tries += u64::from(counter.map(Key::Draw) == Some(key));
                    if had.insert(key) {
                        cohort.firsts.entry(key).or_default().push(tries);
                        lacking -= usize::from(wanted.contains(&key));
                    }
                });
                if lacking == 0 && stops_early {
                    break;
                }
                if kill == plan.patience || sampler.work >= work_limit {
                    cohort.patience = cohort.patience.min(tries);
                    break;
                }
            }
        }
        cohort
    }

    fn wait(&self, key: Key) -> Wait {
        let firsts = self.firsts.get(&key).cloned().unwrap_or_default();
        let longest = firsts.iter().copied().max().unwrap_or(0);
        let patience = if firsts.len() as u64 == self.players || self.patience == u64::MAX {
            longest
        } else {
            self.patience
        };
        Wait::of_sample(firsts, self.players, patience)
    }
}
