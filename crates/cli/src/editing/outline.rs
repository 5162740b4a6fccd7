//! All that a file has, as it is written.

use std::collections::BTreeMap;

use bevy_loot_core::{
    format::{Location, Syntax, TableFile, parse_number},
    internal::{LocationExt, PathSegment, SpanTree, SyntaxExt, TableFileExt},
};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value as Json;

use super::{
    flat,
    key_path::{KeyPath, to_json},
    literal::typed_text,
    sheet::{SheetEditor, WrittenCell},
    sheet_values,
};
use crate::names::keys::Role;

/// What a file has, before includes and patches.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Outline {
    /// Why the file cannot be edited, if it cannot.
    pub read_only: Option<String>,
    /// Whether it is a CSV file, in which a table or a group needs at least one row.
    pub is_sheet: bool,
    /// For a sheet and the flat shape: the only keys that they can hold, by the schema's name for
    /// what has them. `Group` stands for a rule that has other rules inside it.
    pub possible_keys: BTreeMap<&'static str, Vec<&'static str>>,
    /// The document.
    pub root: OutlineNode,
}

/// A value of a document, with all that is inside it.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct OutlineNode {
    /// The last step of its [`KeyPath`].
    pub key: PathSegment,
    /// A single value as it is written, without quotes: `1/50`, `10-20`. A list of names has commas.
    pub text: Option<String>,
    /// Its value, if that is one constant number. A chance is from 0 to 1.
    #[serde(skip)]
    pub number: Option<f64>,
    /// For a map or a list: its [`Location::keys`], such as `drops[2].pick[0]`.
    pub place: Option<String>,
    /// For a map or a list: its line, starting at 1.
    pub line: Option<u32>,
    /// Whether its text can be set, or entries of its list can be added, removed and moved.
    pub is_editable: bool,
    /// Its keys or its entries, in the order of the file.
    pub children: Vec<OutlineNode>,
}

impl OutlineNode {
    /// Returns the value at `path` inside it.
    pub fn get(&self, path: &KeyPath) -> Option<&Self> {
        (path.0.iter()).try_fold(self, |node, step| {
            node.children.iter().find(|child| child.key == *step)
        })
    }
}

/// Lists all that a file has, with the text of each value.
pub fn outline(file: &TableFile) -> Outline {
    SheetEditor::with(file.root().source(), |sheet| {
        let outliner = Outliner {
            file,
            sheet,
            read_only: read_only(file),
        };
        let root = KeyPath::default();
        Outline {
            read_only: outliner.read_only.map(str::to_owned),
            is_sheet: sheet.is_some(),
            possible_keys: match sheet {
                Some(_) => sheet_values::possible_keys(),
                None if outliner.is_flat() => flat::possible_keys(),
                None => BTreeMap::new(),
            },
            root: outliner.node(&root, root.role(), &to_json(file)),
        }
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

pub(super) struct Outliner<'a> {
    pub(super) file: &'a TableFile,
    pub(super) sheet: Option<&'a SheetEditor<'a>>,
    pub(super) read_only: Option<&'static str>,
}

impl Outliner<'_> {
    fn is_flat(&self) -> bool {
        self.file.sim_defaults().is_some()
    }

    pub(super) fn node(&self, path: &KeyPath, role: Role, value: &Json) -> OutlineNode {
        let mut node = OutlineNode {
            key: path.0.last().cloned().unwrap_or(PathSegment::Index(0)),
            text: typed_text(role, value),
            number: None,
            place: None,
            line: None,
            is_editable: self.read_only.is_none(),
            children: Vec::new(),
        };
        match value {
            _ if node.text.is_some() => {
                self.read_text(&mut node, path, role, value);
                return node;
            }
            Json::Array(entries) => {
                let entry = |(index, entry)| self.node(&path.index(index), role, entry);
                node.children = entries.iter().enumerate().map(entry).collect();
                node.is_editable &= match self.sheet {
                    Some(sheet) => path.is_goals() || sheet.check_rows(&path.0).is_ok(),
                    None => !self.is_flat() || flat::entries(path).is_ok(),
                };
            }
            Json::Object(map) => {
                // The flat shape has one counter, whose name is made up.
                node.is_editable &= !(self.is_flat() && role.has_names());
                let mut keys = Vec::from_iter(map.keys());
                if *path == KeyPath::default().key("tables") {
                    keys = self.file.document().tables.keys().collect();
                } else {
                    keys.sort_by_cached_key(|key| Some(self.spans(&path.key(key))?.value.start));
                }
                let child = |key: &String| self.node(&path.key(key), role.child(key), &value[key]);
                node.children = keys.into_iter().map(child).collect();
            }
            _ => {}
        }
        let mut site = self.file.root().clone();
        for segment in path.0.iter().cloned() {
            site = site.child(segment);
        }
        let location = Location::of(site);
        node.place = Some(location.keys());
        node.line = location.line();
        node
    }

    fn spans(&self, path: &KeyPath) -> Option<&SpanTree> {
        let root = self.file.root().spans()?;
        if self.is_flat() {
            flat::written(path).in_spans(root)
        } else {
            path.in_spans(root)
        }
    }

    /// Gives a single value its number, and the spelling that the file has.
    fn read_text(&self, node: &mut OutlineNode, path: &KeyPath, role: Role, value: &Json) {
        let number = value.as_f64();
        let number = number.or_else(|| parse_number(node.text.as_ref()?).ok());
        node.number = number.filter(|_| !role.holds_text());
        let (outer, key) = path.split_key().unwrap_or_default();
        if let Some(sheet) = self.sheet {
            match sheet.written(&outer.0, key) {
                WrittenCell::Text(cell) => node.text = Some(cell),
                WrittenCell::Derived => node.is_editable = false,
                WrittenCell::Elsewhere => {}
            }
        } else if self.is_flat() {
            node.is_editable &= flat::check_key(&outer, key).is_ok();
        } else if value.is_number()
            && self.read_only.is_none()
            && let Some(spans) = self.spans(path)
            && let Some(digits) = self.file.root().source().text.get(spans.value.clone())
        {
            node.text = Some(digits.to_owned());
        }
    }
}
