//! One roll's walk through the rules.

use std::cell::Cell;

use rand_core::Rng;

use super::{
    Outcome, PityDraw, Receipt, Rolled, Roller, Step, StepKind,
    choose::Gate,
    dice::{Dice, Holders, OpenStream, Stream},
    props::PropLayer,
};
use crate::{
    Encounter, FactValue, ItemId, Limit, Rarity, Symbol, Table, TableId,
    collections::HashMap,
    format::EachPlayer,
    fraction::Fraction,
    hash::hash_text,
    recursion::with_room,
    state::{Ledger, Occasion},
    table::{
        choice::Weighed,
        definitions::Pool,
        footprint::{MOST_WORK, VISIT},
        node::{Body, Extras, Node, Rules},
        situation::{Facts, Situation, Supply},
    },
};

/// Buffers that outlive a roll only so that the next need not allocate them.
#[derive(Clone, Default)]
pub(super) struct Scratch {
    open_streams: Vec<OpenStream>,
    notes: Notes,
}

#[derive(Clone, Default)]
pub(super) struct Notes {
    /// Each player's earlier rolls of this table.
    kills: Vec<u64>,
    stream_name: String,
    pub(super) weighed: Weighed,
    /// The entries that the `unique` picks now running have chosen, outermost first.
    pub(super) chosen: Vec<usize>,
    /// The index of the latest stack of each item, by [`Scope::bucket`].
    pub(super) latest: HashMap<(Option<usize>, ItemId), usize>,
    /// What this roll has taken, when every roll finds the pools full.
    pub(super) taken: HashMap<Symbol, u64>,
}

/// What the rules around a rule have set.
#[derive(Clone, Copy)]
pub(super) struct Scope<'s> {
    pub(super) bound: &'s [(Symbol, FactValue)],
    pub(super) scale: Fraction,
    pub(super) rarity: Option<Rarity>,
    pub(super) props: Option<&'s PropLayer<'s>>,
    pub(super) stream: Stream,
    pub(super) player: usize,
    pub(super) hit: Option<&'s PityDraw>,
    /// The count of stacks at which the enclosing `limit` is reached.
    pub(super) stop_at: usize,
    /// The first stack below the enclosing `unique_items`.
    pub(super) unique_from: Option<usize>,
    pub(super) skip_owned: bool,
    pub(super) copies: bool,
    pub(super) hidden: bool,
    pub(super) global: bool,
    /// In a prop's table, whose drops are only names.
    pub(super) naming: bool,
}

impl Scope<'_> {
    pub(super) fn new(stream: Stream) -> Self {
        Self {
            bound: &[],
            scale: Fraction::ONE,
            rarity: None,
            props: None,
            stream,
            player: 0,
            hit: None,
            stop_at: usize::MAX,
            unique_from: None,
            skip_owned: false,
            copies: false,
            hidden: false,
            global: false,
            naming: false,
        }
    }

    /// Whose repeats count: a player's, or those among a prop's names.
    pub(super) fn bucket(&self) -> Option<usize> {
        (!self.naming).then_some(self.player)
    }
}

pub(super) struct Run<'r> {
    pub(super) encounter: &'r mut Encounter,
    pub(super) dice: Dice<'r>,
    /// `None` when every roll finds the pools full.
    pub(super) stock: Option<&'r mut Ledger>,
    pub(super) clock: f64,
    pub(super) notes: &'r mut Notes,
    pub(super) rolled: &'r mut Rolled,
    pub(super) tracks_items: bool,
    pub(super) is_halted: bool,
    work: Cell<u64>,
    mistyped: Cell<Option<Symbol>>,
    depth: usize,
}

