//! One module for each command: flags in, a page out.

pub(crate) mod audit;
pub(crate) mod check;
pub(crate) mod diff;
pub(crate) mod export;
pub(crate) mod import;
pub(crate) mod income;
mod many_files;
pub(crate) mod multiply;
pub(crate) mod need;
pub(crate) mod new;
pub(crate) mod odds;
pub(crate) mod plan;
pub(crate) mod rename;
pub(crate) mod report;
pub(crate) mod roll;
pub(crate) mod sim;
pub(crate) mod solve;
pub(crate) mod sources;
#[cfg(any(feature = "sqlite", feature = "postgres"))]
pub(crate) mod store;
