//! The demo in a browser. The page around it is in the folder `web`.

use bevy::{asset::AssetMetaCheck, prelude::*};
use bevy_loot::{Diagnostics, format::Severity, prelude::*};

use crate::{
    game::{CAMP_TABLE, Playing},
    playtest::FileResult,
    windowed_app,
};

/// The functions of `web/host.js`.
mod host {
    use wasm_bindgen::prelude::*;

    #[wasm_bindgen(raw_module = "./host.js")]
    extern "C" {
        pub fn option(name: &str) -> Option<String>;
        #[wasm_bindgen(js_name = showRun)]
        pub fn show_run(seed: &str);
        #[wasm_bindgen(catch, js_name = writeSave)]
        pub fn write_save(text: &str) -> Result<(), JsValue>;
        #[wasm_bindgen(catch, js_name = readSave)]
        pub fn read_save() -> Result<Option<String>, JsValue>;
        pub fn download(name: &str, text: &str);
        #[wasm_bindgen(js_name = takeEdit)]
        pub fn take_edit(is_last_good: bool) -> Option<String>;
        #[wasm_bindgen(js_name = showDiagnostics)]
        pub fn show_diagnostics(json: &str);
        #[wasm_bindgen(js_name = showReport)]
        pub fn show_report(changes: Vec<String>, missed_goals: Vec<String>);
    }
}

/// What the page's address asks for.
#[derive(Resource)]
pub struct Options {
    pub seed: Option<String>,
    pub live: Option<String>,
}

impl Options {
    pub fn asset_plugin(&self) -> AssetPlugin {
        AssetPlugin {
            // Many hosts send their index page in place of a missing `.meta` file.
            meta_check: AssetMetaCheck::Never,
            ..default()
        }
    }

    pub fn write_save(&self, text: &str) -> FileResult {
        match host::write_save(text) {
            Ok(()) => Ok("Saved in this browser".into()),
            Err(_) => Err("Cannot save: this browser's storage is full or blocked".into()),
        }
    }

    pub fn read_save(&self) -> Result<String, String> {
        let save = host::read_save().map_err(|_| "this browser's storage is blocked")?;
        Ok(save.ok_or("this browser has none")?)
    }

    pub fn write_log(&self, text: &str) -> FileResult {
        host::download("log.jsonl", text);
        Ok("Downloaded log.jsonl".into())
    }
}

pub fn run() -> AppExit {
    let options = Options {
        seed: host::option("seed"),
        live: host::option("live"),
    };
    let window = Window {
        canvas: Some("#game".into()),
        fit_canvas_to_parent: true,
        // The page decides which keys the browser keeps.
        prevent_default_event_handling: false,
        ..default()
    };
    windowed_app(options, window)
        .add_systems(
            Update,
            (
                show_run,
                (show_diagnostics, show_report, apply_edit).chain(),
            )
                .run_if(resource_exists::<Playing>),
        )
        .run()
}

/// A restart or a load can change the seed.
fn show_run(loot: Loot, mut shown: Local<Option<Seed>>) {
    let seed = loot.state().seed();
    if shown.as_ref() != Some(seed) {
        host::show_run(seed.as_str());
        *shown = Some(seed.clone());
    }
}

fn apply_edit(mut library: ResMut<LootLibrary>) {
    if library.is_settled()
        && let Some(text) = host::take_edit(library.errors(CAMP_TABLE).is_empty())
    {
        library.replace_text(CAMP_TABLE, text);
    }
}

fn show_diagnostics(library: Res<LootLibrary>, mut shown: Local<Option<Diagnostics>>) -> Result {
    let diagnostics = library.diagnostics();
    if library.is_settled() && shown.as_ref() != Some(&diagnostics) {
        host::show_diagnostics(&serde_json::to_string(&*diagnostics)?);
        *shown = Some(diagnostics);
    }
    Ok(())
}

fn show_report(mut reports: MessageReader<TableReport>) {
    for report in reports.read() {
        if report.is_reload && report.table.path() == CAMP_TABLE.into() {
            let missed = report.goals.iter().filter(|goal| !goal.is_met);
            host::show_report(
                report.changes.iter().map(ToString::to_string).collect(),
                missed
                    .map(|goal| goal.diagnostic(Severity::Warning).message)
                    .collect(),
            );
        }
    }
}
