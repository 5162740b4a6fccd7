//! Edits that keep the rest of a file.

mod building;
mod edits;
mod properties;
