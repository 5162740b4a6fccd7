//! Finds the tables that the game has started to load without telling the plugin.
//!
//! Bevy sends no event when a load starts, and does not list its loads. It does answer for a given
//! id, and ids are predictable: a slot that counts up from 0, and a generation that grows by one
//! when the slot is reused. Bevy does not promise this layout, so a test pins it. A wrong guess is
//! only an id that the server does not know.

use bevy::{asset::AssetIndex, prelude::*};

use super::asset::DropTable;

/// How many slots to try after the last known one. Tables that were built in code in this frame
/// take slots too.
const NEW_SLOTS: u64 = 1024;

/// The latest generation that was seen in each slot of `Assets<DropTable>`.
#[derive(Default)]
pub(super) struct AssetSlots(Vec<u64>);

impl AssetSlots {
    pub(super) fn record(&mut self, id: AssetId<DropTable>) {
        let AssetId::Index { index, .. } = id else {
            return;
        };
        let bits = index.to_bits();
        let (generation, slot) = (bits >> 32, bits as u32 as usize);
        if slot >= self.0.len() {
            self.0.resize(slot + 1, 0);
        }
        self.0[slot] = self.0[slot].max(generation);
    }

    /// The ids that are in use, and those that Bevy gives out next. A slot can be one generation
    /// further than was seen, because Bevy frees it before it sends the events.
    pub(super) fn possible_ids(&self) -> impl Iterator<Item = AssetId<DropTable>> {
        let known = (0..)
            .zip(&self.0)
            .flat_map(|(slot, &seen)| [id(slot, seen), id(slot, seen + 1), id(slot, seen + 2)]);
        let first_new = self.0.len() as u64;
        let new = (first_new..first_new + NEW_SLOTS).flat_map(|slot| [id(slot, 0), id(slot, 1)]);
        known.chain(new)
    }
}

fn id(slot: u64, generation: u64) -> AssetId<DropTable> {
    AssetIndex::from_bits((generation << 32) | slot).into()
}
