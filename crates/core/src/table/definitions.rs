//! Facts, variables, counters, decks, pools and items, as a table's rules use them.

use std::{collections::BTreeMap, fmt, sync::Arc};

use crate::{
    FactValue, ItemId, Rarity, Symbol,
    chance::{CounterRules, Ramp, Schedule},
    diagnostic::{Diagnostic, Location, Problem, Severity, Site, TablePath},
    formula,
    memory::{Deck, MemoryKey, Reset, Variable},
    support::sort::inserted,
};

/// An item's entry in a file's `items` list.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ItemInfo {
    /// The item's id.
    pub id: ItemId,
    /// Its name, for players.
    pub name: Option<String>,
    /// Its rarity, unless a rule sets another.
    pub rarity: Option<Rarity>,
    /// What one is worth.
    pub value: Option<f64>,
    /// Its `tags`.
    pub tags: Vec<String>,
    /// For a bag: the table that is rolled when it is opened.
    pub opens: Option<TablePath>,
    /// The game's own `data`, or null.
    pub data: serde_json::Value,
}

/// A compiled entry of `pity`.
#[derive(Debug, PartialEq)]
pub(crate) struct CounterSpec {
    pub(crate) rules: CounterRules,
    pub(crate) targets: Option<Targets>,
    pub(crate) base: Option<f64>,
    pub(crate) ramp: Ramp,
    pub(crate) keep_rate: bool,
    pub(crate) featured: Option<f64>,
}

/// What counts as a hit on a `pick`.
#[derive(Debug, PartialEq)]
pub(crate) enum Targets {
    Rarity(Rarity),
    /// Sorted.
    Items(Vec<ItemId>),
}

/// A compiled entry of `stock`.
#[derive(Debug, PartialEq)]
pub(crate) struct Pool {
    pub(crate) name: Symbol,
    pub(crate) schedule: Schedule,
    pub(crate) redraw: bool,
}

#[derive(Debug, PartialEq)]
pub(crate) enum DefinitionKind {
    /// A fact, with its default.
    Fact(FactValue),
    Variable(Arc<Variable>),
    Counter(Arc<CounterSpec>),
    Pool(Arc<Pool>),
    Deck(Arc<Deck>),
}

/// Definitions in different namespaces may have the same name. Variables are among the facts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Namespace {
    Fact,
    Counter,
    Pool,
    Deck,
}

impl fmt::Display for Namespace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Fact => "fact",
            Self::Counter => "pity counter",
            Self::Pool => "stock pool",
            Self::Deck => "deck",
        })
    }
}

#[derive(Debug)]
pub(crate) struct Definition {
    pub(crate) name: Symbol,
    pub(crate) kind: DefinitionKind,
    pub(crate) site: Site,
}

impl Definition {
    pub(crate) fn key(&self) -> (Namespace, Symbol) {
        let namespace = match self.kind {
            DefinitionKind::Fact(_) | DefinitionKind::Variable(_) => Namespace::Fact,
            DefinitionKind::Deck(_) => Namespace::Deck,
            DefinitionKind::Counter(_) => Namespace::Counter,
            DefinitionKind::Pool(_) => Namespace::Pool,
        };
        (namespace, self.name)
    }

    /// What a message calls it.
    pub(crate) fn noun(&self) -> String {
        match self.kind {
            DefinitionKind::Variable(_) => "variable".to_owned(),
            _ => self.key().0.to_string(),
        }
    }
}

/// Two different definitions of one name.
pub(crate) struct Conflict(pub(crate) Arc<Definition>, pub(crate) Arc<Definition>);

impl Conflict {
    /// Whether both are facts, which differ only in their defaults.
    pub(crate) fn is_between_facts(&self) -> bool {
        matches!(
            (&self.0.kind, &self.1.kind),
            (DefinitionKind::Fact(_), DefinitionKind::Fact(_))
        )
    }

    /// Always points at the file that sorts last, so the order of linking does not matter.
    pub(crate) fn diagnostic(&self, severity: Severity) -> Diagnostic {
        let (first, second) = if self.0.site.file() <= self.1.site.file() {
            (&self.0, &self.1)
        } else {
            (&self.1, &self.0)
        };
        let message = format!(
            "the {} `{}` has a different definition at {}",
            second.noun(),
            second.name,
            Location(first.site.clone())
        );
        second.site.key_diagnostic(
            severity,
            Problem::new(message).help("define it in one file, and `include` that"),
        )
    }
}

/// Definitions by name. Tables that see the same ones share them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Definitions(Arc<BTreeMap<(Namespace, Symbol), Arc<Definition>>>);

impl Definitions {
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Arc<Definition>> {
        self.0.values()
    }

    pub(crate) fn get(&self, namespace: Namespace, name: Symbol) -> Option<&Arc<Definition>> {
        self.0.get(&(namespace, name))
    }

