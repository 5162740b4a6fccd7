//! The counters, variables and decks that several tables move.

use super::{
    listing::{self, helper_tables},
    reach::Input,
    words::{Words, say},
};
use crate::{
    Library, Table,
    diagnostic::TablePath,
    support::collections::{HashMap, HashSet, IndexSet},
};

/// Which tables change each other's chances, as two banners with one pity counter do. A disclosure
/// must say so, since a guarantee can then be met by the other table's reward.
#[derive(Debug, Default)]
pub struct SharedProgress {
    /// The tables that players roll, for each thing that they move.
    movers: HashMap<Input, Vec<Table>>,
    published: HashSet<TablePath>,
}

impl SharedProgress {
    /// Looks at all tables of `library`. A disclosure names only those that are `published` too.
    pub fn new(library: &Library, published: impl IntoIterator<Item = TablePath>) -> Self {
        let helpers = helper_tables(library);
        let mut shared = Self {
            movers: HashMap::default(),
            published: published.into_iter().collect(),
        };
        for table in library.tables() {
            let is_rolled =
                shared.published.contains(&table.path()) || !helpers.contains(&table.path());
            if is_rolled && listing::repeated(table).is_none() {
                for input in moved_by(table) {
                    shared.movers.entry(input).or_default().push(table.clone());
                }
            }
        }
        shared
    }

    /// The tables beside `table` that move `input`, in words. `None` if there are none.
    pub(super) fn others(&self, table: &Table, input: Input, words: &Words<'_>) -> Option<String> {
        const MAX_NAMED: usize = 8;
        let movers = self.movers.get(&input)?.iter();
        let others: Vec<_> = movers.filter(|own| own.path() != table.path()).collect();
        let named = others
            .iter()
            .filter(|own| self.published.contains(&own.path()));
        let named = named.take(MAX_NAMED).map(|own| listing::name(own, words));
        let mut names: Vec<_> = named.collect();
        if names.len() < others.len() {
            names.push(say!(words, "other_sources"));
        }
        (!names.is_empty()).then(|| words.list("list_and", names))
    }
}

fn moved_by(table: &Table) -> IndexSet<Input> {
    let used = table.dependencies();
    let mut moved = IndexSet::from_iter(used.counters.iter().copied().map(Input::Counter));
    moved.extend(used.decks.iter().copied().map(Input::Deck));
    if !used.variables.is_empty() {
        let nodes = table.nodes().into_iter();
        let updates = nodes.flat_map(|node| &node.extras().update);
        moved.extend(updates.map(|update| Input::Variable(update.variable.name)));
    }
    moved
}
