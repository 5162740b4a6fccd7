//! The drops of players who have no entity.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::pending::StateKey;
use crate::state::UndeliveredDrops;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "Vec<UndeliveredDrops>", into = "Vec<UndeliveredDrops>")]
pub(crate) struct Mailbox {
    by_recipient: BTreeMap<StateKey, Vec<UndeliveredDrops>>,
    /// The recipients who may have an entity now.
    pub(crate) to_check: Vec<StateKey>,
}

impl Mailbox {
    pub(crate) fn add(&mut self, drops: UndeliveredDrops) {
        let key = StateKey::from_saved(drops.recipient.clone());
        self.to_check.push(key.clone());
        self.by_recipient.entry(key).or_default().push(drops);
    }

    pub(crate) fn get(&self, key: &StateKey) -> &[UndeliveredDrops] {
        self.by_recipient.get(key).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn take(&mut self, key: &StateKey) -> Vec<UndeliveredDrops> {
        self.by_recipient.remove(key).unwrap_or_default()
    }
}

impl From<Vec<UndeliveredDrops>> for Mailbox {
    fn from(all: Vec<UndeliveredDrops>) -> Self {
        let mut mailbox = Self::default();
        for drops in all {
            mailbox.add(drops);
        }
        mailbox
    }
}

impl From<Mailbox> for Vec<UndeliveredDrops> {
    fn from(mailbox: Mailbox) -> Self {
        mailbox.by_recipient.into_values().flatten().collect()
    }
}
