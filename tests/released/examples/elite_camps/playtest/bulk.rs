//! Kills many camps, one batch in each frame. These are real deaths: they advance pity and are
//! logged.

use bevy::prelude::*;
use bevy_loot::prelude::*;
use leafwing_input_manager::prelude::*;

use crate::{
    controls::Action,
    game::{CAMP_TABLE, FieldReset, FrameStep, OnField},
    party::Hero,
};

pub fn plugin(app: &mut App) {
    app.add_observer(spawn_camp)
        .add_systems(Update, (add_kills, kill).chain().in_set(FrameStep::Settle));
}

/// An invisible camp that dies repeatedly.
#[derive(Component, Default)]
#[require(OnField)]
pub struct BulkCamp {
    pub kills_to_go: u64,
}

fn spawn_camp(_: On<FieldReset>, assets: Res<AssetServer>, mut commands: Commands) {
    commands.spawn((BulkCamp::default(), LootTable(assets.load(CAMP_TABLE))));
}

fn add_kills(input: Single<&ActionState<Action>>, mut camp: Single<&mut BulkCamp>) {
    for (action, kills) in [
        (Action::KillHundred, 100),
        (Action::KillTenThousand, 10_000),
    ] {
        if input.just_pressed(&action) {
            camp.kills_to_go += kills;
        }
    }
}

fn kill(
    camp: Single<(Entity, &mut BulkCamp)>,
    hero: Single<Entity, With<Hero>>,
    mut settings: ResMut<LootSettings>,
    mut commands: Commands,
) {
    const BATCH: u64 = 250;
    let (entity, mut camp) = camp.into_inner();
    let batch = camp.kills_to_go.min(BATCH);
    camp.kills_to_go -= batch;
    // Receipts are slow, and only the last will be read.
    settings.receipts = camp.kills_to_go == 0;
    for _ in 0..batch {
        commands
            .entity(entity)
            .insert(Slain::by(*hero))
            .remove::<Slain>();
    }
}
