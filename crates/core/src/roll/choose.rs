//! The random decisions of a roll: chances and choices.
//!
//! Fixed weights are whole numbers, and take a whole random number. Other weights are floats, and
//! take a fraction. Seeded results depend on which of the two a choice uses.

use std::num::NonZeroUsize;

use super::{context::Roll, dice::ChoiceRng, indexed::Changes, receipt::StepKind, scope::Scope};
use crate::{
    chance::choose_by_scan,
    model::fraction::Fraction,
    table::{
        choice::{ChoiceKind, FixedWeights, Group, PickIndex, draw_over},
        node::{Body, Choice, Node, RuleEvent},
        op::{Drops, Mode},
    },
};

/// The result of one roll of a choice.
#[derive(Default)]
struct Chosen {
    /// An index past the entries is a round table's miss.
    index: Option<usize>,
    hit: Option<NonZeroUsize>,
    /// Whether the entry counts for `at_least`.
    is_target: bool,
}

impl Roll<'_> {
    /// Whether the body's item is in stock, or its `pick` has an entry.
    #[inline(always)]
    pub(super) fn is_available(&self, body: &Body, scope: &Scope<'_>) -> bool {
        matches!(body, Body::Choice(choice) if self.offers_first_entry(choice, scope))
            || self.query(scope, |context| context.is_available(body))
    }

    /// Rolls a rule's `chance`, with its pity counter if it has one. If it passes, returns the hit.
    #[inline(always)]
    pub(super) fn chance(
        &mut self,
        node: &Node,
        scope: &Scope<'_>,
    ) -> Option<Option<NonZeroUsize>> {
        let chance = node.chance.as_ref()?.value(&self.facts(scope));
        if node.extras().pity.is_some() && self.has_pity(scope) {
            return self.chance_with_pity(node, chance, scope).map(Some);
        }
        let passed = self.dice.chance(chance);
        self.record(move || StepKind::Chance {
            chance: chance.to_f64(),
            passed,
        });
        passed.then_some(None)
    }

    #[inline(never)]
    fn chance_with_pity(
        &mut self,
        node: &Node,
        chance: Fraction,
        scope: &Scope<'_>,
    ) -> Option<NonZeroUsize> {
        let tier = node.extras().pity.as_ref()?;
        if !self.query(scope, |context| context.can_drop_from_inside(node)) {
            self.record(|| StepKind::Unavailable);
            return None;
        }
        self.draw_pity(&tier.draw_on_chance(chance.to_f64()), scope)
            .1
    }

    /// Chooses and runs one entry.
    #[inline(always)]
    pub(super) fn choose_by_fixed(
        &mut self,
        node: &Node,
        choice: &Choice,
        fixed: &FixedWeights,
        scope: &Scope<'_>,
    ) {
        self.record_event(node, RuleEvent::Rolled, scope);
        let (weights, hit) = match &fixed.pity {
            Some(pity) if self.has_pity(scope) => {
                let (group, hit) = self.draw_pity(&pity.draw, scope);
                (&pity.by_group[group.0], hit)
            }
            _ => (&fixed.plain, None),
        };
        let index = self.dice.pick(weights);
        self.record(move || choice_step(choice, index, |index| weights.share(index)));
        let first = self.stacks();
        self.run_entry(node, choice, index, scope);
        self.rolled.credit_hit(hit, first);
    }

    #[inline(always)]
    fn run_entry(&mut self, node: &Node, choice: &Choice, index: Option<usize>, scope: &Scope<'_>) {
        let Some(index) = index.filter(|index| *index < choice.entries.len()) else {
            return;
        };
        // An excluded item has no weight, so it cannot have been chosen.
        let drop = match &node.program.drops {
            _ if scope.mode.has(Mode::DECORATED.with(Mode::TRACED, true)) => None,
            Drops::All(drops) => Some(&drops[index]),
            Drops::Some(drops) => drops[index].as_ref(),
            Drops::None | Drops::One(_) => None,
        };
        match drop {
            Some(drop) if self.reserve(1, 1, scope) => self.add_fixed(drop, scope),
            _ => _ = self.rule(&choice.entries[index], scope),
        }
    }

    /// Chooses and runs `rolls` entries.
    #[inline(never)]
    pub(super) fn choose_by_current(
        &mut self,
        node: &Node,
        choice: &Choice,
        rolls: u64,
        scope: &Scope<'_>,
    ) {
        let index = choice.index(scope.excludes_items());
        let mut changes = Changes::new(self, node, index, scope);
        // The hits that `at_least` still needs.
        let mut missing = choice.guarantee.as_ref().map_or(0, |own| own.count);
        let mut has_run_out = false;
        let mut done = 0;
        while done < rolls && self.may_repeat(done, scope) && !has_run_out {
            let work = self.work.get();
            let is_known = !self.is_traced && changes.update(self, choice, index, scope);
            let first = self.stacks();
            let (entry, hit) = if is_known && index.has_only_weights {
                (self.by_weights(index, &changes), None)
            } else {
                self.record_event(node, RuleEvent::Rolled, scope);
                let forced = (missing >= rolls - done).then_some(missing);
                let restart_at = (!is_known).then_some(work);
                let chosen = self.by_any_rules(choice, &changes, restart_at, forced, scope);
                missing = missing.saturating_sub(chosen.is_target.into());
                (chosen.index, chosen.hit)
            };
            done += 1;
            if choice.unique && done < rolls {
                entry.inspect(|entry| changes.remove(*entry));
                has_run_out = entry.is_none();
            }
            self.run_entry(node, choice, entry, scope);
            self.rolled.credit_hit(hit, first);
        }
        changes.finish(self);
    }

    #[inline(never)]
    fn by_weights(&mut self, pick: &PickIndex, changes: &Changes) -> Option<usize> {
        pick.all.with(changes.weights()).choose(|| self.dice.unit())
    }

    /// `forced` is the number of hits that `at_least` still needs, if this roll must be one of them.
    #[inline(never)]
    fn by_any_rules(
        &mut self,
        choice: &Choice,
        changes: &Changes,
        restart_at: Option<u64>,
        forced: Option<u64>,
        scope: &Scope<'_>,
    ) -> Chosen {
        let mut unit = None;
        if restart_at.is_none()
            && forced.is_none()
            && choice.deck.is_none()
            && let Some(chosen) = self.by_index(choice, changes, &mut unit, scope)
        {
            return chosen;
        }
        self.by_all_weights(choice, changes, restart_at, forced, unit, scope)
    }

    /// Gives the result of [`by_all_weights`](Self::by_all_weights), in a time that depends only on
    /// the changes. If it cannot, it leaves in `unit` the random number that it took.
    #[inline(always)]
    fn by_index(
        &mut self,
        choice: &Choice,
        changes: &Changes,
        unit: &mut Option<f64>,
        scope: &Scope<'_>,
    ) -> Option<Chosen> {
        let pick = choice.index(scope.excludes_items());
        let mut chosen = Chosen::default();
        if choice.kind != ChoiceKind::Pick {
            let all = pick.all.with(changes.weights());
            if choice.kind == ChoiceKind::FirstUntilHit || !all.has_several_shares() {
                return None;
            }
            let unit = *unit.insert(self.dice.unit());
            chosen.index = Some(all.share_at(unit, choice.kind == ChoiceKind::RoundTable)?);
        } else if !choice.tiers.is_empty()
            && let Some(with_pity) = self.by_index_with_pity(choice, pick, changes, scope)
        {
            chosen = with_pity;
        } else {
            chosen.index = self.by_weights(pick, changes);
        }
        if let Some((guarantee, entry)) = choice.guarantee.as_ref().zip(chosen.index) {
            let change = changes.list().iter().find(|change| change.entry == entry);
            chosen.is_target = change.map_or(guarantee.is_target[entry], |own| own.is_target);
        }
        Some(chosen)
    }

    #[inline(never)]
    fn by_index_with_pity(
        &mut self,
        choice: &Choice,
        pick: &PickIndex,
        changes: &Changes,
        scope: &Scope<'_>,
    ) -> Option<Chosen> {
        if !self.has_pity(scope) {
            return None;
        }
        let within = |group: Option<Group>| {
            let sums = group.map_or(&pick.all, |group| &pick.by_group[group.0]);
            sums.with(changes.list().iter().map(move |change| {
                let is_kept = group.is_none_or(|group| change.group == group);
                (change.entry, if is_kept { change.weight } else { 0.0 })
            }))
        };
        let total = |group| within(group).exact_total();
        let draw = draw_over(&choice.tiers, total(None), |group| total(Some(group)))?;
        let (group, hit) = self.draw_pity(&draw, scope);
        Some(Chosen {
            index: within(Some(group)).choose(|| self.dice.unit()),
            hit,
            is_target: false,
        })
    }

    /// With `restart_at`, it goes back to that count of work and weighs every entry.
    #[inline(never)]
    fn by_all_weights(
        &mut self,
        choice: &Choice,
        changes: &Changes,
        restart_at: Option<u64>,
        forced: Option<u64>,
        unit: Option<f64>,
        scope: &Scope<'_>,
    ) -> Chosen {
        let mut all = std::mem::take(&mut self.scratch.weights);
        changes.write_all(self, choice, restart_at, &mut all, scope);
        if let Some(missing) = forced
            && all.keep_targets()
        {
            self.record(|| StepKind::Guaranteed(missing));
        }
        let mut hit = None;
        if !choice.tiers.is_empty()
            && self.has_pity(scope)
            && let Some(draw) = all.draw(&choice.tiers)
        {
            let group;
            (group, hit) = self.draw_pity(&draw, scope);
            all.keep_group(group);
        }
        let weights = all.weights.iter().copied();
        let unit = || unit.unwrap_or_else(|| self.dice.unit());
        let index = choose_by_scan(weights.clone(), unit);
        let drawn = choice.deck.as_ref().zip(index);
        if let Some((rule, _)) = drawn
            && all.refills_deck
        {
            self.record(|| StepKind::Refilled(rule.deck.name));
        }
        let share = |index: usize| all.weights[index] / weights.sum::<f64>();
        self.record(|| choice_step(choice, index, share));
        if let Some((rule, index)) = drawn {
            self.draw_card(rule, index, all.refills_deck, scope);
        }
        let is_target = index.is_some_and(|index| all.is_target.get(index) == Some(&true));
        self.scratch.weights = all;
        Chosen {
            index,
            hit,
            is_target,
        }
    }
}

fn choice_step(
    choice: &Choice,
    index: Option<usize>,
    share: impl FnOnce(usize) -> f64,
) -> StepKind {
    StepKind::Choice {
        entry: index.filter(|index| *index < choice.entries.len()),
        chance: index.map_or(1.0, share),
    }
}
