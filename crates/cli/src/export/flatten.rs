//! Gives rules the shapes that a sheet has: a row, or one `pick` or `round_table` of rows. A rule
//! that is nested deeper moves to a table of its own.

use bevy_loot_core::{
    Diagnostic, Diagnostics,
    format::{Document, Severity, TableFile},
    internal::{HashSet, IndexMap, Problem, Site, SiteExt, TableFileExt, all_rules},
};
use serde_json::{Map, Value as Json, json};

/// The keys of a rule.
pub(super) type Keys = Map<String, Json>;

/// The keys that have a column, in the order of the columns.
pub(super) const ROW_KEYS: [&str; 20] = [
    "item",
    "nothing",
    "table",
    "pick_items",
    "weight",
    "chance",
    "amount",
    "rolls",
    "rarity",
    "when",
    "with",
    "scale",
    "round",
    "pity",
    "featured",
    "stock",
    "exclusive",
    "skip_owned",
    "update",
    "note",
];
pub(super) const CHOICES: [&str; 2] = ["pick", "round_table"];
/// The keys that decide whether an entry of a choice is chosen, so they stay on its row.
const ENTRY_KEYS: [&str; 7] = [
    "weight",
    "when",
    "with",
    "exclusive",
    "skip_owned",
    "featured",
    "rarity",
];
/// These change no odds.
const LEFT_OUT: [&str; 4] = ["id", "label", "hidden", "stream"];
const NOT_HELD: [&str; 8] = [
    "first",
    "custom",
    "props",
    "on_success",
    "on_failed_roll",
    "on_failed_condition",
    "global",
    "patches",
];
/// What a file with `items` keeps for the sheet that includes it.
const DECLARATIONS: [&str; 7] = [
    "items",
    "rarities",
    "facts",
    "variables",
    "decks",
    "pity",
    "stock",
];

pub(super) struct FlatFile {
    /// The keys of a document, in the shapes of a sheet.
    pub(super) document: Keys,
    pub(super) warnings: Vec<Diagnostic>,
    /// The tables in order, and where each of their rules came from. `None` is the file's own table.
    pub(super) sites: IndexMap<Option<String>, Vec<Site>>,
    pub(super) root: Site,
    tables: Keys,
    names: HashSet<String>,
    errors: Vec<Diagnostic>,
}

/// What the file holds, as JSON.
pub(super) fn keys_of(document: &Document) -> Keys {
    match serde_json::to_value(document) {
        Ok(Json::Object(keys)) => keys,
        _ => unreachable!("a document is a map"),
    }
}

pub(super) fn rules_of(list: &Json) -> impl Iterator<Item = &Keys> {
    list.as_array()
        .into_iter()
        .flatten()
        .filter_map(Json::as_object)
}

impl FlatFile {
    pub(super) fn new(file: &TableFile) -> Result<Self, Diagnostics> {
        let mut document = keys_of(file.document());
        let root = file.root();
        let mut flat = Self {
            document: Keys::new(),
            warnings: Vec::new(),
            sites: IndexMap::default(),
            root: root.clone(),
            tables: Keys::new(),
            names: file.document().tables.keys().cloned().collect(),
            errors: Vec::new(),
        };
        flat.refuse_what_is_not_held(&document, root);
        flat.leave_out(&mut document, &["id", "unit"], root);
        document.retain(|key, _| !["$schema", "version"].contains(&key.as_str()));
        if document.contains_key("items") {
            let name = file.path().as_str().rsplit('/').next().unwrap_or_default();
            let problem = Problem::new(format!(
                "a sheet cannot hold `items`, so it includes `{name}`"
            ))
            .help("keep this file for its items, rarities, facts, counters, decks and pools");
            flat.warnings.push(
                root.name("items")
                    .key_diagnostic(Severity::Warning, problem),
            );
            document.retain(|key, _| !DECLARATIONS.contains(&key.as_str()));
            document.insert("include".to_owned(), json!([name]));
        }
        if let Some(drops) = document.remove("drops") {
            let rules = flat.table(None, &drops, &root.name("drops"));
            document.insert("drops".to_owned(), rules);
        }
        let tables = document.remove("tables").unwrap_or_default();
        for name in file.document().tables.keys() {
            let rules = flat.table(Some(name), &tables[name], &root.name("tables").name(name));
            flat.tables.insert(name.clone(), rules);
        }
        if flat.sites.is_empty() {
            flat.errors
                .push(root.diagnostic(Severity::Error, Problem::new("this file has no table")));
        }
        if !flat.errors.is_empty() {
            return Err(flat.errors.into_iter().collect());
        }
        document.insert("tables".to_owned(), std::mem::take(&mut flat.tables).into());
        flat.document = document;
        Ok(flat)
    }

