//! The names that a file's rules may use: its own, and those that it includes.

use std::sync::{Arc, OnceLock};

use super::declarations::Declarations;
use crate::{
    ItemId, Rarity,
    diagnostic::Problem,
    support::collections::IndexSet,
    table::definitions::{Definitions, ItemInfo},
};

pub(crate) struct FileScope {
    /// The file itself first. If two files list an item, the first one is used.
    pub(crate) files: Vec<Arc<Declarations>>,
    pub(crate) definitions: Definitions,
    /// The length of the longest chain of includes from this file.
    pub(super) chain: u64,
    pub(super) rarities: OnceLock<Arc<[Rarity]>>,
}

impl FileScope {
    pub(crate) fn item(&self, id: ItemId) -> Result<Option<Arc<ItemInfo>>, Problem> {
        let lists = || self.files.iter().filter_map(|file| file.items.as_ref());
        let info = lists().find_map(|items| items.get(&id));
        if info.is_none() && lists().next().is_some() {
            let known = lists().flat_map(|items| items.keys());
            return Err(Problem::new(format!("the item `{id}` is not listed"))
                .help(format!(
                    "add `{:?}: ()` to `items`, which must list every item once it lists any",
                    &*id
                ))
                .suggest_name(&id, known));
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
            .suggest_name(name, lists().flatten()))
    }

    /// Most common first. A file's own rarities come after those that it includes.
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
