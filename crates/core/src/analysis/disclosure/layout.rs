//! Lays a disclosure out as headings, paragraphs and tables that are narrow enough for a phone.

use super::{
    result::{
        AmountWords, DisclosedCase, DisclosedChance, DisclosedSection, Disclosure, DisclosurePart,
    },
    words::{Words, say},
};
use crate::support::{
    collections::{IndexMap, IndexSet},
    text::capitalized,
};

/// With more rewards than this, each case gets a table of its own.
const MAX_COLUMNS: usize = 3;

pub(super) fn page(disclosure: &Disclosure, words: &Words<'_>) -> Vec<DisclosurePart> {
    let mut page = Vec::new();
    if !disclosure.terms.is_empty() {
        page.push(DisclosurePart::Heading(say!(words, "rules_heading")));
        page.extend(disclosure.terms.iter().cloned().map(DisclosurePart::Text));
    }
    page.push(DisclosurePart::Heading(say!(words, "chances_heading")));
    page.extend(disclosure.assumes.iter().cloned().map(DisclosurePart::Text));
    add_rewards(&mut page, disclosure, words);
    for section in &disclosure.sections {
        page.push(DisclosurePart::Heading(section.title.clone()));
        page.extend(section.terms.iter().cloned().map(DisclosurePart::Text));
        add_cases(&mut page, section, words);
    }
    page
}

fn table(columns: Vec<String>, rows: Vec<Vec<String>>) -> DisclosurePart {
    let columns = columns.iter().map(|own| capitalized(own)).collect();
    DisclosurePart::Table { columns, rows }
}

fn with_amount(words: &Words<'_>, reward: &str, amount: &str) -> String {
    if amount.is_empty() || amount == "1" {
        return reward.to_owned();
    }
    words.with_amount(reward, amount)
}

fn add_rewards(page: &mut Vec<DisclosurePart>, disclosure: &Disclosure, words: &Words<'_>) {
    let has_history = disclosure
        .outcomes
        .iter()
        .any(|own| own.first_chance.is_some());
    let keys = if has_history {
        ["column_reward", "column_first", "column_average"]
    } else {
        ["column_reward", "column_chance", "column_odds"]
    };
    let row = |name: String, chance: Option<f64>, first: Option<f64>| {
        let shown = chance.map(|own| words.percent(own)).unwrap_or_default();
        let one_in = |chance: f64| say!(words, "one_in", count = words.rough(1.0 / chance));
        let odds = chance.filter(|own| *own > 0.0 && *own <= 0.5).map(one_in);
        match first {
            Some(first) if chance == Some(0.0) => {
                vec![name, words.percent(first), say!(words, "average_stops")]
            }
            Some(first) => vec![name, words.percent(first), shown],
            None => vec![name, shown, odds.unwrap_or_default()],
        }
    };
    let is_open = |chance: &Option<f64>| chance.is_some_and(|own| own < 1.0);
    let totals = disclosure.rarities.iter();
    let totals = totals.filter(|own| is_open(&own.chance) || is_open(&own.first_chance));
    let totals = totals.map(|own| {
        let name = say!(words, "any_of_rarity", rarity = words.id(&own.rarity));
        row(name, own.chance, own.first_chance)
    });
    let mut rows: Vec<_> = totals.collect();
    let mut later: IndexMap<&str, IndexSet<String>> = IndexMap::default();
    for own in &disclosure.outcomes {
        let mut name = own.name.clone();
        if let Some(rarity) = own.rarity {
            name = say!(
                words,
                "reward_at_rarity",
                reward = name,
                rarity = words.id(&rarity)
            );
        }
        if let Some(when) = &own.when {
            later.entry(when).or_default().insert(name.clone());
        }
        if own.chance > Some(0.0) || own.first_chance > Some(0.0) {
            let name = with_whole_amount(words, &name, &own.amount_words, has_history);
            rows.push(row(name, own.chance, own.first_chance));
        }
    }
    page.push(table(keys.map(|key| say!(words, key)).into(), rows));
    let key = if has_history {
        "chances_later"
    } else {
        "chances_elsewhere"
    };
    for (situation, names) in later {
        let rewards = words.list("list_or", names);
        let sentence = say!(words, key, rewards = rewards, situation = situation);
        page.push(DisclosurePart::Text(sentence));
    }
}

fn with_whole_amount(
    words: &Words<'_>,
    reward: &str,
    amount: &AmountWords,
    is_first: bool,
) -> String {
    let reward = with_amount(words, reward, &amount.stack);
    match &amount.mean {
        Some(mean) if is_first => {
            say!(words, "reward_repeated_first", reward = reward, mean = mean)
        }
        Some(mean) => say!(words, "reward_repeated", reward = reward, mean = mean),
        None => reward,
    }
}

