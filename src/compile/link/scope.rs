//! The names that a file's rules may use: its own, and those that it includes.

use std::sync::{Arc, OnceLock};

use super::declarations::Declarations;
use crate::{
    FactValue, ItemId, Rarity,
    collections::IndexSet,
    diagnostic::{Diagnostic, Location, Problem, Severity, did_you_mean},
    formula,
    table::definitions::{Clash, Declared, Definitions, ItemInfo, Namespace},
};

pub(crate) struct Scope {
    /// The file itself first. Of an item listed twice, the first listing holds.
    pub(crate) files: Vec<Arc<Declarations>>,
    pub(crate) definitions: Definitions,
    /// The most includes that follow one another from this file.
    pub(super) chain: u64,
    pub(super) rarities: OnceLock<Arc<[Rarity]>>,
}

impl Scope {
    pub(crate) fn item(&self, id: ItemId) -> Result<Option<Arc<ItemInfo>>, Problem> {
        let lists = || self.files.iter().filter_map(|file| file.items.as_ref());
        let info = lists().find_map(|items| items.get(&id));
        if info.is_none() && lists().next().is_some() {
            let known = lists().flat_map(|items| items.keys());
            return Err(Problem::new(format!("the item `{id}` is not listed"))
                .help("add it to `items`")
                .suggest(did_you_mean(&id, known)));
        }
        Ok(info.cloned())
    }

    pub(crate) fn rarity(&self, name: &str) -> Result<Rarity, Problem> {
        let rarity = Rarity::new(name);
        let lists = || self.files.iter().filter_map(|file| file.rarities.as_ref());
        if lists().next().is_none() || lists().any(|rarities| rarities.contains(&rarity)) {
            return Ok(rarity);
        }
        Err(Problem::new(format!("the rarity `{name}` is not listed"))
            .help("add it to `rarities`")
            .suggest(did_you_mean(name, lists().flatten())))
    }

    /// Commonest first, with those that a file adds after those that it includes.
    pub(crate) fn rarities(&self) -> Arc<[Rarity]> {
        let included_first = self.files[1..].iter().chain(&self.files[..1]);
        let all = included_first
            .filter_map(|file| file.rarities.as_ref())
            .flatten()
            .copied();
        self.rarities
            .get_or_init(|| all.collect::<IndexSet<_>>().into_iter().collect())
            .clone()
    }
}

impl Definitions {
    pub(crate) fn find(&self, namespace: Namespace, name: &str) -> Result<&Arc<Declared>, Problem> {
        self.get(namespace, name.into()).ok_or_else(|| {
            let key = match namespace {
                Namespace::Fact => "facts",
                Namespace::Counter => "pity",
                Namespace::Pool => "stock",
            };
            Problem::new(format!("the {namespace} `{name}` is not defined"))
                .help(format!(
                    "add it to the file's `{key}`, or `include` the file that has it"
                ))
                .suggest(did_you_mean(name, self.names(namespace)))
        })
    }
}

impl formula::Declared for Definitions {
    fn default_of(&self, name: &str) -> Option<FactValue> {
        self.fact(name.into()).cloned()
    }

    fn fact_names(&self) -> Vec<&str> {
        self.names(Namespace::Fact).collect()
    }
}

impl Clash {
    /// Points at the later file of the two, whichever was met first.
    pub(crate) fn diagnostic(&self, severity: Severity) -> Diagnostic {
        let (first, second) = if self.0.site.file() <= self.1.site.file() {
            (&self.0, &self.1)
        } else {
            (&self.1, &self.0)
        };
        let (namespace, name) = first.key();
        let message = format!(
            "the {namespace} `{name}` has a different definition at {}",
            Location(first.site.clone())
        );
        second.site.key_diagnostic(
            severity,
            Problem::new(message).help("define it in one file, and `include` that"),
        )
    }
}
