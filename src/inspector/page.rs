//! What the pages say.

use std::sync::Arc;

use bevy::prelude::*;

use super::{
    AnyScript, normal_range, rarity_colour,
    rows::{BAD, DIM, GOOD, PLAIN, Row, WARNING},
    seen::{self, Seen, Tally},
};
use crate::{
    Encounter, ItemId, Odds, Symbol, Table,
    collections::HashMap,
    diagnostic::printable,
    format::percent,
    odds::{OddsOptions, PityOdds, Wait},
    plugin::Loot,
    roll::{Receipt, StepKind},
    state::{Occasion, StockLevel},
};

/// All that the odds page needs, apart from the world.
pub(super) struct Subject {
    table: Table,
    encounter: Encounter,
    options: OddsOptions,
    tally: Tally,
    names: HashMap<ItemId, String>,
    stock: Vec<(Symbol, StockLevel)>,
    clock: f64,
}

/// What one roll of the table is called.
struct Unit {
    one: &'static str,
    name: &'static str,
    plural: &'static str,
}

impl Subject {
    pub(super) fn new(loot: &Loot, seen: &Seen, table: &Table, player: Option<Entity>) -> Self {
        let encounter = seen::encounter(loot, player, seen.last_rolls.get(&table.path()));
        let name = |item| {
            Some((
                item,
                table.item(item).or_else(|| loot.item(item))?.name.clone()?,
            ))
        };
        Self {
            table: table.clone(),
            options: seen::options(loot, table, &encounter, 0),
            encounter,
            tally: seen
                .tallies
                .get(&(table.path(), player))
                .cloned()
                .unwrap_or_default(),
            names: table.items().into_iter().filter_map(name).collect(),
            stock: table
                .pools()
                .into_iter()
                .filter_map(|pool| Some((pool, loot.stock(table, pool)?)))
                .collect(),
            clock: loot.state().clock(),
        }
    }

    pub(super) fn rows(&self) -> Vec<Row> {
        let odds = self.table.odds_with(&self.encounter, self.options);
        let Unit { one, name, plural } = self.unit();
        let count = format!(
            "{} {}",
            self.tally.kills,
            if self.tally.kills == 1 { name } else { plural }
        );
        let titles = [one, "seen", "normal"].map(|title| (title.into(), DIM));
        let mut rows = vec![Row::Columns((AnyScript::new(count), DIM), titles)];
        let mut items = odds
            .items
            .iter()
            .map(|item| item.item)
            .chain(odds.unavailable.iter().copied());
        rows.extend(items.clone().flat_map(|item| self.item(&odds, item)));
        rows.push(Row::Gap);
        rows.push(match self.tally.caveat {
            Some(caveat) => Row::Line(format!("No normal range: {caveat}."), WARNING),
            None => Row::Line(
                format!("Seen: the {plural} that gave it. Normal: what 99% see."),
                DIM,
            ),
        });
        if self.tally.caveat.is_none() && items.any(|item| self.has_moved(&odds, item)) {
            rows.push(Row::Line(
                format!("Some of these {plural} had other odds. The range allows for it."),
                DIM,
            ));
        }
        if !odds.is_exact() {
            rows.push(Row::Line("~ marks a simulated figure.".into(), DIM));
        }
        rows.extend(
            odds.pity
                .iter()
                .flat_map(|counter| pity(&odds, counter, plural)),
        );
        if odds.pity.is_empty()
            && self.encounter.pity(0).is_none()
            && !self.table.counters().is_empty()
        {
            rows.push(Row::Heading("Pity is off".into()));
            rows.push(Row::Line(
                "This player has no Pity, so the plain odds apply.".into(),
                WARNING,
            ));
        }
        rows.extend(
            self.stock
                .iter()
                .flat_map(|(pool, level)| stock(*pool, level, self.clock)),
        );
        rows
    }

    fn unit(&self) -> Unit {
        match self.encounter.occasion {
            Occasion::Death => Unit {
                one: "a kill",
                name: "kill",
                plural: "kills",
            },
            Occasion::Opening => Unit {
                one: "each",
                name: "opening",
                plural: "openings",
            },
        }
    }

    /// Whether an item's chance so far differs from its chance now.
    fn has_moved(&self, odds: &Odds, item: ItemId) -> bool {
        self.tally.kills > 0 && (self.tally.mean_chance(item) - odds.chance(item)).abs() > 1e-9
    }

