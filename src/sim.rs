//! Many rolls, and what they add up to.
//!
//! ```
//! # use bevy_loot::{Encounter, Table, sim::Simulation};
//! let table = Table::parse("rat.loot.ron", r#"(drops: [(item: "tail", chance: "1/4")])"#)?;
//! let tally = Simulation::new(table, Encounter::solo(), 7).tally(1000);
//! assert!(tally.item("tail").kills.abs_diff(250) < 60);
//! # Ok::<(), bevy_loot::Diagnostics>(())
//! ```

mod sample;
mod waits;

#[doc(hidden)]
pub use self::sample::{Sample, SliceCount};
pub use self::{
    sample::{ItemCount, Tally},
    waits::{Target, Waits},
};
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use crate::analysis::consistency::{ItemFit, Verdict};
pub use crate::play::{Play, Player};
use crate::{
    Encounter, Generator, LootState, Roller, Seed, Table, table::rule_analysis::VISIT_COST,
};

/// A table, who kills it, and how.
#[derive(Clone, Debug)]
pub struct Simulation {
    table: Table,
    encounter: Encounter,
    seed: Seed,
    generator: Generator,
    play: Play,
}

impl Simulation {
    /// A simulation on the default generator, [`Play::LikeOdds`].
    pub fn new(table: Table, encounter: Encounter, seed: impl Into<Seed>) -> Self {
        Self {
            table,
            encounter,
            seed: seed.into(),
            generator: Generator::default(),
            play: Play::LikeOdds,
        }
    }

    /// Chooses the generator.
    #[must_use]
    pub fn with_generator(self, generator: Generator) -> Self {
        Self { generator, ..self }
    }

    /// Chooses what carries from kill to kill.
    #[must_use]
    pub fn with_play(self, play: Play) -> Self {
        Self { play, ..self }
    }

    /// One player's kills. Player 0 rolls on the seed itself, as a game would, and each other on a seed made from it.
    pub fn player(&self, number: u64) -> Player<'_> {
        let seed = if number == 0 {
            self.seed.clone()
        } else {
            format!("{}/{number}", self.seed).into()
        };
        let roller = Roller::from(LootState::new(seed, self.generator));
        Player::new(&self.table, self.encounter.clone(), roller, self.play)
    }

    /// About how many kills fit in a budget of rule visits, going by the first few.
    #[doc(hidden)]
    pub fn kills_within(&self, visits: u64) -> u64 {
        const TRIED: u64 = 16;
        let mut player = self.player(0);
        let work: u64 = (0..TRIED).map(|_| player.kill().work + VISIT_COST).sum();
        (visits.saturating_mul(VISIT_COST) / (work / TRIED)).max(1)
    }
}
