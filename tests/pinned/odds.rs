//! Exact odds of the pinned tables. Estimates are not pinned, and may become exact.
//!
//! A line of `fixtures/odds.txt` is a label and its figures, in the order that `figures` gives.

use std::collections::BTreeMap;

use bevy_loot::{
    Odds,
    odds::{ItemOdds, OddsOptions, Wait},
};

use crate::{
    assert_none,
    cases::{self, Case},
    sections,
};

const PINS: &str = include_str!("fixtures/odds.txt");

type Figures = BTreeMap<String, Vec<f64>>;

/// A count that never comes is infinite.
fn count(count: Option<u64>) -> f64 {
    count.map_or(f64::INFINITY, |count| count as f64)
}

fn add_wait(figures: &mut Figures, label: String, wait: &Wait) {
    if wait.exact {
        let mut values = vec![wait.mean, wait.chance_by(3)];
        values.extend([wait.p50, wait.p90, wait.p99, wait.worst].map(count));
        figures.insert(label, values);
    }
}

fn add_item(figures: &mut Figures, label: String, row: &ItemOdds) {
    if row.exact {
        let range = [*row.amount.start() as f64, *row.amount.end() as f64];
        figures.insert(
            label,
            vec![row.chance, row.mean, row.stacks, range[0], range[1]],
        );
    }
}

fn add_items(figures: &mut Figures, odds: &Odds) {
    for row in &odds.items {
        add_item(figures, format!("item {}", row.item), row);
    }
    // The label catches an item that is added or moved.
    if odds.is_exact() {
        let items: Vec<_> = odds.items.iter().map(|row| row.item.as_str()).collect();
        figures.insert(
            format!("value of {}", items.join(",")),
            vec![odds.mean_value],
        );
    }
}

fn add_rarities_and_pity(figures: &mut Figures, odds: &Odds) {
    for row in odds.rarities.iter().filter(|row| row.exact) {
        figures.insert(
            format!("rarity {}", row.rarity),
            vec![row.chance, row.mean, row.stacks],
        );
    }
    for row in odds.pity.iter().filter(|row| row.exact) {
        let name = row.name;
        figures.insert(
            format!("pity {name}"),
            vec![row.rate, row.draws_per_kill, row.next_chance()],
        );
        add_wait(figures, format!("fresh {name}"), &row.fresh);
        add_wait(figures, format!("remaining {name}"), &row.remaining);
        if let Some(wait) = &row.fresh_featured {
            add_wait(figures, format!("fresh featured {name}"), wait);
        }
        if let Some(wait) = &row.remaining_featured {
            add_wait(figures, format!("remaining featured {name}"), wait);
        }
    }
}

/// The exact figures of one question about a table.
pub fn figures(case: &Case, question: &str) -> Figures {
    let odds_with = |options: OddsOptions| {
        case.table
            .odds_with(&case.encounter, options.with_simulated_kills(10))
    };
    let mut figures = Figures::new();
    match question {
        "long-run" => {
            let odds = odds_with(OddsOptions::default());
            add_items(&mut figures, &odds);
            add_rarities_and_pity(&mut figures, &odds);
        }
        "next-kill" => add_items(&mut figures, &odds_with(OddsOptions::default().next_kill())),
        "bestiary" => add_items(
            &mut figures,
            &odds_with(OddsOptions::bestiary().after_kills(4)),
        ),
        "outcomes" => {
            for row in &odds_with(OddsOptions::default().by_outcome()).outcomes {
                let rarity = row.rarity.map_or("", |rarity| rarity.as_str());
                let label = format!("{}/{rarity} {:?}", row.item, row.amount);
                add_item(&mut figures, label, row);
            }
        }
        "waits" => {
            let odds = odds_with(OddsOptions::default());
            for item in ["a", "b", "c", "g", "star", "i0"] {
                if case.table.items().contains(&item.into()) {
                    add_wait(&mut figures, format!("item {item}"), &odds.wait(item));
                }
            }
            if odds.rarity("gold").is_some() {
                add_wait(
                    &mut figures,
                    "rarity gold".to_owned(),
                    &odds.wait_for_rarity("gold"),
                );
            }
            for counter in case.table.counters() {
                add_wait(
                    &mut figures,
                    format!("hit {counter}"),
                    &odds.wait_for_hit(counter),
                );
            }
        }
        "goals" => {
            for (index, goal) in case.table.goals().iter().enumerate() {
                if goal.exact {
                    let measured = goal.measured.unwrap_or(f64::INFINITY);
                    figures.insert(format!("goal {index}"), vec![measured, goal.is_met.into()]);
                }
            }
        }
        _ => panic!("unknown question {question}"),
    }
    figures
}

/// Allows for sums that are made in another order. The fixture has 11 significant digits.
fn is_close(released: f64, found: f64) -> bool {
    let tolerance = 1e-9 * released.abs() + 1e-14;
    released == found || (released.is_finite() && (released - found).abs() <= tolerance)
}

#[test]
fn exact_odds_are_the_released_ones() {
    let cases: BTreeMap<_, _> = cases::all().map(|case| (case.name.clone(), case)).collect();
    let mut differences = Vec::new();
    for (title, lines) in sections::parse(PINS) {
        let (name, question) = title.split_once(' ').unwrap();
        let figures = figures(&cases[name], question);
        for line in lines {
            let (label, numbers) = line.split_once(": ").unwrap();
            let released: Vec<f64> = numbers
                .split(' ')
                .map(|text| text.parse().unwrap())
                .collect();
            let found = match figures.get(label) {
                Some(found) => {
                    assert_eq!(released.len(), found.len(), "{title}, {label}");
                    if released.iter().zip(found).all(|(a, b)| is_close(*a, *b)) {
                        continue;
                    }
                    format!("{found:?}")
                }
                None => "no exact figure".to_owned(),
            };
            differences.push(format!(
                "table {name}, {question}, {label}\n  released: {released:?}\n  found:    {found}"
            ));
        }
    }
    assert_none(&differences);
}
