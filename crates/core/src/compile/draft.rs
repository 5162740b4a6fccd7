//! Rules between parsing and compiling, where patches change them.
//!
//! Each key remembers which file set it.

use std::collections::BTreeMap;

use smallvec::{SmallVec, smallvec};

use crate::{
    Limit,
    diagnostic::{Diagnostic, FilePath, Problem, Site},
    format::Rule,
};

/// A key of a rule that contains more rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ListKey {
    All,
    Pick,
    RoundTable,
    First,
    Rules,
    OnSuccess,
    OnFailedRoll,
    OnFailedCondition,
}

impl ListKey {
    pub(crate) const BODIES: [Self; 4] = [Self::All, Self::Pick, Self::RoundTable, Self::First];

    pub(crate) fn key(self) -> &'static str {
        match self {
            Self::All => "all",
            Self::Pick => "pick",
            Self::RoundTable => "round_table",
            Self::First => "first",
            Self::Rules => "rules",
            Self::OnSuccess => "on_success",
            Self::OnFailedRoll => "on_failed_roll",
            Self::OnFailedCondition => "on_failed_condition",
        }
    }

    pub(crate) fn all_in(rule: &Rule) -> impl Iterator<Item = (Self, &[Rule])> {
        [
            (Self::All, &rule.all),
            (Self::Pick, &rule.pick),
            (Self::RoundTable, &rule.round_table),
            (Self::First, &rule.first),
            (Self::Rules, &rule.rules),
            (Self::OnSuccess, &rule.on_success),
            (Self::OnFailedRoll, &rule.on_failed_roll),
            (Self::OnFailedCondition, &rule.on_failed_condition),
        ]
        .into_iter()
        .filter_map(|(list, rules)| Some((list, rules.as_deref()?)))
    }
}

pub(crate) struct Draft<'a> {
    /// The rule as written, then each patch's `set`.
    pub(super) layers: SmallVec<[(&'a Rule, Site); 1]>,
    pub(super) lists: Vec<(ListKey, Vec<Draft<'a>>)>,
}

/// A key's value, and where it was written.
pub(crate) struct Field<'a, T: ?Sized> {
    pub(crate) value: &'a T,
    pub(crate) parent: &'a Site,
    pub(crate) key: &'static str,
}

impl<T: ?Sized> Clone for Field<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Field<'_, T> {}

impl<T: ?Sized> Field<'_, T> {
    pub(crate) fn site(&self) -> Site {
        self.parent.key(self.key)
    }

    pub(crate) fn file(&self) -> FilePath {
        self.parent.file()
    }
}

/// A draft's key, from the last patch that set it.
macro_rules! field {
    ($draft:expr, $key:ident) => {
        $draft.field(stringify!($key), |rule| rule.$key.as_ref())
    };
}

/// A draft's key, if it is `true`.
macro_rules! flag {
    ($draft:expr, $key:ident) => {
        $crate::compile::draft::field!($draft, $key).filter(|field| *field.value)
    };
}

pub(crate) use field;
pub(crate) use flag;

impl<'a> Draft<'a> {
    /// The rules of a list that is nested `depth` rules deep, counted from 0.
    pub(crate) fn list_of(
        rules: &'a [Rule],
        site: &Site,
        depth: u64,
    ) -> Result<Vec<Self>, Diagnostic> {
        if rules.len() as u64 > Limit::ListLength.max() {
            return Err(site.key_error(Problem::exceeds(Limit::ListLength)));
        }
        if depth >= Limit::RuleNesting.max() && !rules.is_empty() {
            return Err(site.key_error(
                Problem::exceeds(Limit::RuleNesting).help("move the inner rules to a named table"),
            ));
        }
        let draft = |(index, rule)| {
            let site = site.index(index);
            let nested = |(list, rules): (ListKey, _)| {
                Ok((
                    list,
                    Self::list_of(rules, &site.key(list.key()), depth + 1)?,
                ))
            };
            Ok(Self {
                lists: ListKey::all_in(rule)
                    .map(nested)
                    .collect::<Result<_, Diagnostic>>()?,
                layers: smallvec![(rule, site)],
            })
        };
        rules.iter().enumerate().map(draft).collect()
    }

    pub(crate) fn site(&self) -> &Site {
        &self.layers[0].1
    }

    pub(crate) fn field<T>(
        &self,
        key: &'static str,
        get: impl Fn(&Rule) -> Option<&T>,
    ) -> Option<Field<'_, T>> {
        self.layers.iter().rev().find_map(|(rule, parent)| {
            Some(Field {
                value: get(rule)?,
                parent,
                key,
            })
        })
    }

    /// The entries of `with` or `props`, which patches set one by one.
    pub(crate) fn entries<T>(
        &self,
        key: &'static str,
        get: impl Fn(&Rule) -> &BTreeMap<String, T>,
    ) -> BTreeMap<&str, (&T, Site)> {
        let mut entries = BTreeMap::new();
        for (rule, site) in &self.layers {
            entries.extend(
                get(rule)
                    .iter()
                    .map(|(name, value)| (name.as_str(), (value, site.key(key).name(name)))),
            );
        }
        entries
    }

    pub(crate) fn list(&self, wanted: ListKey) -> Option<&[Self]> {
        self.lists
            .iter()
            .find(|(list, _)| *list == wanted)
            .map(|(_, drafts)| drafts.as_slice())
    }
}
