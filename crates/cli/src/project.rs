//! The one model of a folder of tables. The command, the editor and the language server share it.
//!
//! A [`Project`] reads files through a [`Disk`], lays unsaved texts over them, and gives the result
//! to a [`Workspace`], which links it and reads no file. Slow questions go to a [`Snapshot`] of
//! that. A [`Watcher`] says which files to read again.

mod checks;
mod disk;
mod fence;
pub(crate) mod files;
mod model;
mod open;
mod plans;
mod snapshot;
pub(crate) mod texts;
mod watch;
mod workspace;
pub(crate) mod write;

pub(crate) use self::{disk::Disk, fence::Fence, model::Project, open::LoadFlags};
pub use self::{snapshot::Snapshot, workspace::Workspace};
