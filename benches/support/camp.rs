//! The elite camp, as a game would write it by hand.

use bevy_loot::rng::Keyed;
use rand::RngExt;
use rand_distr::{Distribution, weighted::WeightedAliasIndex};

/// Every peer rolls on this crate's default generator.
pub fn generator() -> Keyed {
    Keyed::new(1, "bench", 0)
}

pub struct Entry {
    pub item: &'static str,
    pub weight: u32,
    pub least: u32,
    pub most: u32,
}

pub const ENTRIES: [Entry; 5] = [
    Entry {
        item: "wood",
        weight: 500,
        least: 200,
        most: 400,
    },
    Entry {
        item: "iron",
        weight: 300,
        least: 80,
        most: 160,
    },
    Entry {
        item: "speedup",
        weight: 150,
        least: 1,
        most: 3,
    },
    Entry {
        item: "blueprint",
        weight: 45,
        least: 1,
        most: 1,
    },
    Entry {
        item: "heroShard",
        weight: 5,
        least: 1,
        most: 1,
    },
];

pub struct ByHand {
    index: WeightedAliasIndex<u32>,
    rng: Keyed,
}

impl Default for ByHand {
    fn default() -> Self {
        Self {
            index: WeightedAliasIndex::new(ENTRIES.iter().map(|entry| entry.weight).collect())
                .unwrap(),
            rng: generator(),
        }
    }
}

impl ByHand {
    /// Gives `drop` an index into [`ENTRIES`] and an amount.
    #[inline]
    pub fn kill(&mut self, mut drop: impl FnMut(usize, u32)) {
        for _ in 0..3 {
            let index = self.index.sample(&mut self.rng);
            let entry = &ENTRIES[index];
            drop(index, self.rng.random_range(entry.least..=entry.most));
        }
    }
}

/// The camp's pity for one player, as a game would write it by hand.
pub struct ByHandWithPity {
    others: WeightedAliasIndex<u32>,
    rng: Keyed,
}

impl Default for ByHandWithPity {
    fn default() -> Self {
        let weights = ENTRIES[..4].iter().map(|entry| entry.weight).collect();
        Self {
            others: WeightedAliasIndex::new(weights).unwrap(),
            rng: generator(),
        }
    }
}

impl ByHandWithPity {
    #[inline]
    pub fn kill(&mut self, misses: &mut u32, mut drop: impl FnMut(usize, u32)) {
        for _ in 0..3 {
            *misses += 1;
            let chance = 0.03 + 0.06 * f64::from(misses.saturating_sub(39));
            let index = if *misses >= 60 || self.rng.random::<f64>() < chance {
                *misses = 0;
                4
            } else {
                self.others.sample(&mut self.rng)
            };
            let entry = &ENTRIES[index];
            drop(index, self.rng.random_range(entry.least..=entry.most));
        }
    }
}
