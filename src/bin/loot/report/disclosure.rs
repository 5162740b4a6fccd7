//! One table, for players.

use std::ops::RangeInclusive;

use bevy_loot::{
    ItemId, Odds, Rarity, Symbol,
    odds::{ItemOdds, OddsOptions, PityOdds},
};
use serde::Serialize;

use super::{Section, Subject, name_of};
use crate::{
    args::facts_in_words,
    figures::{counted, duration, grouped, marked, number, one_in, percent, range},
    odds::view::or_blank,
    page::{Grid, Page, figure, words},
};

pub const NOTES: &[&str] = &[
    "A chance is that of getting at least one, each time that a source is defeated or opened. Several rewards can come \
     at once, or none, so the chances need not add up to 100%.",
    "Percentages are rounded to at least four significant figures. The game uses the unrounded values.",
];

#[derive(Serialize)]
pub struct Disclosure {
    name: String,
    outcomes: Vec<Reward>,
    counters: Vec<Counter>,
    /// Stock limits, and whatever else the figures depend on.
    terms: Vec<String>,
}

#[derive(Serialize)]
struct Reward {
    item: String,
    rarity: Option<Rarity>,
    amount: Option<RangeInclusive<u64>>,
    chance: f64,
    /// Where there is pity: the chance with fresh counters.
    first_chance: Option<f64>,
    exact: bool,
    when: Option<String>,
}

#[derive(Serialize)]
struct Counter {
    name: Symbol,
    steps: Vec<PityStep>,
    terms: Vec<String>,
}

/// Draws with one chance. Without a `last`, all later ones too.
#[derive(Serialize)]
struct PityStep {
    first: u64,
    last: Option<u64>,
    chance: f64,
}

/// A percentage that keeps its trailing zeros, to show four significant figures.
fn precise(chance: f64) -> String {
    let digits = percent(chance).replace('%', "");
    let missing = 4usize.saturating_sub(digits.replace('.', "").trim_start_matches('0').len());
    let point = if missing > 0 && !digits.contains('.') {
        "."
    } else {
        ""
    };
    if chance == 0.0 || chance == 1.0 {
        digits + "%"
    } else {
        format!("{digits}{point}{}%", "0".repeat(missing))
    }
}

fn item_name(odds: &Odds, item: ItemId) -> String {
    odds.table()
        .item(item)
        .and_then(|info| info.name.clone())
        .unwrap_or_else(|| item.to_string())
}

fn listed(names: impl IntoIterator<Item = String>) -> String {
    names.into_iter().collect::<Vec<_>>().join(", ")
}

impl Disclosure {
    pub fn new(subject: &Subject<'_>) -> Self {
        let (odds, table) = (&subject.odds, subject.odds.table());
        let first_kill = OddsOptions::default().by_outcome().next_kill();
        let fresh =
            (!odds.pity.is_empty()).then(|| table.odds_with(&subject.encounter, first_kill));
        let when = |item| odds.conditions(item).map(str::to_owned);
        let possible = odds.outcomes.iter().map(|outcome| {
            let is_alike =
                |other: &&ItemOdds| (other.item, other.rarity) == (outcome.item, outcome.rarity);
            let is_alone = fresh.is_none() || odds.outcomes.iter().filter(is_alike).count() == 1;
            let is_same =
                |other: &&ItemOdds| is_alike(other) && (is_alone || other.amount == outcome.amount);
            let first = fresh
                .as_ref()
                .map(|fresh| fresh.outcomes.iter().find(is_same));
            Reward {
                item: outcome.name().to_owned(),
                rarity: outcome.rarity,
                amount: Some(outcome.amount.clone()),
                chance: outcome.chance,
                first_chance: first.map(|first| first.map_or(0.0, |first| first.chance)),
                exact: outcome.exact && first.flatten().is_none_or(|first| first.exact),
                when: when(outcome.item),
            }
        });
        // A simulation may have missed an item that can drop.
        let unseen = odds
            .items
            .iter()
            .filter(|item| !item.exact && item.chance == 0.0)
            .map(|item| (item.item, false));
        let absent = unseen
            .chain(odds.unavailable.iter().map(|item| (*item, true)))
            .map(|(item, exact)| Reward {
                item: item_name(odds, item),
                rarity: table.item(item).and_then(|info| info.rarity),
                amount: None,
                chance: 0.0,
                first_chance: None,
                exact,
                when: when(item),
            });
        let outcomes: Vec<_> = possible.chain(absent).collect();

        let mut terms: Vec<_> = table
            .pools()
            .into_iter()
            .filter_map(|pool| stock_limit(odds, pool))
            .collect();
        let (carried, facts) = (table.carried(), &subject.encounter.world);
        let is_first_time =
            carried.kills && facts.get("kills").is_none() && facts.get("first_kill").is_none();
        let caveats = [
            (carried.stock, "The chances hold while stock lasts."),
            (
                carried.owned,
                "Some items that you already own do not drop again. The chances are for a player who owns none.",
            ),
            (
                is_first_time,
                "The chances are for your first time, and differ later.",
            ),
            (
                !odds.unavailable.is_empty(),
                "A reward at 0% needs its condition. When that holds, other chances may differ too.",
            ),
            (
                !odds.skipped_rules.is_empty(),
                "The game gives further rewards by rules that are not listed here.",
            ),
            (
                outcomes.iter().any(|reward| !reward.exact),
                "A chance marked ~ is estimated by simulation.",
            ),
        ];
        terms.extend(
            caveats
                .into_iter()
                .filter(|(holds, _)| *holds)
                .map(|(_, caveat)| caveat.to_owned()),
        );
        terms.extend(
            (!facts.is_empty()).then(|| format!("The chances are for {}.", facts_in_words(facts))),
        );
        let counters = odds
            .pity
            .iter()
            .map(|counter| Counter::new(subject, counter))
            .collect();
        Self {
            name: name_of(table),
            outcomes,
            counters,
            terms,
        }
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::json!(self)
    }

