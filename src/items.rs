//! Sends drops as values of the game's own types.

#[cfg(feature = "pickups")]
mod collected;
mod events;

use std::marker::PhantomData;

use bevy::prelude::*;
use bevy_loot_core::internal::{HashMap, ItemTypesExt, printable, read_values};
use serde::de::DeserializeOwned;

#[cfg(feature = "pickups")]
pub use self::collected::Collected;
pub use self::events::Dropped;
use self::events::TypedEvent;
use crate::{
    ItemError, ItemId, ItemTypes,
    format::TablePath,
    rolling::{DropEvent, Follower, is_observed},
    run::RunReplaced,
};

/// The types that were given to `LootPlugin::with_item_enum_in`.
#[derive(Default)]
pub(crate) struct GameItems {
    pub(crate) types: ItemTypes,
    /// One for each type.
    builders: Vec<fn(&mut App, &ItemTypes, usize)>,
    errors: Vec<ItemError>,
}

impl GameItems {
    pub(crate) fn add<T: DeserializeOwned + Send + Sync + 'static>(&mut self, tables: &str) {
        match self.types.add::<T>(tables) {
            Ok(()) => self.builders.push(build::<T>),
            Err(error) => self.errors.push(error),
        }
    }

    pub(crate) fn build(&self, app: &mut App) {
        for error in &self.errors {
            error!("`with_item_enum_in` has no effect: {error}");
        }
        for (index, build) in self.builders.iter().enumerate() {
            build(app, &self.types, index);
        }
    }
}

fn build<T: DeserializeOwned + Send + Sync + 'static>(
    app: &mut App,
    types: &ItemTypes,
    index: usize,
) {
    if !app.world().contains_resource::<ItemReader<T>>() {
        let routes = Routes {
            types: types.clone(),
            ..default()
        };
        app.insert_resource(ItemReader::<T>(routes, PhantomData));
        add_event::<Dropped<T>>(app);
        #[cfg(feature = "pickups")]
        add_event::<Collected<T>>(app);
    }
    let mut reader = app.world_mut().resource_mut::<ItemReader<T>>();
    reader.0.own.push(index);
}

fn add_event<E: TypedEvent>(app: &mut App) {
    app.add_message::<E>()
        .add_observer(|_: On<RunReplaced>, mut messages: ResMut<Messages<E>>| messages.clear());
    let follower = Follower {
        run: send::<E>,
        is_observed: is_observed::<E>,
    };
    follower.add_to(app);
}

/// Observers borrow the values that then become messages, so the game's type need not be `Clone`.
fn send<E: TypedEvent>(world: &mut World, untyped: &[E::Untyped]) {
    let mut events = read::<E>(world, untyped);
    if is_observed::<E>(world) {
        for event in &mut events {
            world.trigger_ref(event);
        }
    }
    world.write_message_batch(events);
}

fn read<E: TypedEvent>(world: &mut World, untyped: &[E::Untyped]) -> Vec<E> {
    let routes = &mut world.resource_mut::<ItemReader<E::Item>>().into_inner().0;
    let mut events = Vec::with_capacity(untyped.len());
    for event in untyped {
        let drop = E::drop_of(event);
        if routes.takes(drop)
            && let Err(error) = read_values(drop.item, drop.amount, &drop.props, |item, amount| {
                events.push(E::new(item, amount, event));
            })
        {
            routes.report(drop, &error);
        }
    }
    events
}

#[derive(Resource)]
struct ItemReader<T: 'static>(Routes, PhantomData<fn() -> T>);

/// A root table, an item, and whether a global rule dropped it.
type RouteKey = (TablePath, ItemId, bool);

/// Decides which drops become values of one type.
#[derive(Default)]
struct Routes {
    types: ItemTypes,
    /// The type's places in `types`. It has one for each glob.
    own: Vec<usize>,
    known: HashMap<RouteKey, Route>,
}

#[derive(Clone, Copy, PartialEq)]
enum Route {
    Skip,
    Take,
    /// An error has been logged, and the next one would be the same.
    TakeQuietly,
}

impl Routes {
    #[inline]
    fn takes(&mut self, drop: &DropEvent) -> bool {
        let key = (drop.table, drop.item, drop.global);
        let route = self.known.get(&key).copied();
        route.unwrap_or_else(|| self.decide(key)) != Route::Skip
    }

    #[cold]
    fn decide(&mut self, key: RouteKey) -> Route {
        let (table, item, is_global) = key;
        let types = self.types.as_slice();
        // A drop that the game made itself has no table.
        let is_for_all = is_global || table.file.as_str().is_empty();
        let applies = |index: &usize| is_for_all || types[*index].covers(table);
        let first = (0..types.len()).find(applies);
        let fits = |index: usize| applies(&index) && types[index].has(item);
        // One of a source's extra tables may belong to another type.
        let is_foreign = first.is_some() && !(0..types.len()).any(fits);
        let takes = |index: usize| fits(index) || (is_foreign && types[index].has(item));
        let route = if self.own.iter().copied().any(takes) {
            Route::Take
        } else {
            Route::Skip
        };
        // Only code can drop such an id: a forced drop, a custom rule or an observer.
        if let Some(first) = first.filter(|first| self.own.contains(first))
            && !(0..types.len()).any(takes)
        {
            error!(
                "{} dropped `{}`, which is not in the game's `{}`, so it comes only as a `DropEvent`",
                printable(&table.to_string()),
                printable(&item),
                types[first].name()
            );
        }
        self.known.insert(key, route);
        route
    }

    #[cold]
    fn report(&mut self, drop: &DropEvent, error: &ItemError) {
        let key = (drop.table, drop.item, drop.global);
        if self.known.insert(key, Route::TakeQuietly) == Some(Route::Take) {
            error!(
                "`{}` from {} does not fit the game's `{}`: {error}; its `DropEvent` has what was rolled",
                printable(&drop.item),
                printable(&drop.table.to_string()),
                self.types.as_slice()[self.own[0]].name()
            );
        }
    }
}
