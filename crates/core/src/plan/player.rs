//! Plays a plan with the game's own rolls. Every estimate about more than one kill comes from here.

use std::mem;

use super::{
    inventory::Entry,
    model::{Carry, Plan},
    pace::{Next, Pace},
    source::FarmSource,
};
use crate::{
    Actor, Encounter, ItemId, Limit, LootState, Roller, Stack, Table,
    model::{owned::OwnedItems, stack::PityDraw},
    state::ForcedDrops,
    table::rule_analysis::VISIT_COST,
};

/// One kill with its bags and trades, as the first player saw it.
#[derive(Default)]
pub(crate) struct Turn {
    /// The time of the kill.
    pub(crate) tick: u64,
    pub(crate) stage: usize,
    /// Its place among the plan's sources.
    pub(crate) source: usize,
    /// The stacks of the kill and of its bags.
    pub(crate) stacks: Vec<Stack>,
    pub(crate) draws: Vec<PityDraw>,
    /// What costs and trades did.
    pub(crate) entries: Vec<(Entry, ItemId, u64)>,
    /// The cost that could not be paid, if the kill was skipped.
    pub(crate) unpaid: Option<(ItemId, u64)>,
}

/// A simulated party. The seed is fixed, and no name of a file affects the drops.
pub(crate) struct PlanPlayer<'p> {
    plan: &'p Plan,
    pace: Pace,
    sources: Vec<(&'p FarmSource, Encounter)>,
    /// Whether a rule or the plan reads what is owned. If not, that is not counted.
    tracks_items: bool,
    roller: Roller,
    /// The party. It has the facts and the occasion of the source `prepared`.
    party: Encounter,
    prepared: Option<usize>,
    opening: Encounter,
    /// For each player, how many of each bag wait to be opened.
    closed: Vec<Vec<u64>>,
    pub(crate) next: Next,
    turn: Turn,
    /// The rule visits of all kills so far, those of earlier players too.
    pub(crate) visits: u64,
    /// A bag that still gave more bags when a kill had opened as many as one may.
    endless_bag: Option<ItemId>,
}

impl Plan {
    /// A bag that gives more bags without end, if some simulated kills find one.
    pub(crate) fn endless_bag(&self) -> Option<ItemId> {
        const VISITS: u64 = 20_000;
        let is_inside = |table: &Table| table.items().iter().any(|own| self.bags.contains_key(own));
        if !self.bags.values().any(is_inside) && (self.trades.is_empty() || self.bags.is_empty()) {
            return None;
        }
        let mut player = PlanPlayer::new(self);
        player.restart();
        while player.visits < VISITS && player.kill().is_some() {}
        player.endless_bag
    }
}

impl<'p> PlanPlayer<'p> {
    /// Call [`restart`](Self::restart) before the first kill.
    pub(crate) fn new(plan: &'p Plan) -> Self {
        let mut roller = Roller::new("farm");
        roller.set_full_stock(!plan.drains());
        let sources = plan.sources();
        Self {
            plan,
            pace: Pace::of(plan),
            sources: sources.map(|own| (own, plan.encounter_with(own))).collect(),
            tracks_items: !plan.is_farm() || plan.tables().any(|own| own.dependencies().owned),
            roller,
            party: Encounter::default(),
            prepared: None,
            opening: plan.opening(),
            closed: vec![vec![0; plan.bags.len()]; plan.encounter.party_size()],
            next: Next::Done,
            turn: Turn::default(),
            visits: 0,
            endless_bag: None,
        }
    }

