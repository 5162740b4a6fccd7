//! One-line bridges from a game's own components and resources.

use std::{marker::PhantomData, sync::Arc};

use bevy::{
    ecs::{schedule::InternedScheduleLabel, world::DeferredWorld},
    prelude::*,
};

use super::{
    LootSystems, Slain,
    capture::{self, Capture},
    lifecycle,
};
use crate::{FactValue, Symbol};

/// Lets the plugin read a game's own types. These may come before or after [`LootPlugin`](super::LootPlugin).
pub trait LootAppExt {
    /// Treats an entity as [`Slain`] while `is_dead` says so of its `C`, even if it is despawned in that frame.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_loot::prelude::*;
    /// # #[derive(Component)] struct Health(i32);
    /// # #[derive(Component)] struct KilledBy(Entity);
    /// # let mut app = App::new();
    /// app.add_loot_death(|health: &Health| (health.0 <= 0).then(Slain::default));
    /// app.add_loot_death(|marker: &KilledBy| Some(Slain::by(marker.0)));
    /// ```
    fn add_loot_death<C: Component>(
        &mut self,
        is_dead: impl Fn(&C) -> Option<Slain> + Send + Sync + 'static,
    ) -> &mut Self;

    /// Supplies a fact from a component of any player or source. Its [`LootFacts`](crate::LootFacts) win over it.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_loot::prelude::*;
    /// # #[derive(Component)] struct Level(u32);
    /// # App::new()
    /// .add_loot_fact("level", |level: &Level| level.0);
    /// ```
    fn add_loot_fact<C: Component, V: Into<FactValue>>(
        &mut self,
        name: impl Into<Symbol>,
        read: impl Fn(&C) -> V + Send + Sync + 'static,
    ) -> &mut Self;

    /// Supplies one of the world's facts from a resource. [`WorldFacts`](super::WorldFacts) win over it.
    fn add_world_fact<R: Resource, V: Into<FactValue>>(
        &mut self,
        name: impl Into<Symbol>,
        read: impl Fn(&R) -> V + Send + Sync + 'static,
    ) -> &mut Self;
}

impl LootAppExt for App {
    fn add_loot_death<C: Component>(
        &mut self,
        is_dead: impl Fn(&C) -> Option<Slain> + Send + Sync + 'static,
    ) -> &mut Self {
        let adapter = DeathAdapter(Arc::new(is_dead));
        let (inserted, removed) = (adapter.clone(), adapter.clone());
        lifecycle::on_insert::<C>(self, move |world, entity| inserted.on_insert(world, entity));
        lifecycle::on_remove::<C>(self, move |world, entity| removed.on_remove(world, entity));
        let poll = move |changed: Query<Polled<C>, Changed<C>>, mut commands: Commands| {
            for (entity, component, is_slain, is_ours) in &changed {
                follow::<C>(&mut commands, entity, adapter.0(component), Standing { is_slain, is_ours });
            }
        };
        let add = move |app: &mut App, schedule| {
            app.add_systems(schedule, poll.in_set(LootSystems::Detect));
        };
        match self.world_mut().get_resource_or_init::<Adapters>().into_inner() {
            Adapters { schedule: Some(schedule), .. } => {
                let schedule = *schedule;
                add(self, schedule);
            }
            Adapters { early, .. } => early.push(Box::new(add)),
        }
        self
    }

    fn add_loot_fact<C: Component, V: Into<FactValue>>(
        &mut self,
        name: impl Into<Symbol>,
        read: impl Fn(&C) -> V + Send + Sync + 'static,
    ) -> &mut Self {
        let component = self.world_mut().register_component::<C>();
        let mut capture = self.world_mut().get_resource_or_init::<Capture>();
        capture.watched.push(component);
        capture.entity_facts.push((name.into(), Box::new(move |entity| Some(read(entity.get()?).into()))));
        self
    }

    fn add_world_fact<R: Resource, V: Into<FactValue>>(
        &mut self,
        name: impl Into<Symbol>,
        read: impl Fn(&R) -> V + Send + Sync + 'static,
    ) -> &mut Self {
        let mut capture = self.world_mut().get_resource_or_init::<Capture>();
        capture.world_facts.push((name.into(), Box::new(move |world| Some(read(world.get_resource()?).into()))));
        self
    }
}

type Polled<C> = (Entity, &'static C, Has<Slain>, Has<SlainThrough<C>>);

type AddSystem = Box<dyn FnOnce(&mut App, InternedScheduleLabel) + Send + Sync>;

#[derive(Resource, Default)]
struct Adapters {
    schedule: Option<InternedScheduleLabel>,
    /// Added before the plugin said which schedule it runs in.
    early: Vec<AddSystem>,
}

pub(super) fn use_schedule(app: &mut App, schedule: InternedScheduleLabel) {
    let mut adapters = app.world_mut().get_resource_or_init::<Adapters>();
    adapters.schedule = Some(schedule);
    std::mem::take(&mut adapters.early).into_iter().for_each(|add| add(app, schedule));
}

/// Marks a [`Slain`] that came from `C`, and so ends when `C` says that the entity lives.
#[derive(Component)]
#[component(clone_behavior = clone::<Self>())]
struct SlainThrough<C: Component>(PhantomData<C>);

impl<C: Component> Clone for SlainThrough<C> {
    fn clone(&self) -> Self {
        Self(PhantomData)
    }
}

#[derive(Clone, Copy)]
struct Standing {
    is_slain: bool,
    is_ours: bool,
}

impl Standing {
    fn of<C: Component>(entity: EntityRef<'_>) -> Self {
        Self { is_slain: entity.contains::<Slain>(), is_ours: entity.contains::<SlainThrough<C>>() }
    }
}

fn follow<C: Component>(commands: &mut Commands, entity: Entity, death: Option<Slain>, standing: Standing) {
    match death {
        Some(slain) if !standing.is_slain => {
            commands.entity(entity).try_insert((slain, SlainThrough::<C>(PhantomData)));
        }
        None if standing.is_ours => {
            commands.entity(entity).try_remove::<(Slain, SlainThrough<C>)>();
        }
        _ => {}
    }
}

type IsDead<C> = dyn Fn(&C) -> Option<Slain> + Send + Sync;

struct DeathAdapter<C>(Arc<IsDead<C>>);

impl<C> Clone for DeathAdapter<C> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<C: Component> DeathAdapter<C> {
    fn read(&self, world: &World, entity: Entity) -> Option<(Option<Slain>, Standing)> {
        let entity = world.get_entity(entity).ok()?;
        Some((self.0(entity.get()?), Standing::of::<C>(entity)))
    }

    fn on_insert(&self, world: &mut DeferredWorld, entity: Entity) {
        if let Some((death, standing)) = self.read(world, entity) {
            follow::<C>(&mut world.commands(), entity, death, standing);
        }
    }

    /// Polling would miss a death in the frame of the despawn, and there is no time left to insert `Slain`.
    fn on_remove(&self, world: &mut DeferredWorld, entity: Entity) {
        match self.read(world, entity) {
            Some((Some(slain), Standing { is_slain: false, .. })) => {
                if let Some(table) = capture::table_of(world, entity) {
                    capture::death(world, entity, table, &slain);
                }
            }
            Some((_, standing)) => follow::<C>(&mut world.commands(), entity, None, standing),
            None => {}
        }
    }
}