    /// Like [`get`](Self::get), with an error for the designer.
    pub(crate) fn find(
        &self,
        namespace: Namespace,
        name: &str,
    ) -> Result<&Arc<Definition>, Problem> {
        self.get(namespace, name.into()).ok_or_else(|| {
            let key = match namespace {
                Namespace::Fact => "facts",
                Namespace::Counter => "pity",
                Namespace::Pool => "stock",
                Namespace::Deck => "decks",
            };
            Problem::new(format!("the {namespace} `{name}` is not defined"))
                .help(format!(
                    "add it to the file's `{key}`, or `include` the file that has it"
                ))
                .suggest_name(name, self.names(namespace))
        })
    }

    pub(crate) fn names(&self, namespace: Namespace) -> impl Iterator<Item = &'static str> {
        self.0
            .keys()
            .filter(move |key| key.0 == namespace)
            .map(|key| key.1.as_str())
    }

    pub(crate) fn fact(&self, name: Symbol) -> Option<&FactValue> {
        if let DefinitionKind::Fact(default) = &self.get(Namespace::Fact, name)?.kind {
            Some(default)
        } else {
            None
        }
    }

    pub(crate) fn pool(&self, name: Symbol) -> Option<&Pool> {
        if let DefinitionKind::Pool(pool) = &self.get(Namespace::Pool, name)?.kind {
            Some(pool)
        } else {
            None
        }
    }

    pub(crate) fn variable(&self, name: Symbol) -> Option<&Arc<Variable>> {
        if let DefinitionKind::Variable(variable) = &self.get(Namespace::Fact, name)?.kind {
            Some(variable)
        } else {
            None
        }
    }

    pub(crate) fn variables(&self) -> impl Iterator<Item = &Arc<Variable>> {
        self.iter().filter_map(|definition| match &definition.kind {
            DefinitionKind::Variable(variable) => Some(variable),
            _ => None,
        })
    }

    pub(crate) fn counter(&self, name: Symbol) -> Option<&CounterSpec> {
        if let DefinitionKind::Counter(counter) = &self.get(Namespace::Counter, name)?.kind {
            Some(counter)
        } else {
            None
        }
    }

    pub(crate) fn deck(&self, name: Symbol) -> Option<&Arc<Deck>> {
        if let DefinitionKind::Deck(deck) = &self.get(Namespace::Deck, name)?.kind {
            Some(deck)
        } else {
            None
        }
    }

    pub(crate) fn reset_of(&self, key: MemoryKey) -> Option<Reset> {
        match key {
            MemoryKey::Variable(name) => self.variable(name)?.reset,
            MemoryKey::Deck(name) => self.deck(name)?.reset,
            MemoryKey::Group(_) => None,
        }
    }

    /// Whether the clock resets any variable or deck.
    pub(crate) fn has_resets(&self) -> bool {
        self.iter().any(|definition| match &definition.kind {
            DefinitionKind::Variable(variable) => variable.reset.is_some(),
            DefinitionKind::Deck(deck) => deck.reset.is_some(),
            _ => false,
        })
    }

    /// Adds the definitions of `other`, and returns the names that the two define differently.
    pub(crate) fn merge(&mut self, other: &Self) -> Vec<Conflict> {
        if Arc::ptr_eq(&self.0, &other.0) {
            return Vec::new();
        }
        let (mut larger, smaller) = if self.0.len() >= other.0.len() {
            (std::mem::take(self), other.clone())
        } else {
            (other.clone(), std::mem::take(self))
        };
        let mut conflicts = Vec::new();
        for (key, definition) in smaller.0.iter() {
            match larger.0.get(key) {
                Some(known) if Arc::ptr_eq(known, definition) || known.kind == definition.kind => {}
                Some(known) => conflicts.push(Conflict(known.clone(), definition.clone())),
                None => {
                    Arc::make_mut(&mut larger.0).insert(*key, definition.clone());
                }
            }
        }
        *self = larger;
        conflicts
    }
}

impl formula::FactDeclarations for Definitions {
    fn default_of(&self, name: &str) -> Option<FactValue> {
        let name = name.into();
        let start = self.variable(name).map(|variable| variable.start.into());
        self.fact(name).cloned().or(start)
    }

    fn variable(&self, name: &str) -> Option<Arc<Variable>> {
        self.variable(name.into()).cloned()
    }

    fn fact_names(&self) -> Vec<&str> {
        self.names(Namespace::Fact).collect()
    }
}

impl FromIterator<Definition> for Definitions {
    fn from_iter<I: IntoIterator<Item = Definition>>(all: I) -> Self {
        let entry = |definition: Definition| (definition.key(), Arc::new(definition));
        Self(Arc::new(inserted(all.into_iter().map(entry))))
    }
}
