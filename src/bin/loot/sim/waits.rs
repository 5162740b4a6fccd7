//! Many new players' waits, beside the exact ones.

use bevy_loot::{
    Encounter, ItemId, LootFacts, Odds,
    odds::{GoalBound, GoalResult, GoalSubject, Wait},
    sim::{Play, Target, Verdict, Waits},
};
use serde_json::{Value, json};

use super::Sim;
use crate::{
    args::facts_in_words,
    figures::{counted, grouped, number, p_value, percent, tries},
    odds::view::{or_blank, wait_json},
    page::{Grid, Page, figure, words},
    plot::{Chart, Line, MAX_LINES, curve},
    work,
};

pub const MAX_PLAYERS: u64 = 10_000_000;
const SHARES: [f64; 3] = [0.5, 0.9, 0.99];

/// The wait for one thing.
pub struct Study {
    name: String,
    unit: &'static str,
    seen: Waits,
    exact: Wait,
    /// For each of [`SHARES`], the most that a goal allows.
    goals: [Option<u64>; 3],
    p_value: Option<f64>,
}

impl Study {
    pub fn all(
        command: &Sim,
        odds: &Odds,
        encounter: &Encounter,
        items: &[ItemId],
        goals: &[GoalResult],
    ) -> Vec<Self> {
        if command.players == Some(0) {
            return Vec::new();
        }
        // A goal is measured with its own facts alone.
        let timed = goals
            .iter()
            .filter(|goal| matches!(goal.bound, GoalBound::WaitAtMost { .. }));
        let counters = odds
            .pity
            .iter()
            .map(|counter| GoalSubject::Counter(counter.name));
        let given = items
            .iter()
            .copied()
            .map(GoalSubject::Item)
            .chain(counters)
            .map(|subject| (subject, &encounter.world));
        let mut subjects = Vec::new();
        for subject in given.chain(timed.map(|goal| (goal.subject, &goal.facts))) {
            if !subjects.contains(&subject) {
                subjects.push(subject);
            }
        }
        if subjects.is_empty() {
            let rarest = odds
                .items
                .iter()
                .filter(|odds| odds.chance < 1.0)
                .min_by(|a, b| a.chance.total_cmp(&b.chance));
            subjects.extend(rarest.map(|odds| (GoalSubject::Item(odds.item), &encounter.world)));
        }
        let study = |&(subject, facts): &(GoalSubject, &LootFacts)| {
            let mut study = if *facts == encounter.world {
                Self::new(command, odds, encounter, subject, subjects.len())?
            } else {
                let mut encounter = Encounter::solo();
                facts
                    .iter()
                    .for_each(|(name, value)| encounter.set_everywhere(name, value.clone()));
                let mut study = Self::new(
                    command,
                    &odds.table().odds(&encounter),
                    &encounter,
                    subject,
                    subjects.len(),
                )?;
                study.name += &format!(
                    " ({})",
                    if facts.is_empty() {
                        "default facts".into()
                    } else {
                        facts_in_words(facts)
                    }
                );
                study
            };
            study.goals = SHARES.map(|wanted| {
                let own = goals
                    .iter()
                    .filter(|goal| goal.subject == subject && goal.facts == *facts);
                let most = |goal: &GoalResult| match goal.bound {
                    GoalBound::WaitAtMost { share, most } if share == wanted => Some(most),
                    _ => None,
                };
                own.filter_map(most).min()
            });
            Some(study)
        };
        subjects.iter().filter_map(study).collect()
    }

    fn new(
        command: &Sim,
        odds: &Odds,
        encounter: &Encounter,
        subject: GoalSubject,
        studies: usize,
    ) -> Option<Self> {
        let (name, unit, target, exact, in_kills) = match subject {
            GoalSubject::Item(item) => {
                let wait = odds.wait(item);
                (
                    item.to_string(),
                    "kills",
                    Target::Items(vec![item]),
                    wait.clone(),
                    wait,
                )
            }
            GoalSubject::Counter(name) => (
                name.to_string(),
                "draws",
                Target::Hit(name),
                odds.counter(name)?.fresh.clone(),
                odds.wait_for_hit(name),
            ),
            _ => return None,
        };
        let table = odds.table();
        let simulation = command
            .rolling
            .simulation(table, encounter, Play::LikeWaits);
        let affordable = simulation.kills_within(work::BUDGET / studies as u64);
        // Nearly all who will ever have it do by then.
        let patience = in_kills
            .quantile(in_kills.chance_by(1 << 50) * (1.0 - 1e-9))
            .unwrap_or(1)
            .max(1);
        let own = table
            .file()
            .sim_defaults()
            .and_then(|defaults| defaults.players)
            .unwrap_or(10_000)
            .min(MAX_PLAYERS);
        let fitting = (affordable as f64 / in_kills.mean.min(patience as f64)) as u64;
        let players = command.players.unwrap_or(if fitting < own.min(30) {
            0
        } else {
            own.min(fitting)
        });

        let seen = work::waits(&simulation, &target, players, patience);
        // Those who gave up on a counter did so at a count of draws that is not known.
        let is_testable = exact.exact && players > 0 && (unit == "kills" || seen.given_up() == 0);
        let until = if seen.given_up() == 0 {
            u64::MAX
        } else {
            patience
        };
        let p_value = is_testable.then(|| (seen.p_value(&exact, until) * studies as f64).min(1.0));
        Some(Self {
            name,
            unit,
            seen,
            exact,
            goals: [None; 3],
            p_value,
        })
    }

