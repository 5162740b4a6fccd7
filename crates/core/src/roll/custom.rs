//! Gives a custom rule access to the roll.

use super::{context::Roll, dice::ChoiceRng, scope::Scope};
use crate::{
    model::fraction::Fraction,
    table::{
        CustomHost, CustomRoll, CustomStep,
        fact_scope::FactScope,
        node::{Custom, ItemDrop, Node},
    },
};

impl Roll<'_> {
    #[inline(never)]
    pub(super) fn run_custom(&mut self, custom: &Custom, scope: &Scope<'_>) {
        if let Some(code) = &custom.code {
            let (roll, rules) = (self, &custom.rules);
            code.roll(&mut CustomRoll {
                call: &custom.call,
                host: &mut RollHost { roll, rules, scope },
            });
        }
    }
}

struct RollHost<'a, 'r> {
    roll: &'a mut Roll<'r>,
    rules: &'a [Node],
    scope: &'a Scope<'a>,
}

impl CustomHost for RollHost<'_, '_> {
    fn facts(&self) -> FactScope<'_> {
        self.roll.facts(self.scope).fact_scope()
    }

    fn below(&mut self, bound: u64) -> u64 {
        self.roll.dice.ticket(bound)
    }

    fn chance(&mut self, chance: f64) -> bool {
        self.roll.dice.chance(Fraction::Float(chance))
    }

    fn step(&mut self, step: CustomStep) -> bool {
        let first = self.roll.stacks();
        match step {
            CustomStep::Run(index) => {
                if let Some(node) = self.rules.get(index) {
                    self.roll.rule(node, self.scope);
                }
            }
            CustomStep::Drop(item, amount) => {
                if self.roll.has_room(self.scope) {
                    let drop = ItemDrop::plain(item, amount);
                    self.roll.drop_item(&drop, None, self.scope);
                }
            }
        }
        self.roll.stacks() > first
    }
}
