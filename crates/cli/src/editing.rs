//! Changes a table file and keeps the rest of its text: comments, layout, line endings and encoding.
//!
//! [`outline()`] lists what a file has, and [`apply()`] makes one [`Edit`] at a [`KeyPath`].
//! Nothing here reads or writes a file.
//!
//! ```
//! use bevy_loot_cli::editing::{self, Edit, KeyPath};
//!
//! let old = r#"(drops: [(item: "wing", chance: "1/50")]) // A bat."#;
//! let wing = KeyPath::default().key("drops").index(0);
//! let change = Edit::SetNumber { path: wing, key: "chance".into(), number: 0.05 };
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
mod sheet_groups;
mod sheet_settings;
mod sheet_values;
mod structured;
mod text;
mod toml_blocks;

pub(crate) use self::text::changed_part;
pub use self::{
    apply::apply,
    change::{Edit, Typed},
    key_path::KeyPath,
    multiply::{Factor, Multiplied, Remark, multiply},
    outline::{Outline, OutlineNode, outline},
    text::{from_text, new_table, to_text},
};
