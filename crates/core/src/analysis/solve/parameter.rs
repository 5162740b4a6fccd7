//! The one number in a file that is varied.

use std::collections::BTreeSet;

use super::{
    grid::Grid,
    spelling::{Spelling, in_unit, number_of},
    used_rules::{UsedRule, edit_rule, place, used_rules},
};
use crate::{
    Library, Symbol, Table,
    compile::references::with_nested,
    diagnostic::{FilePath, PathSegment, TablePath},
    format::{Location, Rule, Syntax, TableFile, Value},
    support::named_enum::named_enum,
    table::{
        choice::{ChoiceKind, Share},
        node::{Body, Node},
    },
};

named_enum! {
    /// The key of a rule or a pity counter that a [`Parameter`] varies.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    #[non_exhaustive]
    pub enum ParameterKey {
        /// A rule's `weight`, from 10⁻⁶ to 10¹². In a deck it is whole, and up to 100,000.
        Weight = "weight",
        /// A rule's `chance`, from 10⁻⁹.
        Chance = "chance",
        /// A counter's `base`, from 10⁻⁶.
        Base = "base",
        /// A counter's `step`, from 10⁻⁵.
        Step = "step",
        /// A counter's `soft_start`, up to 100,000.
        SoftStart = "soft_start",
        /// A counter's `hard`, up to 100,000.
        Hard = "hard",
    }
    /// Every key.
    pub const ALL;
    /// The key's name in a table file.
    pub const fn name;
}

impl ParameterKey {
    /// Whether it is a key of a rule, and not of a pity counter.
    pub fn is_on_rule(self) -> bool {
        matches!(self, Self::Weight | Self::Chance)
    }

    /// The number as a file would have it, if the file has no spelling of its own yet. Chances
    /// become percentages.
    pub fn value(self, number: f64) -> Value {
        self.spelling().value(number)
    }

    fn spelling(self) -> Spelling {
        match self {
            Self::Weight | Self::SoftStart | Self::Hard => Spelling::Bare { is_whole: false },
            Self::Chance | Self::Base | Self::Step => Spelling::PERCENT,
        }
    }

    fn grid(self) -> Grid {
        let digits = |lowest, highest| Grid::Digits { lowest, highest };
        match self {
            Self::Weight => digits(-6, 12),
            Self::Chance => digits(-9, 0),
            Self::Base => digits(-6, 0),
            Self::Step => digits(-5, 0),
            Self::SoftStart | Self::Hard => Grid::Whole {
                lowest: 1,
                highest: MAX_WHOLE,
            },
        }
    }

    fn of_rule(self, rule: &Rule) -> Option<&Value> {
        match self {
            Self::Weight => rule.weight.as_ref(),
            _ => rule.chance.as_ref(),
        }
    }
}

/// The most draws, or copies in a deck, that are tried.
const MAX_WHOLE: usize = 100_000;

/// Why a [`Parameter`] could not be found.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ParameterError {
    /// No rule matches. It holds the ids and items of the table's rules.
    #[error("no rule has this id, item or place")]
    UnknownRule(BTreeSet<String>),
    /// Several rules match. It holds their places, as `file:place`.
    #[error("{} rules match", .0.len())]
    AmbiguousRule(Vec<String>),
    /// The table defines no such pity counter.
    #[error("the table has no such pity counter")]
    UnknownCounter,
    /// The rule at this place is not an entry of a `pick`.
    #[error("{0} is not an entry of a `pick`, so it has no weight")]
    NoWeight(String),
    /// A counter's key was given for a rule, or a rule's key for a counter.
    #[error("there is no key `{}` here", .0.name())]
    WrongKey(ParameterKey),
}

/// The one number in a file that [`solve`](super::solve()) varies.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Parameter {
    /// The key to vary.
    pub key: ParameterKey,
    /// The path of keys to the rule or counter, such as `drops[0].pick[2]`. If an overlay sets the
    /// key, it is that of its patch, such as `patches[1].set`.
    pub place: String,
    /// The value that the file has now.
    pub written: Option<Value>,
    /// Where the rule or counter is written.
    pub location: Location,
    /// What a person would call the rule or the counter: its item, id, table or name, else its place.
    pub name: String,
    pub(super) grid: Grid,
    /// The values at which the odds may jump: the chances of the rules that it is sorted among.
    pub(super) jumps: Vec<f64>,
    counter: Option<Symbol>,
    /// The files to edit. Several files may define one counter in the same way.
    files: Vec<TableFile>,
}

