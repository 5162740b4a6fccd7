//! A chest: a roll without a death.

use bevy::prelude::*;
use bevy_loot::prelude::*;

use super::{Usable, Used};
use crate::game::{CHEST_TABLE, FieldReset, FrameStep};

pub const POSITION: Vec2 = Vec2::new(110.0, 70.0);

pub fn plugin(app: &mut App) {
    app.add_observer(spawn_chest)
        .add_observer(open)
        .add_systems(Update, refill.in_set(FrameStep::Settle));
}

/// It is `Usable` while it is full.
#[derive(Component, Default)]
pub struct Chest {
    seconds_to_refill: f32,
}

fn closed_chest() -> Usable {
    Usable {
        prompt: "open".into(),
    }
}

fn spawn_chest(_: On<FieldReset>, assets: Res<AssetServer>, mut commands: Commands) {
    commands.spawn((
        Chest::default(),
        closed_chest(),
        LootTable(assets.load(CHEST_TABLE)),
        Transform::from_translation(POSITION.extend(0.0)),
    ));
}

fn open(used: On<Used>, mut chests: Query<&mut Chest>, mut commands: Commands) {
    let Ok(mut chest) = chests.get_mut(used.entity) else {
        return;
    };
    commands.open_loot(Opening::entity(used.entity).by(used.by));
    commands.entity(used.entity).remove::<Usable>();
    chest.seconds_to_refill = 15.0;
}

fn refill(
    mut chests: Query<(Entity, &mut Chest), Without<Usable>>,
    time: Res<Time>,
    mut commands: Commands,
) {
    for (entity, mut chest) in &mut chests {
        chest.seconds_to_refill -= time.delta_secs();
        if chest.seconds_to_refill <= 0.0 {
            commands.entity(entity).insert(closed_chest());
        }
    }
}
