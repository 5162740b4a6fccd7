//! Adds resources with little code. Bevy's `init_resource` compiles 5 KB for each type.

use bevy::{ecs::component::Mutable, prelude::*};

/// Like `World::get_resource_or_init`.
pub(crate) fn get_or_add<R: Resource<Mutability = Mutable> + FromWorld>(
    world: &mut World,
) -> Mut<'_, R> {
    if !world.contains_resource::<R>() {
        let resource = R::from_world(world);
        world.insert_resource(resource);
    }
    world.resource_mut()
}

pub(crate) trait AddResource {
    /// Like `App::init_resource`.
    fn add_resource<R: Resource<Mutability = Mutable> + FromWorld>(&mut self) -> &mut Self;
}

impl AddResource for App {
    fn add_resource<R: Resource<Mutability = Mutable> + FromWorld>(&mut self) -> &mut Self {
        get_or_add::<R>(self.world_mut());
        self
    }
}
