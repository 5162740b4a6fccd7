//! A compiled rule.

use std::{
    num::NonZeroU32,
    sync::{Arc, OnceLock},
};

use super::{
    choice::{ChoiceKind, FixedWeights, Group, PickIndex, Share, TierRule},
    custom::{CustomCall, CustomRule},
    definitions::{Definitions, ItemInfo, Pool},
    memory_rules::{DeckRule, Guarantee, Update},
    op::Program,
    rule_analysis::RuleAnalysis,
    values::{Chance, Number, Quantity, StreamName, When},
};
use crate::{
    FactValue, ItemId, Rarity, Symbol, TableId,
    diagnostic::{Site, TablePath},
    format::{EachPlayer, Rounding, TableFile, spelling::Span},
    formula::Formula,
    support::{collections::HashSet, recursion::ensure_stack},
};

/// One table's list of rules. Every table that refers to it shares it.
pub(crate) struct Rules {
    pub(crate) id: TableId,
    pub(crate) path: TablePath,
    pub(crate) nodes: Vec<Node>,
    pub(crate) analysis: RuleAnalysis,
    pub(crate) definitions: Definitions,
    /// The files that it was compiled from, with their includes.
    pub(crate) files: Vec<TableFile>,
    pub(crate) refers_to: Vec<Arc<Rules>>,
}

impl Drop for Rules {
    fn drop(&mut self) {
        // Dropping a long chain of tables recurses deeply.
        ensure_stack(|| {
            self.nodes.clear();
            self.refers_to.clear();
        });
    }
}

/// One rule.
pub(crate) struct Node {
    pub(crate) body: Body,
    pub(crate) chance: Option<Chance>,
    pub(crate) rolls: Quantity,
    pub(crate) rarity: Option<Rarity>,
    /// `None` on most rules, which are then faster to roll.
    pub(crate) extras: Option<Box<Extras>>,
    /// [`Extras::changes_scope`], computed once.
    pub(crate) changes_scope: bool,
    pub(crate) program: Program,
    /// The work of the formulas that are evaluated once on each visit.
    pub(crate) formula_cost: u64,
    pub(crate) analysis: RuleAnalysis,
    pub(crate) site: Site,
}

/// What a rule does each time it runs.
pub(crate) enum Body {
    Nothing,
    Item(ItemDrop),
    Table(Arc<Rules>),
    All(Vec<Node>),
    First(Vec<Node>),
    Choice(Box<Choice>),
    Custom(Box<Custom>),
}

pub(crate) struct ItemDrop {
    pub(crate) item: ItemId,
    pub(crate) amount: Quantity,
    pub(crate) info: Option<Arc<ItemInfo>>,
    pub(crate) stock: Option<Arc<Pool>>,
}

impl ItemDrop {
    /// What a custom rule drops.
    pub(crate) fn plain(item: ItemId, amount: Span) -> Self {
        Self {
            item,
            amount: Quantity::Constant(amount),
            info: None,
            stock: None,
        }
    }

    #[inline]
    pub(crate) fn listed_rarity(&self) -> Option<Rarity> {
        self.info.as_ref()?.rarity
    }
}

pub(crate) struct Custom {
    pub(crate) name: Symbol,
    /// `None` in a tool that does not have the game's code. The rule then drops nothing.
    pub(crate) code: Option<Arc<dyn CustomRule>>,
    pub(crate) call: CustomCall,
    pub(crate) rules: Vec<Node>,
}

/// A rule that chooses at most one entry: `pick`, `round_table`, or `first` with `until_hit`.
pub(crate) struct Choice {
    pub(crate) kind: ChoiceKind,
    pub(crate) entries: Vec<Node>,
    pub(crate) shares: Vec<Share>,
    /// For each entry, the work of the formulas that decide its share.
    pub(crate) share_costs: Vec<u64>,
    pub(crate) unique: bool,
    pub(crate) tiers: Vec<TierRule>,
    /// Each entry's group. Empty without pity.
    pub(crate) groups: Vec<Group>,
    pub(crate) deck: Option<DeckRule>,
    pub(crate) guarantee: Option<Guarantee>,
    /// Set if no fact or state can change the weights.
    pub(crate) fixed: Option<FixedWeights>,
    /// For outside and inside `unique_items` or `skip_owned`. Each is built when a roll
    /// first needs it.
    pub(crate) indices: [OnceLock<Box<PickIndex>>; 2],
}

