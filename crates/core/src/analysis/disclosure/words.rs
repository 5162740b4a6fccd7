//! Puts the names and numbers of one table into the template's phrases.

use std::{cell::RefCell, collections::BTreeSet, ops::RangeInclusive, sync::Arc};

use super::template::{DisclosureTemplate, fill};
use crate::{
    FactValue, ItemId, Rarity, Table,
    support::{collections::HashMap, text},
    table::{ItemInfo, Unit, node::Node},
};

/// Fills in a phrase: `say!(words, "range", low = "1", high = "5")`.
macro_rules! say {
    ($words:expr, $key:expr $(, $name:ident = $value:expr)* $(,)?) => {
        $words.say($key, &[$((stringify!($name), &$value[..])),*])
    };
}
pub(super) use say;

/// A sentence with more names than this is not read.
pub(super) const MAX_NAMES: usize = 8;

pub(super) struct Words<'t> {
    template: &'t DisclosureTemplate,
    infos: HashMap<ItemId, Arc<ItemInfo>>,
    pub(super) unit: Unit,
    /// What the phrases call one roll, and several.
    pub(super) unit_forms: [String; 2],
    /// Each name or label that was shown, before its translation.
    pub(super) shown: RefCell<BTreeSet<String>>,
    /// The items that were shown by their id, for lack of a name.
    pub(super) unnamed: RefCell<BTreeSet<ItemId>>,
}

impl<'t> Words<'t> {
    pub(super) fn new(table: &Table, unit: Unit, template: &'t DisclosureTemplate) -> Self {
        let prop_rules = table.prop_rules().into_iter();
        let affixes = table.with_lists(prop_rules.filter_map(|rule| rule.source.table()));
        let nodes = table.nodes().into_iter().chain(affixes.nodes());
        let drops = nodes.filter_map(Node::item);
        let mut words = Self {
            template,
            infos: drops
                .filter_map(|drop| Some((drop.item, drop.info.clone()?)))
                .collect(),
            unit,
            unit_forms: Default::default(),
            shown: RefCell::default(),
            unnamed: RefCell::default(),
        };
        words.unit_forms = [Some(1), None].map(|count| words.noun(&words.unit, count));
        words
    }

    pub(super) fn say(&self, key: &str, values: &[(&str, &str)]) -> String {
        let [one, several] = &self.unit_forms;
        let units = [("unit", one.as_str()), ("units", several.as_str())];
        fill(self.template.phrase(key), |name| {
            let mut all = values.iter().chain(&units);
            Some(all.find(|(own, _)| *own == name)?.1)
        })
    }

    /// A name or label from the file.
    pub(super) fn name(&self, written: &str) -> String {
        self.shown.borrow_mut().insert(written.to_owned());
        let translated = self.template.names.get(written);
        translated.map_or(written, String::as_str).to_owned()
    }

    /// An id as words in a sentence: `magic find`.
    pub(super) fn id(&self, id: &str) -> String {
        self.name(&spaced(id))
    }

    /// An id as a name: `Moon blade`.
    pub(super) fn id_as_name(&self, id: &str) -> String {
        self.name(&text::capitalized(&spaced(id)))
    }

    pub(super) fn info(&self, item: ItemId) -> Option<&ItemInfo> {
        self.infos.get(&item).map(|info| &**info)
    }

    pub(super) fn item(&self, item: ItemId) -> String {
        if let Some(name) = self.info(item).and_then(|info| info.name.as_deref()) {
            return self.name(name);
        }
        let name = self.id_as_name(&item);
        if name == text::capitalized(&spaced(&item)) {
            self.unnamed.borrow_mut().insert(item);
        }
        name
    }

    pub(super) fn any_of(&self, items: impl IntoIterator<Item = ItemId>) -> String {
        self.list("list_or", items.into_iter().map(|item| self.item(item)))
    }

    pub(super) fn all_of(&self, items: impl IntoIterator<Item = ItemId>) -> String {
        self.list("list_and", items.into_iter().map(|item| self.item(item)))
    }

    /// For a heading: a long list is cut short.
    pub(super) fn some_of(&self, mut names: Vec<String>) -> String {
        const MAX_NAMES: usize = 4;
        if names.len() > MAX_NAMES {
            let more = names.split_off(MAX_NAMES - 1).len();
            names.push(say!(self, "list_more", count = self.whole(more as u64)));
        }
        self.list("list_and", names)
    }

    /// Joins the last two with the phrase `last`, and the others with commas.
    pub(super) fn list(&self, last: &str, names: impl IntoIterator<Item = String>) -> String {
        let mut names: Vec<_> = names.into_iter().collect();
        match names.pop() {
            Some(end) if !names.is_empty() => {
                say!(self, last, first = self.commas(names), last = end)
            }
            only => only.unwrap_or_default(),
        }
    }

    /// Adds the settings that a sentence needs, if there are any.
    pub(super) fn only_when(&self, sentence: String, settings: Vec<String>) -> String {
        if settings.is_empty() {
            return sentence;
        }
        let situation = self.list("list_and", settings);
        say!(
            self,
            "only_when",
            sentence = sentence,
            situation = situation
        )
    }