    pub(super) fn has_references(&self) -> bool {
        let document: Document =
            serde_json::from_value(self.document.clone().into()).unwrap_or_default();
        let mut tables = all_rules(&document)
            .into_iter()
            .filter_map(|rule| rule.table.as_ref());
        !document.include.is_empty() || tables.any(|table| !table.starts_with('#'))
    }

    fn table(&mut self, name: Option<&str>, rules: &Json, site: &Site) -> Json {
        // Before the tables that it adds.
        self.sites.insert(name.map(str::to_owned), Vec::new());
        let mut rows = Vec::new();
        for (index, rule) in rules_of(rules).enumerate() {
            self.add_rule(name, rule.clone(), site.index(index), &mut rows);
        }
        self.finish_table(name, rows, site)
    }

    fn finish_table(
        &mut self,
        name: Option<&str>,
        mut rows: Vec<(Keys, Site)>,
        site: &Site,
    ) -> Json {
        if rows.is_empty() {
            rows.push((
                Keys::from_iter([("nothing".to_owned(), true.into())]),
                site.clone(),
            ));
        }
        let (rules, sites): (Vec<_>, _) = rows.into_iter().unzip();
        self.sites.insert(name.map(str::to_owned), sites);
        rules.into()
    }

    /// Adds a rule of the table `owner`.
    fn add_rule(
        &mut self,
        owner: Option<&str>,
        mut rule: Keys,
        site: Site,
        rows: &mut Vec<(Keys, Site)>,
    ) {
        self.refuse_what_is_not_held(&rule, &site);
        if let Some(inner) = rule.remove("all") {
            let site_of = |index| site.name("all").index(index);
            let inner = rules_of(&inner).enumerate();
            let inner: Vec<_> = inner
                .map(|(index, rule)| (rule.clone(), site_of(index)))
                .collect();
            if rule.is_empty() {
                return inner
                    .into_iter()
                    .for_each(|(rule, site)| self.add_rule(owner, rule, site, rows));
            }
            rule.insert("table".to_owned(), self.new_table(owner, inner, &site));
        }
        if let Some(kind) = CHOICES.into_iter().find(|kind| rule.contains_key(*kind)) {
            // A directive cannot hold every text.
            self.leave_out(&mut rule, &["note", "label"], &site);
            let mut entries = Vec::new();
            for (index, entry) in rules_of(&rule[kind]).enumerate() {
                entries.push(self.entry(owner, kind, entry.clone(), site.name(kind).index(index)));
            }
            rule[kind] = entries.into();
        } else {
            self.leave_out(&mut rule, &LEFT_OUT, &site);
            if !fits_a_row(&rule) {
                rule = self.wrapped(owner, rule, &site);
            }
        }
        rows.push((rule, site));
    }

    fn entry(&mut self, owner: Option<&str>, kind: &str, mut entry: Keys, site: Site) -> Keys {
        self.leave_out(&mut entry, &LEFT_OUT, &site);
        if kind == "pick" {
            entry.entry("weight").or_insert(1.into());
        }
        // On a row with a weight, `pity` is for the whole pick.
        if fits_a_row(&entry) && !(kind == "pick" && entry.contains_key("pity")) {
            return entry;
        }
        let stays = |key: &str| ENTRY_KEYS.contains(&key) || (key == "chance" && kind != "pick");
        let (mut row, rest): (Keys, Keys) = entry.into_iter().partition(|(key, _)| stays(key));
        row.insert(
            "table".to_owned(),
            self.new_table(owner, vec![(rest, site.clone())], &site),
        );
        row
    }

