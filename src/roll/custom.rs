//! Lends a roll to a game's own rule.

use super::{run::Run, scope::Scope};
use crate::{
    fraction::Fraction,
    table::{
        CustomHost, CustomRoll, CustomStep,
        eval_context::Facts,
        node::{Custom, ItemDrop},
    },
};

impl Run<'_> {
    pub(super) fn custom(&mut self, custom: &Custom, scope: &Scope<'_>) {
        if let Some(code) = &custom.code {
            code.roll(&mut CustomRoll {
                custom,
                host: &mut Host {
                    run: self,
                    custom,
                    scope,
                },
            });
        }
    }
}

struct Host<'a, 'r> {
    run: &'a mut Run<'r>,
    custom: &'a Custom,
    scope: &'a Scope<'a>,
}

impl CustomHost for Host<'_, '_> {
    fn facts(&self) -> Facts<'_> {
        self.run.facts(self.scope)
    }

    fn below(&mut self, bound: u64) -> u64 {
        self.run.dice.below(self.scope.stream, bound)
    }

    fn chance(&mut self, chance: f64) -> bool {
        self.run
            .dice
            .chance(self.scope.stream, Fraction::Float(chance))
    }

    fn step(&mut self, step: CustomStep) -> bool {
        let dropped = self.run.rolled.stacks.len();
        match step {
            CustomStep::Run(index) => drop(
                self.custom
                    .rules
                    .get(index)
                    .map(|rule| self.run.rule(rule, self.scope)),
            ),
            CustomStep::Drop(..) if dropped >= self.scope.stop_at || self.run.is_halted => {}
            CustomStep::Drop(item, amount) => self
                .run
                .drop_item(&ItemDrop::plain(item, amount), self.scope),
        }
        self.run.rolled.stacks.len() > dropped
    }
}
