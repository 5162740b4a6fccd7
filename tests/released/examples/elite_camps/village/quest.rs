//! The elder's quest. The guards' table counts the bells in a variable, and stops at its `max`.

use bevy::prelude::*;
use bevy_loot::prelude::*;

use super::{Usable, Used};
use crate::{
    drops::Inventory,
    game::{FieldReset, GUARD_TABLE, Toast},
};

pub const POSITION: Vec2 = Vec2::new(-150.0, -70.0);
const REWARD: u64 = 100;

pub fn plugin(app: &mut App) {
    app.add_observer(spawn_elder).add_observer(hand_in);
}

#[derive(Component)]
pub struct Elder;

/// The bells that have dropped for a player, and how many the quest needs.
pub fn progress(loot: &Loot, player: Entity) -> Option<(u64, u64)> {
    let found = loot.variable(GUARD_TABLE, player, "bells")?;
    let needed = loot.table(GUARD_TABLE)?.variable_definition("bells")?.max;
    Some((found.try_into().ok()?, needed.try_into().ok()?))
}

fn spawn_elder(_: On<FieldReset>, mut commands: Commands) {
    commands.spawn((
        Elder,
        Usable {
            prompt: "hand in the bells".into(),
        },
        Transform::from_translation(POSITION.extend(0.0)),
    ));
}

fn hand_in(
    used: On<Used>,
    elders: Query<(), With<Elder>>,
    mut inventories: Query<&mut Inventory>,
    loot: Loot,
    mut toasts: MessageWriter<Toast>,
    mut commands: Commands,
) {
    if !elders.contains(used.entity) {
        return;
    }
    let (Some((found, needed)), Ok(mut inventory)) =
        (progress(&loot, used.by), inventories.get_mut(used.by))
    else {
        return;
    };
    if found < needed {
        toasts.write(Toast(format!(
            "The guards stole {needed} bells, and you have found {found}"
        )));
        return;
    }
    // A bell that was left on the ground in a save still counts, or the quest could never end.
    let carried = inventory.count("stolen_bell").min(needed);
    inventory.take("stolen_bell", carried);
    inventory.add("gold".into(), REWARD, Some("common".into()));
    commands.set_loot_variable(used.by, "bells", 0);
    toasts.write(Toast(format!(
        "The elder pays {REWARD} gold. The guards have stolen more bells"
    )));
}
