//! The figures that callers get.

pub(crate) mod collect;
pub(crate) mod diff;
pub(crate) mod figure;
pub(crate) mod goals;
pub(crate) mod matching;
pub(crate) mod meter;
pub(crate) mod one_state;
pub(crate) mod pity;
pub(crate) mod rules;
pub(crate) mod summary;
pub(crate) mod table_odds;
