//! The exact amount of an item that a number of kills gives, or a span of time in the long run.

use std::collections::BTreeMap;

use super::{
    bounds::Prospects,
    curve::Waiting,
    flow::Flow,
    model::Model,
    moves::{Moves, StateId, unless_grown},
    play::PlayMoves,
};
use crate::{
    ItemId,
    odds::{
        asking::{
            filter::StackFilter,
            formulas::{KillsFormulas, Time},
            options::OddsOptions,
            question::Question,
            wanted::{Need, Wanted},
        },
        math::{
            budget::{Budget, CHAIN_BUDGET, Exactly, Intractable, WORK_BUDGET},
            graph::Graph,
            steady::SteadyState,
        },
    },
    plan::{Pace, Plan, common_period},
    support::collections::{HashMap, IndexMap, IndexSet},
};

/// The only target of these questions.
const TARGET: usize = 0;
/// The players are spread the same as before when they differ by less than this in all.
const TOLERANCE: f64 = 1e-12;

/// What a span of time gives of one item.
#[derive(Clone)]
pub(crate) struct ItemSpan {
    /// The mean from each source, with what is in its bags.
    pub(crate) by_source: Vec<f64>,
    /// The share of spans that give each amount, if that fits in the budget.
    pub(crate) amounts: Option<BTreeMap<u64, f64>>,
    /// Whether the item stops dropping for good. The figures are then those of the first span.
    pub(crate) runs_out: bool,
}

/// When the odds of a farm have stopped changing, apart from what repeats.
#[derive(Clone, Copy)]
pub(crate) struct Horizon {
    pub(crate) kills: u64,
    /// The seconds from the start.
    pub(crate) seconds: f64,
    /// The hours of the longest thing that repeats. It is 0 if nothing does.
    pub(crate) round: f64,
}

impl Plan {
    /// For each item, a span of this many hours: the first, or one of the long run. `None` where that
    /// takes too long.
    pub(crate) fn item_spans(
        &self,
        items: &[ItemId],
        hours: f64,
        is_first: bool,
    ) -> Vec<Option<ItemSpan>> {
        self.for_each_item(items, |moves, budget| {
            span(moves, self, hours, is_first, budget)
        })
    }

    /// The same for the stacks that a filter selects.
    pub(crate) fn filter_span(
        &self,
        filter: &StackFilter,
        hours: f64,
        is_first: bool,
    ) -> Option<ItemSpan> {
        self.with_moves(filter.clone(), 1, &|moves, budget| {
            span(moves, self, hours, is_first, budget)
        })
    }

    /// For each item, the mean amount from the first `kills`.
    pub(crate) fn mean_totals(&self, items: &[ItemId], kills: u64) -> Vec<Option<f64>> {
        self.for_each_item(items, |moves, budget| {
            let mut means = Waiting::new(Flow::new(moves)?.counting().without_amounts());
            means.play_to(moves, kills, budget)?;
            Ok(means.flow.totals().iter().sum())
        })
    }

    /// `None` if a formula never stops changing.
    pub(crate) fn horizon(&self) -> Option<Horizon> {
        let mut horizon = Horizon {
            kills: 0,
            seconds: 0.0,
            round: 0.0,
        };
        let bags = self
            .bags
            .values()
            .map(|table| (table, self.opening(), 0, None));
        let sources = self.sources();
        let sources = sources.map(|own| {
            (
                &own.table,
                self.encounter_with(own),
                own.earlier_kills,
                own.rate,
            )
        });
        for (table, encounter, earlier, rate) in sources.chain(bags) {
            let analysis = table.0.analysis;
            let reads = [
                (Time::Kills, analysis.kills_horizon > 0),
                (Time::Clock, analysis.uses.clock && self.has_rates()),
            ];
            for (time, _) in reads.into_iter().filter(|(_, is_read)| *is_read) {
                let question = Question::new(table, &encounter, OddsOptions::default());
                let question = question.wanting(Wanted::joint(Vec::new()));
                let mut formulas = KillsFormulas::over(&question, time, &[]);
                for node in table.lists().flat_map(|rules| &rules.nodes) {
                    formulas.add(node, None, None);
                }
                let is_clock = time == Time::Clock;
                let (start, period) = formulas.repeat(if is_clock { 0 } else { earlier })?;
                match is_clock {
                    true => horizon.seconds = horizon.seconds.max(start as f64),
                    false => horizon.kills = horizon.kills.max(start),
                }
                let per_hour = if is_clock {
                    3600.0
                } else {
                    rate.unwrap_or(1.0)
                };
                horizon.round = horizon.round.max((period - 1) as f64 / per_hour);
            }
            if self.has_rates() {
                let longest = table.longest_timer().unwrap_or(0.0);
                horizon.round = horizon.round.max(longest / 3600.0);
            }
        }
        Some(horizon)
    }

