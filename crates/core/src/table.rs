//! Compiled tables, and the [`Library`] that links files into them.
//!
//! A [`Table`] is immutable and shared. Rolls and odds both read it, so they always agree.

pub(crate) mod analyze;
pub(crate) mod choice;
mod clock;
mod combined;
pub(crate) mod custom;
pub(crate) mod definitions;
mod dependencies;
pub(crate) mod eval_context;
pub(crate) mod fact_scope;
pub(crate) mod goal;
mod lower;
mod memory;
pub(crate) mod memory_rules;
pub(crate) mod node;
pub(crate) mod node_formulas;
pub(crate) mod occasion;
pub(crate) mod op;
pub(crate) mod owned_counts;
mod pick_index;
mod props;
pub(crate) mod rule_analysis;
mod unit;
pub(crate) mod values;

use std::{
    collections::BTreeMap,
    fmt,
    sync::{Arc, OnceLock},
};

pub(crate) use self::custom::{CustomHost, CustomStep};
use self::{
    choice::Group,
    definitions::{DefinitionKind, Definitions, Namespace, Pool},
    goal::GoalSpec,
    node::{Body, Node, Rules},
    owned_counts::OwnedCounts,
    rule_analysis::RuleAnalysis,
};
pub use self::{
    custom::{CustomOutcome, CustomQuery, CustomRoll, CustomRule},
    definitions::ItemInfo,
    dependencies::Dependencies,
    unit::Unit,
};
pub use crate::library::{Library, LinkReport, Published, TableStatus};
use crate::{
    FactValue, ItemId, Rarity, Symbol, TableId,
    diagnostic::{Diagnostics, FilePath, Problem, Severity, Site, TablePath},
    format::{PityDefinition, StockDefinition, TableFile, Value},
    formula::BuiltIn,
    memory::{MemoryKey, Reset},
    model::names::Lookup,
    support::collections::{HashSet, IndexMap, IndexSet},
};

/// A table that is ready to roll, with everything that it refers to.
///
/// Cloning is cheap, and a reload never changes a clone.
#[derive(Clone)]
pub struct Table(pub(crate) Arc<Root>);

/// A table as the root of a roll: its rules, and what applies only when it is not nested.
pub(crate) struct Root {
    pub(crate) rules: Arc<Rules>,
    pub(crate) globals: Arc<[Arc<Rules>]>,
    pub(crate) overlays: Arc<[FilePath]>,
    /// Covers the global rules and the table's own.
    pub(crate) analysis: RuleAnalysis,
    /// Computed on demand, because most tables are only ever nested in others.
    pub(crate) dependencies: OnceLock<Dependencies>,
    /// Apart from `dependencies`, because it can have an entry for each item of a shared table.
    pub(crate) owned_counts: OnceLock<OwnedCounts>,
    pub(crate) definitions: Definitions,
    /// Whether the clock resets any variable or deck of `definitions`.
    pub(crate) has_resets: bool,
    pub(crate) goals: Vec<GoalSpec>,
    pub(crate) file: TableFile,
    pub(crate) rarities: Arc<[Rarity]>,
    /// For a table that [`Table::join`] made: all its tables, the first one too. Otherwise empty.
    pub(crate) parts: Box<[Table]>,
}

