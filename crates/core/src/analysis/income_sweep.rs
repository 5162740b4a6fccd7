//! How does the income move with a fact?

use super::{
    assumptions::Assumption,
    income::{Income, income_per},
    runner::Runner,
    sweep::common_assumptions,
};
use crate::{
    FactValue, Symbol,
    plan::{Farm, FarmError},
};

/// The result of [`income_sweep`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct IncomeSweep {
    /// The fact.
    pub over: Symbol,
    /// Each value with its income, in the order that they were given.
    pub steps: Vec<(FactValue, Income)>,
    /// What the figures assume, apart from the fact's value.
    pub assumes: Vec<Assumption>,
}

/// What so many `hours` on `farm` give, at each value of one fact.
pub fn income_sweep(
    farm: &Farm,
    hours: f64,
    fact: impl Into<Symbol>,
    values: &[FactValue],
    runner: &impl Runner,
) -> Result<IncomeSweep, FarmError> {
    let over = fact.into();
    let steps = runner.map(values, "values", |value| {
        let mut farm = farm.clone();
        farm.encounter.set_for_odds(over, value.clone());
        Ok((value.clone(), income_per(&farm, hours)?))
    });
    let steps: Vec<(FactValue, Income)> = steps.into_iter().collect::<Result<_, FarmError>>()?;
    let assumes = steps.iter().flat_map(|(_, income)| income.assumes.clone());
    Ok(IncomeSweep {
        over,
        assumes: common_assumptions(&farm.encounter, over, assumes),
        steps,
    })
}
