//! The recursive walk through the rules of a roll.
//!
//! A rule's keys apply in this order: `each_player`, `with`, `when`, `chance`, `rolls`, the body,
//! `update`, and then the chain for its outcome. The functions here follow the same order.

use super::{
    choose::{self, ChanceResult},
    context::{RollContext, StackKind},
    dice::StreamIds,
    memory, props,
    receipt::StepKind,
    scope::{PropLayer, RuleScope},
};
use crate::{
    Limit, Table,
    format::{EachPlayer, Rounding},
    fraction::Fraction,
    hash::hash_text,
    memory::Per,
    props::Props,
    recursion::ensure_stack,
    stack::Stack,
    state::Occasion,
    table::{
        CustomHost, CustomRoll, CustomStep,
        fact_scope::FactScope,
        node::{Body, Custom, Extras, ItemDrop, Node, Outcome, Rules},
        values::Counts,
    },
};

/// Rolls forced drops, then the global rules, then the table's own and those of joined tables.
pub(super) fn table(roll: &mut RollContext<'_>, table: &Table) {
    if drop_forced(roll, table) {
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
#[inline]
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
    roll.depth += 1;
    let outcome = match &node.extras {
        None if node.rarity.is_none() => attempt(roll, node, scope),
        None => {
            let rarity = node.rarity;
            attempt(roll, node, &RuleScope { rarity, ..*scope })
        }
        Some(extras) => for_players(roll, node, extras, scope),
    };
    roll.depth -= 1;
    outcome == Outcome::Success
}

fn for_players(
    roll: &mut RollContext<'_>,
    node: &Node,
    extras: &Extras,
    scope: &RuleScope<'_>,
) -> Outcome {
    match extras.each_player {
        None => with_extras(roll, node, extras, scope),
        Some(EachPlayer::Copy) => {
            let copying = RuleScope {
                is_personal: true,
                copy_to_party: true,
                ..*scope
            };
            with_extras(roll, node, extras, &copying)
        }
        Some(EachPlayer::Roll) => {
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
                    stream: roll
                        .dice
                        .reopen(scope.stream, ids, &mut roll.scratch.stream_name),
                    ..*scope
                };
                if with_extras(roll, node, extras, &own) == Outcome::Success {
                    outcome = Outcome::Success;
                }
            }
            outcome
        }
    }
}

fn with_extras(
    roll: &mut RollContext<'_>,
    node: &Node,
    extras: &Extras,
    outer: &RuleScope<'_>,
) -> Outcome {
    let own_bound = (!extras.with.is_empty()).then(|| roll.facts(outer).bind(&extras.with));
    let bound = own_bound.as_deref().unwrap_or(outer.bound);
    let kills = roll.scratch.kills[outer.player];
    let facts = FactScope {
        world_memory: roll.world_memory,
        ..roll
            .encounter
            .facts(outer.player, kills, bound, &roll.mistyped)
    };
    let held = extras
        .when
        .as_ref()
        .is_none_or(|when| when.formula.holds(&facts));
    let closed_group = extras
        .exclusive
        .filter(|group| held && roll.has_group_dropped(*group, outer));
    let may_run = held && closed_group.is_none();
    let scale = match &extras.scale {
        Some(scale) => outer.scale.times(scale.value(&facts)),
        None => outer.scale,
    };

    // The chains inherit only the rule's `stream` and `hidden`.
    let mut chain_scope = RuleScope {
        hidden: outer.hidden || extras.hidden,
        ..*outer
    };
    if let Some(stream) = &extras.stream
        && !outer.in_prop()
        && (may_run || !extras.on_failed_condition.is_empty())
    {
        let name = &mut roll.scratch.stream_name;
        stream.write(&facts, name);
        let ids = StreamIds::new(roll.encounter, outer.player);
        chain_scope.stream = roll.dice.open(name, hash_text(name), ids);
    }
    if let Some(when) = &extras.when {
        roll.record(|| StepKind::Condition {
            written: when.written.clone(),
            held,
        });
    }

    if let Some(group) = closed_group {
        roll.record(|| StepKind::Excluded(group));
    }
    let dropped = roll.rolled.stacks.len();
    let layer = PropLayer {
        rules: &extras.props,
        bound,
        outer: outer.props,
    };
    let limit = extras.limit.and_then(|limit| usize::try_from(limit).ok());
    let body_scope = RuleScope {
        bound,
        scale,
        round: extras.round.unwrap_or(outer.round),
        is_personal: outer.is_personal
            || extras
                .update
                .iter()
                .any(|update| update.variable.per == Per::Player),
        rarity: node.rarity.or(outer.rarity),
        props: if extras.props.is_empty() {
            outer.props
        } else {
            Some(&layer)
        },
        stop_at: outer
            .stop_at
            .min(dropped.saturating_add(limit.unwrap_or(usize::MAX))),
        unique_from: outer.unique_from.or(extras.unique_items.then_some(dropped)),
        skip_owned: outer.skip_owned || extras.skip_owned,
        ..chain_scope
    };
    let outcome = if may_run {
        attempt(roll, node, &body_scope)
    } else {
        Outcome::FailedCondition
    };
    let chain = extras.chain(outcome);
    if !chain.is_empty() {
        roll.record(|| StepKind::Chain(outcome));
        list(roll, chain, &chain_scope);
    }
    outcome
}

