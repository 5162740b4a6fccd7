//! Whether a kill can exceed a limit with the real facts.
//!
//! Loading refuses a table whose constants exceed a limit. Only a formula of `rolls`, the tries of a
//! random function, or a party can add to that. The evaluator knows nothing of limits, so such a kill is simulated. So is one
//! from which the game has excluded items.

use std::{cell::Cell, sync::Arc};

use super::{listing::Listing, question::Question, random};
use crate::{
    Limit,
    formula::{Formula, ValueRange},
    odds::math::budget::{Budget, STATE_BUDGET, WORK_BUDGET},
    support::{collections::HashMap, recursion::ensure_stack},
    table::{
        choice::ChoiceKind,
        fact_scope::{Bindings, FactScope},
        node::{Body, Node, Rules},
        rule_analysis::MAX_WORK,
        values::{Quantity, STEP_COST},
    },
};

/// A kill that may exceed a limit.
pub(crate) struct CutShort {
    /// What the rules that may run before the limit can drop. All other rules surely never run.
    pub(crate) listing: Listing,
}

impl CutShort {
    pub(crate) fn find(question: &Question) -> Option<Self> {
        let Question {
            table,
            encounter,
            options,
            ..
        } = question;
        if encounter.has_exclusions() {
            let listing = question.survey.listing.clone();
            return Some(Self { listing });
        }
        let has_party = encounter.players.len() > 1 && table.0.analysis.uses.each_player;
        let analysis = table.0.analysis;
        if !has_party && !analysis.has_too_many_formulas() && !analysis.uses.open_count {
            return None;
        }
        let mistyped = Cell::new(None);
        let facts = encounter.facts(0, options.kills, &[], &mistyped);
        let mut counter = BoundCounter {
            players: encounter.party_size() as f64,
            tables: HashMap::default(),
            budget: Budget(WORK_BUDGET / 4),
        };
        let uses = table.0.analysis.uses;
        let is_always_the_same = table.0.analysis.kills_horizon == 0
            && !uses.owned
            && !uses.unique_items
            && !uses.memory;
        let mut listing = Listing {
            rules: question.survey.listing.rules.clone(),
            ..Listing::default()
        };
        let mut total = Bounds::default();
        for (rules, counts) in options.lists(table, encounter) {
            for node in &rules.nodes {
                let is_cut_off =
                    is_always_the_same && total.least_stacks >= Limit::Stacks.max() as f64;
                if counts && !is_cut_off {
                    listing.add(std::slice::from_ref(node), None, options.hidden);
                }
                total = total.and(counter.rule(node, facts));
            }
        }
        let stacks = table.0.analysis.stacks as f64 + total.extra_stacks;
        let work = analysis.total_work() as f64 + total.extra_work;
        (stacks > Limit::Stacks.max() as f64 || work > MAX_WORK as f64).then_some(Self { listing })
    }
}

#[derive(Clone, Copy, Default)]
struct Bounds {
    /// The stacks that surely drop.
    least_stacks: f64,
    /// The most stacks beyond those that the rule's analysis counts.
    extra_stacks: f64,
    /// The same for work.
    extra_work: f64,
}

impl Bounds {
    fn and(self, other: Self) -> Self {
        Self {
            least_stacks: self.least_stacks + other.least_stacks,
            extra_stacks: self.extra_stacks + other.extra_stacks,
            extra_work: self.extra_work + other.extra_work,
        }
    }

    fn or(self, other: Self) -> Self {
        Self {
            least_stacks: self.least_stacks.min(other.least_stacks),
            extra_stacks: self.extra_stacks.max(other.extra_stacks),
            extra_work: self.extra_work.max(other.extra_work),
        }
    }
}

struct BoundCounter {
    players: f64,
    tables: HashMap<(*const Rules, Bindings), Bounds>,
    /// For the values of each random `with`.
    budget: Budget,
}

fn tries_of(quantity: &Quantity, facts: &FactScope<'_>) -> f64 {
    match quantity {
        Quantity::Random { formula, .. } => work_of_tries(formula, facts),
        _ => 0.0,
    }
}

/// The most work that the tries of a formula take.
fn work_of_tries(formula: &Formula, facts: &FactScope<'_>) -> f64 {
    ValueRange::most_steps(formula, facts) * STEP_COST as f64
}

