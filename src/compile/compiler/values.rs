//! Compiles chances, weights, counts and formulas.

use super::Compiler;
use crate::{
    FactKind, Limit,
    chance::{LuckCurve, ROUNDING},
    compile::link::draft::{Draft, Field, field},
    diagnostic::{Problem, Site},
    format::{
        Count, Luck, Value,
        spelling::{self, Span, Spelled},
    },
    formula::{self, BuiltIn, Defaults, FactRef, Formula},
    fraction::{Fraction, round_down},
    table::{
        choice::HEAVIEST,
        definitions::Namespace,
        node::{Chance, Lucky, Number, Quantity},
    },
};

impl Compiler<'_, '_> {
    pub(super) fn formula(
        &mut self,
        text: &str,
        wanted: Option<FactKind>,
        site: &Site,
    ) -> Option<Formula> {
        let parsed = formula::parse(text, wanted, &self.scope(site.file())?.definitions);
        let formula = self.accept(parsed, || site.clone())?;
        formula
            .facts()
            .into_iter()
            .for_each(|fact| self.note_use(fact));
        self.kills_horizon = self.kills_horizon.max(formula.kills_horizon());
        Some(formula)
    }

    pub(super) fn note_use(&mut self, fact: &FactRef) {
        self.linker
            .findings(self.owner)
            .used
            .insert((Namespace::Fact, fact.name));
    }

    /// A formula without facts is a constant, and is held to a constant's bounds.
    fn number(
        &mut self,
        spelled: Spelled<'_, Fraction>,
        most: f64,
        site: impl Fn() -> Site,
    ) -> Option<Number> {
        let value = match spelled {
            Spelled::Constant(value) => value,
            Spelled::Formula(text) => {
                let formula = self.formula(text, Some(FactKind::Number), &site())?;
                if !formula.facts().is_empty() {
                    return Some(Number::Formula(Box::new(formula)));
                }
                let result = formula.number(&Defaults);
                let problem = || {
                    Problem::new(format!(
                        "`{text}` comes to {result}, which is not a number from 0 up"
                    ))
                };
                self.accept(Fraction::from_written(result).ok_or_else(problem), &site)?
            }
        };
        if value.to_f64() > most + ROUNDING {
            let message = format!(
                "this comes to {:?}, and can be at most {most:?}",
                value.to_f64()
            );
            self.refuse(site().error(Problem::new(message)));
        }
        Some(Number::Constant(value))
    }

    pub(super) fn weight(&mut self, value: &Value, site: impl Fn() -> Site) -> Number {
        let spelled = self.accept(spelling::weight(value), &site);
        spelled
            .and_then(|spelled| self.number(spelled, HEAVIEST, site))
            .unwrap_or(Number::Constant(Fraction::ONE))
    }

    pub(super) fn scale(&mut self, field: Field<'_, Value>) -> Option<Number> {
        let spelled = self.accept(spelling::factor(field.value), || field.site())?;
        self.number(spelled, f64::MAX, || field.site())
    }

    /// A rule's `chance` with its `luck`.
    pub(super) fn own_chance(&mut self, draft: &Draft<'_>) -> Option<Chance> {
        let luck = field!(draft, luck);
        let Some(chance) = field!(draft, chance) else {
            self.refuse_key(
                luck,
                Problem::new("`luck` bends a `chance`, and this rule has none"),
            );
            return None;
        };
        Some(self.chance(chance, luck).unwrap_or(Chance {
            plain: Number::Constant(Fraction::ZERO),
            luck: None,
        }))
    }

    pub(super) fn chance(
        &mut self,
        field: Field<'_, Value>,
        luck: Option<Field<'_, Luck>>,
    ) -> Option<Chance> {
        let (spelled, odds) = match self.accept(spelling::chance(field.value), || field.site())? {
            Spelled::Constant(chance) => (Spelled::Constant(chance.value), chance.as_odds),
            Spelled::Formula(text) => (Spelled::Formula(text), None),
        };
        let plain = self.number(spelled, 1.0, || field.site())?;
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
                LuckCurve::terraria(self.accept(odds.ok_or_else(problem), || field.site())?)
            }
        };
        let fact = formula::parse_fact(BuiltIn::Luck.name(), &self.scope(luck.file())?.definitions)
            .ok()?;
        self.note_use(&fact);
        Some(Chance {
            plain,
            luck: Some(Box::new(Lucky { curve, fact })),
        })
    }

    pub(super) fn quantity(&mut self, field: Field<'_, Count>, limit: Limit) -> Quantity {
        self.try_quantity(field, limit).unwrap_or(Quantity::ONE)
    }

    fn try_quantity(&mut self, field: Field<'_, Count>, limit: Limit) -> Option<Quantity> {
        let ends = match field.value {
            Count::Single(value) => {
                match self.accept(spelling::count(value, limit), || field.site())? {
                    Spelled::Constant(span) => return Some(Quantity::Constant(span)),
                    Spelled::Formula(text) => {
                        let formula = self.formula(text, Some(FactKind::Number), &field.site())?;
                        [formula.clone(), formula]
                    }
                }
            }
            Count::Between { min, max } => {
                let site = field.site();
                let [min, max] = [(min, "min"), (max, "max")]
                    .map(|(end, key)| self.range_end(end, limit, &site.key(key)));
                [min?, max?]
            }
        };
        if ends.iter().any(|end| !end.facts().is_empty()) {
            return Some(Quantity::Formulas(Box::new(ends)));
        }
        let [min, max] = ends.map(|end| end.number(&Defaults));
        let span = match () {
            () if !(min >= 0.0 && max.is_finite()) => {
                Err(Problem::new("this does not come to a number from 0 up"))
            }
            () if min > max => Err(Problem::new(format!(
                "`min` is {min}, which is above `max`, {max}"
            ))),
            () if max > limit.max() as f64 => Err(Problem::exceeds(limit)),
            () => Ok(Span {
                min: round_down(min) as u64,
                max: round_down(max) as u64,
            }),
        };
        self.accept(span, || field.site()).map(Quantity::Constant)
    }

    fn range_end(&mut self, end: &Value, limit: Limit, site: &Site) -> Option<Formula> {
        match end {
            Value::Text(text) => self.formula(text, Some(FactKind::Number), site),
            Value::Number(number) => {
                self.accept(spelling::count(end, limit), || site.clone())?;
                Some(Formula::Constant((*number).into()))
            }
        }
    }
}
