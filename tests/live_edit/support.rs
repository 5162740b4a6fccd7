use std::{
    fs,
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use bevy::prelude::*;
use bevy_loot::{
    live::{LiveLink, LootLivePlugin},
    prelude::*,
};
use serde_json::{Value, json};
use tempfile::TempDir;

pub const OGRE: &str = r#"(drops: [(item: "gold", amount: 10), (pick: [(item: "club"), (item: "crown", weight: 0)])])"#;

/// A folder with `assets` in it.
pub struct Folder(TempDir);

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        fs::create_dir(folder.assets()).unwrap();
        for (name, text) in files {
            folder.write(name, text);
        }
        folder
    }

    pub fn assets(&self) -> PathBuf {
        self.0.path().canonicalize().unwrap().join("assets")
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.assets().join(name), content).unwrap();
    }
}

/// `loot edit --live`, which stops when this is dropped.
pub struct Editor {
    command: Child,
    pub page: String,
    pub live: String,
}

impl Editor {
    pub fn start(folder: &Folder) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_loot"))
            .args(["edit", "--live", "--no-open", "--drafts", "drafts"])
            .current_dir(folder.0.path())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(command.stdout.take().unwrap()).lines();
        Self {
            page: lines.next().unwrap().unwrap(),
            live: lines.next().unwrap().unwrap(),
            command,
        }
    }

    pub fn ask(&self, name: &str, body: Value) -> Value {
        let agent = ureq::Agent::config_builder().proxy(None).build();
        let request = agent.new_agent().post(format!("{}api/{name}", self.page));
        let response = request
            .content_type("application/json")
            .send(body.to_string());
        serde_json::from_str(&response.unwrap().body_mut().read_to_string().unwrap()).unwrap()
    }

    /// What the page shows about the latest game, as JSON text.
    pub fn playtest(&self) -> String {
        self.ask("playtest", json!({}))["page"].to_string()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        self.command.kill().unwrap();
        self.command.wait().unwrap();
    }
}

pub type Stacks = Vec<(&'static str, u64)>;

#[derive(Resource, Default)]
struct Seen {
    stacks: Stacks,
    rolls: usize,
    errors: Vec<String>,
}

pub struct Game {
    pub app: App,
    hero: Entity,
}

impl Game {
    /// It follows the editor at `live`, or else the files.
    pub fn new(assets: &Path, live: Option<&str>) -> Self {
        let assets = AssetPlugin {
            file_path: assets.display().to_string(),
            watch_for_changes_override: Some(live.is_none()),
            ..default()
        };
        let note_errors = |mut found: MessageReader<TableDiagnostic>, mut seen: ResMut<Seen>| {
            let errors = found.read().filter(|found| found.0.is_error());
            seen.errors.extend(errors.map(|found| found.0.to_string()));
        };
        let mut app = App::new();
        app.add_plugins((MinimalPlugins, assets, LootPlugin::default().with_seed(7)))
            .init_resource::<Seen>()
            .add_systems(Update, note_errors)
            .add_observer(|_: On<LootRolled>, mut seen: ResMut<Seen>| seen.rolls += 1)
            .add_observer(|drop: On<DropEvent>, mut seen: ResMut<Seen>| {
                seen.stacks.push((drop.item.as_str(), drop.amount));
            });
        if let Some(address) = live {
            app.add_plugins(LootLivePlugin::new(address));
        }
        let hero = app.world_mut().spawn(Pity::default()).id();
        Self { app, hero }
    }

    #[track_caller]
    pub fn run_until(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) {
        let start = Instant::now();
        while !is_done(self) {
            assert!(start.elapsed() < Duration::from_secs(60), "it never came");
            self.app.update();
            thread::sleep(Duration::from_millis(5));
        }
    }

    /// It gives no stacks if the table has not loaded.
    pub fn kill_in_one_frame(&mut self, table: &'static str, kills: usize) -> Stacks {
        let world = self.app.world_mut();
        let table = LootTable(world.resource::<AssetServer>().load(table));
        for _ in 0..kills {
            world.spawn((table.clone(), Slain::by(self.hero))).despawn();
        }
        self.app.update();
        self.take_stacks()
    }

    /// Runs frames until the kills have dropped.
    pub fn kill_many(&mut self, table: &'static str, kills: usize) -> Stacks {
        let rolls = self.app.world().resource::<Seen>().rolls + kills;
        let mut stacks = self.kill_in_one_frame(table, kills);
        self.run_until(|game| game.app.world().resource::<Seen>().rolls == rolls);
        stacks.extend(self.take_stacks());
        stacks
    }

    fn take_stacks(&mut self) -> Stacks {
        std::mem::take(&mut self.app.world_mut().resource_mut::<Seen>().stacks)
    }

    pub fn kill(&mut self, table: &'static str) -> Stacks {
        self.kill_many(table, 1)
    }

    pub fn is_connected(&mut self) -> bool {
        self.app.world().resource::<LiveLink>().is_connected()
    }

    pub fn errors(&self) -> &[String] {
        &self.app.world().resource::<Seen>().errors
    }
}
