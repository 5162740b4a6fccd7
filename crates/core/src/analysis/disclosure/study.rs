//! One table while its disclosure is written: its rules, its words, and the odds found so far.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use super::{
    dial::{Change, changed},
    reach::{Input, Reach, formula_inputs},
    result::{DisclosureError, ImpreciseDisclosure},
    roll_odds::RollOdds,
    sharing::SharedProgress,
    words::{Words, say},
};
use crate::{
    ItemId, Symbol, Table,
    diagnostic::Problem,
    formula::Formula,
    memory::Per,
    odds::{
        Figure, Interval, OddsOptions, StackFilter, answers::one_state::Situation,
        asking::keys::Key,
    },
    support::{
        collections::{HashMap, IndexSet},
        text::capitalized,
    },
    table::node::{self, Node, RuleEvent},
};

pub(super) type Worded<T> = Result<T, DisclosureError>;

pub(super) struct Study<'t> {
    pub(super) table: &'t Table,
    pub(super) words: Words<'t>,
    pub(super) reach: Reach<'t>,
    pub(super) nodes: Vec<&'t Node>,
    /// A new player's situation.
    pub(super) start: Situation,
    shared: &'t SharedProgress,
    terms: RefCell<IndexSet<String>>,
    known: RefCell<HashMap<Situation, Rc<RollOdds>>>,
}

impl<'t> Study<'t> {
    pub(super) fn new(
        table: &'t Table,
        start: Situation,
        words: Words<'t>,
        shared: &'t SharedProgress,
    ) -> Self {
        let lists = OddsOptions::default().lists(table, &start.encounter);
        let lists: Vec<_> = lists.map(|(rules, _)| &rules.nodes[..]).collect();
        Self {
            table,
            words,
            reach: Reach::new(table, lists.iter().copied()),
            nodes: node::descendants(lists.into_iter().flatten()),
            start,
            shared,
            terms: RefCell::default(),
            known: RefCell::default(),
        }
    }

    pub(super) fn items(&self) -> impl Iterator<Item = ItemId> {
        self.reach.places.keys().copied()
    }

    pub(super) fn items_reading(&self, inputs: &[Input]) -> Vec<ItemId> {
        let reads = |item: &ItemId| {
            let own = self.reach.of_item(*item);
            inputs.iter().any(|input| own.contains(input))
        };
        self.items().filter(reads).collect()
    }

    pub(super) fn has_pity(&self, item: ItemId) -> bool {
        let inputs = self.reach.of_item(item);
        let has_counter = inputs.iter().any(|own| matches!(own, Input::Counter(_)));
        has_counter && self.start.encounter.pity(0).is_some()
    }

