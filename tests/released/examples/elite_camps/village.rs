//! The things that the hero can use.

pub mod chest;
pub mod quest;
pub mod shop;

use bevy::prelude::*;

use crate::{
    controls::{Action, just_pressed},
    game::{FrameStep, OnField, nearest, position},
    party::Hero,
};

pub fn plugin(app: &mut App) {
    app.add_plugins((chest::plugin, quest::plugin, shop::plugin))
        .add_systems(
            Update,
            use_nearest
                .in_set(FrameStep::Settle)
                .run_if(just_pressed(Action::Use)),
        );
}

#[derive(Component)]
#[require(OnField)]
pub struct Usable {
    /// What using it does, in a few words.
    pub prompt: String,
}

#[derive(EntityEvent)]
pub struct Used {
    entity: Entity,
    by: Entity,
}

/// The nearest usable thing within the hero's reach.
pub fn within_reach<T>(
    hero: Vec2,
    usables: impl IntoIterator<Item = (T, Vec2)>,
) -> Option<(T, Vec2)> {
    const REACH: f32 = 80.0;
    nearest(hero, usables).filter(|(_, at)| at.distance(hero) <= REACH)
}

fn use_nearest(
    hero: Single<(Entity, &Transform), With<Hero>>,
    usables: Query<(Entity, &Transform), With<Usable>>,
    mut commands: Commands,
) {
    let (by, from) = *hero;
    if let Some((entity, _)) = within_reach(
        position(from),
        usables.iter().map(|(entity, at)| (entity, position(at))),
    ) {
        commands.trigger(Used { entity, by });
    }
}
