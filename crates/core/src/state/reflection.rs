//! Reflects [`Pity`] and [`LootFacts`] as maps, so that an editor can show and change each entry.
//!
//! The derive cannot do this: one stores its entries in a list, which `apply` would never shorten,
//! and the other behind an `Arc`, which is opaque.

use std::{any::Any, fmt};

use bevy_ecs::reflect::ReflectComponent;
use bevy_reflect::{
    ApplyError, GetTypeRegistration, ReflectCloneError, ReflectFromPtr, ReflectMut, ReflectOwned,
    ReflectRef, TypeInfo, TypeRegistration, TypeRegistry, Typed,
    map::{Map, MapInfo, map_partial_eq},
    prelude::*,
    utility::NonGenericTypeInfoCell,
};

use super::pity::CounterState;
use crate::{FactValue, LootFacts, Pity, Symbol, support::sorted_map::SortedMap};

type BoxedValue = Box<dyn PartialReflect>;

/// Edits a type as a map. Converting it back restores the type's invariants.
fn edit_as_map<T, V, R>(target: &mut T, edit: impl FnOnce(&mut SortedMap<Symbol, V>) -> R) -> R
where
    T: Default + From<SortedMap<Symbol, V>> + Into<SortedMap<Symbol, V>>,
{
    let mut map = std::mem::take(target).into();
    let result = edit(&mut map);
    *target = map.into();
    result
}

/// It panics like Bevy's own maps, because `Map::insert_boxed` cannot fail.
fn unboxed<T: FromReflect + TypePath>(value: BoxedValue) -> T {
    T::take_from_reflect(value).unwrap_or_else(|value| {
        let found = value.reflect_type_path();
        panic!("this map needs a {}, not a {found}", T::type_path())
    })
}