    fn item(&self, odds: &Odds, item: ItemId) -> Vec<Row> {
        let (found, sighting) = (
            odds.item(item),
            self.tally.items.get(&item).copied().unwrap_or_default(),
        );
        let name = AnyScript::new(printable(
            self.names.get(&item).map_or(&item, String::as_str),
        ))
        .or(printable(&item));
        let chance = found.map_or("not now".into(), |found| {
            format!("{}{}", mark(found.exact), percent(found.chance))
        });
        let can_judge = self.tally.caveat.is_none() && self.tally.kills > 0;
        let range = can_judge.then(|| normal_range(self.tally.kills, self.tally.mean_chance(item)));
        let mut details = Vec::from_iter(found.map(|found| format!("x{}", span(&found.amount))));
        details.extend(
            odds.conditions(item)
                .map(|words| format!("when: {}", printable(words))),
        );

        let dry = self.tally.kills - sighting.latest;
        if dry >= 3 && found.is_some() {
            // Pity ties kills together, and its meter has the true figure.
            let is_plain = odds.pity.is_empty() && can_judge;
            let lasting = is_plain.then(|| (1.0 - self.tally.mean_chance(item)).powf(dry as f64));
            let lasting =
                lasting.map(|share| format!(" ({} last this long)", rough_percent(share)));
            details.push(format!("dry for {dry}{}", lasting.unwrap_or_default()));
        }
        let verdict = match &range {
            Some(range) if sighting.kills < *range.start() => Some("FEWER than normal"),
            Some(range) if sighting.kills > *range.end() => Some("MORE than normal"),
            _ => None,
        };
        details.extend(verdict.map(String::from));
        let seen_colour = if verdict.is_some() {
            BAD
        } else {
            range.as_ref().map_or(PLAIN, |_| GOOD)
        };
        let figures = [
            (chance, found.map_or(DIM, |_| PLAIN)),
            (sighting.kills.to_string(), seen_colour),
            (range.as_ref().map_or("-".into(), span), DIM),
        ];
        let columns = Row::Columns(
            (name, found.map_or(DIM, |found| rarity_colour(found.rarity))),
            figures,
        );
        let details = (!details.is_empty())
            .then(|| Row::Nested(1, details.join(", "), verdict.map_or(DIM, |_| BAD)));
        [columns].into_iter().chain(details).collect()
    }
}

fn mark(is_exact: bool) -> &'static str {
    if is_exact { "" } else { "~" }
}

fn span(range: &std::ops::RangeInclusive<u64>) -> String {
    if range.start() == range.end() {
        range.end().to_string()
    } else {
        format!("{}-{}", range.start(), range.end())
    }
}

fn rough_percent(share: f64) -> String {
    if share < 0.01 {
        "under 1%".into()
    } else {
        format!("{:.0}%", share * 100.0)
    }
}

fn to_go(unit: &str, wait: &Wait) -> Row {
    let worst = wait
        .worst
        .map_or("no guarantee".into(), |worst| format!("{worst} at worst"));
    let mean = if wait.mean.is_finite() {
        format!("{}{:.1} on average", mark(wait.exact), wait.mean)
    } else {
        "may never come".into()
    };
    Row::Line(format!("To go, in {unit}: {mean}, {worst}"), PLAIN)
}

fn pity(odds: &Odds, counter: &PityOdds, rolls: &str) -> Vec<Row> {
    let length = counter
        .fresh
        .worst
        .or(counter.fresh.p99)
        .unwrap_or(1)
        .max(1) as f32;
    let tick = counter
        .soft_start
        .map(|start| start.saturating_sub(1) as f32 / length);
    let rise = counter
        .soft_start
        .map(|start| format!("; it rises from draw {start}"))
        .unwrap_or_default();
    let mut rows = vec![
        Row::Heading(format!("Pity: {}", printable(&counter.name))),
        Row::Meter {
            filled: counter.misses as f32 / length,
            tick,
            colour: WARNING,
        },
        Row::Line(
            format!(
                "Draw {} hits at {}{rise}",
                counter.misses + 1,
                percent(counter.next_chance())
            ),
            PLAIN,
        ),
        to_go("draws", &counter.remaining),
        to_go(rolls, &odds.wait_for_hit(counter.name)),
    ];
    if counter.misses > 0 {
        let share = rough_percent(counter.fresh.chance_to_lack(counter.misses));
        rows.push(Row::Line(
            format!(
                "Misses in a row: {}. Streaks this long: {share}.",
                counter.misses
            ),
            DIM,
        ));
    }
    if counter.owes_featured {
        rows.push(Row::Line(
            "The next hit is sure to be featured.".into(),
            GOOD,
        ));
    }
    rows
}

fn stock(pool: Symbol, level: &StockLevel, clock: f64) -> [Row; 3] {
    let mut line = match level.slice {
        None => "Closed".to_owned(),
        Some(_) if level.slices == 1 => format!("{} left of {}", level.left, level.total),
        Some(slice) => {
            format!(
                "{} left in slice {} of {}, {} in all",
                level.left,
                slice + 1,
                level.slices,
                level.total
            )
        }
    };
    line.extend(
        level
            .next_refill
            .map(|time| format!("; more in {:.0} s", (time - clock).max(0.0).ceil())),
    );
    let in_slice = level.total.div_ceil(level.slices.max(1)).max(1);
    [
        Row::Heading(format!("Stock: {}", printable(&pool))),
        Row::Meter {
            filled: level.left as f32 / in_slice as f32,
            tick: None,
            colour: GOOD,
        },
        Row::Line(line, PLAIN),
    ]
}

pub(super) fn receipt(last: Option<(u64, Arc<Receipt>)>) -> Vec<Row> {
    let Some((roll, receipt)) = last else {
        return vec![
            Row::Heading("Receipt".into()),
            Row::Line("No roll of this table has left one yet.".into(), DIM),
        ];
    };
    let steps = receipt.steps.iter().map(|step| {
        let colour = match step.kind {
            StepKind::Dropped { .. } => GOOD,
            StepKind::Pity { .. } => WARNING,
            StepKind::Rule { .. } => DIM,
            _ => PLAIN,
        };
        // A pity step ends with its counter's move, which the next draw's number shows, and which would wrap.
        let text = step.kind.to_string();
        let short = text
            .rsplit_once(" (counter ")
            .filter(|_| matches!(step.kind, StepKind::Pity { .. }));
        Row::Nested(
            step.depth,
            short.map_or(&*text, |(start, _)| start).into(),
            colour,
        )
    });
    [Row::Heading(format!("Receipt of roll {roll}"))]
        .into_iter()
        .chain(steps)
        .collect()
}
