//! Makes in the stored state of a player the change that a game made in its copy.
//!
//! The copy may be behind, since this server or another may have rolled meanwhile. So only the
//! counters, items, drops, variables and decks that the game changed are touched.

use crate::{
    LootId, LootMemory, LootState, Pity, Seed,
    memory::MemoryKey,
    state::{ForcedDrops, OwnedItems, PlayerState},
};

/// What a game can change of a player.
#[derive(Clone, Default)]
pub struct PlayerCopy {
    /// The components.
    pub state: PlayerState,
    /// The player's own seed.
    pub seed: Option<Seed>,
}

/// A copy before and after a game changed it.
#[derive(Clone)]
pub struct Difference {
    before: PlayerCopy,
    after: PlayerCopy,
    /// Whether the copy had been filled from the database.
    is_loaded: bool,
}

impl Difference {
    /// `None` if nothing has changed.
    pub fn between(before: PlayerCopy, after: PlayerCopy, is_loaded: bool) -> Option<Self> {
        if before.state == after.state && before.seed == after.seed {
            return None;
        }
        let mut merged = before.state.clone();
        merge(&mut merged, &before.state, &after.state);
        (merged != before.state || before.seed != after.seed).then_some(Self {
            before,
            after,
            is_loaded,
        })
    }

    /// `run` has the player's seed and streams.
    pub fn apply(&self, id: &LootId, state: &mut PlayerState, run: &mut LootState) {
        let mut before = self.before.state.clone();
        // A game that fills an empty copy from its inventory must not double the counts at each login.
        if let (false, Some(stored), Some(after)) =
            (self.is_loaded, &state.owned, &self.after.state.owned)
        {
            let known = before.owned.get_or_insert_default();
            for (item, count) in after.counts() {
                known.add(
                    item,
                    count
                        .min(stored.count(item))
                        .saturating_sub(known.count(item)),
                );
            }
        }
        merge(state, &before, &self.after.state);
        if self.before.seed != self.after.seed {
            run.set_player_seed(id, self.after.seed.clone());
        }
    }
}

fn merge(stored: &mut PlayerState, before: &PlayerState, after: &PlayerState) {
    let PlayerState {
        pity,
        owned,
        forced,
        memory,
    } = stored;
    // A player without `Pity` keeps the counters for later.
    let old_pity = before.pity.clone().unwrap_or_default();
    if let Some(new) = after.pity.as_ref().filter(|new| **new != old_pity) {
        merge_pity(pity.get_or_insert_default(), &old_pity, new);
    }
    let [old, new] = [before, after].map(|state| state.owned.clone().unwrap_or_default());
    if old != new {
        merge_owned(owned.get_or_insert_default(), &old, &new);
    }
    merge_forced(forced, &before.forced, &after.forced);
    merge_memory(memory, &before.memory, &after.memory);
}

fn merge_pity(stored: &mut Pity, before: &Pity, after: &Pity) {
    if stored == before {
        return stored.clone_from(after);
    }
    for (counter, _) in before.iter().chain(after.iter()) {
        if before.misses(counter) != after.misses(counter) {
            stored.set_misses(counter, after.misses(counter));
        }
        if before.owes_featured(counter) != after.owes_featured(counter) {
            stored.set_owes_featured(counter, after.owes_featured(counter));
        }
    }
}

pub(super) fn merge_owned(stored: &mut OwnedItems, before: &OwnedItems, after: &OwnedItems) {
    for (item, count) in before.counts() {
        stored.subtract(item, count.saturating_sub(after.count(item)));
    }
    for (item, count) in after.counts() {
        stored.add(item, count.saturating_sub(before.count(item)));
    }
}

fn merge_forced(stored: &mut ForcedDrops, before: &ForcedDrops, after: &ForcedDrops) {
    if stored == before {
        return stored.clone_from(after);
    }
    let mut kept: Vec<_> = stored.iter().collect();
    let mut added: Vec<_> = after.iter().collect();
    for drop in before.iter() {
        if let Some(index) = added.iter().position(|one| *one == drop) {
            added.remove(index);
        } else if let Some(index) = kept.iter().position(|one| *one == drop) {
            kept.remove(index);
        }
    }
    *stored = kept.into_iter().chain(added).cloned().collect();
}

fn merge_memory(stored: &mut LootMemory, before: &LootMemory, after: &LootMemory) {
    if stored == before {
        return stored.clone_from(after);
    }
    let only = |memory: &LootMemory, key: MemoryKey| memory.filtered(|other| other == key);
    let has_changed = |key| only(before, key) != only(after, key);
    *stored = stored.filtered(|key| !has_changed(key));
    stored.merge(after.filtered(has_changed));
}
