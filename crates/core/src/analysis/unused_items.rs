//! Which listed items does nothing drop?

use std::collections::BTreeSet;

use crate::{
    Diagnostic, Library,
    compile::references::all_rules,
    diagnostic::{FilePath, Problem, Severity},
    support::collections::HashSet,
};

/// Warns of each entry in the `items` of `files` that no rule in the library names or picks.
///
/// First load all of the game's files, since any of them may drop an item. There are no warnings
/// while a file cannot be parsed, or for a list that a custom rule can see.
pub fn unused_items(library: &Library, files: &BTreeSet<FilePath>) -> Vec<Diagnostic> {
    let mut dropped: HashSet<&str> = HashSet::default();
    let mut picks = Vec::new();
    for path in library.files() {
        let Some(file) = library.file(path) else {
            return Vec::new();
        };
        for rule in all_rules(file.document()) {
            dropped.extend(rule.item.as_deref());
            picks.extend(rule.pick_items.as_deref());
        }
    }
    let mut seen_by_code = BTreeSet::new();
    for table in library.tables() {
        if table.dependencies().custom_code {
            seen_by_code.extend(table.sources().iter().map(|file| file.path()));
        }
    }

    let mut warnings = Vec::new();
    for file in files
        .difference(&seen_by_code)
        .filter_map(|path| library.file(*path))
    {
        for (id, item) in file.document().items.iter().flatten() {
            let rarity = item.rarity.as_deref();
            if dropped.contains(id.as_str())
                || picks.iter().any(|pick| pick.selects(&item.tags, rarity))
            {
                continue;
            }
            let problem = Problem::new(format!("`{id}` is listed, but nothing drops it"))
                .help("add a rule that drops it, or remove it from `items`");
            let site = file.root().key("items").name(id);
            warnings.push(site.key_diagnostic(Severity::Warning, problem));
        }
    }
    warnings
}
