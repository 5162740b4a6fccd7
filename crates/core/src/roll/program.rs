//! Runs the [programs](crate::table::op) of a table's rules.
//!
//! Each operation is one small function, which ends by calling the next. So a rule pays only for the
//! keys that it has. Nothing here is generic: the default generator is inlined, and the others are calls.

use super::{
    context::Roll,
    dice::{ChoiceRng, StreamIds},
    receipt::StepKind,
    scope::{PropLayer, Scope},
};
use crate::{
    Limit, Table,
    state::Occasion,
    support::{hash::hash_text, recursion::ensure_stack},
    table::{
        eval_context::Availability,
        node::{Body, Node, Outcome, RuleEvent, Rules},
        op::{Drops, Mode, Op, Ops},
        values::Quantity,
    },
};

/// The code of an operation. It is given the operations that follow.
type Code = fn(&mut Roll<'_>, &Node, Ops, &Scope<'_>) -> Outcome;

static CODE: [Code; 32] = {
    let mut code = [repeat as Code; 32];
    code[Op::Record as usize] = record;
    code[Op::EachPlayer as usize] = each_player;
    code[Op::Hide as usize] = hide;
    code[Op::KeepStream as usize] = keep_stream;
    code[Op::Chains as usize] = chains;
    code[Op::With as usize] = with;
    code[Op::RandomWith as usize] = random_with;
    code[Op::Condition as usize] = condition;
    code[Op::Stream as usize] = stream;
    code[Op::Restrict as usize] = restrict;
    code[Op::Scale as usize] = scale;
    code[Op::Decorate as usize] = decorate;
    code[Op::Personal as usize] = personal;
    code[Op::Available as usize] = available;
    code[Op::FixedChance as usize] = fixed_chance;
    code[Op::Chance as usize] = chance;
    code[Op::Effects as usize] = effects;
    code[Op::Drop as usize] = drop;
    code[Op::Drops as usize] = drops;
    code[Op::PickDrops as usize] = pick_drops;
    code[Op::Item as usize] = item;
    code[Op::Call as usize] = call;
    code[Op::Entry as usize] = entry;
    code
};

#[inline(always)]
fn next(roll: &mut Roll<'_>, node: &Node, ops: Ops, scope: &Scope<'_>) -> Outcome {
    let (first, rest) = ops.split_first();
    CODE[first](roll, node, rest, scope)
}

impl Roll<'_> {
    /// Rolls forced drops, then the global rules, then the table's own and those of joined tables.
    #[inline(always)]
    pub(super) fn table(&mut self, table: &Table) {
        if self.has_forced_drops() && self.drop_forced(table) {
            return;
        }
        let mode = Mode::PLAIN
            .with(Mode::EXCLUDING, self.find_exclusions())
            .with(Mode::TRACED, self.is_traced);
        if table.0.globals.is_empty() && table.0.parts.is_empty() {
            self.root(&table.0.rules, mode);
        } else {
            self.roots(table, mode);
        }
    }

    #[inline(never)]
    fn roots(&mut self, table: &Table, mode: Mode) {
        let globals = table.0.globals.len();
        for (index, rules) in table.lists().enumerate() {
            let (first, is_global) = (self.stacks(), index < globals);
            if !is_global || (self.encounter.occasion == Occasion::Death && !rules.nodes.is_empty())
            {
                self.root(rules, mode);
            }
            for stack in &mut self.rolled.stacks[first..] {
                stack.global = is_global;
            }
        }
    }

    #[inline(always)]
    fn root(&mut self, rules: &Rules, mode: Mode) {
        let ids = StreamIds::new(self.encounter, 0);
        self.dice.open(&rules.id, rules.id.stable_hash(), ids);
        self.run(&rules.nodes, Scope::root(mode));
    }

    /// Runs the rules of another table.
    #[inline(always)]
    pub(super) fn call(&mut self, rules: &Rules, scope: &Scope<'_>) {
        if rules.analysis.is_shallow() {
            self.run(&rules.nodes, scope);
        } else {
            self.call_deep(rules, scope);
        }
    }

    #[inline(never)]
    fn call_deep(&mut self, rules: &Rules, scope: &Scope<'_>) {
        ensure_stack(|| self.run(&rules.nodes, scope));
    }

    #[inline(always)]
    fn run(&mut self, nodes: &[Node], scope: &Scope<'_>) {
        for node in nodes {
            self.rule(node, scope);
        }
    }

    /// Runs a rule and its chains, and returns whether it succeeded.
    #[inline(always)]
    pub(super) fn rule(&mut self, node: &Node, scope: &Scope<'_>) -> bool {
        self.visit(node.formula_cost, scope)
            && next(self, node, node.program.ops(scope.mode), scope) == Outcome::Success
    }

    /// The outcome of a body that began with `first` stacks.
    #[inline(always)]
    fn outcome(&self, first: usize) -> Outcome {
        if self.stacks() > first {
            Outcome::Success
        } else {
            Outcome::FailedRoll
        }
    }
}

