//! Small tools that know nothing of loot.

#[cfg(feature = "cli")]
pub mod cancel;
pub(crate) mod collections;
pub(crate) mod hash;
pub(crate) mod json_number;
pub(crate) mod mutex;
pub(crate) mod named_enum;
pub(crate) mod recursion;
pub(crate) mod search;
pub(crate) mod sort;
pub(crate) mod sorted_map;
pub mod text;
