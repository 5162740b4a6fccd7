//! What is known of a rule before it runs: the most that it can do, and what it depends on.

use crate::{Limit, memory::Per};

/// The work of visiting one rule. Weighing one entry of a choice costs 1.
pub(crate) const VISIT_COST: u64 = 64;
/// The work of searching one rule for an item that can drop.
pub(super) const SEARCH_COST: u64 = 8;
pub(crate) const MAX_WORK: u64 = Limit::Visits.max() * VISIT_COST;

/// Whether a rule drops something.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Certainty {
    /// It may drop nothing by chance, or it never drops.
    #[default]
    Uncertain,
    /// It drops unless facts, stock or owned items prevent it.
    Conditional,
    Sure,
}

/// Upper bounds for one participant. A count that a formula gives is taken as 1.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct RuleAnalysis {
    pub(crate) work: u64,
    /// The work of formulas, in addition to `work`. It counts toward the limit during a roll, but
    /// not on load, so that every table of format version 1 still loads.
    pub(crate) formula_work: u64,
    pub(crate) stacks: u64,
    pub(crate) largest_amount: f64,
    /// The amount taken from all pools together. Infinite where a formula decides it.
    pub(crate) stock_taken: f64,
    /// The rule behaves the same for every value of `kills` from this one up.
    pub(crate) kills_horizon: u64,
    pub(crate) reference_chain: u32,
    /// How deeply `stacks` props are nested in one of its stacks.
    pub(crate) prop_depth: u32,
    pub(crate) certainty: Certainty,
    /// The rule or its `on_failed_roll` is sure to drop a stack of at least this amount, before
    /// rounding, unless facts, stock or owned items prevent it. 0 if it may drop nothing by
    /// chance, and infinite if a formula decides.
    pub(crate) sure_amount: f64,
    /// The lowest `sure_amount` of a pity hit inside the rule, if it has pity.
    pub(crate) smallest_hit: Option<f64>,
    pub(crate) uses: Uses,
}

/// What the formulas of one rule read.
#[derive(Clone, Copy, Default)]
pub(crate) struct FormulaReads {
    pub(crate) kills_horizon: u64,
    pub(crate) variables: bool,
    pub(crate) owned: bool,
    pub(crate) clock: bool,
    pub(crate) random: bool,
    /// `binomial`, `best` or `worst`.
    pub(crate) tries: bool,
}

/// The features that a rule, or any rule inside it, uses.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Uses {
    pub(crate) pity: bool,
    pub(crate) stock: bool,
    pub(crate) each_player: bool,
    /// `each_player: "copy"`.
    pub(crate) copy: bool,
    /// `skip_owned`, or `owned` in a formula.
    pub(crate) owned: bool,
    pub(crate) unique_items: bool,
    /// `limit`, `unique` or custom code: rules whose odds need many states.
    pub(crate) many_states: bool,
    /// Variables, decks, `exclusive` or `at_least`.
    pub(crate) memory: bool,
    /// An `update` or a deck that belongs to each player.
    pub(crate) changes_player: bool,
    /// An `update` or a deck that belongs to the world.
    pub(crate) changes_world: bool,
    /// A random function, also in a prop.
    pub(crate) random: bool,
    /// Work that only the facts can bound: a formula of `rolls`, or tries, also in a prop.
    pub(crate) open_count: bool,
    /// The built-in `clock`, also in a prop.
    pub(crate) clock: bool,
    /// `amount` in an `update`.
    pub(crate) amount: bool,
}

impl Uses {
    /// What a rule uses if it changes a variable or a deck.
    pub(crate) fn changing(per: Per) -> Self {
        Self {
            memory: true,
            changes_player: per == Per::Player,
            changes_world: per == Per::World,
            ..Self::default()
        }
    }

    pub(crate) fn or(self, other: Self) -> Self {
        Self {
            pity: self.pity | other.pity,
            stock: self.stock | other.stock,
            each_player: self.each_player | other.each_player,
            copy: self.copy | other.copy,
            owned: self.owned | other.owned,
            unique_items: self.unique_items | other.unique_items,
            many_states: self.many_states | other.many_states,
            memory: self.memory | other.memory,
            changes_player: self.changes_player | other.changes_player,
            changes_world: self.changes_world | other.changes_world,
            random: self.random | other.random,
            open_count: self.open_count | other.open_count,
            clock: self.clock | other.clock,
            amount: self.amount | other.amount,
        }
    }
}

impl RuleAnalysis {
    /// The analysis if only one of the two runs.
    pub(crate) fn or(self, other: Self) -> Self {
        Self {
            work: self.work.max(other.work),
            formula_work: self.formula_work.max(other.formula_work),
            stacks: self.stacks.max(other.stacks),
            largest_amount: self.largest_amount.max(other.largest_amount),
            stock_taken: self.stock_taken.max(other.stock_taken),
            kills_horizon: self.kills_horizon.max(other.kills_horizon),
            reference_chain: self.reference_chain.max(other.reference_chain),
            prop_depth: self.prop_depth.max(other.prop_depth),
            certainty: self.certainty.max(other.certainty),
            sure_amount: self.sure_amount.max(other.sure_amount),
            smallest_hit: self
                .smallest_hit
                .into_iter()
                .chain(other.smallest_hit)
                .reduce(f64::min),
            uses: self.uses.or(other.uses),
        }
    }

    /// The analysis if both run.
    pub(crate) fn and(self, other: Self) -> Self {
        Self {
            work: self.work.saturating_add(other.work),
            formula_work: self.formula_work.saturating_add(other.formula_work),
            stacks: self.stacks.saturating_add(other.stacks),
            stock_taken: self.stock_taken + other.stock_taken,
            ..self.or(other)
        }
    }

    /// Whether its formulas can make a roll exceed the limit on work.
    pub(crate) fn has_too_many_formulas(&self) -> bool {
        self.total_work() > MAX_WORK
    }

    pub(crate) fn total_work(&self) -> u64 {
        self.work.saturating_add(self.formula_work)
    }

    /// Whether its rules nest so little that they need no check of the stack.
    #[inline]
    pub(crate) fn is_shallow(&self) -> bool {
        self.work <= 32 * VISIT_COST && self.reference_chain < 4
    }

    /// The first limit that it exceeds.
    pub(crate) fn exceeded_limit(&self) -> Option<Limit> {
        if u64::from(self.reference_chain) > Limit::ReferenceChain.max() {
            Some(Limit::ReferenceChain)
        } else if u64::from(self.prop_depth) > Limit::PropNesting.max() {
            Some(Limit::PropNesting)
        } else if self.stacks > Limit::Stacks.max() {
            Some(Limit::Stacks)
        } else if self.work > MAX_WORK {
            Some(Limit::Visits)
        } else if self.largest_amount > Limit::Amount.max() as f64 {
            Some(Limit::Amount)
        } else {
            None
        }
    }
}