    /// Solves one item of each class of alike items. They share one budget.
    fn for_each_item<T: Clone>(
        &self,
        items: &[ItemId],
        solve: impl Fn(&mut PlayMoves<'_, '_>, &mut Budget) -> Exactly<T>,
    ) -> Vec<Option<T>> {
        /// Each class takes a pass over all rules, so a large table may have fewer.
        const MAX_RULES_VISITED: usize = 400_000;
        let rules = self.all_rules();
        let nodes = rules.nodes();
        let survey = Question::new(&rules, &self.encounter, OddsOptions::default()).survey;
        // Bags that drop alike can hold different things, and so come at different rates from each other.
        let first = |item: &ItemId| match self.bags.contains_key(item) {
            true => *item,
            false => survey.alike.first(*item),
        };
        let classes: IndexSet<ItemId> = items.iter().map(first).collect();
        let mut results = HashMap::default();
        if classes.len() * nodes.len() <= MAX_RULES_VISITED {
            let share = 2 * classes.len().max(4) as u64;
            for item in classes {
                results.extend(
                    self.with_moves(item.into(), share, &solve)
                        .map(|own| (item, own)),
                );
            }
        }
        items
            .iter()
            .map(|item| results.get(&first(item)).cloned())
            .collect()
    }

    /// It may take the usual budget divided by `divisor`.
    fn with_moves<T>(
        &self,
        filter: StackFilter,
        divisor: u64,
        solve: &dyn Fn(&mut PlayMoves<'_, '_>, &mut Budget) -> Exactly<T>,
    ) -> Option<T> {
        // No player reaches this amount, so everyone stays in the flow.
        let model = Model::for_needs(self, &[Need::new(filter, u64::MAX)], true).ok()?;
        let mut evaluator = model.evaluator();
        let group = model.groups(&mut evaluator).pop()?;
        let mut work = WORK_BUDGET / 2 / divisor;
        let mut budget = Budget(CHAIN_BUDGET / divisor);
        let solve = |moves: &mut PlayMoves<'_, '_>| solve(moves, &mut budget);
        model.solve(&mut evaluator, &group, &mut work, solve).ok()
    }
}

/// The share of players in each state.
type States = IndexMap<StateId, f64>;

/// Plays the ticks from `first` to `last`, and returns the players after them.
fn play(
    players: &mut Waiting,
    moves: &mut dyn Moves,
    at: &States,
    [first, last]: [u64; 2],
    budget: &mut Budget,
) -> Exactly<States> {
    players.restart(
        moves,
        first,
        at.iter().map(|(state, share)| (*state, *share)),
    )?;
    budget.spend(64 * at.len() as u64)?;
    players.play_to(moves, last, budget)?;
    let mut after = States::default();
    for &(node, share) in &players.flow.spread.at {
        *after.entry(players.flow.node(node).0).or_default() += share;
    }
    Ok(after)
}

