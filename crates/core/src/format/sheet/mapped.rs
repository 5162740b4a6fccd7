//! Reads a sheet by a mapping file, which says what each column is.
//!
//! `roles` parses the mapping, `placing` finds its rows and columns in a tab, and `slots` groups the
//! columns by drop. `unfold` then rewrites the rows as those of a plain sheet, so the rest of the
//! reader, with all its checks, is the same for both.
//!
//! The new cells keep the bytes of the old ones, so an error points into the sheet. In the joined
//! file, `Site::file` is the mapping and `Site::source` is the sheet.

mod pattern;
mod placing;
mod reading;
mod roles;
mod slots;
mod unfold;
#[cfg(feature = "cli")]
pub(crate) mod view;

pub(crate) use self::{reading::MappedSheet, roles::Mapping};
