//! What the odds of a table depend on.

use std::collections::BTreeSet;

use super::{
    choice::Share,
    definitions::Namespace,
    node::{Body, Node},
    rule_analysis::RuleAnalysis,
    values::{Chance, Number, Quantity},
};
use crate::{
    Symbol,
    formula::{BuiltIn, Formula},
};

/// What the odds of a table depend on, including its nested tables and the global rules.
///
/// ```
/// # use bevy_loot::Table;
/// let text = r#"(
///     facts: {"hard_mode": false, "biome": "cave"},
///     drops: [(item: "gem", when: "hard_mode && kills < 3")],
/// )"#;
/// let table = Table::parse("boss.loot.ron", text)?;
/// let dependencies = table.dependencies();
/// assert!(dependencies.reads_fact("hard_mode") && !dependencies.reads_fact("biome"));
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
    /// Whether a rule has `skip_owned`.
    pub owned: bool,
    /// Whether a rule takes from a stock pool.
    pub stock: bool,
    /// Whether a rule is `custom`. The two `kills` fields do not cover what its code reads.
    pub custom_code: bool,
    /// The pity counters that the rules use.
    pub(crate) counters: BTreeSet<Symbol>,
}

impl Dependencies {
    /// Takes every rule of a table, and the analysis of them all.
    pub(super) fn new(nodes: &[&Node], analysis: &RuleAnalysis) -> Self {
        let mut found = Self {
            facts: BTreeSet::new(),
            kills: analysis.kills_horizon > 0,
            kills_horizon: analysis.kills_horizon,
            pity: analysis.uses.pity,
            owned: analysis.uses.skip_owned,
            stock: analysis.uses.stock,
            custom_code: false,
            counters: BTreeSet::new(),
        };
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
    pub fn reads_fact(&self, name: impl AsRef<str>) -> bool {
        self.facts.iter().any(|fact| fact.as_str() == name.as_ref())
    }

    fn add_rule(&mut self, node: &Node) {
        let extras = node.extras();
        for (_, formula) in &extras.with {
            self.add_formula(formula);
        }
        if let Some(when) = &extras.when {
            self.add_formula(&when.formula);
        }
        if let Some(scale) = &extras.scale {
            self.add_number(scale);
        }
        if let Some(chance) = &node.chance {
            self.add_chance(chance);
        }
        self.add_quantity(&node.rolls);
        for tier in node.tiers() {
            self.counters.insert(tier.counter.rules.name);
        }
        match &node.body {
            Body::Item(drop) => self.add_quantity(&drop.amount),
            Body::Choice(choice) => {
                for share in &choice.shares {
                    match share {
                        Share::Weight(weight) => self.add_number(weight),
                        Share::Chance(chance) => self.add_chance(chance),
                        Share::Rest => {}
                    }
                }
            }
            Body::Custom(custom) => {
                self.custom_code = true;
                let declared = custom.call.definitions.names(Namespace::Fact);
                let visible = declared.chain(BuiltIn::ALL.map(BuiltIn::name));
                self.facts.extend(visible.map(Symbol::new));
            }
            Body::Nothing | Body::Table(_) | Body::All(_) | Body::First(_) => {}
        }
    }

    fn add_chance(&mut self, chance: &Chance) {
        self.add_number(&chance.plain);
        if let Some(luck) = &chance.luck {
            self.facts.insert(luck.fact.name);
        }
    }

    fn add_number(&mut self, number: &Number) {
        if let Number::Formula(formula) = number {
            self.add_formula(formula);
        }
    }

    fn add_quantity(&mut self, quantity: &Quantity) {
        if let Quantity::Formulas { ends, .. } = quantity {
            self.add_formula(&ends[0]);
            self.add_formula(&ends[1]);
        }
    }

    fn add_formula(&mut self, formula: &Formula) {
        self.facts
            .extend(formula.facts().iter().map(|fact| fact.name));
    }
}

/// The ways in which earlier kills can change a later one. [`Dependencies`] has these and more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Carried {
    /// A rule has a pity counter.
    pub pity: bool,
    /// A rule takes from a stock pool.
    pub stock: bool,
    /// A formula reads `kills` or `first_kill`.
    pub kills: bool,
    /// A rule has `skip_owned`.
    pub owned: bool,
}
