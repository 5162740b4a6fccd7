//! Lets typed items and pickups act on events as they are sent.

use bevy::prelude::*;

/// Runs just before events of type `E` are sent.
pub(crate) struct Follower<E> {
    pub(crate) run: fn(&mut World, &[E]),
    /// Whether it runs observers, which must see each roll before the next is made.
    pub(crate) is_observed: fn(&World) -> bool,
}

impl<E: 'static> Follower<E> {
    pub(crate) fn add_to(self, app: &mut App) {
        let world = app.world_mut();
        let mut followers = world.get_resource_or_insert_with(|| Followers(Vec::new()));
        followers.0.push(self);
    }
}

#[derive(Resource)]
struct Followers<E: 'static>(Vec<Follower<E>>);

fn of<E: 'static>(world: &World) -> &[Follower<E>] {
    let followers = world.get_resource::<Followers<E>>();
    followers.map_or(&[], |followers| &followers.0)
}

pub(super) fn run<E: 'static>(world: &mut World, events: &[E]) {
    if !events.is_empty() {
        for index in 0..of::<E>(world).len() {
            (of(world)[index].run)(world, events);
        }
    }
}

pub(super) fn are_observed<E: 'static>(world: &World) -> bool {
    let mut followers = of::<E>(world).iter();
    followers.any(|follower| (follower.is_observed)(world))
}
