//! Computes what a reload changed, in a background task.

use bevy::{
    prelude::*,
    tasks::{
        AsyncComputeTaskPool, Task, TaskPool, futures::check_ready, futures_lite::future::yield_now,
    },
};
use bevy_loot_core::internal::{HashSet, IndexMap, printable};

use super::messages::{TableDiagnostic, TableLoaded, TableReport};
use crate::{
    Encounter, Library, Table,
    format::{Severity, TablePath},
    state::Occasion,
};

const MAX_LOGGED_CHANGES: usize = 12;

/// A pointer to [`spawn_report`]. A game that has none links no code for odds.
pub(crate) type SpawnReport = fn(Table, Option<Table>, Occasion) -> Task<TableReport>;

#[derive(Resource)]
pub(super) struct ReportTasks {
    spawn: Option<SpawnReport>,
    unsent: IndexMap<TablePath, ReportTask>,
    reloads: u64,
}

struct ReportTask {
    /// The version that the new one is compared with.
    baseline: Option<Table>,
    /// The reports of one reload have the same number, and are sent together.
    reload: u64,
    task: Task<TableReport>,
}

impl ReportTasks {
    pub(super) fn new(spawn: Option<SpawnReport>) -> Self {
        Self {
            spawn,
            unsent: default(),
            reloads: 0,
        }
    }

    /// Starts a report for each table, and cancels its unfinished one.
    pub(super) fn start(&mut self, published: &[TableLoaded], library: &Library) {
        let Some(spawn) = self.spawn else { return };
        self.reloads += 1;
        let reload = self.reloads;
        for TableLoaded { table, replaced } in published {
            // Dropping a task cancels it. The new report then includes that one's changes.
            let cancelled = self.unsent.shift_remove(&table.path());
            let baseline = cancelled.and_then(|cancelled| cancelled.baseline);
            let baseline = baseline.or_else(|| replaced.clone());
            if baseline.is_some() || table.has_goals() {
                let occasion = library.occasion(table.path());
                let task = spawn(table.clone(), baseline.clone(), occasion);
                self.unsent.insert(
                    table.path(),
                    ReportTask {
                        baseline,
                        reload,
                        task,
                    },
                );
            }
        }
    }
}

pub(crate) fn spawn_report(
    table: Table,
    baseline: Option<Table>,
    occasion: Occasion,
) -> Task<TableReport> {
    let pool = AsyncComputeTaskPool::get_or_init(TaskPool::default);
    pool.spawn(make_report(table, baseline, occasion))
}

/// A cancelled task stops at its next `await`, so there is one between the slow steps.
async fn make_report(table: Table, baseline: Option<Table>, occasion: Occasion) -> TableReport {
    let mut changes = Vec::new();
    if let Some(baseline) = &baseline {
        let mut player = Encounter::solo();
        player.occasion = occasion;
        let before = baseline.odds(&player);
        yield_now().await;
        let after = table.odds(&player);
        yield_now().await;
        changes = after.changes_from(&before);
        yield_now().await;
    }
    TableReport {
        is_reload: baseline.is_some(),
        changes,
        goals: table.goals_as(occasion),
        table,
    }
}

pub(super) fn send_reports(
    mut tasks: ResMut<ReportTasks>,
    mut reports: MessageWriter<TableReport>,
    mut diagnostics: MessageWriter<TableDiagnostic>,
) {
    let running = tasks
        .unsent
        .values()
        .filter(|unsent| !unsent.task.is_finished());
    let unfinished_reloads: HashSet<_> = running.map(|unsent| unsent.reload).collect();
    tasks.unsent.retain(|_, unsent| {
        if unfinished_reloads.contains(&unsent.reload) {
            return true;
        }
        let Some(report) = check_ready(&mut unsent.task) else {
            return true;
        };
        log_changes(&report);
        for goal in report.goals.iter().filter(|goal| !goal.is_met) {
            let warning = goal.diagnostic(Severity::Warning);
            warn!("{warning}");
            diagnostics.write(TableDiagnostic(warning));
        }
        reports.write(report);
        false
    });
}

fn log_changes(report: &TableReport) {
    if report.changes.is_empty() {
        return;
    }
    let shown = report.changes.iter().take(MAX_LOGGED_CHANGES);
    let mut changes: Vec<_> = shown.map(ToString::to_string).collect();
    if report.changes.len() > MAX_LOGGED_CHANGES {
        changes.push("and more".to_owned());
    }
    let path = report.table.path().to_string();
    info!("{} changed: {}", printable(&path), changes.join(", "));
}
