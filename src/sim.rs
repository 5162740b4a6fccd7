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
use crate::{
    Encounter, Generator, LootState, Roller, Seed, Table, roll::Rolled, state::OwnedItems,
    table::rule_analysis::VISIT_COST,
};

/// What earlier kills do to later ones. Pity always moves, if the encounter has counters.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Play {
    /// As the odds of a kill assume: each is a first kill, with full stock and nothing more owned.
    LikeOdds,
    /// As waits assume: `kills` counts up and drops become owned, but stock stays full.
    LikeWaits,
    /// As in a game: stock drains too.
    Live {
        /// The loot clock at the first kill, in seconds.
        start: f64,
        /// How fast the clock runs. With `None` it stands still.
        kills_per_minute: Option<f64>,
    },
}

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
    #[doc(hidden)]
    pub fn player(&self, number: u64) -> Player<'_> {
        let seed = if number == 0 {
            self.seed.clone()
        } else {
            format!("{}/{number}", self.seed).into()
        };
        let mut roller = Roller::from(LootState::new(seed, self.generator));
        roller.set_full_stock(!matches!(self.play, Play::Live { .. }));
        let mut encounter = self.encounter.clone();
        if self.play != Play::LikeOdds && self.table.carried().owned {
            for player in &mut encounter.players {
                player.owned.get_or_insert_with(OwnedItems::default);
            }
        }
        Player {
            simulation: self,
            roller,
            encounter,
        }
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

/// One simulated player.
#[doc(hidden)]
pub struct Player<'s> {
    simulation: &'s Simulation,
    roller: Roller,
    encounter: Encounter,
}

impl Player<'_> {
    /// Gives each later kill a receipt.
    #[must_use]
    pub fn with_receipts(mut self) -> Self {
        self.roller.set_receipts(true);
        self
    }

    /// Rolls the next kill.
    #[inline]
    pub fn kill(&mut self) -> &Rolled {
        self.prepare();
        let rolled = self
            .roller
            .roll(&self.simulation.table, &mut self.encounter);
        if self.simulation.play != Play::LikeOdds {
            self.encounter.collect(&rolled.stacks);
        }
        rolled
    }

    /// Sets the state to what the next kill finds.
    #[inline(always)]
    fn prepare(&mut self) {
        let (table, state) = (&self.simulation.table, self.roller.state_mut());
        match self.simulation.play {
            Play::LikeOdds if table.carried().kills => {
                for id in self
                    .encounter
                    .players
                    .iter()
                    .map(|player| player.id.as_ref())
                    .chain([None])
                {
                    state.set_kills(table.id(), id, 0);
                }
            }
            Play::Live {
                start,
                kills_per_minute,
            } => {
                state.set_clock(
                    start + kills_per_minute.map_or(0.0, |pace| state.rolls() as f64 * 60.0 / pace),
                );
            }
            Play::LikeOdds | Play::LikeWaits => {}
        }
    }
}