    pub fn agrees(&self) -> bool {
        self.p_value.is_none_or(|p| p >= Verdict::FALSE_ALARMS)
    }

    pub fn json(&self) -> Value {
        let [p50, p90, p99, longest] = self.seen_quantiles();
        json!({
            "name": self.name, "unit": self.unit, "players": self.seen.players(), "given_up": self.seen.given_up(),
            "mean": self.seen.mean(), "p50": p50, "p90": p90, "p99": p99, "longest": longest,
            "expected": wait_json(&self.exact), "p_value": self.p_value,
        })
    }

    fn seen_quantiles(&self) -> [Option<u64>; 4] {
        [0.5, 0.9, 0.99, 1.0].map(|share| self.seen.quantile(share))
    }

    fn grid(&self) -> Grid {
        let row = |label: String, mean: String, [p50, p90, p99, worst]: [String; 4]| {
            [label, mean, p50, p90, p99, worst]
        };
        let Wait {
            mean,
            p50,
            p90,
            p99,
            worst,
            exact,
            ..
        } = self.exact;
        let seen = (self.seen.players() > 0).then(|| {
            let mean = self.seen.mean().map_or_else(|| "-".to_owned(), number);
            row(
                counted(self.seen.players(), "player"),
                mean,
                self.seen_quantiles().map(tries),
            )
        });
        let exact = row(
            if exact { "exact" } else { "estimated" }.into(),
            number(mean),
            [p50, p90, p99, worst].map(tries),
        );
        let goals = self.goals.iter().any(Option::is_some).then(|| {
            let [p50, p90, p99] = self.goals.map(|most| or_blank(most.map(grouped)));
            row("goal".into(), String::new(), [p50, p90, p99, String::new()])
        });
        let columns = [
            words(""),
            figure("mean"),
            figure("p50"),
            figure("p90"),
            figure("p99"),
            figure("worst"),
        ];
        Grid::new(columns, [seen, Some(exact), goals].into_iter().flatten())
    }
}

pub fn add_to(page: &mut Page, studies: &[Study]) {
    for study in studies {
        page.section(
            format!("The wait for {}, in {}", study.name, study.unit),
            study.grid(),
        );
        let (players, given_up) = (study.seen.players(), study.seen.given_up());
        if players == 0 {
            page.aside("This wait is too long to simulate unasked. --players N does it anyway.");
        } else if given_up > 0 {
            page.text(format!(
                "{} of the players never got it.",
                percent(given_up as f64 / players as f64)
            ));
        }
        if let Some(p) = study.p_value.filter(|_| !study.agrees()) {
            page.bad(format!(
                "The waits DISAGREE with the odds (p = {}).",
                p_value(p)
            ));
        }
    }
}

pub fn chart(studies: &[Study]) -> Chart {
    let shown = &studies[..studies.len().min(MAX_LINES)];
    let last = shown
        .iter()
        .filter_map(|study| study.exact.quantile(0.999).or(study.exact.p50))
        .max()
        .unwrap_or(100);
    let is_mixed = shown.iter().any(|study| study.unit != shown[0].unit);
    let lines = shown.iter().map(|study| Line {
        name: if is_mixed {
            format!("{} ({})", study.name, study.unit)
        } else {
            study.name.clone()
        },
        points: if study.seen.players() > 0 {
            curve(0, last, |count| study.seen.share_by(count))
        } else {
            Vec::new()
        },
        expected: curve(0, last, |count| study.exact.chance_by(count)),
    });
    let across = shown
        .first()
        .filter(|_| !is_mixed)
        .map_or("kills or draws", |study| study.unit);
    Chart {
        title: "The wait: seen, and exact (dashed)".into(),
        across,
        up: "players who have it",
        lines: lines.collect(),
    }
}
