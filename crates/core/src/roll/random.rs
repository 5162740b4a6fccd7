//! Formulas that roll, or that read more than facts.

use super::{context::Roll, dice::ChoiceRng, receipt::StepKind, scope::Scope};
use crate::{
    FactValue,
    formula::{Formula, FormulaScope, random::Locals},
    memory::Per,
    table::{
        fact_scope::{Bindings, bind},
        memory_rules::Update,
        node::Node,
        values::{STEP_COST, count_of},
    },
};

impl Roll<'_> {
    /// Runs `evaluate`, and counts the work of its tries.
    fn with_formulas(
        &mut self,
        seed: u64,
        locals: Locals<'_>,
        scope: &Scope<'_>,
        evaluate: &mut dyn FnMut(&FormulaScope<'_>),
    ) {
        let facts = self.facts(scope);
        let formulas = FormulaScope::new(&facts, locals, seed);
        evaluate(&formulas);
        let (steps, exceeded) = (formulas.steps.get(), formulas.exceeded.get());
        self.add_work(steps * STEP_COST);
        if let Some(limit) = exceeded {
            self.rolled.cut_short.get_or_insert(limit);
        }
    }

    pub(super) fn roll_formula(
        &mut self,
        formula: &Formula,
        seed: u64,
        locals: Locals<'_>,
        scope: &Scope<'_>,
    ) -> FactValue {
        let mut value = false.into();
        self.with_formulas(seed, locals, scope, &mut |facts| {
            value = formula.value(facts)
        });
        value
    }

    /// Rolls an `amount` or `rolls`.
    #[inline(never)]
    pub(super) fn random_count(&mut self, formula: &Formula, seed: u64, scope: &Scope<'_>) -> u64 {
        let value = self.roll_formula(formula, seed, &|_| None, scope);
        value.as_number().map_or(0, count_of)
    }

    /// The facts inside a rule whose `with` is random.
    #[inline(never)]
    pub(super) fn roll_facts(&mut self, node: &Node, outer: &Scope<'_>) -> Bindings {
        let mut bound = Bindings::new();
        let seed = self.dice.seed();
        self.with_formulas(seed, &|_| None, outer, &mut |facts| {
            bound = bind(outer.bound, &node.extras().with, facts);
        });
        if self.is_traced {
            let rolled = node.rolled_facts();
            for (fact, value) in bound.iter().filter(|(name, _)| rolled.contains(name)) {
                let (fact, value) = (*fact, value.clone());
                self.record(|| StepKind::Rolled { fact, value });
            }
        }
        bound
    }

    /// The result of an `update` that reads the `amount` of the stacks from `first_stack` on.
    #[inline(never)]
    pub(super) fn update_by_amount(
        &self,
        update: &Update,
        first_stack: usize,
        scope: &Scope<'_>,
    ) -> f64 {
        let mut amount = 0.0;
        for stack in &self.rolled.stacks[first_stack..] {
            if update.variable.per == Per::World || stack.player == scope.player {
                amount += stack.amount as f64;
            }
        }
        let (facts, amount) = (self.facts(scope), |_| Some(amount.into()));
        update
            .formula
            .number(&FormulaScope::new(&facts, &amount, 0))
    }
}
