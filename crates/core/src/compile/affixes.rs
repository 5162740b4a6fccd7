//! Finds the ids that tables give to props. They are not among the game's items.

use super::{
    files::{FileSet, written_table},
    references::{all_rules, prop_tables, with_nested},
};
use crate::{
    ItemId,
    diagnostic::TablePath,
    format::Rule,
    support::collections::{HashSet, IndexSet},
};

/// Every table that a prop names, or that such a table runs.
pub(crate) fn tables(files: &dyn FileSet) -> IndexSet<TablePath> {
    let mut tables = IndexSet::default();
    for file in files
        .paths()
        .into_iter()
        .filter_map(|path| files.file(path))
    {
        let written = all_rules(file.document()).into_iter().flat_map(prop_tables);
        tables.extend(written.filter_map(|table| file.path().resolve(table).ok()));
    }
    let mut next = 0;
    while let Some(&path) = tables.get_index(next) {
        next += 1;
        let nested = rules(files, path).filter_map(|rule| rule.table.as_ref());
        tables.extend(nested.filter_map(|table| path.file.resolve(table).ok()));
    }
    tables
}

/// Every id in those tables.
pub(crate) fn ids(files: &dyn FileSet) -> HashSet<ItemId> {
    let mut ids = HashSet::default();
    for rule in tables(files).into_iter().flat_map(|own| rules(files, own)) {
        ids.extend(rule.item.as_ref().map(ItemId::from));
        let Some(picked) = &rule.pick_items else {
            continue;
        };
        for file in files
            .paths()
            .into_iter()
            .filter_map(|path| files.file(path))
        {
            for (id, item) in file.document().items.iter().flatten() {
                if picked.selects(&item.tags, item.rarity.as_deref()) {
                    ids.insert(id.into());
                }
            }
        }
    }
    ids
}

fn rules(files: &dyn FileSet, path: TablePath) -> impl Iterator<Item = &Rule> {
    let file = files.file(path.file);
    let written = file.and_then(|file| written_table(file, path.name.as_deref()).ok());
    written.into_iter().flat_map(|(own, _)| with_nested(own))
}
