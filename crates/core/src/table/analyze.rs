//! Computes the [`RuleAnalysis`] of a rule from those of the rules inside it.

use super::{
    choice::{ChoiceKind, Group},
    node::{Body, Choice, Extras, Node, PropSource},
    rule_analysis::{Certainty, FormulaReads, RuleAnalysis, Uses, VISIT_COST},
    values::{Chance, Number, Quantity, StreamName, count_of, formula_cost},
};
use crate::{
    chance::capped,
    format::{EachPlayer, Rounding},
    formula::{FactOwner, ValueRange},
    model::fraction::Fraction,
};

/// Rules that all run.
pub(crate) fn of_list(nodes: &[Node]) -> RuleAnalysis {
    nodes
        .iter()
        .fold(RuleAnalysis::default(), |all, node| all.and(node.analysis))
}

/// One run of a body.
pub(crate) fn of_body(body: &Body) -> RuleAnalysis {
    match body {
        Body::Nothing => RuleAnalysis::default(),
        Body::Item(drop) => {
            let largest = drop.amount.bounds().map(|span| span.max as f64);
            let in_stock = if drop.stock.is_some() {
                Certainty::Conditional
            } else {
                Certainty::Sure
            };
            RuleAnalysis {
                stacks: 1,
                formula_work: drop.amount.cost(),
                sure_amount: least(&drop.amount).unwrap_or(f64::INFINITY),
                largest_amount: largest.unwrap_or(0.0),
                stock_taken: drop
                    .stock
                    .as_ref()
                    .map_or(0.0, |_| largest.unwrap_or(f64::INFINITY)),
                certainty: at_least_one(&drop.amount).min(in_stock),
                uses: Uses {
                    stock: drop.stock.is_some(),
                    ..Uses::default()
                },
                ..RuleAnalysis::default()
            }
        }
        Body::Table(rules) => RuleAnalysis {
            reference_chain: rules.analysis.reference_chain + 1,
            ..rules.analysis
        },
        Body::All(nodes) => of_list(nodes),
        Body::First(nodes) => of_first(nodes),
        Body::Choice(choice) => of_choice(choice),
        Body::Custom(custom) => {
            let nested = of_list(&custom.rules);
            RuleAnalysis {
                stock_taken: times(nested.stock_taken, f64::INFINITY),
                certainty: Certainty::Conditional,
                sure_amount: f64::INFINITY,
                uses: Uses {
                    many_states: true,
                    // Its code may read any variable that it can see.
                    memory: nested.uses.memory
                        || custom.call.definitions.variables().next().is_some(),
                    ..nested.uses
                },
                ..nested
            }
        }
    }
}

/// Only one entry succeeds, but each one that fails may drop through its chains.
fn of_first(nodes: &[Node]) -> RuleAnalysis {
    let largest = nodes
        .iter()
        .map(|node| node.analysis.stacks)
        .max()
        .unwrap_or(0);
    let failures = nodes.iter().flat_map(|node| node.extras().failure_chains());
    let all = of_list(nodes);
    RuleAnalysis {
        stacks: all.stacks.min(failures.fold(largest, |sum, node| {
            sum.saturating_add(node.analysis.stacks)
        })),
        ..all
    }
}

