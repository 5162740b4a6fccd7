//! The figures of one kill from simulated kills, for what exceeds the budget.

use super::{
    figures::{Figures, FiguresByKey},
    sampler::Sampler,
    settling::Drifts,
};
use crate::{
    Limit,
    odds::{
        asking::{
            keys::{Catalog, Key, KeyInfo},
            listing::Listing,
            question::Question,
        },
        math::interval::Interval,
    },
    roll::play::Play,
    support::collections::{HashMap, HashSet},
    table::node::RuleEvent,
};

/// The kills are cut into this many batches, to see how much one kill depends on the last.
const BATCHES: u64 = 32;

/// How often the state is looked at, to see whether it has settled. A prime is in step with few cycles.
const KILLS_BETWEEN_LOOKS: u64 = 7;

/// What was seen of one key.
#[derive(Clone, Default)]
struct Seen {
    /// The kills that had it.
    kills: f64,
    stacks: f64,
    amount: f64,
    /// The sum of the squares of each kill's amount.
    squares: f64,
    /// The smallest and largest amount in a kill that had it.
    total: Option<[u64; 2]>,
    /// The amount in the present kill.
    pending: f64,
    /// The value of `kills` at the end of each batch.
    batch_ends: Vec<f64>,
}

pub(crate) struct KillSample {
    kills: u64,
    batch_size: u64,
    catalog: Catalog,
    /// By key id.
    seen: Vec<Seen>,
    /// The kills that had any stack.
    any: Seen,
    /// How often each key came in the uncounted first kills of the players.
    early: HashMap<Key, u64>,
    /// Whether the question has a filter, which needs a figure even if no kill had a match.
    has_filter: bool,
    pub(crate) cut_short: Option<Limit>,
    pub(super) drifts: Drifts,
    /// The most kills that one player made.
    pub(super) longest_play: u64,
}

impl KillSample {
    pub(crate) fn of(question: &Question) -> Self {
        let options = question.options;
        let mut sampler = Sampler::new(question, Play::LikeOdds);
        let mut sample = Self {
            kills: 0,
            batch_size: (options.simulated_kills / BATCHES).max(1),
            catalog: Catalog::default(),
            seen: Vec::new(),
            any: Seen::default(),
            early: HashMap::default(),
            has_filter: question.wanted.is_some(),
            cut_short: None,
            drifts: Drifts::default(),
            longest_play: 0,
        };
        let has_memory = question.table.dependencies().has_memory();
        let has_state = !options.next_kill && (has_memory || question.table.dependencies().pity);
        let mut played = 0;
        let mut in_kill = Vec::new();
        while sample.kills < options.simulated_kills && sampler.work < sampler.budget {
            if options.next_kill {
                sampler.restart();
            } else if has_memory && sample.kills.is_multiple_of(sample.batch_size) {
                played = sample.start_player(&mut sampler);
            }
            if has_state && sample.kills.is_multiple_of(KILLS_BETWEEN_LOOKS) {
                let is_late = sample.kills % sample.batch_size >= sample.batch_size / 2;
                sampler.lasting_state(|key, value| sample.drifts.add(key, value, is_late));
            }
            played += 1;
            sample.longest_play = sample.longest_play.max(played);
            let mut has_stack = false;
            let cut_short = sampler.kill(|key, amount, rarity| {
                has_stack |= key.item().is_some();
                let id = sample.catalog.add(key, amount..=amount, rarity).0 as usize;
                if id == sample.seen.len() {
                    let batches = (sample.kills / sample.batch_size) as usize;
                    sample.seen.push(Seen {
                        batch_ends: vec![0.0; batches],
                        ..Seen::default()
                    });
                }
                let seen = &mut sample.seen[id];
                if seen.pending == 0.0 {
                    in_kill.push(id);
                }
                seen.pending += amount as f64;
                seen.stacks += 1.0;
            });
            sample.cut_short = sample.cut_short.or(cut_short);
            for id in in_kill.drain(..) {
                let seen = &mut sample.seen[id];
                seen.kills += 1.0;
                seen.amount += seen.pending;
                seen.squares += seen.pending * seen.pending;
                let total = seen.pending as u64;
                let [least, most] = seen.total.unwrap_or([total; 2]);
                seen.total = Some([least.min(total), most.max(total)]);
                seen.pending = 0.0;
            }
            sample.any.kills += f64::from(has_stack);
            sample.kills += 1;
            if sample.kills.is_multiple_of(sample.batch_size) {
                for seen in sample.seen.iter_mut().chain([&mut sample.any]) {
                    seen.batch_ends.push(seen.kills);
                }
            }
        }
        sample
    }

