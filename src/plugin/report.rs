//! Works out what a reload changed, without holding up a frame.

use std::collections::VecDeque;

use bevy::{
    prelude::*,
    tasks::{AsyncComputeTaskPool, Task, TaskPool, futures::check_ready},
};

use super::{TableDiagnostic, TableLoaded, TableReport};
use crate::{
    Encounter,
    diagnostic::{Severity, printable},
};

/// In the order of the reloads, so that a slow report cannot overtake a later one.
#[derive(Resource, Default)]
pub(super) struct Reports(VecDeque<Task<Vec<TableReport>>>);

impl Reports {
    pub(super) fn start(&mut self, published: &[TableLoaded]) {
        let is_news =
            |loaded: &&TableLoaded| loaded.replaced.is_some() || !loaded.table.0.goals.is_empty();
        let news: Vec<_> = published.iter().filter(is_news).cloned().collect();
        if !news.is_empty() {
            let pool = AsyncComputeTaskPool::get_or_init(TaskPool::default);
            self.0
                .push_back(pool.spawn(async move { news.into_iter().map(measure).collect() }));
        }
    }
}

fn measure(TableLoaded { table, replaced }: TableLoaded) -> TableReport {
    let player = Encounter::solo();
    let changes = replaced
        .as_ref()
        .map(|replaced| table.odds(&player).changes_from(&replaced.odds(&player)));
    TableReport {
        is_reload: replaced.is_some(),
        changes: changes.unwrap_or_default(),
        goals: table.goals(),
        table,
    }
}

pub(super) fn deliver(
    mut reports: ResMut<Reports>,
    mut messages: MessageWriter<TableReport>,
    mut diagnostics: MessageWriter<TableDiagnostic>,
) {
    const MAX_LOGGED: usize = 12;
    while let Some(ready) = reports.0.front_mut().and_then(check_ready) {
        reports.0.pop_front();
        for report in ready {
            if !report.changes.is_empty() {
                let changes: Vec<_> = report
                    .changes
                    .iter()
                    .take(MAX_LOGGED)
                    .map(ToString::to_string)
                    .collect();
                let more = if report.changes.len() > MAX_LOGGED {
                    ", and more"
                } else {
                    ""
                };
                info!(
                    "{} changed: {}{more}",
                    printable(&report.table.path().to_string()),
                    changes.join(", ")
                );
            }
            for missed in report
                .goals
                .iter()
                .filter(|goal| !goal.is_met)
                .map(|goal| goal.diagnostic(Severity::Warning))
            {
                warn!("{missed}");
                diagnostics.write(TableDiagnostic(missed));
            }
            messages.write(report);
        }
    }
}
