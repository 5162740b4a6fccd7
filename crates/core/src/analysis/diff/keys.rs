//! Compares two versions of a file key by key.
//!
//! It walks the documents as JSON, so it needs no change when the format gets a new key.

use std::collections::{BTreeSet, VecDeque};

use serde::Serialize;
use serde_json::{Map, Value as Json};

use super::scope::Scope;
use crate::{
    ItemId, Table,
    compile::{draft::ListKey, files::written_table},
    diagnostic::Site,
    format::{Document, Location, TableFile},
    support::{
        collections::{HashMap, HashSet, IndexSet},
        sort::ColdSort,
        text::some_of,
    },
};

/// A key that has another value, or a rule that was added or removed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct KeyChange {
    /// The file.
    pub file: String,
    /// Its line. For what was removed, it is a line of the old file.
    pub line: Option<u32>,
    /// In a workbook, its cell.
    pub cell: Option<String>,
    /// What a person would call the rule, goal or patch that it is in, such as its item.
    pub rule: Option<String>,
    /// The key inside that rule, or else inside the file: `props.damage.range`, `stock.cars.total`.
    /// It is empty for a whole rule.
    pub key: String,
    /// The old value. `None` if there was none.
    pub before: Option<String>,
    /// The new value.
    pub after: Option<String>,
    /// Whether it is an item's own chance, weight or amount, and a figure of that item has moved.
    pub is_in_figures: bool,
    /// The item, if it is such a key.
    #[serde(skip)]
    pub(super) item: Option<ItemId>,
}

#[derive(Default)]
pub(super) struct KeyChanges {
    pub(super) list: Vec<KeyChange>,
    pub(super) scopes: HashSet<Scope>,
}

/// A value in both versions.
#[derive(Clone)]
struct Place {
    sites: [Site; 2],
    rule: Option<String>,
    item: Option<ItemId>,
    key: String,
}

impl Place {
    fn of(sites: [Site; 2]) -> Self {
        Self {
            sites,
            rule: None,
            item: None,
            key: String::new(),
        }
    }

    fn key(&self, key: &str) -> Self {
        let dot = if self.key.is_empty() { "" } else { "." };
        Self {
            sites: self.sites.each_ref().map(|site| site.name(key)),
            key: format!("{}{dot}{key}", self.key),
            ..self.clone()
        }
    }

    fn entry(&self, indices: [usize; 2], entry: &Json) -> Self {
        let sites = [0, 1].map(|side| self.sites[side].index(indices[side]));
        let (rule, item) = match &*self.key {
            "goals" => match first_text(entry, &["item", "rarity", "pity"]) {
                Some(subject) => (format!("goal for {subject}"), None),
                None => ("goal".to_owned(), None),
            },
            "stages" => (
                entry["name"]
                    .as_str()
                    .map_or(format!("Stage {}", indices[1] + 1), str::to_owned),
                None,
            ),
            "trades" => (format!("trade {}", indices[1] + 1), None),
            "patches" => {
                let subject = first_text(entry, &["item", "rule", "table"]);
                (format!("patch of {}", subject.unwrap_or_default()), None)
            }
            _ => (label(entry), entry["item"].as_str().map(ItemId::from)),
        };
        Self {
            rule: Some(rule),
            item,
            ..Self::of(sites)
        }
    }

    /// Whether it is inside the game's own data, which holds no rules.
    fn is_in_data(&self) -> bool {
        let mut keys = self.key.split('.');
        self.key.starts_with("args")
            || (keys.next() == Some("items") && keys.any(|key| key == "data"))
    }
}

impl KeyChanges {
    pub(super) fn of_files(files: [&TableFile; 2]) -> Self {
        let mut found = Self::default();
        let documents = files.map(TableFile::document);
        let root = Place::of(files.map(|file| file.root().clone()));
        if documents[0] != documents[1] {
            let [mut old, mut new] = documents.map(to_json);
            add_empty_lists(&mut old, &new);
            add_empty_lists(&mut new, &old);
            found.compare(Some(&old), Some(&new), &root);
        }
        // A sheet with one monster has its rules under two names, and they count once.
        if documents
            .iter()
            .all(|own| own.tables.len() == 1 && own.tables.values().eq(&own.drops))
        {
            found.list = IndexSet::from_iter(found.list).into_iter().collect();
        }
        // `pick_items` takes its entries in this order, which JSON does not keep.
        let [old, new] = [[0, 1], [1, 0]].map(|[own, other]| {
            let ids = item_ids(documents[own]);
            Vec::from_iter(ids.filter(|id| has_item(documents[other], id)))
        });
        found.compare_order(&old, &new, |id| id.to_string(), &root.key("items"));
        if found.list.iter().all(|change| change.cell.is_none()) {
            found.list.cold_sort_by_key(|change| change.line);
        }
        found
    }

