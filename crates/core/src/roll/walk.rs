//! The recursive walk through the rules of a roll.
//!
//! A rule's keys apply in this order: `each_player`, `with`, `when`, `chance`, `rolls`, the body,
//! `update`, and then the chain for its outcome. The functions here follow the same order.

use super::{
    choose::{self, ChanceResult},
    context::{RollContext, StackKind},
    dice::StreamIds,
    indexed::Changes,
    memory, plain, props,
    receipt::StepKind,
    scope::{PropLayer, RuleScope},
};
use crate::{
    Actor, Limit, Table,
    format::{EachPlayer, Rounding},
    memory::Per,
    model::{fraction::Fraction, props::Props, stack::Stack},
    state::Occasion,
    support::{hash::hash_text, recursion::ensure_stack},
    table::{
        CustomHost, CustomRoll, CustomStep,
        fact_scope::FactScope,
        node::{Body, Choice, Custom, Extras, ItemDrop, Node, Outcome, RuleEvent, Rules},
        values::Counts,
    },
};

/// Rolls forced drops, then the global rules, then the table's own and those of joined tables.
#[inline(always)]
pub(super) fn table(roll: &mut RollContext<'_>, table: &Table) {
    let has_forced = |actor: &Actor| !actor.forced.is_empty();
    let is_forced =
        has_forced(&roll.encounter.source) || roll.encounter.players.iter().any(has_forced);
    if is_forced && drop_forced(roll, table) {
        return;
    }
    if roll.encounter.occasion == Occasion::Death {
        for rules in table.0.globals.iter() {
            if !rules.nodes.is_empty() {
                root(roll, rules, true);
            }
        }
    }
    for rules in table.own_lists() {
        root(roll, rules, false);
    }
}

/// Gives the next forced drop of the source and of each player. Returns whether one of them
/// replaces the roll.
#[cold]
fn drop_forced(roll: &mut RollContext<'_>, table: &Table) -> bool {
    let mut due = Vec::new();
    if let Some(forced) = roll.encounter.source.forced.take_for(table) {
        due.push((0, forced));
    }
    for (player, actor) in roll.encounter.players.iter_mut().enumerate() {
        if let Some(forced) = actor.forced.take_for(table) {
            due.push((player, forced));
        }
    }
    let mut replaces_roll = false;
    for (player, forced) in due {
        replaces_roll |= player == 0 && forced.instead;
        if forced.amount > 0 {
            let stack = Stack {
                rarity: forced.rarity.or_else(|| table.rarity_of(forced.item)),
                player,
                ..Stack::new(forced.item, forced.amount)
            };
            roll.record(|| StepKind::Forced(forced.item));
            roll.add_stack(stack, None, StackKind::Personal);
        }
    }
    replaces_roll
}

#[inline]
fn root(roll: &mut RollContext<'_>, rules: &Rules, global: bool) {
    let ids = StreamIds::new(roll.encounter, 0);
    let stream = roll
        .dice
        .open(rules.id.as_str(), rules.id.stable_hash(), ids);
    let scope = RuleScope {
        global,
        has_exclusions: !roll.scratch.excluded.is_empty(),
        is_plain: roll.rolled.receipt.is_none() && !roll.encounter.is_reroll(),
        ..RuleScope::new(stream)
    };
    list(roll, &rules.nodes, &scope);
}

#[inline]
fn list(roll: &mut RollContext<'_>, nodes: &[Node], scope: &RuleScope<'_>) {
    for node in nodes {
        rule(roll, node, scope);
    }
}

/// Runs a rule and its chains, and returns whether it succeeded.
#[inline]
fn rule(roll: &mut RollContext<'_>, node: &Node, scope: &RuleScope<'_>) -> bool {
    if !roll.visit(scope) {
        return false;
    }
    roll.add_work(node.formula_cost);
    roll.record(|| StepKind::rule(node));
    record_event(roll, node, RuleEvent::Reached, scope);
    roll.depth += 1;
    let outcome = match &node.extras {
        None if node.rarity.is_none() => attempt(roll, node, scope),
        Some(extras) if let Some(each_player) = extras.each_player => {
            for_players(roll, node, each_player, scope)
        }
        _ => for_one_player(roll, node, scope),
    };
    roll.depth -= 1;
    outcome == Outcome::Success
}

#[inline(always)]
fn record_event(roll: &mut RollContext<'_>, node: &Node, event: RuleEvent, scope: &RuleScope<'_>) {
    if let Some(receipt) = &mut roll.rolled.receipt
        && scope.player == 0
        && !scope.in_prop()
    {
        receipt.events.push((node.address(), event));
    }
}

