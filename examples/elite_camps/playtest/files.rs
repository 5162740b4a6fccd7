//! Saving, loading, and the log that `loot audit` reads.

use std::{collections::BTreeMap, fs, path::Path};

use bevy::prelude::*;
use bevy_loot::prelude::*;
use serde::{Deserialize, Serialize};

use super::Switches;
use crate::{
    Options,
    controls::{Action, just_pressed},
    drops::{Inventory, Pickup},
    game::{Step, Toast, reset_field},
    village::shop::{self, Offer},
};

const SAVE_FILE: &str = "save.json";
const LOG_FILE: &str = "log.jsonl";

pub fn plugin(app: &mut App) {
    // While a `LootLog` exists, every roll is recorded.
    app.init_resource::<LootLog>().add_systems(
        Update,
        (
            save.pipe(tell).run_if(just_pressed(Action::Save)),
            load.pipe(tell).run_if(just_pressed(Action::Load)),
            export.pipe(tell).run_if(just_pressed(Action::ExportLog)),
        )
            .chain()
            .in_set(Step::Switch),
    );
}

#[derive(Serialize, Deserialize)]
struct SavedGame {
    loot: LootSave,
    switches: Switches,
    inventories: BTreeMap<LootId, Inventory>,
    offers: Vec<Offer>,
}

/// What was done, or why it was not.
type Report = Result<String, String>;

fn tell(In(report): In<Report>, mut toasts: MessageWriter<Toast>) {
    match &report {
        Ok(done) => info!("{done}"),
        Err(why) => warn!("{why}"),
    }
    toasts.write(Toast(report.unwrap_or_else(|why| why)));
}

/// Through a second file, so that a failed write leaves the old one whole.
fn write(folder: &Path, name: &str, text: &str) -> Report {
    let (path, draft) = (folder.join(name), folder.join(format!("{name}.part")));
    let written = fs::create_dir_all(folder)
        .and_then(|()| fs::write(&draft, text))
        .and_then(|()| fs::rename(&draft, &path));
    written
        .map(|()| format!("Wrote {}", path.display()))
        .map_err(|why| format!("Cannot write {}: {why}", path.display()))
}

fn save(world: &mut World) -> Report {
    let mut inventories = BTreeMap::new();
    let (mut party, mut pickups) = (
        world.query::<(Entity, &LootId, &Inventory)>(),
        world.query::<&Pickup>(),
    );
    for (member, id, inventory) in party.iter(world) {
        // Loot on the ground has been rolled, and would be lost.
        let mut inventory = inventory.clone();
        let lying = pickups
            .iter(world)
            .map(|pickup| &pickup.drop)
            .filter(|drop| drop.recipient == Some(member));
        lying.for_each(|drop| inventory.add(drop.item, drop.amount, drop.rarity));
        inventories.insert(id.clone(), inventory);
    }
    let offers = world.query::<&Offer>().iter(world).cloned().collect();
    let game = SavedGame {
        loot: world.save_loot(),
        switches: world.resource::<Switches>().clone(),
        inventories,
        offers,
    };
    let text = serde_json::to_string_pretty(&game).map_err(|why| why.to_string())?;
    write(&world.resource::<Options>().out, SAVE_FILE, &text)
}

fn load(world: &mut World) -> Report {
    let path = world.resource::<Options>().out.join(SAVE_FILE);
    let failed = |why: &dyn std::fmt::Display| format!("Cannot load {}: {why}", path.display());
    let text = fs::read(&path).map_err(|why| failed(&why))?;
    let mut game: SavedGame = serde_json::from_slice(&text).map_err(|why| failed(&why))?;

    world.insert_resource(game.switches);
    world
        .run_system_cached(super::apply)
        .map_err(|why| failed(&why))?;
    reset_field(world, game.loot.state.seed());
    // After the reset, which rolls the shop.
    world.load_loot(game.loot);
    shop::lay_out(world, game.offers);
    for (id, mut inventory) in world.query::<(&LootId, &mut Inventory)>().iter_mut(world) {
        *inventory = game.inventories.remove(id).unwrap_or_default();
    }
    Ok(format!("Loaded {}", path.display()))
}

fn export(log: Res<LootLog>, options: Res<Options>) -> Report {
    write(&options.out, LOG_FILE, log.text()).map(|done| format!("{done}, for `loot audit`"))
}