    pub(super) fn of_plans(files: [&crate::plan::PlanFile; 2]) -> Self {
        let mut found = Self::default();
        let written = files.map(|file| file.written());
        let [mut old, mut new] = written.map(|(document, _)| without_blanks(to_json(document)));
        add_empty_lists(&mut old, &new);
        add_empty_lists(&mut new, &old);
        found.compare(
            Some(&old),
            Some(&new),
            &Place::of(written.map(|(_, root)| root.clone())),
        );
        found.list.cold_sort_by_key(|change| change.line);
        found
    }

    /// Compares the rules of two tables that have different names.
    pub(super) fn of_tables(tables: [&Table; 2]) -> Self {
        let mut found = Self::default();
        let written = tables.map(|table| written_table(table.file(), table.path().name.as_deref()));
        if let [Ok((old, old_site)), Ok((new, new_site))] = written {
            let place = Place::of([old_site, new_site]);
            found.compare(Some(&to_json(old)), Some(&to_json(new)), &place);
        }
        found
    }

    fn compare(&mut self, old: Option<&Json>, new: Option<&Json>, place: &Place) {
        match (old, new) {
            _ if old == new => {}
            (Some(Json::Object(old)), Some(Json::Object(new))) => {
                self.compare_maps(old, new, place)
            }
            (Some(Json::Array(old)), Some(Json::Array(new)))
                if old.iter().chain(new).all(Json::is_object) && !place.is_in_data() =>
            {
                self.compare_lists(old, new, place);
            }
            _ => {
                let mut texts = [old, new].map(|value| value.map(text));
                // They may be `1` and `"1"`.
                if texts[0] == texts[1] {
                    texts = [old, new].map(|value| value.map(Json::to_string));
                }
                self.add(texts, place);
            }
        }
    }

    fn compare_maps(&mut self, old: &Map<String, Json>, new: &Map<String, Json>, place: &Place) {
        let mut keys = BTreeSet::from_iter(old.keys().chain(new.keys()));
        keys.retain(|key| old.get(*key) != new.get(*key));
        // The keys of a rule or a file are the format's. Others may be names that a designer chose.
        if !place.key.is_empty()
            && let Some([from, to]) = renamed_key(old, new)
        {
            keys.retain(|key| ![from, to].contains(key));
            self.scopes
                .extend(Scope::of_key(&place.sites[0].name(from)));
            let key = format!("name in {}", place.key);
            self.add(
                [from, to].map(|name| Some(name.clone())),
                &Place {
                    key,
                    ..place.key(to)
                },
            );
        }
        for key in keys {
            self.compare(old.get(key), new.get(key), &place.key(key));
        }
    }

    fn compare_lists(&mut self, old: &[Json], new: &[Json], place: &Place) {
        let partners = partners(old, new);
        let kept = Vec::from_iter(partners.iter().flatten().copied());
        let sorted = Vec::from_iter(BTreeSet::from_iter(kept.iter().copied()));
        for (index, entry) in old.iter().enumerate() {
            if sorted.binary_search(&index).is_err() {
                self.compare(Some(entry), None, &place.entry([index; 2], entry));
            }
        }
        for (index, (entry, partner)) in new.iter().zip(partners).enumerate() {
            let before = partner.map(|partner| &old[partner]);
            if before != Some(entry) {
                let at = place.entry([partner.unwrap_or(index), index], entry);
                self.compare(before, Some(entry), &at);
            }
        }
        let name = |index: &usize| format!("{} ({})", label(&old[*index]), index + 1);
        self.compare_order(&sorted, &kept, name, place);
    }

