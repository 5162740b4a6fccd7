//! Which numbers could meet this goal?

use super::{
    parameter::{Parameter, ParameterKey},
    used_rules::used_rules,
};
use crate::{
    ItemId, Library, Symbol, Table,
    odds::GoalSubject,
    support::collections::{HashSet, IndexSet},
    table::node::{self, Node},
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

    let mut found: Vec<Parameter> = Vec::new();
    let mut of_groups = Vec::new();
    let mut counters = IndexSet::default();
    for rule in used_rules(table) {
        if !leads_to(&items, rule.node) {
            continue;
        }
        let is_item = rule.node.item().is_some();
        let list = if is_item { &mut found } else { &mut of_groups };
        let has_weight = rule.is_pick_entry();
        let has_chance = rule.layers.iter().any(|layer| layer.keys.chance.is_some());
        let keys = [
            has_weight.then_some(ParameterKey::Weight),
            (has_chance || (is_item && !has_weight)).then_some(ParameterKey::Chance),
        ];
        for key in keys.into_iter().flatten() {
            let parameter = Parameter::for_rule(&rule, Some(key));
            let is_shared = rule.layers.len() > 1 || rule.is_listed_item();
            if !is_shared || !list.iter().any(|known| known.is_same(&parameter)) {
                list.push(parameter);
            }
        }
        counters.extend(rule.node.tiers().iter().map(|tier| tier.counter.rules.name));
    }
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

/// Whether the body of a rule can drop one of `items`.
fn leads_to(items: &HashSet<ItemId>, rule: &Node) -> bool {
    let below = node::descendants(rule.body.children());
    let mut drops = below.into_iter().chain([rule]).filter_map(Node::item);
    drops.any(|drop| items.contains(&drop.item))
}
