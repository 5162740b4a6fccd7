//! Renders a disclosure for players.

use bevy_loot_core::{
    analysis::{DisclosedReward, Disclosure, PityStep},
    internal::text::{grouped, padded_percent, range},
};

use super::document::ReportSection;
use crate::render::{
    figures::{one_in, or_blank},
    page::{Grid, figure, words},
};

pub fn section(disclosure: &Disclosure) -> ReportSection {
    let mut section = ReportSection::new(&disclosure.name);
    let page = &mut section.page;
    let rows = disclosure.outcomes.iter().map(|reward| {
        let [item, rarity, amount, chance, first, when] = reward_cells(reward);
        let odds = or_blank(reward.exact.then(|| one_in(reward.chance)));
        [item, chance, rarity, amount, odds, first, when]
    });
    let chance = if disclosure.counters.is_empty() {
        "chance"
    } else {
        "chance, with guarantees"
    };
    let columns = [
        words("item"),
        figure(chance),
        words("rarity"),
        figure("amount"),
        figure("odds"),
        figure("first try"),
        words("condition"),
    ];
    page.grid(Grid::new(columns, rows));
    for term in &disclosure.terms {
        page.text(term);
    }
    for counter in &disclosure.counters {
        page.heading(format!("Counter: {}", counter.name));
        for term in &counter.terms {
            page.text(term);
        }
        let columns = [words("draw since the last hit"), figure("chance of a hit")];
        page.grid(Grid::new(columns, counter.steps.iter().map(step_cells)));
    }
    section
}

/// One flat sheet. The `kind` column says what each row is.
pub fn csv(disclosures: &[Disclosure]) -> String {
    let sentence = |table: &str, kind: &str, name: &str, text: &str| {
        [table, kind, name, "", "", "", "", "", text].map(str::to_owned)
    };
    let mut rows = Vec::new();
    for disclosure in disclosures {
        let table = disclosure.name.as_str();
        for reward in &disclosure.outcomes {
            let [item, rarity, amount, chance, first, when] = reward_cells(reward);
            let row = [
                table, "outcome", &item, &rarity, &amount, "", &chance, &first, &when,
            ];
            rows.push(row.map(str::to_owned));
        }
        for term in &disclosure.terms {
            rows.push(sentence(table, "term", "", term));
        }
        for counter in &disclosure.counters {
            let name = counter.name.as_str();
            for term in &counter.terms {
                rows.push(sentence(table, "guarantee", name, term));
            }
            for [draws, chance] in counter.steps.iter().map(step_cells) {
                let row = [table, "pity_step", name, "", "", &draws, &chance, "", ""];
                rows.push(row.map(str::to_owned));
            }
        }
    }
    for note in Disclosure::NOTES {
        rows.push(sentence("", "note", "", note));
    }
    let columns = [
        "table",
        "kind",
        "name",
        "rarity",
        "amount",
        "draw",
        "chance",
        "first_try",
        "text",
    ];
    Grid::new(columns.map(words), rows).csv()
}

fn reward_cells(reward: &DisclosedReward) -> [String; 6] {
    [
        reward.item.clone(),
        or_blank(reward.rarity),
        or_blank(reward.amount.as_ref().map(range)),
        padded_percent(reward.chance),
        or_blank(reward.first_chance.map(padded_percent)),
        or_blank(reward.when.as_ref()),
    ]
}

fn step_cells(step: &PityStep) -> [String; 2] {
    let draws = match step.last {
        Some(last) => range(&(step.first..=last)),
        None => format!("{} and later", grouped(step.first)),
    };
    [draws, padded_percent(step.chance)]
}
