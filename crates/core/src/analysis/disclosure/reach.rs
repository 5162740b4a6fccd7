//! What each reward's chance may depend on, read from the rules. It may name too much, and never
//! too little.

use std::{collections::BTreeSet, ptr, rc::Rc};

use super::period;
use crate::{
    ItemId, Rarity, Symbol, Table,
    formula::{BuiltIn, Formula},
    support::{
        collections::{HashMap, HashSet, IndexMap},
        recursion::ensure_stack,
    },
    table::{
        choice::Group,
        node::{self, Body, Choice, Node, PropRule, Rules},
    },
};

/// Something that a rule reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Input {
    Fact(Symbol),
    Pool(Symbol),
    Kills,
    /// The place in a round of `kills`, for a formula that reads it only through `mod`.
    Round,
    Owned(ItemId),
    Variable(Symbol),
    Deck(Symbol),
    Counter(Symbol),
    /// An `exclusive` group.
    Group(Symbol),
}

impl Input {
    /// Whether it can differ from one roll to the next, also for a player who gets nothing new.
    pub(super) fn follows_rolls(self) -> bool {
        matches!(
            self,
            Self::Kills | Self::Round | Self::Variable(_) | Self::Deck(_)
        )
    }

    /// Whether a player's earlier rolls change it.
    pub(super) fn is_history(self) -> bool {
        !matches!(self, Self::Fact(_) | Self::Pool(_) | Self::Group(_))
    }
}

pub(super) type Inputs = BTreeSet<Input>;

/// What the rules around a rule have set.
#[derive(Clone, Default)]
pub(super) struct Place<'t> {
    pub(super) rarity: Option<Rarity>,
    pub(super) props: Vec<&'t PropRule>,
    /// The variables that change if something drops here.
    pub(super) updates: BTreeSet<Symbol>,
    /// The addresses of the rules around it that have a `with`.
    withs: Vec<usize>,
    pub(super) skips_owned: bool,
    inputs: Rc<Inputs>,
}

/// Two places with the same key roll their props in the same way.
pub(super) type PropsKey = [Vec<usize>; 2];

impl Place<'_> {
    pub(super) fn props_key(&self) -> PropsKey {
        let props = self.props.iter().map(|rule| ptr::from_ref(*rule).addr());
        [props.collect(), self.withs.clone()]
    }

    pub(super) fn reads(&self, input: Input) -> bool {
        self.inputs.contains(&input)
    }

    fn reading(&self, more: &Inputs) -> Self {
        let mut place = self.clone();
        if !more.is_subset(&self.inputs) {
            Rc::make_mut(&mut place.inputs).extend(more);
        }
        place
    }
}

type TableVisit = (*const Rules, PropsKey, Rc<Inputs>, BTreeSet<Symbol>);

#[derive(Default)]
pub(super) struct Reach<'t> {
    /// Each item, in file order, with the places that drop it.
    pub(super) places: IndexMap<ItemId, Vec<Place<'t>>>,
    /// What decides whether a counter is drawn.
    pub(super) draws: HashMap<Symbol, Inputs>,
    /// What decides how each input changes within a kill.
    writers: HashMap<Input, Inputs>,
    by_item: HashMap<ItemId, Rc<Inputs>>,
    visited: HashSet<(TableVisit, Option<Rarity>, bool)>,
}

impl<'t> Reach<'t> {
    pub(super) fn new(table: &'t Table, lists: impl Iterator<Item = &'t [Node]>) -> Self {
        let mut reach = Self::default();
        for node in lists.flatten() {
            reach.rule(node, &Place::default());
        }
        let counts = table.owned_counts();
        let mut direct = Vec::new();
        for (item, places) in &reach.places {
            let mut inputs = places[0].inputs.clone();
            for place in &places[1..] {
                Rc::make_mut(&mut inputs).extend(place.inputs.iter());
            }
            // Alone, an item cannot have dropped earlier in the same kill.
            if counts.horizon(*item) > 0 && places.len() > 1 {
                let writers = reach.writers.entry(Input::Owned(*item)).or_default();
                writers.extend(inputs.iter());
            }
            direct.push((*item, inputs));
        }
        let mut closed: HashMap<Rc<Inputs>, Rc<Inputs>> = HashMap::default();
        for (item, inputs) in direct {
            let all = closed.entry(inputs.clone());
            let all = all.or_insert_with(|| Rc::new(reach.closure(&inputs)));
            reach.by_item.insert(item, all.clone());
        }
        reach
    }

