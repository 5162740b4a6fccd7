//! Which facts are worth a switch or a slider, and over which values?

use serde::Serialize;

use super::facts::{free_facts, values_to_try};
use crate::{FactValue, Symbol, Table, formula::BuiltIn};

/// A fact that can change what a table drops, with the values to offer for it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct FactControl {
    /// The fact.
    pub name: Symbol,
    /// Its default, which also gives its type.
    pub default: FactValue,
    /// The default, and then the values at which the table's conditions change.
    pub choices: Vec<FactValue>,
    /// For a number: a range that contains every choice.
    pub range: Option<FactRange>,
}

/// Evenly spaced numbers, both ends included. There are about 100 at most.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct FactRange {
    /// The lowest.
    pub min: f64,
    /// The highest.
    pub max: f64,
    /// The distance between two.
    pub step: f64,
}

/// The facts that a game can change the odds of `table` with, and those that only its props read.
///
/// ```
/// # use bevy_loot_core as bevy_loot;
/// use bevy_loot::{Table, analysis};
///
/// let text = r#"(facts: {"level": 1, "unused": 0}, drops: [(item: "gem", when: "level >= 30")])"#;
/// let controls = analysis::fact_controls(&Table::parse("bat.loot.ron", text)?);
/// assert_eq!(controls.len(), 1);
/// assert!(controls[0].range.is_some_and(|range| range.min < 30.0 && range.max > 30.0));
/// # Ok::<(), bevy_loot::Diagnostics>(())
/// ```
pub fn fact_controls(table: &Table) -> Vec<FactControl> {
    let mut others = values_to_try(table);
    let mut controls = Vec::new();
    let mut facts = free_facts(table);
    let of_props = table.prop_facts();
    for (name, default) in table.facts() {
        if of_props.contains(&name) && facts.iter().all(|(known, _)| *known != name) {
            let other = default.as_bool().map(|is_on| FactValue::from(!is_on));
            others.entry(name).or_default().extend(other);
            facts.push((name, default));
        }
    }
    for (name, default) in facts {
        let mut choices = vec![default.clone()];
        choices.extend(others.swap_remove(&name).unwrap_or_default());
        let numbers: Option<Vec<f64>> = choices.iter().map(FactValue::as_number).collect();
        controls.push(FactControl {
            name,
            default,
            choices,
            range: numbers.map(|numbers| range_around(name, &numbers)),
        });
    }
    controls
}

/// A file declares no range for a fact, so this reaches twice as far as the numbers that it names.
fn range_around(name: Symbol, numbers: &[f64]) -> FactRange {
    let is_whole = numbers.iter().all(|number| number.fract() == 0.0);
    let (mut min, mut max, smallest_step) = match BuiltIn::named(&name) {
        Some(BuiltIn::Luck) => (-1.0, 2.0, 0.1),
        Some(BuiltIn::Players) => (1.0, 8.0, 1.0),
        // A default of 1, as of a level, is usually the lowest value.
        _ if is_whole && numbers.iter().all(|number| *number >= 1.0) => (1.0, 20.0, 1.0),
        _ if is_whole => (0.0, 20.0, 1.0),
        _ => (0.0, 1.0, 0.01_f64),
    };
    for &number in numbers {
        if number < min && number < 0.0 {
            min = 2.0 * number;
        }
        max = f64::max(max, 2.0 * number);
    }
    let power = libm::ceil(libm::log10((max - min) / 100.0));
    let step = smallest_step.max(libm::pow(10.0, power));
    FactRange {
        min: (min / step).floor() * step,
        max: (max / step).ceil() * step,
        step,
    }
}