impl Run<'_> {
    pub(super) fn roll(roller: &mut Roller, table: &Table, encounter: &mut Encounter, own: Option<&mut dyn Rng>) {
        let Roller { state, settings, scratch: Scratch { open_streams, notes }, rolled } = roller;
        (rolled.id, rolled.cut_short, rolled.lacked_pity) = (state.rolls, None, false);
        rolled.receipt = settings.receipts.then(Receipt::default);
        rolled.stacks.clear();
        rolled.draws.clear();
        state.rolls = state.rolls.wrapping_add(1);
        notes.latest.clear();
        notes.taken.clear();
        notes.kills.clear();

        // Read first and counted after, so that players who share a count each see it as it was.
        let recipient = |player: usize| encounter.players.get(player).and_then(|player| player.id.as_ref());
        let party = 0..encounter.party_size();
        notes.kills.extend(party.clone().map(|player| state.kills(table.id(), recipient(player))));
        party
            .for_each(|player| *state.kills_mut(table.id(), recipient(player)) = notes.kills[player].saturating_add(1));

        let uses = table.0.footprint.uses;
        let mut run = Run {
            clock: state.clock(),
            encounter,
            dice: Dice::new(&mut state.streams, open_streams, own.map(|own| own as &mut dyn Rng)),
            stock: (!settings.full_stock).then_some(&mut state.stock),
            notes,
            rolled,
            tracks_items: uses.unique_items || uses.skip_owned,
            is_halted: false,
            work: Cell::new(0),
            mistyped: Cell::new(None),
            depth: 0,
        };
        if !run.drop_forced(table) {
            if run.encounter.occasion == Occasion::Death {
                table.0.globals.iter().filter(|rules| !rules.nodes.is_empty()).for_each(|rules| run.root(rules, true));
            }
            run.root(&table.0.rules, false);
        }
        (run.rolled.work, run.rolled.mistyped_fact) = (run.work.get(), run.mistyped.get());
    }

    #[inline]
    fn root(&mut self, rules: &Rules, global: bool) {
        let stream = self.dice.open(rules.id.as_str(), TableId::stable_hash(rules.id), holders(self.encounter, 0));
        self.list(&rules.nodes, &Scope { global, ..Scope::new(stream) });
    }

    #[inline]
    pub(super) fn list(&mut self, nodes: &[Node], scope: &Scope<'_>) {
        for node in nodes {
            self.rule(node, scope);
        }
    }

    /// Runs a rule and its chains, and says whether it succeeded.
    #[inline]
    pub(super) fn rule(&mut self, node: &Node, scope: &Scope<'_>) -> bool {
        if !self.may_go_on(scope) {
            return false;
        }
        self.note(|| StepKind::rule(node));
        self.depth += 1;
        let outcome = match &node.extras {
            None if node.rarity.is_none() => self.attempt(node, scope),
            None => self.attempt(node, &Scope { rarity: node.rarity, ..*scope }),
            Some(extras) => self.for_players(node, extras, scope),
        };
        self.depth -= 1;
        outcome == Outcome::Success
    }

    /// Counts a visit, and says whether no limit stops it.
    #[inline]
    fn may_go_on(&mut self, scope: &Scope<'_>) -> bool {
        if self.is_halted || self.rolled.stacks.len() >= scope.stop_at {
            return false;
        }
        self.work.set(self.work.get().saturating_add(VISIT));
        if self.work.get() > MOST_WORK {
            self.halt(Limit::Visits);
        }
        !self.is_halted
    }

    #[cold]
    pub(super) fn halt(&mut self, limit: Limit) {
        (self.is_halted, self.rolled.cut_short) = (true, Some(limit));
    }

    /// Holds a formula's result to its limit.
    #[inline]
    pub(super) fn at_most(&mut self, limit: Limit, count: u64) -> u64 {
        if count > limit.max() {
            self.rolled.cut_short.get_or_insert(limit);
        }
        count.min(limit.max())
    }

    fn for_players(&mut self, node: &Node, extras: &Extras, scope: &Scope<'_>) -> Outcome {
        match extras.each_player {
            None => self.with_extras(node, extras, scope),
            Some(EachPlayer::Copy) => self.with_extras(node, extras, &Scope { copies: true, ..*scope }),
            Some(EachPlayer::Roll) => {
                let mut best = Outcome::FailedRoll;
                for player in 0..self.encounter.party_size() {
                    if player > 0 && !self.may_go_on(scope) {
                        break;
                    }
                    self.note(|| StepKind::Player(player));
                    let stream =
                        self.dice.reopen(scope.stream, holders(self.encounter, player), &mut self.notes.stream_name);
                    if self.with_extras(node, extras, &Scope { player, stream, ..*scope }) == Outcome::Success {
                        best = Outcome::Success;
                    }
                }
                best
            }
        }
    }

    fn with_extras(&mut self, node: &Node, extras: &Extras, outer: &Scope<'_>) -> Outcome {
        let own_bound = (!extras.with.is_empty()).then(|| self.facts(outer).bind(node));
        let bound = own_bound.as_deref().unwrap_or(outer.bound);
        let facts = self.encounter.facts(outer.player, self.notes.kills[outer.player], bound, &self.mistyped);
        let held = extras.when.as_ref().is_none_or(|when| when.formula.holds(&facts));
        let scale = extras.scale.as_ref().map_or(outer.scale, |scale| outer.scale.times(scale.value(&facts)));

        // The chains share the rule's stream and its secrecy, and nothing else that it sets.
        let mut around = Scope { hidden: outer.hidden || extras.hidden, ..*outer };
        if let Some(name) =
            extras.stream.as_ref().filter(|_| !outer.naming && (held || !extras.on_failed_condition.is_empty()))
        {
            name.write(&facts, &mut self.notes.stream_name);
            let name = &self.notes.stream_name;
            around.stream = self.dice.open(name, hash_text(name), holders(self.encounter, outer.player));
        }
        if let Some(when) = &extras.when {
            self.note(|| StepKind::Condition { written: when.written.clone(), held });
        }

        let dropped = self.rolled.stacks.len();
        let layer = PropLayer { rules: &extras.props, bound, outer: outer.props };
        let room = extras.limit.map_or(usize::MAX, |limit| usize::try_from(limit).unwrap_or(usize::MAX));
        let inside = Scope {
            bound,
            scale,
            rarity: node.rarity.or(outer.rarity),
            props: if extras.props.is_empty() { outer.props } else { Some(&layer) },
            stop_at: outer.stop_at.min(dropped.saturating_add(room)),
            unique_from: outer.unique_from.or(extras.unique_items.then_some(dropped)),
            skip_owned: outer.skip_owned || extras.skip_owned,
            ..around
        };
        let outcome = if held { self.attempt(node, &inside) } else { Outcome::FailedCondition };
        let chain = extras.chain(outcome);
        if !chain.is_empty() {
            self.note(|| StepKind::Chain(outcome));
            self.list(chain, &around);
        }
        outcome
    }

    /// The rest of the condition, the chance, and the rolls.
    #[inline]
    fn attempt(&mut self, node: &Node, scope: &Scope<'_>) -> Outcome {
        let may_lack = match &node.body {
            Body::Item(drop) => drop.stock.is_some(),
            Body::Choice(choice) => !scope.uses_fixed_weights(choice),
            _ => false,
        };
        if may_lack && !self.look(scope, |situation| situation.is_supplied(&node.body)) {
            self.note(|| StepKind::Unavailable);
            return Outcome::FailedCondition;
        }
        let dropped = self.rolled.stacks.len();
        match node.chance.as_ref().map(|chance| self.gate(node, chance, scope)) {
            None | Some(Gate::Passed) => self.repeat(node, scope),
            Some(Gate::Hit(hit)) => self.repeat(node, &Scope { hit: Some(&hit), ..*scope }),
            Some(Gate::Failed) => {}
        }
        if self.rolled.stacks.len() > dropped { Outcome::Success } else { Outcome::FailedRoll }
    }

    #[inline]
    fn repeat(&mut self, node: &Node, scope: &Scope<'_>) {
        let span = node.rolls.constant().unwrap_or_else(|| node.rolls.span(&self.facts(scope)));
        let rolls = self.dice.within(scope.stream, span);
        let rolls = self.at_most(Limit::Rolls, rolls);
        if rolls != 1 || span.width() > 1 {
            self.note(|| StepKind::Rolls(rolls));
        }
        let chosen_before = self.notes.chosen.len();
        for roll in 0..rolls {
            let may_run = if roll == 0 { self.rolled.stacks.len() < scope.stop_at } else { self.may_go_on(scope) };
            if !may_run {
                break;
            }
            match &node.body {
                Body::Item(drop) => self.drop_item(drop, scope),
                Body::Choice(choice) if choice.unique && self.notes.chosen.len() - chosen_before < roll as usize => {
                    break;
                }
                Body::Choice(choice) => self.choose(choice, chosen_before, scope),
                Body::All(nodes) => self.list(nodes, scope),
                Body::First(nodes) => drop(nodes.iter().any(|node| self.rule(node, scope))),
                Body::Table(rules) => with_room(|| self.list(&rules.nodes, scope)),
                Body::Custom(custom) => self.custom(custom, scope),
                Body::Nothing => break,
            }
        }
        self.notes.chosen.truncate(chosen_before);
    }

    #[inline]
    pub(super) fn facts<'a>(&'a self, scope: &'a Scope<'_>) -> Facts<'a> {
        self.encounter.facts(scope.player, self.notes.kills[scope.player], scope.bound, &self.mistyped)
    }

    /// Asks the questions that rolls and odds share.
    pub(super) fn look<T>(&self, scope: &Scope<'_>, question: impl FnOnce(&Situation<'_>) -> T) -> T {
        question(&Situation {
            facts: self.facts(scope),
            unique_items: scope.unique_from.is_some(),
            skip_owned: scope.skip_owned,
            supply: &SoFar { run: self, scope },
            work: &self.work,
        })
    }

    #[inline]
    pub(super) fn note(&mut self, kind: impl FnOnce() -> StepKind) {
        if let Some(receipt) = &mut self.rolled.receipt {
            receipt.steps.push(Step { depth: self.depth, kind: kind() });
        }
    }
}

#[inline]
fn holders(encounter: &Encounter, player: usize) -> Holders<'_> {
    let recipient = encounter.players.get(player).and_then(|player| player.id.as_ref());
    Holders { recipient, source: encounter.source.id.as_ref() }
}

struct SoFar<'a, 'r> {
    run: &'a Run<'r>,
    scope: &'a Scope<'a>,
}

impl Supply for SoFar<'_, '_> {
    fn is_repeat(&self, item: ItemId) -> bool {
        // A prop's names are taken back out of the stacks, which leaves stale indices behind.
        let is_there = |index: usize| self.run.rolled.stacks.get(index).is_some_and(|stack| stack.item == item);
        let latest = self.run.notes.latest.get(&(self.scope.bucket(), item));
        latest.zip(self.scope.unique_from).is_some_and(|(&index, from)| index >= from && is_there(index))
    }

    fn is_owned(&self, item: ItemId) -> bool {
        self.run.encounter.owns(self.scope.player, item)
            || self.run.notes.latest.contains_key(&(self.scope.bucket(), item))
    }

    fn stock_left(&self, pool: &Pool) -> u64 {
        self.run.stock_left(pool)
    }
}
