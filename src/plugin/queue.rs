//! The deaths and openings that wait to be rolled.

use std::collections::VecDeque;

use bevy::{ecs::entity::EntityHashMap, prelude::*};
use smallvec::SmallVec;

use super::{
    LootLibrary, NotRolled, Slain, TableRef,
    link::{self, Sources},
};
use crate::{
    Actor, Diagnostic, Diagnostics, ItemId, LootFacts, Table, TableStatus,
    diagnostic::{Severity, TablePath},
    state::Occasion,
};

#[derive(Resource, Default)]
pub(super) struct Queue {
    pub(super) waiting: VecDeque<Waiting>,
    /// Each `Slain` that is being overwritten or removed right now.
    pub(super) discarded: EntityHashMap<Slain>,
}

pub(super) struct Waiting {
    pub(super) table: Wanted,
    pub(super) occasion: Occasion,
    pub(super) world: LootFacts,
    pub(super) clock: f64,
    pub(super) position: Vec3,
    pub(super) source: Participant,
    pub(super) players: SmallVec<[Participant; 1]>,
}

/// A player or a source, as it was at the death.
#[derive(Default)]
pub(super) struct Participant {
    /// `None` for one from a save, until its id is found.
    pub(super) entity: Option<Entity>,
    /// `None` for the default, which most monsters are. That keeps a long queue small.
    pub(super) actor: Option<Box<Actor>>,
}

impl Participant {
    #[inline]
    pub(super) fn take_actor(&mut self) -> Actor {
        self.actor.take().map(|actor| *actor).unwrap_or_default()
    }
}

impl Waiting {
    #[inline]
    pub(super) fn killer(&self) -> Option<Entity> {
        self.players.first()?.entity
    }

    /// The entity that its events are aimed at.
    #[inline]
    pub(super) fn target(&self) -> Entity {
        let opener = || self.killer().filter(|_| self.occasion != Occasion::Death);
        self.source
            .entity
            .or_else(opener)
            .unwrap_or(Entity::PLACEHOLDER)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Wanted {
    Table(TableRef),
    Bag(ItemId),
    /// An entity that had no `LootTable` to open.
    Missing,
}

pub(super) const NO_ASSET: &str = "the handle belongs to no `DropTable`";

pub(super) fn no_table(reason: &str) -> Diagnostics {
    Diagnostic::new(Severity::Error, "(no table)", reason).into()
}

impl Wanted {
    pub(super) fn path(&self, world: &World) -> Option<TablePath> {
        let library = world.resource::<LootLibrary>();
        match self {
            Self::Table(table) => world.resource::<Sources>().resolve(table, library),
            Self::Bag(item) => library.item(*item)?.opens,
            Self::Missing => None,
        }
    }

    pub(super) fn find(&self, world: &mut World) -> Result<Table, NotRolled> {
        let ready = |world: &World| {
            world
                .resource::<LootLibrary>()
                .table(self.path(world)?)
                .cloned()
        };
        if let Some(table) = ready(world) {
            return Ok(table);
        }
        link::update(world);
        if let Some(table) = ready(world) {
            return Ok(table);
        }
        let library = world.resource::<LootLibrary>();
        let fail = |message: &str| Err(NotRolled::Failed(no_table(message)));
        match (self.path(world).map(|path| library.status(path)), self) {
            (Some(TableStatus::Failed(errors)), _) => Err(NotRolled::Failed(errors)),
            (Some(_), _) => Err(NotRolled::Loading),
            (None, Self::Bag(_)) if !library.is_settled() => Err(NotRolled::Loading),
            (None, Self::Bag(item)) => {
                fail(&format!("no loaded `items` list says what `{item}` opens"))
            }
            (None, Self::Table(TableRef::Handle(handle)))
                if world
                    .get_resource::<AssetServer>()
                    .is_some_and(|server| server.load_state(handle).is_loading()) =>
            {
                Err(NotRolled::Loading)
            }
            (None, Self::Table(_)) => fail(NO_ASSET),
            (None, Self::Missing) => fail("the entity that was opened has no `LootTable`"),
        }
    }
}

pub(super) fn is_waiting(queue: Res<Queue>) -> bool {
    !queue.waiting.is_empty()
}
