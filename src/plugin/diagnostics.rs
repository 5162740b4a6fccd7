//! Measurements for Bevy's diagnostics store.

use bevy::{
    diagnostic::{Diagnostic, DiagnosticPath, Diagnostics, RegisterDiagnostic},
    prelude::*,
};

use crate::{
    rolling::LootRuntime,
    run::{LootRun, RollHandoff},
};

/// Adds loot measurements to Bevy's `DiagnosticsStore`, where `LogDiagnosticsPlugin` finds them.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LootDiagnosticsPlugin {}

impl LootDiagnosticsPlugin {
    /// The number of deaths, openings and offers that were rolled in a frame.
    pub const ROLLS: DiagnosticPath = DiagnosticPath::const_new("loot/rolls");
    /// The number of deaths and openings that are still not rolled at the end of a frame. If it
    /// keeps growing, a table is not loading, or the database is away.
    pub const PENDING: DiagnosticPath = DiagnosticPath::const_new("loot/pending");
}

impl Plugin for LootDiagnosticsPlugin {
    fn build(&self, app: &mut App) {
        app.register_diagnostic(Diagnostic::new(Self::ROLLS))
            .register_diagnostic(Diagnostic::new(Self::PENDING))
            .add_systems(Last, measure.run_if(resource_exists::<LootRuntime>));
    }
}

fn measure(
    mut diagnostics: Diagnostics,
    runtime: Res<LootRuntime>,
    run: Res<LootRun>,
    handoff: Option<Res<RollHandoff>>,
    mut counted: Local<u64>,
) {
    let rolls = runtime.total_rolls - *counted;
    *counted = runtime.total_rolls;
    diagnostics.add_measurement(&LootDiagnosticsPlugin::ROLLS, || rolls as f64);
    let pending = run.pending.len() + handoff.map_or(0, |handoff| handoff.waiting);
    diagnostics.add_measurement(&LootDiagnosticsPlugin::PENDING, || pending as f64);
}
