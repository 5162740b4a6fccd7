//! The rows of the odds page and of the receipt page.

use std::{ops::RangeInclusive, sync::Arc};

use bevy::prelude::*;
use bevy_loot_core::internal::{EncounterExt, HashMap, OddsExt, printable};

use super::{
    any_script::AnyScript,
    figures::{share_text, wait_text},
    history::{KillHistory, RollHistory},
    memory::{deck_rows, variable_rows},
    rows::{BAD, DIM, GOOD, PLAIN, Row, WARNING, rarity_colour},
};
use crate::{
    Encounter, ItemId, Odds, Symbol, Table,
    analysis::{
        Assumption,
        consistency::{is_consistent, normal_range},
    },
    format::percent,
    odds::{PityOdds, Wait},
    plugin::Loot,
    roll::{Receipt, StepKind},
    state::{DeckLevel, Occasion, StockLevel},
};

/// A copy of everything that the odds page needs, so that a background task can build it.
pub(super) struct OddsPage {
    table: Table,
    encounter: Encounter,
    history: KillHistory,
    names: HashMap<ItemId, String>,
    stock: Vec<(Symbol, StockLevel)>,
    variables: Vec<(Symbol, i64)>,
    decks: Vec<(Symbol, DeckLevel)>,
    clock: f64,
}

impl OddsPage {
    pub(super) fn new(
        loot: &Loot,
        history: &RollHistory,
        table: &Table,
        player: Option<Entity>,
        encounter: &Encounter,
    ) -> Self {
        let history = history.kills.get(&(table.path(), player));
        let name = |item| {
            let info = table.item(item).or_else(|| loot.item(item))?;
            Some((item, info.name.clone()?))
        };
        let level = |pool| Some((pool, loot.stock(table, pool)?));
        let own = encounter.own_memory(0);
        let variable = |name| Some((name, loot.state().variable(table, name, own)?));
        let deck = |name| Some((name, loot.state().deck(table, name, own)?));
        Self {
            table: table.clone(),
            encounter: encounter.clone(),
            history: history.cloned().unwrap_or_default(),
            names: table.items().into_iter().filter_map(name).collect(),
            stock: table.pools().into_iter().filter_map(level).collect(),
            variables: table.variables().into_iter().filter_map(variable).collect(),
            decks: table.decks().into_iter().filter_map(deck).collect(),
            clock: loot.state().clock(),
        }
    }

    pub(super) fn rows(&self, odds: &Odds) -> Vec<Row> {
        let (chance_title, singular, plural) = match self.encounter.occasion {
            Occasion::Death => ("a kill", "kill", "kills"),
            _ => ("each", "opening", "openings"),
        };
        let count = match self.history.kills {
            1 => format!("1 {singular}"),
            count => format!("{count} {plural}"),
        };
        let titles = [chance_title, "seen", "normal"].map(|title| (title.into(), DIM));
        let mut rows = vec![Row::Columns((AnyScript::new(count), DIM), titles)];

        let mut items: Vec<_> = odds.items.iter().map(|item| item.item).collect();
        items.extend(&odds.unavailable);
        let mut have_odds_changed = false;
        for &item in &items {
            let comparison = self.compare(item, items.len());
            if let Some(comparison) = &comparison {
                have_odds_changed |= (comparison.mean_chance - odds.chance(item)).abs() > 1e-9;
            }
            rows.extend(self.item_rows(odds, item, comparison));
        }

        rows.push(Row::Gap);
        rows.push(match self.history.caveat {
            Some(caveat) => Row::line(format!("No normal range: {caveat}."), WARNING),
            None => Row::line(
                format!("Seen: the {plural} that gave it. Normal: what 99% see."),
                DIM,
            ),
        });
        if items.iter().any(|item| odds.round_trip(*item).is_some()) {
            rows.push(Row::line(
                "What variables or decks affect has no range. Use loot audit.",
                DIM,
            ));
        }
        if have_odds_changed {
            let note = format!("Some of these {plural} had other odds. The range allows for it.");
            rows.push(Row::line(note, DIM));
        }
        if !odds.is_exact() {
            rows.push(Row::line("~ marks an estimate from simulated kills.", DIM));
        }
        if let Some(limit) = odds.cut_short {
            rows.push(Row::line(
                format!("Rolls end early: they exceed {limit}."),
                WARNING,
            ));
        }
        let assumptions = Assumption::list(odds, &self.encounter);
        if !assumptions.is_empty() {
            let phrases: Vec<_> = assumptions.iter().map(ToString::to_string).collect();
            let note = format!("The odds assume: {}.", phrases.join("; "));
            rows.push(Row::line(printable(&note), DIM));
        }
        for counter in &odds.pity {
            rows.extend(pity_rows(odds, counter, plural));
        }
        if self.table.dependencies().pity && self.encounter.pity(0).is_none() {
            rows.push(Row::Heading("Pity is off".into()));
            let note = "This player has no Pity, so the plain odds apply.";
            rows.push(Row::line(note, WARNING));
        }
        for (pool, level) in &self.stock {
            rows.extend(stock_rows(*pool, level, self.clock));
        }
        rows.extend(variable_rows(&self.table, &self.variables, self.clock));
        for (name, level) in &self.decks {
            rows.extend(deck_rows(*name, level, self.clock));
        }
        rows
    }

