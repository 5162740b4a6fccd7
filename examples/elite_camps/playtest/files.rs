//! Saving, loading, and the log that `loot audit` reads.

use std::{collections::BTreeMap, fs, path::Path};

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

const SAVE_FILE: &str = "save.json";
const LOG_FILE: &str = "log.jsonl";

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
type FileResult = Result<String, String>;

fn show_result(In(report): In<FileResult>, mut toasts: MessageWriter<Toast>) {
    match &report {
        Ok(done) => info!("{done}"),
        Err(error) => warn!("{error}"),
    }
    toasts.write(Toast(report.unwrap_or_else(|error| error)));
}

/// Writes to a temporary file first, so that a failed write does not damage the old file.
fn write(folder: &Path, name: &str, text: &str) -> FileResult {
    let path = folder.join(name);
    let temporary = folder.join(format!("{name}.part"));
    let written = fs::create_dir_all(folder)
        .and_then(|()| fs::write(&temporary, text))
        .and_then(|()| fs::rename(&temporary, &path));
    written
        .map(|()| format!("Wrote {}", path.display()))
        .map_err(|error| format!("Cannot write {}: {error}", path.display()))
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
    write(&world.resource::<Options>().out, SAVE_FILE, &text)
}

fn load(world: &mut World) -> FileResult {
    let path = world.resource::<Options>().out.join(SAVE_FILE);
    let failed = |error: &dyn std::fmt::Display| format!("Cannot load {}: {error}", path.display());
    let text = fs::read(&path).map_err(|error| failed(&error))?;
    let mut game: SavedGame = serde_json::from_slice(&text).map_err(|error| failed(&error))?;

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
    Ok(format!("Loaded {}", path.display()))
}

fn export(log: Res<LootLog>, options: Res<Options>) -> FileResult {
    write(&options.out, LOG_FILE, log.text()).map(|done| format!("{done}, for `loot audit`"))
}
