//! A simulated player. Simulations and estimated odds both roll their kills through it.

use crate::{Encounter, LootState, Roller, Table, roll::Rolled, state::OwnedItems};

/// What earlier kills do to later ones. Variables and decks always change, and so does pity
/// if the encounter has counters.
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

/// One simulated player, who kills one table again and again.
pub struct Player<'t> {
    table: &'t Table,
    play: Play,
    roller: Roller,
    start: Encounter,
    encounter: Encounter,
    /// The value of `kills` on the first kill.
    earlier_kills: u64,
    /// Whether `kills` must be set back before each kill.
    holds_kills: bool,
    ignores_names: bool,
}

impl<'t> Player<'t> {
    pub(crate) fn new(
        table: &'t Table,
        mut encounter: Encounter,
        mut roller: Roller,
        play: Play,
    ) -> Self {
        roller
            .state_mut()
            .memory
            .clone_from(&encounter.world_memory);
        if encounter.clock != 0 {
            roller.state_mut().set_clock(encounter.clock as f64);
        }
        let dependencies = table.dependencies();
        roller.set_full_stock(!matches!(play, Play::Live { .. }));
        if play != Play::LikeOdds && dependencies.owned {
            for player in &mut encounter.players {
                player.owned.get_or_insert_with(OwnedItems::default);
            }
        }
        let earlier_kills = encounter.take_kills();
        let player = Self {
            table,
            play,
            roller,
            start: encounter.clone(),
            encounter,
            earlier_kills: 0,
            holds_kills: play == Play::LikeOdds && (dependencies.kills || dependencies.custom_code),
            ignores_names: false,
        };
        match earlier_kills {
            Some(kills) => player.after_kills(kills),
            None => player,
        }
    }

    /// Gives each later kill a receipt.
    #[must_use]
    pub fn with_receipts(mut self) -> Self {
        self.roller.set_receipts(true);
        self
    }

    pub(crate) fn after_kills(mut self, kills: u64) -> Self {
        self.earlier_kills = kills;
        self.reset_kills();
        self
    }

    /// Makes the drops independent of the names of files and streams.
    pub(crate) fn ignoring_names(mut self) -> Self {
        self.ignores_names = true;
        self
    }

    /// Goes on as a new player, with other luck.
    pub(crate) fn restart(&mut self) {
        self.encounter.clone_from(&self.start);
        self.roller
            .state_mut()
            .memory
            .clone_from(&self.start.world_memory);
        self.reset_kills();
    }

    pub(crate) fn table(&self) -> &Table {
        self.table
    }

    pub(crate) fn encounter(&self) -> &Encounter {
        &self.encounter
    }

    pub(crate) fn state(&self) -> &LootState {
        self.roller.state()
    }

    /// Rolls the next kill.
    #[inline]
    pub fn kill(&mut self) -> &Rolled {
        self.prepare();
        let rolled = if self.ignores_names {
            self.roller
                .roll_ignoring_names(self.table, &mut self.encounter)
        } else {
            self.roller.roll(self.table, &mut self.encounter)
        };
        if self.play != Play::LikeOdds {
            self.encounter.collect(&rolled.stacks);
        }
        rolled
    }

    /// Sets the state to what the next kill finds.
    #[inline(always)]
    pub(crate) fn prepare(&mut self) {
        if self.holds_kills {
            self.reset_kills();
        }
        if let Play::Live {
            start,
            kills_per_minute,
        } = self.play
        {
            let state = self.roller.state_mut();
            let seconds = kills_per_minute.map_or(0.0, |pace| state.rolls() as f64 * 60.0 / pace);
            state.set_clock(start + seconds);
        }
    }

    fn reset_kills(&mut self) {
        for player in 0..self.encounter.party_size() {
            let id = self.encounter.player_id(player);
            self.roller
                .state_mut()
                .set_kills(self.table.id(), id, self.earlier_kills);
        }
    }
}
