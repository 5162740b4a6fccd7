//! Joins equal pickups that land close together, so that their number stays small.

use bevy::prelude::*;
use bevy_loot_core::internal::HashMap;

use super::pickup::Pickup;
use crate::ItemId;

/// A square of the ground, for one item.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Square(ItemId, IVec3);

impl Square {
    /// `None` if the pickup does not merge now.
    #[inline]
    pub(super) fn of(pickup: &Pickup, position: Vec3) -> Option<Self> {
        let settings = &pickup.settings;
        let position = settings.plane.reached(Vec3::ZERO, position);
        (settings.merge > 0.0 && pickup.has_landed && pickup.target.is_none())
            .then(|| Self(pickup.item, (position / settings.merge).floor().as_ivec3()))
    }
}

/// In each of these squares, the oldest of equal pickups takes the others.
pub(super) fn merge(
    squares: Vec<Square>,
    pickups: &mut Query<(Entity, &mut Pickup, &mut Transform)>,
    commands: &mut Commands,
) {
    let mut piles: HashMap<_, _> = squares.into_iter().map(|one| (one, Vec::new())).collect();
    for (entity, pickup, transform) in pickups.iter() {
        if let Some(square) = Square::of(pickup, transform.translation)
            && let Some(pile) = piles.get_mut(&square)
        {
            pile.push((pickup.order(transform.translation), entity));
        }
    }
    for mut pile in piles.into_values() {
        pile.sort_unstable();
        let mut kept = Vec::new();
        for (_, entity) in pile {
            let is_taken = kept.iter().any(|older| {
                let pair = pickups.get_many_mut([*older, entity]);
                pair.is_ok_and(|[(_, older, _), (_, newer, _)]| join(older, newer))
            });
            if is_taken {
                commands.entity(entity).try_despawn();
            } else {
                kept.push(entity);
            }
        }
    }
}

/// Returns whether `older` has taken `newer`.
fn join(mut older: Mut<Pickup>, mut newer: Mut<Pickup>) -> bool {
    let is_equal = older.holder == newer.holder
        && older.rarity == newer.rarity
        && older.props == newer.props
        // A pity hit is news, and the game may want to show it.
        && older.pity == newer.pity;
    let Some(amount) = older.amount.checked_add(newer.amount).filter(|_| is_equal) else {
        return false;
    };
    older.drop.amount = amount;
    newer.drop.amount = 0;
    // No part of the pile expires earlier than it would have alone.
    let ends = older.settings.lifetime.zip(newer.settings.lifetime);
    older.settings.lifetime = ends.map(|(own, other)| own.max(older.age + other - newer.age));
    true
}
