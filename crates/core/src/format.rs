//! Table files: the [`Document`] model, and how it is read from text and spreadsheets.
//!
//! [`TableFile::parse`] reads a single file. [`Library`](crate::Library) links files into tables.

// Bytes become text in `encoding`. RON, JSON and TOML then become a `tree` in `parse`, and a
// document in `deserializer`. A spreadsheet becomes a document in `sheet`. Values such as "1/50"
// stay text in the document, and `spelling` parses them when the table is compiled.
mod builder_macros;
mod deserialize_error;
mod deserializer;
pub(crate) mod dice;
mod document;
pub(crate) mod encoding;
mod file;
pub(crate) mod flat;
mod memory;
mod number;
mod numeral;
mod parse;
mod pick_items;
pub(crate) mod plan;
mod rule;
#[cfg(feature = "cli")]
pub(crate) mod schema;
pub(crate) mod sheet;
mod sheet_mapping;
pub(crate) mod spans;
pub(crate) mod spelling;
mod syntax;
mod syntax_hints;
pub(crate) mod syntax_tree;
mod time;
pub(crate) mod tokenizer;
pub(crate) mod tree;
mod value;

pub use self::{
    document::{
        Document, FORMAT_VERSION, Goal, ItemDefinition, Patch, PityDefinition, StockDefinition,
    },
    file::TableFile,
    flat::SimDefaults,
    memory::{AtLeast, DeckDefinition, VariableDefinition},
    number::{NumberError, parse_chance, parse_count, parse_number},
    pick_items::PickItems,
    rule::{EachPlayer, Luck, Rounding, Rule},
    sheet::{SheetColumn, SheetColumns, UnknownSheetColumn},
    sheet_mapping::SheetMapping,
    syntax::Syntax,
    time::{Rate, TimeSpan, TimeUnit},
    value::{Count, CounterNames, Prop, RolledProp, SkipOwned, Value},
};
pub use crate::{
    diagnostic::{
        Diagnostic, Diagnostics, FilePath, Fix, Location, Severity, TablePath, TextPosition,
        TextRange, did_you_mean, printable,
    },
    memory::Per,
    support::text::percent,
};