    /// The rules with a `limit` that can stop `rule`, which may be one of them.
    pub(super) fn limits_around(&self, rule: &Node) -> impl Iterator<Item = &'t Node> {
        let contains = |outer| {
            node::descendants([outer])
                .iter()
                .any(|own| own.address() == rule.address())
        };
        let nodes = self.nodes.iter().copied();
        nodes.filter(move |outer| outer.extras().limit.is_some() && contains(*outer))
    }

    pub(super) fn misses(&self, counter: Symbol, count: u64) -> Vec<Change> {
        let counter = self.table.definitions().counter(counter);
        Vec::from_iter(counter.map(|own| Change::Misses(own.rules.clone(), count)))
    }

    /// The other tables that move it, in words.
    pub(super) fn shared_with(&self, input: Input) -> Option<String> {
        self.shared.others(self.table, input, &self.words)
    }

    /// The sentence that ends a promise of `items`, if they can all be owned or sold out.
    pub(super) fn while_available(&self, items: &[ItemId], rewards: &str) -> Option<String> {
        let pools = self.table.pools().into_iter();
        let limited = Vec::from_iter(pools.flat_map(|pool| self.table.pool_items(pool)));
        let can_end =
            |item: &ItemId| self.table.owned_counts().horizon(*item) > 0 || limited.contains(item);
        (items.iter().all(can_end)).then(|| say!(self.words, "while_available", rewards = rewards))
    }

    /// Whether the clock restarts it.
    pub(super) fn has_reset(&self, input: Input) -> bool {
        let definitions = self.table.definitions();
        let reset = match input {
            Input::Variable(name) => definitions.variable(name).and_then(|own| own.reset),
            Input::Deck(name) => definitions.deck(name).and_then(|own| own.reset),
            _ => None,
        };
        reset.is_some()
    }

    /// Whether all players change it together.
    pub(super) fn is_shared(&self, input: Input) -> bool {
        let definitions = self.table.definitions();
        let per = match input {
            Input::Pool(_) => return true,
            Input::Variable(name) => definitions.variable(name).map(|own| own.per),
            Input::Deck(name) => definitions.deck(name).map(|own| own.per),
            _ => None,
        };
        per == Some(Per::World)
    }

    /// The formulas that read `input`, apart from those of an `update`.
    pub(super) fn readers(&self, input: Input) -> Vec<(&'t Node, &'t Formula)> {
        let mut readers = Vec::new();
        for &node in &self.nodes {
            let formulas = node.drop_formulas().into_iter().chain(node.with_formulas());
            let reads = |formula: &&Formula| formula_inputs(formula).any(|own| own == input);
            readers.extend(formulas.filter(reads).map(|formula| (node, formula)));
        }
        readers
    }

    /// The exact odds of the next roll.
    pub(super) fn odds(&self, situation: &Situation) -> Worded<Rc<RollOdds>> {
        /// Bounds the memory of a table with very many items and situations.
        const MAX_KEPT_ITEMS: usize = 200_000;
        if let Some(known) = self.known.borrow().get(situation) {
            return Ok(known.clone());
        }
        let options = OddsOptions::default().by_outcome().next_kill();
        let kill = situation.figures(self.table, options.with_simulated_kills(20_000));
        let mut estimates = Vec::new();
        for (key, found) in kill.figures.iter().filter(|(_, found)| !found.exact) {
            if let Key::Item(item) = key {
                let figure = Figure::new(found.chance, found.chance_interval, false);
                estimates.push((item.to_string(), figure));
            }
        }
        if !estimates.is_empty() {
            return Err(DisclosureError::Imprecise(ImpreciseDisclosure {
                figures: estimates,
                cut_short: kill.cut_short,
            }));
        }
        let odds = Rc::new(RollOdds::new(kill));
        let mut known = self.known.borrow_mut();
        if known.len() * self.reach.places.len() > MAX_KEPT_ITEMS {
            known.clear();
        }
        known.insert(situation.clone(), odds.clone());
        Ok(odds)
    }

    /// The odds of a player who differs from a new one by `changes`.
    pub(super) fn odds_after(&self, changes: &[Change]) -> Worded<Rc<RollOdds>> {
        self.odds(&changed(&self.start, changes))
    }

    /// The exact chance of any of `items` on the next roll, and the mean number of their stacks.
    pub(super) fn any_of(&self, situation: &Situation, items: &[ItemId]) -> Worded<[f64; 2]> {
        let found = situation.matching(self.table, &stacks_of(items));
        found.ok_or_else(|| self.imprecise(items))
    }

    /// The error for a chance of any of `items` that cannot be computed.
    pub(super) fn imprecise(&self, items: &[ItemId]) -> DisclosureError {
        let figure = Figure::new(0.5, Interval::ANY_CHANCE, false);
        DisclosureError::Imprecise(ImpreciseDisclosure {
            figures: vec![(self.words.any_of(items.iter().copied()), figure)],
            cut_short: None,
        })
    }

    /// Whether `rule` can pass its condition and its chance on the next roll.
    pub(super) fn can_run(&self, rule: &Node, changes: &[Change]) -> bool {
        let mut options = OddsOptions::default()
            .next_kill()
            .with_simulated_kills(1000);
        options.by_rule = true;
        let figures = changed(&self.start, changes)
            .figures(self.table, options)
            .figures;
        let found = figures.get(&Key::Rule(rule.address(), RuleEvent::Ran));
        found.is_some_and(|own| own.chance > 0.0)
    }

    /// Whether a condition holds for a player who differs from a new one by `changes`.
    pub(super) fn holds(&self, condition: &Formula, changes: &[Change]) -> bool {
        let situation = changed(&self.start, changes);
        let mistyped = Cell::new(None);
        condition.holds(
            &situation
                .encounter
                .facts(0, situation.kills, &[], &mistyped),
        )
    }

    /// Adds a guarantee or a limit to the top of the table's page.
    pub(super) fn state(&self, sentence: &str) {
        self.terms.borrow_mut().insert(capitalized(sentence));
    }

    pub(super) fn terms(&self) -> Vec<String> {
        self.terms.borrow().iter().cloned().collect()
    }
}

pub(super) fn stacks_of(items: &[ItemId]) -> StackFilter {
    (items.iter().copied()).fold(StackFilter::default(), StackFilter::with_item)
}

/// A rule's condition, if it has a label.
pub(super) fn labelled(node: &Node) -> Option<(&str, &Formula)> {
    let extras = node.extras();
    Some((extras.label.as_deref()?, &extras.when.as_ref()?.formula))
}

/// The error for rules that cannot be put into words. `what` ends "players cannot be told".
pub(super) fn needs_label<'n>(
    nodes: impl IntoIterator<Item = &'n Node>,
    what: &str,
) -> DisclosureError {
    let error = |node: &Node| {
        let problem = Problem::new(format!("the disclosure cannot put {what} into words"));
        let help =
            "give this rule a `label` that says it for players, such as label: \"on a full moon\"";
        node.site.error(problem.help(help))
    };
    DisclosureError::Unworded(nodes.into_iter().map(error).collect())
}
