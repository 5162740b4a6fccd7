//! The methods that connect a game's own components and resources to the plugin.

use bevy::prelude::*;

use crate::{
    FactValue, Symbol,
    deaths::{Slain, add_death_adapter},
    players::{FactReader, track_component},
    support::{resources::get_or_add, sealed::Sealed},
};

/// Lets the plugin read a game's own types.
///
/// These methods can be called before or after [`LootPlugin`](super::LootPlugin) is added.
pub trait LootAppExt: Sealed {
    /// Treats an entity as [`Slain`] while `is_dead` returns `Some` for its `C`, even if the entity
    /// is despawned in that frame.
    ///
    /// Components are read in [`LootSystems::Detect`](super::LootSystems::Detect), and when they are
    /// removed. If several report a death, it counts once, and one that names a killer is preferred.
    /// The entity is alive again when none reports a death. One that is disabled as it dies still
    /// drops, but one that is spawned disabled, as in a pool, does not.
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

    /// Provides a fact from a component of any player or source. The entity's
    /// [`LootFacts`](crate::LootFacts) override it.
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

    /// Provides a fact of the world from a resource. [`WorldFacts`](super::WorldFacts) override it.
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
        add_death_adapter(self, is_dead);
        self
    }

    fn add_loot_fact<C: Component, V: Into<FactValue>>(
        &mut self,
        name: impl Into<Symbol>,
        read: impl Fn(&C) -> V + Send + Sync + 'static,
    ) -> &mut Self {
        track_component::<C>(self);
        let component = self.world_mut().register_component::<C>();
        let mut reader = get_or_add::<FactReader>(self.world_mut());
        reader.from_components.push((
            name.into(),
            component,
            Box::new(move |entity| Some(read(entity.get()?).into())),
        ));
        self
    }

    fn add_world_fact<R: Resource, V: Into<FactValue>>(
        &mut self,
        name: impl Into<Symbol>,
        read: impl Fn(&R) -> V + Send + Sync + 'static,
    ) -> &mut Self {
        let mut reader = get_or_add::<FactReader>(self.world_mut());
        reader.from_resources.push((
            name.into(),
            Box::new(move |world| Some(read(world.get_resource()?).into())),
        ));
        self
    }
}
