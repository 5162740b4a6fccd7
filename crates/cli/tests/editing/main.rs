//! Edits that keep the rest of a file.

mod edits;
mod properties;