fn of_choice(choice: &Choice) -> RuleAnalysis {
    let mut analysis = choice
        .entries
        .iter()
        .fold(RuleAnalysis::default(), |any, entry| any.or(entry.analysis));
    if choice.fixed.is_none() || choice.unique {
        analysis.work = analysis.work.saturating_add(choice.entries.len() as u64);
        let shares = choice.share_costs.iter().sum();
        analysis.formula_work = analysis.formula_work.saturating_add(shares);
    }
    analysis.uses.pity |= !choice.tiers.is_empty();
    analysis.uses.many_states |= choice.unique;
    analysis.uses.memory |= choice.guarantee.is_some();
    let mut may_run_out = false;
    if let Some(rule) = &choice.deck {
        analysis.uses = analysis.uses.or(Uses::changing(rule.deck.per));
        may_run_out = !rule.deck.refill;
    }

    let possible = || {
        choice
            .entries
            .iter()
            .zip(&choice.shares)
            .filter(|(_, share)| !share.is_never())
    };
    let always_offered = possible()
        .any(|(entry, share)| share.constant().is_some() && !entry.extras().is_conditional());
    let chosen = match choice.kind {
        ChoiceKind::RoundTable if !is_full_round_table(choice) => Certainty::Uncertain,
        _ if always_offered && !may_run_out => Certainty::Sure,
        _ => Certainty::Conditional,
    };
    let entries = possible()
        .map(|(entry, _)| certainty_once_chosen(entry))
        .min()
        .unwrap_or_default();
    let amounts = possible().map(|(entry, _)| entry.analysis.sure_amount);
    let sure_amount = amounts
        .reduce(f64::min)
        .filter(|_| chosen != Certainty::Uncertain);
    let hits = targets(choice).map(own_sure_amount);
    RuleAnalysis {
        certainty: chosen.min(entries),
        sure_amount: sure_amount.unwrap_or(0.0),
        smallest_hit: hits.chain(analysis.smallest_hit).reduce(f64::min),
        ..analysis
    }
}

/// A whole rule, with what its own formulas read.
pub(crate) fn of_rule(node: &Node, reads: FormulaReads) -> RuleAnalysis {
    let extras = node.extras();
    let once = of_body(&node.body);
    let mut rolls = node.rolls.bounds().map_or(1, |span| span.max);
    if let Body::Choice(choice) = &node.body
        && choice.unique
    {
        rolls = rolls.min(choice.entries.len() as u64);
    }
    let scale = extras.scale.as_ref().map_or(Some(1.0), |scale| {
        scale.constant().map(|scale| scale.to_f64())
    });
    let stock_factor = scale
        .filter(|_| node.rolls.bounds().is_some() && extras.round != Some(Rounding::Random))
        .map_or(f64::INFINITY, |scale| scale * rolls as f64);
    let stacks = once
        .stacks
        .saturating_mul(rolls)
        .min(extras.limit.unwrap_or(u64::MAX));
    let props = of_props(extras);
    let mut own = Uses {
        pity: extras.pity.is_some(),
        each_player: extras.each_player.is_some(),
        copy: extras.each_player == Some(EachPlayer::Copy),
        owned: extras.skip_owned.is_some() || reads.owned,
        unique_items: extras.unique_items,
        many_states: extras.limit.is_some(),
        memory: reads.variables || extras.exclusive.is_some(),
        random: reads.random || props.uses.random,
        open_count: reads.tries || node.rolls.bounds().is_none() || props.uses.open_count,
        clock: reads.clock || props.uses.clock,
        amount: extras.update.iter().any(|update| update.reads_amount),
        ..Uses::default()
    };
    for update in &extras.update {
        own = own.or(Uses::changing(update.variable.per));
    }
    let own_hit = extras.pity.as_ref().map(|_| once.sure_amount);
    let smallest_hit = own_hit
        .into_iter()
        .chain(once.smallest_hit)
        .reduce(f64::min);
    let body = RuleAnalysis {
        formula_work: once
            .formula_work
            .saturating_mul(rolls)
            .saturating_add(props.formula_work.saturating_mul(stacks))
            .saturating_add(node.formula_cost),
        sure_amount: 0.0,
        smallest_hit: smallest_hit.map(|amount| times(amount, scale_factor(node))),
        work: once
            .work
            .saturating_add(VISIT_COST)
            .saturating_mul(rolls.max(1))
            .saturating_add(props.work.saturating_mul(stacks)),
        stacks,
        largest_amount: times(once.largest_amount, scale.unwrap_or(0.0)),
        stock_taken: times(once.stock_taken, stock_factor),
        kills_horizon: once.kills_horizon.max(reads.kills_horizon),
        prop_depth: once.prop_depth.max(props.prop_depth),
        reference_chain: once.reference_chain.max(props.reference_chain),
        certainty: Certainty::Uncertain,
        uses: once.uses.or(own),
    };
    // A failed condition or roll drops nothing, so its chain replaces the body.
    let after_success = body.and(of_list(&extras.on_success));
    let after_failure = RuleAnalysis {
        stacks: 0,
        stock_taken: 0.0,
        ..body
    }
    .and(of_list(&extras.on_failed_roll).or(of_list(&extras.on_failed_condition)));
    let when = extras.when.as_ref();
    let allowed = if when.is_some_and(|when| when.formula.reads_any(&node.rolled_facts())) {
        Certainty::Uncertain
    } else if extras.is_conditional() {
        Certainty::Conditional
    } else {
        Certainty::Sure
    };
    RuleAnalysis {
        certainty: certainty_given(node, once.certainty).min(allowed),
        sure_amount: sure_amount_given(node, once.sure_amount)
            .max(of_list(&extras.on_failed_roll).sure_amount),
        ..after_success.or(after_failure)
    }
}

