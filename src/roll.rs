//! Rolling: a table, an encounter and the run's state give drops.

mod choose;
mod custom;
mod dice;
mod drop;
mod props;
mod receipt;
mod rolled;
mod run;
mod scope;
mod short;
mod walk;

use rand_core::Rng;

use self::run::{Run, Scratch};
pub use self::{
    props::{PropValue, Props},
    receipt::{Receipt, Step, StepKind},
    rolled::{PityDraw, Rolled, Stack},
};
pub use crate::table::node::Outcome;
use crate::{
    Encounter, LootState, Table,
    rng::{Generator, Seed},
};

/// Rolls tables, and holds the state of the run. Once warm, a roll without props allocates nothing.
///
/// ```
/// # use bevy_loot::{Encounter, Roller, Table};
/// let table = Table::parse("rat.loot.ron", r#"(drops: [(item: "tail", amount: "1-2")])"#)?;
/// let mut roller = Roller::new(42);
/// let mut encounter = Encounter::solo();
/// for stack in &roller.roll(&table, &mut encounter).stacks {
///     println!("{} x{}", stack.item, stack.amount);
/// }
/// # Ok::<(), bevy_loot::Diagnostics>(())
/// ```
#[derive(Clone)]
pub struct Roller {
    state: LootState,
    settings: Settings,
    scratch: Scratch,
    rolled: Rolled,
}

#[derive(Clone, Copy, Default)]
struct Settings {
    receipts: bool,
    full_stock: bool,
}

impl Roller {
    /// Starts a run on the default generator.
    pub fn new(seed: impl Into<Seed>) -> Self {
        LootState::new(seed, Generator::default()).into()
    }

    /// Whether each roll explains itself in a [`Receipt`].
    pub fn set_receipts(&mut self, receipts: bool) {
        self.settings.receipts = receipts;
    }

    /// Whether every roll finds each pool open and full, as the odds assume. For simulations.
    pub fn set_full_stock(&mut self, full_stock: bool) {
        self.settings.full_stock = full_stock;
    }

    /// The state of the run, to save.
    pub fn state(&self) -> &LootState {
        &self.state
    }

    /// The state of the run, to set its clock or to replace it.
    pub fn state_mut(&mut self) -> &mut LootState {
        &mut self.state
    }

    /// Rolls one kill. It moves the encounter's counters, and cannot fail.
    #[inline]
    pub fn roll(&mut self, table: &Table, encounter: &mut Encounter) -> &Rolled {
        if !short::try_roll(self, table, encounter) {
            Run::roll(self, table, encounter, None);
        }
        &self.rolled
    }

    /// Rolls one kill on the game's own generator.
    ///
    /// Its first output seeds the amounts and props, and the rest make the choices. Saving it is up to the game.
    pub fn roll_with(
        &mut self,
        table: &Table,
        encounter: &mut Encounter,
        mut rng: &mut (impl Rng + ?Sized),
    ) -> &Rolled {
        Run::roll(self, table, encounter, Some(&mut rng));
        &self.rolled
    }

    /// Hands over the latest result, and takes the buffers of `spare` for the next.
    #[cfg(feature = "bevy")]
    pub(crate) fn swap_result(&mut self, spare: &mut Rolled) {
        std::mem::swap(&mut self.rolled, spare);
    }

    /// What the next kills of `table` will drop, if nothing else draws from its streams first. Nothing changes.
    #[doc(alias = "peek", alias = "predict")]
    pub fn look_ahead(
        &self,
        table: &Table,
        encounter: &Encounter,
    ) -> impl Iterator<Item = Rolled> + use<> {
        let (mut roller, table, mut encounter) = (self.clone(), table.clone(), encounter.clone());
        std::iter::repeat_with(move || {
            let rolled = roller.roll(&table, &mut encounter).clone();
            encounter.collect(&rolled.stacks);
            rolled
        })
    }
}

impl From<LootState> for Roller {
    fn from(state: LootState) -> Self {
        Self {
            state,
            settings: Settings::default(),
            scratch: Scratch::default(),
            rolled: Rolled::default(),
        }
    }
}