macro_rules! reflect_as_map {
    ($type:ty, $value:ty) => {
        impl Map for $type {
            fn get(&self, key: &dyn PartialReflect) -> Option<&dyn PartialReflect> {
                let key = key.try_downcast_ref::<Symbol>()?;
                Some(self.entries().find(|(name, _)| *name == key)?.1)
            }

            fn get_mut(&mut self, key: &dyn PartialReflect) -> Option<&mut dyn PartialReflect> {
                Some(self.entry_mut(*key.try_downcast_ref()?)?)
            }

            fn len(&self) -> usize {
                self.entries().count()
            }

            fn iter(
                &self,
            ) -> Box<dyn Iterator<Item = (&dyn PartialReflect, &dyn PartialReflect)> + '_> {
                Box::new(self.entries().map(|(key, value)| (key as _, value as _)))
            }

            fn drain(&mut self) -> Vec<(BoxedValue, BoxedValue)> {
                let map = SortedMap::from(std::mem::take(self));
                let boxed = |(key, value)| (Box::new(key) as _, Box::new(value) as _);
                map.into_iter().map(boxed).collect()
            }

            fn retain(
                &mut self,
                keep: &mut dyn FnMut(&dyn PartialReflect, &mut dyn PartialReflect) -> bool,
            ) {
                edit_as_map::<_, $value, _>(self, |map| map.retain(|key, value| keep(key, value)));
            }

            fn insert_boxed(&mut self, key: BoxedValue, value: BoxedValue) -> Option<BoxedValue> {
                let (key, value): (Symbol, $value) = (unboxed(key), unboxed(value));
                Some(Box::new(edit_as_map(self, |map| map.insert(key, value))?))
            }

            fn remove(&mut self, key: &dyn PartialReflect) -> Option<BoxedValue> {
                let key = Symbol::from_reflect(key)?;
                let removed: $value = edit_as_map(self, |map| map.remove(&key))?;
                Some(Box::new(removed))
            }
        }

        impl PartialReflect for $type {
            fn get_represented_type_info(&self) -> Option<&'static TypeInfo> {
                Some(Self::type_info())
            }

            fn into_partial_reflect(self: Box<Self>) -> BoxedValue {
                self
            }

            fn as_partial_reflect(&self) -> &dyn PartialReflect {
                self
            }

            fn as_partial_reflect_mut(&mut self) -> &mut dyn PartialReflect {
                self
            }

            fn try_into_reflect(self: Box<Self>) -> Result<Box<dyn Reflect>, BoxedValue> {
                Ok(self)
            }

            fn try_as_reflect(&self) -> Option<&dyn Reflect> {
                Some(self)
            }

            fn try_as_reflect_mut(&mut self) -> Option<&mut dyn Reflect> {
                Some(self)
            }

            /// Replaces the whole map.
            fn try_apply(&mut self, value: &dyn PartialReflect) -> Result<(), ApplyError> {
                *self = Self::from_reflect(value).ok_or_else(|| ApplyError::MismatchedTypes {
                    from_type: value.reflect_type_path().into(),
                    to_type: Self::type_path().into(),
                })?;
                Ok(())
            }

            fn reflect_ref(&self) -> ReflectRef<'_> {
                ReflectRef::Map(self)
            }

            fn reflect_mut(&mut self) -> ReflectMut<'_> {
                ReflectMut::Map(self)
            }

            fn reflect_owned(self: Box<Self>) -> ReflectOwned {
                ReflectOwned::Map(self)
            }

            fn reflect_clone(&self) -> Result<Box<dyn Reflect>, ReflectCloneError> {
                Ok(Box::new(self.clone()))
            }

            fn reflect_partial_eq(&self, value: &dyn PartialReflect) -> Option<bool> {
                map_partial_eq(self, value)
            }

            fn debug(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(self, f)
            }
        }

        impl Reflect for $type {
            fn into_any(self: Box<Self>) -> Box<dyn Any> {
                self
            }

            fn as_any(&self) -> &dyn Any {
                self
            }

            fn as_any_mut(&mut self) -> &mut dyn Any {
                self
            }

            fn into_reflect(self: Box<Self>) -> Box<dyn Reflect> {
                self
            }

            fn as_reflect(&self) -> &dyn Reflect {
                self
            }

            fn as_reflect_mut(&mut self) -> &mut dyn Reflect {
                self
            }

            fn set(&mut self, value: Box<dyn Reflect>) -> Result<(), Box<dyn Reflect>> {
                *self = value.take()?;
                Ok(())
            }
        }

        impl FromReflect for $type {
            fn from_reflect(value: &dyn PartialReflect) -> Option<Self> {
                let mut entries = Vec::new();
                for (key, value) in value.reflect_ref().as_map().ok()?.iter() {
                    entries.push((Symbol::from_reflect(key)?, <$value>::from_reflect(value)?));
                }
                Some(SortedMap::from(entries).into())
            }
        }

        impl Typed for $type {
            fn type_info() -> &'static TypeInfo {
                static INFO: NonGenericTypeInfoCell = NonGenericTypeInfoCell::new();
                INFO.get_or_set(|| TypeInfo::Map(MapInfo::new::<Self, Symbol, $value>()))
            }
        }

        impl GetTypeRegistration for $type {
            fn get_type_registration() -> TypeRegistration {
                let mut registration = TypeRegistration::of::<Self>();
                registration.register_type_data::<ReflectFromPtr, Self>();
                registration.register_type_data::<ReflectFromReflect, Self>();
                registration.register_type_data::<ReflectDefault, Self>();
                registration.register_type_data::<ReflectComponent, Self>();
                // Scenes store the serde form.
                registration.register_type_data::<ReflectSerialize, Self>();
                registration.register_type_data::<ReflectDeserialize, Self>();
                registration
            }

            fn register_type_dependencies(registry: &mut TypeRegistry) {
                registry.register::<Symbol>();
                registry.register::<$value>();
            }
        }
    };
}

reflect_as_map!(Pity, CounterState);
reflect_as_map!(LootFacts, FactValue);
