//! The events of a roll.

use std::sync::Arc;

use bevy::{ecs::entity::MapEntities, prelude::*};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    Diagnostics, ItemError, ItemId, Limit, LootFacts, LootId, Rarity, Stack, TableId,
    format::TablePath,
    roll::{PityDraw, Props, Receipt},
    run::{Participant, PendingRoll},
    state::{Assignment, Occasion},
};

/// One stack dropped.
///
/// Observe it, for all sources or for one. A `MessageReader` handles many drops faster: put its system
/// in the plugin's schedule, after [`LootSystems::Roll`](crate::plugin::LootSystems::Roll).
/// It carries all its context, because the source may be despawned. It does not
/// propagate.
///
/// It can be sent to a client with serde. The source is often despawned by then, so use the
/// [`LootId`]s if your networking crate refuses an entity that it cannot map.
///
/// Bevy's remote protocol can watch it. A release build without `hot_reload`, `inspector` or Bevy's
/// `reflect_auto_register` must first call `register_type` for the loot events.
#[doc(alias = "ItemDropped", alias = "LootDrop")]
#[derive(EntityEvent, Message, Reflect, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[reflect(Event, Clone, Debug, PartialEq)]
#[type_path = "bevy_loot::plugin::events"]
#[non_exhaustive]
pub struct DropEvent {
    /// The entity that died or was opened. For an opening without a source, this is the opener, or
    /// else a placeholder.
    #[event_target]
    pub source: Entity,
    /// The player who made the kill, after following [`LootOwner`](crate::plugin::LootOwner).
    pub killer: Option<Entity>,
    /// The player who gets it: the killer, or a party member for an `each_player` rule or an
    /// [`Assignment`]. It is `None` for a kill by nobody, and for an unclaimed drop.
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
    /// The id of the source, if it has one.
    #[reflect(default)]
    pub source_id: Option<LootId>,
    /// The id of the killer, if it has one.
    #[reflect(default)]
    pub killer_id: Option<LootId>,
    /// The id of the recipient, if it has one.
    #[reflect(default)]
    pub recipient_id: Option<LootId>,
    /// With a database, the id of the request that rolled it. All stacks of one kill have the same id.
    #[serde(default)]
    #[reflect(default)]
    pub request: Option<String>,
}

impl DropEvent {
    /// Creates an event for a test, with no table and no recipient. Set other fields directly.
    pub fn new(source: Entity, item: impl Into<ItemId>, amount: u64) -> Self {
        let stack = Stack::new(item, amount);
        Self::of(&LootRolled::new(source), "".into(), stack, None, None)
    }

    /// The drop as a value of the game's type. See [`Stack::to_item`].
    pub fn to_item<T: DeserializeOwned>(&self) -> Result<T, ItemError> {
        let mut stack = Stack::new(self.item, self.amount);
        stack.props = self.props.clone();
        stack.to_item()
    }

    /// One stack of `roll`.
    #[inline]
    pub(crate) fn of(
        roll: &LootRolled,
        table_id: TableId,
        stack: Stack,
        recipient: Option<Entity>,
        recipient_id: Option<LootId>,
    ) -> Self {
        Self {
            source: roll.source,
            killer: roll.killer,
            recipient,
            table: roll.table.unwrap_or_else(|| "".into()),
            table_id,
            roll: roll.roll.unwrap_or(0),
            occasion: roll.occasion,
            item: stack.item,
            amount: stack.amount,
            rarity: stack.rarity,
            props: stack.props,
            position: roll.position,
            pity: stack.pity,
            hidden: stack.hidden,
            global: stack.global,
            source_id: roll.source_id.clone(),
            killer_id: roll.killer_id.clone(),
            recipient_id,
            request: roll.request.clone(),
        }
    }
}

impl MapEntities for DropEvent {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        map_source(&mut self.source, mapper);
        self.killer.map_entities(mapper);
        self.recipient.map_entities(mapper);
    }
}

/// A death or an opening has been rolled.
///
/// It comes after its [`DropEvent`]s, and also when nothing dropped or the table failed to load.
///
/// Serde and reflection leave out `error` and `receipt`, because those can show hidden rules.
#[derive(EntityEvent, Message, Reflect, Serialize, Deserialize, Clone, Debug)]
#[reflect(Event, Clone, Debug)]
#[type_path = "bevy_loot::plugin::events"]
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
    #[serde(skip)]
    #[reflect(ignore)]
    pub error: Option<Diagnostics>,
    /// The limit that the roll exceeded because of a formula, if any.
    pub cut_short: Option<Limit>,
    /// The explanation of the roll, if
    /// [`LootSettings::receipts`](crate::plugin::LootSettings::receipts) is on.
    #[serde(skip)]
    #[reflect(ignore)]
    pub receipt: Option<Arc<Receipt>>,
    /// The tables that were rolled together with `table`.
    pub extra_tables: Vec<TablePath>,
    /// How the killer's drops were shared.
    pub assignment: Assignment,
    /// The id of the source, if it has one.
    pub source_id: Option<LootId>,
    /// The id of the killer, if it has one.
    pub killer_id: Option<LootId>,
    /// The ids of the other participants that have one.
    pub party_ids: Vec<LootId>,
    /// See [`DropEvent::request`].
    #[serde(default)]
    #[reflect(default)]
    pub request: Option<String>,
}

