//! The state of one roll in progress.

use std::cell::{Cell, RefCell};

use super::{
    dice::{Dice, OpenStream, RandomSource},
    receipt::{Step, StepKind},
    rolled::Rolled,
    scope::{DropOwner, Scope},
};
use crate::{
    Encounter, FactValue, ItemId, Limit, LootMemory, LootState, Symbol, Table,
    formula::{FactRef, FactSource},
    model::props::SpareProps,
    state::StockLedger,
    support::collections::HashMap,
    table::{
        choice::{ChangedWeight, Weights},
        definitions::Pool,
        eval_context::{Availability, EvalContext},
        fact_scope::FactScope,
        node::{Node, RuleEvent},
        rule_analysis::{MAX_WORK, VISIT_COST},
    },
};

#[derive(Clone, Copy, Default)]
pub(super) struct RollSettings {
    pub(super) receipts: bool,
    pub(super) full_stock: bool,
    /// Whether [`RollerBuffers::open_streams`] must be complete after the roll.
    pub(super) lists_streams: bool,
}

/// Kept between rolls only so that the next roll does not have to allocate.
#[derive(Clone, Default)]
pub(super) struct RollerBuffers {
    pub(super) open_streams: Vec<OpenStream>,
    pub(super) scratch: Scratch,
    dropped: DroppedItems,
}

/// In a roll with many stacks: the index of each item's latest stack, and its total amount.
type DroppedItems = HashMap<(DropOwner, ItemId), (usize, u64)>;

#[derive(Clone, Default)]
pub(super) struct Scratch {
    /// In a party, how many times each player rolled this table before.
    pub(super) kills: Vec<(usize, u64)>,
    /// Whether the last roll had props, or wrote to one of the fields that [`clear`](Self::clear) clears.
    pub(super) is_used: bool,
    pub(super) stream_name: String,
    pub(super) weights: Weights,
    /// One is in use for each running choice, and these are the others.
    pub(super) spare_changes: Vec<Vec<ChangedWeight>>,
    pub(super) spare_props: SpareProps,
    /// The items that the game has left out of this roll.
    pub(super) excluded: Vec<ItemId>,
    /// The `exclusive` groups that have dropped.
    pub(super) closed_groups: Vec<(DropOwner, Symbol)>,
    /// The stock that this roll has taken, when every roll starts with full pools.
    taken: HashMap<Symbol, u64>,
}

impl Scratch {
    #[inline(never)]
    fn clear(&mut self, last: &mut Rolled) {
        self.is_used = false;
        self.excluded.clear();
        self.closed_groups.clear();
        self.taken.clear();
        for stack in &mut last.stacks {
            self.spare_props.keep(std::mem::take(&mut stack.props));
        }
    }
}

/// Up to this many stacks, a search among them is faster than a map of them.
const FEW_STACKS: usize = 16;

pub(super) struct Roll<'r> {
    pub(super) encounter: &'r mut Encounter,
    pub(super) dice: Dice<'r>,
    /// `None` when every roll starts with full pools.
    stock: Option<&'r mut StockLedger>,
    clock: f64,
    pub(super) world_memory: &'r mut LootMemory,
    pub(super) scratch: &'r mut Scratch,
    pub(super) rolled: &'r mut Rolled,
    /// How many times the killer rolled this table before.
    kills: u64,
    pub(super) is_traced: bool,
    is_halted: bool,
    pub(super) work: Cell<u64>,
    pub(super) mistyped: Cell<Option<Symbol>>,
    dropped: RefCell<&'r mut DroppedItems>,
    /// The stacks before this index are in `dropped`.
    pub(super) mapped_stacks: Cell<usize>,
    /// How deeply the current rule is nested, for the receipt.
    pub(super) depth: usize,
}