/// The keys that most rules do not have.
pub(crate) struct Extras {
    pub(crate) id: Option<Symbol>,
    pub(crate) each_player: Option<EachPlayer>,
    pub(crate) with: Vec<(Symbol, Formula)>,
    pub(crate) when: Option<When>,
    pub(crate) label: Option<String>,
    /// The counter on the rule's `chance`. The counters of a `pick` are in its [`Choice`].
    pub(crate) pity: Option<TierRule>,
    pub(crate) scale: Option<Number>,
    pub(crate) round: Option<Rounding>,
    pub(crate) exclusive: Option<Symbol>,
    pub(crate) update: Vec<Update>,
    pub(crate) props: Vec<PropRule>,
    pub(crate) limit: Option<u64>,
    pub(crate) stream: Option<StreamName>,
    pub(crate) hidden: bool,
    pub(crate) unique_items: bool,
    pub(crate) skip_owned: Option<NonZeroU32>,
    pub(crate) on_success: Vec<Node>,
    pub(crate) on_failed_roll: Vec<Node>,
    pub(crate) on_failed_condition: Vec<Node>,
}

static NO_EXTRAS: Extras = Extras {
    id: None,
    each_player: None,
    with: Vec::new(),
    when: None,
    label: None,
    pity: None,
    scale: None,
    round: None,
    exclusive: None,
    update: Vec::new(),
    props: Vec::new(),
    limit: None,
    stream: None,
    hidden: false,
    unique_items: false,
    skip_owned: None,
    on_success: Vec::new(),
    on_failed_roll: Vec::new(),
    on_failed_condition: Vec::new(),
};

/// How a rule ended, which decides its chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Outcome {
    /// The body dropped something.
    Success,
    /// The condition held, and the body dropped nothing.
    FailedRoll,
    /// `when` was false, its `exclusive` group had dropped, the stock was sold out, or a `pick` had
    /// no entry to choose.
    FailedCondition,
}

/// Tells the rules of a table apart. A rule of a shared table has one address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct RuleAddress(usize);

/// What can happen to a rule in a kill.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum RuleEvent {
    /// Its list came to it, or its choice chose it.
    Reached,
    /// Its condition held and its `chance` passed.
    Ran,
    /// One roll of a `round_table`, which may choose no entry.
    Rolled,
}

impl Extras {
    #[inline]
    pub(crate) fn copies(&self) -> bool {
        self.each_player == Some(EachPlayer::Copy)
    }

    #[inline]
    pub(crate) fn chain(&self, outcome: Outcome) -> &[Node] {
        match outcome {
            Outcome::Success => &self.on_success,
            Outcome::FailedRoll => &self.on_failed_roll,
            Outcome::FailedCondition => &self.on_failed_condition,
        }
    }

    pub(crate) fn failure_chains(&self) -> impl Iterator<Item = &Node> {
        self.on_failed_roll.iter().chain(&self.on_failed_condition)
    }

    pub(crate) fn chains(&self) -> impl Iterator<Item = &Node> {
        self.on_success.iter().chain(self.failure_chains())
    }

    /// Whether it sets anything that the rules inside it inherit, except their player.
    pub(crate) fn changes_scope(&self) -> bool {
        // No `..`, so that a new key cannot be forgotten here.
        let Self {
            each_player: _,
            with,
            scale,
            round,
            update,
            props,
            limit,
            stream,
            hidden,
            unique_items,
            skip_owned,
            id: _,
            when: _,
            label: _,
            pity: _,
            exclusive: _,
            on_success: _,
            on_failed_roll: _,
            on_failed_condition: _,
        } = self;
        !with.is_empty()
            || scale.is_some()
            || round.is_some()
            || !update.is_empty()
            || !props.is_empty()
            || limit.is_some()
            || stream.is_some()
            || *hidden
            || *unique_items
            || skip_owned.is_some()
    }

    /// The `skip_owned` inside the rule. Of several, the lowest count holds.
    #[inline]
    pub(crate) fn skip_owned_inside(&self, outer: Option<NonZeroU32>) -> Option<NonZeroU32> {
        outer.into_iter().chain(self.skip_owned).min()
    }

