//! Which listed items does nothing drop?

use std::collections::BTreeSet;

use crate::{
    Diagnostic, Library,
    diagnostic::{FilePath, Problem, Severity},
    format::{Document, Rule},
    support::collections::HashSet,
};

/// Warns of each entry in the `items` of `files` that no rule in the library names.
///
/// First load all of the game's files, since any of them may drop an item. There are no warnings
/// while a file cannot be parsed, or for a list that a custom rule can see.
pub fn unused_items(library: &Library, files: &BTreeSet<FilePath>) -> Vec<Diagnostic> {
    let mut dropped: HashSet<&str> = HashSet::default();
    for path in library.files() {
        let Some(file) = library.file(path) else {
            return Vec::new();
        };
        let rules = all_rules(file.document()).into_iter();
        dropped.extend(rules.filter_map(|rule| rule.item.as_deref()));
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
        let listed = file.document().items.iter().flat_map(|items| items.keys());
        for id in listed.filter(|id| !dropped.contains(id.as_str())) {
            let problem = Problem::new(format!("`{id}` is listed, but nothing drops it"))
                .help("add a rule that drops it, or remove it from `items`");
            let site = file.root().key("items").name(id);
            warnings.push(site.key_diagnostic(Severity::Warning, problem));
        }
    }
    warnings
}

fn all_rules(document: &Document) -> Vec<&Rule> {
    let mut rules: Vec<&Rule> = document.drops.iter().flatten().collect();
    rules.extend(document.tables.values().flatten());
    rules.extend(&document.global);
    for patch in &document.patches {
        rules.extend(patch.add.iter().flatten());
        rules.extend(patch.set.as_deref());
    }
    let mut visited = 0;
    while let Some(&rule) = rules.get(visited) {
        for list in [
            &rule.all,
            &rule.pick,
            &rule.round_table,
            &rule.first,
            &rule.rules,
            &rule.on_success,
            &rule.on_failed_roll,
            &rule.on_failed_condition,
        ] {
            rules.extend(list.iter().flatten());
        }
        visited += 1;
    }
    rules
}
