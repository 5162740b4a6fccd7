//! One-line bridges from a game's own components and resources.

use bevy::{ecs::schedule::InternedScheduleLabel, prelude::*};

use super::{
    LootSystems, Slain,
    capture::Capture,
    deaths::{self, Deaths},
    sealed::Sealed,
};
use crate::{FactValue, Symbol};

/// Lets the plugin read a game's own types. These may come before or after [`LootPlugin`](super::LootPlugin).
pub trait LootAppExt: Sealed {
    /// Treats an entity as [`Slain`] while `is_dead` says so of its `C`, even if it is despawned in that frame.
    ///
    /// Components are read in [`LootSystems::Detect`], and as they are removed. Several that say dead are one death, and
    /// one that names a killer wins. The entity lives again once none says dead.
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
        let poll = deaths::watch(self, is_dead);
        let add = move |app: &mut App, schedule| {
            app.add_systems(schedule, poll.in_set(LootSystems::Detect));
        };
        match self
            .world_mut()
            .get_resource_or_init::<Adapters>()
            .into_inner()
        {
            Adapters {
                schedule: Some(schedule),
                ..
            } => {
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
        capture.entity_facts.push((
            name.into(),
            Box::new(move |entity| Some(read(entity.get()?).into())),
        ));
        self
    }

    fn add_world_fact<R: Resource, V: Into<FactValue>>(
        &mut self,
        name: impl Into<Symbol>,
        read: impl Fn(&R) -> V + Send + Sync + 'static,
    ) -> &mut Self {
        let mut capture = self.world_mut().get_resource_or_init::<Capture>();
        capture.world_facts.push((
            name.into(),
            Box::new(move |world| Some(read(world.get_resource()?).into())),
        ));
        self
    }
}

type AddSystem = Box<dyn FnOnce(&mut App, InternedScheduleLabel) + Send + Sync>;

#[derive(Resource, Default)]
struct Adapters {
    schedule: Option<InternedScheduleLabel>,
    /// Added before the plugin said which schedule it runs in.
    early: Vec<AddSystem>,
}

pub(super) fn use_schedule(app: &mut App, schedule: InternedScheduleLabel) {
    app.init_resource::<Deaths>().add_systems(
        schedule,
        deaths::settle_stripped.in_set(LootSystems::Detect),
    );
    let mut adapters = app.world_mut().get_resource_or_init::<Adapters>();
    adapters.schedule = Some(schedule);
    std::mem::take(&mut adapters.early)
        .into_iter()
        .for_each(|add| add(app, schedule));
}
