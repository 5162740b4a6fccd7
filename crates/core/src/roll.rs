//! Rolling: a table, an encounter and the run's state give drops.

mod choose;
mod context;
mod custom;
mod dice;
mod indexed;
mod memory;
mod pity;
pub(crate) mod play;
mod program;
mod props;
mod random;
mod receipt;
mod rolled;
mod scope;
mod stacks;
#[cfg(test)]
mod tests;

use rand_core::Rng;

use self::{
    context::{Roll, RollSettings, RollerBuffers},
    dice::RandomSource,
};
pub use self::{
    receipt::{Receipt, Step, StepKind},
    rolled::Rolled,
};
use crate::{
    Encounter, LootState, Table,
    rng::{Generator, Seed},
    state::{Assignment, streams::StreamPosition},
};
pub use crate::{
    model::{
        props::{PropStack, PropValue, Props},
        stack::{PityDraw, Stack},
    },
    table::node::Outcome,
};

/// Rolls tables, and keeps the state of the run.
///
/// After the first few rolls, a roll allocates only for props that are lists.
///
/// ```
/// # use bevy_loot_core as bevy_loot;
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
    settings: RollSettings,
    buffers: RollerBuffers,
    rolled: Rolled,
}

impl Roller {
    /// Starts a run on the default generator.
    pub fn new(seed: impl Into<Seed>) -> Self {
        LootState::new(seed, Generator::default()).into()
    }

    /// Sets whether each roll records its steps in a [`Receipt`].
    pub fn set_receipts(&mut self, receipts: bool) {
        self.settings.receipts = receipts;
    }

    /// Sets whether every roll starts with open and full pools, as the odds assume. For
    /// simulations.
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

    /// Rolls one kill. It updates the players' pity, variables and decks, and cannot fail.
    #[inline]
    pub fn roll(&mut self, table: &Table, encounter: &mut Encounter) -> &Rolled {
        self.run(table, encounter, RandomSource::Run)
    }

    /// Rolls one kill on the game's own generator.
    ///
    /// Its first output seeds the amounts and props, and the rest make the choices. The
    /// game must save the generator itself.
    pub fn roll_with(
        &mut self,
        table: &Table,
        encounter: &mut Encounter,
        mut rng: &mut (impl Rng + ?Sized),
    ) -> &Rolled {
        self.run(table, encounter, RandomSource::Game(&mut rng))
    }

    /// Rolls with streams that do not depend on their names, so that renaming a file changes no
    /// estimate.
    pub(crate) fn roll_ignoring_names(
        &mut self,
        table: &Table,
        encounter: &mut Encounter,
    ) -> &Rolled {
        self.run(table, encounter, RandomSource::Unnamed)
    }

    #[inline]
    fn run(
        &mut self,
        table: &Table,
        encounter: &mut Encounter,
        source: RandomSource<'_>,
    ) -> &Rolled {
        if table.0.has_resets || (encounter.is_reroll() && table.0.analysis.uses.memory) {
            let before = memory::before_roll(table, encounter, &mut self.state);
            self.run_program(table, encounter, source);
            memory::after_roll(table, encounter, &mut self.state, before);
        } else {
            self.run_program(table, encounter, source);
        }
        &self.rolled
    }

    #[inline(never)]
    fn run_program(&mut self, table: &Table, encounter: &mut Encounter, source: RandomSource<'_>) {
        let mut roll = Roll::begin(
            table,
            encounter,
            &mut self.state,
            self.settings,
            source,
            &mut self.buffers,
            &mut self.rolled,
        );
        roll.table(table);
        roll.finish();
        if self.settings.lists_streams {
            roll.dice.suspend();
        }
    }

    /// Reassigns the shared stacks of the latest roll, which was rolled for `encounter`.
    ///
    /// A stack is shared unless it comes from `each_player`, `skip_owned`, a pity hit, a forced
    /// drop, or a rule that changes the player's own variable or deck. Those stay with their player.
    /// Call this before [`Encounter::collect`].
    pub fn assign(&mut self, encounter: &Encounter, assignment: Assignment) -> &Rolled {
        let Rolled {
            stacks, personal, ..
        } = &mut self.rolled;
        let mut personal = personal.iter().cloned().flatten().peekable();
        for (index, stack) in stacks.iter_mut().enumerate() {
            if personal.next_if_eq(&index).is_none() && stack.pity.is_none() {
                stack.player = match assignment {
                    Assignment::Killer => 0,
                    Assignment::InTurn => self.state.turns.next(&encounter.players),
                    Assignment::Unclaimed => Stack::UNCLAIMED,
                };
            }
        }
        &self.rolled
    }

    /// Rolls, and also returns the part of the state that the roll started
    /// from. That part is enough to repeat the roll.
    pub(crate) fn roll_with_excerpt(
        &mut self,
        table: &Table,
        encounter: &mut Encounter,
        rng: Option<&mut dyn Rng>,
    ) -> (&Rolled, LootState) {
        let mut excerpt = self.state.excerpt(table, encounter);
        self.settings.lists_streams = true;
        self.run(
            table,
            encounter,
            rng.map_or(RandomSource::Run, RandomSource::Game),
        );
        let opened = self.buffers.open_streams.iter().map(|open| {
            let after = &self.state.streams.keyed.at(open.slot).position;
            StreamPosition {
                rolls: after.rolls.wrapping_sub(1),
                ..after.clone()
            }
        });
        excerpt.set_streams(opened.collect());
        (&self.rolled, excerpt)
    }

    /// Swaps the latest result with `spare`, whose buffers the next roll reuses.
    pub(crate) fn swap_result(&mut self, spare: &mut Rolled) {
        std::mem::swap(&mut self.rolled, spare);
    }

    /// What the next kills of `table` will drop, if nothing else uses its streams first. This
    /// changes no state.
    #[doc(alias = "peek", alias = "predict")]
    pub fn look_ahead(
        &self,
        table: &Table,
        encounter: &Encounter,
    ) -> impl Iterator<Item = Rolled> + use<> {
        let mut roller = self.clone();
        let table = table.clone();
        let mut encounter = encounter.clone();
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
            settings: RollSettings::default(),
            buffers: RollerBuffers::default(),
            rolled: Rolled::default(),
        }
    }
}
