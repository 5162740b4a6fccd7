//! Compiles a file's `goals`.

use super::declarations::constant_chance;
use crate::{
    ItemId, LootFacts, Rarity,
    diagnostic::{Diagnostic, Problem, Site, TablePath},
    format::{Goal, TableFile, Value, parse_number},
    formula,
    support::collections::HashMap,
    table::{
        Root,
        goal::{GoalBound, GoalSpec, GoalSubject},
        node,
        node::{Body, Node},
    },
};

/// The indices of each table's goals.
pub(super) fn by_table(file: &TableFile) -> HashMap<TablePath, Vec<usize>> {
    let mut goals: HashMap<_, Vec<_>> = HashMap::default();
    for (index, goal) in file.document().goals.iter().enumerate() {
        if let Ok(table) = table(goal, &file.root().key("goals").index(index)) {
            goals.entry(table).or_default().push(index);
        }
    }
    goals
}

/// The table that a goal measures.
pub(super) fn table(goal: &Goal, site: &Site) -> Result<TablePath, Diagnostic> {
    let Some(reference) = &goal.table else {
        return Ok(site.file().into());
    };
    let error = |problem| site.key("table").error(problem);
    let table = site.file().resolve(reference).map_err(error)?;
    if table.file != site.file() {
        return Err(error(Problem::new(
            "a goal measures a table of its own file",
        )));
    }
    Ok(table)
}

pub(super) fn compile(goal: &Goal, site: &Site, root: &Root) -> Result<GoalSpec, Diagnostic> {
    Ok(GoalSpec {
        subject: subject(goal, site, root)?,
        facts: facts(goal, site, root)?,
        bounds: bounds(goal, site)?,
    })
}

fn subject(goal: &Goal, site: &Site, root: &Root) -> Result<GoalSubject, Diagnostic> {
    let lists = root.globals.iter().chain([&root.rules]);
    let nodes = node::descendants(lists.flat_map(|rules| &rules.nodes));
    let has_custom_code = nodes
        .iter()
        .any(|node| matches!(node.body, Body::Custom(_)));
    let is_on_value = goal.value_min.is_some() || goal.value_max.is_some();
    match (&goal.item, &goal.rarity, &goal.pity) {
        (None, None, None) if goal.nothing == Some(true) => Ok(GoalSubject::Nothing),
        _ if goal.nothing == Some(true) => Err(site.key("nothing").error(
            Problem::new("`nothing` is about a whole kill")
                .help("put it in a goal of its own, without `item`, `rarity` or `pity`"),
        )),
        (None, None, None) if is_on_value => {
            let mut infos = nodes.iter().filter_map(|node| node.item()?.info.as_ref());
            if infos.any(|info| info.value.is_some()) {
                return Ok(GoalSubject::Value);
            }
            let problem = Problem::new("no item of this table has a `value`")
                .help("give values in `items`, as in `\"gold\": (value: 1)`");
            Err(site.error(problem))
        }
        _ if is_on_value => Err(site.error(
            Problem::new("`value_min` and `value_max` are about a whole kill")
                .help("put them in a goal of their own, without `item`, `rarity` or `pity`"),
        )),
        (None, Some(rarity), None) => {
            let known: Vec<_> = nodes.iter().flat_map(|node| rarities(node)).collect();
            if has_custom_code || known.contains(&rarity.as_str()) {
                return Ok(GoalSubject::Rarity(Rarity::new(rarity)));
            }
            let problem = Problem::new(format!("no rule of this table has the rarity `{rarity}`"));
            Err(site
                .key("rarity")
                .error(problem.suggest_name(rarity, known)))
        }
        (Some(item), None, None) => {
            let known: Vec<_> = nodes
                .iter()
                .filter_map(|node| Some(node.item()?.item.as_str()))
                .collect();
            if has_custom_code || known.contains(&item.as_str()) {
                return Ok(GoalSubject::Item(ItemId::new(item)));
            }
            let problem = Problem::new(format!("no rule of this table drops `{item}`"));
            Err(site.key("item").error(problem.suggest_name(item, known)))
        }
        (None, None, Some(counter)) => {
            let tiers = nodes.iter().flat_map(|node| node.tiers());
            let known: Vec<_> = tiers.map(|tier| tier.counter.rules.name.as_str()).collect();
            if known.contains(&counter.as_str()) {
                return Ok(GoalSubject::Counter(counter.into()));
            }
            let problem = Problem::new(format!(
                "no rule of this table has the pity counter `{counter}`"
            ));
            Err(site.key("pity").error(problem.suggest_name(counter, known)))
        }
        _ => Err(site.error(
            Problem::new("a goal needs exactly one of `item`, `rarity` and `pity`")
                .help("for the kills that drop nothing at all, write `nothing: true`"),
        )),
    }
}

fn rarities(node: &Node) -> impl Iterator<Item = &'static str> {
    let listed = node.item().and_then(|drop| drop.listed_rarity());
    node.rarity.or(listed).into_iter().map(Rarity::as_str)
}

