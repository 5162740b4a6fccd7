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
    characters::loose_name,
    diagnostic::Problem,
    site::{Site, Source},
};
pub use self::{
    diagnostic::{Diagnostic, Diagnostics, Severity},
    document::{
        Document, FORMAT_VERSION, Goal, ItemDefinition, Patch, PityDefinition, StockDefinition,
    },
    figures::percent,
    file::TableFile,
    path::{FilePath, TablePath},
    rule::{EachPlayer, Luck, Rule},
    site::Location,
    value::{Count, CounterNames, Prop, RolledProp, Value},
};
#[doc(hidden)]
pub use self::{
    diagnostic::{did_you_mean, printable},
    flat::SimDefaults,
    sheet::{SheetColumn, SheetColumns, UnknownSheetColumn},
    syntax::Syntax,
};
