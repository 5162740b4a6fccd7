//! The owned items of all players, whether this world or a database has them.

use bevy::{ecs::system::SystemParam, prelude::*};

use crate::{
    players::{CountChange, Players},
    run::StateKey,
};

#[derive(SystemParam)]
pub(crate) struct Counts<'w, 's> {
    pub(crate) players: Players<'w, 's>,
    #[cfg(any(feature = "sqlite", feature = "postgres"))]
    pub(crate) store: Option<ResMut<'w, crate::store::plugin::LootStore>>,
}

impl Counts<'_, '_> {
    /// Whether a database has the items of `key`, and this world has no copy of them.
    pub(crate) fn is_elsewhere(&self, key: &StateKey) -> bool {
        #[cfg(any(feature = "sqlite", feature = "postgres"))]
        if let (Some(store), Some(id)) = (&self.store, key.to_saved()) {
            let has_place = *key == StateKey::Nobody || self.players.holder(key).is_some();
            return !has_place || !store.has_loaded(&id);
        }
        let _ = key;
        false
    }

    /// Whether this world's copy of the items of `key` is missing, or lacks a change.
    pub(crate) fn is_outdated(&self, key: &StateKey) -> bool {
        #[cfg(any(feature = "sqlite", feature = "postgres"))]
        if let (Some(store), Some(id)) = (&self.store, key.to_saved())
            && store.awaits_counts(&id)
        {
            return true;
        }
        self.is_elsewhere(key)
    }

    /// Where the rolls of a player count their items. In a database, all without an id share one state.
    pub(crate) fn counted_under(&self, player: &StateKey) -> StateKey {
        #[cfg(any(feature = "sqlite", feature = "postgres"))]
        if self.store.is_some() && player.id().is_none() {
            return StateKey::Nobody;
        }
        player.clone()
    }

    pub(crate) fn change(&mut self, key: &StateKey, change: CountChange) {
        #[cfg(any(feature = "sqlite", feature = "postgres"))]
        if self.is_elsewhere(key)
            && let (Some(store), Some(id)) = (&mut self.store, key.to_saved())
        {
            return store.change_count(id, change);
        }
        self.players.change_count(key, change);
    }

    /// Returns the key of the player. It does nothing for one that is not spawned yet, whose id is unknown.
    pub(crate) fn give_to_entity(
        &mut self,
        player: Entity,
        change: CountChange,
    ) -> Option<StateKey> {
        let players = &self.players;
        let key = match players.holder(&StateKey::Entity(player)) {
            Some(_) => players.index.key(player),
            None => players
                .run
                .despawned
                .get(&player)?
                .participant
                .key
                .clone()?,
        };
        self.give(&key, change);
        Some(key)
    }

    /// Gives a player an item that no roll has counted for them.
    pub(crate) fn give(&mut self, player: &StateKey, change: CountChange) {
        self.change(player, change);
        let shared = self.counted_under(player);
        if shared != *player {
            self.change(&shared, change);
        }
    }
}
