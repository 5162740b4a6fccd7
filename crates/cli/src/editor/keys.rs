//! The keys of the format, from which the page builds its controls.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    api_error::ApiResult,
    job::{EmptyRequest, Job},
};
use crate::names::{
    NameKind,
    keys::{KEYS, Key},
};

#[derive(Serialize, JsonSchema)]
pub struct KeyView {
    #[serde(flatten)]
    key: &'static Key,
    /// What its text names.
    names: Option<NameKind>,
    /// What the keys of its map name.
    keyed_by: Option<NameKind>,
}

/// The keys of each owner, such as `Rule`.
pub fn keys(_: &Job, _: EmptyRequest) -> ApiResult<BTreeMap<&'static str, Vec<KeyView>>> {
    let view = |key| KeyView {
        key,
        names: NameKind::of_value(key).map(|(kind, _)| kind),
        keyed_by: NameKind::of_map(key).map(|(kind, _)| kind),
    };
    let owners = KEYS.iter();
    Ok(owners
        .map(|(owner, keys)| (owner.as_str(), keys.values().map(view).collect()))
        .collect())
}
