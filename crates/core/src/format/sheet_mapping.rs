//! The model of a mapping: how to read a sheet that belongs to other tools.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{builder_macros::setters, value::Value};

/// The `sheet` of a table file: a spreadsheet to read as it is, and what its columns mean.
///
/// ```
/// # use bevy_loot_core as bevy_loot;
/// # use bevy_loot::{Encounter, Library};
/// let mapping = r#"(sheet: (path: "ponds.csv", columns: {"Pond": "source", "Fish": "item", "N": "weight"}))"#;
/// let sheet = "Pond,Fish,N\n1,minnow,9\n1,carp,1\n2,eel,1\n";
/// let read = |path: &str| Ok(if path == "ponds.csv" { sheet } else { mapping }.into());
/// let pond = Library::default().load("ponds.loot.ron#1", read)?;
/// assert_eq!(pond.odds(&Encounter::default()).chance("carp"), 0.1);
/// # Ok::<(), bevy_loot::Diagnostics>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(
    deny_unknown_fields,
    expecting = "a mapping, with `path` and `columns`"
)]
#[non_exhaustive]
pub struct SheetMapping {
    /// The workbook or the CSV file, from this file's folder.
    pub path: String,
    /// The tab to read. Without `tab` or `tabs`, every tab that is not hidden is read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tab: Option<String>,
    /// Several tabs to read, which have the same columns.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tabs: Vec<String>,
    /// The code page of a CSV file that is not UTF-8 or UTF-16, such as `gbk` or `windows-1252`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encoding: Option<String>,
    /// The row of the headers, counted from 1, or 0 if there is none. It defaults to the row that
    /// has the headers in `columns`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub header_row: Option<u32>,
    /// The first row with drops. It defaults to the row below the headers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_row: Option<u32>,
    /// The last row with drops. It defaults to the end of the tab.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_row: Option<u32>,
    /// The role of each column, such as `item`, `chance (%)` or `ignore`. A column is named by its
    /// header, its letter, a range such as `C:H`, or a header with `*` in it.
    #[serde(default)]
    pub columns: IndexMap<String, String>,
    /// For each role, what to read in place of a cell's text. The text `""` is an empty cell,
    /// and `"*"` is every other text. A `*` in its value stands for that text.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub values: IndexMap<String, IndexMap<String, Value>>,
    /// Free text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

impl SheetMapping {
    /// Creates a mapping that names no column yet.
    pub fn new(path: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            ..Self::default()
        }
    }

    setters! {
        with_tab sets tab: impl Into<String>,
        with_header_row sets header_row: u32,
        with_first_row sets first_row: u32,
        with_last_row sets last_row: u32,
    }

    /// Adds to [`columns`](Self::columns).
    #[must_use]
    pub fn with_column(mut self, name: impl Into<String>, role: impl Into<String>) -> Self {
        self.columns.insert(name.into(), role.into());
        self
    }
}
