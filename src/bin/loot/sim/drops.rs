//! The drops that were seen, beside those that were expected.

use bevy_loot::{
    ItemId, Odds,
    sim::{ItemCount, ItemFit, Sample, Tally, Verdict},
};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    figures::{grouped, marked, number, p_value, percent},
    odds::view::or_blank,
    output,
    page::{Grid, Page, figure, words},
    plot::{Chart, Line, MAX_LINES},
};

pub struct Drops<'a> {
    sample: &'a Sample,
    odds: &'a Odds,
    total: Tally,
    verdict: Verdict,
    /// Whether the kills were played as the odds assume, so that the verdict means something.
    is_comparable: bool,
}

#[derive(Serialize)]
struct Row {
    item: ItemId,
    kills: u64,
    stacks: u64,
    amount: serde_json::Number,
    chance: f64,
    mean: f64,
    exact: bool,
    interval: [f64; 2],
    chi_square: Option<f64>,
    p_value: Option<f64>,
}

impl<'a> Drops<'a> {
    pub fn new(sample: &'a Sample, odds: &'a Odds, is_comparable: bool) -> Self {
        let total = sample.total();
        total
            .cut_short
            .inspect(|limit| output::warn(&format!("some kills were cut short at {limit}")));
        Self {
            sample,
            odds,
            total,
            verdict: Verdict::new(sample, odds),
            is_comparable,
        }
    }

    fn rows(&self) -> impl Iterator<Item = Row> {
        self.verdict.items.iter().map(|fit| {
            let (
                ItemCount {
                    kills,
                    stacks,
                    amount,
                    ..
                },
                odds,
            ) = (self.total.item(fit.item), self.odds.item(fit.item));
            let p_value = fit.p_value.filter(|_| self.is_comparable);
            Row {
                item: fit.item,
                kills,
                stacks,
                // Past 2⁶⁴, JSON readers hold it as a float anyway.
                amount: u64::try_from(amount).map_or_else(
                    |_| serde_json::Number::from_f64(amount as f64).expect("it is finite"),
                    Into::into,
                ),
                chance: odds.map_or(0.0, |odds| odds.chance),
                mean: odds.map_or(0.0, |odds| odds.mean),
                exact: odds.is_none_or(|odds| odds.exact),
                interval: fit.interval,
                chi_square: p_value.map(|_| fit.chi_square),
                p_value,
            }
        })
    }

    fn furthest(&self) -> Option<&ItemFit> {
        self.verdict.furthest().filter(|_| self.is_comparable)
    }

    pub fn agrees(&self) -> bool {
        !self.is_comparable || self.verdict.agrees()
    }

    pub fn items_json(&self) -> Value {
        json!(self.rows().collect::<Vec<_>>())
    }

    pub fn verdict_json(&self) -> Value {
        let verdict = |fit: &ItemFit| json!({"agrees": self.agrees(), "p_value": self.verdict.p_value, "furthest": fit.item});
        self.furthest().map(verdict).into()
    }

    pub fn add_to(&self, page: &mut Page) {
        let kills = self.total.kills as f64;
        let rows = self.rows().map(|row| {
            [
                row.item.to_string(),
                grouped(row.kills),
                grouped(row.stacks),
                percent(row.kills as f64 / kills),
                marked(percent(row.chance), row.exact),
                row.interval.map(percent).join(" to "),
                number(self.total.item(row.item).amount as f64 / kills),
                marked(number(row.mean), row.exact),
            ]
        });
        let columns = [
            words("item"),
            figure("kills"),
            figure("stacks"),
            figure("seen"),
            figure("expected"),
            figure("95% interval of seen"),
            figure("mean seen"),
            figure("expected"),
        ];
        page.grid(Grid::new(columns, rows));
        match self.furthest() {
            Some(ItemFit {
                item, chi_square, ..
            }) => {
                let verdict = if self.agrees() { "agree" } else { "DISAGREE" };
                let (chi_square, p) = (number(*chi_square), p_value(self.verdict.p_value));
                let text = format!(
                    "The drops {verdict} with the odds (p = {p}). Furthest out: {item}, chi-square {chi_square}."
                );
                page.verdict(self.agrees(), text);
            }
            None if self.verdict.items.is_empty() => page.text("Nothing dropped."),
            None if self.is_comparable => {
                page.text("No verdict: the odds marked ~ are simulated too.")
            }
            None => page.text(
                "No verdict: the odds are for a first kill, with full stock and nothing owned.",
            ),
        }
    }

    pub fn csv(&self) -> String {
        let rows = self.rows().map(|row| {
            let [low, high] = row.interval;
            let seen = row.kills as f64 / self.total.kills as f64;
            let [seen, chance, low, high, mean] =
                [seen, row.chance, low, high, row.mean].map(|value| value.to_string());
            let [kills, stacks] = [row.kills, row.stacks].map(|count| count.to_string());
            let amount = self.total.item(row.item).amount.to_string();
            [
                row.item.to_string(),
                kills,
                stacks,
                amount,
                seen,
                chance,
                low,
                high,
                mean,
                or_blank(row.p_value),
            ]
        });
        let columns = [
            "item", "kills", "stacks", "amount", "seen", "chance", "low", "high", "mean", "p_value",
        ];
        Grid::new(columns.map(words), rows).csv()
    }

    /// Each item's running share as a part of its odds, so that common and rare items fit one scale.
    pub fn chart(&self, chosen: &[ItemId]) -> Chart {
        let is_shown = |item| chosen.is_empty() || chosen.contains(item);
        let mut items: Vec<_> = self
            .odds
            .items
            .iter()
            .filter(|odds| odds.chance > 0.0 && is_shown(&odds.item))
            .collect();
        items.sort_by(|a, b| a.chance.total_cmp(&b.chance));
        let lines = items.into_iter().take(MAX_LINES).map(|odds| {
            let running = self
                .sample
                .batches
                .iter()
                .scan((0, 0), |(kills, seen), batch| {
                    (*kills, *seen) = (*kills + batch.kills, *seen + batch.item(odds.item).kills);
                    Some((*kills, *seen as f64 / (*kills as f64 * odds.chance)))
                });
            Line {
                name: odds.item.to_string(),
                points: running.collect(),
                expected: vec![(0, 1.0), (self.total.kills, 1.0)],
            }
        });
        let title = format!("Convergence: {}", self.odds.table().name());
        Chart {
            title,
            across: "kills",
            up: "seen, as a share of expected",
            lines: lines.collect(),
        }
    }
}