    pub(super) fn of_item(&self, item: ItemId) -> Rc<Inputs> {
        self.by_item.get(&item).cloned().unwrap_or_default()
    }

    pub(super) fn of_items(&self, items: impl IntoIterator<Item = ItemId>) -> Inputs {
        // Many items share one set.
        let sets: HashSet<_> = items.into_iter().map(|item| self.of_item(item)).collect();
        sets.iter().flat_map(|own| own.iter().copied()).collect()
    }

    /// What the rules that change `input` read themselves.
    pub(super) fn writers(&self, input: Input) -> impl Iterator<Item = Input> {
        self.writers.get(&input).into_iter().flatten().copied()
    }

    /// `inputs`, and all that can change them before they are read.
    pub(super) fn closure(&self, inputs: &Inputs) -> Inputs {
        let mut all = inputs.clone();
        let mut waiting: Vec<_> = inputs.iter().copied().collect();
        while let Some(input) = waiting.pop() {
            waiting.extend(self.writers(input).filter(|other| all.insert(*other)));
        }
        all
    }

    fn rule(&mut self, node: &'t Node, outer: &Place<'t>) {
        let extras = node.extras();
        let skips_owned = outer.skips_owned || extras.skip_owned.is_some();
        let whole = || inputs_below(node, skips_owned);
        let mut here = outer.reading(&own_inputs(node, skips_owned));
        for tier in node.tiers() {
            let draws = self.draws.entry(tier.counter.rules.name).or_default();
            draws.extend(here.inputs.iter());
        }
        if let Body::Choice(choice) = &node.body {
            here = here.reading(&choice_inputs(choice, skips_owned));
        }
        // What one rule inside these drops changes what the next one can.
        if extras.limit.is_some() || extras.unique_items {
            here = here.reading(&whole());
        }
        let written = written_by(node);
        if !written.is_empty() {
            let inputs = here.reading(&whole()).inputs;
            for input in written {
                self.writers.entry(input).or_default().extend(inputs.iter());
            }
        }

        here.skips_owned = skips_owned;
        here.rarity = node.rarity.or(outer.rarity);
        let is_set_again = |name| extras.props.iter().any(|own| own.name == name);
        here.props.retain(|rule| !is_set_again(rule.name));
        here.props.extend(&extras.props);
        if !extras.with.is_empty() {
            here.withs.push(ptr::from_ref(node).addr());
        }
        let successes = node::descendants(&extras.on_success).into_iter();
        let updates = successes.chain([node]).flat_map(|own| &own.extras().update);
        here.updates
            .extend(updates.map(|update| update.variable.name));
        ensure_stack(|| self.body(node, here));

        if extras.has_chains() {
            let chained = outer.reading(&whole());
            for node in extras.chains() {
                ensure_stack(|| self.rule(node, &chained));
            }
        }
    }

    fn body(&mut self, node: &'t Node, mut here: Place<'t>) {
        match &node.body {
            Body::Item(drop) => {
                here.rarity = here.rarity.or(drop.listed_rarity());
                self.places.entry(drop.item).or_default().push(here);
                return;
            }
            Body::Table(rules) => {
                let (inputs, updates) = (here.inputs.clone(), here.updates.clone());
                let visit = (ptr::from_ref(&**rules), here.props_key(), inputs, updates);
                if !self.visited.insert((visit, here.rarity, here.skips_owned)) {
                    return;
                }
            }
            _ => {}
        }
        for child in node.body.children() {
            self.rule(child, &here);
            if matches!(node.body, Body::First(_) | Body::Custom(_)) {
                here = here.reading(&inputs_below(child, here.skips_owned));
            }
        }
    }
}

