//! A change of one owned item that the plugin makes itself.

use super::state::{Changes, Players};
use crate::{ItemId, run::StateKey, state::OwnedItems};

#[derive(Clone, Copy)]
pub(crate) enum CountChange {
    /// Also for a player who does not track owned items yet.
    Add(ItemId, u64),
    AddIfTracked(ItemId, u64),
    #[cfg(feature = "pickups")]
    Subtract(ItemId, u64),
}

impl CountChange {
    fn edit(self, owned: &mut OwnedItems) {
        match self {
            Self::Add(item, amount) | Self::AddIfTracked(item, amount) => owned.add(item, amount),
            #[cfg(feature = "pickups")]
            Self::Subtract(item, amount) => _ = owned.subtract(item, amount),
        }
    }

    #[cfg(any(feature = "sqlite", feature = "postgres"))]
    pub(crate) fn apply(self, owned: &mut Option<OwnedItems>) {
        if let Self::Add(..) = self {
            owned.get_or_insert_default();
        }
        if let Some(owned) = owned {
            self.edit(owned);
        }
    }
}

impl Players<'_, '_> {
    pub(crate) fn change_count(&mut self, key: &StateKey, change: CountChange) {
        let place = self.place_of_key(key);
        if let CountChange::Add(..) = change {
            self.edit(&place, Changes::default(), |actor| {
                _ = actor.owned.get_or_insert_default()
            });
        }
        self.edit_owned(place, |owned| change.edit(owned));
    }
}
