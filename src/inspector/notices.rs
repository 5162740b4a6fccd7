//! Says what a save changed, and what is wrong until it is mended.

use std::time::Duration;

use bevy::prelude::*;

use super::rows::{BAD, DIM, GOOD, PLAIN, Row, Rows, WARNING};
use crate::{
    collections::IndexMap,
    diagnostic::{Severity, TablePath, printable},
    plugin::{Loot, TableReport},
};

const SHOWN_FOR: Duration = Duration::from_secs(12);

#[derive(Component)]
pub(super) struct NoticeBoard;

#[derive(Default)]
pub(super) struct Notices {
    /// What the latest save changed in each table, and when that was reported.
    changes: IndexMap<TablePath, (Duration, Vec<String>)>,
    missed_goals: IndexMap<TablePath, Vec<String>>,
}

pub(super) fn refresh(
    mut reports: MessageReader<TableReport>,
    loot: Loot,
    time: Res<Time<Real>>,
    mut notices: Local<Notices>,
    mut board: Single<&mut Rows, With<NoticeBoard>>,
) {
    for report in reports.read() {
        let path = report.table.path();
        let missed = report.goals.iter().filter(|goal| !goal.is_met);
        notices.missed_goals.insert(
            path,
            missed
                .map(|goal| goal.diagnostic(Severity::Warning).to_string())
                .collect(),
        );
        // One save can load twice, and the second changes nothing.
        let is_echo = |(when, _): &(Duration, _)| {
            report.changes.is_empty() && time.elapsed() < *when + SHOWN_FOR / 8
        };
        if report.is_reload && !notices.changes.get(&path).is_some_and(is_echo) {
            notices.changes.insert(
                path,
                (
                    time.elapsed(),
                    report.changes.iter().map(ToString::to_string).collect(),
                ),
            );
        }
    }
    notices
        .changes
        .retain(|_, (when, _)| time.elapsed() < *when + SHOWN_FOR);
    notices.missed_goals.retain(|path, missed| {
        !missed.is_empty() && loot.tables().any(|table| table.path() == *path)
    });

    let mut rows = Vec::new();
    let errors = loot.errors();
    if !errors.is_empty() {
        rows.push(Row::Line(
            "A table has errors. Its last good version stays in use.".into(),
            PLAIN,
        ));
        rows.extend(at_most(4, errors.iter().map(ToString::to_string), BAD));
    }
    rows.extend(at_most(
        3,
        notices.missed_goals.values().flatten().cloned(),
        WARNING,
    ));
    let changed = notices
        .changes
        .iter()
        .filter(|(_, (_, changes))| !changes.is_empty());
    for (path, (_, changes)) in changed.clone().take(3) {
        rows.push(Row::Line(
            format!("Reloaded {}", printable(&path.to_string())),
            GOOD,
        ));
        rows.extend(at_most(7, changes.iter().cloned(), PLAIN));
    }
    match changed.count() {
        0 if !notices.changes.is_empty() && errors.is_empty() => {
            rows.push(Row::Line(
                "Reloaded. With default facts, no odds changed.".into(),
                GOOD,
            ));
        }
        count @ 4.. => rows.push(Row::Line(
            format!("Other tables that changed: {}", count - 3),
            GOOD,
        )),
        _ => {}
    }
    board.set_if_neq(Rows(rows));
}

fn at_most(most: usize, mut lines: impl Iterator<Item = String>, colour: Color) -> Vec<Row> {
    let mut rows: Vec<_> = lines
        .by_ref()
        .take(most)
        .map(|line| Row::Line(line, colour))
        .collect();
    let left = lines.count();
    rows.extend((left > 0).then(|| Row::Line(format!("and {left} more"), DIM)));
    rows
}
