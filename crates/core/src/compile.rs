//! Turns documents into a [`Table`](crate::Table): includes, links, patches and validates them.
//!
//! 1. [`declarations`] validates what a file declares, without other files.
//! 2. [`linker`] follows includes to a [`scope`] of names. It turns a table's rules into a
//!    [`draft`], and applies each [`patch`] to that.
//! 3. [`rule`] compiles the drafts to nodes. When it meets a reference to a table, the
//!    [`compiler`] asks the linker, which compiles that table first.

pub(crate) mod affixes;
mod body;
mod choice;
mod compiler;
pub(crate) mod declarations;
pub(crate) mod draft;
mod extras;
pub(crate) mod files;
pub(crate) mod findings;
mod goal;
mod guarantee;
pub(crate) mod linker;
mod memory;
mod memory_definitions;
pub(crate) mod patch;
mod pick_items;
mod pity;
mod prop_order;
mod props;
pub(crate) mod references;
mod rule;
mod scope;
mod spellings;
mod targets;
mod values;
mod warnings;
