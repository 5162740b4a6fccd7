//! The events of a roll.

use std::sync::Arc;

use bevy::prelude::*;

use crate::{
    Diagnostics, ItemId, Limit, LootFacts, Rarity, Stack, TableId,
    diagnostic::TablePath,
    roll::{PityDraw, Props, Receipt},
    state::Occasion,
};

/// One stack dropped.
///
/// Read it with a `MessageReader` to handle many in one system, or observe it to react immediately
/// or for one source. It carries all its context, because the source may be despawned. It does not
/// propagate.
#[doc(alias = "ItemDropped", alias = "LootDrop")]
#[derive(EntityEvent, Message, Reflect, Clone, Debug, PartialEq)]
#[reflect(Clone, Debug, PartialEq)]
#[type_path = "bevy_loot::plugin::events"]
#[non_exhaustive]
pub struct DropEvent {
    /// The entity that died or was opened. For an opening without a source, this is the opener, or
    /// else a placeholder.
    #[event_target]
    pub source: Entity,
    /// The player who made the kill, after following [`LootOwner`](crate::plugin::LootOwner).
    pub killer: Option<Entity>,
    /// The player who gets it: the killer, or a party member for an `each_player` rule.
    pub recipient: Option<Entity>,
    /// The root table.
    pub table: TablePath,
    /// The id of that table in streams and saves.
    pub table_id: TableId,
    /// The number of the roll in the run. All stacks of one kill have the same number.
    pub roll: u64,
    /// Whether this was a death or an opening.
    pub occasion: Occasion,
    /// The item.
    pub item: ItemId,
    /// The amount, which is at least 1.
    pub amount: u64,
    /// The rarity, if the table gives one.
    pub rarity: Option<Rarity>,
    /// The props.
    pub props: Props,
    /// The position of the source in world space, or zero if it had no transform.
    pub position: Vec3,
    /// The counter and the draw, if this was a pity hit.
    pub pity: Option<PityDraw>,
    /// Whether a `hidden` rule dropped it.
    pub hidden: bool,
    /// Whether a global rule of an overlay dropped it.
    pub global: bool,
}

/// A death or an opening has been rolled.
///
/// It comes after its [`DropEvent`]s, and also when nothing dropped or the table failed to load.
#[derive(EntityEvent, Message, Clone, Debug)]
#[non_exhaustive]
pub struct LootRolled {
    /// See [`DropEvent::source`].
    #[event_target]
    pub source: Entity,
    /// The player who made the kill.
    pub killer: Option<Entity>,
    /// The other participants.
    pub party: Vec<Entity>,
    /// The root table, or `None` if the handle or the bag has no table.
    pub table: Option<TablePath>,
    /// The number of the roll in the run, or `None` if the table failed to load.
    pub roll: Option<u64>,
    /// Whether this was a death or an opening.
    pub occasion: Occasion,
    /// The position of the source.
    pub position: Vec3,
    /// The facts that the source had.
    pub source_facts: LootFacts,
    /// The number of stacks that dropped.
    pub stacks: usize,
    /// The table's errors, if it has no good version and so was not rolled.
    pub error: Option<Diagnostics>,
    /// The limit that the roll exceeded because of a formula, if any.
    pub cut_short: Option<Limit>,
    /// The explanation of the roll, if
    /// [`LootSettings::receipts`](crate::plugin::LootSettings::receipts) is on.
    pub receipt: Option<Arc<Receipt>>,
}

/// The drops of a roll, before their events are sent. An observer may change, add or remove stacks.
///
/// The odds and the playtest log do not include such changes. Pity and stock are already updated.
#[doc(alias = "ModifyLoot", alias = "LootModifier")]
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct BeforeDrops {
    /// See [`DropEvent::source`].
    #[event_target]
    pub source: Entity,
    /// The player who made the kill.
    pub killer: Option<Entity>,
    /// The root table.
    pub table: TablePath,
    /// Whether this is a death or an opening.
    pub occasion: Occasion,
    /// The stacks that will drop. A stack whose amount is set to 0 is removed.
    pub stacks: Vec<Stack>,
}
