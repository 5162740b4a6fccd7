//! Whether a table is rolled for a death or for an opening.

use serde::{Deserialize, Serialize};

/// Why a table is rolled.
#[doc(alias = "trigger", alias = "cause")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
// Scenes store the type path, so it must not follow this file.
#[cfg_attr(
    feature = "bevy",
    derive(bevy::reflect::Reflect),
    type_path = "bevy_loot::state::encounter"
)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Occasion {
    /// Something died. The overlays' global rules run first.
    #[default]
    Death,
    /// A bag or a chest was opened, or offers were drawn. Global rules do not run.
    Opening,
}
