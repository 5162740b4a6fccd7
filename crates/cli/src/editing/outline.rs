//! The rules, counters and goals of a file, as they are written.

use bevy_loot_core::{
    format::{Location, Syntax, TableFile, TablePath, parse_number},
    internal::{LocationExt, SpanTree, SyntaxExt, TableFileExt},
};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value as Json;

use super::{
    flat,
    key_path::KeyPath,
    literal::{self, RULE_LISTS},
    sheet::{SheetEditor, WrittenCell},
};

/// What a file has, before includes and patches.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Outline {
    /// Why the file cannot be edited, if it cannot.
    pub read_only: Option<String>,
    /// The file's own table if it has one, then its named tables.
    pub tables: Vec<OutlineTable>,
    /// The `global` rules of an overlay.
    pub global: Option<OutlineList>,
    /// The pity counters.
    pub pity: Vec<OutlineEntry>,
    /// The goals.
    pub goals: Vec<OutlineEntry>,
}

/// A table of an [`Outline`].
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct OutlineTable {
    /// The table.
    pub table: TablePath,
    /// Its rules.
    pub list: OutlineList,
}

/// A list of rules.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct OutlineList {
    /// The key that holds it, such as `drops`, `pick` or the name of a table.
    pub key: String,
    /// Its path, for [`Edit::InsertRule`](super::Edit::InsertRule).
    pub path: KeyPath,
    /// Whether rules can be inserted, removed and moved. They cannot in some layouts of a sheet.
    pub is_editable: bool,
    /// Its rules, in order.
    pub rules: Vec<OutlineEntry>,
}

/// A rule, a pity counter or a goal.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct OutlineEntry {
    /// Its path, for an [`Edit`](super::Edit).
    pub path: KeyPath,
    /// Its [`Location::keys`], such as `drops[2].pick[0]`, to match it with a compiled rule.
    pub place: String,
    /// Its line, starting at 1.
    pub line: Option<u32>,
    /// The name of a counter.
    pub name: Option<String>,
    /// Its keys that hold no rules, in the order of the file.
    pub keys: Vec<OutlineKey>,
    /// The lists inside a rule: its body first, then its chains.
    pub lists: Vec<OutlineList>,
}

/// A key and its value.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct OutlineKey {
    /// The key, such as `chance`.
    pub key: String,
    /// Its value as written, without quotes: `1/50`, `10-20`. A map, such as `props`, is in JSON.
    pub text: String,
    /// Its value, if that is one constant number. A chance is from 0 to 1.
    pub number: Option<f64>,
    /// Whether [`Edit::Set`](super::Edit::Set) can change it. If not, edit the file's text.
    pub is_editable: bool,
}

/// Lists the rules, counters and goals of a file, with the text of their values.
pub fn outline(file: &TableFile) -> Outline {
    SheetEditor::with(file.root().source(), |sheet| {
        let outliner = Outliner {
            file,
            sheet,
            read_only: read_only(file),
        };
        outliner.outline()
    })
}

pub(super) fn read_only(file: &TableFile) -> Option<&'static str> {
    if Syntax::of(file.path()).is_some_and(Syntax::is_workbook) {
        Some("a workbook can be changed only in a spreadsheet program")
    } else if file.root().spans().is_none() {
        Some("this table does not come from RON, JSON, TOML or CSV text")
    } else {
        None
    }
}

/// The document as JSON, so that any path can be followed in it.
pub(super) fn to_json(file: &TableFile) -> Json {
    serde_json::to_value(file.document()).unwrap_or_default()
}

pub(super) struct Outliner<'a> {
    pub(super) file: &'a TableFile,
    pub(super) sheet: Option<&'a SheetEditor<'a>>,
    pub(super) read_only: Option<&'static str>,
}

