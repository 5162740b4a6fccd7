//! The decisions that rolls and odds share: whether a rule may run, what each entry of a choice
//! weighs, and whether a rule can still drop anything.

use std::{cell::Cell, num::NonZeroU32, sync::Arc};

use super::{
    choice::{ChangedWeight, ChoiceKind, Group, Weights},
    definitions::Pool,
    fact_scope::{Bindings, FactScope},
    memory_rules::DeckRule,
    node::{Body, Choice, Node, Rules},
    rule_analysis::{MAX_WORK, SEARCH_COST},
};
use crate::{
    ItemId, Symbol,
    chance::ROUNDING,
    memory::MemoryKey,
    support::{collections::HashMap, recursion::ensure_stack},
};

/// What can still drop at this point of a kill.
pub(crate) trait Availability {
    /// Whether the item has already dropped inside the enclosing `unique_items`.
    fn is_repeat(&self, item: ItemId) -> bool;
    /// How many the recipient has, with what they have just received.
    fn owned(&self, item: ItemId) -> u64;
    /// Whether a rule of this `exclusive` group has dropped.
    fn has_group_dropped(&self, group: Symbol) -> bool;
    fn stock_left(&self, pool: &Pool) -> u64;
}

/// What a rule can see when it runs.
#[derive(Clone, Copy)]
pub(crate) struct EvalContext<'a> {
    pub(crate) facts: FactScope<'a>,
    pub(crate) unique_items: bool,
    pub(crate) skip_owned: Option<NonZeroU32>,
    /// The items that the game has left out of this roll.
    pub(crate) excluded: &'a [ItemId],
    pub(crate) supply: &'a dyn Availability,
    /// The work done so far, for [`MAX_WORK`].
    pub(crate) work: &'a Cell<u64>,
}

