//! Which items may a rule in this file drop?

use serde::Serialize;

use crate::{
    ItemId, Library, Rarity,
    compile::references::all_rules,
    diagnostic::FilePath,
    support::collections::{IndexMap, IndexSet},
};

/// An item that an editor can offer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ItemChoice {
    /// Its id.
    pub item: ItemId,
    /// Its name for players, if an `items` list gives one.
    pub name: Option<String>,
    /// Its rarity, if an `items` list gives one.
    pub rarity: Option<Rarity>,
}

/// The entries of the `items` lists that `file` has or includes.
///
/// A file without such a list may drop any id. It gets every item that the library's files list or
/// drop. The files need only parse, so this also works while they have errors.
pub fn item_choices(library: &Library, file: FilePath) -> Vec<ItemChoice> {
    let mut included = IndexSet::from_iter([file]);
    let mut next = 0;
    while let Some(&path) = included.get_index(next) {
        next += 1;
        let references = library
            .file(path)
            .into_iter()
            .flat_map(|own| &own.document().include);
        included
            .extend(references.filter_map(|reference| Some(path.resolve(reference).ok()?.file)));
    }
    let document = |path| Some(library.file(path)?.document());
    let mut documents: Vec<_> = included.into_iter().filter_map(document).collect();
    let allows_any = documents.iter().all(|own| own.items.is_none());
    if allows_any {
        documents = library.files().filter_map(document).collect();
    }

    let mut choices = IndexMap::default();
    for (id, listed) in documents.iter().flat_map(|own| &own.items).flatten() {
        choices.entry(id).or_insert_with(|| ItemChoice {
            item: id.into(),
            name: listed.name.clone(),
            rarity: listed.rarity.as_ref().map(Rarity::from),
        });
    }
    if allows_any {
        let rules = documents.into_iter().flat_map(all_rules);
        for id in rules.filter_map(|rule| rule.item.as_ref()) {
            choices.entry(id).or_insert_with(|| ItemChoice {
                item: id.into(),
                name: None,
                rarity: None,
            });
        }
    }
    choices.into_values().collect()
}
