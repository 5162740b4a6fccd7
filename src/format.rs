//! Table files: the serde model, how text becomes it, and errors that point at the text.
//!
//! [`TableFile::parse`] reads one file alone. [`Library`](crate::Library) links files into tables.

mod build;
mod characters;
mod diagnostic;
mod document;
mod encoding;
mod figures;
mod file;
mod flat;
pub(crate) mod formula;
mod path;
mod reader;
mod rule;
#[cfg(feature = "cli")]
mod schema;
mod sheet;
mod site;
mod slips;
mod spans;
pub(crate) mod spelling;
pub(crate) mod syntax;
pub(crate) mod tree;
mod value;

#[cfg(feature = "cli")]
pub use self::schema::json_schema;
pub(crate) use self::{
    diagnostic::Problem,
    site::{Site, Source},
};
pub use self::{
    diagnostic::{Diagnostic, Diagnostics, Severity, did_you_mean, printable},
    document::{Document, FORMAT_VERSION, Goal, ItemDefinition, Patch, PityDefinition, StockDefinition},
    figures::percent,
    file::TableFile,
    flat::SimDefaults,
    path::{FilePath, TablePath},
    rule::{EachPlayer, Luck, Rule},
    sheet::{SheetColumn, SheetColumns, UnknownSheetColumn},
    site::Location,
    syntax::Syntax,
    value::{Count, CounterNames, Prop, RolledProp, Value},
};
