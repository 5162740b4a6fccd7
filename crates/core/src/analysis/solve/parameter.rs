//! The one number in a file that is varied.

use std::collections::BTreeSet;

use crate::{
    Library, Symbol, Table,
    diagnostic::{FilePath, PathSegment},
    format::{Document, Location, Rule, TableFile, TablePath, Value},
    support::collections::HashSet,
};

/// The key of a rule or a pity counter that a [`Parameter`] varies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ParameterKey {
    /// A rule's `weight`, from 10⁻⁶ to 10¹².
    Weight,
    /// A rule's `chance`, from 10⁻⁹.
    Chance,
    /// A counter's `base`, from 10⁻⁶.
    Base,
    /// A counter's `step`, from 10⁻⁵.
    Step,
    /// A counter's `soft_start`, up to 100,000.
    SoftStart,
    /// A counter's `hard`, up to 100,000.
    Hard,
}

impl ParameterKey {
    /// Every key.
    pub const ALL: &[Self] = &[
        Self::Weight,
        Self::Chance,
        Self::Base,
        Self::Step,
        Self::SoftStart,
        Self::Hard,
    ];

    /// The key's name in a table file.
    pub fn name(self) -> &'static str {
        match self {
            Self::Weight => "weight",
            Self::Chance => "chance",
            Self::Base => "base",
            Self::Step => "step",
            Self::SoftStart => "soft_start",
            Self::Hard => "hard",
        }
    }

    /// Whether it is a key of a rule, and not of a pity counter.
    pub fn is_on_rule(self) -> bool {
        matches!(self, Self::Weight | Self::Chance)
    }

    /// The number as a file would have it. Chances become percentages.
    pub fn value(self, number: f64) -> Value {
        match self {
            Self::Weight | Self::SoftStart | Self::Hard => Value::Number(number),
            Self::Chance | Self::Base | Self::Step => {
                let digits = format!("{:.12}", number * 100.0);
                let digits = digits.trim_end_matches('0').trim_end_matches('.');
                Value::Text(format!("{digits}%"))
            }
        }
    }

    /// The values to try. Those of a counter are ordered from the most generous to the least.
    pub(super) fn candidates(self) -> Vec<f64> {
        match self {
            Self::Weight => four_digit_numbers(-6, 12).collect(),
            Self::Chance => four_digit_numbers(-9, 0).collect(),
            Self::Base => four_digit_numbers(-6, 0).rev().collect(),
            Self::Step => four_digit_numbers(-5, 0).rev().collect(),
            Self::SoftStart | Self::Hard => (1..=100_000).map(f64::from).collect(),
        }
    }
}

/// Every number with four significant figures from 10^`lowest` to 10^`highest`.
fn four_digit_numbers(lowest: i32, highest: i32) -> impl DoubleEndedIterator<Item = f64> {
    (lowest..highest)
        .flat_map(|power| (1000..10_000).map(move |digits| (digits, power)))
        .chain([(1000, highest)])
        // Parsing gives the float that prints as exactly these digits.
        .map(|(digits, power)| format!("{digits}e{}", power - 3))
        .map(|text| text.parse().expect("it is a number"))
}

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
    /// The path of keys to the rule or counter, such as `drops[0].pick[2]`.
    pub place: String,
    /// The value that the file has now.
    pub written: Option<Value>,
    /// Where the rule or counter is written.
    pub location: Location,
    /// What a person would call the rule or the counter: its item, id, table or name, else its place.
    pub name: String,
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
        let mut matches = Vec::new();
        let mut known_names = BTreeSet::new();
        visit_used_rules(table, |found, at, file| {
            let names: Vec<_> = found.id.iter().chain(&found.item).cloned().collect();
            if names.iter().any(|name| name == rule)
                || rule == at.place
                || rule == format!("{}:{}", file.path(), at.place)
            {
                matches.push(Self::for_rule(found, at, key, file));
            }
            known_names.extend(names);
        });

        if matches.len() > 1 {
            let place = |found: &Self| format!("{}:{}", found.location.file(), found.place);
            let places = matches.iter().map(place).collect();
            return Err(ParameterError::AmbiguousRule(places));
        }
        let found = matches
            .pop()
            .ok_or(ParameterError::UnknownRule(known_names))?;
        if found.key != ParameterKey::Weight && is_listed_item(&found.place) {
            return Err(ParameterError::WrongKey(found.key));
        }
        if found.key == ParameterKey::Weight && !is_pick_entry(&found.place) {
            return Err(ParameterError::NoWeight(found.place));
        }
        Ok(found)
    }

    pub(super) fn for_rule(
        rule: &Rule,
        at: &RulePlace,
        key: Option<ParameterKey>,
        file: &TableFile,
    ) -> Self {
        let key = match key {
            Some(key) => key,
            None if is_pick_entry(&at.place) => ParameterKey::Weight,
            None => ParameterKey::Chance,
        };
        Self {
            key,
            place: at.place.clone(),
            written: match key {
                ParameterKey::Weight => rule.weight.clone(),
                _ => rule.chance.clone(),
            },
            location: at.location.clone(),
            name: [&rule.item, &rule.id, &rule.table]
                .into_iter()
                .flatten()
                .next()
                .unwrap_or(&at.place)
                .clone(),
            counter: None,
            files: vec![file.clone()],
        }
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
            counter: Some(counter),
            files,
        })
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

    /// The files that have the number, and its path in them. A counter may be defined in several.
    pub(crate) fn places(&self) -> (Vec<FilePath>, Vec<PathSegment>) {
        let files = self.files.iter().map(TableFile::path);
        (files.collect(), self.location.0.document_path())
    }

    /// Replaces the files in `library` with copies that have this value.
    pub(super) fn set(&self, library: &mut Library, number: f64) {
        let value = self.key.value(number);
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
                visit_rules(&mut document, file, &mut |rule, at| {
                    if at.place != self.place {
                        return;
                    }
                    match self.key {
                        ParameterKey::Weight => rule.weight = Some(value.clone()),
                        _ => rule.chance = Some(value.clone()),
                    }
                });
            }
            library.insert(TableFile::from_document(file.path(), document));
        }
    }
}

