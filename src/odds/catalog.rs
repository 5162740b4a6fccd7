//! The things that odds are kept for.

use std::ops::RangeInclusive;

use super::tally::{KeyId, Tally};
use crate::{ItemId, Rarity, Symbol, collections::IndexMap};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Item(ItemId),
    Rarity(Rarity),
    /// With the least and greatest stack of its rule, where that is known.
    Outcome(ItemId, Option<Rarity>, Option<[u64; 2]>),
    /// Its amount counts draws, and its stacks count hits.
    Counter(Symbol),
}

impl Key {
    /// The keys that one stack counts for.
    pub(super) fn of_stack(
        item: ItemId,
        rarity: Option<Rarity>,
        amounts: Option<[u64; 2]>,
        by_outcome: bool,
    ) -> impl Iterator<Item = Self> {
        [
            Some(Self::Item(item)),
            rarity.map(Self::Rarity),
            by_outcome.then_some(Self::Outcome(item, rarity, amounts)),
        ]
        .into_iter()
        .flatten()
    }
}

/// One key's figures for a kill.
#[derive(Clone, Debug)]
pub(super) struct Figures {
    pub(super) chance: f64,
    pub(super) mean: f64,
    pub(super) stacks: f64,
    pub(super) amount: RangeInclusive<u64>,
    pub(super) rarity: Option<Rarity>,
    pub(super) exact: bool,
}

/// Numbers the keys as they are met, and keeps what needs no arithmetic: their amounts' range and first rarity.
#[derive(Clone, Default)]
pub(super) struct Catalog(IndexMap<Key, (RangeInclusive<u64>, Option<Rarity>)>);

impl Catalog {
    pub(super) fn note(
        &mut self,
        key: Key,
        amount: RangeInclusive<u64>,
        rarity: Option<Rarity>,
    ) -> KeyId {
        let entry = self.0.entry(key);
        let id = KeyId(entry.index() as u32);
        let (known, _) = entry.or_insert((amount.clone(), rarity));
        *known = *known.start().min(amount.start())..=*known.end().max(amount.end());
        id
    }

    pub(super) fn id(&self, key: Key) -> Option<KeyId> {
        self.0.get_index_of(&key).map(|index| KeyId(index as u32))
    }

    /// Reads the tally of a whole kill.
    pub(super) fn figures(&self, tally: &Tally, exact: bool) -> IndexMap<Key, Figures> {
        let figures = tally.rows.iter().filter_map(|row| {
            let (key, (amount, rarity)) = self.0.get_index(row.key.0 as usize)?;
            let chance = if row.sure {
                1.0
            } else {
                (row.hit / tally.mass).min(1.0)
            };
            let (mean, stacks) = (row.amount / tally.mass, row.stacks / tally.mass);
            Some((
                *key,
                Figures {
                    chance,
                    mean,
                    stacks,
                    amount: amount.clone(),
                    rarity: *rarity,
                    exact,
                },
            ))
        });
        figures.collect()
    }
}