    /// With variables and decks, one player's long run may differ from another's. So each batch is a
    /// new player, whose first kills are not counted. Returns their number.
    fn start_player(&mut self, sampler: &mut Sampler<'_>) -> u64 {
        sampler.restart();
        self.drifts.start_player();
        let work_limit = sampler.work + sampler.budget / (2 * BATCHES);
        let mut in_kill = HashSet::default();
        for played in 1..=self.batch_size {
            sampler.kill(|key, _, _| {
                in_kill.insert(key);
            });
            for key in in_kill.drain() {
                *self.early.entry(key).or_default() += 1;
            }
            if sampler.work > work_limit {
                return played;
            }
        }
        self.batch_size
    }

    /// The keys that came so often in the first kills, and never later, that luck cannot explain it.
    pub(crate) fn stopping_keys(&self) -> HashSet<Key> {
        const LEAST_EARLY_KILLS: u64 = 20;
        let early = self
            .early
            .iter()
            .filter(|(_, kills)| **kills >= LEAST_EARLY_KILLS);
        early
            .map(|(key, _)| *key)
            .filter(|key| self.catalog.id(*key).is_none())
            .collect()
    }

    /// The figures of every key that was seen or is listed. A key that was not seen may still drop.
    pub(crate) fn figures(&self, listing: &Listing) -> FiguresByKey {
        let mut figures = FiguresByKey::default();
        for ((key, info), seen) in self.catalog.iter().zip(&self.seen) {
            figures.insert(key, self.figures_of(seen, info.clone()));
        }
        let mut listed: Vec<_> = listing.stack_keys().collect();
        if self.has_filter {
            listed.push((Key::Match, None));
        }
        for rule in &listing.rules {
            for event in [RuleEvent::Reached, RuleEvent::Ran, RuleEvent::Rolled] {
                listed.push((Key::Rule(*rule, event), None));
            }
        }
        for counter in &listing.counters {
            if figures.contains_key(&Key::Draw(*counter)) {
                listed.push((Key::Hit(*counter), None));
            }
        }
        for (key, rarity) in listed {
            figures.entry(key).or_insert_with(|| {
                let amount = 0..=0;
                self.figures_of(&Seen::default(), KeyInfo { amount, rarity })
            });
        }
        figures
    }

    /// The share of the kills that dropped nothing, and its interval.
    pub(super) fn nothing(&self) -> (f64, Interval) {
        let share = 1.0 - self.any.kills / self.kills as f64;
        (share, self.chance_interval(&self.any).complement())
    }

    fn chance_interval(&self, seen: &Seen) -> Interval {
        let inflation = self.variance_inflation(seen);
        Interval::of_share(seen.kills / inflation, self.kills as f64 / inflation)
    }

    fn figures_of(&self, seen: &Seen, info: KeyInfo) -> Figures {
        let kills = self.kills as f64;
        let chance_interval = self.chance_interval(seen);
        let amount = Interval::of_mean(seen.amount, seen.squares, seen.kills);
        Figures {
            chance: seen.kills / kills,
            chance_interval,
            mean: seen.amount / kills,
            mean_interval: Interval {
                low: chance_interval.low * amount.low.max(1.0),
                high: chance_interval.high * amount.high,
            },
            stacks: seen.stacks / kills,
            total: seen.total.map_or(0..=0, |[least, most]| least..=most),
            info,
            exact: false,
            next_kill: false,
        }
    }

    /// How many times more the batches vary than they would if kills were independent. At least 1.
    fn variance_inflation(&self, seen: &Seen) -> f64 {
        const LEAST_BATCHES: usize = 8;
        let batches = seen.batch_ends.len();
        if batches < LEAST_BATCHES {
            return 1.0;
        }
        let mean = seen.batch_ends[batches - 1] / batches as f64;
        let mut squares = 0.0;
        let mut start = 0.0;
        for end in &seen.batch_ends {
            squares += (end - start - mean).powi(2);
            start = *end;
        }
        let independent = mean * (1.0 - mean / self.batch_size as f64);
        if independent <= 0.0 {
            return 1.0;
        }
        (squares / (batches - 1) as f64 / independent).max(1.0)
    }
}
