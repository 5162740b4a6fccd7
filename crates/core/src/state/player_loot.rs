//! One player's loot state, apart from any world.

use serde::{Deserialize, Serialize};

use super::{
    actor::{Actor, LootId, PlayerState},
    forced::ForcedDrops,
    pending::{UndeliveredDrops, WaitingRoll},
    pity::Pity,
    streams::{SeedState, StreamPosition},
    version::{self, AnyVersion, SaveError, Version, Versioned},
};
use crate::{
    LootMemory, TableId, model::owned::OwnedItems, rng::Seed, support::sort::ColdSort,
    support::sorted_map::SortedMap,
};

/// Everything that decides one player's next drops: pity, variables, decks, owned items, forced
/// drops, kill counts and stream positions. Store it with the player's account, and bring it to the
/// next server.
///
/// It works in JSON, RON, postcard and bincode, and later releases read it.
///
/// ```
/// # use bevy_loot_core as bevy_loot;
/// # use bevy_loot::{Actor, Encounter, LootId, PlayerLoot, Roller, Table};
/// let rules = r#"(drops: [(item: "trophy", when: "first_kill")])"#;
/// let boss = Table::parse("boss.loot.ron", rules)?;
/// let ada = LootId::new("ada");
///
/// let mut server_a = Roller::new(1);
/// let mut kill = Encounter::by(Actor::player().with_id("ada"));
/// assert_eq!(server_a.roll(&boss, &mut kill).stacks.len(), 1);
/// let row = server_a.state_mut().take_player(&ada, kill.players[0].state()).to_json();
///
/// let mut server_b = Roller::new(1);
/// let loot = PlayerLoot::from_json(row)?;
/// server_b.state_mut().put_player(&loot);
/// assert!(server_b.roll(&boss, &mut Encounter::by(loot.actor())).stacks.is_empty());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "AnyVersion<StoredPlayer>", into = "StoredPlayer")]
#[non_exhaustive]
pub struct PlayerLoot {
    /// Whose state it is. If you change it, the state moves to the new id.
    pub id: LootId,
    /// Pity, variables, decks, owned items and forced drops.
    pub state: PlayerState,
    /// The player's deaths and openings that were not rolled yet.
    pub waiting: Vec<WaitingRoll>,
    /// Drops that were rolled for the player, and not yet delivered.
    pub undelivered: Vec<UndeliveredDrops>,
    pub(super) seed: Option<SeedState>,
    /// Sorted.
    pub(super) streams: Vec<PlayerStream>,
    pub(super) kills: SortedMap<TableId, u64>,
    /// The number of the player's latest turn in a party, or 0.
    pub(super) turn: u64,
}

impl PlayerLoot {
    /// The state of a player who has never rolled.
    pub fn new(id: impl Into<LootId>) -> Self {
        Self {
            id: id.into(),
            state: PlayerState::default(),
            waiting: Vec::new(),
            undelivered: Vec::new(),
            seed: None,
            streams: Vec::new(),
            kills: SortedMap::default(),
            turn: 0,
        }
    }

    /// The player as a participant of a kill, without facts.
    pub fn actor(&self) -> Actor {
        Actor::default()
            .with_id(self.id.clone())
            .with_state(self.state.clone())
    }

    /// The player's [own seed](crate::LootState::set_player_seed), if there is one.
    pub fn seed(&self) -> Option<&Seed> {
        self.seed.as_ref().map(|state| &state.seed)
    }

    /// The sources that the player has streams for.
    #[cfg(any(feature = "sqlite", feature = "postgres"))]
    pub(crate) fn sources(&self) -> impl Iterator<Item = &LootId> {
        self.streams.iter().filter_map(|stream| match &stream.role {
            StreamRole::RecipientFrom(source) => Some(source),
            StreamRole::Recipient | StreamRole::Source => None,
        })
    }

