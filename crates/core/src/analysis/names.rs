//! What can a question name? This finds mistakes in a question before it is asked.

use std::collections::BTreeSet;

use crate::{
    FactValue, ItemId, Library, Rarity, Symbol, Table,
    odds::{SeenProp, StackFilter, path_inside},
    support::{
        collections::{IndexMap, IndexSet},
        sort::ColdSort,
    },
    table::node::{PropRule, PropSource},
};

/// The items of `library` whose id or name is like `text`, the closest first.
///
/// Case, spaces, `_` and `-` are ignored. An item is like the text if it contains it, or if one
/// letter in three at most must change.
pub fn similar_items(library: &Library, text: &str) -> Vec<ItemId> {
    /// Comparing takes time in proportion to the product of two lengths.
    const MAX_LENGTH: usize = 200;
    let normalize = |name: &str| name.to_lowercase().replace(['_', '-', ' '], "");
    let text = normalize(text);
    let length = text.chars().count();
    if length == 0 || length > MAX_LENGTH {
        return Vec::new();
    }
    let mut items: BTreeSet<ItemId> = library.tables().flat_map(Table::items).collect();
    for file in library.files().filter_map(|path| library.file(path)) {
        let listed = file.document().items.iter().flat_map(|items| items.keys());
        items.extend(listed.map(ItemId::from));
    }
    let distance = |name: &str| {
        let name = normalize(name);
        if name.len() > 4 * MAX_LENGTH {
            return None;
        }
        let edits = strsim::osa_distance(&text, &name);
        (edits <= length.div_ceil(3) || (text.len() >= 3 && name.contains(&text))).then_some(edits)
    };
    let mut found = Vec::new();
    for item in items {
        let name = library.item(item).and_then(|info| info.name.as_deref());
        let distances = name.into_iter().chain([item.as_str()]).filter_map(distance);
        found.extend(distances.min().map(|distance| (distance, item)));
    }
    found.cold_sort();
    found.into_iter().map(|(_, item)| item).collect()
}

/// The items, rarities and props that the stacks of some tables can have, whatever the conditions.
pub struct StackNames<'t> {
    rarities: IndexMap<ItemId, IndexSet<Rarity>>,
    props: IndexMap<ItemId, Vec<&'t PropRule>>,
}

impl<'t> StackNames<'t> {
    /// Collects the names of `tables`.
    pub fn new(tables: impl IntoIterator<Item = &'t Table>) -> Self {
        let mut rarities: IndexMap<ItemId, IndexSet<Rarity>> = IndexMap::default();
        let mut props: IndexMap<ItemId, Vec<&PropRule>> = IndexMap::default();
        for table in tables {
            for (item, own) in table.item_rarities() {
                rarities
                    .entry(item)
                    .or_default()
                    .extend(own.into_iter().flatten());
            }
            for (item, rules) in table.props_by_item() {
                props.entry(item).or_default().extend(rules);
            }
        }
        Self { rarities, props }
    }

    /// Every item.
    pub fn items(&self) -> Vec<ItemId> {
        self.rarities.keys().copied().collect()
    }

    /// The rarities of the items that `filter` names, or of all if it names none.
    pub fn rarities(&self, filter: &StackFilter) -> Vec<Rarity> {
        let named = self
            .rarities
            .iter()
            .filter(|(item, _)| names(filter, **item));
        let rarities: IndexSet<_> = named.flat_map(|(_, own)| own).copied().collect();
        rarities.into_iter().collect()
    }

    /// The first item that can have the rarest of these rarities, which are listed from the most common.
    pub fn rarest(&self, order: &[Rarity]) -> Option<ItemId> {
        order.iter().rev().find_map(|rarity| {
            let (item, _) = self.rarities.iter().find(|(_, own)| own.contains(rarity))?;
            Some(*item)
        })
    }

    /// The props of the items that `filter` names, or of all if it names none.
    pub fn props(&self, filter: &StackFilter) -> Vec<Symbol> {
        let props: IndexSet<_> = self.rules(filter).map(|rule| rule.name).collect();
        props.into_iter().collect()
    }