    /// Goes on as a new party in a new world, with other luck.
    pub(crate) fn restart(&mut self) {
        let plan = self.plan;
        self.party.clone_from(&plan.encounter);
        self.party.source.forced = ForcedDrops::default();
        for player in &mut self.party.players {
            player.forced = ForcedDrops::default();
            if self.tracks_items {
                player.owned.get_or_insert_default();
            }
        }
        let state = self.roller.state_mut();
        state.memory.clone_from(&plan.encounter.world_memory);
        state.stock = Default::default();
        state.set_clock(plan.clock);
        let bags = plan.bags.values().map(|table| (table, 0));
        let sources = plan.sources().map(|own| (&own.table, own.earlier_kills));
        for (table, kills) in bags.chain(sources) {
            begin(table, kills, &mut self.party, state);
        }
        self.prepared = None;
        self.turn.tick = 0;
        self.next = match &mut self.pace {
            Pace::Farm(order) => {
                order.done.fill(0);
                Next::Kill(Default::default(), 1)
            }
            pace => plan.next(pace, None, &owned(&self.party), plan.clock),
        };
    }

    /// What the first player has of an item, if a rule or the plan reads that.
    pub(crate) fn owned_count(&self, item: ItemId) -> u64 {
        owned(&self.party).count(item)
    }

    /// The time of the last kill.
    pub(crate) fn tick(&self) -> u64 {
        self.turn.tick
    }

    /// Makes the next kill. `None` if the plan has ended, or has no kill left to make.
    pub(crate) fn kill(&mut self) -> Option<&Turn> {
        let Next::Kill(place, delay) = self.next else {
            return None;
        };
        #[cfg(feature = "cli")]
        crate::support::cancel::check();
        let plan = self.plan;
        let tick = self.turn.tick.saturating_add(delay);
        let (index, hours) = match &mut self.pace {
            Pace::Farm(order) => (order.advance(), order.hours()),
            pace => (plan.source_at(place), pace.hours_at(tick)),
        };
        let clock = plan.clock_after(hours);
        self.roller.state_mut().set_clock(clock);
        (self.turn.tick, self.turn.stage, self.turn.source) = (tick, place.stage, index);
        self.turn.stacks.clear();
        self.turn.draws.clear();
        self.turn.entries.clear();
        self.visits += 1;

        self.prepare(index, clock);
        let source = self.sources[index].0;
        if self.pay(source) {
            self.roll(source);
            self.open_and_trade();
        }
        if matches!(self.pace, Pace::Stages { .. }) {
            self.next = plan.next(&self.pace, Some(place), &owned(&self.party), clock);
        }
        Some(&self.turn)
    }

    /// Gives the party the occasion and the facts of a source.
    fn prepare(&mut self, index: usize, clock: f64) {
        let (source, encounter) = &self.sources[index];
        if self.prepared.replace(index) != Some(index) {
            self.party.occasion = encounter.occasion;
            self.party.source.facts.clone_from(&encounter.source.facts);
            for (player, own) in self.party.players.iter_mut().zip(&encounter.players) {
                player.facts.clone_from(&own.facts);
            }
        }
        if !self.plan.facts.is_empty() {
            for (name, value) in self.plan.facts_at(&owned(&self.party), clock) {
                self.opening.set_everywhere(name, value.clone());
                source.set_fact_of_plan(&mut self.party, name, value);
            }
        }
    }

    fn pay(&mut self, source: &FarmSource) -> bool {
        self.turn.unpaid = None;
        let Some(owned) = owned_mut(&mut self.party).filter(|_| !source.cost.is_empty()) else {
            return true;
        };
        self.turn.unpaid = self.plan.lacks(source, owned);
        let record = |entry, item, amount| self.turn.entries.push((entry, item, amount));
        self.plan.pay(source, owned, record)
    }

