//! Table files: the serde model, how text becomes it, and errors that point at the text.
//!
//! [`TableFile::parse`] reads one file alone. [`Library`](crate::Library) links files into tables.

mod build;
mod document;
mod encoding;
mod figures;
mod file;
pub(crate) mod flat;
mod reader;
mod rule;
#[cfg(feature = "cli")]
mod schema;
mod sheet;
pub(crate) mod spans;
pub(crate) mod spelling;
pub(crate) mod syntax;
mod syntax_hints;
pub(crate) mod tree;
mod value;

#[cfg(feature = "cli")]
pub use self::schema::json_schema;
pub use self::{
    document::{
        Document, FORMAT_VERSION, Goal, ItemDefinition, Patch, PityDefinition, StockDefinition,
    },
    figures::percent,
    file::TableFile,
    rule::{EachPlayer, Luck, Rule},
    value::{Count, CounterNames, Prop, RolledProp, Value},
};
#[doc(hidden)]
pub use self::{
    flat::SimDefaults,
    sheet::{SheetColumn, SheetColumns, UnknownSheetColumn},
    syntax::Syntax,
};
pub use crate::diagnostic::{Diagnostic, Diagnostics, FilePath, Location, Severity, TablePath};
#[doc(hidden)]
pub use crate::diagnostic::{did_you_mean, printable};
