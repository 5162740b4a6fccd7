//! Which numbers could meet this goal?

use super::parameter::{Parameter, ParameterKey, is_pick_entry, visit_used_rules};
use crate::{
    ItemId, Library, Symbol, Table,
    format::{FilePath, Rule},
    odds::GoalSubject,
    support::collections::{HashSet, IndexSet},
};

/// The numbers that a goal about `subject` depends on most directly, to try with
/// [`solve`](super::solve()).
///
/// First come the weights and chances of the rules that drop it, then the keys of its pity
/// counters, then the weights and chances of the groups around those rules.
///
/// ```
/// # use bevy_loot_core as bevy_loot;
/// use bevy_loot::{Library, analysis, odds::GoalSubject};
///
/// let text = r#"(drops: [(item: "fur"), (chance: "1/2", pick: [(item: "gem"), (item: "ore")])])"#;
/// let mut library = Library::default();
/// let table = library.load("bat.loot.ron", |_| Ok(text.into()))?;
/// let found = analysis::parameters_for(&library, &table, GoalSubject::Item("gem".into()));
/// let places: Vec<_> = found.iter().map(|one| (one.place.as_str(), one.key.name())).collect();
/// assert_eq!(places, [("drops[1].pick[0]", "weight"), ("drops[1]", "chance")]);
/// # Ok::<(), bevy_loot::Diagnostics>(())
/// ```
pub fn parameters_for(library: &Library, table: &Table, subject: GoalSubject) -> Vec<Parameter> {
    let rarities = table.item_rarities();
    let has_rarity =
        |item: ItemId, rarity: &str| rarities[&item].iter().flatten().any(|own| own == rarity);
    let mut items = HashSet::default();
    for &item in rarities.keys() {
        let is_wanted = match subject {
            GoalSubject::Item(wanted) => item == wanted,
            GoalSubject::Rarity(rarity) => has_rarity(item, &rarity),
            GoalSubject::Counter(counter) => return counter_parameters(table, counter),
            GoalSubject::Nothing => true,
            GoalSubject::Value => library.item(item).is_some_and(|info| info.value.is_some()),
        };
        if is_wanted {
            items.insert(item);
        }
    }

    let mut found = Vec::new();
    let mut of_groups = Vec::new();
    let mut counters = IndexSet::default();
    visit_used_rules(table, |rule, at, file| {
        if !leads_to(&items, rule, file.path(), library) {
            return;
        }
        let list = if rule.item.is_some() {
            &mut found
        } else {
            &mut of_groups
        };
        let has_weight = is_pick_entry(&at.place);
        if has_weight {
            list.push(Parameter::for_rule(
                rule,
                at,
                Some(ParameterKey::Weight),
                file,
            ));
        }
        if rule.chance.is_some() || (rule.item.is_some() && !has_weight) {
            list.push(Parameter::for_rule(
                rule,
                at,
                Some(ParameterKey::Chance),
                file,
            ));
        }
        counters.extend(
            rule.pity
                .iter()
                .flat_map(|names| names.as_slice())
                .map(Symbol::from),
        );
    });
    for counter in counters {
        let Some(definition) = table.counter_definition(counter) else {
            continue;
        };
        let is_hit = |item: &ItemId| match (&definition.rarity, &definition.items) {
            (Some(rarity), _) => has_rarity(*item, rarity),
            (None, Some(hits)) => hits.iter().any(|hit| hit == item.as_str()),
            (None, None) => true,
        };
        if items.iter().any(is_hit) {
            found.extend(counter_parameters(table, counter));
        }
    }
    found.extend(of_groups);
    found
}

/// The keys that the counter has, and `hard` in any case.
fn counter_parameters(table: &Table, counter: Symbol) -> Vec<Parameter> {
    let keys = ParameterKey::ALL.iter();
    keys.filter_map(|key| Parameter::on_counter(table, counter, *key).ok())
        .filter(|found| found.written.is_some() || found.key == ParameterKey::Hard)
        .collect()
}

/// Whether the body of a rule in `file` can drop one of `items`.
fn leads_to(items: &HashSet<ItemId>, rule: &Rule, file: FilePath, library: &Library) -> bool {
    if let Some(item) = &rule.item {
        return items.contains(&ItemId::from(item));
    }
    if let Some(picked) = &rule.pick_items {
        let mut listed = items.iter().filter_map(|item| library.item(*item));
        return listed.any(|info| picked.selects(&info.tags, info.rarity.as_deref()));
    }
    if let Some(reference) = &rule.table {
        let table = file
            .resolve(reference)
            .ok()
            .and_then(|path| library.table(path));
        return table.is_some_and(|table| table.items().iter().any(|item| items.contains(item)));
    }
    let lists = [&rule.all, &rule.pick, &rule.round_table, &rule.first];
    let mut nested = lists.into_iter().flatten().flatten();
    nested.any(|rule| leads_to(items, rule, file, library))
}
