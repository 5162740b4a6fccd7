//! The values of `--over`.

use bevy_loot_core::{Encounter, FactKind, FactValue, Symbol, Table};
use indexmap::IndexMap;

use crate::{
    failure::Failure,
    flags::{self, fact_value},
    render::sweep::tidy,
};

const MAX_VALUES: usize = 1000;

/// Finds the fact among those of `tables`, and parses its values. `encounter` has what --set gave.
pub fn parse<'t>(
    tables: impl IntoIterator<Item = &'t Table>,
    encounter: &Encounter,
    name: &str,
    values: &str,
) -> Result<(Symbol, Vec<FactValue>), Failure> {
    let facts: IndexMap<_, _> = tables.into_iter().flat_map(Table::facts).collect();
    let fact = flags::find("fact", name, &Vec::from_iter(facts.keys().copied()))?;
    let values = parse_values(values, facts[&fact].kind())
        .map_err(|reason| Failure::usage(format!("--over {fact}={values}: {reason}")))?;
    if encounter.world.get(fact).is_some() {
        return Err(Failure::usage(format!(
            "`{fact}` is in both --set and --over"
        )));
    }
    Ok((fact, values))
}

/// Parses a list of values and ranges, such as `1..10,20,30..60:5`.
pub fn parse_values(text: &str, kind: FactKind) -> Result<Vec<FactValue>, String> {
    let mut values = Vec::new();
    for part in text.split(',').map(str::trim) {
        if kind == FactKind::Number && part.contains("..") {
            values.extend(range(part)?);
        } else {
            let reason = format!("the fact is {kind}, and `{part}` is not");
            values.push(fact_value(part, kind).ok_or(reason)?);
        }
        if values.len() > MAX_VALUES {
            return Err(too_many());
        }
    }
    Ok(values)
}

fn too_many() -> String {
    format!("that is more than {MAX_VALUES} values; give a step, as in 1..5000:50")
}

/// Both ends are included.
fn range(text: &str) -> Result<Vec<FactValue>, String> {
    let (ends, step) = text.split_once(':').unwrap_or((text, "1"));
    let (first, last) = ends
        .split_once("..")
        .ok_or("write the step last, as in 0..2:0.5")?;
    let first = flags::number(first)?;
    let last = flags::number(last.trim_start_matches('='))?;
    let step = flags::positive(step)?;
    if last < first {
        return Err("write the lower end first".into());
    }
    let count = ((last - first) / step + 1e-9).floor();
    if count >= MAX_VALUES as f64 {
        return Err(too_many());
    }

    let value = |index: u32| {
        let value = first + f64::from(index) * step;
        let value = if value.abs() < step * 1e-9 {
            0.0
        } else {
            value
        };
        FactValue::from(if value.fract() == 0.0 {
            value
        } else {
            tidy(value)
        })
    };
    Ok((0..=count as u32).map(value).collect())
}