impl Outliner<'_> {
    fn outline(&self) -> Outline {
        let document = self.file.document();
        let json = to_json(self.file);
        let root = KeyPath::default();
        let mut tables = Vec::new();
        if document.drops.is_some() {
            tables.push(OutlineTable {
                table: self.file.path().into(),
                list: self.list(&root, "drops", &json),
            });
        }
        for name in document.tables.keys() {
            tables.push(OutlineTable {
                table: TablePath {
                    file: self.file.path(),
                    name: Some(name.as_str().into()),
                },
                list: self.list(&root.key("tables"), name, &json["tables"]),
            });
        }
        let counter = |name: &String| OutlineEntry {
            name: Some(name.clone()),
            ..self.entry(root.key("pity").key(name), &json["pity"][name])
        };
        let goal = |index| self.entry(root.key("goals").index(index), &json["goals"][index]);
        Outline {
            read_only: self.read_only.map(str::to_owned),
            tables,
            global: (!document.global.is_empty()).then(|| self.list(&root, "global", &json)),
            pity: document.pity.keys().map(counter).collect(),
            goals: (0..document.goals.len()).map(goal).collect(),
        }
    }

    fn is_flat(&self) -> bool {
        self.file.sim_defaults().is_some()
    }

    fn list(&self, parent: &KeyPath, key: &str, map: &Json) -> OutlineList {
        let path = parent.key(key);
        let rules = map[key].as_array().into_iter().flatten().enumerate();
        let has_fixed_layout = match self.sheet {
            Some(sheet) => sheet.check_rows(&path.0).is_err(),
            None => self.is_flat() && key == "drops",
        };
        OutlineList {
            key: key.to_owned(),
            is_editable: self.read_only.is_none() && !has_fixed_layout,
            rules: rules
                .map(|(index, rule)| self.entry(path.index(index), rule))
                .collect(),
            path,
        }
    }

    fn entry(&self, path: KeyPath, map: &Json) -> OutlineEntry {
        let mut keys = Vec::new();
        for (key, value) in map.as_object().into_iter().flatten() {
            if !RULE_LISTS.contains(&key.as_str()) {
                keys.push(self.key(&path, key, value));
            }
        }
        keys.sort_by_cached_key(|key| self.spans(&path.key(&key.key)).map(|at| at.value.start));
        let lists = RULE_LISTS.iter().filter(|key| map.get(key).is_some());
        let mut site = self.file.root().clone();
        for segment in path.0.iter().cloned() {
            site = site.child(segment);
        }
        let location = Location::of(site);
        OutlineEntry {
            place: location.keys(),
            line: location.line(),
            name: None,
            keys,
            lists: lists.map(|key| self.list(&path, key, map)).collect(),
            path,
        }
    }

    fn spans(&self, path: &KeyPath) -> Option<&SpanTree> {
        let root = self.file.root().spans()?;
        if self.is_flat() {
            flat::written(path).in_spans(root)
        } else {
            path.in_spans(root)
        }
    }

    pub(super) fn key(&self, path: &KeyPath, key: &str, value: &Json) -> OutlineKey {
        let simple = literal::typed_text(value);
        let mut is_editable = self.read_only.is_none() && simple.is_some();
        let mut text = simple.unwrap_or_else(|| value.to_string());
        let number = value.as_f64().or_else(|| parse_number(&text).ok());
        if let Some(sheet) = self.sheet {
            match sheet.written(&path.0, key) {
                WrittenCell::Text(cell) => text = cell,
                WrittenCell::Derived => is_editable = false,
                WrittenCell::Elsewhere => {}
            }
        } else if self.is_flat() {
            is_editable &= flat::check_key(path, key).is_ok();
        } else if value.is_number()
            && self.read_only.is_none()
            && let Some(spans) = self.spans(&path.key(key))
            && let Some(digits) = self.file.root().source().text.get(spans.value.clone())
        {
            text = digits.to_owned();
        }
        OutlineKey {
            key: key.to_owned(),
            text,
            number: number.filter(|_| !literal::holds_text(key)),
            is_editable,
        }
    }
}
