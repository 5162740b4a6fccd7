//! Changes a table file and keeps the rest of its text: comments, layout, line endings and encoding.
//!
//! [`outline()`] lists what a file has, each part with its [`KeyPath`]. [`apply()`] makes one
//! [`Edit`] at such a path. Nothing here reads or writes a file.
//!
//! ```
//! use bevy_loot_cli::editing::{self, Edit};
//! use bevy_loot_core::format::TableFile;
//!
//! let old = r#"(drops: [(item: "wing", chance: "1/50")]) // A bat."#;
//! let outline = editing::outline(&TableFile::parse("bat.loot.ron", old)?);
//! let wing = &outline.tables[0].list.rules[0];
//!
//! let change = Edit::SetNumber { path: wing.path.clone(), key: "chance".into(), number: 0.05 };
//! let new = editing::apply("bat.loot.ron", old.as_bytes(), &change)?;
//! assert_eq!(new, br#"(drops: [(item: "wing", chance: "1/20")]) // A bat."#);
//! # Ok::<(), bevy_loot_core::Diagnostics>(())
//! ```

// `apply` hands an edit to `structured` (RON, JSON and TOML, through `flat` for the flat shape) or
// to the sheet's editor. Each returns the whole new text. `guard` then compares the two documents,
// and `text` restores the encoding and the line endings.
mod apply;
mod brackets;
mod change;
mod directive_edit;
mod flat;
mod grid;
mod guard;
mod key_path;
pub(crate) mod line_diff;
mod literal;
mod multiply;
mod outline;
mod respell;
mod sheet;
mod structured;
mod text;
mod toml_blocks;

pub use self::{
    apply::apply,
    change::Edit,
    key_path::KeyPath,
    multiply::{Factor, Multiplied, Remark, multiply},
    outline::{Outline, OutlineEntry, OutlineKey, OutlineList, OutlineTable, outline},
    text::{from_text, new_table, to_text},
};
