//! Which tables players roll, and what they are called.

use std::collections::BTreeSet;

use super::words::{Words, say};
use crate::{
    Library, Table,
    diagnostic::TablePath,
    state::Occasion,
    table::node::{Body, Rules},
};

/// A table's name in a report. A named table also gets its file's `name`: `Boss: bag`.
pub fn table_title(table: &Table) -> String {
    match &table.file().document().name {
        Some(file) if table.path().name.is_some() => format!("{file}: {}", table.name()),
        _ => table.name().to_owned(),
    }
}

/// The tables that players do not roll: those that are a part of another table or fill a prop,
/// and the files that only define things.
///
/// A table that an item opens is not among them. Nor is one that another only repeats, as a
/// ten-pull does.
pub fn helper_tables(library: &Library) -> BTreeSet<TablePath> {
    let mut helpers = BTreeSet::new();
    for table in library.tables() {
        if repeated(table).is_none() {
            helpers.extend(table.nested_tables());
        }
        let props = table.prop_rules().into_iter();
        helpers.extend(props.filter_map(|rule| Some(rule.source.table()?.path)));
        if table.path().name.is_none() && table.file().document().drops.is_none() {
            helpers.insert(table.path());
        }
    }
    helpers.retain(|path| library.occasion(*path) != Occasion::Opening);
    helpers
}

/// If the table only rolls its file's own table several times: that table, and how often.
pub(super) fn repeated(table: &Table) -> Option<(&Rules, u64)> {
    let [node] = &table.0.rules.nodes[..] else {
        return None;
    };
    let (Body::Table(inner), Some(rolls)) = (&node.body, node.rolls.constant()) else {
        return None;
    };
    let is_plain = node.chance.is_none() && node.extras.is_none() && node.rarity.is_none();
    // `kills` counts the rolls of the outer table, so the inner one would not act as it does alone.
    let is_same = inner.analysis.kills_horizon == 0 && inner.path == table.path().file.into();
    (is_plain && is_same && rolls.min == rolls.max && rolls.min > 1).then_some((inner, rolls.min))
}

/// The name of a table's file for players. Without a `name`, it is made from the file's own.
pub(super) fn file_name(table: &Table, words: &Words<'_>) -> String {
    if let Some(name) = &table.file().document().name {
        return words.name(name);
    }
    let path = table.path().file.to_string();
    let file = path.rsplit('/').next().unwrap_or_default();
    let stem = file.split('.').next().unwrap_or_default();
    words.id_as_name(&stem.replace('-', " "))
}

pub(super) fn name(table: &Table, words: &Words<'_>) -> String {
    let Some(name) = table.path().name else {
        return file_name(table, words);
    };
    let items = table.file().document().items.iter().flatten();
    let opens = format!("#{name}");
    let mut bags = items.filter(|(_, item)| item.opens.as_ref() == Some(&opens));
    let own = match bags.next() {
        Some((id, bag)) => {
            (bag.name.as_deref()).map_or_else(|| words.id_as_name(id), |own| words.name(own))
        }
        None => words.id(&name),
    };
    say!(
        words,
        "named_table",
        file = file_name(table, words),
        table = own
    )
}