    /// If the items of `filter` cannot have this prop, or this path into one, such as `affixes.life`:
    /// those that they can have, as far as the path leads.
    pub(crate) fn other_props(&self, filter: &StackFilter, path: &str) -> Option<Vec<String>> {
        let mut end = PathEnd::default();
        end.follow(self.rules(filter).collect(), "", path);
        (end.rules.is_empty() && !end.is_id).then(|| end.known.into_iter().collect())
    }

    /// If no rule can give `prop` this value: the values that the rules can give.
    pub fn other_values(&self, prop: &str, value: &str) -> Option<Vec<String>> {
        let any = StackFilter::default();
        let test = &any.clone().has(prop, value).tests[0];
        let mut known = IndexSet::default();
        let mut end = PathEnd::default();
        end.follow(self.rules(&any).collect(), "", prop);
        if end.has_amount && test.numbers().is_some() {
            return None;
        } else if end.has_amount {
            known.insert("an amount, such as 70, 15..20 or >=70".to_owned());
        }
        for rule in end.rules {
            let constants: Vec<&FactValue> = match &rule.source {
                PropSource::Choose(options) => options.iter().map(|(value, _)| value).collect(),
                PropSource::Formula(_) => return None,
                PropSource::Range(_) if test.numbers().is_some() => return None,
                PropSource::Range(_) => {
                    known.insert("a number, or a range such as 15..20".to_owned());
                    Vec::new()
                }
                _ => Vec::new(),
            };
            let ids = rule.ids();
            let mut singles = constants.iter().map(|value| SeenProp::Single(value));
            if test.finds(SeenProp::List(&ids)) || singles.any(|single| test.finds(single)) {
                return None;
            }
            known.extend(ids.iter().map(ItemId::to_string));
            for value in constants {
                known.insert(
                    value
                        .as_text()
                        .map_or_else(|| value.to_string(), str::to_owned),
                );
            }
        }
        Some(known.into_iter().collect())
    }

    fn rules(&self, filter: &StackFilter) -> impl Iterator<Item = &'t PropRule> {
        let named = self.props.iter().filter(|(item, _)| names(filter, **item));
        named.flat_map(|(_, rules)| rules).copied()
    }
}

/// Where a path into props leads.
#[derive(Default)]
struct PathEnd<'t> {
    rules: Vec<&'t PropRule>,
    /// Whether it ends at an id of a prop's table.
    is_id: bool,
    /// Whether that prop keeps the amounts.
    has_amount: bool,
    /// Every path that was passed on the way.
    known: IndexSet<String>,
}

impl<'t> PathEnd<'t> {
    /// `rules` are those of the stacks at the path `before`.
    fn follow(&mut self, rules: Vec<&'t PropRule>, before: &str, path: &str) {
        let mut seen = IndexSet::default();
        for rule in rules {
            if !seen.insert(std::ptr::from_ref(rule)) {
                continue;
            }
            let own = format!("{before}{}", rule.name);
            self.known.insert(own.clone());
            match path_inside(path, &rule.name) {
                Some("") => self.rules.push(rule),
                Some(rest) => self.follow_ids(rule, &own, rest),
                None => {}
            }
        }
    }

    fn follow_ids(&mut self, rule: &'t PropRule, before: &str, path: &str) {
        let keeps_stacks = matches!(rule.source, PropSource::Stacks(_));
        for id in rule.ids() {
            self.known.insert(format!("{before}.{id}"));
            self.is_id |= id == *path;
            self.has_amount |= id == *path && keeps_stacks;
        }
        for (id, rules) in rule.props_by_id().into_iter().filter(|_| keeps_stacks) {
            if let Some(rest) = path_inside(path, &id).filter(|rest| !rest.is_empty()) {
                self.follow(rules, &format!("{before}.{id}."), rest);
            }
        }
    }
}

fn names(filter: &StackFilter, item: ItemId) -> bool {
    filter.items.is_empty() || filter.items.contains(&item)
}
