//! Finds names that are nearly the same.
//!
//! Without an `items` or `rarities` list, a typo would silently create a new item or rarity.

use std::borrow::Cow;

use crate::{
    diagnostic::{Problem, loose_name},
    support::collections::HashMap,
};

/// The first spelling of each name in one table.
#[derive(Default)]
pub(super) struct Spellings {
    items: HashMap<Cow<'static, str>, &'static str>,
    rarities: HashMap<Cow<'static, str>, &'static str>,
}

impl Spellings {
    pub(super) fn item(&mut self, name: &'static str) -> Option<Problem> {
        check_similar(&mut self.items, name, "items")
    }

    pub(super) fn rarity(&mut self, name: &'static str) -> Option<Problem> {
        check_similar(&mut self.rarities, name, "rarities")
    }
}

fn check_similar(
    seen: &mut HashMap<Cow<'static, str>, &'static str>,
    name: &'static str,
    list: &str,
) -> Option<Problem> {
    let first = *seen.entry(loose_name(name)).or_insert(name);
    (first != name).then(|| Problem::two_spellings(name, first, list))
}
