//! What is asked, and what is known of a table before any rule is evaluated.

pub(crate) mod alike;
pub(crate) mod cards;
pub(crate) mod condition;
pub(crate) mod conditions;
pub(crate) mod cut_short;
pub(crate) mod draw;
pub(crate) mod filter;
pub(crate) mod formulas;
pub(crate) mod keys;
pub(crate) mod listing;
pub(crate) mod lone_picks;
pub(crate) mod options;
pub(crate) mod question;
pub(crate) mod random;
pub(crate) mod slice;
pub(crate) mod tracked;
pub(crate) mod wanted;
