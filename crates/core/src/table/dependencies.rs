//! What the odds of a table depend on.

use std::collections::BTreeSet;

use super::{
    clock::ClockFormulas,
    definitions::Namespace,
    node::{Body, Node},
    rule_analysis::RuleAnalysis,
};
use crate::{Symbol, formula::BuiltIn};

/// What the odds of a table depend on, including its nested tables and the global rules.
///
/// ```
/// # use bevy_loot_core as bevy_loot;
/// # use bevy_loot::Table;
/// let text = r#"(
///     facts: {"hard_mode": false, "biome": "cave"},
///     drops: [(item: "gem", when: "hard_mode && kills < 3")],
/// )"#;
/// let table = Table::parse("boss.loot.ron", text)?;
/// let dependencies = table.dependencies();
/// assert!(dependencies.facts.contains(&"hard_mode".into()));
/// assert!(!dependencies.facts.contains(&"biome".into()));
/// assert!(dependencies.kills && !dependencies.pity);
/// # Ok::<(), bevy_loot::Diagnostics>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dependencies {
    /// The facts that the rules read, including built-in ones. A custom rule counts as reading
    /// every fact that it can see. Props and stream names do not count: they change no odds.
    pub facts: BTreeSet<Symbol>,
    /// Whether a formula reads `kills` or `first_kill`.
    pub kills: bool,
    /// Every kill count from this one up gives the formulas the same results. It is 0 if none
    /// reads the count, and `u64::MAX` if no such count is known.
    pub kills_horizon: u64,
    /// Whether a rule has a pity counter.
    pub pity: bool,
    /// Whether a rule has `skip_owned`, or a formula has `owned`.
    pub owned: bool,
    /// Whether a rule takes from a stock pool.
    pub stock: bool,
    /// Whether a rule is `custom`. The two `kills` fields do not cover what its code reads.
    pub custom_code: bool,
    /// The variables that the rules read or update. They are not among the `facts`.
    pub variables: BTreeSet<Symbol>,
    /// The decks that the rules draw from.
    pub decks: BTreeSet<Symbol>,
    /// The variables that a rule updates.
    pub(crate) updated: BTreeSet<Symbol>,
    /// The pity counters that the rules use.
    pub(crate) counters: BTreeSet<Symbol>,
    pub(crate) clock: ClockFormulas,
}

impl Dependencies {
    /// Takes every rule of a table, and the analysis of them all.
    pub(super) fn new(nodes: &[&Node], analysis: &RuleAnalysis) -> Self {
        let mut found = Self {
            facts: BTreeSet::new(),
            kills: analysis.kills_horizon > 0,
            kills_horizon: analysis.kills_horizon,
            pity: analysis.uses.pity,
            owned: analysis.uses.owned,
            stock: analysis.uses.stock,
            custom_code: false,
            variables: BTreeSet::new(),
            decks: BTreeSet::new(),
            updated: BTreeSet::new(),
            counters: BTreeSet::new(),
            clock: ClockFormulas::default(),
        };
        if analysis.uses.clock {
            found.clock = ClockFormulas::new(nodes);
        }
        for node in nodes {
            found.add_rule(node);
        }
        // `first_kill` is computed from `kills`, which a game may set as a fact.
        if found.reads_fact(BuiltIn::FirstKill.name()) {
            found.facts.insert(BuiltIn::Kills.name().into());
        }
        found
    }

    /// Whether `name` is one of the [`facts`](Self::facts).
    pub(crate) fn reads_fact(&self, name: impl AsRef<str>) -> bool {
        self.facts.iter().any(|fact| fact.as_str() == name.as_ref())
    }

    /// Whether a rule uses a variable or a deck.
    pub fn has_memory(&self) -> bool {
        !self.variables.is_empty() || !self.decks.is_empty()
    }

    fn add_rule(&mut self, node: &Node) {
        for fact in node.all_formulas().flat_map(|formula| formula.facts()) {
            if fact.variable.is_some() {
                self.variables.insert(fact.name);
            } else {
                self.facts.insert(fact.name);
            }
        }
        for luck in node.chances().filter_map(|chance| chance.luck.as_ref()) {
            self.facts.insert(luck.fact.name);
        }
        for update in &node.extras().update {
            self.variables.insert(update.variable.name);
            self.updated.insert(update.variable.name);
        }
        for tier in node.tiers() {
            self.counters.insert(tier.counter.rules.name);
        }
        self.decks.extend(node.deck().map(|rule| rule.deck.name));
        if let Body::Custom(custom) = &node.body {
            self.custom_code = true;
            let definitions = &custom.call.definitions;
            let declared = definitions.names(Namespace::Fact);
            for name in declared
                .chain(BuiltIn::ALL.map(BuiltIn::name))
                .map(Symbol::new)
            {
                if definitions.variable(name).is_some() {
                    self.variables.insert(name);
                } else {
                    self.facts.insert(name);
                }
            }
        }
    }
}
