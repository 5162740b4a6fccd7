//! Finds the few weights of a `pick` that differ from its [`PickIndex`] at this point of a roll.

use super::{context::RollContext, scope::RuleScope};
use crate::table::{
    choice::{ChangedWeight, ChoiceKind, Group, PickIndex},
    eval_context::EvalContext,
    node::{Choice, Node},
    rule_analysis::MAX_WORK,
};

/// The changed weights during the rolls of one choice.
pub(super) struct Changes {
    list: Vec<ChangedWeight>,
    /// Whether nothing that the entries drop can change their weights.
    is_stable: bool,
    /// The work that `list` took, if the next roll can use it again.
    reusable_work: Option<u64>,
}

impl Changes {
    #[inline(always)]
    pub(super) fn new(node: &Node) -> Self {
        let uses = node.analysis.uses;
        Self {
            list: Vec::new(),
            is_stable: !(uses.memory || uses.stock || uses.owned),
            reusable_work: None,
        }
    }

    /// Keeps the buffer for another choice.
    #[inline(always)]
    pub(super) fn finish(self, roll: &mut RollContext<'_>) {
        if self.list.capacity() > 0 {
            roll.scratch.spare_changes.push(self.list);
        }
    }

    /// The index and the changed weights, in order. `None` if every entry must be weighed.
    ///
    /// The entries in `scratch.chosen[chosen_from..]` are removed.
    #[inline(always)]
    pub(super) fn weigh<'c>(
        &mut self,
        roll: &mut RollContext<'_>,
        choice: &'c Choice,
        chosen_from: usize,
        scope: &RuleScope<'_>,
    ) -> Option<(&'c PickIndex, &[ChangedWeight])> {
        let needs_all = choice.kind != ChoiceKind::Pick
            || choice.deck.is_some()
            || choice.guarantee.is_some()
            || roll.rolled.receipt.is_some();
        if needs_all {
            return None;
        }
        let index = choice.index(scope.excludes_items());
        let work_before = roll.work.get();
        if let Some(work) = self.reusable_work {
            roll.add_work(work);
        } else {
            self.update(roll, choice, index, chosen_from, scope);
            if self.is_stable && !choice.unique && !scope.excludes_items() {
                self.reusable_work = Some(roll.work.get() - work_before);
            }
        }
        if roll.work.get() > MAX_WORK {
            // Searches give up at the limit, so there the order of the work decides the weights.
            roll.work.set(work_before);
            return None;
        }
        Some((index, &self.list))
    }

    fn update(
        &mut self,
        roll: &mut RollContext<'_>,
        choice: &Choice,
        index: &PickIndex,
        chosen_from: usize,
        scope: &RuleScope<'_>,
    ) {
        let changes = &mut self.list;
        if changes.capacity() == 0
            && let Some(spare) = roll.scratch.spare_changes.pop()
        {
            *changes = spare;
        }
        changes.clear();
        roll.add_work(index.constant_work);
        roll.query(scope, |context| {
            context.weigh_some(choice, &index.varying, changes);
            if scope.excludes_items() {
                remove_excluded(roll, index, scope, context, changes);
            }
        });
        changes.extend(roll.scratch.chosen[chosen_from..].iter().map(removed));
        if changes.len() > index.varying.len().max(1) {
            // Of two changes to one entry, the removal comes first and is kept.
            changes.sort_unstable_by_key(|change| (change.entry, change.weight > 0.0));
            changes.dedup_by_key(|change| change.entry);
        }
    }
}

fn remove_excluded(
    roll: &RollContext<'_>,
    index: &PickIndex,
    scope: &RuleScope<'_>,
    context: &EvalContext<'_>,
    changes: &mut Vec<ChangedWeight>,
) {
    let dropped = scope
        .unique_from
        .and_then(|from| roll.rolled.stacks.get(from..));
    // Only what has dropped can be a repeat, and that is usually the shorter list.
    if let Some(dropped) = dropped
        && scope.skip_owned.is_none()
        && !scope.has_exclusions
        && dropped.len() < index.entries_of.len()
    {
        for stack in dropped {
            if let Some(entries) = index.entries_of.get(&stack.item)
                && context.excludes(stack.item)
            {
                changes.extend(entries.iter().map(removed));
            }
        }
        return;
    }
    for (item, entries) in &index.entries_of {
        if context.excludes(*item) {
            changes.extend(entries.iter().map(removed));
        }
    }
}

fn removed(entry: &usize) -> ChangedWeight {
    ChangedWeight {
        entry: *entry,
        weight: 0.0,
        group: Group::MISS,
    }
}
