//! How long until something first happens.

use std::sync::Arc;

use crate::chance::ROUNDING;

/// The kills, or draws, until a first success, counting the one that succeeds.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub struct Wait {
    /// The mean. Infinite if it may never come.
    pub mean: f64,
    /// The least count by which half of all players have it. `None` if they never do.
    pub p50: Option<u64>,
    /// The same for 90% of players.
    pub p90: Option<u64>,
    /// The same for 99% of players.
    pub p99: Option<u64>,
    /// The count by which everyone has it. `None` where there is no guarantee.
    pub worst: Option<u64>,
    /// True if worked out, and false if estimated.
    pub exact: bool,
    survival: Arc<Survival>,
}

impl Wait {
    /// The chance of having it within `count` tries.
    pub fn chance_by(&self, count: u64) -> f64 {
        1.0 - self.chance_to_lack(count)
    }

    /// The chance of still lacking it after `count` tries: how unlucky a dry streak of that length is.
    pub fn chance_to_lack(&self, count: u64) -> f64 {
        self.survival.at(count)
    }

    /// The least count by which this share of players, from 0 to 1, has it.
    pub fn quantile(&self, share: f64) -> Option<u64> {
        self.survival.quantile(share)
    }

    pub(super) fn never() -> Self {
        Survival::never().into()
    }

    pub(super) fn simulated(self) -> Self {
        Self {
            exact: false,
            ..self
        }
    }

    /// The rest of the wait, for those who still lack it after `count` tries.
    pub(super) fn after(&self, count: u64) -> Self {
        let (survival, left) = (&self.survival, self.survival.at(count));
        let head = match survival.head.get(count as usize..) {
            _ if left == 0.0 => vec![1.0, 0.0],
            Some(rest @ [_, ..]) => rest.iter().map(|later| later / left).collect(),
            _ => vec![1.0],
        };
        let worst = survival
            .worst
            .map(|worst| worst.saturating_sub(count).max(1));
        Self {
            exact: self.exact,
            ..Survival {
                head,
                tail_hazard: survival.tail_hazard,
                worst,
            }
            .into()
        }
    }
}

impl std::fmt::Debug for Wait {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self {
            mean,
            p50,
            p90,
            p99,
            worst,
            exact,
            ..
        } = self;
        write!(
            f,
            "Wait {{ mean: {mean}, p50: {p50:?}, p90: {p90:?}, p99: {p99:?}, worst: {worst:?}, exact: {exact} }}"
        )
    }
}

impl From<Survival> for Wait {
    fn from(survival: Survival) -> Self {
        let [p50, p90, p99] = [0.5, 0.9, 0.99].map(|share| survival.quantile(share));
        Self {
            mean: survival.mean(),
            p50,
            p90,
            p99,
            worst: survival.worst,
            exact: true,
            survival: Arc::new(survival),
        }
    }
}

/// The chance of still lacking something after each try.
#[derive(Clone, PartialEq)]
pub(super) struct Survival {
    /// After 0 tries, 1 try, and so on. Never empty.
    pub(super) head: Vec<f64>,
    /// The chance of success on each later try.
    pub(super) tail_hazard: f64,
    pub(super) worst: Option<u64>,
}

impl Survival {
    /// Past this, a tail changes no figure.
    const NEGLIGIBLE: f64 = 1e-18;

    pub(super) fn never() -> Self {
        Self {
            head: vec![1.0],
            tail_hazard: 0.0,
            worst: None,
        }
    }

    fn last(&self) -> f64 {
        self.head[self.head.len() - 1]
    }

    /// Adds a try that this share of those still waiting miss, and says whether enough are left to go on.
    pub(super) fn push(&mut self, miss: f64) -> bool {
        self.head.push(self.last() * miss);
        let goes_on = self.last() > Self::NEGLIGIBLE;
        if !goes_on {
            self.tail_hazard = (1.0 - miss).max(1e-3);
        }
        goes_on
    }

    fn at(&self, count: u64) -> f64 {
        let known = usize::try_from(count)
            .ok()
            .and_then(|count| self.head.get(count));
        match known {
            _ if self.worst.is_some_and(|worst| count >= worst) => 0.0,
            Some(known) => *known,
            None => {
                self.last()
                    * ((count - (self.head.len() as u64 - 1)) as f64 * (-self.tail_hazard).ln_1p())
                        .exp()
            }
        }
    }

    fn mean(&self) -> f64 {
        let tail = if self.last() == 0.0 {
            0.0
        } else {
            self.last() / self.tail_hazard
        };
        self.head[..self.head.len() - 1].iter().sum::<f64>() + tail
    }

    fn quantile(&self, share: f64) -> Option<u64> {
        if share >= 1.0 {
            return self.worst;
        }
        let lacking = 1.0 - share + ROUNDING;
        let within = self.head.partition_point(|left| *left > lacking);
        if within < self.head.len() {
            return Some(within as u64);
        }
        let more = ((lacking / self.last()).ln() / (-self.tail_hazard).ln_1p())
            .ceil()
            .max(1.0);
        (self.tail_hazard > 0.0 && more < u64::MAX as f64 / 2.0)
            .then(|| within as u64 - 1 + more as u64)
    }

    /// Lacking it from both of two independent sources.
    pub(super) fn and(&self, other: &Self) -> Self {
        let tries = self.head.len().max(other.head.len()) as u64;
        Self {
            head: (0..tries)
                .map(|count| self.at(count) * other.at(count))
                .collect(),
            tail_hazard: self.tail_hazard + other.tail_hazard * (1.0 - self.tail_hazard),
            worst: self.worst.into_iter().chain(other.worst).min(),
        }
    }

    /// From waits that were seen, and the count of those that were given up after `patience` tries.
    pub(super) fn of_sample(waits: &[u64], given_up: usize, patience: u64) -> Self {
        let longest = if given_up > 0 {
            patience
        } else {
            waits.iter().copied().max().unwrap_or(0)
        };
        let mut ended = vec![0; longest as usize + 1];
        waits.iter().for_each(|wait| ended[*wait as usize] += 1);
        let (all, mut left) = (waits.len() + given_up, waits.len() + given_up);
        let head = ended.into_iter().map(|ended| {
            left -= ended;
            left as f64 / all as f64
        });
        // The second half of the time stands for the tail.
        let late = waits.iter().filter(|wait| **wait > longest / 2);
        let tries = late.clone().map(|wait| wait - longest / 2).sum::<u64>()
            + given_up as u64 * (longest - longest / 2);
        Self {
            head: head.collect(),
            tail_hazard: late.count() as f64 / tries.max(1) as f64,
            worst: None,
        }
    }
}
