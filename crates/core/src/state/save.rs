//! The save of a whole world.

use serde::{Deserialize, Serialize};

use super::{
    actor::Actor,
    loot_state::LootState,
    pending::{UndeliveredDrops, WaitingRoll},
    version::{self, AnyVersion, SaveError, Version, Versioned},
};
use crate::support::collections::HashSet;

/// One snapshot of all loot state. Write it with [`to_json`](Self::to_json), or put it in your own
/// save with serde.
///
/// It contains no tables, so it loads after any edit of them. It keeps the state of counters and
/// pools that the tables no longer have.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "AnyVersion<StoredSave>")]
#[non_exhaustive]
pub struct LootSave {
    version: Version,
    /// The seed, streams, stock, kill counts and clock.
    pub state: LootState,
    /// The [state](super::PlayerState) of players and sources. At most one has no id.
    pub actors: Vec<Actor>,
    /// Deaths and openings that have not been rolled, in order.
    pub waiting: Vec<WaitingRoll>,
    /// Drops that were rolled for players who were not there to get them.
    pub undelivered: Vec<UndeliveredDrops>,
}

impl LootSave {
    /// A save of `state` and `actors`, with nothing waiting.
    pub fn new(state: LootState, actors: impl IntoIterator<Item = Actor>) -> Self {
        Self {
            version: Version,
            state,
            actors: actors.into_iter().collect(),
            waiting: Vec::new(),
            undelivered: Vec::new(),
        }
    }

    /// The save as JSON. Equal saves give equal text.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a save has only text keys")
    }

    /// Reads what [`to_json`](Self::to_json) wrote, in this release or an earlier one.
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Self, SaveError> {
        version::from_json(json.as_ref())
    }
}

/// The fields of a [`LootSave`], in the same order.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredSave {
    version: Version,
    state: LootState,
    actors: Vec<Actor>,
    waiting: Vec<WaitingRoll>,
    #[serde(default)]
    undelivered: Vec<UndeliveredDrops>,
}

impl Versioned for StoredSave {
    const NAME: &str = "LootSave";
    const FIELDS: &[&str] = &["version", "state", "actors", "waiting", "undelivered"];
    const FIELD_COUNTS: [usize; 2] = [3, 4];
    const IS_TAGGED: bool = false;
}

impl TryFrom<AnyVersion<StoredSave>> for LootSave {
    type Error = String;

    fn try_from(AnyVersion(stored): AnyVersion<StoredSave>) -> Result<Self, String> {
        let mut seen = HashSet::default();
        for actor in &stored.actors {
            if !seen.insert(actor.id.clone()) {
                return Err(match &actor.id {
                    Some(id) => format!("two actors have the id {:?}", id.as_str()),
                    None => "two actors have no id".to_owned(),
                });
            }
        }
        Ok(Self {
            version: stored.version,
            state: stored.state,
            actors: stored.actors,
            waiting: stored.waiting,
            undelivered: stored.undelivered,
        })
    }
}