    fn roll(&mut self, source: &FarmSource) {
        let is_frozen = self.plan.carry == Carry::Counters;
        if is_frozen {
            begin(
                &source.table,
                source.earlier_kills,
                &mut self.party,
                self.roller.state_mut(),
            );
        }
        let rolled = (self.roller).roll_ignoring_names(&source.table, &mut self.party);
        self.visits += rolled.work / VISIT_COST;
        let draws = rolled.draws.iter().filter(|draw| draw.player == 0);
        self.turn.draws.extend(draws.cloned());
        let taken = source.take.as_ref().map(|take| {
            let own = rolled.stacks.iter().filter(|stack| stack.player == 0);
            own.min_by_key(|stack| FarmSource::rank(take, stack.item))
        });
        let stacks = match taken {
            Some(stack) => stack.map_or(&[][..], std::slice::from_ref),
            None => &rolled.stacks,
        };
        if !is_frozen {
            self.party.collect(stacks);
        }
        for stack in stacks {
            receive(
                self.plan,
                stack,
                stack.player,
                &mut self.closed,
                &mut self.turn,
            );
        }
    }

    fn open_and_trade(&mut self) {
        let plan = self.plan;
        let mut openings = 0;
        loop {
            while let Some((player, bag)) = self.next_bag() {
                openings += 1;
                if openings > Limit::Rolls.max() {
                    self.endless_bag = plan.bags.get_index(bag).map(|(item, _)| *item);
                    self.closed.iter_mut().for_each(|bags| bags.fill(0));
                    return;
                }
                self.open(player, bag);
            }
            let Some(owned) = owned_mut(&mut self.party) else {
                return;
            };
            plan.trade(owned, |entry, item, amount| {
                self.turn.entries.push((entry, item, amount));
                if let (Entry::Gained, Some(bag)) = (entry, plan.bags.get_index_of(&item)) {
                    self.closed[0][bag] = self.closed[0][bag].saturating_add(amount);
                }
            });
            if self.next_bag().is_none() {
                return;
            }
        }
    }

    fn next_bag(&self) -> Option<(usize, usize)> {
        let mut players = self.closed.iter().enumerate();
        players.find_map(|(player, bags)| Some((player, bags.iter().position(|n| *n > 0)?)))
    }

    fn open(&mut self, player: usize, bag: usize) {
        self.closed[player][bag] -= 1;
        self.swap_opener(player);
        let rolled = (self.roller).roll_ignoring_names(&self.plan.bags[bag], &mut self.opening);
        self.visits += rolled.work / VISIT_COST + 1;
        self.opening.collect(&rolled.stacks);
        for stack in &rolled.stacks {
            receive(self.plan, stack, player, &mut self.closed, &mut self.turn);
        }
        self.swap_opener(player);
    }

    /// Moves a player's state to the encounter in which bags are opened, or back.
    fn swap_opener(&mut self, player: usize) {
        let party = self.party.players.get_mut(player);
        let own: &mut Actor = party.unwrap_or(&mut self.party.source);
        let opener = self.opening.players.first_mut();
        let opener = opener.unwrap_or(&mut self.opening.source);
        mem::swap(&mut own.id, &mut opener.id);
        let state = own.take_state();
        own.set_state(opener.take_state());
        opener.set_state(state);
    }
}

/// Sets a table's count of kills, and dates the variables and decks that its clock resets.
fn begin(table: &Table, kills: u64, party: &mut Encounter, state: &mut LootState) {
    let clock = state.clock();
    let reset_of = |key| table.definitions().reset_of(key);
    for player in 0..party.party_size() {
        state.set_kills(table.id(), party.player_id(player), kills);
        party.own_memory_mut(player).apply_resets(clock, reset_of);
    }
    state.memory.apply_resets(clock, reset_of);
}

#[inline]
fn receive(plan: &Plan, stack: &Stack, player: usize, closed: &mut [Vec<u64>], turn: &mut Turn) {
    if let Some(bag) = plan.bags.get_index_of(&stack.item) {
        closed[player][bag] = closed[player][bag].saturating_add(stack.amount);
    }
    if player == 0 {
        turn.stacks.push(stack.clone());
    }
}

fn owned(party: &Encounter) -> OwnedItems {
    let first = party.players.first();
    first.and_then(|own| own.owned.clone()).unwrap_or_default()
}

fn owned_mut(party: &mut Encounter) -> Option<&mut OwnedItems> {
    party.players.first_mut()?.owned.as_mut()
}
