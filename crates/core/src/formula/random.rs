//! The random functions, and the scope that rolls them.
//!
//! A random formula takes one number from its stream, and starts a generator of its own from that.
//! So a change to the formula never moves the numbers of the rules after it.

use std::cell::{Cell, RefCell};

use super::expression::{FactRef, FactSource, Formula, RandomFunction};
use crate::{
    FactValue, ItemId, Limit, Symbol,
    model::fraction::round_down,
    rng::{self, Keyed, StreamKey},
};

/// The steps that the tries of one formula may take. Eight steps are the work of one visit.
const MAX_STEPS: u64 = 8 * Limit::Visits.max();

/// A number that is not finite counts as 0.
pub(crate) fn finite(number: f64) -> f64 {
    if number.is_finite() { number } else { 0.0 }
}

/// The lowest and the highest result of `uniform(low, high)`.
pub(crate) fn whole_ends(low: f64, high: f64) -> [i64; 2] {
    let most = Limit::Amount.max() as i64;
    let [low, high] = [low, high].map(|end| (round_down(finite(end)) as i64).clamp(-most, most));
    [low, high.max(low)]
}

/// The same for `real(low, high)`.
pub(crate) fn real_ends(low: f64, high: f64) -> [f64; 2] {
    [finite(low), finite(high).max(finite(low))]
}

impl RandomFunction {
    /// How many tries its first argument asks for. `best` and `worst` roll at least once.
    pub(crate) fn tries(self, first: f64) -> u64 {
        let count = round_down(finite(first)) as u64;
        match self {
            Self::Binomial => count,
            Self::Best | Self::Worst => count.max(1),
            Self::Uniform | Self::Real => 0,
        }
    }

    /// The steps of one try.
    pub(super) fn steps_of_try(self, second: &Formula) -> u64 {
        let mut steps = 1;
        if self != Self::Binomial {
            second.any(&mut |_| {
                steps += 1;
                false
            });
        }
        steps
    }
}

/// The values that are not facts: `amount`, or the props of a stack.
pub(crate) type Locals<'a> = &'a dyn Fn(Symbol) -> Option<FactValue>;

/// Facts, with what a formula needs besides them.
pub(crate) struct FormulaScope<'a> {
    facts: &'a dyn FactSource,
    locals: Locals<'a>,
    rng: RefCell<Keyed>,
    /// The steps that tries have taken.
    pub(crate) steps: Cell<u64>,
    /// The limit that has cut some tries short.
    pub(crate) exceeded: Cell<Option<Limit>>,
}

impl<'a> FormulaScope<'a> {
    /// A seed is a random number below this.
    pub(crate) const SEEDS: u64 = 1 << 53;

    pub(crate) fn new(facts: &'a dyn FactSource, locals: Locals<'a>, seed: u64) -> Self {
        Self {
            facts,
            locals,
            rng: RefCell::new(Keyed::for_roll(seed, StreamKey::MIN, 0)),
            steps: Cell::new(0),
            exceeded: Cell::new(None),
        }
    }

    fn unit(&self) -> f64 {
        rng::unit(&mut *self.rng.borrow_mut())
    }

    /// Counts the steps of the tries, and returns how many of them the limits allow.
    fn tries(&self, function: RandomFunction, first: f64, second: &Formula) -> u64 {
        let mut tries = function.tries(first);
        if tries > Limit::Rolls.max() {
            self.exceeded.set(Some(Limit::Rolls));
            tries = Limit::Rolls.max();
        }
        let steps = self.steps.get() + tries * function.steps_of_try(second);
        self.steps.set(steps.min(MAX_STEPS + 1));
        if steps > MAX_STEPS {
            self.exceeded.set(Some(Limit::Visits));
            return function.tries(0.0);
        }
        tries
    }
}

impl FactSource for FormulaScope<'_> {
    fn fact(&self, fact: &FactRef) -> FactValue {
        self.facts.fact(fact)
    }

    fn owned(&self, item: ItemId) -> u64 {
        self.facts.owned(item)
    }

    fn local(&self, name: Symbol) -> Option<FactValue> {
        (self.locals)(name)
    }

    fn random(&self, function: RandomFunction, [first, second]: &[Formula; 2]) -> f64 {
        let first = first.number(self);
        match function {
            RandomFunction::Uniform => {
                let [low, high] = whole_ends(first, second.number(self));
                let offset = rng::below(&mut *self.rng.borrow_mut(), high.abs_diff(low) + 1);
                (low + offset as i64) as f64
            }
            RandomFunction::Real => {
                let [low, high] = real_ends(first, second.number(self));
                low + self.unit() * (high - low)
            }
            RandomFunction::Binomial => {
                let chance = finite(second.number(self));
                let tries = 0..self.tries(function, first, second);
                tries.filter(|_| self.unit() < chance).count() as f64
            }
            RandomFunction::Best | RandomFunction::Worst => {
                let mut kept = finite(second.number(self));
                for _ in 1..self.tries(function, first, second) {
                    // A `best` inside may have used up the steps.
                    if self.steps.get() > MAX_STEPS {
                        break;
                    }
                    let next = finite(second.number(self));
                    if (next > kept) == (function == RandomFunction::Best) {
                        kept = next;
                    }
                }
                kept + 0.0
            }
        }
    }
}