fn record(roll: &mut Roll<'_>, node: &Node, rest: Ops, scope: &Scope<'_>) -> Outcome {
    roll.record(|| StepKind::rule(node));
    roll.record_event(node, RuleEvent::Reached, scope);
    roll.depth += 1;
    let outcome = next(roll, node, rest, scope);
    roll.depth -= 1;
    outcome
}

fn each_player(roll: &mut Roll<'_>, node: &Node, rest: Ops, outer: &Scope<'_>) -> Outcome {
    let first = roll.stacks();
    let mut scope = *outer;
    let mut outcome = Outcome::FailedRoll;
    if node.extras().copies() {
        scope.copy_to_party = true;
        scope.mode = scope.mode.with(Mode::DECORATED, true);
        outcome = next(roll, node, rest, &scope);
    } else {
        let stream = roll.dice.stream();
        for player in 0..roll.encounter.party_size() {
            if player > 0 && !roll.visit(node.formula_cost, outer) {
                break;
            }
            roll.record(|| StepKind::Player(player));
            if player != scope.player {
                roll.dice.reopen(StreamIds::new(roll.encounter, player));
                scope.player = player;
            }
            if next(roll, node, rest, &scope) == Outcome::Success {
                outcome = Outcome::Success;
            }
        }
        roll.dice.resume(stream);
    }
    roll.rolled.keep_personal(first);
    outcome
}

fn hide(roll: &mut Roll<'_>, node: &Node, rest: Ops, scope: &Scope<'_>) -> Outcome {
    let first = roll.stacks();
    let outcome = next(roll, node, rest, scope);
    for stack in &mut roll.rolled.stacks[first..] {
        stack.hidden = true;
    }
    outcome
}

fn keep_stream(roll: &mut Roll<'_>, node: &Node, rest: Ops, scope: &Scope<'_>) -> Outcome {
    let stream = roll.dice.stream();
    let outcome = next(roll, node, rest, scope);
    roll.dice.resume(stream);
    outcome
}

fn chains(roll: &mut Roll<'_>, node: &Node, rest: Ops, scope: &Scope<'_>) -> Outcome {
    let outcome = next(roll, node, rest, scope);
    let chain = node.extras().chain(outcome);
    if !chain.is_empty() {
        roll.record(|| StepKind::Chain(outcome));
        roll.run(chain, scope);
    }
    outcome
}

fn with(roll: &mut Roll<'_>, node: &Node, rest: Ops, outer: &Scope<'_>) -> Outcome {
    let bound = &roll.facts(outer).fact_scope().bind(&node.extras().with);
    next(roll, node, rest, &Scope { bound, ..*outer })
}

fn random_with(roll: &mut Roll<'_>, node: &Node, rest: Ops, outer: &Scope<'_>) -> Outcome {
    let bound = &roll.roll_facts(node, outer);
    next(roll, node, rest, &Scope { bound, ..*outer })
}

fn condition(roll: &mut Roll<'_>, node: &Node, rest: Ops, scope: &Scope<'_>) -> Outcome {
    let extras = node.extras();
    let mut may_run = true;
    if let Some(when) = &extras.when {
        may_run = when.formula.holds(&roll.facts(scope));
        roll.record(|| StepKind::Condition {
            written: when.written.clone(),
            held: may_run,
        });
    }
    if let Some(group) = extras.exclusive
        && may_run
        && roll.facts(scope).has_group_dropped(group)
    {
        roll.record(|| StepKind::Excluded(group));
        may_run = false;
    }
    if may_run {
        return next(roll, node, rest, scope);
    }
    // The chain runs on the rule's stream.
    if rest.has(Op::Stream) && !extras.on_failed_condition.is_empty() {
        open_stream(roll, node, scope);
    }
    Outcome::FailedCondition
}