impl EvalContext<'_> {
    fn add_work(&self, work: u64) {
        self.work.set(self.work.get().saturating_add(work));
    }

    /// Calls `query` with the context inside `node`, which has its `with` and `skip_owned`.
    pub(crate) fn inside<T>(&self, node: &Node, query: impl FnOnce(&EvalContext<'_>) -> T) -> T {
        let Some(extras) = &node.extras else {
            return query(self);
        };
        if !node.changes_scope {
            return query(self);
        }
        let bound = self.facts.bind(&extras.with);
        query(&EvalContext {
            facts: FactScope {
                bound: &bound,
                ..self.facts
            },
            skip_owned: extras.skip_owned_inside(self.skip_owned),
            ..*self
        })
    }

    /// Whether `when` and `exclusive` let the rule run. Call it on the context inside `node`.
    pub(crate) fn allows(&self, node: &Node) -> bool {
        let Some(extras) = &node.extras else {
            return true;
        };
        if let Some(group) = extras.exclusive {
            self.facts.record_read(MemoryKey::Group(group));
            if self.supply.has_group_dropped(group) {
                return false;
            }
        }
        extras
            .when
            .as_ref()
            .is_none_or(|when| when.formula.holds(&self.facts))
    }

    /// The rest of a rule's condition: its item is in stock, or its `pick` has an entry. Call it on
    /// the context inside the rule.
    pub(crate) fn is_available(&self, body: &Body) -> bool {
        match body {
            Body::Item(drop) => drop
                .stock
                .as_ref()
                .is_none_or(|pool| self.supply.stock_left(pool) > 0),
            Body::Choice(choice) if choice.kind == ChoiceKind::Pick => (0..choice.entries.len())
                .any(|index| self.share(choice, index) > 0.0 && !self.is_used_up(choice, index)),
            _ => true,
        }
    }

    /// Whether `unique_items`, `skip_owned` or the game skips the item.
    pub(crate) fn excludes(&self, item: ItemId) -> bool {
        let has_enough = |count: NonZeroU32| self.supply.owned(item) >= count.get().into();
        (self.unique_items && self.supply.is_repeat(item))
            || self.skip_owned.is_some_and(has_enough)
            || self.excluded.contains(&item)
    }

    /// Writes the current weights of `choice` to `output`.
    pub(crate) fn weigh(&self, choice: &Choice, output: &mut Weights) {
        output.weights.clear();
        let mut left = 1.0;
        for index in 0..choice.entries.len() {
            let share = self.share(choice, index);
            let weight = match choice.kind {
                ChoiceKind::Pick => share,
                ChoiceKind::RoundTable | ChoiceKind::RoundTableUntilHit => share.min(left),
                ChoiceKind::FirstUntilHit => share * left,
            };
            left -= weight;
            if choice.kind != ChoiceKind::FirstUntilHit && left < ROUNDING {
                left = 0.0;
            }
            output.weights.push(weight);
        }
        let can_miss = choice.kind == ChoiceKind::RoundTable;
        output.weights.push(if can_miss { left } else { 0.0 });

        output.groups.clear();
        for (&group, entry) in choice.groups.iter().zip(&choice.entries) {
            let is_target = group != Group::MISS && self.can_drop(entry);
            output
                .groups
                .push(if is_target { group } else { Group::MISS });
        }

        if let Some(deck) = &choice.deck {
            self.weigh_copies(deck, output);
        }
        output.is_target.clear();
        if let Some(guarantee) = &choice.guarantee {
            for (&is_target, entry) in guarantee.is_target.iter().zip(&choice.entries) {
                output.is_target.push(is_target && self.can_drop(entry));
            }
        }
    }

    /// Like [`weigh`](Self::weigh), for some entries of a `pick`.
    #[inline]
    pub(crate) fn weigh_some(
        &self,
        choice: &Choice,
        entries: &[usize],
        output: &mut Vec<ChangedWeight>,
    ) {
        for &entry in entries {
            output.push(ChangedWeight {
                entry,
                weight: self.share(choice, entry),
                group: choice.group(entry),
            });
        }
        for change in output {
            if change.group != Group::MISS && !self.can_drop(&choice.entries[change.entry]) {
                change.group = Group::MISS;
            }
        }
    }

    /// Lowers the weights of a full deck to the copies that are left.
    fn weigh_copies(&self, rule: &DeckRule, output: &mut Weights) {
        let weights = &mut output.weights[..rule.cards.len()];
        let mut entries = weights.iter().enumerate();
        let can_draw =
            entries.any(|(index, weight)| *weight > 0.0 && self.copies_left(rule, index) > 0);
        output.refills_deck = !can_draw && rule.deck.refill;
        if output.refills_deck {
            return;
        }
        for (index, weight) in weights.iter_mut().enumerate() {
            *weight = weight.min(self.copies_left(rule, index) as f64);
        }
    }

    fn copies_left(&self, rule: &DeckRule, index: usize) -> u64 {
        let memory = self
            .facts
            .memory(MemoryKey::Deck(rule.deck.name), rule.deck.per);
        rule.copies_left(index, memory)
    }

    /// Whether every copy of an entry has been drawn from a deck that does not refill.
    fn is_used_up(&self, choice: &Choice, index: usize) -> bool {
        let deck = choice.deck.as_ref();
        deck.is_some_and(|rule| !rule.deck.refill && self.copies_left(rule, index) == 0)
    }

    /// An entry's weight or chance, or 0 if it cannot be chosen now.
    fn share(&self, choice: &Choice, index: usize) -> f64 {
        let entry = &choice.entries[index];
        self.add_work(1 + choice.share_costs[index]);
        self.inside(entry, |inside| {
            if !inside.allows(entry) {
                return 0.0;
            }
            let share = choice.shares[index].value(&inside.facts);
            if share > 0.0 && self.removes(entry) {
                0.0
            } else {
                share
            }
        })
    }

    /// Whether `entry` is removed from its choice, because it is sold out or has only excluded
    /// items.
    fn removes(&self, entry: &Node) -> bool {
        let stock = entry.item().and_then(|drop| drop.stock.as_deref());
        if stock.is_some_and(|pool| pool.redraw && self.supply.stock_left(pool) == 0) {
            return true;
        }
        let skip_owned = self.skip_owned.or(entry.extras().skip_owned);
        if !self.unique_items && skip_owned.is_none() && self.excluded.is_empty() {
            return false;
        }
        DropSearch::default().rule(entry, self) == CanDrop::OnlyExcluded
    }

    /// Whether the body of `node` can drop something. Call it on the context outside `node`.
    fn can_drop(&self, node: &Node) -> bool {
        self.inside(node, |inside| {
            inside.allows(node) && inside.can_drop_from_inside(node)
        })
    }

    /// Whether the body of `node` can drop something. A pity counter waits while it cannot.
    pub(crate) fn can_drop_from_inside(&self, node: &Node) -> bool {
        DropSearch::default().body(node, self) == CanDrop::Something
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum CanDrop {
    Nothing,
    /// Every item that it could drop is a repeat or is owned.
    OnlyExcluded,
    Something,
}

/// Searches a rule for an item that can drop.
#[derive(Default)]
struct DropSearch {
    tables_entered: u32,
    cache: HashMap<(*const Rules, Bindings, Option<NonZeroU32>), CanDrop>,
}

impl DropSearch {
    /// A small search uses no cache, so it allocates nothing. A large one needs it, because it can
    /// reach a shared table by very many paths.
    const TABLES_WITHOUT_CACHE: u32 = 64;

    fn rule(&mut self, node: &Node, context: &EvalContext<'_>) -> CanDrop {
        context.add_work(SEARCH_COST + node.formula_cost);
        if context.work.get() > MAX_WORK {
            return CanDrop::Something;
        }
        let extras = node.extras();
        let body = context.inside(node, |inside| {
            inside.allows(node).then(|| self.body(node, inside))
        });
        match body {
            Some(CanDrop::Something) => CanDrop::Something,
            Some(body) => body.max(self.any(extras.failure_chains(), context)),
            None => self.any(&extras.on_failed_condition, context),
        }
    }

    fn any<'n>(
        &mut self,
        nodes: impl IntoIterator<Item = &'n Node>,
        context: &EvalContext<'_>,
    ) -> CanDrop {
        let mut best = CanDrop::Nothing;
        for node in nodes {
            best = best.max(self.rule(node, context));
            if best == CanDrop::Something {
                break;
            }
        }
        best
    }

    fn body(&mut self, node: &Node, context: &EvalContext<'_>) -> CanDrop {
        let facts = &context.facts;
        // Pity can still raise a constant chance of 0. It cannot raise a chance that facts or luck
        // have reduced to 0.
        let is_impossible = node.chance.as_ref().is_some_and(|chance| {
            chance.value(facts).is_zero()
                && (node.extras().pity.is_none() || chance.constant().is_none())
        });
        if is_impossible || node.rolls.span(facts).max == 0 {
            return CanDrop::Nothing;
        }
        match &node.body {
            Body::Nothing => CanDrop::Nothing,
            Body::Item(drop) => {
                context.add_work(drop.amount.cost());
                if drop.amount.span(facts).max == 0 || !context.is_available(&node.body) {
                    CanDrop::Nothing
                } else if context.excludes(drop.item) {
                    CanDrop::OnlyExcluded
                } else {
                    CanDrop::Something
                }
            }
            Body::Custom(_) => CanDrop::Something,
            Body::Table(rules) => self.table(rules, context),
            Body::All(nodes) | Body::First(nodes) => self.any(nodes, context),
            Body::Choice(choice) => {
                let offered = choice.entries.iter().enumerate().filter(|(index, entry)| {
                    context.add_work(choice.share_costs[*index]);
                    let has_share = context.inside(entry, |inside| {
                        inside.allows(entry) && choice.shares[*index].value(&inside.facts) > 0.0
                    });
                    has_share && !context.is_used_up(choice, *index)
                });
                self.any(offered.map(|(_, entry)| entry), context)
            }
        }
    }

    fn table(&mut self, rules: &Arc<Rules>, context: &EvalContext<'_>) -> CanDrop {
        self.tables_entered += 1;
        if self.tables_entered <= Self::TABLES_WITHOUT_CACHE {
            return ensure_stack(|| self.any(&rules.nodes, context));
        }
        let bound = context.facts.bound.into();
        let key = (Arc::as_ptr(rules), bound, context.skip_owned);
        if let Some(&known) = self.cache.get(&key) {
            return known;
        }
        let result = ensure_stack(|| self.any(&rules.nodes, context));
        self.cache.insert(key, result);
        result
    }
}