impl<'r> Roll<'r> {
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
        let scratch = &mut buffers.scratch;
        if scratch.is_used {
            scratch.clear(rolled);
        }
        buffers.dropped.clear();
        rolled.begin(state, settings.receipts);
        Self {
            kills: state.count_kill(table.id(), encounter, &mut scratch.kills),
            clock: state.clock(),
            encounter,
            dice: Dice::new(&mut state.streams, &mut buffers.open_streams, source),
            stock: (!settings.full_stock).then_some(&mut state.stock),
            world_memory: &mut state.memory,
            scratch,
            rolled,
            is_traced: settings.receipts,
            is_halted: false,
            work: Cell::new(0),
            mistyped: Cell::new(None),
            dropped: RefCell::new(&mut buffers.dropped),
            mapped_stacks: Cell::new(0),
            depth: 0,
        }
    }

    /// Whether the game has left items out of this roll.
    #[inline(always)]
    pub(super) fn find_exclusions(&mut self) -> bool {
        !self.encounter.source.facts.is_empty() && self.list_exclusions()
    }

    #[inline(never)]
    fn list_exclusions(&mut self) -> bool {
        if self.encounter.has_exclusions() {
            self.scratch.is_used = true;
            self.scratch.excluded.extend(self.encounter.excluded());
        }
        !self.scratch.excluded.is_empty()
    }

    #[inline]
    pub(super) fn finish(&mut self) {
        self.rolled.work = self.work.get();
        self.rolled.mistyped_fact = self.mistyped.get();
    }

    /// How many stacks have dropped.
    #[inline]
    pub(super) fn stacks(&self) -> usize {
        self.rolled.stacks.len()
    }

    /// Whether another stack may drop in this scope.
    #[inline]
    pub(super) fn has_room(&self, scope: &Scope<'_>) -> bool {
        !self.is_halted && self.stacks() < scope.stop_at
    }

    /// Counts the work of one visit to a rule, and then `more`. Returns false if a limit stops the
    /// rule.
    #[inline(always)]
    pub(super) fn visit(&mut self, more: u64, scope: &Scope<'_>) -> bool {
        if !self.has_room(scope) {
            return false;
        }
        self.add_work(VISIT_COST);
        if self.work.get() > MAX_WORK {
            self.halt(Limit::Visits);
            return false;
        }
        self.add_work(more);
        true
    }

    /// Whether a body may run again, after `done` runs. The first is part of the visit to its rule.
    #[inline(always)]
    pub(super) fn may_repeat(&mut self, done: u64, scope: &Scope<'_>) -> bool {
        if done == 0 {
            self.stacks() < scope.stop_at
        } else {
            self.visit(0, scope)
        }
    }

    /// Counts many visits at once, and returns true, unless they or their stacks would reach a limit.
    /// It makes room for the stacks.
    #[inline(always)]
    pub(super) fn reserve(&mut self, visits: u64, stacks: u64, scope: &Scope<'_>) -> bool {
        let work = self.work.get() + visits * VISIT_COST;
        let stacks = self.stacks() as u64 + stacks;
        if stacks > scope.stop_at as u64 || stacks > Limit::Stacks.max() || work > MAX_WORK {
            std::hint::cold_path();
            return false;
        }
        self.rolled.make_room(stacks as usize);
        self.work.set(work);
        true
    }

    /// The next [`visit`](Self::visit) stops the roll if this exceeds the limit.
    #[inline]
    pub(super) fn add_work(&self, work: u64) {
        self.work.set(self.work.get() + work);
    }

    #[cold]
    pub(super) fn halt(&mut self, limit: Limit) {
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
    pub(super) fn facts<'a>(&'a self, scope: &'a Scope<'_>) -> RollView<'a, 'r> {
        RollView { roll: self, scope }
    }

    /// Runs one of the queries that rolls and odds share.
    #[inline(always)]
    pub(super) fn query<T>(
        &self,
        scope: &Scope<'_>,
        query: impl FnOnce(&EvalContext<'_>) -> T,
    ) -> T {
        let view = self.facts(scope);
        query(&EvalContext {
            facts: view.fact_scope(),
            unique_items: scope.unique_from.is_some(),
            skip_owned: scope.skip_owned,
            excluded: self.excluded(scope),
            supply: &view,
            work: &self.work,
        })
    }

    /// The items that the game has left out. That does not reach props.
    #[inline]
    pub(super) fn excluded(&self, scope: &Scope<'_>) -> &[ItemId] {
        if scope.in_prop() {
            &[]
        } else {
            &self.scratch.excluded
        }
    }

    /// Adds a step to the receipt, if there is one.
    #[inline]
    pub(super) fn record(&mut self, kind: impl FnOnce() -> StepKind) {
        if self.is_traced {
            self.add_step(kind);
        }
    }

    #[cold]
    #[inline(never)]
    fn add_step(&mut self, kind: impl FnOnce() -> StepKind) {
        self.push_step(kind());
    }

    #[inline(never)]
    fn push_step(&mut self, kind: StepKind) {
        if let Some(receipt) = &mut self.rolled.receipt {
            let depth = self.depth;
            receipt.steps.push(Step { depth, kind });
        }
    }

    #[inline]
    pub(super) fn record_event(&mut self, node: &Node, event: RuleEvent, scope: &Scope<'_>) {
        if self.is_traced
            && let Some(receipt) = &mut self.rolled.receipt
            && scope.player == 0
            && !scope.in_prop()
        {
            receipt.events.push((node.address(), event));
        }
    }

    /// Takes up to `amount` from a pool, and returns how much that was.
    pub(super) fn take_stock(&mut self, pool: &Pool, amount: u64) -> u64 {
        let amount = amount.min(self.stock_left(pool));
        self.scratch.is_used = true;
        match &mut self.stock {
            _ if amount == 0 => {}
            Some(ledger) => ledger.take(pool, self.clock, amount),
            None => *self.scratch.taken.entry(pool.name).or_default() += amount,
        }
        amount
    }

    fn stock_left(&self, pool: &Pool) -> u64 {
        match &self.stock {
            Some(ledger) => ledger.left(pool, self.clock),
            None => pool.schedule.full() - self.scratch.taken.get(&pool.name).unwrap_or(&0),
        }
    }
}

