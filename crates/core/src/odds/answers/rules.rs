//! The odds of each rule of a table.
//!
//! The evaluator keeps its sums for what happens to rules, in place of the items that they drop.
//! A share is then one mean count divided by another, so it follows pity, decks and `with`.

use std::cell::LazyCell;

use serde::Serialize;

use super::figure::Figure;
use crate::{
    Encounter, Table,
    diagnostic::{FilePath, Location},
    odds::{
        asking::{cut_short::CutShort, keys::Key, options::OddsOptions, question::Question},
        kill::{
            figures::{Figures, FiguresByKey},
            one_kill::OneKill,
        },
        math::interval::Interval,
    },
    support::collections::HashMap,
    table::node::{Body, Node, RuleAddress, RuleEvent},
};

/// Fewer than for items, since each of these kills writes a receipt.
const SIMULATED_KILLS: u64 = 20_000;

/// One rule's figures for a kill.
///
/// A rule *happens* when the kill comes to it, its condition holds and its `chance` passes. Its body
/// may still drop nothing.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RuleOdds {
    /// The file that it is written in.
    pub file: FilePath,
    /// Its path of keys in that file, such as `drops[2].pick[0]` or `tables.gems[0]`.
    pub place: String,
    /// The same place, with its line.
    #[serde(skip)]
    pub location: Location,
    /// The chance that it happens at least once.
    pub chance: Figure,
    /// The mean number of times that it happens.
    pub mean: Figure,
    /// For an entry of a `pick`, a `round_table` or a list with `until_hit`: its share of the rolls.
    /// For any other rule: how often it happens when the kill comes to it. Both include pity.
    ///
    /// `None` if the kill never comes that far.
    pub share: Option<Figure>,
    /// Whether it stops happening for good, so that these are the figures of the next kill.
    pub next_kill: bool,
}

/// How likely is each rule of `table` to happen in a kill?
///
/// It assumes what [`Table::odds`] does. The rules come in the order that a kill meets them, with
/// those of nested tables and overlays. A table that is run from several places is listed once,
/// with its total. The tables of props are left out.
///
/// ```
/// # use bevy_loot_core as bevy_loot;
/// # use bevy_loot::{Encounter, Table, analysis};
/// let text = r#"(drops: [(chance: "1/2", pick: [(item: "gem"), (weight: 3, item: "coin")])])"#;
/// let table = Table::parse("chest.loot.ron", text)?;
/// let gem = &analysis::rule_odds(&table, &Encounter::solo())[1];
/// assert_eq!(gem.place, "drops[0].pick[0]");
/// assert_eq!((gem.chance.value, gem.share.unwrap().value), (0.125, 0.25));
/// # Ok::<(), bevy_loot::Diagnostics>(())
/// ```
pub fn rule_odds(table: &Table, encounter: &Encounter) -> Vec<RuleOdds> {
    let options = OddsOptions {
        by_rule: true,
        ..OddsOptions::default().with_simulated_kills(SIMULATED_KILLS)
    };
    let question = Question::new(table, encounter, options);
    let mut nodes = table.nodes();
    nodes.retain(|node| question.survey.listing.rules.contains(&node.address()));
    let family = Family::new(&nodes, &question);
    let long_run = RuleFigures::new(&question, &family);
    let next_kill = LazyCell::new(|| {
        let question = Question::new(table, encounter, options.next_kill());
        RuleFigures::new(&question, &family)
    });

    let mut rules = Vec::new();
    for node in nodes {
        let stops = long_run
            .get(node, RuleEvent::Ran)
            .is_some_and(|found| found.next_kill);
        let figures = if stops { &*next_kill } else { &long_run };
        let location = Location(node.site.clone());
        rules.push(RuleOdds {
            file: location.file(),
            place: location.keys(),
            location,
            chance: figures.chance(node),
            mean: figures.mean(node, RuleEvent::Ran),
            share: figures.share(node),
            next_kill: stops,
        });
    }
    rules
}

/// How the entries of choices are related.
struct Family<'t> {
    /// The choice that each entry is in.
    parents: HashMap<RuleAddress, &'t Node>,
    /// For an entry of an alike item, the entry that is evaluated in its place.
    stand_ins: HashMap<RuleAddress, RuleAddress>,
}