    fn compare(&self, item: ItemId, item_count: usize) -> Option<SeenAndExpected> {
        if self.history.caveat.is_some() || self.history.kills == 0 {
            return None;
        }
        let test = self.history.test(item)?;
        let mean_chance = test.expected() / self.history.kills as f64;
        Some(SeenAndExpected {
            mean_chance,
            normal: normal_range(self.history.kills, mean_chance),
            is_luck: is_consistent(test.p_value(item_count)),
        })
    }

    fn item_rows(
        &self,
        odds: &Odds,
        item: ItemId,
        comparison: Option<SeenAndExpected>,
    ) -> Vec<Row> {
        let item_odds = odds.item(item);
        let seen = self.history.items.get(&item).copied().unwrap_or_default();

        let mut details = Vec::new();
        if let Some(item_odds) = item_odds
            && item_odds.chance > 0.0
        {
            details.push(format!("x{}", range_text(&item_odds.amount)));
        }
        if item_odds.is_some_and(|odds| odds.next_kill) {
            details.push("next kill; it runs out".to_owned());
        }
        if let Some(conditions) = odds.conditions(item) {
            details.push(format!("when: {}", printable(conditions)));
        }
        let dry = self.history.kills - seen.latest;
        if dry >= 3 && item_odds.is_some() {
            let mut streak = format!("dry for {dry}");
            if comparison.is_some()
                && let Some(share) = self.history.streak_chance(item, dry)
            {
                streak += &format!(" ({} last this long)", share_text(share, true));
            }
            details.push(streak);
        }
        let verdict = comparison.as_ref().and_then(|it| it.verdict(seen.kills));
        let (seen_colour, details_colour) = match verdict {
            Some((text, colour)) => {
                details.push(text.to_owned());
                (colour, colour)
            }
            None if comparison.is_some() => (GOOD, DIM),
            None => (PLAIN, DIM),
        };

        let name = self.names.get(&item).map_or(&*item, String::as_str);
        let name = AnyScript::new(printable(name)).or(printable(&item));
        let (name_colour, chance) = match item_odds {
            Some(odds) => (
                rarity_colour(odds.rarity),
                (odds.chance_figure().percent(), PLAIN),
            ),
            None => (DIM, ("not now".to_owned(), DIM)),
        };
        let normal = comparison.map_or("-".to_owned(), |it| range_text(&it.normal));
        let figures = [chance, (seen.kills.to_string(), seen_colour), (normal, DIM)];
        let mut rows = vec![Row::Columns((name, name_colour), figures)];
        if !details.is_empty() {
            rows.push(Row::Indented(1, details.join(", "), details_colour));
        }
        rows
    }
}

/// An item's drops so far, compared with its odds.
struct SeenAndExpected {
    mean_chance: f64,
    normal: RangeInclusive<u64>,
    /// Whether luck explains the count, by the test that `loot audit` uses.
    is_luck: bool,
}

