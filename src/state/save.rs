//! The save format.

use serde::{Deserialize, Deserializer, Serialize, de};

use super::{actor::Actor, encounter::Encounter, loot_state::LootState};
use crate::{
    collections::HashSet,
    diagnostic::{TablePath, printable},
};

/// The version of the saves that this build writes. It reads this and every earlier one.
pub const SAVE_VERSION: u32 = 1;

/// One snapshot of all loot state. Write it with [`to_json`](Self::to_json), or put it in your own
/// save with serde.
///
/// It contains no tables, so it loads after any edit of them. It keeps the state of counters and
/// pools that the tables no longer have.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct LootSave {
    #[serde(deserialize_with = "known_version")]
    version: u32,
    /// The seed, streams, stock, kill counts and clock.
    pub state: LootState,
    /// The pity, owned items and forced drops of players and sources. At most one has no id.
    #[serde(deserialize_with = "distinct_actors")]
    pub actors: Vec<Actor>,
    /// Deaths and openings that have not been rolled, in order.
    pub waiting: Vec<WaitingRoll>,
}

/// A death or an opening that was captured and not yet rolled.
#[doc(alias = "pending")]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct WaitingRoll {
    /// The table to roll.
    pub table: TablePath,
    /// Who was there, and their facts at the time.
    pub encounter: Encounter,
    /// The loot clock at the time.
    pub clock: f64,
    /// Where it happened.
    pub position: [f32; 3],
}

/// Why a save cannot be loaded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SaveError {
    /// A later release wrote it.
    #[error(
        "this loot save is version {version}, and this build reads up to version {SAVE_VERSION}: update the game"
    )]
    #[non_exhaustive]
    Newer {
        /// The save's version.
        version: u64,
    },
    /// It is cut off, altered, or not a loot save.
    #[error("this loot save is damaged: {reason}")]
    #[non_exhaustive]
    Damaged {
        /// What is wrong, with the line and column.
        reason: String,
    },
}

impl LootSave {
    /// A save of `state` and `actors`, with nothing waiting.
    pub fn new(state: LootState, actors: impl IntoIterator<Item = Actor>) -> Self {
        Self {
            version: SAVE_VERSION,
            state,
            actors: actors.into_iter().collect(),
            waiting: Vec::new(),
        }
    }

    /// The save as JSON. Equal saves give equal text.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a save has only text keys")
    }

    /// Reads what [`to_json`](Self::to_json) wrote, in this release or an earlier one.
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Self, SaveError> {
        #[derive(Deserialize)]
        #[serde(expecting = "a loot save")]
        struct VersionField {
            version: u64,
        }
        let json = json.as_ref();
        let json = json.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(json);
        let damaged = |error: serde_json::Error| SaveError::Damaged {
            reason: printable(&error.to_string()).into_owned(),
        };
        // A later version may have any layout, so read only its number first.
        check_version(
            serde_json::from_slice::<VersionField>(json)
                .map_err(damaged)?
                .version,
        )?;
        serde_json::from_slice(json).map_err(damaged)
    }
}

fn check_version(version: u64) -> Result<(), SaveError> {
    match version {
        0 => Err(SaveError::Damaged {
            reason: "there is no version 0".to_owned(),
        }),
        _ if version > u64::from(SAVE_VERSION) => Err(SaveError::Newer { version }),
        _ => Ok(()),
    }
}

fn known_version<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    let version = u32::deserialize(deserializer)?;
    check_version(version.into())
        .map(|()| version)
        .map_err(de::Error::custom)
}

fn distinct_actors<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Actor>, D::Error> {
    let actors = Vec::<Actor>::deserialize(deserializer)?;
    let mut seen = HashSet::default();
    for actor in &actors {
        if !seen.insert(actor.id.clone()) {
            return Err(de::Error::custom(match &actor.id {
                Some(id) => format!("two actors have the id {:?}", id.as_str()),
                None => "two actors have no id".to_owned(),
            }));
        }
    }
    Ok(actors)
}