impl LootRolled {
    /// Creates an event for a test, with no table and no drops. Set other fields directly.
    #[inline]
    pub fn new(source: Entity) -> Self {
        Self {
            source,
            killer: None,
            party: Vec::new(),
            table: None,
            roll: None,
            occasion: Occasion::Death,
            position: Vec3::ZERO,
            source_facts: default(),
            stacks: 0,
            error: None,
            cut_short: None,
            receipt: None,
            extra_tables: Vec::new(),
            assignment: default(),
            source_id: None,
            killer_id: None,
            party_ids: Vec::new(),
            request: None,
        }
    }

    /// The event of a roll that has dropped nothing yet.
    #[inline(always)]
    pub(crate) fn of(pending: &PendingRoll, table: Option<TablePath>) -> Self {
        let mut event = Self::new(pending.target());
        event.source_id = pending.source.id().cloned();
        event.killer = pending.killer();
        event.killer_id = pending.killer_id();
        event.table = table;
        event.occasion = pending.occasion;
        event.assignment = pending.assignment;
        event.position = pending.position;
        event.source_facts = pending.source.facts.clone();
        if let [_, party @ ..] = &pending.players[..]
            && !party.is_empty()
        {
            event.party = party.iter().filter_map(|player| player.entity).collect();
            event.party_ids = party.iter().filter_map(Participant::id).cloned().collect();
        }
        event
    }
}

impl MapEntities for LootRolled {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        map_source(&mut self.source, mapper);
        self.killer.map_entities(mapper);
        self.party.map_entities(mapper);
    }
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
    /// All players of the roll, starting with the killer. [`Stack::player`] is an index into this
    /// list, so an observer can give a stack to another player. A player has no entity if it is in
    /// another world, or has not been spawned since a load.
    pub participants: Vec<Option<Entity>>,
}

/// The answer to [`request_offers`](crate::plugin::LootCommandsExt::request_offers).
///
/// Serde and reflection leave out `error`, because it can show hidden rules.
#[derive(EntityEvent, Message, Reflect, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[reflect(Event, Clone, Debug, PartialEq)]
#[type_path = "bevy_loot::plugin::events"]
#[non_exhaustive]
pub struct OffersRolled {
    /// The source of the opening, such as a shop. Without one it is the player, or else a placeholder.
    #[event_target]
    pub source: Entity,
    /// The player that the offers are for.
    pub player: Option<Entity>,
    /// The id of that player, if it has one.
    pub player_id: Option<LootId>,
    /// The table, or `None` if the handle or the bag has no table.
    pub table: Option<TablePath>,
    /// The offers.
    pub stacks: Vec<Stack>,
    /// The table's errors, if it has no good version and so was not rolled.
    #[serde(skip)]
    #[reflect(ignore)]
    pub error: Option<Diagnostics>,
}

impl OffersRolled {
    /// Creates an event for a test, with no table and no player. Set other fields directly.
    pub fn new(source: Entity, stacks: Vec<Stack>) -> Self {
        Self {
            source,
            player: None,
            player_id: None,
            table: None,
            stacks,
            error: None,
        }
    }

    /// The answer to `request`, without offers yet.
    pub(crate) fn of(request: &PendingRoll, table: Option<TablePath>) -> Self {
        Self {
            player: request.killer(),
            player_id: request.killer_id(),
            table,
            ..Self::new(request.target(), Vec::new())
        }
    }
}

impl MapEntities for OffersRolled {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        map_source(&mut self.source, mapper);
        self.player.map_entities(mapper);
    }
}

/// A placeholder means "no source" in every world, and no mapper knows it.
fn map_source(source: &mut Entity, mapper: &mut impl EntityMapper) {
    if *source != Entity::PLACEHOLDER {
        source.map_entities(mapper);
    }
}

/// Sends each event as a message, and to its observers.
pub(crate) fn send_events<E>(world: &mut World, events: &mut Vec<E>)
where
    E: Message + Clone + for<'a> Event<Trigger<'a>: Default>,
{
    super::followers::run(world, events);
    if is_observed::<E>(world) {
        // The messages go first, because an observer may edit the event that it gets.
        world.write_message_batch(events.iter().cloned());
        for event in events.drain(..) {
            world.trigger(event);
        }
    } else {
        world.write_message_batch(events.drain(..));
    }
}

pub(crate) fn is_observed<E: Event>(world: &World) -> bool {
    world
        .event_key::<E>()
        .is_some_and(|key| world.observers().try_get_observers(key).is_some())
}
