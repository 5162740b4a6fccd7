//! Whether a rule can still drop anything: for spent branches, and for pity that must wait.

use std::sync::Arc;

use super::{
    eval_context::{Bindings, EvalContext},
    node::{Body, Node, Rules},
    rule_analysis::MAX_WORK,
};
use crate::{collections::HashMap, recursion::ensure_stack};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    /// It would drop nothing in any case.
    Empty,
    /// All that it could drop is a repeat, or owned.
    Spent,
    Open,
}

impl EvalContext<'_> {
    /// Whether `entry` leaves a choice although its `when` holds.
    pub(crate) fn removes(&self, entry: &Node) -> bool {
        let stock = entry.item().and_then(|drop| drop.stock.as_deref());
        if stock.is_some_and(|pool| pool.redraw && self.supply.stock_left(pool) == 0) {
            return true;
        }
        (self.unique_items || self.skip_owned || entry.extras().skip_owned)
            && Probe::default().rule(entry, self) == Reach::Spent
    }

    /// Whether the body of `node` can drop something, seen from outside it.
    pub(crate) fn can_drop(&self, node: &Node) -> bool {
        self.entering(node, |inside| {
            inside.allows(node) && inside.can_drop_from_inside(node)
        })
    }

    pub(crate) fn can_drop_from_inside(&self, node: &Node) -> bool {
        Probe::default().body(node, self) == Reach::Open
    }
}

#[derive(Default)]
struct Probe {
    tables_entered: u32,
    known: HashMap<(*const Rules, Bindings, bool), Reach>,
}

impl Probe {
    /// A small probe keeps no notes, and so allocates nothing. A large one must, since tables are shared.
    const TABLES_WITHOUT_NOTES: u32 = 64;
    const WORK: u64 = 8;

    fn rule(&mut self, node: &Node, eval_context: &EvalContext<'_>) -> Reach {
        eval_context.spend(Self::WORK);
        if eval_context.work.get() > MAX_WORK {
            return Reach::Open;
        }
        let extras = node.extras();
        let body = eval_context.entering(node, |inside| {
            inside.allows(node).then(|| self.body(node, inside))
        });
        match body {
            Some(Reach::Open) => Reach::Open,
            Some(body) => body.max(self.any(extras.failure_chains(), eval_context)),
            None => self.any(&extras.on_failed_condition, eval_context),
        }
    }

    fn any<'n>(
        &mut self,
        nodes: impl IntoIterator<Item = &'n Node>,
        eval_context: &EvalContext<'_>,
    ) -> Reach {
        let mut best = Reach::Empty;
        for node in nodes {
            best = best.max(self.rule(node, eval_context));
            if best == Reach::Open {
                break;
            }
        }
        best
    }

    fn body(&mut self, node: &Node, eval_context: &EvalContext<'_>) -> Reach {
        let facts = &eval_context.facts;
        // With pity, a written chance of 0 still comes up in the end. One that facts or luck brought to 0 is a ban.
        let is_banned = node.chance.as_ref().is_some_and(|chance| {
            chance.value(facts).is_zero()
                && (node.extras().pity.is_none() || chance.constant().is_none())
        });
        if is_banned || node.rolls.span(facts).max == 0 {
            return Reach::Empty;
        }
        match &node.body {
            Body::Nothing => Reach::Empty,
            Body::Item(drop)
                if drop.amount.span(facts).max == 0 || !eval_context.is_supplied(&node.body) =>
            {
                Reach::Empty
            }
            Body::Item(drop) if eval_context.excludes(drop.item) => Reach::Spent,
            Body::Item(_) | Body::Custom(_) => Reach::Open,
            Body::Table(rules) => self.table(rules, eval_context),
            Body::All(nodes) | Body::First(nodes) => self.any(nodes, eval_context),
            Body::Choice(choice) => {
                let offered = choice
                    .entries
                    .iter()
                    .zip(&choice.shares)
                    .filter(|(entry, share)| {
                        eval_context.entering(entry, |inside| {
                            inside.allows(entry) && share.value(&inside.facts) > 0.0
                        })
                    });
                self.any(offered.map(|(entry, _)| entry), eval_context)
            }
        }
    }

    fn table(&mut self, rules: &Arc<Rules>, eval_context: &EvalContext<'_>) -> Reach {
        self.tables_entered += 1;
        let key = (self.tables_entered > Self::TABLES_WITHOUT_NOTES).then(|| {
            (
                Arc::as_ptr(rules),
                eval_context.facts.bound.into(),
                eval_context.skip_owned,
            )
        });
        if let Some(&known) = key.as_ref().and_then(|key| self.known.get(key)) {
            return known;
        }
        let reach = ensure_stack(|| self.any(&rules.nodes, eval_context));
        self.known.extend(key.map(|key| (key, reach)));
        reach
    }
}