fn span(
    moves: &mut dyn Moves,
    plan: &Plan,
    hours: f64,
    is_first: bool,
    budget: &mut Budget,
) -> Exactly<ItemSpan> {
    /// The most spans after which they fall on the schedule as before.
    const MAX_SPANS: f64 = 20_000.0;
    let pace = Pace::of(plan);
    let mut means = Waiting::new(Flow::new(moves)?.counting().without_amounts());
    let mut at = States::from_iter([(moves.start(), 1.0)]);
    // The spans before those that are measured, and how many are.
    let (mut skipped, mut spans) = (0.0, Some(1.0));
    let mut ticks = [0, pace.ticks_by(hours)];
    let mut share_of_ticks = 1.0;
    let mut runs_out = false;
    if !is_first {
        let cycle = moves.cycle().ok_or(Intractable)?;
        let earlier = (pace.hours_at(cycle.start) / hours).ceil();
        let first = pace.ticks_by(earlier * hours);
        // The kills before the schedule repeats are played as they come, since they change the state.
        let late = play(&mut means, moves, &at, [0, first], budget)?;
        runs_out = Prospects::new(moves, late.keys().copied(), budget)?.runs_out(TARGET);
        if !runs_out {
            let length = cycle.length.ok_or(Intractable)?;
            let round = length as f64 / pace.ticks_per_hour();
            let rounds = (hours / round).ceil().clamp(1.0, 1000.0);
            ticks = [first, first + length * rounds as u64];
            share_of_ticks = hours / (round * rounds);
            skipped = earlier;
            spans = common_period(&[round, hours]).map(|both| (both / hours).round());
            at = match steady(&mut means, moves, &late, [first, first + length], budget)? {
                Some(steady) => steady,
                None => settle(&mut means, moves, late, ticks, budget)?,
            };
        }
    }
    let before = means.flow.totals();
    play(&mut means, moves, &at, ticks, budget)?;
    let after = means.flow.totals();
    let total = |totals: &[f64], source| totals.get(source).copied().unwrap_or(0.0);
    let sources = 0..plan.sources().count();
    let by_source = sources.map(|own| (total(&after, own) - total(&before, own)) * share_of_ticks);
    let by_source = by_source.collect();

    let mut amounts = || {
        let spans = spans
            .filter(|spans| *spans <= MAX_SPANS)
            .ok_or(Intractable)?;
        let mut shares: BTreeMap<u64, f64> = BTreeMap::new();
        let mut players = Waiting::new(Flow::new(moves)?);
        for span in 0..spans as u64 {
            let ticks = [span, span + 1].map(|own| pace.ticks_by((skipped + own as f64) * hours));
            at = play(&mut players, moves, &at, ticks, budget)?;
            for &(node, share) in &players.flow.spread.at {
                *shares
                    .entry(players.flow.node(node).1.get(TARGET))
                    .or_default() += share / spans;
            }
        }
        Ok(Some(shares))
    };
    let amounts = amounts();
    Ok(ItemSpan {
        by_source,
        amounts: unless_grown(moves, amounts)?,
        runs_out,
    })
}

/// The spread of the long run, from where one round takes each state. `None` if the round is long
/// or the states are many.
///
/// Unlike [`settle`], it is no slower for a state that rarely moves, such as the pity of a rare bag.
fn steady(
    players: &mut Waiting,
    moves: &mut dyn Moves,
    start: &States,
    round: [u64; 2],
    budget: &mut Budget,
) -> Exactly<Option<States>> {
    const MAX_TICKS: u64 = 64;
    const MAX_EDGES: usize = 200_000;
    if round[1] - round[0] > MAX_TICKS {
        return Ok(None);
    }
    // Node 0 leads to the start, and each state has the node after its place here.
    let mut states = IndexSet::default();
    let mut graph = Graph::default();
    let mut edges = 0;
    let mut next = start.clone();
    loop {
        edges += next.len();
        if edges > MAX_EDGES {
            return Ok(None);
        }
        let nodes = next
            .into_iter()
            .map(|(state, share)| (states.insert_full(state).0 + 1, share));
        graph.0.push(nodes.collect());
        let Some(&state) = states.get_index(graph.len() - 1) else {
            break;
        };
        next = play(
            players,
            moves,
            &States::from_iter([(state, 1.0)]),
            round,
            budget,
        )?;
    }
    let steady = SteadyState::of(&graph, budget.0 / 8).ok();
    Ok(steady.map(|own| {
        own.shares
            .iter()
            .map(|(node, share)| (states[node - 1], *share))
            .collect()
    }))
}

/// Plays some whole rounds again and again, until the players are spread as in the long run.
fn settle(
    players: &mut Waiting,
    moves: &mut dyn Moves,
    mut at: States,
    ticks: [u64; 2],
    budget: &mut Budget,
) -> Exactly<States> {
    loop {
        let after = play(players, moves, &at, ticks, budget)?;
        let gap = |(state, share): (&StateId, &f64)| (share - at.get(state).unwrap_or(&0.0)).abs();
        if after.iter().map(gap).sum::<f64>() < TOLERANCE {
            return Ok(after);
        }
        // Going only half of the way stops a cycle from oscillating.
        at.values_mut().for_each(|share| *share /= 2.0);
        for (state, share) in after {
            *at.entry(state).or_default() += share / 2.0;
        }
    }
}