impl<'t> Family<'t> {
    fn new(nodes: &[&'t Node], question: &Question) -> Self {
        let alike = &question.survey.alike;
        let mut parents = HashMap::default();
        let mut stand_ins = HashMap::default();
        for node in nodes {
            let Body::Choice(choice) = &node.body else {
                continue;
            };
            let mut by_item = HashMap::default();
            for entry in &choice.entries {
                parents.insert(entry.address(), *node);
                if let Some(drop) = entry.item().filter(|drop| alike.is_in_class(drop.item)) {
                    by_item.insert(drop.item, entry.address());
                }
            }
            for (item, entry) in &by_item {
                if let Some(first) = by_item.get(&alike.first(*item)) {
                    stand_ins.insert(*entry, *first);
                }
            }
        }
        Self { parents, stand_ins }
    }
}

struct RuleFigures<'a> {
    family: &'a Family<'a>,
    figures: FiguresByKey,
    /// For each choice, the mean number of times that it chose an entry.
    chosen: HashMap<RuleAddress, Figure>,
}

impl<'a> RuleFigures<'a> {
    fn new(question: &Question, family: &'a Family<'a>) -> Self {
        let mut all = Self {
            family,
            figures: OneKill::of(question, CutShort::find(question).as_ref()).figures,
            chosen: HashMap::default(),
        };
        for parent in family.parents.values() {
            if !all.chosen.contains_key(&parent.address()) {
                let entries = parent.body.children().iter();
                let total = sum(entries.map(|entry| all.lasting_mean(entry)));
                all.chosen.insert(parent.address(), total);
            }
        }
        all
    }

    fn get(&self, node: &Node, event: RuleEvent) -> Option<&Figures> {
        let own = node.address();
        let address = self.family.stand_ins.get(&own).unwrap_or(&own);
        self.figures.get(&Key::Rule(*address, event))
    }

    fn chance(&self, node: &Node) -> Figure {
        match self.get(node, RuleEvent::Ran) {
            Some(found) => Figure::new(found.chance, found.chance_interval, found.exact),
            None => Figure::exactly(0.0),
        }
    }

    fn mean(&self, node: &Node, event: RuleEvent) -> Figure {
        match self.get(node, event) {
            Some(found) => Figure::new(found.mean, found.mean_interval, found.exact),
            None => Figure::exactly(0.0),
        }
    }

    /// How often an entry is chosen. One that stops for good takes nothing from the long run.
    fn lasting_mean(&self, entry: &Node) -> Figure {
        match self.get(entry, RuleEvent::Reached) {
            Some(found) if found.next_kill => Figure::exactly(0.0),
            _ => self.mean(entry, RuleEvent::Reached),
        }
    }

    fn share(&self, node: &Node) -> Option<Figure> {
        let reached = self.mean(node, RuleEvent::Reached);
        match self.family.parents.get(&node.address()) {
            Some(parent) if parent.is_round_table() => {
                ratio(reached, self.mean(parent, RuleEvent::Rolled))
            }
            Some(parent) => ratio(reached, self.chosen[&parent.address()]),
            None => ratio(self.mean(node, RuleEvent::Ran), reached),
        }
    }
}

fn sum(figures: impl Iterator<Item = Figure>) -> Figure {
    let mut total = Figure::exactly(0.0);
    for figure in figures {
        total.value += figure.value;
        total.interval.low += figure.interval.low;
        total.interval.high += figure.interval.high;
        total.exact &= figure.exact;
    }
    total
}

/// The share that `part` is of `whole`.
fn ratio(part: Figure, whole: Figure) -> Option<Figure> {
    /// Two sums over the same ways may differ by this much.
    const FLOAT_ERROR: f64 = 1e-14;
    if whole.value == 0.0 {
        return None;
    }
    let mut value = part.value / whole.value;
    if value > 1.0 - FLOAT_ERROR {
        value = 1.0;
    }
    if part.exact && whole.exact {
        return Some(Figure::exactly(value));
    }
    let interval = Interval {
        low: (part.interval.low / whole.interval.high).min(value),
        high: (part.interval.high / whole.interval.low)
            .min(1.0)
            .max(value),
    };
    Some(Figure::new(value, interval, false))
}
