//! The operations that add stacks to the result.

use super::{
    context::Roll,
    dice::{ChoiceRng, Dice},
    pity,
    receipt::StepKind,
    scope::Scope,
};
use crate::{
    Actor, ItemId, Limit, Rarity, Table,
    format::Rounding,
    model::{props::Props, stack::Stack},
    table::{
        choice::{FixedPity, FixedWeights},
        definitions::Pool,
        node::ItemDrop,
        op::FixedDrop,
        values::Quantity,
    },
};

impl Roll<'_> {
    #[inline]
    pub(super) fn has_forced_drops(&self) -> bool {
        let has_forced = |actor: &Actor| !actor.forced.is_empty();
        has_forced(&self.encounter.source) || self.encounter.players.iter().any(has_forced)
    }

    /// Gives the next forced drop of the source and of each player. Returns whether one of them
    /// replaces the roll.
    #[cold]
    pub(super) fn drop_forced(&mut self, table: &Table) -> bool {
        let mut due = Vec::new();
        if let Some(forced) = self.encounter.source.forced.take_for(table) {
            due.push((0, forced));
        }
        for (player, actor) in self.encounter.players.iter_mut().enumerate() {
            if let Some(forced) = actor.forced.take_for(table) {
                due.push((player, forced));
            }
        }
        let mut replaces_roll = false;
        for (player, forced) in due {
            replaces_roll |= player == 0 && forced.instead;
            if forced.amount > 0 {
                let rarity = forced.rarity.or_else(|| table.rarity_of(forced.item));
                self.record(|| StepKind::Forced(forced.item));
                self.add_stack(
                    forced.item,
                    forced.amount,
                    rarity,
                    player,
                    Props::NONE,
                    None,
                );
            }
        }
        self.rolled.keep_personal(0);
        replaces_roll
    }

    /// Drops one stack. `rarity` is that of its own rule.
    #[inline(never)]
    pub(super) fn drop_item(&mut self, drop: &ItemDrop, rarity: Option<Rarity>, scope: &Scope<'_>) {
        if scope.excludes_items() && self.excludes(drop.item, scope) {
            return self.record(|| StepKind::Skipped(drop.item));
        }
        let amount = match drop.amount.constant() {
            Some(span) if scope.scale.is_none() => self.dice.details().within(span),
            _ => self.amount(drop, scope),
        };
        let amount = self.clamp(Limit::Amount, amount);
        if amount == 0 {
            return;
        }
        let props = match scope.props {
            Some(layer) => self.props(layer, scope),
            None => Props::NONE,
        };
        let rarity = rarity.or(scope.rarity).or_else(|| drop.listed_rarity());
        let pool = drop.stock.as_deref();
        if !scope.copy_to_party {
            return self.add_stack(drop.item, amount, rarity, scope.player, props, pool);
        }
        for player in 0..self.encounter.party_size() {
            if self.stacks() < scope.stop_at {
                self.add_stack(drop.item, amount, rarity, player, props.clone(), pool);
            }
        }
    }

    #[inline(never)]
    fn amount(&mut self, drop: &ItemDrop, scope: &Scope<'_>) -> u64 {
        self.add_work(drop.amount.cost());
        let amount = if let Quantity::Random { formula, .. } = &drop.amount {
            let seed = self.dice.details().seed();
            self.random_count(formula, seed, scope)
        } else {
            let counts = drop.amount.counts(&self.facts(scope));
            self.dice.details().count(counts)
        };
        let Some(scale) = scope.scale else {
            return amount;
        };
        let details = self.dice.details();
        let is_up = scope.round == Rounding::Random && details.chance(scale.remainder(amount));
        scale.scale(amount).saturating_add(is_up.into())
    }

    /// Adds a stack to the result, and takes its amount from `pool`.
    #[inline(always)]
    fn add_stack(
        &mut self,
        item: ItemId,
        mut amount: u64,
        rarity: Option<Rarity>,
        player: usize,
        props: Props,
        pool: Option<&Pool>,
    ) {
        if self.stacks() as u64 >= Limit::Stacks.max() {
            return self.halt(Limit::Stacks);
        }
        if let Some(pool) = pool {
            amount = self.take_stock(pool, amount);
            if amount == 0 {
                return self.record(|| StepKind::Unavailable);
            }
        }
        self.record(move || StepKind::Dropped { item, amount });
        self.rolled.make_room(self.stacks() + 1);
        let stacks = &mut self.rolled.stacks;
        assert!(stacks.len() < stacks.capacity());
        stacks.push(stack(item, amount, rarity, player, props));
    }

    /// Drops one stack, after [`reserve`](Self::reserve).
    #[inline(always)]
    pub(super) fn add_fixed(&mut self, drop: &FixedDrop, scope: &Scope<'_>) {
        add_fixed(drop, &mut self.dice, scope, &mut self.rolled.stacks);
    }

    /// Drops `rolls` stacks, after [`reserve`](Self::reserve). The amount must be at least 1.
    #[inline(always)]
    pub(super) fn add_many(&mut self, drop: &FixedDrop, rolls: u64, scope: &Scope<'_>) {
        let Some(item) = drop.item else { return };
        let rarity = drop.own_rarity.or(scope.rarity).or(drop.listed_rarity);
        let (details, amount, player) = (self.dice.details(), drop.amount, scope.player);
        let roll_one = move |_| stack(item, details.within(amount), rarity, player, Props::NONE);
        self.rolled.stacks.extend((0..rolls as usize).map(roll_one));
    }

    /// Picks and drops `rolls` entries, after [`reserve`](Self::reserve). There is at most one tier
    /// of pity.
    #[inline(always)]
    pub(super) fn pick_drops(
        &mut self,
        weights: &FixedWeights,
        drops: &[FixedDrop],
        rolls: u64,
        scope: &Scope<'_>,
    ) {
        if let Some(pity) = &weights.pity
            && self.has_pity(scope)
        {
            return self.pick_drops_with_pity(pity, drops, rolls, scope);
        }
        let (dice, stacks) = (&mut self.dice, &mut self.rolled.stacks);
        for _ in 0..rolls {
            if let Some(index) = dice.pick(&weights.plain) {
                add_fixed(&drops[index], dice, scope, stacks);
            }
        }
    }

    #[inline(never)]
    fn pick_drops_with_pity(
        &mut self,
        weights: &FixedPity,
        drops: &[FixedDrop],
        rolls: u64,
        scope: &Scope<'_>,
    ) {
        let (dice, rolled) = (&mut self.dice, &mut *self.rolled);
        let (Some(pity), tiers @ [_]) =
            (self.encounter.pity_mut(scope.player), &*weights.draw.tiers)
        else {
            return;
        };
        for _ in 0..rolls {
            let (group, hit) = pity::draw(&weights.draw, tiers, pity, scope.player, dice, rolled);
            let first = rolled.stacks.len();
            if let Some(index) = dice.pick(&weights.by_group[group.0]) {
                add_fixed(&drops[index], dice, scope, &mut rolled.stacks);
            }
            rolled.credit_hit(hit, first);
        }
    }
}

#[inline(always)]
fn add_fixed(drop: &FixedDrop, dice: &mut Dice<'_>, scope: &Scope<'_>, stacks: &mut Vec<Stack>) {
    let amount = drop.amount.min + dice.details().below_branchless(drop.amount.width());
    if let Some(item) = drop.item
        && amount > 0
    {
        let rarity = drop.own_rarity.or(scope.rarity).or(drop.listed_rarity);
        // After this test, the compiler builds the stack in its place and does not copy it.
        assert!(stacks.len() < stacks.capacity());
        stacks.push(stack(item, amount, rarity, scope.player, Props::NONE));
    }
}

/// It is faster than `..Stack::new()`, which makes and drops a second stack.
#[inline(always)]
fn stack(item: ItemId, amount: u64, rarity: Option<Rarity>, player: usize, props: Props) -> Stack {
    Stack {
        item,
        amount,
        rarity,
        player,
        props,
        pity: None,
        hidden: false,
        global: false,
    }
}
