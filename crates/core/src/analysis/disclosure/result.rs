//! What a disclosure says, as data.

use std::{collections::BTreeSet, ops::RangeInclusive};

use serde::Serialize;

use crate::{
    Diagnostics, Limit, Rarity, Symbol,
    odds::{Condition, Figure, StackFilter, answers::one_state::Situation},
    support::text::counted,
};

/// The result of [`disclosure`](super::disclosure()): one table, as players should see it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Disclosure {
    /// The table's name for players.
    pub name: String,
    /// The guarantees and limits, as sentences.
    pub terms: Vec<String>,
    /// Sentences about what the chances of `outcomes` and `rarities` are for.
    pub assumes: Vec<String>,
    /// Each item at each of its rarities and amounts. `hidden` items are included.
    pub outcomes: Vec<DisclosedReward>,
    /// The rarities that have several items.
    pub rarities: Vec<DisclosedRarity>,
    /// The chances of the next roll, in each situation in which they differ. Then those of props.
    pub sections: Vec<DisclosedSection>,
    /// The pity counters, by draws. `sections` has them by rolls.
    pub counters: Vec<DisclosedCounter>,
    /// All of it as finished text, in reading order.
    #[serde(skip)]
    pub page: Vec<DisclosurePart>,
    /// The names and labels from the files that it shows, for a translator.
    #[serde(skip)]
    pub names: BTreeSet<String>,
    /// The items that it shows in words made from their ids, since nothing gives them a name.
    #[serde(skip)]
    pub unnamed: BTreeSet<crate::ItemId>,
    /// What its author should know before publishing it. They are not for players.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

/// One item at one rarity and range of amounts.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct DisclosedReward {
    /// The item's `name`, or else its id.
    pub item: String,
    /// What players read: its translated name, or words made from its id.
    pub name: String,
    /// Its rarity.
    pub rarity: Option<Rarity>,
    /// The smallest and largest stack.
    pub amount: RangeInclusive<u64>,
    /// The long-run chance of at least one in a roll. `None` if no exact one holds for all players.
    pub chance: Option<f64>,
    /// If earlier rolls change the table's odds: the chance on a new player's first roll.
    pub first_chance: Option<f64>,
    /// Always true, since a disclosure has no estimates.
    pub exact: bool,
    /// If a new player cannot get it: a situation in which it drops.
    pub when: Option<String>,
    /// The conditions of its rules, as data.
    pub condition: Option<Condition>,
    /// The stacks that it is about.
    #[serde(skip)]
    pub stacks: StackFilter,
    #[serde(skip)]
    pub(super) amount_words: AmountWords,
}

/// All the items of one rarity together.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct DisclosedRarity {
    /// The rarity.
    pub rarity: Rarity,
    /// As [`DisclosedReward::chance`].
    pub chance: Option<f64>,
    /// As [`DisclosedReward::first_chance`].
    pub first_chance: Option<f64>,
}

/// How some chances differ between situations, or the odds of some items' props.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct DisclosedSection {
    /// Its heading.
    pub title: String,
    /// Sentences that explain its cases.
    pub terms: Vec<String>,
    /// The situations.
    pub cases: Vec<DisclosedCase>,
}

/// The chances in one situation.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct DisclosedCase {
    /// The situation in words, such as `on pull 200 of every 200`. Empty if there is only one.
    pub when: String,
    /// The chances.
    pub chances: Vec<DisclosedChance>,
    /// A player who is in this situation.
    #[serde(skip)]
    pub situation: Situation,
}

/// One published figure.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct DisclosedChance {
    /// The reward, or the value of a prop.
    pub name: String,
    /// The smallest and largest stack, if it is about one item that can drop.
    pub amount: Option<RangeInclusive<u64>>,
    /// The chance that the next roll has one of `stacks`. For a prop, their share of `among`.
    pub chance: f64,
    /// The stacks that it is about.
    #[serde(skip)]
    pub stacks: StackFilter,
    /// For a prop: the stacks that could have it.
    #[serde(skip)]
    pub among: Option<StackFilter>,
    /// Set if only the stacks count that a hit of this counter gave.
    #[serde(skip)]
    pub counter: Option<Symbol>,
    #[serde(skip)]
    pub(super) amount_words: AmountWords,
}

/// How much of a reward comes, in words.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct AmountWords {
    /// The size of one stack.
    pub(super) stack: String,
    /// If several stacks can come: the mean amount of a roll.
    pub(super) mean: Option<String>,
}

/// One pity counter.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct DisclosedCounter {
    /// The counter's name.
    pub name: Symbol,
    /// What players read: the rewards that it is for.
    pub title: String,
    /// The counter's own chance on each draw, for up to 1,000 different chances.
    pub steps: Vec<PityStep>,
    /// Sentences about its guarantees, and when the count restarts.
    pub terms: Vec<String>,
}

/// Consecutive draws that have the same chance of a hit.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct PityStep {
    /// The first draw, counted from 1.
    pub first: u64,
    /// The last draw. `None` if all later draws have this chance too.
    pub last: Option<u64>,
    /// The chance.
    pub chance: f64,
}

/// A piece of a [`Disclosure::page`]. Its text is not escaped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DisclosurePart {
    /// A heading below the table's name.
    Heading(String),
    /// A paragraph.
    Text(String),
    /// A table. Its first column names the row, and the others are figures.
    Table {
        /// The headings.
        columns: Vec<String>,
        /// A cell for each column.
        rows: Vec<Vec<String>>,
    },
}

/// Why [`disclosure`](super::disclosure()) refused.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DisclosureError {
    /// Some chances of a next roll are only estimates.
    #[error(transparent)]
    Imprecise(ImpreciseDisclosure),
    /// These rules cannot be put into words, and need a `label`.
    #[error(transparent)]
    Unworded(Diagnostics),
}

/// The chances that cannot be computed exactly.
#[derive(Clone, Debug, PartialEq, Serialize, thiserror::Error)]
#[error("{} cannot be given to four significant figures", counted(.figures.len(), "chance"))]
#[non_exhaustive]
pub struct ImpreciseDisclosure {
    /// Each item that has such a figure, with the figure.
    pub figures: Vec<(String, Figure)>,
    /// A limit that kills exceed, if that is why the figures are estimates.
    #[serde(skip)]
    pub cut_short: Option<Limit>,
}
