//! Compiles a rule's `props`.

use std::sync::Arc;

use super::{
    compiler::Compiler,
    draft::{Draft, Field, flag},
    prop_order, values,
};
use crate::{
    FactKind, FactValue, ItemId, Limit, Symbol,
    diagnostic::{Problem, Severity, Site},
    format::{Prop, RolledProp, Value, spelling::Span},
    formula::{Formula, Randomness},
    support::collections::HashMap,
    table::{
        analyze, node,
        node::{Node, PropRule, PropSource, Rules},
        rule_analysis::FormulaReads,
    },
};

pub(super) fn props(compiler: &mut Compiler<'_>, draft: &Draft<'_>) -> Vec<PropRule> {
    // Props never change which items drop, so the kills and variables that they read do not
    // affect the odds.
    let reads = compiler.reads;
    let written = draft.entries("props", |rule| &rule.props);
    let mut props = Vec::new();
    let mut compiled: HashMap<&str, Option<FactValue>> = HashMap::default();
    for (name, read) in prop_order::order(compiler, &written).unwrap_or_default() {
        let local = |name: &str| Some((name.into(), compiled.get(name)?.clone()));
        // A prop that it reads has an error already.
        let Some(locals) = read.into_iter().map(local).collect() else {
            continue;
        };
        compiler.locals = locals;
        let (written, site) = &written[name];
        if let Some(rule) = prop(compiler, name, written, site) {
            compiled.insert(name, missing_value(&rule.source));
            props.push(rule);
        }
        compiler.locals.clear();
    }
    compiler.reads = FormulaReads {
        kills_horizon: reads.kills_horizon,
        variables: reads.variables,
        ..compiler.reads
    };
    props
}

/// What a formula reads if the stack does not have the prop. `None` if it has no single type.
fn missing_value(source: &PropSource) -> Option<FactValue> {
    let kind = match source {
        PropSource::Formula(formula) => formula.kind(),
        PropSource::Range(_) => FactKind::Number,
        PropSource::Choose(options) => {
            let kind = options.first()?.0.kind();
            let is_one_kind = options.iter().all(|(value, _)| value.kind() == kind);
            is_one_kind.then_some(kind)?
        }
        PropSource::Table(_) | PropSource::Stacks(_) => return None,
    };
    Some(match kind {
        FactKind::Bool => false.into(),
        FactKind::Number => 0.into(),
        FactKind::Text => "".into(),
    })
}

/// In an `amount`, such a text is a formula or a range.
fn check_plain_text(compiler: &mut Compiler<'_>, value: &FactValue, site: &Site) {
    let FactValue::Text(text) = value else { return };
    let ends = text.split_once(['-', '~']);
    let ends = ends.map(|(low, high)| [low, high].map(|end| end.trim().parse::<u64>()));
    let place = match ends {
        _ if text.starts_with('=') => "`formula` without the `=`",
        Some([Ok(low), Ok(high)]) if low < high => "`range`",
        _ => return,
    };
    let problem = Problem::new("this prop is plain text, and is not worked out").help(format!(
        "put it under {place}, or under `value` to keep the text"
    ));
    compiler.warn(site.diagnostic(Severity::Warning, problem));
}

fn prop(compiler: &mut Compiler<'_>, name: &str, written: &Prop, site: &Site) -> Option<PropRule> {
    let (chance, source) = match written {
        Prop::Constant(value) => {
            check_plain_text(compiler, value, site);
            (None, PropSource::Formula(Formula::Constant(value.clone())))
        }
        Prop::Rolled(rolled) => {
            let chance = rolled.chance.as_ref().and_then(|value| {
                values::chance(
                    compiler,
                    Field {
                        value,
                        parent: site,
                        key: "chance",
                    },
                    None,
                )
            });
            (chance, source(compiler, rolled, site)?)
        }
    };
    let mut rule = PropRule {
        name: name.into(),
        reads: Box::default(),
        is_random: false,
        formula_cost: analyze::prop_cost(chance.as_ref(), &source),
        chance,
        source,
    };
    rule.reads = rule
        .formulas()
        .into_iter()
        .flat_map(Formula::locals)
        .collect();
    rule.is_random = rule.formulas().into_iter().any(Formula::is_random);
    Some(rule)
}

