//! One roll that a server asks for.

use std::sync::LazyLock;

use super::error::{StoreError, check_name};
use crate::{
    Actor, Encounter, LootId, Seed, Table,
    state::{Assignment, PlayerState},
};

/// In a Bevy game, killers without an id and kills by nobody share the state of this id.
pub static SHARED_ID: LazyLock<LootId> = LazyLock::new(|| "bevy_loot:nobody".into());

/// How a kill by nobody is rolled in a Bevy game.
#[derive(Clone, Copy, Debug)]
pub struct Nobody {
    /// Whether it uses the shared counters.
    pub has_pity: bool,
    /// Whether the source's variables and decks take the place of the shared ones.
    pub has_sources_memory: bool,
}

/// A roll, with an id that makes it happen only once.
///
/// The encounter says who was there, with which facts. The state of an actor with a [`LootId`]
/// comes from the database, so the counts in the encounter are ignored. As in any roll, an actor
/// whose `pity` is `None` plays without pity. An actor without an id cannot have state.
#[derive(Clone, Debug)]
#[must_use]
pub struct Request {
    pub(super) id: String,
    pub(super) table: Table,
    pub(super) encounter: Encounter,
    pub(super) assignment: Assignment,
    pub(super) is_offer: bool,
    pub(super) position: [f32; 3],
    pub(super) clock: Option<f64>,
    pub(super) seeds: Vec<(LootId, Seed)>,
    pub(super) has_receipt: bool,
    pub(super) is_draft: bool,
    pub(super) nobody: Option<Nobody>,
}

impl Request {
    /// `id` has 1 to 500 bytes, and is unique among all servers: an order number, or a UUID.
    pub fn new(id: impl Into<String>, table: &Table, encounter: Encounter) -> Self {
        Self {
            id: id.into(),
            table: table.clone(),
            encounter,
            assignment: Assignment::Killer,
            is_offer: false,
            position: [0.0; 3],
            clock: None,
            seeds: Vec::new(),
            has_receipt: false,
            is_draft: false,
            nobody: None,
        }
    }

    /// Its id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Sets who gets the drops that would go to the killer.
    pub fn with_assignment(self, assignment: Assignment) -> Self {
        Self { assignment, ..self }
    }

    /// Rolls offers, as for a shop. No item becomes owned, and the result needs no acknowledgement.
    /// A forced drop is not used, unless it is [`only_from`](crate::state::ForcedDrop::only_from) this
    /// table.
    pub fn offers(mut self) -> Self {
        self.is_offer = true;
        self
    }

    /// Keeps a position with the result, so that drops can be spawned after a crash.
    pub fn with_position(mut self, position: [f32; 3]) -> Self {
        // JSON has no infinity or NaN.
        self.position = position.map(|axis| if axis.is_finite() { axis } else { 0.0 });
        self
    }

    /// Sets the loot clock for this roll, as a test does. By default it is the database's clock, in
    /// seconds since 1970. A time that is not finite is ignored.
    pub fn with_clock(mut self, seconds: f64) -> Self {
        self.clock = seconds.is_finite().then_some(seconds);
        self
    }

    /// Gives a player of the encounter [their own seed](crate::LootState::set_player_seed), for this
    /// roll and later ones.
    pub fn with_player_seed(mut self, id: impl Into<LootId>, seed: impl Into<Seed>) -> Self {
        self.seeds.push((id.into(), seed.into()));
        self
    }

    /// Asks for a [`receipt`](super::StoredRoll::receipt).
    pub fn with_receipt(mut self) -> Self {
        self.has_receipt = true;
        self
    }

    /// Lets the game edit the result, with [`settle`](super::Store::settle).
    pub(crate) fn draft(mut self) -> Self {
        self.is_draft = true;
        self
    }

    /// Lets actors without an id have state, as they can in a Bevy game. A killer then uses that of
    /// [`SHARED_ID`]. The state of the others is not stored.
    pub(crate) fn allowing_no_ids(mut self, nobody: Nobody) -> Self {
        self.nobody = Some(nobody);
        self
    }

    pub(super) fn uses_shared_state(&self) -> bool {
        self.nobody.is_some() && self.encounter.player_id(0).is_none()
    }

    /// The ids whose state the roll uses.
    pub(super) fn state_ids(&self) -> impl Iterator<Item = &LootId> {
        let shared = self.uses_shared_state().then(|| &*SHARED_ID);
        self.participants().chain(shared)
    }

    pub(super) fn check(&self) -> Result<(), StoreError> {
        check_name("a request id", &self.id)?;
        let Encounter {
            players, source, ..
        } = &self.encounter;
        for actor in players.iter().chain([source]) {
            match &actor.id {
                Some(id) => check_name("a `LootId`", id.as_str())?,
                None if self.nobody.is_some() || actor.state() == PlayerState::default() => {}
                None => {
                    return Err(StoreError::invalid(
                        "an actor has pity or other state, but no `LootId` to store it under",
                    ));
                }
            }
        }
        let mut ids: Vec<_> = players.iter().filter_map(|one| one.id.as_ref()).collect();
        ids.sort();
        if let Some(pair) = ids.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(StoreError::invalid(format!(
                "the player {:?} is in the party twice",
                pair[0].as_str()
            )));
        }
        for (id, _) in &self.seeds {
            if !ids.contains(&id) {
                return Err(StoreError::invalid(format!(
                    "{:?} has a seed in the request, but is not one of its players",
                    id.as_str()
                )));
            }
        }
        Ok(())
    }

    /// The ids of the players and the source.
    pub(crate) fn participants(&self) -> impl Iterator<Item = &LootId> {
        participants(&self.encounter)
    }

    /// The encounter as it is stored: ids, facts, and who plays with pity.
    pub(super) fn encounter_without_state(&self) -> Encounter {
        let strip = |actor: &Actor| Actor {
            id: actor.id.clone(),
            facts: actor.facts.clone(),
            pity: actor.pity.as_ref().map(|_| Default::default()),
            ..Actor::default()
        };
        let mut source = strip(&self.encounter.source);
        if self.is_draft && self.encounter.source.owned.is_some() {
            // An edit of a kill by nobody must know who owns its drops.
            source.owned = Some(Default::default());
        }
        Encounter {
            occasion: self.encounter.occasion,
            world: self.encounter.world.clone(),
            source,
            players: self.encounter.players.iter().map(strip).collect(),
            ..Encounter::default()
        }
    }
}

pub(super) fn participants(encounter: &Encounter) -> impl Iterator<Item = &LootId> {
    let actors = encounter.players.iter().chain([&encounter.source]);
    actors.filter_map(|actor| actor.id.as_ref())
}
