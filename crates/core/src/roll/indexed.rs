//! Follows the few weights of a choice that differ from its [`PickIndex`] as its rolls go on.

use super::{context::Roll, scope::Scope};
use crate::{
    ItemId,
    table::{
        choice::{ChangedWeight, Group, PickIndex, Weights},
        eval_context::Availability,
        node::{Choice, Node},
        rule_analysis::MAX_WORK,
    },
};

/// The changed weights during the rolls of one choice. An entry that is removed stays so.
pub(super) struct Changes {
    /// In the order of the entries.
    list: Vec<ChangedWeight>,
    /// The stacks from this index on may exclude more entries.
    unseen_stacks: usize,
    /// Whether nothing that the entries drop can change the weights of those that vary.
    is_stable: bool,
    /// The work of weighing those, if the next roll can use their weights again.
    reusable_work: Option<u64>,
}

impl Changes {
    #[inline(always)]
    pub(super) fn new(
        roll: &mut Roll<'_>,
        node: &Node,
        index: &PickIndex,
        scope: &Scope<'_>,
    ) -> Self {
        let mut list = roll.scratch.spare_changes.pop().unwrap_or_default();
        list.clear();
        // A roll with a receipt weighs every entry each time.
        if !roll.is_traced {
            list.extend(index.varying.iter().map(|entry| ChangedWeight {
                varies: true,
                is_removed: false,
                ..removed(*entry)
            }));
            if scope.excludes_items() {
                remove_excluded(roll, index, scope, &mut list);
            }
        }
        let uses = &node.analysis.uses;
        Self {
            list,
            unseen_stacks: roll.stacks(),
            is_stable: !(uses.memory || uses.stock || uses.owned || scope.excludes_items()),
            reusable_work: index.varying.is_empty().then_some(0),
        }
    }

    /// Keeps the buffer for another choice.
    #[inline(always)]
    pub(super) fn finish(self, roll: &mut Roll<'_>) {
        roll.scratch.spare_changes.push(self.list);
    }

    #[inline]
    pub(super) fn list(&self) -> &[ChangedWeight] {
        &self.list
    }

    #[inline]
    pub(super) fn weights(&self) -> impl Iterator<Item = (usize, f64)> + Clone {
        self.list.iter().map(|change| (change.entry, change.weight))
    }

    #[inline(never)]
    pub(super) fn remove(&mut self, entry: usize) {
        // No branch, because the processor cannot predict the place.
        let before = self.list.iter().filter(|change| change.entry < entry);
        let place = before.count();
        match self.list.get_mut(place) {
            Some(change) if change.entry == entry => {
                (change.is_removed, change.weight) = (true, 0.0);
            }
            _ => self.list.insert(place, removed(entry)),
        }
    }

    /// Prepares for the next roll. Returns false if that reaches the limit on work: searches give up
    /// there, so the order of the work decides the weights.
    #[inline(always)]
    pub(super) fn update(
        &mut self,
        roll: &Roll<'_>,
        choice: &Choice,
        index: &PickIndex,
        scope: &Scope<'_>,
    ) -> bool {
        if scope.excludes_items() && self.unseen_stacks < roll.stacks() {
            self.remove_dropped(roll, index, scope);
        }
        roll.add_work(index.constant_work);
        match self.reusable_work {
            Some(work) => roll.add_work(work),
            None => self.weigh(roll, choice, scope),
        }
        roll.work.get() <= MAX_WORK
    }

    #[inline(never)]
    fn remove_dropped(&mut self, roll: &Roll<'_>, index: &PickIndex, scope: &Scope<'_>) {
        for stack in &roll.rolled.stacks[self.unseen_stacks..] {
            if let Some(entries) = index.entries_of.get(&stack.item)
                && roll.excludes(stack.item, scope)
            {
                entries.iter().for_each(|entry| self.remove(*entry));
            }
        }
        self.unseen_stacks = roll.stacks();
    }