/// The props of one stack.
fn of_props(extras: &Extras) -> RuleAnalysis {
    extras
        .props
        .iter()
        .fold(RuleAnalysis::default(), |all, prop| {
            let formulas = RuleAnalysis {
                formula_work: prop.formula_cost,
                ..RuleAnalysis::default()
            };
            all.and(formulas).and(match &prop.source {
                PropSource::Table(rules) => of_body(&Body::Table(rules.clone())),
                PropSource::Stacks(rules) => RuleAnalysis {
                    prop_depth: rules.analysis.prop_depth + 1,
                    ..of_body(&Body::Table(rules.clone()))
                },
                PropSource::Choose(options) => RuleAnalysis {
                    work: options.len() as u64,
                    ..RuleAnalysis::default()
                },
                _ => RuleAnalysis {
                    work: 1,
                    ..RuleAnalysis::default()
                },
            })
        })
}

/// The lowest count that chance can give, whatever the facts. `None` if only facts decide it.
fn least(quantity: &Quantity) -> Option<f64> {
    let Quantity::Random { formula, .. } = quantity else {
        return quantity.bounds().map(|span| span.min as f64);
    };
    let range = ValueRange::of_formula(formula, &|_| ValueRange::unknown(true));
    Some(count_of(range.low) as f64)
}

fn at_least_one(quantity: &Quantity) -> Certainty {
    match quantity {
        _ if least(quantity) == Some(0.0) => Certainty::Uncertain,
        Quantity::Formulas { ends, .. } if ends[0].lower_bound() < 1.0 => Certainty::Conditional,
        _ => Certainty::Sure,
    }
}

/// Whether the body drops, if `when` and `exclusive` let it run.
pub(crate) fn certainty_once_chosen(node: &Node) -> Certainty {
    if !node.extras().is_conditional() {
        return node.analysis.certainty;
    }
    certainty_given(node, of_body(&node.body).certainty)
}

/// Applies the rule's chance, rolls and modifiers to the certainty of its body.
fn certainty_given(node: &Node, body: Certainty) -> Certainty {
    let extras = node.extras();
    let passes = node.chance.as_ref().is_none_or(|chance| {
        chance
            .constant()
            .is_some_and(|chance| chance.to_f64() >= 1.0)
    });
    if !passes || extras.pity.is_some() || extras.limit == Some(0) {
        return Certainty::Uncertain;
    }
    let keeps_a_stack = match &extras.scale {
        None => true,
        Some(Number::Formula(formula)) => formula.lower_bound() >= 1.0,
        Some(Number::Constant(scale)) => {
            scale.scale(
                node.item()
                    .and_then(|drop| drop.amount.bounds())
                    .map_or(1, |span| span.min),
            ) >= 1
        }
    };
    let after_filters = if keeps_a_stack && extras.skip_owned.is_none() {
        Certainty::Sure
    } else {
        Certainty::Conditional
    };
    match body.min(at_least_one(&node.rolls)).min(after_filters) {
        // The fact that decides may be one that is rolled here.
        Certainty::Conditional if node.has_random_with() => Certainty::Uncertain,
        certainty => certainty,
    }
}