    /// Whether a `when` or an `exclusive` can stop the rule.
    pub(crate) fn is_conditional(&self) -> bool {
        self.when.is_some() || self.exclusive.is_some()
    }

    /// Whether a success of the rule changes what later rules read.
    #[inline]
    pub(crate) fn has_effects(&self) -> bool {
        !self.update.is_empty() || self.exclusive.is_some()
    }

    pub(crate) fn has_chains(&self) -> bool {
        self.chains().next().is_some()
    }
}

pub(crate) struct PropRule {
    pub(crate) name: Symbol,
    pub(crate) chance: Option<Chance>,
    pub(crate) source: PropSource,
    /// The other props that its formulas read, each as often as it is written. They come before it.
    pub(crate) reads: Box<[Symbol]>,
    /// Whether a formula of its value has a random function.
    pub(crate) is_random: bool,
    /// The work of its formulas, for one stack.
    pub(crate) formula_cost: u64,
}

pub(crate) enum PropSource {
    Formula(Formula),
    Range(Quantity),
    Choose(Vec<(FactValue, Number)>),
    Table(Arc<Rules>),
    Stacks(Arc<Rules>),
}

impl PropSource {
    pub(crate) fn table(&self) -> Option<&Arc<Rules>> {
        match self {
            Self::Table(rules) | Self::Stacks(rules) => Some(rules),
            _ => None,
        }
    }
}

impl Node {
    #[inline]
    pub(crate) fn extras(&self) -> &Extras {
        self.extras.as_deref().unwrap_or(&NO_EXTRAS)
    }

    pub(crate) fn address(&self) -> RuleAddress {
        RuleAddress(std::ptr::from_ref(self).addr())
    }

    pub(crate) fn rolls_once(&self) -> bool {
        self.rolls.constant() == Some(Span::exactly(1))
    }

    pub(crate) fn is_round_table(&self) -> bool {
        matches!(&self.body, Body::Choice(choice) if choice.kind == ChoiceKind::RoundTable)
    }

    pub(crate) fn item(&self) -> Option<&ItemDrop> {
        if let Body::Item(drop) = &self.body {
            Some(drop)
        } else {
            None
        }
    }

    pub(crate) fn deck(&self) -> Option<&DeckRule> {
        if let Body::Choice(choice) = &self.body {
            choice.deck.as_ref()
        } else {
            None
        }
    }

    /// The counters that this rule itself draws.
    pub(crate) fn tiers(&self) -> &[TierRule] {
        match &self.body {
            Body::Choice(choice) if !choice.tiers.is_empty() => &choice.tiers,
            _ => self.extras().pity.as_slice(),
        }
    }
}

impl Body {
    #[inline]
    pub(crate) fn children(&self) -> &[Node] {
        match self {
            Self::Nothing | Self::Item(_) => &[],
            Self::Table(rules) => &rules.nodes,
            Self::All(nodes) | Self::First(nodes) => nodes,
            Self::Choice(choice) => &choice.entries,
            Self::Custom(custom) => &custom.rules,
        }
    }
}

/// `nodes` and every rule that they may run, in file order. A shared table is listed once.
pub(crate) fn descendants<'a>(nodes: impl IntoIterator<Item = &'a Node>) -> Vec<&'a Node> {
    descendants_where(nodes, |_| true)
}

/// Like [`descendants`], but skips each rule for which `keep` is false, and all rules inside it.
pub(crate) fn descendants_where<'a>(
    nodes: impl IntoIterator<Item = &'a Node>,
    keep: impl Fn(&Node) -> bool,
) -> Vec<&'a Node> {
    let mut stack: Vec<&Node> = nodes.into_iter().collect();
    stack.reverse();
    let mut seen_tables = HashSet::default();
    let mut found = Vec::new();
    while let Some(node) = stack.pop() {
        if !keep(node) {
            continue;
        }
        found.push(node);
        let first_new = stack.len();
        let is_new = match &node.body {
            Body::Table(rules) => seen_tables.insert(Arc::as_ptr(rules)),
            _ => true,
        };
        if is_new {
            stack.extend(node.body.children());
        }
        stack.extend(node.extras().chains());
        stack[first_new..].reverse();
    }
    found
}
