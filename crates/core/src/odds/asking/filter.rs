//! Which stacks a question is about.

use std::fmt;

use crate::{
    FactValue, ItemId, Rarity, Stack, Symbol,
    format::parse_number,
    model::props::{PropValue, Props},
    table::node::{PropRule, PropSource},
};

/// Selects stacks by their item, their rarity and their props. The default selects every stack.
///
/// ```
/// # use bevy_loot_core as bevy_loot;
/// # use bevy_loot::analysis::StackFilter;
/// let sword = StackFilter::item("sword").with_rarity("epic").has("affixes", "fire");
/// assert_eq!(sword.to_string(), "epic sword with affixes = fire");
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct StackFilter {
    /// Empty for any item.
    pub(crate) items: Vec<ItemId>,
    /// Empty for any rarity.
    pub(crate) rarities: Vec<Rarity>,
    pub(crate) tests: Vec<PropTest>,
    /// For a stack inside a prop: the amounts that a test allows, as in [`PropTest::numbers`].
    amounts: Option<Box<[u64; 2]>>,
}

/// What one prop must be, or must not be.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PropTest {
    /// A prop's name, or a path into its stacks, such as `affixes.life.tier`.
    pub(crate) prop: Symbol,
    /// `None` for any value.
    pub(crate) value: Option<String>,
    /// The numbers that `value` stands for, as the bits of the lowest and the highest.
    numbers: Option<[u64; 2]>,
    is_wanted: bool,
}

