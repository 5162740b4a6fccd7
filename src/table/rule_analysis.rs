//! What is known of a rule before it runs: the most that it can do, and what it depends on.

use super::{
    choice::{Choice, ChoiceKind},
    node::{Body, Extras, Node, Number, PropSource, Quantity},
};
use crate::{Limit, format::spelling::Span};

/// Work is counted in glances. Weighing an entry is one, and visiting a rule is this many.
pub(crate) const VISIT: u64 = 64;
pub(crate) const MAX_WORK: u64 = Limit::Visits.max() * VISIT;

/// Whether a rule drops something.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Certainty {
    /// The dice can leave it empty, or it never drops.
    #[default]
    Chancy,
    /// It drops unless facts, stock or ownership forbid.
    Conditional,
    Sure,
}

/// Bounds hold for one participant, and take a formula's count as 1.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct RuleAnalysis {
    pub(crate) work: u64,
    pub(crate) stacks: u64,
    pub(crate) largest_amount: f64,
    /// The amount taken from all pools together. Infinite where a formula decides it.
    pub(crate) stock_taken: f64,
    /// The count of `kills` from which the rule behaves the same.
    pub(crate) kills_horizon: u64,
    pub(crate) reference_chain: u32,
    pub(crate) certainty: Certainty,
    pub(crate) uses: Uses,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Uses {
    pub(crate) pity: bool,
    pub(crate) stock: bool,
    pub(crate) each_player: bool,
    pub(crate) skip_owned: bool,
    pub(crate) unique_items: bool,
    /// `limit`, `unique` or custom code: rules whose odds can take many states.
    pub(crate) memory: bool,
}

impl Uses {
    fn or(self, other: Self) -> Self {
        Self {
            pity: self.pity | other.pity,
            stock: self.stock | other.stock,
            each_player: self.each_player | other.each_player,
            skip_owned: self.skip_owned | other.skip_owned,
            unique_items: self.unique_items | other.unique_items,
            memory: self.memory | other.memory,
        }
    }
}

/// Multiplies bounds, where nothing times no bound is still nothing.
fn times(bound: f64, factor: f64) -> f64 {
    if bound == 0.0 || factor == 0.0 {
        0.0
    } else {
        bound * factor
    }
}

impl RuleAnalysis {
    /// One or the other runs.
    fn or(self, other: Self) -> Self {
        Self {
            work: self.work.max(other.work),
            stacks: self.stacks.max(other.stacks),
            largest_amount: self.largest_amount.max(other.largest_amount),
            stock_taken: self.stock_taken.max(other.stock_taken),
            kills_horizon: self.kills_horizon.max(other.kills_horizon),
            reference_chain: self.reference_chain.max(other.reference_chain),
            certainty: self.certainty.max(other.certainty),
            uses: self.uses.or(other.uses),
        }
    }

    /// Both run.
    pub(crate) fn and(self, other: Self) -> Self {
        Self {
            work: self.work.saturating_add(other.work),
            stacks: self.stacks.saturating_add(other.stacks),
            stock_taken: self.stock_taken + other.stock_taken,
            ..self.or(other)
        }
    }

    pub(crate) fn of_list(nodes: &[Node]) -> Self {
        nodes
            .iter()
            .fold(Self::default(), |all, node| all.and(node.analysis))
    }

    /// The first limit that it passes.
    pub(crate) fn exceeded_limit(&self) -> Option<Limit> {
        [
            (
                u64::from(self.reference_chain) > Limit::ReferenceChain.max(),
                Limit::ReferenceChain,
            ),
            (self.stacks > Limit::Stacks.max(), Limit::Stacks),
            (self.work > MAX_WORK, Limit::Visits),
            (
                self.largest_amount > Limit::Amount.max() as f64,
                Limit::Amount,
            ),
        ]
        .into_iter()
        .find_map(|(passed, limit)| passed.then_some(limit))
    }

    /// One run of a body.
    pub(crate) fn of_body(body: &Body) -> Self {
        match body {
            Body::Nothing => Self::default(),
            Body::Item(drop) => {
                let largest = drop.amount.constant().map(|span| span.max as f64);
                let in_stock = if drop.stock.is_some() {
                    Certainty::Conditional
                } else {
                    Certainty::Sure
                };
                Self {
                    stacks: 1,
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
                    ..Self::default()
                }
            }
            Body::Table(rules) => Self {
                reference_chain: rules.analysis.reference_chain + 1,
                ..rules.analysis
            },
            Body::All(nodes) => Self::of_list(nodes),
            Body::First(nodes) => Self::of_first(nodes),
            Body::Choice(choice) => Self::of_choice(choice),
            Body::Custom(custom) => {
                let nested = Self::of_list(&custom.rules);
                Self {
                    stock_taken: times(nested.stock_taken, f64::INFINITY),
                    certainty: Certainty::Conditional,
                    uses: Uses {
                        memory: true,
                        ..nested.uses
                    },
                    ..nested
                }
            }
        }
    }

    /// Only one entry succeeds, but each that fails may drop through its chains.
    fn of_first(nodes: &[Node]) -> Self {
        let most = nodes
            .iter()
            .map(|node| node.analysis.stacks)
            .max()
            .unwrap_or(0);
        let failures = nodes.iter().flat_map(|node| node.extras().failure_chains());
        let all = Self::of_list(nodes);
        Self {
            stacks: all
                .stacks
                .min(failures.fold(most, |sum, node| sum.saturating_add(node.analysis.stacks))),
            ..all
        }
    }

