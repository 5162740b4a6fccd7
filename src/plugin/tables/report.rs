//! Computes what a reload changed, in a background task.

use std::collections::VecDeque;

use bevy::{
    prelude::*,
    tasks::{AsyncComputeTaskPool, Task, TaskPool, futures::check_ready},
};

use super::messages::{TableDiagnostic, TableLoaded, TableReport};
use crate::{
    Encounter,
    diagnostic::{Severity, printable},
};

const MAX_LOGGED_CHANGES: usize = 12;

/// In the order of the reloads, so that an old report never arrives after a newer one.
#[derive(Resource, Default)]
pub(super) struct ReportTasks(VecDeque<Task<Vec<TableReport>>>);

impl ReportTasks {
    pub(super) fn start(&mut self, published: &[TableLoaded]) {
        let mut tables = published.to_vec();
        tables.retain(|loaded| loaded.replaced.is_some() || loaded.table.has_goals());
        if !tables.is_empty() {
            let pool = AsyncComputeTaskPool::get_or_init(TaskPool::default);
            let task = pool.spawn(async move { tables.into_iter().map(make_report).collect() });
            self.0.push_back(task);
        }
    }
}

fn make_report(TableLoaded { table, replaced }: TableLoaded) -> TableReport {
    let player = Encounter::solo();
    let changes = match &replaced {
        Some(replaced) => table.odds(&player).changes_from(&replaced.odds(&player)),
        None => Vec::new(),
    };
    TableReport {
        is_reload: replaced.is_some(),
        changes,
        goals: table.goals(),
        table,
    }
}

pub(super) fn send_reports(
    mut tasks: ResMut<ReportTasks>,
    mut reports: MessageWriter<TableReport>,
    mut diagnostics: MessageWriter<TableDiagnostic>,
) {
    while let Some(finished) = tasks.0.front_mut().and_then(check_ready) {
        tasks.0.pop_front();
        for report in finished {
            log_changes(&report);
            for goal in report.goals.iter().filter(|goal| !goal.is_met) {
                let warning = goal.diagnostic(Severity::Warning);
                warn!("{warning}");
                diagnostics.write(TableDiagnostic(warning));
            }
            reports.write(report);
        }
    }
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
