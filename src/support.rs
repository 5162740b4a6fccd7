//! Small tools for working with Bevy, and the system sets that all other modules use.

pub(crate) mod lifecycle;
pub(crate) mod param;
pub(crate) mod reflection;
pub(crate) mod resources;
pub(crate) mod sealed;
pub(crate) mod sets;
pub(crate) mod warnings;
