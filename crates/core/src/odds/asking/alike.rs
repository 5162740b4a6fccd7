//! Items that a table treats alike, such as the pieces of a set.
//!
//! Swapping two such items changes no odds. So a state needs only how many of them have dropped,
//! not which, and the figures of the first one hold for all.

use std::{num::NonZeroU32, sync::Arc};

use super::{keys::Key, tracked::TrackedMemory};
use crate::{
    Encounter, ItemId, LootMemory, Rarity,
    formula::Formula,
    support::collections::{HashMap, HashSet, IndexMap},
    table::{
        choice::{ChoiceKind, Group},
        node::{Body, Choice, Node},
        owned_counts::OwnedCounts,
    },
};

/// Everything about one entry of a `pick`, apart from its item, that can affect the odds.
#[derive(PartialEq, Eq, Hash)]
struct EntryShape {
    /// The address of the `pick`.
    choice: usize,
    /// Whether the `pick` remembers its chosen entries, as `unique` and a deck do.
    remembers: bool,
    /// In a deck: the copies that are left at the start, and whether it refills the deck.
    card: Option<(u64, bool)>,
    is_target: bool,
    weight: u64,
    chance: Option<u64>,
    group: Option<Group>,
    rarities: [Option<Rarity>; 2],
    rolls: [u64; 2],
    amount: [u64; 2],
    when: Option<Arc<str>>,
    skip_owned: Option<NonZeroU32>,
    flags: [bool; 2],
}

impl EntryShape {
    /// `None` for an entry that is not a plain item with constant numbers.
    fn of(choice: &Choice, index: usize, memory: &LootMemory) -> Option<Self> {
        let entry = &choice.entries[index];
        let drop = entry.item()?;
        let extras = entry.extras();
        let is_plain = drop.stock.is_none()
            && extras.each_player.is_none()
            && extras.with.is_empty()
            && extras.pity.is_none()
            && extras.scale.is_none()
            && extras.limit.is_none()
            && !extras.has_effects()
            && !extras.has_chains();
        if !is_plain {
            return None;
        }
        let chance = match &entry.chance {
            Some(chance) => Some(chance.constant()?.to_f64().to_bits()),
            None => None,
        };
        let rolls = entry.rolls.constant()?;
        let amount = drop.amount.constant()?;
        Some(Self {
            choice: std::ptr::from_ref(choice).addr(),
            remembers: choice.unique || choice.deck.is_some(),
            card: choice
                .deck
                .as_ref()
                .map(|rule| (rule.copies_left(index, memory), rule.cards[index].refills)),
            is_target: choice
                .guarantee
                .as_ref()
                .is_some_and(|guarantee| guarantee.is_target[index]),
            weight: choice.shares[index].constant()?.to_f64().to_bits(),
            chance,
            group: choice.groups.get(index).copied(),
            rarities: [entry.rarity, drop.listed_rarity()],
            rolls: [rolls.min, rolls.max],
            amount: [amount.min, amount.max],
            when: extras.when.as_ref().map(|when| when.written.clone()),
            skip_owned: extras.skip_owned,
            flags: [extras.hidden, extras.unique_items],
        })
    }
}

/// The classes of alike items. An item with no other like it is in none.
#[derive(Clone, Default)]
pub(crate) struct AlikeItems {
    /// The first item of each item's class.
    firsts: HashMap<ItemId, ItemId>,
    /// The other items of each class, by its first.
    others: HashMap<ItemId, Vec<ItemId>>,
}

impl AlikeItems {
    /// `nodes` is every rule of a table.
    pub(crate) fn find(
        nodes: &[&Node],
        encounter: &Encounter,
        memory: &TrackedMemory,
        watched: &OwnedCounts,
    ) -> Self {
        let mut uses: HashMap<ItemId, usize> = HashMap::default();
        let mut shapes: IndexMap<ItemId, Vec<EntryShape>> = IndexMap::default();
        for node in nodes {
            // A formula that counts an item singles it out.
            if node.analysis.uses.owned {
                for (item, _) in node.all_formulas().flat_map(Formula::owned_items) {
                    *uses.entry(item).or_default() += 1;
                }
            }
            match &node.body {
                Body::Item(drop) => *uses.entry(drop.item).or_default() += 1,
                // Custom code may drop any item, and so single one out.
                Body::Custom(custom) if custom.code.is_some() => return Self::default(),
                // Another `pick` of the same deck may treat its entries differently.
                Body::Choice(_) if node.deck().is_some_and(|rule| memory.is_shared(rule)) => {}
                Body::Choice(choice) if choice.kind == ChoiceKind::Pick => {
                    for (index, entry) in choice.entries.iter().enumerate() {
                        if let Some(drop) = entry.item()
                            && let Some(shape) = EntryShape::of(choice, index, &memory.start)
                        {
                            shapes.entry(drop.item).or_default().push(shape);
                        }
                    }
                }
                _ => {}
            }
        }

        let mut alike = Self::default();
        let mut classes: HashMap<(Vec<EntryShape>, u64), ItemId> = HashMap::default();
        for (item, shapes) in shapes {
            if shapes.len() != uses[&item] || !can_be_counted(&shapes) {
                continue;
            }
            let owned = encounter.owned(0, item).min(watched.horizon(item));
            let first = *classes.entry((shapes, owned)).or_insert(item);
            alike.join(first, item);
        }
        alike
    }

    fn join(&mut self, first: ItemId, item: ItemId) {
        if first != item {
            self.firsts.insert(first, first);
            self.firsts.insert(item, first);
            self.others.entry(first).or_default().push(item);
        }
    }

    /// Splits each class by a label. An item without one is in no class.
    pub(crate) fn refined(&self, label: impl Fn(ItemId) -> Option<bool>) -> Self {
        let mut refined = Self::default();
        for (first, others) in &self.others {
            let mut firsts: HashMap<bool, ItemId> = HashMap::default();
            for &item in [first].into_iter().chain(others) {
                let Some(label) = label(item) else { continue };
                let first = *firsts.entry(label).or_insert(item);
                refined.join(first, item);
            }
        }
        refined
    }

    /// The item that stands for `item`: the first of its class, or itself.
    pub(crate) fn first(&self, item: ItemId) -> ItemId {
        self.firsts.get(&item).copied().unwrap_or(item)
    }

    pub(crate) fn is_in_class(&self, item: ItemId) -> bool {
        self.firsts.contains_key(&item)
    }

    /// The items that `first` stands for, apart from itself.
    pub(crate) fn others(&self, first: ItemId) -> &[ItemId] {
        self.others.get(&first).map_or(&[], Vec::as_slice)
    }

    /// The key that has the same odds as `key`, and that is really evaluated.
    pub(crate) fn evaluated_key(&self, key: Key) -> Key {
        key.item()
            .map_or(key, |item| key.with_item(self.first(item)))
    }
}

/// Entries are merged by item, so an item may be in each `pick` once. And no other `pick` can
/// see which entries a `unique` pick or a deck has chosen.
fn can_be_counted(shapes: &[EntryShape]) -> bool {
    let mut choices = HashSet::default();
    shapes.len() == 1
        || shapes
            .iter()
            .all(|shape| !shape.remembers && choices.insert(shape.choice))
}