impl SeenAndExpected {
    /// Describes a count that is outside the normal range.
    fn verdict(&self, seen: u64) -> Option<(&'static str, Color)> {
        if self.normal.contains(&seen) {
            return None;
        }
        let is_low = seen < *self.normal.start();
        Some(match (is_low, self.is_luck) {
            (true, true) => ("fewer than normal, but it can be luck", WARNING),
            (false, true) => ("more than normal, but it can be luck", WARNING),
            (true, false) => ("FEWER than normal: not luck", BAD),
            (false, false) => ("MORE than normal: not luck", BAD),
        })
    }
}

fn range_text(range: &RangeInclusive<u64>) -> String {
    if range.start() == range.end() {
        range.end().to_string()
    } else {
        format!("{}-{}", range.start(), range.end())
    }
}

fn wait_row(unit: &str, wait: &Wait) -> Row {
    Row::line(format!("To go, in {unit}: {}", wait_text(wait)), PLAIN)
}

fn pity_rows(odds: &Odds, counter: &PityOdds, roll_unit: &str) -> Vec<Row> {
    let misses = counter.misses;
    let length = counter.fresh.worst.or(counter.fresh.p99);
    let length = length.unwrap_or(1).max(1) as f32;
    let mark = if counter.remaining.exact { "" } else { "~" };
    let next_chance = format!("{mark}{}", percent(counter.next_chance()));
    let mut next_draw = format!("Draw {} hits at {next_chance}", misses.saturating_add(1));
    let mut tick = None;
    if let Some(start) = counter.soft_start {
        next_draw += &format!("; it rises from draw {start}");
        tick = Some(start.saturating_sub(1) as f32 / length);
    }
    let mut rows = vec![
        Row::Heading(format!("Pity: {}", printable(&counter.name))),
        Row::Meter {
            filled: misses as f32 / length,
            tick,
            colour: WARNING,
        },
        Row::line(next_draw, PLAIN),
        wait_row("draws", &counter.remaining),
        wait_row(roll_unit, &odds.wait_for_hit(counter.name)),
    ];
    if misses > 0 {
        let share = share_text(counter.fresh.chance_to_lack(misses), counter.fresh.exact);
        let streak = format!("Draws missed in a row: {misses}. Streaks this long: {share}.");
        rows.push(Row::line(streak, DIM));
    }
    if counter.owes_featured {
        rows.push(Row::line("The next hit is sure to be featured.", GOOD));
    }
    rows
}

fn stock_rows(pool: Symbol, level: &StockLevel, clock: f64) -> [Row; 3] {
    let StockLevel {
        left,
        total,
        slices,
        ..
    } = *level;
    let mut line = match level.slice {
        None => "Closed".to_owned(),
        Some(_) if slices == 1 => format!("{left} left of {total}"),
        Some(slice) => {
            let number = slice + 1;
            format!("{left} left in slice {number} of {slices}, {total} in all")
        }
    };
    if let Some(time) = level.next_refill {
        line += &format!("; more in {:.0} s", (time - clock).max(0.0).ceil());
    }
    let per_slice = total.div_ceil(slices.max(1)).max(1);
    [
        Row::Heading(format!("Stock: {}", printable(&pool))),
        Row::Meter {
            filled: left as f32 / per_slice as f32,
            tick: None,
            colour: GOOD,
        },
        Row::line(line, PLAIN),
    ]
}

pub(super) fn receipt_rows(latest: Option<&(u64, Arc<Receipt>)>) -> Vec<Row> {
    let Some((roll, receipt)) = latest else {
        return vec![
            Row::Heading("Receipt".into()),
            Row::line("This table has no receipt yet.", DIM),
        ];
    };
    let mut rows = vec![Row::Heading(format!("Receipt of roll {roll}"))];
    for step in &receipt.steps {
        let mut text = step.kind.to_string();
        let colour = match step.kind {
            StepKind::Dropped { .. } => GOOD,
            StepKind::Pity { .. } => {
                // The counter's change would wrap the line, and the next draw's number shows it.
                text.truncate(text.rfind(" (counter ").unwrap_or(text.len()));
                WARNING
            }
            StepKind::Rule { .. } => DIM,
            _ => PLAIN,
        };
        rows.push(Row::Indented(step.depth, text, colour));
    }
    rows
}