    pub(super) fn with_amount(&self, reward: &str, amount: &str) -> String {
        say!(self, "reward_with_amount", reward = reward, amount = amount)
    }

    pub(super) fn commas(&self, parts: impl IntoIterator<Item = String>) -> String {
        let join =
            |first: String, next: String| say!(self, "list_comma", first = first, next = next);
        parts.into_iter().reduce(join).unwrap_or_default()
    }

    /// `a legendary`.
    pub(super) fn one_of_rarity(&self, rarity: Rarity) -> String {
        let rarity = self.id(&rarity);
        let key = if Unit::new(&rarity).each().starts_with("an ") {
            "one_of_rarity_before_vowel"
        } else {
            "one_of_rarity"
        };
        say!(self, key, rarity = rarity)
    }

    pub(super) fn noun(&self, noun: &Unit, count: Option<u64>) -> String {
        match self.template.noun(&noun.to_string(), count) {
            Some(form) => form.to_owned(),
            None if count == Some(1) => noun.to_string(),
            None => noun.plural(),
        }
    }

    /// `90 pulls`.
    pub(super) fn counted(&self, count: u64, noun: &Unit) -> String {
        let noun = self.noun(noun, Some(count));
        say!(self, "counted", count = self.whole(count), noun = noun)
    }

    /// Seconds in the largest unit that divides them, to follow "every": `7 days`, or `day`.
    pub(super) fn duration(&self, seconds: f64) -> String {
        let units = [(86_400.0, "day"), (3600.0, "hour"), (60.0, "minute")];
        let fitting = units
            .into_iter()
            .find(|(length, _)| seconds % length == 0.0);
        let (length, unit) = fitting.unwrap_or((1.0, "second"));
        let count = seconds / length;
        let whole = (count.fract() == 0.0).then_some(count as u64);
        let noun = self.noun(&Unit::new(unit), whole);
        if whole == Some(1) {
            return noun;
        }
        say!(self, "counted", count = self.number(count), noun = noun)
    }

    pub(super) fn whole(&self, count: u64) -> String {
        self.with_marks(&text::grouped(count))
    }

    pub(super) fn number(&self, number: f64) -> String {
        self.with_marks(&text::number(number))
    }

    /// A mean or a ratio. With three digits, `3.31` cannot be read as thousands.
    pub(super) fn rough(&self, number: f64) -> String {
        let rounded = format!("{number:.2e}").parse().unwrap_or(number);
        self.number(if number < 1000.0 { rounded } else { number })
    }

    pub(super) fn percent(&self, chance: f64) -> String {
        if chance > 0.999_999 && chance < 1.0 {
            return say!(self, "almost_sure");
        }
        self.with_marks(&text::percent(chance))
    }

    pub(super) fn range(&self, range: &RangeInclusive<u64>) -> String {
        self.span(*range.start(), Some(*range.end()))
    }

    /// `3`, `3 to 5` or `3 or more`.
    pub(super) fn span(&self, low: u64, high: Option<u64>) -> String {
        match high {
            Some(high) if high == low => self.whole(low),
            Some(high) => say!(
                self,
                "range",
                low = self.whole(low),
                high = self.whole(high)
            ),
            None => say!(self, "or_more", low = self.whole(low)),
        }
    }

    /// `on pull 3`, `on pulls 3 to 5` or `from pull 3 on`.
    pub(super) fn rolls(&self, first: u64, last: Option<u64>) -> String {
        match last {
            Some(last) if last == first => say!(self, "on_roll", count = self.whole(first)),
            Some(_) => say!(self, "on_rolls", count = self.span(first, last)),
            None => say!(self, "from_roll", count = self.whole(first)),
        }
    }

    pub(super) fn value(&self, value: &FactValue) -> String {
        match value {
            FactValue::Bool(true) => say!(self, "yes"),
            FactValue::Bool(false) => say!(self, "no"),
            FactValue::Number(number) => self.number(*number),
            FactValue::Text(text) => self.id(text),
        }
    }

    /// Says that a condition holds, or that it does not.
    pub(super) fn condition(&self, condition: &str, holds: bool) -> String {
        let key = if holds {
            "when_applies"
        } else {
            "when_not_applies"
        };
        say!(self, key, condition = condition)
    }

    fn with_marks(&self, digits: &str) -> String {
        let mut text = String::new();
        for c in digits.chars() {
            let mark = match c {
                '.' => &self.template.decimal_mark,
                ',' => &self.template.thousands_mark,
                _ => &None,
            };
            match mark {
                Some(mark) => text += mark,
                None => text.push(c),
            }
        }
        text
    }
}

/// `moon_blade` and `moonBlade` become `moon blade`.
fn spaced(id: &str) -> String {
    let mut text = String::new();
    let mut after_lowercase = false;
    for c in id.chars() {
        if c == '_' {
            text.push(' ');
        } else if after_lowercase && c.is_uppercase() {
            text.push(' ');
            text.extend(c.to_lowercase());
        } else {
            text.push(c);
        }
        after_lowercase = c.is_lowercase();
    }
    text
}