impl BoundCounter {
    fn list<'n>(
        &mut self,
        nodes: impl IntoIterator<Item = &'n Node>,
        facts: FactScope<'_>,
    ) -> Bounds {
        let mut total = Bounds::default();
        for node in nodes {
            total = total.and(self.rule(node, facts));
        }
        total
    }

    fn rule(&mut self, node: &Node, outer: FactScope<'_>) -> Bounds {
        let extras = node.extras();
        let mut total = self.list(extras.chains(), outer);
        total.least_stacks = 0.0;
        total = total.and(self.with(node, outer));
        if extras.limit.is_some() || extras.scale.is_some() {
            total.least_stacks = 0.0;
        }
        if extras.each_player.is_some() {
            let others = self.players - 1.0;
            total.extra_stacks += (node.analysis.stacks as f64 + total.extra_stacks) * others;
            total.extra_work += (node.analysis.total_work() as f64 + total.extra_work) * others;
        }
        total
    }

    /// The rule without its chains, for the worst values of its `with`.
    fn with(&mut self, node: &Node, outer: FactScope<'_>) -> Bounds {
        let with = &node.extras().with;
        if !node.has_random_with() {
            return self.inside(
                node,
                FactScope {
                    bound: &outer.bind(with),
                    ..outer
                },
            );
        }
        let uses = node.analysis.uses;
        if !uses.open_count && !uses.each_player {
            return Bounds::default();
        }
        let unknown = Bounds {
            extra_work: 2.0 * MAX_WORK as f64,
            ..Bounds::default()
        };
        let Ok(ways) = random::bindings(with, &outer, &mut self.budget) else {
            return unknown;
        };
        let mut worst: Option<Bounds> = None;
        for (bound, _) in &ways {
            if self.budget.spend(node.analysis.total_work()).is_err() {
                return unknown;
            }
            let own = self.inside(node, FactScope { bound, ..outer });
            worst = Some(worst.map_or(own, |worst| worst.or(own)));
        }
        let mut worst = worst.unwrap_or_default();
        worst.extra_work += node
            .with_formulas()
            .map(|own| work_of_tries(own, &outer))
            .sum::<f64>();
        worst
    }

    fn inside(&mut self, node: &Node, facts: FactScope<'_>) -> Bounds {
        let extras = node.extras();
        let mut total = Bounds::default();
        let when = extras.when.as_ref();
        if when.is_none_or(|when| when.formula.holds(&facts)) {
            let once = self.body(&node.body, facts);
            let span = node.rolls.span(&facts);
            let rolls = span.max.min(Limit::Rolls.max()) as f64;
            total.extra_stacks += once.extra_stacks * rolls;
            total.extra_work += once.extra_work * rolls;
            if node.rolls.bounds().is_none() {
                // The analysis counts one roll.
                let more = (rolls - 1.0).max(0.0);
                total.extra_stacks += node.analysis.stacks as f64 * more;
                total.extra_work += node.analysis.total_work() as f64 * more;
            }
            if node.chance.is_none() {
                total.least_stacks = once.least_stacks * span.min.min(Limit::Rolls.max()) as f64;
            }
            let mut of_stack = 0.0;
            for prop in extras
                .props
                .iter()
                .filter(|_| node.analysis.uses.open_count)
            {
                let formulas = prop.formulas().into_iter();
                of_stack += formulas.map(|own| work_of_tries(own, &facts)).sum::<f64>();
                if let Some(rules) = prop.source.table() {
                    of_stack += self.body(&Body::Table(rules.clone()), facts).extra_work;
                }
            }
            total.extra_work += of_stack * (node.analysis.stacks as f64 + total.extra_stacks);
            total.extra_work += tries_of(&node.rolls, &facts);
        }
        total
    }

    fn body(&mut self, body: &Body, facts: FactScope<'_>) -> Bounds {
        match body {
            Body::Nothing => Bounds::default(),
            Body::Item(drop) => Bounds {
                least_stacks: f64::from(drop.stock.is_none() && drop.amount.span(&facts).min > 0),
                extra_work: tries_of(&drop.amount, &facts),
                ..Bounds::default()
            },
            Body::All(nodes) => self.list(nodes, facts),
            Body::First(_) | Body::Custom(_) => Bounds {
                least_stacks: 0.0,
                ..self.list(body.children(), facts)
            },
            Body::Choice(choice) => {
                let entries = choice.entries.iter().map(|entry| self.rule(entry, facts));
                let mut bounds = entries.reduce(Bounds::or).unwrap_or_default();
                let always_chooses = choice.kind == ChoiceKind::Pick
                    && !choice.unique
                    && choice
                        .shares
                        .iter()
                        .all(|share| share.constant().is_some_and(|weight| !weight.is_zero()));
                if !always_chooses {
                    bounds.least_stacks = 0.0;
                }
                bounds
            }
            Body::Table(rules) => {
                let key = (Arc::as_ptr(rules), Bindings::from(facts.bound));
                if let Some(known) = self.tables.get(&key) {
                    return *known;
                }
                // Every level of a deep table can set other facts, so there can be very many keys.
                if self.tables.len() > STATE_BUDGET {
                    return Bounds::default();
                }
                let bounds = ensure_stack(|| self.list(&rules.nodes, facts));
                self.tables.insert(key, bounds);
                bounds
            }
        }
    }
}
