//! Keeps the latest reports of plans, so that an edit plays only the version that it changed.

use std::{collections::VecDeque, sync::Mutex};

use bevy_loot_core::{
    Library,
    analysis::{self, Plan, PlanError, PlanReport, TableVersion},
    internal::{TableVersionExt, lock},
};

const MAX_REPORTS: usize = 16;

type Report = Result<PlanReport, PlanError>;

/// The report that was used last comes first.
#[derive(Default)]
pub struct PlanCache(Mutex<VecDeque<Known>>);

struct Known {
    text: Vec<u8>,
    tables: Vec<TableVersion>,
    report: Report,
}

impl PlanCache {
    /// `text` is that of the plan's file, and `library` has its tables.
    pub fn get_or_play(&self, text: &[u8], plan: &Plan, library: &Library) -> Report {
        let tables = plan.tables();
        let tables = tables.map(|own| TableVersion::new(own.clone(), library.occasion(own.path())));
        let tables = Vec::from_iter(tables);
        let is_it = |known: &Known| {
            known.text == text
                && known.tables.len() == tables.len()
                && known.tables.iter().zip(&tables).all(|(a, b)| a.is_same(b))
        };
        let found = {
            let mut all = lock(&self.0);
            all.iter()
                .position(is_it)
                .and_then(|index| all.remove(index))
        };
        let report = found.map_or_else(|| analysis::plan(plan), |known| known.report);
        let mut all = lock(&self.0);
        all.push_front(Known {
            text: text.to_vec(),
            tables,
            report: report.clone(),
        });
        all.truncate(MAX_REPORTS);
        report
    }
}
