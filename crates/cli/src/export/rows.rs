//! Writes flat rules as the cells of a sheet.

use bevy_loot_core::{
    Diagnostics,
    format::SheetColumn::{
        self, Amount, Chance, Exclusive, Featured, Group, InTable, Item, Max, Min, Pity, Scale,
        Stock, Weight,
    },
    format::parse_number,
    internal::{HashMap, SheetColumnExt, kept_cell},
};
use serde_json::Value as Json;

use super::flatten::{CHOICES, FlatFile, Keys, ROW_KEYS, rules_of};

pub(super) struct Rows {
    /// The name of the tab, which no table has.
    pub(super) tab: String,
    /// Each is a row above the headers.
    pub(super) directives: Vec<String>,
    pub(super) rows: Vec<HashMap<SheetColumn, String>>,
    groups: usize,
}

impl Rows {
    pub(super) fn new(flat: &FlatFile) -> Self {
        let document = &flat.document;
        let map = |key: &str| {
            document
                .get(key)
                .and_then(Json::as_object)
                .into_iter()
                .flatten()
        };
        let list = |key: &str| {
            document
                .get(key)
                .and_then(Json::as_array)
                .into_iter()
                .flatten()
        };
        let mut tab = "Drops".to_owned();
        while map("tables").any(|(name, _)| *name == tab) {
            tab.push('_');
        }
        let mut sheet = Self {
            tab,
            directives: Vec::from_iter(
                list("include").map(|path| format!("# include: {}", text(path))),
            ),
            rows: Vec::new(),
            groups: 0,
        };
        for key in ["name", "note", "rarities"] {
            sheet.add_directive("file", "", document.iter().filter(|(own, _)| *own == key));
        }
        sheet.add_directive("facts", "", map("facts"));
        for (key, word) in [
            ("pity", "pity"),
            ("stock", "stock"),
            ("variables", "variable"),
            ("decks", "deck"),
        ] {
            for (name, keys) in map(key) {
                sheet.add_directive(word, name, keys.as_object().into_iter().flatten());
            }
        }
        for goal in list("goals") {
            sheet.add_directive("goal", "", goal.as_object().into_iter().flatten());
        }
        for name in flat.sites.keys() {
            let rules = name
                .as_ref()
                .map_or_else(|| &document["drops"], |name| &document["tables"][name]);
            let table = name.as_deref().unwrap_or_default();
            rules_of(rules).for_each(|rule| sheet.add_rule(table, rule));
        }
        sheet.fill_in();
        sheet
    }

    /// The columns that a row uses.
    pub(super) fn columns(&self) -> Vec<SheetColumn> {
        let of_keys = ROW_KEYS.iter().filter_map(|key| key.parse().ok());
        let with_ends = of_keys.flat_map(|column| match column {
            Amount => vec![Amount, Min, Max],
            _ => vec![column],
        });
        let all = [InTable, Group].into_iter().chain(with_ends);
        all.filter(|column| *column == Item || self.has(*column))
            .collect()
    }

    /// Spells out what the reader took for a total. Returns whether there was any such row.
    pub(super) fn confirm(&mut self, doubts: &Diagnostics) -> bool {
        let mut has_changed = false;
        let first_line = self.directives.len() + 2;
        for doubt in doubts.iter() {
            let index = (doubt.line as usize).checked_sub(first_line);
            let Some(row) = index.and_then(|index| self.rows.get_mut(index)) else {
                continue;
            };
            let confirmed = match row
                .get(&Chance)
                .map(|chance| (chance, chance.strip_suffix('%')))
            {
                None if row.contains_key(&Weight) => "always".to_owned(),
                Some((_, Some(percent))) if !row.contains_key(&Weight) => {
                    format!("{percent} in 100")
                }
                Some((chance, _)) if chance.parse::<f64>().is_ok() => format!("{chance} in 1"),
                _ => continue,
            };
            row.insert(Chance, confirmed);
            has_changed = true;
        }
        has_changed
    }

    fn has(&self, column: SheetColumn) -> bool {
        self.rows.iter().any(|row| row.contains_key(&column))
    }

