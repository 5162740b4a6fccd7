//! The values that play can give some variables, and the rewards that lead from each to the next.

use std::collections::BTreeSet;

use super::{
    dial::{Change, Dial, DialKind, changed},
    period::MAX_ROUND,
    reach::Input,
    study::{Study, Worded},
    words::say,
};
use crate::{
    ItemId, Symbol,
    memory::Variable,
    support::{
        collections::{IndexMap, IndexSet},
        sort::ColdSort,
    },
};

/// A state that one roll can lead to, with the chance of each item if the roll goes there.
type Edge = (usize, IndexMap<ItemId, f64>);

pub(super) struct StateGraph {
    names: Vec<Symbol>,
    /// The values of the variables. The first state is the start.
    states: IndexSet<Vec<i64>>,
    /// Each state's edges, in all the situations that were tried.
    edges: Vec<Vec<Edge>>,
}

/// States that follow each other, one on each roll.
pub(super) struct RollCount {
    pub(super) path: Vec<usize>,
    /// The items that lead back to the start.
    pub(super) restarting: Vec<ItemId>,
    /// Whether the last state leads to the start. If not, it leads to itself.
    pub(super) goes_round: bool,
}

/// Each state that a state leads to, with the items that show it. One has none if it is "all else".
type Moves = Vec<(usize, Vec<ItemId>)>;

fn is_shown_by(edge: &Edge, items: &[ItemId]) -> bool {
    let shares = items.iter().filter_map(|item| edge.1.get(item));
    shares.sum::<f64>() > 1.0 - 1e-9
}

