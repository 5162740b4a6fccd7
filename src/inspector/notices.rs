//! Shows what a reload changed, its new warnings, and the current errors and missed goals.

use std::time::Duration;

use bevy::prelude::*;
use bevy_loot_core::internal::{IndexMap, IndexSet, printable};

use super::rows::{BAD, DIM, GOOD, PLAIN, Row, Rows, WARNING};
use crate::{
    format::{Severity, TablePath},
    plugin::{Loot, TableDiagnostic, TableLoaded, TableReport},
};

const SHOW_TIME: Duration = Duration::from_secs(12);
/// One save of a file can cause two reloads within this time, and the second changes nothing.
const REPEAT_TIME: Duration = Duration::from_millis(1500);
const MAX_TABLES: usize = 3;

#[derive(Component)]
pub(super) struct NoticeBoard;

#[derive(Default)]
pub(super) struct Notices {
    /// The latest reload of each table.
    reloads: IndexMap<TablePath, ReloadNotice>,
    missed_goals: IndexMap<TablePath, Vec<String>>,
    /// The warnings that reloads brought, each with its time.
    warnings: IndexMap<String, Duration>,
}

struct ReloadNotice {
    time: Duration,
    changes: Vec<String>,
}

impl Notices {
    fn add(&mut self, report: &TableReport, now: Duration) {
        let path = report.table.path();
        let missed = report.goals.iter().filter(|goal| !goal.is_met);
        let missed = missed.map(|goal| goal.diagnostic(Severity::Warning).to_string());
        self.missed_goals.insert(path, missed.collect());

        let previous = self.reloads.get(&path);
        let is_repeat = report.changes.is_empty()
            && previous.is_some_and(|previous| now < previous.time + REPEAT_TIME);
        if report.is_reload && !is_repeat {
            let changes = report.changes.iter().map(ToString::to_string).collect();
            self.reloads
                .insert(path, ReloadNotice { time: now, changes });
        }
    }
}

pub(super) fn refresh(
    mut reports: MessageReader<TableReport>,
    mut loaded: MessageReader<TableLoaded>,
    mut diagnostics: MessageReader<TableDiagnostic>,
    loot: Loot,
    time: Res<Time<Real>>,
    mut notices: Local<Notices>,
    mut board: Single<&mut Rows, With<NoticeBoard>>,
) {
    let now = time.elapsed();
    for report in reports.read() {
        notices.add(report, now);
    }
    let reloaded = loaded.read().filter(|table| table.replaced.is_some());
    let is_reload = reloaded.count() > 0;
    for diagnostic in diagnostics.read() {
        if is_reload && diagnostic.severity == Severity::Warning {
            notices.warnings.insert(diagnostic.to_string(), now);
        }
    }
    notices.warnings.retain(|_, time| now < *time + SHOW_TIME);
    notices
        .reloads
        .retain(|_, reload| now < reload.time + SHOW_TIME);
    notices.missed_goals.retain(|path, missed| {
        !missed.is_empty() && loot.tables().any(|table| table.path() == *path)
    });

    let mut rows = Vec::new();
    let errors = loot.errors();
    if !errors.is_empty() {
        let heading = "A table has errors. Its last good version stays in use.";
        rows.push(Row::line(heading, PLAIN));
        rows.extend(first_lines(4, errors.iter().map(ToString::to_string), BAD));
    }
    let missed_goals = notices.missed_goals.values().flatten();
    // A missed goal is sent as a warning too.
    let warnings: IndexSet<_> = missed_goals.chain(notices.warnings.keys()).collect();
    rows.extend(first_lines(3, warnings.into_iter().cloned(), WARNING));

    let mut changed: Vec<_> = notices.reloads.iter().collect();
    changed.retain(|(_, reload)| !reload.changes.is_empty());
    for (path, reload) in changed.iter().take(MAX_TABLES) {
        let heading = format!("Reloaded {}", printable(&path.to_string()));
        rows.push(Row::line(heading, GOOD));
        rows.extend(first_lines(7, reload.changes.iter().cloned(), PLAIN));
    }
    if changed.len() > MAX_TABLES {
        let others = changed.len() - MAX_TABLES;
        rows.push(Row::line(
            format!("Other tables that changed: {others}"),
            GOOD,
        ));
    } else if changed.is_empty() && !notices.reloads.is_empty() && errors.is_empty() {
        rows.push(Row::line(
            "Reloaded. With default facts, no odds changed.",
            GOOD,
        ));
    }
    board.set_if_neq(Rows(rows));
}

/// Shows at most `limit` lines, and the number of those left out.
fn first_lines(limit: usize, mut lines: impl Iterator<Item = String>, colour: Color) -> Vec<Row> {
    let shown = lines.by_ref().take(limit);
    let mut rows: Vec<_> = shown.map(|line| Row::line(line, colour)).collect();
    let left_out = lines.count();
    if left_out > 0 {
        rows.push(Row::line(format!("and {left_out} more"), DIM));
    }
    rows
}