impl Table {
    /// Joins more tables to this one, so that one kill rolls them all: for example the monster's,
    /// the zone's and an elite modifier's.
    ///
    /// The result rolls, logs and gives odds like any table. It has the id, path and count of
    /// `kills` of `self`, and no goals. Global rules run once. Each table uses its own stream, so
    /// joining one does not change the random numbers of the others.
    ///
    /// Forced drops come first, then global rules, then each table in order. Each table keeps its
    /// own defaults for facts, and the `only_from` of a forced drop matches any of them.
    ///
    /// It fails if the tables define anything but a fact differently, or exceed a limit together.
    ///
    /// ```
    /// # use bevy_loot_core as bevy_loot;
    /// # use bevy_loot::{Encounter, Table};
    /// let wolf = Table::parse("wolf.loot.ron", r#"(drops: [(item: "gem", chance: "1/2")])"#)?;
    /// let cave = Table::parse("cave.loot.ron", r#"(drops: [(item: "gem", chance: "1/2")])"#)?;
    /// let both = wolf.join(&[cave])?;
    /// assert_eq!(both.odds(&Encounter::solo()).chance("gem"), 0.75);
    /// # Ok::<(), bevy_loot::Diagnostics>(())
    /// ```
    #[doc(alias = "combine", alias = "merge")]
    pub fn join(&self, more: &[Table]) -> Result<Self, Diagnostics> {
        if more.is_empty() {
            return Ok(self.clone());
        }
        let mut parts = self.parts().to_vec();
        let mut analysis = self.0.analysis;
        let mut definitions = self.0.definitions.clone();
        let mut rarities: IndexSet<Rarity> = self.rarities().iter().copied().collect();
        let mut errors = Vec::new();
        for part in more.iter().flat_map(Self::parts) {
            parts.push(part.clone());
            analysis = analysis.and(part.0.rules.analysis);
            rarities.extend(part.rarities());
            for conflict in definitions.merge(&part.0.rules.definitions) {
                // Each formula has its own copy of a fact's default, so those may differ.
                if !conflict.is_between_facts() {
                    errors.push(conflict.diagnostic(Severity::Error));
                }
            }
        }
        if let Some(limit) = analysis.exceeded_limit() {
            let message = format!(
                "with the tables that are joined to it, `{}` exceeds {limit}",
                self.path()
            );
            errors.push(self.file().root().error(Problem::new(message)));
        }
        if !errors.is_empty() {
            return Err(errors.into_iter().collect());
        }
        Ok(Self(Arc::new(Root {
            rules: self.0.rules.clone(),
            globals: self.0.globals.clone(),
            overlays: self.0.overlays.clone(),
            analysis,
            dependencies: OnceLock::new(),
            owned_counts: OnceLock::new(),
            has_resets: definitions.has_resets(),
            definitions,
            goals: Vec::new(),
            file: self.0.file.clone(),
            rarities: rarities.into_iter().collect(),
            parts: parts.into(),
        })))
    }

    /// Whether another clone of this table exists.
    pub(crate) fn is_shared(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }

    /// The tables that were [joined](Self::join) to the first one.
    pub fn extra_tables(&self) -> &[Table] {
        &self.parts()[1..]
    }

    /// The tables that were joined into this one, or else only this one.
    pub(crate) fn parts(&self) -> &[Table] {
        if self.0.parts.is_empty() {
            std::slice::from_ref(self)
        } else {
            &self.0.parts
        }
    }

    pub(crate) fn has_part(&self, id: TableId) -> bool {
        self.parts().iter().any(|part| part.id() == id)
    }

    /// The id that streams and saves use for it.
    pub fn id(&self) -> TableId {
        self.0.rules.id
    }

    /// Its file, and its name in that file.
    pub fn path(&self) -> TablePath {
        self.0.rules.path
    }

    /// Its display name: the file's `name`, its name in `tables`, or else its id.
    pub fn name(&self) -> &str {
        let named = self.path().name.map(Symbol::as_str);
        named
            .or(self.0.file.document().name.as_deref())
            .unwrap_or(self.id().as_str())
    }

    /// The file that defines it.
    pub fn file(&self) -> &TableFile {
        &self.0.file
    }

    /// The `rarities` that its file has or includes, most common first.
    pub fn rarities(&self) -> &[Rarity] {
        &self.0.rarities
    }

