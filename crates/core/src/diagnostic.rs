//! Errors and warnings: what is wrong, where it is, and how to fix it.
//!
//! Code that finds a mistake creates a [`Problem`]. A [`Site`] is the path of keys to a value in a
//! file, and turns the problem into a [`Diagnostic`] with a line and a column.

mod cell_map;
pub(crate) mod characters;
mod fix;
mod message;
mod path;
mod problem;
mod site;
mod source;
mod span_tree;
mod text;

pub(crate) use self::{
    cell_map::column_letters, characters::loose_name, path::split_name, site::Locator,
    text::closest_key,
};
pub use self::{
    fix::{Fix, TextPosition, TextRange},
    message::{Diagnostic, Diagnostics, Severity},
    path::{FilePath, TablePath},
    problem::Problem,
    site::Location,
    site::Site,
    source::Source,
    span_tree::{PathSegment, SpanTree},
    text::{did_you_mean, printable},
};
