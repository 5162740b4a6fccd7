//! Warnings that need all files of a game.

use std::collections::BTreeMap;

use super::entry::FileEntry;
use crate::{
    compile::{
        declarations::Declarations,
        files::Content,
        patch::{self, PatchId},
    },
    diagnostic::{Diagnostic, FilePath, Problem, Severity},
    format::TableFile,
    support::collections::HashSet,
    table::definitions::{Definitions, Namespace},
};

type Entries = BTreeMap<FilePath, FileEntry>;

fn parsed_files(entries: &Entries) -> impl Iterator<Item = &Declarations> {
    entries.values().filter_map(|entry| match &entry.content {
        Content::Parsed(parsed) => Some(&**parsed),
        _ => None,
    })
}

/// Names that two files define differently, except those already `reported` as errors.
pub(super) fn differing_definitions(entries: &Entries, reported: &[Diagnostic]) -> Vec<Diagnostic> {
    let reported: HashSet<_> = reported.iter().collect();
    let mut all = Definitions::default();
    parsed_files(entries)
        .flat_map(|parsed| all.merge(&parsed.definitions))
        .filter(|conflict| !reported.contains(&conflict.diagnostic(Severity::Error)))
        .map(|conflict| conflict.diagnostic(Severity::Warning))
        .collect()
}

pub(super) fn unused_definitions(entries: &Entries) -> Vec<Diagnostic> {
    let used: HashSet<_> = entries
        .values()
        .flat_map(|entry| &entry.findings.used)
        .collect();
    let needed: HashSet<_> = entries.values().flat_map(|entry| &entry.needs).collect();
    let mut warnings = Vec::new();
    for parsed in parsed_files(entries) {
        // A file with only declarations, which no file includes, is being checked alone.
        let document = parsed.file.document();
        let has_tables = document.drops.is_some() || !document.tables.is_empty();
        if !has_tables && !needed.contains(&parsed.file.path()) {
            continue;
        }
        for definition in parsed.definitions.iter() {
            let (namespace, name) = definition.key();
            if !used.contains(&(namespace, name)) {
                let mut problem =
                    Problem::new(format!("no rule uses the {} `{name}`", definition.noun()));
                if namespace == Namespace::Counter && parsed.file.sheet().is_some() {
                    problem = problem.help(patch::pity_advice(&name));
                }
                warnings.push(definition.site.key_diagnostic(Severity::Warning, problem));
            }
        }
    }
    warnings
}

pub(super) fn unused_patches<'a>(
    entries: &Entries,
    overlays: impl Iterator<Item = &'a TableFile>,
) -> Vec<Diagnostic> {
    let applied: HashSet<_> = entries
        .values()
        .flat_map(|entry| &entry.findings.patched_by)
        .collect();
    let mut warnings = Vec::new();
    for file in overlays {
        let overlay = file.path();
        for (index, own) in file.document().patches.iter().enumerate() {
            if !applied.contains(&PatchId { overlay, index }) && !own.is_own(overlay) {
                warnings.push(patch::unmatched(&file.root().key("patches").index(index)));
            }
        }
    }
    warnings
}