fn facts(goal: &Goal, site: &Site, root: &Root) -> Result<LootFacts, Diagnostic> {
    let mut facts = LootFacts::default();
    for (name, value) in &goal.with {
        let fact_site = site.key("with").name(name);
        let fact = formula::parse_fact(name, &root.definitions)
            .map_err(|problem| fact_site.key_error(problem))?;
        if fact.default.kind() != value.kind() {
            return Err(fact_site.error(Problem::new(format!(
                "the fact `{name}` is {}",
                fact.default.kind()
            ))));
        }
        if let (Some(variable), Some(start)) = (&fact.variable, value.as_number()) {
            let allowed = variable.min as f64..=variable.max as f64;
            if start.fract() != 0.0 || !allowed.contains(&start) {
                return Err(fact_site.error(Problem::new(format!(
                    "the variable `{name}` is a whole number from {} to {}",
                    variable.min, variable.max
                ))));
            }
        }
        facts.set(fact.name, value.clone());
    }

    Ok(facts)
}

fn bounds(goal: &Goal, site: &Site) -> Result<Vec<(GoalBound, Site)>, Diagnostic> {
    let chance =
        |key, value| constant_chance(value).map_err(|problem| site.key(key).error(problem));
    check_keys(goal, site)?;
    let mut bounds = Vec::new();
    let mut min = 0.0;
    if let Some(value) = &goal.chance_min {
        min = chance("chance_min", value)?;
        bounds.push((GoalBound::ChanceAtLeast(min), site.key("chance_min")));
    }
    if let Some(value) = &goal.chance_max {
        let max = chance("chance_max", value)?;
        if min > max {
            let problem = Problem::new("`chance_min` is above `chance_max`");
            return Err(site.key("chance_min").error(problem));
        }
        bounds.push((GoalBound::ChanceAtMost(max), site.key("chance_max")));
    }
    for (keys, values) in [
        (["mean_min", "mean_max"], [&goal.mean_min, &goal.mean_max]),
        (
            ["value_min", "value_max"],
            [&goal.value_min, &goal.value_max],
        ),
    ] {
        let mut min = f64::NEG_INFINITY;
        if let Some(value) = values[0] {
            min = mean(value, &site.key(keys[0]))?;
            bounds.push((GoalBound::MeanAtLeast(min), site.key(keys[0])));
        }
        if let Some(value) = values[1] {
            let max = mean(value, &site.key(keys[1]))?;
            if min > max {
                let problem = Problem::new(format!("`{}` is above `{}`", keys[0], keys[1]));
                return Err(site.key(keys[0]).error(problem));
            }
            bounds.push((GoalBound::MeanAtMost(max), site.key(keys[1])));
        }
    }
    for (key, share, most) in [
        ("p50_max", 0.5, goal.p50_max),
        ("p90_max", 0.9, goal.p90_max),
        ("p99_max", 0.99, goal.p99_max),
    ] {
        if let Some(most) = most {
            bounds.push((
                GoalBound::wait(goal.amount.unwrap_or(1), share, most),
                site.key(key),
            ));
        }
    }
    if bounds.is_empty() {
        let problem = Problem::new("this goal asks for nothing")
            .help("add `chance_min`, `chance_max`, `mean_min`, `mean_max`, `p50_max`, `p90_max` or `p99_max`");
        return Err(site.error(problem));
    }
    Ok(bounds)
}

fn mean(value: &Value, site: &Site) -> Result<f64, Diagnostic> {
    let number = match value {
        Value::Number(number) => Ok(*number),
        other => parse_number(&other.to_string()).map_err(|error| error.to_string()),
    };
    match number {
        Ok(number) if number.is_finite() && number >= 0.0 => Ok(number),
        Ok(_) => Err(site.error(Problem::new("this must be a number from 0 up"))),
        Err(error) => Err(site.error(Problem::new(error))),
    }
}

/// Refuses a key that would have no effect, or no meaning for the goal's subject.
fn check_keys(goal: &Goal, site: &Site) -> Result<(), Diagnostic> {
    let has_wait = goal.p50_max.or(goal.p90_max).or(goal.p99_max).is_some();
    let has_chance = goal.chance_min.is_some() || goal.chance_max.is_some();
    let has_mean = goal.mean_min.is_some() || goal.mean_max.is_some();
    let has_value = goal.value_min.is_some() || goal.value_max.is_some();
    let has_others = has_wait || has_mean || has_value || goal.amount.is_some();
    let (site, message) = if goal.nothing == Some(true) && has_others {
        (
            site.key("nothing"),
            "a goal on `nothing` can have only `chance_min` and `chance_max`",
        )
    } else if has_value && (has_wait || has_chance || has_mean) {
        (
            site.clone(),
            "a goal on the `value` can have only `value_min` and `value_max`",
        )
    } else if goal.pity.is_some() && (has_mean || goal.amount.is_some()) {
        (
            site.key("pity"),
            "`amount`, `mean_min` and `mean_max` need an `item` or a `rarity`",
        )
    } else if goal.amount == Some(0) {
        (site.key("amount"), "`amount` must be at least 1")
    } else if goal.amount.is_some() && (!has_wait || has_chance || has_mean) {
        (
            site.key("amount"),
            "`amount` is about a wait, so its goal must have `p50_max`, `p90_max` or `p99_max`, and no other bound",
        )
    } else {
        return Ok(());
    };
    Err(site.error(Problem::new(message)))
}
