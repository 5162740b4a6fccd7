//! The other files that a file needs.

use super::draft::ListKey;
use crate::{
    Limit,
    diagnostic::FilePath,
    format::{Prop, Rule, TableFile},
};

/// Sorted, without repeats. A reference that is not a path is left for the compiler to report.
pub(crate) fn needed_files(file: &TableFile) -> Vec<FilePath> {
    let document = file.document();
    let mut written: Vec<&str> = document.include.iter().map(String::as_str).collect();
    written.extend(
        document
            .items
            .iter()
            .flatten()
            .filter_map(|(_, item)| item.opens.as_deref()),
    );

    let patched = document
        .patches
        .iter()
        .flat_map(|patch| patch.add.iter().flatten().chain(patch.set.as_deref()));
    let lists = document
        .drops
        .iter()
        .chain(document.tables.values())
        .chain([&document.global]);
    for rule in lists.flatten().chain(patched) {
        collect_references(rule, 0, &mut written);
    }

    let resolved = written
        .into_iter()
        .filter_map(|reference| file.path().resolve(reference).ok());
    let mut files: Vec<_> = resolved
        .map(|table| table.file)
        .filter(|other| *other != file.path())
        .collect();
    files.sort();
    files.dedup();
    files
}

fn collect_references<'a>(rule: &'a Rule, depth: u64, written: &mut Vec<&'a str>) {
    written.extend(rule.table.as_deref());
    written.extend(rule.props.values().filter_map(|prop| match prop {
        Prop::Rolled(rolled) => rolled.table.as_deref(),
        Prop::Constant(_) => None,
    }));
    if depth < Limit::RuleNesting.max() {
        for nested in ListKey::all_in(rule).flat_map(|(_, rules)| rules) {
            collect_references(nested, depth + 1, written);
        }
    }
}
