//! Uses a system parameter from a command.

use bevy::{
    ecs::{
        entity_disabling::DefaultQueryFilters,
        system::{SystemParam, SystemParamItem, SystemState},
    },
    prelude::*,
};

#[derive(Resource)]
struct CachedState<P: SystemParam + 'static>(Option<Box<SystemState<P>>>);

/// Calls `use_param` with `P`, which must not have commands. Its queries see disabled entities.
#[inline]
pub(crate) fn with_param<P: SystemParam + 'static, T>(
    world: &mut World,
    use_param: impl FnOnce(SystemParamItem<P>) -> T,
) -> T {
    let cached = world.get_resource_mut::<CachedState<P>>();
    let mut state = cached
        .and_then(|mut cached| cached.0.take())
        .unwrap_or_else(|| {
            world.insert_resource(CachedState::<P>(None));
            seeing_disabled(world, |world| Box::new(SystemState::new(world)))
        });
    let param = state
        .get_mut(world)
        .expect("a resource of `LootPlugin` was removed");
    let result = use_param(param);
    world.resource_mut::<CachedState<P>>().0 = Some(state);
    result
}

/// The queries that `create` makes also see entities with the game's own disabling components. A
/// player keeps their state while disabled.
pub(crate) fn seeing_disabled<T>(world: &mut World, create: impl FnOnce(&mut World) -> T) -> T {
    let filters = std::mem::replace(&mut *world.resource_mut(), DefaultQueryFilters::empty());
    let created = create(world);
    *world.resource_mut() = filters;
    created
}