    /// Every fact that it may read, with its default. This includes the built-in facts.
    pub fn facts(&self) -> Vec<(Symbol, FactValue)> {
        let mut facts: IndexMap<_, _> = BuiltIn::ALL
            .iter()
            .map(|built_in| (Symbol::new(built_in.name()), built_in.default_value()))
            .collect();
        if self.0.analysis.uses.clock {
            facts.insert(BuiltIn::Clock.name().into(), BuiltIn::Clock.default_value());
        }
        for definition in self.0.definitions.iter() {
            if let DefinitionKind::Fact(default) = &definition.kind {
                facts.insert(definition.name, default.clone());
            }
        }
        facts.into_iter().collect()
    }

    /// Every item that its rules name, in file order, whatever their conditions.
    pub fn items(&self) -> Vec<ItemId> {
        self.collect_unique(|node| node.item().map(|drop| drop.item))
    }

    /// The items that it names without going through another table.
    pub(crate) fn own_items(&self) -> HashSet<ItemId> {
        let own = self.own_lists().flat_map(|rules| &rules.nodes);
        let nodes = node::descendants_where(own, |node| !matches!(node.body, Body::Table(_)));
        let drops = nodes.into_iter().filter_map(Node::item);
        drops.map(|drop| drop.item).collect()
    }

    /// The entry in `items` of an item that this table names.
    pub fn item(&self, item: impl Lookup<ItemId>) -> Option<&ItemInfo> {
        let item = item.lookup().ok()?;
        self.nodes()
            .into_iter()
            .filter_map(Node::item)
            .filter(|drop| drop.item == item)
            .find_map(|drop| drop.info.as_deref())
    }

    /// The pity counters that its rules draw.
    pub fn counters(&self) -> Vec<Symbol> {
        self.collect_unique(|node| node.tiers().iter().map(|tier| tier.counter.rules.name))
    }

    /// The stock pools that its rules take from.
    pub fn pools(&self) -> Vec<Symbol> {
        self.collect_unique(|node| {
            node.item()
                .and_then(|drop| drop.stock.as_ref())
                .map(|pool| pool.name)
        })
    }

    /// The tables that it runs, at any depth.
    pub fn nested_tables(&self) -> Vec<TablePath> {
        self.collect_unique(|node| {
            if let Body::Table(rules) = &node.body {
                Some(rules.path)
            } else {
                None
            }
        })
    }

    /// What its odds depend on: facts, kill counts, the state of the player, stock and custom code.
    ///
    /// This is computed on the first call, and then kept.
    pub fn dependencies(&self) -> &Dependencies {
        self.0
            .dependencies
            .get_or_init(|| Dependencies::new(&self.nodes(), &self.0.analysis))
    }

    pub(crate) fn owned_counts(&self) -> &OwnedCounts {
        (self.0.owned_counts).get_or_init(|| OwnedCounts::new(&self.nodes()))
    }

    /// The definition of a pity counter, as this table sees it. Another table may define the
    /// same name differently.
    ///
    /// Chances are given as [`Value::Number`], and defaults are filled in. `base` is `None` if
    /// each rule supplies its own.
    pub fn counter_definition(&self, name: impl Lookup<Symbol>) -> Option<PityDefinition> {
        let declared = self
            .0
            .definitions
            .get(Namespace::Counter, name.lookup().ok()?)?;
        let DefinitionKind::Counter(counter) = &declared.kind else {
            return None;
        };
        let files = self.sources();
        let file = files
            .iter()
            .find(|file| file.path() == declared.site.file())?;
        let written = file.document().pity.get(declared.name.as_str())?;
        let has_ramp = !counter.keep_rate;
        Some(PityDefinition {
            base: counter.base.map(Value::Number),
            soft_start: has_ramp.then_some(counter.ramp.soft_start),
            step: has_ramp.then_some(Value::Number(counter.ramp.step)),
            keep_rate: Some(counter.keep_rate),
            featured: counter.featured.map(Value::Number),
            ..written.clone()
        })
    }

