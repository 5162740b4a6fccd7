//! Do simulated players wait as long as the odds say?

use serde::{Serialize, Serializer, ser::SerializeStruct};

use super::{
    consistency::{correct_for_tests, is_consistent},
    runner::{Runner, SIMULATION_BUDGET, simulate_waits},
};
use crate::{
    ItemId, LootFacts, Odds,
    odds::{GoalBound, GoalResult, GoalSubject, Need, Wait, waiting::need::NeedOptions},
    sim::{Play, Simulation, Target, Waits},
};

/// The simulated waits for one item or pity counter, beside the computed wait.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WaitComparison {
    /// What the players waited for. A goal's own facts follow in brackets.
    pub name: String,
    /// The item or counter.
    pub subject: GoalSubject,
    /// The simulated waits. There are none if simulating would take too long.
    pub seen: Waits,
    /// The kills after which a simulated player gave up.
    pub max_kills: u64,
    /// The wait that the odds give. `None` for a counter, if stock drained or the clock ran.
    pub expected: Option<Wait>,
    /// The bounds of the goals that have this subject and these facts.
    pub goals: Vec<GoalBound>,
    /// The p-value, corrected for the number of waits. `None` if the waits cannot be compared.
    pub p_value: Option<f64>,
}

impl WaitComparison {
    /// The most players that [`compare_waits`] simulates for one wait.
    pub const MAX_PLAYERS: u64 = 10_000_000;

    /// False only if luck does not explain the simulated waits.
    pub fn agrees(&self) -> bool {
        self.p_value.is_none_or(is_consistent)
    }
}

impl Serialize for WaitComparison {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("WaitComparison", 12)?;
        fields.serialize_field("name", &self.name)?;
        fields.serialize_field("unit", &format!("{}s", self.subject.unit()))?;
        fields.serialize_field("players", &self.seen.players())?;
        fields.serialize_field("given_up", &self.seen.given_up())?;
        fields.serialize_field("mean", &self.seen.mean())?;
        for (name, share) in [("p50", 0.5), ("p90", 0.9), ("p99", 0.99), ("longest", 1.0)] {
            fields.serialize_field(name, &self.seen.quantile(share))?;
        }
        fields.serialize_field("max_kills", &self.max_kills)?;
        fields.serialize_field("expected", &self.expected)?;
        fields.serialize_field("p_value", &self.p_value)?;
        fields.end()
    }
}

/// Simulates new players who wait for each of `items`, each pity counter and each goal on a wait.
/// If there is none of those, they wait for the rarest item.
///
/// With [`Play::Live`], each player has a world of their own, in which stock drains.
///
/// `odds` must be for the simulation's encounter. If `players` is `None`, it uses as many as take
/// about a second, up to 10,000.
pub fn compare_waits(
    simulation: &Simulation,
    odds: &Odds,
    items: &[ItemId],
    goals: &[GoalResult],
    players: Option<u64>,
    runner: &impl Runner,
) -> Vec<WaitComparison> {
    if players == Some(0) {
        return Vec::new();
    }
    let given_facts = &simulation.encounter.world;
    let subjects = choose_subjects(odds, given_facts, items, goals);
    let mut comparisons = Vec::new();
    for &(subject, facts) in &subjects {
        let mut simulation = simulation.clone();
        let table = odds.table();
        let has_world =
            table.dependencies().stock || table.has_resets() || table.0.analysis.uses.clock;
        if simulation.play == Play::LikeOdds || !has_world {
            simulation.play = Play::LikeWaits;
        }
        let mut odds = odds.clone();
        // A goal is measured with its own facts alone.
        if facts != given_facts {
            let occasion = simulation.encounter.occasion;
            simulation.encounter = odds.table().goal_encounter(facts, occasion);
            odds = odds.table().odds(&simulation.encounter);
        }
        let compared = compare(&simulation, &odds, subject, players, subjects.len(), runner);
        let Some(mut comparison) = compared else {
            continue;
        };
        if facts.is_empty() && facts != given_facts {
            comparison.name += " (default facts)";
        } else if facts != given_facts {
            comparison.name += &format!(" ({facts})");
        }
        for goal in goals {
            if goal.subject == subject && goal.facts == *facts {
                comparison.goals.push(goal.bound);
            }
        }
        comparisons.push(comparison);
    }
    comparisons
}

