//! Finds the ids that tables give to props. They are not among the game's items.

use super::{
    files::{FileSet, written_table},
    references::{all_rules, prop_tables, with_nested},
};
use crate::{
    ItemId,
    support::collections::{HashSet, IndexSet},
};

/// Every id in a table that a prop names, or that such a table runs.
pub(super) fn ids(files: &dyn FileSet) -> HashSet<ItemId> {
    let mut tables = IndexSet::default();
    for file in files
        .paths()
        .into_iter()
        .filter_map(|path| files.file(path))
    {
        let written = all_rules(file.document()).into_iter().flat_map(prop_tables);
        tables.extend(written.filter_map(|table| file.path().resolve(table).ok()));
    }

    let mut ids = HashSet::default();
    let mut next = 0;
    while let Some(&path) = tables.get_index(next) {
        next += 1;
        let Some(file) = files.file(path.file) else {
            continue;
        };
        let Ok((rules, _)) = written_table(file, path.name.as_deref()) else {
            continue;
        };
        for rule in with_nested(rules) {
            ids.extend(rule.item.as_ref().map(ItemId::from));
            tables.extend(
                rule.table
                    .as_ref()
                    .and_then(|table| path.file.resolve(table).ok()),
            );
        }
    }
    ids
}
