//! The state of one roll in progress.

use std::cell::Cell;

use super::{
    dice::{Dice, OpenStream, RandomSource},
    receipt::{Step, StepKind},
    rolled::Rolled,
    scope::{DropOwner, RuleScope},
};
use crate::{
    Encounter, ItemId, Limit, LootMemory, LootState, Symbol, Table,
    memory::Per,
    model::{owned::Gained, stack::Stack},
    state::StockLedger,
    support::collections::HashMap,
    table::{
        choice::{ChangedWeight, Weights},
        definitions::Pool,
        eval_context::{Availability, EvalContext},
        fact_scope::FactScope,
        rule_analysis::{MAX_WORK, VISIT_COST},
    },
};

#[derive(Clone, Copy, Default)]
pub(super) struct RollSettings {
    pub(super) receipts: bool,
    pub(super) full_stock: bool,
}

/// Kept between rolls only so that the next roll does not have to allocate.
#[derive(Clone, Default)]
pub(super) struct RollerBuffers {
    pub(super) open_streams: Vec<OpenStream>,
    scratch: Scratch,
}

#[derive(Clone, Default)]
pub(super) struct Scratch {
    /// How many times each player rolled this table before.
    pub(super) kills: Vec<u64>,
    pub(super) stream_name: String,
    pub(super) weights: Weights,
    /// One is in use for each running pick, and these are the others.
    pub(super) spare_changes: Vec<Vec<ChangedWeight>>,
    /// The entries that the running `unique` picks have chosen, outermost pick first.
    pub(super) chosen: Vec<usize>,
    /// The index of the latest stack of each item, by its owner.
    latest: HashMap<(DropOwner, ItemId), usize>,
    /// What each player has received, if a rule asks what is owned.
    gained: Vec<Gained>,
    /// The items that the game has left out of this roll.
    pub(super) excluded: Vec<ItemId>,
    /// The `exclusive` groups that have dropped.
    pub(super) closed_groups: Vec<(DropOwner, Symbol)>,
    /// The stock that this roll has taken, when every roll starts with full pools.
    taken: HashMap<Symbol, u64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum StackKind {
    /// It may be assigned to another player.
    Shared,
    /// It must stay with its player.
    Personal,
    /// It becomes part of a prop, at this depth.
    InProp(u8),
}

pub(super) struct RollContext<'r> {
    pub(super) encounter: &'r mut Encounter,
    pub(super) dice: Dice<'r>,
    /// `None` when every roll starts with full pools.
    stock: Option<&'r mut StockLedger>,
    clock: f64,
    pub(super) world_memory: &'r mut LootMemory,
    pub(super) scratch: &'r mut Scratch,
    pub(super) rolled: &'r mut Rolled,
    /// Whether a rule needs to know which items have dropped.
    tracks_items: bool,
    /// Whether a rule asks what is owned.
    counts_items: bool,
    is_halted: bool,
    pub(super) work: Cell<u64>,
    pub(super) mistyped: Cell<Option<Symbol>>,
    /// How deeply the current rule is nested, for the receipt.
    pub(super) depth: usize,
}

impl<'r> RollContext<'r> {
    /// Starts a roll, and counts the kill.
    #[inline(always)]
    pub(super) fn begin<'s: 'r>(
        table: &Table,
        encounter: &'r mut Encounter,
        state: &'r mut LootState,
        settings: RollSettings,
        source: RandomSource<'s>,
        buffers: &'r mut RollerBuffers,
        rolled: &'r mut Rolled,
    ) -> Self {
        rolled.begin(state, settings.receipts);
        let scratch = &mut buffers.scratch;
        scratch.latest.clear();
        scratch.taken.clear();
        scratch.closed_groups.clear();
        scratch.kills.clear();
        // Not empty only if a custom rule panicked in the last roll.
        scratch.chosen.clear();

        state.count_kill(table.id(), encounter, &mut scratch.kills);

        let uses = table.0.analysis.uses;
        if uses.owned {
            scratch
                .gained
                .resize(encounter.party_size(), Gained::default());
            scratch.gained.iter_mut().for_each(Gained::clear);
        }
        scratch.excluded.clear();
        if encounter.has_exclusions() {
            scratch.excluded.extend(encounter.excluded());
        }
        Self {
            clock: state.clock(),
            encounter,
            dice: Dice::new(&mut state.streams, &mut buffers.open_streams, source),
            stock: (!settings.full_stock).then_some(&mut state.stock),
            world_memory: &mut state.memory,
            scratch,
            rolled,
            tracks_items: uses.unique_items,
            counts_items: uses.owned,
            is_halted: false,
            work: Cell::new(0),
            mistyped: Cell::new(None),
            depth: 0,
        }
    }

