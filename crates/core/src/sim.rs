//! Simulates many kills, and counts the results.
//!
//! ```
//! # use bevy_loot_core as bevy_loot;
//! # use bevy_loot::{Encounter, Table, sim::Simulation};
//! let table = Table::parse("rat.loot.ron", r#"(drops: [(item: "tail", chance: "1/4")])"#)?;
//! let tally = Simulation::new(table, Encounter::solo(), 7).tally(1000);
//! assert!(tally.item("tail").kills.abs_diff(250) < 60);
//! # Ok::<(), bevy_loot::Diagnostics>(())
//! ```

mod sample;
mod waits;

pub(crate) use self::sample::Sample;
pub use self::{
    sample::{ItemCount, SliceCount, Tally},
    waits::{Target, Waits},
};
pub use crate::roll::play::{Play, Player};
use crate::{
    Encounter, Generator, LootState, Roller, Seed, Table,
    plan::{Farm, FarmSource, Plan},
    table::rule_analysis::VISIT_COST,
};

/// The settings of a simulation: a table, an encounter, a seed and a way to play.
#[derive(Clone, Debug)]
pub struct Simulation {
    table: Table,
    pub(crate) encounter: Encounter,
    seed: Seed,
    generator: Generator,
    pub(crate) play: Play,
    /// Makes the drops independent of the names of files, as an estimate must be.
    pub(crate) ignores_names: bool,
}

impl Simulation {
    /// Creates a simulation with the default generator and [`Play::LikeOdds`].
    pub fn new(table: Table, encounter: Encounter, seed: impl Into<Seed>) -> Self {
        Self {
            table,
            encounter,
            seed: seed.into(),
            generator: Generator::default(),
            play: Play::LikeOdds,
            ignores_names: false,
        }
    }

    /// Chooses the generator.
    #[must_use]
    pub fn with_generator(self, generator: Generator) -> Self {
        Self { generator, ..self }
    }

    /// Chooses what carries over from one kill to the next.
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
        let player = Player::new(&self.table, self.encounter.clone(), roller, self.play);
        if self.ignores_names {
            player.ignoring_names()
        } else {
            player
        }
    }

    /// With [`Play::Live`], the plan whose kills come at the same times.
    pub(crate) fn live_plan(&self) -> Option<Plan> {
        let Play::Live {
            start,
            kills_per_minute,
        } = self.play
        else {
            return None;
        };
        let mut source = FarmSource::new(&self.table);
        source.rate = kills_per_minute.map(|pace| pace * 60.0);
        // A plan's first kill comes one kill's time after its start.
        let clock = start - kills_per_minute.map_or(0.0, |pace| 60.0 / pace);
        Some(
            Farm::new(self.encounter.clone())
                .with_source(source)
                .at_clock(clock)
                .plan(),
        )
    }

    /// `kills`, or fewer if those would take more than a few seconds.
    pub(crate) fn affordable_kills(&self, kills: u64) -> u64 {
        kills.min(self.kills_within(200_000_000))
    }

    /// Estimates how many kills fit in a budget of rule visits, from the first few kills.
    pub(crate) fn kills_within(&self, visits: u64) -> u64 {
        const TRIED: u64 = 16;
        let mut player = self.player(0);
        let work: u64 = (0..TRIED).map(|_| player.kill().work + VISIT_COST).sum();
        (visits.saturating_mul(VISIT_COST) / (work / TRIED)).max(1)
    }
}
