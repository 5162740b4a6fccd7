//! Compiles a file's `goals`.

use super::declarations::constant_chance;
use crate::{
    ItemId, LootFacts,
    collections::HashMap,
    diagnostic::{Diagnostic, Problem, Site, TablePath, did_you_mean},
    format::{Goal, TableFile},
    formula,
    table::{
        Root,
        goal::{GoalBound, GoalSpec, GoalSubject},
        node::{self, Body},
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
    match (&goal.item, &goal.pity) {
        (Some(item), None) => {
            let has_custom_code = nodes
                .iter()
                .any(|node| matches!(node.body, Body::Custom(_)));
            let known: Vec<_> = nodes
                .iter()
                .filter_map(|node| Some(node.item()?.item.as_str()))
                .collect();
            if has_custom_code || known.contains(&item.as_str()) {
                return Ok(GoalSubject::Item(ItemId::new(item)));
            }
            let problem = Problem::new(format!("no rule of this table drops `{item}`"));
            Err(site
                .key("item")
                .error(problem.suggest(did_you_mean(item, known))))
        }
        (None, Some(counter)) => {
            let tiers = nodes.iter().flat_map(|node| node.tiers());
            let known: Vec<_> = tiers.map(|tier| tier.counter.rules.name.as_str()).collect();
            if known.contains(&counter.as_str()) {
                return Ok(GoalSubject::Counter(counter.into()));
            }
            let problem = Problem::new(format!(
                "no rule of this table has the pity counter `{counter}`"
            ));
            Err(site
                .key("pity")
                .error(problem.suggest(did_you_mean(counter, known))))
        }
        _ => Err(site.error(Problem::new(
            "a goal needs exactly one of `item` and `pity`",
        ))),
    }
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
        facts.set(fact.name, value.clone());
    }

    Ok(facts)
}

fn bounds(goal: &Goal, site: &Site) -> Result<Vec<(GoalBound, Site)>, Diagnostic> {
    let chance =
        |key, value| constant_chance(value).map_err(|problem| site.key(key).error(problem));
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
    for (key, share, most) in [
        ("p50_max", 0.5, goal.p50_max),
        ("p90_max", 0.9, goal.p90_max),
        ("p99_max", 0.99, goal.p99_max),
    ] {
        if let Some(most) = most {
            bounds.push((GoalBound::WaitAtMost { share, most }, site.key(key)));
        }
    }
    if bounds.is_empty() {
        let problem = Problem::new("this goal asks for nothing")
            .help("add `chance_min`, `chance_max`, `p50_max`, `p90_max` or `p99_max`");
        return Err(site.error(problem));
    }
    Ok(bounds)
}