    /// Both lists have the same entries. It reports the stretch in which their order differs.
    fn compare_order<T: PartialEq>(
        &mut self,
        old: &[T],
        new: &[T],
        name: impl Fn(&T) -> String,
        place: &Place,
    ) {
        let differs = |index: &usize| old[*index] != new[*index];
        if let Some((first, last)) = (0..old.len())
            .find(differs)
            .zip((0..old.len()).rfind(differs))
        {
            let names =
                |list: &[T]| some_of(&Vec::from_iter(list[first..=last].iter().map(&name)), 4);
            let place = Place {
                key: format!("order of {}", place.key),
                ..place.clone()
            };
            self.add([Some(names(old)), Some(names(new))], &place);
        }
    }

    fn add(&mut self, [before, after]: [Option<String>; 2], place: &Place) {
        let site = &place.sites[usize::from(after.is_some())];
        self.scopes
            .extend(place.sites.iter().flat_map(Scope::of_key));
        let location = Location::of(site.clone());
        let first_key = place.key.split('.').next().unwrap_or_default();
        let is_number = matches!(
            first_key,
            "chance" | "weight" | "amount" | "rolls" | "scale"
        );
        self.list.push(KeyChange {
            file: location.file().to_string(),
            line: location.line(),
            cell: location.cell(),
            rule: place.rule.clone(),
            key: place.key.clone(),
            before,
            after,
            is_in_figures: false,
            item: place.item.filter(|_| is_number),
        });
    }
}

fn to_json(value: &(impl Serialize + ?Sized)) -> Json {
    serde_json::to_value(value).unwrap_or_default()
}

/// The one key that only `old` has and the one that only `new` has, if they hold the same map or list.
fn renamed_key<'j>(
    old: &'j Map<String, Json>,
    new: &'j Map<String, Json>,
) -> Option<[&'j String; 2]> {
    let [gone, added] = [[old, new], [new, old]].map(|[own, other]| {
        Vec::from_iter(own.iter().filter(|(key, _)| !other.contains_key(*key)))
    });
    match (&gone[..], &added[..]) {
        (&[(from, before)], &[(to, after)])
            if before == after && (before.is_object() || before.is_array()) =>
        {
            Some([from, to])
        }
        _ => None,
    }
}

/// Leaves out the keys that a plan file does not have.
fn without_blanks(value: Json) -> Json {
    let is_written = |(_, value): &(String, Json)| {
        !value.is_null() && value.as_object().is_none_or(|map| !map.is_empty())
    };
    match value {
        Json::Array(list) => list.into_iter().map(without_blanks).collect(),
        Json::Object(map) => (map.into_iter().filter(is_written))
            .map(|(key, value)| (key, without_blanks(value)))
            .collect(),
        other => other,
    }
}

fn item_ids(document: &Document) -> impl Iterator<Item = &String> {
    document.items.iter().flat_map(|items| items.keys())
}

fn has_item(document: &Document, id: &str) -> bool {
    document
        .items
        .as_ref()
        .is_some_and(|items| items.contains_key(id))
}

/// Gives `document` each list and map that only `other` has, so that their entries are named one by one.
fn add_empty_lists(document: &mut Json, other: &Json) {
    for (key, value) in other.as_object().into_iter().flatten() {
        let empty = match value {
            Json::Array(list) if list.first().is_some_and(Json::is_object) => {
                Json::Array(Vec::new())
            }
            Json::Object(map) if !map.is_empty() => Json::Object(Map::new()),
            _ => continue,
        };
        if document[key].is_null() {
            document[key] = empty;
        }
    }
}

/// The keys that say which rule, goal or patch something is.
const NAMING_KEYS: [&str; 7] = ["id", "item", "table", "custom", "rule", "pity", "rarity"];

/// What an entry may keep through an edit, the surest sign first.
const SIGNS: [fn(&Json) -> Vec<String>; 7] = [
    |entry| vec![entry.to_string()],
    |entry| Vec::from_iter(entry["id"].as_str().map(str::to_owned)),
    |entry| {
        vec![format!(
            "{} {:?}",
            label(entry),
            NAMING_KEYS.map(|key| &entry[key])
        )]
    },
    |entry| vec![label(entry)],
    |entry| Vec::from_iter(body(entry).into_iter().flat_map(|own| own.1).map(label)),
    |entry| {
        let mut others = entry.as_object().cloned().unwrap_or_default();
        others.retain(|key, _| !NAMING_KEYS.contains(&key.as_str()));
        Vec::from_iter((!others.is_empty()).then(|| Json::Object(others).to_string()))
    },
    |entry| Vec::from_iter(body(entry).map(|(key, _)| key.to_owned())),
];

