//! How a drop behaves on the ground.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::support::warnings::Warnings;

/// How a drop behaves on the ground. Distances are in world units, and times are in seconds.
///
/// As a resource, it holds the settings for new pickups. An observer of
/// [`BeforePickup`](super::BeforePickup) changes them for one drop.
///
/// By default every distance and time is 0, there is no lifetime, and a drop is one magnetic piece
/// for its recipient. A value that is negative or not finite is ignored, with a warning.
#[derive(Resource, Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
#[reflect(Resource, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_loot::plugin"]
pub struct PickupSettings {
    /// The plane of the ground.
    pub plane: PickupPlane,
    /// Where it appears, relative to its source. In 2D, `z` can put it on a layer.
    pub offset: Vec3,
    /// It lands at a seeded place within this distance.
    pub scatter: f32,
    /// How long it takes to get there.
    pub flight: f32,
    /// How long it lies there before a [`Collector`](super::Collector) attracts or collects it.
    pub delay: f32,
    /// The age at which it is despawned, unless a magnet has caught it.
    pub lifetime: Option<f32>,
    /// The stack is split evenly into at most this many pickups, such as coins.
    pub pieces: u16,
    /// Equal items that land in the same square of this size become one pickup. 0 turns that off.
    pub merge: f32,
    /// It is added to a collector's radius.
    pub radius: f32,
    /// Whether a collector's magnet attracts it.
    pub is_magnetic: bool,
    /// Whether any player may collect it. Otherwise only its recipient may, if it has one.
    pub is_shared: bool,
    /// Whether its recipient collects it at once. It lands only if there is none, or if
    /// [`BeforeCollect`](super::BeforeCollect) refuses it. For a `LootId` that no entity has, it waits
    /// until one does.
    pub is_direct: bool,
}

impl Default for PickupSettings {
    fn default() -> Self {
        Self {
            plane: default(),
            offset: Vec3::ZERO,
            scatter: 0.0,
            flight: 0.0,
            delay: 0.0,
            lifetime: None,
            pieces: 1,
            merge: 0.0,
            radius: 0.0,
            is_magnetic: true,
            is_shared: false,
            is_direct: false,
        }
    }
}

impl PickupSettings {
    /// Replaces each bad value with its default.
    pub(super) fn checked(self, warnings: &Warnings) -> Self {
        let check = |value, field| check(value, field, warnings);
        Self {
            offset: check_point(self.offset, "PickupSettings::offset", warnings),
            scatter: check(self.scatter, "PickupSettings::scatter").unwrap_or(0.0),
            flight: check(self.flight, "PickupSettings::flight").unwrap_or(0.0),
            delay: check(self.delay, "PickupSettings::delay").unwrap_or(0.0),
            lifetime: self
                .lifetime
                .and_then(|value| check(value, "PickupSettings::lifetime")),
            merge: check(self.merge, "PickupSettings::merge").unwrap_or(0.0),
            radius: check(self.radius, "PickupSettings::radius").unwrap_or(0.0),
            ..self
        }
    }
}

/// Returns `value` if it can be a distance or a time.
pub(super) fn check(value: f32, field: &'static str, warnings: &Warnings) -> Option<f32> {
    if value.is_finite() && value >= 0.0 {
        return Some(value);
    }
    warnings.once(field, || {
        format!("`{field}` is {value}, so it is ignored: it must be a finite number from 0 up")
    });
    None
}

pub(super) fn check_point(point: Vec3, field: &'static str, warnings: &Warnings) -> Vec3 {
    if point.is_finite() {
        return point;
    }
    warnings.once(field, || {
        format!("`{field}` is {point}, so a pickup uses 0 for each part that is not finite")
    });
    Vec3::select(point.is_finite_mask(), point, Vec3::ZERO)
}

/// The plane in which pickups scatter.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[reflect(Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_loot::plugin"]
pub enum PickupPlane {
    /// For a 2D game. `z` is the order of drawing, so it is neither measured nor changed.
    #[default]
    Xy,
    /// For a 3D game. Distances include the height, so nothing is collected from another floor.
    Xz,
}

impl PickupPlane {
    pub(super) fn extend(self, point: Vec2) -> Vec3 {
        match self {
            Self::Xy => point.extend(0.0),
            Self::Xz => Vec3::new(point.x, 0.0, point.y),
        }
    }

    /// Where something at `from` is when it has reached `goal`.
    #[inline]
    pub(super) fn reached(self, from: Vec3, goal: Vec3) -> Vec3 {
        match self {
            Self::Xy => goal.with_z(from.z),
            Self::Xz => goal,
        }
    }
}
