//! The table that a request is about, and the facts that the page has set.

use std::{collections::BTreeMap, sync::Arc};

use bevy_loot_core::{
    Encounter, FactValue, ItemId, Library, Symbol, Table,
    analysis::{Assumption, Scenario},
    format::{FilePath, TablePath},
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    api_error::{ApiError, ApiResult},
    job::Job,
};
use crate::render::{page::Page, view};

#[derive(Deserialize, JsonSchema)]
pub struct SubjectRequest {
    file: FilePath,
    /// One of the file's `tables`.
    name: Option<Symbol>,
    #[serde(default)]
    pub facts: BTreeMap<String, FactValue>,
}

/// It holds no lock, so its figures may take long.
pub struct Subject {
    /// The tables with every draft.
    pub library: Arc<Library>,
    /// The tables on disk.
    pub saved: Arc<Library>,
    /// The last version without errors.
    pub table: Table,
    pub encounter: Encounter,
}

impl Subject {
    /// An item's name for players, or else its id.
    pub fn item_name(&self, item: ItemId) -> String {
        let info = self.table.item(item).or_else(|| self.library.item(item));
        let name = info.and_then(|info| info.name.clone());
        name.unwrap_or_else(|| item.to_string())
    }
}

impl SubjectRequest {
    pub fn scenario(&self) -> Scenario {
        let mut scenario = Scenario::default();
        for (name, value) in &self.facts {
            scenario = scenario.with_fact(name, value.clone());
        }
        scenario
    }

    pub fn find(&self, job: &Job) -> ApiResult<Subject> {
        let session = job.session();
        let library = session.edited();
        let path = TablePath {
            file: self.file,
            name: self.name,
        };
        let table = library.table(path).cloned();
        let table = table.ok_or_else(|| {
            ApiError::invalid("This table has no figures until its errors are fixed.")
        })?;
        Ok(Subject {
            encounter: self.scenario().encounter(&table, library.occasion(path)),
            saved: session.saved(),
            library,
            table,
        })
    }
}

/// Lists the assumptions, without those that the controls of the facts already show.
pub fn add_assumptions(page: &mut Page, assumptions: &[Assumption]) {
    let is_shown = |one: &&Assumption| {
        matches!(
            one,
            Assumption::Facts(_) | Assumption::Defaults(_) | Assumption::FirstKill
        )
    };
    view::add_assumptions(page, assumptions.iter().filter(|one| !is_shown(one)));
}
