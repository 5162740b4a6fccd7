//! Compiles chances, weights, counts and formulas.

use super::{
    compiler::Compiler,
    draft::{Draft, Field, field},
};
use crate::{
    FactKind, Limit,
    chance::{LuckCurve, ROUNDING},
    diagnostic::{Problem, Site},
    format::{
        Count, Luck, Value,
        dice::DiceRoll,
        spelling,
        spelling::{Span, Spelled},
    },
    formula,
    formula::{BuiltIn, DefaultFacts, Formula, Function, RandomFunction, Randomness},
    model::fraction::{Fraction, round_down},
    table::{
        choice::MAX_WEIGHT,
        values::{Chance, LuckModifier, Number, Quantity},
    },
};

pub(super) fn formula(
    compiler: &mut Compiler<'_>,
    text: &str,
    wanted: Option<FactKind>,
    site: &Site,
) -> Option<Formula> {
    random_formula(compiler, text, wanted, Randomness::None, site)
}

/// A formula in a place that may allow random functions.
pub(super) fn random_formula(
    compiler: &mut Compiler<'_>,
    text: &str,
    wanted: Option<FactKind>,
    randomness: Randomness,
    site: &Site,
) -> Option<Formula> {
    let declared = &compiler.scope(site.file())?.definitions;
    let parsed = formula::parse_with(text, wanted, declared, randomness, &compiler.locals);
    let formula = compiler.report_err(parsed, || site.clone())?;
    compiler.reads.clock |= formula.reads_clock();
    compiler.reads.random |= formula.is_random();
    compiler.reads.tries |= formula
        .any(&mut |part| matches!(part, Formula::Random(function, _) if function.tries(1.0) > 0));
    for fact in formula.facts() {
        compiler.mark_used(fact);
        compiler.reads.variables |= fact.variable.is_some();
    }
    for (item, _) in formula.owned_items() {
        compiler.reads.owned = true;
        let known = match compiler.scope(site.file())?.item(item) {
            Ok(None) => compiler.check_item(item),
            listed => listed.map(drop),
        };
        compiler.report_err(known, || site.clone());
    }
    compiler.reads.kills_horizon = compiler.reads.kills_horizon.max(formula.kills_horizon());
    Some(formula)
}

/// A formula without facts becomes a constant, and is validated like one.
fn number(
    compiler: &mut Compiler<'_>,
    spelled: Spelled<'_, Fraction>,
    max: f64,
    site: impl Fn() -> Site,
) -> Option<Number> {
    let value = match spelled {
        Spelled::Constant(value) => value,
        Spelled::Formula(text) => {
            let formula = formula(compiler, text, Some(FactKind::Number), &site())?;
            if !formula.is_constant() {
                return Some(Number::Formula(Box::new(formula)));
            }
            let result = formula.number(&DefaultFacts);
            let problem = || {
                Problem::new(format!(
                    "`{text}` comes to {result}, which is not a number from 0 up"
                ))
            };
            compiler.report_err(Fraction::from_written(result).ok_or_else(problem), &site)?
        }
    };
    if value.to_f64() > max + ROUNDING {
        let message = format!(
            "this comes to {:?}, and can be at most {max:?}",
            value.to_f64()
        );
        compiler.error(site().error(Problem::new(message)));
    }
    Some(Number::Constant(value))
}

pub(super) fn weight(
    compiler: &mut Compiler<'_>,
    value: &Value,
    site: impl Fn() -> Site,
) -> Number {
    let spelled = compiler.report_err(spelling::weight(value), &site);
    spelled
        .and_then(|spelled| number(compiler, spelled, MAX_WEIGHT, site))
        .unwrap_or(Number::Constant(Fraction::ONE))
}

pub(super) fn scale(compiler: &mut Compiler<'_>, field: Field<'_, Value>) -> Option<Number> {
    let spelled = compiler.report_err(spelling::factor(field.value), || field.site())?;
    number(compiler, spelled, f64::MAX, || field.site())
}

/// A rule's `chance` with its `luck`.
pub(super) fn own_chance(compiler: &mut Compiler<'_>, draft: &Draft<'_>) -> Option<Chance> {
    let luck = field!(draft, luck);
    let Some(written) = field!(draft, chance) else {
        compiler.forbid_key(
            luck,
            Problem::new("`luck` changes a `chance`, and this rule has none"),
        );
        return None;
    };
    Some(chance(compiler, written, luck).unwrap_or(Chance {
        plain: Number::Constant(Fraction::ZERO),
        luck: None,
    }))
}