/// The entries of a `pick` that are hits of a pity counter.
pub(crate) fn targets(choice: &Choice) -> impl Iterator<Item = &Node> {
    let entries = choice.entries.iter().zip(&choice.groups);
    entries
        .filter(|(_, group)| **group != Group::MISS)
        .map(|(entry, _)| entry)
}

/// The rule's `sure_amount` without its chains.
pub(crate) fn own_sure_amount(node: &Node) -> f64 {
    sure_amount_given(node, of_body(&node.body).sure_amount)
}

fn sure_amount_given(node: &Node, body: f64) -> f64 {
    if certainty_given(node, Certainty::Sure) == Certainty::Uncertain || may_roll_nothing(node) {
        return 0.0;
    }
    times(body, scale_factor(node))
}

/// Whether a value that the rule's `with` rolls may keep its body from dropping.
fn may_roll_nothing(node: &Node) -> bool {
    if !node.has_random_with() {
        return false;
    }
    let Some(drop) = node.item() else {
        return of_body(&node.body).certainty != Certainty::Sure;
    };
    let Quantity::Formulas { ends, .. } = &drop.amount else {
        return false;
    };
    let unknown = ValueRange::unknown(true);
    let range = ValueRange::of_formula(&ends[0], &|fact| {
        let mut with = node.extras().with.iter();
        with.find(|(name, _)| *name == fact.name && fact.owner == FactOwner::Nearest)
            .map_or(unknown, |(_, value)| {
                ValueRange::of_formula(value, &|_| unknown)
            })
    });
    ends[0].reads_any(&node.rolled_facts()) && count_of(range.low) == 0
}

/// The rule's `scale`, or infinity if a formula decides it.
pub(crate) fn scale_factor(node: &Node) -> f64 {
    match &node.extras().scale {
        None => 1.0,
        Some(Number::Constant(scale)) => scale.to_f64(),
        Some(Number::Formula(_)) => f64::INFINITY,
    }
}

/// The work of a rule's `with` and `when`.
pub(crate) fn condition_cost(node: &Node) -> u64 {
    let extras = node.extras();
    let with = extras.with.iter().map(|(_, formula)| formula);
    let when = extras.when.iter().map(|when| &when.formula);
    with.chain(when).map(formula_cost).sum()
}

/// The value for [`Node::formula_cost`].
pub(crate) fn rule_cost(node: &Node) -> u64 {
    let extras = node.extras();
    condition_cost(node)
        + node.chance.as_ref().map_or(0, |chance| chance.plain.cost())
        + node.rolls.cost()
        + extras.scale.as_ref().map_or(0, Number::cost)
        + extras.stream.as_ref().map_or(0, StreamName::cost)
        + node.update_formulas().map(formula_cost).sum::<u64>()
}

/// The work of one prop's formulas.
pub(crate) fn prop_cost(chance: Option<&Chance>, source: &PropSource) -> u64 {
    let value = match source {
        PropSource::Formula(formula) => formula_cost(formula),
        PropSource::Range(range) => range.cost(),
        PropSource::Choose(options) => options.iter().map(|(_, weight)| 1 + weight.cost()).sum(),
        PropSource::Table(_) | PropSource::Stacks(_) => 0,
    };
    value + chance.map_or(0, |chance| chance.plain.cost())
}

/// Whether the constant chances of the entries without a condition add up to 100%.
fn is_full_round_table(choice: &Choice) -> bool {
    let entries = choice.entries.iter().zip(&choice.shares);
    let chances = entries
        .filter(|(entry, _)| !entry.extras().is_conditional())
        .filter_map(|(_, share)| share.constant());
    capped(chances.map(Fraction::to_f64).sum()) == 1.0
}

/// Multiplies bounds, where 0 times infinity is 0.
fn times(bound: f64, factor: f64) -> f64 {
    if bound == 0.0 || factor == 0.0 {
        0.0
    } else {
        bound * factor
    }
}