fn choose_subjects<'a>(
    odds: &Odds,
    facts: &'a LootFacts,
    items: &[ItemId],
    goals: &'a [GoalResult],
) -> Vec<(GoalSubject, &'a LootFacts)> {
    let mut subjects = Vec::new();
    let mut add = |subject| {
        if !subjects.contains(&subject) {
            subjects.push(subject);
        }
    };
    for item in items {
        add((GoalSubject::Item(*item), facts));
    }
    for counter in &odds.pity {
        add((GoalSubject::Counter(counter.name), facts));
    }
    for goal in goals {
        let has_target = matches!(goal.subject, GoalSubject::Item(_) | GoalSubject::Counter(_));
        if has_target && matches!(goal.bound, GoalBound::WaitAtMost { .. }) {
            add((goal.subject, &goal.facts));
        }
    }
    let uncertain = odds.items.iter().filter(|odds| odds.chance < 1.0);
    if subjects.is_empty()
        && let Some(rarest) = uncertain.min_by(|a, b| a.chance.total_cmp(&b.chance))
    {
        subjects.push((GoalSubject::Item(rarest.item), facts));
    }
    subjects
}

/// `tests` is the number of waits that share the time budget and the significance level.
fn compare(
    simulation: &Simulation,
    odds: &Odds,
    subject: GoalSubject,
    players: Option<u64>,
    tests: usize,
    runner: &impl Runner,
) -> Option<WaitComparison> {
    let (target, expected, wait_in_kills) = match subject {
        GoalSubject::Item(item) => {
            let wait = match simulation.live_plan() {
                Some(plan) => {
                    let found = plan.wait(&[Need::new(item, 1)], NeedOptions::default());
                    found.unwrap_or_else(|_| Wait::never())
                }
                None => odds.wait(item),
            };
            (Target::Items(vec![item]), wait.clone(), wait)
        }
        GoalSubject::Counter(name) => {
            let draws = odds.counter(name)?.fresh.clone();
            (Target::Hit(name), draws, odds.wait_for_hit(name))
        }
        GoalSubject::Rarity(_) | GoalSubject::Value | GoalSubject::Nothing => return None,
    };
    // The draws of a counter are computed with full stock and a clock that stands still.
    let is_unknown = matches!(
        (simulation.play, &target),
        (Play::Live { .. }, Target::Hit(_))
    );
    let budget = simulation.kills_within(SIMULATION_BUDGET / tests as u64);
    // Almost every player who will ever get it has it by then.
    let share = wait_in_kills.chance_by(1 << 50) * (1.0 - 1e-9);
    let mut max_kills = wait_in_kills.quantile(share).unwrap_or(1).max(1);
    if !wait_in_kills.exact {
        // An estimate has not seen the longest waits.
        max_kills = max_kills
            .max(wait_in_kills.known_until.unwrap_or(0))
            .saturating_mul(4);
    }
    let mut mean_kills = wait_in_kills.mean.min(max_kills as f64);
    if is_unknown {
        // The odds say little here, so a few players show how long a wait takes.
        const TRIAL_PLAYERS: u64 = 8;
        max_kills = (budget / 100).max(max_kills.min(budget));
        let kills = |player| {
            simulation
                .wait(player, &target, max_kills)
                .unwrap_or(max_kills)
        };
        let longest = (0..TRIAL_PLAYERS).map(kills).max();
        mean_kills = longest.unwrap_or(max_kills) as f64;
    }
    let players =
        players.unwrap_or_else(|| default_players(odds, (budget as f64 / mean_kills) as u64));
    let players = players.min(WaitComparison::MAX_PLAYERS);
    let seen = simulate_waits(runner, simulation, &target, players, max_kills);

    let all_finished = seen.given_up() == 0;
    let compare_until = if all_finished { u64::MAX } else { max_kills };
    // It is not known how many draws a player had made when they gave up on a counter.
    let has_known_counts = all_finished || matches!(subject, GoalSubject::Item(_));
    let is_testable = expected.exact && !is_unknown && players > 0 && has_known_counts;
    Some(WaitComparison {
        name: subject.name().to_owned(),
        subject,
        p_value: is_testable
            .then(|| correct_for_tests(seen.p_value(&expected, compare_until), tests)),
        seen,
        max_kills,
        expected: (!is_unknown).then_some(expected),
        goals: Vec::new(),
    })
}

fn default_players(odds: &Odds, affordable: u64) -> u64 {
    const MIN_USEFUL: u64 = 30;
    let defaults = odds.table().file().sim_defaults();
    let wanted = defaults
        .and_then(|defaults| defaults.players)
        .unwrap_or(10_000);
    if affordable < wanted.min(MIN_USEFUL) {
        0
    } else {
        wanted.min(affordable)
    }
}
