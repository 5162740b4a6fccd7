//! A player or a source, as a roll sees it.

use std::{fmt, sync::Arc};

#[cfg(feature = "bevy")]
use bevy_ecs::prelude::{Component, ReflectComponent};
#[cfg(feature = "bevy")]
use bevy_reflect::prelude::{Reflect, ReflectDeserialize, ReflectSerialize};
use serde::{Deserialize, Serialize};

use super::{forced::ForcedDrops, pity::Pity};
use crate::{
    FactValue, LootFacts, LootMemory, Symbol, model::owned::OwnedItems, support::hash::hash_text,
};

/// A name that is the same in every run, such as `"player-1"` or `"crypt/chest-3"`.
///
/// A player or a source with an id has its own random streams and kill counts, and is found again
/// in a save. All without an id share the world's streams and counts.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
#[cfg_attr(
    feature = "bevy",
    derive(Component, Reflect),
    type_path = "bevy_loot::state::actor",
    component(immutable),
    reflect(
        opaque,
        Component,
        Clone,
        Debug,
        PartialEq,
        Hash,
        Serialize,
        Deserialize
    )
)]
pub struct LootId(Arc<HashedName>);

/// Behind one pointer, because every event has several ids.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
struct HashedName {
    name: Box<str>,
    hash: u64,
}

impl LootId {
    /// Creates the id from its text.
    pub fn new(name: impl AsRef<str>) -> Self {
        Self(Arc::new(HashedName {
            name: name.as_ref().into(),
            hash: hash_text(name.as_ref()),
        }))
    }

    /// The id as text.
    pub fn as_str(&self) -> &str {
        &self.0.name
    }

    #[inline]
    pub(crate) fn stable_hash(&self) -> u64 {
        self.0.hash
    }
}

impl From<&str> for LootId {
    fn from(name: &str) -> Self {
        Self::new(name)
    }
}

impl From<String> for LootId {
    fn from(name: String) -> Self {
        Self::new(name)
    }
}

impl From<LootId> for String {
    fn from(id: LootId) -> Self {
        id.as_str().to_owned()
    }
}

impl fmt::Display for LootId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0.name)
    }
}

impl fmt::Debug for LootId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("LootId").field(&self.0.name).finish()
    }
}

/// Everything that a player, or a source such as a chest, keeps between kills.
///
/// During a roll it is part of an [`Actor`]. Stream positions and kill counts are in the
/// [`LootState`](crate::LootState), under the player's id.
// Code that copies, saves or compares this state destructures it without `..`. So after you add a
// field, the compiler lists the places to change.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PlayerState {
    /// The pity counters, if the player has any.
    pub pity: Option<Pity>,
    /// The owned items, if they are tracked.
    pub owned: Option<OwnedItems>,
    /// Drops that the next rolls must give.
    pub forced: ForcedDrops,
    /// The variables and decks.
    pub memory: LootMemory,
}

/// A player, or the source of a drop. The default has no id, no facts and no pity.
// `actor_format.rs` implements serde.
#[doc(alias = "participant")]
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Actor {
    /// Selects its streams and kill counts.
    pub id: Option<LootId>,
    /// Its facts.
    pub facts: LootFacts,
    /// Its counters. If neither the recipient nor the source has any, the plain weights and
    /// chances apply.
    pub pity: Option<Pity>,
    /// What it owns, if that is tracked.
    pub owned: Option<OwnedItems>,
    /// Drops that its next rolls must give.
    pub forced: ForcedDrops,
    /// Its variables and decks. A source's are used only in a kill without a killer.
    pub memory: LootMemory,
}

impl Actor {
    pub(crate) fn new(id: Option<LootId>, facts: LootFacts) -> Self {
        Self {
            id,
            facts,
            ..Self::default()
        }
    }

    /// A player with fresh pity counters.
    pub fn player() -> Self {
        Self::default().with_pity(Pity::default())
    }

    /// Sets [`id`](Self::id).
    #[must_use]
    pub fn with_id(self, id: impl Into<LootId>) -> Self {
        Self {
            id: Some(id.into()),
            ..self
        }
    }

    /// Sets one of the [`facts`](Self::facts).
    #[must_use]
    pub fn with_fact(self, name: impl Into<Symbol>, value: impl Into<FactValue>) -> Self {
        Self {
            facts: self.facts.with(name, value),
            ..self
        }
    }

    /// Sets [`pity`](Self::pity).
    #[must_use]
    pub fn with_pity(self, pity: Pity) -> Self {
        Self {
            pity: Some(pity),
            ..self
        }
    }

    /// Sets [`owned`](Self::owned).
    #[must_use]
    pub fn with_owned(self, owned: OwnedItems) -> Self {
        Self {
            owned: Some(owned),
            ..self
        }
    }

    /// Replaces everything that it keeps between kills.
    #[must_use]
    pub fn with_state(mut self, state: PlayerState) -> Self {
        self.set_state(state);
        self
    }

    /// A copy of everything that it keeps between kills.
    pub fn state(&self) -> PlayerState {
        self.clone().take_state()
    }

    /// Removes and returns everything that it keeps between kills. The id and the facts stay.
    #[inline]
    pub fn take_state(&mut self) -> PlayerState {
        let Self {
            id: _,
            facts: _,
            pity,
            owned,
            forced,
            memory,
        } = self;
        PlayerState {
            pity: pity.take(),
            owned: owned.take(),
            forced: std::mem::take(forced),
            memory: std::mem::take(memory),
        }
    }

    /// Replaces everything that it keeps between kills.
    #[inline]
    pub fn set_state(&mut self, state: PlayerState) {
        let PlayerState {
            pity,
            owned,
            forced,
            memory,
        } = state;
        self.pity = pity;
        self.owned = owned;
        self.forced = forced;
        self.memory = memory;
    }
}