/// For each new entry, the index of the old one that it was.
fn partners(old: &[Json], new: &[Json]) -> Vec<Option<usize>> {
    let mut partners = vec![None; new.len()];
    let mut is_taken = vec![false; old.len()];
    // Of equal entries, each keeps its own place: counted from the start, or else from the end.
    let same_end = old
        .iter()
        .rev()
        .zip(new.iter().rev())
        .take_while(|(old, new)| old == new);
    let same_end = (1..=same_end.count()).map(|back| (old.len() - back, new.len() - back));
    let is_in_place = |index: &usize| old[*index] == new[*index];
    let shared = 0..old.len().min(new.len());
    let in_place: Vec<_> = match old.len() == new.len() {
        true => shared.filter(is_in_place).collect(),
        false => shared.take_while(is_in_place).collect(),
    };
    for (before, after) in in_place
        .into_iter()
        .map(|index| (index, index))
        .chain(same_end)
    {
        if !is_taken[before] && partners[after].is_none() {
            (is_taken[before], partners[after]) = (true, Some(before));
        }
    }
    for signs in SIGNS {
        let mut free: HashMap<String, VecDeque<usize>> = HashMap::default();
        for index in (0..old.len()).filter(|index| !is_taken[*index]) {
            for sign in signs(&old[index]) {
                free.entry(sign).or_default().push_back(index);
            }
        }
        for (entry, partner) in new
            .iter()
            .zip(&mut partners)
            .filter(|(_, own)| own.is_none())
        {
            *partner = signs(entry).into_iter().find_map(|sign| {
                let alike = free.get_mut(&sign)?;
                std::iter::from_fn(|| alike.pop_front()).find(|index| !is_taken[*index])
            });
            if let Some(index) = *partner {
                is_taken[index] = true;
            }
        }
    }
    partners
}

fn first_text<'j>(entry: &'j Json, keys: &[&str]) -> Option<&'j str> {
    keys.iter().find_map(|key| entry[key].as_str())
}

fn body(rule: &Json) -> Option<(&'static str, &Vec<Json>)> {
    let mut keys = ListKey::BODIES.into_iter().map(ListKey::key);
    keys.find_map(|key| Some((key, rule[key].as_array()?)))
}

/// What a person would call a rule: `gold`, or `pick of ruby, jade and 2 more`.
fn label(rule: &Json) -> String {
    let own_name = |rule| first_text(rule, &["item", "id", "table", "custom", "rarity", "name"]);
    let kind = |rule: &Json| match body(rule) {
        Some((key, _)) => key,
        None => ["pick_items", "nothing"]
            .into_iter()
            .find(|key| !rule[key].is_null())
            .unwrap_or("rule"),
    };
    match (own_name(rule), body(rule)) {
        (Some(name), _) => name.to_owned(),
        (None, Some((key, entries))) if !entries.is_empty() => {
            let names = entries
                .iter()
                .map(|entry| own_name(entry).unwrap_or(kind(entry)));
            format!("{key} of {}", some_of(&Vec::from_iter(names), 2))
        }
        _ => kind(rule).to_owned(),
    }
}

/// A value without quotes, such as `10-20` or `(item: gold, amount: 5)`.
fn text(value: &Json) -> String {
    match value {
        Json::String(text) if !text.is_empty() => text.clone(),
        Json::Array(list) => format!("[{}]", Vec::from_iter(list.iter().map(text)).join(", ")),
        Json::Object(map) => {
            let mut fields = Vec::from_iter(map);
            fields.cold_sort_by_key(|(key, value)| {
                (!NAMING_KEYS.contains(&key.as_str()), value.is_array())
            });
            let fields = fields
                .into_iter()
                .map(|(key, value)| format!("{key}: {}", text(value)));
            format!("({})", Vec::from_iter(fields).join(", "))
        }
        // A whole number of seconds is stored as a float.
        _ => value
            .as_f64()
            .filter(|_| value.is_f64())
            .map_or(value.to_string(), |number| number.to_string()),
    }
}
