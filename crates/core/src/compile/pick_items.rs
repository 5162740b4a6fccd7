//! Turns each `pick_items` into a `pick`, so that patches and the compiler see ordinary entries.
//!
//! An entry's place is the item's own in `items`. So its weight reads the facts of that file, and
//! an error in it points there.

use smallvec::smallvec;

use super::{
    declarations::Declarations,
    draft::{Draft, Field, ListKey, field},
    findings::Findings,
    scope::FileScope,
};
use crate::{
    FactKind, Limit,
    diagnostic::{Diagnostic, Problem, Site},
    format::{PickItems, spelling, spelling::Spelled},
    formula,
    support::collections::HashSet,
};

/// The `pick_items` rules that have no entries yet, at any depth.
pub(super) fn for_each_new<'a>(drafts: &mut [Draft<'a>], visit: &mut dyn FnMut(&mut Draft<'a>)) {
    for draft in drafts {
        for (_, nested) in &mut draft.lists {
            for_each_new(nested, visit);
        }
        if field!(draft, pick_items).is_some() && draft.list(ListKey::Pick).is_none() {
            visit(draft);
        }
    }
}

/// The entries of one `pick_items`. `files` are those of its `scope`.
///
/// `made` counts the entries of a whole file, since a short file could ask for billions.
pub(super) fn entries<'a>(
    written: Field<'_, Box<PickItems>>,
    scope: &FileScope,
    files: &[&'a Declarations],
    made: &mut u64,
) -> Result<Vec<Draft<'a>>, Diagnostic> {
    let mut entries = Vec::new();
    for (position, file) in files.iter().enumerate() {
        for (index, (id, item)) in file.items.iter().flatten().enumerate() {
            let lists_it = |earlier: &&Declarations| {
                let items = earlier.items.as_ref();
                items.is_some_and(|items| items.contains_key(id))
            };
            if written.value.selects(&item.tags, item.rarity.as_deref())
                && !files[..position].iter().any(lists_it)
            {
                *made += 1;
                if *made > Limit::ListLength.max() {
                    let problem = Problem::new(format!(
                        "together, the `pick_items` of this file exceed {}",
                        Limit::ListLength
                    ));
                    let help = "write each `pick_items` once, in a named table";
                    return Err(written.site().key_error(problem.help(help)));
                }
                let site = file.file.root().key("items").name(id);
                entries.push(Draft {
                    layers: smallvec![(file.entry_of_item(index), site)],
                    lists: Vec::new(),
                });
            }
        }
    }
    if entries.is_empty() {
        return Err(no_match(written, scope));
    }
    Ok(entries)
}

fn no_match(written: Field<'_, Box<PickItems>>, scope: &FileScope) -> Diagnostic {
    let site = written.site();
    let lists = || scope.files.iter().filter_map(|file| file.items.as_ref());
    if lists().all(|items| items.is_empty()) {
        let problem = Problem::new("`pick_items` chooses among `items`, and none is listed")
            .help("add `items` to this file, or `include` the file that has them");
        return site.key_error(problem);
    }
    let items = lists().flat_map(|items| items.values());
    let known: Vec<&str> = items
        .flat_map(|item| &item.tags)
        .map(String::as_str)
        .collect();
    let set: HashSet<&str> = known.iter().copied().collect();
    for (index, tag) in written.value.tags.iter().enumerate() {
        if !set.contains(tag.as_str()) {
            let problem = Problem::new(format!("no listed item has the tag `{tag}`"))
                .help("add it to the `tags` of an entry of `items`")
                .suggest_name(tag, known);
            return site.key("tags").index(index).error(problem);
        }
    }
    let rarity = written.value.rarity.as_deref();
    if let Some(Err(problem)) = rarity.map(|rarity| scope.rarity(rarity)) {
        return site.key("rarity").error(problem);
    }
    let tags = written.value.tags.iter();
    let mut wanted: Vec<_> = tags.map(|tag| format!("the tag `{tag}`")).collect();
    wanted.extend(rarity.map(|rarity| format!("the rarity `{rarity}`")));
    site.error(Problem::new(format!(
        "no listed item has {}",
        wanted.join(" and ")
    )))
}

/// The errors in the weights of a file's `items`, even where no rule picks them yet.
pub(super) fn check_weights(own: &Declarations, scope: &FileScope) -> Vec<Diagnostic> {
    let items = own.file.document().items.iter().flatten();
    let check = |weight, site: Site| {
        let problem = match spelling::weight(weight) {
            Ok(Spelled::Formula(text)) => {
                formula::parse(text, Some(FactKind::Number), &scope.definitions).err()
            }
            other => other.err(),
        };
        Some(site.key("weight").error(problem?))
    };
    let weights = items.filter_map(|(id, item)| Some((id, item.weight.as_ref()?)));
    weights
        .filter_map(|(id, weight)| check(weight, own.file.root().key("items").name(id)))
        .take(Findings::MAX_ERRORS)
        .collect()
}
