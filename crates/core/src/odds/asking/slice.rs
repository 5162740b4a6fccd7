//! The rules and the state that can affect one key.
//!
//! A wait needs only these. A slice starts with no state. Whenever a rule inside it turns out to
//! read a counter, an item, a variable or a deck, that is added, and the
//! evaluation starts again.

use std::sync::Arc;

use super::{
    cards::DeckClasses, keys::Key, listing::RuleSearch, question::Question, wanted::Wanted,
};
use crate::{
    ItemId, Rarity, Symbol,
    chance::{Draw, FeaturedSplit},
    memory::MemoryKey,
    support::collections::HashSet,
    table::{
        choice::Group,
        node::{Body, Node, RuleEvent},
    },
};

pub(crate) struct Slice {
    pub(crate) key: Key,
    /// The item whose entries must stay apart from those of alike items.
    pub(crate) item: Option<ItemId>,
    /// Whether it is for the figures of a kill. A wait ends when the key drops, and these do not.
    pub(crate) is_for_figures: bool,
    /// The variables, decks and groups whose changes are followed.
    memory: HashSet<MemoryKey>,
    pub(crate) deck_classes: DeckClasses,
    /// The targets of a need, which are inside as the key is.
    wanted: Option<Arc<Wanted>>,
    /// The items whose drops are remembered.
    items: HashSet<ItemId>,
    /// The counters whose misses are followed.
    counters: HashSet<Symbol>,
    /// The counters for which it is also followed whether a featured hit is owed.
    debts: HashSet<Symbol>,
    /// Whether every drop from a stock pool is inside.
    has_stock: bool,
    /// If not, the pools whose drops are.
    pools: HashSet<Symbol>,
    /// Whether something was added, so that what was evaluated so far is wrong.
    pub(crate) has_grown: bool,
    search: RuleSearch,
}

impl Slice {
    pub(crate) fn new(key: Key, has_stock: bool) -> Self {
        let mut debts = HashSet::default();
        if let Key::FeaturedHit(counter) = key {
            debts.insert(counter);
        }
        Self {
            key,
            item: key.item(),
            is_for_figures: false,
            memory: HashSet::default(),
            deck_classes: DeckClasses::default(),
            wanted: None,
            items: HashSet::default(),
            counters: key.counter().into_iter().collect(),
            debts,
            has_stock,
            pools: HashSet::default(),
            has_grown: false,
            search: RuleSearch::default(),
        }
    }

    /// The slice for all targets of a question.
    pub(crate) fn for_targets(question: &Question) -> Self {
        let mut slice = Self::new(Key::Match, false);
        slice.wanted = question.wanted.clone();
        if let Some(wanted) = &question.wanted {
            slice
                .items
                .extend(wanted.counted_items(&question.survey.alike));
        }
        slice
    }

    /// The slice for everything that can happen to one rule.
    pub(crate) fn for_rule(node: &Node, has_stock: bool) -> Self {
        Self {
            item: node.item().map(|drop| drop.item),
            ..Self::new(Key::Rule(node.address(), RuleEvent::Ran), has_stock)
        }
    }

    /// Prepares for a new evaluation after the slice has grown.
    pub(crate) fn restart(&mut self) {
        self.has_grown = false;
        self.search = RuleSearch::default();
        self.deck_classes.restart();
    }

    /// Whether sums are kept for `key`. A wait that is counted in draws needs the draws too.
    pub(crate) fn records(&self, key: Key) -> bool {
        if let Some(rule) = self.key.rule() {
            return key.rule() == Some(rule);
        }
        let is_same_item =
            self.is_for_figures && key.item().is_some() && key.item() == self.key.item();
        key == self.key || is_same_item || self.key.counter().map(Key::Draw) == Some(key)
    }

    pub(crate) fn has_item(&self, item: ItemId) -> bool {
        self.items.contains(&item)
    }