/// One or more rewards, with their figures in each case.
struct Column<'d> {
    names: Vec<String>,
    cells: Vec<Vec<&'d DisclosedChance>>,
}

impl Column<'_> {
    fn name(&self, words: &Words<'_>) -> String {
        match &self.names[..] {
            [name] => name.clone(),
            names => say!(
                words,
                "each_of",
                rewards = words.commas(names.iter().cloned())
            ),
        }
    }

    /// The amount, if it is the same in every case.
    fn amount(&self) -> Option<&str> {
        let figures = self.cells.iter().flatten().filter(|own| own.chance > 0.0);
        let amounts: IndexSet<_> = figures.map(|own| own.amount_words.stack.as_str()).collect();
        (amounts.len() <= 1).then(|| amounts.first().copied().unwrap_or_default())
    }

    fn cell(&self, words: &Words<'_>, case: usize) -> String {
        let possible = || self.cells.iter().flatten().filter(|own| own.chance > 0.0);
        let figure = |own: &&DisclosedChance| {
            let chance = words.percent(own.chance);
            let AmountWords { stack, mean } = &own.amount_words;
            let differs_only_in_mean = |other: &&DisclosedChance| {
                words.percent(other.chance) == chance && other.amount_words.mean != *mean
            };
            match mean {
                _ if own.chance == 0.0 => chance,
                _ if self.amount().is_none() => {
                    say!(words, "chance_with_amount", chance = chance, amount = stack)
                }
                Some(mean) if possible().any(differs_only_in_mean) => {
                    say!(words, "chance_with_mean", chance = chance, mean = mean)
                }
                _ => chance,
            }
        };
        words.commas(self.cells[case].iter().map(figure))
    }
}

/// Rewards that have the same figures in every case share a column, if there are many.
fn columns<'d>(cases: &'d [DisclosedCase], words: &Words<'_>) -> Vec<Column<'d>> {
    let mut by_name: IndexMap<&str, Vec<Vec<&DisclosedChance>>> = IndexMap::default();
    for (index, case) in cases.iter().enumerate() {
        for figure in &case.chances {
            let cells = by_name.entry(&figure.name);
            cells.or_insert_with(|| vec![Vec::new(); cases.len()])[index].push(figure);
        }
    }
    let is_crowded = by_name.len() > MAX_COLUMNS;
    let mut columns: IndexMap<_, Column<'d>> = IndexMap::default();
    for (name, cells) in by_name {
        let shown = |own: &&DisclosedChance| (words.percent(own.chance), own.amount_words.clone());
        let figures: Vec<_> = cells.iter().flatten().map(shown).collect();
        let key = (figures, (!is_crowded).then_some(name));
        let names = Vec::new();
        let column = columns.entry(key).or_insert(Column { names, cells });
        column.names.push(name.to_owned());
    }
    columns.into_values().collect()
}

fn add_cases(page: &mut Vec<DisclosurePart>, section: &DisclosedSection, words: &Words<'_>) {
    let cases = &section.cases;
    let mut figures = cases.iter().flat_map(|case| &case.chances);
    if figures.any(|own| own.among.is_some()) {
        for case in cases {
            if !case.when.is_empty() {
                let lead = say!(words, "props_differ", situation = case.when);
                page.push(DisclosurePart::Text(capitalized(&lead)));
            }
            let row = |own: &DisclosedChance| vec![own.name.clone(), words.percent(own.chance)];
            let heads = ["column_property", "column_chance"].map(|key| say!(words, key));
            page.push(table(heads.into(), case.chances.iter().map(row).collect()));
        }
        return;
    }
    let columns = columns(cases, words);
    let is_narrow = columns.iter().all(|own| own.names.len() <= MAX_COLUMNS);
    if columns.len() <= MAX_COLUMNS && is_narrow {
        let head =
            |own: &Column<'_>| with_amount(words, &own.name(words), own.amount().unwrap_or(""));
        let heads = [say!(words, "column_when")]
            .into_iter()
            .chain(columns.iter().map(head));
        let row = |(index, case): (usize, &DisclosedCase)| {
            let cells = columns.iter().map(|own| own.cell(words, index));
            [capitalized(&case.when)].into_iter().chain(cells).collect()
        };
        page.push(table(
            heads.collect(),
            cases.iter().enumerate().map(row).collect(),
        ));
        return;
    }
    for (index, case) in cases.iter().enumerate() {
        let mut rows = Vec::new();
        for column in &columns {
            for figure in &column.cells[index] {
                let name =
                    with_whole_amount(words, &column.name(words), &figure.amount_words, false);
                rows.push(vec![name, words.percent(figure.chance)]);
            }
        }
        page.push(table(
            vec![case.when.clone(), say!(words, "column_chance")],
            rows,
        ));
    }
}
