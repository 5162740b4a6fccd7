//! What is true of many kills of one table.

use super::table_odds::Odds;
use crate::plan::Plan;

impl Odds {
    /// The player of these odds, who kills their table again and again.
    pub(crate) fn plan(&self) -> Plan {
        self.question().plan()
    }

    /// Whether every kill has these same odds whatever came before, while stock lasts.
    pub(crate) fn are_kills_alike(&self) -> bool {
        let reads = self.table().dependencies();
        self.pity.is_empty()
            && !reads.kills
            && !reads.owned
            && !reads.custom_code
            && !reads.has_memory()
    }
}