    fn add_directive<'k>(
        &mut self,
        word: &str,
        name: &str,
        keys: impl Iterator<Item = (&'k String, &'k Json)>,
    ) {
        let mut parts = Vec::from_iter((!name.is_empty()).then(|| name.to_owned()));
        for (key, value) in keys {
            // A fact that is text keeps its quotes, so that `'1'` is not read as a number.
            let fact = |value: &Json| match value {
                Json::String(text) if !text.starts_with('=') => format!("'{text}'"),
                other => text(other),
            };
            match value {
                Json::Object(inner) => parts.extend(inner.iter().map(|(name, value)| {
                    let value = if key == "with" {
                        fact(value)
                    } else {
                        text(value)
                    };
                    // `==` would be a comparison.
                    format!(
                        "{key}.{name}={}{value}",
                        if value.starts_with('=') { " " } else { "" }
                    )
                })),
                _ if word == "facts" => parts.push(format!("{key}={}", fact(value))),
                Json::String(formula) if formula.starts_with('=') => {
                    parts.push(format!("{key}= {formula}"))
                }
                _ => parts.push(format!("{key}={}", text(value))),
            }
        }
        let is_needed = parts.len() > usize::from(word == "group");
        if is_needed {
            self.directives
                .push(format!("# {word}: {}", parts.join(", ")));
        }
    }

    fn add_rule(&mut self, table: &str, rule: &Keys) {
        let Some(kind) = CHOICES.into_iter().find(|kind| rule.contains_key(*kind)) else {
            return self.add_row(table, "", rule);
        };
        self.groups += 1;
        let group = format!("group {}", self.groups);
        self.add_directive("group", &group, rule.iter().filter(|(key, _)| *key != kind));
        rules_of(&rule[kind]).for_each(|entry| self.add_row(table, &group, entry));
    }

    fn add_row(&mut self, table: &str, group: &str, rule: &Keys) {
        let mut row = HashMap::from_iter([(InTable, table.to_owned()), (Group, group.to_owned())]);
        for (key, value) in rule {
            let pairs = |value: fn(&Json) -> String| {
                let pairs = rule[key].as_object().into_iter().flatten();
                Vec::from_iter(pairs.map(|(name, own)| format!("{name} = {}", value(own))))
                    .join("; ")
            };
            let (column, cell) = match (key.as_str(), value) {
                ("nothing", _) => (Ok(Item), "nothing".to_owned()),
                ("amount", Json::Object(ends)) => {
                    row.insert(Min, text(&ends["min"]));
                    (Ok(Max), text(&ends["max"]))
                }
                ("with", _) => (key.parse(), pairs(formula)),
                ("update", _) => (key.parse(), pairs(text)),
                ("pick_items", _) => {
                    let rarity = value
                        .get("rarity")
                        .map(|rarity| format!("rarity={}", text(rarity)));
                    let tags = value.get("tags").map(text);
                    (
                        key.parse(),
                        Vec::from_iter(tags.into_iter().chain(rarity)).join(", "),
                    )
                }
                (_, Json::Bool(is_set)) => {
                    (key.parse(), if *is_set { "yes" } else { "no" }.to_owned())
                }
                _ => (key.parse(), text(value)),
            };
            let Ok(column) = column else { continue };
            let cell = match column.holds_numbers() {
                // In a sheet, the comma of `9,000` may be a decimal mark.
                true if parse_number(&cell).is_ok() => {
                    kept_cell(&cell.replace(',', ""), column, None)
                }
                true => kept_cell(&cell, column, None),
                false => cell,
            };
            row.insert(column, cell);
        }
        row.retain(|_, cell| !cell.is_empty());
        self.rows.push(row);
    }

    /// Writes what an empty cell would mean, and confirms the headers that have other meanings too.
    fn fill_in(&mut self) {
        let (has_weights, has_chances) = (self.has(Weight), self.has(Chance));
        let has_amounts = self.has(Amount) || self.has(Min);
        for row in &mut self.rows {
            let has_odds = row.contains_key(&Weight) || row.contains_key(&Chance);
            if !has_odds && row.contains_key(&Group) {
                row.insert(Chance, "rest".to_owned());
            } else if !has_odds && (has_weights || has_chances) {
                row.insert(
                    if has_chances { Chance } else { Weight },
                    "always".to_owned(),
                );
            }
            let is_item = row.get(&Item).is_some_and(|item| item != "nothing");
            if has_amounts && is_item && !row.contains_key(&Min) {
                row.entry(Amount).or_insert("1".to_owned());
            }
        }
        let has_both = self
            .rows
            .iter()
            .any(|row| row.contains_key(&Weight) && row.contains_key(&Chance));
        let mut doubtful = vec![Scale, Featured, Pity, Stock, Exclusive];
        doubtful.extend(has_both.then_some(Chance));
        let mapped = doubtful.into_iter().filter(|column| self.has(*column));
        let mapped = Vec::from_iter(mapped.map(|column| format!("{column}={column}")));
        if !mapped.is_empty() {
            self.directives
                .push(format!("# columns: {}", mapped.join(", ")));
        }
    }
}

pub(super) fn text(value: &Json) -> String {
    match value {
        Json::String(text) => text.clone(),
        Json::Array(list) => Vec::from_iter(list.iter().map(text)).join(", "),
        // A whole number has no `.0`, and a small one has no exponent.
        Json::Number(number) if number.is_f64() => number.as_f64().unwrap_or_default().to_string(),
        other => other.to_string(),
    }
}

/// The value of a fact, as a formula.
pub(super) fn formula(value: &Json) -> String {
    match value.as_str().map(|text| (text, text.strip_prefix('='))) {
        Some((_, Some(formula))) => formula.to_owned(),
        Some((text, None)) => format!("'{text}'"),
        None => text(value),
    }
}