    #[inline]
    pub(super) fn finish(self) {
        self.rolled.work = self.work.get();
        self.rolled.mistyped_fact = self.mistyped.get();
    }

    /// Whether another stack may drop in this scope.
    #[inline]
    pub(super) fn has_room(&self, scope: &RuleScope<'_>) -> bool {
        !self.is_halted && self.rolled.stacks.len() < scope.stop_at
    }

    /// Whether so many more stacks and visits reach no limit.
    #[inline(always)]
    pub(super) fn is_within_limits(&self, stacks: u64, visits: u64, scope: &RuleScope<'_>) -> bool {
        let stacks = self.rolled.stacks.len() as u64 + stacks;
        stacks <= Limit::Stacks.max().min(scope.stop_at as u64)
            && self.work.get().saturating_add(visits * VISIT_COST) <= MAX_WORK
    }

    /// Remembers the players' stacks from `first_stack` on, if a rule needs to know of them.
    #[inline(always)]
    pub(super) fn track_items(&mut self, first_stack: usize) {
        if self.tracks_items {
            for (index, stack) in self.rolled.stacks.iter().enumerate().skip(first_stack) {
                self.scratch
                    .latest
                    .insert((DropOwner::Player(stack.player), stack.item), index);
            }
        }
        if self.counts_items {
            for stack in &self.rolled.stacks[first_stack..] {
                self.scratch.gained[stack.player].add(stack.item, stack.amount, u64::MAX);
            }
        }
    }

    /// Counts the work of one visit to a rule. Returns false if a limit stops the rule.
    #[inline]
    pub(super) fn visit(&mut self, scope: &RuleScope<'_>) -> bool {
        if !self.has_room(scope) {
            return false;
        }
        self.add_work(VISIT_COST);
        if self.work.get() > MAX_WORK {
            self.halt(Limit::Visits);
        }
        !self.is_halted
    }

    /// The next [`visit`](Self::visit) stops the roll if this exceeds the limit.
    #[inline]
    pub(super) fn add_work(&self, work: u64) {
        self.work.set(self.work.get().saturating_add(work));
    }

    #[cold]
    fn halt(&mut self, limit: Limit) {
        self.is_halted = true;
        self.rolled.cut_short = Some(limit);
    }

    /// Clamps a formula's result to its limit, and records it if that changes the result.
    #[inline]
    pub(super) fn clamp(&mut self, limit: Limit, count: u64) -> u64 {
        if count > limit.max() {
            self.rolled.cut_short.get_or_insert(limit);
        }
        count.min(limit.max())
    }

