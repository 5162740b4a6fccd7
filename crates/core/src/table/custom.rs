//! Rules that a game writes in Rust.

use std::{cell::Cell, ops::RangeInclusive};

use super::{definitions::Definitions, fact_scope::FactScope};
use crate::{
    FactValue, ItemId, Symbol,
    format::spelling::Span,
    formula::{BuiltIn, FactOwner, FactRef, FactSource},
    model::names::Lookup,
};

/// The code behind `custom: "name"`. A table gives it `args`, and nested `rules` to run.
///
/// ```
/// # use bevy_loot_core as bevy_loot;
/// # use bevy_loot::table::{CustomOutcome, CustomQuery, CustomRoll, CustomRule};
/// /// Runs its first nested rule twice on a coin toss, and otherwise once.
/// struct DoubleOrSingle;
///
/// impl CustomRule for DoubleOrSingle {
///     fn roll(&self, roll: &mut CustomRoll<'_>) {
///         roll.run(0);
///         if roll.chance(0.5) {
///             roll.run(0);
///         }
///     }
///
///     fn odds(&self, _: &CustomQuery<'_>) -> Option<Vec<CustomOutcome>> {
///         Some(vec![CustomOutcome::new(0.5).run(0), CustomOutcome::new(0.5).run(0).run(0)])
///     }
/// }
/// ```
pub trait CustomRule: Send + Sync + 'static {
    /// Runs the rule once. Take all randomness from `roll`, or seeds and saves will not repeat.
    fn roll(&self, roll: &mut CustomRoll<'_>);

    /// The possible outcomes of [`roll`](Self::roll). If their chances add up to less than 1, the
    /// rest drops nothing.
    ///
    /// With `None`, the odds are simulated and marked as estimates.
    fn odds(&self, _query: &CustomQuery<'_>) -> Option<Vec<CustomOutcome>> {
        None
    }

    /// Validates `args` and the number of nested rules on load. An error is shown at the rule's
    /// line.
    fn check(&self, _args: &serde_json::Value, _nested_rules: usize) -> Result<(), String> {
        Ok(())
    }
}

/// What a table passes to a [`CustomRule`].
pub(crate) struct CustomCall {
    pub(crate) args: serde_json::Value,
    pub(crate) nested_rules: usize,
    /// Has the defaults of the facts that the rule reads.
    pub(crate) definitions: Definitions,
}

/// What a [`CustomRule`] sees when it is asked for its odds.
pub struct CustomQuery<'a> {
    call: &'a CustomCall,
    facts: FactScope<'a>,
    /// Whether the rule has asked for a fact that changes with each kill.
    pub(crate) read_kills: Cell<bool>,
}

impl<'a> CustomQuery<'a> {
    pub(crate) fn new(call: &'a CustomCall, facts: FactScope<'a>) -> Self {
        Self {
            call,
            facts,
            read_kills: Cell::new(false),
        }
    }

    /// The rule's `args`, or null.
    pub fn args(&self) -> &serde_json::Value {
        &self.call.args
    }

    /// How many nested `rules` it has.
    pub fn nested_rules(&self) -> usize {
        self.call.nested_rules
    }

    /// A fact or a variable, as a formula would read it.
    pub fn fact(&self, name: impl Lookup<Symbol>) -> Option<FactValue> {
        // The name of a built-in fact is not interned until something uses it.
        let name = match name.lookup() {
            Ok(name) => name,
            Err(text) => Symbol::new(BuiltIn::named(text)?.name()),
        };
        let built_in = BuiltIn::named(&name);
        if matches!(built_in, Some(BuiltIn::Kills | BuiltIn::FirstKill)) {
            self.read_kills.set(true);
        }
        let variable = self.call.definitions.variable(name).cloned();
        let default = match &variable {
            Some(variable) => variable.start.into(),
            None => self
                .call
                .definitions
                .fact(name)
                .cloned()
                .or_else(|| built_in.map(BuiltIn::default_value))?,
        };
        Some(self.facts.fact(&FactRef {
            name,
            owner: FactOwner::Nearest,
            default,
            built_in,
            variable,
        }))
    }
}

/// The roll that a custom rule runs in.
pub(crate) trait CustomHost {
    fn facts(&self) -> FactScope<'_>;
    fn below(&mut self, bound: u64) -> u64;
    fn chance(&mut self, chance: f64) -> bool;
    fn step(&mut self, step: CustomStep) -> bool;
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum CustomStep {
    Drop(ItemId, Span),
    Run(usize),
}

impl CustomStep {
    fn drop(item: impl Into<ItemId>, amount: RangeInclusive<u64>) -> Self {
        // Below `u64::MAX`, so that the span's width cannot overflow.
        let min = (*amount.start()).min(u64::MAX - 1);
        let max = (*amount.end()).min(u64::MAX - 1);
        Self::Drop(
            item.into(),
            Span {
                min,
                max: max.max(min),
            },
        )
    }
}

/// What a [`CustomRule`] can see and do while it rolls.
pub struct CustomRoll<'a> {
    pub(crate) call: &'a CustomCall,
    pub(crate) host: &'a mut dyn CustomHost,
}

impl<'a> CustomRoll<'a> {
    /// The rule's `args`, or null.
    pub fn args(&self) -> &'a serde_json::Value {
        &self.call.args
    }

    /// How many nested `rules` it has.
    pub fn nested_rules(&self) -> usize {
        self.call.nested_rules
    }

    /// A fact or a variable, as a formula would read it.
    pub fn fact(&self, name: impl Lookup<Symbol>) -> Option<FactValue> {
        CustomQuery::new(self.call, self.host.facts()).fact(name)
    }

    /// A uniform whole number below `bound`, from the rule's stream. 0 if `bound` is 0.
    pub fn below(&mut self, bound: u64) -> u64 {
        self.host.below(bound)
    }

    /// True with this chance, from the rule's stream.
    pub fn chance(&mut self, chance: f64) -> bool {
        self.host.chance(chance)
    }

    /// Drops one stack, of a uniform amount, and returns whether it dropped. The rules around this
    /// one apply to it.
    pub fn drop(&mut self, item: impl Into<ItemId>, amount: RangeInclusive<u64>) -> bool {
        self.host.step(CustomStep::drop(item, amount))
    }

    /// Runs the nested rule at `index`, if there is one, and returns whether anything dropped.
    pub fn run(&mut self, index: usize) -> bool {
        self.host.step(CustomStep::Run(index))
    }
}

/// One outcome of a [`CustomRule`]: its chance, and the calls that the rule makes, in order.
#[derive(Clone, Debug)]
pub struct CustomOutcome {
    pub(crate) chance: f64,
    pub(crate) steps: Vec<CustomStep>,
}

impl CustomOutcome {
    /// An outcome with this chance, from 0 to 1, that does nothing yet.
    pub fn new(chance: f64) -> Self {
        Self {
            chance,
            steps: Vec::new(),
        }
    }

    /// Adds a call of [`CustomRoll::drop`].
    #[must_use]
    pub fn drop(mut self, item: impl Into<ItemId>, amount: RangeInclusive<u64>) -> Self {
        self.steps.push(CustomStep::drop(item, amount));
        self
    }

    /// Adds a call of [`CustomRoll::run`].
    #[must_use]
    pub fn run(mut self, index: usize) -> Self {
        self.steps.push(CustomStep::Run(index));
        self
    }
}