    #[inline(never)]
    fn weigh(&mut self, roll: &Roll<'_>, choice: &Choice, scope: &Scope<'_>) {
        let before = roll.work.get();
        roll.query(scope, |context| context.weigh_some(choice, &mut self.list));
        self.reusable_work = self.is_stable.then(|| roll.work.get() - before);
    }

    /// Writes every weight. With `restart_at`, it goes back to that count of work and weighs each entry.
    pub(super) fn write_all(
        &self,
        roll: &Roll<'_>,
        choice: &Choice,
        restart_at: Option<u64>,
        all: &mut Weights,
        scope: &Scope<'_>,
    ) {
        roll.query(scope, |context| {
            let Some(work) = restart_at else {
                let index = choice.index(scope.excludes_items());
                return context.weigh_changed(choice, index, &self.list, all);
            };
            roll.work.set(work);
            context.weigh(choice, all);
            for change in self.list.iter().filter(|change| change.is_removed) {
                // Excluded entries have no weight already, so these are the ones that `unique` chose.
                if choice.unique {
                    all.weights[change.entry] = 0.0;
                }
            }
        });
    }
}

/// Adds the constant entries whose items are excluded. It goes through the items that may be
/// excluded, or through those of the choice if they are fewer.
#[inline(never)]
fn remove_excluded(
    roll: &Roll<'_>,
    index: &PickIndex,
    scope: &Scope<'_>,
    list: &mut Vec<ChangedWeight>,
) {
    let player = roll.encounter.players.get(scope.player);
    let owned = player.and_then(|own| own.owned.as_ref().filter(|_| scope.skip_owned.is_some()));
    let first = match (scope.skip_owned, scope.unique_from) {
        (Some(_), _) => 0,
        (None, from) => from.map_or(roll.stacks(), |from| from as usize),
    };
    let (stacks, excluded) = (&roll.rolled.stacks[first..], roll.excluded(scope));
    let suspects = stacks.len() + excluded.len() + owned.map_or(0, |owned| owned.len());
    let mut remove = |entries: &[usize]| list.extend(entries.iter().copied().map(removed));
    if suspects >= index.entries_of.len() {
        for (item, entries) in &index.entries_of {
            if roll.excludes(*item, scope) {
                remove(entries);
            }
        }
    } else {
        for item in stacks.iter().map(|stack| &stack.item).chain(excluded) {
            if let Some(entries) = index.entries_of.get(item)
                && roll.excludes(*item, scope)
            {
                remove(entries);
            }
        }
        if let Some((owned, enough)) = owned.zip(scope.skip_owned) {
            for (item, count) in owned.unsorted() {
                if count >= enough.get().into()
                    && let Some(entries) = index.entries_of.get(&item)
                {
                    remove(entries);
                }
            }
        }
    }
    if list.len() > index.varying.len().max(1) {
        list.sort_unstable_by_key(|change| change.entry);
        list.dedup_by_key(|change| change.entry);
    }
}

fn removed(entry: usize) -> ChangedWeight {
    ChangedWeight {
        entry,
        weight: 0.0,
        group: Group::MISS,
        is_target: false,
        varies: false,
        is_removed: true,
    }
}

impl Roll<'_> {
    /// Whether `unique_items`, `skip_owned` or the game skips the item.
    pub(super) fn excludes(&self, item: ItemId, scope: &Scope<'_>) -> bool {
        let unique_items = scope.unique_from.is_some();
        let supply = self.facts(scope);
        supply.excludes(item, unique_items, scope.skip_owned, self.excluded(scope))
    }

    /// Whether the first entry of a `pick` is constant and can be chosen. It then counts the work of
    /// weighing that entry.
    pub(super) fn offers_first_entry(&self, choice: &Choice, scope: &Scope<'_>) -> bool {
        let Some((item, work)) = choice.index(scope.excludes_items()).first_entry else {
            return false;
        };
        let is_offered = item.is_none_or(|item| !self.excludes(item, scope));
        self.add_work(if is_offered { work } else { 0 });
        is_offered
    }
}