#[inline(always)]
fn for_one_player(roll: &mut RollContext<'_>, node: &Node, scope: &RuleScope<'_>) -> Outcome {
    if node.changes_scope {
        in_own_scope(roll, node, scope)
    } else {
        in_outer_scope(roll, node, scope)
    }
}

/// Runs a rule that sets nothing for the rules inside it, except perhaps its rarity.
#[inline(never)]
fn in_outer_scope(roll: &mut RollContext<'_>, node: &Node, scope: &RuleScope<'_>) -> Outcome {
    let extras = node.extras();
    let outcome = if !may_run(roll, extras, scope) {
        Outcome::FailedCondition
    } else if node.rarity.is_none() {
        attempt(roll, node, scope)
    } else {
        let rarity = node.rarity;
        attempt(roll, node, &RuleScope { rarity, ..*scope })
    };
    chain(roll, extras, outcome, scope);
    outcome
}

/// Checks a rule's `when` and `exclusive`.
#[inline(always)]
fn may_run(roll: &mut RollContext<'_>, extras: &Extras, scope: &RuleScope<'_>) -> bool {
    if let Some(when) = &extras.when {
        let held = when.formula.holds(&roll.facts(scope));
        roll.record(|| StepKind::Condition {
            written: when.written.clone(),
            held,
        });
        if !held {
            return false;
        }
    }
    if let Some(group) = extras.exclusive
        && roll.has_group_dropped(group, scope)
    {
        roll.record(|| StepKind::Excluded(group));
        return false;
    }
    true
}

#[inline(always)]
fn chain(roll: &mut RollContext<'_>, extras: &Extras, outcome: Outcome, scope: &RuleScope<'_>) {
    let chain = extras.chain(outcome);
    if !chain.is_empty() {
        roll.record(|| StepKind::Chain(outcome));
        list(roll, chain, scope);
    }
}

#[inline(never)]
fn for_players(
    roll: &mut RollContext<'_>,
    node: &Node,
    each_player: EachPlayer,
    scope: &RuleScope<'_>,
) -> Outcome {
    match each_player {
        EachPlayer::Copy => {
            let copying = RuleScope {
                is_personal: true,
                copy_to_party: true,
                is_plain: false,
                ..*scope
            };
            for_one_player(roll, node, &copying)
        }
        EachPlayer::Roll => {
            let mut outcome = Outcome::FailedRoll;
            for player in 0..roll.encounter.party_size() {
                if player > 0 {
                    if !roll.visit(scope) {
                        break;
                    }
                    roll.add_work(node.formula_cost);
                }
                roll.record(|| StepKind::Player(player));
                let ids = StreamIds::new(roll.encounter, player);
                let own = RuleScope {
                    player,
                    is_personal: true,
                    stream: roll.dice.reopen(scope.stream, ids),
                    ..*scope
                };
                if for_one_player(roll, node, &own) == Outcome::Success {
                    outcome = Outcome::Success;
                }
            }
            outcome
        }
    }
}

#[inline(never)]
fn in_own_scope(roll: &mut RollContext<'_>, node: &Node, outer: &RuleScope<'_>) -> Outcome {
    let extras = node.extras();
    let own_bound = (!extras.with.is_empty()).then(|| roll.facts(outer).bind(&extras.with));
    let bound = own_bound.as_deref().unwrap_or(outer.bound);
    let layer = PropLayer {
        rules: &extras.props,
        bound,
        outer: outer.props,
    };
    let mut scope = RuleScope { bound, ..*outer };
    let may_run = may_run(roll, extras, &scope);
    if let Some(scale) = &extras.scale {
        scope.scale = outer.scale.times(scale.value(&roll.facts(&scope)));
        scope.is_plain &= scope.scale == Fraction::ONE;
    }

    scope.hidden |= extras.hidden;
    if let Some(stream) = &extras.stream
        && !outer.in_prop()
        && (may_run || !extras.on_failed_condition.is_empty())
    {
        let mut name = std::mem::take(&mut roll.scratch.stream_name);
        stream.write(&roll.facts(&scope), &mut name);
        let ids = StreamIds::new(roll.encounter, outer.player);
        scope.stream = roll.dice.open(&name, hash_text(&name), ids);
        roll.scratch.stream_name = name;
    }

    let dropped = roll.rolled.stacks.len();
    if !extras.props.is_empty() {
        scope.props = Some(&layer);
    }
    if let Some(limit) = extras.limit.and_then(|limit| usize::try_from(limit).ok()) {
        scope.stop_at = outer.stop_at.min(dropped.saturating_add(limit));
    }
    scope.round = extras.round.unwrap_or(outer.round);
    scope.is_personal |= extras
        .update
        .iter()
        .any(|update| update.variable.per == Per::Player);
    scope.rarity = node.rarity.or(outer.rarity);
    scope.unique_from = outer.unique_from.or(extras.unique_items.then_some(dropped));
    scope.skip_owned = extras.skip_owned_inside(outer.skip_owned);
    scope.is_plain &= scope.props.is_none();

    let outcome = if may_run {
        attempt(roll, node, &scope)
    } else {
        Outcome::FailedCondition
    };
    if !extras.chain(outcome).is_empty() {
        // The chains inherit only the rule's `stream` and `hidden`.
        let chain_scope = RuleScope {
            stream: scope.stream,
            hidden: scope.hidden,
            ..*outer
        };
        chain(roll, extras, outcome, &chain_scope);
    }
    outcome
}