fn stream(roll: &mut Roll<'_>, node: &Node, rest: Ops, scope: &Scope<'_>) -> Outcome {
    open_stream(roll, node, scope);
    next(roll, node, rest, scope)
}

#[inline(never)]
fn open_stream(roll: &mut Roll<'_>, node: &Node, scope: &Scope<'_>) {
    if let Some(stream) = &node.extras().stream
        && !scope.in_prop()
    {
        let mut name = std::mem::take(&mut roll.scratch.stream_name);
        stream.write(&roll.facts(scope), &mut name);
        let ids = StreamIds::new(roll.encounter, scope.player);
        roll.dice.open(&name, hash_text(&name), ids);
        roll.scratch.stream_name = name;
    }
}

fn restrict(roll: &mut Roll<'_>, node: &Node, rest: Ops, outer: &Scope<'_>) -> Outcome {
    let (extras, first) = (node.extras(), roll.stacks());
    let limit = extras.limit.and_then(|limit| usize::try_from(limit).ok());
    let excludes_items = extras.unique_items || extras.skip_owned.is_some();
    let scope = Scope {
        stop_at: outer
            .stop_at
            .min(first.saturating_add(limit.unwrap_or(usize::MAX))),
        round: extras.round.unwrap_or(outer.round),
        unique_from: outer
            .unique_from
            .or(extras.unique_items.then_some(first as u32)),
        skip_owned: extras.skip_owned_inside(outer.skip_owned),
        mode: outer.mode.with(Mode::EXCLUDING, excludes_items),
        ..*outer
    };
    next(roll, node, rest, &scope)
}

fn scale(roll: &mut Roll<'_>, node: &Node, rest: Ops, outer: &Scope<'_>) -> Outcome {
    let own = node.extras().scale.as_ref();
    let own = own.map(|scale| scale.value(&roll.facts(outer)));
    let scale = own.map(|own| outer.scale.map_or(own, |outer| outer.times(own)));
    let scope = Scope {
        scale: scale.as_ref(),
        mode: outer.mode.with(Mode::DECORATED, true),
        ..*outer
    };
    next(roll, node, rest, &scope)
}

fn decorate(roll: &mut Roll<'_>, node: &Node, rest: Ops, outer: &Scope<'_>) -> Outcome {
    let layer = PropLayer {
        node,
        bound: outer.bound,
        outer: outer.props,
    };
    let mut scope = *outer;
    scope.rarity = node.rarity.or(outer.rarity);
    if !node.program.prop_names.is_empty() && !outer.keeps_only_ids {
        scope.props = Some(&layer);
        scope.mode = scope.mode.with(Mode::DECORATED, true);
    }
    next(roll, node, rest, &scope)
}

fn personal(roll: &mut Roll<'_>, node: &Node, rest: Ops, scope: &Scope<'_>) -> Outcome {
    let first = roll.stacks();
    let outcome = next(roll, node, rest, scope);
    roll.rolled.keep_personal(first);
    outcome
}

fn available(roll: &mut Roll<'_>, node: &Node, rest: Ops, scope: &Scope<'_>) -> Outcome {
    if !roll.is_available(&node.body, scope) {
        roll.record(|| StepKind::Unavailable);
        return Outcome::FailedCondition;
    }
    next(roll, node, rest, scope)
}

fn fixed_chance(roll: &mut Roll<'_>, node: &Node, rest: Ops, scope: &Scope<'_>) -> Outcome {
    let [hits, out_of] = node.program.chance;
    if roll.dice.ticket(out_of) >= hits {
        return Outcome::FailedRoll;
    }
    next(roll, node, rest, scope)
}

fn chance(roll: &mut Roll<'_>, node: &Node, rest: Ops, scope: &Scope<'_>) -> Outcome {
    let Some(hit) = roll.chance(node, scope) else {
        return Outcome::FailedRoll;
    };
    let first = roll.stacks();
    let outcome = next(roll, node, rest, scope);
    roll.rolled.credit_hit(hit, first);
    outcome
}

fn effects(roll: &mut Roll<'_>, node: &Node, rest: Ops, scope: &Scope<'_>) -> Outcome {
    let first = roll.stacks();
    let outcome = next(roll, node, rest, scope);
    roll.apply_effects(node, first, scope);
    outcome
}