fn source(compiler: &mut Compiler<'_>, prop: &RolledProp, site: &Site) -> Option<PropSource> {
    let RolledProp {
        value,
        range,
        formula,
        choose,
        table,
        stacks,
        chance: _,
        note: _,
    } = prop;
    match (value, range, formula, choose, table, stacks) {
        (Some(value), None, None, None, None, None) => {
            Some(PropSource::Formula(Formula::Constant(value.clone())))
        }
        (None, Some(value), None, None, None, None) => {
            let field = Field {
                value,
                parent: site,
                key: "range",
            };
            Some(PropSource::Range(values::quantity(
                compiler,
                field,
                Limit::Amount,
            )))
        }
        (None, None, Some(formula), None, None, None) => {
            let (text, site) = (formula.to_string(), site.key("formula"));
            values::random_formula(compiler, &text, None, Randomness::Any, &site)
                .map(PropSource::Formula)
        }
        (None, None, None, Some(options), None, None) => weighted_values(compiler, options, site),
        (None, None, None, None, Some(table), None) => {
            let rules = prop_table(compiler, table, site, "table")?;
            check_lost_values(compiler, &rules, site);
            Some(PropSource::Table(rules))
        }
        (None, None, None, None, None, Some(table)) => {
            prop_table(compiler, table, site, "stacks").map(PropSource::Stacks)
        }
        _ => {
            let message = "a prop needs exactly one of `value`, `range`, `formula`, `choose`, `table` and `stacks`";
            compiler.error(site.error(Problem::new(message)));
            None
        }
    }
}

fn weighted_values(
    compiler: &mut Compiler<'_>,
    written: &[(FactValue, Value)],
    site: &Site,
) -> Option<PropSource> {
    let mut options = Vec::new();
    for (index, (value, weight)) in written.iter().enumerate() {
        let weight = values::weight(compiler, weight, || {
            site.key("choose").index(index).index(1)
        });
        options.push((value.clone(), weight));
    }
    if options
        .iter()
        .all(|(_, weight)| weight.constant().is_some_and(|weight| weight.is_zero()))
    {
        compiler.error(site.error(Problem::new("`choose` has no value of weight above 0")));
        return None;
    }
    Some(PropSource::Choose(options))
}

fn prop_table(
    compiler: &mut Compiler<'_>,
    written: &str,
    site: &Site,
    key: &'static str,
) -> Option<Arc<Rules>> {
    let rules = compiler.reference(written, &site.key(key))?;
    let uses = rules.analysis.uses;
    let changes_memory = uses.changes_player || uses.changes_world;
    if uses.pity || uses.stock || uses.each_player || uses.owned || changes_memory {
        let message = "a prop's table only describes one stack, so it can have no `pity`, `stock`, \
                       `deck`, `update`, `each_player`, `skip_owned` or `owned`";
        compiler.error(site.error(Problem::new(message)));
        return None;
    }
    Some(rules)
}

fn check_lost_values(compiler: &mut Compiler<'_>, rules: &Rules, site: &Site) {
    let has_values = |node: &Node| {
        let has_amount = node
            .item()
            .is_some_and(|drop| drop.amount.constant() != Some(Span::exactly(1)));
        has_amount || !node.extras().props.is_empty()
    };
    if node::descendants(&rules.nodes).into_iter().any(has_values) {
        let message = format!(
            "`table` keeps only ids, so the amounts and props in `{}` are lost",
            rules.path
        );
        let problem = Problem::new(message).help("write `stacks` in place of `table` to keep them");
        compiler.warn(site.key("table").key_diagnostic(Severity::Warning, problem));
    }
}

/// Warns if a rule's `unique_items` seems to be meant for its props, which it does not reach.
pub(super) fn check_unique_items(compiler: &mut Compiler<'_>, draft: &Draft<'_>, node: &Node) {
    let Some(flag) = flag!(draft, unique_items) else {
        return;
    };
    let mut first_props: HashMap<ItemId, Symbol> = HashMap::default();
    let mut repeated = None;
    for prop in &node.extras().props {
        let Some(rules) = prop.source.table() else {
            continue;
        };
        for inner in
            node::descendants_where(&rules.nodes, |inner| inner.extras().exclusive.is_none())
        {
            if let Some(drop) = inner.item()
                && *first_props.entry(drop.item).or_insert(prop.name) != prop.name
            {
                repeated.get_or_insert(drop.item);
            }
        }
    }
    let drops_one_stack = node.item().is_some() && node.rolls_once();
    let message = match repeated {
        Some(item) => {
            format!("`unique_items` does not reach props, so one stack can get `{item}` twice")
        }
        None if drops_one_stack && !first_props.is_empty() => {
            "`unique_items` does not reach props".to_owned()
        }
        None => return,
    };
    let problem = Problem::new(message).help(
        "in the props' tables, give the rules that must not come together one `exclusive` group",
    );
    compiler.warn(flag.site().key_diagnostic(Severity::Warning, problem));
}
