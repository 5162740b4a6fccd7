//! The messages about loaded and reloaded tables.

use bevy::prelude::*;

use crate::{
    Diagnostic, Table,
    odds::{Change, GoalResult},
};

/// A table was published: for the first time, or after a change to its file or to a file that it
/// needs.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct TableLoaded {
    /// The version that is rolled from now on.
    pub table: Table,
    /// The previous version.
    pub replaced: Option<Table>,
}

/// An error, warning or note in a file. Each is sent and logged once.
///
/// [`Loot::errors`](crate::plugin::Loot::errors) lists the current errors.
#[derive(Message, Clone, Debug, Deref)]
pub struct TableDiagnostic(pub Diagnostic);

/// How a reload changed a table's odds, and whether its goals are met. A first load sends one only
/// if the table has goals.
///
/// It is computed in a background task, for one player with default facts, so it comes some frames
/// after [`TableLoaded`]. If the table is reloaded again before then, only one report comes, and it
/// has the changes of both reloads.
///
/// A release build sends none, unless it has the feature `hot_reload` or `inspector`, or calls
/// [`with_reports`](crate::plugin::LootPlugin::with_reports).
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct TableReport {
    /// The version that was measured.
    pub table: Table,
    /// Whether it replaced another version.
    pub is_reload: bool,
    /// The figures that changed.
    pub changes: Vec<Change>,
    /// The result of every goal.
    pub goals: Vec<GoalResult>,
}
