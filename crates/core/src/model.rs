//! The values that every other module uses: names, facts, exact numbers, limits, and what drops.

pub(crate) mod facts;
pub(crate) mod fraction;
pub(crate) mod limits;
pub(crate) mod names;
pub(crate) mod owned;
pub(crate) mod props;
pub(crate) mod shape;
pub(crate) mod stack;
