//! The decisions that rolls and odds share: whether a rule may run, what each entry of a choice
//! weighs, and whether a rule can still drop anything.

use std::{cell::Cell, num::NonZeroU32, sync::Arc};

use super::{
    choice::{ChangedWeight, ChoiceKind, Group, PickIndex, Weights},
    definitions::Pool,
    fact_scope::{Bindings, FactScope},
    memory_rules::DeckRule,
    node::{Body, Choice, Node, Rules},
    rule_analysis::{MAX_WORK, SEARCH_COST},
};
use crate::{
    ItemId, Symbol,
    chance::ROUNDING,
    formula::Formula,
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

    /// Whether `unique_items`, `skip_owned` or the game skips the item.
    #[inline]
    fn excludes(
        &self,
        item: ItemId,
        unique_items: bool,
        skip_owned: Option<NonZeroU32>,
        excluded: &[ItemId],
    ) -> bool {
        (unique_items && self.is_repeat(item))
            || skip_owned.is_some_and(|count| self.owned(item) >= count.get().into())
            || excluded.contains(&item)
    }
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
        if extras.with.is_empty() && extras.skip_owned.is_none() {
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
        self.supply
            .excludes(item, self.unique_items, self.skip_owned, self.excluded)
    }

    /// Writes the current weights of `choice` to `output`.
    pub(crate) fn weigh(&self, choice: &Choice, output: &mut Weights) {
        output.weights.clear();
        let shares = (0..choice.entries.len()).map(|index| self.share(choice, index));
        output.weights.extend(shares);
        output.groups.clear();
        for (&group, entry) in choice.groups.iter().zip(&choice.entries) {
            let is_target = group != Group::MISS && self.can_drop(entry);
            output
                .groups
                .push(if is_target { group } else { Group::MISS });
        }

        self.weigh_shares(choice, output);
        output.is_target.clear();
        if let Some(guarantee) = &choice.guarantee {
            for (&is_target, entry) in guarantee.is_target.iter().zip(&choice.entries) {
                output.is_target.push(is_target && self.can_drop(entry));
            }
        }
    }

    /// Weighs the entries that vary, as [`weigh`](Self::weigh) would.
    pub(crate) fn weigh_some(&self, choice: &Choice, changes: &mut [ChangedWeight]) {
        for change in changes.iter_mut().filter(|change| change.varies) {
            let entry = &choice.entries[change.entry];
            let share = self.share(choice, change.entry);
            change.weight = if change.is_removed { 0.0 } else { share };
            change.group = choice.group(change.entry);
            if change.group != Group::MISS && !self.can_drop(entry) {
                change.group = Group::MISS;
            }
            change.is_target = choice.is_target(change.entry) && self.can_drop(entry);
        }
    }

    /// Like [`weigh`](Self::weigh), from the constant weights and the changes to them.
    pub(crate) fn weigh_changed(
        &self,
        choice: &Choice,
        index: &PickIndex,
        changes: &[ChangedWeight],
        output: &mut Weights,
    ) {
        index.all.weights().clone_into(&mut output.weights);
        output.groups.clone_from(&choice.groups);
        let targets = choice.guarantee.as_ref().map(|own| &own.is_target[..]);
        targets
            .unwrap_or_default()
            .clone_into(&mut output.is_target);
        for change in changes {
            output.weights[change.entry] = change.weight;
            if let Some(group) = output.groups.get_mut(change.entry) {
                *group = change.group;
            }
            if let Some(is_target) = output.is_target.get_mut(change.entry) {
                *is_target = change.is_target;
            }
        }
        self.weigh_shares(choice, output);
    }

    /// Turns each entry's share into its weight, and adds the weight of choosing none.
    fn weigh_shares(&self, choice: &Choice, output: &mut Weights) {
        let mut left = 1.0;
        if choice.kind != ChoiceKind::Pick {
            let is_first = choice.kind == ChoiceKind::FirstUntilHit;
            for weight in &mut output.weights {
                *weight = if is_first {
                    *weight * left
                } else {
                    weight.min(left)
                };
                left -= *weight;
                if !is_first && left < ROUNDING {
                    left = 0.0;
                }
            }
        }
        if let Some(deck) = &choice.deck {
            self.weigh_copies(deck, output);
        }
        let can_miss = choice.kind == ChoiceKind::RoundTable;
        output.weights.push(if can_miss { left } else { 0.0 });
    }

    /// Lowers the weights of a full deck to the copies that are left.
    fn weigh_copies(&self, rule: &DeckRule, output: &mut Weights) {
        let weights = &mut output.weights;
        let mut entries = weights.iter().enumerate();
        let can_draw =
            entries.any(|(index, weight)| *weight > 0.0 && self.copies_left(rule, index) > 0);
        output.refills_deck = !can_draw && rule.deck.refill;
        if output.refills_deck || weights.is_empty() {
            return;
        }
        let key = MemoryKey::Deck(rule.deck.name);
        let memory = self.facts.memory(key, rule.deck.per);
        for (card, drawn) in memory.drawn_cards(rule.deck.name) {
            if let Some(&index) = rule.index_of.get(&card) {
                let left = rule.cards[index].copies.saturating_sub(drawn);
                weights[index] = weights[index].min(left as f64);
            }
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
    /// The facts that depend on a random `with` which the search has passed. It is not rolled yet, so
    /// a rule that reads one of them is taken to pass its own conditions.
    unrolled: Vec<Symbol>,
    cache: HashMap<SearchKey, CanDrop>,
}

type SearchKey = (*const Rules, Bindings, Option<NonZeroU32>, Vec<Symbol>);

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
        let outer = self.unrolled.len();
        for (name, formula) in &extras.with {
            if formula.is_random() || formula.reads_any(&self.unrolled[..outer]) {
                self.unrolled.push(*name);
            }
        }
        let is_open = self.reads_unrolled(node);
        let body = context.inside(node, |inside| {
            (is_open || inside.allows(node)).then(|| self.body(node, inside))
        });
        self.unrolled.truncate(outer);
        match body {
            Some(CanDrop::Something) => CanDrop::Something,
            Some(body) => body.max(self.any(extras.failure_chains(), context)),
            None => self.any(&extras.on_failed_condition, context),
        }
    }

    fn reads_unrolled(&self, node: &Node) -> bool {
        let reads = |formula: &Formula| formula.reads_any(&self.unrolled);
        !self.unrolled.is_empty() && node.all_formulas().any(reads)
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
        let is_open = self.reads_unrolled(node);
        if !is_open && (is_impossible || node.rolls.span(facts).max == 0) {
            return CanDrop::Nothing;
        }
        match &node.body {
            Body::Nothing => CanDrop::Nothing,
            Body::Item(drop) => {
                context.add_work(drop.amount.cost());
                let is_empty = !is_open && drop.amount.span(facts).max == 0;
                if is_empty || !context.is_available(&node.body) {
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
                let mut open = choice
                    .entries
                    .iter()
                    .take_while(|_| !self.unrolled.is_empty());
                let is_open = is_open || open.any(|entry| self.reads_unrolled(entry));
                let offered = choice.entries.iter().enumerate().filter(|(index, entry)| {
                    context.add_work(choice.share_costs[*index]);
                    let has_share = context.inside(entry, |inside| {
                        inside.allows(entry) && choice.shares[*index].value(&inside.facts) > 0.0
                    });
                    (is_open || has_share) && !context.is_used_up(choice, *index)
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
        let key = (
            Arc::as_ptr(rules),
            bound,
            context.skip_owned,
            self.unrolled.clone(),
        );
        if let Some(&known) = self.cache.get(&key) {
            return known;
        }
        let result = ensure_stack(|| self.any(&rules.nodes, context));
        self.cache.insert(key, result);
        result
    }
}