    /// The state as JSON. Equal states give equal text.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a save has only text keys")
    }

    /// Reads what [`to_json`](Self::to_json) wrote, in this release or an earlier one.
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Self, SaveError> {
        version::from_json(json.as_ref())
    }
}

/// A [`StreamPosition`] without its owner's id.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PlayerStream {
    name: Box<str>,
    role: StreamRole,
    rolls: u64,
}

/// What the owner of a stream is in its rolls.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StreamRole {
    /// The recipient, with a source that has no id.
    Recipient,
    /// The recipient, with this source.
    RecipientFrom(LootId),
    /// The source, with a recipient who has no id.
    Source,
}

impl PlayerStream {
    pub(super) fn new(position: &StreamPosition) -> Self {
        let role = match (&position.recipient, &position.source) {
            (Some(_), None) => StreamRole::Recipient,
            (Some(_), Some(source)) => StreamRole::RecipientFrom(source.clone()),
            (None, _) => StreamRole::Source,
        };
        Self {
            name: position.name.clone(),
            role,
            rolls: position.rolls,
        }
    }

    pub(super) fn position(&self, owner: &LootId) -> StreamPosition {
        let owner = Some(owner.clone());
        let (recipient, source) = match &self.role {
            StreamRole::Recipient => (owner, None),
            StreamRole::RecipientFrom(source) => (owner, Some(source.clone())),
            StreamRole::Source => (None, owner),
        };
        StreamPosition {
            name: self.name.clone(),
            recipient,
            source,
            rolls: self.rolls,
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "PlayerLoot", deny_unknown_fields)]
struct StoredPlayer {
    version: Version,
    id: LootId,
    pity: Option<Pity>,
    owned: Option<OwnedItems>,
    forced: ForcedDrops,
    memory: LootMemory,
    seed: Option<SeedState>,
    streams: Vec<PlayerStream>,
    kills: SortedMap<TableId, u64>,
    turn: u64,
    waiting: Vec<WaitingRoll>,
    undelivered: Vec<UndeliveredDrops>,
}

impl Versioned for StoredPlayer {
    const NAME: &str = "PlayerLoot";
    const FIELDS: &[&str] = &[
        "version",
        "id",
        "pity",
        "owned",
        "forced",
        "memory",
        "seed",
        "streams",
        "kills",
        "turn",
        "waiting",
        "undelivered",
    ];
    // It did not exist in version 1.
    const FIELD_COUNTS: [usize; 2] = [0, 11];
    const IS_TAGGED: bool = false;
}

impl From<PlayerLoot> for StoredPlayer {
    fn from(loot: PlayerLoot) -> Self {
        let PlayerLoot {
            id,
            state:
                PlayerState {
                    pity,
                    owned,
                    forced,
                    memory,
                },
            waiting,
            undelivered,
            seed,
            streams,
            kills,
            turn,
        } = loot;
        Self {
            version: Version,
            id,
            pity,
            owned,
            forced,
            memory,
            seed,
            streams,
            kills,
            turn,
            waiting,
            undelivered,
        }
    }
}

impl TryFrom<AnyVersion<StoredPlayer>> for PlayerLoot {
    type Error = String;

    fn try_from(AnyVersion(mut stored): AnyVersion<StoredPlayer>) -> Result<Self, String> {
        stored.streams.cold_sort();
        for pair in stored.streams.windows(2) {
            if pair[0].name == pair[1].name && pair[0].role == pair[1].role {
                return Err(format!("the stream {:?} is in it twice", pair[0].name));
            }
        }
        Ok(Self {
            id: stored.id,
            state: PlayerState {
                pity: stored.pity,
                owned: stored.owned,
                forced: stored.forced,
                memory: stored.memory,
            },
            waiting: stored.waiting,
            undelivered: stored.undelivered,
            seed: stored.seed,
            streams: stored.streams,
            kills: stored.kills,
            turn: stored.turn,
        })
    }
}