    /// The definition of a stock pool, as this table sees it. Defaults are filled in.
    pub fn pool_definition(&self, name: impl Lookup<Symbol>) -> Option<StockDefinition> {
        let pool = self.pool(name.lookup().ok()?)?;
        let schedule = pool.schedule;
        Some(StockDefinition {
            total: schedule.total,
            start: Some(schedule.start),
            slices: schedule.slicing.map(|slicing| slicing.slices),
            slice_seconds: schedule.slicing.map(|slicing| slicing.seconds),
            repeat_seconds: schedule.repeat_seconds,
            carry_over: Some(schedule.carry_over),
            redraw: Some(pool.redraw),
            note: None,
        })
    }

    /// The items that its rules take from a stock pool.
    pub fn pool_items(&self, name: impl Lookup<Symbol>) -> Vec<ItemId> {
        let name = name.lookup();
        self.collect_unique(|node| {
            node.item()
                .filter(|drop| {
                    drop.stock
                        .as_ref()
                        .is_some_and(|pool| Ok(pool.name) == name)
                })
                .map(|drop| drop.item)
        })
    }

    /// The items that a featured hit of a counter can drop.
    pub fn featured_items(&self, counter: impl Lookup<Symbol>) -> Vec<ItemId> {
        let Ok(counter) = counter.lookup() else {
            return Vec::new();
        };
        self.collect_unique(|node| {
            let Body::Choice(choice) = &node.body else {
                return Vec::new();
            };
            let rank = choice
                .tiers
                .iter()
                .position(|tier| tier.counter.rules.name == counter);
            let featured = rank.map(|rank| Group::target(rank, true));
            let entries = choice
                .entries
                .iter()
                .zip(&choice.groups)
                .filter(|(_, group)| Some(**group) == featured);
            let below = node::descendants(entries.map(|(entry, _)| entry));
            below
                .into_iter()
                .filter_map(|node| Some(node.item()?.item))
                .collect()
        })
    }

    /// The custom rules that it names, and that have no registered code.
    pub fn missing_rules(&self) -> Vec<Symbol> {
        self.collect_unique(|node| match &node.body {
            Body::Custom(custom) if custom.code.is_none() => Some(custom.name),
            _ => None,
        })
    }

    /// Whether both were compiled from files with the same content, whatever their paths.
    #[doc(alias = "has_same_content")]
    pub fn is_written_like(&self, other: &Self) -> bool {
        self.sources()
            .iter()
            .map(TableFile::document)
            .eq(other.sources().iter().map(TableFile::document))
    }

    /// Whether its file sets any goals for it.
    pub fn has_goals(&self) -> bool {
        !self.0.goals.is_empty()
    }

    pub(crate) fn goal_specs(&self) -> &[GoalSpec] {
        &self.0.goals
    }

    /// Whether the clock resets any of its variables or decks.
    pub(crate) fn has_resets(&self) -> bool {
        self.0.has_resets
    }

    /// The resets of the variables and decks that its rules use.
    pub(crate) fn used_resets(&self) -> impl Iterator<Item = (MemoryKey, Reset)> {
        let reads = self.dependencies();
        let variables = reads.variables.iter().copied().map(MemoryKey::Variable);
        let keys = variables.chain(reads.decks.iter().copied().map(MemoryKey::Deck));
        keys.filter_map(|key| Some((key, self.definitions().reset_of(key)?)))
    }

    /// The most seconds between two resets or refills of what it uses. `None` if it has neither.
    pub(crate) fn longest_timer(&self) -> Option<f64> {
        let resets = self.used_resets().map(|(_, reset)| reset.seconds);
        let pools = self.pools().into_iter().filter_map(|name| {
            let schedule = self.pool(name)?.schedule;
            let slice = schedule.slicing.map(|own| own.seconds);
            schedule.repeat_seconds.or(slice)
        });
        resets.chain(pools).reduce(f64::max)
    }