/// Checks that the body is available, rolls the chance, and runs the body.
fn attempt(roll: &mut RollContext<'_>, node: &Node, scope: &RuleScope<'_>) -> Outcome {
    let may_be_unavailable = match &node.body {
        Body::Item(drop) => drop.stock.is_some(),
        Body::Choice(choice) => !scope.uses_fixed_weights(choice),
        _ => false,
    };
    if may_be_unavailable && !roll.query(scope, |context| context.is_available(&node.body)) {
        roll.record(|| StepKind::Unavailable);
        return Outcome::FailedCondition;
    }
    let dropped = roll.rolled.stacks.len();
    let result = match &node.chance {
        Some(chance) => choose::chance(roll, node, chance, scope),
        None => ChanceResult::Passed,
    };
    let body_scope = match &result {
        ChanceResult::Passed => scope,
        ChanceResult::Hit(hit) => &RuleScope {
            hit: Some(hit),
            ..*scope
        },
        ChanceResult::Failed => return Outcome::FailedRoll,
    };
    record_event(roll, node, RuleEvent::Ran, scope);
    let rolls = count_rolls(roll, node, scope);
    if !plain::try_repeat(roll, node, rolls, body_scope) {
        match &node.body {
            Body::Choice(choice) => repeat_choice(roll, node, choice, rolls, body_scope),
            _ => repeat(roll, node, rolls, body_scope),
        }
    }
    let has_dropped = roll.rolled.stacks.len() > dropped;
    if node
        .extras
        .as_ref()
        .is_some_and(|extras| extras.has_effects())
    {
        memory::apply_effects(roll, node, has_dropped, scope);
    }
    if has_dropped {
        Outcome::Success
    } else {
        Outcome::FailedRoll
    }
}

#[inline(always)]
fn count_rolls(roll: &mut RollContext<'_>, node: &Node, scope: &RuleScope<'_>) -> u64 {
    let counts = match node.rolls.constant() {
        Some(span) => Counts::Uniform(span),
        None => node.rolls.counts(&roll.facts(scope)),
    };
    let rolls = roll.dice.count(scope.stream, counts);
    let rolls = roll.clamp(Limit::Rolls, rolls);
    if rolls != 1 || counts.span().width() > 1 {
        roll.record(|| StepKind::Rolls(rolls));
    }
    rolls
}

/// Runs the body `rolls` times.
#[inline(never)]
fn repeat(roll: &mut RollContext<'_>, node: &Node, rolls: u64, scope: &RuleScope<'_>) {
    for done in 0..rolls {
        if !may_repeat(roll, done, scope) {
            break;
        }
        match &node.body {
            Body::Item(drop) => drop_item(roll, drop, scope),
            Body::All(nodes) => list(roll, nodes, scope),
            Body::First(nodes) => {
                for node in nodes {
                    if rule(roll, node, scope) {
                        break;
                    }
                }
            }
            Body::Table(rules) => ensure_stack(|| list(roll, &rules.nodes, scope)),
            Body::Custom(custom) => run_custom(roll, custom, scope),
            Body::Choice(_) | Body::Nothing => break,
        }
    }
}

#[inline(always)]
fn may_repeat(roll: &mut RollContext<'_>, done: u64, scope: &RuleScope<'_>) -> bool {
    // The first run is part of the visit to the rule.
    if done == 0 {
        roll.rolled.stacks.len() < scope.stop_at
    } else {
        roll.visit(scope)
    }
}

