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
mod sheet;
mod site;
mod slips;
mod spans;
pub(crate) mod spelling;
pub(crate) mod syntax;
pub(crate) mod tree;
mod value;

pub use self::{
    diagnostic::{Diagnostic, Diagnostics, Severity, printable},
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
pub(crate) use self::{
    diagnostic::{Problem, did_you_mean},
    site::{Site, Source},
};