pub(super) fn is_pick_entry(place: &str) -> bool {
    let list = place.rsplit_once('[');
    list.is_some_and(|(list, _)| list.ends_with("].pick")) || is_listed_item(place)
}

/// Whether it is an entry of `items`, which is also an entry of each `pick_items` that selects it.
fn is_listed_item(place: &str) -> bool {
    place.starts_with("items.")
}

/// Where a rule, or a list of rules, is in a document.
pub(super) struct RulePlace {
    table: TablePath,
    /// The path of keys in the [`Document`], which differs from the file's own in a sheet.
    pub(super) place: String,
    location: Location,
}

impl RulePlace {
    fn key(&self, key: &str) -> Self {
        let dot = if self.place.is_empty() { "" } else { "." };
        Self {
            table: self.table,
            place: format!("{}{dot}{key}", self.place),
            location: self.location.key(key),
        }
    }

    fn index(&self, index: usize) -> Self {
        Self {
            table: self.table,
            place: format!("{}[{index}]", self.place),
            location: self.location.index(index),
        }
    }
}

/// Calls `visit` for every rule that `table` runs, in any file.
pub(super) fn visit_used_rules(
    table: &Table,
    mut visit: impl FnMut(&Rule, &RulePlace, &TableFile),
) {
    let mut used_tables = table.nested_tables();
    used_tables.push(table.path());
    used_tables.extend(table.overlays().iter().copied().map(TablePath::from));
    let mut picked = HashSet::default();
    for node in table
        .nodes()
        .into_iter()
        .filter(|node| node.item().is_some())
    {
        if let [PathSegment::Key(list), PathSegment::Key(id)] = &node.site.document_path()[..]
            && list == "items"
        {
            picked.insert((node.site.file(), format!("items.{id}")));
        }
    }
    for file in table.sources() {
        visit_rules(&mut file.document().clone(), &file, &mut |rule, at| {
            let is_used = if is_listed_item(&at.place) {
                picked.contains(&(file.path(), at.place.clone()))
            } else {
                used_tables.contains(&at.table)
            };
            if is_used {
                visit(rule, at, &file);
            }
        });
    }
}

/// Calls `visit` for every rule of `document`, which is a copy of the document of `file`.
fn visit_rules(
    document: &mut Document,
    file: &TableFile,
    visit: &mut impl FnMut(&mut Rule, &RulePlace),
) {
    let root = RulePlace {
        table: file.path().into(),
        place: String::new(),
        location: file.location(),
    };
    if let Some(rules) = &mut document.drops {
        visit_list(rules, &root.key("drops"), visit);
    }
    for (name, rules) in &mut document.tables {
        let mut list = root.key("tables").key(name);
        list.table.name = Some(Symbol::new(name));
        visit_list(rules, &list, visit);
    }
    visit_list(&mut document.global, &root.key("global"), visit);
    for (id, item) in document.items.iter_mut().flatten() {
        let mut entry = Rule::item(id);
        entry.weight = item.weight.take();
        visit(&mut entry, &root.key("items").key(id));
        item.weight = entry.weight;
    }
}

fn visit_list(rules: &mut [Rule], list: &RulePlace, visit: &mut impl FnMut(&mut Rule, &RulePlace)) {
    for (index, rule) in rules.iter_mut().enumerate() {
        let at = list.index(index);
        visit(rule, &at);
        for (key, nested) in [
            ("all", &mut rule.all),
            ("pick", &mut rule.pick),
            ("round_table", &mut rule.round_table),
            ("first", &mut rule.first),
            ("on_success", &mut rule.on_success),
            ("on_failed_roll", &mut rule.on_failed_roll),
            ("on_failed_condition", &mut rule.on_failed_condition),
        ] {
            if let Some(nested) = nested {
                visit_list(nested, &at.key(key), visit);
            }
        }
    }
}
