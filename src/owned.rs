//! The owned items of all players, whether this world or a database has them.

use bevy::ecs::system::SystemParam;
#[cfg(any(feature = "sqlite", feature = "postgres"))]
use bevy::prelude::ResMut;

use crate::{
    players::{CountChange, Players},
    run::StateKey,
};

#[derive(SystemParam)]
pub(crate) struct Counts<'w, 's> {
    pub(crate) players: Players<'w, 's>,
    #[cfg(any(feature = "sqlite", feature = "postgres"))]
    store: Option<ResMut<'w, crate::store::plugin::LootStore>>,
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

    /// Gives a player an item that no roll has counted for them.
    pub(crate) fn give(&mut self, player: &StateKey, change: CountChange) {
        self.change(player, change);
        let shared = self.counted_under(player);
        if shared != *player {
            self.change(&shared, change);
        }
    }
}