fn drop(roll: &mut Roll<'_>, node: &Node, _: Ops, scope: &Scope<'_>) -> Outcome {
    let first = roll.stacks();
    match &node.program.drops {
        Drops::One(drop) if roll.reserve(0, 1, scope) => roll.add_fixed(drop, scope),
        _ => return repeat_body(roll, node, 1, scope),
    }
    roll.outcome(first)
}

// In these two, the first run is part of the visit to the rule, and each other is a visit.
fn drops(roll: &mut Roll<'_>, node: &Node, _: Ops, scope: &Scope<'_>) -> Outcome {
    let first = roll.stacks();
    let rolls = node
        .rolls
        .constant()
        .map_or(0, |span| roll.dice.within(span));
    match &node.program.drops {
        Drops::One(drop) if roll.reserve(rolls.saturating_sub(1), rolls, scope) => {
            roll.add_many(drop, rolls, scope);
        }
        _ => return repeat_body(roll, node, rolls, scope),
    }
    roll.outcome(first)
}

fn pick_drops(roll: &mut Roll<'_>, node: &Node, _: Ops, scope: &Scope<'_>) -> Outcome {
    let first = roll.stacks();
    let rolls = node
        .rolls
        .constant()
        .map_or(0, |span| roll.dice.within(span));
    // Each chosen entry is a visit too.
    if let (Drops::All(drops), Body::Choice(choice)) = (&node.program.drops, &node.body)
        && let Some(weights) = &choice.fixed
        && rolls > 0
        && roll.reserve(2 * rolls - 1, rolls, scope)
    {
        roll.pick_drops(weights, drops, rolls, scope);
        return roll.outcome(first);
    }
    repeat_body(roll, node, rolls, scope)
}

fn item(roll: &mut Roll<'_>, node: &Node, _: Ops, scope: &Scope<'_>) -> Outcome {
    let first = roll.stacks();
    if let Body::Item(drop) = &node.body {
        roll.drop_item(drop, node.rarity, scope);
    }
    roll.outcome(first)
}

fn call(roll: &mut Roll<'_>, node: &Node, _: Ops, scope: &Scope<'_>) -> Outcome {
    let first = roll.stacks();
    match &node.body {
        Body::Table(rules) => roll.call(rules, scope),
        body => roll.run(body.children(), scope),
    }
    roll.outcome(first)
}

fn entry(roll: &mut Roll<'_>, node: &Node, _: Ops, scope: &Scope<'_>) -> Outcome {
    let first = roll.stacks();
    if let Body::Choice(choice) = &node.body
        && let Some(weights) = &choice.fixed
    {
        roll.choose_by_fixed(node, choice, weights, scope);
    }
    roll.outcome(first)
}

fn repeat(roll: &mut Roll<'_>, node: &Node, _: Ops, scope: &Scope<'_>) -> Outcome {
    roll.record_event(node, RuleEvent::Ran, scope);
    let (rolls, varies) = if let Quantity::Random { formula, .. } = &node.rolls {
        let seed = roll.dice.seed();
        (roll.random_count(formula, seed, scope), true)
    } else {
        let counts = node.rolls.counts(&roll.facts(scope));
        (roll.dice.count(counts), counts.span().width() > 1)
    };
    let rolls = roll.clamp(Limit::Rolls, rolls);
    if roll.is_traced && (rolls != 1 || varies) {
        roll.record(|| StepKind::Rolls(rolls));
    }
    repeat_body(roll, node, rolls, scope)
}

#[inline(never)]
fn repeat_body(roll: &mut Roll<'_>, node: &Node, rolls: u64, scope: &Scope<'_>) -> Outcome {
    let first = roll.stacks();
    if let Body::Choice(choice) = &node.body
        && choice.fixed_weights(scope.mode).is_none()
    {
        roll.choose_by_current(node, choice, rolls, scope);
        return roll.outcome(first);
    }
    let mut done = 0;
    while done < rolls && roll.may_repeat(done, scope) {
        match &node.body {
            Body::Nothing => break,
            Body::Item(drop) => roll.drop_item(drop, node.rarity, scope),
            Body::All(_) | Body::Table(_) => _ = call(roll, node, Ops::default(), scope),
            Body::Choice(_) => _ = entry(roll, node, Ops::default(), scope),
            Body::First(nodes) => _ = nodes.iter().any(|node| roll.rule(node, scope)),
            Body::Custom(custom) => roll.run_custom(custom, scope),
        }
        done += 1;
    }
    roll.outcome(first)
}