    pub(crate) fn has_pool(&self, pool: Symbol) -> bool {
        self.has_stock || self.pools.contains(&pool)
    }

    pub(crate) fn add_pool(&mut self, pool: Symbol) {
        self.has_grown |= !self.has_stock && self.pools.insert(pool);
    }

    /// The counters that are followed, and for how many of them an owed featured hit is too.
    pub(crate) fn counters(&self) -> (impl Iterator<Item = Symbol>, usize) {
        (self.counters.iter().copied(), self.debts.len())
    }

    pub(crate) fn has_counter(&self, counter: Symbol) -> bool {
        self.counters.contains(&counter)
    }

    pub(crate) fn has_memory(&self, key: MemoryKey) -> bool {
        self.memory.contains(&key)
    }

    pub(crate) fn add_memory(&mut self, key: MemoryKey) {
        self.has_grown |= self.memory.insert(key);
    }

    /// Whether a success of `node` itself changes something in the slice.
    pub(crate) fn has_effects_of(&self, node: &Node) -> bool {
        let extras = node.extras();
        let updated = extras
            .update
            .iter()
            .map(|update| MemoryKey::Variable(update.variable.name));
        updated
            .chain(extras.exclusive.map(MemoryKey::Group))
            .any(|key| self.has_memory(key))
    }

    pub(crate) fn add_item(&mut self, item: ItemId) {
        self.has_grown |= self.items.insert(item);
    }

    /// Whether `node` may cause the key, or change state that is in the slice.
    pub(crate) fn has_rule(&self, node: &Node, outer: Option<Rarity>) -> bool {
        self.search.finds(node, outer, &|node, rarity| {
            let mut tiers = node.tiers().iter();
            let deck = node.deck().map(|rule| MemoryKey::Deck(rule.deck.name));
            if tiers.any(|tier| self.has_counter(tier.counter.rules.name))
                || deck.is_some_and(|deck| self.has_memory(deck))
                || self.has_effects_of(node)
                || self.key.rule() == Some(node.address())
            {
                return true;
            }
            match &node.body {
                Body::Item(drop) => {
                    let rarity = rarity.or(drop.listed_rarity());
                    Key::of_stack(drop.item, rarity, true).contains(&self.key)
                        || self
                            .wanted
                            .as_ref()
                            .is_some_and(|own| own.covers(drop.item, rarity))
                        || self.has_item(drop.item)
                        || drop
                            .stock
                            .as_ref()
                            .is_some_and(|pool| self.has_pool(pool.name))
                }
                Body::Custom(custom) => custom.code.is_some(),
                _ => false,
            }
        })
    }

    /// The part of `draw` that can affect the key, whose counters join the slice.
    ///
    /// `matters` says whether what a group drops can affect the key. A tier never affects those
    /// above it, so the tiers below the last one that matters are left out.
    pub(crate) fn narrow(&mut self, mut draw: Draw, matters: impl Fn(Group) -> bool) -> Draw {
        let mut kept = if matters(Group::MISS) {
            draw.tiers.len()
        } else {
            0
        };
        for (index, tier) in draw.tiers.iter_mut().enumerate() {
            let name = tier.counter.name;
            let has_target =
                matters(Group::target(tier.rank, false)) || matters(Group::target(tier.rank, true));
            if has_target || self.has_counter(name) {
                kept = kept.max(index + 1);
            }
            if has_target && tier.featured != FeaturedSplit::Never {
                self.has_grown |= self.debts.insert(name);
            }
            if !self.debts.contains(&name) {
                tier.featured = FeaturedSplit::Never;
            }
        }
        if kept < draw.tiers.len() {
            draw.tiers.truncate(kept);
            draw.can_miss = true;
        }
        for tier in &draw.tiers {
            let resetters = tier.counter.reset_by.as_deref().unwrap_or_default();
            for counter in resetters.iter().chain([&tier.counter.name]) {
                self.has_grown |= self.counters.insert(*counter);
            }
        }
        draw
    }
}
