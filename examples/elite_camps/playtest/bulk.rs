//! Kills camps by the hundred, a batch each frame. They are real deaths, which move pity and enter the log.

use bevy::prelude::*;
use bevy_loot::prelude::*;
use leafwing_input_manager::prelude::*;

use crate::{
    controls::Action,
    game::{CAMP_TABLE, FieldReset, OnField, Step},
    party::Hero,
};

pub fn plugin(app: &mut App) {
    app.add_observer(pitch)
        .add_systems(Update, (order, kill).chain().in_set(Step::Settle));
}

/// A camp that stands nowhere, and dies again and again.
#[derive(Component, Default)]
#[require(OnField)]
pub struct BulkCamp {
    pub kills_to_go: u64,
}

fn pitch(_: On<FieldReset>, assets: Res<AssetServer>, mut commands: Commands) {
    commands.spawn((BulkCamp::default(), LootTable(assets.load(CAMP_TABLE))));
}

fn order(input: Single<&ActionState<Action>>, mut camp: Single<&mut BulkCamp>) {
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