    pub fn section(self) -> Section {
        let mut page = Page::default();
        page.title(&self.name);
        let rows = self.outcomes.iter().map(|reward| {
            let [item, rarity, amount, chance, first, when] = reward.cells();
            [
                item,
                chance,
                rarity,
                amount,
                if reward.exact {
                    one_in(reward.chance)
                } else {
                    String::new()
                },
                first,
                when,
            ]
        });
        let chance = figure(if self.counters.is_empty() {
            "chance"
        } else {
            "chance, with guarantees"
        });
        let columns = [
            words("item"),
            chance,
            words("rarity"),
            figure("amount"),
            figure("odds"),
            figure("first try"),
            words("condition"),
        ];
        page.grid(Grid::new(columns, rows));
        self.terms.iter().for_each(|term| page.text(term));
        for counter in &self.counters {
            page.heading(format!("Counter: {}", counter.name));
            counter.terms.iter().for_each(|term| page.text(term));
            let rows = counter
                .steps
                .iter()
                .map(|step| [step.draws(), precise(step.chance)]);
            page.grid(Grid::new(
                [words("draw since the last hit"), figure("chance of a hit")],
                rows,
            ));
        }
        Section {
            name: self.name,
            page,
        }
    }
}

impl Reward {
    fn cells(&self) -> [String; 6] {
        [
            self.item.clone(),
            or_blank(self.rarity),
            or_blank(self.amount.as_ref().map(range)),
            marked(precise(self.chance), self.exact),
            or_blank(
                self.first_chance
                    .map(|chance| marked(precise(chance), self.exact)),
            ),
            or_blank(self.when.as_ref()),
        ]
    }
}

impl PityStep {
    fn draws(&self) -> String {
        self.last.map_or_else(
            || format!("{} and later", grouped(self.first)),
            |last| range(&(self.first..=last)),
        )
    }
}