/// Chooses and runs `rolls` entries.
#[inline(never)]
fn repeat_choice(
    roll: &mut RollContext<'_>,
    node: &Node,
    choice: &Choice,
    rolls: u64,
    scope: &RuleScope<'_>,
) {
    let chosen_from = roll.scratch.chosen.len();
    let mut changes = Changes::new(node);
    let mut targets_chosen = 0;
    let is_personal = choice
        .deck
        .as_ref()
        .is_some_and(|rule| rule.deck.per == Per::Player);
    for done in 0..rolls {
        if !may_repeat(roll, done, scope) {
            break;
        }
        let ran_out = choice.unique && ((roll.scratch.chosen.len() - chosen_from) as u64) < done;
        if ran_out {
            break;
        }
        record_event(roll, node, RuleEvent::Rolled, scope);
        let guarantee = choice.guarantee.as_ref();
        let missing = guarantee.map(|guarantee| guarantee.count.saturating_sub(targets_chosen));
        let forced = missing.filter(|missing| *missing >= rolls - done);
        let chosen = choose::entry(roll, choice, chosen_from, forced, &mut changes, scope);
        targets_chosen += u64::from(chosen.is_target);
        let Some(index) = chosen.index.filter(|index| *index < choice.entries.len()) else {
            continue;
        };
        let scope = match chosen.hit.as_ref() {
            None if is_personal => &RuleScope {
                is_personal,
                ..*scope
            },
            None => scope,
            hit => &RuleScope { hit, ..*scope },
        };
        if !plain::try_entry(roll, node, index, scope) {
            rule(roll, &choice.entries[index], scope);
        }
    }
    roll.scratch.chosen.truncate(chosen_from);
    changes.finish(roll);
}

#[inline]
fn drop_item(roll: &mut RollContext<'_>, drop: &ItemDrop, scope: &RuleScope<'_>) {
    if scope.excludes_items() && roll.query(scope, |context| context.excludes(drop.item)) {
        roll.record(|| StepKind::Skipped(drop.item));
        return;
    }
    let counts = match drop.amount.constant() {
        Some(span) => Counts::Uniform(span),
        None => {
            roll.add_work(drop.amount.cost());
            drop.amount.counts(&roll.facts(scope))
        }
    };
    let unscaled = roll.dice.count(scope.stream.details(), counts);
    let mut amount = scope.scale.scale(unscaled);
    if scope.round == Rounding::Random
        && roll
            .dice
            .chance(scope.stream.details(), scope.scale.remainder(unscaled))
    {
        amount = amount.saturating_add(1);
    }
    let amount = roll.clamp(Limit::Amount, amount);
    if amount == 0 {
        return;
    }
    let stack = Stack {
        item: drop.item,
        amount,
        rarity: scope.rarity.or_else(|| drop.listed_rarity()),
        player: scope.player,
        props: if scope.props.is_some() && !scope.keeps_only_ids {
            props::roll(roll, scope, list)
        } else {
            Props::default()
        },
        pity: scope.hit.copied(),
        hidden: scope.hidden,
        global: scope.global,
    };
    let pool = drop.stock.as_deref();
    if !scope.copy_to_party {
        let kind = if scope.in_prop() {
            StackKind::InProp(scope.prop_depth)
        } else if scope.is_personal || scope.skip_owned.is_some() {
            StackKind::Personal
        } else {
            StackKind::Shared
        };
        roll.add_stack(stack, pool, kind);
        return;
    }
    for player in 0..roll.encounter.party_size() {
        if roll.rolled.stacks.len() < scope.stop_at {
            let mut copy = stack.clone();
            copy.player = player;
            roll.add_stack(copy, pool, StackKind::Personal);
        }
    }
}

fn run_custom(roll: &mut RollContext<'_>, custom: &Custom, scope: &RuleScope<'_>) {
    if let Some(code) = &custom.code {
        let rules = &custom.rules;
        code.roll(&mut CustomRoll {
            call: &custom.call,
            host: &mut RollHost { roll, rules, scope },
        });
    }
}

/// Gives a custom rule access to the roll.
struct RollHost<'a, 'r> {
    roll: &'a mut RollContext<'r>,
    rules: &'a [Node],
    scope: &'a RuleScope<'a>,
}

impl CustomHost for RollHost<'_, '_> {
    fn facts(&self) -> FactScope<'_> {
        self.roll.facts(self.scope)
    }

    fn below(&mut self, bound: u64) -> u64 {
        self.roll.dice.below(self.scope.stream, bound)
    }

    fn chance(&mut self, chance: f64) -> bool {
        self.roll
            .dice
            .chance(self.scope.stream, Fraction::Float(chance))
    }

    fn step(&mut self, step: CustomStep) -> bool {
        let dropped = self.roll.rolled.stacks.len();
        match step {
            CustomStep::Run(index) => {
                if let Some(node) = self.rules.get(index) {
                    rule(self.roll, node, self.scope);
                }
            }
            CustomStep::Drop(item, amount) => {
                if self.roll.has_room(self.scope) {
                    drop_item(self.roll, &ItemDrop::plain(item, amount), self.scope);
                }
            }
        }
        self.roll.rolled.stacks.len() > dropped
    }
}
