//! Saving, loading, and the log that `loot audit` reads.

use std::collections::BTreeMap;

use bevy::prelude::*;
use bevy_loot::prelude::*;
use serde::{Deserialize, Serialize};

use super::Switches;
use crate::{
    Options,
    controls::{Action, just_pressed},
    drops::Inventory,
    game::{FrameStep, Toast, reset_field},
    village::shop::{self, Ware},
};

pub fn plugin(app: &mut App) {
    // While a `LootLog` exists, every roll is recorded.
    app.init_resource::<LootLog>().add_systems(
        Update,
        (
            save.pipe(show_result).run_if(just_pressed(Action::Save)),
            load.pipe(show_result).run_if(just_pressed(Action::Load)),
            export
                .pipe(show_result)
                .run_if(just_pressed(Action::ExportLog)),
        )
            .chain()
            .in_set(FrameStep::Switch),
    );
}

#[derive(Serialize, Deserialize)]
struct SavedGame {
    loot: LootSave,
    switches: Switches,
    inventories: BTreeMap<LootId, Inventory>,
    offers: Vec<Ware>,
}

/// A message for the player, about success or failure.
pub type FileResult = Result<String, String>;

fn show_result(In(report): In<FileResult>, mut toasts: MessageWriter<Toast>) {
    match &report {
        Ok(done) => info!("{done}"),
        Err(error) => warn!("{error}"),
    }
    toasts.write(Toast(report.unwrap_or_else(|error| error)));
}

fn save(world: &mut World) -> FileResult {
    let mut party = world.query::<(&LootId, &Inventory)>();
    let inventories = party
        .iter(world)
        .map(|(id, items)| (id.clone(), items.clone()))
        .collect();
    let offers = world.query::<&Ware>().iter(world).cloned().collect();
    let game = SavedGame {
        // It includes the loot on the ground.
        loot: world.save_loot(),
        switches: world.resource::<Switches>().clone(),
        inventories,
        offers,
    };
    let text = serde_json::to_string_pretty(&game).map_err(|error| error.to_string())?;
    world.resource::<Options>().write_save(&text)
}

fn load(world: &mut World) -> FileResult {
    let failed = |error: &dyn std::fmt::Display| format!("Cannot load the saved game: {error}");
    let text = world.resource::<Options>().read_save();
    let text = text.map_err(|error| failed(&error))?;
    let mut game: SavedGame = serde_json::from_str(&text).map_err(|error| failed(&error))?;

    world.insert_resource(game.switches);
    world
        .run_system_cached(super::update_party)
        .map_err(|error| failed(&error))?;
    reset_field(world, game.loot.state.seed());
    // This comes after the reset, because the reset rolls the shop.
    world.load_loot(game.loot);
    world
        .run_system_cached_with(shop::spawn_wares, game.offers)
        .map_err(|error| failed(&error))?;
    for (id, mut inventory) in world.query::<(&LootId, &mut Inventory)>().iter_mut(world) {
        *inventory = game.inventories.remove(id).unwrap_or_default();
    }
    Ok("Loaded the saved game".into())
}

fn export(log: Res<LootLog>, options: Res<Options>) -> FileResult {
    options
        .write_log(log.text())
        .map(|done| format!("{done}, for `loot audit`"))
}