    /// The overlays that it was compiled with, in order.
    pub(crate) fn overlays(&self) -> &[FilePath] {
        &self.0.overlays
    }

    /// Whether both come from the same load of one table, or join the same loads.
    #[doc(alias = "ptr_eq")]
    pub fn is_same(&self, other: &Self) -> bool {
        let mut pairs = self.parts().iter().zip(other.parts());
        self.parts().len() == other.parts().len() && pairs.all(|(a, b)| Arc::ptr_eq(&a.0, &b.0))
    }

    /// The most that one player's roll can take from all stock pools together.
    pub(crate) fn max_stock_taken(&self) -> f64 {
        self.0.analysis.stock_taken
    }

    pub(crate) fn definitions(&self) -> &Definitions {
        &self.0.definitions
    }

    pub(crate) fn pool(&self, name: Symbol) -> Option<&Pool> {
        self.0.definitions.pool(name)
    }

    /// The rarity of `item` in the first rule that gives it one.
    pub(crate) fn rarity_of(&self, item: ItemId) -> Option<Rarity> {
        let mut stack: Vec<_> = self
            .lists()
            .flat_map(|rules| &rules.nodes)
            .map(|node| (node, None))
            .collect();
        stack.reverse();
        let mut seen = HashSet::default();
        while let Some((node, outer)) = stack.pop() {
            if !seen.insert((std::ptr::from_ref(node), outer)) {
                continue;
            }
            let rarity = node.rarity.or(outer);
            let own = node
                .item()
                .filter(|drop| drop.item == item)
                .and_then(|drop| rarity.or(drop.listed_rarity()));
            if own.is_some() {
                return own;
            }
            let first_new = stack.len();
            stack.extend(node.body.children().iter().map(|child| (child, rarity)));
            stack.extend(node.extras().chains().map(|chained| (chained, outer)));
            stack[first_new..].reverse();
        }
        None
    }

    /// The global rules, then the table's own.
    pub(crate) fn lists(&self) -> impl Iterator<Item = &Arc<Rules>> {
        self.0.globals.iter().chain(self.own_lists())
    }

    /// The table's own rules, then those of each joined table.
    pub(crate) fn own_lists(&self) -> impl Iterator<Item = &Arc<Rules>> {
        self.parts().iter().map(|part| &part.0.rules)
    }

    /// Every rule. A shared table is listed once.
    pub(crate) fn nodes(&self) -> Vec<&Node> {
        node::descendants(self.lists().flat_map(|rules| &rules.nodes))
    }

    /// Where each rule that drops `item` names it.
    pub(crate) fn item_sites(&self, item: ItemId) -> Vec<Site> {
        let nodes = self.nodes().into_iter();
        nodes
            .filter(|node| node.item().is_some_and(|drop| drop.item == item))
            .map(|node| node.site.key("item"))
            .collect()
    }

    /// The distinct values that `values` returns for its rules, in file order.
    fn collect_unique<'a, T: std::hash::Hash + Eq, I: IntoIterator<Item = T>>(
        &'a self,
        values: impl Fn(&'a Node) -> I,
    ) -> Vec<T> {
        self.nodes()
            .into_iter()
            .flat_map(values)
            .collect::<IndexSet<_>>()
            .into_iter()
            .collect()
    }

    /// Every file that it was compiled from, sorted by path.
    pub(crate) fn sources(&self) -> Vec<TableFile> {
        let mut stack: Vec<&Arc<Rules>> = self.lists().collect();
        let mut seen = HashSet::default();
        let mut files = BTreeMap::new();
        while let Some(rules) = stack.pop() {
            if seen.insert(Arc::as_ptr(rules)) {
                files.extend(rules.files.iter().map(|file| (file.path(), file.clone())));
                stack.extend(&rules.refers_to);
            }
        }
        files.into_values().collect()
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Table").field(&self.path()).finish()
    }
}
