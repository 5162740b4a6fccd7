//! Arithmetic that knows nothing of tables, and the limits on its work.

pub(crate) mod budget;
pub(crate) mod graph;
pub(crate) mod interval;
pub(crate) mod joint;
pub(crate) mod steady;
pub(crate) mod survival;
pub(crate) mod tabulate;