    #[inline]
    pub(super) fn facts<'a>(&'a self, scope: &'a RuleScope<'_>) -> FactScope<'a> {
        let kills = self.scratch.kills[scope.player];
        FactScope {
            world_memory: self.world_memory,
            ..self
                .encounter
                .facts(scope.player, kills, scope.bound, &self.mistyped)
        }
    }

    pub(super) fn memory_mut(&mut self, per: Per, scope: &RuleScope<'_>) -> &mut LootMemory {
        match per {
            Per::Player => self.encounter.own_memory_mut(scope.player),
            Per::World => self.world_memory,
        }
    }

    pub(super) fn has_group_dropped(&self, group: Symbol, scope: &RuleScope<'_>) -> bool {
        self.add_work(self.scratch.closed_groups.len() as u64 / 16);
        self.scratch.closed_groups.contains(&(scope.owner(), group))
    }

    pub(super) fn close_group(&mut self, group: Symbol, scope: &RuleScope<'_>) {
        let closed = &mut self.scratch.closed_groups;
        if scope.copy_to_party {
            let players = 0..self.encounter.party_size();
            closed.extend(players.map(|player| (DropOwner::Player(player), group)));
        } else {
            closed.push((scope.owner(), group));
        }
    }

    /// Runs one of the queries that rolls and odds share.
    #[inline(always)]
    pub(super) fn query<T>(
        &self,
        scope: &RuleScope<'_>,
        query: impl FnOnce(&EvalContext<'_>) -> T,
    ) -> T {
        query(&EvalContext {
            facts: self.facts(scope),
            unique_items: scope.unique_from.is_some(),
            skip_owned: scope.skip_owned,
            excluded: if scope.has_exclusions {
                &self.scratch.excluded
            } else {
                &[]
            },
            supply: &RollAvailability { roll: self, scope },
            work: &self.work,
        })
    }

    /// Adds a step to the receipt, if there is one.
    #[inline]
    pub(super) fn record(&mut self, kind: impl FnOnce() -> StepKind) {
        if let Some(receipt) = &mut self.rolled.receipt {
            receipt.steps.push(Step {
                depth: self.depth,
                kind: kind(),
            });
        }
    }

    /// Adds a stack to the result, and takes its amount from `pool`.
    #[inline(always)]
    pub(super) fn add_stack(&mut self, mut stack: Stack, pool: Option<&Pool>, kind: StackKind) {
        if self.rolled.stacks.len() as u64 >= Limit::Stacks.max() {
            self.halt(Limit::Stacks);
            return;
        }
        if let Some(pool) = pool {
            stack.amount = stack.amount.min(self.stock_left(pool));
            if stack.amount == 0 {
                self.record(|| StepKind::Unavailable);
                return;
            }
            match &mut self.stock {
                Some(ledger) => ledger.take(pool, self.clock, stack.amount),
                None => *self.scratch.taken.entry(pool.name).or_default() += stack.amount,
            }
        }
        let owner = match kind {
            StackKind::InProp(depth) => Some(DropOwner::Props(depth)),
            _ => self.tracks_items.then_some(DropOwner::Player(stack.player)),
        };
        if let Some(owner) = owner {
            let index = self.rolled.stacks.len();
            self.scratch.latest.insert((owner, stack.item), index);
        }
        if self.counts_items && !matches!(kind, StackKind::InProp(_)) {
            self.scratch.gained[stack.player].add(stack.item, stack.amount, u64::MAX);
        }
        self.record(|| StepKind::Dropped {
            item: stack.item,
            amount: stack.amount,
        });
        if kind == StackKind::Personal {
            self.rolled.personal.push(self.rolled.stacks.len());
        }
        self.rolled.stacks.push(stack);
    }

    fn stock_left(&self, pool: &Pool) -> u64 {
        match &self.stock {
            Some(ledger) => ledger.left(pool, self.clock),
            None => pool.schedule.full() - self.scratch.taken.get(&pool.name).unwrap_or(&0),
        }
    }
}

struct RollAvailability<'a, 'r> {
    roll: &'a RollContext<'r>,
    scope: &'a RuleScope<'a>,
}

impl RollAvailability<'_, '_> {
    fn latest_stack(&self, item: ItemId) -> Option<usize> {
        let key = (self.scope.owner(), item);
        self.roll.scratch.latest.get(&key).copied()
    }
}

impl Availability for RollAvailability<'_, '_> {
    fn is_repeat(&self, item: ItemId) -> bool {
        let (Some(index), Some(from)) = (self.latest_stack(item), self.scope.unique_from) else {
            return false;
        };
        // The stacks of a prop's table are removed again, so the index may be out of date.
        let stack = self.roll.rolled.stacks.get(index);
        index >= from && stack.is_some_and(|stack| stack.item == item)
    }

    fn owned(&self, item: ItemId) -> u64 {
        let player = self.scope.player;
        let before = self.roll.encounter.owned(player, item);
        before.saturating_add(self.roll.scratch.gained[player].count(item))
    }

    fn has_group_dropped(&self, group: Symbol) -> bool {
        self.roll.has_group_dropped(group, self.scope)
    }

    fn stock_left(&self, pool: &Pool) -> u64 {
        self.roll.stock_left(pool)
    }
}
