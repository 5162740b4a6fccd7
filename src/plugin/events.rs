//! What the plugin tells a game.

use std::sync::Arc;

use bevy::prelude::*;

use crate::{
    Diagnostic, Diagnostics, ItemId, Limit, LootFacts, Rarity, Stack, Table, TableId,
    diagnostic::TablePath,
    odds::{Change, GoalResult},
    roll::{PityDraw, Props, Receipt},
    state::Occasion,
};

/// One stack dropped.
///
/// Read it with a `MessageReader` to handle many in one system, or observe it to react at once or on one source. It
/// stands alone, since the source may be gone, and it does not propagate.
#[doc(alias = "ItemDropped", alias = "LootDrop")]
#[derive(EntityEvent, Message, Reflect, Clone, Debug, PartialEq)]
#[reflect(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct DropEvent {
    /// What died or was opened. For an opening with no source it is the opener, or else a placeholder.
    #[event_target]
    pub source: Entity,
    /// The player who made the kill, after following [`LootOwner`](super::LootOwner).
    pub killer: Option<Entity>,
    /// Who gets it: the killer, or a member of the party under `each_player`.
    pub recipient: Option<Entity>,
    /// The root table.
    pub table: TablePath,
    /// What streams and saves call that table.
    pub table_id: TableId,
    /// The roll's number in the run. The stacks of one kill share it.
    pub roll: u64,
    /// A death or an opening.
    pub occasion: Occasion,
    /// The item.
    pub item: ItemId,
    /// How many: at least 1.
    pub amount: u64,
    /// Its rarity, if the table gives one.
    pub rarity: Option<Rarity>,
    /// Its props.
    pub props: Props,
    /// Where the source was, in world space. Zero if it had no transform.
    pub position: Vec3,
    /// The counter and the draw that gave it, if it was a pity hit.
    pub pity: Option<PityDraw>,
    /// Whether a `hidden` rule dropped it.
    pub hidden: bool,
    /// Whether an overlay's global rule dropped it.
    pub global: bool,
}

/// A death or an opening is done. It comes after its [`DropEvent`]s, also when nothing dropped or the table failed.
#[derive(EntityEvent, Message, Clone, Debug)]
#[non_exhaustive]
pub struct LootRolled {
    /// As in [`DropEvent::source`].
    #[event_target]
    pub source: Entity,
    /// The player who made the kill.
    pub killer: Option<Entity>,
    /// The other participants.
    pub party: Vec<Entity>,
    /// The root table. `None` if the handle or the bag named none.
    pub table: Option<TablePath>,
    /// The roll's number in the run. `None` if it failed.
    pub roll: Option<u64>,
    /// A death or an opening.
    pub occasion: Occasion,
    /// Where the source was.
    pub position: Vec3,
    /// The facts that the source had.
    pub source_facts: LootFacts,
    /// How many stacks dropped.
    pub stacks: usize,
    /// Why nothing was rolled, if the table has never been good.
    pub error: Option<Diagnostics>,
    /// The limit that a formula made the roll pass, if one did.
    pub cut_short: Option<Limit>,
    /// The explanation, if [`LootSettings::receipts`](super::LootSettings::receipts) is on.
    pub receipt: Option<Arc<Receipt>>,
}

/// A roll's drops, before their events go out. An observer may change, add or remove stacks.
///
/// The odds and the playtest log know nothing of such changes, and pity and stock have already moved.
#[doc(alias = "ModifyLoot", alias = "LootModifier")]
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct BeforeDrops {
    /// As in [`DropEvent::source`].
    #[event_target]
    pub source: Entity,
    /// The player who made the kill.
    pub killer: Option<Entity>,
    /// The root table.
    pub table: TablePath,
    /// A death or an opening.
    pub occasion: Occasion,
    /// What is about to drop. A stack whose amount is set to 0 does not.
    pub stacks: Vec<Stack>,
}

/// A table went live, for the first time or after a save of its file or of one that it needs.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct TableLoaded {
    /// The version that rolls from now on.
    pub table: Table,
    /// The version before it.
    pub replaced: Option<Table>,
}

/// An error, warning or note in a file. Each is sent and logged once; [`Loot::errors`](super::Loot::errors) has those that stand.
#[derive(Message, Clone, Debug, Deref)]
pub struct TableDiagnostic(pub Diagnostic);

/// What a reload did to a table's odds, and how its goals stand. A first load has one only if the table has goals.
///
/// It is worked out off the main thread, for one player with default facts, and so follows [`TableLoaded`] by some frames.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct TableReport {
    /// The version that was measured.
    pub table: Table,
    /// Whether it replaced another.
    pub is_reload: bool,
    /// The figures that moved.
    pub changes: Vec<Change>,
    /// Every goal, met or missed.
    pub goals: Vec<GoalResult>,
}
