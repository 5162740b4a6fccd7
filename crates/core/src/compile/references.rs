//! The other files that a file needs.

use super::draft::ListKey;
use crate::{
    Limit,
    diagnostic::FilePath,
    format::{Document, Prop, Rule, TableFile},
    support::sort::ColdSort,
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

    for rule in all_rules(document) {
        written.extend(rule.table.as_deref());
        written.extend(prop_tables(rule));
    }
    let resolved = written
        .into_iter()
        .filter_map(|reference| file.path().resolve(reference).ok());
    let mut files: Vec<_> = resolved
        .map(|table| table.file)
        .filter(|other| *other != file.path())
        .collect();
    files.cold_sort();
    files.dedup();
    files
}

/// Every rule that is written in a file, at any depth.
pub fn all_rules(document: &Document) -> Vec<&Rule> {
    let patched = document
        .patches
        .iter()
        .flat_map(|patch| patch.add.iter().flatten().chain(patch.set.as_deref()));
    let lists = document
        .drops
        .iter()
        .chain(document.tables.values())
        .chain([&document.global]);
    with_nested(lists.flatten().chain(patched))
}

/// The lists of rules inside a rule, each with its key: the body first, then the chains.
pub fn inner_lists(rule: &Rule) -> impl Iterator<Item = (&'static str, &[Rule])> {
    ListKey::all_in(rule).map(|(list, rules)| (list.key(), rules))
}

pub(crate) fn with_nested<'a>(rules: impl IntoIterator<Item = &'a Rule>) -> Vec<&'a Rule> {
    let mut all: Vec<&Rule> = rules.into_iter().collect();
    let mut level_start = 0;
    for _ in 0..Limit::RuleNesting.max() {
        let level = level_start..all.len();
        level_start = all.len();
        for index in level {
            all.extend(ListKey::all_in(all[index]).flat_map(|(_, nested)| nested));
        }
    }
    all
}

/// The tables that a rule's props name, as written.
pub(super) fn prop_tables(rule: &Rule) -> impl Iterator<Item = &str> {
    rule.props.values().filter_map(|prop| match prop {
        Prop::Rolled(rolled) => rolled.table.as_deref().or(rolled.stacks.as_deref()),
        Prop::Constant(_) => None,
    })
}
