//! Rolls without a death.

use bevy::prelude::*;
use bevy_loot_core::internal::exclude;

use crate::{
    FactValue, ItemId, LootFacts, Symbol,
    run::PendingRoll,
    state::{Assignment, Occasion},
    tables::{TableRef, TableRequest, tables_of},
};

/// A roll without a death, such as a bag, a chest or a shop. The global rules of overlays do not
/// run.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_loot::prelude::*;
/// fn open(mut commands: Commands, hero: Entity, chest: Entity) {
///     commands.open_loot(Opening::entity(chest).by(hero));
///     commands.open_loot(Opening::bag("treasure_bag").by(hero));
///     commands.open_loot(Opening::table("loot/fishing.loot.ron").by(hero).with_fact("bait", 2));
/// }
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Opening {
    /// `None` for the source's own table.
    table: Option<TableRequest>,
    pub(crate) source: Option<Entity>,
    pub(crate) players: Vec<Entity>,
    pub(crate) facts: LootFacts,
    pub(crate) opener_facts: LootFacts,
    pub(crate) occasion: Occasion,
    assignment: Assignment,
}

impl Opening {
    fn new(table: Option<TableRequest>) -> Self {
        Self {
            table,
            source: None,
            players: Vec::new(),
            facts: default(),
            opener_facts: default(),
            occasion: Occasion::Opening,
            assignment: default(),
        }
    }

    /// Opens a table.
    pub fn table(table: impl Into<TableRef>) -> Self {
        Self::new(Some(TableRequest::Table(table.into())))
    }

    /// Opens the table in an item's `opens` field. The game removes the bag from its inventory.
    pub fn bag(item: impl Into<ItemId>) -> Self {
        Self::new(Some(TableRequest::Bag(item.into())))
    }

    /// Opens an entity's [`LootTable`](crate::plugin::LootTable), with that entity as the source. It
    /// can be opened again.
    pub fn entity(source: Entity) -> Self {
        Self::new(None).with_source(source)
    }

    /// Sets the player who opens it and gets the drops.
    pub fn by(mut self, opener: Entity) -> Self {
        self.players.insert(0, opener);
        self
    }

    /// Adds the participants for `each_player` rules.
    pub fn with_party(mut self, party: impl IntoIterator<Item = Entity>) -> Self {
        self.players.extend(party);
        self
    }

    /// Sets the source, whose position, id, facts and pity the roll uses.
    pub fn with_source(mut self, source: Entity) -> Self {
        self.source = Some(source);
        self
    }

    /// Sets a fact of the source, for this opening only.
    pub fn with_fact(mut self, name: impl Into<Symbol>, value: impl Into<FactValue>) -> Self {
        self.facts.set(name, value);
        self
    }

    /// Sets a fact of the player who opens it, for this opening only.
    pub fn with_opener_fact(
        mut self,
        name: impl Into<Symbol>,
        value: impl Into<FactValue>,
    ) -> Self {
        self.opener_facts.set(name, value);
        self
    }

    /// Leaves these items out, as `skip_owned` leaves out what is owned. Give it ids or
    /// [`Offer`](crate::plugin::Offer)s: what a player has banished, or the cards before a reroll.
    #[doc(alias = "banish")]
    pub fn excluding(mut self, items: impl IntoIterator<Item: AsRef<str>>) -> Self {
        exclude(&mut self.facts, items);
        self
    }

    /// Sets who gets the drops that would go to the opener.
    pub fn with_assignment(self, assignment: Assignment) -> Self {
        Self { assignment, ..self }
    }

    /// Makes it a reroll, which does not use or advance pity, and does not count toward `kills`. A
    /// player then cannot reach a guarantee by rerolling a shop.
    pub fn reroll(mut self) -> Self {
        self.occasion = Occasion::Reroll;
        self
    }

    pub(crate) fn capture(self, world: &World) -> PendingRoll {
        let table = self.request(|source| tables_of(world, source));
        let players = self.players.iter().copied();
        let mut roll = PendingRoll::capture(world, table, self.occasion, self.source, players);
        self.apply_to(&mut roll);
        roll
    }

    pub(crate) fn request(
        &self,
        tables_of: impl FnOnce(Entity) -> Option<TableRef>,
    ) -> TableRequest {
        let of_source = || self.source.and_then(tables_of).map(TableRequest::Table);
        self.table
            .clone()
            .or_else(of_source)
            .unwrap_or(TableRequest::Missing)
    }

    /// Adds what it says itself to what was read from the entities.
    pub(crate) fn apply_to(&self, roll: &mut PendingRoll) {
        roll.assignment = self.assignment;
        for (name, value) in self.facts.iter() {
            roll.source.facts.set(name, value.clone());
        }
        // Without a player, a formula finds them on the source.
        let opener = roll.players.first_mut().unwrap_or(&mut roll.source);
        for (name, value) in self.opener_facts.iter() {
            opener.facts.set(name, value.clone());
        }
    }
}
