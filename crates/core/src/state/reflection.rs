//! Reflects [`Pity`] and [`LootFacts`] as maps, so that an editor can show and change each entry.
//!
//! The derive cannot do this: one stores its entries in a list, which `apply` would never shorten,
//! and the other behind an `Arc`, which is opaque.

use std::{any::Any, collections::BTreeMap, fmt};

use bevy_ecs::reflect::ReflectComponent;
use bevy_reflect::{
    ApplyError, GetTypeRegistration, ReflectCloneError, ReflectFromPtr, ReflectMut, ReflectOwned,
    ReflectRef, TypeInfo, TypeRegistration, TypeRegistry, Typed,
    map::{Map, MapInfo, map_partial_eq},
    prelude::*,
    utility::NonGenericTypeInfoCell,
};

use super::pity::CounterState;
use crate::{FactValue, LootFacts, Pity, Symbol};

type BoxedValue = Box<dyn PartialReflect>;

/// Edits a type as a `BTreeMap`. Converting it back restores the type's invariants.
fn edit_as_map<T, V, R>(target: &mut T, edit: impl FnOnce(&mut dyn Map) -> R) -> R
where
    T: Default + From<BTreeMap<Symbol, V>> + Into<BTreeMap<Symbol, V>>,
    BTreeMap<Symbol, V>: Map,
{
    let mut map = std::mem::take(target).into();
    let result = edit(&mut map);
    *target = map.into();
    result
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
                edit_as_map::<_, $value, _>(self, |map| map.drain())
            }

            fn retain(
                &mut self,
                keep: &mut dyn FnMut(&dyn PartialReflect, &mut dyn PartialReflect) -> bool,
            ) {
                edit_as_map::<_, $value, _>(self, |map| map.retain(keep));
            }

            fn insert_boxed(&mut self, key: BoxedValue, value: BoxedValue) -> Option<BoxedValue> {
                edit_as_map::<_, $value, _>(self, |map| map.insert_boxed(key, value))
            }

            fn remove(&mut self, key: &dyn PartialReflect) -> Option<BoxedValue> {
                edit_as_map::<_, $value, _>(self, |map| map.remove(key))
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
                BTreeMap::<Symbol, $value>::from_reflect(value).map(Self::from)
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
