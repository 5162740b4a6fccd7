//! Whether a rule can still drop anything: for spent branches, and for pity that must wait.

use std::sync::Arc;

use super::{
    footprint::MOST_WORK,
    node::{Body, Node, Rules},
    situation::{Bindings, Situation},
};
use crate::{collections::HashMap, recursion::with_room};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    /// It would drop nothing in any case.
    Empty,
    /// All that it could drop is a repeat, or owned.
    Spent,
    Open,
}

impl Situation<'_> {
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

    fn rule(&mut self, node: &Node, situation: &Situation<'_>) -> Reach {
        situation.spend(Self::WORK);
        if situation.work.get() > MOST_WORK {
            return Reach::Open;
        }
        let extras = node.extras();
        let body = situation.entering(node, |inside| {
            inside.allows(node).then(|| self.body(node, inside))
        });
        match body {
            Some(Reach::Open) => Reach::Open,
            Some(body) => body.max(self.any(extras.failure_chains(), situation)),
            None => self.any(&extras.on_failed_condition, situation),
        }
    }

    fn any<'n>(
        &mut self,
        nodes: impl IntoIterator<Item = &'n Node>,
        situation: &Situation<'_>,
    ) -> Reach {
        let mut best = Reach::Empty;
        for node in nodes {
            best = best.max(self.rule(node, situation));
            if best == Reach::Open {
                break;
            }
        }
        best
    }

    fn body(&mut self, node: &Node, situation: &Situation<'_>) -> Reach {
        let facts = &situation.facts;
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
                if drop.amount.span(facts).max == 0 || !situation.is_supplied(&node.body) =>
            {
                Reach::Empty
            }
            Body::Item(drop) if situation.excludes(drop.item) => Reach::Spent,
            Body::Item(_) | Body::Custom(_) => Reach::Open,
            Body::Table(rules) => self.table(rules, situation),
            Body::All(nodes) | Body::First(nodes) => self.any(nodes, situation),
            Body::Choice(choice) => {
                let offered = choice
                    .entries
                    .iter()
                    .zip(&choice.shares)
                    .filter(|(entry, share)| {
                        situation.entering(entry, |inside| {
                            inside.allows(entry) && share.value(&inside.facts) > 0.0
                        })
                    });
                self.any(offered.map(|(entry, _)| entry), situation)
            }
        }
    }

    fn table(&mut self, rules: &Arc<Rules>, situation: &Situation<'_>) -> Reach {
        self.tables_entered += 1;
        let key = (self.tables_entered > Self::TABLES_WITHOUT_NOTES).then(|| {
            (
                Arc::as_ptr(rules),
                situation.facts.bound.into(),
                situation.skip_owned,
            )
        });
        if let Some(&known) = key.as_ref().and_then(|key| self.known.get(key)) {
            return known;
        }
        let reach = with_room(|| self.any(&rules.nodes, situation));
        self.known.extend(key.map(|key| (key, reach)));
        reach
    }
}