impl StateGraph {
    /// `None` if there are too many states. `others` are the dials that may decide the moves.
    pub(super) fn explore(
        study: &Study<'_>,
        group: &[&Variable],
        others: &[&Dial<'_>],
    ) -> Option<Self> {
        const MAX_MOVES: usize = 20_000;
        const MAX_POSITIONS: usize = 8;
        let names: Vec<_> = group.iter().map(|own| own.name).collect();
        let inputs = names.iter().map(|name| Input::Variable(*name)).collect();
        let inputs = study.reach.closure(&inputs);
        let mut situations = vec![Vec::new()];
        for dial in others {
            if dial.is_among(&inputs) {
                let positions = dial.positions.iter().filter(|own| !own.is_empty());
                situations.extend(positions.take(MAX_POSITIONS).cloned());
            }
        }
        for input in &inputs {
            if let Input::Counter(name) = input {
                situations.push(study.misses(*name, u32::MAX.into()));
            }
        }

        let mut graph = Self {
            names,
            states: IndexSet::from_iter([group.iter().map(|own| own.start).collect()]),
            edges: Vec::new(),
        };
        let mut moves = 0;
        while graph.edges.len() < graph.states.len() {
            let here = changed(&study.start, &graph.changes(graph.edges.len()));
            let mut edges = Vec::new();
            for changes in &situations {
                for (values, items) in changed(&here, changes).moves(study.table, &graph.names)? {
                    edges.push((graph.states.insert_full(values).0, items));
                }
            }
            moves += edges.len();
            if graph.states.len() as u64 > MAX_ROUND || moves > MAX_MOVES {
                return None;
            }
            graph.edges.push(edges);
        }
        Some(graph)
    }

    pub(super) fn states(&self) -> impl Iterator<Item = &Vec<i64>> {
        self.states.iter()
    }

    /// Whether a roll with one of `items` can end anywhere but at the start.
    pub(super) fn leaves_start_with(&self, items: &IndexSet<ItemId>) -> bool {
        let mut onward = self.edges.iter().flatten().filter(|edge| edge.0 != 0);
        onward.any(|edge| edge.1.keys().any(|item| items.contains(item)))
    }

    pub(super) fn changes(&self, state: usize) -> Vec<Change> {
        let values = self.names.iter().zip(&self.states[state]);
        values
            .map(|(name, value)| Change::Variable(*name, *value))
            .collect()
    }

    pub(super) fn roll_count(&self) -> Option<RollCount> {
        let mut path = vec![0];
        let mut forks = Vec::new();
        let goes_round = loop {
            let state = *path.last()?;
            let edges = &self.edges[state];
            let (back, onward): (Vec<_>, Vec<_>) = edges.iter().partition(|edge| edge.0 == 0);
            let Some(&&(next, _)) = onward.first() else {
                if !forks.is_empty() {
                    forks.extend(back);
                }
                break true;
            };
            forks.extend(back);
            if onward.iter().any(|edge| edge.0 != next) || (next != state && path.contains(&next)) {
                return None;
            }
            if next == state {
                break false;
            }
            path.push(next);
        };
        let mut restarting = IndexSet::from_iter(forks.iter().flat_map(|edge| edge.1.keys()));
        for (_, items) in self.edges.iter().flatten().filter(|edge| edge.0 != 0) {
            restarting.retain(|item| !items.contains_key(*item));
        }
        let restarting: Vec<_> = restarting.into_iter().copied().collect();
        let is_shown = forks.iter().all(|edge| is_shown_by(edge, &restarting));
        (is_shown && path.len() > 1).then_some(RollCount {
            path,
            restarting,
            goes_round,
        })
    }

    /// The moves of a state, if a player can tell them apart. `stages` has the stage of each state.
    fn moves(&self, state: usize, stages: &[usize]) -> Option<Moves> {
        let edges = &self.edges[state];
        let mut targets: Vec<_> = edges.iter().map(|edge| stages[edge.0]).collect();
        targets.cold_sort();
        targets.dedup();
        let mut moves = Moves::new();
        for &target in &targets {
            let (own, others): (Vec<_>, Vec<_>) =
                edges.iter().partition(|edge| stages[edge.0] == target);
            let mut items = IndexSet::from_iter(own.iter().flat_map(|edge| edge.1.keys().copied()));
            items.retain(|item| others.iter().all(|edge| !edge.1.contains_key(item)));
            let mut items = Vec::from_iter(items);
            // A reward that only comes with another adds nothing.
            for index in (0..items.len()).rev() {
                let fewer = [&items[..index], &items[index + 1..]].concat();
                if own.iter().all(|edge| is_shown_by(edge, &fewer)) {
                    items = fewer;
                }
            }
            if targets.len() == 1 || !own.iter().all(|edge| is_shown_by(edge, &items)) {
                items.clear();
            }
            moves.push((target, items));
        }
        let unshown = moves.iter().filter(|(_, items)| items.is_empty());
        (unshown.count() <= 1).then_some(moves)
    }

    /// Numbers the states, and gives one number to those that no player can tell apart.
    fn merged(&self, study: &Study<'_>, items: &[ItemId]) -> Worded<Vec<usize>> {
        let states = 0..self.states.len();
        let odds = states
            .clone()
            .map(|state| study.odds_after(&self.changes(state)));
        let odds = odds.collect::<Worded<Vec<_>>>()?;
        let first_like = |state: usize, is_like: &dyn Fn(usize) -> bool| {
            (0..state).find(|other| is_like(*other)).unwrap_or(state)
        };
        let by_odds =
            |state| first_like(state, &|other| odds[other].is_same_for(&odds[state], items));
        let mut stages: Vec<_> = states.clone().map(by_odds).collect();
        // States stay together only while the same items lead from them to the same stages.
        loop {
            let leads = |state: usize| -> BTreeSet<(usize, Option<ItemId>)> {
                let mut all = BTreeSet::new();
                for (to, items) in &self.edges[state] {
                    let items = items.keys().copied().map(Some).chain([None]);
                    all.extend(items.map(|item| (stages[*to], item)));
                }
                all
            };
            let by_moves = |state: usize| {
                first_like(state, &|other| {
                    stages[other] == stages[state] && leads(other) == leads(state)
                })
            };
            let finer: Vec<_> = states.clone().map(by_moves).collect();
            if finer == stages {
                return Ok(stages);
            }
            stages = finer;
        }
    }

    /// `None` if the stages are too many, or if a player cannot see what moves them.
    pub(super) fn stages<'a>(
        &self,
        study: &'a Study<'_>,
        inputs: &[Input],
    ) -> Worded<Option<Dial<'a>>> {
        const MAX_STAGES: usize = 12;
        let words = &study.words;
        if !(2..=2 * MAX_STAGES).contains(&self.states.len()) {
            return Ok(None);
        }
        let stages = self.merged(study, &study.items_reading(inputs))?;
        let firsts: IndexSet<_> = stages.iter().copied().collect();
        let number =
            |state: usize| words.whole(firsts.get_index_of(&state).unwrap_or(0) as u64 + 1);
        let mut notes = vec![say!(words, "stage_start")];
        for &state in &firsts {
            let Some(mut moves) = self
                .moves(state, &stages)
                .filter(|_| firsts.len() <= MAX_STAGES)
            else {
                return Ok(None);
            };
            let is_forced = moves.len() == 1;
            let has_other = moves
                .iter()
                .any(|(to, items)| items.is_empty() && *to != state);
            moves.retain(|(to, _)| *to != state || has_other);
            moves.cold_sort_by_key(|(_, items)| items.is_empty());
            let phrases = moves.into_iter().map(|(to, items)| {
                let key = match items[..] {
                    [] if is_forced => "stage_move_any",
                    [] => "stage_move_other",
                    _ => "stage_move",
                };
                say!(
                    words,
                    key,
                    rewards = words.any_of(items),
                    count = number(to)
                )
            });
            let moves = words.list("list_and", phrases);
            if !moves.is_empty() {
                notes.push(say!(
                    words,
                    "stage_moves",
                    count = number(state),
                    moves = moves
                ));
            }
        }
        let position = |state: &usize| {
            let when = say!(words, "at_stage", count = number(*state));
            (when, self.changes(*state))
        };
        let positions = firsts.iter().map(position).collect();
        Ok(Some(Dial {
            notes,
            caveats: vec![say!(words, "stages_below")],
            ..Dial::worded(inputs.iter().copied(), DialKind::Choice, positions)
        }))
    }
}
