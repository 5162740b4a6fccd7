//! Stacks as values of a game's own types.
//!
//! `trace` asks a type's `Deserialize` for its [`Shape`]. `check` holds tables against that shape on
//! load, and `read` turns a stack into a value.

mod check;
mod error;
mod read;
mod shape;
mod trace;

use std::sync::Arc;

use glob::{MatchOptions, Pattern};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use self::shape::Shape;
pub use self::{
    error::ItemError,
    read::{read_values, to_items},
};
use crate::{
    Diagnostic, ItemId, Library,
    diagnostic::{Severity, TablePath},
};

/// The version of the description that [`ItemTypes::to_json`] writes.
const VERSION: u32 = 1;

/// The game's item types, and the tables that each is for.
///
/// ```
/// # use bevy_loot_core as bevy_loot;
/// # use bevy_loot::{ItemTypes, Library};
/// #[derive(serde::Deserialize)]
/// #[serde(rename_all = "snake_case")]
/// enum Item { Potion, Gold(u8) }
///
/// let mut types = ItemTypes::default();
/// types.add::<Item>("loot/**")?;
/// let mut library = Library::default();
/// library.check_item_types(types);
/// let text = r#"(drops: [(item: "gold", amount: "100-300")])"#;
/// let errors = library.load("loot/rat.loot.ron", |_| Ok(text.into())).unwrap_err();
/// assert!(errors.to_string().contains("at most 255"));
/// # Ok::<(), bevy_loot::ItemError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct ItemTypes(Vec<ItemType>);

/// One of the [`ItemTypes`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ItemType {
    name: String,
    tables: Glob,
    shape: Shape,
    /// Tries an id on a type that lists no variants. A description cannot do that.
    #[serde(skip)]
    try_id: Option<TryId>,
}

type TryId = fn(ItemId) -> Result<(), ItemError>;

#[derive(Serialize, Deserialize)]
struct Description {
    version: u32,
    types: Vec<ItemType>,
}

impl ItemTypes {
    /// The file in the asset folder from which the `loot` command reads a description.
    pub const FILE_NAME: &str = "loot-types.json";

    /// Adds a type for the tables whose path matches a glob. `"**"` matches all. It fails if `tables`
    /// is not a glob.
    pub fn add<T: DeserializeOwned>(&mut self, tables: &str) -> Result<(), ItemError> {
        let name = std::any::type_name::<T>();
        let name = name.split('<').next().unwrap_or(name);
        self.0.push(ItemType {
            name: name.rsplit("::").next().unwrap_or(name).to_owned(),
            tables: tables.to_owned().try_into()?,
            shape: trace::shape_of::<T>(),
            try_id: Some(|id| id.to_enum::<T>().map(drop)),
        });
        Ok(())
    }

    /// Describes the types, for [`FILE_NAME`](Self::FILE_NAME).
    pub fn to_json(&self) -> String {
        let description = Description {
            version: VERSION,
            types: self.0.clone(),
        };
        serde_json::to_string_pretty(&description).expect("a description has only text keys") + "\n"
    }

    /// Reads what [`to_json`](Self::to_json) wrote.
    pub fn from_json(bytes: impl AsRef<[u8]>) -> Result<Self, Diagnostic> {
        let bytes = bytes.as_ref();
        let bytes = bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes);
        let problem = match serde_json::from_slice(bytes) {
            Ok(Description {
                version: VERSION,
                types,
            }) => return Ok(Self(types)),
            Ok(Description { version, .. }) => {
                format!("it has version {version}, and this program reads version {VERSION}")
            }
            Err(error) => format!("{error}; let the game write it again"),
        };
        let message = format!("cannot read the game's item types: {problem}");
        Err(Diagnostic::new(Severity::Error, Self::FILE_NAME, message))
    }

    pub(crate) fn as_slice(&self) -> &[ItemType] {
        &self.0
    }
}

#[allow(missing_docs, reason = "only `internal` exports it")]
impl ItemType {
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it is a type for the items of this table.
    pub fn covers(&self, table: TablePath) -> bool {
        let options = MatchOptions {
            require_literal_separator: true,
            ..MatchOptions::new()
        };
        let pattern = &self.tables.0;
        pattern.matches_with(table.file.as_str(), options)
            || (table.name.is_some() && pattern.matches_with(&table.to_string(), options))
    }

    /// Whether this id chooses a value of the type.
    pub fn has(&self, id: ItemId) -> bool {
        match &self.shape {
            Shape::Enum { .. } => self.shape.variant(id).is_some(),
            Shape::Struct(_) => true,
            _ => self.try_id.is_none_or(|try_id| try_id(id).is_ok()),
        }
    }
}

impl Library {
    /// Holds every table against the game's types. An unknown id, a missing prop, a wrong type or a
    /// range that does not fit its field is an error at its line.
    pub fn check_item_types(&mut self, types: ItemTypes) {
        self.set_type_check((!types.0.is_empty()).then(|| Arc::new(types) as _));
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
struct Glob(Pattern);

impl TryFrom<String> for Glob {
    type Error = ItemError;

    fn try_from(text: String) -> Result<Self, ItemError> {
        let pattern = Pattern::new(text.replace('\\', "/").trim_start_matches('/'));
        let error = |reason| ItemError::new(format!("`{text}` is not a glob: {reason}"));
        pattern.map(Self).map_err(|problem| error(problem.msg))
    }
}

impl From<Glob> for String {
    fn from(glob: Glob) -> Self {
        glob.0.as_str().to_owned()
    }
}