impl Counter {
    fn new(subject: &Subject<'_>, counter: &PityOdds) -> Self {
        const MAX_STEPS: usize = 1000;
        let (sure_at, mut steps, mut terms) = (counter.sure_at(), Vec::new(), Vec::new());
        let mut next = Some(1);
        while let Some(first) = next.filter(|_| steps.len() < MAX_STEPS) {
            let rises_at = counter
                .soft_start
                .map(|soft_start| soft_start.max(first + 1));
            next = rises_at
                .into_iter()
                .chain(sure_at)
                .min()
                .filter(|_| sure_at != Some(first));
            let last = if sure_at == Some(first) {
                sure_at
            } else {
                next.map(|next| next - 1)
            };
            steps.push(PityStep {
                first,
                last,
                chance: counter.chance_on(first),
            });
        }

        let library = &subject.project.library;
        let defined = library.files().find_map(|file| {
            library
                .file(file)?
                .document()
                .pity
                .get(counter.name.as_str())
        });
        terms.extend(defined.and_then(|defined| {
            let items = defined.items.as_ref().map(|items| {
                listed(
                    items
                        .iter()
                        .map(|item| item_name(&subject.odds, item.into())),
                )
            });
            let rarity = defined
                .rarity
                .as_ref()
                .map(|rarity| format!("Any reward of the rarity {rarity} is a hit."));
            rarity.or(items.map(|items| format!("Any of these is a hit: {items}.")))
        }));
        let (draws, rate) = (
            number(counter.draws_per_kill),
            marked(precise(counter.rate), counter.exact),
        );
        terms.push(format!(
            "Each try makes {draws} {}. Overall, {rate} of draws hit.",
            if draws == "1" { "draw" } else { "draws" }
        ));
        if let Some(draw) = next {
            let step = precise(counter.chance_on(draw) - counter.chance_on(draw - 1));
            terms.push(format!(
                "Past the draws that are listed, the chance goes on rising by {step} a draw."
            ));
        }
        terms.push(match (counter.fresh.worst, sure_at) {
            (Some(worst), _) => format!("A hit is guaranteed within {}.", counted(worst, "draw")),
            (None, Some(draw)) => format!(
                "A hit is due on draw {}, and stays due until it comes.",
                grouped(draw)
            ),
            (None, None) => "No draw is guaranteed to hit.".to_owned(),
        });
        if counter.fresh.worst != sure_at
            || (counter.fresh.chance_by(1) - counter.chance_on(1)).abs() > 1e-12
        {
            terms.push("A hit of a higher counter on the same draw comes first.".to_owned());
        }
        if let Some(chance) = counter.featured_chance {
            let featured = subject.odds.table().featured_items(counter.name);
            terms.push(format!(
                "Featured: {}.",
                listed(
                    featured
                        .into_iter()
                        .map(|item| item_name(&subject.odds, item))
                )
            ));
            let worst = counter.fresh_featured.as_ref().and_then(|wait| wait.worst);
            let within =
                or_blank(worst.map(|worst| {
                    format!(" So one is guaranteed within {}.", counted(worst, "draw"))
                }));
            terms.push(format!(
                "A hit is a featured reward with a chance of {}. After one that is not, the next is.{within}",
                precise(chance)
            ));
        }
        let others = listed(counter.reset_by.iter().map(Symbol::to_string));
        let others = if others.is_empty() {
            others
        } else {
            format!(", and after a hit of {others}")
        };
        terms.push(format!("The count restarts after a hit{others}."));
        Self {
            name: counter.name,
            steps,
            terms,
        }
    }
}

fn stock_limit(odds: &Odds, name: Symbol) -> Option<String> {
    let (pool, items) = (
        odds.table().pool_definition(name)?,
        odds.table().pool_items(name),
    );
    let items = listed(items.into_iter().map(|item| item_name(odds, item)));
    let mut text = format!(
        "Stock limit on {items}: {} in all, shared by every player",
        grouped(pool.total)
    );
    if let Some((slices, seconds)) = pool.slices.zip(pool.slice_seconds) {
        text += &format!(
            ", spread over {} of {}",
            counted(slices, "period"),
            duration(seconds)
        );
        text += if pool.carry_over == Some(true) {
            ". Leftovers pass to the next period"
        } else {
            ". Leftovers are lost"
        };
    }
    text.extend(
        pool.start
            .filter(|start| *start > 0.0)
            .map(|start| format!(". It opens after {} on the game's clock", duration(start))),
    );
    text.extend(
        pool.repeat_seconds
            .map(|seconds| format!(". It starts again every {}", duration(seconds))),
    );
    let sold_out = if pool.redraw == Some(true) {
        "other rewards take its share of a draw"
    } else {
        "it does not drop"
    };
    Some(format!("{text}. While it is sold out, {sold_out}."))
}

/// One flat sheet, where `kind` says what each row is.
pub fn csv(disclosures: &[Disclosure]) -> String {
    let mut rows = Vec::new();
    let sentence = |table: &str, kind: &str, name: &str, text: &str| {
        [table, kind, name, "", "", "", "", "", text].map(str::to_owned)
    };
    for Disclosure {
        name: table,
        outcomes,
        counters,
        terms,
    } in disclosures
    {
        rows.extend(outcomes.iter().map(|reward| {
            let [item, rarity, amount, chance, first, when] = reward.cells();
            [
                table.clone(),
                "outcome".into(),
                item,
                rarity,
                amount,
                String::new(),
                chance,
                first,
                when,
            ]
        }));
        rows.extend(terms.iter().map(|term| sentence(table, "term", "", term)));
        for Counter { name, steps, terms } in counters {
            rows.extend(
                terms
                    .iter()
                    .map(|term| sentence(table, "guarantee", name, term)),
            );
            rows.extend(steps.iter().map(|step| {
                [
                    table,
                    "pity_step",
                    name,
                    "",
                    "",
                    &step.draws(),
                    &precise(step.chance),
                    "",
                    "",
                ]
                .map(str::to_owned)
            }));
        }
    }
    rows.extend(NOTES.iter().map(|note| sentence("", "note", "", note)));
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
