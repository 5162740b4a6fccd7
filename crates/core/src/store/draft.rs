//! Results that a game may still edit.
//!
//! A transaction cannot wait for a frame. So such a result is committed as a draft, and a second
//! transaction stores the game's edits. Nobody is shown the drops before that, and only the first
//! edit of a draft counts.

use std::collections::BTreeMap;

use super::{
    client::{EachResult, Store},
    database::Reads,
    difference::merge_owned,
    error::StoreError,
    record::{Record, StoredRoll},
    request::{SHARED_ID, participants},
    snapshot::{self, RowKey, Snapshot},
};
use crate::{Actor, Encounter, LootId, Stack, support::collections::HashMap};

impl Store {
    /// Stores the stacks of each draft. Returns the results as they are now stored.
    pub(crate) fn settle(
        &mut self,
        drafts: &[StoredRoll],
    ) -> Result<EachResult<StoredRoll>, StoreError> {
        self.together_or_alone(drafts, &mut Self::settle_together)
    }

    fn settle_together(
        &mut self,
        drafts: &[StoredRoll],
    ) -> Result<EachResult<StoredRoll>, StoreError> {
        // These locks also make two servers take turns on one draft.
        let mut keys = BTreeMap::new();
        for draft in drafts {
            let encounter = &draft.encounter;
            let shared = encounter.player_id(0).is_none().then(|| &*SHARED_ID);
            let ids = participants(encounter).chain(shared);
            keys.extend(RowKey::by_text(ids.cloned().map(RowKey::Player)));
        }
        let counts_unclaimed = self.connection.config.counts_unclaimed;
        self.connection.run(|open| {
            let loaded = open.begin(&Reads {
                requests: drafts.iter().map(|draft| draft.request.as_str()).collect(),
                ..Reads::locking(keys.keys().map(String::as_str).collect())
            })?;
            let mut snapshot = Snapshot::load(&open.start, &keys, &loaded.state);
            let rows = loaded.rolls.iter().map(|row| (&row.request, row.clone()));
            let mut rows: HashMap<_, _> = rows.collect();
            let mut replaced = Vec::new();
            let settle = |draft: &StoredRoll| {
                let Some(row) = rows.get_mut(&draft.request) else {
                    return Err(StoreError::rejected("its result has been removed"));
                };
                let mut record = Record::read(row)?;
                if record.is_draft && row.is_pending {
                    if record.stacks != draft.stacks {
                        correct_owned(&mut snapshot, draft, &record.stacks, counts_unclaimed);
                    }
                    record.stacks.clone_from(&draft.stacks);
                    record.is_draft = false;
                    row.data = record.to_json();
                    replaced.push((row.request.clone(), row.data.clone()));
                }
                Ok(StoredRoll {
                    is_repeat: draft.is_repeat,
                    receipt: draft.receipt.clone(),
                    ..record.into_roll(row)
                })
            };
            let results = drafts.iter().map(settle).collect();
            let mut writes = snapshot.writes(&keys, &loaded.state, |_| true);
            writes.replaced = replaced;
            open.database.commit(&writes)?;
            Ok(results)
        })
    }
}

/// The players own what was `rolled`, and must own what the draft has now.
fn correct_owned(
    snapshot: &mut Snapshot,
    draft: &StoredRoll,
    rolled: &[Stack],
    counts_unclaimed: bool,
) {
    let size = draft.encounter.party_size();
    let collect = |stacks: &[Stack]| {
        let mut party = Encounter {
            players: vec![Actor::default().with_owned(Default::default()); size],
            ..Encounter::default()
        };
        snapshot::collect(&mut party, stacks, counts_unclaimed);
        party.players.into_iter().flat_map(|player| player.owned)
    };
    let changes = collect(rolled).zip(collect(&draft.stacks));
    for (index, (before, after)) in changes.enumerate() {
        if let Some(id) = owner(&draft.encounter, index)
            && let Some(owned) = &mut snapshot.player_mut(id).owned
        {
            merge_owned(owned, &before, &after);
        }
    }
}

/// The id whose owned items get the drops of a player.
fn owner(encounter: &Encounter, index: usize) -> Option<&LootId> {
    if encounter.players.is_empty() && encounter.source.owned.is_some() {
        return encounter.source.id.as_ref();
    }
    let shared = (index == 0).then(|| &*SHARED_ID);
    encounter.player_id(index).or(shared)
}