    /// A key without a column can still be in the `# group:` row of a pick with one entry.
    fn wrapped(&mut self, owner: Option<&str>, mut rule: Keys, site: &Site) -> Keys {
        const OF_BODY: [&str; 7] = [
            "item",
            "nothing",
            "table",
            "pick_items",
            "amount",
            "stock",
            "note",
        ];
        /// These mean the same on a rule around this one.
        const OUTER: [&str; 3] = ["each_player", "unique_items", "limit"];
        // These two would mean something else on the pick.
        if let Some(beside) = ["pity", "pick_items"]
            .into_iter()
            .find(|key| rule.contains_key(*key))
        {
            let (mut outer, inner): (Keys, Keys) =
                (rule.into_iter()).partition(|(key, _)| OUTER.contains(&key.as_str()));
            let has_no_column = |key: &&String| {
                !ROW_KEYS.contains(&key.as_str()) && !NOT_HELD.contains(&key.as_str())
            };
            if fits_a_row(&inner) {
                outer.insert(
                    "table".to_owned(),
                    self.new_table(owner, vec![(inner, site.clone())], site),
                );
            } else if let Some(key) = inner
                .keys()
                .find(has_no_column)
                .or(inner.keys().find(|key| *key == "rolls"))
            {
                self.refuse(&site.name(key), &format!("this `{key}` beside `{beside}`"));
            }
            rule = outer;
        }
        let (mut entry, mut pick): (Keys, Keys) =
            (rule.into_iter()).partition(|(key, _)| OF_BODY.contains(&key.as_str()));
        entry.insert("weight".to_owned(), 1.into());
        pick.insert("pick".to_owned(), json!([entry]));
        pick
    }

    /// Returns the reference to a new table with these rules.
    fn new_table(&mut self, owner: Option<&str>, rules: Vec<(Keys, Site)>, site: &Site) -> Json {
        let start = owner.map_or("part".to_owned(), |owner| format!("{owner} part"));
        let mut names = (1..).map(|number| format!("{start} {number}"));
        let name = names
            .find(|name| self.names.insert(name.clone()))
            .unwrap_or(start.clone());
        self.sites.insert(Some(name.clone()), Vec::new());
        let mut rows = Vec::new();
        for (rule, site) in rules {
            self.add_rule(owner, rule, site, &mut rows);
        }
        let rules = self.finish_table(Some(&name), rows, site);
        self.tables.insert(name.clone(), rules);
        format!("#{name}").into()
    }

    fn leave_out(&mut self, keys: &mut Keys, names: &[&str], site: &Site) {
        for name in names.iter().filter(|name| keys.remove(**name).is_some()) {
            let problem = Problem::new(format!(
                "a sheet has no place for this `{name}`, so it is left out"
            ));
            self.warnings
                .push(site.name(name).key_diagnostic(Severity::Warning, problem));
        }
    }

    fn refuse_what_is_not_held(&mut self, keys: &Keys, site: &Site) {
        for key in NOT_HELD.iter().filter(|key| keys.contains_key(**key)) {
            self.refuse(&site.name(key), &format!("`{key}`"));
        }
    }

    fn refuse(&mut self, site: &Site, what: &str) {
        self.errors.push(not_held(site, what));
    }
}

pub(super) fn not_held(site: &Site, what: &str) -> Diagnostic {
    let problem = Problem::new(format!("a sheet cannot hold {what}"))
        .help("move this to another RON, JSON or TOML file, and name that under `table`");
    site.key_diagnostic(Severity::Error, problem)
}

fn fits_a_row(rule: &Keys) -> bool {
    // Only an `amount` has columns for a `min` and a `max`.
    rule.keys().all(|key| ROW_KEYS.contains(&key.as_str()))
        && !rule.get("rolls").is_some_and(Json::is_object)
}
