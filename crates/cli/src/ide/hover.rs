//! What a key means, and how an item drops.

use std::ops::Range;

use bevy_loot_core::{
    ItemId, Library, Table,
    analysis::{self, Assumption, ItemSource, Scenario, Sequential},
    format::{FilePath, TablePath, TextPosition, TextRange},
    internal::{LibraryExt, TableExt, printable, text},
};

use super::{
    hints::{encounter, tables_of},
    search::touches,
};
use crate::{
    names::{
        Mention, NameKind,
        keys::{self, Role},
    },
    project::{Snapshot, texts::File},
};

/// What is known of the word at a position.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hover {
    /// The word.
    pub range: TextRange,
    /// Lines of plain text.
    pub text: String,
}

impl Snapshot {
    /// The meaning of the key at a position, or the odds, wait and other sources of the item there.
    pub fn hover(&self, file: FilePath, position: TextPosition) -> Option<Hover> {
        let file = self.texts.get(file)?;
        let item = file
            .mention_at(position)
            .filter(|mention| mention.kind == NameKind::Item);
        let (bytes, lines) = match item {
            Some(mention) => (
                mention.written.inside.clone(),
                describe_item(&self.library, file, mention),
            ),
            None => {
                let (bytes, meaning) = meaning(file, file.source().byte(position))?;
                (bytes, vec![meaning])
            }
        };
        let lines: Vec<_> = lines.iter().map(|line| printable(line)).collect();
        Some(Hover {
            range: file.source().range(bytes),
            text: lines.join("\n"),
        })
    }
}

/// The meaning of a key, or of one of the few values that a key allows.
fn meaning(file: &File, byte: usize) -> Option<(Range<usize>, String)> {
    file.text_syntax()?;
    let entries = file.entries();
    for (entry, role) in entries.iter().zip(keys::roles(&entries)) {
        let Role::Key(key) = role else { continue };
        if let Some(written) = entry.key.as_ref().filter(|key| touches(&key.bytes, byte)) {
            return Some((
                written.inside.clone(),
                format!("{}: {}", key.name, key.description),
            ));
        }
        if let Some(written) = entry
            .value
            .as_ref()
            .filter(|value| touches(&value.bytes, byte))
        {
            let (name, meaning) = key.choices.iter().find(|(name, _)| *name == written.text)?;
            return Some((written.inside.clone(), format!("{name}: {meaning}")));
        }
    }
    None
}

fn describe_item(library: &Library, file: &File, mention: &Mention) -> Vec<String> {
    const MAX_SOURCES: usize = 8;
    let item = ItemId::new(&mention.name);
    let table = table_with(library, file, mention, item);
    let mut title = item.to_string();
    if let Some(info) = table
        .and_then(|table| table.item(item))
        .or(library.item(item))
    {
        if let Some(name) = &info.name {
            title = format!("{name} ({item})");
        }
        title.extend(info.rarity.map(|rarity| format!(", {rarity}")));
        title.extend(
            info.value
                .map(|value| format!(", value {}", text::number(value))),
        );
        if !info.tags.is_empty() {
            title += &format!(", tags: {}", info.tags.join(", "));
        }
    }
    let mut lines = vec![title];
    match table {
        Some(table) => lines.extend(odds_in(library, table, item)),
        None if !library.is_good(file.path()) => {
            lines.push("No odds here: this file, or one that it needs, has errors.".to_owned());
        }
        None => {}
    }

    let mut sources = analysis::sources(library, item, &Scenario::default(), &Sequential);
    // The figures of a file with errors would be those of an older text.
    sources.retain(|source| library.is_good(source.table.file));
    if let Some(table) = table {
        sources.retain(|source| source.table != table.path() || !source.via.is_empty());
    }
    let other = if table.is_some() {
        "Other sources"
    } else {
        "Sources"
    };
    lines.push(String::new());
    lines.push(format!(
        "{other}:{}",
        if sources.is_empty() { " none" } else { "" }
    ));
    lines.extend(sources.iter().take(MAX_SOURCES).map(describe_source));
    if sources.len() > MAX_SOURCES {
        let more = text::grouped(sources.len() - MAX_SOURCES);
        lines.push(format!("- and {more} more, which `loot where` lists"));
    }
    lines
}

/// The table whose odds to give: the file's own if it runs the mention, or else the named table
/// that the mention is in.
fn table_with<'a>(
    library: &'a Library,
    file: &'a File,
    mention: &Mention,
    item: ItemId,
) -> Option<&'a Table> {
    let mut tables: Vec<_> = tables_of(library, file.parsed()?).collect();
    tables.retain(|table| table.items().contains(&item));
    let is_around = |table: &Table| {
        table.item_sites(item).iter().any(|site| {
            let bytes = site.bytes();
            site.file() == file.path()
                && bytes.is_some_and(|(bytes, _)| bytes == mention.written.bytes)
        })
    };
    let around = tables.iter().find(|table| is_around(table));
    around.or(tables.first()).copied()
}

fn odds_in(library: &Library, table: &Table, item: ItemId) -> Vec<String> {
    let encounter = encounter(library, table);
    let odds = table.odds(&encounter);
    let unit = table.unit();
    let path: TablePath = table.path();
    let mut lines = vec![match odds.item(item) {
        Some(row) => format!(
            "In {path}: {} {}, {}. Mean amount: {}.",
            row.chance_figure().percent(),
            unit.each(),
            row.chance_figure().one_in(),
            row.mean_figure().number(),
        ),
        None => format!("In {path}: never."),
    }];
    lines.extend(odds.conditions(item).map(|when| format!("When: {when}.")));
    let wait = odds.wait(item);
    if wait.mean.is_finite() {
        let by = |share: f64| wait.quantile_figure(share).number();
        let mut line = format!(
            "Wait in {}: mean {}, half of players by {}, 90% by {}",
            unit.plural(),
            wait.mean_figure().number(),
            by(0.5),
            by(0.9),
        );
        line.extend(
            wait.worst
                .map(|worst| format!(", all by {}", text::grouped(worst))),
        );
        lines.push(line + ".");
    } else if odds.item(item).is_some() {
        lines.push("Wait: some players may never get it.".to_owned());
    }
    let assumed: Vec<_> = Assumption::list(&odds, &encounter)
        .iter()
        .map(ToString::to_string)
        .collect();
    if !assumed.is_empty() {
        lines.push(format!("Assumes {}.", assumed.join("; ")));
    }
    lines
}

fn describe_source(source: &ItemSource) -> String {
    let chance = source.chance_figure();
    let mut line = format!(
        "- {}: {}, {}",
        source.table,
        chance.percent(),
        chance.one_in()
    );
    for bag in &source.via {
        line += &format!(", in {bag}");
    }
    line.extend(source.when.as_ref().map(|when| format!(" ({when})")));
    line
}
