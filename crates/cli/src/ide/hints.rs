//! The chance of each rule, to show beside it.

use std::collections::BTreeMap;

use bevy_loot_core::{
    Encounter, Library, Table,
    analysis::{RuleOdds, Scenario, rule_odds},
    format::{FilePath, TableFile, TablePath, TextPosition},
    internal::{FileSet, LibraryExt, LocationExt, Source, TableFileExt},
    state::Occasion,
};

use crate::project::Snapshot;

/// The chance of one rule.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hint {
    /// The end of the rule, or of its first line.
    pub position: TextPosition,
    /// Its chance a kill, such as `12.5%, 1 in 8`.
    pub label: String,
    /// What that is the chance of, and the rule's share, in sentences.
    pub detail: String,
}

/// The tables of a file whose latest text is good: its own, and then the named ones.
pub(super) fn tables_of<'a>(
    library: &'a Library,
    file: &'a TableFile,
) -> impl Iterator<Item = &'a Table> {
    let names = file.document().tables.keys().map(|name| Some(name.into()));
    let own = file.document().drops.as_ref().map(|_| None);
    own.into_iter().chain(names).filter_map(|name| {
        library.current(TablePath {
            file: file.path(),
            name,
        })
    })
}

pub(super) fn encounter(library: &Library, table: &Table) -> Encounter {
    Scenario::default().encounter(table, library.occasion(table.path()))
}

impl Snapshot {
    /// The chance a kill of each rule of a RON, JSON or TOML file. There are none while the file, or
    /// one that it needs, has errors.
    pub fn hints(&self, file: FilePath) -> Vec<Hint> {
        let file = self.texts.get(file);
        let file = file.and_then(|file| file.text_syntax().and(file.parsed()));
        let file = file.and_then(|file| self.library.file(file.path()));
        file.map_or_else(Vec::new, |file| find(&self.library, file))
    }
}

fn find(library: &Library, file: &TableFile) -> Vec<Hint> {
    // A rule's figures come from the file's own table if that runs it, and else from its named table.
    let mut rules = BTreeMap::new();
    let mut add = |table: &Table, encounter: &Encounter, prefix: &str| {
        for rule in rule_odds(table, encounter) {
            // An entry of `items` has another chance in each `pick_items` that selects it.
            if rule.file == file.path()
                && !rule.place.starts_with("items.")
                && rule.place.starts_with(prefix)
                && let Some((bytes, _)) = rule.location.site().bytes()
            {
                rules
                    .entry(bytes.start)
                    .or_insert_with(|| (bytes.end, describe(table, &rule)));
            }
        }
    };
    let mut covered = Vec::new();
    for table in tables_of(library, file) {
        match table.path().name {
            None => {
                add(table, &encounter(library, table), "");
                covered = table.nested_tables();
            }
            Some(_) if covered.contains(&table.path()) => {}
            Some(name) => add(
                table,
                &encounter(library, table),
                &format!("tables.{name}["),
            ),
        }
    }
    if let Some(table) = global_rules(library, file) {
        add(
            &table,
            &Scenario::default().encounter(&table, Occasion::Death),
            "global[",
        );
    }

    let source = file.root().source();
    let mut hints = Vec::new();
    let mut rules = rules.into_iter().peekable();
    while let Some((start, (end, (label, detail)))) = rules.next() {
        let next = rules.peek().map(|(start, _)| *start);
        hints.push(Hint {
            position: position(source, start, end, next),
            label,
            detail,
        });
    }
    hints.sort_by_key(|hint| hint.position);
    hints
}

/// An empty table, with the `global` rules of `overlay` applied.
fn global_rules(library: &Library, overlay: &TableFile) -> Option<Table> {
    if overlay.document().global.is_empty() || !library.is_good(overlay.path()) {
        return None;
    }
    let empty = TableFile::from_document("", Default::default());
    let path: FilePath = empty.path();
    let mut library = library.copy();
    library.insert(empty);
    library.add_overlay(overlay.path());
    library.link_only(path.into()).ok()
}

/// Where to show the hint of a rule. `next` is where the next rule starts.
fn position(source: &Source, start: usize, end: usize, next: Option<usize>) -> TextPosition {
    let line_end = source.text[start..end].find('\n').map(|at| start + at);
    source.position(match line_end {
        None => end,
        // At the end of this line, it would seem to be about the rule inside.
        Some(line_end) if next.is_some_and(|next| next < line_end) => start,
        Some(line_end) => line_end,
    })
}

/// The label and the detail of a hint.
fn describe(table: &Table, rule: &RuleOdds) -> (String, String) {
    let unit = table.unit();
    let chance = rule.chance;
    let mut label = if chance.exact && (chance.value == 0.0 || chance.value == 1.0) {
        chance.one_in()
    } else {
        format!("{}, {}", chance.percent(), chance.one_in())
    };
    let mut detail = format!("The chance that this rule happens in {}", unit.each());
    if let Some(name) = table.path().name {
        label += &format!(" in #{name}");
        detail += &format!(" of #{name}");
    }
    detail += ", for a new player and with every fact at its default.";
    if let Some(share) = rule.share {
        detail += &format!(" Its own share is {}.", share.percent());
    }
    if rule.next_kill {
        label += &format!(" on the first {unit}");
        detail += " Later it stops for good.";
    }
    if !chance.exact {
        detail += " It is an estimate.";
    }
    (label, detail)
}