impl Parameter {
    /// Finds a rule that `table` runs, by its id, its item, its place, or `file:place`.
    ///
    /// The default key is `weight` for an entry of a `pick`, and otherwise `chance`.
    pub fn on_rule(
        table: &Table,
        rule: &str,
        key: Option<ParameterKey>,
    ) -> Result<Self, ParameterError> {
        if let Some(key) = key.filter(|key| !key.is_on_rule()) {
            return Err(ParameterError::WrongKey(key));
        }
        let rules = used_rules(table);
        let mut matches: Vec<(&UsedRule<'_>, Self)> = Vec::new();
        for used in &rules {
            let places = used
                .layers
                .iter()
                .map(|layer| (layer.site.file(), place(&layer.site)));
            let is_at = |(file, place)| rule == place || rule == format!("{file}:{place}");
            if used.names().any(|name| name == rule) || places.into_iter().any(is_at) {
                let found = Self::for_rule(used, key);
                if !matches.iter().any(|(_, known)| known.is_same(&found)) {
                    matches.push((used, found));
                }
            }
        }
        if matches.len() > 1 {
            let place =
                |(_, found): &(_, Self)| format!("{}:{}", found.location.file(), found.place);
            let places = matches.iter().map(place).collect();
            return Err(ParameterError::AmbiguousRule(places));
        }
        let Some((used, found)) = matches.pop() else {
            let names = rules.iter().flat_map(UsedRule::names);
            return Err(ParameterError::UnknownRule(names.cloned().collect()));
        };
        if found.key != ParameterKey::Weight && used.is_listed_item() && found.written.is_none() {
            return Err(ParameterError::WrongKey(found.key));
        }
        if found.key == ParameterKey::Weight && !used.is_pick_entry() {
            return Err(ParameterError::NoWeight(found.place));
        }
        Ok(found)
    }

    pub(super) fn for_rule(rule: &UsedRule<'_>, key: Option<ParameterKey>) -> Self {
        let key = match key {
            Some(key) => key,
            None if rule.is_pick_entry() => ParameterKey::Weight,
            None => ParameterKey::Chance,
        };
        let layer = rule.layer_of(|keys| key.of_rule(keys).is_some());
        let own = &rule.layers[0];
        let names = [&own.keys.item, &own.keys.id, &own.keys.table];
        let name = names.into_iter().flatten().next();
        let in_deck = rule.parent.is_some_and(|parent| parent.deck().is_some());
        let siblings = rule.parent.map_or(&[][..], |parent| parent.body.children());
        let shares = rule.parent.map_or(&[][..], |parent| parent.shares());
        let is_sorted = |parent: &Node| match &parent.body {
            Body::Choice(choice) => choice.kind == ChoiceKind::FirstUntilHit,
            body => matches!(body, Body::First(_)),
        };
        let chances = siblings
            .iter()
            .filter_map(|own| own.chance.as_ref()?.constant());
        let chances = chances.chain(shares.iter().filter_map(Share::constant));
        let is_sorted = rule.parent.is_some_and(is_sorted);
        Self {
            key,
            place: place(&layer.site),
            written: key.of_rule(&layer.keys).cloned(),
            location: Location::of(layer.site.clone()),
            name: name.cloned().unwrap_or_else(|| place(&own.site)),
            grid: match key {
                ParameterKey::Weight if in_deck => Grid::Whole {
                    lowest: 0,
                    highest: MAX_WHOLE,
                },
                _ => key.grid(),
            },
            jumps: chances
                .filter(|_| is_sorted)
                .map(|own| own.to_f64())
                .collect(),
            counter: None,
            files: vec![layer.file.clone()],
        }
    }

    /// Whether both are one number of one file, as when a patch sets it on several rules.
    pub(super) fn is_same(&self, other: &Self) -> bool {
        (self.key, &self.place, self.files[0].path())
            == (other.key, &other.place, other.files[0].path())
    }

    /// Finds a pity counter of `table`.
    pub fn on_counter(
        table: &Table,
        counter: Symbol,
        key: ParameterKey,
    ) -> Result<Self, ParameterError> {
        let mut files = table.sources();
        files.retain(|file| file.document().pity.contains_key(counter.as_str()));
        let first = files.first().ok_or(ParameterError::UnknownCounter)?;
        let definition = &first.document().pity[counter.as_str()];
        let written = match key {
            ParameterKey::Base => definition.base.clone(),
            ParameterKey::Step => definition.step.clone(),
            ParameterKey::SoftStart => definition.soft_start.map(Value::from),
            ParameterKey::Hard => definition.hard.map(Value::from),
            _ => return Err(ParameterError::WrongKey(key)),
        };
        Ok(Self {
            key,
            place: format!("pity.{counter}"),
            written,
            location: first.location().key("pity").key(&counter),
            name: counter.to_string(),
            grid: key.grid(),
            jumps: Vec::new(),
            counter: Some(counter),
            files,
        })
    }

    /// A number in the spelling of the value that the file has now, such as `1 in 26` or `3.85%`.
    pub fn value(&self, number: f64) -> Value {
        self.spelling().value(number)
    }

    pub(super) fn spelling(&self) -> Spelling {
        let own = self.written.as_ref().and_then(Spelling::of);
        own.unwrap_or(self.key.spelling())
    }

    /// The value that the file has now, unless it is a formula or has none.
    pub(super) fn number(&self) -> Option<f64> {
        number_of(self.written.as_ref()?)
    }

    /// The key as its file spells it. The flat format has its own names, such as `basePct`.
    pub fn written_key(&self) -> String {
        let path = self.location.key(self.key.name()).keys();
        path.rsplit('.').next().unwrap_or_default().to_owned()
    }

    /// The key and a value as the file would have them, such as `chance: "5%"`.
    pub fn assignment(&self, value: &Value) -> String {
        let key = self.written_key();
        match value {
            _ if key.ends_with("Pct") => format!("{key}: {}", value.to_string().replace('%', "")),
            Value::Text(text) => format!("{key}: \"{text}\""),
            _ => format!("{key}: {value}"),
        }
    }

    /// A value as its file takes it. A sheet's cell has a bare number if its header gives the unit.
    pub(crate) fn typed(&self, value: &Value) -> Value {
        let site = &self.location.0;
        let cell = site.spans().and_then(|own| own.fields.get(self.key.name()));
        let cell =
            cell.filter(|own| !own.is_indirect && Syntax::of_sheet(site.source().path).is_some());
        let text = cell.map(|own| site.source().text[own.value.clone()].trim_matches(['"', ' ']));
        let bare = text.filter(|text| text.chars().all(|c| c.is_ascii_digit() || ".,".contains(c)));
        let texts = bare.zip(self.written.as_ref());
        let scaled = texts.and_then(|(bare, read)| in_unit(number_of(value)?, bare, read));
        scaled.map_or_else(|| value.clone(), Value::Number)
    }

    /// The files that have the number, and its path in them. A counter may be defined in several.
    pub(crate) fn places(&self) -> (Vec<FilePath>, Vec<PathSegment>) {
        let files = self.files.iter().map(TableFile::path);
        (files.collect(), self.location.0.document_path())
    }

    /// The rule's table, if that is in a mapped sheet where no cell has this number for it alone.
    pub(crate) fn table_without_cell(&self) -> Option<TablePath> {
        let site = Some(&self.location.0).filter(|site| site.is_in_mapped_sheet())?;
        let cell = site.spans()?.fields.get(self.key.name());
        let name = match &site.document_path()[..] {
            [_, PathSegment::Key(name), ..] => Some(Symbol::new(name)),
            _ => None,
        };
        let file = site.file();
        (cell.is_none_or(|cell| cell.is_indirect)).then_some(TablePath { file, name })
    }

    /// The patch that sets a number [without a cell](Self::table_without_cell), if one can select
    /// this rule alone.
    pub(crate) fn patch(&self, number: f64) -> Option<String> {
        let table = self.table_without_cell()?;
        let document = self.files[0].document();
        let (target, rules) = match table.name {
            Some(name) => (
                format!("#{}", glob::Pattern::escape(&name)),
                with_nested(document.tables.get(name.as_str())?),
            ),
            // It covers all tables of the file. One of them may be another name for `drops`.
            None => {
                let drops = document.drops.as_ref()?;
                let others = document.tables.values().filter(|rules| *rules != drops);
                let name = table.file.as_str().rsplit('/').next()?;
                (
                    name.to_owned(),
                    with_nested(others.chain([drops]).flatten()),
                )
            }
        };
        let selected = rules
            .iter()
            .filter(|own| own.item.as_ref() == Some(&self.name));
        let (item, keys) = (&self.name, self.assignment(&self.value(number)));
        (selected.count() == 1)
            .then(|| format!("(table: {target:?}, item: {item:?}, set: ({keys}))"))
    }

    /// Replaces the files in `library` with copies that have this value.
    pub(super) fn set(&self, library: &mut Library, number: f64) {
        let value = self.value(number);
        let path = self.location.0.document_path();
        for file in &self.files {
            let mut document = file.document().clone();
            if let Some(name) = self.counter {
                let counter = &mut document.pity[name.as_str()];
                match self.key {
                    ParameterKey::Base => counter.base = Some(value.clone()),
                    ParameterKey::Step => counter.step = Some(value.clone()),
                    ParameterKey::SoftStart => counter.soft_start = Some(number as u64),
                    _ => counter.hard = Some(number as u64),
                }
            } else {
                edit_rule(&mut document, &path, |rule| match self.key {
                    ParameterKey::Weight => rule.weight = Some(value.clone()),
                    _ => rule.chance = Some(value.clone()),
                });
            }
            library.insert(TableFile::from_document(file.path(), document));
        }
    }
}