/// A rolled prop, as far as a test can see it.
#[derive(Clone, Copy)]
pub(crate) enum SeenProp<'a> {
    Single(&'a FactValue),
    List(&'a [ItemId]),
}

impl StackFilter {
    /// Selects the stacks of one item.
    pub fn item(item: impl Into<ItemId>) -> Self {
        Self::default().with_item(item)
    }

    /// Selects the stacks of one rarity.
    pub fn rarity(rarity: impl Into<Rarity>) -> Self {
        Self::default().with_rarity(rarity)
    }

    /// Adds an item to those that a stack may have.
    #[must_use]
    pub fn with_item(mut self, item: impl Into<ItemId>) -> Self {
        self.items.push(item.into());
        self
    }

    /// Adds a rarity to those that a stack may have.
    #[must_use]
    pub fn with_rarity(mut self, rarity: impl Into<Rarity>) -> Self {
        self.rarities.push(rarity.into());
        self
    }

    /// Requires that a prop has this value, or lists this id.
    ///
    /// A number can be a range or a comparison: `15..20`, `>=70`. Dots reach inside a prop's `stacks`:
    /// `affixes.life` is the amount of a stack of `life`, and `affixes.life.tier` is a prop of one.
    ///
    /// ```
    /// # use bevy_loot_core as bevy_loot;
    /// # use bevy_loot::analysis::StackFilter;
    /// let ring = StackFilter::item("ring").has("affixes.life", ">=70");
    /// assert_eq!(ring.to_string(), "ring with affixes.life >= 70");
    /// ```
    #[must_use]
    pub fn has(self, prop: impl Into<Symbol>, value: impl ToString) -> Self {
        self.with_test(prop.into(), Some(value.to_string()), true)
    }

    /// The opposite of [`has`](Self::has). A stack without the prop passes.
    #[must_use]
    pub fn lacks(self, prop: impl Into<Symbol>, value: impl ToString) -> Self {
        self.with_test(prop.into(), Some(value.to_string()), false)
    }

    /// Requires that a stack has a prop, whatever its value.
    #[must_use]
    pub fn has_prop(self, prop: impl Into<Symbol>) -> Self {
        self.with_test(prop.into(), None, true)
    }

    /// Requires that a stack does not have a prop.
    #[must_use]
    pub fn lacks_prop(self, prop: impl Into<Symbol>) -> Self {
        self.with_test(prop.into(), None, false)
    }

    fn with_test(mut self, prop: Symbol, value: Option<String>, is_wanted: bool) -> Self {
        let numbers = value.as_deref().and_then(number_range);
        self.tests.push(PropTest {
            prop,
            value,
            numbers: numbers.map(|ends| ends.map(f64::to_bits)),
            is_wanted,
        });
        self
    }

    /// Whether it selects `stack`.
    pub fn matches(&self, stack: &Stack) -> bool {
        self.covers(stack.item, stack.rarity)
            && self.allows_amount(stack.amount)
            && (self.tests.iter())
                .all(|test| test.finds_in(&test.prop, &stack.props) == test.is_wanted)
    }

    pub(crate) fn tests_amount(&self) -> bool {
        self.amounts.is_some()
    }

    pub(crate) fn allows_amount(&self, amount: u64) -> bool {
        let ends = self.amounts.as_ref().map(|ends| ends.map(f64::from_bits));
        ends.is_none_or(|[low, high]| (low..=high).contains(&(amount as f64)))
    }

    /// Whether it selects such a stack if the props are right.
    pub(crate) fn covers(&self, item: ItemId, rarity: Option<Rarity>) -> bool {
        (self.items.is_empty() || self.items.contains(&item))
            && (self.rarities.is_empty()
                || rarity.is_some_and(|rarity| self.rarities.contains(&rarity)))
    }

    /// The item, if the filter asks for nothing else.
    pub(crate) fn only_item(&self) -> Option<ItemId> {
        match self.items[..] {
            [item] if self.rarities.is_empty() && self.tests.is_empty() && !self.tests_amount() => {
                Some(item)
            }
            _ => None,
        }
    }
}

/// Splits `>=70` into `>=` and `70`.
fn comparison(text: &str) -> Option<(&'static str, &str)> {
    let signs = [
        (">=", ">="),
        ("≥", ">="),
        ("<=", "<="),
        ("≤", "<="),
        (">", ">"),
        ("<", "<"),
    ];
    let mut signs = signs.into_iter();
    signs.find_map(|(written, sign)| Some((sign, text.trim().strip_prefix(written)?.trim())))
}

fn number_range(text: &str) -> Option<[f64; 2]> {
    let parse = |text: &str| text.trim().parse().ok().or_else(|| parse_number(text).ok());
    if let Some((sign, bound)) = comparison(text) {
        let bound: f64 = parse(bound)?;
        return Some(match sign {
            ">=" => [bound, f64::INFINITY],
            ">" => [bound.next_up(), f64::INFINITY],
            "<=" => [f64::NEG_INFINITY, bound],
            _ => [f64::NEG_INFINITY, bound.next_down()],
        });
    }
    let (low, high) = text.split_once("..").unwrap_or((text, text));
    Some([parse(low)?, parse(high)?])
}

/// What is left of a path inside `name`. A name may have dots too.
pub(crate) fn path_inside<'p>(path: &'p str, name: &str) -> Option<&'p str> {
    match path.strip_prefix(name)? {
        "" => Some(""),
        rest => rest.strip_prefix('.').filter(|rest| !rest.is_empty()),
    }
}

impl PropTest {
    pub(crate) fn passes(&self, is_found: bool) -> bool {
        is_found == self.is_wanted
    }

    /// Whether something at `path` in `props` has the test's value.
    fn finds_in(&self, path: &str, props: &Props) -> bool {
        props
            .iter()
            .any(|(name, value)| match (path_inside(path, &name), value) {
                (None, _) => false,
                (Some(""), PropValue::Single(value)) => self.finds(SeenProp::Single(value)),
                (Some(""), PropValue::List(ids)) => self.finds(SeenProp::List(ids)),
                (Some(""), PropValue::Stacks(stacks)) => {
                    let ids: Vec<_> = stacks.iter().map(|stack| stack.item).collect();
                    self.finds(SeenProp::List(&ids))
                }
                (Some(_), PropValue::Single(_)) => false,
                (Some(id), PropValue::List(ids)) => {
                    self.value.is_none() && ids.iter().any(|own| own.as_str() == id)
                }
                (Some(rest), PropValue::Stacks(stacks)) => {
                    stacks
                        .iter()
                        .any(|stack| match path_inside(rest, &stack.item) {
                            None => false,
                            Some("") => self.finds(SeenProp::Single(&stack.amount.into())),
                            Some(rest) => self.finds_in(rest, &stack.props),
                        })
                }
            })
    }

