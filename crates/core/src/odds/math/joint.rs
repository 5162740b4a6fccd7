//! The joint distribution of the amounts that a question counts.
//!
//! The odds of one kill need only sums for each item. "Ten ore and two gems" also needs to know
//! which amounts come together. That is a polynomial with a variable for each target: rules that
//! run one after the other multiply theirs, and alternatives add them.

use std::sync::Arc;

use smallvec::SmallVec;

use crate::support::collections::IndexMap;

/// The amount of each target, sorted by the target's index. Amounts of 0 are left out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Amounts(SmallVec<[(usize, u64); 1]>);

impl Amounts {
    pub(crate) fn iter(&self) -> impl Iterator<Item = (usize, u64)> {
        self.0.iter().copied()
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn get(&self, target: usize) -> u64 {
        let index = self.0.binary_search_by_key(&target, |(own, _)| *own);
        index.map_or(0, |index| self.0[index].1)
    }

    /// The sum. An amount above its target's cap counts as the cap.
    pub(crate) fn plus(&self, other: &Self, caps: &[u64]) -> Self {
        self.merge(other, |target, a, b| a.saturating_add(b).min(caps[target]))
    }

    pub(crate) fn least(&self, other: &Self) -> Self {
        self.merge(other, |_, a, b| a.min(b))
    }

    pub(crate) fn most(&self, other: &Self) -> Self {
        self.merge(other, |_, a, b| a.max(b))
    }

    /// Whether it has at least as much of every target.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        self.len() >= other.len() && other.iter().all(|(target, n)| self.get(target) >= n)
    }

    /// Gives the largest amount of `group` to its first target, and so on. `group` is sorted.
    pub(crate) fn sort_within(&mut self, group: &[usize]) {
        let mut amounts = Vec::new();
        self.0.retain(|(target, amount)| {
            let is_member = group.binary_search(target).is_ok();
            if is_member {
                amounts.push(*amount);
            }
            !is_member
        });
        amounts.sort_unstable_by(|a, b| b.cmp(a));
        self.0.extend(group.iter().copied().zip(amounts));
        self.0.sort_unstable();
    }

    fn merge(&self, other: &Self, join: impl Fn(usize, u64, u64) -> u64) -> Self {
        let mut merged = SmallVec::new();
        let mut left = &self.0[..];
        let mut right = &other.0[..];
        while let Some(&(target, _)) = left.first().into_iter().chain(right.first()).min() {
            let take = |side: &mut &[(usize, u64)]| match **side {
                [(own, amount), ..] if own == target => {
                    *side = &side[1..];
                    amount
                }
                _ => 0,
            };
            let amount = join(target, take(&mut left), take(&mut right));
            if amount > 0 {
                merged.push((target, amount));
            }
        }
        Self(merged)
    }
}

impl FromIterator<(usize, u64)> for Amounts {
    fn from_iter<I: IntoIterator<Item = (usize, u64)>>(amounts: I) -> Self {
        let amounts = amounts.into_iter().filter(|(_, amount)| *amount > 0);
        let mut amounts: SmallVec<_> = amounts.collect();
        amounts.sort_unstable();
        Self(amounts)
    }
}

/// Each result of some ways, with its chance. `None` is for ways that drop no target.
#[derive(Clone, Debug)]
pub(crate) struct JointAmounts(Option<Arc<Terms>>);

#[derive(Debug)]
struct Terms {
    caps: Arc<[u64]>,
    terms: Vec<(Amounts, f64)>,
    /// What computing them took. It exceeds every budget if they were too many to compute.
    work: u64,
}

/// The work of one term, in rows of sums.
const WORK_PER_TERM: u64 = 24;
const MAX_PRODUCTS: usize = 4_000_000;
const MAX_TERMS: usize = 200_000;
const TOO_MUCH_WORK: u64 = 1 << 50;

impl JointAmounts {
    pub(crate) const NONE: Self = Self(None);

    /// Equal amounts are added up.
    pub(crate) fn new(caps: &Arc<[u64]>, terms: impl IntoIterator<Item = (Amounts, f64)>) -> Self {
        let mut sums: IndexMap<Amounts, f64> = IndexMap::default();
        let mut work = 0;
        for (amounts, chance) in terms {
            work += WORK_PER_TERM + 4 * amounts.len() as u64;
            *sums.entry(amounts).or_default() += chance;
            if sums.len() > MAX_TERMS {
                return Self::too_large(caps);
            }
        }
        Self(Some(Arc::new(Terms {
            caps: caps.clone(),
            terms: sums.into_iter().collect(),
            work,
        })))
    }

    fn too_large(caps: &Arc<[u64]>) -> Self {
        Self(Some(Arc::new(Terms {
            caps: caps.clone(),
            terms: Vec::new(),
            work: TOO_MUCH_WORK,
        })))
    }

    /// If so, its terms are missing, and so are those of all that is made from it.
    pub(crate) fn is_too_large(&self) -> bool {
        self.work() == TOO_MUCH_WORK
    }

    #[inline]
    pub(crate) fn work(&self) -> u64 {
        self.0.as_ref().map_or(0, |own| own.work)
    }

    /// `mass` is the chance of all the ways together.
    pub(crate) fn terms(&self, mass: f64) -> Vec<(Amounts, f64)> {
        match &self.0 {
            Some(own) => own.terms.clone(),
            None => vec![(Amounts::default(), mass)],
        }
    }

    #[inline]
    pub(crate) fn scaled(&self, factor: f64) -> Self {
        let Some(own) = &self.0 else {
            return Self(None);
        };
        if self.is_too_large() {
            return self.clone();
        }
        let mut terms = own.terms.clone();
        let mut work = 0;
        for (amounts, chance) in &mut terms {
            *chance *= factor;
            work += WORK_PER_TERM + 4 * amounts.len() as u64;
        }
        Self(Some(Arc::new(Terms {
            caps: own.caps.clone(),
            terms,
            work,
        })))
    }

    /// Each of these ways, followed by each of `next`. Each side comes with its mass.
    #[inline]
    pub(crate) fn then(&self, mass: f64, next: &Self, next_mass: f64) -> Self {
        let (first, second) = match (&self.0, &next.0) {
            (_, None) => return self.scaled(next_mass),
            (None, _) => return next.scaled(mass),
            (Some(first), Some(second)) => (first, second),
        };
        let products = first.terms.len().saturating_mul(second.terms.len());
        if self.is_too_large() || next.is_too_large() || products > MAX_PRODUCTS {
            return Self::too_large(&first.caps);
        }
        let terms = first.terms.iter().flat_map(|(a, p)| {
            let after = second.terms.iter();
            after.map(move |(b, q)| (a.plus(b, &first.caps), p * q))
        });
        Self::new(&first.caps, terms)
    }

    /// These ways, or those of `other`. Each side comes with its mass.
    #[inline]
    pub(crate) fn or(&self, mass: f64, other: &Self, other_mass: f64) -> Self {
        let Some(either) = self.0.as_ref().or(other.0.as_ref()) else {
            return Self(None);
        };
        if self.is_too_large() || other.is_too_large() {
            return Self::too_large(&either.caps);
        }
        let terms = self.terms(mass).into_iter().chain(other.terms(other_mass));
        Self::new(&either.caps, terms)
    }
}