/// Checks that the body is available, rolls the chance, and runs the body.
#[inline]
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
    match result {
        ChanceResult::Passed => repeat(roll, node, scope),
        ChanceResult::Hit(hit) => {
            let hit = Some(&hit);
            repeat(roll, node, &RuleScope { hit, ..*scope });
        }
        ChanceResult::Failed => return Outcome::FailedRoll,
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

/// Runs the body `rolls` times.
#[inline]
fn repeat(roll: &mut RollContext<'_>, node: &Node, scope: &RuleScope<'_>) {
    let counts = match node.rolls.constant() {
        Some(span) => Counts::Uniform(span),
        None => node.rolls.counts(&roll.facts(scope)),
    };
    let rolls = roll.dice.count(scope.stream, counts);
    let rolls = roll.clamp(Limit::Rolls, rolls);
    if rolls != 1 || counts.span().width() > 1 {
        roll.record(|| StepKind::Rolls(rolls));
    }
    let chosen_from = roll.scratch.chosen.len();
    let mut targets_chosen = 0;
    for done in 0..rolls as usize {
        // The first run is part of the visit to the rule.
        let may_run = if done == 0 {
            roll.rolled.stacks.len() < scope.stop_at
        } else {
            roll.visit(scope)
        };
        if !may_run {
            break;
        }
        match &node.body {
            Body::Item(drop) => drop_item(roll, drop, scope),
            Body::Choice(choice) => {
                let ran_out = choice.unique && roll.scratch.chosen.len() - chosen_from < done;
                if ran_out {
                    break;
                }
                let guarantee = choice.guarantee.as_ref();
                let missing =
                    guarantee.map(|guarantee| guarantee.count.saturating_sub(targets_chosen));
                let forced = missing.filter(|missing| *missing >= rolls - done as u64);
                let chosen = choose::entry(roll, choice, chosen_from, forced, scope);
                targets_chosen += u64::from(chosen.is_target);
                let Some(entry) = chosen.index.and_then(|index| choice.entries.get(index)) else {
                    continue;
                };
                match (chosen.hit.as_ref(), &choice.deck) {
                    (None, Some(drawn)) if drawn.deck.per == Per::Player => rule(
                        roll,
                        entry,
                        &RuleScope {
                            is_personal: true,
                            ..*scope
                        },
                    ),
                    (None, _) => rule(roll, entry, scope),
                    (hit, _) => rule(roll, entry, &RuleScope { hit, ..*scope }),
                };
            }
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
            Body::Nothing => break,
        }
    }
    roll.scratch.chosen.truncate(chosen_from);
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
        } else if scope.is_personal || scope.skip_owned {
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
