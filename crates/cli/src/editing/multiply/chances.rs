//! Multiplies an item's chances.
//!
//! A chance may be written on the item's rule, or on a rule around it that drops nothing else. Only
//! the outermost is changed, so that the factor applies once.

use bevy_loot_core::{
    ItemId, Library,
    format::{Patch, PityDefinition, Rule, Value, percent},
    internal::inner_lists,
};

use super::steps::{Place, Steps, constant, is_whole, set_on};

const HAS_PITY: &str = "with pity, the chance in the long run moves by another factor";

pub(super) struct Chances<'a> {
    pub(super) steps: &'a mut Steps,
    pub(super) library: &'a Library,
    pub(super) item: ItemId,
    pub(super) factor: f64,
}

fn has_base(counter: &str) -> String {
    format!("the `base` of the pity counter `{counter}` decides its chance")
}

fn is_chain(key: &str) -> bool {
    key.starts_with("on_")
}

impl Chances<'_> {
    pub(super) fn list(&mut self, rules: &[Rule], list: &Place) {
        for (index, rule) in rules.iter().enumerate() {
            self.rule(rule, &list.index(index));
        }
    }

    pub(super) fn patch(&mut self, patch: &Patch, selects_item: bool, place: &Place) {
        let joins_a_list = patch.rule.is_some() || patch.item.is_some();
        for (index, rule) in patch.add.iter().flatten().enumerate() {
            let place = place.key("add").index(index);
            if !self.is_own(rule) || !joins_a_list || rule.chance.is_some() {
                self.rule(rule, &place);
            } else if rule.weight.is_some() {
                self.plain_weight(rule.weight.as_ref(), &place);
            } else {
                self.steps.refuse(
                    &place,
                    "this may join a `pick` or another list; give it a `weight` or a `chance`",
                );
            }
        }
        let Some(set) = set_on(patch, self.item, selects_item) else {
            return;
        };
        let place = place.key("set");
        if set.chance.is_some() {
            self.chance(set, &place);
        } else if set.weight.is_some() {
            self.plain_weight(set.weight.as_ref(), &place);
        } else if !selects_item {
            self.steps
                .refuse(&place, "this patch keeps the chance of another item's rule");
        }
    }

    /// Whether its body drops the item and nothing else.
    fn is_own(&self, rule: &Rule) -> bool {
        let mut bodies = inner_lists(rule).filter(|(key, _)| !is_chain(key));
        let is_plain =
            |inner: &Rule| self.is_own(inner) && !inner_lists(inner).any(|(key, _)| is_chain(key));
        match bodies.next() {
            Some((_, inner)) => {
                rule.custom.is_none() && !inner.is_empty() && inner.iter().all(is_plain)
            }
            None => rule.item.as_deref() == Some(&self.item),
        }
    }

    fn rule(&mut self, rule: &Rule, place: &Place) {
        let is_sure = constant(rule.chance.as_ref()) == Some(1.0);
        // A chance is added only to a group with nothing to change inside it.
        let has_inner_chance = |(key, inner): (&str, &[Rule])| {
            !is_chain(key) && inner.iter().any(|own| own.chance.is_some())
        };
        let goes_inside = is_sure && (self.factor > 1.0 || inner_lists(rule).any(has_inner_chance));
        if self.is_own(rule) && (rule.item.is_some() || !goes_inside) {
            self.chance(rule, place);
        } else {
            self.body(rule, place);
        }
        self.chains(rule, place);
    }

    fn body(&mut self, rule: &Rule, place: &Place) {
        for (key, inner) in inner_lists(rule).filter(|(key, _)| !is_chain(key)) {
            let list = place.key(key);
            match (key, inner) {
                ("pick", _) if !self.is_own(rule) => self.pick(rule, inner, &list),
                ("round_table", [others @ .., last])
                    if last.chance.is_none() && self.is_own(last) =>
                {
                    self.list(others, &list);
                    let reason = "it takes the rest of a `round_table`, so the other entries decide its chance";
                    self.steps.refuse(&list.index(others.len()), reason);
                }
                _ => self.list(inner, &list),
            }
        }
    }

    fn chains(&mut self, rule: &Rule, place: &Place) {
        for (key, inner) in inner_lists(rule).filter(|(key, _)| is_chain(key)) {
            self.list(inner, &place.key(key));
        }
    }

    /// The counters of a rule whose `base` takes the place of its chance or its weights.
    fn counters_with_base<'r>(
        &'r self,
        rule: &'r Rule,
    ) -> impl Iterator<Item = (&'r String, &'r PityDefinition)> {
        let names = rule.pity.iter().flat_map(|names| names.as_slice());
        let counters = names.filter_map(|name| {
            let mut files = self
                .library
                .files()
                .filter_map(|file| self.library.file(file));
            files.find_map(|file| file.document().pity.get_key_value(name))
        });
        counters.filter(|(_, counter)| counter.base.is_some())
    }

    fn is_hit(&self, entry: &Rule, counter: &PityDefinition) -> bool {
        let listed = || Some(self.library.item(self.item)?.rarity?.as_str());
        let rarity = entry.rarity.as_deref().or_else(listed);
        (rarity.is_some() && rarity == counter.rarity.as_deref())
            || counter
                .items
                .iter()
                .flatten()
                .any(|item| item == &*self.item)
    }

    fn chance(&mut self, rule: &Rule, place: &Place) {
        let counter = self
            .counters_with_base(rule)
            .next()
            .filter(|_| rule.pick.is_none());
        if let Some(reason) = counter.map(|(name, _)| has_base(name)) {
            return self.steps.refuse(place, reason);
        }
        match constant(rule.chance.as_ref()) {
            Some(1.0) if self.factor > 1.0 => {
                return self
                    .steps
                    .note(place, "it is already sure to drop once this rule runs");
            }
            Some(old) if old * self.factor > 1.0 + 1e-12 => {
                let wanted = percent(old * self.factor);
                self.steps.note(place, format!("{wanted} is cut to 100%"));
                self.steps.add(place, [place.set_number("chance", 1.0)]);
            }
            _ => self.steps.add(
                place,
                [place.multiply("chance", rule.chance.as_ref(), self.factor)],
            ),
        }
        if rule.pity.is_some() {
            self.steps.note(place, HAS_PITY);
        }
    }

    fn pick(&mut self, pick: &Rule, entries: &[Rule], list: &Place) {
        let mut own = Vec::new();
        for (index, entry) in entries.iter().enumerate() {
            if self.is_own(entry) {
                self.chains(entry, &list.index(index));
                own.push((entry, list.index(index)));
            } else {
                self.rule(entry, &list.index(index));
            }
        }
        let Some((_, first)) = own.first() else {
            return;
        };
        let is_target = |(_, counter): &(_, &PityDefinition)| {
            own.iter().any(|(entry, _)| self.is_hit(entry, counter))
        };
        let counter = self.counters_with_base(pick).find(is_target);
        if let Some(reason) = counter.map(|(name, _)| has_base(name)) {
            return self.steps.refuse(first, reason);
        }
        if pick.pity.is_some() {
            self.steps.note(first, HAS_PITY);
        }
        let weight = |entry: &Rule| constant(entry.weight.as_ref());
        let total: Option<f64> = entries.iter().map(weight).sum();
        let own_total: Option<f64> = own.iter().map(|(entry, _)| weight(entry)).sum();
        let is_fixed = entries.iter().all(|entry| entry.when.is_none());
        let Some((total, own_total)) = total.zip(own_total).filter(|_| is_fixed) else {
            return own
                .iter()
                .for_each(|(entry, place)| self.plain_weight(entry.weight.as_ref(), place));
        };
        if own_total == 0.0 {
            return;
        }
        let share = own_total / total * self.factor;
        if share >= 1.0 - 1e-12 {
            let reason = format!(
                "its share of the `pick` would be {}, which no weight gives",
                percent(share)
            );
            return self.steps.refuse(first, reason);
        }
        // A heavier entry also raises the total, so its weight must grow by more than the factor.
        let growth = share / (1.0 - share) * (total - own_total) / own_total;
        for (entry, place) in &own {
            let new = weight(entry).unwrap_or(1.0) * growth;
            if pick.deck.is_some() && !is_whole(new) {
                self.steps
                    .refuse(place, format!("a deck cannot have {} copies", short(new)));
            } else {
                self.steps
                    .add(place, [place.set_number("weight", short(new))]);
            }
        }
    }

    /// For an entry of a `pick` whose other weights are not known.
    pub(super) fn plain_weight(&mut self, weight: Option<&Value>, place: &Place) {
        self.steps
            .add(place, [place.multiply("weight", weight, self.factor)]);
        let note = "its share is not the same in every choice, so its weight gets the factor, and its chance moves less";
        self.steps.note(place, note);
    }
}

/// A weight with four significant figures, or else a whole one.
fn short(weight: f64) -> f64 {
    match weight >= 1000.0 {
        true => weight.round(),
        false => format!("{weight:.3e}").parse().unwrap_or(weight),
    }
}