    /// For a prop with a table: the test finds its value if that table drops a stack that one of
    /// these selects. `None` if it asks only whether the prop is there.
    pub(crate) fn inner_filters(&self, rule: &PropRule) -> Option<Vec<StackFilter>> {
        let path = path_inside(&self.prop, &rule.name)?;
        if path.is_empty() {
            return Some(vec![StackFilter::item(self.value.as_deref()?)]);
        }
        let keeps_stacks = matches!(rule.source, PropSource::Stacks(_));
        let mut filters = Vec::new();
        for id in rule.ids() {
            let mut filter = StackFilter::item(id);
            match path_inside(path, &id) {
                Some("") if self.value.is_none() => {}
                Some("") if keeps_stacks && self.numbers.is_some() => {
                    filter.amounts = self.numbers.map(Box::new);
                }
                Some(rest) if keeps_stacks && !rest.is_empty() => filter.tests.push(Self {
                    prop: rest.into(),
                    is_wanted: true,
                    ..self.clone()
                }),
                _ => continue,
            }
            filters.push(filter);
        }
        Some(filters)
    }

    /// Whether the prop has the test's value.
    pub(crate) fn finds(&self, prop: SeenProp<'_>) -> bool {
        let Some(text) = &self.value else {
            return true;
        };
        match prop {
            SeenProp::List(ids) => ids.iter().any(|id| id.as_str() == text),
            SeenProp::Single(value) => match (value.as_number(), self.numbers()) {
                (Some(number), Some([low, high])) => low <= number && number <= high,
                _ => match value.as_bool() {
                    Some(value) => text.parse() == Ok(value),
                    None => value.as_text() == Some(text),
                },
            },
        }
    }

    pub(crate) fn numbers(&self) -> Option<[f64; 2]> {
        self.numbers.map(|ends| ends.map(f64::from_bits))
    }
}

impl From<&str> for StackFilter {
    fn from(item: &str) -> Self {
        Self::item(item)
    }
}

impl From<ItemId> for StackFilter {
    fn from(item: ItemId) -> Self {
        Self::item(item)
    }
}

impl fmt::Display for StackFilter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rarities: Vec<_> = self.rarities.iter().map(|name| name.as_str()).collect();
        let items: Vec<_> = self.items.iter().map(|name| name.as_str()).collect();
        if !rarities.is_empty() {
            write!(f, "{} ", rarities.join(" or "))?;
        }
        if items.is_empty() {
            f.write_str("item")?;
        } else {
            f.write_str(&items.join(" or "))?;
        }
        let mut last: Option<&PropTest> = None;
        for test in &self.tests {
            let continues = last.is_some_and(|last| {
                (last.prop, last.is_wanted) == (test.prop, test.is_wanted) && last.value.is_some()
            });
            match &test.value {
                Some(value) if continues && test.is_wanted => write!(f, " and {value}")?,
                Some(value) if continues => write!(f, " or {value}")?,
                value => {
                    let comma = if last.is_some() { "," } else { "" };
                    let word = if test.is_wanted { "with" } else { "without" };
                    write!(f, "{comma} {word} {}", test.prop)?;
                    if let Some(value) = value {
                        let compared = comparison(value).filter(|_| test.numbers.is_some());
                        let (sign, value) = compared.unwrap_or(("=", value));
                        write!(f, " {sign} {value}")?;
                    }
                }
            }
            last = Some(test);
        }
        Ok(())
    }
}
