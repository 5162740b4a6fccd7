//! Whether a table is rolled for a death, an opening or a reroll.

use serde::{Deserialize, Serialize};

/// Why a table is rolled.
#[doc(alias = "trigger", alias = "cause")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
// Scenes store the type path, so it must not follow this file.
#[cfg_attr(
    feature = "bevy",
    derive(bevy_reflect::Reflect),
    type_path = "bevy_loot::state::encounter"
)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Occasion {
    /// Something died. The overlays' global rules run first.
    #[default]
    Death,
    /// A bag or a chest was opened, or offers were drawn. Global rules do not run.
    Opening,
    /// Offers were drawn again. It is an opening that does not count toward `kills`, and that
    /// neither uses nor changes pity: it has the plain chances. If it used the counters without
    /// changing them, a player one draw short of a guarantee would get the prize on every reroll.
    /// It reads variables and decks, and its changes to them are undone.
    Reroll,
    /// A player took an offer that was rolled earlier. Only the event of that drop has this.
    Offer,
}
