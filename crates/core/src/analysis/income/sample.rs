//! Simulated spans of time, for the figures that are not computed.

use crate::{
    ItemId, Stack,
    odds::{Figure, Interval},
    plan::{Pace, Plan, PlanPlayer},
    support::collections::{HashMap, IndexMap},
};

/// The rule visits of all players together.
const VISITS: u64 = 12_000_000;
const MAX_SPANS: u64 = 20_000;
/// For the long run, the spans are shared among this many players.
const PLAYERS: u64 = 32;

/// Which spans are simulated, and what counts in them.
#[derive(Clone, Copy)]
pub(super) struct Spans<'a> {
    pub(super) plan: &'a Plan,
    pub(super) hours: f64,
    /// For the long run, the hours of the longest thing that repeats. `None` for the first span.
    pub(super) round: Option<f64>,
    pub(super) values: &'a HashMap<ItemId, f64>,
    /// The item that a stack counts as.
    pub(super) counts_as: &'a dyn Fn(&Stack) -> Option<ItemId>,
}

#[derive(Default)]
pub(super) struct SpanSample {
    /// The value of each span.
    values: Vec<f64>,
    /// For each item, its amount in each span that had any.
    amounts: HashMap<ItemId, Vec<f64>>,
    /// For each item and source, the sum of the players' means a span, and of their squares.
    sums: HashMap<(ItemId, usize), [f64; 2]>,
    players: f64,
    /// Whether a count that the rules read still rose, so that the spans were not of the long run.
    pub(super) is_unsettled: bool,
}

impl SpanSample {
    /// It has no spans if those of one round take too long.
    pub(super) fn new(spans: Spans<'_>) -> Self {
        let Spans { plan, hours, .. } = spans;
        let pace = Pace::of(plan);
        let ticks_by = |count: u64| pace.ticks_by(count as f64 * hours);
        let mut player = PlanPlayer::new(plan);
        let mut sample = Self::default();
        let round = spans
            .round
            .map_or(1, |round| ((round / hours).ceil() as u64).max(1));
        // A trial shows how many rounds each player can have.
        let most = spans
            .round
            .map_or(1, |_| (MAX_SPANS / PLAYERS / round).max(4));
        let allowed = if round > 1 {
            VISITS / 8
        } else {
            VISITS / PLAYERS
        };
        player.restart();
        while player.tick() < ticks_by(most.saturating_mul(round)) && player.visits < allowed {
            player.kill();
        }
        let is_affordable = |rounds: &u64| ticks_by(rounds.saturating_mul(round)) <= player.tick();
        let Some(rounds) = (1 + u64::from(round > 1)..=most).rev().find(is_affordable) else {
            return sample;
        };
        // The first rounds of a long play still show the state that it started in.
        let skipped = (rounds / 4).max((round > 1).into()) * round;
        let players = spans.round.map_or(MAX_SPANS, |_| PLAYERS);
        // A piece that comes once is a small part of a long play, but a level can rise all through it.
        let rules = plan.all_rules();
        let counted = Vec::from_iter(rules.owned_counts().iter().filter(|(_, most)| *most > 1));
        let counts = |player: &PlanPlayer<'_>| {
            let capped = |&(item, most): &(ItemId, u64)| player.owned_count(item).min(most);
            Vec::from_iter(counted.iter().map(capped))
        };
        while (sample.players as u64) < players && player.visits < 2 * VISITS {
            player.restart();
            while player.tick() < ticks_by(skipped) {
                player.kill();
            }
            let counts_before = counts(&player);
            let mut kills = vec![0.0; plan.sources().count()];
            let mut totals: IndexMap<(ItemId, usize), f64> = IndexMap::default();
            let mut in_span: IndexMap<ItemId, f64> = IndexMap::default();
            for span in skipped..rounds * round {
                let last = ticks_by(span + 1);
                while player.tick() < last
                    && let Some(turn) = player.kill()
                {
                    kills[turn.source] += 1.0;
                    for stack in &turn.stacks {
                        if let Some(item) = (spans.counts_as)(stack) {
                            *in_span.entry(item).or_default() += stack.amount as f64;
                            *totals.entry((item, turn.source)).or_default() += stack.amount as f64;
                        }
                    }
                }
                let mut value = 0.0;
                for (item, amount) in in_span.drain(..) {
                    value += amount * spans.values.get(&item).unwrap_or(&0.0);
                    sample.amounts.entry(item).or_default().push(amount);
                }
                sample.values.push(value);
            }
            if spans.round.is_some() && counts(&player) != counts_before {
                return Self {
                    is_unsettled: true,
                    ..Self::default()
                };
            }
            for ((item, source), mut mean) in totals {
                if spans.round.is_some() {
                    let rate = plan.sources().nth(source).and_then(|own| own.rate);
                    mean *= rate.unwrap_or(1.0) * hours / kills[source];
                }
                let sums = sample.sums.entry((item, source)).or_default();
                sums[0] += mean;
                sums[1] += mean * mean;
            }
            sample.players += 1.0;
        }
        sample
    }

    /// The mean a span from a source that may drop the item.
    pub(super) fn mean(&self, item: ItemId, source: usize) -> Option<Figure> {
        let &[sum, squares] = self.sums.get(&(item, source))?;
        let interval = Interval::of_mean(sum, squares, self.players);
        Some(Figure::new(sum / self.players, interval, false))
    }

    /// The share of spans that have the item.
    pub(super) fn chance(&self, item: ItemId) -> Figure {
        let spans = self.values.len() as f64;
        let hits = self.amounts.get(&item).map_or(0.0, |own| own.len() as f64);
        if spans == 0.0 {
            return Figure::new(0.0, Interval::ANY_CHANCE, false);
        }
        Figure::new(hits / spans, Interval::of_share(hits, spans), false)
    }

    pub(super) fn tenths(&self, item: ItemId) -> Option<[Figure; 2]> {
        let mut amounts = self.amounts.get(&item).cloned().unwrap_or_default();
        amounts.resize(self.values.len(), 0.0);
        tenths_of(amounts)
    }

    pub(super) fn value_tenths(&self) -> Option<[Figure; 2]> {
        tenths_of(self.values.clone())
    }
}

/// Each interval runs between the values whose ranks the true quantile lies within.
fn tenths_of(mut values: Vec<f64>) -> Option<[Figure; 2]> {
    /// With fewer, the lowest value may be above the true tenth.
    const LEAST_SPANS: usize = 100;
    if values.len() < LEAST_SPANS {
        return None;
    }
    values.sort_by(f64::total_cmp);
    let count = values.len() as f64;
    let at = |share: f64| values[((share * count).ceil() as usize).clamp(1, values.len()) - 1];
    Some([0.1, 0.9].map(|share| {
        let shares = Interval::of_share(share * count, count);
        let interval = Interval {
            low: at(shares.low),
            high: at(shares.high),
        };
        Figure::new(at(share), interval, false)
    }))
}