pub(super) fn chance(
    compiler: &mut Compiler<'_>,
    field: Field<'_, Value>,
    luck: Option<Field<'_, Luck>>,
) -> Option<Chance> {
    let (spelled, odds) =
        match compiler.report_err(spelling::chance(field.value), || field.site())? {
            Spelled::Constant(chance) => (Spelled::Constant(chance.value), chance.as_odds),
            Spelled::Formula(text) => (Spelled::Formula(text), None),
        };
    let plain = number(compiler, spelled, 1.0, || field.site())?;
    let Some(luck) = luck else {
        return Some(Chance { plain, luck: None });
    };
    let curve = match luck.value {
        Luck::Linear => LuckCurve::Linear,
        Luck::Terraria => {
            let problem = || {
                Problem::new("Terraria's luck needs a chance of two whole numbers")
                    .help("write it like \"1/50\"")
            };
            LuckCurve::terraria(compiler.report_err(odds.ok_or_else(problem), || field.site())?)
        }
    };
    let fact = formula::parse_fact(
        BuiltIn::Luck.name(),
        &compiler.scope(luck.file())?.definitions,
    )
    .ok()?;
    compiler.mark_used(&fact);
    Some(Chance {
        plain,
        luck: Some(Box::new(LuckModifier { curve, fact })),
    })
}

pub(super) fn quantity(
    compiler: &mut Compiler<'_>,
    field: Field<'_, Count>,
    limit: Limit,
) -> Quantity {
    try_quantity(compiler, field, limit).unwrap_or(Quantity::ONE)
}

fn try_quantity(
    compiler: &mut Compiler<'_>,
    field: Field<'_, Count>,
    limit: Limit,
) -> Option<Quantity> {
    let ends = match field.value {
        Count::Single(value) => {
            if let Some(dice) = DiceRoll::parse(value, limit) {
                let dice = compiler.report_err(dice, || field.site())?;
                return Some(Quantity::Dice(Box::new(dice)));
            }
            match compiler.report_err(spelling::count(value, limit), || field.site())? {
                Spelled::Constant(span) => return Some(Quantity::Constant(span)),
                Spelled::Formula(text) => {
                    let formula = count_formula(compiler, text, &field.site())?;
                    if formula.is_random() {
                        return Some(Quantity::random(formula));
                    }
                    [formula.clone(), formula]
                }
            }
        }
        Count::Between { min, max } => {
            let site = field.site();
            let min = range_end(compiler, min, limit, &site.key("min"));
            let max = range_end(compiler, max, limit, &site.key("max"));
            [min?, max?]
        }
    };
    if ends.iter().any(Formula::is_random) {
        let [min, max] = ends;
        let min = Formula::Call(Function::Max, vec![Formula::Constant(0.into()), min]);
        let between = Formula::Random(RandomFunction::Uniform, Box::new([min, max]));
        return Some(Quantity::random(between));
    }
    if ends.iter().any(|end| !end.is_constant()) {
        return Some(Quantity::from_formulas(ends));
    }
    let [min, max] = ends.map(|end| end.number(&DefaultFacts));
    let span = if !(min >= 0.0 && max.is_finite()) {
        Err(Problem::new("this does not come to a number from 0 up"))
    } else if min > max {
        Err(Problem::new(format!(
            "`min` is {min}, which is above `max`, {max}"
        )))
    } else if max > limit.max() as f64 {
        Err(Problem::exceeds(limit))
    } else {
        Ok(Span {
            min: round_down(min) as u64,
            max: round_down(max) as u64,
        })
    };
    compiler
        .report_err(span, || field.site())
        .map(Quantity::Constant)
}

fn count_formula(compiler: &mut Compiler<'_>, text: &str, site: &Site) -> Option<Formula> {
    random_formula(
        compiler,
        text,
        Some(FactKind::Number),
        Randomness::Whole,
        site,
    )
}

fn range_end(
    compiler: &mut Compiler<'_>,
    end: &Value,
    limit: Limit,
    site: &Site,
) -> Option<Formula> {
    match end {
        Value::Text(text) => count_formula(compiler, text, site),
        Value::Number(number) => {
            compiler.report_err(spelling::count(end, limit), || site.clone())?;
            Some(Formula::Constant((*number).into()))
        }
    }
}
