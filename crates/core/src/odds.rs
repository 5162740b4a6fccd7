//! Exact odds, from the same compiled table that rolls.
//!
//! Start at [`Table::odds`](crate::Table::odds). Every figure is exact, or else it is marked as an
//! estimate and has an [`Interval`].
//!
//! # How the odds are computed
//!
//! Take a pet with a chance of 1/2 that is sure on the third draw, and a coin beside it:
//!
//! ```
//! # use bevy_loot_core as bevy_loot;
//! # use bevy_loot::{Encounter, Table};
//! let table = Table::parse("boss.loot.ron", r#"(
//!     pity: {"pet": (hard: 3)},
//!     drops: [(item: "pet", chance: "1/2", pity: "pet"), (item: "coin", chance: "1/4")],
//! )"#)?;
//! let odds = table.odds(&Encounter::solo());
//! assert!((odds.chance("pet") - 4.0 / 7.0).abs() < 1e-12);
//! assert_eq!((odds.wait("pet").mean, odds.wait("pet").worst), (1.75, Some(3)));
//! # Ok::<(), bevy_loot::Diagnostics>(())
//! ```
//!
//! 1. **Split the kill into parts** that share no counter, owned item or pool. The pet and the coin
//!    are two parts. Parts are independent, so each is solved alone.
//! 2. **Evaluate a part from one state.** A state is what a later rule or kill can read: here, the
//!    pet's misses. The ways that the rules can go are never listed. Only their sums are kept, for
//!    each state that they end in. From 0 misses, half of the ways drop the pet and end at 0, and
//!    half drop nothing and end at 1.
//! 3. **Repeat for every state that is found.** That gives a Markov chain:
//!
//!    | misses | drops the pet, and goes to 0 | drops nothing, and goes on |
//!    |---|---|---|
//!    | 0 | 1/2 | 1/2 |
//!    | 1 | 1/2 | 1/2 |
//!    | 2 | 1 | |
//!
//! 4. **The long run** is the chain's steady state. A player spends 4/7, 2/7 and 1/7 of their kills
//!    at 0, 1 and 2 misses, so the pet drops in 4/7 · 1/2 + 2/7 · 1/2 + 1/7 = 4/7 of kills.
//! 5. **A wait** follows only the ways that do not drop the item. After 0, 1, 2 and 3 kills, the
//!    shares 1, 1/2, 1/4 and 0 of players lack the pet. Their sum, 1.75, is the mean wait.
//!
//! Variables and decks are part of the state too. With them a chain can have states that are left
//! for good. An item that drops only in those has no long run, and gets the next kill's figures.
//!
//! These things keep the chains small:
//!
//! - Items that the table treats alike are counted, so a set of 300 has about 300 states, not 2³⁰⁰.
//! - A wait follows only the state that can affect its item. So does a figure, if its part is too large.
//! - If one draw is all the state of a part, its rules are evaluated once for each result of that draw,
//!   and the counters are solved as plain numbers.
//! - A pick that does not repeat its entries is an integral, and needs no state for each set of them.
//! - Values of a variable that no formula can tell apart are one state.
//! - A large deck is solved for one item at a time, with all other entries counted as one.
//! - `kills` and the clock are not part of a state. One chain serves each run of kills with the same odds.
//! - Sets and large amounts have formulas, and need no states.
//!
//! A part that still has more than [`STATE_BUDGET`] states is simulated.
//!
//! # What stays exact
//!
//! - Pity with any number of tiers. If one rule draws the counters and no variable or deck is
//!   involved, their misses may have about two million combinations. Beyond that, the higher tiers
//!   stay exact.
//! - A kill's chances in a pick that does not repeat itself, with any weights. With `exclusive` or
//!   `skip_owned`, the pick must run once in a kill, and no other rule may have its groups or items.
//! - Any other `skip_owned` and `unique_items` over hundreds of items that are alike: plain entries of
//!   one `pick`, with the same weight, rarity and amount. Each such group multiplies the states by its
//!   size, and each other item by 2.
//! - The wait for pieces of a `skip_owned` pick of plain items, with any weights.
//! - In a table without state, the wait for any amount of one item, and for a set of any size if each
//!   roll gives one piece at most.
//! - A deck of any size whose entries are sure to drop, or are `nothing`. Each entry with a `when`
//!   multiplies the states by its copies plus one. So does every entry if two picks share the deck, if
//!   it is behind a pity counter, or if the table has `skip_owned` or `unique_items`.
//! - A count that only rises, or only falls, by a constant, however far away its last value is.
//! - Formulas of `kills` and `clock`, and a party that draws in turn from one deck, variable or pool.
//! - A `real` that is scaled, shifted, clamped, rounded or compared, also by one other prop.
//!
//! Exact means right to one part in 10⁹. A wait ends when fewer than 1 in 10¹⁸ players are waiting, or
//! 1 in 10¹¹ if it takes much work. A guarantee that a formula of `kills` gives thousands of changes
//! after that is not found. If players can end up in different states for good, the long run is the
//! mean over all of them.

// Each group uses only those above it.
pub(crate) mod math;

pub(crate) mod asking;

pub(crate) mod kill;

pub(crate) mod waiting;

pub(crate) mod answers;

pub(crate) use self::{
    answers::matching::{MatchOdds, matching},
    asking::{
        filter::{SeenProp, StackFilter, path_inside},
        wanted::Need,
    },
};
pub use self::{
    answers::{
        diff::{Change, ChangeKind},
        figure::Figure,
        goals::{GoalResult, GoalStatus},
        meter::{PityMeter, PityMeters},
        pity::PityOdds,
        summary::{ItemSummary, OddsSummary},
        table_odds::Odds,
    },
    asking::{
        condition::{Condition, ConditionFact, ConditionValue},
        options::OddsOptions,
    },
    kill::figures::{ItemOdds, RarityOdds},
    math::{
        budget::{SIMULATED_KILLS, STATE_BUDGET},
        interval::Interval,
    },
    waiting::wait::Wait,
};
pub use crate::table::goal::{GoalBound, GoalSubject};
