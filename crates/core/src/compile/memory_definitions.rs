//! Validates a file's `variables` and `decks`.

use std::collections::BTreeSet;

use crate::{
    Limit, Symbol,
    diagnostic::{Diagnostic, Problem, Site},
    format::{DeckDefinition, Document, VariableDefinition},
    formula::{BuiltIn, is_fact_name},
    memory::{Deck, Reset, Variable},
    support::sort::inserted,
};

pub(super) fn variable(
    name: &str,
    written: &VariableDefinition,
    document: &Document,
    site: &Site,
    errors: &mut Vec<Diagnostic>,
) -> Variable {
    if let Some(problem) = name_problem(name, document) {
        errors.push(site.key_error(problem));
    }
    let min = written.min.unwrap_or(0);
    let max = written.max;
    let start = written.start.unwrap_or(0);
    for (key, bound) in [("min", min), ("max", max)] {
        // Formulas compute with floats, which hold no larger whole number.
        if bound.unsigned_abs() > Limit::Amount.max() {
            errors.push(site.key(key).error(Problem::exceeds(Limit::Amount)));
        }
    }
    if min > max {
        let problem = Problem::new(format!("`min` is {min}, which is above `max`, {max}"));
        errors.push(site.key("max").error(problem));
    } else if !(min..=max).contains(&start) {
        let problem = Problem::new(format!(
            "`{name}` starts at {start}, but its values are from {min} to {max}"
        ))
        .help(format!(
            "give it a `start` such as {}",
            start.clamp(min, max)
        ));
        errors.push(site.key("start").error(problem));
    }
    let min = min.min(max);
    Variable {
        name: name.into(),
        min,
        max,
        start: start.clamp(min, max),
        per: written.per.unwrap_or_default(),
        reset: reset(written.reset_seconds, written.reset_at, site, errors),
    }
}

fn name_problem(name: &str, document: &Document) -> Option<Problem> {
    if BuiltIn::named(name).is_some() {
        Some(Problem::new(format!("`{name}` is built in")).help("choose another name"))
    } else if document.facts.contains_key(name) {
        let problem = Problem::new(format!("`{name}` is both a fact and a variable"));
        Some(problem.help("remove it from `facts`; the game can set a variable too"))
    } else if name == "note" {
        Some(
            Problem::new("in `update`, text under `note` is a comment").help("choose another name"),
        )
    } else if !is_fact_name(name) {
        let problem = Problem::new(format!(
            "a formula could not read a variable called `{name}`"
        ));
        Some(problem.help("use letters, digits and `_`, and start with a letter"))
    } else {
        None
    }
}

pub(super) fn deck(
    name: &str,
    written: &DeckDefinition,
    site: &Site,
    errors: &mut Vec<Diagnostic>,
) -> Deck {
    let refill_on: BTreeSet<Symbol> = inserted(written.refill_on.iter().map(Symbol::from));
    Deck {
        name: name.into(),
        refill: written.refill.unwrap_or(true),
        refill_on: refill_on.into_iter().collect(),
        per: written.per.unwrap_or_default(),
        reset: reset(written.reset_seconds, written.reset_at, site, errors),
    }
}

fn reset(
    seconds: Option<f64>,
    at: Option<f64>,
    site: &Site,
    errors: &mut Vec<Diagnostic>,
) -> Option<Reset> {
    let (key, message) = match (seconds, at.unwrap_or(0.0)) {
        (None, _) if at.is_none() => return None,
        (None, _) => ("reset_at", "`reset_at` needs `reset_seconds`"),
        (Some(seconds), _) if !seconds.is_finite() || seconds <= 0.0 => {
            ("reset_seconds", "this must be more than 0 seconds")
        }
        (_, at) if !at.is_finite() => ("reset_at", "this must be a number of seconds"),
        (Some(seconds), at) => return Some(Reset { seconds, at }),
    };
    errors.push(site.key(key).error(Problem::new(message)));
    None
}