    fn of_choice(choice: &Choice) -> Self {
        let mut analysis = choice
            .entries
            .iter()
            .fold(Self::default(), |any, entry| any.or(entry.analysis));
        if choice.fixed.is_none() || choice.unique {
            analysis.work = analysis.work.saturating_add(choice.entries.len() as u64);
        }
        analysis.uses.pity |= !choice.tiers.is_empty();
        analysis.uses.memory |= choice.unique;

        let possible = || {
            choice
                .entries
                .iter()
                .zip(&choice.shares)
                .filter(|(_, share)| !share.is_never())
        };
        let always_offered = possible()
            .any(|(entry, share)| share.constant().is_some() && entry.extras().when.is_none());
        let chosen = match choice.kind {
            ChoiceKind::RoundTable if !choice.is_full_round_table() => Certainty::Chancy,
            _ if always_offered => Certainty::Sure,
            _ => Certainty::Conditional,
        };
        let entries = possible()
            .map(|(entry, _)| entry.certainty_once_chosen())
            .min()
            .unwrap_or_default();
        Self {
            certainty: chosen.min(entries),
            ..analysis
        }
    }

    /// A whole rule, whose own formulas have `kills_horizon`.
    pub(crate) fn of_rule(node: &Node, kills_horizon: u64) -> Self {
        let extras = node.extras();
        let once = Self::of_body(&node.body);
        let mut rolls = node.rolls.constant().map_or(1, |span| span.max);
        if let Body::Choice(choice) = &node.body
            && choice.unique
        {
            rolls = rolls.min(choice.entries.len() as u64);
        }
        let scale = extras.scale.as_ref().map_or(Some(1.0), |scale| {
            scale.constant().map(|scale| scale.to_f64())
        });
        let stock_factor = scale
            .filter(|_| node.rolls.constant().is_some())
            .map_or(f64::INFINITY, |scale| scale * rolls as f64);
        let stacks = once
            .stacks
            .saturating_mul(rolls)
            .min(extras.limit.unwrap_or(u64::MAX));
        let props = Self::of_props(extras);
        let own = Uses {
            pity: extras.pity.is_some(),
            stock: false,
            each_player: extras.each_player.is_some(),
            skip_owned: extras.skip_owned,
            unique_items: extras.unique_items,
            memory: extras.limit.is_some(),
        };
        let body = Self {
            work: once
                .work
                .saturating_add(VISIT)
                .saturating_mul(rolls.max(1))
                .saturating_add(props.work.saturating_mul(stacks)),
            stacks,
            largest_amount: times(once.largest_amount, scale.unwrap_or(0.0)),
            stock_taken: times(once.stock_taken, stock_factor),
            kills_horizon: once.kills_horizon.max(kills_horizon),
            reference_chain: once.reference_chain.max(props.reference_chain),
            certainty: Certainty::Chancy,
            uses: once.uses.or(own),
        };
        // A failed condition or roll drops nothing, so its chain stands in place of the body.
        let after_success = body.and(Self::of_list(&extras.on_success));
        let after_failure = Self {
            stacks: 0,
            stock_taken: 0.0,
            ..body
        }
        .and(Self::of_list(&extras.on_failed_roll).or(Self::of_list(&extras.on_failed_condition)));
        let allowed = if extras.when.is_some() {
            Certainty::Conditional
        } else {
            Certainty::Sure
        };
        Self {
            certainty: node.certainty_given(once.certainty).min(allowed),
            ..after_success.or(after_failure)
        }
    }

    /// The props of one stack.
    fn of_props(extras: &Extras) -> Self {
        extras.props.iter().fold(Self::default(), |all, prop| {
            all.and(match &prop.source {
                PropSource::Table(rules) => Self::of_body(&Body::Table(rules.clone())),
                PropSource::Choose(options) => Self {
                    work: options.len() as u64,
                    ..Self::default()
                },
                _ => Self {
                    work: 1,
                    ..Self::default()
                },
            })
        })
    }
}

fn at_least_one(quantity: &Quantity) -> Certainty {
    match quantity {
        Quantity::Constant(Span { min: 0, .. }) => Certainty::Chancy,
        Quantity::Formulas(ends) if ends[0].lower_bound() < 1.0 => Certainty::Conditional,
        _ => Certainty::Sure,
    }
}

impl Node {
    /// Whether the body drops, given that `when` holds.
    pub(crate) fn certainty_once_chosen(&self) -> Certainty {
        if self.extras().when.is_none() {
            return self.analysis.certainty;
        }
        self.certainty_given(RuleAnalysis::of_body(&self.body).certainty)
    }

    fn certainty_given(&self, body: Certainty) -> Certainty {
        let extras = self.extras();
        let passes = self.chance.as_ref().is_none_or(|chance| {
            chance
                .constant()
                .is_some_and(|chance| chance.to_f64() >= 1.0)
        });
        if !passes || extras.pity.is_some() || extras.limit == Some(0) {
            return Certainty::Chancy;
        }
        let keeps_a_stack = match &extras.scale {
            None => true,
            Some(Number::Formula(formula)) => formula.lower_bound() >= 1.0,
            Some(Number::Constant(scale)) => {
                scale.scale(
                    self.item()
                        .and_then(|drop| drop.amount.constant())
                        .map_or(1, |span| span.min),
                ) >= 1
            }
        };
        let unhindered = if keeps_a_stack && !extras.skip_owned {
            Certainty::Sure
        } else {
            Certainty::Conditional
        };
        body.min(at_least_one(&self.rolls)).min(unhindered)
    }
}
