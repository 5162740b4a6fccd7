//! Multiplies an item's amounts.

use bevy_loot_core::{
    ItemId, Limit,
    format::{Count, Patch, Rule},
    internal::{
        Spelled, inner_lists,
        spelling::{self, Span},
        text::number,
    },
};

use super::steps::{Place, Steps, constant, is_whole, set_on};

/// Rounding that moves a mean further than this gets a note.
const TOLERANCE: f64 = 0.02;

pub(super) struct Amounts<'a> {
    steps: &'a mut Steps,
    item: ItemId,
    factor: f64,
    is_exact: bool,
    /// Whether a rule has been given a `scale`.
    has_scaled: bool,
}

impl<'a> Amounts<'a> {
    pub(super) fn new(steps: &'a mut Steps, item: ItemId, factor: f64, is_exact: bool) -> Self {
        Self {
            steps,
            item,
            factor,
            is_exact,
            has_scaled: false,
        }
    }

    pub(super) fn list(&mut self, rules: &[Rule], list: &Place) {
        for (index, rule) in rules.iter().enumerate() {
            if rule.item.as_deref() == Some(&self.item) {
                self.has_scaled |= self.rule(rule, &list.index(index));
            }
            for (key, inner) in inner_lists(rule) {
                self.list(inner, &list.index(index).key(key));
            }
        }
    }

    pub(super) fn listed_item(&mut self, place: &Place) {
        self.steps.refuse(
            place,
            "a `pick_items` drops it, and has no amount for a single item",
        );
    }

    /// Call it after every [`list`](Self::list).
    pub(super) fn patch(&mut self, patch: &Patch, selects_item: bool, place: &Place) {
        self.list(patch.add.as_deref().unwrap_or_default(), &place.key("add"));
        let Some(set) = set_on(patch, self.item, selects_item) else {
            return;
        };
        let place = place.key("set");
        if self.has_scaled && (set.amount.is_some() || set.scale.is_some()) {
            self.steps.refuse(
                &place,
                "this patch sets the amount of a rule that may get a `scale`",
            );
        } else if set.amount.is_some() {
            self.rule(set, &place);
        } else if !selects_item {
            self.steps
                .refuse(&place, "this patch keeps the amount of another item's rule");
        }
    }

    /// Returns whether it changes the rule's `scale`, and not its `amount`.
    fn rule(&mut self, rule: &Rule, place: &Place) -> bool {
        if (rule.update.values()).any(|formula| formula.to_string().contains("amount")) {
            let note = "its `update` counts the amount, so check any limit on that variable";
            self.steps.note(place, note);
        }
        let written = match &rule.amount {
            None => Some(1.into()),
            Some(Count::Single(value)) => Some(value.clone()),
            Some(_) => None,
        };
        if let Some(written) = written
            && let Ok(Spelled::Constant(old)) = spelling::count(&written, Limit::Amount)
        {
            let wanted = (old.min + old.max) as f64 * self.factor;
            let new = self.rounded(old);
            let error = ((new.min + new.max) as f64 - wanted).abs();
            if !self.is_exact || error <= 1e-9 * wanted {
                let text = range_text(new, &written.to_string());
                if error > TOLERANCE * wanted {
                    let mean = number(wanted / 2.0);
                    let note = format!(
                        "`{written}` is rounded to `{text}`, where the mean should be {mean}"
                    );
                    self.steps.note(place, note);
                }
                if new != old {
                    self.steps.add(place, [place.set("amount", text)]);
                }
                return false;
            }
        }
        self.scale(rule, place);
        true
    }

    /// The range whose mean is nearest to the wanted one. What always dropped still does.
    fn rounded(&self, old: Span) -> Span {
        let times = |count: u64| (count as f64 * self.factor).round().min(1e18) as u64;
        let min = times(old.min).max(old.min.min(1));
        let max = match old.min == old.max {
            true => min,
            false => times(old.min + old.max).saturating_sub(min).max(min).max(1),
        };
        Span { min, max }
    }

    /// Rounding down would lose a part of each stack, so it rounds at random.
    fn scale(&mut self, rule: &Rule, place: &Place) {
        let mut edits = vec![place.multiply("scale", rule.scale.as_ref(), self.factor)];
        let new_scale = constant(rule.scale.as_ref()).unwrap_or(1.0) * self.factor;
        if !is_whole(new_scale) && rule.round.is_none() {
            edits.push(place.set("round", "random"));
        }
        self.steps.add(place, edits);
    }
}

/// A range keeps the sign between its ends, as in `2~5`.
fn range_text(Span { min, max }: Span, old: &str) -> String {
    if min == max {
        return min.to_string();
    }
    let sign = ["..=", " to ", "~", " - "]
        .into_iter()
        .find(|sign| old.contains(sign));
    format!("{min}{}{max}", sign.unwrap_or("-"))
}
