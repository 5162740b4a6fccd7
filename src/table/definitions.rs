//! Facts, counters, pools and items, as a table's rules use them.

use std::{collections::BTreeMap, fmt, sync::Arc};

use crate::{
    FactValue, ItemId, Rarity, Symbol,
    chance::{CounterRules, Ramp, Schedule},
    diagnostic::{Site, TablePath},
};

/// What a file's `items` list says of an item.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ItemInfo {
    /// The item's id.
    pub id: ItemId,
    /// Its name, for players.
    pub name: Option<String>,
    /// Its rarity, where no rule gives another.
    pub rarity: Option<Rarity>,
    /// What one is worth.
    pub value: Option<f64>,
    /// For a bag: the table that it holds.
    pub opens: Option<TablePath>,
    /// The free `data`, or null.
    pub data: serde_json::Value,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Counter {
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

#[derive(Debug, PartialEq)]
pub(crate) struct Pool {
    pub(crate) name: Symbol,
    pub(crate) schedule: Schedule,
    pub(crate) redraw: bool,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Meaning {
    Fact(FactValue),
    Counter(Arc<Counter>),
    Pool(Arc<Pool>),
}

/// Each has names of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Namespace {
    Fact,
    Counter,
    Pool,
}

impl fmt::Display for Namespace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Fact => "fact",
            Self::Counter => "pity counter",
            Self::Pool => "stock pool",
        })
    }
}

#[derive(Debug)]
pub(crate) struct Declared {
    pub(crate) name: Symbol,
    pub(crate) meaning: Meaning,
    pub(crate) site: Site,
}

impl Declared {
    pub(crate) fn key(&self) -> (Namespace, Symbol) {
        let namespace = match self.meaning {
            Meaning::Fact(_) => Namespace::Fact,
            Meaning::Counter(_) => Namespace::Counter,
            Meaning::Pool(_) => Namespace::Pool,
        };
        (namespace, self.name)
    }
}

/// Two different definitions of one name.
pub(crate) struct Clash(pub(crate) Arc<Declared>, pub(crate) Arc<Declared>);

/// Definitions by name. Tables that see the same ones share them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Definitions(Arc<BTreeMap<(Namespace, Symbol), Arc<Declared>>>);

impl Definitions {
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Arc<Declared>> {
        self.0.values()
    }

    pub(crate) fn get(&self, namespace: Namespace, name: Symbol) -> Option<&Arc<Declared>> {
        self.0.get(&(namespace, name))
    }

    pub(crate) fn names(&self, namespace: Namespace) -> impl Iterator<Item = &'static str> {
        self.0
            .keys()
            .filter(move |key| key.0 == namespace)
            .map(|key| key.1.as_str())
    }

    pub(crate) fn fact(&self, name: Symbol) -> Option<&FactValue> {
        if let Meaning::Fact(default) = &self.get(Namespace::Fact, name)?.meaning {
            Some(default)
        } else {
            None
        }
    }

    pub(crate) fn pool(&self, name: Symbol) -> Option<&Pool> {
        if let Meaning::Pool(pool) = &self.get(Namespace::Pool, name)?.meaning {
            Some(pool)
        } else {
            None
        }
    }

    /// Adds what `other` has and this lacks.
    pub(crate) fn absorb(&mut self, other: &Self) -> Vec<Clash> {
        if Arc::ptr_eq(&self.0, &other.0) {
            return Vec::new();
        }
        let (mut larger, smaller) = if self.0.len() >= other.0.len() {
            (std::mem::take(self), other.clone())
        } else {
            (other.clone(), std::mem::take(self))
        };
        let mut clashes = Vec::new();
        for (key, declared) in smaller.0.iter() {
            match larger.0.get(key) {
                Some(known)
                    if Arc::ptr_eq(known, declared) || known.meaning == declared.meaning => {}
                Some(known) => clashes.push(Clash(known.clone(), declared.clone())),
                None => drop(Arc::make_mut(&mut larger.0).insert(*key, declared.clone())),
            }
        }
        *self = larger;
        clashes
    }
}

impl FromIterator<Declared> for Definitions {
    fn from_iter<I: IntoIterator<Item = Declared>>(all: I) -> Self {
        Self(Arc::new(
            all.into_iter()
                .map(|declared| (declared.key(), Arc::new(declared)))
                .collect(),
        ))
    }
}
