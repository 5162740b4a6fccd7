//! The long run of a part whose variables only count.
//!
//! A count to half a million has too many states to list. But every player ends at its last value, and
//! the long run is one kill from there.

use super::{
    evaluator::Evaluator,
    parts::{KillStep, Part},
    state::State,
};
use crate::{
    formula::{Formula, Operator},
    memory::Variable,
    odds::math::budget::{Exactly, Intractable},
    table::{memory_rules::Update, node},
};

/// The state in which every player ends. [`Intractable`] if the part is not of this kind.
pub(super) fn last_state<'t>(evaluator: &mut Evaluator<'t>, part: &Part<'t>) -> Exactly<State> {
    let question = evaluator.question;
    let names = part.only_variables(evaluator).ok_or(Intractable)?;
    let nodes = node::descendants(part.steps.iter().flat_map(|step| step.nodes));
    let mut state = State::EMPTY;
    for name in names {
        let variable = question.table.variable(name).ok_or(Intractable)?;
        let updates = nodes.iter().flat_map(|node| &node.extras().update);
        let mut ends = updates.filter(|own| own.variable.name == name).map(end_of);
        let end = ends.next().flatten().ok_or(Intractable)?;
        if ends.any(|other| other != Some(end)) || question.encounter.is_reroll() {
            return Err(Intractable);
        }
        let mut steps = part.steps.iter();
        if !steps.any(|step| can_always_move(evaluator, step, variable)) {
            return Err(Intractable);
        }
        state = evaluator.change_history(state, |history| {
            question
                .survey
                .memory
                .store(variable, end, &mut history.memory);
        })?;
    }
    Ok(state)
}

/// The value that an update such as `x + 1` leads toward.
fn end_of(
    Update {
        variable, formula, ..
    }: &Update,
) -> Option<i64> {
    let Formula::Arithmetic(first, rest) = formula else {
        return None;
    };
    let (Formula::Fact(fact), [(operator, Formula::Constant(step))]) = (&**first, &rest[..]) else {
        return None;
    };
    match operator {
        _ if fact.name != variable.name || step.as_number()? < 1.0 => None,
        Operator::Add => Some(variable.max),
        Operator::Subtract => Some(variable.min),
        _ => None,
    }
}

/// Whether the step can change the variable now, and no variable decides whether it does.
fn can_always_move<'t>(
    evaluator: &mut Evaluator<'t>,
    step: &KillStep<'t>,
    variable: &Variable,
) -> bool {
    let tracked = &evaluator.question.survey.memory;
    let reads_state = node::descendants(step.nodes).into_iter().any(|node| {
        let mut formulas = node.drop_formulas().into_iter().chain(node.with_formulas());
        matches!(node.body, node::Body::Custom(_))
            || formulas.any(|formula| tracked.read_by(formula).next().is_some())
    });
    !reads_state
        && step.evaluate(evaluator, State::EMPTY).is_ok_and(|drops| {
            let mut ends = drops
                .iter()
                .map(|(end, _)| evaluator.states.history(end.state));
            ends.any(|end| end.memory.value(variable) != tracked.start.value(variable))
        })
}