/// What formulas and queries see of a roll, from one scope.
#[derive(Clone, Copy)]
pub(super) struct RollView<'a, 'r> {
    roll: &'a Roll<'r>,
    scope: &'a Scope<'a>,
}

impl<'a> RollView<'a, '_> {
    #[inline(always)]
    pub(super) fn fact_scope(self) -> FactScope<'a> {
        let Self { roll, scope } = self;
        let encounter = &*roll.encounter;
        let in_party = roll
            .scratch
            .kills
            .get(scope.player)
            .filter(|_| scope.player > 0);
        let kills = in_party.map_or(roll.kills, |(_, kills)| *kills);
        FactScope {
            world_memory: roll.world_memory,
            clock: roll.clock,
            ..encounter.facts(scope.player, kills, scope.bound, &roll.mistyped)
        }
    }

    #[inline(never)]
    fn work_out(&self, fact: &FactRef) -> FactValue {
        self.fact_scope().fact(fact)
    }

    /// The index of the latest stack of `item` for this scope, and the amount in all its stacks.
    #[inline(never)]
    fn look_up(&self, item: ItemId) -> Option<(usize, u64)> {
        let Self { roll, scope } = *self;
        let mut dropped = roll.dropped.borrow_mut();
        for index in roll.mapped_stacks.replace(roll.stacks())..roll.stacks() {
            let stack = &roll.rolled.stacks[index];
            let key = (scope.owner(stack.player), stack.item);
            let known = dropped.entry(key).or_default();
            *known = (index, known.1.saturating_add(stack.amount));
        }
        dropped.get(&(scope.owner(scope.player), item)).copied()
    }
}

impl FactSource for RollView<'_, '_> {
    #[inline(never)]
    fn fact(&self, fact: &FactRef) -> FactValue {
        let plain = self.fact_scope().plain(fact);
        let plain = plain.filter(|value| value.kind() == fact.default.kind());
        plain.cloned().unwrap_or_else(|| self.work_out(fact))
    }

    // Since the calls are inlined, these load only the parts of the scope that they need.
    #[inline(never)]
    fn number(&self, fact: &FactRef) -> f64 {
        let plain = self.fact_scope().plain(fact).and_then(FactValue::as_number);
        plain.unwrap_or_else(|| self.work_out(fact).as_number().unwrap_or_default())
    }

    #[inline(never)]
    fn flag(&self, fact: &FactRef) -> bool {
        let plain = self.fact_scope().plain(fact).and_then(FactValue::as_bool);
        plain.unwrap_or_else(|| self.work_out(fact).as_bool().unwrap_or_default())
    }

    fn owned(&self, item: ItemId) -> u64 {
        self.roll.encounter.owned(self.scope.player, item)
    }
}

impl Availability for RollView<'_, '_> {
    #[inline]
    fn is_repeat(&self, item: ItemId) -> bool {
        let from = self.scope.unique_from.map_or(0, |from| from as usize);
        let mut stacks = &self.roll.rolled.stacks[from..];
        if stacks.len() > FEW_STACKS {
            // The stacks of a prop's table are removed again, so the index may be out of date.
            let latest = self.look_up(item).filter(|(index, _)| *index >= from);
            let latest = latest.and_then(|(index, _)| self.roll.rolled.stacks.get(index));
            stacks = latest.map_or(&[], std::slice::from_ref);
        }
        let player = self.scope.player;
        stacks
            .iter()
            .any(|stack| stack.item == item && stack.player == player)
    }

    #[inline]
    fn owned(&self, item: ItemId) -> u64 {
        let (player, stacks) = (self.scope.player, &self.roll.rolled.stacks);
        let gained = if stacks.len() > FEW_STACKS {
            self.look_up(item).map_or(0, |(_, amount)| amount)
        } else {
            let own = stacks
                .iter()
                .filter(|stack| stack.item == item && stack.player == player);
            own.fold(0, |sum, stack| stack.amount.saturating_add(sum))
        };
        gained.saturating_add(self.roll.encounter.owned(player, item))
    }

    fn has_group_dropped(&self, group: Symbol) -> bool {
        let closed = &self.roll.scratch.closed_groups;
        self.roll.add_work(closed.len() as u64 / 16);
        closed.contains(&(self.scope.owner(self.scope.player), group))
    }

    fn stock_left(&self, pool: &Pool) -> u64 {
        self.roll.stock_left(pool)
    }
}
