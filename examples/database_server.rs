//! A Bevy server with a database, which loses no death when it is told to stop.
//! `cargo run --example database_server --features sqlite` prints:
//!
//! ```text
//! the server was stopped after 500 kills
//! after its next start, they have paid 5000 gold
//! ```

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use bevy::{app::ScheduleRunnerPlugin, prelude::*};
use bevy_loot::prelude::*;
use signal_hook::consts::{SIGINT, SIGTERM};

/// Stands for the game's saved inventories.
static GOLD: AtomicU64 = AtomicU64::new(0);

fn main() -> Result {
    let folder = tempfile::tempdir()?;
    let url = format!("sqlite:{}", folder.path().join("loot.db").display());

    server(&url)?.add_systems(Update, fight).run();
    println!("the server was stopped after 500 kills");

    server(&url)?.add_systems(Update, stop_when_loaded).run();
    let gold = GOLD.load(Relaxed);
    println!("after its next start, they have paid {gold} gold");
    Ok(())
}

fn server(url: &str) -> Result<App> {
    // `docker stop` sends SIGTERM. Without this, the process ends at once, with its queued deaths.
    let is_stopped = Arc::new(AtomicBool::new(false));
    for signal in [SIGTERM, SIGINT] {
        signal_hook::flag::register(signal, is_stopped.clone())?;
    }
    let exit_on_signal = move |mut exit: MessageWriter<AppExit>| {
        if is_stopped.load(Relaxed) {
            exit.write(AppExit::Success);
        }
    };

    let mut app = App::new();
    app.add_plugins((
        MinimalPlugins.set(ScheduleRunnerPlugin::run_loop(Duration::from_millis(16))),
        AssetPlugin::default(),
        LootPlugin::default().with_store(StoreConfig::new(url, "server-1")),
    ))
    .add_systems(Last, exit_on_signal)
    .add_observer(|drop: On<DropEvent>| {
        GOLD.fetch_add(drop.amount, Relaxed);
    });
    app.world_mut().spawn(LootId::new("ann"));
    Ok(app)
}

/// Kills 500 rats in one frame, and sends the signal before any has dropped.
fn fight(
    mut commands: Commands,
    ann: Single<(Entity, &LootId)>,
    store: Res<LootStore>,
    mut tables: ResMut<Assets<DropTable>>,
    mut rat: Local<Option<LootTable>>,
) -> Result {
    let rules = r#"(drops: [(item: "gold", amount: 10)])"#;
    let rat = rat
        .get_or_insert_with(|| LootTable(tables.add(DropTable::from_text("rat.loot.ron", rules))));
    let (ann, id) = *ann;
    if store.has_loaded(id) {
        for _ in 0..500 {
            commands.spawn((rat.clone(), Slain::by(ann))).despawn();
        }
        signal_hook::low_level::raise(SIGTERM)?;
    }
    Ok(())
}

/// The results of the last run come before any player is loaded from the database.
fn stop_when_loaded(store: Res<LootStore>, mut exit: MessageWriter<AppExit>) {
    if store.has_loaded(&"ann".into()) {
        exit.write(AppExit::Success);
    }
}