pub(super) fn formula_inputs(formula: &Formula) -> impl Iterator<Item = Input> {
    let repeats = period::repeats(formula);
    let facts = formula
        .facts()
        .into_iter()
        .map(move |fact| match fact.built_in {
            _ if fact.variable.is_some() => Input::Variable(fact.name),
            Some(BuiltIn::Kills) if repeats => Input::Round,
            Some(BuiltIn::Kills | BuiltIn::FirstKill) => Input::Kills,
            _ => Input::Fact(fact.name),
        });
    let owned = formula.owned_items().into_iter();
    facts.chain(owned.map(|(item, _)| Input::Owned(item)))
}

/// The items that a rule and its chains can drop.
pub(super) fn items_below<'n>(nodes: impl IntoIterator<Item = &'n Node>) -> Vec<ItemId> {
    let mut seen = HashSet::default();
    let drops = node::descendants(nodes).into_iter().filter_map(Node::item);
    let items = drops.map(|drop| drop.item);
    items.filter(|item| seen.insert(*item)).collect()
}

/// A rule and those inside its body, without those of any chain.
pub(super) fn rules_of_body(node: &Node) -> Vec<&Node> {
    let all = node::descendants([node]).into_iter();
    let chained = all.flat_map(|own| own.extras().chains());
    let chained: HashSet<_> = chained.map(Node::address).collect();
    node::descendants_where([node], |own| !chained.contains(&own.address()))
}

/// The items that a rule's body can drop, without those of any chain.
pub(super) fn items_of_body(node: &Node) -> Vec<ItemId> {
    let kept = rules_of_body(node);
    let mut seen = HashSet::default();
    let items = kept.into_iter().filter_map(|own| Some(own.item()?.item));
    items.filter(|item| seen.insert(*item)).collect()
}

fn written_by(node: &Node) -> Inputs {
    let updates = node.extras().update.iter();
    let mut written = Inputs::from_iter(updates.map(|own| Input::Variable(own.variable.name)));
    written.extend(state_inputs(node));
    written
}

/// What a rule both reads and changes.
fn state_inputs(node: &Node) -> impl Iterator<Item = Input> {
    let pool = node.item().and_then(|drop| drop.stock.as_ref());
    let tiers = node.tiers().iter();
    tiers
        .map(|tier| Input::Counter(tier.counter.rules.name))
        .chain(pool.map(|pool| Input::Pool(pool.name)))
        .chain(node.deck().map(|rule| Input::Deck(rule.deck.name)))
        .chain(node.extras().exclusive.map(Input::Group))
}

fn own_inputs(node: &Node, skips_owned: bool) -> Inputs {
    let formulas = node.drop_formulas().into_iter().chain(node.with_formulas());
    let mut inputs: Inputs = formulas.flat_map(formula_inputs).collect();
    let lucks = node.chances().filter_map(|chance| chance.luck.as_ref());
    inputs.extend(lucks.map(|luck| Input::Fact(luck.fact.name)));
    inputs.extend(state_inputs(node));
    let skipped = node.item().filter(|_| skips_owned);
    inputs.extend(skipped.map(|drop| Input::Owned(drop.item)));
    inputs
}

/// What decides which entries are on offer.
fn choice_inputs(choice: &Choice, skips_owned: bool) -> Inputs {
    let mut inputs = Inputs::new();
    for (index, entry) in choice.entries.iter().enumerate() {
        let extras = entry.extras();
        let is_target = choice.group(index) != Group::MISS || choice.is_target(index);
        if is_target || skips_owned || extras.skip_owned.is_some() {
            inputs.extend(inputs_below(entry, skips_owned));
        }
        let when = extras.when.iter().map(|when| &when.formula);
        inputs.extend(when.chain(entry.with_formulas()).flat_map(formula_inputs));
        inputs.extend(extras.exclusive.map(Input::Group));
        let pool = entry.item().and_then(|drop| drop.stock.as_ref());
        let pool = pool.filter(|pool| pool.redraw);
        inputs.extend(pool.map(|pool| Input::Pool(pool.name)));
    }
    inputs
}

fn inputs_below(node: &Node, skips_owned: bool) -> Inputs {
    let nodes = node::descendants([node]);
    let skips = skips_owned || nodes.iter().any(|own| own.extras().skip_owned.is_some());
    let mut inputs = Inputs::new();
    for own in nodes {
        inputs.extend(own_inputs(own, skips));
        inputs.extend(own.update_formulas().flat_map(formula_inputs));
    }
    inputs
}
